"""What a compiled model says about its joints."""

from typing import Any

import mujoco
import numpy as np

from ...files.errors import InputError


def joint_names_of(model: Any) -> list[str]:
    """The names of the joints after the free one. A model that cannot be driven is refused."""
    kinds = mujoco.mjtJoint
    names = [model.joint(i).name for i in range(model.njnt)]
    bodies = [model.body(body).name or "a body without a name" for body in model.jnt_bodyid]
    for joint in range(1, model.njnt):
        if model.jnt_type[joint] == kinds.mjJNT_FREE:
            raise InputError(
                f"{bodies[joint]} has a free joint, and only the robot's base may; remove that "
                "body, or name the robot's top body as `root` in a robot.yaml"
            )
    if not model.njnt or model.jnt_type[0] != kinds.mjJNT_FREE:
        raise InputError(
            "its base has no free joint, so it is fixed or moves only in a plane; give the base "
            "a <freejoint/> in place of any joints that it has"
        )
    if model.njnt == 1:
        raise InputError("it has no hinges or slides, so there is nothing for a policy to move")
    if not all(names[1:]):
        body = bodies[names.index("", 1)]
        raise InputError(f"the joint in {body} has no name; policies find joints by name")
    return names[1:]


def joint_ranges(model: Any) -> np.ndarray:
    """A row for each joint with its lowest and highest position, infinite if it has no limits."""
    return np.where(model.jnt_limited[1:, None], model.jnt_range[1:], [-np.inf, np.inf])


def joined_bodies(model: Any) -> np.ndarray:
    """A row for each active constraint that joins two bodies, with their ids. The world is 0."""
    kinds = [int(mujoco.mjtEq.mjEQ_CONNECT), int(mujoco.mjtEq.mjEQ_WELD)]
    joins = np.isin(model.eq_type, kinds) & model.eq_active0.astype(bool)
    ends = np.c_[model.eq_obj1id, model.eq_obj2id][joins]
    by_site = model.eq_objtype[joins] == int(mujoco.mjtObj.mjOBJ_SITE)
    ends[by_site] = model.site_bodyid[ends[by_site]]
    return ends
