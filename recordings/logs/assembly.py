"""From a table's signals to a `Log`: its clock, its damaged rows, and what it does not state."""

import numpy as np

from ...files.errors import InputError, error_context
from ...files.phrases import counted, some_of
from ...sim import rotations
from ...sim.robots import Robot
from .base import attitude_from_gravity, gyro_from_attitude
from .columns import JointColumns, is_constant, read_signals, unlogged_values
from .log import COMMANDS, Log, blocks_of
from .log_map import LogMap, Signal
from .mistakes import require_radians, true_row_s
from .table import Table

_FEWEST_ROWS = 5
_RATE_KNOWN_TO = 0.08
"""A fast gait that is logged at 50 Hz can seem 5% slower than it is."""
_READINGS = ("time", "joint_pos", "joint_vel", "quat_wxyz", "quat_xyzw", "gravity", "gyro")
Signals = dict[str, np.ndarray]


def assemble(name: str, table: Table, log_map: LogMap, robot: Robot) -> Log:
    """Reads a table through its map."""
    joints = JointColumns(log_map, robot)
    signals, notes = read_signals(table, log_map, joints, robot), list(table.notes)
    count = len(signals["joint_pos"])
    if rate_hz := log_map.rate_hz or (None if log_map.time else log_map.nominal_rate_hz):
        signals["time"] = np.arange(count)[:, None] / rate_hz
    _add_commands(signals, log_map, joints, robot)
    for key in ("joint_vel", "torque", "base_pos", "base_vel"):
        if key in signals and is_constant(signals[key]) and not (signals[key][0] > 0).any():
            del signals[key]  # A field that its writer never filled in.
    _drop_damaged_rows(signals, notes)
    time_s = signals.pop("time")[:, 0]
    time_s = time_s - time_s[0]
    if log_map.checks:
        require_radians(signals, robot)
    if has_speeds := "joint_vel" in signals:
        if log_map.checks:
            time_s = _checked_times(time_s, signals, log_map, notes)
    else:
        signals["joint_vel"] = _slopes(signals["joint_pos"], time_s)
    if not 2e-4 <= (row_s := float(np.median(np.diff(time_s)))) <= 1:
        raise InputError(f"its rows are {row_s:.3g} s apart; give `time` the `scale` that makes s")
    _add_imu(signals, time_s)
    is_logged = np.isin(np.arange(len(robot.joint_names)), joints.joints)
    hangs = "quat_wxyz" not in signals or bool(log_map.hangs)
    log = Log(
        name, robot, is_logged, time_s, **signals, has_speeds=has_speeds, hangs=hangs, notes=notes
    )
    if not has_speeds:
        notes.append("It has no joint speeds, so they are the slopes of its angles.")
    if lacking := [robot.joint_names[i] for i in np.flatnonzero(~is_logged & ~robot.passive)]:
        notes.append(f"It lacks {some_of(lacking)}, which are held in the stance.")
    is_driven = np.any([rows.any(axis=0) for rows in (log.kp, log.kd, log.feedforward)], axis=0)
    if not np.any(is_driven & is_logged):
        notes.append("Its motors are never driven: they have no gains, or Unitree's mode 0.")
    if log.quat_wxyz is None:
        if log_map.hangs is False:
            raise InputError("a robot on the ground needs an IMU's attitude, and this log has none")
        notes.append("It has no IMU, so the robot is taken to hang in the air.")
    notes += _notes_on_rows(log)
    return log


def _add_commands(signals: Signals, log_map: LogMap, joints: JointColumns, robot: Robot) -> None:
    for key in COMMANDS:
        if key in signals:
            _shift(signals[key], log_map.row_shift)
            continue
        stated, values = getattr(log_map, key), unlogged_values(key, robot)
        assert not isinstance(stated, Signal)
        if stated is not None:
            with error_context(key):
                if ((values := joints.values(stated, values)) < 0).any():
                    raise InputError("cannot be negative")
        elif key in ("targets", "kp", "kd"):
            values[:] = np.nan
        signals[key] = np.broadcast_to(values.astype(np.float32), signals["joint_pos"].shape)


def _shift(rows: np.ndarray, shift: int) -> None:
    """Moves rows up by `shift`. Those at the end that it leaves stay as they are."""
    if shift and not is_constant(rows):
        rows, shift = (rows, shift) if shift > 0 else (rows[::-1], -shift)
        for block in blocks_of(len(rows) - shift):
            rows[block] = rows[block.start + shift : block.stop + shift]


