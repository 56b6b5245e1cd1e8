"""`surefoot doctor`."""

import importlib.metadata
import os
import platform
import subprocess
import sys

from ..files import assets
from ..files.cores import usable_cores
from ..files.errors import UnavailableError
from ..files.paths import cache_folder
from ..files.versions import versions
from ..policies import catalogue
from ..rendering.captions import cjk_font_path
from ..rendering.headless import failure_reason, working_backend
from . import options
from .output import print_json


def doctor(*, json: options.Json = False) -> None:
    """Report on GL, the display, the cache and versions."""
    try:
        videos = working_backend()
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
        return print_json(findings)
    for name, value in findings.items():
        print(f"{name:17} {value}")
    return None


def _window_gl() -> str:
    """The window's renderer, or why there is none. A broken driver may crash the process asked."""
    command = [sys.executable, "-P", "-m", "surefoot.viewer.window"]
    try:
        probe = subprocess.run(
            command, capture_output=True, text=True, errors="replace", timeout=60, check=False
        )
    except subprocess.TimeoutExpired:
        return "unavailable: opening a window took more than a minute"
    if probe.returncode == 0:
        return probe.stdout.strip()
    return f"unavailable: {failure_reason(probe.stderr, probe.returncode)}"
