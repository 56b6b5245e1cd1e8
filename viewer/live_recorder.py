"""The record button: writing each open run into a file of its own."""

import math
import time
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from ..files.errors import error_context
from ..files.paths import unused_path
from ..recordings.recording import Recording
from ..recordings.storage import SUFFIX, RecordingWriter
from ..sim.tasks.task import FreeDrive
from .playback import OpenRun

_FLUSH_EVERY_S = 0.5


def default_path(stem: str, suffix: str) -> Path:
    """A file name under `runs/` with the date and time in it."""
    return Path("runs", f"{stem}-{datetime.now().astimezone():%Y%m%d-%H%M%S}{suffix}")


class LiveRecorder:
    """Writes runs as they go. A branch or a further run goes to the next numbered file."""

    def __init__(self, runs: Sequence[OpenRun], path: Path | None = None) -> None:
        self.path = path or default_path("drive", SUFFIX)
        self.paths: list[Path] = []
        """Every file that it has written."""
        self._writers: dict[Recording, RecordingWriter] = {}
        self._flushed_s = (0.0, 0.0)
        for run in runs:
            # Driving is recorded from now on. A replay or a branch of one is worth having whole.
            first_step = min(run.recording.snapshots)
            if run.recorder and isinstance(run.recording.header.setup.task, FreeDrive):
                run.recorder.take_snapshot()
                first_step = run.recorder.episode.world.step
            self._open(run.recording, first_step)

    def _open(self, recording: Recording, first_step: int) -> None:
        with error_context(path := unused_path(self.path)):
            path.parent.mkdir(parents=True, exist_ok=True)
            self._writers[recording] = RecordingWriter(path.open("xb"), recording, first_step)
        self.paths.append(path)

    def follow(self, runs: Sequence[OpenRun]) -> None:
        """Writes what is new, and opens and closes files as runs come and go."""
        current = [run.recording for run in runs]
        with error_context(self.path):
            for recording in [recording for recording in self._writers if recording not in current]:
                self._writers.pop(recording).close()
            for recording in current:
                if recording not in self._writers:
                    self._open(recording, min(recording.snapshots))
            # By the wall clock for a paused run, and by its own for one that plays fast.
            clocks_s = (time.monotonic(), max(recording.end_s for recording in current))
            if math.dist(clocks_s, self._flushed_s) >= _FLUSH_EVERY_S:
                self._flushed_s = clocks_s
                for writer in self._writers.values():
                    writer.catch_up()

    def close(self) -> None:
        """Finishes every file."""
        with error_context(self.path):
            while self._writers:
                self._writers.popitem()[1].close()
