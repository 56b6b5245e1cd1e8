"""How the robot of one seed differs from its model.

Every policy on a seed meets the same robot, and a snapshot has nothing to store.
"""

from typing import Any, NamedTuple

import numpy as np

from .conditions import Conditions
from .foot_friction import change_foot_friction
from .random_numbers import uniform_draws
from .robots import Robot

# The largest factors and offset at a scale of 1. A factor and its inverse are equally likely.
MASS_FACTOR = 1.1
FRICTION_FACTOR = 2.0
GAIN_FACTOR = 1.1
STRENGTH_FACTOR = 1.1
CENTRE_OF_MASS_SHARE = 0.04
"""Of the robot's standing height, along each axis of the chest."""


class ModelErrors(NamedTuple):
    """How one seed's robot differs from its model. All but the centre of mass are factors."""

    body_mass: np.ndarray
    centre_of_mass_m: np.ndarray
    friction: float
    kp: np.ndarray
    kd: np.ndarray
    strength: np.ndarray

    @staticmethod
    def draw(robot: Robot, conditions: Conditions, seed: int) -> "ModelErrors":
        """Draws the errors of a seed. With nothing switched on, every factor is exactly 1,
        apart from a strength that was measured."""
        joints, bodies = len(robot.joint_names), len(robot.body_names)
        sizes = [bodies, 3, 1, joints, joints, joints]
        draws = conditions.randomize * uniform_draws(seed, "model", (sum(sizes),))
        mass, centre, friction, kp, kd, strength = np.split(draws, np.cumsum(sizes[:-1]))
        measured = robot.measured_drives(conditions.motors)
        return ModelErrors(
            body_mass=MASS_FACTOR**mass,
            centre_of_mass_m=CENTRE_OF_MASS_SHARE * robot.file.trunk_height_m * centre,
            friction=FRICTION_FACTOR ** friction.item(),
            kp=GAIN_FACTOR**kp,
            kd=GAIN_FACTOR**kd,
            strength=conditions.motor_strength * measured.strength * STRENGTH_FACTOR**strength,
        )

    def apply_to_bodies(self, model: Any, robot: Robot) -> None:
        """Writes the errors of mass and friction into a model. Motors apply their own."""
        bodies = slice(len(self.body_mass))
        model.body_mass[bodies] *= self.body_mass
        model.body_inertia[bodies] *= self.body_mass[:, None]
        chest = robot.body_id(robot.landmarks["chest"])
        model.body_ipos[chest] += self.centre_of_mass_m
        model.body_sameframe[chest] = 0  # MuJoCo's shortcut for an inertia that has no offset.
        # The collision tree lies in the frame of the centre of mass.
        tree = slice(model.body_bvhadr[chest], model.body_bvhadr[chest] + model.body_bvhnum[chest])
        model.bvh_aabb[tree, 3:] += np.linalg.norm(self.centre_of_mass_m)
        model.geom_sameframe[model.geom_bodyid == chest] = 0
        change_foot_friction(model, robot, factor=self.friction)
