"""Floors: how slippery they are, and the course of static boxes that lies on them."""

import math
from functools import cached_property
from typing import Annotated, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from ..files.documents import Schema, Vector3
from .props import MAX_PROPS, TABLE_TOP_M, Prop
from .random_numbers import Mulberry32, fnv1a

MAX_TILES = 2500


class Box(NamedTuple):
    """A static box of a course."""

    centre_m: Vector3
    half_size_m: Vector3
    pitch_rad: float = 0.0
    yaw_rad: float = 0.0

    @property
    def rotation(self) -> np.ndarray:
        """The matrix from its frame to the world's."""
        cp, sp = math.cos(self.pitch_rad), math.sin(self.pitch_rad)
        cy, sy = math.cos(self.yaw_rad), math.sin(self.yaw_rad)
        return np.array([[cy * cp, -sy, cy * sp], [sy * cp, cy, sy * sp], [-sp, 0, cp]])


class _Course(Schema):
    """A course runs along +x from `start_m`, centred on y = 0."""

    start_m: float = Field(default=1.5, ge=0, le=50)
    width_m: float = Field(default=6, ge=0.5, le=20)

    @model_validator(mode="after")
    def _ranges_in_order(self) -> Self:
        for what in ("height_m", "size_m"):
            if getattr(self, f"min_{what}", 0) > getattr(self, f"max_{what}", 0):
                raise ValueError(f"min_{what} exceeds max_{what}")
        return self


class Stairs(_Course):
    """Steps up to a landing, and down again."""

    type: Literal["stairs"] = "stairs"
    step_height_m: float = Field(default=0.05, ge=0.005, le=0.3)
    steps: int = Field(default=5, ge=1, le=30)
    tread_m: float = Field(default=0.35, ge=0.1, le=2)
    top_m: float = Field(default=1.5, ge=0, le=20)

    def boxes(self) -> list[Box]:
        """Returns one box for each step's level."""
        length, rise = 2 * self.steps * self.tread_m + self.top_m, self.step_height_m
        return [
            Box(
                (self.start_m + length / 2, 0, (i + 0.5) * rise),
                (length / 2 - i * self.tread_m, self.width_m / 2, rise / 2),
            )
            for i in range(self.steps)
        ]


class Slope(_Course):
    """A ramp up to a landing, and down again."""

    type: Literal["slope"] = "slope"
    angle_deg: float = Field(default=10, ge=1, le=35)
    height_m: float = Field(default=0.3, ge=0.01, le=2)
    top_m: float = Field(default=1.5, ge=0, le=20)

    def boxes(self) -> list[Box]:
        """Returns the two ramps and the landing."""
        angle, height, top = math.radians(self.angle_deg), self.height_m, self.top_m
        run, half_width = height / math.tan(angle), self.width_m / 2
        boxes = [
            Box(
                (
                    self.start_m + x + 0.1 * up * math.sin(angle),
                    0,
                    height / 2 - 0.1 * math.cos(angle),
                ),
                (math.hypot(run, height) / 2, half_width, 0.1),
                pitch_rad=-up * angle,
            )
            for up, x in ((1, run / 2), (-1, 1.5 * run + top))
        ]
        if top > 0:
            centre = (self.start_m + run + top / 2, 0, height / 2)
            boxes.append(Box(centre, (top / 2 + 0.02, half_width, height / 2)))
        return boxes


class Boxes(_Course):
    """Low boxes scattered over a strip."""

    type: Literal["boxes"] = "boxes"
    width_m: float = Field(default=1.2, ge=0.5, le=20)
    length_m: float = Field(default=5.8, ge=0.5, le=50)
    count: int = Field(default=14, ge=1, le=300)
    min_height_m: float = Field(default=0.03, ge=0.005, le=0.3)
    max_height_m: float = Field(default=0.07, ge=0.005, le=0.3)
    min_size_m: float = Field(default=0.2, ge=0.05, le=2)
    max_size_m: float = Field(default=0.4, ge=0.05, le=2)
    seed: int = Field(default=7, ge=0, lt=2**31)

    def boxes(self) -> list[Box]:
        """Returns the boxes that the seed gives."""
        draw = Mulberry32(fnv1a("terrain", self.type, self.seed)).uniform
        boxes = []
        for _ in range(self.count):
            length, width = (draw(self.min_size_m, self.max_size_m) for _ in range(2))
            height = draw(self.min_height_m, self.max_height_m)
            x = draw(self.start_m + self.max_size_m, self.start_m + self.length_m)
            y, yaw = draw(-self.width_m / 2, self.width_m / 2), draw(0, math.pi)
            boxes.append(Box((x, y, height / 2), (length / 2, width / 2, height / 2), yaw_rad=yaw))
        return boxes


