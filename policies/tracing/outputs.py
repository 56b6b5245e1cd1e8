"""Learning what becomes of a network's outputs: which joint each drives, and by what rule."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy.signal import lfilter

from .lines import Line, clip_of, closest, line_through, tidy, unexplained_shares, without_plateaus
from .trace import Trace, delayed

_STILL_RAD = 2e-5
_SETTLED_TICKS = 150
_NO_CLIP = np.array([[-np.inf], [np.inf]])


@dataclass(frozen=True)
class OutputRule:
    """target = bias + scale × output, for each joint that has one."""

    output_name: str
    lines: dict[int, tuple[int, Line]] = field(default_factory=dict)
    """By joint: its output, and the line."""
    held: dict[int, float] = field(default_factory=dict)
    """By joint: the target that it always has."""
    unexplained: list[int] = field(default_factory=list)
    filter: dict[str, list[float]] | None = None
    max_change_rad: float | None = None
    """From one tick to the next."""
    ramp_s: float = 0.0

    def expected(self, trace: Trace, clip: np.ndarray) -> np.ndarray:
        """Returns the targets before any limit on them, given a row of low and high outputs."""
        outputs = _filtered(trace.networks[-1].outputs[self.output_name].clip(*clip), self.filter)
        if self.ramp_s:
            outputs *= np.minimum(np.arange(len(trace)) * trace.period_s / self.ramp_s, 1)[:, None]
        targets = np.full(trace.targets.shape, np.nan)
        for joint, (output, line) in self.lines.items():
            targets[:, joint] = line.scale * outputs[:, output] + line.bias
        return targets

    def waiting_ticks(self, trace: Trace) -> int:
        """Counts the ticks at the start in which the targets hold a pose, whatever the outputs."""
        first = trace.targets[:3]
        if (np.fmax.reduce(first, axis=0) - np.fmin.reduce(first, axis=0) > _STILL_RAD).any():
            return 0
        errors = abs(trace.targets - self.expected(trace, _NO_CLIP))
        waits = (errors > 1e-3).sum(axis=1) > (errors <= 1e-3).sum(axis=1)
        return int(waits.argmin()) if waits[:3].all() else 0

    def goes_beyond(self, traces: list[Trace], clip: np.ndarray) -> bool:
        """Whether some target shows an output that is outside this clip."""
        for trace in traces:
            actual = unhurried(trace.targets, self.max_change_rad)
            is_whole = np.isclose(actual, self.expected(trace, _NO_CLIP), atol=1e-3)
            if (is_whole & (abs(actual - self.expected(trace, clip)) > 0.01)).any():
                return True
        return False

    def target_ranges(
        self, traces: list[Trace], clip: np.ndarray
    ) -> dict[int, tuple[float, float]]:
        """Returns the limits that show in some joints' targets."""
        expected = np.vstack([self.expected(trace, clip) for trace in traces])
        actual = np.vstack([unhurried(trace.targets, self.max_change_rad) for trace in traces])
        ranges = {
            joint: clip_of(expected[:, joint], actual[:, joint], line.error + 1e-5)
            for joint, (_, line) in self.lines.items()
        }
        return {joint: bounds for joint, bounds in ranges.items() if np.isfinite(bounds).any()}


def _filtered(outputs: np.ndarray, coefficients: dict[str, list[float]] | None) -> np.ndarray:
    if not coefficients:
        return outputs
    return np.asarray(lfilter(coefficients["b"], [1, *coefficients["a"]], outputs, axis=0))


def unhurried(targets: np.ndarray, max_change_rad: float | None) -> np.ndarray:
    """Returns the targets with NaN where their rate may have been limited."""
    if max_change_rad is None:
        return targets
    changes = abs(targets - delayed(targets, 1, np.nan))
    return np.where(changes < max_change_rad - _STILL_RAD, targets, np.nan)


def _max_change(targets: np.ndarray) -> float | None:
    """The largest change of a target in a tick, if many changes are of just that size."""
    changes = abs(np.diff(targets, axis=0))
    top = float(np.fmax.reduce(changes, axis=None))
    at_top = changes[changes > top - _STILL_RAD]
    return tidy(float(np.median(at_top)), 1e-6) if top > 1e-3 and len(at_top) > 20 else None


