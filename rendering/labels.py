"""The captions of a tile: who is who, how each fares, and how hard a push is."""

from collections.abc import Sequence

import numpy as np

from ..recordings.recording import Recording
from .camera import Camera, Rect
from .captions import INK, SOFT_INK, Caption
from .runs import DrawnRun, status_at
from .stage import Shape
from .surfaces import Rgb

_FORCE_RGB: Rgb = (0.78, 0.27, 0.04)
_TURNS_RAD = np.radians([0, 30, -30, 60, -60, 90, -90, 120, -120, 150, -150, 180])


class FreeSpace:
    """The parts of a tile that hold no robot, arrow or caption yet."""

    def __init__(self, rect: Rect, boxes_px: Sequence[np.ndarray] = ()) -> None:
        """Each array has rows of a left, a top, a right and a bottom."""
        self._rect, self._taken = rect, np.concatenate([np.zeros((0, 4)), *boxes_px])

    def take_arrow(self, arrow: Shape, camera: Camera) -> None:
        """Keeps captions off an arrow."""
        points_m = np.linspace(arrow.start_m, arrow.end_m, 16)
        depths_m = np.maximum((points_m - camera.eye_m) @ camera.axes[2], 0.05)
        radii_m = arrow.radius_m * np.where(np.arange(16) < 8, 1, 2.4)
        radii_px = (radii_m * camera.focal_px(self._rect) / depths_m)[:, None]
        pixels = camera.pixels(self._rect, points_m)
        self._taken = np.r_[self._taken, np.c_[pixels - radii_px, pixels + radii_px]]

    def place(self, caption: Caption, centres_px: np.ndarray | None = None) -> Caption:
        """Moves a caption to the first of some centres that is free, or else to the freest."""
        (x, y, width, height), size = self._rect, np.array(caption.box_px)
        if centres_px is None:
            centres_px = (
                np.array([(caption.x, caption.y)]) + (0.5 - np.array(caption.anchor)) * size
            )
        low = np.maximum(np.minimum(centres_px - size / 2, (x + width, y + height) - size), (x, y))
        gap_px, taken = caption.size_px / 4, self._taken
        near = np.maximum(low[:, None] - gap_px, taken[:, :2])
        far = np.minimum(low[:, None] + size + gap_px, taken[:, 2:])
        corner = low[np.maximum(far - near, 0).prod(axis=2).sum(axis=1).argmin()]
        self._taken = np.r_[taken, [(*corner, *(corner + size))]]
        return caption._replace(x=float(corner[0]), y=float(corner[1]), anchor=(0, 0))

    def place_near(self, caption: Caption, pixel: np.ndarray, bearing_rad: float) -> Caption:
        """Puts a caption as near to a pixel as it is free, by choice on one side of it."""
        ways = np.c_[np.cos(bearing_rad + _TURNS_RAD), np.sin(bearing_rad + _TURNS_RAD)]
        # As far out as puts the box's edge, and not its middle, at the pixel.
        touching = (np.array(caption.box_px) / 2 / np.maximum(abs(ways), 1e-9)).min(axis=1)
        gaps_px = caption.size_px * np.array([0.6, 1.2, 2, 3, 4.5, 6.5, 9, 13])
        centres = pixel + (gaps_px[:, None] + touching)[..., None] * ways
        return self.place(caption, centres.reshape(-1, 2))


def name_of(recording: Recording, time_s: float) -> str:
    """The policy that runs at a moment, and for an arm also the robot."""
    label, robot = recording.moment_at(time_s).policy["label"], recording.header.setup.robot
    return f"{label} on {robot.file.name}" if robot.file.arm else label


def _with_status(name: str, separator: str, status: tuple[str, Rgb] | None) -> str:
    return f"{name}{separator}{status[0]}" if status else name


def run_labels(
    rect: Rect, runs: Sequence[DrawnRun], time_s: float, text_px: float, space: FreeSpace
) -> list[Caption]:
    """The names at a tile's top left, and a lone run's status at its foot."""
    margin, first = text_px / 2, runs[0]
    lines: list[tuple[str, float, Rgb, Rgb | None]] = []
    if len(runs) > 1:
        size = min(0.9 * text_px, (rect.height - 2 * margin) / len(runs) / 1.55)
        for run in runs:
            text = _with_status(name_of(run.recording, time_s), ": ", run.status_at(time_s))
            lines.append((text, size, INK, run.colour))
    else:
        lines.append((name_of(first.recording, time_s), text_px, INK, first.colour))
        if conditions := first.recording.moment_at(time_s).conditions.describe():
            lines.append((", ".join(conditions), 0.8 * text_px, SOFT_INK, None))
        for ghost in first.ghosts_at(time_s):
            text = _with_status(name_of(ghost, time_s), ", ", status_at(ghost, time_s))
            lines.append((f"ghost: {text}", 0.8 * text_px, SOFT_INK, None))
    if prompt := first.recording.header.setup.task.prompt:
        lines.append((prompt, 0.8 * text_px, INK, None))
    captions, y, room = [], rect.y + margin, rect.width - 2 * margin
    for text, size, rgb, dot in lines:
        captions.append(
            space.place(Caption(rect.x + margin, y, text, size, rgb, (0, 0), room, dot))
        )
        y += captions[-1].box_px[1] + 0.1 * size
    if len(runs) == 1 and (status := first.status_at(time_s)):
        caption = Caption(0, 0, status[0], 0.9 * text_px, status[1], max_width_px=room)
        width, height = caption.box_px
        at_foot = rect.x + rect.width / 2, rect.y + rect.height - margin - height / 2
        under_names = rect.x + margin + width / 2, y + height / 2
        captions.append(space.place(caption, np.array([at_foot, under_names])))
    return captions


def name_beside(
    run: DrawnRun, time_s: float, above_px: np.ndarray, text_px: float, space: FreeSpace
) -> Caption:
    """A run's name over its robot, with a word on how it has fared."""
    name, rgb = name_of(run.recording, time_s), INK
    if status := run.status_at(time_s, brief=True):
        name, rgb = f"{name}: {status[0]}", status[1]
    caption = Caption(0, 0, name, 0.85 * text_px, rgb, max_width_px=13 * text_px, dot=run.colour)
    return space.place_near(caption, above_px, -np.pi / 2)


def force_label(
    force_n: float, arrow: Shape, camera: Camera, rect: Rect, text_px: float, space: FreeSpace
) -> list[Caption]:
    """A push's size, at its arrow's tail. None if the arrow is behind the eye."""
    tail, tip = camera.pixel(rect, arrow.start_m), camera.pixel(rect, arrow.end_m)
    if not (tail and tip):
        return []
    text = f"{force_n:.1f} N" if force_n < 10 else f"{force_n:.0f} N"
    caption = Caption(0, 0, text, 0.9 * text_px, _FORCE_RGB)
    bearing_rad = np.arctan2(tail[1] - tip[1], tail[0] - tip[0])
    return [space.place_near(caption, np.array(tail), bearing_rad)]
