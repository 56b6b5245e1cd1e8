"""Motion tracking, by the MotionDecode protocol."""

from . import suite as suite  # Registers it.
