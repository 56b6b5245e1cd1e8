"""A small motion for tests to write in each format."""

import numpy as np

from surefoot.policies.motions import MotionOptions

HINTS = MotionOptions(30, "wxyz")
FRAMES = np.c_[
    np.zeros((4, 2)), [0.8] * 4, [[0.8, 0, 0, 0.6]] * 4, np.arange(116).reshape(4, 29) / 200
]


def csv_text(separator=",", end="\n", header=()):
    rows = [header] * bool(header) + [[f"{value:g}" for value in row] for row in FRAMES]
    return "".join(separator.join(row) + end for row in rows)
