"""Replacing what was guessed about a robot with what a policy's config says."""

from collections.abc import Mapping

import numpy as np

from ...files.documents import validate
from .inference import start_height
from .joints import as_per_joint, per_joint_values
from .robot import load_robot
from .schema import Origin, RobotFile, RobotSource


def with_policy_defaults(
    source: RobotSource,
    *,
    pose: Mapping[str, float] | None = None,
    kp: Mapping[str, float] | None = None,
    kd: Mapping[str, float] | None = None,
    torque_limit: Mapping[str, float] | None = None,
) -> RobotSource:
    """The robot with its guessed values replaced by a policy's, which are given by joint name.

    What the user, the model or a built-in robot has stated stays, so such a robot is the same for
    every policy.
    """
    offered = {"stance": pose, "kp": kp, "kd": kd, "torque_limit": torque_limit}
    inferred, changes = dict(source.inferred), {}
    for key, by_joint in offered.items():
        if not (by_joint and key in inferred and inferred[key].is_guess):
            continue
        robot = load_robot(source)
        names = robot.joint_names
        values = per_joint_values(dict(by_joint), names, np.arange(0), getattr(robot, key))
        changes[key] = as_per_joint(values, names)
        inferred[key] = Origin(text="from the policy's config")
        if key == "stance" and "start_height_m" in inferred:
            height_m = max(robot.standing_height_m(values), 0)
            changes["start_height_m"], inferred["start_height_m"] = start_height(height_m)
    if not changes:
        return source
    file = validate(RobotFile, source.file.model_dump() | changes)
    return source.model_copy(update={"file": file, "inferred": inferred})
