"""From a simulated robot's state to the SDK's messages, and from its commands to an action."""

import functools
import math
import struct
import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import mujoco
import numpy as np

from ...files.errors import InputError
from ...sim.control import Action, State
from ...sim.robots import Robot
from ...sim.robots.anatomy import chain_to
from ...sim.rotations import heading_of
from ..schema import DeployProgram
from .child import layout

_REVERSED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))
_REMOTE = struct.Struct("<2xH5f16x")
_L2 = 1 << 5
_FEET_IN_ORDER = ("fr", "fl", "rr", "rl")


@functools.cache
def dtype_of(message: str) -> np.dtype:
    """Returns the NumPy type of a message's C struct."""
    fields = []
    for field in layout.fields_of(message):
        kind = dtype_of(field.kind) if field.is_message else np.dtype(f"<{field.kind}")
        fields.append((field.name, kind, (field.length,) if field.length else ()))
    return np.dtype(fields, align=True)


def crc_of(message: bytes | bytearray | memoryview) -> int:
    """Returns Unitree's CRC of a C struct, which leaves out the struct's last word.

    It takes each word's highest bit first and zlib takes the lowest, so the bits are mirrored.
    """
    words = np.frombuffer(message, "<u4")[:-1].byteswap().tobytes()
    mirrored = zlib.crc32(words.translate(_REVERSED_BITS)) ^ 0xFFFFFFFF
    return int.from_bytes(mirrored.to_bytes(4, "little").translate(_REVERSED_BITS), "big")


class Remote(NamedTuple):
    """The remote control. Its sticks go from -1 to 1."""

    keys: int = 0
    forward: float = 0.0
    left: float = 0.0
    turn: float = 0.0


def motors_of(robot: Robot, family: str) -> tuple[np.ndarray, np.ndarray]:
    """Returns the numbers of the motors that a robot has, and the joint that each one drives."""
    if (order := robot.motor_order) is None:
        raise InputError(
            f"a program numbers its motors, and {robot.name} does not say which is which; "
            "add motor_order to the robot's file"
        )
    pairs = [(motor, robot.joint_names.index(name)) for motor, name in enumerate(order) if name]
    (room,) = dtype_of(f"{family}.LowCmd")["motor_cmd"].shape
    if not pairs or pairs[-1][0] >= room:
        raise InputError(f"{family} has room for {room} motors, and {robot.name} has {len(order)}")
    motors, joints = np.array(pairs).T
    return motors, joints


def _write_imu(imu: Any, quat_wxyz: np.ndarray, gyro: np.ndarray, felt_m_s2: np.ndarray) -> None:
    w, x, y, z = quat_wxyz.tolist()
    roll = math.atan2(2 * (w * x + y * z), 1 - 2 * (x * x + y * y))
    pitch = math.asin(min(max(2 * (w * y - z * x), -1), 1))
    yaw = heading_of((w, x, y, z))
    imu[:] = w, x, y, z, *gyro.tolist(), *felt_m_s2.tolist(), roll, pitch, yaw


def _as_slice(indices: np.ndarray) -> np.ndarray | slice:
    """A slice is several times as quick, and a state is written 500 times a second."""
    return slice(len(indices)) if (indices == np.arange(len(indices))).all() else indices


def _floats_of(imu: np.ndarray) -> np.ndarray:
    return imu.view(np.uint8)[: 13 * 4].view("<f4")


