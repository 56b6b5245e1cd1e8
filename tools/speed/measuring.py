"""Timing, and printing figures."""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest import mock

import mujoco


def report(what: str, value: float, unit: str) -> None:
    """Prints one figure."""
    print(f"{what:58}{value:9.4g} {unit}", flush=True)


def surefoot(*arguments: object) -> tuple[float, str]:
    """How long a command takes, and what it prints."""
    began = time.perf_counter()
    command = [sys.executable, "-P", "-m", "surefoot.cli.main", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return time.perf_counter() - began, done.stdout


@dataclass
class StepTimes:
    """The calls of `mj_step` so far."""

    spent_s: float = 0
    steps: int = 0


@contextmanager
def timing_steps() -> Iterator[StepTimes]:
    """Adds up the time spent in `mj_step`, and its steps."""
    original, times = mujoco.mj_step, StepTimes()

    def timed(model: Any, data: Any, steps: int = 1) -> None:
        began = time.perf_counter()
        original(model, data, steps)
        times.spent_s += time.perf_counter() - began
        times.steps += steps

    with mock.patch.object(mujoco, "mj_step", timed):
        yield times


def tour_results(scratch: Path) -> Path:
    surefoot("bench", "tour", "holosoma", "--seeds=0-3", "--videos=none", "--out", scratch / "tour")
    return scratch / "tour"
