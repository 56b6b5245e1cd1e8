"""The `deploy.yaml` of unitree_rl_lab and unitree_rl_mjlab."""

import contextlib
import difflib
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...files.documents import split_commas
from ...files.errors import InputError, error_context
from ...sim.robots import Robot
from ...sim.robots.joints import match_names
from ..motions import MOTION_SUFFIXES
from . import motor_numbers
from .configs import MOTION_TERMS, at, command_ranges, entries, number_at, without_repeats
from .export import Export
from .importer import Importer, register_importer
from .isaac_lab.commands import never_widened
from .isaac_lab.reading import read_drives
from .unitree_held_joints import HOLDING_KEYS, controller_states, held_joints

_KEYS = (
    *("joint_ids_map", "step_dt", "stiffness", "damping", "default_joint_pos"),
    *("commands", "actions", "observations"),
)
_TERMS = {
    "base_ang_vel": "base_ang_vel",
    "projected_gravity": "gravity",
    "velocity_commands": "command",
    "keyboard_velocity_commands": "command",
    "joint_pos": "joint_pos",
    "joint_pos_rel": "joint_pos_rel",
    "joint_vel_rel": "joint_vel",
    "last_action": "last_action",
    "gait_phase": "clock",
}
_TRACKING_TERMS = MOTION_TERMS | {
    "motion_joint_pos": "ref_joint_pos",
    "motion_joint_vel": "ref_joint_vel",
}
_GROUP_FLAGS = ("scale_first", "use_gym_history")
_USUAL_CSV_FPS = 30


def read(export: Export) -> dict[str, Any]:
    """Returns the keys of a `policy.yaml`."""
    config = export.config
    _account_for_top_level(export)
    motors = number_at(config, "joint_ids_map")
    robot, joints = _robot_and_joints(export, motors)
    document = {
        "period_s": at(config, "step_dt"),
        "joints": joints,
        "default_pose": at(config, "default_joint_pos"),
    }
    for ours, theirs in (("kp", "stiffness"), ("kd", "damping")):
        gains = at(config, theirs)
        if len(gains) <= max(motors):
            export.assume(ours, "in the policy's order, as the list is too short for motor order")
        document[ours] = [gains[motor] for motor in motors] if len(gains) > max(motors) else gains
    document["action"] = _action(export, joints)
    if document["action"]["offset"] == document["default_pose"]:
        del document["action"]["offset"]
    order = match_names(joints, robot.joint_names)  # mjlab keeps the MJCF's, and Isaac Lab not.
    document |= _observations(export, joints, is_mjlab=order == sorted(order))
    if ranges := _command_ranges(export):
        document["commands"] = ranges
        training = _training_config(export)  # Its exporter copies limit_ranges, trained or not.
        for why in never_widened(training, at(training, "commands.base_velocity", {})).values():
            export.assume("commands", f"those of deploy.yaml, though {why}")
    elif "tracker" not in document:
        export.assume("commands", "Surefoot's default ranges, as the file gives none")
    _compare_with_metadata(export, document)
    trained = _drives_of_training(export, robot, joints)
    of_training = {key: trained.pop(key, {}) for key in HOLDING_KEYS}
    if (held := held_joints(export, robot, joints, of_training))["hold"]:
        document["hold"] = held["hold"]
        for key in ("kp", "kd"):
            document[key] = dict(zip(joints, document[key], strict=True)) | held[key]
    return document | trained


def _drives_of_training(export: Export, robot: Robot, joints: list[str]) -> dict[str, Any]:
    """Returns the drives of the `env.yaml` beside the config, if there is one."""
    path = export.folder / "env.yaml"
    if not path.is_file() or (export.config_path and export.config_path.name == path.name):
        return {}
    options = replace(export.options, robot=robot.source)
    with error_context(path.name):
        training = Export(export.network, options, path, export.config_beside(path.name))
        try:
            keys = read_drives(training, joints)
        except InputError as error:
            raise InputError(f"{error}; or move env.yaml away, to run without its drives") from None
    export.not_applied |= training.not_applied
    export.refusals |= training.refusals
    for key in [key for key in training.assumptions if key in keys and key != "hold"]:
        export.assumptions[key] = training.assumptions[key]
    return keys


