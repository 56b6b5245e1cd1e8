"""Where a logged robot's base was, and how fast it moved. No sensor on a robot tells either.

The log is simulated once, and every few rows all that was measured is put back to its reading.
The centre of mass is left to the physics, so it carries on through a hop. At rest, or without
commands, the base's place comes from the feet.
"""

from functools import lru_cache
from typing import NamedTuple

import mujoco
import numpy as np

from ...sim import rotations
from ...sim.model import Physics
from ...sim.robots import Robot
from ...sim.terrain import Floor
from ...sim.world import World
from .log import Log
from .simulator import Simulator

_RESET_EVERY_S = 0.01
_AT_REST_RAD_S = 0.3
_SAME_FLOOR_M = 0.03
_UNDERGROUND_M = 3.0


class BaseMotion(NamedTuple):
    """The base in each row of a log, over a floor at the height 0."""

    pos: np.ndarray
    quat_wxyz: np.ndarray
    vel: np.ndarray
    gyro: np.ndarray

    def states(self, log: Log, rows: slice | int) -> np.ndarray:
        """Returns MuJoCo's `qpos` and `qvel`, end to end."""
        qpos = self.pos[rows], self.quat_wxyz[rows], log.joint_pos[rows]
        qvel = self.vel[rows], self.gyro[rows], log.joint_vel[rows]
        return np.concatenate([*qpos, *qvel], axis=-1, dtype=float)


def base_motion(log: Log, simulator: Simulator) -> BaseMotion:
    """Returns the motion from which the log's windows start."""
    count, robot = len(log.time_s), log.robot
    zeros = np.broadcast_to(0.0, (count, 3))
    if log.hangs:
        height_m = robot.file.start_height_m + robot.leg_length_m / 2
        quat = np.broadcast_to((1.0, 0, 0, 0), (count, 4))
        pos = np.broadcast_to((0, 0, height_m), (count, 3))
        return BaseMotion(pos, quat if log.quat_wxyz is None else log.quat_wxyz, zeros, zeros)
    assert log.quat_wxyz is not None and log.gyro is not None
    if log.base_pos is not None and log.base_vel is not None:
        logged = BaseMotion(log.base_pos, log.quat_wxyz, log.base_vel, log.gyro)
        if _stands_on_our_floor(log, logged, simulator):
            return logged
    pos, vel = np.zeros((2, count, 3), np.float32)
    base = BaseMotion(pos, log.quat_wxyz, vel, log.gyro)
    for stretch in log.stretches:
        _estimate(log, stretch, base, simulator)
    return base


