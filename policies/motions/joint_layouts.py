"""Which of the robot's joints each column of a clip stands for."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ...files.errors import InputError, unknown_name
from ...sim.robots import Robot

_LEG = ("hip_pitch", "hip_roll", "hip_yaw", "knee", "ankle_pitch", "ankle_roll")
_WAIST = ("waist_yaw", "waist_roll", "waist_pitch")
_SHOULDER = ("shoulder_pitch", "shoulder_roll", "shoulder_yaw", "elbow")
_WRIST = ("wrist_roll", "wrist_pitch", "wrist_yaw")
# Clips for the G1 come in these variants, by the number of joints in the waist and in each wrist.
_G1_VARIANTS = {
    "the 29-joint G1": (3, 3),
    "the G1 with a locked waist": (1, 3),
    "Unitree's 23-motor G1": (1, 1),
    "ASAP's G1 without wrists": (3, 0),
}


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

    def report(self, robot: Robot, warn: Callable[[str], None]) -> None:
        """Names the joints that only the clip or only the robot has."""
        own = [stem_of(name) for name in robot.joint_names]
        if lacking := [stem for stem in own if stem not in self.stems]:
            warn(f"it has no angles for {_listed(lacking)}; they stay at 0")
        if extra := [stem for stem in self.stems if stem not in own]:
            warn(f"{robot.name} has no {_listed(extra)}; those angles are left out")


def _listed(stems: Sequence[str]) -> str:
    return ", ".join(stems[:6]) + (f" and {len(stems) - 6} more" if len(stems) > 6 else "")


@lru_cache(maxsize=1024)
def stem_of(name: str) -> str:
    """A joint's name without what tools add to it: `Left_Knee_joint_dof` gives `left_knee`."""
    name = re.sub(r"[ -]", "_", name.strip().lower())
    return re.sub(r"^(robot/)?(dof_)?|(_joint)?(_dof)?$", "", name)


def _g1_depths(waist: int, wrist: int) -> dict[str, int]:
    """A variant's joints in MuJoCo's order, with the number of joints above each."""
    sides = ("left", "right")
    depths = {f"{side}_{part}": depth for side in sides for depth, part in enumerate(_LEG)}
    depths |= {part: depth for depth, part in enumerate(_WAIST[:waist])}
    arm = list(enumerate((*_SHOULDER, *_WRIST[:wrist]), waist))
    return depths | {f"{side}_{part}": depth for side in sides for depth, part in arm}


_G1_JOINTS = frozenset(_g1_depths(3, 3))


def known_joint_stems(robot: Robot) -> frozenset[str]:
    """The robot's joints and, for any variant of the G1, those of the other variants."""
    own = frozenset(map(stem_of, robot.joint_names))
    return own | _G1_JOINTS if own <= _G1_JOINTS and len(own) >= 23 else own


def named_layout(names: Sequence[str], robot: Robot) -> JointLayout:
    """The layout of a clip that names its joints. It may lack a few, or have others as well."""
    stems, own = tuple(map(stem_of, names)), [stem_of(name) for name in robot.joint_names]
    if repeated := [stem for stem, count in Counter(stems).items() if count > 1]:
        raise InputError(f"it names the joint {repeated[0][:80]} twice")
    lacking, known = [stem for stem in own if stem not in stems], known_joint_stems(robot)
    unknown = [name for name, stem in zip(names, stems, strict=True) if stem not in known]
    if lacking and unknown:
        raise InputError(f"for {robot.name}: {unknown_name('joint', unknown[0][:80], lacking)}")
    if len(lacking) > len(own) / 3:
        raise InputError(f"it has no angles for {_listed(lacking)}, which {robot.name} has")
    return JointLayout(stems, "the order of its names")


def possible_layouts(count: int, robot: Robot) -> list[JointLayout]:
    """What `count` columns without names may be, the most usual first."""
    own = tuple(map(stem_of, robot.joint_names))
    orders = {robot.name: (own, tuple(own[joint] for joint in robot.joints_by_depth))}
    if known_joint_stems(robot) == _G1_JOINTS:
        for variant, sizes in _G1_VARIANTS.items():
            depths = _g1_depths(*sizes)
            orders[variant] = tuple(depths), tuple(sorted(depths, key=depths.__getitem__))
    layouts: dict[tuple[str, ...], JointLayout] = {}
    for variant, both in orders.items():
        for stems, tool in zip(both, ("MuJoCo", "Isaac Lab"), strict=True):
            if len(stems) == count:
                layouts.setdefault(stems, JointLayout(stems, f"{tool}'s order for {variant}"))
    if not layouts:
        raise InputError(
            f"it has {count} joints, and {robot.name} has {len(own)}; "
            "choose its robot with --robot, or name its joints in the file"
        )
    return list(layouts.values())