def _account_for_top_level(export: Export) -> None:
    for key in export.config:
        close = difflib.get_close_matches(str(key), _KEYS, n=1, cutoff=0.85)
        if close and key not in _KEYS:
            export.refuse(key, f"unknown key; did you mean {close[0]!r}?")
    export.account_for(export.config, applied=_KEYS, may_change="what the deploy program does")


def _training_config(export: Export) -> dict[str, Any]:
    """Returns the `env.yaml` beside the config, or nothing."""
    with contextlib.suppress(InputError):
        if export.config_path and export.config_path.name != "env.yaml":
            return export.config_beside("env.yaml")
    return {}


def _robot_and_joints(export: Export, motors: list[int]) -> tuple[Robot, list[str]]:
    """The file names neither its motors nor its robot, but the files beside it may."""
    pose = at(export.config, "default_joint_pos")
    spawn = at(_training_config(export), "scene.robot.spawn", {})
    asset = spawn.get("usd_path") or spawn.get("asset_path") or ""
    named = export.metadata.get("joint_names", "").split(",")
    if export.options.joints or len(named) != len(motors):
        return motor_numbers.robot_and_joints(export, motors, pose, asset)
    is_unnamed = not (export.options.robot or export.robot_hinted_at(asset))
    if is_unnamed and motor_numbers.is_a_quadrupeds(pose):
        return motor_numbers.robot_and_joints(export, motors, pose)[0], named
    return export.robot_with(named, asset), named


def _command_ranges(export: Export) -> dict[str, Any] | None:
    commands = at(export.config, "commands", {})
    export.check_keys("unitree.commands", commands, "commands")
    velocity, path = at(commands, "base_velocity", {}), "commands.base_velocity"
    export.check_keys("unitree.velocity", velocity, path)
    ranges = at(velocity, "ranges", {})
    export.check_keys("unitree.ranges", ranges, f"{path}.ranges")
    return command_ranges(ranges) if ranges else None


def _slots(joint_ids: Any, joints: list[str]) -> list[str] | None:
    """Returns the joints that `joint_ids` picks. A slice, dumped as three nulls, picks all."""
    if not isinstance(joint_ids, list) or None in joint_ids:
        return None
    return [joints[slot] for slot in joint_ids]


def _action(export: Export, joints: list[str]) -> dict[str, Any]:
    actions = at(export.config, "actions")
    for name in actions:
        if name != "JointPositionAction":
            export.refuse(
                f"actions.{name}",
                "only JointPositionAction is read from a deploy.yaml; name the run's env.yaml "
                "instead, or write a policy.yaml",
            )
    theirs = at(actions, "JointPositionAction")
    export.check_keys("unitree.action", theirs, "actions.JointPositionAction")
    action = {
        "scale": without_repeats(at(theirs, "scale", [1.0])),
        "offset": at(theirs, "offset", 0.0),
    }
    if driven := _slots(theirs.get("joint_ids"), joints):
        action["joints"] = driven
    if clip := theirs.get("clip"):
        action["target_range"] = dict(zip(driven or joints, clip, strict=True))
    return action


def _observations(export: Export, joints: list[str], *, is_mjlab: bool) -> dict[str, Any]:
    observations = at(export.config, "observations")
    first = next((term for term in observations.values() if isinstance(term, dict)), {})
    main_input = export.input_names[0]
    groups = {main_input: observations} if "params" in first else observations
    if main_input not in groups:
        raise InputError(f"observations has no group for the network's input {main_input!r}")
    inputs = {name: _group(export, group, joints) for name, group in groups.items()}
    document: dict[str, Any] = {"observation": inputs.pop(main_input)}
    terms = {name: term for group in groups.values() for name, term in group.items()}
    for name, term in terms.items():
        if export.options.terms.get(name, _TERMS.get(name)) == "clock":
            document |= _clock(export, at(term, "params.period"), is_mjlab)
    if terms.keys() & _TRACKING_TERMS:
        document |= export.as_tracker("torso_link")
        if clip := _clip_beside(export):
            document["tracker"]["motion"] = clip
    return document | {"inputs": inputs | document.get("inputs", {})}


