"""Learning the gait clock, and which commands mean "stand", from inputs that nothing else explains.

The clock's period and phases are fitted where the robot is told to move. What it does at rest is
one of a few rules, so each is run on the runtime's own clock until one gives every tick.
"""

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import least_squares

from ..runtime.clock import GaitClock
from ..schema import Clock, Standing
from .lines import tidy
from .signals import standing_mask

_THRESHOLDS = (0, 0.1, 0.05, 0.01, 0.02, 0.15, 0.2, 0.25, 0.3)
_MOVING = 0.31
_ERROR = 5e-5
_MOST_WAVES = 8
_SINE, _COSINE, _PHASE = range(3)


class _Wave(NamedTuple):
    """A column that repeats. Phases are fractions of a cycle."""

    values: np.ndarray
    """Divided by its amplitude."""
    per_tick: float
    phase: float
    """At the first tick of the stretch that it was fitted on."""
    stance_share: float = 0.5
    kind: int | None = None
    """None for a plain sine, which may as well be a cosine a quarter of a cycle later."""

    def at(self, phase: np.ndarray) -> np.ndarray:
        return _shape(self.kind or _SINE, phase, self.stance_share)


def _shape(kind: int, phase: np.ndarray, stance: float) -> np.ndarray:
    phase = phase % 1
    if kind == _PHASE:
        return phase
    half_turns = np.where(phase < stance, phase / stance, 1 + (phase - stance) / (1 - stance))
    return np.cos(np.pi * half_turns) if kind == _COSINE else np.sin(np.pi * half_turns)


def _around(difference: Any) -> Any:
    """A difference of phases, between −0.5 and 0.5."""
    return (difference + 0.5) % 1 - 0.5


def standing_rules(commands: np.ndarray) -> list[tuple[Standing, np.ndarray]]:
    """Lists the rules that these commands tell apart, each with the ticks on which it stands."""
    found: dict[bytes, tuple[Standing, np.ndarray]] = {}
    for below, measure in itertools.product(_THRESHOLDS, ("norm", "larger", "planar", "sum")):
        mask = standing_mask(rule := Standing(measure=measure, below=below), commands)
        found.setdefault(mask.tobytes(), (rule, mask))
    return list(found.values())


def _stretches(mask: np.ndarray) -> list[slice]:
    """The runs of true values, the longest first."""
    edges = np.flatnonzero(np.diff(np.r_[0, mask, 0])).tolist()
    runs = map(slice, edges[::2], edges[1::2])
    return sorted(runs, key=lambda run: run.start - run.stop)


def _sawtooth(column: np.ndarray, stretch: slice) -> _Wave | None:
    changes = np.diff(column[stretch])
    rise = float(np.median(changes))
    if rise <= 0 or changes.min() >= 0:
        return None
    values = column / tidy(cycle := rise - changes.min(), 1e-6 * cycle)
    turns = np.unwrap(values[stretch], period=1)
    per_tick, phase = np.polyfit(np.arange(len(turns)), turns, 1)
    fits = abs(phase + per_tick * np.arange(len(turns)) - turns).max() < _ERROR
    return _Wave(values, per_tick, phase, kind=_PHASE) if fits else None


def _sinusoid(column: np.ndarray, stretch: slice) -> _Wave | None:
    values = column[stretch]
    ticks, size = np.arange(len(values)), 1 << 14
    spectrum = np.fft.rfft((values - values.mean()) * np.hanning(len(values)), size)
    peak = int(np.argmax(abs(spectrum[1:]))) + 1
    per_tick, phase = peak / size, np.angle(spectrum[peak]) / (2 * np.pi) + 0.25

    def fitted(model: Any, start: list[float], **bounds: Any) -> np.ndarray | None:
        exact = dict.fromkeys(("xtol", "ftol", "gtol"), 1e-13)
        fit = least_squares(lambda p: model(*p) - values, start, max_nfev=40, **exact, **bounds)
        return fit.x if abs(fit.fun).max() < _ERROR else None

    def plain(rate: float, first: float, amplitude: float) -> np.ndarray:
        return amplitude * np.sin(2 * np.pi * (first + rate * ticks))

    if (found := fitted(plain, [per_tick, phase, abs(values).max()])) is not None:
        return _Wave(column / tidy(found[2], 1e-5), found[0], found[1])
    if not 0.95 < abs(values).max() < 1 + _ERROR:
        return None
    for kind, stance in itertools.product((_SINE, _COSINE), (0.6, 0.4)):

        def stretched(rate: float, first: float, share: float, kind: int = kind) -> np.ndarray:
            return _shape(kind, first + rate * ticks, share)

        start = [per_tick, phase - kind / 4 + (stance - 0.5) / 2, stance]
        found = fitted(stretched, start, bounds=([0, -2, 0.05], [1, 2, 0.95]))
        if found is not None:
            return _Wave(column, found[0], found[1], tidy(found[2], 1e-5), kind)
    return None