def _lines(
    targets: np.ndarray, outputs: np.ndarray, joints: list[int]
) -> dict[int, tuple[int, Line]]:
    found = {}
    series = without_plateaus(targets[:, joints])
    for joint, values, shares in zip(
        joints, series.T, unexplained_shares(series, outputs), strict=True
    ):
        seen = np.isfinite(values)
        for output in closest(shares)[:1]:
            if line := line_through(outputs[seen, output], values[seen]):
                found[joint] = output, line
    return found


def _filter_of(target: np.ndarray, outputs: np.ndarray) -> dict[str, list[float]] | None:
    """A filter that gives a target from an output's last three values, or from the last target."""
    target = without_plateaus(target[:, None])[:, 0]
    seen = np.isfinite(target + delayed(target, 1, np.nan)) & (np.arange(len(target)) > 2)
    for with_memory in (False, True) if seen.sum() > 20 else ():
        for output in outputs.T:
            columns = [delayed(output, lag) for lag in range(1 if with_memory else 3)]
            columns += [delayed(target, 1)] if with_memory else []
            basis = np.column_stack([*columns, np.ones(len(target))])[seen]
            fit = np.linalg.lstsq(basis, target[seen])[0]
            if abs(basis @ fit - target[seen]).max() > 1e-3 * target[seen].std():
                continue
            if with_memory:
                return {"a": [-tidy(fit[1], 1e-5)], "b": [tidy(1 - fit[1], 1e-5)]}
            shares = [tidy(share, 1e-5) for share in fit[:3] / fit[:3].sum()]
            return {"a": [], "b": np.trim_zeros(shares, "b")}
    return None


def _ramp_s(rule: OutputRule, trace: Trace) -> float:
    """The time over which the outputs' share grows at the start, if it does."""
    biases = np.zeros(trace.targets.shape[1])
    for joint, (_, line) in rule.lines.items():
        biases[joint] = line.bias
    full, actual = rule.expected(trace, _NO_CLIP)[1:4] - biases, trace.targets[1:4] - biases
    seen = np.isfinite(full + actual)
    shares = np.where(seen, full * actual, 0).sum(1) / np.where(seen, full**2, 1e-30).sum(1)
    if 1e-4 < shares[0] < 0.5 and np.allclose(shares / [1, 2, 3], shares[0], rtol=1e-3):
        return tidy(ramp_s := 3 * trace.period_s / shares[2], 1e-4 * ramp_s)
    return 0.0


def _rule_for(trace: Trace, output_name: str) -> OutputRule:
    targets, outputs = trace.targets, trace.networks[-1].outputs[output_name]
    seen = [joint for joint, values in enumerate(targets.T) if np.isfinite(values).any()]
    spans = np.fmax.reduce(targets, axis=0) - np.fmin.reduce(targets, axis=0)
    moving = [joint for joint in seen if spans[joint] > _STILL_RAD]
    held = {j: tidy(float(np.nanmedian(targets[:, j])), 1e-6) for j in seen if j not in moving}
    late = slice(min(len(trace) // 3, _SETTLED_TICKS), None)  # After any wait or ramp.
    settings: list[dict[str, Any]] = [{}]
    best = OutputRule(output_name, held=held, unexplained=moving)
    while settings and best.unexplained:
        rule = OutputRule(output_name, held=held, **(tried := settings.pop()))
        free = unhurried(targets, rule.max_change_rad)
        lines = _lines(free[late], _filtered(outputs, rule.filter)[late], moving)
        if len(lines) > len(best.lines):
            best = replace(rule, lines=lines, unexplained=[j for j in moving if j not in lines])
        if not tried and best.unexplained:
            if change := _max_change(targets[:, moving]):
                settings.append({"max_change_rad": change})
            if coefficients := _filter_of(targets[late, best.unexplained[0]], outputs[late]):
                settings.append({"filter": coefficients})
    return replace(best, ramp_s=_ramp_s(best, trace)) if best.lines else best


def learn_output_rule(trace: Trace) -> OutputRule:
    """Returns the rule for the output of the last network that explains the most joints."""
    rules = [_rule_for(trace, name) for name in trace.networks[-1].outputs]
    return max(rules, key=lambda rule: len(rule.lines))
