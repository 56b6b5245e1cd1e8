"""Robots, worlds, tasks and the episode loop. Nothing here loads GL or a network."""

from .control import Action, Cue, Errand, Goal, State, Waypoint
from .errors import InputError, UnavailableError
from .robot import Robot

__all__ = [
    "Action",
    "Cue",
    "Errand",
    "Goal",
    "InputError",
    "Robot",
    "State",
    "UnavailableError",
    "Waypoint",
]
