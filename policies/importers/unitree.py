"""The `deploy.yaml` of unitree_rl_lab and unitree_rl_mjlab."""

import re
from typing import Any

import numpy as np

from ...files.errors import InputError, unknown_name
from ...sim.robots import Robot, find_robot, load_robot
from ...sim.robots.joints import joint_indices
from .export import MOTION_TERMS, Export, at, command_ranges, entries, without_repeats
from .importer import Importer, register_importer

_KEYS = (
    "joint_ids_map",
    "step_dt",
    "stiffness",
    "damping",
    "default_joint_pos",
    "commands",
    "actions",
    "observations",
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
} | MOTION_TERMS
_G1_MOTORS = (set(range(29)), {*range(13), *range(15, 20), *range(22, 27)})


def _robot_and_joints(export: Export, motors: list[int]) -> tuple[Robot, list[str]]:
    """The file numbers its motors but names neither them nor the robot."""
    answers = export.answers
    if named := answers.joints or export.metadata.get("joint_names", "").split(","):
        if len(named) == len(motors):
            return export.robot_with(named), list(named)
        if answers.joints:
            raise InputError(
                f"--joints names {len(named)} joints but joint_ids_map has {len(motors)}"
            )
    if answers.robot is None and set(motors) in _G1_MOTORS:
        export.assume("robot", f"g1, which has these {len(motors)} motors")
    elif answers.robot is None:
        raise InputError(
            f"it drives {len(motors)} motors of a robot that it does not name; pass --robot"
        )
    robot = load_robot(answers.robot or find_robot("g1"))
    if robot.file.motor_order is None:
        raise InputError(
            f"it numbers its motors, and {robot.name} does not say which is which; "
            "add motor_order to the robot's file, or import with --joints"
        )
    names = [robot.joint_names[i] for i in joint_indices(robot.file.motor_order, robot.joint_names)]
    if not all(0 <= motor < len(names) for motor in motors):
        raise InputError(
            f"it is a policy for another robot: {robot.name} has only {len(names)} motors"
        )
    return robot, [names[motor] for motor in motors]


def _slots(joint_ids: Any, joints: list[str]) -> list[str] | None:
    """A slice, which is dumped as three nulls, means every joint."""
    if not isinstance(joint_ids, list) or None in joint_ids:
        return None
    return [joints[slot] for slot in joint_ids]


def read(export: Export) -> dict[str, Any]:
    config = export.config
    for key in config.keys() - set(_KEYS):
        raise unknown_name("key", str(key), _KEYS)
    motors = at(config, "joint_ids_map")
    robot, joints = _robot_and_joints(export, motors)
    document = {
        "robot": robot.source.family,
        "period_s": at(config, "step_dt"),
        "joints": joints,
        "default_pose": at(config, "default_joint_pos"),
    }
    for ours, theirs in (("kp", "stiffness"), ("kd", "damping")):
        gains = at(config, theirs)
        if len(gains) <= max(motors):
            export.assume(ours, "in the policy's order, as the list is too short for motor order")
        document[ours] = [gains[motor] for motor in motors] if len(gains) > max(motors) else gains
    document["action"] = _action(at(config, "actions"), joints)
    if document["action"]["offset"] == document["default_pose"]:
        del document["action"]["offset"]
    document |= _observations(export, joints, is_mjlab=motors == sorted(motors))
    if ranges := at(config, "commands.base_velocity.ranges", None):
        document["commands"] = command_ranges(ranges)
    _compare_with_metadata(export, document)
    return document


def _action(actions: dict[str, Any], joints: list[str]) -> dict[str, Any]:
    for name in actions.keys() - {"JointPositionAction"}:
        raise InputError(f"actions.{name} is not supported; Surefoot drives joint positions")
    theirs = at(actions, "JointPositionAction")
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
    document: dict[str, Any] = {"inputs": {}}
    for input_name, group in groups.items():
        terms, lengths, scale_first = [], [], False
        by_frame = group.get("use_gym_history", False)
        for name, term in group.items():
            if name in ("scale_first", "use_gym_history"):
                scale_first = term if name == "scale_first" else scale_first
                continue
            ours, scale, clip = export.term(name, _TERMS), term.get("scale"), term.get("clip")
            if clip and scale and scale_first:
                if len(set(scale)) > 1:
                    raise InputError(
                        f"observations.{name}: scale_first with a clip needs one scale"
                    )
                clip = sorted(bound / scale[0] for bound in clip)
            if ours == "clock":
                document |= _clock(export, at(term, "params.period"), is_mjlab)
            lengths.append(at(term, "history_length", 1))
            picked = _slots(at(term, "params.asset_cfg.joint_ids", None), joints)
            history = 1 if by_frame else lengths[-1]
            terms += entries(ours, scale=scale, clip=clip, joints=picked, history=history)
            if name in MOTION_TERMS and "tracker" not in document:
                document["tracker"] = _tracker(export)
        if by_frame:
            terms = [{"terms": terms, "history": {"length": lengths[0], "layout": "by_frame"}}]
        document["inputs"][input_name] = terms
    if main_input not in groups:
        raise InputError(f"observations has no group for the network's input {main_input!r}")
    document["observation"] = document["inputs"].pop(main_input)
    return {key: value for key, value in document.items() if value}


def _tracker(export: Export) -> dict[str, Any]:
    """The file does not name its motion. Without one it runs on whatever it is given."""
    tracker: dict[str, Any] = {"anchor": "torso_link"}
    beside = list((export.config_path or export.network).absolute().parent.glob("*.csv"))
    if len(beside) == 1 and (rate := re.search(r"(\d+)hz", beside[0].stem.lower())):
        export.assume("tracker", f"its motion is {beside[0].name}, at {rate[1]} frames/s")
        tracker["motion"] = {"file": str(beside[0]), "fps": int(rate[1]), "quaternion": "xyzw"}
    return tracker


def _clock(export: Export, period_s: float, is_mjlab: bool) -> dict[str, Any]:
    clock: dict[str, Any] = {"period_s": period_s, "advances": "before"}
    if is_mjlab or "observation_names" in export.metadata:
        export.assume("clock", "it reads zero while standing, as in unitree_rl_mjlab")
        return {"clock": clock | {"standing_shows": "zeros"}, "standing": {"below": 0.1}}
    export.assume("clock", "it runs on while standing, as in unitree_rl_lab")
    return {"clock": clock}


def _compare_with_metadata(export: Export, document: dict[str, Any]) -> None:
    """unitree_rl_mjlab's files are written by hand, so they can disagree with their network."""
    for key, ours, name in (
        ("default_pose", document["default_pose"], "default_joint_pos"),
        ("kp", document["kp"], "joint_stiffness"),
        ("kd", document["kd"], "joint_damping"),
        ("action", document["action"]["scale"], "action_scale"),
    ):
        trained = np.array(
            export.metadata.get(name, "").split(",") if name in export.metadata else [], float
        )
        if len(trained) == len(document["joints"]) and np.size(ours) in (1, len(trained)):
            ours = np.broadcast_to(ours, trained.shape)
            rounding = 0.051 if key in ("kp", "kd") else 0.006
            for i in np.flatnonzero(abs(ours - trained) > rounding)[:1]:
                export.assume(
                    key,
                    f"deploy.yaml is right to give {document['joints'][i]} {ours[i]:g} "
                    f"where the network's {name} says {trained[i]:g}",
                )


register_importer(
    Importer(
        name="unitree",
        title="Unitree's deploy.yaml",
        read=read,
        recognises_config=lambda config: "joint_ids_map" in config,
    )
)
