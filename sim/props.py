"""Loose objects made of simple shapes, and the table that they lie on."""

import math
from typing import Any, Literal

import mujoco
import numpy as np
from pydantic import Field, PositiveFloat

from ..files.documents import Schema, Vector3

TABLE_TOP_M = 0.48
MAX_PROPS = 12

_GEOM = mujoco.mjtGeom


class Part(Schema):
    """One simple shape of a prop."""

    shape: Literal["box", "cylinder", "ellipsoid"] = "box"
    size_m: tuple[PositiveFloat, PositiveFloat, PositiveFloat]
    """Whole lengths along x, y and z. A cylinder stands upright, and x is its diameter."""
    position_m: Vector3 = (0, 0, 0)
    """Of the middle of its underside."""
    yaw_deg: float = 0
    rgb: Vector3

    def scaled(self, factor: float, shade: float) -> "Part":
        """Returns a copy whose size is multiplied by `factor`, and its colour by `shade`."""
        return self.model_copy(
            update={
                "size_m": tuple(round(factor * length, 6) for length in self.size_m),
                "position_m": tuple(round(factor * length, 6) for length in self.position_m),
                "rgb": tuple(round(min(shade * channel, 1), 3) for channel in self.rgb),
            }
        )

    def geom(self) -> dict[str, Any]:
        """Returns the keywords of its MuJoCo geom."""
        x, y, z = (length / 2 for length in self.size_m)
        half_turn = math.radians(self.yaw_deg) / 2
        return {
            "type": getattr(_GEOM, f"mjGEOM_{self.shape.upper()}"),
            "size": (x, z, 0) if self.shape == "cylinder" else (x, y, z),
            "pos": np.add(self.position_m, (0, 0, z)),
            "quat": np.array([math.cos(half_turn), 0, 0, math.sin(half_turn)]),
            "rgba": (*self.rgb, 1),
        }


class Prop(Schema):
    """A free body. Its seven coordinates follow the robot's in `qpos`."""

    name: str
    parts: list[Part] = Field(min_length=1, max_length=32)
    mass_kg: float = Field(default=0.05, ge=0.001, le=100)
    solid: bool = True
    """Otherwise it is a mark, which hangs where it is put."""

    @property
    def body_name(self) -> str:
        """Its name in the model, which no body of a robot has."""
        return f"prop/{self.name}"


def add_props(spec: Any, props: list[Prop]) -> None:
    """Adds a free body for each prop to a MuJoCo spec."""
    for number, prop in enumerate(props):
        body = spec.worldbody.add_body(
            name=prop.body_name, pos=(2 + number, 0, 0), gravcomp=not prop.solid
        )
        body.add_freejoint()
        volumes = np.array([math.prod(part.size_m) for part in prop.parts])
        for part, share in zip(prop.parts, volumes / volumes.sum(), strict=True):
            body.add_geom(
                **part.geom(),
                mass=share * prop.mass_kg,
                contype=prop.solid,
                conaffinity=prop.solid,
                # Without rolling friction, anything round would creep for ever.
                condim=6 if part.shape == "ellipsoid" else 4,
                friction=(1, 0.01, 0.003),
                solref=(0.01, 1),
            )
