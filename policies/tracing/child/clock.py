"""A clock that follows the simulation, so that a script which paces itself never waits."""

from __future__ import annotations

import threading
import time

_READS_OF_A_BUSY_WAIT = 200
real_sleep = time.sleep


class Clock:
    """Each step moves it on. Waiting does so only while the script makes no steps."""

    def __init__(self) -> None:
        self.elapsed_s = 0.0
        self._start_s = round(time.time())
        self._ahead_s = 0.0
        self._reads = self._sleeps = 0
        self._stepping_thread: threading.Thread | None = None

    def install(self) -> None:
        """Takes the place of the `time` module's clocks and of its sleep."""
        time.time = lambda: self._start_s + self._read()
        time.monotonic = time.perf_counter = self._read
        time.sleep = self._sleep  # pyright: ignore[reportAttributeAccessIssue]

    def step(self, step_s: float) -> None:
        """Counts a physics step, which first uses up any time that was spent waiting."""
        if self._stepping_thread is None:
            self._stepping_thread, self._ahead_s = threading.current_thread(), 0.0
        self.elapsed_s += max(step_s - self._ahead_s, 0)
        self._ahead_s = max(self._ahead_s - step_s, 0)
        self._reads = self._sleeps = 0

    def _wait(self, duration_s: float) -> None:
        self.elapsed_s += duration_s
        self._ahead_s += duration_s

    def _read(self) -> float:
        self._reads += 1
        if self._reads > _READS_OF_A_BUSY_WAIT:
            self._wait(1e-4)
        return self.elapsed_s

    def _sleep(self, duration_s: float) -> None:
        if threading.current_thread() is not (self._stepping_thread or threading.main_thread()):
            real_sleep(duration_s)
            return
        self._sleeps += 1
        if self._sleeps > 1:
            self._wait(duration_s)
