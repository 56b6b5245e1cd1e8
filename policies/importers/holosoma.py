"""ONNX files with the metadata that holosoma writes."""

import json
import math
import re
from typing import Any

from ...files.errors import InputError
from ..catalogue import document_of
from .configs import MOTION_TERMS, at, command_ranges, entries, without_repeats
from .export import Export
from .importer import Importer, register_importer
from .isaac_lab.patterns import last_name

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

_ACTION_CLASS = "JointPositionActionTerm"
_UNLIMITED_NM = 1e8


def read(export: Export) -> dict[str, Any]:
    """Returns the keys of a `policy.yaml` for a walker or a tracker that holosoma exported."""
    metadata = export.metadata
    export.check_keys("holosoma.metadata", metadata)
    joints, kp, kd = (json.loads(at(metadata, key)) for key in ("dof_names", "kp", "kd"))
    config = json.loads(metadata.get("experiment_config", "null"))
    family = export.robot_with(joints, at(config, "robot.asset.robot_type", "")).source.family
    document = {"joints": joints, "kp": kp, "kd": kd}
    if ranges := json.loads(metadata.get("command_ranges", "null")):
        document["commands"] = command_ranges(ranges, "ang_vel_yaw")

    stock = document_of(_STOCK_WALKERS.get(family, "holosoma"))
    document["standing"] = stock["standing"]
    if export.holds_motion:
        anchor = "command.setup_terms.motion_command.params.motion_config.body_name_ref"
        document |= export.as_tracker(at(config, anchor, [None])[0])
    if config:
        document |= _from_config(export, config, kp, stock["clock"])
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
    export: Export, config: dict[str, Any], kp: list[float], clock: dict[str, Any]
) -> dict[str, Any]:
    export.check_keys("holosoma.config", config)
    period_s = _period_s(at(config, "simulator.config.sim"))
    document = {
        "period_s": period_s,
        "default_pose": at(config, "robot.init_state.default_joint_angles"),
        **_control(export, config, kp),
        **_drives(export, config, period_s),
        "observation": [
            item for name in _actor_groups(config) for item in _group(export, config, name)
        ],
        "observation_clip": at(config, "observation.clip_observations", None),
    }
    if gait_s := at(config, "command.setup_terms.locomotion_gait.params.gait_period", None):
        document["clock"] = clock | {"period_s": gait_s, "restart": -period_s / gait_s}
    for name, term in at(config, "command.setup_terms", {}).items():
        if not _comes_with_holosoma(term):
            export.leave_out(
                f"command.setup_terms.{name}", f"{term['func']} may change the command"
            )
    return document


def _comes_with_holosoma(term: dict[str, Any]) -> bool:
    return at(term, "func", "holosoma.").startswith("holosoma.")


def _period_s(sim: dict[str, Any]) -> float:
    """The decimation is a count of steps, or a rate such as `50Hz`, `>50Hz` or `<50Hz`."""
    fps, steps = at(sim, "fps"), at(sim, "control_decimation")
    if rate := re.fullmatch(r"(?i)\s*([<>]?)\s*([\d.]+)\s*Hz\s*", str(steps)):
        whole = {">": math.floor, "<": math.ceil, "": round}[rate[1]]
        steps = max(1, whole(fps / float(rate[2])))
    return steps / fps


