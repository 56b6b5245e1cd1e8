"""Slow work that runs beside the frame loop."""

import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from typing import Any

from ..files.errors import InputError, describe_exception
from ..rendering.headless import OnProgress
from .notices import Notices


class BackgroundJob:
    """Runs `work` in a thread. `then` is to get its result between two frames."""

    def __init__(
        self, description: str, work: Callable[[OnProgress], Any], then: Callable[[Any], object]
    ) -> None:
        self.description, self.then = description, then
        self.future: Future[Any] = Future()
        self.progress: float | None = None
        """From 0 to 1, once the work has reported any."""
        self.is_cancelled = False
        """Its result is dropped, and the work stops when it next reports progress."""
        self.output: str | None = None
        """The file that it writes, if quitting should wait for it."""
        threading.Thread(target=self._run, args=(work,), name="surefoot job", daemon=True).start()

    def _report(self, progress: float) -> None:
        if self.is_cancelled:
            raise CancelledError
        self.progress = progress

    def _run(self, work: Callable[[OnProgress], Any]) -> None:
        try:
            self.future.set_result(work(self._report))
        except Exception as error:  # The main thread shows it.
            self.future.set_exception(error)


class Jobs:
    """The jobs that are running, oldest first."""

    def __init__(self, notices: Notices) -> None:
        self._notices = notices
        self.running: list[BackgroundJob] = []

    def start(
        self, description: str, work: Callable[[OnProgress], Any], then: Callable[[Any], object]
    ) -> BackgroundJob:
        """Runs `work` in the background. `then` gets its result between two frames."""
        self.running.append(BackgroundJob(description, work, then))
        return self.running[-1]

    def finish_done(self) -> None:
        """Passes on the result of each job that is done, or says why it has none."""
        for job in [job for job in self.running if job.future.done()]:
            self.running.remove(job)
            error = job.future.exception()
            if isinstance(error, CancelledError) or (job.is_cancelled and not job.output):
                self._notices.show(f"Cancelled: {job.description}")
            elif error and not isinstance(error, InputError):  # No job may cost the user their run.
                message = f"{job.description} failed: {describe_exception(error)}"
                self._notices.show(message, problem=True)
            else:
                with self._notices.of_errors():
                    job.then(job.future.result())
