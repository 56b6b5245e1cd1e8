"""Velocity commands: their ranges, the gait clock, and steering toward a waypoint."""

import math
from collections.abc import Sequence
from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, field_validator

from ...files.documents import Schema

Range = tuple[float, float]
DeadBandMeasure = Literal["each", "planar", "norm"]
"""What must be small for a part of the command to become 0: that part, the planar speed (which
leaves the turn as it is), or the length of all three."""


def dead_band_sizes(velocity: Sequence[float], measure: DeadBandMeasure) -> list[float]:
    """Returns, for each part of a command, the size that is held against the dead band."""
    vx, vy, wz = velocity
    if measure == "each":
        return [abs(vx), abs(vy), abs(wz)]
    if measure == "planar":
        return [math.hypot(vx, vy)] * 2 + [math.inf]
    return [math.hypot(vx, vy, wz)] * 3


class Standing(Schema):
    """The policy is told to stand while this measure of the command is under `below`, or 0."""

    measure: Literal["norm", "planar", "larger", "sum"] = "norm"
    """The length of (vx, vy, wz) or of (vx, vy); or the larger or the sum of the latter and
    |wz|."""
    below: NonNegativeFloat = 0


class FasterClock(Schema):
    """Shortens the gait clock's period as the commanded speed grows."""

    period_s: PositiveFloat
    speeds: Range
    """The period shortens from the clock's own to this one between these planar speeds."""


class Clock(Schema):
    """A gait clock. Phases are fractions of a cycle."""

    period_s: PositiveFloat
    offsets: list[float] = Field(default=[0.0], min_length=1)
    """One for each phase that the network sees, such as one per foot."""
    start: float = 0
    advances: Literal["before", "after"] = "after"
    """Whether the clock moves on before or after the network reads it."""
    stance_share: float = Field(default=0.5, gt=0, lt=1)
    while_standing: Literal["runs", "pauses", "restarts", "settles"] = "runs"
    restart: float | None = None
    """Default: `start`."""
    standing_shows: float | Literal["zeros"] | None = None
    """The phase that the network sees while it stands, or zeros for sine and cosine alike."""
    faster: FasterClock | None = None


class Commands(Schema):
    """The ranges of the velocity command: forward and left in m/s, turning in rad/s."""

    vx: Range = (-1.5, 1.5)
    vy: Range = (-1.5, 1.5)
    wz: Range = (-0.8, 0.8)

    @field_validator("vx", "vy", "wz")
    @classmethod
    def _low_then_high(cls, bounds: Range) -> Range:
        if bounds[0] > bounds[1]:
            raise ValueError("should be [low, high]")
        return bounds


class Approach(Schema):
    """Sets the speed from the distance alone, once the direction has been chosen."""

    gain: PositiveFloat
    speed_cap: PositiveFloat
    vx: Range
    vy: Range


class FaceTravel(Schema):
    """Far from the target, turn toward the direction of travel."""

    between_m: Range
    gain: PositiveFloat


class WalkLatch(Schema):
    """Tells the network to walk, even on the spot, until it has arrived."""

    distance_m: Range
    yaw_rad: Range


class SteeringRule(Schema):
    """How a waypoint becomes a velocity.

    Each latch sets below one value and clears above the other.
    """

    position_gain: PositiveFloat = 1.5
    yaw_gain: PositiveFloat = 1.5
    position_latch_m: Range = (0.10, 0.20)
    yaw_latch_rad: Range = (0.05, 0.12)
    speed_cap: PositiveFloat | None = None
    limits: Commands | None = None
    """Default: the policy's `commands`."""
    approach: Approach | None = None
    face_travel: FaceTravel | None = None
    walk_latch: WalkLatch | None = None
    min_forward: PositiveFloat | None = None
    """For a policy that cannot turn on the spot."""
