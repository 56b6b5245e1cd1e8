"""Noticing the checkpoints that a training run writes."""

import contextlib
import itertools
import time
from pathlib import Path

from ..policies.run_folders import NETWORK_SUFFIXES

_LOOK_EVERY_S = 1.0


class FolderWatcher:
    """Finds the network files that appear or change in a folder, or one level below it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._seen = self._reported = self._scan()
        self._looked_at = time.monotonic()

    def _scan(self) -> dict[Path, tuple[int, int]]:
        found = {}
        with contextlib.suppress(OSError):  # The folder may go away.
            for path in itertools.chain(self.folder.glob("*"), self.folder.glob("*/*")):
                if path.suffix.lower() in NETWORK_SUFFIXES and not path.name.startswith("."):
                    with contextlib.suppress(OSError):
                        found[path] = (status := path.stat()).st_mtime_ns, status.st_size
        return found

    def is_due(self) -> bool:
        """Whether it is time to look again."""
        return time.monotonic() - self._looked_at >= _LOOK_EVERY_S

    def new_files(self) -> list[Path]:
        """The new or changed files that have not changed since the last look, oldest first.

        A file that is still being written therefore waits until it is whole.
        """
        now, self._looked_at = self._scan(), time.monotonic()
        settled = {
            path: stamp
            for path, stamp in now.items()
            if stamp == self._seen.get(path) != self._reported.get(path)
        }
        self._seen, self._reported = now, self._reported | settled
        return sorted(settled, key=settled.__getitem__)
