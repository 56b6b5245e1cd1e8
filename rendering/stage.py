"""Draws robots from poses. The window and the video exporter both use it.

It needs a current GL context, and knows nothing of recordings or of physics.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import mujoco
import numpy as np

from ..sim.props import Part, Prop
from ..sim.robots import Robot
from ..sim.terrain import Floor, Ground
from . import visual_model
from .camera import Camera, Rect

Rgb = tuple[float, float, float]
Rgba = tuple[float, float, float, float]

_SOFTWARE_RENDERERS = ("llvmpipe", "softpipe", "swrast", "swiftshader", "software", "gdi generic")
_FOG_FROM_M, _FOG_TO_M = 0.5, 9.0  # Beyond what the camera looks at.
_SHADOW_SHADE = 0.74
_DARKEST = 0.24  # A black robot would be a silhouette.
_USUAL_SIZE_M = 1.3
_TERRAIN_RGB = (0.80, 0.70, 0.56)
_EDGE_RGBA = (0.30, 0.23, 0.16, 1)
_EDGES_WITHIN_M = 4
_GEOM = mujoco.mjtGeom
_SHAPE_GEOMS = {
    "arrow": _GEOM.mjGEOM_ARROW,
    "line": _GEOM.mjGEOM_CYLINDER,
    "ball": _GEOM.mjGEOM_SPHERE,
    "cube": _GEOM.mjGEOM_BOX,
    "disc": _GEOM.mjGEOM_CYLINDER,
}
_UPRIGHT = np.eye(3).ravel()
_SKY_RGBA = (*visual_model.SKY_RGB, 1)
# A room that is lost in the fog makes a sky, for far less than a skybox. It has four walls, and
# only a border around the floor's squares, since software GL pays for hidden pixels too.
_SKY_BOXES = [
    (np.array(half_size_m)[axes], np.array([side * out_m, 0, up_m])[axes])
    for half_size_m, out_m, up_m in (((0.1, 30, 15), 30, 14.9), ((10, 30, 0.01), 20, -0.03))
    for side in (-1, 1)
    for axes in ([0, 1, 2], [1, 0, 2])
]


class RobotPose(NamedTuple):
    """One robot to draw: its pose and its colours."""

    qpos: np.ndarray
    tint: Rgb | None = None
    opacity: float = 1.0
    body_colours: Mapping[int, Rgb] = {}
    """Colours that replace those of single bodies, by body id."""


class Shape(NamedTuple):
    """A marker that is drawn among the robots."""

    kind: Literal["arrow", "line", "ball", "cube", "disc"]
    """An arrow or a line from `start_m` to `end_m`; or a ball, a cube or a disc at `start_m`."""
    start_m: Any
    end_m: Any
    radius_m: float
    rgba: Rgba


def prop_body(prop: Prop) -> str:
    """The name of a prop's body in the simulated world."""
    return f"prop/{prop.name}"


def renderer_name() -> str:
    """The name of the current GL context's renderer."""
    from OpenGL import GL

    return bytes(GL.glGetString(GL.GL_RENDERER)).decode()


def has_gpu() -> bool:
    """Whether the current GL context draws in hardware."""
    return not any(name in renderer_name().lower() for name in _SOFTWARE_RENDERERS)


def fill(rgb: Rgb) -> None:
    """Paints the whole picture in one colour. It needs no stage."""
    from OpenGL import GL

    GL.glDisable(GL.GL_SCISSOR_TEST)
    GL.glClearColor(*rgb, 1)
    GL.glClear(GL.GL_COLOR_BUFFER_BIT)


def _narrow_depth_buffer(context: Any) -> None:
    """Gives the offscreen buffer a window's 24 bits of depth. Floats are slow in software GL."""
    from OpenGL import GL

    GL.glBindRenderbuffer(GL.GL_RENDERBUFFER, context.offDepthStencil)
    size = context.offWidth, context.offHeight
    GL.glRenderbufferStorage(GL.GL_RENDERBUFFER, GL.GL_DEPTH24_STENCIL8, *size)


