"""`report.html` and the push envelope: single files that need no network and run no script."""

import math
import shlex
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...diagnosis import limits
from ...files.atomic import write_text
from ...files.errors import error_context
from ...recordings.measures import MEASURES
from ...sim.pushes import body_in_words
from ..campaign.results import Results
from ..campaign.runs import Run
from . import tables
from .pages import COLOURS, TEMPLATES, folder_in_commands, round_step

MAX_CASES_SHOWN, MAX_RUNS_SHOWN = 1000, 6500


def replay_command(folder: Path, run: Run, *, alone: bool = False) -> str:
    """Returns the command that replays a run's case, with only its policy if `alone`."""
    policy = [f"--policy={run.policy}"] if alone else []
    return shlex.join(["surefoot", "replay", folder.as_posix(), *run.case.flags, *policy])


def _survival_curve(losses_s: Sequence[float], runs: int, end_s: float) -> str:
    """An SVG path in a box of 100 by 100."""
    drops = Counter(round(100 * loss_s / end_s, 1) for loss_s in losses_s)
    path, fallen = "M0 0", 0
    for x, count in sorted(drops.items()):
        fallen += count
        path += f"H{x}V{100 * fallen / runs:.1f}"
    return path + "H100"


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
    folder, campaign = results.folder, results.campaign
    cases = results.cases[: min(MAX_CASES_SHOWN, MAX_RUNS_SHOWN // (len(results.labels) or 1))]
    videos = {path.stem for path in folder.path.glob("videos/*.mp4")}
    policies, end_s, shown = [], 1.0, set(cases)
    for number, totals in enumerate(summary["policies"]):
        runs = results.runs_of(label := totals["policy"])
        end_s = max([end_s, *(r.survival_s for r in runs if r.outcome == "fell" or r.case.by_seed)])
        policies.append(
            {
                **totals,
                "source": campaign.policy(label),
                "colour": COLOURS[number % len(COLOURS)],
                "losses_s": [run.survival_s for run in runs if run.outcome == "fell" or run.broke],
                "fall_counts": _fall_counts(runs),
                "shown": {run.case: run for run in runs if run.case in shown},
                "videos": [run for run in runs if videos and run.stem in videos],
            }
        )
    for policy in policies:
        policy["curve"] = _survival_curve(policy["losses_s"], policy["runs"], end_s)
    step_s = round_step(end_s, 8)
    by_test: dict[str, list[Any]] = {}
    for case in cases:
        by_test.setdefault(case.test, []).append(case)
    pairs = [policy["against_best"] for policy in policies if policy["against_best"]]
    replayed = folder_in_commands(folder.path)
    page = TEMPLATES.get_template("report.html.jinja").render(
        summary=summary,
        opening=opening,
        campaign=campaign,
        tables=[
            *tables.score_tables(campaign.scoring, summary),
            *[tables.pairs_table({"merit": campaign.scoring.merit_name}, pairs)] * bool(pairs),
            *tables.measures_table(summary, list(MEASURES)),
        ],
        in_own_folder=not replayed.parts,
        policies=policies,
        cases=cases,
        by_test=by_test,
        case_count=len(results.cases),
        times_s=[i * step_s for i in range(int(end_s / step_s) + 1)],
        end_s=end_s,
        command=lambda run: replay_command(replayed, run, alone=True),
    )
    with error_context(folder.path):
        write_text(path := folder.path / "report.html", page)
    return path


def write_envelope(found: Sequence[dict[str, Any]], path: Path) -> None:
    """Draws the push envelope: a polar plot for each gait, with the robot facing up."""
    strongest = max(
        side["best"] or 0
        for policy in found
        for around in policy["push_n"].values()
        for side in around
    )
    step_n = round_step(max(strongest, 10), 4)
    rings_n = [step_n * (i + 1) for i in range(math.ceil(max(strongest, 10) / step_n))]

    def points(around: Sequence[dict[str, Any]], key: str) -> str:
        polar = [
            (160 * (side[key] or 0) / rings_n[-1], math.radians(side["direction_deg"]))
            for side in around
        ]
        return " ".join(
            f"{-radius * math.sin(angle):.1f},{-radius * math.cos(angle):.1f}"
            for radius, angle in polar
        )

    page = TEMPLATES.get_template("envelope.svg.jinja").render(
        policies=found,
        gaits=limits.GAITS,
        push_s=limits.PUSH_S,
        rings_n=rings_n,
        points=points,
        colours=COLOURS,
    )
    with error_context(path):
        write_text(path, page)
