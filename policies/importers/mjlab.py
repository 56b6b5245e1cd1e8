"""ONNX files with the metadata that mjlab and BeyondMimic write."""

import math
from typing import Any

from ...files.errors import InputError
from .export import MOTION_TERMS, Export, at, entries, without_repeats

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


def _numbers(text: str, separator: str = ",") -> list[float]:
    return [float(part) for part in text.split(separator)]


def read(export: Export) -> dict[str, Any]:
    metadata = export.metadata
    joints = list(export.answers.joints) or metadata["joint_names"].split(",")
    robot = export.robot_with(joints)
    kp, kd = (_numbers(at(metadata, key)) for key in ("joint_stiffness", "joint_damping"))
    if len(kp) != len(joints):
        raise InputError(
            f"its metadata has gains for {len(kp)} of {len(joints)} joints and does not say which; "
            "import it with --joints, naming the actuated joints in order"
        )
    if max(kp) <= 1 and not any(kd):
        export.assume(
            "kp", "the metadata is right, though kp = 1 with kd = 0 is a known export bug"
        )
    export.assume("period_s", "0.02, as in the stock tasks")
    if export.holds_motion or metadata.get("command_names") == "motion":
        goals = export.as_tracker(metadata.get("anchor_body_name"))
        terms = _TERMS | MOTION_TERMS | {"command": "ref_command"}
        if joints != sorted(joints, key=robot.joint_names.index):  # BeyondMimic has no IMU site.
            terms["base_lin_vel"] = "base_lin_vel"
    else:
        export.assume("commands", "the stock starting ranges")
        goals, terms = {"commands": {"vx": [-1, 1], "vy": [-1, 1], "wz": [-0.5, 0.5]}}, _TERMS
    by_name = dict(
        zip(
            metadata["joint_names"].split(","),
            _numbers(at(metadata, "default_joint_pos")),
            strict=True,
        )
    )
    return {
        "robot": robot.source.family,
        "period_s": 0.02,
        "joints": joints,
        "default_pose": [by_name[joint] for joint in joints],
        "kp": kp,
        "kd": kd,
        "action": {"scale": without_repeats(_numbers(at(metadata, "action_scale")))},
        **goals,
        **_observation(export, terms),
    }


def _observation(export: Export, terms: dict[str, str]) -> dict[str, Any]:
    metadata = export.metadata
    names = metadata["observation_names"].split(",")

    def per_term(key: str, default: str) -> list[str]:
        return metadata[key].split(",") if key in metadata else [default] * len(names)

    history_key = next(
        (key for key in metadata if key.endswith(("history_length", "history_lengths"))), ""
    )
    if "observation_terms_scale" not in metadata:
        export.assume(
            "observation", "every scale is 1" + ("" if history_key else ", and there is no history")
        )
    if not all(map(float, per_term("observation_terms_flatten_history_dim", "1"))):
        raise InputError("its history is not flattened, which is not supported")
    document: dict[str, Any] = {"observation": []}
    for name, scale, clip, history in zip(
        names,
        per_term("observation_terms_scale", "1"),
        per_term("observation_terms_clip", "-inf;inf"),
        per_term(history_key, "1"),
        strict=True,
    ):
        ours, bounds = export.term(name, terms), _numbers(clip, ";")
        finite = (
            [min(max(bound, -1e9), 1e9) for bound in bounds]
            if any(map(math.isfinite, bounds))
            else None
        )
        document["observation"].extend(
            entries(ours, scale=_numbers(scale, ";"), clip=finite, history=int(float(history)))
        )
        if ours == "clock":
            export.assume(
                "clock", "a 0.6 s period that reads zero while standing, as in unitree_rl_mjlab"
            )
            document["clock"] = {"period_s": 0.6, "standing_shows": "zeros"}
            document["standing"] = {"below": 0.1}
    return document
