"""One demonstration. It keeps poses and not images, which can be drawn from them at any size."""

import io
from pathlib import Path
from typing import NamedTuple

import mujoco
import numpy as np

from ...files.arrays import read_arrays
from ...files.documents import parse_json, validate
from ...files.errors import InputError, error_context
from ...policies.lookup import PolicyFinder
from ...policies.policy import LoadedPolicy, load_policy
from ...recordings import migrations
from ...sim.episode import Episode, Setup
from ...sim.robots import Robot, RobotSource, load_robot
from .. import cameras
from ..expert import Expert
from ..hand import DELTA_SIZE
from ..scenes import TaskScene
from ..task import PHYSICS, ManipulationPlan

DEFAULT_TREMOR = 0.25
_STORED_ARRAYS = ("qpos", "targets", "nudges", "camera_to_world")
"""The names in a file of `Demo`'s arrays."""


class Demo(NamedTuple):
    """One demonstration. Each array has a row for each frame: the state, or what was done in it."""

    setup: Setup
    qpos: np.ndarray
    targets: np.ndarray
    """The joint targets that were sent, noise included."""
    deltas: np.ndarray
    """The expert's deltas, before noise was added."""
    camera_to_world: np.ndarray
    """Each camera's 4×4 pose, by frame and camera."""

    @property
    def plan(self) -> ManipulationPlan:
        """Its task and seed."""
        assert isinstance(self.setup.task, ManipulationPlan)
        return self.setup.task

    @property
    def robot(self) -> Robot:
        """The arm that made it."""
        return load_robot(self.setup.robot)

    @property
    def joint_pos(self) -> np.ndarray:
        """The arm's joint angles in each frame."""
        return self.qpos[:, 7 : 7 + self.targets.shape[1]].astype(float)

    def images(self, width: int, height: int, frames: slice = slice(None)) -> np.ndarray:
        """Renders both cameras' images of some frames."""
        return cameras.render_images(self.robot, self.setup.floor, self.qpos[frames], width, height)

    def to_bytes(self) -> bytes:
        """Returns the content of its NPZ file."""
        file = io.BytesIO()
        arrays = {"setup": np.array(self.setup.model_dump_json().encode())}
        arrays |= zip(_STORED_ARRAYS, self[1:], strict=True)
        np.savez_compressed(file, allow_pickle=False, format=migrations.FORMAT, **arrays)
        return file.getvalue()


def read_demo(path: Path) -> Demo:
    """Reads and validates a demonstration's NPZ file."""
    with error_context(path):
        arrays = read_arrays(path, names := ("format", "setup", *_STORED_ARRAYS))
        if len(arrays) < len(names):
            raise InputError("not a demonstration")
        stored = arrays["format"].tolist(), parse_json(arrays["setup"].tobytes())
        setup = validate(Setup, migrations.upgraded_setup(*stored))
        if not isinstance(setup.task, ManipulationPlan):
            raise InputError("not a demonstration for an arm")
        if files := setup.robot.user_files:
            # From the copy beside the index, wherever that has gone.
            folder = files.locate(path.absolute().parents[2] / "inputs")
            moved = files.model_copy(update={"folder": str(folder)})
            robot = setup.robot.model_copy(update={"user_files": moved})
            setup = setup.model_copy(update={"robot": robot})
        joints = len(load_robot(setup.robot).joint_names)
        width = 7 + joints + 7 * len(setup.floor.props)
        frames = arrays["qpos"].size // width
        shapes = (width,), (joints,), (DELTA_SIZE,), (len(cameras.CAMERAS), 4, 4)
        for name, shape in zip(_STORED_ARRAYS, shapes, strict=True):
            values = arrays[name]
            if not (frames and values.shape == (frames, *shape) and values.dtype.kind == "f"):
                raise InputError(f"{name} should be floats of shape {(frames, *shape)}")
            if not np.isfinite(values).all():
                raise InputError(f"{name} holds NaN or infinity")
        return Demo(setup, *(arrays[name] for name in _STORED_ARRAYS))


def _cameras_to_world(robot: Robot, qpos: np.ndarray) -> np.ndarray:
    model, data = robot.model, mujoco.MjData(robot.model)
    matrices = np.tile(np.eye(4), (len(qpos), len(cameras.CAMERAS), 1, 1))
    for row, pair in zip(qpos, matrices, strict=True):
        cameras.place_cameras(model, data, row)
        for camera, matrix in zip(map(data.camera, cameras.CAMERAS), pair, strict=True):
            matrix[:3] = np.c_[camera.xmat.reshape(3, 3), camera.xpos]
    return matrices


def demonstrate(robot: RobotSource, scenery: TaskScene, seed: int, tremor: float) -> Demo | None:
    """Runs the expert on one seed, and returns the demonstration, or None if it fails."""
    plan = ManipulationPlan(scenery=scenery, seed=seed, tremor=tremor)
    (expert,) = PolicyFinder().find("expert")
    setup = Setup(
        robot=robot, policy=expert.as_data(), task=plan, physics=PHYSICS, floor=plan.floor
    )
    episode, rows = Episode(setup, load_policy), []
    assert isinstance(episode.policy, LoadedPolicy)
    assert isinstance(episode.policy.controller, Expert)
    while not episode.ending:
        qpos = episode.world.qpos.copy()
        episode.tick()
        rows.append((qpos, episode.command.angle_rad, episode.policy.controller.intended_delta))
    if episode.ending.outcome == "error":
        raise InputError(episode.ending.detail.partition(": ")[2])
    if episode.ending.outcome != "complete":
        return None
    qpos, targets, deltas = map(np.array, zip(*rows, strict=True))
    arrays = qpos, targets, deltas, _cameras_to_world(episode.robot, qpos)
    return Demo(setup, *(values.astype(np.float32) for values in arrays))