def _drop_damaged_rows(signals: Signals, notes: list[str]) -> None:
    """Leaves out the rows that lack a reading, or have the time of the row before."""
    is_kept = np.ones(len(signals["time"]), bool)
    for key in (key for key in _READINGS if key in signals):
        for rows in blocks_of(len(is_kept)):
            is_kept[rows] &= np.isfinite(signals[key][rows]).all(axis=1)
        if is_kept.sum() < _FEWEST_ROWS <= len(is_kept):
            raise InputError(f"{key} is empty or NaN in nearly every row")
    if damaged := np.flatnonzero(~is_kept).tolist():
        notes.append(
            f"{counted(len(damaged), 'row')} with an empty or NaN reading had to be left out, "
            f"from row {damaged[0] + 1} on."
        )
    kept = np.flatnonzero(is_kept)
    steps_s = np.diff(signals["time"][kept, 0], prepend=-np.inf)
    if (steps_s < 0).any():
        raise InputError(
            f"its time runs backwards in row {kept[steps_s.argmin()] + 1}; "
            "split the log there, or state `rate_hz` in a --map"
        )
    if len(kept) < _FEWEST_ROWS:
        raise InputError(f"it has only {counted(len(kept), 'row')}")
    if len(repeats := kept[steps_s == 0]):
        differ = (signals["joint_pos"][repeats] != signals["joint_pos"][repeats - 1]).any(axis=1)
        if differ.sum() > len(kept) / 10:
            raise InputError("its times are too coarse for its rows; state `rate_hz` in a --map")
        notes.append(f"{counted(len(repeats), 'row')} with a repeated time had to be left out.")
        kept = kept[steps_s > 0]
    if len(kept) < len(is_kept):
        for key, values in signals.items():
            if not is_constant(values):
                for rows in blocks_of(len(kept)):
                    values[rows] = values[kept[rows]]
            signals[key] = values[: len(kept)]
    for key in ("torque", "base_pos", "base_vel"):
        if key in signals and not np.isfinite(signals[key]).all():
            notes.append(f"Its {key} has gaps, so it is worked out from the rest.")
            del signals[key]


def _checked_times(
    time_s: np.ndarray, signals: Signals, log_map: LogMap, notes: list[str]
) -> np.ndarray:
    """The times, held against those that the joints' speeds give."""
    row_s = float(np.median(np.diff(time_s)))
    if not (found_s := true_row_s(signals["joint_pos"], signals["joint_vel"], time_s)):
        return time_s
    rates = f"{1 / found_s:.4g} rows a second, and not {1 / row_s:.4g}"
    if 50 < row_s / found_s < 65:
        raise InputError(
            "its joint speeds seem to be in degrees; give `joint_vel` a `scale` of 0.0174533"
        )
    if not 0.8 < found_s / row_s < 1.25:
        raise InputError(
            f"its rate seems wrong: its angles and speeds agree at {rates}; "
            "correct `rate_hz`, or the `scale` of `time` or `joint_vel`, in a --map"
        )
    if not (log_map.time or log_map.rate_hz):
        notes.append(f"By its angles and speeds it has about {rates}, so that rate is used.")
        return time_s * (found_s / row_s)
    if abs(found_s / row_s - 1) > _RATE_KNOWN_TO:
        notes.append(f"Its angles and speeds agree best at {rates}; check its rate.")
    return time_s


def _slopes(values: np.ndarray, time_s: np.ndarray) -> np.ndarray:
    slopes = np.empty(values.shape, np.float32)
    for column in range(values.shape[1]):
        slopes[:, column] = np.gradient(values[:, column], time_s)
    return slopes


def _add_imu(signals: Signals, time_s: np.ndarray) -> None:
    """Leaves both `quat_wxyz` and `gyro` in the signals, or neither."""
    attitudes = {key: signals.pop(key) for key in _READINGS[3:6] if key in signals}
    gyro = signals.pop("gyro", None)
    if len(attitudes) > 1:
        raise InputError("give only one of quat_wxyz, quat_xyzw and gravity")
    if not attitudes or is_constant(next(iter(attitudes.values()))):
        if gyro is not None and not is_constant(gyro):
            raise InputError(
                "it has a gyro but no attitude; name `quat_wxyz` or `gravity` in a --map"
            )
        return
    ((key, values),) = attitudes.items()
    if key == "gravity":
        quat = attitude_from_gravity(values, gyro, time_s)
    elif abs(np.linalg.norm(values, axis=1) - 1).max() > 0.1:
        raise InputError(f"{key} holds values that are no unit quaternions")
    else:
        quat = rotations.normalised(values if key == "quat_wxyz" else np.roll(values, 1, axis=1))
    signals["quat_wxyz"] = quat
    signals["gyro"] = gyro_from_attitude(quat, time_s) if gyro is None else gyro


def _notes_on_rows(log: Log) -> list[str]:
    notes = []
    for mask, what in ((log.is_after_gap, "gap"), (log.is_after_jump, "jump")):
        if mask.any():
            notes.append(
                f"It has {counted(int(mask.sum()), what)}, the first at "
                f"{log.time_s[mask.argmax() - 1]:.2f} s. No window spans one."
            )
    if repeats := int(log.is_repeat.sum()):
        notes.append(
            f"It repeats the last reading in {counted(repeats, 'row')} "
            f"({log.is_repeat.mean():.1%}). Those are not compared."
        )
    if log.has_command.any() and (unknown := int((~log.has_command).sum())):
        notes.append(
            f"It has no whole command in {counted(unknown, 'row')}. Those are not replayed."
        )
    return notes