class Rough(_Course):
    """A grid of tiles of random heights."""

    type: Literal["rough"] = "rough"
    length_m: float = Field(default=6.3, ge=0.3, le=50)
    tile_m: float = Field(default=0.3, ge=0.05, le=2)
    min_height_m: float = Field(default=0.005, ge=0.001, le=0.3)
    max_height_m: float = Field(default=0.04, ge=0.001, le=0.3)
    seed: int = Field(default=11, ge=0, lt=2**31)

    def _grid(self) -> tuple[int, int]:
        return int(self.length_m / self.tile_m + 0.5), int(self.width_m / self.tile_m + 0.5)

    @model_validator(mode="after")
    def _not_too_many(self) -> Self:
        if not 1 <= (tiles := math.prod(self._grid())) <= MAX_TILES:
            raise ValueError(f"makes {tiles} tiles, and the limits are 1 and {MAX_TILES}")
        return self

    def boxes(self) -> list[Box]:
        """Returns the tiles that the seed gives."""
        draw = Mulberry32(fnv1a("terrain", self.type, self.seed)).uniform
        boxes, tile = [], self.tile_m
        for i, j in np.ndindex(self._grid()):
            half = draw(self.min_height_m, self.max_height_m) / 2
            centre = (self.start_m + (i + 0.5) * tile, (j + 0.5) * tile - self.width_m / 2, half)
            boxes.append(Box(centre, (tile / 2, tile / 2, half)))
        return boxes


Course = Annotated[Stairs | Slope | Boxes | Rough, Field(discriminator="type")]


_TABLE = [
    Box((0.35, 0, TABLE_TOP_M - 0.025), (0.7, 0.6, 0.025)),
    Box((0.35, 0, TABLE_TOP_M / 2 - 0.025), (0.5, 0.4, TABLE_TOP_M / 2 - 0.025)),
]


class Floor(Schema):
    """What the robot stands on: its friction, and any course or props."""

    friction: PositiveFloat | None = None
    """Of the feet on everything. Default: the robot's own."""
    course: Course | None = None
    origin: Vector3 = (0, 0, 0)
    """Where the course is laid out from: world x, y and yaw."""
    props: list[Prop] = Field(default=[], max_length=MAX_PROPS)
    """Any props come with a table."""

    @cached_property
    def boxes(self) -> list[Box]:
        """The static boxes in the world frame, rounded as the scenario format prescribes."""
        x0, y0, turn = self.origin
        cos, sin = math.cos(turn), math.sin(turn)
        placed = list(_TABLE) if self.props else []
        for (x, y, z), half, pitch, yaw in self.course.boxes() if self.course else []:
            centre = round(x0 + cos * x - sin * y, 4), round(y0 + sin * x + cos * y, 4), round(z, 4)
            half = round(half[0], 4), round(half[1], 4), round(half[2], 4)
            placed.append(Box(centre, half, round(pitch, 5), round(yaw + turn, 5)))
        return placed


class Ground:
    """The height of a floor's surface."""

    def __init__(self, floor: Floor) -> None:
        self._flat = not floor.boxes
        if self._flat:
            return
        rotations = np.array([box.rotation for box in floor.boxes])
        half = np.array([box.half_size_m for box in floor.boxes])
        normal = rotations[:, :, 2]
        top = np.array([box.centre_m for box in floor.boxes]) + normal * half[:, 2:]
        reach = (abs(rotations[:, :2, :2]) @ half[:, :2, None])[..., 0] + 1e-6
        self._low_m, self._high_m = top[:, :2] - reach, top[:, :2] + reach
        # On each top face, height and the two face coordinates are affine in (x, y, 1).
        plane = np.c_[-normal[:, :2], (normal * top).sum(1)] / normal[:, 2:]
        self._maps = np.empty((3, len(top), 3))
        self._maps[2] = plane
        for axis in (0, 1):
            along = rotations[:, :, axis]
            offset = np.c_[along[:, :2], -(along * top).sum(1)] + along[:, 2:] * plane
            self._maps[axis] = offset / half[:, axis, None]

    def height_m(self, x: float, y: float) -> float:
        """Returns the height under world x and y."""
        if self._flat:
            return 0.0
        u, v, height = self._maps @ (x, y, 1.0)
        return float(height[np.maximum(abs(u), abs(v)) <= 1 + 1e-9].max(initial=0.0))

    def heights_m(self, points_m: np.ndarray) -> np.ndarray:
        """Returns the height under each row of world x and y."""
        if self._flat:
            return np.zeros(len(points_m))
        low, high = points_m.min(axis=0), points_m.max(axis=0)
        near = ((self._low_m <= high) & (low <= self._high_m)).all(axis=1)
        u, v, height = self._maps[:, near] @ np.c_[points_m, np.ones(len(points_m))].T
        return height.max(axis=0, where=np.maximum(abs(u), abs(v)) <= 1 + 1e-9, initial=0.0)


FLOORS = {
    "flat": Floor(),
    "wet": Floor(friction=0.3),
    "icy": Floor(friction=0.08),
    "stairs": Floor(course=Stairs()),
    "ramp": Floor(course=Slope()),
    "boxes": Floor(course=Boxes(width_m=3)),
    "rough": Floor(course=Rough()),
}


def floor_name(floor: Floor) -> str:
    """Returns a short name for a floor, such as "icy"."""
    if floor.props:
        return "table"
    for name, known in FLOORS.items():
        if (known.friction, known.course) == (floor.friction, floor.course):
            return name
    return floor.course.type if floor.course else f"friction {floor.friction:g}"
