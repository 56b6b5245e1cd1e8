"""The virtual clock. A program's threads take turns, and time passes only while all of them wait.

A thread runs until it sleeps, or waits for a lock, a queue or another thread. The next turn goes
to the thread that is due first, so the order is the same on every run.
"""

from __future__ import annotations

import _thread
import math
import select
import selectors
import threading
import time
from typing import Any, Callable

_EPOCH_S = 1_700_000_000
_UPTIME_S = 1000
_SHORTEST_SLEEP_NS = 10_000
_READS_OF_A_BUSY_WAIT = 200
_BUSY_STEP_S = 1e-4
_POLL_S = 0.01
_BLOCKED_S = 1.0
_IDLE_CPU_S = 0.002
"""A thread waits for the outside, as for a key, if `_BLOCKED_S` pass with less CPU than this."""
_real_sleep = time.sleep


def _never() -> bool:
    return False


def _closed_gate() -> Any:
    gate = _thread.allocate_lock()
    gate.acquire()
    return gate


class _Waiter:
    """A thread that waits for its turn."""

    def __init__(self, due_ns: float, is_ready: Callable[[], object]) -> None:
        self.due_ns, self.is_ready, self.gate = due_ns, is_ready, _closed_gate()
        self.thread = threading.current_thread()


class Scheduler:
    """Keeps the time, and gives out the turns."""

    def __init__(self) -> None:
        self.now_ns = self._until_ns = 0
        self.is_virtual = False
        """Whether the program reads this clock. It does once it has imported the SDK."""
        self.gives_turns = False
        """It does once the program has connected."""
        self.on_blocked: Callable[[str], object] = print
        self._waiters: list[_Waiter] = []
        self._running: threading.Thread | None = None
        self._turn_over = _closed_gate()
        self._guard = _thread.allocate_lock()
        self._reads = 0

    def read_ns(self) -> int:
        """Returns the time. It moves on for a thread that does nothing but read it."""
        self._reads += 1
        if self._reads > _READS_OF_A_BUSY_WAIT:
            self.sleep(_BUSY_STEP_S)
            self._reads = _READS_OF_A_BUSY_WAIT
        return self.now_ns

    def sleep(self, duration_s: float) -> None:
        """Takes the place of `time.sleep`."""
        if duration_s < 0:
            raise ValueError("sleep length must be non-negative")
        if self.gives_turns:
            self.wait(_never, duration_s)
        else:
            _real_sleep(duration_s)
            self.now_ns += round(duration_s * 1e9)

    def wait(self, is_ready: Callable[[], object], timeout_s: float | None = None) -> None:
        """Lets the other threads run, until something is true or some time has passed."""
        self._reads, due_ns = 0, math.inf
        if timeout_s is not None:
            due_ns = self.now_ns + max(round(timeout_s * 1e9), _SHORTEST_SLEEP_NS)
            has_turn = self._running is threading.current_thread()
            if has_turn and due_ns <= self._until_ns and not self._first_due(due_ns):
                self.now_ns = int(due_ns)
                return
        waiter = _Waiter(due_ns, is_ready)
        self._waiters.append(waiter)
        self.end_turn()
        waiter.gate.acquire()

    def end_turn(self) -> None:
        """Ends the calling thread's turn, if it has one."""
        with self._guard:
            if self._running is threading.current_thread():
                self._running = None
                self._turn_over.release()

    def enlist(self, thread: threading.Thread) -> Any:
        """Queues a thread that is about to start, and returns the lock that it must wait for."""
        waiter = _Waiter(self.now_ns, _never)
        waiter.thread = thread
        self._waiters.append(waiter)
        return waiter.gate

    def begin(self, drive: Callable[[], object]) -> None:
        """Gives the caller the first turn. Then `drive` runs in a thread, and calls `advance`."""

        def after_first_turn() -> None:
            self._await_end_of_turn()
            drive()

        self._running, self.gives_turns = threading.current_thread(), True
        _thread.start_new_thread(after_first_turn, ())

    def advance(self, duration_ns: int) -> None:
        """Runs every thread that falls due within some time."""
        self._until_ns = self.now_ns + duration_ns
        while waiter := self._first_due(self._until_ns):
            self._waiters.remove(waiter)
            if not waiter.is_ready():
                self.now_ns = max(self.now_ns, int(waiter.due_ns))
            self._running, self._reads = waiter.thread, 0
            waiter.gate.release()
            self._await_end_of_turn()
        self.now_ns = self._until_ns

    def _first_due(self, by_ns: float) -> _Waiter | None:
        first = None
        for waiter in self._waiters:
            if waiter.is_ready():
                return waiter
            if waiter.due_ns <= by_ns and (first is None or waiter.due_ns < first.due_ns):
                first = waiter
        return first

    def _await_end_of_turn(self) -> None:
        cpu_s = time.process_time()
        while not self._turn_over.acquire(timeout=_BLOCKED_S):
            cpu_before_s, cpu_s = cpu_s, time.process_time()
            with self._guard:
                if self._running and cpu_s - cpu_before_s < _IDLE_CPU_S:
                    self.on_blocked(self._running.name)
                    self._running = None
                    return


