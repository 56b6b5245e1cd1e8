"""Dividing a picture among runs, and aiming the camera of each part."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from ..files.errors import InputError
from ..recordings.recording import Recording
from ..sim.tasks.log import LogPlan
from ..sim.terrain import Floor, Ground, Slope, Stairs
from .camera import FIELD_OF_VIEW_DEG, Camera, Rect
from .runs import DrawnRun, followed_heading_deg, followed_point, pose_at
from .stage import Stage, terrain_of

MAX_ROBOTS = 16
TileLayout = Literal["grid", "ghost", "field"]
CameraName = Literal["side", "front", "chase", "top"]

CAMERAS: dict[CameraName, Camera] = {
    "side": Camera(90, -6),
    "front": Camera(180, -8),
    "chase": Camera(0, -20, 4.2, chase=True),
    "top": Camera(90, -89.9, 4.6),
}
_ARM_ZOOM = 0.55
_EYE_CLEARANCE_M = 0.4
_LANE_M, _MOST_ABREAST, _WIDEST_VIEW_M = 1.4, 6, 9


class Tile(NamedTuple):
    """A rectangle of the picture, with its camera and the runs that it shows."""

    rect: Rect
    camera: Camera
    runs: Sequence[DrawnRun]
    places_m: Sequence[np.ndarray] = ()
    """In a field, how far each run is moved from where it ran."""
    floors_m: Sequence[np.ndarray] = (np.zeros(3),)
    """Where the floor's terrain is laid out."""
    replay_place_m: np.ndarray = np.zeros(3)
    """How far the simulation of a log is moved from the real robot."""

    def place_of(self, run: DrawnRun) -> np.ndarray:
        """How far a run is moved."""
        return self.places_m[self.runs.index(run)] if self.places_m else np.zeros(3)

    def pose_of(self, run: DrawnRun, time_s: float, ghost: Recording | None = None) -> np.ndarray:
        """The `qpos` at which a run, or one of its ghosts, is drawn."""
        qpos = pose_at(recording := run.shown(ghost), time_s)
        qpos[:3] += self.place_of(run) + (self.replay_place_m if ghost else 0)
        props = qpos[7 + len(recording.header.joint_names) :].reshape(-1, 7)
        props[:, :3] += self.place_of(run)
        return qpos


def check_run_count(runs: Sequence[DrawnRun]) -> None:
    """Refuses more runs than fit in one picture."""
    if len(runs) > MAX_ROBOTS:
        raise InputError(
            f"that is {len(runs)} runs, and at most {MAX_ROBOTS} fit; choose some with --policy"
        )


def default_camera(recording: Recording) -> Camera:
    """The camera that a run opens with. A robot on more than two feet is seen from higher up."""
    if recording.header.setup.robot.file.arm:
        return Camera(125, -22, 4.6)
    return Camera(125, -18, 3.9) if len(recording.header.feet) > 2 else Camera()


def named_camera(name: CameraName | None, recording: Recording, time_s: float) -> Camera:
    """One of the `CAMERAS`, or the default, turned to how the robot stands at a moment."""
    camera = replace(CAMERAS[name] if name else default_camera(recording))
    if recording.header.setup.robot.file.arm:
        if name == "chase":
            raise InputError("an arm stays where it is, so there is nothing to chase")
        elevation_deg = min(camera.elevation_deg, -14)  # The table's top is seen.
        return replace(camera, elevation_deg=elevation_deg, distance_m=max(camera.distance_m, 4.6))
    if not camera.chase:
        camera.azimuth_deg += followed_heading_deg(recording, time_s)
    return camera


def groups_of(runs: Sequence[DrawnRun], layout: TileLayout) -> list[list[DrawnRun]]:
    """The runs of each tile. Only robots with the same joints and objects can share one."""
    groups: dict[object, list[DrawnRun]] = {}
    for run in runs:
        header = run.recording.header
        kind = (*header.joint_names, *(prop.name for prop in header.setup.floor.props))
        groups.setdefault(run if layout == "grid" else kind, []).append(run)
    return list(groups.values())


