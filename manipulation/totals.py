"""Success by task, the score, and the learnability gate."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..bench.campaign.runs import Run
from ..bench.campaign.statistics import wilson_interval
from ..files.tables import Table
from .spec import GATE

LIMITS = [
    "There is one start pose, so robustness to the robot's start is not measured; nor is visual "
    "robustness, since appearance never varies.",
    "The protocol has no pick_place, stack, push or pull task.",
]


def gate_verdict(successes: int, episodes: int) -> str:
    """Returns whether the gate keeps a task, or finds it too hard or too easy."""
    share = successes / episodes
    return "too hard" if share < GATE[0] else "too easy" if share > GATE[1] else "kept"


def totals(runs: Sequence[Run], operations: Mapping[str, str]) -> dict[str, Any]:
    """Returns one policy's score and its results by task, as JSON data.

    Each task weighs the same. The interval comes from resampling seeds within each task.
    """
    outcomes: dict[str, list[bool]] = {name: [] for name in operations}
    for run in runs:
        outcomes[run.case.test].append(run.completed)
    counts = {name: (sum(some), len(some)) for name, some in outcomes.items() if some}
    successes, episodes = np.array(list(counts.values())).T
    rates = successes / episodes
    resampled = np.random.default_rng(0).binomial(episodes, rates, (10_000, len(rates))) / episodes
    low, high = np.percentile(resampled.mean(axis=1), (2.5, 97.5)).tolist()
    if low == high:  # No task has both outcomes, so resampling sees no doubt.
        low, high = wilson_interval(int(successes.sum()), int(episodes.sum()))
    return {
        "score": float(rates.mean()),
        "standard_error": math.sqrt((rates * (1 - rates) / episodes).sum()) / len(rates),
        "ci95": [low, high],
        "rank_by": [len(rates), float(rates.mean())],
        "tasks": {
            name: {
                "operation": operations[name],
                "successes": count[0],
                "episodes": count[1],
                "ci95": wilson_interval(*count),
                "gate": gate_verdict(*count),
            }
            for name, count in counts.items()
        },
    }


def lost_operations(tasks: Mapping[str, Any], operations: Mapping[str, str]) -> list[str]:
    """Returns the operations of which the gate drops every task."""
    dropped = {name for name, task in tasks.items() if task["gate"] != "kept"}
    alive = {operation for name, operation in operations.items() if name not in dropped}
    return sorted(set(operations.values()) - alive)


def _percent_range(interval: Sequence[float]) -> str:
    return f"{100 * interval[0]:.0f}-{100 * interval[1]:.0f}"


def tables(summary: Mapping[str, Any], names: Sequence[str], notes: list[str]) -> list[Table]:
    """Returns the table of scores and the table by task."""
    policies = summary["policies"]
    rows = [
        [
            p["policy"],
            f"{p['completed']}/{p['runs']}",
            f"{p['score']:.1%} ({_percent_range(p['ci95'])})",
            f"{sum(task['gate'] == 'kept' for task in p['tasks'].values())}/{len(p['tasks'])}",
        ]
        for p in policies
    ]
    columns = ["policy", "successes", "mean of tasks (95%)", "tasks that the gate keeps"]

    def cell(task: Mapping[str, Any] | None) -> str:
        if not task:
            return "-"
        interval = _percent_range(task["ci95"])
        return f"{task['successes']}/{task['episodes']} ({interval}) {task['gate']:8}"

    by_task = [
        [name, *(cell(policy["tasks"].get(name)) for policy in policies)]
        for name in names
        if any(name in policy["tasks"] for policy in policies)
    ]
    gate = (
        f"The gate keeps a task whose success is from {GATE[0]:.0%} to {GATE[1]:.0%}. It is meant "
        "for the reference policy after adaptation. In brackets: Wilson's 95% interval, in %."
    )
    return [
        Table(summary["title"], columns, rows, notes + LIMITS),
        Table("By task", ["task", *(policy["policy"] for policy in policies)], by_task, [gate]),
    ]
