"""Stills and filmstrips. They are drawn in a worker at twice their size, and then reduced."""

from collections.abc import Generator, Iterator, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from .captions import INK, SOFT_INK, Caption, paint
from .export import Export
from .frames import Frames, Viewport, paper_of
from .headless import Progress
from .labels import name_of
from .layouts import aimed_tile, groups_of
from .plots import Plots
from .runs import DrawnRun
from .surfaces import Rgb

_MOST_ENLARGED_PX = 2560 * 1440


def write_figure(export: Export, path: Path) -> Iterator[Progress]:
    """Draws a still or a filmstrip into a PNG."""
    if export.still_s is None:
        image = yield from _filmstrip(export)
    else:
        frames = Frames(export, enlarged := _enlargement(export, export.size_px))
        image = _reduced(frames.draw(export.still_s), enlarged)
        yield Progress(1, frames.viewport.scene.warnings)
    image = image.convert("RGBA")
    (image.convert("RGB") if paper_of(export) else image).save(path, "PNG", dpi=(300, 300))


def _enlargement(export: Export, size_px: tuple[int, int]) -> int:
    return 1 if export.options.draft or size_px[0] * size_px[1] > _MOST_ENLARGED_PX else 2


def _reduced(pixels: np.ndarray, factor: int) -> Image.Image:
    return Image.frombytes("RGBa", pixels.shape[1::-1], pixels.tobytes()).reduce(factor)


def _filmstrip(export: Export) -> Generator[Progress, None, Image.Image]:
    options, (width, height) = export.options, export.size_px
    rows, times_s = (
        groups_of(export.runs, options.layout),
        np.linspace(*export.range_s, options.frames or 1),
    )
    # Text that can still be read when the strip is as wide as a page.
    text_px = min(max(width / 80, 11), width / len(times_s) / 5, height / len(rows) / 7)
    heading_px = round(1.9 * text_px) if export.overlays else 0
    title_px = heading_px if options.title else 0
    plots_px = min(round(9 * text_px), height // 3) if options.plots else 0
    gap_px, row_px = (
        max(round(text_px / 6), 1),
        (height - title_px - heading_px - plots_px) // len(rows),
    )
    edges_px = [(width + gap_px) * column // len(times_s) for column in range(len(times_s))]
    cell_px = (
        max((width + gap_px) // len(times_s) - gap_px, 1),
        max(row_px - (heading_px or gap_px), 1),
    )
    enlarged = _enlargement(export, cell_px)
    viewport = Viewport(export, (enlarged * cell_px[0], enlarged * cell_px[1]), is_figure=True)
    viewport.scene.frame_gap_s = times_s[1] - times_s[0]
    strip = np.full((height, width, 4), paper_of(export), np.uint8)
    cell = np.empty((viewport.area.height, viewport.area.width, 4), np.uint8)[::-1]
    captions = [Caption(0, title_px / 2, options.title, 1.1 * text_px, INK, (0, 0.5), width)]
    for number, runs in enumerate(rows):
        top, stage = (
            title_px + number * row_px + heading_px,
            viewport.scene.stage_of(runs[0].recording),
        )
        for column, (left, time_s) in enumerate(zip(edges_px, times_s.tolist(), strict=True)):
            tile = aimed_tile(viewport.area, runs, stage, time_s, export.camera, options.layout)
            viewport.draw([tile], time_s, 0.9 * enlarged * text_px, cell, named=False)
            strip[top : top + cell_px[1], left : left + cell_px[0]] = np.asarray(
                _reduced(cell, enlarged)
            )
            done = number * len(times_s) + column + 1
            yield Progress(done / (len(rows) * len(times_s)), viewport.scene.warnings)
        captions += _row_heading(runs, times_s[-1], top - heading_px / 2, text_px, width)
    under = title_px + len(rows) * row_px + heading_px / 2
    for left, time_s in zip(edges_px, times_s, strict=True):
        place = left + cell_px[0] / 2, under
        captions.append(Caption(*place, f"{time_s:.2f} s", 0.9 * text_px, SOFT_INK, (0.5, 0.5)))
    for caption in captions if export.overlays else ():
        paint(strip, caption._replace(box=None, lines=1))
    if plots_px:
        plots = Plots(export, (width, plots_px), 0.75 * text_px, smooth=True)
        plots.paint(strip[-plots_px:], times_s.tolist())
    return _reduced(strip, 1)


def _row_heading(
    runs: Sequence[DrawnRun], last_s: float, y: float, text_px: float, width: int
) -> list[Caption]:
    """The names of a row's runs, each with how it has fared by the last frame."""
    captions, x = [], 0.0
    for run in runs:
        words: list[tuple[str, Rgb, Rgb | None]] = [
            (name_of(run.recording, last_s), INK, run.colour)
        ]
        if len(runs) == 1 and (status := run.status_at(last_s)):
            words.append((*status, None))
        for text, rgb, dot in words:
            room_px = min(width - x, width / len(runs))
            captions.append(Caption(x, y, text, text_px, rgb, (0, 0.5), room_px, dot, lines=1))
            x += captions[-1].box_px[0]
    return captions
