"""The metrics of a run, and their totals. Each category weighs the same, as does each test."""

import math
import statistics
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ....sim.tasks.script import Script
from ...campaign.statistics import Z_95

MENLO_COLUMNS = {
    "survival_rate@2": "survival_rate_2",
    "survival_time@2": "survival_time_2",
    "survival_rate@1": "survival_rate_1",
    "survival_time@1": "survival_time_1",
}
PASS_RATE = "pass_rate@1"
"""Surefoot's own metric: `survival_rate@2`, and enough progress along the commands."""
COLUMNS = MENLO_COLUMNS | {PASS_RATE: "pass_rate_1"}
LEAST_PROGRESS = 0.25
"""Policies that only stand reach about 0, and the slowest that really walk about 0.37."""


def rounded(value: float) -> float:
    """Rounds to four decimals with halves going up, as upstream does."""
    return math.floor(value * 10**4 + 0.5) / 10**4


def metrics_of(task: Script) -> dict[str, float]:
    """Returns Menlo's metrics. Version 1 counts any fall, and version 2 forgives getting up."""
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


def progress_shares(
    velocity: np.ndarray, asked: np.ndarray, sent: np.ndarray
) -> dict[str, float | None]:
    """Returns how much of the commanded walking and turning a run achieved, where 1 is all.

    The arrays have a row of vx, vy and wz for each tick: as measured in the heading frame, as the
    test asks, and as sent after clamping to the policy's range. A share is the motion along the
    sent command over that command's size, or None if the test asks for no such motion.
    """
    shares: dict[str, float | None] = {}
    for name, axes in (("walk_progress", slice(0, 2)), ("turn_progress", slice(2, 3))):
        sizes = np.linalg.norm(sent[:, axes], axis=1)
        along = (velocity[:, axes] * sent[:, axes]).sum(axis=1)[sizes > 0] / sizes[sizes > 0]
        share = round(float(along.sum() / sizes.sum()), 3) if sizes.any() else 0.0
        shares[name] = share if asked[:, axes].any() else None
    return shares


def progress_shortfall(shares: Mapping[str, float | None]) -> str:
    """Says in which way a run made too little progress, or nothing if it made enough."""
    for name, verb in (("walk_progress", "walked"), ("turn_progress", "turned")):
        if (share := shares[name]) is not None and share < LEAST_PROGRESS:
            return f"{verb} only {max(share, 0):.0%} of what was commanded"
    return ""


class Tally(NamedTuple):
    """The mean and variance of one test's repeats."""

    value: float
    variance: float
    values: Sequence[float]

    @staticmethod
    def of(values: Sequence[float]) -> "Tally":
        """Tallies the values of one test's repeats."""
        # The added 0 and 1 keep a few equal repeats from looking certain.
        padded = [*values, 0.0, 1.0]
        centre = sum(padded) / len(padded)
        # Not statistics.pvariance, whose exact fractions would take most of a large report's time.
        variance = sum((value - centre) ** 2 for value in padded) / len(padded)
        return Tally(rounded(statistics.fmean(values)), variance, values)


def aggregate(tests: Mapping[str, Tally]) -> dict[str, Any]:
    """Returns the weighted mean and interval of tests, by ids of the form `category/name`."""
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
