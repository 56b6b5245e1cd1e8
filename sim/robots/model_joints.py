"""What a compiled model says about its joints and their actuators."""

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
        if model.jnt_type[joint] == kinds.mjJNT_BALL:
            raise InputError(
                f"it has a ball joint, in {bodies[joint]}, and Surefoot simulates only hinges and "
                "slides; replace that joint with two or three hinges"
            )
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


def _joint_actuators(model: Any) -> list[Any]:
    on_joints = np.flatnonzero(model.actuator_trntype == mujoco.mjtTrn.mjTRN_JOINT)
    return [model.actuator(i) for i in on_joints]


def torque_limits(model: Any) -> np.ndarray:
    """The tightest limit that each joint or its actuator states, or inf."""
    limits = np.where(model.jnt_actfrclimited, model.jnt_actfrcrange[:, 1], np.inf)
    for actuator in _joint_actuators(model):
        caps = [actuator.forcerange[1]] if actuator.forcelimited[0] else []
        if actuator.ctrllimited[0] and actuator.biastype[0] == mujoco.mjtBias.mjBIAS_NONE:
            caps.append(actuator.ctrlrange[1] * actuator.gainprm[0])
        cap = min(caps, default=np.inf) * abs(actuator.gear.flat[0])
        limits[actuator.trnid[0]] = min(limits[actuator.trnid[0]], cap)
    return limits[1:]


def servo_gains(model: Any) -> np.ndarray:
    """Rows of kp and kd from the model's position actuators, with NaN for the other joints."""
    gains = np.full((2, model.njnt), np.nan)
    for actuator in _joint_actuators(model):
        if actuator.biastype[0] == mujoco.mjtBias.mjBIAS_AFFINE and actuator.biasprm[1] < 0:
            gains[:, actuator.trnid[0]] = np.abs(actuator.biasprm[1:3]) * actuator.gear.flat[0] ** 2
    return gains[:, 1:]


def passive_joints(model: Any) -> np.ndarray:
    """A mask of the joints that have no motor, such as the rods of a closed chain.

    A model without actuators, or with some that act through tendons, has none that can be told.
    """
    actuators = _joint_actuators(model)
    if not actuators or len(actuators) < len(model.actuator_trntype):
        return np.zeros(model.njnt - 1, bool)
    return ~np.isin(np.arange(1, model.njnt), [actuator.trnid[0] for actuator in actuators])


def joined_bodies(model: Any) -> np.ndarray:
    """A row for each active constraint that joins two bodies, with their ids. The world is 0."""
    kinds = [int(mujoco.mjtEq.mjEQ_CONNECT), int(mujoco.mjtEq.mjEQ_WELD)]
    joins = np.isin(model.eq_type, kinds) & model.eq_active0.astype(bool)
    ends = np.c_[model.eq_obj1id, model.eq_obj2id][joins]
    by_site = model.eq_objtype[joins] == int(mujoco.mjtObj.mjOBJ_SITE)
    ends[by_site] = model.site_bodyid[ends[by_site]]
    return ends
