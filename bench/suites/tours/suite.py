"""The two waypoint tours as suites: one case per seed."""

import re
import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from ....files.errors import InputError
from ....files.tables import Table
from ....sim.model import Physics
from ....sim.robots import Robot
from ....sim.tasks import TaskPlan, tour90
from ....sim.tasks.tour import TourPlan, WaypointTask
from ....sim.tasks.tour90 import Tour90Plan
from ....sim.terrain import Floor
from ...campaign.request import Request
from ...campaign.statistics import wilson_interval
from ...campaign.suite import (
    Case,
    FinishedRun,
    PoliciesAndRobot,
    PolicyLookup,
    Run,
    RunScores,
    Suite,
)
from . import published

if TYPE_CHECKING:
    from ...campaign.results import Results

PUBLISHED_ROBOT = "g1_unitree"
DEFAULT_SEEDS = "0-19"
MAX_SEEDS = 100_000
MIN_COMPLETIONS_FOR_ERRORS = 5


def parse_seeds(text: str) -> list[int]:
    seeds: dict[int, None] = {}
    for part in text.split(","):
        found = re.fullmatch(r"\s*([0-9]{1,10})\s*(?:[-–]\s*([0-9]{1,10})\s*)?", part)
        first, last = (int(found[1]), int(found[2] or found[1])) if found else (1, 0)
        if not first <= last < 2**32:
            raise InputError(
                f"--seeds: cannot read {part.strip()!r}; write rising ranges and single seeds, "
                "such as 0-19 or 3,7,10-12"
            )
        if len(seeds) + last - first >= MAX_SEEDS:
            raise InputError(f"--seeds: more than the limit of {MAX_SEEDS:,} seeds")
        seeds |= dict.fromkeys(range(first, last + 1))
    return sorted(seeds)


class TourSuite(Suite):
    kind: Literal["tour", "tour90"]
    options = ("seeds", "published", "friction", "payload")

    @classmethod
    def open(
        cls, word: str, request: Request, cast: PolicyLookup
    ) -> tuple[Suite, list[Case], PoliciesAndRobot]:
        suite = cls(kind="tour" if word.lower() == "tour" else "tour90")
        cases = suite.cases(DEFAULT_SEEDS if request.seeds is None else request.seeds)
        return suite, cases, cast(PUBLISHED_ROBOT if request.published else None)

    @property
    def name(self) -> str:
        return self.kind

    @property
    def score_columns(self) -> list[str]:
        columns = ["targets", "pos_err_cm", "yaw_err_deg"]
        if self.kind == "tour90":
            columns += ["energy_kj", "vibration_mrads2", "pelvis_speed_mps", "head_speed_mps"]
            for leg in range(tour90.LEGS):
                columns += [f"s{leg}_e_{group}_j" for group in tour90.JOINT_GROUPS]
                columns += [f"s{leg}_v_{group}_krads2" for group in tour90.JOINT_GROUPS]
        return columns

    def cases(self, seeds: str = DEFAULT_SEEDS) -> list[Case]:
        return [Case(self.kind, seed) for seed in parse_seeds(seeds)]

    def physics(self, *, published: bool) -> Physics:
        if not published:
            return Physics(imu_lags=True)
        if self.kind == "tour":
            return Physics(imu_lags=True, step_s=0.001, steadies_gains=False)
        return Physics(imu_lags=True, hull_vertices=8, islands=False, steadies_gains=False)

    def plan(self, case: Case, robot: Robot, store: Path | None = None) -> tuple[TaskPlan, Floor]:
        return (TourPlan if self.kind == "tour" else Tour90Plan)(seed=case.seed or 0), Floor()

    def score(self, finished: FinishedRun) -> RunScores:
        task = finished.recorder.episode.task
        assert isinstance(task, WaypointTask)
        return RunScores(task.scores())

    def summarise(self, runs: Sequence[Run]) -> dict[str, Any]:
        completed = [run for run in runs if run.completed]
        survival_s = [run.survival_s for run in runs]
        share, mean_s = len(completed) / len(runs), statistics.fmean(survival_s)
        scored = [run for run in runs if run.scores.get("targets")]

        def mean(key: str, among: list[Run], weight: str | None = None) -> float | None:
            values = [run.scores[key] or 0 for run in among]
            weights = [run.scores[weight] or 0 for run in among] if weight else None
            return round(statistics.fmean(values, weights), 4) if among else None

        # The longer tour pools its errors over targets; the shorter averages them over runs.
        weight = "targets" if self.kind == "tour" else None
        summary = {
            "score": share,
            "ci95": wilson_interval(len(completed), len(runs)),
            "rank_by": [share, mean_s] if self.kind == "tour" else [mean_s, share],
            "survival_mean_s": round(mean_s, 3),
            "survival_median_s": round(statistics.median(survival_s), 3),
            "survival_worst_s": min(survival_s),
            "pos_err_cm": mean("pos_err_cm", scored, weight),
            "yaw_err_deg": mean("yaw_err_deg", scored, weight),
            "errors_doubtful": len(completed) < MIN_COMPLETIONS_FOR_ERRORS,
        }
        if self.kind == "tour90":
            enough = completed if share >= 0.2 else []
            summary |= {key: mean(key, enough) for key in ("energy_kj", "vibration_mrads2")}
        return summary

    def tables(self, summary: dict[str, Any]) -> list[Table]:
        effort = (
            {"energy_kj": "energy kJ", "vibration_mrads2": "vibration"}
            if self.kind == "tour90"
            else {}
        )
        rows = []
        for policy in summary["policies"]:
            flag = "*" * policy["errors_doubtful"]
            low, high = policy["ci95"]
            rows.append(
                [
                    policy["policy"],
                    f"{policy['completed']}/{policy['runs']}",
                    f"{policy['score']:.0%} ({100 * low:.0f}-{100 * high:.0f})",
                    f"{policy['survival_mean_s']:.1f}",
                    f"{policy['survival_worst_s']:.1f}",
                    *(
                        "-" if policy[k] is None else f"{policy[k]:.1f}{flag}"
                        for k in ("pos_err_cm", "yaw_err_deg")
                    ),
                    *("-" if policy[key] is None else f"{policy[key]:.2f}" for key in effort),
                    policy["licence"],
                ]
            )
        columns = [
            "policy",
            "completed",
            "rate (95%)",
            "survival s",
            "worst s",
            "position cm",
            "yaw °",
        ]
        table = Table(summary["title"], [*columns, *effort.values(), "licence"], rows)
        if any(policy["errors_doubtful"] for policy in summary["policies"]):
            table.notes.append(
                "* Fewer than five completions: falling early flatters these errors."
            )
        return (
            [table, published.agreement_table(summary)]
            if summary.get("published_rows")
            else [table]
        )

    def finish(self, results: "Results", summary: dict[str, Any]) -> None:
        campaign = results.campaign
        as_published = campaign.published and campaign.robot.file.name == PUBLISHED_ROBOT
        if as_published and not campaign.robot.own and not campaign.conditions.describe():
            summary["published_rows"] = published.agreement(
                self.kind, campaign.policies, list(results)
            )
