"""The record button: writing each open run into a file."""

import math
import time
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from ..files.errors import InputError, error_context
from ..files.paths import unused_path
from ..recordings.recording import Recording
from ..recordings.storage import SUFFIX, RecordingWriter
from ..sim.tasks.task import FreeDrive
from .notices import Notices
from .playback import OpenRun

_FLUSH_EVERY_S = 0.5


def default_path(stem: str, suffix: str) -> Path:
    """A file name under `runs/` with the date and time in it."""
    return Path("runs", f"{stem}-{datetime.now().astimezone():%Y%m%d-%H%M%S}{suffix}")


class LiveRecorder:
    """Writes runs as they go. A branch or a further run goes to the next numbered file."""

    def __init__(self, notices: Notices) -> None:
        self._notices = notices
        self.path: Path | None = None
        """The name of the first file, while it records."""
        self._written: list[Path] = []
        self._writers: dict[Recording, RecordingWriter] = {}
        self._flushed_s = (0.0, 0.0)

    def start(self, runs: Sequence[OpenRun], path: Path | None = None) -> None:
        """Opens a file for each run."""
        path, self._written, self._writers = path or default_path("drive", SUFFIX), [], {}
        for run in runs:
            # Driving is recorded from now on. A replay or a branch of one is worth having whole.
            first_step = min(run.recording.snapshots)
            if run.recorder and isinstance(run.recording.header.setup.task, FreeDrive):
                if not run.is_in_thread:
                    run.recorder.take_snapshot()
                first_step = max(run.recording.snapshots)
            self._open(path, run.recording, first_step)
        self.path = path

    def _open(self, path: Path, recording: Recording, first_step: int) -> None:
        with error_context(path := unused_path(path)):
            path.parent.mkdir(parents=True, exist_ok=True)
            self._writers[recording] = RecordingWriter(path.open("xb"), recording, first_step)
        self._written.append(path)

    def follow(self, runs: Sequence[OpenRun]) -> None:
        """While it records, writes what is new, and opens and closes files as runs come and go."""
        try:
            if self.path:
                self._follow(self.path, runs)
        except InputError as error:
            self.path = None
            self._notices.show(f"recording stopped: {error}", problem=True)

    def _follow(self, path: Path, runs: Sequence[OpenRun]) -> None:
        current = [run.recording for run in runs]
        with error_context(path):
            for recording in [recording for recording in self._writers if recording not in current]:
                self._writers.pop(recording).close()
            for recording in current:
                if recording not in self._writers:
                    self._open(path, recording, min(recording.snapshots))
            # By the wall clock for a paused run, and by its own for one that plays fast.
            clocks_s = (time.monotonic(), max(recording.end_s for recording in current))
            if math.dist(clocks_s, self._flushed_s) >= _FLUSH_EVERY_S:
                self._flushed_s = clocks_s
                for writer in self._writers.values():
                    writer.catch_up()

    def stop(self) -> None:
        """Finishes the files that are being recorded, if there are any."""
        path, self.path = self.path, None
        if path:
            with error_context(path):
                while self._writers:
                    self._writers.popitem()[1].close()
            self._notices.show_saved(*map(str, self._written))
