"""The trainers' ways of naming things: joints by regular expression, and code by its path."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from ..configs import number

_TRAINER_PACKAGES = ("isaaclab.", "isaaclab_tasks.", "omni.isaac.lab", "mjlab.")


def last_name(code_path: Any) -> str:
    """Returns the name of a class or function that is given with its module."""
    return re.split(r"[:.]", str(code_path))[-1]


def comes_with_trainer(code_path: Any) -> bool:
    """Returns whether a class or function comes with Isaac Lab or mjlab."""
    return str(code_path).startswith(_TRAINER_PACKAGES)


def enum_value(value: Any) -> Any:
    """Returns an enum's value, which mjlab writes as a list of one and Isaac Lab 2 as a mapping."""
    if isinstance(value, dict):
        return value.get("_value_")
    return value[0] if isinstance(value, list) and len(value) == 1 else value


def as_list(patterns: Any) -> list[str]:
    """Returns a list of patterns, also for a single one."""
    return [patterns] if isinstance(patterns, str) else list(patterns or [])


def is_literal(patterns: Any) -> bool:
    """Returns whether this is a list of plain names."""
    return bool(patterns) and all(re.fullmatch(r"[\w-]+", name) for name in as_list(patterns))


def matches(pattern: str, name: str, *, whole: bool = True) -> bool:
    """Returns whether a pattern matches a name, with or without the ending `_joint`."""
    stem, match = name.removesuffix("_joint"), re.fullmatch if whole else re.match
    return any(match(pattern, spelling) for spelling in (stem, f"{stem}_joint"))


def selected(patterns: Any, names: Sequence[str], *, by_pattern: bool = False) -> list[str]:
    """Returns the names that match, in their own order or else pattern by pattern."""
    patterns = as_list(patterns)
    if by_pattern:
        return [name for pattern in patterns for name in names if matches(pattern, name)]
    return [name for name in names if any(matches(pattern, name) for pattern in patterns)]


def per_joint(
    section: Mapping[str, Any],
    key: str,
    joints: Sequence[str],
    default: Any = None,
    *,
    whole: bool = True,
) -> dict[str, Any]:
    """Returns a key's value for each joint: one value, or a map in which the first match wins.

    A joint that gets neither a value nor a default is left out.
    """
    value = section.get(key)

    def value_of(joint: str) -> Any:
        if not isinstance(value, dict):
            return default if value is None else value
        found = (item for text, item in value.items() if matches(text, joint, whole=whole))
        return value[joint] if whole and joint in value else next(found, default)

    return {joint: number(found, key) for joint in joints if (found := value_of(joint)) is not None}
