"""The cells of a CSV file of numbers, as people and spreadsheets save one."""

import csv
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from .errors import InputError

NOT_TEXT = "not a table in UTF-8 text; save it as CSV UTF-8"
_TAIL_BYTES = 20_000
_LONGEST_LINE = 100_000


def trimmed(row: list[str]) -> list[str]:
    """Returns a row's cells without their spaces, and without the empty ones at its end."""
    cells = [cell.strip() for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def counts_columns(cells: list[str]) -> bool:
    """Whether a row is 0, 1, 2 and so on, which is the header that pandas writes for an array."""
    return cells == [str(column) for column in range(len(cells))]


def number_in(cell: str) -> float | None:
    """Returns the number in a cell, whatever its decimal mark, or None."""
    try:
        return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return None


def lines_of(path: Path) -> Iterator[tuple[int, list[str]]]:
    """The cells of each line that has any, with its number."""
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - _TAIL_BYTES, 0))
        tail = file.read().decode(errors="ignore").replace("\r", "\n")
    last_row = "".join(re.findall(r"(?m)^[^\w#\n]*\d.*", tail)[-1:]).strip()
    separator = next((mark for mark in "\t;|," if mark in (last_row or tail[-2000:])), " ")
    try:
        with path.open(encoding="utf-8-sig") as file:
            lines = iter(partial(file.readline, _LONGEST_LINE), "")
            reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
            for row in reader:
                if cells := trimmed(row):
                    yield reader.line_num, cells
    except (UnicodeDecodeError, csv.Error):
        raise InputError(NOT_TEXT) from None
