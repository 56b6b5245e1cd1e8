"""The model that is drawn, as opposed to the one that is simulated.

Its geom groups are levels of detail. A GPU draws the maker's meshes and casts real shadows.
Software GL manages about 2,000 triangles a millisecond, so there the meshes are decimated, and
the shadow is a third, very coarse copy that the stage flattens onto the ground.
"""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from ..files import assets
from ..files.atomic import atomic_file
from ..files.hashes import digest_of
from ..files.paths import cache_folder
from ..sim.robots import Robot, compile_spec, keep_geoms

FLOOR, FINE, COARSE, SHADOW = range(4)
FLOOR_RADIUS_M = 15
SKY_RGB = (0.72, 0.78, 0.86)
FLOOR_RGB = (0.40, 0.45, 0.53)
SUN_DIRECTION = (-0.25, 0.35, -1.0)
FIELD_OF_VIEW_DEG = 38
HEAD_CAMERAS = {"head": 0.0, "left eye": 0.03, "right eye": -0.03}
"""Each one's offset to the left, in m."""

_TRIANGLES = {FINE: 22_000, COARSE: 7_000}
_WELDING = {FINE: (3, 0.0025), COARSE: (1.2, 0.03)}
"""How many times its share of triangles a part may keep, and the widest weld in m. Welds tear
fingers and lettering, which shows only on a robot that is drawn large."""
_REVISION = 3  # Raise it when this module's result changes, to pass over cached models.


def display_model(
    robot: Robot, on_progress: Callable[[float], object] = float, *, on_gpu: bool
) -> Any:
    """Builds the `MjModel` that is drawn, or reads it from the cache."""
    if on_gpu:
        for geom in (spec := _drawn_spec(robot)).geoms:
            geom.group = FINE
        return _with_scenery(robot, spec, on_gpu=True)
    if (path := model_cache_path(robot)).is_file():
        return mujoco.MjModel.from_binary_path(str(path))
    model = _with_scenery(robot, _decimated(robot, on_progress), on_gpu=False)
    with atomic_file(path) as scratch:
        mujoco.mj_saveModel(model, str(scratch))
    return model


def model_cache_path(robot: Robot) -> Path:
    """Where a robot's decimated model is kept."""
    complete = assets.is_available_offline(robot.file.downloads, optional=True)
    key = digest_of([robot.source.content_key, mujoco.__version__, _REVISION, complete])
    return cache_folder() / "display-models" / f"{key}.mjb"


def _drawn_spec(robot: Robot) -> Any:
    spec = robot.visual_spec()
    spec.compiler.boundmass = spec.compiler.boundinertia = 0.001  # It is never simulated.
    spec.compiler.discardvisual = False
    return spec


def _decimated(robot: Robot, on_progress: Callable[[float], object]) -> Any:
    spec = _drawn_spec(robot)
    full = compile_spec(spec)
    keep_geoms(spec, lambda geom: False)

    is_mesh = full.geom_type == mujoco.mjtGeom.mjGEOM_MESH
    surfaces = {mesh: _surface(full, mesh) for mesh in set(full.geom_dataid[is_mesh].tolist())}
    # Large parts get more triangles: a flat share tears holes in them.
    sizes = {mesh: _hull(points).area ** 0.7 for mesh, (points, _) in surfaces.items()}
    total = sum(sizes[mesh] for mesh in full.geom_dataid[is_mesh].tolist())
    for done, (mesh, (points, faces)) in enumerate(surfaces.items()):
        on_progress((done + 1) / (len(surfaces) + 1))
        for level, triangles in _TRIANGLES.items():
            share = int(triangles * sizes[mesh] / total)
            simplified = _simplified(points, faces, share, *_WELDING[level])
            _add_mesh(spec, f"{mesh}/{level}", *simplified)
        _add_mesh(spec, f"{mesh}/{SHADOW}", *_outline(points), smooth_above=0.9999)

    for geom in range(full.ngeom):
        material = full.geom_matid[geom]
        for level in (FINE, COARSE, SHADOW):
            spec.bodies[full.geom_bodyid[geom]].add_geom(
                type=int(full.geom_type[geom]),
                meshname=f"{full.geom_dataid[geom]}/{level}" if is_mesh[geom] else "",
                size=full.geom_size[geom],
                pos=full.geom_pos[geom],
                quat=full.geom_quat[geom],
                rgba=full.mat_rgba[material] if material >= 0 else full.geom_rgba[geom],
                material="",
                group=level,
                contype=0,
                conaffinity=0,
                density=0,
            )
    return spec


def mesh_points(model: Any, mesh: int) -> np.ndarray:
    """A compiled mesh's vertices, in the frame of the geoms that use it."""
    return model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]]


def _surface(model: Any, mesh: int) -> tuple[np.ndarray, np.ndarray]:
    points = mesh_points(model, mesh)
    faces = model.mesh_face[model.mesh_faceadr[mesh] :][: model.mesh_facenum[mesh]]
    # OBJ files repeat a point for each face that meets there, and would decimate into confetti.
    points, merged = np.unique(points, axis=0, return_inverse=True)
    return points.astype(float), merged[faces]


