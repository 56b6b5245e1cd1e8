"""Puts robots, their floor and markers into a shot. The window and the exports both use it.

It knows nothing of recordings, of physics or of GL.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import mujoco
import numpy as np

from ..sim.props import Prop
from ..sim.robots import Robot
from ..sim.terrain import Floor, Ground
from .camera import Camera, Rect
from .quality import Quality
from .robot_surfaces import rotation_of
from .shot import FLOOR_RGB, Background, Shot, Solid, Viewpoint
from .surfaces import Mesh, Rgb, Rgba, UnitShape, packed, unit_mesh, unit_surface
from .visual_model import VisualModel, outlines_of

HEAD_CAMERAS = {"head": 0.0, "left eye": 0.03, "right eye": -0.03}
"""Each one's offset to the left, in m."""

_HEAD_PITCH_RAD, _HEAD_FIELD_OF_VIEW_DEG = 0.337, 70
_USUAL_SIZE_M = 1.3
_TERRAIN_RGB = np.array((0.80, 0.76, 0.70))
_ICE_RGB = np.array((0.70, 0.87, 0.98))
_CORNERS = np.array(list(np.ndindex(2, 2, 2))) * 2.0 - 1
_PROP_SHAPES: dict[str, UnitShape] = {"box": "box", "cylinder": "cylinder", "ellipsoid": "ball"}


class RobotPose(NamedTuple):
    """One robot to draw: its pose and its colours."""

    qpos: np.ndarray
    tint: Rgb | None = None
    opacity: float = 1.0
    body_colours: Mapping[int, Rgb] = {}
    """Colours that replace those of single bodies, by body id."""


class Shape(NamedTuple):
    """A marker that is drawn among the robots."""

    kind: Literal["push", "arrow", "line", "ball", "cube", "disc", "ring"]
    """The first three go from `start_m` to `end_m`, and the others lie at `start_m`. A push is an
    arrow that casts a shadow, and is seen through the robot."""
    start_m: Any
    end_m: Any
    radius_m: float
    rgba: Rgba

    def moved(self, by_m: np.ndarray) -> "Shape":
        """The same marker somewhere else."""
        end_m = None if self.end_m is None else by_m + self.end_m
        return self._replace(start_m=by_m + self.start_m, end_m=end_m)


class Terrain:
    """A floor's heights, and its boxes ready to draw."""

    def __init__(self, floor: Floor) -> None:
        self.ground, surfaces = Ground(floor), []
        for box in floor.boxes:
            # The shade changes with the height, so that one step stands out against the next.
            height_m = box.centre_m[2]
            shade = 0.95 + 0.05 * math.sin(min(40 * height_m, 1.6) + 20 * height_m)
            surface = unit_surface("box")._replace(rgb=tuple(shade * _TERRAIN_RGB))
            surfaces.append(surface.moved(box.rotation * box.half_size_m, np.array(box.centre_m)))
        self.mesh = packed(surfaces) if surfaces else None


@lru_cache(maxsize=32)
def _terrain(floor_json: str) -> Terrain:
    return Terrain(Floor.model_validate_json(floor_json))


def terrain_of(floor: Floor) -> Terrain:
    """A floor's terrain, which is worked out only once."""
    return _terrain(floor.model_dump_json())


def _frame(rotation: np.ndarray, position_m: Any) -> np.ndarray:
    frames = np.eye(4)[None]
    frames[0, :3, :3], frames[0, :3, 3] = rotation, position_m
    return frames


