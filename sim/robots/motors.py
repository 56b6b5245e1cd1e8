"""Torque-speed curves and friction of a robot's motors.

A motor gives its full torque up to one speed. From there the torque falls in a straight line, and
is zero at the no-load speed. Its dry friction is MuJoCo's `frictionloss`, and its viscous friction
is joint damping.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat, model_validator

from ...files.documents import Schema
from ...files.errors import error_context
from .joints import match_names, matches
from .measured import MeasuredDrives, laid_over


class Motor(Schema):
    """One motor, as seen at its joint."""

    full_torque_speed_rad_s: NonNegativeFloat = 0
    no_load_speed_rad_s: PositiveFloat
    driving_torque_nm: PositiveFloat
    """The limit while the torque acts along the motion."""
    braking_torque_nm: PositiveFloat | None = None
    """The limit while it opposes the motion. Default: the driving torque."""
    dry_friction_nm: NonNegativeFloat = 0
    viscous_friction_nm_s: NonNegativeFloat = 0

    @model_validator(mode="after")
    def _curve_falls(self) -> Self:
        if self.full_torque_speed_rad_s >= self.no_load_speed_rad_s:
            raise ValueError("full_torque_speed_rad_s should be below no_load_speed_rad_s")
        return self


@dataclass(frozen=True)
class Motors:
    """The fields of `Motor` for every joint. Both speeds are inf where no limit is known."""

    full_torque_speed_rad_s: np.ndarray
    no_load_speed_rad_s: np.ndarray
    driving_torque_nm: np.ndarray
    braking_torque_nm: np.ndarray
    dry_friction_nm: np.ndarray
    viscous_friction_nm_s: np.ndarray
    description: str
    """Which motor model this is, as a phrase for a result."""

    def with_measured(self, measured: MeasuredDrives) -> "Motors":
        """Returns these motors with the friction that was measured, in place of their maker's."""
        joints = np.c_[measured.armature, measured.damping, measured.friction_loss]
        if np.isnan(joints).all():
            return self
        return replace(
            self,
            dry_friction_nm=laid_over(measured.friction_loss, self.dry_friction_nm),
            viscous_friction_nm_s=laid_over(measured.damping, self.viscous_friction_nm_s),
            description=f"{self.description}, with drives fitted to real robots' logs",
        )


def _row(motor: Motor) -> list[float]:
    braking = {"braking_torque_nm": motor.braking_torque_nm or motor.driving_torque_nm}
    return list((motor.model_dump() | braking).values())


def motors_of(
    joint_names: Sequence[str],
    torque_limit: np.ndarray,
    speed_limit: np.ndarray,
    stated_speed_limit: np.ndarray,
    stated: Mapping[str, Motor],
    maker: str,
    makers: Mapping[str, Motor],
) -> Motors:
    """Gives each joint the `stated` motor, else its maker's, else a line between its limits.

    A curve that goes past the speed limit in the robot's file is narrowed to end there.
    """
    has_line = np.isfinite(speed_limit) & np.isfinite(torque_limit)
    curves = np.zeros((len(joint_names), 6))
    curves[~has_line, :2] = np.inf
    curves[has_line, 1] = speed_limit[has_line]
    curves[:, 2] = curves[:, 3] = torque_limit
    line = "a straight line from the torque limit at rest to zero at the speed limit"
    unknown = "no torque-speed curve, since the torque or speed limit is not known"
    origins = np.where(has_line, line, unknown).astype(object)
    for pattern, motor in makers.items():
        joints = matches(pattern, joint_names)
        curves[joints], origins[joints] = _row(motor), f"{maker}'s torque-speed curves"
    for pattern, motor in stated.items():
        with error_context("motors"):
            joints = match_names([pattern], joint_names)
        curves[joints], origins[joints] = _row(motor), "the curves in the robot's file"
    too_fast = np.isfinite(curves[:, 1]) & (curves[:, 1] > stated_speed_limit)
    curves[too_fast, :2] *= (stated_speed_limit[too_fast] / curves[too_fast, 1])[:, None]
    counts = {origin: int((origins == origin).sum()) for origin in origins}
    parts = [
        origin if len(counts) == 1 else f"{origin} ({count} of {len(origins)} joints)"
        for origin, count in counts.items()
    ]
    return Motors(*curves.T.copy(), description="; ".join(parts))
