"""A CSV log, as programs write one and spreadsheets save it again."""

import csv
import itertools
import math
from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np

from ...files.csv_cells import NOT_TEXT, counts_columns, number_in, trimmed
from ...files.errors import InputError
from .table import Block, Table

_BLOCK_LINES = 5000
_MOST_HEADING_LINES = 200


def csv_table(path: Path) -> Table:
    """Opens a file. Without a header, its columns are named 0, 1 and so on."""
    head = list(itertools.islice(_lines(path), _MOST_HEADING_LINES))
    first, separator = _first_row(head)
    width = len(_cells(head[first][1], separator))
    above = [_cells(line.lstrip("# "), separator) for _, line in head[:first]]
    names = next((cells for cells in above if _is_header(cells, width)), None)
    names = names or [str(column) for column in range(width)]
    index_of = {name: column for column, name in enumerate(names) if name}

    def is_row(line: str) -> bool:
        return line[0] != "#" or line.count(separator) >= width - 1  # It may begin with #N/A.

    def blocks(wanted: Collection[str]) -> Iterator[Block]:
        if twice := [name for name in wanted if names.count(name) > 1]:
            raise InputError(f"it has two columns named {twice[0]!r}")
        columns = [index_of[name] for name in wanted]
        lines = (each for each in itertools.islice(_lines(path), first, None) if is_row(each[1]))
        while block := list(itertools.islice(lines, _BLOCK_LINES)):
            rows = _numbers(block, separator, columns, len(names))
            yield {name: rows[:, [column]] for column, name in enumerate(wanted)}

    return Table(dict.fromkeys(index_of, 1), blocks)


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    """Each line that is not empty, with its number."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            for number, line in enumerate(file, 1):
                if line.strip(" \t\n,;|"):
                    yield number, line.strip(" \n")
    except UnicodeDecodeError:
        raise InputError(NOT_TEXT) from None


def _cells(line: str, separator: str) -> list[str]:
    try:
        row = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error as error:
        raise InputError(f"not a readable CSV file ({error})") from None
    return trimmed(row)


def _first_row(head: list[tuple[int, str]]) -> tuple[int, str]:
    """The first line that is mostly numbers, and the mark between them."""
    for index, (_, line) in enumerate(head):
        for separator in "\t;|, ":
            cells = list(filter(None, _cells(line, separator)))
            numbers = sum(number_in(cell) is not None for cell in cells)
            if numbers > max(len(cells) / 2, 2) and not (counts_columns(cells) or line[0] == "#"):
                return index, separator
    raise InputError("it holds no rows of numbers")


def _is_header(cells: list[str], width: int) -> bool:
    return len(cells) >= width and len(set(cells)) > len(cells) / 2


def _numbers(
    lines: list[tuple[int, str]], separator: str, columns: list[int], width: int
) -> np.ndarray:
    """Some columns of some lines. A cell that is missing or is no number gives NaN."""
    texts = [line for _, line in lines]
    if all(text.rstrip(separator).count(separator) == width - 1 for text in texts):
        try:
            return np.loadtxt(texts, delimiter=separator, usecols=columns, ndmin=2, quotechar='"')
        except ValueError:
            pass
    rows = np.full((len(lines), len(columns)), math.nan)
    for row, (number, line) in zip(rows, lines, strict=True):
        if len(cells := _cells(line, separator)) > width:
            raise InputError(f"line {number} has {len(cells)} values for {width} columns")
        if line.count(separator) >= width - 1:  # In a line that was cut, no cell can be trusted.
            cells += [""] * (width - len(cells))
            row[:] = [number_in(cells[column]) for column in columns]
    return rows
