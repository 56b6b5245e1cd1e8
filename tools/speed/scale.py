"""Each suite's commands on a folder of 65,000 runs, which are copies of a few real ones."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from unittest import mock

import numpy as np
from measuring import report

from surefoot.bench.campaign.runs import RunKey
from surefoot.bench.campaign.simulation import RunResult
from surefoot.cli.main import main
from surefoot.files.pool import LocalPool
from surefoot.sim.robots import find_robot, load_robot


def _copies(pool: LocalPool, jobs: Iterable[RunKey]) -> Iterator[RunResult]:
    """Stands in for the workers. Everything that the parent does is real."""
    real: dict[object, RunResult] = {}
    for number, (label, case) in enumerate(jobs):
        if (kind := case.test if case.repeat is not None else number % 20) not in real:
            real[kind] = pool._work((label, case))
        names = {"policy": label, "case": case}
        yield real[kind]._replace(run=real[kind].run.model_copy(update=names))


def _seconds_and_mb(*arguments: object) -> tuple[float, float]:
    began, command = time.perf_counter(), [sys.executable, "-P", "-m", "surefoot.cli.main"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([*command, *map(str, arguments)], **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, arguments
    return time.perf_counter() - began, usage.ru_maxrss / 1000


def _measure(scratch: Path, suite: str, policy: str, labels: int, *options: str) -> None:
    folder = scratch / f"large-{suite}"
    bench = ["bench", suite, *(f"p{number}={policy}" for number in range(labels)), *options]
    bench += ["--videos=none", "--recordings-gb=0", f"--out={folder}"]
    # In a process of its own, or its memory would count towards that of each command below.
    subprocess.run([sys.executable, __file__, *bench], capture_output=True, check=True)
    commands = {"resume": bench, "compare": ["compare", folder], "report": ["report", folder]}
    for name, arguments in commands.items():
        spent_s, size_mb = _seconds_and_mb(*arguments)
        report(f"{suite}, 65,000 runs: {name}", spent_s, "s")
        report(f"{suite}, 65,000 runs: {name}", size_mb, "MB")
    report(f"{suite}: report.html", (page := folder / "report.html").stat().st_size / 1e6, "MB")
    began, browser = time.perf_counter(), ["chromium", "--headless", "--no-sandbox"]
    browser += ["--disable-background-networking", f"--screenshot={scratch}/report.png"]
    subprocess.run([*browser, page.as_uri()], capture_output=True, check=True)
    report(f"{suite}: starting Chromium and drawing it", time.perf_counter() - began, "s")
    shutil.rmtree(folder)


def large_tour(scratch: Path) -> None:
    _measure(scratch, "tour", "holosoma", 13, "--seeds=0-4999")


def large_scenarios(scratch: Path) -> None:
    _measure(scratch, "scenarios", "holosoma", 13, "--repeats=77")


def large_tracking(scratch: Path) -> None:
    """5,000 different clips of standing for 2 s."""
    robot = load_robot(find_robot("g1"))
    (clips := scratch / "clips").mkdir()
    for number in range(5000):
        pose = np.r_[number / 1000, 0, robot.file.start_height_m, 1, 0, 0, 0, robot.stance]
        np.savez(clips / f"{number}.npz", qpos=np.tile(pose, (100, 1)), fps=50)
    _measure(scratch, "tracking", "wbc", 13, f"--motions={clips}")


def large_manipulation(scratch: Path) -> None:
    _measure(scratch, "manipulation", "expert", 65)


if __name__ == "__main__":
    with mock.patch.object(LocalPool, "map", _copies):
        sys.exit(main(sys.argv[1:]))
