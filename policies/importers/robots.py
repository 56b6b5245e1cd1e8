"""Working out which robot an export drives, from its joints and from names in its files."""

import re
from collections.abc import Iterable, Sequence
from functools import cache

from ...files.errors import InputError
from ...sim.robots import Robot
from ...sim.robots.built_in import built_in_values
from ...sim.robots.joints import match_names
from ..runtime.fitting import present_joints

PASS_A_MODEL = "pass its MJCF or URDF as --robot"

# Robots that have no file, so that a B2's export is not taken for a Go2's, which has its joints.
_OTHER_ROBOTS = ("go2w", "go2_w", "b2w", "b2_w", "aliengo", "anymal", "a2", "b1", "b2")


@cache
def _robots_by_spelling() -> dict[str, str]:
    short_names = built_in_values("short_name")
    names = [*built_in_values("facts"), *_OTHER_ROBOTS]
    return {short_names.get(name, name): name for name in sorted(names, key=len, reverse=True)}


def robot_named_in(texts: Iterable[object]) -> str | None:
    """Returns the first well-known robot that some texts name. In a path, the last one counts."""
    robots = _robots_by_spelling()  # The longest first, or g1_23dof would be read as g1.
    pattern = rf"(?<![a-z0-9])({'|'.join(robots)})(?![a-z0-9])"
    for text in texts:
        if found := re.findall(pattern, str(text).lower().replace("-", "_")):
            return robots[found[-1]]
    return None


def spare_joints(robot: Robot, mentioned: Sequence[str]) -> list[str]:
    """Lists the joints of a robot that no name or pattern matches."""
    known = present_joints(mentioned, robot.joint_names)
    return [name for name in robot.joint_names if name not in known]


def built_in_with_patterns(patterns: Sequence[str], hinted: str | None, count: int) -> list[str]:
    """Lists the built-in robots in which every regular expression matches a joint.

    The hinted robot goes before the others, and then those that have exactly `count` joints.
    """
    joints_of = built_in_values("joints")
    fitting = [
        name
        for name, joints in joints_of.items()
        if all(any(re.fullmatch(text, joint) for joint in joints) for text in patterns)
        and len(joints) >= count
    ]
    fitting = [name for name in fitting if hinted and name.startswith(hinted)] or fitting
    exact = [name for name in fitting if len(joints_of[name]) == count]
    return exact or ([hinted] if hinted in fitting else fitting)


def check_pose_fits(robot: Robot, joints: Sequence[str], pose: Sequence[float]) -> None:
    """Refuses a default pose far outside a robot's joint ranges.

    Where a file numbers its joints without naming them, this is what gives away the wrong robot.
    """
    for joint, angle in zip(match_names(joints, robot.joint_names), pose, strict=True):
        low, high = robot.joint_range[joint]
        if not low - 0.3 <= angle <= high + 0.3:
            raise InputError(
                f"it is a policy for another robot, or another joint order: its default pose puts "
                f"{robot.joint_names[joint]} of {robot.name} at {angle:g} rad, outside "
                f"{low:.2f} to {high:.2f}; pass its own robot as --robot, or import with --joints"
            )
