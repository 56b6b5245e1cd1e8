"""Text that is written over the picture, and the fonts for it."""

import importlib.util
import os
import re
import shutil
import subprocess
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from .stage import Rgb

WHITE: Rgb = (0.96, 0.97, 0.99)
BACKGROUND: Rgb = (0.075, 0.085, 0.11)

_SYSTEM_CJK_FONTS = (
    Path("/System/Library/Fonts/Hiragino Sans GB.ttc"),
    Path(os.environ.get("WINDIR", "C:/Windows"), "Fonts", "msyh.ttc"),
)


class Caption(NamedTuple):
    """Text in a dark box. The window and the video each paint these in their own way."""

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
