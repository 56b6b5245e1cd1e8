"""The flags for an imperfect robot, which mean the same in every command."""

from typing import Literal

from pydantic import ConfigDict, Field

from ..files.documents import Schema
from ..files.errors import InputError
from ..sim.conditions import IDEAL, Conditions
from ..sim.model import Physics

_FIELD_OF_FLAG = {"delay": "delay_ms", "sensor_delay": "sensor_delay_ms", "payload": "payload_kg"}


class ConditionOptions(Schema):
    """`Conditions` under the names of their flags. A subclass may add `friction` and `payload`."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    delay: float = Field(default=0, ge=0, le=1000)
    """Extra actuator delay, in ms."""
    motors: Literal["ideal", "real"] = "ideal"
    """Real motors have friction, and lose torque with speed."""
    noise: float = Field(default=0, ge=0, le=10)
    """Sensor noise, encoder offsets and gyro bias. 1 is what stock tasks train with."""
    sensor_delay: float = Field(default=0, ge=0, le=1000)
    """How old the readings are when the policy gets them, in ms."""
    randomize: float = Field(default=0, ge=0, le=10)
    """Errors in mass, centre of mass, friction, gains and motor strength. 1 is a usual amount."""

    def conditions(self, physics: Physics, usual: Conditions = IDEAL) -> Conditions:
        """Returns the `usual` conditions with the flags that were given in their place.

        It refuses a delay that is too short for this physics to simulate.
        """
        for flag, delay_ms in {"--delay": self.delay, "--sensor-delay": self.sensor_delay}.items():
            if delay_ms and not physics.steps_in(delay_ms / 1000):
                raise InputError(
                    f"{flag} is in ms, and {delay_ms:g} ms rounds to no delay at a physics step of "
                    f"{1000 * physics.step_s:.3g} ms; give 0, or at least one step"
                )
        flags = self.model_fields_set & {*ConditionOptions.model_fields, "friction", "payload"}
        return usual.replace(**{_FIELD_OF_FLAG.get(f, f): getattr(self, f) for f in flags})
