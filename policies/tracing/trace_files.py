"""Reading a trace that a user logged: a CSV or NPZ file with a column for each value."""

import re
from pathlib import Path

import numpy as np

from ...files.arrays import array_names, read_arrays
from ...files.csv_cells import lines_of, number_in, trimmed
from ...files.documents import require_size
from ...files.errors import InputError
from ...files.phrases import some_of

MAX_BYTES = 300_000_000
MOST_TICKS = 10_000
"""Only the first so many are read."""
_SEEN = "seen."
_FEWEST_TICKS = 50
_NEW_SHARE_OF_A_FASTER_LOG = 0.6
"""A log that runs faster than its policy repeats each row. A robot at rest repeats only some."""


class Columns:
    """A trace's columns, with a row for each call of the network. Case does not count in names."""

    def __init__(self, path: Path) -> None:
        require_size(path, MAX_BYTES)
        columns = _from_npz(path) if path.suffix.lower() == ".npz" else _from_csv(path)
        # An export also has the state after the tick, beside the one that the network saw.
        seen = {
            name[len(_SEEN) :]: rows for name, rows in columns.items() if name.startswith(_SEEN)
        }
        if seen:
            columns = {
                k: v for k, v in columns.items() if not k.startswith(("base_", "cmd_"))
            } | seen
        self._columns = {name.lower(): values for name, values in columns.items()}
        self._spelling = {name.lower(): name for name in columns}
        inputs = self.starting_with("in.")
        if not (inputs and self.starting_with("out.")):
            raise InputError(
                "it needs columns in.NAME and out.NAME, with what the network took and gave; "
                "`surefoot export` adds them with --observations"
            )
        values = np.column_stack(list(inputs.values()))
        is_call = np.isfinite(values).sum(axis=1) > 0
        is_new = np.r_[True, (values[1:] != values[:-1]).any(axis=1)]
        if is_new.mean() < _NEW_SHARE_OF_A_FASTER_LOG:
            is_call &= is_new
        self.is_cut = is_call.sum() > MOST_TICKS
        rows = np.flatnonzero(is_call)[:MOST_TICKS]
        if len(rows) < _FEWEST_TICKS:
            raise InputError(f"it has {len(rows)} calls of the network; log some hundreds")
        self._columns = {name: values[rows] for name, values in self._columns.items()}
        self.ticks = len(rows)
        self.are_rounded = np.allclose(values[rows], values[rows].round(5), rtol=0, atol=1e-9)
        """Whether its inputs have five decimals or fewer."""

    def starting_with(self, prefix: str) -> dict[str, np.ndarray]:
        """Returns the columns with a prefix by the rest of their names, in order if numbered."""
        found = [name for name in self._columns if name.startswith(prefix)]
        if all(name[len(prefix) :].isdecimal() for name in found):
            found.sort(key=lambda name: int(name[len(prefix) :]))
        return {self._spelling[name][len(prefix) :]: self._columns[name] for name in found}

    def stacked(self, names: list[str], *, required: bool) -> np.ndarray:
        """Returns some columns side by side. One that is not required may be all NaN."""
        if required and (missing := [name for name in names if name.lower() not in self._columns]):
            raise InputError(f"it lacks the columns {some_of(missing)}")
        absent = np.full(self.ticks, np.nan)
        values = np.column_stack([self._columns.get(name.lower(), absent) for name in names])
        if required and len(holes := np.argwhere(~np.isfinite(values))):
            tick, column = holes[0]
            raise InputError(f"{names[column]} is not a number at call {tick + 1} of the network")
        return values


def _from_npz(path: Path) -> dict[str, np.ndarray]:
    """An array with a row for each tick may stand for several columns: `in` for `in.0` and on."""
    columns = {}
    for name, values in read_arrays(path, array_names(path)).items():
        if values.dtype.kind in "fiub" and values.ndim == 1:
            columns[name] = values.astype(float)
        elif values.dtype.kind == "f" and values.ndim == 2 and name.lower() in ("in", "out"):
            columns |= {f"{name}.{at}": column.astype(float) for at, column in enumerate(values.T)}
    if len({len(values) for values in columns.values()}) > 1:
        raise InputError("its arrays differ in length; each needs a row for every tick")
    return columns


def _from_csv(path: Path) -> dict[str, np.ndarray]:
    lines = lines_of(path)
    is_header = re.compile(r"(?i)in\.").match
    header = next((cells for _, cells in lines if any(map(is_header, cells))), [])
    names = [re.sub(r"^#\s*|\s*\([^()]*\)$", "", cell).replace(" ", "_") for cell in header]
    if repeated := [name for name in names if name and names.count(name) > 1]:
        raise InputError(f"its header has {repeated[0]} twice")
    rows, is_cut = [], False
    for line, cells in lines:
        if len(cells) > len(names):
            raise InputError(f"row {line} has {len(cells)} values, and its header has {len(names)}")
        numbers = [number_in(cell) for cell in cells] + [None] * (len(names) - len(cells))
        rows.append(np.array(numbers, float))
        is_cut = len(cells) < len(trimmed(names))
    if is_cut:  # The logger was stopped in the middle of a line.
        rows.pop()
    return dict(zip(names, np.array(rows).reshape(-1, len(names) or 1).T, strict=False))
