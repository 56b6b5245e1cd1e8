"""Terms for the slips that sim2sim scripts often make, so that a script can be copied exactly."""

import mujoco
import numpy as np

from .term import XYZ, Signal, TermContext, register_term

SLIPS = {
    "base_ang_vel_turned_twice": "turns the gyro into the base's frame, where it is already",
    "gravity_from_xyzw": "gives a quaternion with w last to a formula that takes w first",
    "gravity_from_wxyz": "gives a quaternion with w first to a formula that takes w last",
}


@register_term("base_ang_vel_turned_twice")
def base_ang_vel_turned_twice(context: TermContext) -> Signal:
    """The gyro, taken for a vector in the world's frame and turned into the base's."""
    return Signal(XYZ, lambda: context.state.base_ang_vel @ context.state.base_rotation)


def _gravity_of(context: TermContext, order: list[int]) -> Signal:
    def read() -> np.ndarray:
        rotation = np.empty(9)
        mujoco.mju_quat2Mat(rotation, context.state.base_quat_wxyz[order])
        return -rotation[6:]

    return Signal(XYZ, read)


@register_term("gravity_from_xyzw")
def gravity_from_xyzw(context: TermContext) -> Signal:
    """Gravity, with the base's x, y, z and w taken for w, x, y and z."""
    return _gravity_of(context, [1, 2, 3, 0])


@register_term("gravity_from_wxyz")
def gravity_from_wxyz(context: TermContext) -> Signal:
    """Gravity, with the base's w, x, y and z taken for x, y, z and w."""
    return _gravity_of(context, [3, 0, 1, 2])
