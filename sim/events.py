"""What a person can do to a running episode. Recordings keep these, so replays are exact."""

from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeFloat, field_validator

from ..files.documents import Schema, Vector3
from .conditions import Conditions
from .pushes import Push
from .terrain import Floor


class Drive(Schema):
    """Follow this velocity instead of the task's goal."""

    kind: Literal["drive"] = "drive"
    velocity: Vector3


class AddPush(Schema):
    """Add a push to those that are pending."""

    kind: Literal["push"] = "push"
    push: Push


class ScalePush(Schema):
    """Change the strength of a push that has not started. A factor of 0 removes it."""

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


class SetConditions(Schema):
    """Change some fields of the `Conditions`. Friction is the floor's, so `SetFloor` changes it."""

    kind: Literal["conditions"] = "conditions"
    changes: dict[str, Any]

    @field_validator("changes")
    @classmethod
    def _are_conditions(cls, changes: dict[str, Any]) -> dict[str, Any]:
        if "friction" in changes:
            raise ValueError("friction changes with the floor")
        return Conditions.model_validate(changes).model_dump(include=set(changes))


class StandUp(Schema):
    """Put the robot back on its feet, and reset its policy."""

    kind: Literal["stand_up"] = "stand_up"
    at_origin: bool = False


Event = Annotated[
    Drive | AddPush | ScalePush | Swap | SetFloor | SetConditions | StandUp,
    Field(discriminator="kind"),
]
