"""Finding the source of each input of a network: which quantity, how long ago, at what scale."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.signal import lfilter

from .lines import Line, clip_of, closest, line_through, tidy, unexplained_shares, without_plateaus
from .signals import Quantity, Signals
from .trace import delayed

CONSTANT = Quantity("constant")
EITHER_FILL = frozenset({"first", "zeros"})
NO_CLIP = (-np.inf, np.inf)
_LONGEST_LAG = 200
_LONGEST_GAP = 20
"""Of ticks between one frame of a history and the next."""
_MOST_ROWS = 400
_LARGEST_DEAD_BAND = 0.5


@dataclass(frozen=True)
class Source:
    """input = clip(scale × one value of a quantity + bias), as that was `lag` ticks ago."""

    quantity: Quantity
    place: int
    line: Line
    lag: int | None = 0
    """None for a constant that does not show it."""
    fills: frozenset[str] = EITHER_FILL
    """What it may have held before there was such a tick. Empty if it was something else."""
    clip: tuple[float, float] = NO_CLIP
    memory: float = 0.0
    """For a low-pass filter: the share of its last value that it keeps."""
    has_odd_start: bool = False
    """Its first frame is something else, as where a script has not set a value yet."""

    def expected(self, signals: Signals) -> np.ndarray:
        """Returns what it gives on each tick without its clip, and NaN until its lag has passed."""
        values = signals[self.quantity][:, self.place]
        if self.memory:
            values = np.asarray(lfilter([1 - self.memory], [1, -self.memory], values))
        return delayed(self.line.scale * values + self.line.bias, self.lag or 0, np.nan)


def constant(value: float, lag: int | None = None) -> Source:
    """Returns the source of an input that has one value, after `lag` ticks of 0."""
    fills = EITHER_FILL if lag is None else frozenset({"zeros"})
    return Source(CONSTANT, 0, Line(tidy(value), 0, 0), lag, fills)


class Matcher:
    """Explains the columns of a network's inputs, by one set of quantities after another."""

    def __init__(self, inputs: np.ndarray, signals: Signals) -> None:
        self.inputs, self._signals = inputs, signals
        self.sources: list[Source | None] = [None] * inputs.shape[1]
        self._lines: dict[tuple[Quantity, int], list[Line]] = {}
        self._longest_lag = min(len(inputs) // 2, _LONGEST_LAG)
        for column in np.flatnonzero(np.ptp(inputs, axis=0) == 0):
            self.sources[column] = constant(inputs[0, column])

    @property
    def open(self) -> list[int]:
        """The columns that are not explained yet."""
        return [column for column, source in enumerate(self.sources) if source is None]

    def match(self, quantities: Sequence[Quantity]) -> None:
        """Explains what it can by these quantities, each at the shortest lag that fits."""
        if not self.open:
            return
        channels = [(q, place) for q in quantities for place in range(self._signals[q].shape[1])]
        candidates = np.hstack([self._signals[quantity] for quantity in quantities])
        # A clock fits at many lags, and only the start of its history tells them apart.
        for series in (self.inputs, without_plateaus(self.inputs)):
            doubtful: dict[int, Source] = {}
            last_found = 0
            for lag in range(self._longest_lag):
                if not (columns := self.open) or lag > last_found + _LONGEST_GAP:
                    break
                rows = np.arange(lag + 1, len(series), -(-len(series) // _MOST_ROWS))
                shares = unexplained_shares(series[rows][:, columns], candidates[rows - lag])
                for column, row in zip(columns, shares, strict=True):
                    found = [self._tried(column, series, *channels[at], lag) for at in closest(row)]
                    if options := [source for source in found if source]:
                        best = min(options, key=lambda one: (not one.fills, one.line.scale < 0))
                        if best.fills and not best.has_odd_start:
                            self.sources[column] = best
                        last_found = last_found if column in doubtful else lag
                        earlier = doubtful.setdefault(column, best)
                        if best.fills and not earlier.fills:
                            doubtful[column] = best
            for column in self.open:
                self.sources[column] = doubtful.get(column)

    def _tried(
        self,
        column: int,
        series: np.ndarray,
        quantity: Quantity,
        place: int,
        lag: int,
        memory: float = 0,
    ) -> Source | None:
        """Returns this source, if it gives the whole column."""
        source = Source(quantity, place, Line(1, 0, 0), lag, memory=memory)
        values, actual = source.expected(self._signals), self.inputs[:, column]
        usable = np.isfinite(values) & np.isfinite(series[:, column])
        usable[lag] = False
        if (
            quantity.term == "clock_phase"
        ):  # At the end of a cycle, rounding decides between 1 and 0.
            actual = np.where(values == 0, 0, actual)
        if not (line := line_through(values[usable], actual[usable])):
            return None
        line = self._as_before(quantity, place, line)
        clip = clip_of(line.scale * values[lag + 1 :] + line.bias, actual[lag + 1 :], line.error)
        fits = line.holds(values, actual) | np.isclose(actual[:, None], clip, atol=line.error).any(
            1
        )
        if quantity.term == "command":
            fits |= (actual == 0) & (abs(values) < _LARGEST_DEAD_BAND)
        if not fits[lag + 1 :].all():
            return None
        before = {"zeros": 0, "first": actual[lag]}
        fills = {
            fill for fill in before if np.allclose(actual[:lag], before[fill], atol=line.error)
        }
        return replace(
            source, line=line, fills=frozenset(fills), clip=clip, has_odd_start=not fits[lag]
        )

    def _as_before(self, quantity: Quantity, place: int, line: Line) -> Line:
        """The frames of a history get the very same numbers."""
        known = self._lines.setdefault((quantity, place), [])
        for other in known:
            if np.allclose(other[:2], line[:2], rtol=1e-5, atol=line.error):
                return other._replace(error=2 * max(line.error, other.error))
        known.append(line)
        return line

    def match_late_constants(self) -> None:
        """Explains the constants of a history that starts with zeros."""
        for column in self.open:
            values = self.inputs[:, column]
            lag = int(np.argmax(values != 0))
            if lag < self._longest_lag and np.ptp(values[lag:]) == 0:
                self.sources[column] = constant(values[-1], lag)

    def match_filtered(self, quantities: Sequence[Quantity]) -> None:
        """Explains inputs that keep a share of their last value, and the history of those."""
        channels = [(q, place) for q in quantities for place in range(self._signals[q].shape[1])]
        candidates = np.nan_to_num(np.hstack([self._signals[q] for q in quantities]))[1:]
        for column in self.newest_open():
            now, before = self.inputs[1:, column], self.inputs[:-1, column]
            basis = np.linalg.qr(np.c_[before, np.ones(len(now))])[0]
            new, others = (values - basis @ (basis.T @ values) for values in (now, candidates))
            for at in closest(unexplained_shares(new[:, None], others)[0])[:1]:
                fit = np.linalg.lstsq(np.c_[before, candidates[:, at], np.ones(len(now))], now)[0]
                if 0 < (memory := tidy(fit[0], 1e-5)) < 1:
                    self._follow_history(column, *channels[at], memory)

    def _follow_history(self, column: int, quantity: Quantity, place: int, memory: float) -> None:
        lag, columns = 0, [column]
        while columns:
            for each in columns:
                self.sources[each] = self._tried(each, self.inputs, quantity, place, lag, memory)
            older = self.inputs[:-1, columns[0]]
            columns = [each for each in self.open if np.array_equal(self.inputs[1:, each], older)]
            lag += 1

    def newest_open(self) -> list[int]:
        """Lists the open columns that are not just another column one tick later."""
        # Some scripts fill their history only after the first tick.
        start = 1 if any(source and not source.fills for source in self.sources) else 0
        inputs = self.inputs[start:]
        earlier = {inputs[:-1, column].tobytes() for column in self.open}
        return [column for column in self.open if inputs[1:, column].tobytes() not in earlier]

    def add_clips(self, inputs: np.ndarray, signals: Signals) -> None:
        """Adds the clips that show in another run, in which every quantity is large."""
        for column, source in enumerate(self.sources):
            if source and source.quantity != CONSTANT:
                low, high = clip_of(source.expected(signals), inputs[:, column], source.line.error)
                clip = max(low, source.clip[0]), min(high, source.clip[1])
                self.sources[column] = replace(source, clip=clip)
