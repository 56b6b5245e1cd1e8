"""Recordings at one moment, laid out as tiles or as ghosts in one scene, with their captions."""

import re
import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from ..sim.terrain import Floor
from . import overlays
from .camera import Camera, Rect, tiled
from .recording import Recording
from .stage import Figure, Rgb, Shape, Stage

MAX_ROBOTS = 16
Layout = Literal["grid", "ghost"]

_COLOURS = bytes.fromhex(
    "4c9aff ffab40 4fd18b f06eaa b18cff 3ed0d9 e8d44d ff7b6b "
    "9ccc65 8fa3bf d9a679 6c7bff e57fe5 2fa88f c9c9c9 b3b34d"
)
PALETTE: list[Rgb] = [(r / 255, g / 255, b / 255) for r, g, b in struct.iter_unpack("3B", _COLOURS)]
WHITE: Rgb = (0.96, 0.97, 0.99)
_TROUBLE_RGB: Rgb = (1.0, 0.55, 0.48)
_GOOD_RGB: Rgb = (0.5, 0.9, 0.65)
_FOLLOW_S = 0.5


@dataclass(eq=False)
class Track:
    """One robot in a comparison."""

    recording: Recording
    colour: Rgb = PALETTE[0]
    ghosts: list[Recording] = field(default_factory=list)
    """What happened before it was branched."""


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
    tracks: Sequence[Track]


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


def followed_point(recording: Recording, time_s: float) -> np.ndarray:
    """Where the base has lately been. It depends on the time alone, so scrubbing cannot jolt it."""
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


class Scene:
    def __init__(self, stage: Stage) -> None:
        self.stage = stage
        self._forces: dict[object, overlays.Forces] = {}

    def tiles(
        self, area: Rect, tracks: Sequence[Track], time_s: float, camera: Camera, layout: Layout
    ) -> list[Tile]:
        groups = [tracks] if layout == "ghost" else [[track] for track in tracks]
        tiles = []
        for rect, group in zip(tiled(area, len(groups)), groups, strict=True):
            points = np.array([followed_point(track.recording, time_s) for track in group])
            centre = (points.min(axis=0) + points.max(axis=0)) / 2
            spread_m = min(np.linalg.norm(points - centre, axis=1).max(), 4)
            narrow = max(1, 0.8 * rect.height / rect.width)
            zoom_out = max(self.stage.robot.size_ratio, 0.55) * narrow * (1 + 0.4 * spread_m)
            tiles.append(Tile(rect, camera.following(centre, zoom_out), group))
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
        rect, several = tile.rect, len(tile.tracks) > 1
        figures, shapes, captions = [], list(extra), []
        floor = tile.tracks[0].recording.conditions_at(time_s).floor
        # Ghosts share a goal, and one that fell long ago would show a stale one.
        furthest = max(
            (track.recording for track in tile.tracks), key=lambda r: min(r.end_s, time_s)
        )
        shapes += overlays.goal_shapes(furthest, furthest.ticks[furthest.index_at(time_s)])
        text_px = min(text_px, max(min(rect.height, rect.width) / 17, 0.66 * text_px))
        margin, y = text_px / 2, rect.y + text_px / 2
        room = rect.width - 2 * margin
        for number, track in enumerate(tile.tracks):
            recording, qpos = track.recording, pose_at(track.recording, time_s)
            figures.append(
                Figure(qpos, track.colour if several else None, 0.75 if several and number else 1)
            )
            shapes += self._overlay_shapes(track, time_s, floor, shown)
            for push in overlays.pushes_showing(recording, time_s):
                shapes.append(arrow := overlays.push_arrow(push, self.stage.pose(qpos)))
                if not number and (pixel := tile.camera.pixel(rect, arrow.start_m)):
                    x = min(
                        max(pixel[0], rect.x + 2.5 * text_px), rect.x + rect.width - 2.5 * text_px
                    )
                    top = min(
                        max(pixel[1], rect.y + 3.5 * text_px), rect.y + rect.height - 2.5 * text_px
                    )
                    captions.append(
                        Caption(
                            x, top, f"{push.force_n:.0f} N", 0.9 * text_px, (1, 0.7, 0.5), (0.5, 1)
                        )
                    )

            conditions, status = recording.conditions_at(time_s), status_at(recording, time_s)
            label = conditions.policy["label"]
            if several:
                line = f"{label}: {status[0]}" if status else label
                size = min(0.9 * text_px, (rect.height - 2 * margin) / len(tile.tracks) / 1.55)
                captions.append(
                    Caption(rect.x + margin, y, line, size, track.colour, max_width_px=room)
                )
                y += 1.55 * size
            else:
                captions.append(
                    Caption(rect.x + margin, y, label, text_px, track.colour, max_width_px=room)
                )
                y += 1.6 * text_px
                if status:
                    bottom = rect.x + rect.width / 2, rect.y + rect.height - margin
                    captions.append(
                        Caption(*bottom, status[0], 0.9 * text_px, status[1], (0.5, 1), room)
                    )
            for ghost in track.ghosts:
                if time_s > ghost.end_s + 1 and not (ghost.ending or ghost.ticks["down"][-1]):
                    continue  # It was cut off by the branch, and has nothing more to show.
                figures.append(Figure(pose_at(ghost, time_s), (0.55, 0.62, 0.75), 0.3))
                if not several:
                    status = status_at(ghost, time_s)
                    line = f"ghost: {ghost.conditions_at(time_s).policy['label']}" + (
                        f", {status[0]}" if status else ""
                    )
                    captions.append(
                        Caption(
                            rect.x + margin,
                            y,
                            line,
                            0.8 * text_px,
                            (0.75, 0.8, 0.88),
                            max_width_px=room,
                        )
                    )
                    y += 1.3 * text_px
        self.stage.draw(rect, canvas_height, tile.camera, figures, floor, shapes)
        return captions

    def draw_head_view(
        self, rect: Rect, canvas_height: int, camera: str, recording: Recording, time_s: float
    ) -> None:
        row, floor = (
            recording.ticks[recording.index_at(time_s)],
            recording.conditions_at(time_s).floor,
        )
        shapes = list(overlays.goal_shapes(recording, row))
        self.stage.draw(
            rect, canvas_height, camera, [Figure(pose_at(recording, time_s))], floor, shapes
        )

    def _overlay_shapes(
        self, track: Track, time_s: float, floor: Floor, shown: overlays.Overlays
    ) -> list[Shape]:
        recording, ground = track.recording, self.stage.ground_of(floor)[1]
        row = recording.ticks[recording.index_at(time_s)]
        shapes: list[Shape] = []
        if shown.trail:
            shapes += overlays.trail(recording, time_s, ground, track.colour)
        if shown.contact_forces or shown.support_polygon or shown.centre_of_mass:
            if (
                key := (recording.header.setup.physics, floor.model_dump_json())
            ) not in self._forces:
                self._forces = {key: overlays.Forces(self.stage.robot, recording, floor)}
            shapes += self._forces[key].shapes(row, shown, ground)
        return shapes
