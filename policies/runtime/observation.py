"""From terms to a network's input.

Each tick, every signal that some term needs goes into one row of a short table of past rows.
Whatever the layout, an input is then one gather from that table, a clip and a scale, all worked
out at load. A 500-wide history costs about as much as a single frame.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...files.errors import InputError
from ...sim.robots.joints import joint_indices, match_names
from ..schema import History, Term
from .terms import Signal

MAX_WIDTH = 1_000_000


class SignalTable:
    """The recent values of every signal in use. Row `age` holds those of that many ticks ago.

    Snapshots store the rows, so the order of the columns is part of the recording format: signals
    lie in the order in which the policy's terms first use them.
    """

    def __init__(self, build_signal: Callable[[Term], Signal]) -> None:
        self._build_signal = build_signal
        self._signals: dict[str, tuple[Signal, slice]] = {}
        self._readers: list[tuple[np.ndarray, Callable[[], object]]] = []
        self.rows = np.zeros((1, 0))
        self.tick = -1

    def add(self, term: Term, depth: int) -> tuple[Signal, np.ndarray]:
        """Makes room for `depth` ticks of a term's signal. Returns it, and its columns."""
        ages, width = self.rows.shape
        if (key := term.signal_key) not in self._signals:
            signal = self._build_signal(term)
            self._signals[key] = signal, slice(width, width := width + len(signal.names))
        if self.rows.shape != (shape := (max(ages, depth), width)):
            self.rows = np.zeros(shape)
            self._readers = [(self.rows[0, at], each.read) for each, at in self._signals.values()]
        signal, columns = self._signals[key]
        return signal, np.arange(width)[columns]

    def reset(self) -> None:
        """Forgets every tick."""
        self.rows.fill(0)
        self.tick = -1

    def record(self) -> None:
        """Reads every signal into a new first row, in the order in which they were added."""
        self.tick += 1
        if len(self.rows) > 1:
            self.rows[1:] = self.rows[:-1]
        for cells, read in self._readers:
            cells[:] = read()


class Part(NamedTuple):
    """One term's share of an input, for showing to the user."""

    term: Term
    size: int
    history: History


class _Frame(NamedTuple):
    """One term's values at one age: their columns in the table, their scales and their names."""

    term: Term
    columns: np.ndarray
    scales: np.ndarray
    names: list[str]
    age: int = 0
    fills_with_first: bool = True


class Observation:
    """One input of a network: a list of terms with their histories, read from a `SignalTable`."""

    def __init__(
        self, terms: Sequence[Term], table: SignalTable, history: History | None = None
    ) -> None:
        self._table = table
        self.parts: list[Part] = []
        groups = [Term(terms=list(terms), history=history)] if history else terms
        self._frames = frames = [frame for group in groups for frame in self._frames_of(group)]
        sizes = [len(frame.columns) for frame in frames]
        self._column = np.concatenate([frame.columns for frame in frames])
        self._scale = np.concatenate([frame.scales for frame in frames])
        self._age, self._delay, self._lag, self._fills_with_first = np.repeat(
            [(f.age, f.term.delay, f.term.lag, f.fills_with_first) for f in frames], sizes, axis=0
        ).T
        bounds = np.repeat([f.term.clip or (-np.inf, np.inf) for f in frames], sizes, axis=0)
        self._bounds = bounds.T.copy() if np.isfinite(bounds).any() else None
        self._full_after = int((self._age + self._delay).max(initial=0))

    @property
    def width(self) -> int:
        """The number of values."""
        return len(self._column)

    @cached_property
    def names(self) -> list[str]:
        """A name for each value, such as `joint_pos_rel.left_knee_joint[t-1]`."""
        names = []
        for frame in self._frames:
            term, ago = frame.term, frame.age + frame.term.delay + frame.term.lag
            label = ".".join(filter(None, (term.term, term.body)))
            time = f"[t{term.ahead - ago:+}]" if term.ahead != ago else ""
            names += [f"{label}.{name}{time}" for name in frame.names]
        return names

    def describe(self) -> str:
        """Lists each term with its size, for a message about the width."""
        return " + ".join(
            f"{term.term} {size}" + (f"×{history.length}" if history.length > 1 else "")
            for term, size, history in self.parts
        )

    def _frames_of(self, group: Term) -> Iterator[_Frame]:
        """Yields the frames of a term or group, in the order of the input."""
        history = group.history or History()
        ages = list(range(history.skip, history.skip + history.length))
        if history.order == "oldest_first":
            ages.reverse()
        newest = [self._newest_frame(term, max(ages) + 1) for term in group.terms or [group]]
        self.parts += [Part(frame.term, len(frame.columns), history) for frame in newest]
        if sum(part.size * part.history.length for part in self.parts) > MAX_WIDTH:
            raise InputError(f"the observation is wider than the limit of {MAX_WIDTH:,} values")
        if history.layout == "by_term":
            pairs = [(frame, age) for frame in newest for age in ages]
        else:
            pairs = [(frame, age) for age in ages for frame in newest]
        for frame, age in pairs:
            yield frame._replace(age=age, fills_with_first=history.fill == "first")

    def _newest_frame(self, term: Term, depth: int) -> _Frame:
        name, depth = term.term, depth + term.delay + term.lag
        signal, columns = self._table.add(term, depth)
        names, factors = list(signal.names), np.ones(len(columns))
        if term.value is not None:
            columns, factors = columns.repeat(len(term.value)), np.array(term.value)
            names = [str(place) for place in range(len(columns))]
        chosen = np.arange(len(columns))
        if signal.joints is not None:
            factors[match_names(term.zero, names)] = 0
            if swapped := match_names(term.as_target, names):
                columns[swapped] = self._table.add(Term(term="last_target"), depth)[1][swapped]
            chosen = signal.joints if term.joints is None else joint_indices(term.joints, names)
        elif term.joints or term.zero or term.as_target:
            raise InputError(f"{name} has no joints to choose from")
        if term.pick is not None:
            if not all(0 <= index < len(chosen) for index in term.pick):
                raise InputError(f"{name} has {len(chosen)} values, so pick cannot be {term.pick}")
            chosen = chosen[term.pick]
        if isinstance(term.scale, list) and len(term.scale) != len(chosen):
            raise InputError(f"{name} has {len(chosen)} values but {len(term.scale)} scales")
        scales = factors[chosen] * term.scale
        return _Frame(term, columns[chosen], scales, [names[index] for index in chosen])

    def _cells_at(self, tick: int) -> np.ndarray:
        """Returns where each value lies in the flattened table."""
        rows = np.minimum(self._age + self._delay, tick) + self._lag
        return rows * self._table.rows.shape[1] + self._column

    @cached_property
    def _cells_once_full(self) -> np.ndarray:
        return self._cells_at(self._full_after)

    def values(self) -> np.ndarray:
        """Returns a new array with the input for the table's newest tick."""
        table = self._table
        if table.tick < self._full_after:
            values = table.rows.take(self._cells_at(table.tick))
            scale = self._scale * (self._fills_with_first | (self._age <= table.tick))
        else:
            values, scale = table.rows.take(self._cells_once_full), self._scale
        if (bounds := self._bounds) is not None:
            np.minimum(np.maximum(values, bounds[0], out=values), bounds[1], out=values)
        values *= scale
        return values
