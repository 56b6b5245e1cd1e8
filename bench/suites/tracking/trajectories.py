"""Upstream's trajectory file: where the robot's bodies and the reference's were, row by row."""

import io
from pathlib import Path

import numpy as np

from ....files.arrays import read_arrays
from ....files.errors import InputError, error_context
from ....recordings.recorder import Recorder
from ....sim.motion import body_poses
from ....sim.tasks.tracking import Tracking
from .metrics import BODIES

Trajectory = dict[str, np.ndarray]

_SHAPES = {
    f"{who}_{part}_{what}_w": ("bodies", size) if part == "body" else (size,)
    for who in ("robot", "motion")
    for part in ("root", "body")
    for what, size in (("pos", 3), ("quat", 4))
}
_REQUIRED = (*_SHAPES, "body_names", "motion_t", "motion_length")


def trajectory_of(finished: Recorder, policy_config: str, motion_path: str) -> Trajectory:
    """Returns a finished run's trajectory, with one row for each tick.

    As upstream has them, the bodies are those that the policy saw, and the root is where the tick
    left it.
    """
    task, robot, recording = finished.episode.task, finished.episode.robot, finished.recording
    assert isinstance(task, Tracking)
    reference, qpos = task.reference, recording.ticks["qpos"]
    frames = np.minimum(np.arange(1, len(qpos)), reference.length - 1)
    bodies = [robot.frame_id(name) for name in BODIES]
    seen = body_poses(robot, qpos[:-1])
    floats = {
        "robot_root_pos_w": qpos[1:, :3],
        "robot_root_quat_w": qpos[1:, 3:7],
        "robot_body_pos_w": seen.position_m[:, bodies],
        "robot_body_quat_w": seen.quat[:, bodies],
        "motion_root_pos_w": reference.qpos[frames, :3],
        "motion_root_quat_w": reference.qpos[frames, 3:7],
        "motion_body_pos_w": reference.poses.position_m[:, bodies][frames],
        "motion_body_quat_w": reference.poses.quat[:, bodies][frames],
        "sim_time": recording.times_s[1:],
    }
    return {name: values.astype(np.float32) for name, values in floats.items()} | {
        "body_names": np.array(BODIES),
        "motion_t": frames.astype(np.int32),
        "motion_length": np.array(reference.length, np.int32),
        "seed": np.array(0, np.int32),
        "policy_config": np.array(policy_config),
        "motion_path": np.array(motion_path),
    }


def trajectory_bytes(trajectory: Trajectory) -> bytes:
    """Returns a trajectory as an NPZ file. It is not compressed, since poses hardly shrink."""
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, **trajectory)
    return file.getvalue()


def read_trajectory(path: Path) -> Trajectory:
    """Reads a trajectory file, and refuses one whose arrays are missing or malformed."""
    with error_context(path):
        arrays = read_arrays(path, (*_REQUIRED, "seed", "policy_config", "motion_path"))
        if missing := [name for name in _REQUIRED if name not in arrays]:
            raise InputError(f"it has no array {missing[0]}")
        rows, bodies = arrays["motion_t"].size, arrays["body_names"].size
        shapes = {"motion_t": (rows,), "motion_length": ()} | {
            name: (rows, *(bodies if size == "bodies" else size for size in shape))
            for name, shape in _SHAPES.items()
        }
        for name, shape in shapes.items():
            values = arrays[name]
            if values.shape != shape or values.dtype.kind not in "fiu" or not values.size:
                raise InputError(f"{name} should be numbers of shape {shape}, not {values.shape}")
            if not np.isfinite(values).all():
                raise InputError(f"{name} holds NaN or infinity")
            if "quat" in name and not values.any(axis=-1).all():
                raise InputError(f"{name} holds a zero quaternion")
        return arrays
