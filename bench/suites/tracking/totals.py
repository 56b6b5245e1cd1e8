"""One policy's means by split, the primary score, and their tables."""

import csv
import math
import statistics
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ....files.tables import Table
from ...campaign.statistics import Z_95
from .clips import OWN
from .metrics import METRICS, ROOT_CONVENTION, ROOT_METRICS

PRIMARY = ("locomotion", "manipulation")
_ON_THE_SPOT = ("manipulation", "ground", "dance", OWN)  # The protocol gives them no root error.
RETURN = "normalized_tracking_return"
_SHOWN = {
    "return": (RETURN, 1, ".3f"),
    "progress %": ("progress", 100, ".1f"),
    "body mm": ("local_body_tracking_error", 1000, ".1f"),
    "body rad": ("local_body_orientation_error", 1, ".3f"),
    "wrist mm": ("wrist_tracking_error", 1000, ".1f"),
    "wrist rad": ("wrist_orientation_error", 1, ".3f"),
    "root m": ("root_final_error_norm", 1, ".3f"),
}


def counted(scores: Mapping[str, Any]) -> dict[str, Any]:
    """Returns a run's scores as they count in the means.

    A run that broke made no progress and earned nothing, and has no errors to average. A root
    error under another convention is left out.
    """
    nothing = {"progress": 0.0, RETURN: 0.0, "mean_tracking_reward": 0.0}
    comparable = scores.get("root_error_convention") == ROOT_CONVENTION
    return nothing | {k: v for k, v in scores.items() if comparable or not k.startswith("root_")}


def _mean(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return statistics.fmean(known) if known else None


def totals(by_split: Mapping[str, Sequence[Mapping[str, Any]]]) -> dict[str, Any]:
    """Returns one policy's means. `score` is the primary return as a share of 2, its most."""
    splits = {
        split: {"clips": len(rows)} | {m: _mean([row.get(m) for row in rows]) for m in METRICS}
        for split, rows in by_split.items()
    }
    basis = [split for split in PRIMARY if split in splits] or list(splits)
    primary = {metric: _mean([splits[split][metric] for split in basis]) for metric in METRICS}
    travelling = [splits[split] for split in basis if split not in _ON_THE_SPOT]
    primary |= {metric: _mean([means[metric] for means in travelling]) for metric in ROOT_METRICS}
    returns = [[row[RETURN] for row in by_split[split]] for split in basis]
    variance = sum(statistics.variance(some) / len(some) for some in returns if len(some) > 1)
    score, margin = (primary[RETURN] or 0) / 2, Z_95 * math.sqrt(variance) / len(basis) / 2
    if all(len(some) == 1 for some in returns):
        margin = 1  # Single clips say nothing of the spread.
    return {
        "score": score,
        "ci95": [max(score - margin, 0), min(score + margin, 1)],
        "rank_by": [basis != [OWN], score],
        "primary_splits": basis,
        "primary": primary,
        "splits": splits,
        "root_error_convention": ROOT_CONVENTION,
    }


def ranked(by_split: Mapping[str, Sequence[Mapping[str, Any]]]) -> list[dict[str, Any]]:
    """Returns each policy's totals, best first, from rows of `tracking_metrics.csv`."""
    policies = []
    for label in dict.fromkeys(row["policy"] for rows in by_split.values() for row in rows):
        own = {s: [row for row in rows if row["policy"] == label] for s, rows in by_split.items()}
        ended = [row["terminated"] for rows in own.values() for row in rows]
        counts = {"policy": label, "runs": len(ended), "completed": ended.count(0)}
        policies.append(counts | totals({split: rows for split, rows in own.items() if rows}))
    return sorted(policies, key=lambda policy: policy.pop("rank_by"), reverse=True)


def _cells(means: Mapping[str, Any], *, with_root: bool = True) -> list[str]:
    return [
        "-"
        if means.get(metric) is None or (metric in ROOT_METRICS and not with_root)
        else format(scale * means[metric], style)
        for metric, scale, style in _SHOWN.values()
    ]


def leaderboard() -> Table:
    """Returns the table that MotionDecode publishes."""
    path = Path(__file__).with_name("leaderboard.csv")
    columns, *rows = csv.reader(path.read_text(encoding="utf-8").splitlines())
    note = "As of September 2026. Its TWIST2 is our twist2."
    return Table("Returns that MotionDecode's leaderboard publishes", columns, rows, [note])


def tables(title: str, policies: Sequence[Mapping[str, Any]], notes: Sequence[str]) -> list[Table]:
    """Returns the table of primary scores and, if there are several splits, that by split."""
    overall = Table(
        title,
        ["policy", "over", "completed", *_SHOWN],
        [
            [
                p["policy"],
                "its own clip" if p["primary_splits"] == [OWN] else " + ".join(p["primary_splits"]),
                f"{p['completed']}/{p['runs']}",
                *_cells(p["primary"]),
            ]
            for p in policies
        ],
        [
            'Return is out of 2. It and the errors cover only the splits under "over", which weigh '
            "the same; completions count every split.",
            *notes,
        ],
    )
    rows = [
        [
            p["policy"],
            split,
            str(means["clips"]),
            *_cells(means, with_root=split not in _ON_THE_SPOT),
        ]
        for p in policies
        for split, means in p["splits"].items()
    ]
    by_split = Table("By split", ["policy", "split", "clips", *_SHOWN], rows)
    return [overall, by_split] if len(rows) > len(policies) else [overall]
