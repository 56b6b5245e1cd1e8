"""Drawing runs at one moment: each in a tile, together as ghosts, or side by side on one floor."""

import math
from collections.abc import Sequence

import numpy as np

from ..policies.runtime.terms.height_scan import scan_points_m
from ..recordings.recording import Recording
from ..sim.pushes import Push
from ..sim.robots import Robot, load_robot
from ..sim.tasks.log import LogPlan
from ..sim.terrain import Floor
from . import labels, overlays
from .camera import Camera, Rect, tiled
from .captions import Caption
from .headless import OnProgress
from .joint_load import loaded_bodies, policy_file
from .layouts import Tile, TileLayout, aimed_tile, groups_of
from .quality import Quality
from .runs import FOLLOW_S, DrawnRun, aligned, followed_point, pose_at
from .shot import Background
from .stage import RobotPose, Shape, Stage, terrain_of
from .surfaces import Rgb
from .visual_model import VisualModel

_REFERENCE_RGB: Rgb = (0.15, 0.8, 0.45)
_FAILED_REFERENCE_RGB: Rgb = (1.0, 0.35, 0.3)
_REPLAY_RGB = (1.0, 0.5, 0.1)  # It hardly leaves the real robot, so grey would not show.
_GHOST_RGB: Rgb = (0.42, 0.52, 0.72)


def inset_side_px(tile: Rect) -> int:
    """The size of the pictures from an arm's cameras, in a tile's lower corners."""
    return min(tile.width, tile.height) * 3 // 10


