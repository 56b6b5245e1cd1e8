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

from .stage import Rgb

WHITE: Rgb = (0.96, 0.97, 0.99)
BACKGROUND: Rgb = (0.075, 0.085, 0.11)

_FIRST_CJK_CHARACTER = "\u2e80"
_SYSTEM_CJK_FONTS = (
    Path("/System/Library/Fonts/Hiragino Sans GB.ttc"),
    Path(os.environ.get("WINDIR", "C:/Windows"), "Fonts", "msyh.ttc"),
)


class Caption(NamedTuple):
    """Text in a dark box. The window and the video paint these differently."""

    x: float
    y: float
    text: str
    size_px: float
    rgb: Rgb = WHITE
    anchor: tuple[float, float] = (0, 0)
    """The point of the box that lies at x, y: (0, 0) is its top left, (1, 1) its bottom right."""
    max_width_px: float = 1e9


def wrapped(text: str, width_of: Callable[[str], float], max_width: float) -> list[str]:
    """Breaks text into at most three lines, and cuts short any that is still too wide."""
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
def _font(is_cjk: bool, size_px: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype((is_cjk and cjk_font_path()) or font_path(), size_px)


def _pieces(line: str, size_px: int) -> Iterator[tuple[str, ImageFont.FreeTypeFont]]:
    """Cuts a line into stretches that one font can draw."""
    for is_cjk, characters in itertools.groupby(line, lambda c: c >= _FIRST_CJK_CHARACTER):
        yield "".join(characters), _font(is_cjk, size_px)


@lru_cache(maxsize=256)
def caption_image(text: str, size_px: int, rgb: Rgb, max_width_px: float) -> Image.Image:
    """A caption's text in its box, with transparent corners."""

    def width_of(line: str) -> float:
        return sum(font.getlength(piece) for piece, font in _pieces(line, size_px))

    pad, line_px = round(0.4 * size_px), round(1.2 * size_px)
    lines = wrapped(text, width_of, max_width_px - 2 * pad)
    size = round(max(map(width_of, lines))) + 2 * pad, len(lines) * line_px + pad // 2 + 2
    image = Image.new("RGBA", size)
    draw = ImageDraw.Draw(image)
    corners = 0, 0, image.width - 1, image.height - 1
    draw.rounded_rectangle(corners, pad * 0.7, (*rgb_bytes(BACKGROUND), 215))
    for i, line in enumerate(lines):
        x, baseline = pad, pad // 4 + 1 + i * line_px + round(0.93 * size_px)
        for piece, font in _pieces(line, size_px):
            draw.text((x, baseline), piece, rgb_bytes(rgb), font, anchor="ls")
            x += font.getlength(piece)
    return image


def paint(frame: np.ndarray, caption: Caption) -> None:
    """Blends a caption into a frame. Only the pixels under it pass through Pillow."""
    image = caption_image(caption.text, round(caption.size_px), caption.rgb, caption.max_width_px)
    x = max(round(caption.x - caption.anchor[0] * image.width), 0)
    y = max(round(caption.y - caption.anchor[1] * image.height), 0)
    if (under := frame[y : y + image.height, x : x + image.width]).size:
        patch = Image.fromarray(under)
        patch.paste(image, (0, 0), image)
        under[:] = patch
