"""Draws a shot with OpenGL 2.1: soft shadows, the floor, and then the solids.

MuJoCo's own renderer gives each corner of each triangle a vertex of its own, and has only hard
shadows. In software GL that is too slow for a maker's meshes, and too rough for a figure.
"""

# PyOpenGL's types know nothing of NumPy's arrays.
# pyright: reportArgumentType=false, reportCallIssue=false, reportAttributeAccessIssue=false

import math
from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np
from OpenGL import GL
from OpenGL.raw.GL.VERSION import GL_1_0, GL_1_1

from . import gl, shaders
from .camera import Rect
from .quality import Quality
from .shot import SKIES, Shot, Solid, Viewpoint
from .surfaces import NO_TEXTURE, Mesh

_NEAR_M, _FAR_M = 0.04, 120
_SUN_BEARING_RAD, _SUN_SLOPE = math.radians(138), 0.62
"""The sun stands behind the camera's left shoulder, so that every view is well lit."""
_PENUMBRA_M = 0.11
_SELF_PENUMBRA_M = 0.008
_HIDDEN_OPACITY = 0.3
_NO_PAINT = (0.0, 0.0, 0.0, 0.0)
_UNIT_TO_CLIP = np.array([(2, 0, 0, -1), (0, 2, 0, -1), (0, 0, 2, -1), (0, 0, 0, 1)], float)


def _view_matrix(viewpoint: Viewpoint) -> np.ndarray:
    matrix = np.eye(4)
    matrix[:3, :3] = viewpoint.axes * [[1], [1], [-1]]
    matrix[:3, 3] = -matrix[:3, :3] @ viewpoint.eye_m
    return matrix


def _projection(viewpoint: Viewpoint, aspect: float) -> np.ndarray:
    focal, depth_m = 1 / math.tan(math.radians(viewpoint.field_of_view_deg) / 2), _NEAR_M - _FAR_M
    matrix = np.diag([focal / aspect, focal, (_FAR_M + _NEAR_M) / depth_m, 0])
    matrix[2, 3], matrix[3, 2] = 2 * _FAR_M * _NEAR_M / depth_m, -1
    return matrix


class _Sun:
    """The light, and the box along its rays that holds whatever casts a shadow."""

    def __init__(self, shot: Shot, side_px: int) -> None:
        right = shot.viewpoint.axes[0]
        bearing = math.atan2(right[0], -right[1]) + _SUN_BEARING_RAD
        slope = _SUN_SLOPE * np.array([math.cos(bearing), math.sin(bearing)])
        self.direction = np.append(slope, 1) / math.hypot(_SUN_SLOPE, 1)
        ground_m = shot.centre_m[2]
        heights_m = shot.casters_m[:, 2:] - ground_m
        shadow_m = shot.casters_m[:, :2] - heights_m * slope
        # The box grows in steps and moves by whole pixels, or the shadow's edges would crawl.
        step_m = 0.4 * shot.scale
        margin_m = 1.5 * _PENUMBRA_M * shot.scale
        self.size_m = step_m * np.ceil((np.ptp(shadow_m, axis=0) + 2 * margin_m) / step_m)
        pixel_m = self.size_m / side_px
        low_m = pixel_m * np.round((shadow_m.min(axis=0) - margin_m) / pixel_m)
        top_m, depth_m = heights_m.max() + ground_m + 0.2, np.ptp(heights_m) + 0.4
        self.to_unit = np.eye(4)
        """From the world to the box, in which each axis goes from 0 to 1."""
        self.to_unit[:2] = np.c_[np.eye(2), -slope, slope * ground_m - low_m] / self.size_m[:, None]
        self.to_unit[2] = 0, 0, -1 / depth_m, top_m / depth_m
        self.on_floor_m = low_m - slope * ground_m, low_m - slope * ground_m + self.size_m


