"""Recordings at one moment, laid out as tiles or as ghosts in one scene, with their captions."""

import re
import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from ..recordings.recording import Recording
from ..sim import rotations
from ..sim.robots import load_robot
from ..sim.terrain import Floor
from . import overlays
from .camera import Camera, Rect, tiled
from .stage import Rgb, RobotPose, Shape, Stage

MAX_ROBOTS = 16
TileLayout = Literal["grid", "ghost"]

_COLOURS = bytes.fromhex(
    "4c9aff ffab40 4fd18b f06eaa b18cff 3ed0d9 e8d44d ff7b6b "
    "9ccc65 8fa3bf d9a679 6c7bff e57fe5 2fa88f c9c9c9 b3b34d"
)
PALETTE: list[Rgb] = [(r / 255, g / 255, b / 255) for r, g, b in struct.iter_unpack("3B", _COLOURS)]
WHITE: Rgb = (0.96, 0.97, 0.99)
_TROUBLE_RGB: Rgb = (1.0, 0.55, 0.48)
_GOOD_RGB: Rgb = (0.5, 0.9, 0.65)
_REFERENCE_RGB: Rgb = (0.25, 0.9, 0.55)
_FOLLOW_S = 0.5
_ARM_FOCUS_M = (0.3, 0, 0.7)


@dataclass(eq=False)
class DrawnRun:
    """One robot in a comparison."""

    recording: Recording
    colour: Rgb = PALETTE[0]
    ghosts: list[Recording] = field(default_factory=list)
    """What happened before it was branched."""


Track = DrawnRun  # Until bench/reports has moved to the new name.


class Caption(NamedTuple):
    """Text on a dark plate. The window and the video each paint these in their own way."""

    x: float
    y: float
    text: str
    size_px: float
    rgb: Rgb = WHITE
    anchor: tuple[float, float] = (0, 0)
    """The point of the plate that lies at x, y: (0, 0) is its top left, (1, 1) its bottom right."""
    max_width_px: float = 1e9


class Tile(NamedTuple):
    rect: Rect
    camera: Camera
    runs: Sequence[DrawnRun]


def wrapped(text: str, width_of: Callable[[str], float], max_width: float) -> list[str]:
    """At most three lines, the last cut short if need be."""
    lines = [""]
    for word in re.split(r"(?<![0-9]) | (?![Ns]\b)", re.sub(r"[\r\n\t]", " ", text[:400])):
        if lines[-1] and len(lines) < 3 and width_of(f"{lines[-1]} {word}") > max_width:
            lines.append("")
        lines[-1] = f"{lines[-1]} {word}".lstrip()
    for i, line in enumerate(lines):
        while len(line) > 1 and width_of(lines[i]) > max_width:
            line = line[:-1]
            lines[i] = f"{line}…"
    return lines


def pose_at(recording: Recording, time_s: float) -> np.ndarray:
    """Between ticks it is interpolated, so that slow motion is smooth."""
    index = recording.index_at(time_s)
    rows = recording.ticks[index : index + 2]
    before, after = rows["qpos"][[0, -1]].astype(float)
    if len(rows) < 2 or abs(after - before)[:7].max() > 0.3:
        return before
    share = (time_s / recording.step_s - rows["step"][0]) / (rows["step"][1] - rows["step"][0])
    return before + max(share, 0) * (after - before)


def default_camera(recording: Recording) -> Camera:
    return Camera(125, -22, 3.4) if recording.header.setup.robot.file.arm else Camera()


def aligned(reference: np.ndarray, qpos: np.ndarray) -> np.ndarray:
    """A reference pose, moved over the ground and turned to where the robot is."""
    # Not the difference of two headings, since a robot that lies down has none.
    turn = rotations.heading_rad(rotations.product(qpos[3:7], rotations.inverse(reference[3:7])))
    quat = rotations.product(rotations.about_z(turn), reference[3:7])
    return np.r_[qpos[:2], reference[2], quat, reference[7:]]


def followed_point(recording: Recording, time_s: float) -> np.ndarray:
    """Where the base has lately been. It depends on the time alone, so scrubbing cannot jolt it."""
    if recording.header.setup.robot.file.arm:
        return np.array(_ARM_FOCUS_M)
    times_s = time_s - np.linspace(0, _FOLLOW_S, 8)
    rows = recording.ticks[recording.index_at(times_s[-1]) : recording.index_at(time_s) + 2]
    known_s = rows["step"] * recording.step_s
    x, y, z = (np.interp(times_s, known_s, values).mean() for values in rows["qpos"][:, :3].T)
    standing_m = recording.header.setup.robot.file.start_height_m
    return np.array([x, y, max(z - 0.15 * standing_m, 0.6 * standing_m)])


