"""The usual mistakes in a map, found from the log's numbers alone."""

from collections.abc import Mapping

import numpy as np

from ...files.errors import InputError
from ...sim.robots import Robot
from ...sim.robots.built_in import facts_of, robot_names
from .log import JUMP_RAD, Log
from .windows import MOVES_RAD, gravity_of

_SAMPLE_ROWS = 20_000
_BEYOND_RANGE_RAD = 0.35
"""A real joint may go somewhat further than its model's."""
_FINE_RAD_S = 0.2
"""Above this speed, a file's rounding blurs an encoder's steps."""
_FOLLOWS_CLOSELY = 0.8
UNLESS_RIGHT = "If it is right, state `checks: false` there"


def sample_rows(count: int) -> np.ndarray:
    """Returns some evenly spread rows, none of them the last."""
    return np.unique(np.linspace(0, count - 2, _SAMPLE_ROWS).astype(int))


def require_radians(signals: Mapping[str, np.ndarray], robot: Robot) -> None:
    """Refuses angles that no joint reaches in rad, and that would do in degrees."""
    is_limited = np.isfinite(robot.joint_range).all(axis=1)
    for key in ("joint_pos", "targets"):
        angles = abs(signals[key][sample_rows(len(signals[key]))][:, is_limited])
        if (angles > 2 * np.pi).any(axis=1).mean() > 0.5 and (angles > 360).mean() < 0.01:
            raise InputError(
                f"its {key} seem to be in degrees; give `{key}` a `scale` of 0.0174533 in a --map"
            )


def true_row_s(joint_pos: np.ndarray, joint_vel: np.ndarray, time_s: np.ndarray) -> float | None:
    """Returns the time between rows at which the speeds add up to the angles.

    It is None if the joints move too little to tell.
    """
    rows, steps_s = sample_rows(len(time_s)), np.diff(time_s)
    rows = rows[steps_s[rows] < 3 * np.median(steps_s)]
    moved = (joint_pos[rows + 1] - joint_pos[rows]).astype(float)
    is_smooth = abs(moved).max(axis=1) < JUMP_RAD
    rows, moved = rows[is_smooth], moved[is_smooth]
    if not len(rows) or np.ptp(joint_pos[rows], axis=0).max() < 2 * MOVES_RAD:
        return None
    speeds = (joint_vel[rows + 1] + joint_vel[rows]).astype(float) / 2
    together, squares = np.vdot(moved, speeds), np.vdot(speeds, speeds)
    agreement = together / max(np.sqrt(squares * np.vdot(moved, moved)), 1e-12)
    if agreement > 0.6:
        return float(together / squares * np.median(steps_s) / steps_s[rows].mean())
    # Noisy angles agree with no speeds from row to row, so it takes another column that does.
    if (better := _better_partner(moved, speeds)) is not None:
        raise InputError(
            f"its joint speeds do not belong to its angles: those of joint {better[0]} go with "
            f"the angles of joint {better[1]}; check the order and sign of `joint_vel` in a --map"
        )
    return None


def _correlations(ones: np.ndarray, others: np.ndarray) -> np.ndarray:
    ones, others = (each - each.mean(axis=0) for each in (ones, others))
    sizes = np.outer(*(np.linalg.norm(each, axis=0) for each in (ones, others)))
    return ones.T @ others / np.maximum(sizes, 1e-12)


def _better_partner(ones: np.ndarray, others: np.ndarray) -> tuple[int, int] | None:
    """A column of `others` that goes closely with another of `ones`, and not with its own."""
    correlations = _correlations(ones, others)
    gains = np.where(abs(correlations).max(axis=0) > 0.8, 0.3 - correlations.diagonal(), 0)
    column = int(gains.argmax())
    return (column, int(abs(correlations[:, column]).argmax())) if gains[column] > 0 else None


def joint_beyond_range(angles: np.ndarray, robot: Robot) -> int | None:
    """Returns the joint that is most often far outside its range, if one often is."""
    low, high = robot.joint_range.T
    shares = ((angles < low - _BEYOND_RANGE_RAD) | (angles > high + _BEYOND_RANGE_RAD)).mean(axis=0)
    return int(shares.argmax()) if shares.max() > 0.2 else None


