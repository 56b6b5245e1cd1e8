"""Calibrates a suite's pushes by F50, the force that a reference policy survives half the time."""

import copy
import math
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from ....diagnosis.threshold import find_threshold
from ....diagnosis.trial import WHOLE_RUN, BranchPoint
from ....files.errors import InputError
from ....files.pool import WorkerOptions, map_unordered
from ....policies.policy import load_policy
from ....policies.source import PolicySource
from ....sim.episode import Episode, Setup
from ....sim.random_numbers import fnv1a
from ....sim.robots import RobotSource, load_robot
from ....sim.tasks.script import PHYSICS
from ...campaign.runs import Case
from .definition import ScenarioTests
from .push_tests import calibrated_rows, location_of

_GRID_RATIO = (2.5 / 0.4) ** (1 / 12)  # Thirteen forces from 0.4 to 2.5 times the first guess.
_FORCE_RANGE_N = (5, 50_000)


def calibrated_benchmark(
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


def _sweep(
    suite: ScenarioTests, policy: PolicySource, robot: RobotSource, whole: bool, location: str
) -> dict[str, Any]:
    rows = [row for row in suite.raw_rows if location_of(row) == location]
    settings = suite.settings[rows[0]["id"]]
    repeats: list[BranchPoint] = []
    for repeat in range(settings.repeats):
        # Seeded by the location, so that every force meets the same noise and delay.
        case = Case(rows[0]["id"], fnv1a(settings.seed, location, repeat), repeat)
        plan, floor = suite.plan(case, load_robot(robot))
        setup = Setup(robot=robot, policy=policy.as_data(), task=plan, physics=PHYSICS, floor=floor)
        episode = Episode(setup, load_policy)
        repeats.append(
            BranchPoint(episode, 0 if whole else episode.world.pushes.pending[0].start_s)
        )
    outcomes: dict[float, list[bool]] = {}

    def survival(force_n: float, *, exactly: bool = False) -> float:
        """Unless asked `exactly`, it stops once the side of one half is known."""
        seen = outcomes.setdefault(force_n, [])
        while len(seen) < len(repeats) and (
            exactly or 2 * max(seen.count(True), seen.count(False)) <= len(repeats)
        ):
            seen.append(repeats[len(seen)].survives_push(force_n, WHOLE_RUN if whole else None))
        return sum(seen) / len(seen)

    first_n = 0.4 * float(np.exp(np.mean(np.log([row["events"][0]["force"] for row in rows]))))
    forces_n = _force_ladder(first_n)
    start_n = min(forces_n, key=lambda force_n: abs(force_n - first_n))
    weak_n, strong_n = find_threshold(forces_n, lambda n: survival(n) >= 0.5, start=start_n)
    if weak_n is None or strong_n is None:
        what = "falls without a push" if weak_n is None else "survives any force"
        raise InputError(f"{policy.label} {what} in {location}; choose another reference policy")
    above, below = survival(weak_n, exactly=True), survival(strong_n, exactly=True)
    f50_n = weak_n + (strong_n - weak_n) * (above - 0.5) / (above - below)
    trials = [{"force_n": round(n, 1), "survived": outcomes[n]} for n in sorted(outcomes)]
    return {"location": location, "f50_n": round(f50_n, 1), "trials": trials}


def locations(suite: ScenarioTests) -> list[str]:
    """Returns the push locations of a suite, in its own order."""
    found = [location_of(row) for row in suite.raw_rows if row["id"] in suite.settings]
    if not any(found):
        raise InputError(
            "the suite has no push tests: rows with one push, "
            "in a category whose name starts with push"
        )
    return list(dict.fromkeys(filter(None, found)))


def calibrate(
    suite: ScenarioTests,
    policy: PolicySource,
    robot: RobotSource,
    *,
    processes: int = 1,
    whole: bool = False,
) -> Iterator[dict[str, Any]]:
    """Finds F50 at each push location, and yields each location's trials as it finishes."""
    return map_unordered(
        partial(_sweep, suite, policy, robot, whole),
        locations(suite),
        WorkerOptions(jobs=processes),
    )
