"""Robots: the built-in ones, and any other from its MJCF or URDF."""

from . import menagerie
from .built_in import built_in_joint_names, built_in_robot, default_robot_of, robot_names
from .lookup import find_robot, named_robot
from .meshes import keep_geoms
from .model_files import compile_spec
from .motors import Motors
from .robot import Robot, load_robot
from .schema import RobotSource, Sole
from .user_model import require_meshes
from .writing import write_robot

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
    "keep_geoms",
    "load_robot",
    "menagerie",
    "named_robot",
    "require_meshes",
    "robot_names",
    "write_robot",
]