def status_at(recording: Recording, time_s: float) -> tuple[str, Rgb] | None:
    ending = recording.ending if time_s >= recording.end_s - 1e-6 else None
    if ending and ending.outcome == "complete":
        return "completed", _GOOD_RGB
    if ending and ending.outcome != "fell":
        return ending.detail, _TROUBLE_RGB
    if recording.ticks["down"][recording.index_at(time_s)]:
        falls = [fall for fall in recording.falls() if fall.time_s <= time_s + 1e-6]
        return (falls[-1].describe() if falls else "on the floor"), _TROUBLE_RGB
    return None


def _ghosts_showing(run: DrawnRun, time_s: float) -> list[Recording]:
    """One that was cut off by the branch has nothing more to show a second later."""
    return [
        ghost
        for ghost in run.ghosts
        if time_s <= ghost.end_s + 1 or ghost.ending or ghost.ticks["down"][-1]
    ]


def _labels(tile: Tile, time_s: float, text_px: float) -> list[Caption]:
    """Who is who, and how each fares."""
    rect, margin = tile.rect, text_px / 2
    room = rect.width - 2 * margin

    def named(recording: Recording, joint: str | None) -> str:
        label, status = (
            recording.conditions_at(time_s).policy["label"],
            status_at(recording, time_s),
        )
        if recording.header.setup.robot.file.arm:
            label += f" on {recording.header.setup.robot.file.name}"
        return f"{label}{joint}{status[0]}" if status and joint else label

    captions, run = [], tile.runs[0]
    if len(tile.runs) > 1:
        size = min(0.9 * text_px, (rect.height - 2 * margin) / len(tile.runs) / 1.55)
        lines = [(named(run.recording, ": "), size, run.colour) for run in tile.runs]
    else:
        lines = [(named(run.recording, None), text_px, run.colour)] + [
            (f"ghost: {named(ghost, ', ')}", 0.8 * text_px, (0.75, 0.8, 0.88))
            for ghost in _ghosts_showing(run, time_s)
        ]
        if status := status_at(run.recording, time_s):
            bottom = rect.x + rect.width / 2, rect.y + rect.height - margin
            captions.append(Caption(*bottom, status[0], 0.9 * text_px, status[1], (0.5, 1), room))
    if prompt := run.recording.header.setup.task.prompt:
        lines.append((prompt, 0.8 * text_px, WHITE))
    y = rect.y + margin
    for text, size, rgb in lines:
        captions.append(Caption(rect.x + margin, y, text, size, rgb, max_width_px=room))
        y += 1.55 * size
    return captions


def _force_label(force_n: float, pixel: tuple[float, float], rect: Rect, text_px: float) -> Caption:
    x = min(max(pixel[0], rect.x + 2.5 * text_px), rect.x + rect.width - 2.5 * text_px)
    y = min(max(pixel[1], rect.y + 3.5 * text_px), rect.y + rect.height - 2.5 * text_px)
    return Caption(x, y, f"{force_n:.0f} N", 0.9 * text_px, (1, 0.7, 0.5), (0.5, 1))


