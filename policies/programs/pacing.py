"""Keeping a simulation to the wall clock, and noting how far it falls behind."""

import time
from collections import deque

WINDOW_S = 1.0
MOST_LOST_S = 0.1
"""A run is invalid if the simulation loses more than this within `WINDOW_S` of simulated time."""


class Pacer:
    """Lets ticks begin at regular times.

    It makes up for less than one late tick, and never catches up on more. The program's clock has
    run on meanwhile, so a simulation that hurried would show it a robot that moves too fast.
    """

    def __init__(self, period_s: float) -> None:
        self._period_s = period_s
        self._due_s: float | None = None
        self._recent: deque[float] = deque(maxlen=round(WINDOW_S / period_s))
        self.forget()

    def forget(self) -> None:
        """Starts the figures afresh."""
        self._recent.clear()
        self.worst_s = 0.0
        """How late the latest tick began."""
        self.lost_s = self.recently_lost_s = 0.0
        """The time that was given up, in all and within the last `WINDOW_S`."""

    def wait(self) -> None:
        """Returns when the next tick is due."""
        now_s = time.monotonic()
        due_s = now_s if self._due_s is None else self._due_s
        if now_s < due_s:
            time.sleep(due_s - now_s)
            now_s = time.monotonic()
        lost_s = max(now_s - due_s - self._period_s, 0)
        self._due_s = due_s + lost_s + self._period_s
        self.worst_s = max(self.worst_s, now_s - due_s)
        self.lost_s += lost_s
        if len(self._recent) == self._recent.maxlen:
            self.recently_lost_s -= self._recent[0]
        self._recent.append(lost_s)
        self.recently_lost_s += lost_s
