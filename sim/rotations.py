"""Unit quaternions, w first.

Most functions work over any leading axes. SciPy's `Rotation` would do, but takes longer to import
than a short run takes. Those that end in `_of` take plain numbers, which is quicker on every tick.
"""

import math
from collections.abc import Sequence

import numpy as np


def product(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Returns the rotation `b` followed by `a`."""
    aw, ax, ay, az = np.moveaxis(a, -1, 0)
    bw, bx, by, bz = np.moveaxis(b, -1, 0)
    parts = (
        aw * bw - ax * bx - ay * by - az * bz,
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
    )
    return np.stack(parts, axis=-1)


def inverse(quat: np.ndarray) -> np.ndarray:
    """Returns the opposite rotation."""
    return quat * (1, -1, -1, -1)


def normalised(quat: np.ndarray) -> np.ndarray:
    """Returns the quaternion at unit length."""
    return quat / np.linalg.norm(quat, axis=-1, keepdims=True)


def rotated(quat: np.ndarray, vector: np.ndarray) -> np.ndarray:
    """Returns the vector turned by the quaternion."""
    twice = 2 * np.cross(quat[..., 1:], vector)
    return vector + quat[..., :1] * twice + np.cross(quat[..., 1:], twice)


def matrix(quat: np.ndarray) -> np.ndarray:
    """Returns the rotation matrix."""
    return np.swapaxes(rotated(quat[..., None, :], np.eye(3)), -1, -2)


def about_z(angle_rad: np.ndarray | float) -> np.ndarray:
    """Returns the turn about the vertical by an angle."""
    half = np.asarray(angle_rad) / 2
    return np.stack([np.cos(half), 0 * half, 0 * half, np.sin(half)], axis=-1)


def angle_rad(quat: np.ndarray) -> np.ndarray:
    """Returns how far it turns, from 0 to π."""
    return 2 * np.arctan2(np.linalg.norm(quat[..., 1:], axis=-1), abs(quat[..., 0]))


def rotation_vector(quat: np.ndarray) -> np.ndarray:
    """Returns the axis times the angle, by the shortest arc."""
    axis = quat[..., 1:] * np.copysign(1, quat[..., :1])
    length = np.maximum(np.linalg.norm(axis, axis=-1, keepdims=True), 1e-12)
    return axis / length * angle_rad(quat)[..., None]


def slerp(a: np.ndarray, b: np.ndarray, share: np.ndarray) -> np.ndarray:
    """Interpolates from `a` to `b` by the shortest arc. `share` has a last axis of 1."""
    dot = (a * b).sum(axis=-1, keepdims=True)
    arc = np.arccos(np.minimum(abs(dot), 1))
    weights = [np.where(abs(dot) > 0.9995, s, np.sin(s * arc)) for s in (1 - share, share)]
    return normalised(weights[0] * a + weights[1] * np.copysign(1, dot) * b)


def heading_rad(quat: np.ndarray) -> np.ndarray:
    """Returns the bearing of the x axis, or of the z axis for a body on its face or back."""
    w, x, y, z = np.moveaxis(quat, -1, 0)
    ahead = 1 - 2 * (y * y + z * z), 2 * (x * y + w * z)
    sign = np.where(x * z - w * y < 0, 2, -2)
    lying = np.arctan2(sign * (y * z - w * x), sign * (x * z + w * y))
    return np.where(np.hypot(*ahead) > 0.1, np.arctan2(ahead[1], ahead[0]), lying)


def heading_of(quat: Sequence[float] | np.ndarray) -> float:
    """Returns the bearing of a body's x axis, in rad."""
    w, x, y, z = quat
    return math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))


def tilt_cosine_of(quat: Sequence[float] | np.ndarray) -> float:
    """Returns the cosine of the angle between a body's z axis and the vertical."""
    _, x, y, _ = quat
    return 1 - 2 * (x * x + y * y)


def wrap_angle(angle_rad: float) -> float:
    """Returns the same angle between -π and π."""
    return math.remainder(angle_rad, math.tau)


def movement_in_heading_frame(
    before: Sequence[float], after: Sequence[float]
) -> tuple[float, float, float]:
    """Returns the way forward, to the left and round from one world x, y and heading to another."""
    cos, sin = math.cos(before[2]), math.sin(before[2])
    dx, dy = after[0] - before[0], after[1] - before[1]
    return dx * cos + dy * sin, dy * cos - dx * sin, wrap_angle(after[2] - before[2])
