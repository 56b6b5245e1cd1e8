"""Putting words together for messages."""

from collections.abc import Sequence


def listed(phrases: Sequence[str]) -> str:
    """Joins phrases as "a, b and c"."""
    return " and ".join(filter(None, (", ".join(phrases[:-1]), phrases[-1])))


def counted(number: int, noun: str) -> str:
    """Returns a phrase such as "1 run" or "2 runs"."""
    return f"1 {noun}" if number == 1 else f"{number} {noun}s"
