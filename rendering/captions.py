"""Text that is written over the picture: its fonts, and painting it into a video's frame."""

import importlib.util
import itertools
import os
import re
import shutil
import subprocess
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from .surfaces import Rgb

INK: Rgb = (0.11, 0.13, 0.19)
SOFT_INK: Rgb = (0.36, 0.41, 0.47)
PAPER: Rgb = (1.0, 1.0, 1.0)
BOX_OPACITY = 0.88

_FIRST_CJK_CHARACTER = "\u2e80"
_SYSTEM_CJK_FONTS = (
    Path("/System/Library/Fonts/Hiragino Sans GB.ttc"),
    Path(os.environ.get("WINDIR", "C:/Windows"), "Fonts", "msyh.ttc"),
)


class Caption(NamedTuple):
    """Text in a box. The window and the video paint these differently."""

    x: float
    y: float
    text: str
    size_px: float
    rgb: Rgb = INK
    anchor: tuple[float, float] = (0, 0)
    """The point of the box that lies at x, y: (0, 0) is its top left, (1, 1) its bottom right."""
    max_width_px: float = 1e9
    dot: Rgb | None = None
    """A policy's colour, which goes before the text."""
    box: Rgb | None = PAPER
    lines: int = 3
    """The most that it may take."""

    @property
    def box_px(self) -> tuple[int, int]:
        """Its width and height."""
        return caption_image(self).size


def wrapped(text: str, width_of: Callable[[str], float], max_width: float, most: int) -> list[str]:
    """Breaks text into at most so many lines, and cuts short any that is still too wide."""
    lines = [""]
    for word in re.split(r"(?<![0-9]) | (?![Ns]\b)", re.sub(r"[\r\n\t]", " ", text[:400])):
        if lines[-1] and len(lines) < most and width_of(f"{lines[-1]} {word}") > max_width:
            lines.append("")
        lines[-1] = f"{lines[-1]} {word}".lstrip()
    for i, line in enumerate(lines):
        while len(line) > 1 and width_of(lines[i]) > max_width:
            line = line[:-1]
            lines[i] = f"{line}…"
    return lines


def font_path(name: str = "Roboto/Roboto-Regular.ttf") -> Path:
    """The path of one of imgui-bundle's fonts, found without importing it."""
    package = importlib.util.find_spec("imgui_bundle")
    assert package and package.origin
    return Path(package.origin).parent / "assets" / "fonts" / name


@cache
def cjk_font_path() -> Path | None:
    """The path of a system font with Chinese and Japanese characters, which Roboto lacks."""
    paths = list(_SYSTEM_CJK_FONTS)
    if shutil.which("fc-list"):  # Fonts that have U+4E2D, a common Chinese character.
        command = ["fc-list", "--format=%{file}\n", ":charset=4e2d:scalable=true"]
        listed = subprocess.run(command, capture_output=True, check=False).stdout.splitlines()
        names = sorted(map(os.fsdecode, listed), key=lambda name: ("Regular" not in name, name))
        paths += map(Path, names)
    return next((path for path in paths if path.is_file()), None)


def rgb_bytes(rgb: Rgb) -> tuple[int, ...]:
    """A colour with channels from 0 to 255."""
    return tuple(round(255 * channel) for channel in rgb)


@lru_cache
def font_at(size_px: int, *, is_cjk: bool = False) -> ImageFont.FreeTypeFont:
    """The font of captions and plots."""
    return ImageFont.truetype((is_cjk and cjk_font_path()) or font_path(), max(size_px, 1))


def _pieces(line: str, size_px: int) -> Iterator[tuple[str, ImageFont.FreeTypeFont]]:
    """Cuts a line into stretches that one font can draw."""
    for is_cjk, characters in itertools.groupby(line, lambda c: c >= _FIRST_CJK_CHARACTER):
        yield "".join(characters), font_at(size_px, is_cjk=is_cjk)


def caption_image(caption: Caption) -> Image.Image:
    """A caption's text in its box, with transparent corners."""
    return _image(caption._replace(x=0, y=0, anchor=(0, 0), size_px=round(caption.size_px)))


@lru_cache(maxsize=256)
def _image(caption: Caption) -> Image.Image:
    def width_of(line: str) -> float:
        return sum(font.getlength(piece) for piece, font in _pieces(line, size_px))

    size_px = int(caption.size_px)
    pad, line_px = round(0.45 * size_px), round(1.2 * size_px)
    left = pad + size_px if caption.dot else pad
    lines = wrapped(caption.text, width_of, caption.max_width_px - left - pad, caption.lines)
    size = round(max(map(width_of, lines))) + left + pad, len(lines) * line_px + pad // 2 + 2
    # Pillow gives shapes jagged edges, so they are drawn larger.
    large = Image.new("RGBA", (3 * size[0], 3 * size[1]))
    draw = ImageDraw.Draw(large)
    if caption.box:
        fill = *rgb_bytes(caption.box), round(255 * BOX_OPACITY)
        draw.rounded_rectangle((0, 0, large.width - 1, large.height - 1), 2 * pad, fill)
    if caption.dot:
        centre = 3 * (pad + 0.32 * size_px), 3 * (pad // 4 + 1 + 0.6 * size_px)
        draw.circle(centre, size_px, rgb_bytes(caption.dot))
    draw = ImageDraw.Draw(image := large.reduce(3))
    for i, line in enumerate(lines):
        x, baseline = left, pad // 4 + 1 + i * line_px + round(0.93 * size_px)
        for piece, font in _pieces(line, size_px):
            draw.text((x, baseline), piece, rgb_bytes(caption.rgb), font, anchor="ls")
            x += font.getlength(piece)
    return image


def paint(frame: np.ndarray, caption: Caption) -> None:
    """Blends a caption into a frame. Only the pixels under it pass through Pillow."""
    image = caption_image(caption)
    x = max(round(caption.x - caption.anchor[0] * image.width), 0)
    y = max(round(caption.y - caption.anchor[1] * image.height), 0)
    if (under := frame[y : y + image.height, x : x + image.width]).size:
        patch = Image.fromarray(under)
        patch.paste(image.convert("RGB"), (0, 0), image)
        under[:] = patch
