"""Intervals and tests. SciPy is imported only when a test is asked for: it takes a second."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

Z_95 = 1.96
ALPHA = 0.05
_Z_POWER_80 = 0.8416
_ENOUGH_FOR_STUDENT = 500
_WEIGHT_STEPS = 200


def wilson_interval(successes: int, trials: int) -> tuple[float, float]:
    """Returns Wilson's 95% interval for a share of successes."""
    share, z2 = successes / trials, Z_95**2
    centre = share + z2 / (2 * trials)
    margin = Z_95 * math.sqrt(share * (1 - share) / trials + z2 / (4 * trials**2))
    scale = 1 + z2 / trials
    return max(0.0, (centre - margin) / scale), min(1.0, (centre + margin) / scale)


def student_margin(values: Sequence[float] | np.ndarray, alpha: float = ALPHA) -> float:
    """Returns half the width of Student's interval for a mean. One value gives infinity."""
    if len(values) < 2:
        return math.inf
    from scipy.special import stdtrit

    error = float(np.std(values, ddof=1)) / math.sqrt(len(values))
    return float(stdtrit(len(values) - 1, 1 - alpha / 2)) * error


def holm(p_values: Sequence[float]) -> list[float]:
    """Returns p-values corrected by Holm's method for having made all of these tests."""
    adjusted, floor = [1.0] * len(p_values), 0.0
    for rank, index in enumerate(np.argsort(p_values, kind="stable").tolist()):
        floor = adjusted[index] = max(floor, min(1.0, (len(p_values) - rank) * p_values[index]))
    return adjusted


def fisher_p(successes: int, trials: int, other_successes: int, other_trials: int) -> float:
    """Returns the two-sided p-value of Fisher's exact test on two shares."""
    from scipy.stats import fisher_exact

    table = [[successes, trials - successes], [other_successes, other_trials - other_successes]]
    return float(fisher_exact(table)[1])  # pyright: ignore[reportArgumentType]


def mcnemar_p(only_first: int, only_second: int) -> float:
    """Returns McNemar's exact two-sided p, from the cases that only one of two completed."""
    from scipy.special import bdtr

    return min(1.0, 2 * float(bdtr(min(only_first, only_second), only_first + only_second, 0.5)))


def sign_flip_p(differences: np.ndarray) -> float:
    """Returns the two-sided p-value of a sum of paired differences, each as likely + as −.

    With differences of one size this is McNemar's test. Others are rounded to 200 steps, so that
    the distribution of their sum can be counted exactly.
    """
    differences = differences[differences != 0]
    sizes, wins = abs(differences), int((differences > 0).sum())
    if not len(sizes) or np.allclose(sizes, sizes[0]):
        return mcnemar_p(wins, len(sizes) - wins)
    if len(sizes) >= _ENOUGH_FOR_STUDENT:
        return math.erfc(abs(differences.sum()) / math.sqrt(2 * (sizes**2).sum()))
    steps = np.ceil(_WEIGHT_STEPS * sizes / sizes.max()).astype(int)
    lesser = min(steps[differences > 0].sum(), steps[differences < 0].sum())
    chances = np.zeros(lesser + 1)  # Of each total of the positive ones, up to the lesser side's.
    chances[0] = 1
    for step in steps.tolist():
        chances[step:] += chances[:-step].copy()
        chances /= 2
    return min(1.0, 2 * float(chances.sum()))


@lru_cache(maxsize=2)
def _resample_counts(count: int, resamples: int) -> np.ndarray:
    """How often each resample draws each pair. They are fixed, so a verdict always repeats."""
    draws = np.random.default_rng(0).integers(count, size=(resamples, count))
    draws += count * np.arange(resamples)[:, None]
    return np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape).astype(float)


def paired_bootstrap(
    differences: np.ndarray, resamples: int = 10_000
) -> tuple[float, float, float]:
    """Returns the 95% interval of a mean difference, and the two-sided p of its being zero.

    The resampled means are studentised: plain percentiles call too many small samples different.
    From 500 pairs on, Student's t gives the same answer for a thousandth of the work.
    """
    from scipy.special import stdtr, stdtrit

    count, mean = len(differences), float(differences.mean())
    error = float(differences.std(ddof=1)) / math.sqrt(count) if count > 1 else 0.0
    if error < 1e-12:
        # Nothing to resample. All that is known is that every pair leans the same way.
        return mean, mean, 1.0 if mean == 0 else min(1.0, 2 * 0.5**count)
    if count >= _ENOUGH_FOR_STUDENT:
        t = abs(mean) / error
        margin = float(stdtrit(count - 1, 1 - ALPHA / 2)) * error
        return mean - margin, mean + margin, 2 * float(stdtr(count - 1, -t))
    counts, centred = _resample_counts(count, resamples), differences - mean
    shifts, squares = counts @ centred / count, counts @ centred**2 / count
    errors = np.sqrt(np.maximum(squares - shifts**2, 0) / (count - 1))
    size = np.abs(shifts) / np.maximum(errors, error / count)
    margin = float(np.quantile(size, 1 - ALPHA)) * error
    as_extreme = int((size >= abs(mean) / error).sum())
    p_value = (1 + as_extreme) / (1 + len(size))
    if not as_extreme:
        # Beyond what resampling can resolve, yet Holm over a large field needs smaller values.
        p_value = min(p_value, 2 * float(stdtr(count - 1, -abs(mean) / error)))
    return mean - margin, mean + margin, max(p_value, least_p(count))


def least_p(cases: int) -> float:
    """Returns the smallest p-value that so few cases can support.

    Two equal policies that each complete half their runs lose every case to the other this often,
    and then their gaps are so alike that any test of the mean would call it certain.
    """
    return 0.25**cases


def cases_to_settle(only_first: int, only_second: int, cases: int, comparisons: int) -> int | None:
    """Returns how many cases would show the observed gap in completions four times in five.

    Connor's formula for McNemar's test, at the strictest level that Holm's correction can ask.
    """
    from scipy.special import ndtri

    gap, discordant = (only_first - only_second) / cases, (only_first + only_second) / cases
    if gap == 0:
        return None
    z_alpha = float(ndtri(1 - ALPHA / comparisons / 2))
    spread = z_alpha * math.sqrt(discordant) + _Z_POWER_80 * math.sqrt(discordant - gap**2)
    return max(cases + 1, math.ceil((spread / gap) ** 2))
