"""The `policy.yaml` format. docs/policy-format.md explains it with examples."""

from .action import ActionRule, ActuatorNetworkFile, Actuators, Generator
from .commands import Clock, Commands, Range, Standing, SteeringRule
from .observation import Filter, Helper, History, Modifier, Statistics, Term
from .policy_file import PolicyFile, Server, Tracker
from .program import DeployProgram

__all__ = [
    "ActionRule",
    "ActuatorNetworkFile",
    "Actuators",
    "Clock",
    "Commands",
    "DeployProgram",
    "Filter",
    "Generator",
    "Helper",
    "History",
    "Modifier",
    "PolicyFile",
    "Range",
    "Server",
    "Standing",
    "Statistics",
    "SteeringRule",
    "Term",
    "Tracker",
]
