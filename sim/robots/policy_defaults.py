"""Replacing what was guessed about a robot with what a policy's config says."""

from collections.abc import Mapping

import numpy as np

from ...files.documents import validate
from .inference import GUESSED, start_height
from .joints import as_per_joint, per_joint_values
from .robot import load_robot
from .schema import RobotFile, RobotSource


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
    offered = {"stance": pose, "kp": kp, "kd": kd}
    taken = {
        k: v for k, v in offered.items() if v and source.inferred.get(k, "").startswith(GUESSED)
    }
    if torque_limit and source.inferred.get("torque_limit", "").startswith("none"):
        taken["torque_limit"] = torque_limit
    if not taken:
        return source
    robot = load_robot(source)
    names, inferred, changes = robot.joint_names, dict(source.inferred), {}
    for key, by_joint in taken.items():
        values = per_joint_values(dict(by_joint), names, np.arange(0), getattr(robot, key))
        changes[key], inferred[key] = as_per_joint(values, names), "from the policy's config"
        if key == "stance" and "start_height_m" in inferred:
            height_m = max(robot.standing_height_m(values), 0)
            changes["start_height_m"], inferred["start_height_m"] = start_height(height_m)
    file = validate(RobotFile, source.file.model_dump(exclude_defaults=True) | changes)
    return RobotSource(file=file, own=source.own, inferred=inferred, warnings=source.warnings)
