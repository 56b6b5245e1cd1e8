"""Tables of text, for the terminal, reports and CSV files."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TypeVar

RowT = TypeVar("RowT")
KeyT = TypeVar("KeyT")


@dataclass
class Table:
    """A table of plain text, for the terminal and the report alike."""

    title: str
    columns: list[str]
    rows: list[list[str]]
    notes: list[str] = field(default_factory=list)


def spreadsheet_text(value: object) -> object:
    """Returns a cell that a spreadsheet shows as text, even for a name such as `=cmd()`."""
    risky = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if risky else value


def grouped(rows: Iterable[RowT], key: Callable[[RowT], KeyT]) -> dict[KeyT, list[RowT]]:
    """Returns the rows of each key, in the order in which they came."""
    groups: dict[KeyT, list[RowT]] = {}
    for row in rows:
        groups.setdefault(key(row), []).append(row)
    return groups
