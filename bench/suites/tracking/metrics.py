"""The protocol's metrics, from a trajectory alone. docs/tracking.md defines them."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ....files.errors import InputError
from ....sim import rotations
from ....sim.motion import Poses
from ....sim.rotations import heading_of
from ....sim.tasks.tracking import failure_reason

ROOT_CONVENTION = "initial_xy_yaw_aligned_endpoint_xyz_v1"


def _both_sides(*links: str) -> list[str]:
    return [f"{side}_{link}_link" for link in links for side in ("left", "right")]


_TRUNK = ["pelvis", "torso_link"]
ERROR_BODIES = _TRUNK + _both_sides("hip_yaw", "knee", "toe", "shoulder_yaw", "elbow", "wrist_yaw")
RETURN_BODIES = _TRUNK + _both_sides(
    "hip_roll", "knee", "ankle_roll", "shoulder_roll", "elbow", "wrist_yaw"
)
BODIES = list(dict.fromkeys(ERROR_BODIES + RETURN_BODIES))
ROOT_METRICS = ("root_final_error_norm", "root_final_error_xy_norm", "root_final_error_z_abs")
METRICS = (
    "progress",
    "local_body_tracking_error",
    "local_body_orientation_error",
    "wrist_tracking_error",
    "wrist_orientation_error",
    "mpjpe",
    "normalized_tracking_return",
    "mean_tracking_reward",
    *ROOT_METRICS,
)


def local_errors(robot: Poses, reference: Poses) -> tuple[np.ndarray, np.ndarray]:
    """Returns errors in m and rad, by frame and body, in each side's own heading frame."""
    local = []
    for position, quat in (robot, reference):
        unturn = rotations.about_z(-rotations.heading_rad(quat[:, :1]))
        over_origin = position - position[:, :1] * (1, 1, 0)
        local.append(Poses(rotations.rotated(unturn, over_origin), rotations.product(unturn, quat)))
    return _gaps(*local)


def _gaps(a: Poses, b: Poses) -> tuple[np.ndarray, np.ndarray]:
    angle = rotations.angle_rad(rotations.product(rotations.inverse(a.quat), b.quat))
    return np.linalg.norm(a.position_m - b.position_m, axis=-1), angle


def _rewards(robot: Poses, reference: Poses) -> np.ndarray:
    """With the reference moved onto the robot's torso, at its own height."""
    torso = np.s_[:, 1:2]
    between = rotations.product(robot.quat[torso], rotations.inverse(reference.quat[torso]))
    turn = rotations.about_z(rotations.heading_rad(between))
    origin = robot.position_m[torso] * (1, 1, 0) + reference.position_m[torso] * (0, 0, 1)
    moved = Poses(
        origin + rotations.rotated(turn, reference.position_m - reference.position_m[torso]),
        rotations.product(turn, reference.quat),
    )
    distance, angle = _gaps(moved, robot)
    return np.exp(-(distance**2).mean(axis=1) / 0.3**2) + np.exp(-(angle**2).mean(axis=1) / 0.4**2)


def _first_failure(robot: Poses, reference: Poses) -> tuple[int, str]:
    heights = robot.position_m[:, 0, 2] - reference.position_m[:, 0, 2]
    ours, theirs = (2 * (side.quat[:, 0, 1:3] ** 2).sum(axis=1) for side in (robot, reference))
    for index, gaps in enumerate(zip(heights.tolist(), (ours - theirs).tolist(), strict=True)):
        if reason := failure_reason(*gaps):
            return index, reason
    return len(heights), "motion_end"


def _root_error(arrays: Mapping[str, np.ndarray], last_frame: int) -> dict[str, Any]:
    """At the last row that has a reference of its own, with the starts aligned in x, y and yaw."""
    if not len(valid := np.flatnonzero(arrays["motion_t"] < last_frame)):
        raise InputError("it has no row before the motion's last frame")
    ours, theirs = (arrays[f"{who}_root_pos_w"].astype(float) for who in ("robot", "motion"))
    our_yaw, their_yaw = (
        heading_of(rotations.normalised(arrays[f"{who}_root_quat_w"][0].astype(float)))
        for who in ("robot", "motion")
    )
    end = valid[-1]
    travel = rotations.rotated(rotations.about_z(their_yaw - our_yaw), ours[end] - ours[0])
    planar = math.hypot(*(travel + theirs[0] - theirs[end])[:2])
    vertical = abs(float(ours[end, 2] - theirs[end, 2]))
    return {
        "root_error_convention": ROOT_CONVENTION,
        "root_endpoint_motion_t": int(arrays["motion_t"][end]),
        **dict(zip(ROOT_METRICS, (math.hypot(planar, vertical), planar, vertical), strict=True)),
    }


def metrics_of(arrays: Mapping[str, np.ndarray]) -> dict[str, Any]:
    """Scores a trajectory, under upstream's column names."""
    names, motion_t = [str(name) for name in arrays["body_names"].ravel()], arrays["motion_t"]
    if missing := [name for name in BODIES if name not in names]:
        raise InputError(f"it lacks the body {missing[0]}, which the metrics need")
    rows = np.flatnonzero(np.r_[True, np.diff(motion_t) != 0])
    frames, length = motion_t[rows].tolist(), int(arrays["motion_length"])
    span = max(1, length - 1)

    def both(bodies: Sequence[str]) -> list[Poses]:
        chosen = rows[:, None], [names.index(body) for body in bodies]
        return [
            Poses(
                arrays[f"{who}_body_pos_w"][chosen].astype(float),
                rotations.normalised(arrays[f"{who}_body_quat_w"][chosen].astype(float)),
            )
            for who in ("robot", "motion")
        ]

    judged = both(ERROR_BODIES)
    failure, reason = _first_failure(*judged)
    if failure == len(rows) and frames[-1] < span:
        raise InputError(f"it was cut off at frame {frames[-1]} of {span}, before any failure")
    last = min(failure, len(rows) - 1)
    distance, angle = (errors[: max(1, failure)] for errors in local_errors(*judged))
    rewards, wrists = _rewards(*both(RETURN_BODIES)), np.s_[:, -2:]
    return {
        "frames": len(rows),
        "motion_start": frames[0],
        "motion_end": frames[-1],
        "motion_length": length,
        "termination_idx": last,
        "termination_motion_t": frames[last],
        "termination_reason": reason,
        "terminated": int(failure < len(rows)),
        "progress": min(max(frames[last] / span, 0.0), 1.0),
        "local_body_tracking_error": float(distance.mean()),
        "local_body_orientation_error": float(angle.mean()),
        "wrist_tracking_error": float(distance[wrists].mean()),
        "wrist_orientation_error": float(angle[wrists].mean()),
        "mpjpe": float(distance.mean()),
        "normalized_tracking_return": float(rewards[:failure].sum() / span),
        "mean_tracking_reward": float(rewards.sum() / span),
        **_root_error(arrays, length - 1),
    }
