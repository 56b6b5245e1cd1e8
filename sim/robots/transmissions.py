"""What a model's actuators do to its joints: which they drive, how hard, and what they add."""

from typing import Any

import mujoco
import numpy as np

from .ball_joints import HINGE_MARK

_ON_A_JOINT = (mujoco.mjtTrn.mjTRN_JOINT, mujoco.mjtTrn.mjTRN_JOINTINPARENT)
_FROM_OUTSIDE = (mujoco.mjtTrn.mjTRN_SITE, mujoco.mjtTrn.mjTRN_BODY, mujoco.mjtTrn.mjTRN_SO3)
_PASSES_CONTROL = (
    mujoco.mjtDyn.mjDYN_NONE,
    mujoco.mjtDyn.mjDYN_FILTER,
    mujoco.mjtDyn.mjDYN_FILTEREXACT,
)
_NO_LEVER = 1e-9


def move_rotors_to_joints(spec: Any) -> None:
    """Moves each actuator's armature and damping to its joint or tendon, so that they stay."""
    for motor in spec.actuators:
        if motor.trntype in _ON_A_JOINT:
            target = spec.joint(motor.target)
        elif motor.trntype == mujoco.mjtTrn.mjTRN_TENDON:
            target = spec.tendon(motor.target)
        else:
            continue
        if target:  # Compiling will name one that is missing.
            target.armature += motor.armature * motor.gear[0] ** 2
            target.damping += motor.damping * motor.gear[0] ** 2
            motor.armature, motor.damping = 0, np.zeros(3)


def levers_at(model: Any, data: Any, joint_pos: np.ndarray) -> np.ndarray:
    """Returns a row for each actuator, with the torque on each joint for a unit of its force.

    It overwrites `data`. The row of an actuator that is switched off, or that pushes from outside
    as a thruster does, is zero.
    """
    data.qpos[7:] = joint_pos
    for stage in mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_tendon, mujoco.mj_transmission:
        stage(model, data)
    dense = np.zeros((model.nout, model.nv))
    sparse = data.actuator_moment, data.moment_rownnz, data.moment_rowadr, data.moment_colind
    mujoco.mju_sparse2dense(dense, *sparse)
    is_off = (model.opt.disableactuator >> model.actuator_group.clip(0, 31)) & 1
    works = (is_off == 0) & ~np.isin(model.actuator_trntype, list(map(int, _FROM_OUTSIDE)))
    rows = dense[model.actuator_outadr, 6:] * works[:, None]
    return np.where(np.abs(rows) > _NO_LEVER, rows, 0)


def typical_levers(model: Any) -> np.ndarray:
    """Returns the levers with each joint in the middle of its range."""
    middle = np.where(model.jnt_limited[1:], model.jnt_range[1:].mean(axis=1), model.qpos0[7:])
    return levers_at(model, mujoco.MjData(model), middle)


def force_ranges(model: Any) -> np.ndarray:
    """Returns a row for each actuator with its lowest and highest force, which may be infinite."""
    ranges = np.where(
        model.actuator_forcelimited[:, None], model.actuator_forcerange, [-np.inf, np.inf]
    )
    clamps = not model.opt.disableflags & mujoco.mjtDisableBit.mjDSBL_CLAMPCTRL
    for motor, control in enumerate(model.actuator_ctrladr):
        is_plain_motor = (
            model.actuator_biastype[motor] == mujoco.mjtBias.mjBIAS_NONE
            and model.actuator_gaintype[motor] == mujoco.mjtGain.mjGAIN_FIXED
            and model.actuator_dyntype[motor] in list(map(int, _PASSES_CONTROL))
        )
        if is_plain_motor and clamps and model.actuator_ctrllimited[control]:
            forces = np.sort(model.actuator_ctrlrange[control] * model.actuator_gainprm[motor, 0])
            ranges[motor] = forces.clip(*ranges[motor])
    for tendon in np.flatnonzero(model.tendon_actfrclimited):
        on_it = (model.actuator_trntype == mujoco.mjtTrn.mjTRN_TENDON) & (
            model.actuator_trnid[:, 0] == tendon
        )
        # The limit is on their sum, so each gets its share.
        for side, limit in enumerate(model.tendon_actfrcrange[tendon]):
            total = ranges[on_it, side].sum()
            if abs(total) > abs(limit):
                shares = ranges[on_it, side] / total if np.isfinite(total) else 1 / on_it.sum()
                ranges[on_it, side] = limit * shares
    return ranges


def torque_ranges(model: Any) -> np.ndarray:
    """Returns a row for each joint with the lowest and highest torque of its actuators together.

    It is infinite for a joint that has no actuator, unless the joint itself states a limit.
    """
    rows, ranges = typical_levers(model), np.tile((-np.inf, np.inf), (model.njnt - 1, 1))
    forces = force_ranges(model)
    for joint in np.flatnonzero(rows.any(axis=0)):
        acting = rows[:, joint] != 0
        ranges[joint] = np.sort(rows[acting, joint, None] * forces[acting]).sum(axis=0)
    stated = np.where(
        model.jnt_actfrclimited[1:, None], model.jnt_actfrcrange[1:], [-np.inf, np.inf]
    )
    return ranges.clip(stated[:, :1], stated[:, 1:])


def torque_limits(model: Any) -> np.ndarray:
    """Returns the torque that each joint can have in both directions, or else in its only one."""
    low, high = torque_ranges(model).T
    both = np.minimum(-low, high)
    return np.where(both > 0, both, np.maximum(-low, high))


def servo_gains(model: Any) -> np.ndarray:
    """Returns rows of kp and kd from the model's servos, with NaN for a joint that has none."""
    is_servo = model.actuator_biastype == mujoco.mjtBias.mjBIAS_AFFINE
    gains = np.abs(model.actuator_biasprm[is_servo, 1:3]).T @ typical_levers(model)[is_servo] ** 2
    return np.where(gains[0] > 0, gains, np.nan)


def passive_joints(model: Any) -> np.ndarray:
    """Returns a mask of the joints that have no motor, such as the rods of a closed chain.

    A model without actuators, as a URDF is, has one at every joint that does not follow another.
    """
    if (rows := typical_levers(model)).any():
        return np.count_nonzero(rows, axis=0) == 0
    follows = (model.eq_type == mujoco.mjtEq.mjEQ_JOINT) & model.eq_active0.astype(bool)
    passive = np.isin(np.arange(1, model.njnt), model.eq_obj1id[follows])
    return passive | [HINGE_MARK in model.joint(joint).name for joint in range(1, model.njnt)]
