"""Jobs in processes of their own, so that one that hangs or crashes costs no other.

The processes are started afresh rather than through `multiprocessing`, which would import the
caller's training script again in each of them, and whose pools break when one process dies.
"""

import contextlib
import ctypes
import faulthandler
import os
import pickle
import queue
import re
import signal
import subprocess
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO, Generic, TypeVar

from ...files.errors import InputError

JobT = TypeVar("JobT")
ResultT = TypeVar("ResultT")

_PR_SET_PDEATHSIG = 1

_stack_log: IO[str] | None = None
"""In a worker, where Python writes its stack if it crashes or hangs."""


class WorkerLostError(InputError):
    """A job's process hung or crashed. The message says which, and where."""


def set_watchdog(seconds: float) -> None:
    """In a worker, ends the process unless it calls this again in time or finishes its job.

    The watchdog needs no interpreter lock, so it also catches a loop in compiled code.
    """
    if _stack_log:
        faulthandler.dump_traceback_later(seconds, exit=True, file=_stack_log)


class Worker(Generic[JobT, ResultT]):
    """One process that applies `work` to one job after another. It restarts when it is lost."""

    def __init__(
        self,
        work: Callable[[JobT], ResultT],
        environment: Mapping[str, str] | None = None,
        *,
        quiet: bool = False,
    ) -> None:
        self._stderr = subprocess.DEVNULL if quiet else None
        self._work, self._process, self._closed = work, None, False
        self._environment = {
            **{key: value for key, value in os.environ.items() if key != "PYOPENGL_PLATFORM"},
            "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
            "MUJOCO_GL": "disable",
            "OPENBLAS_NUM_THREADS": "1",
            **(environment or {}),
        }
        self._scratch = tempfile.TemporaryDirectory(prefix="surefoot-")
        self._log = Path(self._scratch.name, "stack")
        # Without it, `close` could remove the log's folder under a process that is starting.
        self._starting = threading.Lock()

    def _start(self) -> subprocess.Popen[bytes]:
        with self._starting:
            if self._closed:
                raise WorkerLostError("it was stopped")
            self._log.write_bytes(b"")
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", f"import {__name__} as w; w._serve()", self._log],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._stderr,
                env=self._environment,
                start_new_session=True,  # The parent decides what Ctrl-C means.
            )
            return self._process

    def __call__(self, job: JobT) -> ResultT:
        messages: list[object] = [job]
        if (process := self._process) is None or process.poll() is not None:
            process, messages = self._start(), [self._work, job]
        assert process.stdin and process.stdout
        try:
            for message in messages:
                pickle.dump(pickle.dumps(message), process.stdin)
            process.stdin.flush()
            result, error = pickle.load(process.stdout)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            raise WorkerLostError(self._cause(process.wait())) from None
        if error:
            raise error
        return result

    def result_or(self, job: JobT, if_lost: Callable[[JobT, str], ResultT] | None) -> ResultT:
        """Does a job. If its process is lost, `if_lost` makes the result from the job and why."""
        try:
            return self(job)
        except WorkerLostError as error:
            if if_lost is None:
                raise WorkerLostError(f"a job failed: {error}") from None
            return if_lost(job, str(error))

    def _cause(self, status: int) -> str:
        words = self._log.read_text(errors="replace") if self._log.exists() else ""
        # The main thread's stack comes last, with its innermost call first.
        places = re.findall(r'most recent call first\):\n +File "(.*)", line (\d+)', words)
        where = f" in {Path(places[-1][0]).name}, line {places[-1][1]}" if places else ""
        if words.startswith("Timeout"):
            return f"it hung{where}; raise --hang-timeout if it is only slow"
        how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        return f"its process died ({how}){where}"

    def close(self) -> None:
        """Ends the process for good. Any thread may call it, at any time."""
        with self._starting:
            self._closed = True
        if process := self._process:
            process.kill()
            with contextlib.suppress(OSError), process:  # Closes its pipes, and waits for it.
                pass
        self._scratch.cleanup()


def _serve() -> None:
    global _stack_log
    _stack_log = Path(sys.argv[1]).open("w")  # noqa: SIM115
    faulthandler.enable(_stack_log)
    if sys.platform == "linux":  # `listen` cannot act while a policy holds the interpreter's lock.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    # The pipes are kept out of reach of a policy that prints or reads.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        with contextlib.suppress(EOFError, pickle.UnpicklingError):
            while True:
                inbox.put(pickle.load(requests))
        os._exit(0)  # The parent has gone.

    threading.Thread(target=listen, daemon=True).start()
    work = pickle.loads(inbox.get())
    while True:
        job = pickle.loads(inbox.get())
        try:
            reply = work(job), None
        except InputError as error:
            reply = None, error
        except Exception:
            reply = None, RuntimeError(f"a worker failed:\n{traceback.format_exc()}")
        faulthandler.cancel_dump_traceback_later()
        pickle.dump(reply, replies)
        replies.flush()


class WorkerPool(Generic[JobT, ResultT]):
    """Up to `size` workers, which start when first needed and stay alive until `close`."""

    def __init__(
        self,
        work: Callable[[JobT], ResultT],
        size: int,
        if_lost: Callable[[JobT, str], ResultT] | None = None,
    ) -> None:
        self._work, self._size, self._if_lost = work, size, if_lost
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
        """Yields the results of some jobs as they finish. Take them all before mapping again."""
        unanswered = 0
        for job in jobs:
            if len(self._workers) < min(unanswered + 1, self._size):
                self._workers.append(worker := Worker(self._work))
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
        """Ends every worker, whatever it is doing."""
        for worker in self._workers:
            worker.close()
        for _ in self._workers:
            self._asked.put(None)


def map_unordered(
    work: Callable[[JobT], ResultT],
    jobs: Iterable[JobT],
    processes: int,
    if_lost: Callable[[JobT, str], ResultT] | None = None,
) -> Iterator[ResultT]:
    """Applies `work` to each job in worker processes, and yields the results as they finish.

    `work` is sent to each process once. `if_lost` stands in for a job's result, given why.
    """
    with contextlib.closing(WorkerPool(work, processes, if_lost)) as pool:
        yield from pool.map(jobs)
