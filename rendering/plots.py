"""The plots under the robots of an export: velocity and joint load, in step with the picture."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from ..recordings.recording import Recording
from .captions import INK, SOFT_INK, font_at, rgb_bytes
from .export import Export
from .joint_load import load_shares, torque_ranges_nm
from .marks import round_marks
from .surfaces import Rgb

_LONGEST_SPAN_S = 10
_SMOOTHED_SHARE = 0.03
"""Velocities are means and loads are peaks over this share of a plot, or steps would blur it."""
_GRID_RGB = (225, 228, 233)
_VELOCITIES = ("Forward, m/s", "Left, m/s", "Turn, rad/s")


class Line(NamedTuple):
    """One run's values."""

    times_s: np.ndarray
    values: np.ndarray
    rgb: Rgb
    is_command: bool = False


class Plot(NamedTuple):
    """Lines that share an axis."""

    title: str
    lines: list[Line]
    limits: tuple[float, float]


def _rows(recording: Recording, range_s: tuple[float, float]) -> slice:
    return slice(recording.index_at(range_s[0]), recording.index_at(range_s[1]) + 2)


def _windows(values: np.ndarray, times_s: np.ndarray) -> np.ndarray:
    """The values round each tick, along a new last axis."""
    span_s = max(np.ptp(times_s), 1e-6)
    half = round(min(span_s, _LONGEST_SPAN_S) * _SMOOTHED_SHARE / 2 * (len(times_s) - 1) / span_s)
    padded = np.pad(values, [(half, half)] + [(0, 0)] * (values.ndim - 1), "edge")
    return np.lib.stride_tricks.sliding_window_view(padded, 2 * half + 1, axis=0)


def plots_of(export: Export, range_s: tuple[float, float]) -> list[Plot]:
    """The plots that suit some runs. An arm has no velocity, and a tracker no command."""
    velocities: list[list[Line]] = [[], [], []]
    loads, upright = [], [np.zeros((1, 3))]
    for run in export.runs:
        rows = _rows(recording := run.recording, range_s)
        ticks, role = recording.ticks[rows], recording.header.setup.task.role
        times_s = ticks["step"] * recording.step_s
        shares = load_shares(ticks["torque"], torque_ranges_nm(recording, rows))
        loads.append(
            Line(times_s, 100 * _windows(shares.max(axis=1), times_s).max(axis=-1), run.colour)
        )
        if role == "manipulator":
            continue
        measured = _windows(recording.measured_velocity(rows), times_s).mean(axis=-1)
        upright += [measured[ticks["down"] == 0], ticks["command"]]
        for axis, lines in enumerate(velocities):
            if role == "walker":
                lines.insert(0, Line(times_s, ticks["command"][:, axis], run.colour, True))
            lines.append(Line(times_s, measured[:, axis], run.colour))
    # A tumble would flatten everything else, so it may leave the plot.
    lows, highs = np.percentile(np.concatenate(upright), (0.5, 99.5), axis=0)
    margins = np.maximum(0.15 * (highs - lows), 0.2)
    limits = zip(np.minimum(lows, 0) - margins, np.maximum(highs, 0) + margins, strict=True)
    plots = [Plot(*plot) for plot in zip(_VELOCITIES, velocities, limits, strict=True) if plot[1]]
    return [*plots, Plot("Busiest joint, % of limit", loads, (0, 105))]


