"""A chart as data, which the page's template writes out as SVG."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..reports.pages import round_step

Range = tuple[float, float]
_CELL_PX = 2


class Label(NamedTuple):
    """Text at a place in pixels."""

    x: float
    y: float
    text: str
    style: str
    """CSS classes."""


@dataclass
class Chart:
    """Shapes and labels, added in the units of two linear axes. Later shapes cover earlier ones."""

    title: str
    size_px: tuple[int, int]
    x_range: Range
    y_range: Range
    margins_px: tuple[int, int, int, int] = (8, 10, 22, 38)
    """Top, right, bottom and left."""
    caption: str = ""
    shapes: list[tuple[str, str]] = field(default_factory=list)
    """CSS classes, and an SVG path."""
    labels: list[Label] = field(default_factory=list)

    def pixels(self, x: np.ndarray | float, y: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
        """Returns where points lie, keeping them inside the axes."""
        (width, height), (top, right, bottom, left) = self.size_px, self.margins_px
        (x0, x1), (y0, y1) = self.x_range, self.y_range
        across, up = np.clip((x - x0) / (x1 - x0), 0, 1), np.clip((y - y0) / (y1 - y0), 0, 1)
        return left + across * (width - left - right), height - bottom - up * (
            height - top - bottom
        )

    def line(
        self, style: str, x: Iterable[float], y: Iterable[float], *, closed: bool = False
    ) -> None:
        """Adds a line through points, or a polygon."""
        points = zip(*self.pixels(np.fromiter(x, float), np.fromiter(y, float)), strict=True)
        path = " ".join(f"{across:.1f},{down:.1f}" for across, down in points)
        self.shapes.append((style, f"M{path}{'Z' if closed else ''}"))

    def band(self, style: str, x_from: float, x_to: float) -> None:
        """Shades the whole height between two values of x."""
        low, high = self.y_range
        self.line(style, (x_from, x_to, x_to, x_from), (low, low, high, high), closed=True)

    def dot(self, style: str, x: float, y: float) -> None:
        """Adds one point, whose size is the style's stroke."""
        self.line(f"dot {style}", (x, x), (y, y))

    def cloud(self, style: str, x: np.ndarray, y: np.ndarray) -> None:
        """Adds thousands of points. Those in one small cell become one, to keep the page light."""
        across, down = self.pixels(x, y)
        cells = np.unique(np.round(np.c_[down, across] / _CELL_PX).astype(int), axis=0)
        starts = np.flatnonzero((np.diff(cells, axis=0, prepend=[[-1, -1]]) != (0, 1)).any(axis=1))
        runs = zip(_CELL_PX * cells[starts], np.diff(starts, append=len(cells)), strict=True)
        path = "".join(f"M{x} {y}h{_CELL_PX * (length - 1)}" for (y, x), length in runs)
        self.shapes.append((f"cloud {style}", path))

    def label(self, style: str, x: float, y: float, text: str, offset_px: Range = (0, 0)) -> None:
        """Adds text at a point."""
        across, down = np.add(self.pixels(x, y), offset_px).round(1).tolist()
        self.labels.append(Label(across, down, text, style))

    def x_axis(self, count: int, form: str = "{:g}") -> None:
        """Adds about `count` marks under the chart."""
        for x in round_marks(self.x_range, count):
            self.line("grid-line", (x, x), self.y_range)
            self.label("middle", x, self.y_range[0], form.format(x), (0, 15))

    def y_axis(self, count: int) -> None:
        """Adds about `count` marks left of the chart."""
        for y in round_marks(self.y_range, count):
            self.line("grid-line", self.x_range, (y, y))
            self.label("end", self.x_range[0], y, f"{y:g}", (-5, 4))


def round_marks(span: Range, count: int) -> list[float]:
    """Returns about `count` round numbers within a range."""
    low, high = sorted(span)
    step = round_step(high - low, count)
    return [
        i * step for i in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
    ]
