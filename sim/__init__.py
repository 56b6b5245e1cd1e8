"""Robots, worlds, tasks and the episode loop. Nothing here loads GL or a network."""

from ..files.errors import InputError, UnavailableError
from .control import Action, Goal, Instruction, ReferenceFrame, State, Waypoint
from .pushes import Push
from .robots import Robot
from .tasks.script import ScriptPlan
from .terrain import Floor

__all__ = [
    "Action",
    "Floor",
    "Goal",
    "InputError",
    "Instruction",
    "Push",
    "ReferenceFrame",
    "Robot",
    "ScriptPlan",
    "State",
    "UnavailableError",
    "Waypoint",
]
