"""Putting words together for messages."""

from collections.abc import Sequence


def listed(phrases: Sequence[str]) -> str:
    """Joins phrases as "a, b and c"."""
    return " and ".join(filter(None, (", ".join(phrases[:-1]), phrases[-1])))


def counted(number: int, noun: str) -> str:
    """Returns a phrase such as "1 run" or "2 runs"."""
    return f"1 {noun}" if number == 1 else f"{number} {noun}s"


def some_of(names: Sequence[str], shown: int = 4) -> str:
    """Lists the first few names, and counts the rest."""
    first = ", ".join(names[:shown])
    return f"{first} and {len(names) - shown} more" if len(names) > shown else first
