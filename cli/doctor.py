"""`surefoot doctor`."""

import importlib.metadata
import os
import platform
import sys
from contextlib import closing

from ..files import assets, watchdog
from ..files.errors import InputError, UnavailableError
from ..files.paths import cache_folder
from ..files.versions import versions
from ..files.workers import JobFailedError, Worker, usable_cores
from ..policies import catalogue
from ..rendering.captions import cjk_font_path
from ..rendering.headless import describe_backend, gl_workers
from . import options
from .output import print_json


def doctor(*, json: options.Json = False) -> None:
    """Report on GL, the display, the cache and versions."""
    try:
        with gl_workers() as (worker,):
            videos = worker(describe_backend)
    except UnavailableError as error:
        videos = f"unavailable: {error}"
    cache = cache_folder()
    size_mb = sum(path.stat().st_size for path in cache.rglob("*") if path.is_file()) / 1e6
    ready = [
        name
        for name in catalogue.names("walker", "tracker")
        if assets.is_available_offline(catalogue.from_catalogue(name).file.downloads)
    ]
    findings = {
        **versions(),
        "imgui-bundle": importlib.metadata.version("imgui-bundle"),
        "python": platform.python_version(),
        "cores": usable_cores(),
        "display": os.environ.get("DISPLAY", "none") if sys.platform == "linux" else "native",
        "window GL": _window_gl(),
        "video GL": videos,
        "CJK font": str(cjk_font_path() or "none, so Chinese names show as boxes; install one"),
        "cache": f"{cache} ({size_mb:.0f} MB)",
        "mirror": os.environ.get("SUREFOOT_MIRROR", "none"),
        "policies at hand": ", ".join(ready) or "none yet",
    }
    if json:
        print_json(findings)
    else:
        print("\n".join(f"{name:17} {value}" for name, value in findings.items()))


def _window_gl() -> str:
    """The window's renderer, or why there is none. A broken driver may crash the process asked."""
    try:
        with closing(Worker(_open_hidden_window, quiet=True)) as worker:
            return worker(None)
    except (InputError, JobFailedError) as error:
        return f"unavailable: {error}"


def _open_hidden_window(_: None) -> str:
    from ..viewer.window import Window

    with watchdog.watching():
        major, minor = Window(visible=False).gl_version
        from ..rendering.gl import renderer_name

        return f"{renderer_name()}, OpenGL {major}.{minor}"
