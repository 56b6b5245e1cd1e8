"""Finding which of many series another is a multiple of, and the round numbers behind a fit."""

from typing import NamedTuple

import numpy as np

_LEAST_SHARE = 1e-3
"""A line explains a series if what it leaves is under this share of the series' spread."""
_FLOAT32 = 2.5e-7
_FEWEST_SAMPLES = 8


class Line(NamedTuple):
    """y = scale × x + bias, to within `error`."""

    scale: float
    bias: float
    error: float

    def holds(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Returns a mask of the samples that lie on it."""
        return abs(self.scale * x + self.bias - y) <= self.error + 4 * _FLOAT32 * abs(y)


def tidy(value: float, error: float = 0.0) -> float:
    """Returns the number with the fewest digits that is within an error, or float32's, of one."""
    error += _FLOAT32 * abs(value)
    options = (0.0, *(float(f"{value:.{digits}g}") for digits in range(1, 10)))
    return next((option for option in options if abs(option - value) <= error), float(value))


def line_through(x: np.ndarray, y: np.ndarray) -> Line | None:
    """Returns the line on which all the samples lie, if they do and are not all alike."""
    if len(x) < _FEWEST_SAMPLES or not (x.std() > 0 and y.std() > 0):
        return None
    scale = np.mean((x - x.mean()) * (y - y.mean())) / x.var()
    left = y - y.mean() - scale * (x - x.mean())
    if abs(left).max() > _LEAST_SHARE * y.std() + 4 * _FLOAT32 * abs(y).max():
        return None
    scale = tidy(scale, left.std() / x.std())
    error = 2 * abs(left).max() + _FLOAT32 * (1 + abs(y).max())
    bias = tidy(float(np.mean(y - scale * x)), left.std() + _FLOAT32 * abs(y).max())
    return Line(scale, bias, error + abs(scale * x + bias - y).max())


def unexplained_shares(series: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    """Returns 1 − r² for each pair of a column of `series` and one of `candidates`.

    NaNs in `series` are left out. A pair in which either does not move gets 1.
    """
    known = np.isfinite(series)
    count = np.maximum(known.sum(axis=0), 1)
    y = np.where(known, series, 0)
    y = np.where(known, y - y.sum(axis=0) / count, 0)
    x = np.nan_to_num(candidates - candidates.mean(axis=0))
    if known.all():
        x_spread = (x * x).sum(axis=0)[None]
    else:
        weights = known.T.astype(float)
        x_spread = weights @ (x * x) - (weights @ x) ** 2 / count[:, None]
    spreads = (y * y).sum(axis=0)[:, None] * x_spread
    moves = (spreads > 0) & (x_spread > 1e-18)
    return 1 - np.where(moves, (y.T @ x) ** 2 / np.where(moves, spreads, 1), 0)


def closest(shares: np.ndarray, most: int = 8) -> list[int]:
    """Returns the candidates of one series that fit about as well as the best, if that is close."""
    if (best := max(shares.min(), 0)) > _LEAST_SHARE**2:
        return []
    return np.flatnonzero(shares <= 2 * best + 1e-13).tolist()[:most]


def without_plateaus(series: np.ndarray) -> np.ndarray:
    """Returns columns with NaN wherever they are 0, or at either of their extremes."""
    low, high = np.fmin.reduce(series, axis=0), np.fmax.reduce(series, axis=0)
    margin = 1e-5 * (high - low)
    inside = (series > low + margin) & (series < high - margin) & (series != 0)
    return np.where(inside, series, np.nan)


def clip_of(expected: np.ndarray, actual: np.ndarray, error: float) -> tuple[float, float]:
    """Returns the limits that keep `actual` short of what was `expected`. They may be infinite."""
    seen = np.isfinite(expected) & np.isfinite(actual)
    bounds = []
    for side in (-1, 1):
        wanted, got = side * expected[seen], side * actual[seen]
        top = got.max(initial=-np.inf)
        margin = 10 * error + 1e-5 * abs(top)
        beyond = wanted > top + margin if seen.any() else seen[:0]
        is_clipped = beyond.any() and (got[beyond] > top - margin).all()
        bounds.append(
            side * tidy(float(np.median(got[beyond])), error) if is_clipped else side * np.inf
        )
    return bounds[0], bounds[1]
