"""The `env.yaml` that Isaac Lab and mjlab dump beside a training run."""

import re
from typing import Any

from ...files.documents import read_yaml
from ...files.errors import InputError, error_context
from ...sim.robots import Robot, find_robot, load_robot
from ...sim.tasks.script import by_regex
from .export import Export, at, command_ranges, entry, without_repeats

_TERMS = {
    "base_ang_vel": "base_ang_vel",
    "base_lin_vel": "base_lin_vel",
    "projected_gravity": "gravity",
    "generated_commands": "command",
    "joint_pos": "joint_pos",
    "joint_pos_rel": "joint_pos_rel",
    "joint_vel": "joint_vel",
    "joint_vel_rel": "joint_vel",
    "last_action": "last_action",
}
_ASIMOV_GROUPS = (
    [0, 1, 6, 7, 12, 13, 14, 18, 19],
    [2, 3, 8, 9, 15, 16, 20, 21],
    [4, 5, 10, 11, 17, 22],
)


def _is_literal(names: Any) -> bool:
    return isinstance(names, list) and all(re.fullmatch(r"[\w-]+", name) for name in names)


def _per_joint(value: Any, joints: list[str], default: float | None = None) -> dict[str, Any]:
    """A number, or a map from regexes to numbers, for each joint that it covers."""
    if not isinstance(value, dict):
        return {} if value is None else dict.fromkeys(joints, value)
    found = by_regex(value, joints, all_used=False)
    return {
        name: found.get(i, default)
        for i, name in enumerate(joints)
        if i in found or default is not None
    }


def _selected(patterns: Any, joints: list[str]) -> list[str]:
    patterns = [patterns] if isinstance(patterns, str) else patterns
    return [name for name in joints if any(re.fullmatch(pattern, name) for pattern in patterns)]


def _robot_and_order(
    export: Export, scene: dict[str, Any], action: dict[str, Any]
) -> tuple[Robot, list[str] | None]:
    """The robot, and the simulator's own joint order if anything tells it."""
    order = list(export.answers.joints)
    deploy = export.config_path and export.config_path.with_name("deploy.yaml")
    if not order and deploy and deploy.is_file() and "joint_sdk_names" in scene:
        order = [
            scene["joint_sdk_names"][motor] for motor in at(read_yaml(deploy), "joint_ids_map")
        ]
    named = order or action.get("joint_names") or []
    if not _is_literal(named):
        named = scene.get("joint_sdk_names") or export.metadata.get("joint_names", "").split(",")
    if _is_literal(named):
        robot = export.robot_with(named)
    else:
        robot = load_robot(export.answers.robot or find_robot("g1"))
        if export.answers.robot is None:
            export.assume("robot", "g1")
    is_mjlab = "articulation" in scene  # It keeps the MJCF's order.
    return robot, order or (robot.joint_names if is_mjlab else None)


def _in_order(selection: dict[str, Any], order: list[str] | None, what: str) -> list[str]:
    names = selection.get("joint_names") or selection.get("actuator_names") or [".*"]
    if _is_literal(names) and (selection.get("preserve_order") or len(names) == 1):
        return names
    if order is None:
        raise InputError(
            f"{what} follows the simulator's joint order, which the file does not give; "
            "import it with --joints, naming the joints in that order"
        )
    if selection.get("preserve_order"):
        return [name for pattern in names for name in _selected(pattern, order)]
    return _selected(names, order)


def read(export: Export) -> dict[str, Any]:
    config = export.config
    scene = at(config, "scene.robot", None) or at(config, "scene.entities.robot")
    actions = {name: term for name, term in at(config, "actions").items() if term}
    if len(actions) != 1 or "Position" not in at(
        next(iter(actions.values())), "class_type", "Position"
    ):
        raise InputError(
            f"actions: only one joint position action is supported, not {', '.join(actions)}"
        )
    ((action_name, action),) = actions.items()
    robot, order = _robot_and_order(export, scene, action)
    driven = _in_order(action, order, f"actions.{action_name}")
    names = robot.joint_names
    with error_context("init_state.joint_pos"):
        pose = _per_joint(at(scene, "init_state.joint_pos", {}), names, 0.0)
    with error_context("actuators"):
        gains, delay_steps = _actuators(export, scene, names, driven)
    step_s = at(config, "sim.dt", None) or at(config, "sim.mujoco.timestep")
    document = {
        "robot": robot.source.family,
        "period_s": round(step_s * at(config, "decimation"), 9),
        "joints": driven,
        "default_pose": pose,
        **gains,
        "action": _action(export, action, driven),
        "training": {
            "start": _start(export, at(scene, "init_state", {}), names),
            "delay_steps": delay_steps,
        },
        **_observation(export, driven, order),
    }
    if held := [name for name in gains["kp"] if name not in driven]:
        document["hold"] = {name: pose[name] for name in held}
    for command in at(config, "commands", {}).values():
        # `ranges` is only where a curriculum starts, if there are `limit_ranges`.
        if ranges := at(command, "limit_ranges", None) or at(command, "ranges", None):
            document["commands"] = command_ranges(ranges)
    return document


