"""Where commands would lead a robot that followed them exactly."""

from collections.abc import Sequence

import numpy as np


def ideal_path(start: Sequence[float], commands: np.ndarray, period_s: float) -> np.ndarray:
    """Returns world x and y after each command, from a start of x, y and yaw."""
    yaw = start[2] + np.cumsum(commands[:, 2]) * period_s
    steps = (commands[:, 0] + 1j * commands[:, 1]) * np.exp(1j * yaw) * period_s
    path = complex(start[0], start[1]) + np.cumsum(steps)
    return np.c_[path.real, path.imag]
