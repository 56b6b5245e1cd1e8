"""What a policy is told about its robot: readings, with their delay and their noise."""

from collections.abc import Sequence
from typing import NamedTuple

import mujoco
import numpy as np

from . import rotations
from .control import Snapshot, State
from .random_numbers import uniform_draws
from .world import World

# The half-widths of the uniform noise at a scale of 1, from the stock tasks of unitree_rl_lab and
# mjlab. They have no gyro bias and no accelerometer, so the last two figures are our own.
GYRO_NOISE_RAD_S = 0.2
TILT_NOISE_RAD = 0.05
JOINT_POS_NOISE_RAD = 0.01
JOINT_VEL_NOISE_RAD_S = 1.5
BASE_VEL_NOISE_M_S = 0.5
SCAN_NOISE_M = 0.1
ENCODER_OFFSET_RAD = 0.015
GYRO_BIAS_RAD_S = 0.02
ACCELERATION_NOISE_M_S2 = 0.5

_TICKS_IN_A_BLOCK = 256  # Noise is drawn a block at a time, since starting a generator is slow.


class Reading(NamedTuple):
    """The true values at one physics step, kept until their delay has passed."""

    step: int
    values: np.ndarray
    joint_torque_nm: np.ndarray | None
    foot_forces_n: np.ndarray | None
    imu_acceleration_m_s2: np.ndarray | None = None
    """These three are kept only once a policy has asked for one, since they are slow to read."""


def felt_acceleration_m_s2(
    rotation: np.ndarray, ang_vel: np.ndarray, qacc: np.ndarray, point_m: Sequence[float]
) -> np.ndarray:
    """Returns what an accelerometer at a point of the base reads, in the base's frame.

    `qacc` is the free joint's, less gravity.
    """
    spin = ang_vel.tolist()
    turning = np.add(_cross(qacc[3:6].tolist(), point_m), _cross(spin, _cross(spin, point_m)))
    return qacc[:3] @ rotation + turning


def _cross(a: Sequence[float], b: Sequence[float]) -> tuple[float, float, float]:
    """NumPy's takes as long as a physics step, and a program reads its IMU on every one."""
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


