"""The base class of suites, and the registry in which they are found.

The least that a suite needs is a name and a task:

    class Sprint(Suite):
        '''Walking straight for five seconds.'''

        kind: str = "sprint"
        speed: float = 1.0
        '''The commanded speed, in m/s.'''

        def task(self, case: Case, robot: Robot) -> Plan:
            return ScriptPlan(duration_s=5, commands=[(0, self.speed, 0, 0)], seed=case.seed)

That gives `surefoot bench sprint POLICY --speed 1.5 --seeds 0-9`, scored by the share of runs that
complete.
"""

import inspect
import math
import statistics
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

from pydantic import ConfigDict, create_model

from ...files.documents import Schema
from ...files.registry import Registry
from ...files.tables import Table
from ...files.user_files import UserFiles
from ...policies.source import PolicySource
from ...recordings.recorder import Recorder
from ...recordings.recording import Recording
from ...sim.control import Role
from ...sim.model import Physics
from ...sim.robots import Robot, RobotSource
from ...sim.tasks.task import Plan
from ...sim.terrain import Floor
from .options import SeedOptions, SuiteOptions, flag_of
from .runs import Case, Journal, Run
from .settings import CampaignSettings
from .statistics import wilson_interval

SUITES: Registry[type["Suite"]] = Registry("suite", "surefoot.suites", "surefoot.bench.suites")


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


class PoliciesAndRobot(NamedTuple):
    """The policies that the user named, and the robot that they run on."""

    policies: list[PolicySource]
    robot: RobotSource


PolicyLookup = Callable[[str | None], PoliciesAndRobot]
"""Finds the policies and the robot that the user named, given the suite's default robot."""


class Suite(Schema):
    """A set of cases and the way to score them. A subclass registers itself by its `kind`.

    Its fields are stored in the result folder, so that any of its runs can be made again. The
    first paragraph of its docstring describes it in `suites list` and in its help.
    """

    model_config = ConfigDict(use_attribute_docstrings=True)

    kind: str
    role: ClassVar[Role] = "walker"
    Options: ClassVar[type[SuiteOptions] | None] = None
    """Its options. Without such a class, they are `--seeds` and the suite's own fields."""
    merit_name: ClassVar[str] = "survival s"
    yields_to_a_folder: ClassVar[bool] = False
    """Users may have had a suite folder of its name before it was added, and that comes first."""
    score_heading: ClassVar[str] = "rate (95%)"

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        if "kind" in inspect.get_annotations(cls):
            SUITES.add(cls.model_fields["kind"].default, cls)

    # From the user's options to cases.

    @classmethod
    def description(cls) -> str:
        """Returns the first paragraph of the class's docstring."""
        return " ".join(inspect.cleandoc(cls.__doc__ or "").partition("\n\n")[0].split())

    @classmethod
    def option_schema(cls) -> type[SuiteOptions]:
        """Returns the class whose fields are the suite's flags and keywords."""
        return cls.Options or _options_from_fields(cls)

    @property
    def options(self) -> list[str]:
        """The names of its options."""
        return list(self.option_schema().model_fields)

    @classmethod
    def open(cls, word: str, options: Any, lookup: PolicyLookup) -> tuple[Self, PoliciesAndRobot]:
        """Makes the suite that the user asked for by `word`, and finds its policies and robot."""
        shared = cls.model_fields.keys() & type(options).model_fields.keys()
        return cls(**{name: getattr(options, name) for name in shared}), lookup(None)

    def chosen_cases(self, options: Any) -> list[Case]:
        """Returns the cases that the options select."""
        return [Case(self.kind, seed) for seed in options.seed_numbers()]

    def runs_on(self, policy: str, case: Case) -> bool:
        """Whether the policy with that label is run on a case."""
        return True

    def check(self, robot: Robot, cases: Sequence[Case]) -> list[str]:
        """Returns warnings about running these cases on a robot, and raises if one cannot run."""
        return []

    # What it is in a result folder.

    @property
    def name(self) -> str:
        """Names the result folder. Suites with different names are never pooled or compared."""
        return self.kind

    @property
    def title(self) -> str:
        """Heads its tables."""
        return self.name

    @property
    def own_files(self) -> list[UserFiles]:
        """The user's files that it reads. The result folder keeps copies."""
        return []

    def difference_from(self, other: Any) -> str | None:
        """Says why its runs cannot be pooled with those of another suite of its name, if so."""
        for name in type(self).model_fields:
            if (ours := getattr(self, name)) != (theirs := getattr(other, name)):
                return f"{flag_of(name)} differs ({ours} and {theirs})"
        return None

    def joined(self, later: Any) -> Self:
        """Returns a suite that can make the runs of both."""
        return later

    # One run.

    def physics(self, *, published: bool) -> Physics:
        """Returns the settings of the simulation."""
        return Physics()

    def task(self, case: Case, robot: Robot) -> Plan:
        """Returns what happens to the robot in one case."""
        raise NotImplementedError

    def floor(self, case: Case) -> Floor:
        """Returns the ground of one case. Default: flat."""
        return Floor()

    def plan(self, case: Case, robot: Robot, store: Path | None = None) -> tuple[Plan, Floor]:
        """Returns the task and floor of one case. `store` holds the copies of `own_files`."""
        return self.task(case, robot), self.floor(case)

    def fitted_to(self, policy: PolicySource, task: Plan) -> Plan:
        """Returns a case's task as one policy gets it."""
        return task

    def timeout_s(self, case: Case) -> float:
        """Returns the wall-clock time after which a run ends as an error."""
        return math.inf

    @property
    def score_columns(self) -> list[str]:
        """The keys of a run's scores that `runs.csv` shows."""
        return []

    def score(self, finished: FinishedRun) -> RunScores:
        """Scores a run that did not break."""
        return RunScores({})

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

    def notes(self, campaign: CampaignSettings) -> list[str]:
        """Returns sentences on how it was fitted to the campaign's robot and policies."""
        return []

    def tables(self, summary: dict[str, Any]) -> list[Table]:
        """Returns the tables of a summary. The first has one row for each policy, in its order."""
        rows = [
            [
                p["policy"],
                f"{p['completed']}/{p['runs']}",
                self.score_text(p),
                f"{p['survival_mean_s']:.1f}",
                f"{p['survival_worst_s']:.1f}",
                p["licence"],
            ]
            for p in summary["policies"]
        ]
        columns = ["policy", "completed", self.score_heading, "survival s", "worst s", "licence"]
        return [Table(summary["title"], columns, rows)]

    def finish(self, campaign: CampaignSettings, journal: Journal, summary: dict[str, Any]) -> None:
        """Adds to the summary, and writes whatever files the suite's upstream format names."""


@cache
def _options_from_fields(suite: type[Suite]) -> type[SuiteOptions]:
    fields: dict[str, Any] = {
        name: (field.annotation, field)
        for name, field in suite.model_fields.items()
        if name != "kind"
    }
    return create_model(f"{suite.__name__}Options", __base__=SeedOptions, **fields)
