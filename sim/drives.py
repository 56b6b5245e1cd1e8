"""Drives whose torque Python works out before each physics step, in place of MuJoCo's PD loop."""

import math
from typing import Protocol

import numpy as np

from .control import ActuatorNetwork, MotorCommand, Snapshot
from .model_errors import ModelErrors


class Drive(Protocol):
    """The motors of some joints. Their torque limits and curves clip what it asks for."""

    joints: np.ndarray
    """The joints' indices."""

    def torque_nm(
        self,
        command: MotorCommand,
        joint_pos: np.ndarray,
        joint_vel: np.ndarray,
        step: int,
        memory: Snapshot,
    ) -> np.ndarray:
        """Returns the torque at each of `joints` for one step. The arguments cover every joint.

        All that it remembers goes into `memory`, under a key of its own. Snapshots share the
        values there, so they are replaced and never changed. A reset empties it.
        """
        ...


class NetworkDrive:
    """An actuator network, which is called at its own period and holds its torque in between."""

    def __init__(self, network: ActuatorNetwork, step_s: float) -> None:
        self.joints, self._network = network.joints, network
        self._calls_per_step = step_s / network.period_s
        self._key = f"network {network.joints[0]}"

    def _calls_before(self, step: int) -> int:
        return math.floor((step - 1) * self._calls_per_step + 1e-9)

    def torque_nm(
        self,
        command: MotorCommand,
        joint_pos: np.ndarray,
        joint_vel: np.ndarray,
        step: int,
        memory: Snapshot,
    ) -> np.ndarray:
        """Returns the network's latest torque, after the calls that are due by this step."""
        calls = self._calls_before(step + 1) - self._calls_before(step)
        if self._key not in memory:
            memory[self._key], calls = (None, self._network.initial_state()), 1
        for _ in range(calls):
            error_rad = (command.angle_rad - joint_pos)[self.joints]
            state = memory[self._key][1]
            memory[self._key] = self._network(error_rad, joint_vel[self.joints], state)
        return memory[self._key][0]


class SlowPdDrive:
    """PD loops that run less often than the physics, and hold their torque in between."""

    def __init__(
        self, joints: np.ndarray, period_steps: int, age_steps: int, errors: ModelErrors
    ) -> None:
        """They read the joints as those were `age_steps` before."""
        self.joints, self._errors = joints, errors
        self._period_steps, self._age_steps = period_steps, min(age_steps, period_steps - 1)

    def torque_nm(
        self,
        command: MotorCommand,
        joint_pos: np.ndarray,
        joint_vel: np.ndarray,
        step: int,
        memory: Snapshot,
    ) -> np.ndarray:
        """Returns the torque that the loops gave when they last ran."""
        is_new = "held torque" not in memory
        if is_new or (step + self._age_steps) % self._period_steps == 0:
            memory["joints as read"] = np.array([joint_pos, joint_vel])
        if is_new or step % self._period_steps == 0:
            angle_rad, speed_rad_s = memory["joints as read"]
            spring_nm = self._errors.kp * command.kp * (command.angle_rad - angle_rad)
            damper_nm = self._errors.kd * command.kd * (command.speed_rad_s - speed_rad_s)
            memory["held torque"] = (spring_nm + damper_nm + command.torque_nm)[self.joints]
        return memory["held torque"]
