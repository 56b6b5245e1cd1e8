"""Slow work that runs beside the frame loop."""

import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from typing import Any

from ..rendering.headless import OnProgress


class BackgroundJob:
    """Runs `work` in a thread of its own. The workspace passes the result to `then`."""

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
