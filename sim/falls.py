"""When a robot counts as down."""

from typing import NamedTuple

from .contacts import Contacts
from .model import Physics
from .robots import Robot

DOWN_HEIGHT_M = 0.35
"""For a humanoid, as the scenario protocol has it."""
DOWN_HEIGHT_SHARE = 0.35
"""Of the standing height, for a robot with more legs, which may walk in a deep crouch."""
DOWN_TILT_COSINE = 0.2


class FallRule(NamedTuple):
    """A robot is down when it is too low or too tilted, or when a quadruped lies on its trunk."""

    down_height_m: float
    has_many_legs: bool

    @staticmethod
    def of(robot: Robot, physics: Physics) -> "FallRule":
        """Returns the rule for a robot."""
        if len(robot.feet) > 2 and physics.fall_rule == "by_legs":
            return FallRule(DOWN_HEIGHT_SHARE * robot.file.start_height_m, has_many_legs=True)
        return FallRule(DOWN_HEIGHT_M * robot.size_ratio, has_many_legs=False)

    def is_down(self, height_m: float, tilt_cosine: float, contacts: Contacts) -> bool:
        """Judges a base at this height above the ground, and with this tilt."""
        return (
            height_m < self.down_height_m
            or tilt_cosine < DOWN_TILT_COSINE
            or (self.has_many_legs and contacts.trunk_is_on_ground)
        )
