"""The conditions of a run: how the robot differs from its ideal model, as a real one does."""

from typing import Any, Literal, Self

from pydantic import Field

from ..files.documents import Schema, validate


class Conditions(Schema):
    """The defaults give the ideal robot."""

    delay_ms: float = Field(default=0, ge=0, le=10_000)
    """From the policy to the motors."""
    friction: float | None = Field(default=None, gt=0, le=10)
    """Lowers the friction of the floor that a run starts on to this."""
    payload_kg: float = Field(default=0, ge=0, le=1000)
    """Extra mass at the chest's centre of mass."""
    motors: Literal["ideal", "real"] = "ideal"
    """Real motors have friction, and lose torque with speed."""
    noise: float = Field(default=0, ge=0, le=10)
    """Scales the sensors' noise and offsets. At 1 they are what stock tasks train with."""
    sensor_delay_ms: float = Field(default=0, ge=0, le=1000)
    randomize: float = Field(default=0, ge=0, le=10)
    """Scales the errors in mass, centre of mass, friction, gains and motor strength."""
    motor_strength: float = Field(default=1, gt=0, le=10)
    """Multiplies every motor's torque and its limit."""

    def replace(self, **changes: Any) -> Self:
        """Returns these conditions with some changed."""
        return validate(type(self), self.model_dump() | changes)

    def phrases(self) -> dict[str, str]:
        """Returns a phrase for each condition that is not ideal, by the name of its field."""
        phrases = {
            "delay_ms": f"{self.delay_ms:g} ms delay",
            "friction": f"friction {self.friction or 0:g}",
            "payload_kg": f"{self.payload_kg:g} kg payload",
            "motors": "real motors",
            "noise": f"noise {self.noise:g}",
            "sensor_delay_ms": f"{self.sensor_delay_ms:g} ms sensor delay",
            "randomize": f"randomize {self.randomize:g}",
            "motor_strength": f"motors at {self.motor_strength:.0%}",
        }
        return {name: phrases[name] for name, value in self if value != getattr(IDEAL, name)}

    def describe(self) -> list[str]:
        """Returns a phrase for each condition that is not ideal."""
        return list(self.phrases().values())


IDEAL = Conditions()
