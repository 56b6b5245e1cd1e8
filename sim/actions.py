"""Checking what a policy returns, and turning it into what the motors are sent.

MuJoCo would take one NaN among the targets as all controls zero, and a NaN limit as no limit. The
robot would fall or be too strong, and the score would be wrong without a word.
"""

import math
from typing import Any

import numpy as np

from .control import Action, Goal
from .robots import Robot

# A fallen policy that is fed its own actions can run away. Its motors saturate long before this,
# and past 1e10 MuJoCo would call the run a blow-up.
_FARTHEST_TARGET = 1e6
_GAINS = ("kp", "kd", "torque_limit")


class ActionChecker:
    """Checks every field of an action, and fills in the joints that the policy does not own."""

    def __init__(self, robot: Robot) -> None:
        self._robot = robot
        self._shape = (len(robot.joint_names),)
        self.hold_gains = np.array([robot.kp, robot.kd, robot.torque_limit], dtype=np.float32)
        self._checked_gains = b""

    def targets_and_gains(self, action: Action, goal: Goal) -> tuple[np.ndarray, np.ndarray]:
        """Returns float32 targets, and rows of kp, kd and torque limit. Raises `ValueError`."""
        limit = self._robot.torque_limit if action.torque_limit is None else action.torque_limit
        command = np.empty((4, *self._shape), np.float32)
        command[0] = self._per_joint("targets", action.targets)
        command[1] = self._per_joint("kp", action.kp)
        command[2] = self._per_joint("kd", action.kd)
        command[3] = self._per_joint("torque_limit", limit)
        targets, gains = command[0], command[1:]
        if (held := self._held(action, goal)) is not None:
            np.copyto(targets, goal.hold_pose, where=held, casting="unsafe")
            np.copyto(gains, self.hold_gains, where=held)
        if not math.hypot(*targets.tolist()) < _FARTHEST_TARGET:
            self._require("targets", targets, np.isfinite(targets))
            np.clip(targets, -_FARTHEST_TARGET, _FARTHEST_TARGET, out=targets)
        if (content := gains.tobytes()) != self._checked_gains:  # They seldom change.
            for name, values in zip(_GAINS, gains, strict=True):
                is_bounded = np.isfinite(values) | (name == "torque_limit")
                self._require(name, values, (values >= 0) & is_bounded)
            self._checked_gains = content
        if (velocity := action.velocity) is not None and not (
            len(velocity) == 3 and math.isfinite(sum(velocity))
        ):
            raise ValueError("the policy's velocity should be three numbers, not NaN or infinity")
        return targets, gains

    def _per_joint(self, field: str, values: Any) -> np.ndarray:
        array = np.asarray(values)
        if array.shape != self._shape:
            raise ValueError(
                f"the policy's {field} has the shape {array.shape}, "
                f"and {self._robot.name} has {self._shape[0]} joints"
            )
        return array

    def _held(self, action: Action, goal: Goal) -> np.ndarray | None:
        """The mask of the joints that the robot holds itself, or None if there are none."""
        if action.owned is None:
            return goal.taken
        owned = self._per_joint("owned", action.owned)
        if owned.dtype != bool:
            self._require("owned", owned, (owned == 0) | (owned == 1))
            owned = owned.astype(bool)
        if goal.taken is not None:
            return ~owned | goal.taken
        return None if all(owned.tolist()) else ~owned

    def _require(self, field: str, values: np.ndarray, is_valid: np.ndarray) -> None:
        if not is_valid.all():
            joint = int(is_valid.argmin())
            value = "NaN" if values[joint] != values[joint] else values[joint]
            raise ValueError(
                f"the policy returned {value} in {field}, for {self._robot.joint_names[joint]}"
            )