def _action(export: Export, theirs: dict[str, Any], driven: list[str]) -> dict[str, Any]:
    export.assume("action", "outputs are clipped to ±10, as the Asimov benchmark clips them")
    action = {
        "scale": without_repeats(list(_per_joint(at(theirs, "scale", 1.0), driven, 1.0).values())),
        "clip": 10,
    }
    if not theirs.get("use_default_offset", True):
        action["offset"] = _per_joint(at(theirs, "offset", 0.0), driven, 0.0)
    if clip := theirs.get("clip"):
        with error_context("actions.clip"):
            action["target_range"] = {
                driven[i]: bounds for i, bounds in by_regex(clip, driven).items()
            }
    return action


def _actuators(
    export: Export, scene: dict[str, Any], names: list[str], driven: list[str]
) -> tuple[dict[str, dict[str, float]], tuple[int, int] | None]:
    groups = at(scene, "articulation.actuators", None) or at(scene, "actuators").values()
    gains: dict[str, dict[str, float]] = {"kp": {}, "kd": {}, "torque_limit": {}}
    delays = set()
    for group in groups:
        joints = _selected(group.get("target_names_expr") or at(group, "joint_names_expr"), names)
        for joint in gains["kp"].keys() & joints:
            raise InputError(f"{joint} is in two groups")
        keys = ("actuator_effort_limit", "effort_limit", "effort_limit_sim")
        effort = next((group[key] for key in keys if group.get(key) is not None), None)
        for ours, value in (
            ("kp", at(group, "stiffness")),
            ("kd", at(group, "damping")),
            ("torque_limit", effort),
        ):
            gains[ours] |= _per_joint(value, joints)
        if "max_delay" in group and set(joints) & set(driven):
            delays.add((at(group, "min_delay", 0), group["max_delay"]))
    if len(delays) > 1:
        raise InputError("the groups disagree on min_delay and max_delay")
    if not gains["torque_limit"]:
        export.assume("torque_limit", "the robot's own, as the file gives none")
    elif lacking := [joint for joint in driven if joint not in gains["torque_limit"]]:
        raise InputError(f"{lacking[0]} has no effort limit, while other joints do")
    return gains, next(iter(delays), None)


def _start(export: Export, state: dict[str, Any], names: list[str]) -> dict[str, Any]:
    start = {key: state[key] for key in ("pos", "rot", "lin_vel", "ang_vel") if state.get(key)}
    if start.get("rot") == [0, 0, 0, 1]:
        export.assume("training", "the start rotation is upright in Isaac Lab 3's xyzw order")
        start["rot"] = [1, 0, 0, 0]
    if moving := {
        name: speed for name, speed in _per_joint(state.get("joint_vel"), names).items() if speed
    }:
        start["joint_vel"] = moving
    return start


def _observation(export: Export, driven: list[str], order: list[str] | None) -> dict[str, Any]:
    group = at(export.config, "observations.policy", None) or at(
        export.config, "observations.actor", None
    )
    if group is None:
        return {"observation": _asimov_reference_layout(export, driven)}
    document: dict[str, Any] = {"observation": []}
    for key, term in group.get("terms", group).items():
        if not (isinstance(term, dict) and "func" in term):
            continue
        kinds = [re.split(r"[:.]", term["func"])[-1], at(term, "params.quantity", None), key]
        ours = export.term(
            next((k for k in kinds if k in _TERMS or k in export.answers.terms), key), _TERMS
        )
        history = at(group, "history_length", None)
        history = at(term, "history_length", 0) if history is None else history
        if history > 1 and not (
            group.get("flatten_history_dim", True) and term.get("flatten_history_dim", True)
        ):
            raise InputError(f"observations.{key}: flatten_history_dim: false is not supported")
        joints = None
        if ours.startswith("joint_"):
            joints = _in_order(at(term, "params.asset_cfg", {}), order, f"observations.{key}")
        if ours == "command":
            command = at(export.config, "commands", {}).get(
                at(term, "params.command_name", None), {}
            )
            kind = at(command, "class_type", "VelocityCommand")
            if kind.endswith("GaitClockCommand"):
                ours, document = "clock", document | _gait_clock(command)
            elif not kind.endswith("VelocityCommand"):
                raise InputError(f"observations.{key}: the command {kind} is not supported")
        settings = {"scale": term.get("scale"), "clip": term.get("clip")}
        document["observation"].append(
            entry(ours, joints=None if joints == driven else joints, history=history, **settings)
        )
    return document


def _gait_clock(command: dict[str, Any]) -> dict[str, Any]:
    speeds = [at(command, "speed_slow"), at(command, "speed_fast")]
    return {
        "clock": {
            "period_s": at(command, "period_slow"),
            "faster": {"period_s": at(command, "period_fast"), "speeds": speeds},
            "advances": "before",
            "while_standing": "restarts",
            "standing_shows": "zeros",
        },
        "standing": {"measure": "sum", "below": at(command, "stand_threshold", 0.1) + 1e-9},
    }


def _asimov_reference_layout(export: Export, driven: list[str]) -> list[Any]:
    if len(driven) != 23:
        raise InputError("observations.policy is missing")
    export.assume(
        "observation", "the layout of Asimov-1's reference policy, as the file gives none"
    )
    joints = [driven[slot] for group in _ASIMOV_GROUPS for slot in group]
    return [
        entry("base_ang_vel", scale=0.25),
        "gravity",
        "command",
        entry("joint_pos_rel", joints=joints),
        entry("joint_vel", joints=joints, scale=0.1),
        "last_action",
    ]
