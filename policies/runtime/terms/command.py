"""Terms for what the policy is asked to do."""

import math
from typing import Annotated

from pydantic import Field

from ....files.errors import InputError
from ....sim.rotations import heading_of, wrap_angle
from .term import Signal, TermContext, register_term


@register_term("command")
def command(context: TermContext) -> Signal:
    """The commanded velocity: forward, left and turn."""
    return Signal(("vx", "vy", "wz"), lambda: context.goal.velocity)


@register_term("walking")
def walking(context: TermContext) -> Signal:
    """0 while the command means "stand", and otherwise 1."""
    return Signal(("flag",), lambda: (not context.is_standing,))


@register_term("heading_error")
def heading_error(context: TermContext) -> Signal:
    """The sine and cosine of the heading minus the wanted heading.

    A waypoint sets the wanted heading. Without one, the commanded turn rate moves it.
    """

    def read() -> tuple[float, float]:
        heading = heading_of(context.state.base_quat_wxyz.tolist())
        if context.was_standing:
            context.wanted_heading_rad = heading
        elif waypoint := context.goal.waypoint:
            context.wanted_heading_rad = heading + waypoint.yaw_error_rad
        else:
            context.wanted_heading_rad += context.goal.velocity[2] * context.file.period_s
        error = wrap_angle(heading - context.wanted_heading_rad)
        return math.sin(error), math.cos(error)

    return Signal(("sin", "cos"), read)


@register_term("constant")
def constant(_context: TermContext) -> Signal:
    """A 1, which the observation multiplies by each number of the term's `value`."""
    return Signal(("one",), lambda: (1.0,))


@register_term("unexplained")
def unexplained(context: TermContext, size: Annotated[int, Field(ge=1, le=100_000)] = 1) -> Signal:
    """Zeros, for inputs of a draft whose meaning is not known."""
    if not context.file.draft:
        raise InputError("put the right term in its place; only a draft can have this one")
    return Signal([str(place) for place in range(size)], lambda: [0.0] * size)
