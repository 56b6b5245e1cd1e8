"""Fitting tests that were written for the G1 to a robot of another size.

Two robots move alike when their Froude numbers, v² / (g × leg length), are equal. So lengths go
with the leg, speeds with its square root, and a push of the same duration with the mass times that.
"""

import math

from pydantic import PositiveFloat

from ..files.documents import Schema
from .robots import Robot

G1_MASS_KG = 33.34
G1_LEG_M = 0.704
SIMILAR_WITHIN = 1.25
"""A humanoid whose mass and leg are within this factor of the G1's meets the tests unchanged."""


class RobotScale(Schema):
    """The factors by which a test's quantities are multiplied."""

    force: PositiveFloat = 1
    length: PositiveFloat = 1
    speed: PositiveFloat = 1

    def describe(self) -> str:
        """Returns the factors in words."""
        return f"forces ×{self.force:g}, lengths ×{self.length:g}, speeds ×{self.speed:g}"


def scale_for(robot: Robot) -> RobotScale | None:
    """Returns the factors for a robot, or None if it is a humanoid of about the G1's size."""
    mass, leg = robot.mass_kg / G1_MASS_KG, robot.leg_length_m / G1_LEG_M
    is_similar = all(1 / SIMILAR_WITHIN < ratio < SIMILAR_WITHIN for ratio in (mass, leg))
    if robot.source.family == "g1" or (is_similar and robot.is_humanoid):
        return None
    speed = math.sqrt(leg)
    return RobotScale(force=_rounded(mass * speed), length=_rounded(leg), speed=_rounded(speed))


def _rounded(factor: float) -> float:
    return float(f"{factor:.2g}")
