"""Checking what a policy returns, and turning it into what the motors are sent.

MuJoCo would take one NaN among the targets as all controls zero, and a NaN limit as no limit. The
robot would fall or be too strong, and the score would be wrong without a word.
"""

import math
from typing import Any

import numpy as np

from .control import Action, Goal, MotorCommand
from .robots import Robot

# A fallen policy that is fed its own actions can run away. Its motors saturate long before this,
# and past 1e10 MuJoCo would call the run a blow-up.
_FARTHEST_TARGET = 1e6


class ActionChecker:
    """Checks every field of an action, and fills in the joints that the policy does not own."""

    def __init__(self, robot: Robot) -> None:
        self._robot = robot
        self._shape = (len(robot.joint_names),)
        self._holding = MotorCommand.holding(robot, robot.stance)
        self._settings: list[bytes | None] = []
        self._gains: tuple[np.ndarray, ...] = ()
        self._held: np.ndarray | None = None

    def command_for(self, action: Action, goal: Goal) -> MotorCommand:
        """Returns the command that an action stands for. Raises `ValueError`."""
        # These seldom change, and comparing their bytes is far quicker than checking them.
        fields = action.kp, action.kd, action.torque_limit, action.owned, goal.taken
        settings = [None if field is None else np.asarray(field).tobytes() for field in fields]
        if settings != self._settings:
            self._held = self._held_joints(action, goal)
            self._gains, self._settings = self._checked_gains(action), settings
        if (velocity := action.velocity) is not None and not (
            len(velocity) == 3 and math.isfinite(sum(velocity))
        ):
            raise ValueError("the policy's velocity should be three numbers, not NaN or infinity")
        speed = torque = self._holding.speed_rad_s
        if action.speed is not None:
            speed = self._checked_targets("speed", action.speed, speed)
        if action.torque is not None:
            torque = self._checked_targets("torque", action.torque, torque)
        angle = self._checked_targets("targets", action.targets, goal.hold_pose, np.float32)
        kp, kd, limit = self._gains
        return MotorCommand(angle, speed, kp, kd, torque, limit)

    def _checked_targets(
        self, field: str, values: Any, if_held: np.ndarray, dtype: type = float
    ) -> np.ndarray:
        targets = self._per_joint(field, values).astype(dtype)
        if self._held is not None:
            np.copyto(targets, if_held, where=self._held)
        if not math.hypot(*targets.tolist()) < _FARTHEST_TARGET:
            self._require(field, targets, np.isfinite(targets))
            np.clip(targets, -_FARTHEST_TARGET, _FARTHEST_TARGET, out=targets)
        return targets

    def _checked_gains(self, action: Action) -> tuple[np.ndarray, ...]:
        holding = self._holding
        limit = self._robot.torque_limit if action.torque_limit is None else action.torque_limit
        given = {"kp": action.kp, "kd": action.kd, "torque_limit": limit}
        gains = np.array([self._per_joint(*field) for field in given.items()], np.float32)
        if self._held is not None:
            np.copyto(gains, [holding.kp, holding.kd, holding.torque_limit_nm], where=self._held)
        for name, values in zip(given, gains, strict=True):
            may_be_infinite = name == "torque_limit"
            self._require(name, values, (values >= 0) & (np.isfinite(values) | may_be_infinite))
        return tuple(gains)

    def _per_joint(self, field: str, values: Any) -> np.ndarray:
        array = np.asarray(values)
        if array.shape != self._shape:
            raise ValueError(
                f"the policy's {field} has the shape {array.shape}, "
                f"and {self._robot.name} has {self._shape[0]} joints"
            )
        return array

    def _held_joints(self, action: Action, goal: Goal) -> np.ndarray | None:
        """The mask of the joints that the robot holds itself, or None if there are none."""
        held = self._robot.passive  # Their holding gains are 0.
        if action.owned is not None:
            owned = self._per_joint("owned", action.owned)
            self._require("owned", owned, (owned == 0) | (owned == 1))
            held = held | ~owned.astype(bool)
        if goal.taken is not None:
            held = held | goal.taken
        return held if held.any() else None

    def _require(self, field: str, values: np.ndarray, is_valid: np.ndarray) -> None:
        if not is_valid.all():
            joint = int(is_valid.argmin())
            value = "NaN" if values[joint] != values[joint] else values[joint]
            raise ValueError(
                f"the policy returned {value} in {field}, for {self._robot.joint_names[joint]}"
            )
