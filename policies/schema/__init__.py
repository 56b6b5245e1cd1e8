"""The `policy.yaml` format. docs/policy-format.md explains it with examples."""

from .action import ActionRule, Actuators, Generator, Smoothing
from .commands import (
    Approach,
    Clock,
    Commands,
    FaceTravel,
    FasterClock,
    Standing,
    SteeringRule,
    WalkLatch,
)
from .observation import Filter, Helper, History, Modifier, Statistics, Term
from .policy_file import Licence, OwnMotion, PolicyFile, Restriction, Server, Tracker, Training
from .values import Range

__all__ = [
    "ActionRule",
    "Actuators",
    "Approach",
    "Clock",
    "Commands",
    "FaceTravel",
    "FasterClock",
    "Filter",
    "Generator",
    "Helper",
    "History",
    "Licence",
    "Modifier",
    "OwnMotion",
    "PolicyFile",
    "Range",
    "Restriction",
    "Server",
    "Smoothing",
    "Standing",
    "Statistics",
    "SteeringRule",
    "Term",
    "Tracker",
    "Training",
    "WalkLatch",
]
