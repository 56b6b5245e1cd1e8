"""The contact settings that a trainer gave the robot's geoms, written over a compiled model."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, NonNegativeFloat

from ..files.documents import Schema
from .foot_friction import change_foot_friction, outrank_ground
from .robots import Robot
from .robots.joints import matches
from .terrain import Floor

_Int32 = Annotated[int, Field(ge=0, lt=2**31)]


class GeomContact(Schema):
    """MuJoCo's attributes of a geom. None, or the end of a short list, leaves the model's value."""

    contype: _Int32 | None = None
    conaffinity: _Int32 | None = None
    condim: Literal[1, 3, 4, 6] | None = None
    priority: _Int32 | None = None
    friction: list[NonNegativeFloat] | None = Field(default=None, max_length=3)
    solref: list[float] | None = Field(default=None, max_length=2)
    solimp: list[float] | None = Field(default=None, max_length=5)
    margin: NonNegativeFloat | None = None
    gap: NonNegativeFloat | None = None


def geoms_of(model: Any, robot: Robot) -> tuple[np.ndarray, list[str]]:
    """Returns the ids and the names of the robot's geoms in a model."""
    geoms = np.flatnonzero(model.body_rootid[model.geom_bodyid] == robot.base)
    return geoms, [model.geom(geom).name for geom in geoms]


def apply_collisions(
    model: Any, robot: Robot, collisions: Mapping[str, GeomContact], floor: Floor
) -> None:
    """Applies settings by geom name pattern. A stated or measured friction still holds."""
    geoms, names = geoms_of(model, robot)
    for pattern, contact in collisions.items():
        chosen = geoms[matches(pattern, names, "geom")]
        for key, value in contact.model_dump(exclude_none=True).items():
            place = (chosen, slice(len(value))) if isinstance(value, list) else chosen
            getattr(model, f"geom_{key}")[place] = value
    # MuJoCo's broad phase reads these summaries of each body's geoms.
    bodies = model.geom_bodyid[geoms]
    np.bitwise_or.at(model.body_contype, bodies, model.geom_contype[geoms])
    np.bitwise_or.at(model.body_conaffinity, bodies, model.geom_conaffinity[geoms])
    np.maximum.at(model.body_margin, bodies, (model.geom_margin + model.geom_gap)[geoms])
    if friction := floor.friction or (robot.file.measured and robot.file.measured.foot_friction):
        change_foot_friction(model, robot, to=friction)
    elif floor.boxes:
        outrank_ground(model, robot)
