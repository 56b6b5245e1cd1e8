"""The robot as Surefoot builds it, driven by a log's commands with no policy in the loop."""

import math
from typing import NamedTuple

import mujoco
import numpy as np
from mujoco.rollout import Rollout

from ...sim.foot_friction import change_foot_friction
from ...sim.model import Physics, build_model, foot_friction
from ...sim.robots import Robot
from ...sim.robots.measured import laid_over
from ...sim.stable_pd import StablePd
from ...sim.terrain import Floor
from ...sim.torque_curves import TorqueSpeedCurves
from .log import Log

STEP_S = Physics().step_s
_IMMOVABLE = 1e6  # kg and kg·m², for a base that is held.


class Drives(NamedTuple):
    """The values that a fit may change. The arrays have one for each joint."""

    armature: np.ndarray
    damping: np.ndarray
    friction_loss: np.ndarray
    strength: float
    delay_ms: float
    extra_mass_kg: float
    foot_friction: float

    @staticmethod
    def of(robot: Robot, motors: str = "ideal") -> "Drives":
        """Returns those that a run on this robot has, with `ideal` or with `real` motors."""
        measured = robot.measured_drives(motors)
        damping = laid_over(measured.damping, robot.damping)
        friction_loss = laid_over(measured.friction_loss, robot.friction_loss)
        if motors == "real":
            damping = np.maximum(damping, robot.motors.viscous_friction_nm_s)
            friction_loss = np.maximum(friction_loss, robot.motors.dry_friction_nm)
        return Drives(
            armature=laid_over(measured.armature, robot.armature),
            damping=damping,
            friction_loss=friction_loss,
            strength=measured.strength,
            delay_ms=measured.delay_ms or 0,
            extra_mass_kg=robot.extra_mass_kg,
            foot_friction=foot_friction(robot),
        )


class Simulator:
    """Simulates short pieces of logs, each from a given state."""

    def __init__(self, robot: Robot, *, hangs: bool, motors: str = "ideal") -> None:
        self.robot, self.hangs = robot, hangs
        self.model = model = build_model(robot, Physics(), Floor())
        self.data = mujoco.MjData(model)
        self._base_armature = model.dof_armature[:6].copy()
        self._is_real, self._rollout = motors == "real", Rollout(nthread=0)
        model.actuator_gainprm[:, 0] = 1  # A control is the PD loop's torque at an angle of 0.
        if hangs:
            model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONTACT
        self.drives = Drives.of(robot, motors)
        self.use(self.drives)

    def use(self, drives: Drives) -> None:
        """Gives the robot other drives."""
        model, before, self.drives = self.model, self.drives, drives
        chest = model.body(self.robot.landmarks["chest"])
        chest.mass += drives.extra_mass_kg - before.extra_mass_kg
        if drives.foot_friction != before.foot_friction and not self.hangs:
            change_foot_friction(model, self.robot, to=drives.foot_friction)
        model.dof_armature[:] = np.r_[self._base_armature, drives.armature]
        model.dof_frictionloss[6:] = drives.friction_loss
        mujoco.mj_setConst(model, self.data)
        if self.hangs:
            model.dof_armature[:6] = _IMMOVABLE
        self._limit_nm = np.minimum(self.robot.torque_limit * min(drives.strength, 1), 1e9)[:, None]
        model.jnt_actfrcrange[1:] = self._limit_nm * (-1, 1)
        self._stable_pd = StablePd(model, slice(6, None), drives.damping)
        self._curves = TorqueSpeedCurves.of_real_motors(self.robot) if self._is_real else None
        if self._curves:
            self._curves.scale(np.full(model.nu, drives.strength))

    def run(self, log: Log, rows: slice, since: int, start: np.ndarray) -> np.ndarray:
        """Returns `qpos` and `qvel`, end to end, at the time of each of some rows.

        `start` is the same for the first of them. Commands are known from the row `since` on.
        """
        times_s = log.time_s[rows] - log.time_s[rows.start]
        steps = max(math.ceil(times_s[-1] / STEP_S - 1e-6), 1)
        controls_nm, gains = self._commands(log, rows, since, steps)
        states = np.empty((steps + 1, 1 + len(start)))  # MuJoCo's begin with the time.
        states[0] = 0, *start
        cuts = (np.flatnonzero(np.diff(gains, axis=0).any(axis=1) | self._is_real) + 1).tolist()
        for first, end in zip([0, *cuts], [*cuts, steps], strict=True):
            kp, kd = gains[first].reshape(2, -1)
            self._set_motors(kp, kd, states[first, -self.model.nu :])
            self._rollout.rollout(
                [self.model],
                [self.data],
                states[None, first],
                controls_nm[None, first:end],
                nstep=end - first,
                state=states[None, first + 1 : end + 1],
                skip_checks=True,
            )
        before = np.minimum((times_s / STEP_S).astype(int), steps - 1)
        share = (times_s / STEP_S - before)[:, None]
        return (1 - share) * states[before, 1:] + share * states[before + 1, 1:]

    def _commands(
        self, log: Log, rows: slice, since: int, steps: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each step's control, and its kp and kd end to end, after the delay.

        A step gets the mean of the commands that fall into it, so the delay acts smoothly.
        """
        edges_s = log.time_s[rows.start] - self.drives.delay_ms / 1000 + STEP_S * np.r_[: steps + 1]
        first = max(int(np.searchsorted(log.time_s, edges_s[0], "right")) - 1, since)
        held = slice(min(first, rows.start), rows.stop)
        kd = np.minimum(log.kd[held], self.robot.file.kd_limit or np.inf)
        gains = self.drives.strength * np.hstack([log.kp[held], kd], dtype=float)
        at_zero_nm = log.kp[held] * log.targets[held] + kd * log.target_speeds[held]
        controls_nm = self.drives.strength * (at_zero_nm + log.feedforward[held]).astype(float)
        times_s = log.time_s[held]
        row = np.maximum(np.searchsorted(times_s, edges_s + 1e-9, "right") - 1, 0)
        if np.ptp(gains, axis=0).any():  # A mean would not match either row's gains.
            return controls_nm[row[:-1]], gains[row[:-1]]
        areas = controls_nm * np.diff(times_s, append=times_s[-1])[:, None]
        integrals = (areas.cumsum(axis=0) - areas)[row]
        integrals += controls_nm[row] * (edges_s - times_s[row])[:, None]
        return np.diff(integrals, axis=0) / STEP_S, gains[row[:-1]]

    def _set_motors(self, kp: np.ndarray, kd: np.ndarray, joint_vel: np.ndarray) -> None:
        model, implicit_kd = self.model, self._stable_pd.for_single_joints(kp, kd)
        model.actuator_biasprm[:, 1], model.actuator_biasprm[:, 2] = -kp, implicit_kd - kd
        model.dof_damping[6:] = self.drives.damping + implicit_kd
        if self._curves:
            ranges_nm = self._curves.torque_range_nm(joint_vel)
            model.jnt_actfrcrange[1:] = ranges_nm.clip(-self._limit_nm, self._limit_nm)
