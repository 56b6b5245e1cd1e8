"""Calibrates a suite's pushes by F50, the force that a reference policy survives half the time."""

import copy
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ....diagnosis.jobs import Job, ProgressBar, TrialOptions, open_workers
from ....diagnosis.margins import find_margin
from ....diagnosis.routine import Subject
from ....diagnosis.trial import RECOVERY_S, BranchPoint, StopRule
from ....files.atomic import write_json
from ....files.documents import Schema
from ....files.errors import InputError, Notify
from ....files.paths import file_stem, unused_path
from ....policies.policy import load_policy
from ....sim.episode import Episode, Setup
from ....sim.events import ScalePush
from ....sim.random_numbers import fnv1a
from ....sim.robots import load_robot
from ....sim.tasks.script import PHYSICS
from ...campaign.runs import Case
from . import built_in
from .definition import ScenarioTests
from .folders import write_benchmark, write_rows
from .push_tests import calibrated_rows, location_of
from .sources import open_suite

_GRID_RATIO = (2.5 / 0.4) ** (1 / 12)  # Thirteen forces from 0.4 to 2.5 times the first guess.
_FORCE_RANGE_N = (5, 50_000)


class CalibrateOptions(TrialOptions):
    """The flags of `surefoot suites calibrate`."""

    out: Path | None = None
    """The new suite folder. Default: one under benchmarks/."""
    whole: bool = False
    """Run every trial to its end, for a policy that can get up after a fall."""


class Calibration(Schema):
    """The content of `calibration/sweep.json`."""

    reference: str
    robot: str
    f50_n: dict[str, float]
    """By push location, in the suite's order."""
    sweeps: list[dict[str, Any]]
    """Each location's trials."""


def _calibrated_benchmark(
    suite: ScenarioTests, f50_n: Mapping[str, float], reference: str, robot_family: str
) -> dict[str, Any]:
    """Returns the next version of `benchmark.yaml`, which refers to the tests by their new ids."""
    renamed = {
        row["id"]: [new["id"] for new in calibrated_rows([row], f50_n)] for row in suite.raw_rows
    }
    benchmark = copy.deepcopy(suite.raw_benchmark)
    benchmark["tests"] = [
        selector | ({"id": test} if test else {})
        for selector in benchmark["tests"]
        for test in renamed.get(selector.get("id"), [None])
    ]
    for raw, task in zip(benchmark.get("tasks", []), suite.benchmark.tasks, strict=True):
        if task.scope.id:
            raw["scope"]["id"] = sorted(
                {new for test in task.scope.id for new in renamed.get(test, [test])}
            )
    requires = benchmark["requires"] | {"robot": robot_family}
    return benchmark | {
        "version": suite.benchmark.version + 1,
        "requires": requires,
        "reference_policies": [reference],
    }


def _force_ladder(first_n: float) -> list[float]:
    """Forces 16% apart over the whole range, of which `first_n` is one if it lies within it."""
    lowest, highest = (math.log(bound_n / first_n, _GRID_RATIO) for bound_n in _FORCE_RANGE_N)
    return [first_n * _GRID_RATIO**i for i in range(math.ceil(lowest), math.floor(highest) + 1)]


class _Repeat:
    """One repeat of a push test, which can be run with any force."""

    def __init__(self, setup: Setup, whole: bool) -> None:
        episode = Episode(setup, load_policy)
        self._push = push = episode.world.pushes.pending[0]
        self._start = BranchPoint(episode, 0 if whole else push.start_s)
        recovered_s = push.start_s + push.duration_s + RECOVERY_S
        self._stop = (
            StopRule(down_for_s=math.inf) if whole else StopRule(steady_after_s=recovered_s)
        )

    def survives(self, force_n: float) -> bool:
        change = ScalePush(key=self._push.id, factor=force_n / self._push.force_n)
        return self._start.trial(change, stop=self._stop).survived


