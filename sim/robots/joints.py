"""Per-joint values as files give them: one number, a list, or a map from name patterns."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase

import numpy as np

from ...files.errors import InputError, unknown_name

PerJoint = float | list[float] | dict[str, float]


def match_names(patterns: Iterable[str], names: Sequence[str], kind: str = "joint") -> list[int]:
    """Indices of the names that each pattern (`*` and `?` are wildcards) matches, in turn."""
    indices = []
    for pattern in patterns:
        found = [i for i, name in enumerate(names) if name == pattern or fnmatchcase(name, pattern)]
        if not found:
            raise unknown_name(kind, pattern, names)
        indices += found
    return indices


def joint_indices(patterns: Iterable[str], names: Sequence[str]) -> np.ndarray:
    """As `matching`, for a list in which each joint has one place."""
    indices = match_names(patterns, names)
    if repeated := [names[i] for i, count in Counter(indices).items() if count > 1]:
        raise InputError(f"{repeated[0]} is listed twice")
    return np.array(indices, dtype=np.intp)


def per_joint_values(
    value: PerJoint, names: Sequence[str], listed: np.ndarray, base: np.ndarray
) -> np.ndarray:
    """`base` with `value` written over it.

    A number or a list covers the `listed` joints, in their order. A map may name any joint, and
    its later patterns win.
    """
    result = np.array(base, dtype=float)
    if isinstance(value, Mapping):
        for pattern, number in value.items():
            result[match_names([pattern], names)] = number
    elif isinstance(value, list) and len(value) != len(listed):
        raise InputError(f"has {len(value)} values for {len(listed)} joints")
    else:
        result[listed] = value
    return result
