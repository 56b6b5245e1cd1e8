"""Ends a worker process whose policy hangs. In any other process, it does nothing.

The episode loop feeds it on every tick, and pauses it when it stops. It needs no interpreter lock,
so it also catches a loop in compiled code.
"""

import faulthandler
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

_FEEDING_INTERVAL_S = 0.5  # Arming it starts a thread, which takes a tenth of a tick.

_stack_log: IO[str] | None = None
_timeout_s = math.inf
_next_feeding_s = math.inf


def install(timeout_s: float, stack_log: IO[str]) -> None:
    """Sets the time allowed, and where Python writes its stack if this process hangs or crashes."""
    global _stack_log, _timeout_s
    _stack_log, _timeout_s = stack_log, timeout_s
    faulthandler.enable(stack_log)
    pause()


def feed() -> None:
    """Ends the process unless it feeds or pauses the watchdog again in time."""
    global _next_feeding_s
    if _stack_log and (now_s := time.monotonic()) >= _next_feeding_s:
        _next_feeding_s = now_s + _FEEDING_INTERVAL_S
        allowed_s = _timeout_s + _FEEDING_INTERVAL_S
        faulthandler.dump_traceback_later(allowed_s, exit=True, file=_stack_log)


def pause() -> None:
    """Allows any time until the next feeding, for work of our own such as a download."""
    global _next_feeding_s
    if _stack_log:
        _next_feeding_s = 0
        faulthandler.cancel_dump_traceback_later()


@contextmanager
def watching() -> Iterator[None]:
    """Runs the watchdog in a block."""
    feed()
    try:
        yield
    finally:
        pause()
