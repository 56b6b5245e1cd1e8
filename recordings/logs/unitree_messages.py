"""Unitree's `LowState` and `LowCmd`, as ROS 2 serialises them.

They have no lists or strings, so each field lies at a fixed place. Reading it there is a hundred
times as fast as a general decoder, and needs no definitions, which bags of ROS 2 Humble lack.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...files.errors import InputError
from ...policies.programs.child.layout import NO_TARGET_RAD, NO_TARGET_RAD_S
from .table import Block

_HEADER = b"\0\1"  # Little-endian CDR. Two bytes of options follow.


class Layout(NamedTuple):
    """Where a message's fields are, in 32-bit words after the header."""

    words: int
    motors: int
    first_angle: int
    motor_words: int
    quaternion: int = 0
    """The gyro follows it."""


STATES = {
    "unitree_go/msg/LowState": Layout(294, 20, 20, 12, quaternion=6),
    "unitree_hg/msg/LowState": Layout(522, 35, 18, 14, quaternion=4),
}
COMMANDS = {
    "unitree_go/msg/LowCmd": Layout(202, 20, 6, 9),
    "unitree_hg/msg/LowCmd": Layout(250, 35, 1, 7),
}


def _words(kind: str, layout: Layout, messages: Sequence[bytes]) -> np.ndarray:
    size = 4 + 4 * layout.words
    if any(len(message) != size or message[:2] != _HEADER for message in messages):
        raise InputError(f"its {kind} is not the one of unitree_ros2, which has {size} bytes")
    return np.frombuffer(b"".join(messages), "<f4").reshape(-1, 1 + layout.words)[:, 1:]


def _of_motors(words: np.ndarray, layout: Layout, field: int) -> np.ndarray:
    return words[:, layout.first_angle + field :: layout.motor_words][:, : layout.motors]


def _motor_modes(words: np.ndarray, layout: Layout) -> np.ndarray:
    """Each is a byte in the word before its angle. The first follows two bytes of the head."""
    before = _of_motors(words.view("<u4"), layout, -1)
    return np.column_stack([before[:, 0] >> 16, before[:, 1:]]) & 0xFF


def state_columns(kind: str, messages: Sequence[bytes]) -> Block:
    """Returns the readings in some `LowState` messages."""
    layout = STATES[kind]
    words = _words(kind, layout, messages)
    imu = words[:, layout.quaternion :]
    q, dq, _, tau_est = (_of_motors(words, layout, field) for field in range(4))
    quat, gyro = imu[:, :4], imu[:, 4:7]
    return {"joint_pos": q, "joint_vel": dq, "torque": tau_est, "quat_wxyz": quat, "gyro": gyro}


def command_columns(kind: str, messages: Sequence[bytes]) -> Block:
    """Returns the commands in some `LowCmd` messages."""
    layout = COMMANDS[kind]
    words = _words(kind, layout, messages)
    if kind.startswith("unitree_hg") and any(message[4] for message in messages):
        raise InputError(
            "its commands are for the ankles' own motors (mode_pr 1), and not for pitch and roll"
        )
    q, dq, tau, kp, kd = (_of_motors(words, layout, field) for field in range(5))
    has_angle, has_speed = abs(q) < NO_TARGET_RAD, abs(dq) < NO_TARGET_RAD_S
    is_on = _motor_modes(words, layout) != 0
    return {
        "targets": np.where(has_angle, q, 0),
        "target_speeds": np.where(has_speed, dq, 0),
        "feedforward": np.where(is_on, tau, 0),
        "kp": np.where(is_on & has_angle, kp, 0),
        "kd": np.where(is_on & has_speed, kd, 0),
    }
