"""rl_sar's `policy/<robot>/<name>/config.yaml`, which is laid over `policy/<robot>/base.yaml`."""

from typing import Any

from ...files.errors import InputError
from . import motor_numbers
from .configs import at, entry, number_at, without_repeats
from .export import Export
from .importer import Importer, register_importer

_TERMS = {
    "lin_vel": "base_lin_vel",
    "ang_vel": "base_ang_vel",
    "ang_vel_body": "base_ang_vel",
    "ang_vel_world": "base_ang_vel",  # This names the sensor's frame, which rl_sar then undoes.
    "gravity_vec": "gravity",
    "commands": "command",
    "dof_pos": "joint_pos_rel",
    "dof_vel": "joint_vel",
    "actions": "last_action",
}
_SCALES = {
    "base_lin_vel": "lin_vel_scale",
    "base_ang_vel": "ang_vel_scale",
    "command": "commands_scale",
    "joint_pos_rel": "dof_pos_scale",
    "joint_vel": "dof_vel_scale",
}
_LAYOUTS = {"time": "by_frame", "term": "by_term"}


def _section(config: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """Returns the file's one key, such as `go2/himloco`, and the settings under it."""
    if len(config) == 1 and isinstance(settings := next(iter(config.values())), dict):
        return str(next(iter(config))), settings
    return "", {}


def read(export: Export) -> dict[str, Any]:
    """Returns the keys of a `policy.yaml`."""
    name, settings = _section(export.config)
    stated = {key: value for key, value in settings.items() if value is not None}
    base = export.config_beside(export.folder.parent / "base.yaml") or export.config_beside(
        "base.yaml"
    )
    config = _section(base)[1] | stated
    export.check_keys("rl_sar.config", config)
    joints = _joints(export, config, name.partition("/")[0])
    if "dt" not in config:
        export.assume("period_s", "0.02, as there is no base.yaml in the folder above")
    export.assume("commands", "legged_gym's stock ranges, as rl_sar keeps none")
    wheels = [joints[slot] for slot in number_at(config, "wheel_indices", [])]
    if any(at(config, "default_dof_pos")[joints.index(wheel)] for wheel in wheels):
        export.refuse("default_dof_pos", "a wheel's target angle is always 0; write 0 for each")
    observation = []
    for theirs in at(config, "observations"):
        ours = export.term(theirs, _TERMS)
        scale = at(config, _SCALES[ours]) if ours in _SCALES else 1
        zero = wheels if wheels and ours == "joint_pos_rel" else None
        observation.append(entry(ours, scale=scale, zero=zero))
    action = {"scale": _per_joint(config, "action_scale"), "clip": _clip(config, joints)}
    return {
        "period_s": round(number_at(config, "dt", 0.005) * number_at(config, "decimation", 4), 9),
        "joints": joints,
        "default_pose": at(config, "default_dof_pos"),
        "kp": _per_joint(config, "rl_kp"),
        "kd": _per_joint(config, "rl_kd"),
        "torque_limit": _per_joint(config, "torque_limits"),
        "action": action | {"speed": wheels},
        "commands": {"vx": [-1, 1], "vy": [-1, 1], "wz": [-1, 1]},
        "observation_clip": config.get("clip_obs"),
        **_with_history(config, observation),
    }


def _joints(export: Export, config: dict[str, Any], robot: str) -> list[str]:
    motors, pose = number_at(config, "joint_mapping"), at(config, "default_dof_pos")
    if export.options.joints or "joint_names" not in config:
        return motor_numbers.robot_and_joints(export, motors, pose, robot)[1]
    export.robot_with(joints := [config["joint_names"][motor] for motor in motors], robot)
    return joints


def _per_joint(config: dict[str, Any], key: str) -> Any:
    values = number_at(config, key)
    return without_repeats(values) if isinstance(values, list) else values


def _clip(config: dict[str, Any], joints: list[str]) -> Any:
    """Returns `action.clip`. rl_sar clips only if it has both lists."""
    lower, upper = (number_at(config, f"clip_actions_{side}", []) for side in ("lower", "upper"))
    if not (lower and upper):
        return None
    if len({*upper, *(-bound for bound in lower)}) == 1:
        return upper[0]
    if not len(lower) == len(upper) == len(joints):
        raise InputError(
            f"clip_actions_lower and clip_actions_upper have {len(lower)} and {len(upper)} values; "
            f"give each one for each of the {len(joints)} joints"
        )
    return dict(zip(joints, zip(lower, upper, strict=True), strict=True))


def _with_history(config: dict[str, Any], terms: list[Any]) -> dict[str, Any]:
    """Returns `observation` and `history`. rl_sar lists the frames by age, and starts at zeros."""
    ages = at(config, "observations_history", [])
    if ages in ([], [0]):
        return {"observation": terms}
    priority = at(config, "observations_history_priority", "time")
    if priority not in _LAYOUTS:
        raise InputError(f"observations_history_priority should be time or term, not {priority!r}")
    every_age = list(range(len(ages)))
    if ages in (every_age, every_age[::-1]):
        order = "newest_first" if ages == every_age else "oldest_first"
        history = {"length": len(ages), "layout": _LAYOUTS[priority], "order": order}
        return {"observation": terms, "history": history | {"fill": "zeros"}}
    terms = [term if isinstance(term, dict) else {"term": term} for term in terms]
    if priority == "time":
        return {"observation": [term | {"lag": age} for age in ages for term in terms]}
    return {"observation": [term | {"lag": age} for term in terms for age in ages]}


register_importer(
    Importer(
        name="rl_sar",
        title="rl_sar's config.yaml",
        read=read,
        recognises_config=lambda config: {"model_name", "rl_kp"} <= _section(config)[1].keys(),
        network_key="model_name",
        settings_in=lambda config: _section(config)[1],
    )
)
