"""A robot as format 1 stored it, in today's form."""

from typing import Any


def robot_from_format_1(source: dict[str, Any]) -> dict[str, Any]:
    """Returns the data of a `RobotSource`."""
    return source
