"""The prescribed cameras, camera matrices, and measuring a rig against the prescription."""

import math
from typing import Any, NamedTuple

import numpy as np

from ..sim import rotations

INDEX_PX = (640, 360)
"""The image size that an index's intrinsics are for."""
RIGID_BELOW = 1e-5
TO_OPENCV = np.diag([1.0, -1, -1, 1])
"""`pose @ TO_OPENCV` converts a camera's pose between MuJoCo's axes and OpenCV's."""

_TOLERANCES = {"position_gap_m": 0.002, "rotation_gap_deg": 0.5, "fovy_gap_deg": 0.2}


class CameraMount(NamedTuple):
    """A camera's position, wxyz rotation and vertical field of view."""

    position_m: tuple[float, ...]
    quat: tuple[float, ...]
    fovy_deg: float

    @property
    def matrix(self) -> np.ndarray:
        """Its pose as a 4×4 matrix."""
        rotation = rotations.matrix(rotations.normalised(np.array(self.quat)))
        return np.r_[np.c_[rotation, self.position_m], [[0, 0, 0, 1]]]


REQUIRED = {
    "frontview": CameraMount((0.95, 0, 1.43), (0.679706, 0.194937, 0.194937, 0.679706), 58),
    "wrist": CameraMount((0.05, 0, 0), (0, 0.707108, 0.707108, 0), 75),
}
"""The prescribed mounts: the front camera's in the world, the wrist's in the hand's frame."""
AXIS_RENDERS_WRIST = CameraMount(
    (-0.074, 0, 0.0292), (0.1626657211, 0.6944975046, -0.682754598, -0.1583010998), 51.87
)
"""The wrist camera as measured on AXIS's Franka renders, which do not meet the prescription."""


def intrinsics(fovy_deg: float, width: int, height: int) -> np.ndarray:
    """Returns the camera matrix K, with pixel centres at whole coordinates."""
    focal_px = height / (2 * math.tan(math.radians(fovy_deg) / 2))
    return np.array([[focal_px, 0, (width - 1) / 2], [0, focal_px, (height - 1) / 2], [0, 0, 1]])


def fovy_deg(matrix: np.ndarray) -> float:
    """Returns the vertical field of view of an index's camera matrix."""
    return math.degrees(2 * math.atan(INDEX_PX[1] / (2 * matrix[1, 1])))


def rescaled_intrinsics(matrix: np.ndarray, width: int, height: int) -> dict[str, np.ndarray]:
    """Returns an index's camera matrix for each way of getting an image of another size."""
    before, after = np.array(INDEX_PX), np.array([width, height])
    # Some tools count from the corner of the first pixel, not from its centre.
    half_px = 0.0 if matrix[0, 2] == before[0] / 2 else 0.5

    def changed(scale: Any) -> np.ndarray:
        result = matrix.astype(float)
        margin = (after - scale * before) / 2  # Padding, or if negative what is cut off.
        result[[0, 1], [0, 1]] *= scale
        result[:2, 2] = scale * (matrix[:2, 2] + half_px) - half_px + margin
        return result

    return {
        "resize": changed(after / before),
        "letterbox": changed(min(after / before)),
        "crop": changed(max(after / before)),
        "render": intrinsics(fovy_deg(matrix), width, height),
    }


def measure_mount(camera: str, mounts: np.ndarray, fovys_deg: np.ndarray) -> dict[str, Any]:
    """Compares a camera with its prescribed mount, and returns the findings as JSON data.

    `mounts` are samples of the camera's 4×4 pose in the frame that it should be fixed in.
    """
    mean, required = mounts.mean(axis=0), REQUIRED[camera]
    cosine = (np.trace(mean[:3, :3].T @ required.matrix[:3, :3]) - 1) / 2
    gaps = {
        "position_gap_m": math.dist(mean[:3, 3], required.position_m),
        "rotation_gap_deg": math.degrees(math.acos(min(max(cosine, -1), 1))),
        "fovy_gap_deg": float(abs(fovys_deg - required.fovy_deg).max()),
    }
    spread = float(mounts.std(axis=0).max())
    return {
        "camera": camera,
        "samples": len(mounts),
        "transform": mean.round(6).tolist(),
        "fovy_deg": float(fovys_deg.mean()),
        "spread": spread,
        "rigid": spread < RIGID_BELOW,
        **gaps,
        "complies": all(gaps[name] <= limit for name, limit in _TOLERANCES.items()),
    }
