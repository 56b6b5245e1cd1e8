"""What the two quick suites share: their seeds, their scale and their scores."""

import statistics
from collections.abc import Mapping, Sequence
from typing import Any, Self

from ....files.tables import Table
from ....sim.robots import Robot
from ....sim.scaling import RobotScale, scale_for
from ...campaign.campaign import Campaign
from ...campaign.options import SeedOptions
from ...campaign.runs import Run
from ...campaign.scoring import FinishedRun, RunScores, Scoring
from ...campaign.statistics import student_margin
from ...campaign.suite import Suite
from .parts import CALM_MEASURES, PARTS, Part, score_of, scores_of_run, weights_for

DEFAULT_SEEDS = "0-99"
"""A race needs at least 3 / gap seeds, so these can show a gap in score of about 0.05."""
MANY_LEGS_FORCE = 2
"""For its size, a quadruped stands about this many times the push that a humanoid does."""


def scale_of(robot: Robot) -> RobotScale:
    """Returns the factors that fit the runs to a robot."""
    scale = scale_for(robot) or RobotScale()
    factor = 1 if robot.is_humanoid else MANY_LEGS_FORCE
    return scale.model_copy(update={"force": factor * scale.force})


class QuickOptions(SeedOptions):
    """The options of both quick suites."""

    seeds: str | None = DEFAULT_SEEDS
    """The seeds to run, such as 0-499 or 3,7,10-12."""
    prefer: Part | None = None
    """Give one part of the score most of the weight. The stored runs are used again."""


class QuickSuite(Suite):
    """A suite of short runs that begin calmly, and then meet pushes that grow."""

    scale: RobotScale = RobotScale()
    """The factors that fit it to a robot unlike the G1."""
    prefer: Part | None = None
    columns: list[str] = [*PARTS, *CALM_MEASURES]
    """What its runs hold besides their score."""

    def weighted_like(self, other: Suite) -> Self:
        if isinstance(other, QuickSuite):
            return self.model_copy(update={"prefer": other.prefer})
        return self

    def difference_from(self, other: Any) -> str | None:
        if self.columns != other.columns:
            return "the rules have changed (the score has other parts)"
        if self.prefer != other.prefer:
            return f"--prefer differs ({self.prefer or 'none'} and {other.prefer or 'none'})"
        return None if self.scale == other.scale else "the runs were scaled differently"

    def notes(self, campaign: Campaign) -> list[str]:
        if self.scale == RobotScale():
            return []
        name = campaign.robot.file.name
        return [f"The runs were scaled from the G1 to {name}: {self.scale.describe()}."]

    def scoring(self) -> "QuickScoring":
        return QuickScoring(self.columns, self.prefer)


class QuickScoring(Scoring):
    """Scores each run from 0 to 1, for following, for lasting under pushes and for gentleness."""

    merit_name = "score"
    score_heading = "score (95%)"

    def __init__(self, columns: Sequence[str], prefer: Part | None) -> None:
        self.score_columns = ("score", *columns)
        self._prefer: Part | None = prefer
        self.parts = [column for column in columns if column not in CALM_MEASURES]
        self.part_weights = weights_for(prefer) if self.parts == list(PARTS) else {}

    def score(self, finished: FinishedRun) -> RunScores:
        return RunScores(scores_of_run(finished.recorder))

    def merit(self, run: Run) -> float:
        if self._prefer and run.scores:
            return score_of(run.scores, self._prefer)
        return run.scores.get("score", 0.0)

    def columns_of(self, run: Run) -> Mapping[str, Any]:
        return run.scores and run.scores | {"score": self.merit(run)}

    def summarise(self, runs: Sequence[Run]) -> dict[str, Any]:
        scores = [self.merit(run) for run in runs]
        mean, margin = statistics.fmean(scores), student_margin(scores)
        return {
            "score": round(mean, 4),
            "ci95": [round(max(mean - margin, 0), 4), round(min(mean + margin, 1), 4)],
            "rank_by": [mean],
            **{
                part: round(statistics.fmean(run.scores.get(part, 0.0) for run in runs), 4)
                for part in self.parts
            },
        }

    def score_text(self, totals: Mapping[str, Any]) -> str:
        low, high = totals["ci95"]
        return f"{totals['score']:.3f} ({low:.2f}-{high:.2f})"

    def cells(self, totals: Mapping[str, Any]) -> dict[str, str]:
        parts = {part: f"{totals[part]:.2f}" for part in self.parts}
        return {"runs": str(totals["runs"]), self.score_heading: self.score_text(totals), **parts}

    def tables(self, summary: dict[str, Any]) -> list[Table]:
        (table,) = super().tables(summary)
        table.notes.append(self.describe())
        return [table]

    def describe(self) -> str:
        """Says how a run's score follows from its parts."""
        if not self.part_weights:
            return f"A run's score is {' × '.join(self.parts)}."
        shares = ", ".join(f"{part} {weight:.0%}" for part, weight in self.part_weights.items())
        return (
            f"A run's score is the weighted geometric mean of its parts: {shares}. Each goes from "
            "0 to 1, and more is better."
        )
