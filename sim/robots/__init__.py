"""Robots: their files, their models and the built-in ones."""

from .robot import (
    Robot,
    RobotSource,
    compile_spec,
    default_robot_of,
    drop_unused_meshes,
    find_robot,
    load_robot,
    robot_names,
)

__all__ = [
    "Robot",
    "RobotSource",
    "compile_spec",
    "default_robot_of",
    "drop_unused_meshes",
    "find_robot",
    "load_robot",
    "robot_names",
]
