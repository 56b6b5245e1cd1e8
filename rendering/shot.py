"""One picture as data: what is where, and how finely it is drawn. Nothing here needs GL."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from .surfaces import Mesh, Rgb, Rgba

Background = Literal["studio", "white", "transparent"]

SKY_RGB: Rgb = (0.955, 0.965, 0.98)
FLOOR_RGB: Rgb = (0.835, 0.845, 0.86)
SKIES: dict[Background, Rgba] = {
    "studio": (*SKY_RGB, 1),
    "white": (1, 1, 1, 1),
    "transparent": (0, 0, 0, 0),
}


class Solid(NamedTuple):
    """A mesh in a pose."""

    mesh: Mesh
    frames: np.ndarray
    """By body: the matrix from its frame to the world's."""
    paint: Rgb | None = None
    """Covers its own colours, and keeps their light and dark."""
    opacity: float = 1.0
    body_paints: Mapping[int, Rgb] = {}
    shadow: Mesh | None = None
    """The mesh that casts its shadow, if it has one."""
    shows_through: bool = False
    """It is seen faintly where something hides it."""


class Viewpoint(NamedTuple):
    """Where a picture is taken from."""

    eye_m: np.ndarray
    axes: np.ndarray
    """Right, up and forward in the world, as rows."""
    field_of_view_deg: float


class Shot(NamedTuple):
    """Everything in one rectangle of the picture."""

    viewpoint: Viewpoint
    solids: Sequence[Solid]
    terrain: Sequence[Solid]
    """Boxes, which are drawn with edges and take shadows as the floor does."""
    floor_rgb: Rgb
    centre_m: np.ndarray
    """The point of the ground that the picture is about."""
    reach_m: float
    """The floor fades into the background at this distance from the centre."""
    casters_m: np.ndarray
    """Points that outline whatever casts a shadow."""
    scale: float
    """The robot's size, which is 1 for a G1. Shadows are softened by it."""
    background: Background = "studio"
