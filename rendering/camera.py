"""An orbiting camera, and the mapping between the world and a tile's pixels."""

import math
import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..files.errors import InputError
from .shot import Viewpoint

FIELD_OF_VIEW_DEG = 30


class Rect(NamedTuple):
    """A rectangle in pixels, from the top left."""

    x: int
    y: int
    width: int
    height: int

    def contains(self, x: float, y: float) -> bool:
        """Whether a pixel lies inside it."""
        return 0 <= x - self.x < self.width and 0 <= y - self.y < self.height


def parse_size(text: str) -> tuple[int, int]:
    """Returns the width and height in a flag such as `--size 1280x720`."""
    if not (found := re.fullmatch(r"\s*([1-9][0-9]{0,5})\s*[xX×]\s*([1-9][0-9]{0,5})\s*", text)):
        raise InputError(f"--size should look like 1280x720, not {text!r}")
    return int(found[1]), int(found[2])


@dataclass
class Camera:
    """Looks at a point from a bearing, a height and a distance that suits a robot 1.3 m tall."""

    azimuth_deg: float = 140
    elevation_deg: float = -14
    distance_m: float = 3.8
    look_at_m: tuple[float, float, float] = (0, 0, 0)
    """From the point that it follows, until `following` fixes it in the world."""
    chase: bool = False
    """It turns with the robot, and the azimuth counts from the robot's heading."""
    leads_s: float = 0
    """It follows where the robot will be, which only a finished run can tell."""

    def following(self, point_m: np.ndarray, zoom_out: float, heading_deg: float) -> "Camera":
        """This camera fixed in the world, for a robot at a point and with a heading."""
        cos, sin = math.cos(math.radians(heading_deg)), math.sin(math.radians(heading_deg))
        x, y, z = self.look_at_m
        look_at_m = point_m + np.array([cos * x - sin * y, sin * x + cos * y, z])
        azimuth_deg, distance_m = self.azimuth_deg + heading_deg, self.distance_m * zoom_out
        return Camera(azimuth_deg, self.elevation_deg, distance_m, tuple(look_at_m))

    @property
    def axes(self) -> np.ndarray:
        """The camera's right, up and forward in the world, as rows."""
        azimuth, elevation = math.radians(self.azimuth_deg), math.radians(self.elevation_deg)
        ca, sa = math.cos(azimuth), math.sin(azimuth)
        ce, se = math.cos(elevation), math.sin(elevation)
        return np.array([[sa, -ca, 0], [-se * ca, -se * sa, ce], [ce * ca, ce * sa, se]])

    @property
    def eye_m(self) -> np.ndarray:
        """Where the camera is."""
        return np.array(self.look_at_m) - self.distance_m * self.axes[2]

    @property
    def viewpoint(self) -> Viewpoint:
        """The same, as the renderer takes it."""
        return Viewpoint(self.eye_m, self.axes, FIELD_OF_VIEW_DEG)

    @staticmethod
    def focal_px(rect: Rect) -> float:
        """The focal length, in pixels."""
        return rect.height / 2 / math.tan(math.radians(FIELD_OF_VIEW_DEG) / 2)

    def ray(self, rect: Rect, x: float, y: float) -> np.ndarray:
        """The unit vector from the eye through a pixel."""
        right, up = x - rect.x - rect.width / 2, rect.y + rect.height / 2 - y
        direction = np.array([right, up, self.focal_px(rect)]) @ self.axes
        return direction / np.linalg.norm(direction)

    def pixel(self, rect: Rect, point_m: np.ndarray) -> tuple[float, float] | None:
        """The pixel that shows a point, or None if the point is behind the camera."""
        right, up, depth = (self.axes @ (point_m - self.eye_m)).tolist()
        if depth <= 0.05:
            return None
        scale = self.focal_px(rect) / depth
        return rect.x + rect.width / 2 + right * scale, rect.y + rect.height / 2 - up * scale

    def pixels(self, rect: Rect, points_m: np.ndarray) -> np.ndarray:
        """The pixels that show some points. Those behind the camera land far outside."""
        right, up, depth = self.axes @ (points_m - self.eye_m).T
        scale = self.focal_px(rect) / np.maximum(depth, 0.05)
        return np.c_[rect.x + rect.width / 2 + right * scale, rect.y + rect.height / 2 - up * scale]


def tiled(area: Rect, count: int, gap: int = 2) -> list[Rect]:
    """Divides an area into the grid in which a standing robot comes out largest."""

    def robot_size(columns: int) -> float:
        return min(area.width / columns / 0.75, area.height / math.ceil(count / columns))

    columns = max(range(1, count + 1), key=robot_size)
    rows = math.ceil(count / columns)
    xs = [area.x + (area.width + gap) * i // columns for i in range(columns + 1)]
    ys = [area.y + (area.height + gap) * i // rows for i in range(rows + 1)]
    cells = (divmod(i, columns) for i in range(count))
    return [Rect(xs[c], ys[r], xs[c + 1] - xs[c] - gap, ys[r + 1] - ys[r] - gap) for r, c in cells]
