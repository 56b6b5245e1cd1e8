"""When a robot counts as down."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..files.documents import Vector3
from .contacts import Contacts
from .model import Physics
from .robots import Robot
from .rotations import rotated
from .terrain import Ground

DOWN_HEIGHT_M = 0.35
"""For a humanoid, as the scenario protocol has it."""
DOWN_HEIGHT_SHARE = 0.35
"""Of the standing height, for a robot with more legs, which may walk in a deep crouch."""
DOWN_TILT_COSINE = 0.2
LYING_TILT_COSINE = math.cos(math.radians(45))
"""Past this tilt, a robot with more legs that leans on anything but its feet lies on its side."""


def trunk_height_m(trunk_position_m: Vector3, qpos: Sequence[float], ground: Ground) -> float:
    """Returns how high above the ground a point of the base is. `qpos` is the base's pose."""
    x, y, z, *quat = qpos
    if any(trunk_position_m):
        x, y, z = (rotated(np.array(quat), np.array(trunk_position_m)) + (x, y, z)).tolist()
    return z - ground.height_m(x, y)


class FallRule(NamedTuple):
    """A robot is down when it is too low or too tilted, or when a quadruped lies on the ground."""

    down_height_m: float
    has_many_legs: bool

    @staticmethod
    def of(robot: Robot, physics: Physics) -> "FallRule":
        """Returns the rule for a robot."""
        if len(robot.feet) > 2 and physics.fall_rule == "by_legs":
            return FallRule(DOWN_HEIGHT_SHARE * robot.file.trunk_height_m, has_many_legs=True)
        return FallRule(DOWN_HEIGHT_M * robot.size_ratio, has_many_legs=False)

    def is_down(self, height_m: float, tilt_cosine: float, contacts: Contacts) -> bool:
        """Judges a trunk at this height above the ground, and with this tilt."""
        if height_m < self.down_height_m or tilt_cosine < DOWN_TILT_COSINE:
            return True
        if not self.has_many_legs:
            return False
        if tilt_cosine < LYING_TILT_COSINE:
            return contacts.more_than_feet_are_on_ground
        return contacts.belly_is_on_ground
