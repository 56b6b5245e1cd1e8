"""Checks an embodiment's index against the protocol, and its cameras against the rig."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...files.errors import InputError
from ...sim.robots import Robot, find_robot, load_robot, robot_names
from .. import camera_rig
from ..cameras import CAMERAS
from ..hand import Hand
from ..task import RATE_HZ
from . import index
from .demo import Demo, read_demo
from .index import AttemptKey, IndexRow


def _hand_to_world(hand: Hand, joint_pos: np.ndarray) -> np.ndarray:
    grip_m, rotation = hand.pose(joint_pos)
    return np.r_[np.c_[rotation, grip_m - hand.grip_m * rotation[:, 2]], [[0, 0, 0, 1]]]


def _cameras(
    rows: Sequence[IndexRow],
    demos: Mapping[AttemptKey, Demo],
    robot: Robot,
    size_px: tuple[int, int],
) -> list[dict[str, Any]]:
    """Measures each camera against the rig.

    An index states each camera once an episode, which is taken to be at the start pose. Only
    demonstrations show the hand in other poses.
    """
    hand, findings = Hand(robot), []
    stated = [row.cameras for row in rows if row.cameras and row.cameras.keys() >= {*CAMERAS}]
    if not stated:
        return []
    # The front camera looks down: along its -z with MuJoCo's axes, and along +z with OpenCV's.
    is_opencv = stated[0]["frontview"].camera_to_world[2][2] < 0
    joint_pos = [robot.stance] * len(stated) + [q for d in demos.values() for q in d.joint_pos]
    for number, name in enumerate(CAMERAS):
        poses = np.array([cameras[name].camera_to_world for cameras in stated])
        poses = poses @ camera_rig.TO_OPENCV if is_opencv else poses
        poses = np.concatenate([poses, *(d.camera_to_world[:, number] for d in demos.values())])
        if name == "wrist":
            poses = np.linalg.inv([_hand_to_world(hand, q) for q in joint_pos]) @ poses
        matrices = np.array([cameras[name].intrinsics for cameras in stated])
        fovys_deg = np.array([camera_rig.fovy_deg(k) for k in matrices])
        finding = camera_rig.measure_mount(name, poses, fovys_deg)
        rescaled = camera_rig.rescaled_intrinsics(matrices[0], *size_px)
        resized = {how: k.tolist() for how, k in rescaled.items()}
        findings.append(finding | {"axes": "OpenCV" if is_opencv else "OpenGL", "K": resized})
    return findings


def _camera_problems(finding: Mapping[str, Any]) -> list[str]:
    name, problems = finding["camera"], []
    if not finding["complies"]:
        problems.append(
            f"the {name} camera misses the prescribed rig by "
            f"{100 * finding['position_gap_m']:.1f} cm, {finding['fovy_gap_deg']:.1f}° of field of "
            f"view and {finding['rotation_gap_deg']:.1f}° of rotation"
        )
    if not finding["rigid"]:
        problems.append(
            f"the {name} camera is not rigid: its pose varies by {finding['spread']:.1e}"
        )
    return problems


def audit(
    embodiment: Path, robot_argument: str | None, dataset: Path | None, size_px: tuple[int, int]
) -> dict[str, Any]:
    """Audits one embodiment's folder, and returns the findings as JSON data."""
    rows, problems = index.read_index(embodiment)
    demos = {}
    for row in rows:
        if row.fps != RATE_HZ:
            problems.append(f"{row.key} has {row.fps:g} frames/s, not {RATE_HZ}")
        if row.cameras and (missing := [name for name in CAMERAS if name not in row.cameras]):
            problems.append(f"{row.key} lacks the camera {missing[0]}")
        if (embodiment / "demos").is_dir():
            try:
                demos[row.key] = demo = read_demo(path := index.demo_path(embodiment, row.key))
                if (demo.plan.scenery.task_id, len(demo.qpos)) != (row.task_id, row.n_frames):
                    raise InputError(f"{path} is not the {row.n_frames} frames of {row.key}")
            except InputError as error:
                problems.append(str(error))

    name = embodiment.absolute().name
    if not (demos or robot_argument or name in robot_names()):
        raise InputError(f"{name} is no built-in robot; name its YAML file with --robot")
    first = next(iter(demos.values()), None)
    robot = first.robot if first else load_robot(find_robot(robot_argument or name))
    cameras, join = _cameras(rows, demos, robot, size_px), None
    problems += [problem for finding in cameras for problem in _camera_problems(finding)]
    if dataset:
        from .joins import recover_join

        if not demos:
            raise InputError(
                f"--episodes needs the attempts' trajectories in {embodiment / 'demos'}"
            )
        join, join_problems = recover_join(dataset, demos)
        problems += join_problems
    return {
        "embodiment": name,
        "ok": not problems,
        "rows": len(rows),
        "tasks": len({row.task_id for row in rows}),
        "demos": len(demos),
        "joined_by_matching": sum(row.join_origin == "action_match" for row in rows),
        "cameras": cameras,
        "join": join,
        "problems": problems,
    }
