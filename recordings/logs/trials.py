"""What only a replay can tell: whether a robot hangs, its joints' order, and a shifted row.

Each trial replays the liveliest two seconds of the log in another way, and looks for a gap that is
far smaller.
"""

import math
from dataclasses import replace
from functools import cache
from typing import get_args

import numpy as np

from ...files.errors import InputError
from .base import base_motion
from .log import JOINT_SIGNALS, Log
from .log_map import JointOrder, LogMap, joint_order
from .mistakes import (
    UNLESS_RIGHT,
    joint_beyond_range,
    require_joints_that_follow,
    require_matching_gyro,
    require_own_encoders,
    require_upright,
    sample_rows,
)
from .simulator import Simulator
from .windows import GROUND_WINDOW_S, MOVES_RAD, gaps_in, rms, windows_of

_EXCERPT_S = 2.0
_FAR_SMALLER = 0.7
_LONGEST_USUAL_DELAY_MS = 15
_COARSE_ROW_S = 0.008
"""Between closer rows, a shift cannot be told from a drive's own delay and damping."""


def checked(log: Log, log_map: LogMap) -> Log:
    """Returns the log, hanging if it turns out to, or refuses a map that seems to be wrong."""
    orders = _other_orders(log, log_map)
    if log_map.checks:
        _require_ranges(log, orders)
        require_own_encoders(log)
        require_upright(log)
        require_matching_gyro(log)
    has_doubt = log_map.hangs is None and not log.hangs
    if not (log_map.checks or has_doubt) or not (excerpt := _liveliest(log)):
        return log
    error_rad = _error_rad(excerpt)
    if (
        has_doubt
        and (in_air := _error_rad(replace(excerpt, hangs=True))) < _FAR_SMALLER * error_rad
    ):
        log.notes.append("Its legs bear no weight, so the robot is taken to hang in the air.")
        log, excerpt, error_rad = replace(log, hangs=True), replace(excerpt, hangs=True), in_air
    if log_map.checks:
        if log.quat_wxyz is None and _seems_to_stand(excerpt, error_rad):
            log.notes.append("Yet its legs seem to bear weight, which a replay in the air lacks.")
        _require_order(excerpt, orders, error_rad)
        require_joints_that_follow(log)
        if log.row_s > _COARSE_ROW_S and np.ptp(excerpt.targets, axis=0).max() > MOVES_RAD:
            _check_row_shift(excerpt, log_map.row_shift)
    return log


def _liveliest(log: Log) -> Log | None:
    parts = [window.rows for window in windows_of(log, _EXCERPT_S)]
    parts = parts or [rows for rows in log.stretches if log.has_command[rows.start]]
    rows = max(parts, key=lambda rows: abs(log.joint_vel[rows]).sum(), default=None)
    excerpt = log.part(rows) if rows and rows.stop - rows.start > 2 else None
    return excerpt if excerpt and windows_of(excerpt, GROUND_WINDOW_S) else None


def _error_rad(excerpt: Log) -> float:
    simulator = Simulator(excerpt.robot, hangs=excerpt.hangs)
    windows = windows_of(excerpt, GROUND_WINDOW_S)
    return rms(gaps_in(windows, simulator, base_motion(excerpt, simulator)).joint_pos)


def _seems_to_stand(excerpt: Log, error_rad: float) -> bool:
    if not excerpt.robot.feet:
        return False
    level = np.tile((1.0, 0, 0, 0), (len(excerpt.time_s), 1))
    standing = replace(excerpt, hangs=False, quat_wxyz=level, gyro=level[:, 1:])
    return _error_rad(standing) < _FAR_SMALLER * error_rad


def _other_orders(log: Log, log_map: LogMap) -> dict[str, np.ndarray]:
    """For each usual order, where each joint's values now are if the columns are in that order."""
    assert log_map.joints
    robot, found = log.robot, {}
    ours = [joint for joint in joint_order(log_map.joints, robot) if joint is not None]
    for name in get_args(JointOrder):
        if name != "motors" or robot.motor_order:
            theirs = [joint for joint in joint_order(name, robot) if joint is not None]
            if theirs != ours and sorted(theirs) == sorted(ours):
                found[name] = np.arange(len(robot.joint_names))
                found[name][theirs] = ours
    return found


