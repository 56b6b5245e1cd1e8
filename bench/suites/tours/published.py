"""Our tour results beside the published ones.

The figures in upstream/ are those of rhoyn/teleop-walking-benchmark at 11a105f and, for tour90,
rhoyn/teleop-walking-bench at 4ed23c2. The latter gives completions only as whole percentages.
"""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ....files.tables import Table
from ....policies.catalogue import from_catalogue
from ....policies.source import PolicySource
from ...campaign.runs import Run
from ...campaign.statistics import ALPHA, fisher_p, holm

SAME_SURVIVAL_S = 0.1
KNOWN_DIFFERENCES = {
    "tour": (
        "Upstream used decimated meshes and an unstated MuJoCo version; these are the full meshes."
    ),
    "tour90": "Upstream ran MuJoCo Warp on a GPU, with adapters rewritten for this protocol.",
}


def _rows(name: str) -> list[dict[str, str]]:
    with (Path(__file__).parent / "upstream" / name).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def agreement(
    suite: str, policies: Sequence[PolicySource], runs: Sequence[Run]
) -> list[dict[str, Any]]:
    """Returns upstream's row and a verdict, for each policy that ran in upstream's wiring."""
    seeds = {
        (row["policy"], int(row["seed"])): row for row in _rows("tour-seeds.csv") if suite == "tour"
    }
    entries = []
    for row in _rows("totals.csv"):
        digest = from_catalogue(row["policy"], published=True).digest
        for policy in policies:
            ours = [run for run in runs if run.policy == policy.label]
            if row["suite"] != suite or policy.digest != digest or not ours:
                continue
            pairs = [(run, seeds.get((row["policy"], run.case.seed or 0))) for run in ours]
            pairs = [(run, theirs) for run, theirs in pairs if theirs]
            completed = sum(run.completed for run in ours)
            entries.append(
                {
                    "policy": policy.label,
                    "runs": int(row["runs"]),
                    "completed": int(row["completed"]),
                    **{key: float(row[key]) if row[key] else None for key in list(row)[4:]},
                    "p": fisher_p(completed, len(ours), int(row["completed"]), int(row["runs"])),
                    "seeds_compared": len(pairs),
                    "seeds_same_targets": sum(
                        run.scores.get("targets") == int(theirs["targets"]) for run, theirs in pairs
                    ),
                    "seeds_same_survival": sum(
                        abs(run.survival_s - float(theirs["survival_s"])) <= SAME_SURVIVAL_S
                        for run, theirs in pairs
                    ),
                }
            )
    for entry, p_holm in zip(entries, holm([entry["p"] for entry in entries]), strict=True):
        entry |= {"p_holm": p_holm, "agrees": p_holm >= ALPHA}
    return entries


def _pair(key: str, both: Sequence[dict[str, Any]], mark: str = "*") -> str:
    return " | ".join(
        "-" if side[key] is None else f"{side[key]:.1f}{mark if side['completed'] < 5 else ''}"
        for side in both
    )


def agreement_table(summary: dict[str, Any]) -> Table:
    """Returns the table of our figures beside the published ones."""
    ours_by_label = {policy["policy"]: policy for policy in summary["policies"]}
    rows = []
    for theirs in summary["published_rows"]:
        ours = ours_by_label[theirs["policy"]]
        both = (ours, theirs)
        rows.append(
            [
                theirs["policy"],
                " | ".join(f"{side['completed'] / side['runs']:.0%}" for side in both),
                _pair("survival_mean_s", both, mark=""),
                _pair("pos_err_cm", both),
                _pair("yaw_err_deg", both),
                f"{theirs['seeds_same_survival']}/{theirs['seeds_compared']}"
                if theirs["seeds_compared"]
                else "-",
                f"{'agrees' if theirs['agrees'] else 'DIFFERS'} (p {theirs['p_holm']:.2f})",
            ]
        )
    columns = ["policy", "completed", "survival s", "position cm", "yaw °", "same seeds", "verdict"]
    notes = [
        "The verdict is Fisher's exact test on completions, Holm-corrected, at 5%.",
        f"Same seeds: of those that upstream lists, how many end within {SAME_SURVIVAL_S} s of it.",
        KNOWN_DIFFERENCES[summary["suite"]],
    ]
    return Table("Ours | published", columns, rows, notes)