def _phase_at(waves: list[_Wave], stretch: slice) -> float:
    """The first wave's phase on the first tick of a stretch."""
    ticks = np.arange(stretch.start == 0, min(stretch.stop - stretch.start, 50))[:, None]

    def errors(phase: np.ndarray) -> np.ndarray:
        rows = []
        for wave in waves:
            at = phase + wave.phase - waves[0].phase + wave.per_tick * ticks
            error = wave.at(at) - wave.values[stretch][ticks]
            rows.append(_around(error) if wave.kind == _PHASE else error)
        return np.vstack(rows)

    grid = np.arange(0, 1, 1 / 256)
    start = grid[np.argmin((errors(grid) ** 2).sum(axis=0))]
    return float(least_squares(lambda p: errors(p).ravel(), [start], gtol=1e-14).x[0])


def _round_phase(phase: float) -> float:
    return tidy(float(_around(phase)), 2e-6)


class _Reading(NamedTuple):
    """One way to take the waves as sines, cosines and phases of a few offsets."""

    kinds: tuple[int, ...]
    offsets: list[float]
    places: list[int]


def _readings(waves: list[_Wave], at_rest: np.ndarray | None) -> list[_Reading]:
    """The likeliest readings. At rest, columns of one kind may all show the same value."""
    found = []
    choices = [(_SINE, _COSINE) if wave.kind is None else (wave.kind,) for wave in waves]
    for kinds in itertools.product(*choices):
        phases = [
            w.phase - (k / 4 if w.kind is None else 0) for w, k in zip(waves, kinds, strict=True)
        ]
        relative = [round(_round_phase(phase - phases[0]) % 1, 6) for phase in phases]
        offsets = list(dict.fromkeys(relative))
        found.append(_Reading(kinds, offsets, [offsets.index(one) for one in relative]))

    def oddness(reading: _Reading) -> tuple[bool, int]:
        shown = set() if at_rest is None else set(zip(reading.kinds, at_rest.round(4), strict=True))
        return len(shown) > len(set(reading.kinds)), len(reading.offsets)

    return sorted(found, key=oddness)[:4]


def _shown_at_rest(reading: _Reading, at_rest: np.ndarray | None, stance: float) -> list[Any]:
    """What `standing_shows` may be."""
    if at_rest is None:
        return [None]
    if not at_rest.any():
        return ["zeros"]
    by_kind = dict(zip(reading.kinds, at_rest.clip(-1, 1).tolist(), strict=True))
    if _PHASE in by_kind:
        return [by_kind[_PHASE], None]
    if _COSINE in by_kind:
        angles = [angle := np.arccos(by_kind[_COSINE]), -angle]
        if _SINE in by_kind:
            angles = [np.arctan2(by_kind[_SINE], by_kind[_COSINE])]
    else:
        angles = [angle := np.arcsin(by_kind[_SINE]), np.pi - angle]
    halves = [round(angle / np.pi, 7) % 2 for angle in angles]
    phases = [half * stance if half < 1 else stance + (half - 1) * (1 - stance) for half in halves]
    return [None, *(tidy(phase, 1e-6) for phase in phases)]


