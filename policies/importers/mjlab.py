"""ONNX files with the metadata that mjlab and BeyondMimic write."""

import math
from typing import Any

import numpy as np

from ...files.errors import InputError
from ...sim.robots import Robot
from ...sim.robots.joints import joint_indices
from .configs import MOTION_TERMS, at, entries, without_repeats
from .export import Export
from .importer import Importer, register_importer

_TERMS = {
    "base_lin_vel": "imu_lin_vel",
    "base_ang_vel": "base_ang_vel",
    "projected_gravity": "gravity",
    "joint_pos": "joint_pos_rel",
    "joint_vel": "joint_vel",
    "actions": "last_action",
    "command": "command",
    "phase": "clock",
}
_HISTORY_KEYS = ("observation_terms_history_length", "observation_history_lengths")
_KEEP_THE_CONFIG = "keep the run's params/env.yaml beside the network"


def _numbers(text: str, separator: str = ",") -> list[float]:
    return [float(part) for part in text.split(separator)]


def read(export: Export) -> dict[str, Any]:
    """Returns the keys of a `policy.yaml` for a network that has no `env.yaml` beside it."""
    metadata = export.metadata
    export.check_keys("mjlab.metadata", metadata)
    joints = list(export.options.joints) or metadata["joint_names"].split(",")
    robot = export.robot_with(joints)
    kp, kd = (_numbers(at(metadata, key)) for key in ("joint_stiffness", "joint_damping"))
    if len(kp) != len(joints):
        raise InputError(
            f"its metadata has gains for {len(kp)} of {len(joints)} joints and does not say which; "
            f"{_KEEP_THE_CONFIG}, or import it with --joints, naming the actuated joints in order"
        )
    kp, kd = _without_export_bug(export, robot, joints, kp, kd)
    export.assume("period_s", "0.02, as in the stock tasks")
    if export.holds_motion or metadata.get("command_names") == "motion":
        goals = export.as_tracker(metadata.get("anchor_body_name"))
        terms = _TERMS | MOTION_TERMS | {"command": "ref_command"}
    else:
        export.assume("commands", "the stock starting ranges")
        goals, terms = {"commands": {"vx": [-1, 1], "vy": [-1, 1], "wz": [-0.5, 0.5]}}, _TERMS
    # BeyondMimic trains in Isaac Lab, whose joint order gives it away. It has no IMU site.
    slots = joint_indices(joints, robot.joint_names).tolist()
    if "tracker" in goals and slots != sorted(slots):
        terms = terms | {"base_lin_vel": "base_com_lin_vel"}
    pose = _numbers(at(metadata, "default_joint_pos"))
    by_name = dict(zip(metadata["joint_names"].split(","), pose, strict=True))
    return {
        "period_s": 0.02,
        "joints": joints,
        "default_pose": [by_name[joint] for joint in joints],
        "kp": kp,
        "kd": kd,
        "action": {"scale": without_repeats(_numbers(at(metadata, "action_scale")))},
        **goals,
        **_observation(export, terms),
    }


def is_gain_export_bug(kp: float, kd: float | None) -> bool:
    """Whether these are the gains that mjlab exports for any motor whose PD loop runs in Python."""
    return kp == 1 and kd == 0


def _without_export_bug(
    export: Export, robot: Robot, joints: list[str], kp: list[float], kd: list[float]
) -> tuple[list[float], list[float]]:
    """Returns the metadata's gains, with those that the robot states in place of the bug's."""
    is_bug = [is_gain_export_bug(*gains) for gains in zip(kp, kd, strict=True)]
    if not any(is_bug):
        return kp, kd
    bug = "kp = 1 with kd = 0 is a known export bug"
    if (origin := robot.source.inferred.get("kp")) and origin.is_guess:
        export.assume("kp", f"the metadata is right, though {bug}; {_KEEP_THE_CONFIG}")
        return kp, kd
    export.assume("kp", f"the gains of {robot.name}, since the metadata's {bug}")
    slots = joint_indices(joints, robot.joint_names)
    kp, kd = np.where(is_bug, [robot.kp[slots], robot.kd[slots]], [kp, kd]).tolist()
    return kp, kd


def _observation(export: Export, terms: dict[str, str]) -> dict[str, Any]:
    metadata = export.metadata
    names = metadata["observation_names"].split(",")

    def per_term(key: str, default: str) -> list[str]:
        return metadata[key].split(",") if key in metadata else [default] * len(names)

    history_key = next((key for key in _HISTORY_KEYS if key in metadata), "")
    export.assume(
        "observation.meaning", "each term is what its label means in the stock tasks, with no delay"
    )
    if "observation_terms_scale" not in metadata:
        history = "" if history_key else ", and there is no history"
        export.assume("observation.scale", f"every scale is 1{history}")
    if not all(map(float, per_term("observation_terms_flatten_history_dim", "1"))):
        export.refuse(
            "observation_terms_flatten_history_dim", f"it is not flattened; {_KEEP_THE_CONFIG}"
        )
    document: dict[str, Any] = {"observation": []}
    for name, scale, clip, history in zip(
        names,
        per_term("observation_terms_scale", "1"),
        per_term("observation_terms_clip", "-inf;inf"),
        per_term(history_key, "1"),
        strict=True,
    ):
        if name == "height_scan" and name not in export.options.terms:
            export.refuse(name, f"the metadata does not give its grid; {_KEEP_THE_CONFIG}")
            continue
        ours, bounds = export.term(name, terms), _numbers(clip, ";")
        document["observation"] += entries(
            ours,
            scale=_numbers(scale, ";"),
            clip=None if bounds == [-math.inf, math.inf] else bounds,
            history=int(float(history)),
        )
        if ours == "clock":
            export.assume(
                "clock", "a 0.6 s period that reads zero while standing, as in unitree_rl_mjlab"
            )
            document["clock"] = {"period_s": 0.6, "standing_shows": "zeros"}
            document["standing"] = {"below": 0.1}
    return document


register_importer(
    Importer(
        name="mjlab",
        title="ONNX with mjlab's or BeyondMimic's metadata",
        read=read,
        recognises_metadata=lambda keys: {"joint_names", "observation_names"} <= keys.keys(),
    )
)
