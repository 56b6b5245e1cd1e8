"""Whole commands, as a user would time them."""

import json
import statistics
from pathlib import Path

from measuring import report, surefoot


def commands(scratch: Path) -> None:
    report("surefoot --help", statistics.median(surefoot("--help")[0] for _ in range(9)), "s")
    bench = ("bench", "tour", "holosoma", "--seeds=0-19", "--videos=none", "--out")
    one_s, two_s = (surefoot(*bench, scratch / f"j{n}", f"--jobs={n}")[0] for n in (1, 2))
    report("20 tours, two jobs against one", one_s / two_s, "×")
    spent_s, _ = surefoot("bench", "scenarios", "holosoma", "--videos=none", "--out", scratch / "s")
    report("scenarios, 322 runs on all cores", spent_s, "s")


def calibration(scratch: Path) -> None:
    command = ("suites", "calibrate", "scenarios", "holosoma", "--json", "--out")
    quick_s, quick = surefoot(*command, scratch / "quick")
    whole_s, whole = surefoot(*command, scratch / "whole", "--whole")
    same = [
        json.loads(quick)["f50_n"][place] == force
        for place, force in json.loads(whole)["f50_n"].items()
    ]
    report("calibration, against whole trials", whole_s / quick_s, "× faster")
    report(f"calibration, equal forces out of {len(same)}", sum(same), "")


def manipulation(scratch: Path) -> None:
    """The unadapted policy fails this task, so every episode runs to its end."""
    bench = ("bench", "manipulation", "small", "--tests=insert_utensil", "--videos=none")
    spent_s, _ = surefoot(*bench, "--out", scratch / "arm")
    report("manipulation, one task's 50 episodes", spent_s, "s")
