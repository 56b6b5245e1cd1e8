"""What a person can do to a running episode. Recordings keep these, so replays are exact."""

from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeFloat

from ..files.documents import Schema, Vector3
from .imperfections import Imperfections
from .pushes import Push
from .terrain import Floor


class Drive(Schema):
    """Follow this velocity instead of the task's goal."""

    kind: Literal["drive"] = "drive"
    velocity: Vector3


class AddPush(Schema):
    """Add a push to those that are coming."""

    kind: Literal["shove"] = "shove"
    push: Push


class ScalePush(Schema):
    """Change the strength of a push that has not begun. A factor of 0 removes it."""

    kind: Literal["scale_push"] = "scale_push"
    key: str
    """The push's id."""
    factor: NonNegativeFloat


class Swap(Schema):
    """Hand the robot to another policy, without a reset."""

    kind: Literal["swap"] = "swap"
    policy: dict[str, Any]


class SetFloor(Schema):
    """Change the floor under the robot."""

    kind: Literal["floor"] = "floor"
    floor: Floor


class SetDelay(Schema):
    """Change how late the joint targets reach the motors."""

    kind: Literal["delay"] = "delay"
    delay_s: float = Field(ge=0, le=1)


class SetImperfections(Schema):
    """Change the robot's motors, noise, sensor delay and model errors."""

    kind: Literal["imperfections"] = "imperfections"
    imperfections: Imperfections


class StandUp(Schema):
    """Put the robot back on its feet, and reset its policy."""

    kind: Literal["stand_up"] = "stand_up"
    at_origin: bool = False


Event = Annotated[
    Drive | AddPush | ScalePush | Swap | SetFloor | SetDelay | SetImperfections | StandUp,
    Field(discriminator="kind"),
]