class Renderer:
    """Draws shots into whatever picture is bound. It needs a current GL context."""

    def __init__(self, quality: Quality) -> None:
        self._quality, self._meshes = quality, gl.Meshes()
        self._program = cache(gl.Program)
        self._ground_shadow = [gl.SquareTarget(quality.ground_shadow_px) for _ in range(2)]
        self._depths = gl.SquareTarget(quality.self_shadow_px or 1, depths=True)
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, 0)

    def draw(self, shot: Shot, rect: Rect, canvas_height: int) -> None:
        """Draws a shot in one rectangle of the picture."""
        picture = GL.glGetIntegerv(GL.GL_FRAMEBUFFER_BINDING)
        sun = _Sun(shot, self._quality.ground_shadow_px)
        GL.glDisable(GL.GL_SCISSOR_TEST)
        GL.glEnable(GL.GL_CULL_FACE)
        self._cast_shadows(shot, sun)

        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, int(picture))
        box = rect.x, canvas_height - rect.y - rect.height, rect.width, rect.height
        GL.glViewport(*box)
        GL.glScissor(*box)
        GL.glEnable(GL.GL_SCISSOR_TEST)
        GL.glClearColor(*SKIES[shot.background])
        GL.glClear(int(GL.GL_COLOR_BUFFER_BIT) | int(GL.GL_DEPTH_BUFFER_BIT))
        view = _view_matrix(shot.viewpoint)
        gl.load_matrix(GL.GL_PROJECTION, _projection(shot.viewpoint, rect.width / rect.height))
        self._draw_floor(shot, sun, view, rect)
        self._draw_solids(shot, sun, view)

        self._meshes.release()
        GL.glUseProgram(0)
        for switch in (GL.GL_SCISSOR_TEST, GL.GL_DEPTH_TEST, GL.GL_CULL_FACE, GL.GL_BLEND):
            GL.glDisable(switch)

    def frame(self, rect: Rect, canvas_height: int, width_px: int) -> None:
        """Fills a rectangle and a border round it with white, before an inset is drawn there."""
        corner = rect.x - width_px, canvas_height - rect.y - rect.height - width_px
        GL.glScissor(*corner, rect.width + 2 * width_px, rect.height + 2 * width_px)
        GL.glEnable(GL.GL_SCISSOR_TEST)
        GL.glClearColor(1, 1, 1, 1)
        GL.glClear(GL.GL_COLOR_BUFFER_BIT)

    def _cast_shadows(self, shot: Shot, sun: _Sun) -> None:
        casters = [(solid.shadow, solid) for solid in shot.solids if solid.shadow]
        caster = self._program(shaders.CASTER)
        caster.use(ground=(shot.centre_m[2], 0.9 * shot.scale))
        gl.load_matrix(GL.GL_PROJECTION, _UNIT_TO_CLIP @ sun.to_unit)
        if self._quality.self_shadow_px:
            self._depths.begin()
            GL.glEnable(GL.GL_DEPTH_TEST)
            self._draw_all(casters)
        GL.glDisable(GL.GL_DEPTH_TEST)
        sharp, half_blurred = self._ground_shadow
        sharp.begin()
        GL.glEnable(GL.GL_BLEND)
        GL.glBlendEquation(GL.GL_MAX)  # The lowest thing over each point counts.
        self._draw_all(casters)
        GL.glBlendEquation(GL.GL_FUNC_ADD)
        GL.glDisable(GL.GL_BLEND)
        gl.load_matrix(GL.GL_PROJECTION, _UNIT_TO_CLIP)
        gl.load_matrix(GL.GL_MODELVIEW, np.eye(4))
        blur = self._program(shaders.BLUR, TAPS=self._quality.blur_taps)
        reach = self._quality.softness * _PENUMBRA_M * shot.scale / sun.size_m
        for axis, (source, target) in enumerate(((sharp, half_blurred), (half_blurred, sharp))):
            target.begin()
            gl.bind_texture(source.texture)
            blur.use(to_image=np.eye(4), stride=reach * np.eye(2)[axis])
            gl.rectangle((0, 0), (1, 1))

    def _draw_all(self, casters: Iterable[tuple[Mesh, Solid]]) -> None:
        for mesh, solid in casters:
            frames = _for_gl(solid.frames)
            for body, _, count, first in self._meshes.bind(mesh).parts:
                _draw_part(frames[body], count, first)

    def _draw_floor(self, shot: Shot, sun: _Sun, view: np.ndarray, rect: Rect) -> None:
        gl.load_matrix(GL.GL_MODELVIEW, view)
        centre_m, rgb = shot.centre_m[:2], np.array(shot.floor_rgb)
        if shot.background != "transparent":
            is_white = shot.background == "white"
            reach_m = 0.45 * shot.reach_m if is_white else shot.reach_m
            sky = np.array(SKIES[shot.background][:3])
            floor, line = (sky, 1.04 * rgb) if is_white else (rgb, 0.87 * rgb)
            self._program(shaders.FLOOR).use(
                sky=sky,
                sky_to_floor=floor - sky,
                floor_to_line=line - floor,
                fade=(*centre_m, 1 / reach_m),
                line_px=max(rect.height / 620, 1.0),
            )
            gl.rectangle(centre_m - reach_m, centre_m + reach_m)
        GL.glEnable(GL.GL_BLEND)
        GL.glBlendFunc(GL.GL_ONE, GL.GL_ONE_MINUS_SRC_ALPHA)
        gl.bind_texture(self._ground_shadow[0].texture)
        self._program(shaders.FLOOR_SHADOW).use(to_image=sun.to_unit)
        gl.rectangle(*sun.on_floor_m)

    def _draw_solids(self, shot: Shot, sun: _Sun, view: np.ndarray) -> None:
        uniforms = {
            "sun": view[:3, :3] @ sun.direction,
            "up": view[:3, 2],
            "eye_to_sun": sun.to_unit @ np.linalg.inv(view),
            "depths": 1,
            "blur": _SELF_PENUMBRA_M * shot.scale / sun.size_m,
            "fade": (*(view @ np.append(shot.centre_m, 1))[:3], shot.reach_m),
        }
        GL.glEnable(GL.GL_DEPTH_TEST)
        GL.glDepthFunc(GL.GL_LEQUAL)
        gl.bind_texture(self._depths.texture, unit=1)
        for solid in shot.terrain:
            self._draw_solid(solid, view, uniforms, TERRAIN=1)
        GL.glDisable(GL.GL_BLEND)
        taps = self._quality.self_shadow_taps
        for solid in shot.solids:
            if solid.opacity == 1 and not solid.shows_through:
                self._draw_solid(solid, view, uniforms, SHADOWED=taps if solid.shadow else 0)
        GL.glEnable(GL.GL_BLEND)
        arrows = [solid for solid in shot.solids if solid.shows_through]
        GL.glDepthMask(False)
        GL.glDepthFunc(GL.GL_GREATER)
        for solid in arrows:
            self._draw_solid(solid._replace(opacity=_HIDDEN_OPACITY), view, uniforms)
        GL.glDepthFunc(GL.GL_LEQUAL)
        GL.glDepthMask(True)
        for solid in arrows:
            self._draw_solid(solid, view, uniforms)
        ghosts = [solid for solid in shot.solids if solid.opacity < 1]
        for solid in sorted(ghosts, key=lambda solid: view[2] @ solid.frames[-1, :, 3]):
            if self._quality.self_shadow_px:  # Its depth alone first, to hide its insides.
                GL.glColorMask(False, False, False, False)
                self._draw_solid(solid, view, uniforms)
                GL.glColorMask(True, True, True, True)
            self._draw_solid(solid, view, uniforms)

    def _draw_solid(
        self, solid: Solid, view: np.ndarray, uniforms: dict[str, Any], **defined: int
    ) -> None:
        uploaded, frames = self._meshes.bind(solid.mesh), _for_gl(view @ solid.frames)
        program = None
        for body, texture, count, first in uploaded.parts:
            wanted = self._program(shaders.SOLID, TEXTURED=texture != NO_TEXTURE, **defined)
            if wanted is not program:
                (program := wanted).use(opacity=float(solid.opacity), **uniforms)
            if texture != NO_TEXTURE:
                gl.bind_texture(uploaded.textures[texture])
            rgb = solid.body_paints.get(body, solid.paint)
            wanted.set("paint", (*rgb, 1.0) if rgb else _NO_PAINT)
            _draw_part(frames[body], count, first)


def _for_gl(frames: np.ndarray) -> np.ndarray:
    GL.glMatrixMode(GL.GL_MODELVIEW)
    return np.ascontiguousarray(frames.transpose(0, 2, 1), np.float32)


def _draw_part(frame: np.ndarray, count: int, first: Any) -> None:
    # These are called for every body, and their wrappers would take longer than they do.
    GL_1_0.glLoadMatrixf(frame)
    GL_1_1.glDrawElements(GL.GL_TRIANGLES, count, GL.GL_UNSIGNED_INT, first)