def _simplified(
    points: np.ndarray, faces: np.ndarray, triangles: int, excess: float, widest_weld_m: float
) -> tuple[np.ndarray, np.ndarray]:
    from fast_simplification import simplify

    if len(faces) <= (triangles := max(triangles, 60)):
        return points, faces
    points, faces, *_ = simplify(1000 * points, faces, target_count=triangles, agg=6)
    points = points / 1000  # Its error thresholds suit millimetres.
    # Edge collapse stalls on the many small open shells of CAD parts. Welding frees it.
    cell_m = 0.001
    while len(faces) > excess * triangles and cell_m < widest_weld_m:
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


def _outline(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The hull of the outermost points in 26 directions."""
    directions = np.array(list(np.ndindex(3, 3, 3))) - 1
    unit = points / np.maximum(np.ptp(points, axis=0), 1e-6)
    extremes = points[np.unique((unit @ directions.T).argmax(axis=0))]
    hull = _hull(np.r_[extremes, points.mean(axis=0) + 0.001 * np.r_[np.eye(3), -np.eye(3)]])
    a, b, c = hull.points[hull.simplices].transpose(1, 0, 2)
    outward = (np.cross(b - a, c - a) * hull.equations[:, :3]).sum(axis=1, keepdims=True) > 0
    return hull.points, np.where(outward, hull.simplices, hull.simplices[:, ::-1])


def _hull(points: np.ndarray) -> Any:
    from scipy.spatial import ConvexHull

    return ConvexHull(points, qhull_options="QJ")  # Joggled, so that a flat part has one too.


def _add_mesh(
    spec: Any, name: str, points: np.ndarray, faces: np.ndarray, smooth_above: float = 0.7
) -> None:
    """Adds a mesh with normals that are smooth across gentle edges and sharp across creases."""
    from scipy.sparse import csr_array

    a, b, c = points[faces].transpose(1, 0, 2)
    weighted = np.repeat(np.cross(b - a, c - a), 3, axis=0)  # One row for each corner.
    unit = weighted / np.maximum(np.linalg.norm(weighted, axis=1, keepdims=True), 1e-20)
    corners = np.arange(faces.size)
    at_point = csr_array((np.ones(faces.size), (corners, faces.ravel())))
    corner, neighbour = (at_point @ at_point.T).nonzero()
    gentle = (unit[corner] * unit[neighbour]).sum(axis=1) > smooth_above
    normals = np.tile((0, 0, 1e-20), (faces.size, 1))
    np.add.at(normals, corner[gentle], weighted[neighbour[gentle]])
    spec.add_mesh(
        name=name,
        uservert=points.ravel(),
        userface=faces.ravel(),
        usernormal=(normals / np.linalg.norm(normals, axis=1, keepdims=True)).ravel(),
        userfacenormal=corners,
        inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL,
    )


def _add_floor_squares(spec: Any) -> None:
    """Adds squares of one metre, as a mesh for each shade: textures are slow in software GL."""
    corners = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)])
    span = range(-FLOOR_RADIUS_M, FLOOR_RADIUS_M)
    for shade in (0, 1):
        squares = [
            (x, y, 0)
            for x in span
            for y in span
            if (x + y) % 2 == shade and math.hypot(x + 0.5, y + 0.5) < FLOOR_RADIUS_M
        ]
        points = (np.array(squares, float)[:, None] + corners).reshape(-1, 3)
        faces = (4 * np.arange(len(squares))[:, None] + (0, 1, 2, 0, 2, 3)).reshape(-1, 3)
        name = f"surefoot/floor{shade}"
        spec.add_mesh(
            name=name,
            uservert=points.ravel(),
            userface=faces.ravel(),
            inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL,
        )
        spec.add_material(name=name, specular=0)
        spec.worldbody.add_geom(
            type=mujoco.mjtGeom.mjGEOM_MESH,
            meshname=name,
            material=name,
            group=FLOOR,
            contype=0,
            conaffinity=0,
        )


def _with_scenery(robot: Robot, spec: Any, *, on_gpu: bool) -> Any:
    """Adds the floor, light, fog and the head cameras."""
    _add_floor_squares(spec)
    spec.stat.extent, spec.stat.center = 2.0, (0, 0, 0.7)
    visual = spec.visual
    visual.global_.fovy = FIELD_OF_VIEW_DEG
    visual.map.znear, visual.map.zfar, visual.map.shadowclip = 0.025, 40, 2
    visual.rgba.fog = (*SKY_RGB, 1)
    visual.headlight.ambient, visual.headlight.diffuse = [0.42] * 3, [0.46] * 3
    visual.headlight.specular = [0.1] * 3
    quality = visual.quality
    quality.offsamples, quality.shadowsize = (4, 4096) if on_gpu else (0, 0)
    quality.numslices, quality.numstacks, quality.numquads = (28, 16, 4) if on_gpu else (12, 6, 1)
    spec.worldbody.add_light(
        type=mujoco.mjtLightType.mjLIGHT_DIRECTIONAL,
        dir=SUN_DIRECTION,
        diffuse=(0.48, 0.47, 0.45),
        specular=(0.2, 0.2, 0.2),
        castshadow=on_gpu,
    )
    if head := robot.file.landmarks.head_camera:
        x, y, z = head.position_m
        for name, left_m in HEAD_CAMERAS.items():
            # Along the body's x axis, and a little down.
            spec.body(head.body).add_camera(
                name=name, pos=(x, y + left_m, z), xyaxes=(0, -1, 0, 0.35, 0, 1), fovy=70
            )
    return compile_spec(spec)
