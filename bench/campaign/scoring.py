"""How a suite scores one run, and sums up many."""

import math
import statistics
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ...files.tables import Table
from ...recordings.recorder import Recorder
from ...recordings.recording import Recording
from .runs import Case, Journal, Run
from .statistics import wilson_interval

if TYPE_CHECKING:
    from .campaign import Campaign


class FinishedRun(NamedTuple):
    """An episode that has ended, as a suite gets it for scoring."""

    policy: str
    case: Case
    recorder: Recorder
    wall_s: float


class RunScores(NamedTuple):
    """What a suite makes of one finished run."""

    scores: dict[str, Any]
    attachment: bytes = b""
    """What is too large for a row. The suite keeps it in a file."""
    shortfall: str = ""
    """Why a run that its task calls complete has failed all the same."""


class Scoring:
    """Scores a policy by the share of its runs that complete. A suite may have a subclass."""

    merit_name = "survival s"
    score_heading = "rate (95%)"
    score_columns: Sequence[str] = ()
    """The keys of a run's scores that `runs.csv` shows."""

    # One run.

    def score(self, finished: FinishedRun) -> RunScores:
        """Scores a run that did not break."""
        return RunScores({})

    def columns_of(self, run: Run) -> Mapping[str, Any]:
        """Returns a run's values of `score_columns`."""
        return run.scores

    def keep(self, folder: Path, run: Run, attachment: bytes) -> None:
        """Writes the attachment that came with a run's scores into the result folder."""
        raise NotImplementedError

    def video_range_s(self, recording: Recording) -> tuple[float, float]:
        """Returns the start and end of the part of a failed run that is worth filming."""
        falls = recording.falls() if recording.ending and recording.ending.outcome == "fell" else []
        moment_s = falls[-1].time_s if falls else recording.end_s
        push_s = falls[-1].push.start_s if falls and falls[-1].push else math.inf
        return max(min(moment_s - 3.0, push_s - 0.5), 0), moment_s + 1.2

    # Many runs.

    def merit(self, run: Run) -> float:
        """Returns the number that `compare` tests beside completion. More is better."""
        return run.survival_s

    def weights(self, cases: Sequence[Case]) -> list[float]:
        """Returns how much the completion of each case counts in the score, in any unit."""
        return [1.0] * len(cases)

    def rescore(self, journal: Journal) -> list[Run]:
        """Scores the runs again from their files, and returns those whose files cannot be read."""
        return []

    def runs_to_redo(self, options: Any, journal: Journal) -> list[Run]:
        """Returns the stored runs that the options ask to be made again."""
        return [run for run in journal if run.outcome == "error"] if options.retry_errors else []

    def summarise(self, runs: Sequence[Run]) -> dict[str, Any]:
        """Returns one policy's totals, with `score` (0 to 1), its `ci95`, and `rank_by`."""
        completed, survival_s = sum(run.completed for run in runs), [r.survival_s for r in runs]
        share, mean_s = completed / len(runs), statistics.fmean(survival_s)
        return {
            "score": share,
            "ci95": wilson_interval(completed, len(runs)),
            "rank_by": [share, mean_s],
            "survival_mean_s": round(mean_s, 3),
            "survival_median_s": round(statistics.median(survival_s), 3),
            "survival_worst_s": min(survival_s),
        }

    def score_text(self, totals: Mapping[str, Any]) -> str:
        """Returns the `score` and `ci95` of some totals, as every table shows them."""
        low, high = totals["ci95"]
        return f"{totals['score']:.0%} ({100 * low:.0f}-{100 * high:.0f})"

    def cells(self, totals: Mapping[str, Any]) -> dict[str, str]:
        """Returns what the first table shows of one policy's totals, by heading."""
        return {
            "completed": f"{totals['completed']}/{totals['runs']}",
            self.score_heading: self.score_text(totals),
            "survival s": f"{totals['survival_mean_s']:.1f}",
            "worst s": f"{totals['survival_worst_s']:.1f}",
        }

    def tables(self, summary: dict[str, Any]) -> list[Table]:
        """Returns the tables of a summary. The first has one row for each policy, in its order."""
        policies = summary["policies"]
        columns = ["policy", *self.cells(policies[0]), "licence"]
        rows = [[p["policy"], *self.cells(p).values(), p["licence"]] for p in policies]
        return [Table(summary["title"], columns, rows)]

    def finish(self, campaign: "Campaign", journal: Journal, summary: dict[str, Any]) -> None:
        """Adds to the summary, and writes whatever files the suite's upstream format names."""