class Scene:
    """Draws runs, with a stage for each kind of robot. It needs a current GL context."""

    def __init__(self, quality: Quality, background: Background = "studio") -> None:
        from .renderer import Renderer  # Only a process that draws needs the GL libraries.

        self._quality, self._renderer = quality, Renderer(quality)
        self._background: Background = background
        self.frame_gap_s = math.inf
        """In a filmstrip, a push that has ended shows in one frame only."""
        self._models: dict[str, VisualModel] = {}
        self._stages: dict[str, Stage] = {}
        self._forces: dict[object, overlays.ContactForces] = {}

    @property
    def warnings(self) -> list[str]:
        """What could not be drawn of the robots so far."""
        return [warning for model in list(self._models.values()) for warning in model.warnings]

    def prepare(self, robot: Robot, on_progress: OnProgress = float) -> None:
        """Builds every mesh of a robot ahead of its use, which takes seconds the first time.

        Any thread may call it.
        """
        model, details = self._model_of(robot), self._quality.levels
        for done, detail in enumerate(details):
            model.mesh(detail, lambda part, done=done: on_progress((done + part) / len(details)))

    def _model_of(self, robot: Robot) -> VisualModel:
        return self._models.setdefault(robot.source.content_key, VisualModel(robot))

    def stage_of(self, recording: Recording) -> Stage:
        """The stage for a recording's robot."""
        source = recording.header.setup.robot
        if (key := source.content_key) not in self._stages:
            model = self._model_of(load_robot(source, recording.store))
            self._stages[key] = Stage(model, self._quality)
        return self._stages[key]

    def tiles(
        self,
        area: Rect,
        runs: Sequence[DrawnRun],
        time_s: float,
        camera: Camera,
        layout: TileLayout,
        gap_px: int = 2,
    ) -> list[Tile]:
        """Divides an area among runs, and aims each tile's camera."""
        groups = groups_of(runs, layout)
        return [
            aimed_tile(rect, group, self.stage_of(group[0].recording), time_s, camera, layout)
            for rect, group in zip(tiled(area, len(groups), gap_px), groups, strict=True)
        ]

    def draw(
        self,
        tile: Tile,
        canvas_height: int,
        time_s: float,
        shown: overlays.Overlays | None,
        text_px: float,
        aimed_push: Push | None = None,
        *,
        named: bool = True,
    ) -> list[Caption]:
        """Draws one tile, and returns the captions to paint over it.

        With no overlays `shown` there are only the robots and their floor.
        """
        rect, first = tile.rect, tile.runs[0].recording
        stage, floor = self.stage_of(first), first.moment_at(time_s).floor
        robots = self._robots(tile, time_s, shown)
        shapes, arrows = [], []
        if shown:
            shapes = self._markers(tile, time_s, floor, shown)
            arrows = self._arrows(tile, time_s, floor, aimed_push)
        shapes += [arrow for arrow, _ in arrows]
        shot = stage.shot(rect, tile.camera, robots, floor, shapes, self._background, tile.floors_m)
        self._renderer.draw(shot, rect, canvas_height)
        if not shown:
            return []

        text_px = min(text_px, max(min(rect.height, rect.width) / 17, 0.66 * text_px))
        space = labels.FreeSpace(rect, [stage.boxes_px(r.qpos, tile.camera, rect) for r in robots])
        for arrow, _ in arrows:
            space.take_arrow(arrow, tile.camera)
        captions = []
        if tile.places_m:
            captions += self._names_beside(tile, time_s, text_px, space)
        elif named:
            captions += labels.run_labels(rect, tile.runs, time_s, text_px, space)
        for arrow, force_n in arrows:
            captions += labels.force_label(force_n, arrow, tile.camera, rect, text_px, space)
        if named and len(tile.runs) == 1:
            captions += self._draw_arm_views(rect, canvas_height, first, time_s, text_px)
        return captions

    def _robots(
        self, tile: Tile, time_s: float, shown: overlays.Overlays | None
    ) -> list[RobotPose]:
        robots, overlaid = [], len(tile.runs) > 1 and not tile.places_m
        for number, run in enumerate(tile.runs):
            robot, loaded = self.stage_of(run.recording).robot, {}
            if shown and shown.joint_load:
                loaded = loaded_bodies(run.shown(), robot, time_s)
            tint, opacity = (run.colour, 0.75 if number else 1) if overlaid else (None, 1)
            robots.append(RobotPose(tile.pose_of(run, time_s), tint, opacity, loaded))
            for ghost in run.ghosts_at(time_s):
                is_of_log = isinstance(ghost.header.setup.task, LogPlan)
                ghost_rgb = _REPLAY_RGB if is_of_log else _GHOST_RGB
                opacity = 0.7 if tile.replay_place_m.any() else 0.35
                robots.append(RobotPose(tile.pose_of(run, time_s, ghost), ghost_rgb, opacity))
            if shown and not (overlaid and number):
                robots += self._reference(tile, run, time_s, shown)
        return robots

    def _reference(
        self, tile: Tile, run: DrawnRun, time_s: float, shown: overlays.Overlays
    ) -> list[RobotPose]:
        """A tracker's reference pose, which turns red from the frame on which the run failed."""
        task, robot = run.recording.header.setup.task, self.stage_of(run.recording).robot
        if (qpos := task.ghost(robot, min(time_s, run.recording.end_s))) is None:
            return []
        if shown.reference_unaligned:
            qpos = np.r_[qpos[:3] + tile.place_of(run), qpos[3:]]
        else:
            qpos = aligned(qpos, tile.pose_of(run, time_s))
        has_failed = run.recording.ticks["down"][run.recording.index_at(time_s)]
        return [RobotPose(qpos, _FAILED_REFERENCE_RGB if has_failed else _REFERENCE_RGB, 0.4)]

    def _arrows(
        self, tile: Tile, time_s: float, floor: Floor, aimed_push: Push | None
    ) -> list[tuple[Shape, float]]:
        """One arrow for each push, with its force. Ghosts that meet the same push share one."""
        arrows, seen = [], set()
        for number, run in enumerate(tile.runs):
            stage = self.stage_of(run.recording)
            pushes = overlays.pushes_showing(run.recording, time_s, self.frame_gap_s)
            for push in [*pushes, aimed_push] if aimed_push and not number else pushes:
                if tile.places_m or (push.id, push.force_n) not in seen:
                    seen.add((push.id, push.force_n))
                    arrow = overlays.push_arrow(push, stage, tile.pose_of(run, time_s), floor)
                    arrows.append((arrow, push.force_n))
        return arrows

    def _markers(
        self, tile: Tile, time_s: float, floor: Floor, shown: overlays.Overlays
    ) -> list[Shape]:
        # Ghosts share a goal, and one that fell long ago would show a stale one.
        furthest = max(tile.runs, key=lambda run: min(run.recording.end_s, time_s))
        shapes = []
        for run in tile.runs:
            own = self._instruments(run, time_s, floor, shown)
            if tile.places_m or run is furthest:
                row = run.recording.ticks[run.recording.index_at(time_s)]
                own += overlays.goal_shapes(run.recording, row)
            if tile.places_m and not terrain_of(floor).mesh:
                centre_m = *pose_at(run.shown(), time_s)[:2], 0.003
                radius_m = 0.33 * self.stage_of(run.recording).scale
                own.append(Shape("ring", centre_m, None, radius_m, (*run.colour, 1)))
            shapes += [shape.moved(tile.place_of(run)) for shape in own] if tile.places_m else own
        return shapes

    def _names_beside(
        self, tile: Tile, time_s: float, text_px: float, space: labels.FreeSpace
    ) -> list[Caption]:
        captions = []
        for run in tile.runs:
            stage = self.stage_of(run.recording)
            # By the point that a camera would follow, which does not bob with each step.
            point_m = followed_point(run.shown(), time_s + FOLLOW_S / 2) + tile.place_of(run)
            point_m[2] += 0.55 * stage.height_m
            if above := tile.camera.pixel(tile.rect, point_m):
                captions.append(labels.name_beside(run, time_s, np.array(above), text_px, space))
        return captions

    def _draw_arm_views(
        self, tile: Rect, canvas_height: int, recording: Recording, time_s: float, text_px: float
    ) -> list[Caption]:
        arm, captions = recording.header.setup.robot.file.arm, []
        side, gap = inset_side_px(tile), round(text_px / 2)
        corners_x = tile.x + gap, tile.x + tile.width - gap - side
        for name, x in zip(arm.cameras if arm else (), corners_x, strict=False):
            rect = Rect(x, tile.y + tile.height - gap - side, side, side)
            self._renderer.frame(rect, canvas_height, max(gap // 5, 1))
            self.draw_camera_view(rect, canvas_height, name, recording, time_s)
            above = rect.x, rect.y - gap / 2
            captions.append(Caption(*above, name, 0.7 * text_px, anchor=(0, 1), max_width_px=side))
        return captions

    def draw_camera_view(
        self, rect: Rect, canvas_height: int, camera: str, recording: Recording, time_s: float
    ) -> None:
        """Draws what one of the robot's cameras sees."""
        row = recording.ticks[recording.index_at(time_s)]
        floor = recording.moment_at(time_s).floor
        shapes = list(overlays.goal_shapes(recording, row))
        robots = [RobotPose(pose_at(recording, time_s))]
        shot = self.stage_of(recording).shot(rect, camera, robots, floor, shapes)
        self._renderer.draw(shot, rect, canvas_height)

    def _instruments(
        self, run: DrawnRun, time_s: float, floor: Floor, shown: overlays.Overlays
    ) -> list[Shape]:
        stage, ground = self.stage_of(recording := run.shown()), terrain_of(floor).ground
        row = recording.ticks[recording.index_at(time_s)]
        shapes: list[Shape] = []
        if shown.height_scan and not isinstance(recording.header.setup.task, LogPlan):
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