def _control(export: Export, config: dict[str, Any], kp: list[float]) -> dict[str, Any]:
    """Returns the `action`, and for torque control the gains that make a target a torque."""
    control = at(config, "robot.control")
    export.check_keys("holosoma.control", control, "robot.control")
    for name, term in at(config, "action.terms", {}).items():
        if not (_comes_with_holosoma(term) and at(term, "func").endswith(f":{_ACTION_CLASS}")):
            why = f"Surefoot does not know what {term['func']} does; write an adapter"
            export.refuse(f"action.terms.{name}", why)
        export.check_keys("holosoma.action", term, f"action.terms.{name}")
    scale = at(control, "action_scale")
    if at(control, "action_scales_by_effort_limit_over_p_gain", False):
        efforts = at(config, "robot.dof_effort_limit_list")
        scale = [gain and scale * effort / gain for effort, gain in zip(efforts, kp, strict=True)]
    action = {"scale": scale}
    if at(control, "clip_actions", True) and (clip := at(control, "action_clip_value", None)):
        action |= {"clip": clip, "observed": "raw"}
    kind = at(control, "control_type", "P")
    if kind == "T":
        return {"action": action | {"torque": ["*"]}, "kp": 0, "kd": 0}
    if kind != "P":
        export.refuse(
            "robot.control.control_type",
            f"Surefoot has position (P) and torque (T) control, not {kind}; write an adapter",
        )
    return {"action": action}


def _drives(export: Export, config: dict[str, Any], period_s: float) -> dict[str, Any]:
    """Returns the torque limits, armature, friction and delay that it was trained with."""
    robot = at(config, "robot")
    clips_torques = at(robot, "control.clip_torques", True)
    keys: dict[str, Any] = {
        "torque_limit": robot.get("dof_effort_limit_list") if clips_torques else _UNLIMITED_NM,
        "actuators": {"armature": robot.get("dof_armature_list")},
    }
    if any(friction := at(robot, "dof_joint_friction_list", [])):
        keys["actuators"]["friction_loss"] = friction
        export.assume("actuators", "dof_joint_friction_list is in N·m, as in Isaac Sim 5")
    delay = at(config, "randomization.setup_terms.setup_action_delay_buffers.params", {})
    if delay.get("enabled"):
        low_s, high_s = (ticks * period_s for ticks in at(delay, "ctrl_delay_step_range"))
        keys["training"] = {"delay_steps": export.delay_steps(low_s, high_s)}
        keys["actuators"]["min_delay_s"] = round(low_s, 9)
    return keys


def _actor_groups(config: dict[str, Any]) -> list[str]:
    """Returns the observation groups that PPO's or FastSAC's actor takes, in order."""
    for_ppo = at(config, "algo.config.module_dict.actor.input_dim", None)
    return for_ppo or at(config, "algo.config.actor_obs_keys", ["actor_obs"])


def _group(export: Export, config: dict[str, Any], name: str) -> list[Any]:
    path = f"observation.groups.{name}"
    group = at(config, path)
    export.check_keys("holosoma.group", group, path)
    length, result = at(group, "history_length", 1), []
    for label, term in sorted(at(group, "terms").items()):  # holosoma sorts them by label.
        parts = _term(export, f"{path}.terms.{label}", label, term)
        history = {"length": length, "layout": "by_frame", "fill": "zeros"}
        result += [{"terms": parts, "history": history}] if length > 1 else parts
    return result


def _term(export: Export, path: str, label: str, term: dict[str, Any]) -> list[Any]:
    """Returns our terms for one of holosoma's. Its function decides, if the file names it."""
    export.check_keys("holosoma.term", term, path)
    function = last_name(at(term, "func", label))
    ours = export.term(label if label in export.options.terms else function, _TERMS)
    if not _comes_with_holosoma(term):
        export.assume("observation.meaning", f"{term['func']} computes Surefoot's term {ours}")
    scale, clip = at(term, "scale", 1), term.get("clip")
    scale = without_repeats(scale) if isinstance(scale, list) else scale
    if clip and isinstance(scale, list):
        export.refuse(f"{path}.clip", "a clip goes only with one scale; write a policy.yaml")
    elif clip:
        clip = sorted(bound / scale for bound in clip) if scale else None  # It clips after scaling.
    return entries(ours, scale=scale, clip=clip, pick=_PICKS.get(function))


register_importer(
    Importer(
        name="holosoma",
        title="ONNX with holosoma's metadata",
        read=read,
        recognises_metadata=lambda metadata: "dof_names" in metadata,
    )
)
