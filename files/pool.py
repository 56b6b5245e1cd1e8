"""The one pool of workers, on this machine or on a Dask cluster."""

import contextlib
import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Generic, Protocol

from pydantic import ConfigDict, Field

from .documents import Schema
from .errors import requires_extra
from .user_files import UserFiles
from .workers import HANG_TIMEOUT_S, JobT, ResultT, Worker, usable_cores


class WorkerOptions(Schema):
    """Where a command's work is done. None of it changes a result."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    jobs: int | None = Field(default=None, ge=1, le=1024)
    """How many processes to use. Default: one for each core."""
    scheduler: str | None = None
    """Run on the Dask cluster at this address, such as tcp://host:8786."""
    hang_timeout: float = Field(default=HANG_TIMEOUT_S, gt=0, le=86_400)
    """Give up on a policy if a tick, or loading its code, takes longer than this, in s."""


class JobsOnly(WorkerOptions):
    """For a command without `--hang-timeout`, whose errors must not advise that flag."""


class Pool(Protocol[JobT, ResultT]):  # pyright: ignore[reportInvalidTypeVarUse]
    """Workers that start when first needed, and stay alive from one `map` to the next."""

    def map(self, jobs: Iterable[JobT]) -> Iterator[ResultT]:
        """Yields the results of some jobs as they finish. Take them all before mapping again."""
        ...

    def close(self) -> None:
        """Ends every worker, whatever it is doing."""
        ...


class LocalPool(Generic[JobT, ResultT]):
    """A `Pool` on this machine."""

    def __init__(
        self,
        work: Callable[[JobT], ResultT],
        options: WorkerOptions,
        if_lost: Callable[[JobT, str], ResultT] | None,
    ) -> None:
        self._work, self._if_lost = work, if_lost
        self._size = options.jobs or usable_cores()
        self._hang_timeout_s = None if isinstance(options, JobsOnly) else options.hang_timeout
        self._workers: list[Worker[JobT, ResultT]] = []
        # Ctrl-C can land anywhere in the caller's thread. It would leave the locks of a Future
        # half taken, whereas each use of a SimpleQueue is one call into C.
        self._asked: queue.SimpleQueue[tuple[JobT] | None] = queue.SimpleQueue()
        self._answered: queue.SimpleQueue[tuple[ResultT] | BaseException] = queue.SimpleQueue()

    def _relay(self, worker: Worker[JobT, ResultT]) -> None:
        while request := self._asked.get():
            try:
                self._answered.put((worker.result_or(*request, self._if_lost),))
            except BaseException as error:  # It is raised again in the caller's thread.
                self._answered.put(error)

    def _next_result(self) -> ResultT:
        if isinstance(answer := self._answered.get(), BaseException):
            raise answer
        return answer[0]

    def map(self, jobs: Iterable[JobT]) -> Iterator[ResultT]:
        unanswered = 0
        for job in jobs:
            if len(self._workers) < min(unanswered + 1, self._size):
                worker = Worker(self._work, hang_timeout_s=self._hang_timeout_s)
                self._workers.append(worker)
                threading.Thread(target=self._relay, args=[worker], daemon=True).start()
            self._asked.put((job,))
            unanswered += 1
            # Some jobs wait their turn, so that no process idles while a result is being written.
            if unanswered == 2 * self._size:
                unanswered -= 1
                yield self._next_result()
        for _ in range(unanswered):
            yield self._next_result()

    def close(self) -> None:
        for worker in self._workers:
            worker.close()
        for _ in self._workers:
            self._asked.put(None)


@contextlib.contextmanager
def open_pool(
    work: Callable[[JobT], ResultT],
    options: WorkerOptions,
    if_lost: Callable[[JobT, str], ResultT] | None = None,
    *,
    files: Iterable[UserFiles] = (),
    store: Path | None = None,
) -> Iterator[Pool[JobT, ResultT]]:
    """Yields a pool whose workers apply `work`, which is sent to each of them once, to its jobs.

    If a job's process hangs or crashes, `if_lost` makes the result from the job and the reason.
    A cluster is sent the user's `files` that the jobs read, from `store` if that has copies.
    """
    if options.scheduler:
        with requires_extra("cluster", "--scheduler"):
            from .cluster import Cluster
        contents = dict(item for each in files for item in each.contents(store).items())
        pool = Cluster(options.scheduler, work, if_lost, options.hang_timeout, contents)
    else:
        pool = LocalPool(work, options, if_lost)
    with contextlib.closing(pool):
        yield pool


def map_unordered(
    work: Callable[[JobT], ResultT], jobs: Iterable[JobT], options: WorkerOptions
) -> Iterator[ResultT]:
    """Does some jobs in a pool of their own, and yields the results as they finish."""
    with open_pool(work, options) as pool:
        yield from pool.map(jobs)
