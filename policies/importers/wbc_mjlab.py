"""The `config.yaml` of wbc-mjlab's general trackers."""

from typing import Any

from .configs import at, entry
from .export import Export
from .importer import Importer, register_importer

_TERMS = {
    "ref_base_height": "ref_height",
    "ref_base_lin_vel_b": "ref_lin_vel",
    "ref_base_ang_vel_b": "ref_ang_vel",
    "ref_gravity_b": "ref_gravity",
    "ref_joint_pos": "ref_joint_pos",
    "base_ang_vel": "base_ang_vel",
    "projected_gravity": "gravity",
    "joint_pos": "joint_pos_rel",
    "joint_vel": "joint_vel",
    "actions": "last_action",
}


def read(export: Export) -> dict[str, Any]:
    """Returns the keys of a `policy.yaml`."""
    config = export.config
    export.check_keys("wbc_mjlab.config", config)
    export.check_keys("wbc_mjlab.action", at(config, "action"), "action")
    export.check_keys("wbc_mjlab.tracking", at(config, "tracking"), "tracking")
    joints = at(config, "joint_names")
    return {
        "robot": export.robot_with(joints, config.get("robot_id")).source.family,
        "period_s": at(config, "policy_step_dt"),
        **export.as_tracker(at(config, "tracking.anchor_body_name", None)),
        "joints": joints,
        "default_pose": at(config, "default_joint_pos"),
        "kp": at(config, "stiffness"),
        "kd": at(config, "damping"),
        "action": {"scale": at(config, "action.scale"), "offset": "reference"},
        "observation": [
            _entry(export, name) for name in at(config, "tracking.actor_observation_names")
        ],
    }


def _entry(export: Export, name: str) -> Any:
    path = f"actor_observations.{name}"
    term = at(export.config, path)
    export.check_keys("wbc_mjlab.term", term, path)
    export.check_keys("wbc_mjlab.term_params", at(term, "params", {}), f"{path}.params")
    return entry(export.term(name, _TERMS), scale=term.get("scale"))


register_importer(
    Importer(
        name="wbc_mjlab",
        title="wbc-mjlab's config.yaml",
        read=read,
        recognises_config=lambda config: config.get("schema_version") == "wbc_tracking_params_v1",
    )
)
