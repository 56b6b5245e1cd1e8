"""The motors: PD control, torque limits, and the torque that is left at speed.

PD runs inside MuJoCo, with the gains written into the model. Ideal motors are position actuators.
Real ones are DC motors, whose supply voltage gives the falling part of a torque-speed curve.
"""

from typing import Any

import mujoco
import numpy as np

from .control import ActuatorModel, MotorCommand, Snapshot
from .coupled_motors import CoupledMotors
from .drives import Drive, NetworkDrive, SlowPdDrive
from .model import Physics
from .model_errors import ModelErrors
from .robots import Robot
from .stable_pd import StablePd
from .torque_curves import AT_REST_RAD_S, TorqueSpeedCurves, speed_per_torque

_RESISTANCE, _MOTOR_CONSTANT, _KP, _KD, _VOLTAGE = 0, 1, 4, 6, 7  # A DC motor's `gainprm`.
_NO_COMMAND = MotorCommand(*[np.empty(0)] * 6)
_EXPLICIT_DAMPING = int(mujoco.mjtDisableBit.mjDSBL_EULERDAMP)
"""A model's flag, which is kept only while the PD loops are stable without implicit damping."""
_ADDED_KD = "added_implicit_kd"


def _curves_of(trained: ActuatorModel) -> list[TorqueSpeedCurves]:
    curves = []
    if trained.stall_torque_nm is not None and trained.no_load_speed_rad_s is not None:
        curves.append(
            TorqueSpeedCurves.of_dc_motors(trained.stall_torque_nm, trained.no_load_speed_rad_s)
        )
    if trained.driving_torque_nm is not None:
        curves.append(TorqueSpeedCurves.of_driving_limits(trained.driving_torque_nm))
    return curves


def _filled(values: np.ndarray | None, defaults: np.ndarray) -> np.ndarray:
    return defaults if values is None else np.where(np.isnan(values), defaults, values)