def _viewport(rect: Rect, canvas_height: int) -> Any:
    return mujoco.MjrRect(rect.x, canvas_height - rect.y - rect.height, rect.width, rect.height)


class Terrain:
    """A floor's heights, and its boxes ready to draw."""

    def __init__(self, floor: Floor) -> None:
        self.ground = Ground(floor)
        boxes = floor.boxes
        self.centres_m = np.array([box.centre_m for box in boxes]).reshape(-1, 3)
        self.half_sizes_m = np.array([box.half_size_m for box in boxes]).reshape(-1, 3)
        self.rotations = [box.rotation.ravel() for box in boxes]
        # The shade changes with the height, so that one step stands out against the next.
        height_m = self.centres_m[:, 2:]
        shade = 0.86 + 0.14 * np.sin(np.minimum(40 * height_m, 1.6) + 20 * height_m)
        self.rgba = np.c_[shade * _TERRAIN_RGB, np.ones(len(boxes))].astype(np.float32)


class Stage:
    """Draws any number of copies of one robot, on a floor."""

    def __init__(
        self, robot: Robot, model: Any, *, on_gpu: bool, offscreen: tuple[int, int] | None = None
    ) -> None:
        """`model` is the robot's `display_model`."""
        self.robot, self.model = robot, model
        self._on_gpu = on_gpu
        model.vis.global_.offwidth, model.vis.global_.offheight = offscreen or (16, 16)
        self._data = mujoco.MjData(model)
        self._scene = scene = mujoco.MjvScene(model, maxgeom=8000)
        self._context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_50)
        if offscreen and not on_gpu:
            _narrow_depth_buffer(self._context)
        buffers = mujoco.mjtFramebuffer
        self._buffer = buffers.mjFB_OFFSCREEN if offscreen else buffers.mjFB_WINDOW
        flags = mujoco.mjtRndFlag
        scene.flags[flags.mjRND_SKYBOX] = scene.flags[flags.mjRND_REFLECTION] = False
        scene.flags[flags.mjRND_SHADOW], scene.flags[flags.mjRND_FOG] = on_gpu, True
        self._options, self._no_perturbation = mujoco.MjvOption(), mujoco.MjvPerturb()
        self._options.sitegroup[:] = self._options.tendongroup[:] = 0
        self._model_rgba = np.where(
            model.geom_matid[:, None] < 0,
            model.geom_rgba,
            model.mat_rgba[model.geom_matid] if model.nmat else 0,
        )
        self._model_rgba[:, :3] = np.maximum(self._model_rgba[:, :3], _DARKEST)
        self._shadows = np.flatnonzero(model.geom_group == visual_model.SHADOW)
        self._floor_squares = np.flatnonzero(model.geom_group == visual_model.FLOOR)
        sun = np.array(visual_model.SUN_DIRECTION)
        self._flatten = np.eye(3) - 0.999 * np.outer(sun / sun[2], (0, 0, 1))
        self._terrains: dict[str, Terrain] = {}
        self.standing_qpos = np.r_[0, 0, robot.file.start_height_m, 1, 0, 0, 0, robot.stance]
        self.size_m = float(np.ptp(self.surface_points(self.standing_qpos), axis=0).max())
        """The robot's height or length, whichever is greater."""
        self.scale = self.size_m / _USUAL_SIZE_M
        """Sizes the camera's distance and the markers. It is 1 for a G1."""

    def close(self) -> None:
        """Frees the GL objects. Without this the process can crash on exit."""
        self._context.free()

    def pose(self, qpos: np.ndarray) -> Any:
        """MuJoCo data in which the bodies stand at this pose, until the next call."""
        self._data.qpos[:] = qpos[: self.model.nq]
        mujoco.mj_kinematics(self.model, self._data)
        return self._data

    def surface_points(self, qpos: np.ndarray) -> np.ndarray:
        """World points that outline the robot at a pose."""
        model, data = self.model, self.pose(qpos)
        corners = np.array(list(itertools.product((-1, 1), repeat=3)))
        points = []
        for geom in np.flatnonzero(model.geom_group == visual_model.FINE):
            if model.geom_type[geom] == _GEOM.mjGEOM_MESH:
                local = visual_model.mesh_points(model, model.geom_dataid[geom])
            else:
                local = model.geom_aabb[geom, :3] + model.geom_aabb[geom, 3:] * corners
            points.append(data.geom_xpos[geom] + local @ data.geom_xmat[geom].reshape(3, 3).T)
        return np.concatenate(points) if points else data.xpos[1:]

    def terrain_of(self, floor: Floor) -> Terrain:
        """A floor's terrain, which is worked out only once."""
        if (key := floor.model_dump_json()) not in self._terrains:
            if len(self._terrains) > 32:
                self._terrains.clear()
            self._terrains[key] = Terrain(floor)
        return self._terrains[key]

    def body_frame(
        self, qpos: np.ndarray, body: str, props: Sequence[Prop] = ()
    ) -> tuple[np.ndarray, np.ndarray]:
        """The position and rotation of one of the robot's bodies, or of a prop."""
        for prop, position_m, rotation in self._prop_frames(qpos, props):
            if body == prop_body(prop):
                return position_m, rotation
        posed = self.pose(qpos).body(body)
        return posed.xpos.copy(), posed.xmat.reshape(3, 3).copy()

    def _prop_frames(
        self, qpos: np.ndarray, props: Sequence[Prop]
    ) -> Iterator[tuple[Prop, np.ndarray, np.ndarray]]:
        for prop, pose in zip(props, qpos[self.model.nq :].reshape(-1, 7), strict=False):
            mujoco.mju_quat2Mat(rotation := np.empty(9), pose[3:])
            yield prop, pose[:3], rotation.reshape(3, 3)

    def _prop_geoms(
        self, qpos: np.ndarray, props: Sequence[Prop]
    ) -> Iterator[tuple[Prop, dict[str, Any], np.ndarray, np.ndarray]]:
        """Each part of each prop, with its position and rotation in the world."""
        for prop, position_m, rotation in self._prop_frames(qpos, props):
            for part in map(Part.geom, prop.parts):
                mujoco.mju_quat2Mat(in_prop := np.empty(9), part["quat"])
                in_world = rotation @ in_prop.reshape(3, 3)
                yield prop, part, position_m + rotation @ part["pos"], in_world.ravel()

    def pick(
        self, qpos: np.ndarray, props: Sequence[Prop], origin_m: np.ndarray, direction: np.ndarray
    ) -> tuple[str, np.ndarray] | None:
        """The robot's body or the prop that a ray hits first, and the point in its frame."""
        data, geom = self.pose(qpos), np.zeros(1, np.int32)
        groups = (np.arange(6) == visual_model.FINE).astype(np.uint8)
        distance = mujoco.mj_ray(self.model, data, origin_m, direction, groups, True, -1, geom)
        hits = [(distance, self.model.body(self.model.geom_bodyid[geom[0]]).name)]
        for prop, part, position_m, rotation in self._prop_geoms(qpos, props):
            shape = position_m, rotation, np.array(part["size"], float)
            distance = mujoco.mju_rayGeom(*shape, origin_m, direction, part["type"])
            if prop.solid:
                hits.append((distance, prop_body(prop)))
        if not (hits := [hit for hit in hits if hit[0] >= 0]):
            return None
        distance, body = min(hits)
        position_m, rotation = self.body_frame(qpos, body, props)
        return body, (origin_m + distance * direction - position_m) @ rotation

    def draw(
        self,
        rect: Rect,
        canvas_height: int,
        camera: Camera | str,
        robots: Sequence[RobotPose],
        floor: Floor,
        shapes: Sequence[Shape] = (),
    ) -> None:
        """Draws one rectangle of the picture. `camera` may name one of the first robot's."""
        from OpenGL import GL

        view = mujoco.MjvCamera()
        data = self.pose(robots[0].qpos)
        if isinstance(camera, str):
            view.type = mujoco.mjtCamera.mjCAMERA_FIXED
            view.fixedcamid = self.model.camera(camera).id
            centre = robots[0].qpos[:3]
            robots = robots[1:] if camera in visual_model.HEAD_CAMERAS else robots
        else:
            view.lookat[:], view.distance = camera.look_at_m, camera.distance_m
            view.azimuth, view.elevation = camera.azimuth_deg, camera.elevation_deg
            centre = np.array(camera.look_at_m)
        # MuJoCo sets the fog only once, but the robot must stay clear however far out one zooms.
        GL.glFogf(GL.GL_FOG_START, view.distance + _FOG_FROM_M)
        GL.glFogf(GL.GL_FOG_END, view.distance + _FOG_TO_M)
        # The sun moves along, since its shadow map covers only a few metres.
        self.model.light_pos[0] = centre - 3 * np.array(visual_model.SUN_DIRECTION)
        mujoco.mj_comPos(self.model, data)
        mujoco.mj_camlight(self.model, data)
        self._options.geomgroup[:] = 0
        static = mujoco.mjtCatBit.mjCAT_STATIC
        mujoco.mjv_updateScene(self.model, data, self._options, None, view, static, self._scene)

        terrain = self.terrain_of(floor)
        floor_rgb = self._add_floor(floor, centre)
        self._add_terrain(terrain, centre)
        small = rect.height < 330 or len(robots) > 3
        for drawn in robots:
            coarse = not self._on_gpu and (small or (drawn.opacity < 1 and len(robots) > 2))
            level = visual_model.COARSE if coarse else visual_model.FINE
            self._add_robot(drawn, level, terrain.ground, floor_rgb)
            self._add_props(drawn, floor.props)
        for shape in shapes:
            self._add_shape(shape)
        mujoco.mjr_setBuffer(self._buffer, self._context)
        mujoco.mjr_render(_viewport(rect, canvas_height), self._scene, self._context)

    def read(self, rect: Rect, canvas_height: int, pixels: np.ndarray) -> None:
        """Reads back what was drawn into an RGB array of that size, with the bottom row first."""
        packed = np.ascontiguousarray(pixels)
        mujoco.mjr_readPixels(packed, None, _viewport(rect, canvas_height), self._context)
        if packed is not pixels:
            pixels[:] = packed

    def _new_geom(self, kind: Any, size: Any, position: Any, rotation: Any, rgba: Any) -> Any:
        scene = self._scene
        geom = scene.geoms[min(scene.ngeom, scene.maxgeom - 1)]
        scene.ngeom = min(scene.ngeom + 1, scene.maxgeom)
        mujoco.mjv_initGeom(geom, kind, size, position, rotation, rgba)
        geom.specular, geom.category = 0, mujoco.mjtCatBit.mjCAT_DECOR
        return geom

    def _add_floor(self, floor: Floor, centre: np.ndarray) -> np.ndarray:
        slipperiness = 1 - min((floor.friction or 1) / 0.6, 1)
        rgb = np.array(visual_model.FLOOR_RGB) + slipperiness * np.array([-0.03, 0.14, 0.26])
        # The squares follow in steps of two squares, so that they seem to lie still.
        x, y = 2 * round(centre[0] / 2), 2 * round(centre[1] / 2)
        squares = self._floor_squares
        self._data.geom_xpos[squares] = self.model.geom_pos[squares] + (x, y, 0)
        self.model.geom_rgba[squares] = (*rgb, 1), (*(1.09 * rgb), 1)
        self._add_model_geoms(mujoco.mjtCatBit.mjCAT_STATIC, visual_model.FLOOR)
        for size_m, place_m in _SKY_BOXES:
            position_m = place_m + (x, y, 0)
            self._new_geom(_GEOM.mjGEOM_BOX, size_m, position_m, _UPRIGHT, _SKY_RGBA)
        return rgb

    def _add_terrain(self, terrain: Terrain, centre: np.ndarray) -> None:
        distances_m = np.linalg.norm(terrain.centres_m[:, :2] - centre[:2], axis=1)
        distances_m -= terrain.half_sizes_m.max(axis=1)
        for box in np.flatnonzero(distances_m < visual_model.FLOOR_RADIUS_M).tolist():
            half_m = terrain.half_sizes_m[box]
            pose = terrain.centres_m[box], terrain.rotations[box]
            geom = self._new_geom(_GEOM.mjGEOM_BOX, half_m, *pose, terrain.rgba[box])
            geom.category = mujoco.mjtCatBit.mjCAT_STATIC
            if distances_m[box] < _EDGES_WITHIN_M:
                self._new_geom(_GEOM.mjGEOM_LINEBOX, half_m + 0.004, *pose, _EDGE_RGBA)

    def _add_robot(
        self, drawn: RobotPose, level: int, ground: Ground, floor_rgb: np.ndarray
    ) -> None:
        model, data = self.model, self.pose(drawn.qpos)
        rgba = self._model_rgba.copy()
        if drawn.tint:
            rgba[:, :3] = (0.45 + 0.85 * rgba[:, :3].mean(axis=1, keepdims=True)) * drawn.tint
        for body, rgb in drawn.body_colours.items():
            rgba[model.geom_bodyid == body, :3] = rgb
        rgba[:, 3] = drawn.opacity
        groups = [level]
        if len(shadows := self._shadows) and drawn.opacity == 1:
            groups.append(visual_model.SHADOW)
            lift = np.array([0, 0, ground.height_m(*drawn.qpos[:2])])
            flattened = (data.geom_xpos[shadows] - lift) @ self._flatten.T
            data.geom_xpos[shadows] = flattened + lift + (0, 0, 0.002)
            rotations = self._flatten @ data.geom_xmat[shadows].reshape(-1, 3, 3)
            data.geom_xmat[shadows] = rotations.reshape(-1, 9)
            ground_rgb = np.array([0.75, 0.66, 0.53]) if lift[2] else floor_rgb
            rgba[shadows, :3] = _SHADOW_SHADE * ground_rgb
        model.geom_rgba[:] = rgba
        self._add_model_geoms(mujoco.mjtCatBit.mjCAT_DYNAMIC, *groups)

    def _add_props(self, drawn: RobotPose, props: Sequence[Prop]) -> None:
        for _, part, position_m, rotation in self._prop_geoms(drawn.qpos, props):
            rgb = np.mean([part["rgba"][:3], drawn.tint or part["rgba"][:3]], axis=0)
            rgba = (*rgb, drawn.opacity)
            geom = self._new_geom(part["type"], part["size"], position_m, rotation, rgba)
            geom.category = mujoco.mjtCatBit.mjCAT_DYNAMIC

    def _add_model_geoms(self, category: Any, *groups: int) -> None:
        self._options.geomgroup[:] = [group in groups for group in range(6)]
        mujoco.mjv_addGeoms(
            self.model, self._data, self._options, self._no_perturbation, category, self._scene
        )

    def _add_shape(self, shape: Shape) -> None:
        radius, start = shape.radius_m, np.asarray(shape.start_m, float)
        kind, size = _SHAPE_GEOMS[shape.kind], [radius] * 3
        if shape.kind == "disc":
            size = radius, 0.001, 0
        geom = self._new_geom(kind, size, start, _UPRIGHT, shape.rgba)
        if shape.end_m is not None:
            end = np.asarray(shape.end_m, float)
            if shape.kind == "arrow":
                end = 2 * end - start  # MuJoCo draws an arrow at half the length asked for.
            mujoco.mjv_connector(geom, kind, radius, start, end)
        geom.emission = 0.25
