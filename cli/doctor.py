import importlib.metadata
import os
import platform
import subprocess
import sys

from ..bench.campaign.workers import default_jobs
from ..files import assets
from ..files.errors import UnavailableError
from ..files.paths import cache_folder
from ..policies import catalogue
from ..recordings.recording import versions
from ..rendering.headless import working_backend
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
        for name in catalogue.NAMES
        if assets.is_available_offline(catalogue.from_catalogue(name).file.downloads)
    ]
    findings = {
        **versions(),
        "imgui-bundle": importlib.metadata.version("imgui-bundle"),
        "python": platform.python_version(),
        "cores": default_jobs(),
        "display": os.environ.get("DISPLAY", "none") if sys.platform == "linux" else "native",
        "window GL": _window_gl(),
        "video GL": videos,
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
    """In another process, since a broken driver may crash it."""
    command = [sys.executable, "-P", "-m", "surefoot.viewer.window"]
    probe = subprocess.run(command, capture_output=True, text=True, check=False)
    reason = probe.stderr.strip().rpartition("\n")[2] or "the probe crashed"
    return probe.stdout.strip() or f"unavailable: {reason}"
