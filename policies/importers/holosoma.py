"""ONNX files with the metadata that holosoma writes."""

import json
from typing import Any

from ...files.errors import InputError
from ..catalogue import document_of
from .export import MOTION_TERMS, Export, at, command_ranges, entries, without_repeats

_TERMS = {
    "actions": "last_action",
    "base_ang_vel": "base_ang_vel",
    "base_lin_vel": "base_lin_vel",
    "command_ang_vel": "command",
    "command_lin_vel": "command",
    "cos_phase": "clock_cos",
    "dof_pos": "joint_pos_rel",
    "dof_vel": "joint_vel",
    "projected_gravity": "gravity",
    "sin_phase": "clock_sin",
} | MOTION_TERMS
_PICKS = {"command_ang_vel": [2], "command_lin_vel": [0, 1]}
_STOCK_WALKERS = {"g1": "holosoma", "t1": "holosoma_t1"}


def read(export: Export) -> dict[str, Any]:
    metadata = export.metadata
    joints, kp, kd = (json.loads(at(metadata, key)) for key in ("dof_names", "kp", "kd"))
    family = export.robot_with(joints).source.family
    document = {"robot": family, "joints": joints, "kp": kp, "kd": kd}
    if ranges := json.loads(metadata.get("command_ranges", "null")):
        document["commands"] = command_ranges(ranges, "ang_vel_yaw")

    stock = document_of(_STOCK_WALKERS.get(family, "holosoma"))
    document["standing"] = stock["standing"]
    config = json.loads(metadata.get("experiment_config", "null"))
    if export.holds_motion:
        anchor = "command.setup_terms.motion_command.params.motion_config.body_name_ref"
        document |= export.as_tracker(at(config, anchor, [None])[0])
    if config:
        document |= _from_config(export, config, document, stock["clock"])
    elif export.holds_motion and family == "g1":
        dancer = document_of("holosoma_dance")
        for key in ("default_pose", "observation"):
            document[key] = dancer[key]
            export.assume(key, "as in holosoma's stock tracker")
        document["action"] = {"scale": 1, "clip": 100}
        export.assume("action", "a scale of 1, as for FastSAC, which scales inside its network")
    elif family in _STOCK_WALKERS:
        for key in ("default_pose", "action", "observation", "clock"):
            document[key] = stock[key]
            export.assume(key, f"as in holosoma's stock {family} walker")
    else:
        raise InputError(
            "its metadata has no experiment_config, so its pose and terms are unknown; "
            "export it again"
        )
    if scale := metadata.get("action_scale"):
        scales = [float(part) for part in scale.strip('[]" ').split(",")]
        document["action"] = document["action"] | {"scale": without_repeats(scales)}
    return document


def _from_config(
    export: Export, config: dict[str, Any], known: dict[str, Any], clock: dict[str, Any]
) -> dict[str, Any]:
    period_s = at(config, "simulator.config.sim.control_decimation") / at(
        config, "simulator.config.sim.fps"
    )
    scale = at(config, "robot.control.action_scale")
    if at(config, "robot.control.action_scales_by_effort_limit_over_p_gain", False):
        efforts = at(config, "robot.dof_effort_limit_list")
        scale = [scale * effort / kp for effort, kp in zip(efforts, known["kp"], strict=True)]
    group = at(config, "observation.groups.actor_obs")
    observation = []
    for name, term in sorted(at(group, "terms").items()):  # holosoma sorts them by name.
        term_scale, clip = at(term, "scale", 1), term.get("clip")
        clip = clip and sorted(bound / term_scale for bound in clip)  # It clips after scaling.
        observation.extend(
            entries(export.term(name, _TERMS), scale=term_scale, clip=clip, pick=_PICKS.get(name))
        )
    document = {
        "period_s": period_s,
        "default_pose": at(config, "robot.init_state.default_joint_angles"),
        "action": {"scale": scale, "clip": at(config, "robot.control.action_clip_value", None)},
        "observation": observation,
    }
    if (length := at(group, "history_length", 1)) > 1:
        document["history"] = {"length": length, "fill": "zeros"}
    if gait_s := at(config, "command.setup_terms.locomotion_gait.params.gait_period", None):
        document["clock"] = clock | {"period_s": gait_s, "restart": -period_s / gait_s}
    return document
