"""A result folder's `report.html`: one file that needs no network and runs no script."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...files.atomic import write_text
from ...files.tables import grouped
from ...recordings.measures import MEASURES
from ...sim.pushes import body_in_words
from ..campaign.results import Results
from ..campaign.runs import Run
from . import tables
from .chart import Chart
from .pages import REPORT, colour_of, folder_in_commands, render, replay_command

MAX_CASES_SHOWN, MAX_RUNS_SHOWN = 1000, 6500


def _survival_chart(policies: Sequence[dict[str, Any]], end_s: float) -> Chart:
    chart = Chart(
        "Share of runs that have not fallen", (860, 310), (0, end_s), (0, 1), (10, 20, 24, 44)
    )
    chart.columns = "time_s", "share_standing"
    chart.x_axis(8, "{:g} s")
    chart.y_axis(4, "{:.0%}")
    for policy in policies:
        # Falls within a pixel of each other make one step, to keep the page light.
        drops = grouped(sorted(policy["losses_s"]), lambda loss_s: round(loss_s / end_s, 3))
        times_s = [0, *(losses_s[-1] for losses_s in drops.values()), end_s]
        standing = 1 - np.cumsum([0, *map(len, drops.values())]) / policy["runs"]
        steps = np.repeat(times_s, 2)[1:-1], np.repeat(standing, 2)
        chart.line("series", *steps, policy["colour"], policy["policy"])
    return chart


def _fall_counts(runs: Sequence[Run]) -> dict[str, Any]:
    falls = [run for run in runs if run.outcome == "fell"]
    pushes = [run.felled_by for run in falls if run.felled_by]
    forces = sorted(push.force_n for push in pushes)
    return {
        "falls": len(falls),
        "by_push": len(pushes),
        "untested": sum(run.cause is None for run in falls),
        "bodies": Counter(body_in_words(push.body) for push in pushes).most_common(3),
        "sides": Counter(push.side for push in pushes).most_common(3),
        "forces": (forces[0], forces[len(forces) // 2], forces[-1]) if forces else None,
    }


def write_report(results: Results, summary: dict[str, Any], opening: str = "") -> Path:
    """Writes `report.html` into the result folder, and returns its path.

    `opening` is HTML, already escaped, that goes above the leaderboard.
    """
    results = results.as_decided()
    folder, campaign = results.folder, results.campaign
    cases = results.cases[: min(MAX_CASES_SHOWN, MAX_RUNS_SHOWN // (len(results.labels) or 1))]
    videos = {path.stem for path in folder.path.glob("videos/*.mp4")}
    policies, end_s, shown = [], 1.0, set(cases)
    for totals in summary["policies"]:
        runs = results.runs_of(label := totals["policy"])
        end_s = max([end_s, *(r.survival_s for r in runs if r.outcome == "fell" or r.case.by_seed)])
        policies.append(
            {
                **totals,
                "source": campaign.policy(label),
                "colour": colour_of(campaign.labels.index(label)),
                "losses_s": [run.survival_s for run in runs if run.outcome == "fell" or run.broke],
                "fall_counts": _fall_counts(runs),
                "shown": {run.case: run for run in runs if run.case in shown},
                "videos": [run for run in runs if videos and run.stem in videos],
            }
        )
    pairs = [policy["against_best"] for policy in policies if policy["against_best"]]
    replayed = folder_in_commands(folder.path)
    shown_tables = tables.score_tables(campaign.scoring, summary)
    if pairs:
        shown_tables.append(tables.pairs_table({"merit": campaign.scoring.merit_name}, pairs))
    page = render(
        "report.html",
        summary=summary,
        opening=opening,
        campaign=campaign,
        tables=shown_tables + tables.measures_table(summary, list(MEASURES)),
        in_own_folder=not replayed.parts,
        policies=policies,
        cases=cases,
        by_test=grouped(cases, lambda case: case.test),
        case_count=len(results.cases),
        survival=_survival_chart(policies, end_s),
        command=lambda run: replay_command(replayed, run.case, run.policy),
    )
    write_text(path := folder.path / REPORT, page)
    return path