def _group(export: Export, group: dict[str, Any], joints: list[str]) -> list[Any]:
    """Returns the entries that feed one input of the network."""
    terms, lengths, scale_first = [], [], False
    by_frame = group.get("use_gym_history", False)
    for name, settings in group.items():
        if name in _GROUP_FLAGS:
            scale_first = settings if name == "scale_first" else scale_first
            continue
        term = settings or {}
        ours = export.term(name, _TERMS | _TRACKING_TERMS)
        path = f"observations.{name}"
        export.check_keys("unitree.term", term, path)
        export.check_keys("unitree.term_params", at(term, "params", {}), f"{path}.params")
        scale, clip = term.get("scale"), term.get("clip")
        if clip and scale and scale_first:
            if len(set(scale)) > 1:
                export.refuse(path, "scale_first with a clip needs one scale")
            clip = sorted(bound / scale[0] for bound in clip)
        lengths.append(at(term, "history_length", 1))
        picked = _slots(at(term, "params.asset_cfg.joint_ids", None), joints)
        history = 1 if by_frame else lengths[-1]
        terms += entries(ours, scale=scale, clip=clip, joints=picked, history=history)
    if by_frame:
        return [{"terms": terms, "history": {"length": lengths[0], "layout": "by_frame"}}]
    return terms


def _clock(export: Export, period_s: float, is_mjlab: bool) -> dict[str, Any]:
    clock: dict[str, Any] = {"period_s": period_s, "advances": "before"}
    if is_mjlab or "observation_names" in export.metadata:
        export.assume("clock", "it reads zero while standing, as in unitree_rl_mjlab")
        return {"clock": clock | {"standing_shows": "zeros"}, "standing": {"below": 0.1}}
    export.assume("clock", "it runs on while standing, as in unitree_rl_lab")
    return {"clock": clock}


def _compare_with_metadata(export: Export, document: dict[str, Any]) -> None:
    """Reports where the file and its network disagree, as hand-written files can."""
    for key, ours, name in (
        ("default_pose", document["default_pose"], "default_joint_pos"),
        ("kp", document["kp"], "joint_stiffness"),
        ("kd", document["kd"], "joint_damping"),
        ("action", document["action"]["scale"], "action_scale"),
    ):
        trained = np.array(split_commas(export.metadata.get(name)), float)
        if len(trained) == len(document["joints"]) and np.size(ours) in (1, len(trained)):
            ours = np.broadcast_to(ours, trained.shape)
            rounding = 0.051 if key in ("kp", "kd") else 0.006
            for i in np.flatnonzero(abs(ours - trained) > rounding)[:1]:
                export.assume(
                    key,
                    f"deploy.yaml is right to give {document['joints'][i]} {ours[i]:g} "
                    f"where the network's {name} says {trained[i]:g}",
                )


def _clip_beside(export: Export) -> dict[str, Any] | None:
    """Returns `tracker.motion` for the clip beside a config, and says what was assumed."""
    folder = export.folder
    clips = sorted(path for path in folder.iterdir() if path.suffix.lower() in MOTION_SUFFIXES)
    if len({clip.stem for clip in clips}) != 1:
        if not export.holds_motion:
            found = f"{len(clips)} clips lie" if clips else "no clip lies"
            export.assume(
                "tracker",
                f"it can follow any motion, since {found} in {folder.name}/; "
                "if it was trained on one, put only that one there",
            )
        return None
    clip = min(clips, key=lambda path: path.suffix.lower() != ".npz")  # An .npz states its rate.
    if clip.suffix.lower() != ".csv":
        export.assume("tracker", f"its motion is {clip.name}")
        return {"file": str(clip)}
    in_name = re.search(r"(\d+)_?(hz|fps)", clip.stem.lower())
    fps = _stated_fps(clip) or (int(in_name[1]) if in_name else None)
    rate = f"{fps:g} frames/s" if fps else f"{_USUAL_CSV_FPS} frames/s (or put 60hz in its name)"
    export.assume("tracker", f"its motion is {clip.name}, at {rate}")
    return {"file": str(clip), "fps": fps or _USUAL_CSV_FPS, "quaternion": "xyzw"}


def _stated_fps(clip: Path) -> float | None:
    """Looks for the clip among the states of the robot's `config/config.yaml`."""
    for state in controller_states(clip.parent).values():
        if str(at(state, "motion_file", "")).endswith(clip.name):
            return state.get("fps")
    return None


register_importer(
    Importer(
        name="unitree",
        title="Unitree's deploy.yaml",
        read=read,
        recognises_config=lambda config: "joint_ids_map" in config,
    )
)
