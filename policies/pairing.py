"""Choosing the one robot on which the policies of a command run."""

from collections.abc import Sequence

import numpy as np

from ..files.errors import InputError, error_context
from ..sim.robots import (
    RobotSource,
    built_in_robot,
    default_robot_of,
    load_robot,
    robot_names,
    with_policy_defaults,
)
from .runtime.fitting import fit_to_robot
from .runtime.wiring import JointWiring
from .source import PolicySource


def _built_in(family: str) -> RobotSource | None:
    name = default_robot_of(family)
    return built_in_robot(name) if name in robot_names() else None


def default_robot(policy: PolicySource) -> RobotSource:
    """Returns the built-in robot that a policy names."""
    if (robot := _built_in(policy.file.robot)) is None:
        raise InputError(
            f"{policy.label} is a policy for the robot {policy.file.robot!r}, which is not "
            "built in; pass its MJCF, URDF or robot.yaml as --robot"
        )
    return robot


def shared_robot(policies: Sequence[PolicySource], robots: Sequence[RobotSource]) -> RobotSource:
    """Chooses among the policies' own robots the first, unless they are of different families.

    Then it is the largest that all can drive: the G1 can stand in for its 23-motor variant.
    """
    by_family = {robot.family: robot for robot in reversed(robots)}
    if len(by_family) == 1:
        return robots[0]
    if suited := [r for r in by_family.values() if all(is_meant_for(p, r) for p in policies)]:
        return max(suited, key=lambda robot: len(load_robot(robot).joint_names))
    first = policies[0]
    other = next(policy for policy in policies if policy.file.robot != first.file.robot)
    raise InputError(
        f"{first.label} is a policy for the robot {first.file.robot}, and {other.label} for the "
        f"robot {other.file.robot}; run them one robot at a time"
    )


def is_meant_for(policy: PolicySource, robot: RobotSource) -> bool:
    """Whether a robot is the policy's own, or a variant of it with more or fewer joints."""
    trained_on = _built_in(policy.file.robot)
    return robot.runs(policy.file.robot) or bool(trained_on and trained_on.runs(robot.family))


def can_drive(policy: PolicySource, robot: RobotSource) -> bool:
    """Whether a robot has the joints that a policy needs."""
    try:
        fit_to_robot(policy.file, load_robot(robot))
    except InputError:
        return False
    return True


def with_defaults_of(policy: PolicySource, robot: RobotSource) -> RobotSource:
    """Returns the robot with a policy's pose and gains in place of those that were inferred."""
    file = policy.file
    if not (robot.inferred and file.action):
        return robot
    model = load_robot(robot)
    with error_context(f"policy {policy.label}"):
        wiring = JointWiring(file, model)

    def by_name(values: np.ndarray) -> dict[str, float]:
        joints = np.flatnonzero(wiring.owned & ~wiring.rigid)
        return {model.joint_names[joint]: float(values[joint]) for joint in joints}

    return with_policy_defaults(
        robot,
        pose=by_name(wiring.default_pose),
        kp=by_name(wiring.kp),
        kd=by_name(wiring.kd),
        torque_limit=by_name(wiring.torque_limit) if file.torque_limit else {},
    )
