"""Checking what a policy returns, and turning it into what the motors are sent.

MuJoCo would take one NaN among the targets as all controls zero, and a NaN limit as no limit. The
robot would fall or be too strong, and the score would be wrong without a word.
"""

import math
from operator import is_
from typing import Any

import numpy as np

from .control import Action, Goal
from .robots import Robot

# A fallen policy that is fed its own actions can run away. Its motors saturate long before this,
# and past 1e10 MuJoCo would call the run a blow-up.
_FARTHEST_TARGET = 1e6


def _is_read_only(values: Any) -> bool:
    return isinstance(values, np.ndarray) and values.flags.owndata and not values.flags.writeable


class ActionChecker:
    """Checks every field of an action, and fills in the joints that the policy does not own."""

    def __init__(self, robot: Robot) -> None:
        self._robot = robot
        self._shape = (len(robot.joint_names),)
        self.hold_gains = np.array([robot.kp, robot.kd, robot.torque_limit], dtype=np.float32)
        self._settings: list[bytes | None] = []
        self._constant_fields: tuple[Any, ...] = (object(),)
        self._gains, self._held = self.hold_gains, None

    def targets_and_gains(self, action: Action, goal: Goal) -> tuple[np.ndarray, np.ndarray]:
        """Returns float32 targets, and rows of kp, kd and torque limit. Raises `ValueError`."""
        fields = action.kp, action.kd, action.torque_limit, action.owned, goal.taken
        if not all(map(is_, fields, self._constant_fields)):
            self._take_settings(action, goal, fields)
        targets = self._per_joint("targets", action.targets).astype(np.float32)
        if self._held is not None:
            np.putmask(targets, self._held, goal.hold_pose.astype(np.float32))
        if not math.hypot(*targets.tolist()) < _FARTHEST_TARGET:
            self._require("targets", targets, np.isfinite(targets))
            np.clip(targets, -_FARTHEST_TARGET, _FARTHEST_TARGET, out=targets)
        if (velocity := action.velocity) is not None and not (
            len(velocity) == 3 and math.isfinite(sum(velocity))
        ):
            raise ValueError("the policy's velocity should be three numbers, not NaN or infinity")
        return targets, self._gains

    def _take_settings(self, action: Action, goal: Goal, fields: tuple[Any, ...]) -> None:
        # They seldom change, and comparing their bytes is far quicker than checking them.
        settings = [None if field is None else np.asarray(field).tobytes() for field in fields]
        if settings != self._settings:
            self._held = self._held_joints(action, goal)
            self._gains = self._checked_gains(action, self._held)
            self._settings = settings
        is_constant = all(field is None or _is_read_only(field) for field in fields)
        self._constant_fields = fields if is_constant else (object(),)

    def _checked_gains(self, action: Action, held: np.ndarray | None) -> np.ndarray:
        limit = self._robot.torque_limit if action.torque_limit is None else action.torque_limit
        given = {"kp": action.kp, "kd": action.kd, "torque_limit": limit}
        gains = np.array([self._per_joint(*field) for field in given.items()], np.float32)
        if held is not None:
            np.copyto(gains, self.hold_gains, where=held)
        for name, values in zip(given, gains, strict=True):
            may_be_infinite = name == "torque_limit"
            self._require(name, values, (values >= 0) & (np.isfinite(values) | may_be_infinite))
        return gains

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
        if action.owned is None:
            return goal.taken
        owned = self._per_joint("owned", action.owned)
        if owned.dtype != bool:
            self._require("owned", owned, (owned == 0) | (owned == 1))
            owned = owned.astype(bool)
        if goal.taken is not None:
            return ~owned | goal.taken
        return None if owned.all() else ~owned

    def _require(self, field: str, values: np.ndarray, is_valid: np.ndarray) -> None:
        if not is_valid.all():
            joint = int(is_valid.argmin())
            value = "NaN" if values[joint] != values[joint] else values[joint]
            raise ValueError(
                f"the policy returned {value} in {field}, for {self._robot.joint_names[joint]}"
            )
