"""What the runner, the result folder and the report need from any suite."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from ...files.documents import Schema
from ...files.paths import file_stem
from ...files.tables import Table
from ...files.user_files import UserFiles
from ...policies.source import PolicySource
from ...recordings.recorder import Recorder
from ...recordings.recording import Recording
from ...sim.control import Role
from ...sim.model import Physics
from ...sim.pushes import body_in_words
from ...sim.robots import Robot, RobotSource
from ...sim.tasks import TaskPlan
from ...sim.tasks.task import Outcome
from ...sim.terrain import Floor
from .request import Request

if TYPE_CHECKING:
    from .results import Results


class Case(NamedTuple):
    """One task of a suite, which is known by its seed, its repeat, or its test alone."""

    test: str
    seed: int | None = None
    repeat: int | None = None

    @property
    def by_seed(self) -> bool:
        return self.repeat is None and self.seed is not None

    def __str__(self) -> str:
        if self.by_seed:
            return f"{self.test}, seed {self.seed}"
        return self.test if self.repeat is None else f"{self.test}, repeat {self.repeat}"

    @property
    def short(self) -> str:
        if self.by_seed:
            return str(self.seed)
        return self.test if self.repeat is None else f"{self.test}#{self.repeat}"

    @property
    def flags(self) -> list[str]:
        """The options that select it on the command line."""
        if self.by_seed:
            return ["--seed", str(self.seed)]
        return ["--test", self.test, *["--repeat", str(self.repeat)] * (self.repeat is not None)]

    @property
    def order(self) -> tuple[str, int]:
        return self.test, (self.seed if self.repeat is None else self.repeat) or 0


class LastPush(Schema):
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
    scores: dict[str, Any] = {}
    detail: str = ""
    felled_by: LastPush | None = None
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
    repeat = "" if case.repeat is None else f"-r{case.repeat}"
    which = f"seed{case.seed}" if case.by_seed else file_stem(case.test) + repeat
    return f"{file_stem(policy)}-{which}"


class FinishedRun(NamedTuple):
    policy: str
    case: Case
    recorder: Recorder
    wall_s: float


class RunScores(NamedTuple):
    scores: dict[str, Any]
    attachment: bytes = b""
    """What is too large for a row. The suite keeps it in a file."""


class PoliciesAndRobot(NamedTuple):
    policies: list[PolicySource]
    robot: RobotSource


PolicyLookup = Callable[[str | None], PoliciesAndRobot]
"""Finds the policies and the robot that the user named, given the suite's default robot."""


class Suite(Schema):
    """A suite is data, which the result folder keeps, so any of its runs can be made again."""

    role: ClassVar[Role] = "walker"
    options: ClassVar[tuple[str, ...]]
    """The fields of a request that it takes, beyond those that every suite does."""
    merit_name: ClassVar[str] = "survival s"

    @classmethod
    def open(
        cls, word: str, request: Request, cast: PolicyLookup
    ) -> tuple["Suite", list[Case], PoliciesAndRobot]:
        raise NotImplementedError

    @property
    def name(self) -> str:
        raise NotImplementedError

    @property
    def title(self) -> str:
        return self.name

    @property
    def own_files(self) -> list[UserFiles]:
        """What it reads beyond its own fields. The result folder keeps copies."""
        return []

    def difference_from(self, other: "Suite") -> str | None:
        """Why its runs cannot be pooled with those of a suite of the same name and class."""
        return None

    def joined(self, later: "Suite") -> "Suite":
        """One that can make the runs of both."""
        return later

    @property
    def score_columns(self) -> list[str]:
        raise NotImplementedError

    def physics(self, *, published: bool) -> Physics:
        raise NotImplementedError

    def runs_on(self, policy: str, case: Case) -> bool:
        return True

    def plan(self, case: Case, robot: Robot, store: Path | None = None) -> tuple[TaskPlan, Floor]:
        raise NotImplementedError

    def check(self, robot: Robot, cases: Sequence[Case]) -> list[str]:
        """Raise if a case cannot run on this robot, and return warnings."""
        return []

    def timeout_s(self, case: Case) -> float:
        """Of wall-clock time for one run."""
        return math.inf

    def score(self, finished: FinishedRun) -> RunScores:
        raise NotImplementedError

    def keep(self, folder: Path, run: Run, attachment: bytes) -> None:
        """Write the bulk that came with a run's scores."""
        raise NotImplementedError

    def merit(self, run: Run) -> float:
        """What `compare` tests beside completion. More is better."""
        return run.survival_s

    def video_range_s(self, recording: Recording) -> tuple[float, float]:
        """From when to when, in a run that failed."""
        falls = recording.falls() if recording.ending and recording.ending.outcome == "fell" else []
        moment_s = falls[-1].time_s if falls else recording.end_s
        push_s = falls[-1].push.start_s if falls and falls[-1].push else math.inf
        return max(min(moment_s - 3.0, push_s - 0.5), 0), moment_s + 1.2

    def rescore(self, results: "Results") -> list[Run]:
        """Score the runs again from their files. Returns those whose files cannot be read."""
        return []

    def summarise(self, runs: Sequence[Run]) -> dict[str, Any]:
        """One policy's totals. They include `score` (0 to 1), its `ci95`, and `rank_by`."""
        raise NotImplementedError

    def tables(self, summary: dict[str, Any]) -> list[Table]:
        raise NotImplementedError

    def finish(self, results: "Results", summary: dict[str, Any]) -> None:
        """Add to the summary, and write whatever files the suite's upstream format names."""
