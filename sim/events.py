"""What a person can do to a running episode. Recordings keep these, so replays are exact."""

from typing import Annotated, Any, Literal, get_args

from pydantic import Field, NonNegativeFloat, field_validator

from ..files.documents import Schema, Vector3
from .conditions import Conditions
from .pushes import Push
from .terrain import Floor

# fmt: off
Button = Literal[
    "R1", "L1", "start", "select", "R2", "L2", "F1", "F2",
    "A", "B", "X", "Y", "up", "right", "down", "left",
]
# fmt: on
BUTTONS: tuple[Button, ...] = get_args(Button)
"""Those of Unitree's remote, in the order of their bits."""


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


class PressButton(Schema):
    """Press a button of a deploy program's remote for a moment."""

    kind: Literal["button"] = "button"
    buttons: list[Button] = Field(min_length=1)
    """The last goes down while the others are held."""


class SetOverrun(Schema):
    """Have a deploy program on the virtual clock take this long to work out each command."""

    kind: Literal["overrun"] = "overrun"
    overrun_ms: NonNegativeFloat


class Release(Schema):
    """A deploy program has started up, and the crane lets go. The episode makes this itself."""

    kind: Literal["release"] = "release"
    rise_m: float
    joint_changes_rad: list[float]
    """These two say how the program has changed the robot's stance."""
    joint_vel: list[float]


Event = Annotated[
    Drive
    | AddPush
    | ScalePush
    | Swap
    | SetFloor
    | SetConditions
    | StandUp
    | PressButton
    | SetOverrun
    | Release,
    Field(discriminator="kind"),
]
