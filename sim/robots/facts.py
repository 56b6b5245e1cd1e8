"""What holds for every model of one family of robots."""

from typing import NamedTuple

from pydantic import PositiveFloat, field_serializer

from ...files.documents import Schema, Vector3
from .motors import Motor


class Sole(NamedTuple):
    """The underside of a foot. Heel and toe are measured forwards from the ankle."""

    heel_m: float
    toe_m: float
    width_m: float


class LegEnd(Schema):
    """The last joint of one leg. Makers share joint names, so its place tells a Go1 from a Go2."""

    joint: str
    position_m: Vector3
    """In the base's frame, with every joint at 0."""


class Facts(Schema):
    """The `facts` key of a robot file. They apply to a model that has the joint of `leg_end`.

    A model may lack some of the family's joints, so a pattern here need not match any.
    """

    title: str
    maker: str
    leg_end: LegEnd
    mass_kg: PositiveFloat
    sole: Sole
    """The mass and the sole are those of the model that policies are usually trained on."""
    motor_order: list[str | None] | None = None
    speed_limit: dict[str, PositiveFloat] = {}
    motors: dict[str, Motor] = {}
    """These three give way to the robot file's own keys of the same names."""
    also_runs: str | None = None
    """Another family whose policies run on this robot, if it has their joints."""

    @field_serializer("sole")
    def _by_name(self, sole: Sole) -> dict[str, float]:
        return sole._asdict()
