"""Taking a map's signals out of a table, in their units and in the robot's joint order."""

from collections.abc import Sequence

import numpy as np

from ...files.errors import InputError, error_context
from ...sim.robots import Robot
from ...sim.robots.joints import PerJoint, per_joint_values
from .log import JOINT_SIGNALS
from .log_map import LogMap, Signal, joint_order, select
from .table import Block, Table

MAX_ROWS = 4_000_000
_WIDTHS = {"time": 1, "quat_wxyz": 4, "quat_xyzw": 4}


class _GrowingRows:
    """Rows that are added without ever being copied. While all are the same, one is kept."""

    def __init__(self, dtype: type) -> None:
        self._dtype, self._count = dtype, 0
        self._first = np.zeros(0, dtype)
        self._bytes = bytearray()

    def add(self, rows: np.ndarray) -> None:
        with np.errstate(over="ignore"):
            rows = np.ascontiguousarray(rows, self._dtype)
        if not self._count:
            self._first = rows[0].copy()
        if not self._bytes and rows.tobytes() != self._first.tobytes() * len(rows):
            self._bytes = bytearray(self._first.tobytes()) * self._count
            self._bytes += rows.data
        elif self._bytes:
            self._bytes += rows.data
        self._count += len(rows)

    def array(self) -> np.ndarray:
        if not self._bytes:
            return np.broadcast_to(self._first, (self._count, len(self._first)))
        return np.frombuffer(self._bytes, self._dtype).reshape(self._count, -1)


def is_constant(values: np.ndarray) -> bool:
    """Whether an array from `read_signals` is the same in every row."""
    return values.strides[0] == 0


class JointColumns:
    """Which of the robot's joints each of a signal's columns stands for."""

    def __init__(self, log_map: LogMap, robot: Robot) -> None:
        assert log_map.joints
        self._robot, self._has_spare_slots = robot, log_map.joints == "motors"
        self.order = joint_order(log_map.joints, robot)
        self.joints = np.array([joint for joint in self.order if joint is not None], int)
        self._columns = [column for column, joint in enumerate(self.order) if joint is not None]
        self.names = [robot.joint_names[joint] for joint in self.joints]

    def values(self, stated: PerJoint, others: np.ndarray) -> np.ndarray:
        """Returns a value for each of the robot's joints. A list is in the columns' order."""
        if isinstance(stated, list) and len(stated) == len(self.order):
            stated = [stated[column] for column in self._columns]
        return per_joint_values(stated, self._robot.joint_names, others, self.joints)

    def arranged(self, key: str, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Returns rows in the robot's order, with `others` for the joints that they lack."""
        width, count = rows.shape[1], len(self.order)
        if key == "joint_pos" and self._has_spare_slots and width > count:
            used = np.flatnonzero(np.nan_to_num(rows).any(axis=0))
            width = max(count, used.max(initial=0) + 1)
        elif self._has_spare_slots and width > count:
            width = count
        if width == count:
            rows = rows[:, self._columns]
        elif not (width == len(self.joints) or (width == 1 and key in ("kp", "kd"))):
            raise InputError(
                f"it has {width} values in a row, and {self._robot.name} has {count} joints; "
                "give the robot that it is of, or list its `joints` in a --map"
            )
        result = np.tile(others, (len(rows), 1))
        result[:, self.joints] = rows
        return result


def unlogged_values(key: str, robot: Robot) -> np.ndarray:
    """Returns a signal's values for joints that a log lacks, which are held in the stance."""
    held = {"joint_pos": robot.stance, "targets": robot.stance, "kp": robot.kp, "kd": robot.kd}
    return held.get(key, np.zeros(len(robot.stance))).astype(float)


class _SignalReader:
    def __init__(
        self, key: str, signal: Signal, table: Table, joints: JointColumns, robot: Robot
    ) -> None:
        self._key, self._joints = key, joints
        self.selections = select(signal, table.widths, joints.names)
        self.rows = _GrowingRows(np.float64 if key == "time" else np.float32)
        self._others = unlogged_values(key, robot)
        if key in JOINT_SIGNALS:
            is_logged = np.isin(np.arange(len(self._others)), joints.joints)
            self._scale = np.where(
                is_logged, joints.values(signal.scale, np.ones(len(is_logged))), 1
            )
            self._offset = is_logged * joints.values(signal.offset, np.zeros(len(is_logged)))
        else:
            axes = [str(axis) for axis in range(_WIDTHS.get(key, 3))]
            self._scale = per_joint_values(signal.scale, axes, np.ones(len(axes)))
            self._offset = per_joint_values(signal.offset, axes, np.zeros(len(axes)))

    def add(self, block: Block) -> None:
        rows = np.hstack([block[column][:, part] for column, part in self.selections])
        if self._key in JOINT_SIGNALS:
            rows = self._joints.arranged(self._key, rows, self._others)
        elif rows.shape[1] != len(self._scale):
            raise InputError(
                f"it has {rows.shape[1]} values in a row, and needs {len(self._scale)}"
            )
        self.rows.add(rows * self._scale + self._offset)


def read_signals(
    table: Table, log_map: LogMap, joints: JointColumns, robot: Robot
) -> dict[str, np.ndarray]:
    """Returns the rows of each signal that the map takes from columns."""
    readers = {}
    for key, signal in log_map.signals.items():
        with error_context(key):
            readers[key] = _SignalReader(key, signal, table, joints, robot)
    columns: Sequence[str] = list(
        dict.fromkeys(each.column for reader in readers.values() for each in reader.selections)
    )
    count = 0
    for block in table.blocks(columns):
        if (count := count + len(block[columns[0]])) > MAX_ROWS:
            raise InputError(f"it has more than the limit of {MAX_ROWS:,} rows; split it")
        for key, reader in readers.items():
            with error_context(key):
                reader.add(block)
    return {key: reader.rows.array() for key, reader in readers.items()}
