"""What the two quick suites share: their seeds, their scale and their scores."""

import math
import statistics
from collections.abc import Mapping, Sequence
from typing import Any

from ....files.tables import Table
from ....sim.robots import Robot
from ....sim.scaling import RobotScale, scale_for
from ....sim.tasks.growing_pushes import PushedTracking, PushedWalk
from ...campaign.campaign import Campaign
from ...campaign.options import SeedOptions
from ...campaign.runs import Run
from ...campaign.scoring import FinishedRun, RunScores, Scoring
from ...campaign.statistics import ALPHA
from ...campaign.suite import Suite

DEFAULT_SEEDS = "0-99"
"""A race needs at least 3 / gap seeds, so these can show a gap in score of about 0.05."""
MANY_LEGS_FORCE = 2
"""For its size, a quadruped stands about this many times the push that a humanoid does."""
_PARTS = ("following", "lasted")


def scale_of(robot: Robot) -> RobotScale:
    """Returns the factors that fit the runs to a robot."""
    scale = scale_for(robot) or RobotScale()
    factor = 1 if robot.is_humanoid else MANY_LEGS_FORCE
    return scale.model_copy(update={"force": factor * scale.force})


class QuickOptions(SeedOptions):
    """The options of both quick suites."""

    seeds: str | None = DEFAULT_SEEDS
    """The seeds to run, such as 0-499 or 3,7,10-12."""


class QuickSuite(Suite):
    """A suite of short runs under pushes that grow."""

    scale: RobotScale = RobotScale()
    """The factors that fit it to a robot unlike the G1."""

    def notes(self, campaign: Campaign) -> list[str]:
        if self.scale == RobotScale():
            return []
        name = campaign.robot.file.name
        return [f"The runs were scaled from the G1 to {name}: {self.scale.describe()}."]

    def scoring(self) -> Scoring:
        return QuickScoring()


class QuickScoring(Scoring):
    """Scores each run from 0 to 1, for following and for lasting under pushes."""

    merit_name = "score"
    score_heading = "score (95%)"
    score_columns = ("score", *_PARTS)

    def score(self, finished: FinishedRun) -> RunScores:
        task = finished.recorder.episode.task
        assert isinstance(task, PushedWalk | PushedTracking)
        return RunScores(task.scores())

    def merit(self, run: Run) -> float:
        return run.scores.get("score", 0.0)

    def summarise(self, runs: Sequence[Run]) -> dict[str, Any]:
        scores = [self.merit(run) for run in runs]
        mean, margin = statistics.fmean(scores), _margin(scores)
        return {
            "score": round(mean, 4),
            "ci95": [round(max(mean - margin, 0), 4), round(min(mean + margin, 1), 4)],
            "rank_by": [mean],
            **{
                part: round(statistics.fmean(run.scores.get(part, 0.0) for run in runs), 4)
                for part in _PARTS
            },
        }

    def score_text(self, totals: Mapping[str, Any]) -> str:
        low, high = totals["ci95"]
        return f"{totals['score']:.3f} ({low:.2f}-{high:.2f})"

    def cells(self, totals: Mapping[str, Any]) -> dict[str, str]:
        parts = {part: f"{totals[part]:.2f}" for part in _PARTS}
        return {"runs": str(totals["runs"]), self.score_heading: self.score_text(totals), **parts}

    def tables(self, summary: dict[str, Any]) -> list[Table]:
        (table,) = super().tables(summary)
        table.notes.append(
            "A run's score is how well the robot followed, times how long it lasted. The pushes "
            "grow until nearly every robot falls."
        )
        return [table]


def _margin(scores: Sequence[float]) -> float:
    """Half the width of Student's interval for the mean."""
    if len(scores) < 2:
        return 1.0
    from scipy.special import stdtrit

    error = statistics.stdev(scores) / math.sqrt(len(scores))
    return float(stdtrit(len(scores) - 1, 1 - ALPHA / 2)) * error
