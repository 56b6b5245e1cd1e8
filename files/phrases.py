"""Putting words together for messages."""

from collections.abc import Sequence


def listed(phrases: Sequence[str]) -> str:
    """Joins phrases as "a, b and c"."""
    return " and ".join(filter(None, (", ".join(phrases[:-1]), phrases[-1])))
