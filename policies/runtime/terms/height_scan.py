"""The height scan: how far the ground lies below the robot, on a grid that turns with it."""

import math
from functools import cached_property
from typing import Any, Literal, Self

import mujoco
import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat, model_validator

from ....files.documents import Schema, validate
from ....sim.robots import Robot
from ....sim.rotations import heading_of
from ...schema import PolicyFile
from .term import Signal, TermContext, register_term

MAX_POINTS = 20_000


class ScanGrid(Schema):
    """The `params` of a height scan. The defaults are legged_gym's."""

    size_m: tuple[NonNegativeFloat, NonNegativeFloat] = (1.6, 1.0)
    spacing_m: PositiveFloat = 0.1
    centre_m: tuple[float, float] = (0, 0)
    order: Literal["y_fastest", "x_fastest"] = "y_fastest"
    offset_m: float = 0.5
    """It is subtracted from each height."""
    body: str | None = None
    """The body that the grid follows. Default: the base."""

    @model_validator(mode="after")
    def _few_enough_points(self) -> Self:
        if math.prod(size_m / self.spacing_m + 1 for size_m in self.size_m) > MAX_POINTS:
            raise ValueError(f"the grid has more than the limit of {MAX_POINTS:,} points")
        return self

    @cached_property
    def points_m(self) -> np.ndarray:
        """Rows of forward and left, from the body's origin, in the network's order."""
        x, y = (
            centre_m - size_m / 2 + self.spacing_m * np.arange(int(size_m / self.spacing_m + 1.001))
            for size_m, centre_m in zip(self.size_m, self.centre_m, strict=True)
        )
        grids = np.meshgrid(x, y, indexing="ij" if self.order == "y_fastest" else "xy")
        return np.stack(grids, axis=-1).reshape(-1, 2)

    def points_world_m(self, position_m: np.ndarray, quat_wxyz: np.ndarray) -> np.ndarray:
        """Returns rows of world x and y, for a pose of the body. Only its heading counts."""
        heading = heading_of(quat_wxyz.tolist())
        cos, sin = math.cos(heading), math.sin(heading)
        return position_m[:2] + self.points_m @ np.array([[cos, sin], [-sin, cos]])


@register_term("height_scan")
def height_scan(context: TermContext, **params: Any) -> Signal:
    """The body's height above the ground at each point of a grid, minus an offset."""
    grid = validate(ScanGrid, params)
    body_id = context.robot.body_id(grid.body) if grid.body else None

    def read() -> np.ndarray:
        position_m, quat = context.state.base_pos_world, context.state.base_quat_wxyz
        if body_id:
            data = context.kinematics()
            position_m, quat = data.xpos[body_id], data.xquat[body_id]
        ground_m = context.sensors.ground_heights_m(grid.points_world_m(position_m, quat))
        return position_m[2] - grid.offset_m - ground_m

    return Signal([f"x{x:+g}_y{y:+g}" for x, y in grid.points_m.round(4) + 0.0], read)


def scan_points_m(file: PolicyFile, robot: Robot, qpos: np.ndarray) -> np.ndarray | None:
    """Returns the world x and y of a policy's height scan in a pose, or None if it has no scan."""
    term = next((term for term in file.all_terms if term.term == "height_scan"), None)
    if term is None:
        return None
    grid = validate(ScanGrid, term.arguments)
    if grid.body is None:
        return grid.points_world_m(qpos[:3], qpos[3:7])
    data, body_id = mujoco.MjData(robot.model), robot.body_id(grid.body)
    data.qpos = qpos[: robot.model.nq]
    mujoco.mj_kinematics(robot.model, data)
    return grid.points_world_m(data.xpos[body_id], data.xquat[body_id])
