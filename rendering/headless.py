"""Running a drawing program in a process of its own, with no display.

That process can choose its GL backend before MuJoCo is imported, a crash in a driver costs no
scores, and the window stays responsive meanwhile. It prints the name of its GL renderer as soon
as it has one, and then its progress from 0 to 1, a number on each line.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import mujoco

from ..files.errors import UnavailableError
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


def run_headless(
    module: str, arguments: Sequence[str] = (), on_progress: OnProgress = lambda _: None
) -> str:
    """Runs a module with the first GL backend that works, and returns that backend's name."""
    command = [sys.executable, "-P", "-m", module, *arguments]
    environment = {name: value for name, value in os.environ.items() if name != "PYOPENGL_PLATFORM"}
    for backend in gl_backends():
        environment["MUJOCO_GL"] = backend
        with tempfile.TemporaryFile("w+", errors="replace") as log:
            with subprocess.Popen(
                command, env=environment, stdout=subprocess.PIPE, stderr=log, text=True
            ) as process:
                assert process.stdout
                try:
                    renderer = process.stdout.readline().strip()
                    for line in process.stdout:
                        on_progress(float(line))
                except BaseException:
                    process.kill()
                    raise
            if renderer and process.returncode == 0:
                return f"{backend} ({renderer})"
            if renderer:
                log.seek(0)
                last_line = log.read().strip().rpartition("\n")[2]
                raise UnavailableError(
                    f"drawing failed: {last_line or f'exit status {process.returncode}'}"
                )
    raise UnavailableError(NO_GL)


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
