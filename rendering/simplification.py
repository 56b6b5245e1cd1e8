"""Copies of a robot's surfaces with fewer triangles, for software GL and for small pictures."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from .surfaces import Surface

_FEWEST_FACES = 60
_SMALLEST_WELD_M, _WELD_ABOVE_SHARES = 0.001, 1.5
_LETTERING_COVERS = 0.08
"""A surface that covers less of its own hull is taken for lettering."""
_TEXTURED_SHARES = 8
"""A texture cannot follow new triangles, so its surface is spared for longer."""


class Budget(NamedTuple):
    """How far a robot is simplified."""

    triangles: int
    """With 0, each surface becomes the rough hull of itself."""
    tolerance: float = math.inf
    """A surface gets more than its share if its area would change by a larger share than this, as
    when a thin part tears or a hole closes."""
    lift_m: float = 0
    """Lettering is raised by this, since the shell that it is cut into loses its grooves."""
    widest_weld_m: float = 0
    """A surface that will not come down to its share has points welded that lie up to this far
    apart."""


def simplified(surfaces: Sequence[Surface], budget: Budget) -> Iterator[Surface]:
    """Yields the surfaces with about as many triangles in all as the budget has."""
    if not budget.triangles:
        yield from map(_hull_surface, surfaces)
        return
    # Large parts get more triangles: a flat share tears holes in them.
    hulls_m2 = np.array([_hull(surface.points_m).area for surface in surfaces])
    shares = budget.triangles * hulls_m2**0.7 / (hulls_m2**0.7).sum()
    for surface, hull_m2, share in zip(surfaces, hulls_m2, shares, strict=True):
        triangles = max(int(share), _FEWEST_FACES)
        if surface.uv is not None and math.isfinite(budget.tolerance):
            triangles *= _TEXTURED_SHARES
        simple = _simplified(surface, triangles, budget.tolerance, budget.widest_weld_m)
        if _area_m2(surface.points_m, surface.faces) < _LETTERING_COVERS * hull_m2:
            outwards = np.sign(simple.points_m - simple.points_m.mean(axis=0))
            simple = simple._replace(points_m=simple.points_m + budget.lift_m * outwards)
        yield simple


def _simplified(surface: Surface, share: int, tolerance: float, widest_weld_m: float) -> Surface:
    area_m2 = _area_m2(surface.points_m, surface.faces)
    while share < len(surface.faces):
        points, faces = _decimated(surface.points_m, surface.faces, share, widest_weld_m)
        if len(faces) > 0.75 * len(surface.faces):  # Not worth the damage.
            break
        if len(faces) and abs(_area_m2(points, faces) - area_m2) <= tolerance * area_m2:
            uv = None if surface.uv is None else _nearest_uv(surface, points[faces].mean(axis=1))
            return surface._replace(points_m=points, faces=faces, uv=uv)
        share *= 2
    return surface


def _area_m2(points: np.ndarray, faces: np.ndarray) -> float:
    a, b, c = points[faces].transpose(1, 0, 2)
    return float(np.linalg.norm(np.cross(b - a, c - a), axis=1).sum()) / 2


def _nearest_uv(surface: Surface, centres_m: np.ndarray) -> np.ndarray:
    """Gives each new face the one colour at the middle of the nearest old face."""
    from scipy.spatial import KDTree

    assert surface.uv is not None
    _, nearest = KDTree(surface.points_m[surface.faces].mean(axis=1)).query(centres_m)
    return surface.uv[nearest].mean(axis=1, keepdims=True).repeat(3, axis=1)


def _decimated(
    points: np.ndarray, faces: np.ndarray, triangles: int, widest_weld_m: float
) -> tuple[np.ndarray, np.ndarray]:
    from fast_simplification import simplify

    points, faces, *_ = simplify(1000 * points, faces, target_count=triangles, agg=6)
    points = points / 1000  # Its error thresholds suit millimetres.
    # Edge collapse stalls on the many small open shells of CAD parts. Welding frees it.
    cell_m = _SMALLEST_WELD_M
    while len(faces) > _WELD_ABOVE_SHARES * triangles and cell_m < widest_weld_m:
        welded = _welded(points, faces, cell_m)
        if len(welded[1]) < 12:
            break
        points, faces = welded
        if len(faces) > triangles:
            points, faces, *_ = simplify(points, faces, target_count=triangles)
        cell_m *= 1.5
    return points, faces


def _welded(points: np.ndarray, faces: np.ndarray, cell_m: float) -> tuple[np.ndarray, np.ndarray]:
    """The mesh with the points in each cell of a grid merged into their mean."""
    _, cell, counts = np.unique(
        np.floor(points / cell_m), axis=0, return_inverse=True, return_counts=True
    )
    merged = np.zeros((len(counts), 3))
    np.add.at(merged, cell, points / counts[cell, None])
    faces = cell[faces]
    return merged, faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]


def outermost(points: np.ndarray) -> np.ndarray:
    """The points that lie furthest in 26 directions."""
    directions = np.array(list(np.ndindex(3, 3, 3))) - 1
    unit = points / np.maximum(np.ptp(points, axis=0), 1e-6)
    return points[np.unique((unit @ directions.T).argmax(axis=0))]


def _hull_surface(surface: Surface) -> Surface:
    hull = _hull(surface.points_m)
    a, b, c = hull.points[hull.simplices].transpose(1, 0, 2)
    outward = (np.cross(b - a, c - a) * hull.equations[:, :3]).sum(axis=1, keepdims=True) > 0
    faces = np.where(outward, hull.simplices, hull.simplices[:, ::-1])
    return Surface(hull.points, faces, body=surface.body)


def _hull(points: np.ndarray) -> Any:
    from scipy.spatial import ConvexHull

    core = points.mean(axis=0) + 0.001 * np.r_[np.eye(3), -np.eye(3)]  # A flat part has one too.
    return ConvexHull(np.r_[outermost(points), core], qhull_options="QJ")
