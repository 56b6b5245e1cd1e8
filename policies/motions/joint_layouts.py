"""Which of the robot's joints each column of a clip stands for."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ...files.errors import InputError, Notify, unknown_name
from ...files.phrases import some_of
from ...sim.robots import Robot
from ...sim.robots.built_in import built_in_values
from ...sim.robots.joints import match_names


class JointLayout(NamedTuple):
    """The joints of a clip's columns, as `stem_of` gives their names."""

    stems: tuple[str, ...]
    description: str

    def columns(self, robot: Robot) -> np.ndarray:
        """For each of the robot's joints its column, or −1."""
        by_stem = {stem: column for column, stem in enumerate(self.stems)}
        return np.array([by_stem.get(stem_of(name), -1) for name in robot.joint_names])

    def arranged(self, values: np.ndarray, robot: Robot) -> np.ndarray:
        """A clip's values in the robot's joint order, with 0 for joints that it lacks."""
        columns = self.columns(robot)
        return np.where(columns < 0, 0.0, values[:, columns])

    def report(self, robot: Robot, warn: Notify) -> None:
        """Names the joints that only the clip or only the robot has."""
        joints = [stem_of(name) for name in robot.joint_names]
        if lacking := [stem for stem in joints if stem not in self.stems]:
            warn(f"it has no angles for {some_of(lacking, 6)}; they stay at 0")
        if extra := [stem for stem in self.stems if stem not in joints]:
            warn(f"{robot.name} has no {some_of(extra, 6)}; those angles are left out")


@lru_cache(maxsize=1024)
def stem_of(name: str) -> str:
    """A joint's name without what tools add to it: `Left_Knee_joint_dof` gives `left_knee`."""
    name = re.sub(r"[ -]", "_", name.strip().lower())
    return re.sub(r"^(robot/)?(dof_)?|(_joint)?(_dof)?$", "", name)


def _depths(chains: list[list[str]], without: Sequence[str] = ()) -> dict[str, int]:
    """The joints of some chains in MuJoCo's order, with the number of joints above each."""
    stems = [stem for chain in chains for stem in chain]
    lacking = {stems[index] for index in match_names(without, stems)}
    kept = [[stem for stem in chain if stem not in lacking] for chain in chains]
    return {stem: depth for chain in kept for depth, stem in enumerate(chain)}


@lru_cache(maxsize=16)
def _variants(robot: Robot) -> dict[str, dict[str, int]]:
    """The `_depths` of each variant that clips come in, if the robot is like one of them.

    A built-in robot's `clips` gives its `chains` of joints from the base outwards, and the joints
    that each of its `variants` lacks.
    """
    stems = set(map(stem_of, robot.joint_names))
    for clips in built_in_values("clips").values():
        chains = clips["chains"]
        variants = {name: _depths(chains, lacks) for name, lacks in clips["variants"].items()}
        if stems <= _depths(chains).keys() and len(stems) >= min(map(len, variants.values())):
            return variants
    return {}


def known_joint_stems(robot: Robot) -> frozenset[str]:
    """The robot's joints, and those of its other variants."""
    return frozenset(map(stem_of, robot.joint_names)).union(*_variants(robot).values())


def named_layout(names: Sequence[str], robot: Robot) -> JointLayout:
    """The layout of a clip that names its joints. It may lack a few, or have others as well."""
    stems, joints = tuple(map(stem_of, names)), [stem_of(name) for name in robot.joint_names]
    if repeated := [stem for stem, count in Counter(stems).items() if count > 1]:
        raise InputError(f"it names the joint {repeated[0][:80]} twice")
    lacking, known = [stem for stem in joints if stem not in stems], known_joint_stems(robot)
    unknown = [name for name, stem in zip(names, stems, strict=True) if stem not in known]
    if lacking and unknown:
        raise InputError(f"for {robot.name}: {unknown_name('joint', unknown[0][:80], lacking)}")
    if len(lacking) > len(joints) / 3:
        raise InputError(f"it has no angles for {some_of(lacking, 6)}, which {robot.name} has")
    return JointLayout(stems, "the order of its names")


def possible_layouts(count: int, robot: Robot) -> list[JointLayout]:
    """What `count` columns without names may be, the most usual first."""
    joints = tuple(map(stem_of, robot.joint_names))
    orders = {robot.name: (joints, tuple(joints[joint] for joint in robot.joints_by_depth))}
    for variant, depths in _variants(robot).items():
        orders[variant] = tuple(depths), tuple(sorted(depths, key=depths.__getitem__))
    layouts: dict[tuple[str, ...], JointLayout] = {}
    for variant, both in orders.items():
        for stems, tool in zip(both, ("MuJoCo", "Isaac Lab"), strict=True):
            if len(stems) == count:
                layouts.setdefault(stems, JointLayout(stems, f"{tool}'s order for {variant}"))
    if not layouts:
        raise InputError(
            f"it has {count} joints, and {robot.name} has {len(joints)}; "
            "choose its robot with --robot, or name its joints in the file"
        )
    return list(layouts.values())
