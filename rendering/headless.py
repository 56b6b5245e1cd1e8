"""Drawing in worker processes, with no display.

A worker can choose its GL backend before MuJoCo is imported, a crash in a driver costs no scores,
and the window stays responsive meanwhile.
"""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import mujoco

from ..files.atomic import atomic_file
from ..files.errors import UnavailableError, error_context
from ..files.workers import JobFailedError, Worker, WorkerLostError

GL_PACKAGES = "libegl1 libgl1 libgl1-mesa-dri libosmesa6"

OnProgress = Callable[[float], object]
"""Is told the share that is done, from 0 to 1. Raising an exception in it stops the work."""
GlWorker = Worker[Callable[[], Any], Any]
"""Its jobs are functions, which it calls with a current GL context."""


class Progress(NamedTuple):
    """What a worker says while it draws."""

    share: float
    warnings: list[str]


def gl_backends() -> list[str]:
    """The values of MUJOCO_GL to try on this system, best first."""
    if sys.platform != "linux":
        return ["cgl" if sys.platform == "darwin" else "glfw"]
    return ["egl", "osmesa", "glfw"]


@contextmanager
def gl_workers(count: int = 1, *, single_threaded: bool = False) -> Iterator[list[GlWorker]]:
    """Yields workers on the first GL backend that works, and ends them after the block.

    `single_threaded` keeps software GL to one thread each, for when the cores are busy already.
    """
    threads = {"LP_NUM_THREADS": "0"} if single_threaded else {}
    for backend in gl_backends():
        environment = {"MUJOCO_GL": backend, **threads}
        with ExitStack() as stack:
            workers = [
                stack.enter_context(closing(Worker(_call_with_gl, environment, quiet=True)))
                for _ in range(count)
            ]
            try:
                for worker in workers:
                    worker.send(describe_backend)
                for worker in workers:
                    worker.receive()
            except (WorkerLostError, JobFailedError):
                continue
            try:
                yield workers
            except (WorkerLostError, JobFailedError) as error:
                reason = " ".join(str(error).split())[:300]  # PyOpenGL's take many lines.
                raise UnavailableError(f"drawing failed: {reason}") from None
            return
    raise UnavailableError(
        "videos, pictures and a policy's cameras need OpenGL, and no backend works here; "
        f"on Debian or Ubuntu: sudo apt-get install {GL_PACKAGES}"
    )


@cache
def _gl_context() -> Any:
    context = mujoco.GLContext(64, 64)
    context.make_current()
    return context


def _call_with_gl(job: Callable[[], Any]) -> Any:
    _gl_context()
    return job()


def describe_backend() -> str:
    """A job that returns its worker's GL backend and renderer."""
    from .gl import renderer_name

    return f"{os.environ['MUJOCO_GL']} ({renderer_name()})"


@contextmanager
def drawn_file(output: Path) -> Iterator[Path]:
    """Yields a scratch file that becomes `output` on success."""
    with error_context(output), atomic_file(output) as scratch:
        scratch.touch()  # A folder that cannot be written to is refused before any drawing.
        yield scratch.absolute()
