"""The usual wiring mistakes, as changes to try on a policy that does not walk."""

import copy
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..policies.runtime.wiring import JointWiring
from ..policies.schema import PolicyFile
from ..sim.robots import Robot

Document = dict[str, Any]
Change = tuple[str, Document]

_USUAL_SCALES = {
    "base_ang_vel": (1.0, 0.5, 0.25, 0.2),
    "base_lin_vel": (1.0, 2.0),
    "joint_pos_rel": (1.0,),
    "joint_vel": (1.0, 0.1, 0.05),
    "gravity": (1.0,),
    "command": (1.0, [2.0, 2.0, 0.25]),
    "last_action": (1.0,),
}
_OTHER_FRAME = {
    "base_ang_vel_world": ["base_ang_vel"],
    "base_lin_vel_world": ["base_lin_vel", "imu_lin_vel"],
    "base_ang_vel": ["base_ang_vel_world"],
    "base_lin_vel": ["base_lin_vel_world"],
}


def usual_fixes(file: PolicyFile, robot: Robot) -> Iterator[list[tuple[str, PolicyFile]]]:
    """Fixes in words, with the policy that each gives: first single ones, then double ones."""
    document = file.model_dump(exclude_defaults=True)
    singles = itertools.chain(
        _joint_orders(file, robot, document),
        _histories(document),
        _action_scales(document),
        _terms(document),
    )
    for changes in (singles, _both_velocity_scales(document)):
        yield [(words, PolicyFile.model_validate(changed)) for words, changed in changes]


def _all_terms(document: Document) -> list[Document]:
    return [term for group in document["observation"] for term in group.get("terms", [group])]


def _joint_orders(file: PolicyFile, robot: Robot, document: Document) -> Iterator[Change]:
    wiring, names = JointWiring(file, robot), robot.joint_names

    def by_name(values: np.ndarray, joints: Any) -> dict[str, float]:
        return {names[joint]: float(values[joint]) for joint in joints}

    everyone = range(len(names))
    gains = {"kp": by_name(wiring.kp, everyone), "kd": by_name(wiring.kd, everyone)}
    pose = {
        "default_pose": by_name(wiring.default_pose, everyone),
        "action": document["action"] | {"scale": by_name(wiring.scale, wiring.driven)},
    }
    if document["action"].get("offset") != "reference":
        pose["action"]["offset"] = by_name(wiring.offset, wiring.driven)
    in_mujoco = sorted(wiring.listed.tolist())
    for words, order in (
        ("MuJoCo's order (depth first)", in_mujoco),
        ("Isaac Lab's order (breadth first)", sorted(in_mujoco, key=robot.joints_by_depth.index)),
    ):
        if order != wiring.listed.tolist():
            reordered = document | {"joints": [names[joint] for joint in order]}
            fix = f"list the joints in {words}"
            yield fix, reordered | gains | pose
            if isinstance(file.default_pose, list):
                yield f"{fix}, leaving the lists of values as they are", reordered
                yield f"{fix}, and reorder kp and kd with them", reordered | gains


def _histories(document: Document) -> Iterator[Change]:
    plain = copy.deepcopy(document)
    groups = plain["observation"]
    shared = [group.get("history") for group in groups]
    if shared[0] and shared.count(shared[0]) == len(shared):
        # The same history on every term is one history over all of them.
        plain["observation"] = [
            {k: v for k, v in t.items() if k != "history"} for t in _all_terms(plain)
        ]
        plain["history"] = shared[0] | ({"layout": "by_term"} if len(groups) > 1 else {})
    for keys in (["layout"], ["order"], ["layout", "order"]):
        changed, words = copy.deepcopy(plain), {}
        for history in filter(
            None, (holder.get("history") for holder in (changed, *changed["observation"]))
        ):
            for key in keys:
                default, other = {
                    "layout": ("by_term", "by_frame"),
                    "order": ("oldest_first", "newest_first"),
                }[key]
                history[key] = words[key] = (
                    other if history.get(key, default) == default else default
                )
        if words:
            yield (
                "set the history's " + " and ".join(f"{k} to {v}" for k, v in words.items()),
                changed,
            )


def _action_scales(document: Document) -> Iterator[Change]:
    scale: Any = document["action"]["scale"]
    options: dict[str, Any] = {f"set action.scale to {value}": value for value in (0.25, 0.5, 1.0)}
    for factor in (0.25, 0.5, 2, 4) if isinstance(scale, dict | list) else ():
        scaled = (
            {k: factor * v for k, v in scale.items()}
            if isinstance(scale, dict)
            else [factor * v for v in scale]
        )
        options[f"multiply action.scale by {factor}"] = scaled
    for words, value in options.items():
        yield words, document | {"action": document["action"] | {"scale": value}}


def _edited(document: Document, edits: dict[str, Document]) -> Document:
    changed = copy.deepcopy(document)
    for term in _all_terms(changed):
        if "pick" not in term:
            term.update(edits.get(term["term"], {}))
    return changed


def _terms(document: Document) -> Iterator[Change]:
    for name, scales in _USUAL_SCALES.items():
        for scale in scales:
            yield f"scale {name} by {scale}", _edited(document, {name: {"scale": scale}})
    for name, others in _OTHER_FRAME.items():
        for other in others:
            yield f"observe {other} instead of {name}", _edited(document, {name: {"term": other}})


def _both_velocity_scales(document: Document) -> Iterator[Change]:
    for gyro, joints in ((1.0, 1.0), (0.25, 0.05), (0.2, 0.05)):
        edits = {"base_ang_vel": {"scale": gyro}, "joint_vel": {"scale": joints}}
        yield f"scale base_ang_vel by {gyro} and joint_vel by {joints}", _edited(document, edits)
