"""Which parts of a robot touch something, and how hard."""

import math
from functools import lru_cache
from typing import Any

import mujoco
import numpy as np

from .robots import Robot
from .robots.anatomy import Posed, legs_of, welded_to


@lru_cache
def _belly_of(robot: Robot) -> frozenset[int]:
    """The trunk, and the hips that are mounted on it."""
    posed = Posed(robot.model, robot.stance)
    hips = [body for leg in legs_of(robot.model, robot.feet) for body in posed.hip_bodies(leg)]
    return frozenset([*robot.trunk, *hips])


@lru_cache
def _all_but_feet_of(robot: Robot) -> frozenset[int]:
    feet = {body for foot in robot.feet for body in welded_to(robot.model, foot)}
    return frozenset(range(1, robot.model.nbody)) - feet


class Contacts:
    """Reads the contacts that the last physics step left."""

    def __init__(self, model: Any, data: Any, robot: Robot) -> None:
        self._model, self._data, self._list = model, data, data.contact
        self._feet = {body: foot for foot, body in enumerate(robot.feet)}
        self._body_of_geom: list[int] = model.geom_bodyid.tolist()
        self._robot = robot
        bits = {body: 1 << foot for body, foot in self._feet.items()}
        self._bit_of_geom = [bits.get(body, 0) for body in self._body_of_geom]
        self.restored_forces_n: np.ndarray | None = None
        """The feet's forces from a snapshot, which holds no contacts, until the next step."""

    @property
    def feet_touching(self) -> int:
        """Bit i is set while foot i touches something."""
        bits, bit_of = 0, self._bit_of_geom
        for one, other in self._list.geom.tolist():
            bits |= bit_of[one] | bit_of[other]
        return bits

    @property
    def belly_is_on_ground(self) -> bool:
        """Whether the trunk or a hip touches the floor or the terrain."""
        return self._any_on_ground(_belly_of(self._robot))

    @property
    def more_than_feet_are_on_ground(self) -> bool:
        """Whether any part but a foot, or what is fixed to one, touches the ground."""
        return self._any_on_ground(_all_but_feet_of(self._robot))

    def _any_on_ground(self, bodies: frozenset[int]) -> bool:
        body_of = self._body_of_geom
        return any(
            (body_of[one] in bodies and not body_of[other])
            or (body_of[other] in bodies and not body_of[one])
            for one, other in self._list.geom.tolist()
        )

    def foot_forces_n(self) -> np.ndarray:
        """Returns the force on each foot in the world frame, as rows in the order of the feet."""
        if self.restored_forces_n is not None:
            return self.restored_forces_n
        forces, wrench, frames = np.zeros((len(self._feet), 3)), np.empty(6), self._list.frame
        for index, geoms in enumerate(self._list.geom.tolist()):
            for geom, sign in zip(geoms, (-1, 1), strict=True):
                if (foot := self._feet.get(self._body_of_geom[geom])) is not None:
                    mujoco.mj_contactForce(self._model, self._data, index, wrench)
                    forces[foot] += sign * wrench[:3] @ frames[index].reshape(3, 3)
        return forces

    def foot_slip_m_s(self) -> float:
        """Returns how fast the feet slide over the ground, or NaN if none presses on it.

        Each contact counts by its force, so that a foot which brushes the floor hardly counts.
        """
        data, body_of, wrench = self._data, self._body_of_geom, np.empty(6)
        cx, cy, cz = data.subtree_com[1].tolist()  # MuJoCo gives velocities at this point.
        contacts = zip(self._list.geom.tolist(), self._list.pos.tolist(), strict=True)
        weighted, total_n = 0.0, 0.0
        for index, (geoms, (x, y, z)) in enumerate(contacts):
            ground, body = sorted(body_of[geom] for geom in geoms)
            if ground == 0 and body in self._feet:
                mujoco.mj_contactForce(self._model, data, index, wrench)
                wx, wy, wz, vx, vy, _ = data.cvel[body].tolist()
                x, y, z, force_n = x - cx, y - cy, z - cz, wrench.item(0)
                weighted += force_n * math.hypot(vx + wy * z - wz * y, vy + wz * x - wx * z)
                total_n += force_n
        return weighted / total_n if total_n else math.nan