class MotorSimulation:
    """Writes the joints' drive parameters, and then each command, into one model and its data."""

    def __init__(
        self,
        model: Any,
        data: Any,
        robot: Robot,
        physics: Physics,
        trained: ActuatorModel,
        errors: ModelErrors,
        *,
        real: bool,
    ) -> None:
        """`trained` is what the policy's trainer assumed. `real` motors add their own limits."""
        self._model, self._data, self._robot, self._errors = model, data, robot, errors
        self._real, self._ctrl = real, data.ctrl
        self._command = _NO_COMMAND
        joints = len(robot.joint_names)
        self._dofs = slice(6, 6 + joints)
        self._joint_pos, self._joint_vel = data.qpos[7 : 7 + joints], data.qvel[self._dofs]
        self._torque_range = model.jnt_actfrcrange[1 : 1 + joints]
        self._damping = _filled(trained.damping, robot.damping)
        friction_loss = _filled(trained.friction_loss, robot.friction_loss)
        self.curves = _curves_of(trained)
        self._drives: list[Drive] = [NetworkDrive(net, physics.step_s) for net in trained.networks]
        self._has_pd = np.ones(joints, bool)
        for drive in self._drives:
            self._has_pd[drive.joints] = False
        if (pd_steps := physics.steps_in(trained.pd_period_s)) > 1:
            slow, age_steps = np.flatnonzero(self._has_pd), physics.steps_in(trained.pd_age_s)
            self._drives.append(SlowPdDrive(slow, pd_steps, age_steps, errors))
            self._has_pd[:] = False
        self._speed_cap_rad_s = _filled(trained.speed_cap_rad_s, np.full(joints, np.inf))
        self.caps_speed = bool(np.isfinite(self._speed_cap_rad_s).any())
        """Whether `cap_speed` must be called after every physics step."""
        self._coupled = CoupledMotors.of(robot)
        self._needs_each_step = (
            bool(self.curves or self._drives or self._coupled) or self.caps_speed
        )
        if real:
            self.curves.append(TorqueSpeedCurves.of_real_motors(robot))
            self._become_dc_motors()
            # The larger and not the sum, since a model may hold the same friction already.
            self._damping = np.maximum(self._damping, robot.motors.viscous_friction_nm_s)
            friction_loss = np.maximum(friction_loss, robot.motors.dry_friction_nm)
        for curves in self.curves:
            curves.scale(errors.strength)
        model.dof_armature[self._dofs] = _filled(trained.armature, robot.armature)
        model.dof_frictionloss[self._dofs] = friction_loss
        self._stable_pd = None
        if physics.steadies_gains:
            self._stable_pd = StablePd(model, self._dofs, self._damping)
        self._never_rings = _NO_COMMAND
        self.memory: Snapshot = {}
        """All that the motors remember. Its values are replaced, and never changed."""
        self.implicit_kd: np.ndarray | None = None
        """The part of kd that acts as joint damping, if any does."""
        self.limits_torque = self.limits_each_step = False
        """Whether `before_step` must be called every few physics steps, and before every one."""

    def restore(self, memory: Snapshot) -> None:
        """Goes back to an earlier `memory`, or with an empty one to the start."""
        self.memory = dict(memory)
        self._send_again()

    def _send_again(self) -> None:
        command, self._command = self._command, _NO_COMMAND
        if command is not _NO_COMMAND:
            self.send(command)

    def _become_dc_motors(self) -> None:
        """With a motor constant of 1, a voltage is a speed, and a resistance is rad/s per N·m."""
        model = self._model
        model.actuator_gaintype[:] = mujoco.mjtGain.mjGAIN_DCMOTOR
        model.actuator_biastype[:] = mujoco.mjtBias.mjBIAS_DCMOTOR
        model.actuator_ctrlspec[:] = mujoco.mjtCtrlInput.mjINPUT_FF
        model.actuator_dynprm[:] = model.actuator_gainprm[:] = model.actuator_biasprm[:] = 0
        model.actuator_gainprm[:, _RESISTANCE] = (
            speed_per_torque(self._robot) / self._errors.strength
        )
        model.actuator_gainprm[:, _MOTOR_CONSTANT] = 1

    def send(self, command: MotorCommand) -> None:
        """Has the motors follow a command from the next physics step on."""
        angle_rad, speed_rad_s, kp, kd, torque_nm, limit_nm = command
        last, self._command = self._command, command
        has_new_gains = not (last.kp is kp and last.kd is kd and last.torque_limit_nm is limit_nm)
        if has_new_gains:
            self._write_gains(kp, kd, limit_nm)
        if has_new_gains or not (last.speed_rad_s is speed_rad_s and last.torque_nm is torque_nm):
            self._write_feedforward(speed_rad_s, torque_nm)
        self._ctrl[:] = self._kp * angle_rad + self._feedforward_nm if self._real else angle_rad

    def prevent_ringing(self, command: MotorCommand) -> None:
        """Makes more of kd implicit, if a command's gains would ring in the present pose."""
        stable_pd, known = self._stable_pd, self._never_rings
        if stable_pd is None or (known.kp is command.kp and known.kd is command.kd):
            return
        kp, kd = self._simulated_gains(command.kp, command.kd)
        if stable_pd.is_stable_in_any_pose(kp, kd):
            self._never_rings = command
            return
        more = stable_pd.for_pose(kp, kd, self._implicit_part(kp, kd), self._data.qpos)
        if more is not None:
            self.memory[_ADDED_KD] = self.memory.get(_ADDED_KD, 0) + more
            self._send_again()

    def _simulated_gains(self, kp: np.ndarray, kd: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        errors, kd = self._errors, np.minimum(kd, self._robot.file.kd_limit or np.inf)
        kp, kd = kp * errors.kp * errors.strength, kd * errors.kd * errors.strength
        return np.where(self._has_pd, kp, 0), np.where(self._has_pd, kd, 0)

    def _implicit_part(self, kp: np.ndarray, kd: np.ndarray) -> np.ndarray:
        if self._stable_pd is None:
            return np.zeros(len(kp))
        added = np.where(kp + kd > 0, self.memory.get(_ADDED_KD, 0), 0)
        return self._stable_pd.for_single_joints(kp, kd) + added

    def _write_feedforward(self, speed_rad_s: np.ndarray, torque_nm: np.ndarray) -> None:
        self._feedforward_nm = self._kd * speed_rad_s + torque_nm * self._errors.strength
        self._torque_range[:] = self._full_range_nm
        if not self._real:
            self._model.actuator_biasprm[:, 0] = self._feedforward_nm

    def _write_gains(self, kp: np.ndarray, kd: np.ndarray, limit_nm: np.ndarray) -> None:
        model = self._model
        self._kp, self._kd = kp, kd = self._simulated_gains(kp, kd)
        implicit_kd = self._implicit_part(kp, kd)
        self.implicit_kd = implicit_kd if implicit_kd.any() else None
        model.dof_damping[self._dofs] = self._damping + implicit_kd
        if self._stable_pd and self._robot.model.opt.disableflags & _EXPLICIT_DAMPING:
            model.opt.disableflags |= _EXPLICIT_DAMPING
            if implicit_kd.any() or self._stable_pd.needs_implicit_damping(kp, kd, self._damping):
                model.opt.disableflags &= ~_EXPLICIT_DAMPING
        self._limit_nm = (limit_nm * np.minimum(self._errors.strength, 1))[:, None]
        self._full_range_nm = self._limit_nm * (-1, 1)
        self.limits_each_step = self._needs_each_step or self.implicit_kd is not None
        self.limits_torque = self.limits_each_step or self._real
        if self._real:
            model.actuator_gainprm[:, _KP], model.actuator_gainprm[:, _KD] = kp, kd - implicit_kd
            top_rad_s = np.nan_to_num(self._robot.motors.no_load_speed_rad_s, posinf=0)
            model.actuator_gainprm[:, _VOLTAGE] = 0 if self.limits_each_step else top_rad_s
            slowly = np.full(len(kp), 1.5 * AT_REST_RAD_S)
            self._forwards_nm, self._backwards_nm = map(self.torque_range_nm, (slowly, -slowly))
        else:
            model.actuator_gainprm[:, 0] = kp
            model.actuator_biasprm[:, 1], model.actuator_biasprm[:, 2] = -kp, implicit_kd - kd

    def torque_range_nm(self, joint_vel: np.ndarray) -> np.ndarray:
        """Returns the lowest and highest torque that the motors give at these speeds."""
        if not self.curves:
            return np.broadcast_to(self._full_range_nm, (*joint_vel.shape, 2))
        ranges = self.curves[0].torque_range_nm(joint_vel)
        for curves in self.curves[1:]:
            bounds = curves.torque_range_nm(joint_vel)
            ranges = np.minimum(np.maximum(ranges, bounds[..., :1]), bounds[..., 1:])
        return np.minimum(np.maximum(ranges, -self._limit_nm), self._limit_nm)

    def is_at_limit(self, share: float) -> np.ndarray:
        """Returns a mask of the motors that gave this share of what they had, on the last step."""
        joint_vel, torque_nm = self._data.actuator_velocity, self._data.qfrc_actuator[self._dofs]
        if self.implicit_kd is not None:
            torque_nm = torque_nm - self.implicit_kd * joint_vel
        low_nm, high_nm = self.torque_range_nm(joint_vel).T
        return (low_nm < high_nm) & ((torque_nm <= share * low_nm) | (torque_nm >= share * high_nm))

    def before_step(self, step: int) -> None:
        """Sets the range of torque for the next physics steps."""
        joint_vel, ranges = self._joint_vel, self._torque_range
        if not self.limits_each_step:  # MuJoCo's DC motor cannot brake harder than it drives.
            ranges[:] = np.where(joint_vel[:, None] > 0, self._forwards_nm, self._backwards_nm)
            return
        ranges[:] = self.torque_range_nm(joint_vel) if self.curves else self._full_range_nm
        for drive in self._drives:  # A range that is one value makes MuJoCo apply that value.
            asked_nm = drive.torque_nm(self._command, self._joint_pos, joint_vel, step, self.memory)
            asked_nm = asked_nm * self._errors.strength[drive.joints]
            low_nm, high_nm = ranges[drive.joints].T
            ranges[drive.joints] = np.minimum(np.maximum(asked_nm, low_nm), high_nm)[:, None]
        if coupled := self._coupled:
            error_rad = self._command.angle_rad - self._joint_pos
            asked_nm = self._kp * error_rad - self._kd * joint_vel + self._feedforward_nm
            asked_nm = asked_nm.clip(*ranges.T)[coupled.joints]
            given_nm = coupled.torque_nm(asked_nm, self._joint_pos, self._errors.strength)
            ranges[coupled.joints] = given_nm.clip(*ranges[coupled.joints].T)[:, None]
        if self.implicit_kd is not None:  # The limit is on the sum of this damping and the rest.
            ranges += (self.implicit_kd * joint_vel)[:, None]

    def cap_speed(self) -> None:
        """Corrects the last step by the impulse that holds each joint to its speed cap."""
        cap_rad_s, joint_vel, model = self._speed_cap_rad_s, self._joint_vel, self._model
        is_held = abs(joint_vel) > cap_rad_s
        if not is_held.any():
            return
        while True:  # Stopping one joint can throw its neighbour past its own cap.
            dofs = 6 + np.flatnonzero(is_held)
            impulses = np.eye(model.nv)[dofs]
            responses = np.empty_like(impulses)
            mujoco.mj_solveM(model, self._data, responses, impulses)
            wanted = np.clip(joint_vel, -cap_rad_s, cap_rad_s) - joint_vel
            change = np.linalg.solve(responses[:, dofs], wanted[is_held]) @ responses
            self._data.qvel += change
            mujoco.mj_integratePos(model, self._data.qpos, change, model.opt.timestep)
            is_too_fast = (abs(joint_vel) > cap_rad_s) & ~is_held
            if not is_too_fast.any():
                return
            is_held |= is_too_fast
