"""A real robot's log in memory, in the robot's joint order and in m, rad, s and N·m."""

from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Self

import numpy as np

from ...sim.robots import Robot

GAP_S = 0.05
"""Rows that are this much further apart than usual have a gap between them."""
JUMP_RAD = 0.5
"""An angle that changes by this much more than its speed allows has jumped, as at a reset."""
COMMANDS = ("targets", "target_speeds", "kp", "kd", "feedforward")
JOINT_SIGNALS = ("joint_pos", "joint_vel", "torque", *COMMANDS)
BLOCK_ROWS = 20_000
"""Work on a whole log goes by blocks, so that it needs no second copy of an hour's rows."""


def blocks_of(count: int) -> list[slice]:
    """Cuts a number of rows into blocks."""
    return [slice(start, min(start + BLOCK_ROWS, count)) for start in range(0, count, BLOCK_ROWS)]


@dataclass(frozen=True, eq=False)
class Log:
    """Each row has what was read at its time, and the command that was sent then.

    A command is NaN where it is not known. An array that never changes may be a view of one row.
    """

    name: str
    robot: Robot
    is_logged: np.ndarray
    """A mask of the joints that the log has. The others stay in the robot's stance."""
    time_s: np.ndarray
    joint_pos: np.ndarray
    joint_vel: np.ndarray
    targets: np.ndarray
    target_speeds: np.ndarray
    kp: np.ndarray
    kd: np.ndarray
    feedforward: np.ndarray
    torque: np.ndarray | None = None
    quat_wxyz: np.ndarray | None = None
    gyro: np.ndarray | None = None
    """In the base's frame. A log has both this and the attitude, or neither."""
    base_pos: np.ndarray | None = None
    base_vel: np.ndarray | None = None
    """These two are in the world's frame."""
    has_speeds: bool = True
    """Otherwise `joint_vel` was worked out from the angles."""
    hangs: bool = False
    """The base is held fast, and the feet touch nothing."""
    notes: list[str] = field(default_factory=list)
    """Sentences on what was assumed, mended or left out."""

    @cached_property
    def row_s(self) -> float:
        """The usual time from one row to the next."""
        return float(np.median(np.diff(self.time_s)))

    @cached_property
    def is_after_gap(self) -> np.ndarray:
        """A mask of the rows that come long after the one before."""
        return np.diff(self.time_s, prepend=self.time_s[0]) > self.row_s + max(GAP_S, self.row_s)

    @cached_property
    def is_after_jump(self) -> np.ndarray:
        """A mask of the rows to which the joints cannot have moved from the one before."""
        found = np.zeros(len(self.time_s), bool)
        for rows in blocks_of(len(found) - 1):
            later = slice(rows.start + 1, rows.stop + 1)
            speeds = np.maximum(abs(self.joint_vel[rows]), abs(self.joint_vel[later]))
            reach_rad = JUMP_RAD + 2 * speeds * (self.time_s[later] - self.time_s[rows])[:, None]
            found[later] = (abs(self.joint_pos[later] - self.joint_pos[rows]) > reach_rad).any(1)
        return found & ~self.is_after_gap

    @cached_property
    def is_repeat(self) -> np.ndarray:
        """A mask of the rows that hold the reading of the one before, although the joints move."""
        found = np.zeros(len(self.time_s), bool)
        for rows in blocks_of(len(found) - 1):
            later = slice(rows.start + 1, rows.stop + 1)
            is_same = (self.joint_pos[rows] == self.joint_pos[later]).all(axis=1)
            found[later] = is_same & (abs(self.joint_vel[rows]).max(axis=1) > 0.1)
        return found

    @cached_property
    def has_command(self) -> np.ndarray:
        """A mask of the rows whose targets and gains are all known."""
        found = np.empty(len(self.time_s), bool)
        for rows in blocks_of(len(found)):
            found[rows] = np.isfinite(sum(getattr(self, key)[rows] for key in COMMANDS)).all(axis=1)
        return found

    @cached_property
    def stretches(self) -> list[slice]:
        """The unbroken runs of rows. In each, either every command is known or none is."""
        changes = np.diff(self.has_command, prepend=self.has_command[0])
        starts = np.flatnonzero(self.is_after_gap | self.is_after_jump | changes).tolist()
        return list(map(slice, [0, *starts], [*starts, len(self.time_s)]))

    def part(self, rows: slice | np.ndarray) -> Self:
        """Returns some of its rows."""
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        del values["is_logged"]
        return replace(self, **{k: v[rows] for k, v in values.items() if isinstance(v, np.ndarray)})
