"""Terms for what the feet touch."""

import numpy as np

from ....sim.robots.joints import match_names
from .term import XYZ, Signal, TermContext, register_term


def _chosen_feet(context: TermContext, feet: list[str] | None) -> tuple[list[int], list[str]]:
    """Returns the places of some feet among the robot's, and their bodies' names."""
    names = [context.robot.body_names[foot] for foot in context.robot.feet]
    places = match_names(feet or ["*"], names, "foot")
    return places, [names[place] for place in places]


@register_term("foot_contact")
def foot_contact(
    context: TermContext, feet: list[str] | None = None, threshold_n: float = 0.0
) -> Signal:
    """1 for each foot on which more than `threshold_n` acts, and otherwise 0."""
    places, names = _chosen_feet(context, feet)
    return Signal(
        names, lambda: np.linalg.norm(context.sensors.foot_forces_n()[places], axis=1) > threshold_n
    )


@register_term("foot_force")
def foot_force(context: TermContext, feet: list[str] | None = None) -> Signal:
    """The force on each foot, in the world's frame."""
    places, names = _chosen_feet(context, feet)
    return Signal(
        [f"{name}.{axis}" for name in names for axis in XYZ],
        lambda: context.sensors.foot_forces_n()[places].ravel(),
    )
