"""Drawing runs at one moment, each in a tile or together as ghosts."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from ..files.errors import InputError
from ..policies.runtime.terms.height_scan import scan_points_m
from ..recordings.recording import Recording
from ..sim.pushes import Push
from ..sim.robots import Robot, load_robot
from ..sim.terrain import Floor, Ground
from . import labels, overlays, visual_model
from .camera import Camera, Rect, tiled
from .captions import WHITE, Caption
from .headless import OnProgress
from .joint_load import loaded_bodies, policy_file
from .runs import FAILED_RGB, DrawnRun, aligned, followed_heading_deg, followed_point, pose_at
from .stage import Rgb, RobotPose, Shape, Stage

MAX_ROBOTS = 16
TileLayout = Literal["grid", "ghost"]

_REFERENCE_RGB: Rgb = (0.25, 0.9, 0.55)
_GHOST_RGB: Rgb = (0.55, 0.62, 0.75)
_ARM_ZOOM = 0.55
_EYE_CLEARANCE_M = 0.4


class Tile(NamedTuple):
    """A rectangle of the picture, with its camera and the runs that it shows."""

    rect: Rect
    camera: Camera
    runs: Sequence[DrawnRun]


def check_run_count(runs: Sequence[DrawnRun]) -> None:
    """Refuses more runs than fit in one picture."""
    if len(runs) > MAX_ROBOTS:
        raise InputError(
            f"that is {len(runs)} runs, and at most {MAX_ROBOTS} fit; choose some with --policy"
        )


def default_camera(recording: Recording) -> Camera:
    """The camera that a run opens with. A robot on more than two feet is seen from higher up."""
    if recording.header.setup.robot.file.arm:
        return Camera(125, -22, 3.4)
    return Camera(125, -20, 3.7) if len(recording.header.feet) > 2 else Camera()


def inset_side_px(tile: Rect) -> int:
    """The size of the pictures from an arm's cameras, in a tile's lower corners."""
    return min(tile.width, tile.height) * 3 // 10


def _above(ground: Ground, camera: Camera) -> Camera:
    """Tilts a camera down until its eye is clear of the steps that it would be inside."""
    while camera.elevation_deg > -80:
        x, y, z = camera.eye_m.tolist()
        height_m = ground.height_m(x, y)
        if height_m == 0 or z > height_m + _EYE_CLEARANCE_M:
            break
        camera.elevation_deg -= 0.5
    return camera


class Scene:
    """Draws runs, with a stage for each kind of robot. It needs a current GL context."""

    def __init__(self, *, on_gpu: bool, offscreen: tuple[int, int] | None = None) -> None:
        self._on_gpu, self._offscreen = on_gpu, offscreen
        self._models: dict[str, Any] = {}
        self._stages: dict[str, Stage] = {}
        self._forces: dict[object, overlays.ContactForces] = {}

    def prepare(self, robot: Robot, on_progress: OnProgress = float) -> None:
        """Builds a robot's meshes, which takes seconds the first time. Any thread may call it."""
        if robot.source.content_key not in self._models:
            model = visual_model.display_model(robot, on_progress, on_gpu=self._on_gpu)
            self._models[robot.source.content_key] = model

    def stage_of(self, recording: Recording) -> Stage:
        """The stage for a recording's robot."""
        source = recording.header.setup.robot
        if (key := source.content_key) not in self._stages:
            self.prepare(robot := load_robot(source, recording.store))
            model = self._models[key]
            self._stages[key] = Stage(robot, model, on_gpu=self._on_gpu, offscreen=self._offscreen)
        return self._stages[key]

    def close(self) -> None:
        """Frees the stages. Call it while the GL context is still there."""
        for stage in self._stages.values():
            stage.close()

    def tiles(
        self,
        area: Rect,
        runs: Sequence[DrawnRun],
        time_s: float,
        camera: Camera,
        layout: TileLayout,
    ) -> list[Tile]:
        """Divides an area among runs, and aims each tile's camera.

        Only robots with the same joints, among the same objects, can share a tile.
        """
        groups: dict[object, list[DrawnRun]] = {}
        for run in runs:
            header = run.recording.header
            kind = (*header.joint_names, *(prop.name for prop in header.setup.floor.props))
            groups.setdefault(kind if layout == "ghost" else run, []).append(run)
        tiles = []
        for rect, group in zip(tiled(area, len(groups)), groups.values(), strict=True):
            first = group[0].recording
            stage = self.stage_of(first)
            points = np.array([followed_point(run.recording, time_s) for run in group])
            centre = (points.min(axis=0) + points.max(axis=0)) / 2
            spread_m = min(np.linalg.norm(points - centre, axis=1).max(), 4)
            least_aspect = 1.1 if len(first.header.feet) > 2 else 0.8
            narrow = max(1, least_aspect * rect.height / rect.width)
            size = _ARM_ZOOM if stage.robot.file.arm else stage.scale
            heading_deg = followed_heading_deg(first, time_s) if camera.chase else 0
            aimed = camera.following(centre, narrow * (size + 0.4 * spread_m), heading_deg)
            ground = stage.terrain_of(first.moment_at(time_s).floor).ground
            tiles.append(Tile(rect, _above(ground, aimed), group))
        return tiles

    def draw(
        self,
        tile: Tile,
        canvas_height: int,
        time_s: float,
        shown: overlays.Overlays,
        text_px: float,
        aimed_push: Push | None = None,
    ) -> list[Caption]:
        """Draws one tile, and returns the captions to paint over it."""
        rect, several, first = tile.rect, len(tile.runs) > 1, tile.runs[0].recording
        stage, floor = self.stage_of(first), first.moment_at(time_s).floor
        # Ghosts share a goal, and one that fell long ago would show a stale one.
        furthest = max((run.recording for run in tile.runs), key=lambda r: min(r.end_s, time_s))
        shapes = list(overlays.goal_shapes(furthest, furthest.ticks[furthest.index_at(time_s)]))
        text_px = min(text_px, max(min(rect.height, rect.width) / 17, 0.66 * text_px))
        robots, captions = [], labels.run_labels(rect, tile.runs, time_s, text_px)
        for number, run in enumerate(tile.runs):
            qpos, opacity = pose_at(run.recording, time_s), 0.75 if number else 1
            loaded = loaded_bodies(run.recording, stage.robot, time_s) if shown.joint_load else {}
            robots.append(RobotPose(qpos, run.colour if several else None, opacity, loaded))
            for ghost in run.ghosts_at(time_s):
                robots.append(RobotPose(pose_at(ghost, time_s), _GHOST_RGB, 0.3))
            shapes += self._overlay_shapes(run, time_s, floor, shown)
            pushes = overlays.pushes_showing(run.recording, time_s)
            for push in [*pushes, aimed_push] if aimed_push and not number else pushes:
                arrow, on_floor = overlays.push_arrows(push, stage, qpos, floor)
                shapes += [arrow, *on_floor]
                if not number:
                    captions += labels.force_label(push.force_n, arrow, tile.camera, rect, text_px)
        robots += self._reference(first, time_s, shown)
        stage.draw(rect, canvas_height, tile.camera, robots, floor, shapes)
        return captions + self._draw_arm_views(rect, canvas_height, first, time_s, text_px)

    def _reference(
        self, recording: Recording, time_s: float, shown: overlays.Overlays
    ) -> list[RobotPose]:
        """A tracker's reference pose, which turns red from the frame on which the run failed."""
        task, robot = recording.header.setup.task, self.stage_of(recording).robot
        if (qpos := task.ghost(robot, min(time_s, recording.end_s))) is None:
            return []
        if not shown.reference_unaligned:
            qpos = aligned(qpos, pose_at(recording, time_s))
        has_failed = recording.ticks["down"][recording.index_at(time_s)]
        return [RobotPose(qpos, FAILED_RGB if has_failed else _REFERENCE_RGB, 0.4)]

    def _draw_arm_views(
        self, tile: Rect, canvas_height: int, recording: Recording, time_s: float, text_px: float
    ) -> list[Caption]:
        arm, captions = recording.header.setup.robot.file.arm, []
        side, gap = inset_side_px(tile), round(text_px / 2)
        corners_x = tile.x + gap, tile.x + tile.width - gap - side
        for name, x in zip(arm.cameras if arm else (), corners_x, strict=False):
            rect = Rect(x, tile.y + tile.height - gap - side, side, side)
            self.draw_camera_view(rect, canvas_height, name, recording, time_s)
            corner = rect.x + 2, rect.y + 2
            captions.append(Caption(*corner, name, 0.65 * text_px, WHITE, (0, 0), side))
        return captions

    def draw_camera_view(
        self, rect: Rect, canvas_height: int, camera: str, recording: Recording, time_s: float
    ) -> None:
        """Draws what one of the robot's cameras sees."""
        row = recording.ticks[recording.index_at(time_s)]
        floor = recording.moment_at(time_s).floor
        shapes = list(overlays.goal_shapes(recording, row))
        robots = [RobotPose(pose_at(recording, time_s))]
        self.stage_of(recording).draw(rect, canvas_height, camera, robots, floor, shapes)

    def _overlay_shapes(
        self, run: DrawnRun, time_s: float, floor: Floor, shown: overlays.Overlays
    ) -> list[Shape]:
        stage = self.stage_of(recording := run.recording)
        ground = stage.terrain_of(floor).ground
        row = recording.ticks[recording.index_at(time_s)]
        shapes: list[Shape] = []
        if shown.height_scan:
            file = policy_file(recording.moment_at(time_s).policy)
            qpos = pose_at(recording, time_s)
            if (points_m := scan_points_m(file, stage.robot, qpos)) is not None:
                shapes += overlays.height_scan(points_m, ground, ground.height_m(*qpos[:2]))
        if shown.trail:
            shapes += overlays.trail(recording, time_s, ground, run.colour)
        if shown.contact_forces or shown.support_polygon or shown.centre_of_mass:
            key = stage.robot, recording.header.setup.physics, floor.model_dump_json()
            if key not in self._forces:
                self._forces = {key: overlays.ContactForces(stage.robot, recording, floor)}
            shapes += self._forces[key].shapes(row, shown, ground)
        return shapes
