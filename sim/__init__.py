"""Robots, worlds, tasks and the episode loop. Nothing here loads GL or a network."""

from ..files.errors import InputError, UnavailableError
from .control import Action, Goal, Instruction, ReferenceFrame, State, Waypoint
from .robots import Robot

Cue = ReferenceFrame
Errand = Instruction

__all__ = [
    "Action",
    "Cue",
    "Errand",
    "Goal",
    "InputError",
    "Instruction",
    "ReferenceFrame",
    "Robot",
    "State",
    "UnavailableError",
    "Waypoint",
]
