"""Triangles to draw: simple shapes, and packing surfaces into the arrays that GL takes."""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal, NamedTuple

import numpy as np

Rgb = tuple[float, float, float]
Rgba = tuple[float, float, float, float]
UnitShape = Literal["box", "ball", "cylinder", "cone", "ring"]

NEUTRAL: Rgb = (0.65, 0.65, 0.65)
"""The grey that takes a coat of paint without making it lighter or darker."""
NO_TEXTURE = -1
_SIDES = 32
_CREASE_COSINE = 0.75


class Surface(NamedTuple):
    """Triangles of one colour or one texture, which move with one body."""

    points_m: np.ndarray
    faces: np.ndarray
    rgb: Rgb = NEUTRAL
    uv: np.ndarray | None = None
    """By face and by corner."""
    texture: int = NO_TEXTURE
    body: int = 0

    def moved(self, rotation: np.ndarray, position_m: np.ndarray) -> "Surface":
        """The same surface in another frame. `rotation` may also scale and mirror it."""
        order = slice(None, None, -1 if np.linalg.det(rotation) < 0 else 1)
        return self._replace(
            points_m=self.points_m @ rotation.T + position_m,
            faces=self.faces[:, order],
            uv=None if self.uv is None else self.uv[:, order],
        )

    def welded(self) -> "Surface":
        """The same surface with each point only once. Files often repeat it for every face."""
        points = np.ascontiguousarray(self.points_m, np.float32) + np.float32(0)  # No -0.
        _, first, merged = np.unique(points.view("V12"), return_index=True, return_inverse=True)
        return self._replace(points_m=points[first].astype(float), faces=merged.ravel()[self.faces])


@dataclass(eq=False)
class Mesh:
    """Surfaces as GL takes them."""

    vertices: np.ndarray
    """Rows of a position, a normal, a colour and a place in a texture."""
    faces: np.ndarray
    parts: np.ndarray
    """Rows of a body, a texture, a first face and a count of faces."""
    textures: Sequence[np.ndarray] = ()


def packed(surfaces: Iterable[Surface], textures: Sequence[np.ndarray] = ()) -> Mesh:
    """Joins surfaces into a mesh, with one part for each body and texture."""

    def part_of(surface: Surface) -> tuple[int, int]:
        return surface.body, surface.texture

    vertices, faces, parts = [np.zeros((0, 11))], [np.zeros((0, 3))], []
    vertex_count = face_count = 0
    for part, group in itertools.groupby(sorted(surfaces, key=part_of), part_of):
        first = face_count
        for surface in group:
            rows, corners = _vertices(surface)
            vertices.append(rows)
            faces.append(corners + vertex_count)
            vertex_count, face_count = vertex_count + len(rows), face_count + len(corners)
        parts.append((*part, first, face_count - first))
    return Mesh(
        np.concatenate(vertices).astype(np.float32),
        np.concatenate(faces).astype(np.uint32),
        np.array(parts, int).reshape(-1, 4),
        textures,
    )


def _vertices(surface: Surface) -> tuple[np.ndarray, np.ndarray]:
    """A surface's vertices, and its faces. Corners that look alike share a vertex."""
    points, normals = surface.faces.ravel(), _corner_normals(surface.points_m, surface.faces)
    uv = np.zeros((len(points), 2)) if surface.uv is None else surface.uv.reshape(-1, 2)
    keys = np.c_[points, np.round(normals * 24), np.round(uv * 4096)].astype(np.int32)
    _, first, shared = np.unique(keys.view("V24"), return_index=True, return_inverse=True)
    colours = np.tile(surface.rgb, (len(first), 1))
    rows = np.c_[surface.points_m[points[first]], normals[first], colours, uv[first]]
    return rows, shared.reshape(-1, 3)


def _corner_normals(points: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """Normals that are smooth across gentle edges and sharp across creases."""
    a, b, c = points[faces].transpose(1, 0, 2)
    weighted = np.repeat(np.cross(b - a, c - a), 3, axis=0)  # One row for each corner.
    # Sorted by their points, the corners that meet are neighbours.
    order = np.argsort(faces.ravel(), kind="stable")
    point, weighted = faces.ravel()[order], weighted[order]
    unit, sums = _normalised(weighted), weighted.copy()
    one = np.arange(len(point))
    for gap in itertools.count(1):
        one = one[one + gap < len(point)]
        if not len(one := one[point[one] == point[one + gap]]):
            break
        gentle = one[np.einsum("ij,ij->i", unit[one], unit[one + gap]) > _CREASE_COSINE]
        sums[gentle] += weighted[gentle + gap]
        sums[gentle + gap] += weighted[gentle]
    return _normalised(sums + (0, 0, 1e-18))[np.argsort(order)]


def _normalised(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-30)


def revolved(profile: Sequence[tuple[float, float]]) -> Surface:
    """The surface that a line of radii and heights, from the bottom up, sweeps about z."""
    angles = np.linspace(0, math.tau, _SIDES, endpoint=False)
    points = [(r * math.cos(a), r * math.sin(a), z) for r, z in profile for a in angles]
    here = np.arange((len(profile) - 1) * _SIDES)
    beside = here - here % _SIDES + (here + 1) % _SIDES
    faces = np.c_[here, beside, beside + _SIDES, here, beside + _SIDES, here + _SIDES]
    return Surface(np.array(points), faces.reshape(-1, 3)).welded()


def capsule(radius_m: float, half_length_m: float) -> Surface:
    """A capsule along z."""
    arc = [(math.sin(a), math.cos(a)) for a in np.linspace(0, math.pi / 2, _SIDES // 4)]
    top = [(radius_m * across, radius_m * up + half_length_m) for across, up in arc]
    return revolved([*((r, -z) for r, z in top), *reversed(top)])


@cache
def unit_surface(shape: UnitShape) -> Surface:
    """A shape that reaches from -1 to 1 on each axis. So does the `uv` on each side of a box."""
    match shape:
        case "ball":
            return capsule(1, 0)
        case "cylinder":
            return revolved([(0, -1), (1, -1), (1, 1), (0, 1)])
        case "cone":
            return revolved([(0, -1), (1, -1), (0.02, 1), (0, 1)])
        case "ring":
            return revolved([(1, -1), (1, 1), (0.9, 1), (0.9, -1)])
    square = np.array([(-1, -1), (1, -1), (1, 1), (-1, -1), (1, 1), (-1, 1)], float)
    top = np.c_[square, np.ones(6)]
    sides = [np.roll(top * flip, turn, 1) for turn in range(3) for flip in (1, (1, -1, -1))]
    uv = np.tile(square, (6, 1)).reshape(12, 3, 2)
    return Surface(np.concatenate(sides), np.arange(36).reshape(12, 3), uv=uv)


@cache
def unit_mesh(shape: UnitShape) -> Mesh:
    """A `unit_surface`, ready to draw."""
    return packed([unit_surface(shape)])
