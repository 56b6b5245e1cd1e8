"""The deploy configs of LeggedLab, and of legged_rl_lab, which grew out of them."""

from typing import Any

from . import motor_numbers
from .configs import at, command_ranges, number_at, stock_observation
from .export import Export
from .importer import Importer, register_importer

_MOTOR_KEYS = {"joint2motor_idx": "by_frame", "sdk2isaac_idx": "by_term"}
"""The key that numbers the motors tells the two stacks apart, and so their history's layout."""
_COMMAND_FILTERS = ("command_smoothing_tau", "command_rate_limit")
_CLIP = 100


def read(export: Export) -> dict[str, Any]:
    """Returns the keys of a `policy.yaml`."""
    config = export.config
    export.check_keys("legged_lab.config", config)
    if filters := [key for key in _COMMAND_FILTERS if config.get(key)]:
        export.leave_out(", ".join(filters), "commands reach the policy at once, unsmoothed")
    motor_key = next(key for key in _MOTOR_KEYS if key in config)
    pose = at(config, "default_joint_pos")
    _, joints = motor_numbers.robot_and_joints(
        export, number_at(config, motor_key), pose, config.get("policy_path")
    )
    if at(config, "num_obs") != 9 + 3 * len(joints):
        export.refuse(
            "num_obs",
            f"the walking layout has {9 + 3 * len(joints)} values, not {config['num_obs']}; "
            "write a policy.yaml",
        )
    document = {
        "period_s": at(config, "control_dt"),
        "joints": joints,
        "default_pose": pose,
        "kp": at(config, "kps"),
        "kd": at(config, "kds"),
        "action": {
            "scale": at(config, "action_scale"),
            "clip": at(config, "action_clip", _CLIP),
            "ramp_s": at(config, "policy_ramp_time", 0),
        },
        "commands": command_ranges(at(config, "command_range")),
        "dead_band": at(config, "command_deadband", 0),
        "observation": stock_observation(config),
        "observation_clip": _CLIP,
    }
    export.assume("observation", "the layout of the stock script")
    if (length := number_at(config, "history_length", 1)) > 1:
        document["history"] = {"length": length, "layout": _MOTOR_KEYS[motor_key]}
    return document


def recognises(config: dict[str, Any]) -> bool:
    """Whether a config has the keys that both stacks' scripts need."""
    needed = {"kps", "default_joint_pos", "command_range"}
    return needed <= config.keys() and bool(config.keys() & _MOTOR_KEYS)


register_importer(
    Importer(
        name="legged_lab",
        title="LeggedLab's deploy config",
        read=read,
        recognises_config=recognises,
        network_key="policy_path",
    )
)
