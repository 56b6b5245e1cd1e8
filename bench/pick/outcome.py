"""What a race found, as `pick.json` stores it, and as a table."""

from pathlib import Path
from typing import Any, Literal

from ...diagnosis.assumptions import Assumption
from ...diagnosis.finding import Level
from ...files.atomic import write_json
from ...files.documents import Schema
from ...files.errors import error_context
from ...files.paths import InnerPath
from ...files.tables import Table, grouped
from ..campaign.results import ResultFolder
from .rounds import Ending

Status = Literal["best", "tie", "dropped", "failed_check", "unusable"]


class Preflight(Schema):
    """A finalist's report card in brief."""

    level: Level
    summary: str
    report: InnerPath
    """The card's page, from the race's folder."""


class Entry(Schema):
    """What became of one checkpoint."""

    policy: str
    """Its label."""
    step: int | None = None
    """The training step, where its file's name ends in a number."""
    status: Status
    problem: str = ""
    """Why it failed `check`, or cannot be used."""
    same_as: str | None = None
    """The checkpoint that it is identical to, and that was run in its place."""
    runs: int = 0
    score: float | None = None
    """From 0 to 1, over its own runs."""
    ci95: tuple[float, float] | None = None
    score_text: str = "-"
    """The score and its interval as the suite's tables show them."""
    dropped_after: int | None = None
    """The number of cases after which it was dropped."""
    tied_after: int | None = None
    """The number of cases after which it was shown not to beat the leader by the tolerance."""
    evidence: float | None = None
    """Against its being the best. It starts at 1, and a checkpoint is dropped at 20."""
    measures: dict[str, float] = {}
    preflight: Preflight | None = None

    def verdict(self, unit: str) -> str:
        """Returns its status in a few words. `unit` is what the suite's cases are called."""
        if self.same_as:
            return f"same as {self.same_as}"
        if self.status == "tie" and self.tied_after:
            return f"tie after {self.tied_after} {unit}s"
        words = {"dropped": f"dropped after {self.dropped_after} {unit}s"}
        return words.get(self.status, self.status.replace("_", " "))


class Outcome(Schema):
    """The answer of a race, and how it came about."""

    format: Literal[1] = 1
    title: str
    best: list[str]
    """The checkpoint to take, and then those that cannot be told from it."""
    sentence: str
    ending: Ending | None
    """Why the race stopped. None if no checkpoint could enter it."""
    tolerance: float = 0
    """The gain in score that was too small to race on for."""
    unit: Literal["seed", "case"]
    cases_played: int
    cases_possible: int
    runs_made: int
    runs_possible: int
    """Had every usable checkpoint met every case."""
    checkpoints: list[Entry]
    """The best come first."""
    verdicts: dict[str, str]
    """Of those that have runs, in the same order. The summary and `compare` follow it."""
    notes: list[str] = []
    warnings: list[str] = []
    assumptions: list[Assumption] = []

    def write(self, folder: Path) -> None:
        """Writes `pick.json`."""
        with error_context(folder):
            write_json(ResultFolder(folder).race, self.model_dump(mode="json"))

    def as_data(self, folder: Path) -> dict[str, Any]:
        """Returns what `--json` prints."""
        return self.model_dump(mode="json") | {"out": str(folder) if self.ending else None}

    @property
    def effort(self) -> str:
        """Says how many runs the race took."""
        return (
            f"{self.runs_made:,} runs were made, of {self.runs_possible:,} had none been dropped "
            f"({self.runs_made / self.runs_possible:.0%})."
        )

    def table(self) -> Table:
        """Returns a row for each checkpoint that was raced, or stands for one that was."""
        raced = [entry for entry in self.checkpoints if not entry.problem]
        columns = ["checkpoint", "score (95%)", "runs", "verdict", "preflight"]
        rows = [
            [
                entry.policy,
                entry.score_text,
                str(entry.runs),
                entry.verdict(self.unit),
                entry.preflight.level if entry.preflight else "",
            ]
            for entry in raced
        ]
        shown = None if any(entry.preflight for entry in raced) else -1
        notes = [*self.notes, self.effort]
        return Table(self.title, columns[:shown], [row[:shown] for row in rows], notes)

    def left_out(self) -> list[str]:
        """Returns a sentence for each reason why some checkpoints were not raced."""
        groups = grouped(self.checkpoints, lambda entry: (entry.status, entry.problem))
        return [
            f"{', '.join(e.policy for e in entries)} ({status.replace('_', ' ')}): {problem}."
            for (status, problem), entries in groups.items()
            if problem
        ]
