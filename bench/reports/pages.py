"""What every page and plot shares: the templates, the colours and the command for a replay."""

from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2

from ...files.names import command_line
from ...rendering.runs import PALETTE
from ..campaign.runs import Case

REPORT = "report.html"
_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render(template: str, **values: Any) -> str:
    """Fills in one of the templates, which is named without its `.jinja`."""
    return _TEMPLATES.get_template(f"{template}.jinja").render(values)


def _data_url(text: str, media_type: str) -> str:
    """A file that a link can save, in a page that runs no script and stands alone."""
    return f"data:{media_type};charset=utf-8,{quote(text, safe=' ,.:;=/(){}')}"


_TEMPLATES.filters["svg_url"] = lambda chart: _data_url(
    render("chart.svg", chart=chart), "image/svg+xml"
)
_TEMPLATES.filters["csv_url"] = lambda chart: _data_url(chart.as_csv(), "text/csv")


def colour_of(number: int) -> str:
    """Returns the colour of the policy at a place in a list."""
    return "#" + bytes(round(255 * channel) for channel in PALETTE[number % len(PALETTE)]).hex()


def replay_command(path: Path, case: Case | None = None, policy: str | None = None) -> str:
    """Returns the command that opens a recording, or a case of a result folder."""
    flags = list(case.flags) if case else []
    if policy:
        flags.append(f"--policy={policy}")
    return command_line("replay", path, *flags)


def folder_in_commands(folder: Path) -> Path:
    """Returns how a page names its own folder: from the working folder down, or else as `.`.

    A page may be sent on, so it holds no absolute path.
    """
    inside = folder.absolute().is_relative_to(Path.cwd()) and ".." not in folder.parts
    return folder.absolute().relative_to(Path.cwd()) if inside else Path()
