"""Working out which robot an export drives, from its joints and from names in its files."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from ...files.errors import InputError
from ...sim.robots import Robot, built_in_joint_names, robots_fitting
from ...sim.robots.joints import match_names
from ..runtime.fitting import present_joints

PASS_A_MODEL = "pass its MJCF or URDF as --robot"

# Names that tell one robot from another with the same joints. Those of robots that are not built
# in are here so that a B2's export is not taken for a Go2's. A longer name comes before its start.
_ROBOT_NAME = re.compile(
    r"(?<![a-z0-9])(g1_23dof|h1_2|go2_?w|b2_?w|asimov|aliengo|anymal|g1|go1|go2|h1|t1|a1|a2|b1|b2)"
    r"(?![a-z0-9])"
)
_BUILT_IN_AS = {"asimov": "asimov-1"}


def robot_named_in(texts: Iterable[object]) -> str | None:
    """Returns the first well-known robot that some texts name. In a path, the last one counts."""
    for text in texts:
        if found := _ROBOT_NAME.findall(str(text).lower().replace("-", "_")):
            return _BUILT_IN_AS.get(found[-1], found[-1])
    return None


def folders_of(path: Path) -> list[str]:
    """Lists a file's name and those of its nearest folders, which often name the robot."""
    return list(reversed(path.absolute().parts[-8:]))


def spare_joints(robot: Robot, mentioned: Sequence[str]) -> list[str]:
    """Lists the joints of a robot that no name or pattern matches."""
    known = present_joints(mentioned, robot.joint_names)
    return [name for name in robot.joint_names if name not in known]


def built_in_with_joints(names: Sequence[str], hinted: str | None) -> list[str]:
    """Lists the built-in robots that have these joints, exact fits alone if there are any."""
    fitting = robots_fitting(names)
    return [hinted] if hinted in fitting else fitting


def built_in_with_patterns(patterns: Sequence[str], hinted: str | None, count: int) -> list[str]:
    """Lists the built-in robots in which every regular expression matches a joint.

    The hinted robot goes before the others, and then those that have exactly `count` joints.
    """
    joints_of = {name: built_in_joint_names(name) or [] for name in robots_fitting([])}
    fitting = [
        name
        for name, joints in joints_of.items()
        if all(any(re.fullmatch(text, joint) for joint in joints) for text in patterns)
        and len(joints) >= count
    ]
    fitting = [name for name in fitting if hinted and name.startswith(hinted)] or fitting
    exact = [name for name in fitting if len(joints_of[name]) == count]
    return exact or ([hinted] if hinted in fitting else fitting)


def leg_joints(robot: Robot) -> list[str]:
    """Lists the joints between the base and the feet, in the model's order."""
    model, bodies = robot.model, set()
    for body in robot.feet:
        while body != robot.base and body:
            bodies.add(body)
            body = int(model.body_parentid[body])
    return [name for i, name in enumerate(robot.joint_names, 1) if model.jnt_bodyid[i] in bodies]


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
