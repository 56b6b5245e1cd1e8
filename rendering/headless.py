"""Running a drawing program in a process of its own, with no display.

That process can choose its GL backend before MuJoCo is imported, a crash in a driver costs no
scores, and the window stays responsive meanwhile. It prints the name of its GL renderer as soon
as it has one, and then its progress from 0 to 1, a number on each line.
"""

import itertools
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO

import mujoco

from ..files.atomic import atomic_file
from ..files.cores import usable_cores
from ..files.errors import UnavailableError, error_context
from .stage import renderer_name

GL_PACKAGES = "libegl1 libgl1 libgl1-mesa-dri libosmesa6"
NO_GL = (
    "videos and pictures need OpenGL, and no backend works here; on Debian or Ubuntu: "
    f"sudo apt-get install {GL_PACKAGES}"
)

OnProgress = Callable[[float], object]
"""Is told the share that is done, from 0 to 1. Raising an exception in it stops the drawing."""


def gl_backends() -> list[str]:
    """The values of MUJOCO_GL to try on this system, best first."""
    if sys.platform != "linux":
        return ["cgl" if sys.platform == "darwin" else "glfw"]
    return ["egl", "osmesa", "glfw"]


def failure_reason(stderr: str, exit_status: int) -> str:
    """Says in one line why a process failed: by its exception, its last line or its status."""
    # An exception's text may span lines, as PyOpenGL's do, and follows the last indented frame.
    _, is_traceback, frames = stderr.rpartition("Traceback (most recent call last):\n")
    lines = itertools.dropwhile(lambda line: line.startswith(" "), frames.splitlines())
    words = " ".join(lines) if is_traceback else stderr.strip().rpartition("\n")[2]
    if exit_status < 0:
        words = f"the GL driver or the process was killed by signal {-exit_status}. {words}"
    return " ".join(words.split())[:300] or f"it ended with exit status {exit_status}"


def run_headless(module: str, *arguments: str, on_progress: OnProgress = float) -> str:
    """Runs a module with the first GL backend that works, and returns that backend's name.

    Each argument goes to a process of its own, and they run side by side.
    """
    commands = [[sys.executable, "-P", "-m", module, argument] for argument in arguments or [""]]
    environment = {name: value for name, value in os.environ.items() if name != "PYOPENGL_PLATFORM"}
    if len(commands) >= usable_cores():
        environment.setdefault("LP_NUM_THREADS", "0")  # Mesa's threads would find no free core.
    for backend in gl_backends():
        environment["MUJOCO_GL"] = backend
        with tempfile.TemporaryFile("a+", errors="replace") as log:
            renderer, status = _run_together(commands, environment, log, on_progress)
            if renderer and status == 0:
                return f"{backend} ({renderer})"
            if renderer:
                log.seek(0)
                raise UnavailableError(f"drawing failed: {failure_reason(log.read(), status)}")
    raise UnavailableError(NO_GL)


def _run_together(
    commands: list[list[str]], environment: dict[str, str], log: IO[str], on_progress: OnProgress
) -> tuple[str, int]:
    """Returns the renderer's name, and the exit status of the first process that failed, or 0."""
    start = partial(subprocess.Popen, stdout=subprocess.PIPE, stderr=log, text=True)
    # On an exception the pipes close, which ends each process and its ffmpeg in order.
    with ExitStack() as stack:
        processes = [stack.enter_context(start(command, env=environment)) for command in commands]
        rows = itertools.zip_longest(*(process.stdout or () for process in processes), fillvalue="")
        renderer = "".join(next(rows, ())[:1]).strip()
        for shares in rows:
            on_progress(min(float(share) for share in shares if share))
    return renderer, next((process.returncode for process in processes if process.returncode), 0)


@contextmanager
def drawing_files(output: Path) -> Iterator[tuple[Path, Path]]:
    """Yields a scratch file that becomes `output` on success, and a temporary folder."""
    with (
        error_context(output),
        atomic_file(output) as scratch,
        tempfile.TemporaryDirectory() as folder,
    ):
        scratch.touch()  # A folder that cannot be written to is refused before any drawing.
        yield scratch.absolute(), Path(folder)


def working_backend() -> str:
    """The GL backend and renderer that videos would use."""
    return run_headless(__name__)


@contextmanager
def gl_context() -> Iterator[None]:
    """Opens the drawing process's GL context, and tells the parent process that it works."""
    context = mujoco.GLContext(64, 64)
    context.make_current()
    print(renderer_name(), flush=True)
    yield
    context.free()


if __name__ == "__main__":
    with gl_context():
        pass
