"""The two waypoint tours."""

from . import suite as suite  # Registers them.
