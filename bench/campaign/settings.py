"""What a campaign fixes apart from its suite: the robot, physics, conditions and policies."""

from typing import Literal

from pydantic import Field

from ...files.documents import Schema
from ...files.errors import unknown_name
from ...files.versions import versions
from ...policies.source import PolicySource
from ...sim.conditions import Conditions
from ...sim.model import Physics
from ...sim.robots import RobotSource


class CampaignSettings(Schema):
    """A campaign without its suite, which is what a suite may ask of it."""

    format: Literal[2] = 2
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