def aimed_tile(
    rect: Rect,
    runs: Sequence[DrawnRun],
    stage: Stage,
    time_s: float,
    camera: Camera,
    layout: TileLayout,
) -> Tile:
    """A tile whose camera follows its runs, from far enough to show them all."""
    first = runs[0].recording
    floor = first.moment_at(time_s).floor
    size = _ARM_ZOOM if stage.robot.file.arm else stage.scale
    points = np.array([followed_point(run.shown(), time_s + camera.leads_s) for run in runs])
    heading_deg = followed_heading_deg(first, time_s) if camera.chase else 0
    least_aspect = 1.15 if len(first.header.feet) > 2 else 0.85
    narrow = max(1, least_aspect * rect.height / rect.width)
    places_m, floors_m, replay_place_m = [], [np.zeros(3)], np.zeros(3)
    if layout == "grid" and runs[0].ghosts and isinstance(first.header.setup.task, LogPlan):
        replay_place_m = _field_places_m(2, camera, stage.scale, floor)[0][1]
        points = np.r_[points, points + replay_place_m]
    if layout == "field" and len(runs) > 1:
        places_m, floors_m = _field_places_m(len(runs), camera, stage.scale, floor)
        points += places_m
        centre, zoom_out = _framing(points, camera.following(points[0], 1, heading_deg), rect, size)
        zoom_out = max(zoom_out, narrow * size)
    else:
        centre = (points.min(axis=0) + points.max(axis=0)) / 2
        zoom_out = narrow * (size + 0.45 * min(np.linalg.norm(points - centre, axis=1).max(), 4))
    aimed = camera.following(centre, zoom_out, heading_deg)
    return Tile(
        rect, _above(terrain_of(floor).ground, aimed), runs, places_m, floors_m, replay_place_m
    )


def _field_places_m(
    count: int, camera: Camera, scale: float, floor: Floor
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Where the robots go, in rows across the picture, and where their terrain goes."""
    right, course, turn_rad = camera.axes[0], floor.course, floor.origin[2]
    if mesh := terrain_of(floor).mesh:
        left = np.array([-math.sin(turn_rad), math.cos(turn_rad), 0])
        left *= math.copysign(1, left @ right)
        # Stairs and ramps are the same all the way across. Other terrain is copied for each robot.
        if isinstance(course, Stairs | Slope) and count * _LANE_M * scale <= course.width_m:
            lanes = np.arange(count) - (count - 1) / 2
            return [lane * _LANE_M * scale * left for lane in lanes], [np.zeros(3)]
        width_m = np.ptp(mesh.vertices[:, :3] @ left) + 0.3 * scale
        places_m = [number * width_m * left for number in range(count)]
        return places_m, places_m
    axis = 1 if abs(right[1]) > 0.5 else 0
    across = math.copysign(_LANE_M * scale, right[axis]) * np.eye(3)[axis]
    back = 1.6 * np.cross((0, 0, 1), across)
    abreast = math.ceil(count / math.ceil(count / _MOST_ABREAST))
    cells = (divmod(number, abreast) for number in range(count))
    return [(column + row % 2 / 2) * across + row * back for row, column in cells], [np.zeros(3)]


def _framing(
    points: np.ndarray, camera: Camera, rect: Rect, size: float
) -> tuple[np.ndarray, float]:
    """Where to look and how far to zoom out, to have robots at all these points in view."""
    seen = points @ camera.axes.T
    middle = (seen.min(axis=0) + seen.max(axis=0)) / 2
    right, up, depth = (seen - middle).T
    slope = math.tan(math.radians(FIELD_OF_VIEW_DEG) / 2)
    half_m = np.maximum((abs(right) + 0.9 * size) * rect.height / rect.width, abs(up) + 1.15 * size)
    distance_m = min((half_m / slope - depth).max(), _WIDEST_VIEW_M / slope)
    return middle @ camera.axes, distance_m / Camera().distance_m


def _above(ground: Ground, camera: Camera) -> Camera:
    """Tilts a camera down until its eye is clear of the steps that it would be inside."""
    while camera.elevation_deg > -80:
        x, y, z = camera.eye_m.tolist()
        height_m = ground.height_m(x, y)
        if height_m == 0 or z > height_m + _EYE_CLEARANCE_M:
            break
        camera.elevation_deg -= 0.5
    return camera