def _marker_solids(shape: Shape) -> Iterator[Solid]:
    radius_m, start_m, is_push = shape.radius_m, np.asarray(shape.start_m, float), False

    def solid(kind: UnitShape, rotation: np.ndarray, centre_m: np.ndarray) -> Solid:
        mesh, frames = unit_mesh(kind), _frame(rotation, centre_m)
        shadow = mesh if is_push else None
        return Solid(mesh, frames, shape.rgba[:3], shape.rgba[3], {}, shadow, is_push)

    if shape.end_m is None:
        kinds: dict[str, UnitShape] = {"ball": "ball", "cube": "box", "ring": "ring"}
        height_m = radius_m if shape.kind in ("ball", "cube") else 0.001
        yield solid(
            kinds.get(shape.kind, "cylinder"), np.diag([radius_m] * 2 + [height_m]), start_m
        )
        return
    is_push, span_m = shape.kind == "push", np.subtract(shape.end_m, start_m)
    if (length_m := float(np.linalg.norm(span_m))) < 1e-6:
        return
    mujoco.mju_quatZ2Vec(quat := np.empty(4), along := span_m / length_m)
    rotation, head_m = (
        rotation_of(quat),
        0 if shape.kind == "line" else min(6 * radius_m, length_m / 2),
    )
    shaft_m = length_m - head_m
    yield solid(
        "cylinder", rotation * (radius_m, radius_m, shaft_m / 2), start_m + along * shaft_m / 2
    )
    if head_m:
        size_m = 2.4 * radius_m, 2.4 * radius_m, head_m / 2
        yield solid("cone", rotation * size_m, start_m + along * (shaft_m + head_m / 2))


def _first_hit_m(
    mesh: Mesh, frames: np.ndarray, origin_m: np.ndarray, direction: np.ndarray
) -> tuple[float, int]:
    """How far a ray goes until it meets a mesh, which may be inf, and the body that it meets."""
    nearest, inverses = (math.inf, 0), np.linalg.inv(frames)
    for body, _, first, count in mesh.parts.tolist():
        rotation, shift_m = inverses[body, :3, :3], inverses[body, :3, 3]
        origin, ray = rotation @ origin_m + shift_m, rotation @ direction
        corners = mesh.vertices[mesh.faces[first : first + count], :3] - origin
        # Seen along the ray, a triangle that it meets lies round the origin.
        mujoco.mju_quatZ2Vec(quat := np.empty(4), ray)
        x, y, depth = (corners @ rotation_of(quat)).T
        areas = x[[1, 2, 0]] * y[[2, 0, 1]] - x[[2, 0, 1]] * y[[1, 2, 0]]
        is_met = (areas <= 0).all(axis=0) & (areas.sum(axis=0) < 0)
        depths = (areas * depth)[:, is_met].sum(axis=0) / areas[:, is_met].sum(axis=0)
        distance_m = depths.min(where=depths > 0, initial=math.inf) / np.linalg.norm(ray)
        nearest = min(nearest, (float(distance_m), body))
    return nearest


