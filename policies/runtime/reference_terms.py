"""The observation terms that describe a tracker's motion.

Most depend on the motion alone. Those are worked out for all its frames at once, so a tick only
looks up a row.
"""

from collections.abc import Callable
from functools import lru_cache, partial

import mujoco
import numpy as np

from ...sim import rotations
from ...sim.control import ReferenceFrame, State
from ...sim.motion import RATE_HZ, Poses, Reference
from ...sim.robots import Robot
from ..schema import Tracker
from .observation import Signal


class _Frames:
    """Each method gives one term for every frame, of one body and some frames ahead."""

    def __init__(self, reference: Reference, anchor: str, body: str, ahead: int) -> None:
        self._reference, self._now = reference, reference.of_body(anchor)
        self._path = reference.of_body(body)
        self._rows = np.clip(np.arange(reference.length) + ahead, 0, reference.length - 1)
        self._position, self._quat = (values[self._rows] for values in self._path)

    def _in_own_frame(self, vectors_world: np.ndarray) -> np.ndarray:
        return rotations.rotated(rotations.inverse(self._quat), vectors_world)

    def _neighbours(self) -> tuple[Poses, Poses, np.ndarray]:
        """For central differences, which are one-sided at the ends."""
        before, after = (np.clip(self._rows + i, 0, len(self._rows) - 1) for i in (-1, 1))
        earlier, later = (Poses(*(values[i] for values in self._path)) for i in (before, after))
        return earlier, later, (after - before)[:, None] / RATE_HZ

    def _unturned(self) -> np.ndarray:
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
        return rotations.rotated(self._unturned(), offset)

    def local_rotation(self) -> np.ndarray:
        return rotations.matrix(rotations.product(self._unturned(), self._quat)).reshape(-1, 9)

    def travel(self) -> np.ndarray:
        offset = self._position - self._path.position_m
        return rotations.rotated(rotations.inverse(self._path.quat), offset)

    def frame(self) -> np.ndarray:
        return self._rows[:, None]

    def position(self) -> np.ndarray:
        return self._position

    def rotation(self) -> np.ndarray:
        return rotations.matrix(self._quat)


_SIZES = {
    "height": 1,
    "gravity": 3,
    "roll_pitch": 2,
    "lin_vel": 3,
    "ang_vel": 3,
    "base_lin_vel": 3,
    "centre_lin_vel": 3,
    "base_ang_vel": 3,
    "local_position": 3,
    "local_rotation": 9,
    "travel": 3,
    "frame": 1,
}


@lru_cache(maxsize=1)
def _tables_of(reference: Reference) -> dict[tuple[str, str, str, int], np.ndarray]:
    """Shared by the trackers that follow one motion."""
    return {}


class ReferenceTerms:
    def __init__(self, tracker: Tracker, robot: Robot, listed: np.ndarray) -> None:
        self._tracker, self._robot, self._listed = tracker, robot, listed
        self._anchor = tracker.anchor or robot.body_names[robot.base]
        robot.frame_id(self._anchor)
        self._data = mujoco.MjData(robot.model)

    def look_at(self, state: State, reference_frame: ReferenceFrame) -> None:
        self._state, self._reference_frame, self._posed = state, reference_frame, False
        self._tables = _tables_of(reference_frame.reference)

    def signals(self) -> dict[str, Signal]:
        names = ["joint_pos", "joint_vel", *_SIZES, "position_error", "rotation_error"]
        signals = {f"ref_{name}": self._signal(name, None, 0) for name in names}
        period = self._tracker.phase_frames
        return signals | {
            "ref_phase": Signal(1, lambda: (self._reference_frame.frame % period / period,))
        }

    def _signal(self, name: str, named_body: str | None, ahead: int) -> Signal:
        body, variant = named_body or self._anchor, partial(self._signal, name)
        self._robot.frame_id(body)
        row = partial(self._row, body=body, ahead=ahead)
        if name.endswith("_error"):
            error = partial(getattr(self, f"_{name}"), self._robot.body_id(body), row)
            return Signal(3 if name == "position_error" else 9, error, None, variant)
        if name in _SIZES:
            return Signal(_SIZES[name], partial(row, name), None, variant)
        return Signal(len(self._robot.joint_names), partial(row, name), self._listed, variant)

    def _row(self, name: str, body: str, ahead: int) -> np.ndarray:
        if (key := (name, self._anchor, body, ahead)) not in self._tables:
            self._tables[key] = getattr(_Frames(self._reference_frame.reference, *key[1:]), name)()
        return self._tables[key][self._reference_frame.frame]

    def _robot_pose(self, body: int) -> tuple[np.ndarray, np.ndarray]:
        state, data = self._state, self._data
        if not self._posed:
            data.qpos = np.concatenate(
                [state.base_pos_world, state.base_quat_wxyz, state.joint_pos]
            )
            mujoco.mj_kinematics(self._robot.model, data)
            self._posed = True
        return data.xpos[body], data.xmat[body].reshape(3, 3)

    def _position_error(self, body: int, row: Callable[[str], np.ndarray]) -> np.ndarray:
        position, rotation = self._robot_pose(body)
        return (row("position") - position) @ rotation

    def _rotation_error(self, body: int, row: Callable[[str], np.ndarray]) -> np.ndarray:
        return (self._robot_pose(body)[1].T @ row("rotation")).ravel()