class Plots:
    """Draws the plots side by side. In a long run they scroll."""

    def __init__(
        self, export: Export, size_px: tuple[int, int], text_px: float, *, smooth: bool
    ) -> None:
        """With `smooth` they are drawn at twice their size, and reduced."""
        from_s, to_s = export.range_s
        self._span_s = (
            to_s - from_s if export.options.frames else min(to_s - from_s, _LONGEST_SPAN_S)
        )
        self._span_s = max(self._span_s, 0.01)
        self._range_s = export.range_s
        shown_s = export.range_s if export.still_s is None else self._window_s(export.still_s)
        self._plots, self._enlarged = plots_of(export, shown_s), 2 if smooth else 1
        self._size_px = self._enlarged * size_px[0], self._enlarged * size_px[1]
        self._text_px = min(self._enlarged * text_px, self._size_px[0] / len(self._plots) / 16)
        self._font = font_at(round(self._text_px))
        self._axes = self._drawn_axes()

    def _window_s(self, time_s: float) -> tuple[float, float]:
        first_s, last_s = self._range_s
        start_s = max(min(time_s - 0.7 * self._span_s, last_s - self._span_s), first_s)
        return start_s, start_s + self._span_s

    def _box(self, number: int) -> tuple[float, float, float, float]:
        """The left, top, right and bottom of a plot's axes."""
        em, width, height = self._text_px, self._size_px[0] / len(self._plots), self._size_px[1]
        return number * width + 3 * em, 2.2 * em, (number + 1) * width - em, height - 1.8 * em

    def _y_px(self, number: int, values: np.ndarray | float) -> np.ndarray:
        (_, top, _, bottom), (low, high) = self._box(number), self._plots[number].limits
        return bottom - np.clip((values - low) / (high - low), 0, 1) * (bottom - top)

    def _drawn_axes(self) -> Image.Image:
        image = Image.new("RGBA", self._size_px, "white")
        draw, em, soft = ImageDraw.Draw(image), self._text_px, rgb_bytes(SOFT_INK)
        for number, plot in enumerate(self._plots):
            left, top, right, _ = self._box(number)
            draw.text((left, top - 0.6 * em), plot.title, rgb_bytes(INK), self._font, "ls")
            for value in round_marks(plot.limits, 4):
                y = float(self._y_px(number, value))
                draw.line((left, y, right, y), _GRID_RGB, max(round(em / 14), 1))
                draw.text(
                    (left - 0.4 * em, y), f"{value:g}".replace("-", "−"), soft, self._font, "rm"
                )
            if number == 0 and plot.lines[0].is_command:
                draw.text(
                    (right, top - 0.6 * em),
                    "pale: commanded",
                    soft,
                    font_at(round(0.85 * em)),
                    "rs",
                )
        return image

    def paint(self, pixels: np.ndarray, moments_s: Sequence[float]) -> None:
        """Draws the plots into part of a frame, with a mark at each moment."""
        image, em = self._axes.copy(), self._text_px
        draw, window_s = ImageDraw.Draw(image), self._window_s(moments_s[0])
        for number, plot in enumerate(self._plots):
            left, top, right, bottom = self._box(number)
            for mark_s in round_marks(window_s, 5):
                x = np.interp(mark_s, window_s, (left, right))
                draw.line(
                    (x, bottom, x, bottom + em / 4), rgb_bytes(SOFT_INK), max(round(em / 14), 1)
                )
                draw.text(
                    (x, bottom + 0.35 * em), f"{mark_s:g} s", rgb_bytes(SOFT_INK), self._font, "ma"
                )
            draw.line((left, bottom, right, bottom), rgb_bytes(SOFT_INK), max(round(em / 14), 1))
            for times_s, values, rgb, is_command in plot.lines:
                rows = slice(*np.searchsorted(times_s, window_s, side="left") + (0, 1))
                xs, ys = (
                    np.interp(times_s[rows], window_s, (left, right)),
                    self._y_px(number, values[rows]),
                )
                colour = rgb_bytes(tuple(0.62 + 0.38 * np.array(rgb)) if is_command else rgb)
                thickness = max(round(em / (3.5 if is_command else 9)), 1)
                draw.line(np.c_[xs, ys].ravel().tolist(), colour, thickness)
            for x in np.interp(moments_s, window_s, (left, right)):
                draw.line((x, top, x, bottom), rgb_bytes(INK), max(round(em / 12), 1))
        pixels[:] = image.reduce(self._enlarged)
