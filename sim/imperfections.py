"""How a simulated robot is made to differ from its ideal model, as a real one does.

Everything is drawn from the run's seed and never from a running generator, so every policy on a
seed meets the same robot and the same noise, and a snapshot has nothing to store.
"""

from functools import lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic import ConfigDict, Field

from ..files.documents import Schema
from .robots import Robot

# The largest factors and offset at a scale of 1. A factor and its inverse are equally likely.
MASS_FACTOR = 1.1
FRICTION_FACTOR = 2.0
GAIN_FACTOR = 1.1
STRENGTH_FACTOR = 1.1
CENTRE_OF_MASS_SHARE = 0.04
"""Of the robot's standing height, along each axis of the chest."""

Stream = Literal["model", "offsets", "noise", "scan"]
_STREAMS: tuple[Stream, ...] = ("model", "offsets", "noise", "scan")


class Imperfections(Schema):
    """The defaults give the ideal robot."""

    motors: Literal["ideal", "real"] = "ideal"
    """Real motors have friction, and lose torque with speed."""
    noise: float = Field(default=0, ge=0, le=10)
    """Scales the sensors' noise and offsets. At 1 they are what stock tasks train with."""
    sensor_delay_ms: float = Field(default=0, ge=0, le=1000)
    randomize: float = Field(default=0, ge=0, le=10)
    """Scales the errors in mass, centre of mass, friction, gains and motor strength."""
    motor_strength: float = Field(default=1, gt=0, le=10)
    """Multiplies every motor's torque and its limit."""

    def describe(self) -> list[str]:
        """Returns a phrase for each imperfection that is switched on."""
        phrases = {
            "real motors": self.motors == "real",
            f"noise {self.noise:g}": self.noise,
            f"{self.sensor_delay_ms:g} ms sensor delay": self.sensor_delay_ms,
            f"randomize {self.randomize:g}": self.randomize,
            f"motors at {self.motor_strength:.0%}": self.motor_strength != 1,
        }
        return [phrase for phrase, is_on in phrases.items() if is_on]


class ImperfectionOptions(Schema):
    """The same settings under the names of their flags, which every command shares."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    motors: Literal["ideal", "real"] = "ideal"
    """Real motors have friction, and lose torque with speed."""
    noise: float = Field(default=0, ge=0, le=10)
    """Sensor noise, encoder offsets and gyro bias. 1 is what stock tasks train with."""
    sensor_delay: float = Field(default=0, ge=0, le=1000)
    """How old the readings are when the policy gets them, in ms."""
    randomize: float = Field(default=0, ge=0, le=10)
    """Errors in mass, centre of mass, friction, gains and motor strength. 1 is a usual amount."""

    @property
    def imperfections(self) -> Imperfections:
        """What the flags ask for."""
        return Imperfections(
            motors=self.motors,
            noise=self.noise,
            sensor_delay_ms=self.sensor_delay,
            randomize=self.randomize,
        )


@lru_cache(maxsize=16)
def uniform_draws(seed: int, stream: Stream, shape: tuple[int, ...], block: int = 0) -> np.ndarray:
    """Returns numbers between -1 and 1 that depend on the arguments alone."""
    generator = np.random.default_rng([seed, _STREAMS.index(stream), block])
    draws = generator.uniform(-1, 1, shape)
    draws.flags.writeable = False
    return draws


class ModelErrors(NamedTuple):
    """How one seed's robot differs from its model. All but the centre of mass are factors."""

    body_mass: np.ndarray
    centre_of_mass_m: np.ndarray
    friction: float
    kp: np.ndarray
    kd: np.ndarray
    strength: np.ndarray

    @staticmethod
    def draw(robot: Robot, imperfections: Imperfections, seed: int) -> "ModelErrors":
        """Draws the errors of a seed. With nothing switched on, every factor is exactly 1."""
        joints, bodies = len(robot.joint_names), len(robot.body_names)
        sizes = [bodies, 3, 1, joints, joints, joints]
        draws = imperfections.randomize * uniform_draws(seed, "model", (sum(sizes),))
        mass, centre, friction, kp, kd, strength = np.split(draws, np.cumsum(sizes[:-1]))
        return ModelErrors(
            body_mass=MASS_FACTOR**mass,
            centre_of_mass_m=CENTRE_OF_MASS_SHARE * robot.file.start_height_m * centre,
            friction=FRICTION_FACTOR ** friction.item(),
            kp=GAIN_FACTOR**kp,
            kd=GAIN_FACTOR**kd,
            strength=imperfections.motor_strength * STRENGTH_FACTOR**strength,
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
        model.geom_friction[np.isin(model.geom_bodyid, robot.feet), 0] *= self.friction
