"""The deploy YAML of the MotionDecode evaluator (EGalahad/sim2real)."""

import re
from typing import Any

from ...files.documents import read_json
from ...files.errors import InputError, error_context
from ...sim.motion import RATE_HZ
from .configs import FIRST_TWO_ROWS, at, entry
from .export import Export
from .importer import Importer, register_importer

_HISTORIES = {
    "root_ang_vel_history": "base_ang_vel",
    "projected_gravity_history": "gravity",
    "joint_pos_history": "joint_pos",
    "joint_vel_history": "joint_vel",
}
_TWIST2_BLOCKS = ("current_motion", "proprioception", "observation_history", "future_motion")


def read(export: Export) -> dict[str, Any]:
    """Returns the keys of a `policy.yaml`."""
    config = export.config
    export.check_keys("motion_decode.config", config)
    export.check_keys("motion_decode.motion", at(config, "motion", {}), "motion")
    joints, driven = at(config, "joint_names_simulation"), at(config, "policy_joint_names")
    pose, kp, kd = (
        _by_pattern(config, key, joints, 0) for key in ("default_joint_pos", "joint_kp", "joint_kd")
    )
    scale = at(config, "action_scale")
    if isinstance(scale, dict):
        for pattern in scale:
            if not any(re.fullmatch(pattern, joint) for joint in driven):
                export.refuse("action_scale", f"{pattern!r} matches no joint")
        scale = _by_pattern(config, "action_scale", driven, 1)
    if 0 not in at(config, "motion.future_steps", [0]):
        export.refuse("motion.future_steps", "it must contain 0")
    terms = _Terms(export)
    groups = {
        group: [
            ours for label, term in members.items() for ours in terms.translate(label, term or {})
        ]
        for group, members in at(config, "observation").items()
    }
    return {
        "robot": export.robot_with(joints).source.family,
        "tracker": terms.tracker,
        "joints": joints,
        "default_pose": pose,
        "kp": kp,
        "kd": kd,
        "action": {"scale": scale} | ({} if driven == joints else {"joints": driven}),
        "hold": {
            name: angle for name, angle in zip(joints, pose, strict=True) if name not in driven
        },
        **_tensors(export, groups),
    }


def _by_pattern(config: dict[str, Any], key: str, joints: list[str], other: float) -> list[float]:
    values = []
    for joint in joints:
        found = [value for text, value in at(config, key).items() if re.fullmatch(text, joint)]
        if len(found) > 1:
            raise InputError(f"{key}: {joint} is matched by {len(found)} patterns")
        values.append(found[0] if found else other)
    return values


def _tensors(export: Export, groups: dict[str, list[Any]]) -> dict[str, Any]:
    """Works out which group feeds which input, and which outputs come back as state."""
    inputs = export.input_names
    outputs = export.output_names
    in_keys: list[Any] = [name.removesuffix("_orig").removeprefix("next_") for name in inputs]
    out_keys: list[Any] = list(outputs)
    if len(inputs) == 1 and len(groups) > 1 and in_keys[0] not in groups:
        export.assume(
            "observation.order", "its groups are joined in order, as the network has one input"
        )
        return {"observation": [term for terms in groups.values() for term in terms]}
    if (path := export.network.with_suffix(".json")).is_file():
        stated = read_json(path)
        with error_context(path.name):
            in_keys, out_keys = at(stated, "in_keys"), at(stated, "out_keys")
    keys = ["_".join(key) if isinstance(key, list) else key for key in out_keys]
    output_of = dict(zip(keys, outputs, strict=True))
    fed, recurrent = {}, {}
    for name, key in zip(inputs, in_keys, strict=True):
        if key in groups:
            fed[name] = groups[key]
        elif f"next_{key}" in output_of:
            recurrent[name] = output_of[f"next_{key}"]
        elif key != "is_init":
            raise InputError(f"observation has no group for the network's input {key!r}")
    return {
        "observation": fed.pop(next(iter(fed))),
        "inputs": fed,
        "recurrent": recurrent,
        "output": output_of.get("action"),
        "flags_start": "is_init" not in inputs,
    }