class Scene:
    """It needs a current GL context."""

    def __init__(self, *, on_gpu: bool, offscreen: tuple[int, int] | None = None) -> None:
        self._on_gpu, self._offscreen = on_gpu, offscreen
        self._stages: dict[str, Stage] = {}
        self._forces: dict[object, overlays.ContactForces] = {}

    def stage_of(self, recording: Recording) -> Stage:
        if (source := recording.header.setup.robot).digest not in self._stages:
            robot = load_robot(source, recording.store)
            self._stages[source.digest] = Stage(
                robot, on_gpu=self._on_gpu, offscreen=self._offscreen
            )
        return self._stages[source.digest]

    def close(self) -> None:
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
        """Only robots with the same joints, among the same objects, can share a scene."""
        groups: dict[object, list[DrawnRun]] = {}
        for run in runs:
            header = run.recording.header
            kind = (*header.joint_names, *(prop.name for prop in header.setup.floor.props))
            groups.setdefault(kind if layout == "ghost" else run, []).append(run)
        tiles = []
        for rect, group in zip(tiled(area, len(groups)), groups.values(), strict=True):
            points = np.array([followed_point(run.recording, time_s) for run in group])
            centre = (points.min(axis=0) + points.max(axis=0)) / 2
            spread_m = min(np.linalg.norm(points - centre, axis=1).max(), 4)
            narrow = max(1, 0.8 * rect.height / rect.width)
            size = max(self.stage_of(group[0].recording).robot.size_ratio, 0.55)
            tiles.append(
                Tile(rect, camera.following(centre, size * narrow * (1 + 0.4 * spread_m)), group)
            )
        return tiles

    def draw(
        self,
        tile: Tile,
        canvas_height: int,
        time_s: float,
        shown: overlays.Overlays,
        text_px: float,
        extra: Sequence[Shape] = (),
    ) -> list[Caption]:
        rect, several, first = tile.rect, len(tile.runs) > 1, tile.runs[0].recording
        stage, floor = self.stage_of(first), first.conditions_at(time_s).floor
        # Ghosts share a goal, and one that fell long ago would show a stale one.
        furthest = max((run.recording for run in tile.runs), key=lambda r: min(r.end_s, time_s))
        goal = overlays.goal_shapes(furthest, furthest.ticks[furthest.index_at(time_s)])
        text_px = min(text_px, max(min(rect.height, rect.width) / 17, 0.66 * text_px))
        robots, shapes, captions = [], [*extra, *goal], _labels(tile, time_s, text_px)
        for number, run in enumerate(tile.runs):
            qpos, opacity = pose_at(run.recording, time_s), 0.75 if number else 1
            robots.append(RobotPose(qpos, run.colour if several else None, opacity))
            robots += [
                RobotPose(pose_at(ghost, time_s), (0.55, 0.62, 0.75), 0.3)
                for ghost in _ghosts_showing(run, time_s)
            ]
            shapes += self._overlay_shapes(run, time_s, floor, shown)
            for push in overlays.pushes_showing(run.recording, time_s):
                shapes.append(arrow := overlays.push_arrow(push, stage.pose(qpos)))
                if not number and (pixel := tile.camera.pixel(rect, arrow.start_m)):
                    captions.append(_force_label(push.force_n, pixel, rect, text_px))
        robots += self._reference(first, time_s, shown)
        stage.draw(rect, canvas_height, tile.camera, robots, floor, shapes)
        return captions + self._draw_arm_views(rect, canvas_height, first, time_s, text_px)

    def _reference(
        self, recording: Recording, time_s: float, shown: overlays.Overlays
    ) -> list[RobotPose]:
        """It turns red from the frame on which the run failed."""
        task, robot = recording.header.setup.task, self.stage_of(recording).robot
        if (qpos := task.ghost(robot, min(time_s, recording.end_s))) is None:
            return []
        if not shown.reference_unaligned:
            qpos = aligned(qpos, pose_at(recording, time_s))
        has_failed = recording.ticks["down"][recording.index_at(time_s)]
        return [RobotPose(qpos, _TROUBLE_RGB if has_failed else _REFERENCE_RGB, 0.4)]

    def _draw_arm_views(
        self, tile: Rect, canvas_height: int, recording: Recording, time_s: float, text_px: float
    ) -> list[Caption]:
        arm, captions = recording.header.setup.robot.file.arm, []
        side, gap = min(tile.width, tile.height) * 3 // 10, round(text_px / 2)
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
        row, floor = (
            recording.ticks[recording.index_at(time_s)],
            recording.conditions_at(time_s).floor,
        )
        shapes = list(overlays.goal_shapes(recording, row))
        self.stage_of(recording).draw(
            rect, canvas_height, camera, [RobotPose(pose_at(recording, time_s))], floor, shapes
        )

    def _overlay_shapes(
        self, run: DrawnRun, time_s: float, floor: Floor, shown: overlays.Overlays
    ) -> list[Shape]:
        stage = self.stage_of(recording := run.recording)
        ground = stage.ground_of(floor)[1]
        row = recording.ticks[recording.index_at(time_s)]
        shapes: list[Shape] = []
        if shown.trail:
            shapes += overlays.trail(recording, time_s, ground, run.colour)
        if shown.contact_forces or shown.support_polygon or shown.centre_of_mass:
            key = stage.robot, recording.header.setup.physics, floor.model_dump_json()
            if key not in self._forces:
                self._forces = {key: overlays.ContactForces(stage.robot, recording, floor)}
            shapes += self._forces[key].shapes(row, shown, ground)
        return shapes
