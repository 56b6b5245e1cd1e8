"""Proposing which of a model's joints each name of another model of that robot stands for."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from ..files.errors import InputError
from ..files.phrases import some_of
from ..sim.robots import Robot
from ..sim.robots.joints import matches

_SIDES = {"l": "left", "r": "right"}
_ENDS = {"f": "front", "h": "hind", "r": "hind", "b": "hind"}
_SPELT_OUT = {
    **{end + side: f"{_ENDS[end]} {_SIDES[side]}" for end in _ENDS for side in _SIDES},
    **{side + end: f"{_ENDS[end]} {_SIDES[side]}" for end in "fh" for side in _SIDES},
    **_SIDES,
    **dict.fromkeys(("rear", "back"), "hind"),
    **dict.fromkeys(("kn", "kfe", "calf", "shank", "shin"), "knee"),
    **dict.fromkeys(("hx", "haa", "abad", "abduction"), "hip roll"),
    **dict.fromkeys(("hy", "hfe", "thigh"), "hip pitch"),
    **dict.fromkeys(("joint", "dof", "motor", "link"), ""),
    **{"x": "roll", "y": "pitch", "z": "yaw", "torso": "waist", "sh": "shoulder", "el": "elbow"},
    "wr": "wrist",
}
_PLACES = {"left", "right", "front", "hind"}


def _words(name: str) -> set[str]:
    parts: list[str] = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", name)
    return {word for part in parts for word in _SPELT_OUT.get(part.lower(), part.lower()).split()}


def _likeness(ours: set[str], theirs: set[str]) -> float:
    """The share of words that two names have in common, for joints of the same limb."""
    if ours & _PLACES != theirs & _PLACES:
        return 0.0
    return len((ours & theirs) - _PLACES) / max(len((ours | theirs) - _PLACES), 1)


def propose_map(names: Sequence[str], robot: Robot) -> dict[str, str] | None:
    """Returns the robot's joint for each name that it lacks, or None if that is not clear.

    Names are compared word by word, once abbreviations such as `FL` and `HAA` are spelt out.
    """
    taken = {joint for name in names for joint in matches(name, robot.joint_names)}
    free = [name for joint, name in enumerate(robot.joint_names) if joint not in taken]
    missing = [name for name in names if not matches(name, robot.joint_names)]
    if not missing or len(missing) > len(free):
        return None if missing else {}
    likeness = np.array([[_likeness(_words(a), _words(b)) for b in free] for a in missing])
    proposed = {}
    for _ in missing:
        is_best = likeness == likeness.max()
        is_clear = is_best & (is_best.sum(0) == 1) & (is_best.sum(1) == 1)[:, None]
        if likeness.max() <= 0 or not is_clear.any():
            return None
        row, column = np.argwhere(is_clear)[0]
        proposed[missing[row]] = free[column]
        likeness[row], likeness[:, column] = -1, -1
    return {name: proposed[name] for name in missing}


def describe_map(joint_map: Mapping[str, str]) -> str:
    """Says what a proposed map takes for granted."""
    pairs = some_of([f"{theirs} is {ours}" for theirs, ours in joint_map.items()], 3)
    return f"{pairs}, going by their names, each with the same axis and zero"


def joints_on(robot: Robot, names: Sequence[str]) -> tuple[list[int], str | None]:
    """Returns the robot's index of each named joint or −1, and what was assumed to find them."""
    by_lower_case = {name.lower(): name for name in robot.joint_names}
    names = [by_lower_case.get(name.lower(), name) for name in names]
    if (joint_map := propose_map(names, robot)) is None:
        missing = [name for name in names if not matches(name, robot.joint_names)]
        if len(missing) > len(names) / 2:
            raise InputError(
                f"{robot.name} has no joints {some_of(missing)}; pass its own robot as --robot"
            )
        joint_map = {}
    found = [matches(joint_map.get(name, name), robot.joint_names) for name in names]
    indices = [joints[0] if joints else -1 for joints in found]
    return indices, describe_map(joint_map) if joint_map else None


def as_the_policy_names(joint_names: Sequence[str], joint_map: Mapping[str, str]) -> list[str]:
    """Returns a model's joints under the names that a policy's map has for them."""
    back = {ours: theirs for theirs, ours in joint_map.items() if theirs not in joint_names}
    return [back.get(name, name) for name in joint_names]


def hint_at_a_map(names: Sequence[str], robot: Robot) -> str:
    """Returns a sentence to end a refusal, if the robot seems to have these joints after all."""
    if not (proposed := propose_map(names, robot)):
        return ""
    theirs, ours = next(iter(proposed.items()))
    return (
        f". If {theirs} is its {ours} and so on, `surefoot policies import` with this --robot "
        "writes a joint_map for you to look over"
    )
