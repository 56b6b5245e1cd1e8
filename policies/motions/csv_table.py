"""A table of numbers in a CSV file, as people and spreadsheets save one."""

import math
import re
from array import array
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...files.csv_cells import counts_columns, lines_of, number_in
from ...files.errors import InputError
from .joint_layouts import stem_of
from .stated import MAX_VALUES

# What spreadsheets, in any language, and data tools write where a number is missing.
_MISSING = re.compile(r"#[^\sa-z\d.+-][^\sa-z]*|(?i:n/?a|<na>|null|none|err:\d+)|[-?]")
_NO_UNIT = ("", "-", "–", "1", "n/a", "none", "unitless")
_PER_SI_UNIT = {
    **dict.fromkeys(("m", "meter", "metre", "rad", "radian", "s", "sec", "second"), 1.0),
    **dict.fromkeys(("cm", "centimeter", "centimetre"), 100.0),
    **dict.fromkeys(("mm", "millimeter", "millimetre", "ms", "millisecond"), 1000.0),
    **dict.fromkeys(("deg", "degree", "°"), 180 / math.pi),
}


class NumberTable(NamedTuple):
    """The content of a file. Without a header, `labels` is empty."""

    labels: list[str]
    """The header's cells in lower case, without comment marks and units."""
    per_si_unit: np.ndarray
    """How many of each column's unit make a metre, radian or second. NaN where none is stated."""
    rows: np.ndarray


def read_table(path: Path, joints: frozenset[str]) -> NumberTable:
    """Reads the numbers one row at a time. `joints` has the stems that a header may name."""
    above: list[list[str]] = []
    for first_line, cells in lines_of(path):  # noqa: B007
        if not (_is_comment(cells) or _is_text(cells) or _is_units(cells)):
            break
        above.append(cells[1:] if cells[0] == "#" else cells)
    else:
        raise InputError("it holds no rows of numbers")

    def frames() -> Iterator[tuple[int, list[str]]]:
        return (row for row in lines_of(path) if row[0] >= first_line and not _is_comment(row[1]))

    units = above.pop() if above and _is_units(above[-1]) else []
    end = _start_of_remarks(above[-1], frames(), joints) if above else None
    width, values = len(cells[:end]), array("d")
    for line, cells in frames():
        values.extend(_numbers(line, cells := cells[:end]))
        if len(cells) != width:
            raise InputError(
                f"row {line} has {len(cells)} values, and row {first_line} has {width}"
            )
        if len(values) > MAX_VALUES:
            raise InputError(f"it has more than the limit of {MAX_VALUES:,} numbers for a motion")
    header = next((cells[:end] for cells in above[::-1] if len(cells[:end]) == width), [])
    if not header and above and any(stem_of(_label(cell)) in joints for cell in above[-1]):
        raise InputError(f"its header has {len(above[-1])} columns, and its rows have {width}")
    units = units or ["".join(re.findall(r"[(（\[].*", cell)) for cell in header]
    per_si_unit = [_per_si_unit(cell) or math.nan for cell in chain(units, [""] * width)]
    rows = np.frombuffer(values).reshape(-1, width)
    return NumberTable(list(map(_label, header)), np.array(per_si_unit[:width]), rows)


def _label(cell: str) -> str:
    return re.sub(r"\s*[(（\[].*|^#\s*", "", cell).lower()


def _per_si_unit(cell: str) -> float | None:
    unit = cell.strip("#()（）[] ").lower()
    return _PER_SI_UNIT.get(unit) or _PER_SI_UNIT.get(unit.removesuffix("s"))


def _is_comment(cells: list[str]) -> bool:
    is_error = _MISSING.fullmatch(cells[0]) and (len(cells) > 1 or re.search(r"[/!?]", cells[0]))
    return cells[0].startswith("#") and not is_error


def _is_text(cells: list[str]) -> bool:
    """Whether a line above the first frame is a title or a header, and not a damaged frame."""
    filled = [cell for cell in cells if cell]
    texts = [cell for cell in filled if number_in(cell) is None and not _MISSING.fullmatch(cell)]
    is_one_word_repeated = len(filled) > 7 and len(set(texts)) == 1
    return counts_columns(filled) or (len(texts) >= len(filled) / 2 and not is_one_word_repeated)


def _is_units(cells: list[str]) -> bool:
    """Whether a line is a row of units, in which a column without one may have a dash."""
    filled = [cell for cell in cells if cell.strip("()[]").lower() not in _NO_UNIT]
    return sum(_per_si_unit(cell) is not None for cell in filled) > len(filled) / 2


def _start_of_remarks(
    header: list[str], frames: Iterator[tuple[int, list[str]]], joints: frozenset[str]
) -> int | None:
    """Where the numbers end, if the columns after the last named joint hold only remarks."""
    named = [column for column, cell in enumerate(header) if stem_of(_label(cell)) in joints]
    if not named or (end := named[-1] + 1) == len(header):
        return None
    return (
        None if any(number_in(cell) is not None for _, row in frames for cell in row[end:]) else end
    )


def _numbers(line: int, cells: list[str]) -> list[float]:
    numbers = []
    for column, cell in enumerate(cells, 1):
        if (number := number_in(cell)) is None or not math.isfinite(number):
            problem = f"{cell[:30]!r} is not a number" if cell else "it is empty"
            raise InputError(f"row {line}, column {column}: {problem}; correct it")
        numbers.append(number)
    return numbers