def require_own_encoders(log: Log) -> None:
    """Refuses joint speeds that come in other steps than those of the robot's encoders.

    Similar robots share joint names and ranges, so little else tells them apart. Speeds without
    steps, as from a simulation or a filter, say nothing.
    """
    if not (facts := log.robot.facts):
        return
    speeds = log.joint_vel[sample_rows(len(log.time_s))][:, log.is_logged].astype(float)
    names = [name for name, has in zip(log.robot.joint_names, log.is_logged, strict=True) if has]
    slow = [np.unique(column[abs(column) < _FINE_RAD_S]) for column in speeds.T]
    by_joint = {name: values for name, values in zip(names, slow, strict=True) if len(values) >= 20}
    if len(by_joint) <= len(names) / 2:
        return
    if own_steps := list(facts.speed_step_rad_s.values()):
        steps = [_other_step(values, own_steps) for values in by_joint.values()]
        if len(others := list(filter(None, steps))) > len(steps) / 2:
            raise _of_another_robot(
                f"of {others[0]:.3g} rad/s, and {log.robot.name}'s in steps of {own_steps[0]:.3g}"
            )
        return
    for other in filter(None, map(facts_of, robot_names())):
        known = sorted(set(other.speed_step_rad_s.values()), reverse=True)
        steps = {
            next((step for step in known if _are_multiples(values, step)), None)
            for values in by_joint.values()
        }
        # Makers reuse a motor, so it takes a robot's own mix of gearings to tell.
        if len(known) > 1 and steps == set(known):
            raise _of_another_robot(f"like those of a {other.title}")


def _of_another_robot(steps: str) -> InputError:
    return InputError(
        f"it seems to be of another robot: its joint speeds come in steps {steps}. "
        "If it is this robot's, state `checks: false` in a --map"
    )


def _other_step(values: np.ndarray, known: list[float]) -> float | None:
    """The step between some sorted values, unless it is a known one or only a rounding."""
    if any(_are_multiples(values, step) for step in known):
        return None
    step = float(np.quantile(np.diff(values), 0.1))
    is_rounding = abs(float(f"{step:.1g}") / step - 1) < 0.001
    return step if _are_multiples(values, step) and not is_rounding else None


def _are_multiples(values: np.ndarray, step: float) -> bool:
    return bool((abs(values / step - np.round(values / step)) < 0.1).mean() > 0.9)


def require_joints_that_follow(log: Log) -> None:
    """Refuses a joint whose target moves, and whose angle never changes or goes the other way."""
    rows = sample_rows(len(log.time_s))
    if len(rows := rows[log.has_command[rows]]) < 2:
        return
    angles, targets = log.joint_pos[rows].astype(float), log.targets[rows].astype(float)
    is_driven = (log.kp[rows].min(axis=0) > 0) & (np.ptp(targets, axis=0) > 4 * MOVES_RAD)
    for joint in np.flatnonzero(is_driven & log.is_logged):
        name = log.robot.joint_names[joint]
        if not np.ptp(angles[:, joint]):
            raise InputError(
                f"the angle of {name} never changes, although its target does; "
                "give `null` for it in the `joints` of a --map"
            )
        if _correlations(angles[:, [joint]], targets[:, [joint]]).item() < -_FOLLOWS_CLOSELY:
            raise InputError(
                f"{name} moves against its target; check the signs of `targets` and `joint_pos` "
                f"in a --map. {UNLESS_RIGHT}"
            )


def require_upright(log: Log) -> None:
    """Refuses an attitude that is upside down throughout, as a wrong quaternion order gives."""
    if log.quat_wxyz is None or log.hangs:
        return
    if np.median(gravity_of(log.quat_wxyz[sample_rows(len(log.time_s))])[:, 2]) > 0:
        raise InputError(
            "by its IMU the robot is upside down; check `quat_wxyz` against `quat_xyzw`, or the "
            f"sign of `gravity`, in a --map. {UNLESS_RIGHT}"
        )


def require_matching_gyro(log: Log) -> None:
    """Refuses a gyro that turns much faster or slower than the attitude does."""
    if log.quat_wxyz is None or log.gyro is None:
        return
    rows = sample_rows(len(log.time_s))
    before, after = gravity_of(log.quat_wxyz[rows]), gravity_of(log.quat_wxyz[rows + 1])
    turns = (log.gyro[rows] + log.gyro[rows + 1]) / 2 * np.diff(log.time_s)[rows, None]
    moved, expected = (after - before).ravel(), np.cross(before, turns).ravel()
    agreement = _correlations(moved[:, None], expected[:, None]).item()
    if abs(agreement) > 0.7 and not 0.5 < (scale := moved @ expected / (expected @ expected)) < 2:
        raise InputError(
            f"its gyro does not match its attitude; multiply the `scale` of `gyro` by about "
            f"{scale:.3g} in a --map. {UNLESS_RIGHT}"
        )
