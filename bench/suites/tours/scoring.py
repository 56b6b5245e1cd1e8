"""The scores of the two waypoint tours."""

import statistics
from collections.abc import Mapping, Sequence
from typing import Any

from ....files.tables import Table
from ....sim.tasks import tour90
from ....sim.tasks.tour import WaypointTask
from ...campaign.campaign import Campaign
from ...campaign.runs import Journal, Run
from ...campaign.scoring import FinishedRun, RunScores, Scoring
from . import published

PUBLISHED_ROBOT = "g1_unitree"
MIN_COMPLETIONS_FOR_ERRORS = 5
MIN_SHARE_FOR_EFFORT = 0.2
_ERRORS = {"pos_err_cm": "position cm", "yaw_err_deg": "yaw °"}
_EFFORT = {"energy_kj": "energy kJ", "vibration_mrads2": "vibration"}
_SPEEDS = ("pelvis_speed_mps", "head_speed_mps")
_BY_LEG = [
    f"s{leg}_{kind}_{group}_{unit}"
    for leg in range(tour90.LEGS)
    for kind, unit in (("e", "j"), ("v", "krads2"))
    for group in tour90.JOINT_GROUPS
]


def _mean(key: str, runs: Sequence[Run], weight: str | None = None) -> float | None:
    values = [run.scores[key] or 0 for run in runs]
    weights = [run.scores[weight] or 0 for run in runs] if weight else None
    return round(statistics.fmean(values, weights), 4) if runs else None


class TourScoring(Scoring):
    """Adds the errors at the waypoints."""

    score_columns = ("targets", *_ERRORS)
    error_weight: str | None = "targets"
    """The score by which a run's errors are weighed in the means."""

    def score(self, finished: FinishedRun) -> RunScores:
        task = finished.recorder.episode.task
        assert isinstance(task, WaypointTask)
        return RunScores(task.scores())

    def summarise(self, runs: Sequence[Run]) -> dict[str, Any]:
        scored = [run for run in runs if run.scores.get("targets")]
        return super().summarise(runs) | {
            **{key: _mean(key, scored, self.error_weight) for key in _ERRORS},
            "errors_doubtful": sum(run.completed for run in runs) < MIN_COMPLETIONS_FOR_ERRORS,
        }

    def cells(self, totals: Mapping[str, Any]) -> dict[str, str]:
        mark = "*" if totals["errors_doubtful"] else ""
        return super().cells(totals) | {
            heading: "-" if totals[key] is None else f"{totals[key]:.1f}{mark}"
            for key, heading in _ERRORS.items()
        }

    def tables(self, summary: dict[str, Any]) -> list[Table]:
        (table,) = super().tables(summary)
        if any(policy["errors_doubtful"] for policy in summary["policies"]):
            table.notes.append(
                "* Fewer than five completions: falling early makes these errors look small."
            )
        if summary.get("published_rows"):
            return [table, published.agreement_table(summary)]
        return [table]

    def finish(self, campaign: Campaign, journal: Journal, summary: dict[str, Any]) -> None:
        as_published = campaign.published and campaign.robot.file.name == PUBLISHED_ROBOT
        if as_published and not campaign.robot.user_files and not campaign.conditions.describe():
            summary["published_rows"] = published.agreement(
                campaign.suite.kind, campaign.policies, list(journal)
            )


class Tour90Scoring(TourScoring):
    """Adds energy and vibration."""

    score_columns = (*TourScoring.score_columns, *_EFFORT, *_SPEEDS, *_BY_LEG)
    error_weight = None

    def summarise(self, runs: Sequence[Run]) -> dict[str, Any]:
        summary = super().summarise(runs)
        enough = summary["score"] >= MIN_SHARE_FOR_EFFORT
        completed = [run for run in runs if run.completed and enough]
        summary["rank_by"].reverse()  # This protocol ranks by mean survival first.
        return summary | {key: _mean(key, completed) for key in _EFFORT}

    def cells(self, totals: Mapping[str, Any]) -> dict[str, str]:
        return super().cells(totals) | {
            heading: "-" if totals[key] is None else f"{totals[key]:.2f}"
            for key, heading in _EFFORT.items()
        }
