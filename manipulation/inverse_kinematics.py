"""Inverse kinematics for an arm's grip point. This is the only module that needs mink."""

from typing import Any

import numpy as np

from ..files.errors import requires_extra

with requires_extra("manipulation", "an arm"):
    import mink

_STEPS = 2


class InverseKinematics:
    """Solves for the `grip` site of a fixed-base model, with a weak pull towards a rest pose."""

    def __init__(self, model: Any, rest_pose: np.ndarray) -> None:
        self._configuration = mink.Configuration(model)
        self._reach = mink.FrameTask("grip", "site", position_cost=1, orientation_cost=1)
        self._posture = mink.PostureTask(model, cost=0.01)
        self._posture.set_target(rest_pose)
        self._limits = [mink.ConfigurationLimit(model)]

    def solve(self, start: np.ndarray, position_m: np.ndarray, rotation: np.ndarray) -> np.ndarray:
        """Returns joint angles near `start` that bring the grip to a pose in the world."""
        configuration, tasks = self._configuration, [self._reach, self._posture]
        configuration.update(start)
        turn = mink.SO3.from_matrix(rotation)
        self._reach.set_target(mink.SE3.from_rotation_and_translation(turn, position_m))
        for _ in range(_STEPS):
            step = mink.solve_ik(configuration, tasks, 1, "daqp", 1e-4, limits=self._limits)
            configuration.integrate_inplace(step, 1)
        return configuration.q
