"""The poses that a model offers, whether the robot stands in them, and which way it then faces."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from .anatomy import Posed, chain_to, is_hinge, joints_of, legs_of
from .model_joints import joint_ranges

_RANGE_SLACK = 0.05
"""In rad or m. A keyframe that was saved from a simulation may press on its joints' stops."""
_LOWEST_HIP_SHARE = 0.35
"""Of the leg's length. A deep crouch has about 0.5, and a robot that lies folded 0.25."""
_SHORTEST_TOE_M = 0.005
"""How far ahead of the ankle a foot has its mass, if it can be said to point that way."""


def drawn_pose(model: Any) -> np.ndarray:
    """Returns the pose in which the model is drawn, with each joint brought into its range."""
    return np.clip(model.qpos0[7:], *joint_ranges(model).T)


def keyframe_poses(spec: Any, model: Any) -> dict[str, np.ndarray]:
    """Returns, by name, the keyframes that may be meant as a stance and that the robot can take."""
    low, high = joint_ranges(model).T
    keys = [key for key in spec.keys if len(key.qpos) - len(low) in (0, 7)]
    if len(keys) > 1:
        keys = [key for key in keys if re.search("(?i)home|stand|default|init", key.name)]
    poses = {key.name: np.array(key.qpos)[-len(low) :] for key in keys}
    return {
        name: pose
        for name, pose in poses.items()
        if (abs(pose - np.clip(pose, low, high)) < _RANGE_SLACK).all()
    }


def stands(posed: Posed, feet: Sequence[int]) -> bool:
    """Whether only its feet are on the ground, with its hips well above them."""
    model, legs = posed.model, legs_of(posed.model, feet)
    sole_z = -posed.base_height_m(feet)
    lower_legs = model.body_weldid[[*feet, *model.body_parentid[model.body_weldid[list(feet)]]]]
    others = [
        body
        for body in range(1, model.nbody)
        if not np.isin(model.body_weldid[chain_to(model, body)], lower_legs).any()
    ]
    if (posed.outline(others)[:, 2] < sole_z).any():
        return False
    leg_m = max(map(posed.leg_length_m, legs))
    return bool(posed.hip_centre(feet)[2] - sole_z > _LOWEST_HIP_SHARE * leg_m)


def feet_in(posed: Posed, keyframes: Sequence[np.ndarray]) -> list[int]:
    """Returns the feet of the first keyframe in which the robot stands, or else of `posed`."""
    model, as_drawn = posed.model, posed.find_feet()
    above_feet = {body for foot in as_drawn for body in chain_to(model, foot)[:-1]}
    for pose in keyframes:
        keyed = Posed(model, pose)
        feet = keyed.find_feet()
        if len(feet) >= 2 and not above_feet & set(feet) and stands(keyed, feet):
            return feet
    return as_drawn


def has_bent_legs(model: Any, feet: Sequence[int], pose: np.ndarray) -> bool:
    """Whether a hinge of a leg is far from where it is drawn."""
    legs = joints_of(model, [body for leg in legs_of(model, feet) for body in leg])
    hinges = [joint - 1 for joint in legs if is_hinge(model, joint)]
    return bool((abs(pose - model.qpos0[7:])[hinges] > 0.3).any())


def quarter_turns_to_face_forwards(posed: Posed, feet: Sequence[int]) -> int:
    """Returns how often a biped must be turned to its left to face along x.

    The names of its legs and the way that its toes point must agree, or it stays as it is.
    """
    model, data = posed.model, posed.data
    sides = {_side_of(model, foot): foot for foot in feet}
    if len(feet) != 2 or sides.keys() != {"left", "right"}:
        return 0
    left, right = ankles = [model.body_weldid[sides[side]] for side in ("left", "right")]
    x, y, _ = data.xpos[left] - data.xpos[right]
    turns = round(np.arctan2(x, y) / (np.pi / 2)) % 4
    ahead = [(1, 0, 0), (0, -1, 0), (-1, 0, 0), (0, 1, 0)][turns]
    toes_m = (data.subtree_com[ankles] - data.xpos[ankles]) @ ahead
    return turns if (toes_m > _SHORTEST_TOE_M).all() else 0


def _side_of(model: Any, foot: int) -> str | None:
    name = model.body(foot).name
    for side in ("left", "right"):
        if re.search(rf"(?i){side}|(?<![a-z]){side[0]}(?![a-z])", name):
            return side
    return None
