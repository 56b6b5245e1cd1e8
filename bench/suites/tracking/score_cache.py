"""Which trajectories need no scoring again, since a large folder holds gigabytes of them."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from ....files.errors import error_context
from ....files.hashes import digest_of, sha256_of
from ....files.versions import versions
from . import metrics

_RULES = versions(), sha256_of(Path(metrics.__file__))


class ScoreCache:
    """Notes that a file, as it was then, got certain scores. Losing a note costs only time."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._path = folder, folder / ".scored"

    def _line(self, file: str, scores: Mapping[str, Any]) -> bytes:
        status = (self._folder / file).stat()
        return digest_of([_RULES, file, status.st_size, status.st_mtime_ns, scores]).encode()

    @cached_property
    def _lines(self) -> set[bytes]:
        return set(self._path.read_bytes().split()) if self._path.exists() else set()

    def has(self, file: str, scores: Mapping[str, Any]) -> bool:
        """Whether the file, as it is now, is known to get these scores."""
        try:
            return self._line(file, scores) in self._lines
        except OSError:
            return False

    def add(self, file: str, scores: Mapping[str, Any]) -> None:
        """Notes that the file, as it is now, gets these scores."""
        with error_context(self._path), self._path.open("ab") as lines:
            lines.write(self._line(file, scores) + b"\n")
