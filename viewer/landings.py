"""Simulating the landings of the open runs' falls, beside the frame loop."""

from ..recordings.landing import with_landing
from ..recordings.recording import Recording
from .jobs import BackgroundJob
from .playback import OpenRun
from .session import Session


class Landings:
    """Simulates one landing at a time, that of the earliest fall first."""

    def __init__(self) -> None:
        self._running: tuple[BackgroundJob, OpenRun, Recording] | None = None

    def follow(self, session: Session) -> None:
        """Hands over a landing that is done, and starts the next."""
        if self._running:
            job, run, recording = self._running
            if not job.future.done():
                return
            # A run that cannot be simulated again stays as it ended.
            run.landings[recording] = None if job.future.exception() else job.future.result()
            self._running = None
        waiting = [(run, recording) for run in session.runs for recording in run.unlanded]
        if waiting:
            run, recording = min(waiting, key=lambda pair: pair[1].end_s)
            ended = recording.excerpt()  # A free drive may be stood up meanwhile.
            job = BackgroundJob("", lambda _: with_landing(ended, session.load_policy), id)
            self._running = job, run, recording
