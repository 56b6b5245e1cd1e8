"""What every HTML page and SVG plot shares: templates, colours and the marks of an axis."""

import math
from pathlib import Path

import jinja2

from ...rendering.runs import PALETTE

COLOURS = ["#" + bytes(round(215 * channel) for channel in rgb).hex() for rgb in PALETTE]

TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def folder_in_commands(folder: Path) -> Path:
    """Returns how a page names its own folder: from the working folder down, or else as `.`.

    A page may be sent on, so it holds no absolute path.
    """
    inside = folder.absolute().is_relative_to(Path.cwd()) and ".." not in folder.parts
    return folder.absolute().relative_to(Path.cwd()) if inside else Path()


def round_step(span: float, count: int) -> float:
    """Returns a round distance between about `count` axis marks."""
    power = 10 ** math.floor(math.log10(span / count))
    return next(step * power for step in (1, 2, 2.5, 5, 10) if step * power * count >= span)
