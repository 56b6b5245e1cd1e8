"""What the window remembers from one launch to the next."""

import contextlib
from pathlib import Path

import platformdirs

from ..files.atomic import write_text
from ..files.documents import Schema, read_json_as
from ..files.errors import InputError


class Preferences(Schema):
    """The layout and the recent files."""

    scale: float = 0
    """The layout's lengths hold only at this scale."""
    size: tuple[int, int] | None = None
    docks: str = ""
    """Where the panels are, in imgui's own format."""
    instruments: bool = False
    recent: list[str] = []


def _path() -> Path:
    return platformdirs.user_config_path("surefoot") / "window.json"


def read_preferences() -> Preferences:
    """The stored preferences, or the defaults if there are none that can be read."""
    with contextlib.suppress(InputError, OSError):
        return read_json_as(Preferences, _path())
    return Preferences()


def write_preferences(preferences: Preferences) -> None:
    """Stores the preferences. A home folder that is read-only only costs the layout."""
    with contextlib.suppress(OSError):
        write_text(_path(), preferences.model_dump_json(indent=1))
