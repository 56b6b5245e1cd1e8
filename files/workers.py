"""A process that does jobs, so that one that hangs or crashes costs no other.

Workers are started afresh rather than through `multiprocessing`, which would import the
caller's training script again in each of them, and whose pools break when one process dies.
"""

import contextlib
import ctypes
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
from collections.abc import Callable, Generator, Iterator, Mapping
from pathlib import Path
from typing import Any, Generic, TypeVar

from . import watchdog
from .errors import InputError, describe_exception

JobT = TypeVar("JobT")
ResultT = TypeVar("ResultT")

HANG_TIMEOUT_S = 60.0
_PR_SET_PDEATHSIG = 1


def usable_cores() -> int:
    """Returns the number of cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class WorkerLostError(InputError):
    """A job's process hung or crashed. The message says which, and where."""


class JobFailedError(RuntimeError):
    """A job raised something other than an `InputError`. Its traceback is attached as a note."""


class Worker(Generic[JobT, ResultT]):
    """One process that applies `work` to one job after another. It restarts when it is lost."""

    def __init__(
        self,
        work: Callable[[JobT], ResultT],
        environment: Mapping[str, str] | None = None,
        *,
        hang_timeout_s: float | None = None,
        quiet: bool = False,
    ) -> None:
        """`hang_timeout_s` is the value of `--hang-timeout`, where the command has that flag."""
        self._hang_timeout_s = hang_timeout_s
        self._stderr = subprocess.DEVNULL if quiet else None
        self._work, self._process, self._closed = work, None, False
        self._environment = {
            **{key: value for key, value in os.environ.items() if key != "PYOPENGL_PLATFORM"},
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
            # Not PYTHONPATH, with which Python would run a sitecustomize.py that lies there.
            program = "import sys; sys.path[:] = sys.argv[2:]; "
            program += f"import {__name__} as w; w._serve({self._hang_timeout_s or HANG_TIMEOUT_S})"
            # An entry that is no path, such as an editable install's hook, must stay as it is.
            paths = [str(Path(p).absolute()) if Path(p).exists() else p for p in sys.path]
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-u", "-c", program, self._log, *paths],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._stderr,
                env=self._environment,
                start_new_session=True,  # The parent decides what Ctrl-C means.
            )
            return self._process

    def __call__(self, job: JobT) -> ResultT:
        self.send(job)
        return self.receive()

    def stream(self, job: JobT) -> Iterator[Any]:
        """Starts a job whose result is a generator, and returns its items as they are made."""
        self.send(job)
        return iter(self.receive, None)

    def send(self, job: JobT) -> None:
        """Starts a job, without waiting for it."""
        messages: list[object] = [job]
        if (process := self._process) is None or process.poll() is not None:
            process, messages = self._start(), [self._work, job]
        assert process.stdin
        with contextlib.suppress(OSError, ValueError):  # `receive` says why the process has gone.
            for message in messages:
                pickle.dump(pickle.dumps(message), process.stdin)
            process.stdin.flush()

    def receive(self) -> ResultT:
        """Waits for the result of the job that was sent."""
        assert self._process and self._process.stdout
        try:
            result, error = pickle.load(self._process.stdout)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            raise WorkerLostError(self._cause(self._process.wait())) from None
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
        stack = self._log.read_text(errors="replace") if self._log.exists() else ""
        # The main thread's stack comes last, with its innermost call first.
        places = re.findall(r'most recent call first\):\n +File "(.*)", line (\d+)', stack)
        where = f" in {Path(places[-1][0]).name}, line {places[-1][1]}" if places else ""
        if stack.startswith("Timeout"):
            advice = "; raise --hang-timeout if it is only slow" if self._hang_timeout_s else ""
            return f"it hung{where}{advice}"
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


def _serve(hang_timeout_s: float) -> None:
    watchdog.install(hang_timeout_s, Path(sys.argv[1]).open("w"))  # noqa: SIM115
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

    def reply(result: object, error: Exception | None = None) -> None:
        watchdog.pause()
        pickle.dump((result, error), replies)
        replies.flush()

    threading.Thread(target=listen, daemon=True).start()
    work = pickle.loads(inbox.get())
    while True:
        job = pickle.loads(inbox.get())
        try:
            if isinstance(result := work(job), Generator):
                for item in result:
                    reply(item)
                result = None
        except InputError as error:
            reply(None, error)
        except Exception as error:
            failure = JobFailedError(describe_exception(error))
            failure.add_note(f"In a worker:\n{traceback.format_exc()}")
            reply(None, failure)
        else:
            reply(result)
