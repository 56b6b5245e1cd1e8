"""Whole commands, as a user would time them."""

import json
import os
import random
import statistics
import subprocess
import sys
import time
from pathlib import Path

from measuring import report, surefoot

from surefoot.bench.results import Results


def commands(scratch: Path) -> None:
    report(
        "surefoot --help", statistics.median(surefoot("--help")[0] for _ in range(9)), "s", "< 0.3"
    )
    bench = ("bench", "tour", "holosoma", "--seeds=0-19", "--videos=none", "--out")
    one_s, two_s = (surefoot(*bench, scratch / f"j{n}", f"--jobs={n}")[0] for n in (1, 2))
    report("20 tours, two jobs against one", one_s / two_s, "×", "≥ 1.8")
    spent_s, _ = surefoot("bench", "scenarios", "holosoma", "--videos=none", "--out", scratch / "s")
    report("scenarios, 322 runs on all cores", spent_s, "s", "< 120")


def calibration(scratch: Path) -> None:
    command = ("suites", "calibrate", "scenarios", "holosoma", "--json", "--out")
    quick_s, quick = surefoot(*command, scratch / "quick")
    whole_s, whole = surefoot(*command, scratch / "whole", "--whole")
    same = [
        json.loads(quick)["f50_n"][place] == force
        for place, force in json.loads(whole)["f50_n"].items()
    ]
    report("calibration, against whole trials", whole_s / quick_s, "× faster", "≥ 3")
    report(f"calibration, equal forces out of {len(same)}", sum(same), "", "all")


def manipulation(scratch: Path) -> None:
    """The unadapted policy fails this task, so every episode runs to its end."""
    bench = ("bench", "manipulation", "small", "--tests=insert_utensil", "--videos=none")
    spent_s, _ = surefoot(*bench, "--out", scratch / "arm")
    report("manipulation, one task's 50 episodes", spent_s, "s", "< 120")


def _seconds_and_mb(*arguments: object) -> tuple[float, float]:
    began, command = time.perf_counter(), [sys.executable, "-m", "surefoot.cli.main"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([*command, *map(str, arguments)], **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, arguments
    return time.perf_counter() - began, usage.ru_maxrss / 1000


def scale(scratch: Path) -> None:
    """Thirteen labels, with rows that are drawn from 20 real runs."""
    bench = ("bench", "tour", "--videos=none", "--out")
    surefoot(*bench, scratch / "j2", "holosoma", "--seeds=0-19")
    real, draw = list(Results(scratch / "j2")), random.Random(0)
    labels = [f"p{number}" for number in range(13)]
    policies = [f"{label}=holosoma" for label in labels]
    surefoot(*bench, folder := scratch / "large", *policies, "--seeds=0", "--recordings-gb=0")
    for first, end in ((1, 500), (500, 5000)):
        with (folder / "runs.jsonl").open("a", encoding="utf-8") as journal:
            for seed in range(first, end):
                for label in labels:
                    run = draw.choice(real)
                    row = {"policy": label, "case": run.case._replace(seed=seed)}
                    print(run.model_copy(update=row).model_dump_json(), file=journal)
        for name, arguments in {
            "resume": (*bench, folder, *policies, f"--seeds=0-{end - 1}"),
            "compare": ("compare", folder),
            "report": ("report", folder),
        }.items():
            spent_s, size_mb = _seconds_and_mb(*arguments)
            report(f"{name}, {13 * end:,} runs", spent_s, "s", "< 30")
            report(f"{name}, {13 * end:,} runs", size_mb, "MB", "< 1000")
    report("report.html, 65,000 runs", (page := folder / "report.html").stat().st_size / 1e6, "MB")
    began, browser = time.perf_counter(), ["chromium", "--headless", "--no-sandbox"]
    browser += ["--disable-background-networking", f"--screenshot={scratch}/report.png"]
    subprocess.run([*browser, page.as_uri()], capture_output=True, check=True)
    report("report.html, starting Chromium and drawing it", time.perf_counter() - began, "s")
