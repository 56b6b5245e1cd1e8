"""From runs to leaderboard numbers: each category weighs the same, and so does each of its
tests."""

import math
import statistics
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ....sim.tasks.script import Script
from ...campaign.statistics import Z_95

COLUMNS = {
    "survival_rate@2": "survival_rate_2",
    "survival_time@2": "survival_time_2",
    "survival_rate@1": "survival_rate_1",
    "survival_time@1": "survival_time_1",
}


def rounded(value: float, decimals: int = 4) -> float:
    """Halves round up, as they do upstream."""
    return math.floor(value * 10**decimals + 0.5) / 10**decimals


def metrics_of(task: Script) -> dict[str, float]:
    """Version 1 counts any fall. Version 2 forgives a robot that gets up again."""
    progress, duration_s, arrived = task.progress, task.plan.duration_s, task.miss_m == 0
    never_fell = progress["first_fall_s"] is None
    return {
        "survival_rate_2": int(not progress["down"] and arrived),
        "survival_time_2": min((progress["last_fall_s"] or 0) / duration_s, 1)
        if progress["down"]
        else 1,
        "survival_rate_1": int(never_fell and arrived),
        "survival_time_1": 1 if never_fell else progress["first_fall_s"] / duration_s,
    }


class Tally(NamedTuple):
    """One test's repeats."""

    value: float
    variance: float
    values: Sequence[float]

    @staticmethod
    def of(values: Sequence[float]) -> "Tally":
        # The added 0 and 1 keep a few equal repeats from looking certain.
        return Tally(
            rounded(statistics.fmean(values)), statistics.pvariance([*values, 0.0, 1.0]), values
        )


def aggregate(tests: Mapping[str, Tally]) -> dict[str, Any]:
    """Over tests by id, whose category is the part before the slash."""
    counts = {"tests": len(tests), "cells": sum(len(tally.values) for tally in tests.values())}
    if not tests:
        return {"value": None, "stderr": None, "ci95": None, **counts}
    sizes = Counter(test.partition("/")[0] for test in tests)
    weighed = [
        (1 / (len(sizes) * sizes[test.partition("/")[0]]), tally) for test, tally in tests.items()
    ]
    value = sum(weight * tally.value for weight, tally in weighed)
    stderr = math.sqrt(
        sum(weight**2 * tally.variance / len(tally.values) for weight, tally in weighed)
    )
    interval = [rounded(min(max(value + side * Z_95 * stderr, 0), 1)) for side in (-1, 1)]
    return {"value": rounded(value), "stderr": rounded(stderr), "ci95": interval, **counts}
