"""Holds one reading of a clip against the rest of its file, the robot and the floor."""

from typing import NamedTuple

import numpy as np

from ...sim import rotations
from ...sim.motion import Poses, body_poses, qpos_from_body
from ...sim.robots import Robot
from .joint_layouts import JointLayout
from .stated import BodyPositions, QuaternionOrder, StatedMotion, w_first

_SAMPLED_FRAMES = 12
_FEWEST_BODIES = 4
_AT_ORIGIN = (0, 0, 0, 1, 0, 0, 0)


class ClipReading(NamedTuple):
    """A joint order and a quaternion order in which a file might be meant."""

    layout: JointLayout
    order: QuaternionOrder

    def with_other_order(self) -> "ClipReading":
        """The same joints, with w at the other end of the quaternion."""
        return self._replace(order="xyzw" if self.order == "wxyz" else "wxyz")


class ClipFit:
    """Measures how well a stated motion fits a robot under any reading."""

    def __init__(self, stated: StatedMotion, robot: Robot, fps: float) -> None:
        self.stated, self.robot, self._fps = stated, robot, fps
        self._frames = np.unique(np.linspace(0, len(stated.quat) - 1, _SAMPLED_FRAMES).astype(int))

    def qpos(self, reading: ClipReading, frames: np.ndarray | slice = slice(None)) -> np.ndarray:
        """The robot's pose in each frame."""
        stated = self.stated
        joint_pos = reading.layout.arranged(stated.joint_pos[frames], self.robot)
        pose = Poses(stated.position[frames], w_first(stated.quat[frames], reading.order))
        if stated.body:
            return qpos_from_body(self.robot, stated.body, pose, joint_pos)
        return np.c_[pose.position_m, pose.quat, joint_pos]

    def _positions_m(self, qpos: np.ndarray) -> np.ndarray:
        return body_poses(self.robot, qpos).position_m[:, : self.robot.model.nbody]

    def _shared_names(self, bodies: BodyPositions) -> list[str]:
        robot_bodies = self.robot.body_names[self.robot.base :]
        return [name for name in bodies.names or () if name in robot_bodies]

    def usable_bodies(self) -> BodyPositions | None:
        """The file's body positions, if enough of them can be compared with the robot's."""
        if not (bodies := self.stated.bodies):
            return None
        count = len(self._shared_names(bodies)) if bodies.names else bodies.position_m.shape[1]
        return bodies if count >= _FEWEST_BODIES else None

    def misfit_m(self, reading: ClipReading, bodies: BodyPositions) -> float:
        """The mean distance of the robot's bodies from the file's, by name or to the nearest."""
        qpos = self.qpos(reading, self._frames)
        if bodies.in_base_frame:
            qpos[:, :7] = _AT_ORIGIN
        ours, theirs = self._positions_m(qpos), bodies.position_m[self._frames]
        if bodies.names:
            shared = self._shared_names(bodies)
            ours = ours[:, [self.robot.body_names.index(name) for name in shared]]
            theirs = theirs[:, [bodies.names.index(name) for name in shared]]
            return float(np.linalg.norm(ours - theirs, axis=-1).mean())
        distances = np.linalg.norm(ours[:, 1:, None] - theirs[:, None], axis=-1)
        return float(min(distances.min(axis=1).mean(), distances.min(axis=2).mean()))

    def has_same_axes(self, layout: JointLayout) -> bool:
        """Whether the axes that the file gives its joints, if any, are the robot's."""
        if (axes := self.stated.joint_axes) is None:
            return True
        stated = layout.arranged(axes.T, self.robot).T
        alignment = (stated * self.robot.model.jnt_axis[1:]).sum(axis=1)
        return bool((alignment[stated.any(axis=1)] > 0.9).all())

    def excess_rad(self, layout: JointLayout) -> float:
        """How far the angles lie outside their joints' ranges, on average."""
        angles = layout.arranged(self.stated.joint_pos, self.robot)
        low, high = self.robot.joint_range.T
        return float(abs(angles - np.clip(angles, low, high)).mean())

    def starting_up(self, reading: ClipReading) -> float:
        """The height of the base's up axis in the first frame."""
        quat = self.qpos(reading, slice(1))[0, 3:7]
        return float(rotations.matrix(rotations.normalised(quat))[2, 2])

    def starts_in_the_air(self, reading: ClipReading) -> bool:
        """Whether all of the robot is off the floor in the first frame."""
        qpos = self.qpos(reading, slice(1))
        return bool(self._positions_m(qpos)[0, 1:, 2].min() > 0.35 * abs(qpos[0, 2]))

    def slip_m_s(self, reading: ClipReading) -> float:
        """The usual speed of the slowest foot."""
        frames = self._frames[:-1]
        before, after = (self._positions_m(self.qpos(reading, at)) for at in (frames, frames + 1))
        speeds = np.linalg.norm(after - before, axis=-1)[:, self.robot.feet] * self._fps
        return float(np.median(speeds.min(axis=1))) if speeds.size else 0.0