def _require_ranges(log: Log, orders: dict[str, np.ndarray]) -> None:
    robot, angles = log.robot, log.joint_pos[sample_rows(len(log.time_s))]
    if (joint := joint_beyond_range(angles, robot)) is None:
        return
    fitting = [
        n for n, order in orders.items() if joint_beyond_range(angles[:, order], robot) is None
    ]
    advice = (
        f"Its joints seem to be in another order; try `joints: {fitting[0]}` in a --map"
        if fitting
        else "It is of another robot, or needs other `joints` or an `offset` in a --map"
    )
    low, high = robot.joint_range[joint]
    raise InputError(
        f"its {robot.joint_names[joint]} is at about {np.median(angles[:, joint]):.2f} rad, and "
        f"{robot.name}'s goes from {low:.2f} to {high:.2f}. {advice}"
    )


def _reordered(log: Log, order: np.ndarray, keys: tuple[str, ...]) -> Log:
    signals = {key: getattr(log, key) for key in keys}
    return replace(
        log, **{key: rows[:, order] for key, rows in signals.items() if rows is not None}
    )


def _require_order(excerpt: Log, orders: dict[str, np.ndarray], error_rad: float) -> None:
    for name, order in orders.items():
        for keys, whose in ((JOINT_SIGNALS, "joints"), (("targets",), "targets")):
            other = _reordered(excerpt, order, keys)
            is_likely = (
                joint_beyond_range(other.joint_pos, other.robot) is None
                if whose == "joints"
                else rms(other.targets - other.joint_pos) < rms(excerpt.targets - other.joint_pos)
            )
            if is_likely and (other_rad := _error_rad(other)) < _FAR_SMALLER * error_rad:
                raise InputError(
                    f"its {whose} seem to be in the order `{name}`, in which a replay is off by "
                    f"{1000 * other_rad:.0f} mrad and not {1000 * error_rad:.0f}; "
                    f"correct `{whose}` in a --map. {UNLESS_RIGHT}"
                )


def _best_delay_ms(excerpt: Log) -> tuple[float, float]:
    """The delay at which the joints' speeds follow best, and the share of the error it leaves.

    The windows are short, so that the moment at which a target jumps counts for most.
    """
    simulator = Simulator(excerpt.robot, hangs=excerpt.hangs)
    base, windows = base_motion(excerpt, simulator), windows_of(excerpt, 3 * excerpt.row_s)
    step_ms = 1000 * excerpt.row_s / 3

    @cache
    def error(steps: int) -> float:
        simulator.use(simulator.drives._replace(delay_ms=steps * step_ms))
        return rms(gaps_in(windows, simulator, base).joint_vel)

    direction, steps = (-1 if error(-1) < error(0) else 1), 0
    while abs(steps) < 9 and error(steps + direction) < 1.05 * error(steps):
        steps += direction
    steps = min(range(0, steps + direction, direction), key=error)
    return steps * step_ms, error(steps) / max(error(0), 1e-9)


def _check_row_shift(excerpt: Log, row_shift: int) -> None:
    """A shifted row looks like a delay. A negative one is a mistake, and a long one may be."""
    delay_ms, share = _best_delay_ms(excerpt)
    rows = delay_ms / (1000 * excerpt.row_s)
    if rows < 0 and share < 0.95:
        raise InputError(
            f"its joints move about {-delay_ms:.0f} ms before their targets do, so the targets "
            f"seem to be logged late; try `row_shift: {row_shift + math.ceil(-rows - 0.01)}` in a "
            f"--map. {UNLESS_RIGHT}"
        )
    if rows > 0.99 and delay_ms > _LONGEST_USUAL_DELAY_MS:
        excerpt.notes.append(
            f"Its joints lag the model's by about {delay_ms:.0f} ms. If the targets are "
            f"logged a row early, state `row_shift: {row_shift - 1}` in a --map."
        )