class Stage:
    """Poses any number of copies of one robot, on a floor."""

    def __init__(self, model: VisualModel, quality: Quality) -> None:
        self.robot: Robot = model.robot
        self._visual, self._quality = model, quality
        self._data = mujoco.MjData(self.robot.model)
        self._caster = model.mesh(quality.caster)
        outline_m, self._outline_bodies = outlines_of(self._caster)
        self._outline = np.c_[outline_m, np.ones(len(outline_m))]
        start_m = self.robot.file.start_height_m
        self.standing_qpos = np.r_[0, 0, start_m, 1, 0, 0, 0, self.robot.stance]
        extent_m = np.ptp(self.outline_m(self.standing_qpos), axis=0)
        self.height_m, self.size_m = float(extent_m[2]), max(float(extent_m.max()), 0.05)
        """The robot's height or length, whichever is greater."""
        self.scale = self.size_m / _USUAL_SIZE_M
        """Sizes the camera's distance and the markers. It is 1 for a G1."""

    def pose(self, qpos: np.ndarray) -> Any:
        """MuJoCo data in which the bodies stand at this pose, until the next call."""
        self._data.qpos[:] = qpos[: self.robot.model.nq]
        mujoco.mj_kinematics(self.robot.model, self._data)
        return self._data

    def _frames(self, qpos: np.ndarray) -> np.ndarray:
        data = self.pose(qpos)
        frames = np.zeros((len(data.xpos), 4, 4))
        frames[:, :3, :3], frames[:, :3, 3], frames[:, 3, 3] = (
            data.xmat.reshape(-1, 3, 3),
            data.xpos,
            1,
        )
        return frames

    def outline_m(self, qpos: np.ndarray) -> np.ndarray:
        """World points that outline each of the robot's bodies at a pose."""
        return np.einsum("nij,nj->ni", self._frames(qpos)[self._outline_bodies, :3], self._outline)

    def boxes_px(self, qpos: np.ndarray, camera: Camera, rect: Rect) -> np.ndarray:
        """The left, top, right and bottom of each of the robot's bodies in a picture."""
        pixels = camera.pixels(rect, self.outline_m(qpos))
        starts = np.flatnonzero(np.diff(self._outline_bodies, prepend=-1))
        return np.c_[np.minimum.reduceat(pixels, starts), np.maximum.reduceat(pixels, starts)]

    def body_frame(
        self, qpos: np.ndarray, body: str, props: Sequence[Prop] = ()
    ) -> tuple[np.ndarray, np.ndarray]:
        """The position and rotation of one of the robot's bodies, or of a prop."""
        for prop, position_m, rotation in self._prop_frames(qpos, props):
            if body == prop.body_name:
                return position_m, rotation
        posed = self.pose(qpos).body(body)
        return posed.xpos.copy(), posed.xmat.reshape(3, 3).copy()

    def _prop_frames(
        self, qpos: np.ndarray, props: Sequence[Prop]
    ) -> Iterator[tuple[Prop, np.ndarray, np.ndarray]]:
        for prop, pose in zip(props, qpos[self.robot.model.nq :].reshape(-1, 7), strict=False):
            yield prop, pose[:3], rotation_of(pose[3:])

    def _prop_solids(self, drawn: RobotPose, props: Sequence[Prop]) -> Iterator[tuple[Prop, Solid]]:
        for prop, position_m, rotation in self._prop_frames(drawn.qpos, props):
            for part in prop.parts:
                geom, mesh = part.geom(), unit_mesh(_PROP_SHAPES[part.shape])
                axes = rotation @ rotation_of(geom["quat"]) * part.size_m / 2
                if part.shape == "cylinder":
                    axes[:, 1] *= part.size_m[0] / part.size_m[1]
                frames = _frame(axes, position_m + rotation @ geom["pos"])
                rgb = tuple(np.mean([part.rgb, drawn.tint or part.rgb], axis=0).tolist())
                shadow = mesh if prop.solid and drawn.opacity == 1 else None
                yield prop, Solid(mesh, frames, rgb, drawn.opacity, {}, shadow)

    def pick(
        self, qpos: np.ndarray, props: Sequence[Prop], origin_m: np.ndarray, direction: np.ndarray
    ) -> tuple[str, np.ndarray] | None:
        """The robot's body or the prop that a ray hits first, and the point in its frame."""
        mesh = self._visual.mesh(self._quality.detail_at(math.inf))
        distance_m, body = _first_hit_m(mesh, self._frames(qpos), origin_m, direction)
        hits = [(distance_m, self.robot.body_names[body])]
        for prop, solid in self._prop_solids(RobotPose(qpos), props):
            if prop.solid:
                hits.append((_first_hit_m(*solid[:2], origin_m, direction)[0], prop.body_name))
        distance_m, name = min(hits)
        if math.isinf(distance_m):
            return None
        position_m, rotation = self.body_frame(qpos, name, props)
        return name, (origin_m + distance_m * direction - position_m) @ rotation

    def depth_inside_m(
        self, qpos: np.ndarray, body: str, point_m: np.ndarray, direction: np.ndarray
    ) -> float:
        """How far back along a direction a point must go, to be outside its body and any next."""
        if body not in self.robot.body_names:
            return 0.0
        welds, offsets_m = self.robot.model.body_weldid, point_m - self.outline_m(qpos)
        along_m = offsets_m @ direction
        aside_m = np.linalg.norm(offsets_m - np.outer(along_m, direction), axis=1)
        is_own = welds[self._outline_bodies] == welds[self.robot.body_id(body)]
        # Only what lies near the line counts, and by degrees, so that an arrow does not jump.
        of_others_m = np.minimum(along_m, 0.5 * self.scale - along_m) - 12 * aside_m**2 / self.scale
        return float(np.where(is_own, along_m - 0.4 * aside_m, of_others_m).max(initial=0))

    def camera_viewpoint(self, qpos: np.ndarray, name: str) -> Viewpoint:
        """The view from one of the robot's cameras."""
        model, data = self.robot.model, self.pose(qpos)
        if name in HEAD_CAMERAS and (head := self.robot.file.landmarks.head_camera):
            position_m, rotation = self.body_frame(qpos, head.body)
            eye_m = position_m + rotation @ np.add(head.position_m, (0, HEAD_CAMERAS[name], 0))
            axes = Camera(0, -math.degrees(_HEAD_PITCH_RAD)).axes @ rotation.T
            return Viewpoint(eye_m, axes, _HEAD_FIELD_OF_VIEW_DEG)
        mujoco.mj_comPos(model, data)
        mujoco.mj_camlight(model, data)
        axes = data.camera(name).xmat.reshape(3, 3).T * [[1], [1], [-1]]
        return Viewpoint(data.camera(name).xpos.copy(), axes, float(model.camera(name).fovy[0]))

    def shot(
        self,
        rect: Rect,
        camera: Camera | str,
        robots: Sequence[RobotPose],
        floor: Floor,
        shapes: Sequence[Shape] = (),
        background: Background = "studio",
        floors_at_m: Sequence[np.ndarray] = (np.zeros(3),),
    ) -> Shot:
        """One rectangle of the picture. `camera` may name one of the first robot's.

        The floor's terrain is laid out once for each of `floors_at_m`.
        """
        terrain, outlines_m = terrain_of(floor), [self.outline_m(robots[0].qpos)]
        if isinstance(camera, str):
            viewpoint = self.camera_viewpoint(robots[0].qpos, camera)
            centre_m, distance_m = robots[0].qpos[:3].copy(), 4.0
            robots = robots[1:] if camera in HEAD_CAMERAS else robots
        else:
            viewpoint, distance_m = camera.viewpoint, camera.distance_m
            centre_m = np.array(camera.look_at_m)
        size_px = Camera.focal_px(rect) * self.size_m / distance_m
        solids = []
        for drawn in robots:
            # Ghosts and crowds make do with less.
            share = 0.4 if len(robots) > 3 or (drawn.opacity < 1 and len(robots) > 2) else 1
            mesh = self._visual.mesh(self._quality.detail_at(share * size_px))
            shadow = self._caster if drawn.opacity > 0.5 else None
            solids.append(Solid(mesh, self._frames(drawn.qpos), *drawn[1:], shadow))
            solids += [solid for _, solid in self._prop_solids(drawn, floor.props)]
            if shadow and drawn is not robots[0]:
                outlines_m.append(self.outline_m(drawn.qpos))
        solids += [solid for shape in shapes for solid in _marker_solids(shape)]
        for solid in solids:
            if solid.shadow and solid.shadow is not self._caster:
                outlines_m.append(_CORNERS @ solid.frames[0, :3, :3].T + solid.frames[0, :3, 3])
        x, y, _ = outlines_m[0][outlines_m[0][:, 2].argmin()] - floors_at_m[0]
        centre_m[2] = min(terrain.ground.height_m(x, y), max(outlines_m[0][:, 2].min(), 0))
        slipperiness = 1 - min((floor.friction or 1) / 0.6, 1)
        return Shot(
            viewpoint,
            solids,
            [Solid(terrain.mesh, _frame(np.eye(3), at_m)) for at_m in floors_at_m if terrain.mesh],
            tuple(FLOOR_RGB + slipperiness * (_ICE_RGB - FLOOR_RGB)),
            centre_m,
            max(2.6 * distance_m, 6 * self.scale),
            np.concatenate(outlines_m),
            self.scale,
            background,
        )
