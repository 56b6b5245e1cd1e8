"""The base class of suites, and the registry in which they are found.

The least that a suite needs is a `kind` and a `task`. CONTRIBUTING.md has an example.
"""

import inspect
import math
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

from pydantic import ConfigDict, create_model

from ...files.documents import Schema
from ...files.registry import Registry
from ...files.user_files import UserFiles
from ...policies.source import PolicySource
from ...sim.control import Role
from ...sim.model import Physics
from ...sim.robots import Robot, RobotSource
from ...sim.tasks.task import Plan
from ...sim.terrain import Floor
from .options import SeedOptions, SuiteOptions, flag_of
from .runs import Case
from .scoring import Scoring

if TYPE_CHECKING:
    from .campaign import Campaign

SUITES: Registry[type["Suite"]] = Registry("suite", "surefoot.suites", "surefoot.bench.suites")


class PoliciesAndRobot(NamedTuple):
    """The policies that the user named, and the robot that they run on."""

    policies: list[PolicySource]
    robot: RobotSource


PolicyLookup = Callable[[str | None], PoliciesAndRobot]
"""Finds the policies and the robot that the user named, given the suite's default robot."""


class Suite(Schema):
    """A set of cases, each with its task. A subclass registers itself by its `kind`.

    Its fields are stored in the result folder, so that any of its runs can be made again. The
    first paragraph of its docstring describes it in `suites list` and in its help.
    """

    model_config = ConfigDict(use_attribute_docstrings=True)

    kind: str
    role: ClassVar[Role] = "walker"
    Options: ClassVar[type[SuiteOptions] | None] = None
    """Its options. Without such a class, they are `--seeds` and the suite's own fields."""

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

    @classmethod
    def open(cls, name: str, options: Any, lookup: PolicyLookup) -> tuple[Self, PoliciesAndRobot]:
        """Makes the suite that the user asked for by `name`, and finds its policies and robot."""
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
    def user_files(self) -> list[UserFiles]:
        """The user's files that it reads. The result folder keeps copies."""
        return []

    def difference_from(self, other: Any) -> str | None:
        """Says why its runs cannot be pooled with those of another suite of its name, if so."""
        for name in type(self).model_fields:
            if (ours := getattr(self, name)) != (theirs := getattr(other, name)):
                return f"{flag_of(name)} differs ({ours} and {theirs})"
        return None

    def weighted_like(self, other: "Suite") -> Self:
        """Returns the suite with those settings of another that only weigh the stored runs."""
        return self

    def joined(self, later: Any) -> Self:
        """Returns a suite that can make the runs of both."""
        return later

    def notes(self, campaign: "Campaign") -> list[str]:
        """Returns sentences on how it was fitted to the campaign's robot and policies."""
        return []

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
        """Returns the task and floor of one case. `store` holds the copies of `user_files`."""
        return self.task(case, robot), self.floor(case)

    def fitted_to(self, policy: PolicySource, task: Plan) -> Plan:
        """Returns a case's task as one policy gets it."""
        return task

    def timeout_s(self, case: Case) -> float:
        """Returns the wall-clock time after which a run ends as an error."""
        return math.inf

    def scoring(self) -> Scoring:
        """Returns how its runs are scored."""
        return Scoring()


@cache
def _options_from_fields(suite: type[Suite]) -> type[SuiteOptions]:
    fields: dict[str, Any] = {
        name: (field.annotation, field)
        for name, field in suite.model_fields.items()
        if name != "kind"
    }
    return create_model(f"{suite.__name__}Options", __base__=SeedOptions, **fields)