class RobotSensors:
    """Makes each tick's `State`. It is also that state's `sensors`, for the rarer readings."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._readings: list[Reading] = []
        self._delayed: Reading | None = None
        self._keeps_forces = False
        self._tick = 0
        self._data = None
        nq, joints = world.model.nq, len(world.joint_pos)
        self._parts = slice(7, 7 + joints), slice(nq + 6, nq + 6 + joints), slice(nq, nq + 3)
        self.configure()

    def configure(self) -> None:
        """Takes up the world's present conditions."""
        world = self._world
        scale, joints = world.conditions.noise, len(world.joint_pos)
        self._delay_steps = world.physics.steps_in(world.conditions.sensor_delay_ms / 1000)
        if not self._delay_steps:
            self.forget()
        self._noise_scale = scale
        offsets = scale * uniform_draws(world.seed, "offsets", (joints + 3,))
        self.encoder_offsets_rad = ENCODER_OFFSET_RAD * offsets[:joints] if scale else None
        """What each encoder adds to its joint's true angle."""
        self._noise_widths, self._offsets = np.zeros((2, len(self._true_values())))
        widths, constant = self._state_of(self._noise_widths), self._state_of(self._offsets)
        widths.joint_pos[:] = scale * JOINT_POS_NOISE_RAD
        widths.joint_vel[:] = scale * JOINT_VEL_NOISE_RAD_S
        widths.base_ang_vel[:] = scale * GYRO_NOISE_RAD_S
        widths.base_lin_vel_world[:] = scale * BASE_VEL_NOISE_M_S
        constant.joint_pos[:] = ENCODER_OFFSET_RAD * offsets[:joints]
        constant.base_ang_vel[:] = GYRO_BIAS_RAD_S * offsets[joints:]
        self._noise_block: tuple[int, np.ndarray, np.ndarray] | None = None

    def read(self, tick_steps: int, ages_s: Sequence[float] = ()) -> State:
        """Returns the state as sensed now, for a policy that is called every `tick_steps`.

        Its `earlier` has the states of `ages_s` before, each at least one physics step old.
        """
        world, delay = self._world, self._delay_steps
        self._tick = world.step // tick_steps
        if not (delay or ages_s):
            self._delayed = None
            return self._sensed(self._true_values())
        lags = [delay + max(world.physics.steps_in(age_s), 1) for age_s in ages_s]
        newest, *older = self._due_readings(tick_steps, [delay, *lags])
        self._delayed = newest if delay else None
        state = self._sensed(newest.values.copy())
        state.earlier = {
            age_s: self._sensed(reading.values.copy())
            for age_s, reading in zip(ages_s, older, strict=True)
        }
        return state

    def _sensed(self, values: np.ndarray) -> State:
        """Adds this tick's noise to some true values, and returns them as a state."""
        state = self._state_of(values)
        state.sensors = self
        if self._noise_scale:
            block, row = divmod(self._tick, _TICKS_IN_A_BLOCK)
            _, noise, tilts_wxyz = self._noise_of(block)
            values += noise[row]
            mujoco.mju_mulQuat(state.base_quat_wxyz, tilts_wxyz[row], state.base_quat_wxyz)
        return state

    def true_state(self) -> State:
        """Returns the robot's state, with neither noise nor delay."""
        return self._state_of(self._true_values())

    def _true_values(self) -> np.ndarray:
        """`qpos`, `qvel`, and the attitude and rate that the IMU gives, end to end."""
        if (data := self._world.data) is not self._data:
            imu = data.qpos[3:7], data.qvel[3:6]
            if self._world.physics.imu_lags:
                imu = data.xquat[self._world.robot.base], data.sensordata
            self._data, self._views = data, (data.qpos, data.qvel, *imu)
        return np.concatenate(self._views)

    def _state_of(self, values: np.ndarray) -> State:
        """A state made of views of some values."""
        joint_pos, joint_vel, base_vel = self._parts
        quat_wxyz, ang_vel = values[-7:-3], values[-3:]
        return State(
            values[joint_pos], values[joint_vel], quat_wxyz, ang_vel, values[base_vel], values[:3]
        )

    def _due_readings(self, tick_steps: int, lags: list[int]) -> list[Reading]:
        """The reading of each number of steps ago. The first stands in until one is old enough."""
        world, readings = self._world, self._readings
        steps_short = {lag % tick_steps for lag in lags}
        for steps in steps_short - {0}:
            world.call_at(world.step + tick_steps - steps, self._keep_reading)
        if 0 in steps_short or not readings:
            self._keep_reading()
        while readings[1:] and readings[1].step <= world.step - max(lags):
            del readings[0]
        return [
            next((one for one in reversed(readings) if one.step <= world.step - lag), readings[0])
            for lag in lags
        ]

    def _keep_reading(self) -> None:
        world, slow = self._world, (None, None, None)
        if self._keeps_forces:
            slow = world.torque.copy(), world.contacts.foot_forces_n(), self._true_acceleration()
        self._readings.append(Reading(world.step, self._true_values(), *slow))

    def _true_acceleration(self) -> np.ndarray:
        world, data = self._world, self._world.data
        # Unlike `qacc`, its copy for the solver's warm start is part of a snapshot.
        qacc = data.qacc_warmstart[:6].copy()
        qacc[:3] -= world.model.opt.gravity
        rotation, landmarks = data.xmat[world.robot.base].reshape(3, 3), world.robot.file.landmarks
        return felt_acceleration_m_s2(
            rotation, data.sensordata[-3:], qacc, landmarks.imu_position_m
        )

    def _noise_of(self, block: int) -> tuple[int, np.ndarray, np.ndarray]:
        if self._noise_block is None or self._noise_block[0] != block:
            shape = _TICKS_IN_A_BLOCK, len(self._noise_widths) + 2
            draws = uniform_draws(self._world.seed, "noise", shape, block)
            # Gravity is read from the attitude, so its noise is a small turn about a level axis.
            half_turns = self._noise_scale * TILT_NOISE_RAD * draws[:, -2:] / 2
            tilts = np.c_[np.ones(len(draws)), half_turns, np.zeros(len(draws))]
            noise = self._offsets + self._noise_widths * draws[:, :-2]
            self._noise_block = block, noise, rotations.normalised(tilts)
        return self._noise_block

    def joint_torque_nm(self) -> np.ndarray:
        """Returns what each motor gave on the last physics step."""
        self._keeps_forces = True
        kept = self._delayed.joint_torque_nm if self._delayed else None
        return (self._world.torque if kept is None else kept).copy()

    def foot_forces_n(self) -> np.ndarray:
        """Returns the force on each foot in the world frame, as rows in the order of the feet."""
        self._keeps_forces = True
        kept = self._delayed.foot_forces_n if self._delayed else None
        return (self._world.contacts.foot_forces_n() if kept is None else kept).copy()

    def ground_heights_m(self, points_m: np.ndarray) -> np.ndarray:
        """Returns the height of the ground under rows of world x and y."""
        heights_m = self._world.ground.heights_m(points_m)
        if not self._noise_scale:
            return heights_m
        draws = uniform_draws(self._world.seed, "scan", heights_m.shape, self._tick)
        return heights_m + self._noise_scale * SCAN_NOISE_M * draws

    def imu_acceleration_m_s2(self) -> np.ndarray:
        """Returns what the IMU felt on the last physics step, in the base's frame."""
        self._keeps_forces = True
        kept = self._delayed.imu_acceleration_m_s2 if self._delayed else None
        felt = self._true_acceleration() if kept is None else kept.copy()
        if self._noise_scale:
            draws = uniform_draws(self._world.seed, "acceleration", (3,), self._tick)
            felt += self._noise_scale * ACCELERATION_NOISE_M_S2 * draws
        return felt

    def forget(self) -> None:
        """Drops the delayed readings, as when the robot has been put somewhere else."""
        self._readings = []

    def snapshot(self) -> Snapshot:
        """Returns the readings that are still delayed."""
        return {"readings": list(self._readings), "keeps_forces": self._keeps_forces}

    def restore(self, snapshot: Snapshot) -> None:
        """Goes back to a snapshot, after the world has gone back to its own."""
        self.configure()
        self._readings = [Reading(*reading) for reading in snapshot["readings"]]
        self._keeps_forces = snapshot["keeps_forces"]
