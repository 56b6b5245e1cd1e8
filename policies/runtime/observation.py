"""From terms to a network's input.

Each tick, every signal that some term needs goes into one row of a short table of past rows.
Whatever the layout, an input is then one gather from that table, a clip and a scale, all worked
out at load. A 500-wide history costs about as much as a single frame.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...files.errors import InputError, unknown_name
from ...sim.robots.joints import joint_indices, match_names
from ..schema import History, Term

MAX_WIDTH = 1_000_000


@dataclass(frozen=True)
class Signal:
    size: int
    read: Callable[[], Sequence[float] | np.ndarray]
    joints: np.ndarray | None = None
    """For a signal with a value for each of the robot's joints: those that a term takes by
    default."""
    variant: "Callable[[str | None, int], Signal] | None" = None
    """For a signal of the reference: the same of another body, and some frames ahead."""


class SignalTable:
    """Row `age` holds the signals of that many ticks ago."""

    def __init__(self, signals: Mapping[str, Signal], joint_names: Sequence[str]) -> None:
        self.signals = dict(signals)
        self.joint_names = joint_names
        self._columns: dict[str, slice] = {}
        self.rows = np.zeros((1, 0))
        self.tick = -1

    def name_of(self, term: Term) -> str:
        name = term.term or ""
        if name not in self.signals:
            raise unknown_name("observation term", name, self.signals)
        if term.body is None and not term.ahead:
            return name
        if not (variant := self.signals[name].variant):
            raise InputError(f"{name} is no reference term, so it takes neither body nor ahead")
        self.signals[key := f"{name} {term.body} {term.ahead}"] = variant(term.body, term.ahead)
        return key

    def columns_of(self, name: str, depth: int) -> np.ndarray:
        """Make room for `depth` ticks of a signal."""
        ages, width = self.rows.shape
        if name not in self._columns:
            self._columns[name] = slice(width, width := width + self.signals[name].size)
        self.rows = np.zeros((max(ages, depth), width))
        return np.arange(width)[self._columns[name]]

    def reset(self) -> None:
        self.rows.fill(0)
        self.tick = -1

    def record(self) -> None:
        """Signals are read in the order in which they were first asked for."""
        self.tick += 1
        if len(self.rows) > 1:
            self.rows[1:] = self.rows[:-1]
        row = self.rows[0]
        for name, columns in self._columns.items():
            row[columns] = self.signals[name].read()


class Part(NamedTuple):
    """One term's share of an input, for showing to the user."""

    term: Term
    size: int
    history: History


class Observation:
    def __init__(
        self, terms: Sequence[Term], table: SignalTable, history: History | None = None
    ) -> None:
        self._table = table
        self.parts: list[Part] = []
        groups = [Term(terms=list(terms), history=history)] if history else terms
        slots = np.concatenate([slot for group in groups for slot in self._slots(group)], axis=1)
        self._column, self._age, self._lag, fills = slots[:4].astype(np.intp)
        self._fills_with_first = fills.astype(bool)
        self._scale, self._low, self._high = slots[4:]
        self._clips = bool(np.isfinite(slots[5:]).any())
        self._rows = self._age + self._lag
        self._full_after = int(self._rows.max())

    @property
    def width(self) -> int:
        return len(self._column)

    def describe(self) -> str:
        return " + ".join(
            f"{term.term} {size}" + (f"×{history.length}" if history.length > 1 else "")
            for term, size, history in self.parts
        )

    def _slots(self, group: Term) -> Iterator[np.ndarray]:
        """For each value of the input: its column, age, lag, fill, scale, low and high."""
        history = group.history or History()
        ages = list(range(history.skip, history.skip + history.length))
        if history.order == "oldest_first":
            ages.reverse()
        terms = [(term, *self._resolve(term, max(ages) + 1)) for term in group.terms or [group]]
        self.parts += [Part(term, len(columns), history) for term, columns, _ in terms]
        if sum(part.size * part.history.length for part in self.parts) > MAX_WIDTH:
            raise InputError(f"the observation is wider than the limit of {MAX_WIDTH:,} values")
        if history.layout == "by_term":
            frames = [(*term, age) for term in terms for age in ages]
        else:
            frames = [(*term, age) for age in ages for term in terms]
        for term, columns, scale, age in frames:
            bounds = term.clip or (-np.inf, np.inf)
            fills = history.fill == "first"
            yield np.array(np.broadcast_arrays(columns, age, term.lag, fills, scale, *bounds))

    def _resolve(self, term: Term, depth: int) -> tuple[np.ndarray, np.ndarray]:
        """A term's columns in the table, and their scales."""
        table, name = self._table, self._table.name_of(term)
        columns = table.columns_of(name, depth + term.lag)
        shown = np.ones(len(columns))
        if term.value is not None:
            columns, shown = columns.repeat(len(term.value)), np.array(term.value)
        if (joints := table.signals[name].joints) is not None:
            names = table.joint_names
            shown[match_names(term.zero, names)] = 0
            if term.as_target:
                swapped = match_names(term.as_target, names)
                columns[swapped] = table.columns_of("last_target", depth + term.lag)[swapped]
            joints = joints if term.joints is None else joint_indices(term.joints, names)
            columns, shown = columns[joints], shown[joints]
        elif term.joints or term.zero or term.as_target:
            raise InputError(f"{name} has no joints to choose from")
        if term.pick is not None:
            if not all(0 <= index < len(columns) for index in term.pick):
                raise InputError(f"{name} has {len(columns)} values, so pick cannot be {term.pick}")
            columns, shown = columns[term.pick], shown[term.pick]
        if isinstance(term.scale, list) and len(term.scale) != len(columns):
            raise InputError(f"{name} has {len(columns)} values but {len(term.scale)} scales")
        return columns, shown * term.scale

    def values(self) -> np.ndarray:
        table = self._table
        rows, scale = self._rows, self._scale
        if table.tick < self._full_after:
            rows = np.minimum(self._age, table.tick) + self._lag
            scale = scale * (self._fills_with_first | (self._age <= table.tick))
        values = table.rows[rows, self._column]
        if self._clips:
            values = np.minimum(np.maximum(values, self._low), self._high)
        return values * scale
