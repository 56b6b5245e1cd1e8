"""Whole frames of an export: the heading, the tiles and the plots. It needs a current GL context.

Frames are RGBA arrays whose colours are multiplied by their opacity.
"""

import numpy as np

from . import quality
from .camera import Rect
from .captions import INK, SOFT_INK, Caption, paint
from .export import Export
from .layouts import Tile
from .plots import Plots
from .scene import Scene

_PLOTS_SHARE = 0.27


def paper_of(export: Export) -> int:
    """The value of each channel where nothing is drawn."""
    return 0 if export.options.background == "transparent" else 255


class Viewport:
    """Draws tiles of an export into an area of one size."""

    def __init__(self, export: Export, size_px: tuple[int, int], *, is_figure: bool) -> None:
        from . import gl

        chosen = quality.BEST if is_figure or gl.has_gpu() else quality.FILM
        chosen = quality.DRAFT if export.options.draft else chosen
        self.scene, self.area = Scene(chosen, export.options.background), Rect(0, 0, *size_px)
        self._export, self._canvas = export, gl.Canvas(size_px, chosen.samples)

    def draw(
        self,
        tiles: list[Tile],
        time_s: float,
        text_px: float,
        pixels: np.ndarray,
        *,
        named: bool = True,
    ) -> None:
        """Fills `pixels`, whose rows must lie in memory from the bottom up."""
        from . import gl

        self._canvas.begin()
        if len(tiles) > 1:
            gl.fill([paper := paper_of(self._export) / 255] * 3, paper)
        captions, shown = [], self._export.overlays
        for tile in tiles:
            captions += self.scene.draw(tile, self.area.height, time_s, shown, text_px, named=named)
        self._canvas.read(pixels[::-1])
        for caption in captions:
            paint(pixels, caption)


class Frames:
    """Draws the frames of a video, or a still."""

    def __init__(self, export: Export, enlarged: int = 1) -> None:
        """A still is drawn `enlarged`, and then reduced."""
        width, height = export.size_px
        self._export, self._text_px = export, enlarged * max(13, height / 32)
        self._gap_px = enlarged * max(round(height / 180), 2)
        width, height = enlarged * width, enlarged * height
        self._top = round(2 * self._text_px) if export.overlays else 0
        self._bottom = height - round(_PLOTS_SHARE * height) if export.options.plots else height
        area_px, is_figure = (width, self._bottom - self._top), export.still_s is not None
        self.viewport = Viewport(export, area_px, is_figure=is_figure)
        self._plots = None
        if export.options.plots:
            size_px = width, height - self._bottom
            self._plots = Plots(export, size_px, 0.68 * self._text_px, smooth=enlarged == 1)
        self.bottom_up = np.empty((height, width, 4), np.uint8)
        """The frame, with its rows as GL gives them."""

    def draw(self, time_s: float, *, slowed: bool = False) -> np.ndarray:
        """Returns the frame of a moment, which the next call draws over."""
        export, frame, text_px = self._export, self.bottom_up[::-1], self._text_px
        scene, area, layout = self.viewport.scene, self.viewport.area, export.options.layout
        tiles = scene.tiles(area, export.runs, time_s, export.camera, layout, self._gap_px)
        self.viewport.draw(tiles, time_s, text_px, frame[self._top : self._bottom])
        frame[: self._top] = frame[self._bottom :] = paper_of(export)
        if self._top:
            clock = f"{time_s:.2f} s"
            if slowed:
                clock = f"{export.options.slow_motion:g}× slower    {clock}"
            room_px = area.width - (11 if export.options.slow_motion > 1 else 6) * text_px
            title = Caption(text_px / 2, text_px, export.title, text_px, INK, (0, 0.5), room_px)
            right = area.width - text_px / 2
            for caption in (title, Caption(right, text_px, clock, text_px, SOFT_INK, (1, 0.5))):
                paint(frame, caption._replace(box=None, lines=1))
        if self._plots:
            self._plots.paint(frame[self._bottom :], [time_s])
        return frame
