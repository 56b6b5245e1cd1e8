"""Robots: the built-in ones, and any other from its MJCF or URDF."""

from . import menagerie
from .built_in import (
    built_in_joint_names,
    built_in_robot,
    default_robot_of,
    robot_names,
    robots_fitting,
)
from .facts import Sole
from .joints import joint_key
from .lookup import find_robot, named_robot
from .meshes import keep_geoms
from .model_files import compile_spec
from .motors import Motors
from .policy_defaults import with_policy_defaults
from .robot import Robot, load_robot
from .schema import RobotSource
from .writing import write_robot, yaml_path

__all__ = [
    "Motors",
    "Robot",
    "RobotSource",
    "Sole",
    "built_in_joint_names",
    "built_in_robot",
    "compile_spec",
    "default_robot_of",
    "find_robot",
    "joint_key",
    "keep_geoms",
    "load_robot",
    "menagerie",
    "named_robot",
    "robot_names",
    "robots_fitting",
    "with_policy_defaults",
    "write_robot",
    "yaml_path",
]
