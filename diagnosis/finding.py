"""A finding about a policy, and the recording that shows it."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from ..files.documents import Schema
from ..files.paths import file_stem
from ..files.user_files import without_folders
from ..recordings.recording import Recording
from ..recordings.storage import SUFFIX, recording_bytes

Level = Literal["pass", "warn", "fail"]
LEVELS: tuple[Level, ...] = ("pass", "warn", "fail")


class Finding(Schema):
    """One sentence about a policy. In a preflight it is one number, judged by one rule."""

    topic: str = ""
    """The rule's key."""
    title: str = ""
    level: Level
    figure: str = ""
    """The number in a few characters."""
    value: float | None = None
    """The number in the unit of the thresholds."""
    warn_at: float | None = None
    fail_at: float | None = None
    sentence: str
    recording: str | None = None
    """The run that shows it: its path from a preflight's folder, or the name of a check's trial."""
    time_s: float = 0
    """Where in the recording to look."""
    command: str | None = None
    """The command that opens the recording."""


def worst_level(levels: Iterable[Level]) -> Level:
    """Returns the worst of some levels."""
    return LEVELS[max(map(LEVELS.index, levels), default=0)]


class Evidence(NamedTuple):
    """The recording of a trial as its file would hold it, and the moment in it that matters."""

    path: str
    """From a preflight's folder."""
    content: bytes
    time_s: float

    @staticmethod
    def of(name: str, recording: Recording, time_s: float) -> "Evidence":
        """Packs a recording. Its `name` is unique among one policy's trials."""
        if ending := recording.ending:
            recording.ending = ending._replace(detail=without_folders(ending.detail))
        path = f"recordings/{file_stem(recording.label)}-{name}{SUFFIX}"
        return Evidence(path, recording_bytes(recording), time_s)
