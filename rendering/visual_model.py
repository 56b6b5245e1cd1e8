"""The robot that is drawn, as opposed to the one that is simulated, at several levels of detail.

A GPU draws the maker's meshes. Software GL pays for each triangle, so there a robot is drawn with
no more than its size in the picture calls for. Each level is made on first use, and kept on disk.
"""

import hashlib
from collections.abc import Callable
from enum import Enum
from functools import cached_property
from pathlib import Path

import numpy as np

from ..files import assets
from ..files.atomic import atomic_file
from ..files.hashes import digest_of
from ..files.paths import cache_folder
from ..sim.robots import Robot
from .robot_surfaces import RobotSurfaces
from .simplification import Budget, outermost, simplified
from .surfaces import Mesh, packed

_REVISION = 7  # Raise it when the meshes change, to pass over cached ones.
_LOOKS_SUFFIXES = (".png", ".jpg", ".jpeg", ".tga", ".bmp", ".tif", ".tiff", ".mtl")


class Detail(Enum):
    """A level of detail: its budget, and the step between the pixels that a texture keeps."""

    FULL = None, 1
    FINE = Budget(110_000, tolerance=0.015, lift_m=0.0005), 1
    MEDIUM = Budget(45_000, tolerance=0.04, lift_m=0.002), 2
    DRAFT = Budget(16_000, tolerance=0.15, lift_m=0.003, widest_weld_m=0.0025), 4
    COARSE = Budget(7_000, widest_weld_m=0.03), 4
    HULLS = Budget(0), 64


class VisualModel:
    """A robot's meshes, whose parts go by the ids of its bodies."""

    def __init__(self, robot: Robot) -> None:
        self.robot = robot
        self.warnings: list[str] = []
        """What could not be drawn, once a mesh has been made."""
        self._meshes: dict[Detail, Mesh] = {}
        self._source: RobotSurfaces | None = None

    def mesh(self, detail: Detail, on_progress: Callable[[float], object] = float) -> Mesh:
        """The robot at a level of detail. The first time takes seconds. Any thread may ask."""
        if detail not in self._meshes:
            if not (path := self.cache_path(detail)).is_file():
                arrays = self._arrays(detail, on_progress)
                # The meshes may have been downloaded only now.
                with atomic_file(path := self.cache_path(detail)) as scratch:
                    np.savez(scratch, allow_pickle=False, **arrays)
            with np.load(path) as arrays:
                textures = [arrays[name] for name in arrays.files if name.startswith("texture")]
                mesh = Mesh(arrays["vertices"], arrays["faces"], arrays["parts"], textures)
                self._meshes[detail], self.warnings = mesh, arrays["warnings"].tolist()
        return self._meshes[detail]

    def cache_path(self, detail: Detail) -> Path:
        """Where a level is kept."""
        complete = assets.is_available_offline(self.robot.file.downloads, optional=True)
        key = digest_of([self.robot.source.content_key, _REVISION, complete, self._textures_stamp])
        return cache_folder() / "visual-models" / f"{key}-{detail.name.lower()}.npz"

    @cached_property
    def _textures_stamp(self) -> str:
        """Changes with the images near a user's meshes, which are not among the robot's files."""
        stamp, files = hashlib.sha256(), self.robot.source.user_files
        folders = {files.original_of(name).parent for name in files.hashes} if files else set()
        for folder in sorted(folders):
            near = [*folder.glob("*"), *folder.glob("*/*"), *folder.glob("../textures/*")]
            for path in sorted(near):
                if path.suffix.lower() in _LOOKS_SUFFIXES and path.is_file():
                    stamp.update(f"{path.name!r}{path.stat().st_mtime_ns}".encode())
        return stamp.hexdigest()

    def _arrays(
        self, detail: Detail, on_progress: Callable[[float], object]
    ) -> dict[str, np.ndarray]:
        self._source = source = self._source or RobotSurfaces(self.robot)
        (budget, step), surfaces = detail.value, []
        for surface in simplified(source.surfaces, budget) if budget else source.surfaces:
            surfaces.append(surface)
            on_progress(len(surfaces) / (len(source.surfaces) + 1))
        mesh = packed(surfaces)
        textures = {f"texture{n}": image[::step, ::step] for n, image in enumerate(source.textures)}
        arrays = {"vertices": mesh.vertices, "faces": mesh.faces, "parts": mesh.parts}
        return arrays | textures | {"warnings": np.array(source.warnings, str)}


def outlines_of(mesh: Mesh) -> tuple[np.ndarray, np.ndarray]:
    """A few points that outline each body of a mesh, and the body that each belongs to."""
    points, bodies = [np.zeros((1, 3))], [[1]]  # A robot with nothing to draw is at its base.
    for body, _, first, count in mesh.parts:
        used = np.unique(mesh.faces[first : first + count])
        points.append(outermost(mesh.vertices[used, :3]))
        bodies.append([body] * len(points[-1]))
    skip = 1 if len(mesh.parts) else 0
    return np.concatenate(points[skip:]), np.concatenate(bodies[skip:])
