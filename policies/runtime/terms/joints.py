"""Terms with a value for each joint."""

import numpy as np

from ....files.errors import InputError
from .term import Signal, TermContext, register_term


@register_term("joint_pos")
def joint_pos(context: TermContext) -> Signal:
    """The joint angles."""
    return context.per_joint(lambda: context.state.joint_pos)


@register_term("joint_pos_rel")
def joint_pos_rel(context: TermContext) -> Signal:
    """The joint angles minus the default pose."""
    default_pose = context.wiring.default_pose
    return context.per_joint(lambda: context.state.joint_pos - default_pose)


@register_term("joint_pos_in_range")
def joint_pos_in_range(context: TermContext) -> Signal:
    """The joint angles, from -1 at a joint's lower limit to 1 at its upper one."""
    if not np.isfinite(context.robot.joint_range).all():
        raise InputError(f"every joint needs limits, and some of {context.robot.name}'s have none")
    low, high = context.robot.joint_range.T
    return context.per_joint(lambda: (2 * context.state.joint_pos - low - high) / (high - low))


@register_term("joint_vel")
def joint_vel(context: TermContext) -> Signal:
    """The joint speeds."""
    return context.per_joint(lambda: context.state.joint_vel)


@register_term("joint_torque")
def joint_torque(context: TermContext) -> Signal:
    """The torque that each motor gave on the last physics step."""
    return context.per_joint(lambda: context.sensors.joint_torque_nm())


@register_term("last_action")
def last_action(context: TermContext) -> Signal:
    """The network's previous output, and zeros after a reset."""
    return Signal(context.robot.joint_names, lambda: context.last_action, context.wiring.driven)


@register_term("last_target")
def last_target(context: TermContext) -> Signal:
    """The joint targets of the previous output, minus the default pose."""
    wiring = context.wiring

    def read() -> np.ndarray:
        return context.action_offset + wiring.scale * context.last_action - wiring.default_pose

    return Signal(context.robot.joint_names, read, wiring.driven)


@register_term("held_pose")
def held_pose(context: TermContext) -> Signal:
    """The angles at which the policy or the task holds the joints that are not driven."""
    wiring = context.wiring
    by_policy = wiring.held & wiring.owned

    def read() -> np.ndarray:
        goal = context.goal
        held = by_policy if goal.taken is None else by_policy & ~goal.taken
        return np.where(held, wiring.hold_pose, goal.hold_pose)

    return context.per_joint(read)
