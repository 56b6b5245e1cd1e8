"""What becomes of a network's outputs, and the drives that they act through."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, field_validator, model_validator

from ...files.assets import Download
from ...files.documents import Schema
from ...sim.robots.joints import PerJoint
from .observation import Bounds, Filter, Statistics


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
    filter: Filter | None = None
    """Applied to the clipped outputs, from zeros. `{b: [0.8, 0.2]}` blends one with the last."""
    target_range: Literal["joint_limits"] | dict[str, Bounds] | None = None
    smoothing: Smoothing | None = None
    max_rate_rad_s: PositiveFloat | None = None
    """No target moves faster than this. They start from the offsets."""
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


class ActuatorNetworkFile(Schema):
    """A TorchScript network that gives some joints' torque, in place of their kp and kd."""

    joints: list[str] = Field(default=["*"], min_length=1)
    kind: Literal["lstm", "mlp"]
    file: str
    download: Download | None = None
    """Where `file` comes from, if it is not among the policy's own files."""
    period_s: float = Field(default=0.005, ge=0.0001, le=1)
    history: list[Annotated[int, Field(ge=0, le=1000)]] = Field(default=[0], min_length=1)
    """For an MLP: how many calls ago each error, and then each speed, that it takes was read."""
    error_scale: float = 1
    speed_scale: float = 1
    torque_scale: float = 1
    speed_first: bool = False

    @model_validator(mode="after")
    def _pinned_by_hash(self) -> Self:
        if self.download and len(self.download.files.get(self.file, "")) != 64:
            raise ValueError(f"download.files needs the whole sha256 of {self.file}")
        return self


class Actuators(Schema):
    """The drives as the trainer modelled them. What is not given stays the robot's own."""

    armature: PerJoint | None = None
    damping: PerJoint | None = None
    friction_loss: PerJoint | None = None
    stall_torque_nm: PerJoint | None = None
    no_load_speed_rad_s: PerJoint | None = None
    """A DC motor's torque falls in a line from the stall torque at rest to 0 at this speed."""
    driving_torque_nm: PerJoint | None = None
    """A limit on the torque along the motion, for a motor that brakes harder than it drives."""
    speed_cap_rad_s: PerJoint | None = None
    """A speed that the trainer's solver let no joint pass."""
    min_delay_s: float = Field(default=0.0, ge=0, le=10)
    """Every run has at least this delay from the policy to the motors."""
    pd_period_s: float = Field(default=0.0, ge=0, le=1)
    """The PD loops run this often, and hold their torque in between. 0 is every physics step."""
    pd_age_s: float = Field(default=0.0, ge=0, le=1)
    """Loops that hold their torque read the joints as those were this long before."""
    networks: list[ActuatorNetworkFile] = []

    @model_validator(mode="after")
    def _age_within_the_period(self) -> Self:
        if self.pd_age_s and self.pd_age_s >= self.pd_period_s:
            raise ValueError("pd_age_s needs a pd_period_s that is longer")
        return self
