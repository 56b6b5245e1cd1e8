"""What a campaign fixes apart from its suite: the robot, physics, conditions and policies."""

from typing import Literal

from pydantic import Field

from ...files.documents import Schema
from ...files.errors import unknown_name
from ...files.versions import versions
from ...policies.source import PolicySource
from ...sim.imperfections import Imperfections
from ...sim.model import Physics
from ...sim.robots import RobotSource


class Conditions(Schema):
    """What the user added to make every run of a suite harder."""

    delay_ms: float = Field(default=0, ge=0, le=1000)
    friction: float | None = Field(default=None, gt=0, le=10)
    payload_kg: float = Field(default=0, ge=0, le=1000)
    imperfections: Imperfections = Imperfections()

    def describe(self) -> list[str]:
        """Returns a phrase for each condition that is set."""
        phrases = {
            f"{self.delay_ms:g} ms delay": self.delay_ms,
            f"friction {self.friction or 0:g}": self.friction,
            f"{self.payload_kg:g} kg payload": self.payload_kg,
        }
        return [
            phrase for phrase, value in phrases.items() if value
        ] + self.imperfections.describe()


class CampaignSettings(Schema):
    """A campaign without its suite, which is what a suite may ask of it."""

    format: Literal[2] = 2
    robot: RobotSource
    physics: Physics
    published: bool = False
    conditions: Conditions = Conditions()
    motors: str = "ideal"
    """Which model of the motors the runs use, in words."""
    own_friction: float | None = None
    """That of the robot's feet, if it is below the friction of the conditions, and so stays."""
    falls_as_a_humanoid: bool = True
    """As in `Setup`. Only folders from before quadrupeds had a fall rule do not state it."""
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