def shown_positions(log: Log, base: BaseMotion) -> np.ndarray:
    """Returns where the base is drawn: on its logged path if there is one, else as estimated.

    Motion capture has its own origin and heading, so that path is moved and turned to fit.
    """
    if log.base_pos is None or log.hangs or base.pos is log.base_pos:
        return base.pos
    logged, ours = (pos[:, 0] + 1j * pos[:, 1] for pos in (log.base_pos, base.pos))
    lag = max(min(round(0.5 / log.row_s), len(ours) // 2), 1)  # The estimate drifts over longer.
    turn_rad = np.angle(np.vdot(logged[lag:] - logged[:-lag], ours[lag:] - ours[:-lag]))
    path = (logged - logged[0]) * np.exp(1j * turn_rad)
    heights_m = log.base_pos[:, 2] + np.median(base.pos[:, 2] - log.base_pos[:, 2])
    return np.column_stack([path.real, path.imag, heights_m]).astype(np.float32)


@lru_cache(maxsize=4)
def _sinking_m(robot: Robot) -> float:
    """How deep the feet of the standing model are in MuJoCo's soft floor."""
    world = World(robot, Physics(), Floor())
    world.advance(world.physics.steps_in(0.5))
    return -float(world.data.contact.dist.min(initial=0))


def _lowest_point(simulator: Simulator, state: np.ndarray) -> tuple[int, np.ndarray]:
    """The body that is lowest in a pose, and that point from the base, in the world's axes."""
    model, data = simulator.model, simulator.data
    data.qpos[:] = 0, 0, -_UNDERGROUND_M, *state[3 : model.nq]
    mujoco.mj_kinematics(model, data)
    mujoco.mj_collision(model, data)
    deepest = data.contact[int(data.contact.dist.argmin())]
    body = int(model.geom_bodyid[deepest.geom].max())
    return body, np.array([*deepest.pos[:2], deepest.dist + _UNDERGROUND_M])


def _height_from_feet_m(simulator: Simulator, state: np.ndarray) -> float:
    return -_lowest_point(simulator, state)[1][2] - _sinking_m(simulator.robot)


def _velocity_from_feet(simulator: Simulator, state: np.ndarray) -> np.ndarray:
    """The base's velocity at which the robot's lowest point stands still."""
    model, data = simulator.model, simulator.data
    body, point_m = _lowest_point(simulator, state)
    mujoco.mj_comPos(model, data)
    jacobian = np.empty((3, model.nv))
    mujoco.mj_jac(model, data, jacobian, None, point_m + data.qpos[:3], body)
    return -jacobian[:, 3:] @ state[model.nq + 3 :]


def _centre_of_mass(simulator: Simulator, state: np.ndarray) -> np.ndarray:
    """Its position and its velocity, end to end."""
    model, data = simulator.model, simulator.data
    data.qpos[:], data.qvel[:] = state[: model.nq], state[model.nq :]
    for stage in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_comVel, mujoco.mj_subtreeVel):
        stage(model, data)
    return np.concatenate([data.subtree_com[0], data.subtree_linvel[0]])


def _stands_on_our_floor(log: Log, logged: BaseMotion, simulator: Simulator) -> bool:
    rows = np.linspace(0, len(log.time_s) - 1, 25).astype(int).tolist()
    heights_m = [_height_from_feet_m(simulator, logged.states(log, row)) for row in rows]
    return bool(abs(np.median(logged.pos[rows, 2] - heights_m)) < _SAME_FLOOR_M)


def _estimate(log: Log, stretch: slice, base: BaseMotion, simulator: Simulator) -> None:
    """Fills in the positions and velocities of an unbroken run of rows."""
    first, last, nq = stretch.start, stretch.stop - 1, simulator.model.nq
    base.pos[first, :2] = base.pos[max(first - 1, 0), :2]
    base.pos[first, 2] = _height_from_feet_m(simulator, base.states(log, first))
    if abs(log.joint_vel[first]).max() > _AT_REST_RAD_S:
        base.vel[first] = _velocity_from_feet(simulator, base.states(log, first))
    stride = max(round(_RESET_EVERY_S / log.row_s), 1)
    for row in range(first, last, stride):
        end = min(row + stride, last)
        rows, later = slice(row, end + 1), slice(row + 1, end + 1)
        is_at_rest = abs(log.joint_vel[rows]).max() < _AT_REST_RAD_S
        if log.has_command[row] and not is_at_rest:
            states = simulator.run(log, rows, first, base.states(log, row))[1:]
            if abs(states[:, nq : nq + 3]).max() < 20:  # Otherwise the simulation blew up.
                base.pos[later], base.vel[later] = states[:, :3], states[:, nq : nq + 3]
                # Putting the limbs back must not move the whole robot, or give it momentum.
                shift = _centre_of_mass(simulator, states[-1])
                shift -= _centre_of_mass(simulator, base.states(log, end))
                base.pos[end] += shift[:3]
                base.vel[end] += shift[3:]
                continue
        state = base.states(log, end)
        base.vel[later] = velocity = 0 if is_at_rest else _velocity_from_feet(simulator, state)
        base.pos[later] = base.pos[row] + (log.time_s[later] - log.time_s[row])[:, None] * velocity
        base.pos[later, 2] = _height_from_feet_m(simulator, state)


def attitude_from_gravity(
    gravity: np.ndarray, gyro: np.ndarray | None, time_s: np.ndarray
) -> np.ndarray:
    """Returns quaternions that tilt as gravity says. The heading is the gyro's, from 0."""
    x, y, z = gravity.T
    roll, pitch = np.arctan2(-y, -z), np.arctan2(x, np.hypot(y, z))
    heading = np.zeros(len(time_s))
    if gyro is not None:
        rate = gyro[:, 1] * np.sin(roll) + gyro[:, 2] * np.cos(roll)
        rate /= np.maximum(np.cos(pitch), 0.1)
        heading[1:] = np.cumsum((rate[1:] + rate[:-1]) / 2 * np.diff(time_s))
    cr, sr, cp, sp = np.cos(roll / 2), np.sin(roll / 2), np.cos(pitch / 2), np.sin(pitch / 2)
    tilt = np.column_stack([cp * cr, cp * sr, sp * cr, -sp * sr])
    return rotations.product(rotations.about_z(heading).astype(np.float32), tilt)


def gyro_from_attitude(quat_wxyz: np.ndarray, time_s: np.ndarray) -> np.ndarray:
    """Returns the rate of turn in the base's frame, from the rows on either side."""
    rows = np.arange(len(time_s))
    before, after = np.maximum(rows - 1, 0), np.minimum(rows + 1, rows[-1])
    turns = rotations.product(rotations.inverse(quat_wxyz[before]), quat_wxyz[after])
    rates = rotations.rotation_vector(turns) / (time_s[after] - time_s[before])[:, None]
    return rates.astype(np.float32)
