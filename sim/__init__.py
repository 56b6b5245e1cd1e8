"""Robots, worlds, tasks and the episode loop. Nothing here loads GL or a network."""

from .control import Action, Goal, State, Waypoint
from .errors import InputError, UnavailableError
from .robot import Robot

__all__ = ["Action", "Goal", "InputError", "Robot", "State", "UnavailableError", "Waypoint"]
