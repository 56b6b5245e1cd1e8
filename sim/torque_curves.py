"""The torque that a motor has left at speed."""

import numpy as np

from .robots import Robot

AT_REST_RAD_S = 1e-6
_FASTEST_RAD_S = 10_000.0
_UNLIMITED_NM = 1e9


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
        corner = np.maximum(motors.full_torque_speed_rad_s, 2 * AT_REST_RAD_S)
        drive, brake = motors.driving_torque_nm, motors.braking_torque_nm
        has_line, rest = np.isfinite(corner), np.full_like(corner, AT_REST_RAD_S)
        end = motors.no_load_speed_rad_s + speed_per_torque(robot) * np.where(has_line, brake, 0)
        torques = np.c_[brake, drive, drive, np.where(has_line, -brake, drive)]
        return TorqueSpeedCurves(np.c_[-rest, rest, corner, end], torques)

    @staticmethod
    def of_dc_motors(stall_nm: np.ndarray, no_load_rad_s: np.ndarray) -> "TorqueSpeedCurves":
        """The line of Isaac Lab's and mjlab's DC motors, which the torque limit then clips."""
        saturates = (np.isfinite(stall_nm) & np.isfinite(no_load_rad_s))[:, None]
        speeds = np.where(saturates, np.outer(no_load_rad_s, (-10, 10)), (-1, 1))
        return TorqueSpeedCurves(speeds, np.where(saturates, np.outer(stall_nm, (11, -9)), np.inf))

    @staticmethod
    def of_driving_limits(driving_nm: np.ndarray) -> "TorqueSpeedCurves":
        """A limit on the torque along the motion, and none against it. NaN is no limit."""
        speeds = np.tile((0, AT_REST_RAD_S), (len(driving_nm), 1))
        driving_nm = np.nan_to_num(driving_nm, nan=np.inf)
        return TorqueSpeedCurves(speeds, np.c_[np.full_like(driving_nm, np.inf), driving_nm])

    def scale(self, factors: np.ndarray) -> None:
        """Multiplies each joint's torques by its factor."""
        self._ranges *= np.repeat(factors, len(self._ranges) // len(factors))

    def torque_range_nm(self, joint_vel: np.ndarray) -> np.ndarray:
        """Returns the lowest and highest torque at these speeds, along a new last axis."""
        packed = np.interp(joint_vel + self._shifts, self._corners, self._ranges)
        return packed.view(float).reshape(*joint_vel.shape, 2)


def speed_per_torque(robot: Robot) -> np.ndarray:
    """The rad/s over which each real motor's line loses a N·m, and 1 where it has no line."""
    motors = robot.motors
    with np.errstate(invalid="ignore", divide="ignore"):
        span_rad_s = motors.no_load_speed_rad_s - motors.full_torque_speed_rad_s
        return np.nan_to_num(span_rad_s / motors.driving_torque_nm, nan=1, posinf=1)
