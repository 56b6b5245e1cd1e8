"""What becomes of a network's outputs, and the drives that they act through."""

import math
from typing import Any, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, field_validator, model_validator

from ...files.documents import Schema
from ...sim.robots.joints import PerJoint
from .observation import Bounds, Statistics


class Generator(Schema):
    """A network that predicts the next joint positions and velocities. Actions add to its pose."""

    network: str
    motion: Statistics
    """Positions, then velocities, in the robot's joint order."""
    command: Statistics
    command_smoothing: float = Field(gt=0, le=1)
    feedback: PerJoint
    """The share of the measured motion that is mixed into the predicted one."""


class Smoothing(Schema):
    """A moving average of the targets, which starts from the joints' angles."""

    weight: PerJoint
    """The share of the new target."""
    target_range: dict[str, Bounds] = {}
    """Limits the average."""


class ActionRule(Schema):
    """How outputs become joint targets: target = offset + scale × clipped output."""

    joints: list[str] | None = None
    scale: PerJoint
    offset: PerJoint | Literal["reference"] | None = None
    """Default: the default pose, and 0 in the lists below. `reference` is the motion's pose."""
    relative: list[str] = []
    """Joints whose target, once it is limited, is added to their angle at each physics step."""
    speed: list[str] = []
    """Joints whose target is a speed in rad/s, as a wheel's is. Their target angle is 0."""
    torque: list[str] = []
    """Joints whose target is a torque in N·m. Their target angle is 0."""
    clip: PositiveFloat | Bounds | dict[str, Bounds] | None = None
    """Limits the outputs: to ± a number, to [low, high], or to a range for each joint."""
    observed: Literal["clipped", "raw"] = "clipped"
    """Which of the two `last_action` holds."""
    target_range: Literal["joint_limits"] | dict[str, Bounds] | None = None
    smoothing: Smoothing | None = None
    ramp_s: NonNegativeFloat = 0
    """After a reset, the output's share in the target grows from 0 to 1 over this time."""

    @field_validator("clip", mode="before")
    @classmethod
    def _infinite_is_none(cls, clip: Any) -> Any:
        return None if clip == math.inf else clip

    @field_validator("clip")
    @classmethod
    def _low_then_high(cls, clip: Any) -> Any:
        ranges = clip.values() if isinstance(clip, dict) else [clip]
        if any(isinstance(bounds, tuple) and bounds[0] > bounds[1] for bounds in ranges):
            raise ValueError("each range should be [low, high]")
        return clip

    @model_validator(mode="after")
    def _absolute_targets_only(self) -> Self:
        for key in ("relative", "speed", "torque"):
            if getattr(self, key) and (
                self.offset == "reference" or self.target_range == "joint_limits"
            ):
                raise ValueError(f"{key} goes with neither the reference nor the joint_limits")
        return self


class Actuators(Schema):
    """The drives as the trainer modelled them. What is not given stays the robot's own."""

    armature: PerJoint | None = None
    damping: PerJoint | None = None
    friction_loss: PerJoint | None = None
    stall_torque_nm: PerJoint | None = None
    no_load_speed_rad_s: PerJoint | None = None
    """A DC motor's torque falls in a line from the stall torque at rest to 0 at this speed."""
