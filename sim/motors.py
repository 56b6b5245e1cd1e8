"""The motors: PD control, torque limits, and the torque that is left at speed.

PD runs inside MuJoCo, with the gains written into the model. Ideal motors are position actuators.
Real ones are DC motors, whose supply voltage gives the falling part of a torque-speed curve.
"""

from typing import Any

import mujoco
import numpy as np

from .control import ActuatorModel, MotorCommand
from .model import Physics
from .model_errors import ModelErrors
from .robots import Robot

_STABLE_BELOW = 3.5  # Not 4, because neighbouring joints ring together a little earlier.
_FASTEST_RAD_S = 10_000.0
_AT_REST_RAD_S = 1e-6
_UNLIMITED_NM = 1e9
_RESISTANCE, _MOTOR_CONSTANT, _KP, _KD, _VOLTAGE = 0, 1, 4, 6, 7  # A DC motor's `gainprm`.


class TorqueSpeedCurves:
    """The range of torque that each motor can give at its present speed."""

    def __init__(self, speeds_rad_s: np.ndarray, torques_nm: np.ndarray) -> None:
        """Row j holds the corners of the most positive torque of joint j, by rising speed.

        The most negative torque is its mirror image.
        """
        speeds = np.clip(speeds_rad_s, -_FASTEST_RAD_S, _FASTEST_RAD_S)
        torques = np.minimum(torques_nm, _UNLIMITED_NM)
        ends = np.tile((-2 * _FASTEST_RAD_S, 2 * _FASTEST_RAD_S), (len(speeds), 1))
        corners = np.sort(np.c_[speeds, -speeds, ends], axis=1)
        ranges = [
            -np.interp(-at, speed, torque) + 1j * np.interp(at, speed, torque)
            for at, speed, torque in zip(corners, speeds, torques, strict=True)
        ]
        # This runs before every physics step, so it is made one interpolation: the joints' curves
        # lie end to end on one axis, and the low and high torque are one complex number.
        self._shifts = 5 * _FASTEST_RAD_S * np.arange(len(speeds))
        self._corners = (corners + self._shifts[:, None]).ravel()
        self._ranges = np.concatenate(ranges)

    @staticmethod
    def of_real_motors(robot: Robot) -> "TorqueSpeedCurves":
        """Flat up to a corner speed, then a falling line. A motor brakes harder than it drives."""
        motors = robot.motors
        corner = np.maximum(motors.full_torque_speed_rad_s, 2 * _AT_REST_RAD_S)
        drive, brake = motors.driving_torque_nm, motors.braking_torque_nm
        has_line, rest = np.isfinite(corner), np.full_like(corner, _AT_REST_RAD_S)
        end = motors.no_load_speed_rad_s + _speed_per_torque(robot) * np.where(has_line, brake, 0)
        torques = np.c_[brake, drive, drive, np.where(has_line, -brake, drive)]
        return TorqueSpeedCurves(np.c_[-rest, rest, corner, end], torques)

    @staticmethod
    def of_dc_motors(stall_nm: np.ndarray, no_load_rad_s: np.ndarray) -> "TorqueSpeedCurves":
        """The line of Isaac Lab's and mjlab's DC motors, which the torque limit then clips."""
        saturates = (np.isfinite(stall_nm) & np.isfinite(no_load_rad_s))[:, None]
        speeds = np.where(saturates, np.outer(no_load_rad_s, (-10, 10)), (-1, 1))
        return TorqueSpeedCurves(speeds, np.where(saturates, np.outer(stall_nm, (11, -9)), np.inf))

    def scale(self, factors: np.ndarray) -> None:
        """Multiplies each joint's torques by its factor."""
        self._ranges *= np.repeat(factors, len(self._ranges) // len(factors))

    def torque_range_nm(self, joint_vel: np.ndarray) -> np.ndarray:
        """Returns the lowest and highest torque at these speeds, along a new last axis."""
        packed = np.interp(joint_vel + self._shifts, self._corners, self._ranges)
        return packed.view(float).reshape(*joint_vel.shape, 2)


def _speed_per_torque(robot: Robot) -> np.ndarray:
    """The rad/s over which each real motor's line loses a N·m, and 1 where it has no line."""
    motors = robot.motors
    with np.errstate(invalid="ignore", divide="ignore"):
        span_rad_s = motors.no_load_speed_rad_s - motors.full_torque_speed_rad_s
        return np.nan_to_num(span_rad_s / motors.driving_torque_nm, nan=1, posinf=1)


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
        """`trained` is what the policy's trainer assumed. `real` motors take precedence over it."""
        self._model, self._robot, self._physics, self._errors = model, robot, physics, errors
        self._real, self._ctrl = real, data.ctrl
        self._command = MotorCommand(*[np.empty(0)] * 6)
        joints = len(robot.joint_names)
        self._dofs = slice(6, 6 + joints)
        self._torque_range = model.jnt_actfrcrange[1 : 1 + joints]
        self._damping = _filled(trained.damping, robot.damping)
        friction_loss = _filled(trained.friction_loss, robot.friction_loss)
        self.curves: TorqueSpeedCurves | None = None
        if real:
            self.curves = TorqueSpeedCurves.of_real_motors(robot)
            self._become_dc_motors()
            # The larger and not the sum, since a model may hold the same friction already.
            self._damping = np.maximum(self._damping, robot.motors.viscous_friction_nm_s)
            friction_loss = np.maximum(friction_loss, robot.motors.dry_friction_nm)
        elif trained.stall_torque_nm is not None and trained.no_load_speed_rad_s is not None:
            self.curves = TorqueSpeedCurves.of_dc_motors(
                trained.stall_torque_nm, trained.no_load_speed_rad_s
            )
        if self.curves:
            self.curves.scale(errors.strength)
        model.dof_armature[self._dofs] = _filled(trained.armature, robot.armature)
        model.dof_frictionloss[self._dofs] = friction_loss
        self.excess_kd: np.ndarray | None = None
        """The part of kd that acts as joint damping, if any does."""
        self._turning_kd: np.ndarray | None = None
        """The same, of only the joints that are told to turn."""
        self.limits_torque = self.limits_each_step = False
        """Whether `limit_torque` must be called every few physics steps, and before every one."""

    def _become_dc_motors(self) -> None:
        """With a motor constant of 1, a voltage is a speed, and a resistance is rad/s per N·m."""
        model = self._model
        model.actuator_gaintype[:] = mujoco.mjtGain.mjGAIN_DCMOTOR
        model.actuator_biastype[:] = mujoco.mjtBias.mjBIAS_DCMOTOR
        model.actuator_ctrlspec[:] = mujoco.mjtCtrlInput.mjINPUT_FF
        model.actuator_dynprm[:] = model.actuator_gainprm[:] = model.actuator_biasprm[:] = 0
        model.actuator_gainprm[:, _RESISTANCE] = (
            _speed_per_torque(self._robot) / self._errors.strength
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

    def _write_feedforward(self, speed_rad_s: np.ndarray, torque_nm: np.ndarray) -> None:
        self._feedforward_nm = self._kd * speed_rad_s + torque_nm * self._errors.strength
        self._turning_kd = None
        if self.excess_kd is not None and self.excess_kd[speed_rad_s != 0].any():
            self._turning_kd = np.where(speed_rad_s != 0, self.excess_kd, 0)
        self.limits_each_step = self._turning_kd is not None or bool(self.curves and not self._real)
        self.limits_torque = self.limits_each_step or self._real
        self._torque_range[:] = self._limit_nm * (-1, 1)
        if self._real:
            top_rad_s = np.nan_to_num(self._robot.motors.no_load_speed_rad_s, posinf=0)
            self._model.actuator_gainprm[:, _VOLTAGE] = 0 if self.limits_each_step else top_rad_s
        else:
            self._model.actuator_biasprm[:, 0] = self._feedforward_nm

    def _write_gains(self, kp: np.ndarray, kd: np.ndarray, limit_nm: np.ndarray) -> None:
        model, errors = self._model, self._errors
        kd = np.minimum(kd, self._robot.file.kd_limit or np.inf)
        if self._real:  # The curve replaces the model's limit, but not a policy's lower one.
            limit_nm = np.where(limit_nm < self._robot.torque_limit * 0.999, limit_nm, np.inf)
        kp, kd = kp * errors.kp * errors.strength, kd * errors.kd * errors.strength
        self._kp, self._kd = kp, kd
        excess_kd = self._excess_of(kp, kd)
        self.excess_kd = excess_kd if excess_kd.any() else None
        model.dof_damping[self._dofs] = self._damping + excess_kd
        self._limit_nm = (limit_nm * errors.strength)[:, None]
        if self._real:
            model.actuator_gainprm[:, _KP], model.actuator_gainprm[:, _KD] = kp, kd - excess_kd
            slowly = np.full(len(kp), 1.5 * _AT_REST_RAD_S)
            self._forwards_nm, self._backwards_nm = map(self.torque_range_nm, (slowly, -slowly))
        else:
            model.actuator_gainprm[:, 0] = kp
            model.actuator_biasprm[:, 1], model.actuator_biasprm[:, 2] = -kp, excess_kd - kd

    def torque_range_nm(self, joint_vel: np.ndarray) -> np.ndarray:
        """Returns the lowest and highest torque that the motors give at these speeds."""
        if self.curves is None:
            return np.broadcast_to(self._limit_nm * (-1, 1), (*joint_vel.shape, 2))
        ranges = self.curves.torque_range_nm(joint_vel)
        return np.minimum(np.maximum(ranges, -self._limit_nm), self._limit_nm)

    def limit_torque(self, joint_vel: np.ndarray) -> None:
        """Sets the range of torque for the next physics steps."""
        if not self.limits_each_step:  # MuJoCo's DC motor cannot brake harder than it drives.
            forwards = joint_vel[:, None] > 0
            self._torque_range[:] = np.where(forwards, self._forwards_nm, self._backwards_nm)
            return
        self._torque_range[:] = self.torque_range_nm(joint_vel)
        if self._turning_kd is not None:
            # What a wheel's motor gives only to overcome our own damping is not its load.
            self._torque_range += (self._turning_kd * joint_vel)[:, None]

    def _would_chatter(self, kp: np.ndarray, kd: np.ndarray) -> np.ndarray:
        """One joint's PD loop is stable while kp·h² + 2·kd·h < 4·inertia, for a physics step h."""
        step_s, inverse_inertia = self._physics.step_s, self._model.dof_invweight0[self._dofs]
        return (kp * step_s**2 + 2 * kd * step_s) * inverse_inertia >= _STABLE_BELOW

    def _excess_of(self, kp: np.ndarray, kd: np.ndarray) -> np.ndarray:
        chatters = self._would_chatter(kp, kd) & self._physics.steadies_gains
        safe_kd = 0.5 / (self._model.dof_invweight0[self._dofs] * self._physics.step_s)
        return np.where(chatters, np.maximum(kd - safe_kd, 0), 0)

    def _unstable_joint(self, kp: np.ndarray, kd: np.ndarray) -> int | None:
        """The main joint of a motion that grows from step to step at the stance, if one does.

        Joints that are each stable alone can be unstable together, as those of an arm are.
        """
        model, step_s, excess_kd = self._model, self._physics.step_s, self._excess_of(kp, kd)
        if self._physics.grasps:
            return None
        data, inertia = mujoco.MjData(model), np.empty((model.nv, model.nv))
        data.qpos[7 : 7 + len(kp)] = self._robot.stance
        mujoco.mj_fwdPosition(model, data)
        mujoco.mj_fullM(model, data, inertia)
        # Joint damping is integrated implicitly, which counts on the side of the inertia.
        joints = np.arange(model.nv)[self._dofs]
        inertia[joints, joints] += step_s * (self._damping + excess_kd) / 2
        root = np.sqrt(kp * step_s**2 + 2 * (kd - excess_kd) * step_s)
        inverse = np.linalg.inv(inertia)[self._dofs, self._dofs]
        gains, motions = np.linalg.eigh(root[:, None] * inverse * root)
        return int(abs(motions[:, -1]).argmax()) if gains[-1] > 4 else None

    @property
    def unstable_joint(self) -> int | None:
        """A joint whose torque may flip on every physics step under the present gains."""
        return self._unstable_joint(self._kp, self._kd)

    def chatter_warning(self, kp: np.ndarray, kd: np.ndarray) -> str | None:
        """Returns a sentence if these gains are too high for the physics step."""
        physics, names = self._physics, self._robot.joint_names
        kd = np.minimum(kd, self._robot.file.kd_limit or np.inf)
        if (joint := self._unstable_joint(kp, kd)) is not None:
            return (
                f"the gains of {names[joint]} and its neighbours are too high for a PD loop at a "
                f"{physics.step_s * 1000:g} ms step. Where they chatter, a run's torque, joint "
                "speed and power are left out; `surefoot preflight` measures them at a finer step."
            )
        if physics.grasps or not len(joints := np.flatnonzero(self._would_chatter(kp, kd))):
            return None
        steadied = "part of their damping is integrated implicitly, outside the torque limit"
        return (
            f"the gains of {len(joints)} joints, such as {names[joints[0]]}, are "
            f"too high for a PD loop at a {physics.step_s * 1000:g} ms step, so "
            f"{steadied if physics.steadies_gains else 'they chatter'}."
        )
