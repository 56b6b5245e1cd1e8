"""The least-squares search for drives under which some windows follow their logs."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from ...recordings.logs.base import BaseMotion, base_motion
from ...recordings.logs.log import Log
from ...recordings.logs.simulator import Drives, Simulator
from ...recordings.logs.windows import Gaps, Window
from .parameters import Parameter, drives_with

# An error of each of these sizes counts alike.
_ANGLE_RAD, _SPEED_RAD_S, _GYRO_RAD_S = 0.02, 0.8, 0.4


class Replayer:
    """Simulates windows of several logs under changing drives."""

    def __init__(self, logs: Sequence[Log]) -> None:
        self._logs = logs
        kinds = {log.hangs for log in logs}
        self._simulators = {hangs: Simulator(logs[0].robot, hangs=hangs) for hangs in kinds}
        self._bases: dict[Log, BaseMotion] = {}

    def _use(self, drives: Drives) -> None:
        for simulator in self._simulators.values():
            simulator.use(drives)

    def estimate_bases(self, drives: Drives) -> None:
        """Works out, with these drives, the states from which windows start from now on."""
        self._use(drives)
        self._bases = {log: base_motion(log, self._simulators[log.hangs]) for log in self._logs}

    def gaps(self, windows: Sequence[Window], drives: Drives) -> list[Gaps]:
        """Returns each window's gaps."""
        self._use(drives)
        found = []
        for window in windows:
            base, simulator = self._bases[window.log], self._simulators[window.log.hangs]
            found.append(Gaps.of(window, window.simulated(simulator, base), base))
        return found


def _residuals(window: Window, gaps: Gaps) -> np.ndarray:
    """A window counts by its length, whatever its log's rate: rows come about every 5 ms."""
    parts = [gaps.joint_pos / _ANGLE_RAD, gaps.joint_vel / _SPEED_RAD_S]
    if not window.log.hangs:
        parts.append(gaps.gyro / _GYRO_RAD_S)
    return np.hstack(parts)[:: max(round(0.005 / window.log.row_s), 1)].ravel()


class Solution(NamedTuple):
    """The best values, and what tells how far each would move on other windows of the same logs."""

    values: np.ndarray
    steps: np.ndarray
    curvature: np.ndarray
    scatter: np.ndarray
    """Of the loss, and of the windows' gradients of it. Both are in units of `steps`."""

    def standard_errors(self, free: Sequence[int]) -> np.ndarray:
        """Returns the sandwich estimate for some parameters, while the others are held."""
        block = np.ix_(free, free)
        inverse = np.linalg.inv(self.curvature[block])
        return self.steps[list(free)] * np.sqrt(np.diag(inverse @ self.scatter[block] @ inverse))


def search(
    replayer: Replayer,
    windows: Sequence[Window],
    stock: Drives,
    parameters: Sequence[Parameter],
    start: np.ndarray,
    most_steps: int,
    on_step: Callable[[], object],
) -> Solution:
    """Minimises a soft L1 loss within the parameters' bounds."""
    steps, lows, highs = np.array([(each.step, each.low, each.high) for each in parameters]).T
    latest: dict[bytes, list[np.ndarray]] = {}

    def by_window(values: np.ndarray) -> list[np.ndarray]:
        if values.tobytes() not in latest:
            gaps = replayer.gaps(windows, drives_with(stock, parameters, values))
            latest.clear()
            latest[values.tobytes()] = list(map(_residuals, windows, gaps))
        return latest[values.tobytes()]

    def residuals(values: np.ndarray) -> np.ndarray:
        return np.concatenate(by_window(values))

    def jacobian(values: np.ndarray) -> np.ndarray:
        on_step()
        here = residuals(values)
        return np.column_stack([(residuals(values + h) - here) / h.sum() for h in np.diag(steps)])

    inside = np.clip(start, lows + steps / 2, highs - steps / 2)  # SciPy crawls away from a bound.
    sizes = [len(part) for part in by_window(inside)]
    found = least_squares(
        residuals,
        inside,
        jacobian,  # pyright: ignore[reportArgumentType]
        bounds=(lows, highs),
        x_scale=steps,  # pyright: ignore[reportArgumentType]
        loss="soft_l1",
        ftol=3e-3,
        max_nfev=most_steps,
    )
    return Solution(found.x, steps, *_curvature_and_scatter(found.jac * steps, found.fun, sizes))


def _curvature_and_scatter(
    jacobian: np.ndarray, residuals: np.ndarray, sizes: list[int]
) -> tuple[np.ndarray, np.ndarray]:
    """A window counts as one sample, since its rows err together.

    SciPy's `jacobian` is scaled for the loss: each row by (1 + r²) to the power of -3/4.
    """
    pulls = jacobian * (residuals * (1 + residuals**2) ** 0.25)[:, None]
    by_window = np.array([part.sum(axis=0) for part in np.split(pulls, np.cumsum(sizes)[:-1])])
    unknown = 1e-9 * np.eye(jacobian.shape[1])  # What no residual depends on is not known at all.
    return jacobian.T @ jacobian + unknown, by_window.T @ by_window + unknown