def _clocks(
    waves: list[_Wave], stands: np.ndarray, tick_s: float
) -> Iterator[tuple[Clock, _Reading]]:
    """Yields each clock that would fit, if the robot stands on these ticks."""
    stretches = [run for run in _stretches(~stands) if run.stop - run.start > 2]
    if not stretches:
        return
    period_s = tidy(period := tick_s / np.median([wave.per_tick for wave in waves]), 2e-7 * period)
    hz = tidy(1 / period_s, 1e-6)
    if len(str(hz)) + 2 < len(str(period_s)):  # Its author gave a frequency.
        period_s = 1 / hz
    per_tick, stance = tick_s / period_s, waves[0].stance_share
    resting = np.array([wave.values[stands] for wave in waves])[:, -max(stands.sum() - 1, 1) :]
    at_rest = resting[:, 0] if resting.size and np.ptp(resting, axis=1).max() < _ERROR else None
    first = min(stretches, key=lambda run: run.start)
    later = next((run for run in stretches if run.start > 1), first)
    phases = {run.start: _phase_at(waves, run) for run in (first, later)}
    rules = itertools.product(("runs", "pauses", "restarts"), ("after", "before"))
    for (while_standing, advances), reading in itertools.product(rules, _readings(waves, at_rest)):
        shift = per_tick * (advances == "before")
        shift += reading.kinds[0] / 4 if waves[0].kind is None else 0
        passed = first.start if while_standing == "runs" else (~stands[: first.start]).sum()
        keys: dict[str, Any] = {
            "start": _round_phase(phases[first.start] - shift - per_tick * passed)
        }
        if while_standing == "restarts":
            keys["restart"] = _round_phase(phases[later.start] - shift)
        keys |= {"period_s": period_s, "offsets": reading.offsets, "stance_share": stance}
        keys |= {"advances": advances, "while_standing": while_standing}
        for shown in _shown_at_rest(reading, at_rest, stance):
            yield Clock(**keys, standing_shows=shown), reading


def _ticks_given(
    clock: Clock, reading: _Reading, waves: list[_Wave], stands: np.ndarray, tick_s: float
) -> int:
    """For how many ticks a clock gives the waves. A script may not have set it on the first."""
    gait, count = GaitClock(clock, tick_s), len(reading.offsets)
    cells = [
        kind * count + place for kind, place in zip(reading.kinds, reading.places, strict=True)
    ]
    rows = zip(stands.tolist(), *(wave.values.tolist() for wave in waves), strict=True)
    for tick, (is_at_rest, *values) in enumerate(rows):
        given = [*gait.read((0, 0, 0), is_at_rest), *gait.shown]
        for cell, kind, value in zip(cells, reading.kinds, values, strict=True):
            error = given[cell] - value
            if tick and abs(_around(error) if kind == _PHASE else error) > 10 * _ERROR:
                return tick
    return len(stands)


def learn_gait(
    columns: np.ndarray, commands: np.ndarray, tick_s: float, flags: list[np.ndarray]
) -> tuple[Clock | None, Standing]:
    """Returns the clock among some columns, if there is one, and the rule for standing.

    `flags` are further masks that may tell standing from walking.
    """
    rules = standing_rules(commands)
    flags = [*flags, *(column != column[0] for column in columns.T if len(np.unique(column)) == 2)]
    signalled = [rule for rule in rules if any(np.ptp(1 * (rule[1] ^ flag)) == 0 for flag in flags)]
    rules, sizes = signalled or rules, np.linalg.norm(commands, axis=1)
    stretch = next(iter(_stretches(sizes > _MOVING) + _stretches(sizes > 0)), slice(0, len(sizes)))
    stretch = slice(stretch.start + 1, min(stretch.stop, stretch.start + 2000))
    waves = []
    for column in columns.T[:64] if stretch.stop - stretch.start > 20 else ():
        if np.ptp(column[stretch]) and (
            wave := _sawtooth(column, stretch) or _sinusoid(column, stretch)
        ):
            waves.append(wave)
    waves = [wave for wave in waves if abs(wave.per_tick / waves[0].per_tick - 1) < 1e-4]
    best, most_ticks = (None, rules[0][0]), 0
    for standing, stands in rules if (waves := waves[:_MOST_WAVES]) else ():
        for clock, reading in _clocks(waves, stands, tick_s):
            if (ticks := _ticks_given(clock, reading, waves, stands, tick_s)) == len(stands):
                return clock, standing
            if ticks > most_ticks:
                best, most_ticks = (clock, standing), ticks
    return best