def _sweep(subject: Subject, suite: ScenarioTests, location: str, whole: bool) -> dict[str, Any]:
    policy, robot = subject.policy, subject.robot
    rows = [row for row in suite.raw_rows if location_of(row) == location]
    settings = suite.settings[rows[0]["id"]]
    repeats: list[_Repeat] = []
    for repeat in range(settings.repeats):
        # Seeded by the location, so that every force meets the same noise and delay.
        case = Case(rows[0]["id"], fnv1a(settings.seed, location, repeat), repeat)
        plan, floor = suite.plan(case, load_robot(robot))
        setup = Setup(robot=robot, policy=policy.as_data(), task=plan, physics=PHYSICS, floor=floor)
        repeats.append(_Repeat(setup, whole))
    outcomes: dict[float, list[bool]] = {}

    def survival(force_n: float, *, exactly: bool = False) -> float:
        """Unless asked `exactly`, it stops once the side of one half is known."""
        seen = outcomes.setdefault(force_n, [])
        while len(seen) < len(repeats) and (
            exactly or 2 * max(seen.count(True), seen.count(False)) <= len(repeats)
        ):
            seen.append(repeats[len(seen)].survives(force_n))
        return sum(seen) / len(seen)

    first_n = 0.4 * float(np.exp(np.mean(np.log([row["events"][0]["force"] for row in rows]))))
    forces_n = _force_ladder(first_n)
    start_n = min(forces_n, key=lambda force_n: abs(force_n - first_n))
    weak_n, strong_n = find_margin(forces_n, lambda n: survival(n) >= 0.5, start=start_n)
    if weak_n is None or strong_n is None:
        what = "falls without a push" if weak_n is None else "survives any force"
        raise InputError(f"{policy.label} {what} in {location}; choose another reference policy")
    above, below = survival(weak_n, exactly=True), survival(strong_n, exactly=True)
    f50_n = weak_n + (strong_n - weak_n) * (above - 0.5) / (above - below)
    trials = [{"force_n": round(n, 1), "survived": outcomes[n]} for n in sorted(outcomes)]
    return {"location": location, "f50_n": round(f50_n, 1), "trials": trials}


def _locations(suite: ScenarioTests) -> list[str]:
    """Returns the push locations of a suite, in its own order."""
    found = [location_of(row) for row in suite.raw_rows if row["id"] in suite.settings]
    if not any(found):
        raise InputError(
            "the suite has no push tests: rows with one push, "
            "in a category whose name starts with push"
        )
    return list(dict.fromkeys(filter(None, found)))


def calibrate(
    suite_name: str,
    reference: Subject,
    options: CalibrateOptions,
    warn: Notify,
    progress: ProgressBar,
) -> tuple[Calibration, Path]:
    """Finds F50 at each push location. Returns that, and the folder of the new suite."""
    robot, label = load_robot(reference.robot), reference.policy.label
    is_built_in = suite_name.lower() == built_in.NAME
    suite = built_in.uncalibrated(robot) if is_built_in else open_suite(suite_name)
    out = options.out or unused_path(
        Path("benchmarks", f"{file_stem(suite.name)}-{file_stem(label)}")
    )
    if out.exists():
        raise InputError(f"{out} exists already; choose another --out")
    for warning in suite.check(robot, suite.cases()):
        warn(warning)
    locations = _locations(suite)
    jobs = [Job(_sweep, reference, (suite, location, options.whole)) for location in locations]
    with open_workers([reference], options) as pool:
        sweeps = [sweep for _, sweep in progress(pool.map(jobs), len(jobs))]
    sweeps.sort(key=lambda sweep: locations.index(sweep["location"]))
    f50_n = {sweep["location"]: sweep["f50_n"] for sweep in sweeps}
    found = Calibration(
        reference=label, robot=reference.robot.file.name, f50_n=f50_n, sweeps=sweeps
    )
    write_rows(out, calibrated_rows(suite.raw_rows, f50_n))
    write_benchmark(out, _calibrated_benchmark(suite, f50_n, label, reference.robot.family))
    write_json(out / "calibration" / "sweep.json", found.model_dump())
    return found, out
