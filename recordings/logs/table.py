"""A log's file as named columns of numbers, before anything is known of their meaning."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...files.errors import InputError
from .log import blocks_of

Block = dict[str, np.ndarray]
"""Some rows of each column, all with two axes."""


@dataclass
class Table:
    """Its rows are read a block at a time, and only for the columns that are wanted."""

    widths: dict[str, int]
    """How many numbers each column has in a row."""
    blocks: Callable[[Collection[str]], Iterator[Block]]
    layout: str = ""
    """The name of its layout, if the file's format already tells it."""
    keys: dict[str, Any] = field(default_factory=dict)
    """The keys of that layout's map."""
    notes: list[str] = field(default_factory=list)
    """Reading the blocks may add to them."""


def table_of_arrays(arrays: Mapping[str, np.ndarray]) -> Table:
    """Makes a table of arrays. A shorter one, such as a list of gains, stands in every row."""
    numbers = {name: values for name, values in arrays.items() if values.dtype.kind in "fiub"}
    count = max((len(values) for values in numbers.values() if values.ndim), default=0)
    if not count:
        raise InputError("it holds no arrays of numbers")
    columns = {
        name: values.reshape(count, -1)
        if values.shape[:1] == (count,)
        else np.broadcast_to(values.ravel(), (count, values.size))
        for name, values in numbers.items()
        if values.size
    }

    def blocks(names: Collection[str]) -> Iterator[Block]:
        for rows in blocks_of(count):
            yield {name: columns[name][rows] for name in names}

    return Table({name: values.shape[1] for name, values in columns.items()}, blocks)
