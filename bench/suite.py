"""What the runner, the result folder and the report need from any suite."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from ..recordings.recorder import Recorder
from ..sim.documents import Schema
from ..sim.files import file_stem
from ..sim.model import Physics
from ..sim.pushes import body_in_words
from ..sim.robot import Robot
from ..sim.tasks import TaskPlan
from ..sim.tasks.task import Outcome
from ..sim.terrain import Floor

if TYPE_CHECKING:
    from .results import Results


class Case(NamedTuple):
    """One task of a suite. Every policy meets the same cases."""

    test: str
    seed: int
    repeat: int | None = None

    def __str__(self) -> str:
        if self.repeat is None:
            return f"{self.test}, seed {self.seed}"
        return f"{self.test}, repeat {self.repeat}"

    @property
    def short(self) -> str:
        return str(self.seed) if self.repeat is None else f"{self.test}#{self.repeat}"

    @property
    def flags(self) -> list[str]:
        """The options that select it on the command line."""
        if self.repeat is None:
            return ["--seed", str(self.seed)]
        return ["--test", self.test, "--repeat", str(self.repeat)]

    @property
    def order(self) -> tuple[str, int]:
        return self.test, self.seed if self.repeat is None else self.repeat


class Blow(Schema):
    """The push that came just before a fall."""

    body: str
    side: str
    force_n: float
    time_s: float

    def describe(self) -> str:
        return f"{self.force_n:.0f} N {self.side} on the {body_in_words(self.body)}"


class Run(Schema):
    policy: str
    case: Case
    outcome: Outcome
    survival_s: float
    scores: dict[str, int | float | None] = {}
    detail: str = ""
    felled_by: Blow | None = None
    final_hash: str = ""
    """Tells whether a run that is simulated again is the same run."""

    @property
    def completed(self) -> bool:
        return self.outcome == "complete"

    @property
    def broke(self) -> bool:
        return self.outcome in ("error", "diverged")

    @property
    def stem(self) -> str:
        return run_stem(self.policy, self.case)


def run_stem(policy: str, case: Case) -> str:
    """Names a run's files. No label or test id can make it leave its folder."""
    which = f"seed{case.seed}" if case.repeat is None else f"{file_stem(case.test)}-r{case.repeat}"
    return f"{file_stem(policy)}-{which}"


@dataclass
class Table:
    """Plain text, for the terminal and the report alike."""

    title: str
    columns: list[str]
    rows: list[list[str]]
    notes: list[str] = field(default_factory=list)


class Suite(Schema):
    """A suite is data, which the result folder keeps, so any of its runs can be made again."""

    @property
    def name(self) -> str:
        raise NotImplementedError

    @property
    def identity(self) -> object:
        """Equal for two suites whose runs may be pooled."""
        return self.name

    @property
    def score_columns(self) -> list[str]:
        raise NotImplementedError

    def physics(self, *, published: bool) -> Physics:
        raise NotImplementedError

    def plan(self, case: Case, robot: Robot) -> tuple[TaskPlan, Floor]:
        raise NotImplementedError

    def check(self, robot: Robot, cases: Sequence[Case]) -> list[str]:
        """Raise if a case cannot run on this robot, and return warnings."""
        return []

    def timeout_s(self, case: Case) -> float:
        """Of wall-clock time for one run."""
        return math.inf

    def score(self, finished: Recorder) -> dict[str, Any]:
        raise NotImplementedError

    def diagnose(self, case: Case, finished: Recorder) -> dict[str, Any] | None:
        """Anything too bulky for a row. It is kept in a file of its own."""
        return None

    def summarise(self, runs: Sequence[Run]) -> dict[str, Any]:
        """One policy's totals. They include `score` (0 to 1), its `ci95`, and `rank_by`."""
        raise NotImplementedError

    def tables(self, summary: dict[str, Any]) -> list[Table]:
        raise NotImplementedError

    def finish(self, results: "Results", summary: dict[str, Any]) -> None:
        """Add to the summary, and write whatever files the suite's upstream format names."""
