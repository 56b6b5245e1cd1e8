"""Measures the figures in docs/performance.md. Run it on an idle machine, with `make speed`.

`python tools/speed NAME...` makes only the measurements that are named.
"""

import os
import pkgutil
import subprocess
import sys
import tempfile
from pathlib import Path

os.environ["MUJOCO_GL"] = "disable"
os.environ["OPENBLAS_NUM_THREADS"] = "1"

MEASUREMENTS = {
    "loops": ("tour", "bare_script", "imperfect_robot", "scenarios", "tracking"),
    "campaigns": ("commands", "calibration", "manipulation"),
    "scale": ("large_tour", "large_scenarios", "large_tracking", "large_manipulation"),
    "window": ("video", "shrinking", "window", "replay", "memory"),
}
MODULE_OF = {name: module for module, names in MEASUREMENTS.items() for name in names}

if sys.argv[1:2] == ["--in"]:
    _, _, folder, name = sys.argv
    pkgutil.resolve_name(f"{MODULE_OF[name]}:{name}")(Path(folder))
else:
    if set(sys.argv[1:]) - set(MODULE_OF):
        sys.exit(f"usage: python tools/speed [NAME...], with names from {', '.join(MODULE_OF)}")
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:] or MODULE_OF:  # Each in a fresh process.
            subprocess.run(
                [sys.executable, Path(__file__).parent, "--in", folder, name], check=True
            )
