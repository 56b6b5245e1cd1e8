"""A campaign: a suite, a robot and some policies. It says how to make every run of a result."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, SerializeAsAny

from ...diagnosis.assumptions import Assumption, merged
from ...files.documents import Schema
from ...files.errors import unknown_name
from ...files.user_files import UserFiles
from ...files.versions import versions
from ...policies.source import PolicySource
from ...sim.conditions import Conditions
from ...sim.episode import Setup
from ...sim.model import Physics
from ...sim.random_numbers import fnv1a
from ...sim.robots import RobotSource, load_robot
from .runs import Case
from .scoring import Scoring
from .suite import SUITES, Suite


class Campaign(Schema):
    """Everything that decides the runs of a result folder, as `campaign.json` stores it."""

    format: Literal[2] = 2
    suite: Annotated[SerializeAsAny[Suite], SUITES.validator()]
    robot: RobotSource
    physics: Physics
    published: bool = False
    conditions: Conditions = Conditions()
    motors: str = "ideal"
    """Which model of the motors the runs use, in words."""
    old_rule: str | None = None
    """For a folder of an earlier format: why the same settings give other runs today."""
    policies: list[PolicySource]
    adapter_files: dict[str, dict[str, str]] = {}
    """By an adapter's label, the hashes of the files and modules that it was seen to use."""
    load_errors: dict[str, str] = {}
    """By label, why an adapter hung or crashed when it was last loaded."""
    warnings: list[str] = []
    assumptions: list[Assumption] = []
    versions: dict[str, str] = Field(default_factory=versions)

    @property
    def labels(self) -> list[str]:
        """The labels of its policies."""
        return [policy.label for policy in self.policies]

    def policy(self, label: str) -> PolicySource:
        """Returns the policy with that label."""
        for policy in self.policies:
            if policy.label == label:
                return policy
        raise unknown_name("policy", label, self.labels)

    @property
    def scoring(self) -> Scoring:
        """How its suite scores runs."""
        return self.suite.scoring()

    @property
    def title(self) -> str:
        """The suite, robot and conditions in one line."""
        parts = [f"{self.suite.title} on {self.robot.file.name}"]
        if "published" in self.suite.option_schema().model_fields:
            parts.append("published settings" if self.published else "makers' wiring")
        parts += self.conditions.describe()
        return ", ".join(parts)

    @property
    def notes(self) -> list[str]:
        """What a reader of its scores should know: which motors it used, and what was scaled."""
        motors = [f"Real motors: {self.motors}."] if self.motors != "ideal" else []
        return motors + self.suite.notes(self)

    @property
    def user_files(self) -> list[UserFiles]:
        """The user's files that its runs read."""
        sources = [self.robot.user_files, *(policy.all_files for policy in self.policies)]
        return [*filter(None, sources), *self.suite.user_files]

    def setup(self, label: str, case: Case, store: Path | None = None) -> Setup:
        """Returns the setup of one run. `store` holds the copies of `user_files`."""
        task, floor = self.suite.plan(case, load_robot(self.robot, store), store)
        policy = self.policy(label)
        return Setup(
            robot=self.robot,
            policy=policy.as_data(),
            task=self.suite.fitted_to(policy, task),
            physics=self.physics,
            floor=floor,
            conditions=self.conditions,
            seed=fnv1a(case.test) if case.seed is None else case.seed,
        )

    def joined(self, later: "Campaign") -> "Campaign":
        """Returns a campaign that can make the runs of both."""
        by_label = {policy.label: policy for policy in self.policies + later.policies}
        changed = [
            f"Runs added later were made with {name} {version}, not {self.versions.get(name)}."
            for name, version in later.versions.items()
            if version != self.versions.get(name)
        ]
        both = {
            "suite": self.suite.joined(later.suite),
            "policies": list(by_label.values()),
            "warnings": list(dict.fromkeys(self.warnings + later.warnings + changed)),
            "assumptions": merged(self.assumptions + later.assumptions),
            "versions": self.versions,
            "adapter_files": self.adapter_files | later.adapter_files,
        }
        return later.model_copy(update=both)

    def difference_from(self, other: "Campaign") -> str | None:
        """Says why the runs of the two cannot be pooled or paired, if they cannot."""
        if self.suite.name != other.suite.name:
            return f"the suite differs ({self.suite.name} and {other.suite.name})"
        if type(self.suite) is not type(other.suite):
            return f"the two suites named {self.suite.name} are of different kinds"
        if difference := self.suite.difference_from(other.suite):
            return difference
        if self.old_rule != other.old_rule:
            return f"the rules have changed ({self.old_rule or other.old_rule} then)"
        if self.published != other.published:
            return "the protocol differs (only one was run with --published)"
        if self.robot.digest != other.robot.digest:
            names = self.robot.file.name, other.robot.file.name
            return (
                "the robot differs "
                f"({' and '.join(names) if names[0] != names[1] else 'its files changed'})"
            )
        ours, theirs = (
            {
                **side.conditions.model_dump(),
                **side.physics.model_dump(),
                "MuJoCo": side.versions["mujoco"],
            }
            for side in (self, other)
        )
        for key in ours:
            if ours[key] != theirs[key]:
                return f"the physics differs ({key} {ours[key]} and {theirs[key]})"
        return None
