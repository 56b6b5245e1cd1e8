"""The observation terms that describe a tracker's motion.

Most depend on the motion alone. Those are worked out for all its frames at once, so a tick only
looks up a row.
"""

from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np

from ....files.errors import InputError
from ....sim import rotations
from ....sim.motion import RATE_HZ, Poses, Reference
from ...schema import Tracker
from .term import TERMS, XYZ, Signal, TermContext, register_term

_MATRIX = [row + column for row in XYZ for column in XYZ]
_VALUE_NAMES = {
    "height": ("z",),
    "gravity": XYZ,
    "roll_pitch": ("roll", "pitch"),
    "lin_vel": XYZ,
    "ang_vel": XYZ,
    "base_lin_vel": XYZ,
    "centre_lin_vel": XYZ,
    "base_ang_vel": XYZ,
    "local_position": XYZ,
    "local_rotation": _MATRIX,
    "travel": XYZ,
    "frame": ("number",),
}


class _MotionTables:
    """Each method gives one term for every frame, of one body and some frames ahead."""

    def __init__(self, reference: Reference, anchor: str, body: str, ahead: int) -> None:
        self._reference, self._now = reference, reference.of_body(anchor)
        self._path = reference.of_body(body)
        self._rows = np.clip(np.arange(reference.length) + ahead, 0, reference.length - 1)
        self._position, self._quat = (values[self._rows] for values in self._path)

    def _in_own_frame(self, vectors_world: np.ndarray) -> np.ndarray:
        return rotations.rotated(rotations.inverse(self._quat), vectors_world)

    def _neighbours(self) -> tuple[Poses, Poses, np.ndarray]:
        """Returns the poses and time span of a central difference, one-sided at the ends."""
        before, after = (np.clip(self._rows + i, 0, len(self._rows) - 1) for i in (-1, 1))
        earlier, later = (Poses(*(values[i] for values in self._path)) for i in (before, after))
        return earlier, later, (after - before)[:, None] / RATE_HZ

    def _to_heading_frame(self) -> np.ndarray:
        return rotations.about_z(-rotations.heading_rad(self._now.quat))

    def joint_pos(self) -> np.ndarray:
        return self._reference.qpos[self._rows, 7:]

    def joint_vel(self) -> np.ndarray:
        return self._reference.qvel[self._rows, 6:]

    def height(self) -> np.ndarray:
        return self._position[:, 2:]

    def gravity(self) -> np.ndarray:
        return self._in_own_frame(np.array([0, 0, -1.0]))

    def roll_pitch(self) -> np.ndarray:
        x, y, z = self.gravity().T
        return np.c_[np.arctan2(-y, -z), np.arcsin(np.clip(x, -1, 1))]

    def lin_vel(self) -> np.ndarray:
        earlier, later, span_s = self._neighbours()
        return self._in_own_frame((later.position_m - earlier.position_m) / span_s)

    def ang_vel(self) -> np.ndarray:
        earlier, later, span_s = self._neighbours()
        turn = rotations.product(later.quat, rotations.inverse(earlier.quat))
        return self._in_own_frame(rotations.rotation_vector(turn) / span_s)

    def base_lin_vel(self) -> np.ndarray:
        return self._in_base_frame(self._reference.qvel[:, :3])

    def centre_lin_vel(self) -> np.ndarray:
        return self._in_base_frame(self._reference.centre_velocity_world)

    def _in_base_frame(self, vectors_world: np.ndarray) -> np.ndarray:
        to_base = rotations.inverse(self._reference.qpos[:, 3:7])
        return rotations.rotated(to_base, vectors_world)[self._rows]

    def base_ang_vel(self) -> np.ndarray:
        return self._reference.qvel[self._rows, 3:6]

    def local_position(self) -> np.ndarray:
        offset = self._position - self._now.position_m * (1, 1, 0)
        return rotations.rotated(self._to_heading_frame(), offset)

    def local_rotation(self) -> np.ndarray:
        return rotations.matrix(rotations.product(self._to_heading_frame(), self._quat)).reshape(
            -1, 9
        )

    def travel(self) -> np.ndarray:
        offset = self._position - self._path.position_m
        return rotations.rotated(rotations.inverse(self._path.quat), offset)

    def frame(self) -> np.ndarray:
        return self._rows[:, None]

    def position(self) -> np.ndarray:
        return self._position

    def rotation(self) -> np.ndarray:
        return rotations.matrix(self._quat)


@lru_cache(maxsize=1)
def _tables_of(reference: Reference) -> dict[tuple[str, str, str, int], np.ndarray]:
    """Returns the tables made so far for a motion, which all its trackers share."""
    return {}


def _tracker(context: TermContext) -> Tracker:
    if context.file.tracker is None:
        raise InputError("it describes a motion, and the policy is no tracker; add `tracker: {}`")
    return context.file.tracker


def _anchor(context: TermContext) -> str:
    return _tracker(context).anchor or context.robot.body_names[context.robot.base]


def _row_reader(
    context: TermContext, table: str, body: str | None, ahead: int
) -> Callable[[], np.ndarray]:
    """Returns a function that reads the current frame's row of one of `_MotionTables`."""
    anchor = _anchor(context)
    key = (table, anchor, body or anchor, ahead)
    context.robot.frame_id(body or anchor)

    def read() -> np.ndarray:
        reference, frame = context.reference_frame
        if key not in (tables := _tables_of(reference)):
            tables[key] = getattr(_MotionTables(reference, *key[1:]), table)()
        return tables[key][frame]

    return read


def _table_term(
    table: str, context: TermContext, body: str | None = None, ahead: int = 0
) -> Signal:
    read = _row_reader(context, table, body, ahead)
    return Signal(_VALUE_NAMES[table], read) if table in _VALUE_NAMES else context.per_joint(read)


for _table in ("joint_pos", "joint_vel", *_VALUE_NAMES):
    TERMS.add(f"ref_{_table}", partial(_table_term, _table))


@register_term("ref_position_error")
def position_error(context: TermContext, body: str | None = None, ahead: int = 0) -> Signal:
    """Where the motion has a body, seen from the robot's own body of that name."""
    wanted = _row_reader(context, "position", body, ahead)
    body_id = context.robot.body_id(body or _anchor(context))

    def read() -> np.ndarray:
        data = context.kinematics()
        return (wanted() - data.xpos[body_id]) @ data.xmat[body_id].reshape(3, 3)

    return Signal(XYZ, read)


@register_term("ref_rotation_error")
def rotation_error(context: TermContext, body: str | None = None, ahead: int = 0) -> Signal:
    """How the motion turns a body, seen from the robot's own: a matrix, row by row."""
    wanted = _row_reader(context, "rotation", body, ahead)
    body_id = context.robot.body_id(body or _anchor(context))
    return Signal(
        _MATRIX, lambda: (context.kinematics().xmat[body_id].reshape(3, 3).T @ wanted()).ravel()
    )


@register_term("ref_phase")
def phase(context: TermContext) -> Signal:
    """The frame number as a share of `tracker.phase_frames`, from 0 to 1 and again."""
    period = _tracker(context).phase_frames
    return Signal(("share",), lambda: (context.reference_frame.frame % period / period,))
