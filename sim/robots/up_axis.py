"""COLLADA meshes that say that their y axis points up.

ROS ignores that statement and other programs obey it, so models rely on either. The links' centres
of mass show which.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from .. import rotations
from .schema import RobotFile

Y_UP_TO_Z_UP = np.array([(1, 0, 0), (0, 0, -1), (0, 1, 0)], float)
Y_UP_REFQUAT = (1, -1, 0, 0)
"""The same turn as a mesh's `refquat`, which MuJoCo undoes."""
_CLEARLY_NEARER = 0.7


def is_y_up(path: Path) -> bool:
    """Whether a mesh file is COLLADA, and says that its y axis points up."""
    return path.suffix.lower() == ".dae" and b">Y_UP<" in path.read_bytes()


def y_up_geoms(model: Any, file: RobotFile, path_of: Callable[[str], Path]) -> list[int]:
    """The shapes of a compiled model whose mesh files say that y is up."""
    names = {
        geom: file.mesh_files.get(model.mesh(model.geom_dataid[geom]).name)
        for geom in np.flatnonzero(model.geom_type == mujoco.mjtGeom.mjGEOM_MESH).tolist()
    }
    return [geom for geom, name in names.items() if name and is_y_up(path_of(name))]


def fit_better_turned(model: Any, geoms: Sequence[int]) -> bool:
    """Whether some meshes would lie clearly nearer to their links' centres of mass with z up."""
    as_is_m = turned_m = 0.0
    for geom in geoms:
        mesh = model.geom_dataid[geom]
        # MuJoCo has moved each mesh to its centre and its principal axes.
        to_file, origin_m = rotations.matrix(model.mesh_quat[mesh]), model.mesh_pos[mesh]
        points_m = model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]]
        points_m = points_m @ to_file.T + origin_m
        middle_m, scale = (points_m.min(0) + points_m.max(0)) / 2, model.mesh_scale[mesh]
        centre_m = model.body_ipos[model.geom_bodyid[geom]] - model.geom_pos[geom]
        centre_m = to_file @ rotations.matrix(model.geom_quat[geom]).T @ centre_m + origin_m
        as_is_m += np.linalg.norm(middle_m - centre_m)
        turned_m += np.linalg.norm(scale * (Y_UP_TO_Z_UP @ (middle_m / scale)) - centre_m)
    return bool(turned_m < _CLEARLY_NEARER * as_is_m)
