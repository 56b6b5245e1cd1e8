"""The captions of a tile: who is who, how each fares, and how hard a push is."""

from collections.abc import Sequence

from ..recordings.recording import Recording
from .camera import Camera, Rect
from .captions import WHITE, Caption
from .runs import DrawnRun, status_at
from .stage import Rgb, Shape

_GHOST_RGB: Rgb = (0.75, 0.8, 0.88)
_FORCE_RGB: Rgb = (1, 0.7, 0.5)


def _name(recording: Recording, time_s: float) -> str:
    label, robot = recording.moment_at(time_s).policy["label"], recording.header.setup.robot
    return f"{label} on {robot.file.name}" if robot.file.arm else label


def _with_status(name: str, separator: str, status: tuple[str, Rgb] | None) -> str:
    return f"{name}{separator}{status[0]}" if status else name


def run_labels(
    rect: Rect, runs: Sequence[DrawnRun], time_s: float, text_px: float
) -> list[Caption]:
    """The names at a tile's top left, and a lone run's status at its foot."""
    margin = text_px / 2
    room = rect.width - 2 * margin
    captions, first = [], runs[0]
    if len(runs) > 1:
        size = min(0.9 * text_px, (rect.height - 2 * margin) / len(runs) / 1.55)
        lines = []
        for run in runs:
            text = _with_status(_name(run.recording, time_s), ": ", run.status_at(time_s))
            lines.append((text, size, run.colour))
    else:
        lines = [(_name(first.recording, time_s), text_px, first.colour)]
        if conditions := first.recording.moment_at(time_s).conditions.describe():
            lines.append((", ".join(conditions), 0.8 * text_px, _FORCE_RGB))
        for ghost in first.ghosts_at(time_s):
            text = _with_status(_name(ghost, time_s), ", ", status_at(ghost, time_s))
            lines.append((f"ghost: {text}", 0.8 * text_px, _GHOST_RGB))
        if status := first.status_at(time_s):
            foot = rect.x + rect.width / 2, rect.y + rect.height - margin
            captions.append(Caption(*foot, status[0], 0.9 * text_px, status[1], (0.5, 1), room))
    if prompt := first.recording.header.setup.task.prompt:
        lines.append((prompt, 0.8 * text_px, WHITE))
    y = rect.y + margin
    for text, size, rgb in lines:
        captions.append(Caption(rect.x + margin, y, text, size, rgb, max_width_px=room))
        y += 1.55 * size
    return captions


def force_label(
    force_n: float, arrow: Shape, camera: Camera, rect: Rect, text_px: float
) -> list[Caption]:
    """A push's size, beside its arrow and never over it. None if the arrow is behind the eye."""
    tail, tip = camera.pixel(rect, arrow.start_m), camera.pixel(rect, arrow.end_m)
    if not (tail and tip):
        return []
    depth_m = (arrow.start_m - camera.eye_m) @ camera.axes[2]
    gap_px = 2.2 * arrow.radius_m * camera.focal_px(rect) / depth_m + text_px / 3
    across, down = tail[0] - tip[0], tail[1] - tip[1]
    if abs(across) > abs(down):  # A level arrow: at its tail, on the side away from its tip.
        is_below = down > text_px
        x, y = tail[0], tail[1] + (gap_px if is_below else -gap_px - max(down, 0))
        anchor = (0.5, 0.0 if is_below else 1.0)
    else:  # An upright one, or one seen end-on: to its left.
        x, y, anchor = min(tail[0], tip[0]) - gap_px, tail[1], (1.0, 0.5)
    x = min(max(x, rect.x + 4 * text_px), rect.x + rect.width - 2.5 * text_px)
    y = min(max(y, rect.y + 3.5 * text_px), rect.y + rect.height - 2.5 * text_px)
    text = f"{force_n:.1f} N" if force_n < 10 else f"{force_n:.0f} N"
    return [Caption(x, y, text, 0.9 * text_px, _FORCE_RGB, anchor)]
