"""Where an arm's hand is, and the joint targets that take it somewhere else."""

import math
from functools import cache
from typing import Any

import mujoco
import numpy as np

from ..files.errors import InputError
from ..sim.control import Action
from ..sim.props import TABLE_TOP_M
from ..sim.robots import Robot, compile_spec

DELTA_M = 0.05
DELTA_RAD = 0.3
DELTA_SIZE = 5
"""A delta is one step of the hand: x, y and z in units of `DELTA_M`, yaw in units of `DELTA_RAD`,
and whether to grip (above 0). Each lies between -1 and 1, and counts from the measured pose."""


def require_mink() -> Any:
    """Returns the solver's class, or refuses if the extra is missing. `--help` never needs it."""
    from .inverse_kinematics import InverseKinematics

    return InverseKinematics


def pointing_down(yaw_rad: float) -> np.ndarray:
    """Returns the rotation matrix of a hand that points straight down, at a yaw."""
    cos, sin = math.cos(yaw_rad), math.sin(yaw_rad)
    return np.array([[cos, sin, 0], [sin, -cos, 0], [0, 0, -1]])


def yaw_of(rotation: np.ndarray) -> float:
    """Returns the heading of a rotation matrix's x axis, in rad."""
    return math.atan2(rotation[1, 0], rotation[0, 0])


def quat_of(rotation: np.ndarray) -> np.ndarray:
    """Returns a rotation matrix as a wxyz quaternion."""
    mujoco.mju_mat2Quat(quat := np.empty(4), rotation.ravel())
    return quat


@cache
def _fixed_base_model(robot: Robot) -> Any:
    spec = robot.physical_spec()
    base = spec.worldbody.first_body()
    spec.delete(base.joints[0])
    base.pos = 0, 0, TABLE_TOP_M
    return compile_spec(spec)


class Hand:
    """The forward and inverse kinematics of an arm's gripper. No call depends on an earlier one."""

    def __init__(self, robot: Robot) -> None:
        if not (arm := robot.file.arm):
            raise InputError(f"{robot.name} is not an arm; use --robot franka or ur5e")
        self.robot, self.grip_m = robot, arm.grip_m
        self.arm_joints = [i for i in range(len(robot.joint_names)) if i not in robot.fingers]
        self.open_m = np.array(list(arm.fingers.values()))
        self._model = _fixed_base_model(robot)
        self._data = mujoco.MjData(self._model)
        self._solver = require_mink()(self._model, robot.stance)

    def pose(self, joint_pos: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The grip point in the world, and the rotation from the hand's frame to the world's."""
        self._data.qpos[:] = joint_pos
        mujoco.mj_kinematics(self._model, self._data)
        grip = self._data.site("grip")
        return grip.xpos.copy(), grip.xmat.reshape(3, 3).copy()

    def openness(self, joint_pos: np.ndarray) -> float:
        """Returns the gripper's opening, from 0 when closed to 1."""
        return float(joint_pos[self.robot.fingers[0]] / self.open_m[0])

    def action(self, targets: np.ndarray, *, grips: bool) -> Action:
        """Returns the action for these arm targets, with the gripper closed or open."""
        targets = np.clip(targets, *self.robot.joint_range.T)
        targets[self.robot.fingers] = 0 if grips else self.open_m
        return Action(targets, self.robot.kp, self.robot.kd)

    def inverse_kinematics(
        self, joint_pos: np.ndarray, position_m: np.ndarray, rotation: np.ndarray
    ) -> np.ndarray:
        """Returns joint angles near `joint_pos` that bring the grip to a pose in the world."""
        start = np.clip(joint_pos, *self.robot.joint_range.T)
        return self._solver.solve(start, position_m, rotation)

    def delta_action(self, joint_pos: np.ndarray, delta: np.ndarray) -> Action:
        """Returns the action that moves the hand by a delta, keeping it pointed down."""
        delta = np.clip(delta, -1, 1)
        position_m, rotation = self.pose(joint_pos)
        turned = pointing_down(yaw_of(rotation) + DELTA_RAD * delta[3])
        targets = self.inverse_kinematics(joint_pos, position_m + DELTA_M * delta[:3], turned)
        return self.action(targets, grips=delta[4] > 0)