class StateWriter:
    """Makes the packet that a program's end gets on each tick."""

    def __init__(self, program: DeployProgram, robot: Robot) -> None:
        self._robot, self._has_chest_imu = robot, program.imu == "chest"
        self._motors, self._joints = map(_as_slice, motors_of(robot, program.messages))
        topics, parts = layout.topics_of(program.messages), layout.state_parts(program.messages)
        self._packet = packet = bytearray(max(part.stop for part in parts.values()))
        views = {
            topic: np.frombuffer(packet, dtype_of(topics[topic]), 1, part.start)
            for topic, part in parts.items()
        }
        state, self._controller = views[layout.LOW_STATE], views[layout.REMOTE]
        self._state_bytes = memoryview(packet)[parts[layout.LOW_STATE]]
        self._tick, self._crc, self._remote = state["tick"], state["crc"], state["wireless_remote"]
        motors = state["motor_state"][0]
        self._q, self._dq, self._torque = motors["q"], motors["dq"], motors["tau_est"]
        motors["mode"][self._motors] = 1
        self._imu = _floats_of(state["imu_state"])
        self._torso_imu = self._foot_forces = self._last_remote = None
        if program.messages == "unitree_hg":
            state["mode_machine"] = program.mode_machine
            self._torso_imu = _floats_of(views[layout.TORSO_IMU])
        else:
            names = [robot.body_names[foot][:2].lower() for foot in robot.feet]
            if sorted(names) == sorted(_FEET_IN_ORDER):
                self._foot_forces = state["foot_force"], list(map(names.index, _FEET_IN_ORDER))
        self._to_chest = chain_to(robot.model, robot.body_id(robot.landmarks["chest"]))[1:]

    def packet(
        self, state: State, remote: Remote, times_ns: Sequence[int], with_torso_imu: bool
    ) -> bytes:
        """`times_ns` are the robot's time, the length of the tick and the program's overrun."""
        now_ns, tick_ns, overrun_ns = times_ns
        layout.STATE_HEADER.pack_into(self._packet, 0, layout.STATE, tick_ns, overrun_ns)
        motors, joints, sensors = self._motors, self._joints, state.sensors
        assert sensors
        self._q[motors], self._dq[motors] = state.joint_pos[joints], state.joint_vel[joints]
        self._torque[motors] = sensors.joint_torque_nm()[joints]
        base = state.base_quat_wxyz, state.base_ang_vel, sensors.imu_acceleration_m_s2()
        _write_imu(self._imu, *(self._at_chest(state, *base) if self._has_chest_imu else base))
        if with_torso_imu and self._torso_imu is not None:
            _write_imu(self._torso_imu, *self._at_chest(state, *base))
        if self._foot_forces:
            forces, order = self._foot_forces
            forces[0] = np.linalg.norm(sensors.foot_forces_n()[order], axis=1).clip(max=2**15 - 1)
        if remote != self._last_remote:
            self._last_remote = keys, forward, left, turn = remote
            self._controller[0] = -left, forward, -turn, 0, keys
            raw = _REMOTE.pack(keys, -left, -turn, 0, bool(keys & _L2), forward)
            self._remote[0] = np.frombuffer(raw, np.uint8)
        self._tick[0] = (1 + now_ns // 1_000_000) % 2**32  # Programs wait while it is 0.
        self._crc[0] = crc_of(self._state_bytes)
        return bytes(self._packet)

    def _at_chest(
        self, state: State, quat_wxyz: np.ndarray, gyro: np.ndarray, felt_m_s2: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Turns the base's readings through the waist's joints into the chest's frame."""
        model, turn = self._robot.model, np.zeros(4)
        quat_wxyz, gyro, felt_m_s2 = quat_wxyz.copy(), gyro.copy(), felt_m_s2.copy()

        def turn_by(quat: np.ndarray) -> None:
            mujoco.mju_mulQuat(quat_wxyz, quat_wxyz, quat)
            back = quat * (1, -1, -1, -1)
            for vector in (gyro, felt_m_s2):
                mujoco.mju_rotVecQuat(vector, vector.copy(), back)

        for body in self._to_chest:
            turn_by(model.body_quat[body])
            first = model.body_jntadr[body]
            for joint in range(first, first + model.body_jntnum[body]):
                mujoco.mju_axisAngle2Quat(turn, model.jnt_axis[joint], state.joint_pos[joint - 1])
                turn_by(turn)
                gyro += model.jnt_axis[joint] * state.joint_vel[joint - 1]
        return quat_wxyz, gyro, felt_m_s2


class CommandReader:
    """Reads a `LowCmd`."""

    def __init__(self, program: DeployProgram, robot: Robot) -> None:
        self._is_go = program.messages == "unitree_go"
        self._dtype = dtype_of(f"{program.messages}.LowCmd")
        self._motors, self._joints = motors_of(robot, program.messages)
        self.has_motor = np.isin(np.arange(len(robot.joint_names)), self._joints)
        """A mask. The robot holds its other joints, such as fingers, by itself."""
        self.limp = self.action_of(bytes(self._dtype.itemsize))
        """What the motors do before the first command."""

    def asks_for_parallel_ankles(self, command: bytes) -> bool:
        """Whether its `mode_pr` is set."""
        return not self._is_go and command[0] != 0

    def _of_motors(self, command: bytes) -> np.ndarray:
        return np.frombuffer(command, self._dtype)["motor_cmd"][0][self._motors]

    def switched_off(self, command: bytes) -> np.ndarray:
        """Returns the joints whose motors it gives gains and the `mode` 0."""
        motors = self._of_motors(command)
        return self._joints[(motors["mode"] == 0) & (motors["kp"] > 0)]

    def action_of(self, command: bytes) -> Action:
        """Returns what it asks of each joint."""
        motors, values = self._of_motors(command), np.zeros((5, len(self.has_motor)))
        values[:, self._joints] = [motors[name] for name in ("q", "dq", "tau", "kp", "kd")]
        values[2:, self._joints[motors["mode"] == 0]] = 0  # Those motors are switched off.
        angle, speed, torque, kp, kd = values
        if self._is_go:
            no_angle, no_speed = angle >= layout.NO_TARGET_RAD, speed >= layout.NO_TARGET_RAD_S
            angle[no_angle] = kp[no_angle] = speed[no_speed] = kd[no_speed] = 0
        return Action(angle, kp, kd, self.has_motor, speed=speed, torque=torque)
