"""Choosing the one robot on which the policies of a command run."""

from collections.abc import Sequence

import numpy as np

from ..files.documents import validate
from ..files.errors import InputError, error_context
from ..sim.robots import RobotSource, built_in_robot, default_robot_of, load_robot, robot_names
from ..sim.robots.inference import start_height
from ..sim.robots.joints import as_per_joint
from ..sim.robots.schema import Origin, RobotFile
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
    """Chooses among the policies' robots the first, unless they are of different families.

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


def with_defaults_of(
    policy: PolicySource, source: RobotSource, others: Sequence[PolicySource] = ()
) -> RobotSource:
    """Returns the robot with a policy's pose, gains and limits in place of those that were guessed.

    What the user, the model or a built-in robot has stated stays the same for every policy.
    A guessed torque limit is high enough for those that the `others` state.
    """
    if not (source.inferred and policy.file.action):
        return source
    robot, inferred, changes = load_robot(source), dict(source.inferred), {}
    with error_context(f"policy {policy.label}"):
        wiring = JointWiring(policy.file, robot)
    offered = {"stance": wiring.default_pose, "kp": wiring.kp, "kd": wiring.kd}
    if policy.file.torque_limit:
        offered["torque_limit"] = wiring.torque_limit
        for other in others:
            if other.file.action and other.file.torque_limit:
                with error_context(f"policy {other.label}"):
                    limit_nm = JointWiring(other.file, robot).torque_limit
                offered["torque_limit"] = np.maximum(offered["torque_limit"], limit_nm)
    for key in (key for key in offered if key in inferred and inferred[key].is_guess):
        values = np.where(wiring.owned & ~wiring.rigid, offered[key], getattr(robot, key))
        changes[key] = as_per_joint(values, robot.joint_names)
        inferred[key] = Origin(text="from the policy's config")
        if key == "stance" and "start_height_m" in inferred:
            height_m = max(
                robot.standing_height_m(values), -source.file.landmarks.trunk_position_m[2]
            )
            changes["start_height_m"], inferred["start_height_m"] = start_height(height_m)
    file = validate(RobotFile, source.file.model_dump() | changes)
    return source.model_copy(update={"file": file, "inferred": inferred})
