"""What was measured on a real robot: its drives, its delay and its sensors' noise."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import Field, NonNegativeFloat

from ...files.documents import Schema
from ...files.errors import InputError, error_context
from .joints import PerJoint, in_canonical_order, per_joint_values

JOINT_KEYS = ("armature", "damping", "friction_loss")


class Noise(Schema):
    """The standard deviations of a robot's readings at rest, each of its worst joint or axis."""

    joint_pos_rad: NonNegativeFloat | None = None
    joint_vel_rad_s: NonNegativeFloat | None = None
    gyro_rad_s: NonNegativeFloat | None = None
    tilt_rad: NonNegativeFloat | None = None


class MeasuredMotors(Schema):
    """The `real_motors` key of a robot file. What is left out stays as it is."""

    armature: PerJoint | None = None
    damping: PerJoint | None = None
    friction_loss: PerJoint | None = None
    strength: float | None = Field(default=None, gt=0, le=10)
    """The share of the commanded torque that the motors give."""
    delay_ms: float | None = Field(default=None, ge=0, le=1000)
    """Commands take at least this long to reach the motors."""
    noise: Noise | None = None
    """No run reads it. A preflight takes its `--noise` from it."""

    def for_digest(self) -> list[Any]:
        """Returns the values that change a run."""
        joints = [in_canonical_order(getattr(self, key)) for key in JOINT_KEYS]
        return [*joints, self.strength, self.delay_ms]


class Measured(MeasuredMotors):
    """The `measured` key of a robot file."""

    extra_mass_kg: float | None = Field(default=None, ge=-1000, le=1000)
    """What the robot has beyond its model, at the chest's centre of mass."""
    foot_friction: float | None = Field(default=None, gt=0, le=10)
    """On the floor on which it was measured."""

    def for_digest(self) -> list[Any]:
        return [*super().for_digest(), self.extra_mass_kg, self.foot_friction]


@dataclass(frozen=True)
class MeasuredDrives:
    """`MeasuredMotors` for every joint, with NaN where nothing was measured."""

    armature: np.ndarray
    damping: np.ndarray
    friction_loss: np.ndarray
    strength: float
    delay_ms: float | None

    @staticmethod
    def of(joint_names: Sequence[str], *layers: MeasuredMotors | None) -> "MeasuredDrives":
        """Lays each measurement over those before it."""
        joints = {key: np.full(len(joint_names), np.nan) for key in JOINT_KEYS}
        strength, delay_ms = 1.0, None
        for layer in filter(None, layers):
            for key, values in joints.items():
                with error_context(key):
                    joints[key] = per_joint_values(getattr(layer, key), joint_names, values)
                    if (joints[key] < 0).any():
                        raise InputError("cannot be negative")
            strength = layer.strength or strength
            delay_ms = delay_ms if layer.delay_ms is None else layer.delay_ms
        return MeasuredDrives(**joints, strength=strength, delay_ms=delay_ms)


def laid_over(measured: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Returns the measured values, and the others where there is none."""
    return np.where(np.isnan(measured), others, measured)
