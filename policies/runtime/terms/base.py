"""Terms for the attitude and velocity of the robot's base."""

import math

import mujoco
import numpy as np

from ....sim.rotations import heading_of
from .term import XYZ, Signal, TermContext, register_term


@register_term("base_ang_vel")
def base_ang_vel(context: TermContext, body: str | None = None) -> Signal:
    """The angular velocity of the base, or of `body`, in its own frame."""
    if body is None:
        return Signal(XYZ, lambda: context.state.base_ang_vel)
    model, body_id = context.robot.model, context.robot.body_id(body)

    def read() -> np.ndarray:
        state, data = context.state, context.kinematics()
        data.qvel = np.concatenate([state.base_lin_vel_world, state.base_ang_vel, state.joint_vel])
        mujoco.mj_comPos(model, data)
        mujoco.mj_comVel(model, data)
        return data.cvel[body_id, :3] @ data.xmat[body_id].reshape(3, 3)

    return Signal(XYZ, read)


@register_term("base_ang_vel_world")
def base_ang_vel_world(context: TermContext) -> Signal:
    """The base's angular velocity in the world's frame."""
    return Signal(XYZ, lambda: context.state.base_rotation @ context.state.base_ang_vel)


@register_term("base_lin_vel")
def base_lin_vel(context: TermContext) -> Signal:
    """The velocity of the base's origin, in the base's frame."""
    return Signal(XYZ, lambda: context.state.base_lin_vel_world @ context.state.base_rotation)


@register_term("base_lin_vel_world")
def base_lin_vel_world(context: TermContext) -> Signal:
    """The velocity of the base's origin, in the world's frame."""
    return Signal(XYZ, lambda: context.state.base_lin_vel_world)


@register_term("imu_lin_vel")
def imu_lin_vel(context: TermContext) -> Signal:
    """The velocity of the IMU, in the base's frame."""
    return _velocity_at(context, np.array(context.robot.file.landmarks.imu_position_m))


@register_term("base_com_lin_vel")
def base_com_lin_vel(context: TermContext) -> Signal:
    """The velocity of the base's centre of mass, in the base's frame."""
    return _velocity_at(context, context.robot.model.body_ipos[context.robot.base])


def _velocity_at(context: TermContext, point_m: np.ndarray) -> Signal:
    at_origin, lever = base_lin_vel(context).read, np.cross(np.eye(3), point_m)
    return Signal(XYZ, lambda: at_origin() + context.state.base_ang_vel @ lever)


@register_term("gravity")
def gravity(context: TermContext, body: str | None = None) -> Signal:
    """The world's down in the frame of the base, or of `body`."""
    if body is None:
        return Signal(XYZ, lambda: context.state.gravity)
    body_id = context.robot.body_id(body)
    return Signal(XYZ, lambda: -context.kinematics().xmat[body_id, 6:])


@register_term("roll_pitch")
def roll_pitch(context: TermContext) -> Signal:
    """The base's roll and pitch."""

    def read() -> tuple[float, float]:
        x, y, z = context.state.gravity
        return math.atan2(-y, -z), math.asin(min(max(x, -1), 1))

    return Signal(("roll", "pitch"), read)


@register_term("yaw")
def yaw(context: TermContext) -> Signal:
    """The base's heading in the world, from −π to π: the Euler angle after roll and pitch."""
    return Signal(("yaw",), lambda: (heading_of(context.state.base_quat_wxyz.tolist()),))


@register_term("imu_acc")
def imu_acc(context: TermContext) -> Signal:
    """What the accelerometer felt on the last physics step: about (0, 0, 9.81) at rest."""
    return Signal(XYZ, lambda: context.sensors.imu_acceleration_m_s2())


@register_term("base_quat")
def base_quat(context: TermContext) -> Signal:
    """The base's orientation in the world, as a quaternion with w first."""
    return Signal(("w", *XYZ), lambda: context.state.base_quat_wxyz)


@register_term("base_height")
def base_height(context: TermContext) -> Signal:
    """The world z of the base's origin."""
    return Signal(("z",), lambda: context.state.base_pos_world[2:])
