"""Motors that each act on several joints, through tendons, as in a differential ankle."""

from typing import Any

import mujoco
import numpy as np

from .robots import Robot
from .robots.transmissions import force_ranges, levers_at, typical_levers

_ROUNDS = 12
"""A motor that cannot give its share, as a cable cannot push, leaves it to the others."""


class CoupledMotors:
    """Turns the torques that the joints' PD loops ask for into those that the motors can give."""

    def __init__(self, model: Any, joints: np.ndarray, motors: np.ndarray) -> None:
        self.joints, self._motors = joints, motors
        self._model, self._scratch = model, mujoco.MjData(model)
        self._force_range = force_ranges(model)[motors].T

    @staticmethod
    def of(robot: Robot) -> "CoupledMotors | None":
        """Returns those of a robot, if it has any."""
        if robot.file.arm or not robot.model.ntendon:
            return None
        acts = (typical_levers(robot.model) != 0) & ~robot.passive
        joints = np.flatnonzero(acts[np.count_nonzero(acts, axis=1) > 1].any(axis=0))
        if not len(joints):
            return None
        return CoupledMotors(robot.model, joints, np.flatnonzero(acts[:, joints].any(axis=1)))

    def torque_nm(
        self, asked_nm: np.ndarray, joint_pos: np.ndarray, strength: np.ndarray
    ) -> np.ndarray:
        """Returns the torques on `joints` that come nearest to those asked of them."""
        levers = levers_at(self._model, self._scratch, joint_pos)[np.ix_(self._motors, self.joints)]
        levers = levers * strength[self.joints]
        inverse, forces = np.linalg.pinv(levers), np.zeros(len(levers))
        for _ in range(_ROUNDS):
            shared = forces + (asked_nm - forces @ levers) @ inverse
            forces = shared.clip(*self._force_range)
            if (forces == shared).all():
                break
        return forces @ levers
