"""A chart as data, which `templates/charts.jinja` writes out as SVG."""

import csv
import io
import itertools
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ...files.tables import spreadsheet_text
from ...rendering.marks import round_marks

Range = tuple[float, float]
SIDES = {0: "forward", 90: "left", 180: "backward", 270: "right"}
"""The directions of pushes that have a name, in degrees."""
_CELL_PX = 2
_NOT_DATA = {"grid-line", "zone"}


class Shape(NamedTuple):
    """An SVG path in pixels."""

    style: str
    """CSS classes."""
    path: str
    colour: str = ""
    title: str = ""
    """Is shown under the pointer."""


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
    shapes: list[Shape] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)
    columns: tuple[str, str] = ("x", "y")
    """What the two axes are called in its CSV."""
    points: list[tuple[str, float, float]] = field(default_factory=list)
    """Its data: each point, under the title of its shape or else its style."""

    @property
    def legend(self) -> dict[str, str]:
        """The colours of the shapes that have a title."""
        return {shape.title: shape.colour for shape in self.shapes if shape.title and shape.colour}

    @property
    def file_stem(self) -> str:
        """The name under which it is saved."""
        return "-".join(re.findall(r"\w+", self.title.lower()))[:80] or "chart"

    def as_csv(self) -> str:
        """Returns its data, with a row for each point."""
        writer = csv.writer(text := io.StringIO(), lineterminator="\n")
        writer.writerow(["series", *self.columns])
        writer.writerows(
            (spreadsheet_text(name), f"{x:.0f}" if abs(x) >= 1e5 else f"{x:.6g}", f"{y:.5g}")
            for name, x, y in self.points
        )
        return text.getvalue()

    def _keep(self, style: str, title: str, x: Iterable[float], y: Iterable[float]) -> None:
        if _NOT_DATA.isdisjoint(style.split()):
            points = (point for point, _ in itertools.groupby(zip(x, y, strict=True)))
            self.points += [(title or style.strip(), float(a), float(b)) for a, b in points]

    def pixels(self, x: np.ndarray | float, y: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
        """Returns where points lie, keeping them inside the axes."""
        (width, height), (top, right, bottom, left) = self.size_px, self.margins_px
        (x0, x1), (y0, y1) = self.x_range, self.y_range
        across, up = np.clip((x - x0) / (x1 - x0), 0, 1), np.clip((y - y0) / (y1 - y0), 0, 1)
        inner_width, inner_height = width - left - right, height - top - bottom
        return left + across * inner_width, top + (1 - up) * inner_height

    def line(
        self,
        style: str,
        x: Iterable[float],
        y: Iterable[float],
        colour: str = "",
        title: str = "",
        *,
        is_data: bool = True,
    ) -> None:
        """Adds a line through points. A style that fills makes it a polygon."""
        x, y = np.fromiter(x, float), np.fromiter(y, float)
        if is_data:
            self._keep(style, title, x, y)
        points = zip(*self.pixels(x, y), strict=True)
        path = " ".join(f"{across:.1f},{down:.1f}" for across, down in points)
        self.shapes.append(Shape(style, f"M{path}", colour, title))

    def band(self, style: str, x_from: float, x_to: float) -> None:
        """Shades the whole height between two values of x."""
        low, high = self.y_range
        self.line(style, (x_from, x_to, x_to, x_from), (low, low, high, high))

    def dot(self, style: str, x: float, y: float, title: str = "") -> None:
        """Adds one point, whose size is the style's stroke."""
        self.line(f"dot {style}", (x, x), (y, y), title=title)

    def cloud(self, style: str, x: np.ndarray, y: np.ndarray, title: str = "") -> None:
        """Adds thousands of points. Those in one small cell become one, to keep the page light."""
        across, down = self.pixels(x, y)
        cells = np.round(np.c_[down, across] / _CELL_PX).astype(int)
        cells, kept = np.unique(cells, axis=0, return_index=True)
        self._keep(style, title, x[kept], y[kept])
        starts = np.flatnonzero((np.diff(cells, axis=0, prepend=[[-1, -1]]) != (0, 1)).any(axis=1))
        runs = zip(_CELL_PX * cells[starts], np.diff(starts, append=len(cells)), strict=True)
        path = "".join(f"M{x} {y}h{_CELL_PX * (length - 1)}" for (y, x), length in runs)
        self.shapes.append(Shape(f"cloud {style}", path))

    def label(self, style: str, x: float, y: float, text: str, offset_px: Range = (0, 0)) -> None:
        """Adds text at a point."""
        across, down = np.add(self.pixels(x, y), offset_px).round(1).tolist()
        self.labels.append(Label(across, down, text, style))

    def x_axis(self, count: int, form: str = "{:g}") -> None:
        """Adds about `count` marks under the chart."""
        for x in round_marks(self.x_range, count):
            self.line("grid-line", (x, x), self.y_range)
            self.label("middle", x, self.y_range[0], form.format(x), (0, 15))

    def y_axis(self, count: int, form: str = "{:g}") -> None:
        """Adds about `count` marks left of the chart."""
        for y in round_marks(self.y_range, count):
            self.line("grid-line", self.x_range, (y, y))
            self.label("end", self.x_range[0], y, form.format(y), (-5, 4))


class PushChart(Chart):
    """Forces around a robot, seen from above with it facing up."""

    def __init__(self, title: str, size_px: int, forces_n: Iterable[float | None]) -> None:
        """Draws a grid that has room for these forces."""
        reach_n = 1.2 * max([10, *filter(None, forces_n)])
        span = -reach_n, reach_n
        super().__init__(title, (size_px, size_px), span, span, (36, 36, 36, 36))
        self.columns = "direction_deg", "force_n"
        for force_n in round_marks((0, reach_n), 6)[1:]:
            self.circle("grid-line", force_n)
            self.label("minor", *self.point(force_n, -22.5), f"{force_n:g} N", (2, -2))
        for direction_deg, name in SIDES.items():
            x, y = self.point(reach_n, direction_deg)
            self.line("grid-line", (0, x), (0, y))
            self.label("middle", x, y, name, self.outwards_px(direction_deg))

    def _keep(self, style: str, title: str, x: Iterable[float], y: Iterable[float]) -> None:
        """Its data are the directions and forces of its rings."""

    @staticmethod
    def point(force_n: float, direction_deg: float) -> Range:
        """Returns the x and y of a force that points counter-clockwise from straight ahead."""
        angle = math.radians(direction_deg)
        return -force_n * math.sin(angle), force_n * math.cos(angle)

    def outwards_px(self, direction_deg: float) -> Range:
        """Returns the offset that puts a short label just beyond a point."""
        x, y = self.point(1, direction_deg)
        return 20 * x, 4 - 13 * y

    def ring(
        self,
        style: str,
        forces_n: Sequence[float | None],
        colour: str = "",
        inner_n: Sequence[float | None] = (),
    ) -> None:
        """Adds a closed line through evenly spaced directions, or the band inside it to another."""
        outer, inner = (
            [
                self.point(n or 0, 360 * i / len(forces))
                for i, n in enumerate([*forces, *forces[:1]])
            ]
            for forces in (forces_n, inner_n)
        )
        x, y = zip(*outer, *reversed(inner), strict=True)
        self.line(style, x, y, colour)
        super()._keep(
            style,
            "",
            np.linspace(0, 360, len(forces_n), endpoint=False),
            [n or 0 for n in forces_n],
        )

    def circle(self, style: str, force_n: float) -> None:
        """Adds one force in every direction."""
        self.ring(style, [min(force_n, self.x_range[1])] * 48)


def shortened(name: str, length: int) -> str:
    """Cuts a name to fit a chart. It keeps the end, where checkpoints differ."""
    return name if len(name) <= length else f"…{name[1 - length :]}"
