"""The friction between feet and ground: what a model gives it, and changing it.

MuJoCo takes the larger friction of two geoms, unless one has the higher priority or they are a
pair. So a foot's own friction decides only once it outranks the floor.
"""

import math
from typing import Any

import mujoco
import numpy as np

from .robots import Robot

_DEEP_M = 100.0


def _floor_contacts(model: Any) -> dict[int, Any]:
    """Returns a contact for each geom that can touch the floor, with MuJoCo's mixed settings."""
    data, floor = mujoco.MjData(model), model.geom("floor").id
    data.qpos[2] = -_DEEP_M
    mujoco.mj_kinematics(model, data)
    mujoco.mj_collision(model, data)
    return {int(sum(each.geom)) - floor: each for each in data.contact if floor in each.geom}


def _on_feet(model: Any, robot: Robot) -> np.ndarray:
    return np.isin(model.geom_bodyid, robot.feet)


def highest_foot_friction(model: Any, robot: Robot) -> float:
    """Returns the highest sliding friction between a foot and the floor."""
    on_feet = _on_feet(model, robot)
    contacts = [contact for geom, contact in _floor_contacts(model).items() if on_feet[geom]]
    return max((float(contact.friction[0]) for contact in contacts), default=math.inf)


def outrank_ground(model: Any, robot: Robot) -> None:
    """Makes the feet, and any geom that is paired with the floor, decide their contacts alone.

    Each takes the settings of its contact with the floor, so it meets terrain in the same way.
    """
    floor, paired = model.geom("floor").id, np.r_[model.pair_geom1, model.pair_geom2]
    rank = model.geom_priority[floor] + 1
    on_feet = _on_feet(model, robot)
    if not (model.npair or (model.geom_priority[on_feet] < rank).any()):
        return
    for geom, contact in _floor_contacts(model).items():
        if on_feet[geom] or (geom in paired and _floor_pairs(model, [geom]).any()):
            model.geom_condim[geom] = contact.dim
            model.geom_friction[geom] = contact.friction[[0, 2, 3]]
            model.geom_solref[geom], model.geom_solimp[geom] = contact.solref, contact.solimp
            model.geom_priority[geom] = max(model.geom_priority[geom], rank)


def _floor_pairs(model: Any, geoms: Any) -> np.ndarray:
    ends = np.c_[model.pair_geom1, model.pair_geom2]
    return (ends == model.geom("floor").id).any(axis=1) & np.isin(ends, geoms).any(axis=1)


def change_foot_friction(
    model: Any, robot: Robot, *, to: float | None = None, factor: float = 1
) -> None:
    """Sets the feet's sliding friction on any ground, or multiplies it."""
    outrank_ground(model, robot)
    feet = np.flatnonzero(_on_feet(model, robot))
    for values, rows in (
        (model.geom_friction[:, :1], feet),
        (model.pair_friction[:, :2], _floor_pairs(model, feet)),
    ):
        values[rows] = values[rows] * factor if to is None else to
