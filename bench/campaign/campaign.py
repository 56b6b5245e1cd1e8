"""A campaign: a suite, a robot and some policies. It says how to make every run of a result."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, SerializeAsAny

from ...files.documents import Schema, by_kind
from ...files.errors import unknown_name
from ...files.user_files import UserFiles
from ...policies.source import PolicySource
from ...recordings.recording import versions
from ...sim.episode import Setup
from ...sim.model import Physics
from ...sim.robots import RobotSource, load_robot
from .suite import Case, Suite

SUITES = {
    "tour": "surefoot.bench.suites.tours.suite:TourSuite",
    "tour90": "surefoot.bench.suites.tours.suite:TourSuite",
    "scenarios": "surefoot.bench.suites.scenarios.suite:ScenarioSuite",
    "tracking": "surefoot.bench.suites.tracking.suite:TrackingSuite",
    "manipulation": "surefoot.manipulation.suite:ManipulationSuite",
}


class Conditions(Schema):
    """Hardships laid on top of a suite."""

    delay_ms: float = Field(default=0, ge=0, le=1000)
    friction: float | None = Field(default=None, gt=0, le=10)
    payload_kg: float = Field(default=0, ge=0, le=1000)

    def describe(self) -> list[str]:
        phrases = {
            f"{self.delay_ms:g} ms delay": self.delay_ms,
            f"friction {self.friction or 0:g}": self.friction,
            f"{self.payload_kg:g} kg payload": self.payload_kg,
        }
        return [phrase for phrase, value in phrases.items() if value]


class Campaign(Schema):
    format: Literal[1] = 1
    suite: Annotated[SerializeAsAny[Suite], by_kind(SUITES)]
    robot: RobotSource
    physics: Physics
    published: bool = False
    conditions: Conditions = Conditions()
    policies: list[PolicySource]
    warnings: list[str] = []
    versions: dict[str, str] = Field(default_factory=versions)

    @property
    def title(self) -> str:
        wiring = "published settings" if self.published else "makers' wiring"
        parts = [
            f"{self.suite.title} on {self.robot.file.name}",
            *[wiring] * ("published" in self.suite.options),
            *self.conditions.describe(),
        ]
        return ", ".join(parts)

    @property
    def own_files(self) -> list[UserFiles]:
        return [s.own for s in (self.robot, *self.policies) if s.own] + self.suite.own_files

    def policy(self, label: str) -> PolicySource:
        for policy in self.policies:
            if policy.label == label:
                return policy
        raise unknown_name("policy", label, [policy.label for policy in self.policies])

    def setup(self, label: str, case: Case, store: Path | None = None) -> Setup:
        task, floor = self.suite.plan(case, load_robot(self.robot, store), store)
        if friction := self.conditions.friction:
            floor = floor.model_copy(update={"friction": min(friction, floor.friction or friction)})
        return Setup(
            robot=self.robot,
            policy=self.policy(label).as_data(),
            task=task,
            physics=self.physics,
            floor=floor,
            delay_s=self.conditions.delay_ms / 1000,
        )

    def joined(self, later: "Campaign") -> "Campaign":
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
            "versions": self.versions,
        }
        return later.model_copy(update=both)

    def difference_from(self, other: "Campaign") -> str | None:
        """Why the runs of the two cannot be pooled or paired, if they cannot."""
        if self.suite.name != other.suite.name:
            return f"the suite differs ({self.suite.name} and {other.suite.name})"
        if type(self.suite) is not type(other.suite):
            return f"the two suites named {self.suite.name} are of different kinds"
        if difference := self.suite.difference_from(other.suite):
            return difference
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
