"""Timing, and printing a figure beside its target."""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


def report(what: str, value: float, unit: str, target: str = "") -> None:
    print(f"{what:58}{value:9.4g} {unit:14}{target}", flush=True)


def surefoot(*arguments: object) -> tuple[float, str]:
    """How long a command takes, and what it prints."""
    began = time.perf_counter()
    command = [sys.executable, "-m", "surefoot.cli.main", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return time.perf_counter() - began, done.stdout


@contextmanager
def timing(owner: Any, name: str) -> Iterator[list[float]]:
    """Adds up the time spent in one function."""
    original, spent = getattr(owner, name), [0.0]

    def timed(*arguments: Any) -> Any:
        began = time.perf_counter()
        result = original(*arguments)
        spent[0] += time.perf_counter() - began
        return result

    setattr(owner, name, timed)
    try:
        yield spent
    finally:
        setattr(owner, name, original)


def tour_results(scratch: Path) -> Path:
    surefoot("bench", "tour", "holosoma", "--seeds=0-3", "--videos=none", "--out", scratch / "tour")
    return scratch / "tour"
