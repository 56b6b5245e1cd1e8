"""A motion as its file has it, and the 50 Hz reference that a tracker follows."""

import base64
import math
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, Self

import mujoco
import numpy as np
from pydantic import Field, model_validator

from ..files.documents import Schema
from ..files.errors import InputError
from . import rotations
from .robots import Robot

RATE_HZ = 50
MAX_DURATION_S = 1800


def _packed(values: np.ndarray) -> str:
    return base64.b64encode(values.astype("<f4").tobytes()).decode()


class Motion(Schema):
    """A motion clip. It holds its frames, so that a recording of it needs no other file."""

    name: str
    fps: float = Field(ge=1, le=1000)
    joints: int = Field(ge=1)
    packed_qpos: str
    packed_joint_vel: str = ""
    """Where the file states the velocities that a tracker was trained on."""

    @model_validator(mode="after")
    def _whole_frames(self) -> Self:
        if not 2 <= len(self.qpos) <= MAX_DURATION_S * self.fps:
            raise ValueError("a motion needs at least two frames, and at most 30 minutes of them")
        return self

    def __hash__(self) -> int:
        return hash(self.packed_qpos)

    @staticmethod
    def of(
        name: str, fps: float, qpos: np.ndarray, joint_vel: np.ndarray | None = None
    ) -> "Motion":
        """Checks and packs a clip. A row of `qpos` is a position, a wxyz quaternion and joints."""
        if not 1 <= fps <= 1000:
            raise InputError(f"its rate should be between 1 and 1000 frames/s, not {fps:g}")
        if not 2 <= len(qpos) <= MAX_DURATION_S * fps:
            raise InputError(f"it has {len(qpos)} frames; a motion needs from 2 up to 30 minutes")
        for values in (qpos, qpos if joint_vel is None else joint_vel):
            if len(bad := np.flatnonzero(~(abs(values) < 1e6).all(axis=1))):
                raise InputError(f"frame {bad[0]} holds NaN, infinity or an absurd number")
        if len(bad := np.flatnonzero(abs(np.linalg.norm(qpos[:, 3:7], axis=1) - 1) > 0.05)):
            raise InputError(f"frame {bad[0]} has no unit quaternion after its position")
        return Motion(
            name=name,
            fps=fps,
            joints=qpos.shape[1] - 7,
            packed_qpos=_packed(qpos),
            packed_joint_vel="" if joint_vel is None else _packed(joint_vel),
        )

    @property
    def qpos(self) -> np.ndarray:
        """A copy of the frames."""
        return self._unpacked(self.packed_qpos, 7 + self.joints)

    @property
    def joint_vel(self) -> np.ndarray | None:
        """The joint speeds that its file stated, if it did."""
        return self._unpacked(self.packed_joint_vel, self.joints) if self.packed_joint_vel else None

    @staticmethod
    def _unpacked(text: str, width: int) -> np.ndarray:
        return np.frombuffer(base64.b64decode(text), "<f4").reshape(-1, width).astype(float)


class Poses(NamedTuple):
    """Positions and wxyz quaternions in the world, by frame and then by body."""

    position_m: np.ndarray
    quat: np.ndarray


def body_poses(robot: Robot, qpos: np.ndarray) -> Poses:
    """Returns the poses of `robot.frame_names` for each row of `qpos`."""
    model, data = robot.model, mujoco.MjData(robot.model)
    bodies = model.nbody
    position, quat = (np.empty((len(qpos), len(robot.frame_names), n)) for n in (3, 4))
    state, xpos, xquat = data.qpos, data.xpos, data.xquat
    for frame, row in enumerate(qpos):
        state[:] = row
        mujoco.mj_kinematics(model, data)
        position[frame, :bodies], quat[frame, :bodies] = xpos, xquat
    for index, marker in enumerate(robot.file.landmarks.markers.values(), bodies):
        parent = robot.body_id(marker.body)
        quat[:, index] = quat[:, parent]
        offset = rotations.rotated(quat[:, parent], np.array(marker.position_m))
        position[:, index] = position[:, parent] + offset
    return Poses(position, quat)


def qpos_from_body(robot: Robot, body: str, pose: Poses, joint_pos: np.ndarray) -> np.ndarray:
    """Returns `qpos` from the path of some other body than the base, as some files give it."""
    at_origin = np.tile((0, 0, 0, 1, 0, 0, 0), (len(joint_pos), 1))
    local = body_poses(robot, np.c_[at_origin, joint_pos])
    index = robot.frame_id(body)
    quat = rotations.product(pose.quat, rotations.inverse(local.quat[:, index]))
    position = pose.position_m - rotations.rotated(quat, local.position_m[:, index])
    return np.c_[position, quat, joint_pos]


class Reference:
    """A motion at 50 Hz on one robot, built as the MotionDecode protocol builds it."""

    def __init__(self, motion: Motion, robot: Robot) -> None:
        if motion.joints != len(robot.joint_names):
            raise InputError(
                f"{motion.name} has {motion.joints} joints and {robot.name} has "
                f"{len(robot.joint_names)}"
            )
        self.robot = robot
        source = motion.qpos
        quat = source[:, 3:7] = rotations.normalised(source[:, 3:7])
        steps = np.diff(source, axis=0)
        turns = rotations.product(rotations.inverse(quat[:-1]), quat[1:])
        velocity = motion.fps * np.c_[steps[:, :3], rotations.rotation_vector(turns), steps[:, 7:]]
        velocity = np.r_[velocity, velocity[-1:]]
        if (stated := motion.joint_vel) is not None:
            velocity[:, 6:] = stated

        self.length = math.floor((len(source) - 1) / motion.fps * RATE_HZ + 1e-9) + 1
        if self.length < 3:
            raise InputError(f"{motion.name} is too short: it lasts less than two control ticks")
        at = np.arange(self.length) * motion.fps / RATE_HZ
        before = np.minimum(at.astype(int), len(source) - 2)
        share = (at - before)[:, None]
        self.qpos, self.qvel = (
            (1 - share) * values[before] + share * values[before + 1]
            for values in (source, velocity)
        )
        self.qpos[:, 3:7] = rotations.slerp(quat[before], quat[before + 1], share)

    @cached_property
    def poses(self) -> Poses:
        """The pose of every body on every frame."""
        return body_poses(self.robot, self.qpos)

    def of_body(self, name: str) -> Poses:
        """Returns one body's pose on every frame."""
        index = self.robot.frame_id(name)
        return Poses(self.poses.position_m[:, index], self.poses.quat[:, index])

    @cached_property
    def centre_velocity_world(self) -> np.ndarray:
        """The base's velocity as MuJoCo's `cvel` has it: taken at the robot's centre of mass."""
        model: Any = self.robot.model
        data, velocities = mujoco.MjData(model), np.empty((self.length, 3))
        for frame in range(self.length):
            data.qpos[:], data.qvel[:] = self.qpos[frame], self.qvel[frame]
            for stage in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_comVel):
                stage(model, data)
            velocities[frame] = data.cvel[self.robot.base, 3:]
        return velocities


@lru_cache(maxsize=4)
def reference_for(motion: Motion, robot: Robot) -> Reference:
    """Returns the 50 Hz reference of a motion, which runs of the same motion share."""
    return Reference(motion, robot)