SCHEDULER = Scheduler()


class Lock:
    """A lock whose waiting ends the turn. Conditions, events and queues are built on it."""

    def __init__(self) -> None:
        self._lock = lock = _thread.allocate_lock()
        self.release, self.locked = lock.release, lock.locked

    def acquire(self, blocking: bool = True, timeout: float = -1) -> bool:
        """As that of `threading.Lock`."""
        lock = self._lock
        if not (SCHEDULER.gives_turns and blocking and timeout):
            return lock.acquire(blocking, timeout)
        while not lock.acquire(False):
            SCHEDULER.wait(lambda: not lock.locked(), None if timeout < 0 else timeout)
            if timeout > 0:
                return lock.acquire(False)
        return True

    __enter__ = acquire

    def __exit__(self, *_: object) -> None:
        self.release()

    def _at_fork_reinit(self) -> None:
        self.__init__()


def _replace(owner: Any, **attributes: Any) -> None:
    for name, value in attributes.items():
        setattr(owner, name, value)


def _replace_clocks() -> None:
    def replace(name: str, start_s: int) -> None:
        real, real_ns = getattr(time, name), getattr(time, f"{name}_ns")

        def read() -> float:
            return start_s + SCHEDULER.read_ns() / 1e9 if SCHEDULER.is_virtual else real()

        def read_ns() -> int:
            return start_s * 10**9 + SCHEDULER.read_ns() if SCHEDULER.is_virtual else real_ns()

        _replace(time, **{name: _Function(read), f"{name}_ns": _Function(read_ns)})

    replace("time", _EPOCH_S)
    replace("monotonic", _UPTIME_S)
    replace("perf_counter", _UPTIME_S)
    _replace(time, sleep=SCHEDULER.sleep)


class _Function:
    """Like a built-in function, it does not become a method when a class holds it."""

    def __init__(self, function: Callable[[], float]) -> None:
        self._function = function

    def __call__(self) -> float:
        return self._function()


def _replace_threads() -> None:
    real_start, real_join = threading.Thread.start, threading.Thread.join

    def start(thread: Any) -> None:
        if not SCHEDULER.gives_turns:
            return real_start(thread)
        run, gate = thread.run, SCHEDULER.enlist(thread)

        def run_in_turns() -> None:
            gate.acquire()
            try:
                run()
            except Exception as error:  # It is printed within the turn, or it could be cut off.
                details = type(error), error, error.__traceback__, thread
                threading.excepthook(threading.ExceptHookArgs(details))
            finally:
                thread.has_had_last_turn = True
                SCHEDULER.end_turn()

        thread.run, thread.has_had_last_turn = run_in_turns, False
        thread._started = _Started()
        return real_start(thread)

    def join(thread: Any, timeout: float | None = None) -> None:
        def has_ended() -> bool:
            return getattr(thread, "has_had_last_turn", None) or not thread.is_alive()

        if SCHEDULER.gives_turns and not has_ended():
            SCHEDULER.wait(has_ended, timeout)
            if not has_ended():
                return
        real_join(thread, timeout)

    _replace(threading.Thread, start=start, join=join)
    _replace(threading, Lock=Lock, _allocate_lock=Lock, _CRLock=None, _time=time.monotonic)


class _Started:
    """The event by which a new thread says that it exists. Waiting for it takes no turn."""

    def __init__(self) -> None:
        self._gate, self._is_set = _closed_gate(), False

    def is_set(self) -> bool:
        return self._is_set

    def set(self) -> None:
        self._is_set = True
        self._gate.release()

    def wait(self) -> None:
        self._gate.acquire()

    def _at_fork_reinit(self) -> None:
        pass


def _polled(poll: Callable[[float | None], Any], timeout_s: float | None) -> Any:
    """Waits for files, as a keyboard thread or asyncio does, by looking at them now and then."""
    if not SCHEDULER.gives_turns:
        return poll(timeout_s)
    end_ns = math.inf if timeout_s is None else SCHEDULER.now_ns + round(timeout_s * 1e9)
    while not any(ready := poll(0)) and SCHEDULER.now_ns < end_ns:
        SCHEDULER.sleep(min(_POLL_S, (end_ns - SCHEDULER.now_ns) / 1e9))
    return ready


def _replace_polls() -> None:
    real_select, real_selector = select.select, selectors.DefaultSelector.select

    def select_files(read: Any, write: Any, errors: Any, timeout: float | None = None) -> Any:
        return _polled(lambda wait_s: real_select(read, write, errors, wait_s), timeout)

    def select_keys(selector: Any, timeout: float | None = None) -> Any:
        return _polled(lambda wait_s: real_selector(selector, wait_s), timeout)

    _replace(select, select=select_files)
    _replace(selectors.DefaultSelector, select=select_keys)


def install() -> None:
    """Replaces Python's clocks and ways of waiting. Until the SDK is imported they act as ever."""
    _replace_clocks()
    _replace_threads()
    _replace_polls()