class _Terms:
    """Translates the evaluator's observation terms, and collects what they say of the tracker."""

    def __init__(self, export: Export) -> None:
        self._export, self._motion = export, at(export.config, "motion", {})
        self._root = at(self._motion, "root_body_name", "pelvis")
        self.tracker: dict[str, Any] = {
            "anchor": at(self._motion, "anchor_body_name", "torso_link")
        }

    def translate(self, label: str, term: dict[str, Any]) -> list[Any]:
        """Returns Surefoot's entries for one term."""
        target = at(term, "_target_", label)
        namespace, _, name = target.rpartition(".")
        if target in self._export.options.terms:
            return [self._export.options.terms[target]]
        if namespace in ("", "twist2") and name in ("twist2_input", "twist2_component_input"):
            self._export.check_keys("motion_decode.twist2_term", term, f"observation.{label}")
            blocks = _TWIST2_BLOCKS if name == "twist2_input" else [at(term, "component")]
            return [ours for block in blocks for ours in self._twist2(block, term)]
        known = namespace in ("", "mimic_lite", "hdmi") and self._mimic_lite(name, term)
        self._export.check_keys("motion_decode.mimic_lite_term", term, f"observation.{label}")
        return known or [self._export.term(target, {})]

    def _names(self, term: dict[str, Any], kind: str, chosen: Any) -> list[str]:
        """Returns the joints or bodies that a term's patterns choose, in the simulator's order."""
        names = at(self._export.config, f"{kind}_names_simulation")
        patterns = at(term, f"{kind}_names", chosen)
        patterns = [patterns] if isinstance(patterns, str) else patterns
        return [name for name in names if any(re.fullmatch(text, name) for text in patterns)]

    def _mimic_lite(self, name: str, term: dict[str, Any]) -> list[Any]:
        motion, root = self._motion, self._root
        steps = at(term, "future_steps", at(motion, "future_steps", [0]))

        def over_steps(ours: str, bodies: list[Any], **settings: Any) -> list[Any]:
            return [
                entry(ours, body=body, ahead=step or None, **settings)
                for step in steps
                for body in bodies
            ]

        if name in _HISTORIES:
            joints = self._names(term, "joint", ".*") if "joint_names" in term else None
            ages = at(term, "history_steps")
            return [entry(_HISTORIES[name], lag=age or None, joints=joints) for age in ages]
        match name:
            case "prev_actions":
                return [
                    entry("last_action", lag=age or None) for age in range(at(term, "steps", 1))
                ]
            case "ref_joint_pos_future":
                joints = self._names(term, "joint", at(motion, "joint_names", ".*"))
                everyone = joints == self._names({}, "joint", ".*")
                return over_steps("ref_joint_pos", [None], joints=None if everyone else joints)
            case "ref_body_pos_future_local" | "ref_body_ori_future_local":
                bodies = self._names(term, "body", at(motion, "body_names", ".*"))
                if "_pos_" in name:
                    return over_steps("ref_local_position", bodies)
                return over_steps("ref_local_rotation", bodies, pick=FIRST_TWO_ROWS)
            case "ref_root_ori_future_b":
                return over_steps("ref_rotation_error", [root], pick=FIRST_TWO_ROWS)
            case "root_pos_future_diff":
                steps = [
                    step for step in steps if step or not at(term, "exclude_current_step", True)
                ]
                return over_steps("ref_travel", [root])
            case "root_pos_future_z":
                return over_steps("ref_height", [root])
            case "ref_motion_phase":
                self.tracker["phase_frames"] = int(RATE_HZ * at(term, "motion_duration_second"))
                return ["ref_phase"]
        return []

    def _twist2(self, block: str, term: dict[str, Any]) -> list[Any]:
        self.tracker["primes_history"] = True
        joints = term.get("joint_names")
        joints = None if joints == at(self._export.config, "joint_names_simulation") else joints

        def motion(step_key: str) -> list[Any]:
            ahead, body = at(term, step_key, 0) or None, self._root
            return [
                entry("ref_centre_lin_vel", pick=[0, 1], ahead=ahead),
                entry("ref_height", body=body, ahead=ahead),
                entry("ref_roll_pitch", body=body, ahead=ahead),
                entry("ref_base_ang_vel", pick=[2], ahead=ahead),
                entry("ref_joint_pos", joints=joints, ahead=ahead),
            ]

        rate_scale = at(term, "dof_vel_scale", 0.05)
        robot = [
            entry("base_ang_vel", scale=at(term, "ang_vel_scale", 0.25)),
            "roll_pitch",
            entry("joint_pos_rel", joints=joints, scale=at(term, "dof_pos_scale", 1)),
            entry("joint_vel", joints=joints, scale=rate_scale, zero=["*_ankle_*"]),
            "last_action",
        ]
        history = {"length": at(term, "history_len", 10), "layout": "by_frame", "skip": 1}
        return {
            "current_motion": motion("current_step"),
            "proprioception": robot,
            "observation_history": [{"terms": motion("current_step") + robot, "history": history}],
            "future_motion": motion("future_step"),
        }[block]


register_importer(
    Importer(
        name="motion_decode",
        title="MotionDecode's tracker YAML",
        read=read,
        recognises_config=lambda config: "policy_joint_names" in config,
    )
)
