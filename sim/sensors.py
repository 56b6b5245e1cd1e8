"""What a policy is told about its robot: readings, with their delay and their noise."""

from typing import NamedTuple

import mujoco
import numpy as np

from . import rotations
from .control import State
from .imperfections import uniform_draws
from .world import World

# The half-widths of the uniform noise at a scale of 1, from the stock tasks of unitree_rl_lab and
# mjlab. They have no gyro bias, so that figure is our own.
GYRO_NOISE_RAD_S = 0.2
TILT_NOISE_RAD = 0.05
JOINT_POS_NOISE_RAD = 0.01
JOINT_VEL_NOISE_RAD_S = 1.5
BASE_VEL_NOISE_M_S = 0.5
SCAN_NOISE_M = 0.1
ENCODER_OFFSET_RAD = 0.015
GYRO_BIAS_RAD_S = 0.02

_TICKS_IN_A_BLOCK = 256  # Noise is drawn a block at a time, since starting a generator is slow.


class Reading(NamedTuple):
    """The true values at one physics step, kept until their delay has passed."""

    step: int
    qpos: np.ndarray
    qvel: np.ndarray
    base_quat_wxyz: np.ndarray
    base_ang_vel: np.ndarray
    joint_torque_nm: np.ndarray
    foot_forces_n: np.ndarray


class RobotSensors:
    """Makes each tick's `State`. It is also that state's `sensors`, for the rarer readings."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._readings: list[Reading] = []
        self._delayed: Reading | None = None
        self._tick = 0
        self.configure()

    def configure(self) -> None:
        """Takes up the world's present imperfections."""
        world = self._world
        scale, joints = world.imperfections.noise, len(world.joint_pos)
        self._delay_steps = world.steps_in(world.imperfections.sensor_delay_ms / 1000)
        if not self._delay_steps:
            self.forget()
        self._noise_scale = scale
        widths = [JOINT_POS_NOISE_RAD, JOINT_VEL_NOISE_RAD_S]
        widths += [GYRO_NOISE_RAD_S, BASE_VEL_NOISE_M_S, TILT_NOISE_RAD]
        sizes = [joints, joints, 3, 3, 2]
        self._noise_widths, self._splits = scale * np.repeat(widths, sizes), np.cumsum(sizes[:-1])
        offsets = scale * uniform_draws(world.seed, "offsets", (joints + 3,))
        self.encoder_offsets_rad = ENCODER_OFFSET_RAD * offsets[:joints] if scale else None
        """What each encoder adds to its joint's true angle."""
        self._gyro_bias_rad_s = GYRO_BIAS_RAD_S * offsets[joints:]
        self._noise_block: tuple[int, list[np.ndarray]] | None = None

    def read(self, tick_steps: int) -> State:
        """Returns the state as sensed now, for a policy that is called every `tick_steps`."""
        world = self._world
        self._tick = world.step // tick_steps
        self._delayed = self._delayed_reading(tick_steps) if self._delay_steps else None
        if (reading := self._delayed) is None:
            state = world.sense()
        else:
            state = world.state_of(*(values.copy() for values in reading[1:5]))
        state.sensors = self
        if self._noise_scale:
            self._add_noise(state)
        return state

    def _delayed_reading(self, tick_steps: int) -> Reading:
        """The reading that is due now. The first stands in until one is old enough."""
        world = self._world
        if steps_short := self._delay_steps % tick_steps:
            world.call_at(world.step + tick_steps - steps_short, self._keep_reading)
        if not (steps_short and self._readings):
            self._keep_reading()
        while self._readings[1:] and self._readings[1].step <= world.step - self._delay_steps:
            del self._readings[0]
        return self._readings[0]

    def _keep_reading(self) -> None:
        world = self._world
        state = world.sense()
        self._readings.append(
            Reading(
                world.step,
                world.qpos.copy(),
                world.qvel.copy(),
                state.base_quat_wxyz,
                state.base_ang_vel,
                world.torque.copy(),
                world.contacts.foot_forces_n(),
            )
        )

    def _add_noise(self, state: State) -> None:
        block, row = divmod(self._tick, _TICKS_IN_A_BLOCK)
        if self._noise_block is None or self._noise_block[0] != block:
            self._noise_block = block, self._draw_noise(block)
        joint_pos, joint_vel, gyro, base_vel, tilt_quat = self._noise_block[1]
        state.joint_pos = state.joint_pos + joint_pos[row]
        state.joint_vel = state.joint_vel + joint_vel[row]
        state.base_ang_vel = state.base_ang_vel + gyro[row]
        state.base_lin_vel_world = state.base_lin_vel_world + base_vel[row]
        mujoco.mju_mulQuat(state.base_quat_wxyz, tilt_quat[row], state.base_quat_wxyz)

    def _draw_noise(self, block: int) -> list[np.ndarray]:
        shape = _TICKS_IN_A_BLOCK, len(self._noise_widths)
        draws = self._noise_widths * uniform_draws(self._world.seed, "noise", shape, block)
        joint_pos, joint_vel, gyro, base_vel, tilt = np.split(draws, self._splits, axis=1)
        # Gravity is read from the attitude, so its noise is a small turn about a level axis.
        tilt_quat = rotations.normalised(np.c_[np.ones(len(tilt)), tilt / 2, np.zeros(len(tilt))])
        joint_pos, gyro = joint_pos + self.encoder_offsets_rad, gyro + self._gyro_bias_rad_s
        return [joint_pos, joint_vel, gyro, base_vel, tilt_quat]

    def joint_torque_nm(self) -> np.ndarray:
        """Returns what each motor gave on the last physics step."""
        return self._delayed.joint_torque_nm if self._delayed else self._world.torque.copy()

    def foot_forces_n(self) -> np.ndarray:
        """Returns the force on each foot in the world frame, as rows in the order of the feet."""
        delayed = self._delayed
        return delayed.foot_forces_n if delayed else self._world.contacts.foot_forces_n()

    def ground_heights_m(self, points_m: np.ndarray) -> np.ndarray:
        """Returns the height of the ground under rows of world x and y."""
        heights_m = self._world.ground.heights_m(points_m)
        if not self._noise_scale:
            return heights_m
        draws = uniform_draws(self._world.seed, "scan", heights_m.shape, self._tick)
        return heights_m + self._noise_scale * SCAN_NOISE_M * draws

    def forget(self) -> None:
        """Drops the delayed readings, as when the robot has been put somewhere else."""
        self._readings = []

    def snapshot(self) -> list[Reading]:
        """Returns the readings that are still delayed."""
        return list(self._readings)

    def restore(self, snapshot: list[Reading]) -> None:
        """Goes back to a snapshot, after the world has gone back to its own."""
        self.configure()
        self._readings = [Reading(*reading) for reading in snapshot]
