"""Where an arm's hand is, and the joint targets that take it somewhere else."""

import math
from functools import cache
from typing import Any

import mujoco
import numpy as np

from ..files.errors import InputError, requires_extra
from ..sim.control import Action
from ..sim.props import TABLE_TOP_M
from ..sim.robots import Robot, compile_spec

with requires_extra("manipulation", "an arm"):
    import mink

NUDGE_M = 0.05
NUDGE_RAD = 0.3
NUDGE_SIZE = 5
"""A nudge is x, y and z in units of `NUDGE_M`, yaw in units of `NUDGE_RAD`, and whether to grip
(above 0). Each lies between -1 and 1, and counts from where the hand is measured to be."""

_IK_STEPS = 2


def pointing_down(yaw_rad: float) -> np.ndarray:
    cos, sin = math.cos(yaw_rad), math.sin(yaw_rad)
    return np.array([[cos, sin, 0], [sin, -cos, 0], [0, 0, -1]])


def yaw_of(rotation: np.ndarray) -> float:
    return math.atan2(rotation[1, 0], rotation[0, 0])


@cache
def _bolted_model(robot: Robot) -> Any:
    spec = robot.physical_spec()
    base = spec.worldbody.first_body()
    spec.delete(base.joints[0])
    base.pos = 0, 0, TABLE_TOP_M
    return compile_spec(spec)


class Hand:
    """No call's result depends on an earlier one."""

    def __init__(self, robot: Robot) -> None:
        if not (arm := robot.file.arm):
            raise InputError(f"{robot.name} is not an arm; use --robot franka or ur5e")
        self.robot, self.grip_m = robot, arm.grip_m
        self.arm_joints = [i for i in range(len(robot.joint_names)) if i not in robot.fingers]
        self.open_m = np.array(list(arm.fingers.values()))
        self._model = _bolted_model(robot)
        self._data = mujoco.MjData(self._model)
        self._configuration = mink.Configuration(self._model)
        self._reach = mink.FrameTask("grip", "site", position_cost=1, orientation_cost=1)
        self._posture = mink.PostureTask(self._model, cost=0.01)
        self._posture.set_target(robot.stance)
        self._limits = [mink.ConfigurationLimit(self._model)]

    def pose(self, joint_pos: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The grip point in the world, and the rotation from the hand's frame to the world's."""
        self._data.qpos[:] = joint_pos
        mujoco.mj_kinematics(self._model, self._data)
        grip = self._data.site("grip")
        return grip.xpos.copy(), grip.xmat.reshape(3, 3).copy()

    def openness(self, joint_pos: np.ndarray) -> float:
        """From 0 when shut to 1."""
        return float(joint_pos[self.robot.fingers[0]] / self.open_m[0])

    def action(self, targets: np.ndarray, *, grips: bool) -> Action:
        targets = np.clip(targets, *self.robot.joint_range.T)
        targets[self.robot.fingers] = 0 if grips else self.open_m
        return Action(targets, self.robot.kp, self.robot.kd)

    def reaching(
        self, joint_pos: np.ndarray, position_m: np.ndarray, rotation: np.ndarray
    ) -> np.ndarray:
        """Joint angles near `joint_pos` that put the grip there."""
        configuration, tasks = self._configuration, [self._reach, self._posture]
        configuration.update(np.clip(joint_pos, *self.robot.joint_range.T))
        turn = mink.SO3.from_matrix(rotation)
        self._reach.set_target(mink.SE3.from_rotation_and_translation(turn, position_m))
        for _ in range(_IK_STEPS):
            step = mink.solve_ik(configuration, tasks, 1, "daqp", 1e-4, limits=self._limits)
            configuration.integrate_inplace(step, 1)
        return configuration.q

    def nudged(self, joint_pos: np.ndarray, nudge: np.ndarray) -> Action:
        nudge = np.clip(nudge, -1, 1)
        position_m, rotation = self.pose(joint_pos)
        turned = pointing_down(yaw_of(rotation) + NUDGE_RAD * nudge[3])
        targets = self.reaching(joint_pos, position_m + NUDGE_M * nudge[:3], turned)
        return self.action(targets, grips=nudge[4] > 0)
