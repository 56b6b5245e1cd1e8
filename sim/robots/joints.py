"""Per-joint values as files give them: one number, a list, or a map from name patterns."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from itertools import groupby
from typing import Any

import numpy as np

from ...files.errors import InputError, unknown_name

PerJoint = float | list[float] | dict[str, float]
MAX_FEET = 8


def joint_key(name: str) -> str:
    """A joint's name in lower case and without `_joint`, on which models of one robot agree."""
    return name.lower().removesuffix("_joint")


def has_wildcards(pattern: str) -> bool:
    """Whether a pattern is more than a plain name."""
    return any(mark in pattern for mark in "*?[")


def in_canonical_order(value: Any) -> Any:
    """Returns a map as pairs for a digest. Plain names are sorted only between its patterns, since
    a later pattern wins."""
    if not isinstance(value, dict):
        return value
    keys = []
    for are_patterns, run in groupby(value, has_wildcards):
        names = list(run)
        keys += names if are_patterns else sorted(names, key=joint_key)
    return [(key, value[key]) for key in keys]


def matches(pattern: str, names: Sequence[str], kind: str = "joint") -> list[int]:
    """Indices of the names that fit a pattern, in which `*` and `?` are wildcards.

    If no joint fits, the names are tried with `_joint` added or taken off.
    """
    found = [i for i, name in enumerate(names) if name == pattern or fnmatchcase(name, pattern)]
    if found or kind != "joint":
        return found
    respelt = [name[:-6] if name.endswith("_joint") else f"{name}_joint" for name in names]
    return [i for i, name in enumerate(respelt) if fnmatchcase(name, pattern)]


def match_names(patterns: Iterable[str], names: Sequence[str], kind: str = "joint") -> list[int]:
    """Indices of the names that each pattern fits, in turn. Every pattern must fit one."""
    indices = []
    for pattern in patterns:
        if not (found := matches(pattern, names, kind)):
            raise unknown_name(kind, pattern, names)
        indices += found
    return indices


def foot_indices(patterns: Iterable[str], body_names: Sequence[str]) -> list[int]:
    """Indices of the bodies that `landmarks.feet` names. The first body is the world."""
    feet = match_names(patterns, body_names, "body")
    if 0 in feet or len(feet) > MAX_FEET:
        what = "the world" if 0 in feet else f"{len(feet)} bodies, and the limit is {MAX_FEET}"
        raise InputError(f"feet matches {what}; name only the bodies that the robot stands on")
    return feet


def joint_indices(patterns: Iterable[str], names: Sequence[str]) -> np.ndarray:
    """As `match_names`, but refuses a joint that is listed twice."""
    indices = match_names(patterns, names)
    if repeated := [names[i] for i, count in Counter(indices).items() if count > 1]:
        raise InputError(f"{repeated[0]} is listed twice")
    return np.array(indices, dtype=np.intp)


def per_joint_values(
    value: PerJoint | None, names: Sequence[str], base: np.ndarray, listed: np.ndarray | None = None
) -> np.ndarray:
    """`base` with `value` written over it.

    A number or a list covers the `listed` joints (default: all), in their order. A map may name
    any joint, and its later patterns win.
    """
    result = np.array(base, dtype=float)
    listed = np.arange(len(names)) if listed is None else listed
    if isinstance(value, Mapping):
        for pattern, number in value.items():
            result[match_names([pattern], names)] = number
    elif isinstance(value, list) and len(value) != len(listed):
        raise InputError(f"has {len(value)} values for {len(listed)} joints")
    elif value is not None:
        result[listed] = value
    return result


def values_that_fit(
    patterns: Mapping[str, float], names: Sequence[str], other: float
) -> np.ndarray:
    """A value for each joint from the patterns that fit it, else `other`. Later patterns win."""
    result = np.full(len(names), other)
    for pattern, number in patterns.items():
        result[matches(pattern, names)] = number
    return result


def as_per_joint(values: np.ndarray, names: Sequence[str], digits: int = 6) -> dict[str, float]:
    """The finite `values` as a short map for a file, with `*` for one that most joints share."""
    stated = {
        name: float(f"{value:.{digits}g}") + 0.0  # Without negative zeros.
        for name, value in zip(names, values, strict=True)
        if np.isfinite(value)
    }
    commonest, count = next(iter(Counter(stated.values()).most_common(1)), (0, 0))
    if len(stated) < len(names) or 2 * count <= len(names):
        return stated
    return {"*": commonest} | {name: value for name, value in stated.items() if value != commonest}
