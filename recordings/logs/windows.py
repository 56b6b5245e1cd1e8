"""Short pieces of a log, each simulated from the logged state at its start.

A replay has no policy to correct it, so on the ground it soon goes its own way. Over a fraction of
a second, the gap that is left belongs to the model.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...files.errors import InputError
from .base import BaseMotion
from .log import Log
from .simulator import Simulator

HANGING_WINDOW_S = 0.5
GROUND_WINDOW_S = 0.2
MOVES_RAD = 0.05
"""A window counts as movement if some joint covers this much in it."""
_BLOWN_UP = 1000.0


class Window(NamedTuple):
    """Some rows of a log."""

    log: Log
    rows: slice
    since: int
    """The row from which the log runs unbroken."""

    @property
    def moves(self) -> bool:
        """Whether the robot moves in it."""
        return bool(np.ptp(self.log.joint_pos[self.rows], axis=0).max() > MOVES_RAD)

    def simulated(self, simulator: Simulator, base: BaseMotion) -> np.ndarray:
        """Returns the simulated `qpos` and `qvel` in each row, end to end."""
        start = base.states(self.log, self.rows.start)
        states = simulator.run(self.log, self.rows, self.since, start)
        return np.nan_to_num(states, nan=_BLOWN_UP).clip(start - _BLOWN_UP, start + _BLOWN_UP)


class Gaps(NamedTuple):
    """Simulated less real, in the rows that have a fresh reading. The joints are those logged."""

    joint_pos: np.ndarray
    joint_vel: np.ndarray
    gyro: np.ndarray
    tilt: np.ndarray
    """The difference of the two unit vectors of gravity, which is nearly the angle in rad."""

    @staticmethod
    def of(window: Window, states: np.ndarray, base: BaseMotion) -> "Gaps":
        """Compares a window's simulated states with its log."""
        log, nq = window.log, 7 + len(window.log.is_logged)
        is_fresh = ~log.is_repeat[window.rows]
        is_fresh[0] = False  # The simulation starts there.
        states, real = states[is_fresh], base.states(log, window.rows)[is_fresh]
        gaps = states - real
        return Gaps(
            joint_pos=gaps[:, 7:nq][:, log.is_logged],
            joint_vel=gaps[:, nq + 6 :][:, log.is_logged],
            gyro=gaps[:, nq + 3 : nq + 6],
            tilt=gravity_of(states[:, 3:7]) - gravity_of(real[:, 3:7]),
        )

    @staticmethod
    def joined(parts: Sequence["Gaps"]) -> "Gaps":
        """Returns the rows of several, one after another."""
        return Gaps(*map(np.concatenate, zip(*parts, strict=True)))


def gravity_of(quat_wxyz: np.ndarray) -> np.ndarray:
    """Returns the world's down in the base's frame, for rows of attitudes."""
    w, x, y, z = quat_wxyz.T
    return np.column_stack([2 * (w * y - x * z), -2 * (y * z + w * x), 2 * (x * x + y * y) - 1])


def rms(values: np.ndarray) -> float:
    """Returns the root mean square of all the values."""
    return math.sqrt(np.mean(np.square(values)))


def usual_window_s(log: Log) -> float:
    """Returns the length of a window, unless the user names another."""
    return HANGING_WINDOW_S if log.hangs else GROUND_WINDOW_S


def windows_of(log: Log, length_s: float) -> list[Window]:
    """Cuts the rows that have commands into windows. Each starts where the one before ends."""
    count, windows = max(round(length_s / log.row_s), 1), []
    for stretch in log.stretches:
        row = stretch.start
        while log.has_command[stretch.start] and row + count < stretch.stop:
            rows = slice(row, row + count + 1)
            if log.is_repeat[row] or log.is_repeat[rows][1:].all():
                row += 1
            else:
                windows.append(Window(log, rows, stretch.start))
                row += count
    return windows


def require_windows(log: Log, length_s: float) -> list[Window]:
    """Returns a log's windows, and refuses a log that cannot be replayed."""
    _require_commands(log)
    if not (windows := windows_of(log, length_s)):
        raise InputError(f"{log.name}: it has no unbroken {length_s:g} s with targets and gains")
    return windows


def _require_commands(log: Log) -> None:
    """Refuses a log that does not say what the motors were told."""
    if log.has_command.any():
        return
    if np.isnan(log.targets).all():
        raise InputError(
            f"{log.name}: it has no joint targets, so there is nothing to replay; "
            "log them, or name them as `targets` in a --map"
        )
    raise InputError(
        f"{log.name}: it has no gains to turn targets into torque; state `kp` and `kd` in a --map"
    )


def gaps_in(windows: Sequence[Window], simulator: Simulator, base: BaseMotion) -> Gaps:
    """Simulates some windows of one log, and returns their gaps."""
    return Gaps.joined([Gaps.of(one, one.simulated(simulator, base), base) for one in windows])
