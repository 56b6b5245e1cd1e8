"""Spreading independent jobs over processes."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from itertools import islice
from typing import Any, TypeVar

from ..sim.errors import InputError

JobT = TypeVar("JobT")
ResultT = TypeVar("ResultT")

_work: Callable[[Any], Any]


def default_jobs() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _start_worker(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides what Ctrl-C means.
    threading.Thread(target=_die_with_parent, daemon=True).start()


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _do(job: Any) -> Any:
    return _work(job)


def results_as_they_come(
    work: Callable[[JobT], ResultT], jobs: Iterable[JobT], processes: int
) -> Iterator[ResultT]:
    """`work` is sent to each process once. With one process it runs in this one."""
    if processes <= 1:
        yield from map(work, jobs)
        return
    others = set(multiprocessing.active_children())
    context, waiting = multiprocessing.get_context("spawn"), iter(jobs)
    pool = ProcessPoolExecutor(processes, context, _start_worker, (work,))
    try:
        running = {pool.submit(_do, job) for job in islice(waiting, 2 * processes)}
        while running:
            done, running = wait(running, return_when=FIRST_COMPLETED)
            running |= {pool.submit(_do, job) for job in islice(waiting, len(done))}
            yield from (future.result() for future in done)
    except BrokenProcessPool:
        raise InputError(
            "a worker process died; what had finished is kept, so run this again"
        ) from None
    finally:
        for process in set(multiprocessing.active_children()) - others:
            process.terminate()
        pool.shutdown(cancel_futures=True)
