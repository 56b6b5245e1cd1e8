"""Finding the mesh files that a model names, and converting those that MuJoCo cannot read."""

import logging
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from ...files.atomic import atomic_file
from ...files.errors import InputError
from ...files.hashes import sha256_of
from ...files.paths import cache_folder

_MAX_STL_FACES = 200_000  # MuJoCo's limit.
_WEIGHTLESS_GROUP = -1  # Outside any `inertiagrouprange`.
_OBJ_PART = re.compile(rb"(?m)^[ \t]*[og](?:[ \t].*|\r?)$")
_OBJ_VERTEX = re.compile(rb"(?m)^[ \t]*v[ \t]+(\S+)[ \t]+(\S+)[ \t]+(\S+)")
_STL_FACE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])
_FLAT_SHARE = 1e-6
_LFS_POINTER = b"version https://git-lfs"


def find_mesh(reference: str, model: Path, meshdir: str = "") -> Path | None:
    """The file that a model's mesh reference means, which may be a ROS `package://` address."""
    for option in _places(reference, model.absolute().parent, meshdir):
        if os.path.isfile(option):  # noqa: PTH113  Path.is_file raises for a name that is too long.
            with option.open("rb") as file:
                start = file.read(len(_LFS_POINTER))
            return option if start not in (b"", _LFS_POINTER) else None
    return None


def _places(reference: str, folder: Path, meshdir: str) -> Iterator[Path]:
    """Where the file may be, the likeliest place first."""
    name = re.sub(r"^(?:package|model)://+|^file://", "", reference.replace("\\", "/"))
    yield folder / meshdir / name
    yield folder / name
    parts = [part for part in PurePosixPath(name).parts if part not in ("/", "..")]
    ros = os.environ.get("ROS_PACKAGE_PATH", "").split(os.pathsep)
    ament = os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)
    packages = [
        *map(Path, filter(None, ros)),
        *(Path(prefix, "share") for prefix in ament if prefix),
    ]
    if "://" in reference:
        for root in [*folder.parents, *packages]:
            yield root.joinpath(*parts)
    # A package's folder is often renamed, or its meshes are copied next to the model.
    for start in range(len(parts)):
        for root in [folder / meshdir, folder, *folder.parents[:2], folder / "meshes"]:
            yield root.joinpath(*parts[start:])
        # MuJoCo puts an included file's folder on the wrong side of its `meshdir`.
        yield folder.joinpath(*parts[start:-1], meshdir, parts[-1])


def readable_mesh(path: Path) -> Path:
    """`path` if MuJoCo can read it, or else a converted copy in the cache."""
    if path.suffix.lower() in (".obj", ".msh") or _is_small_binary_stl(path):
        return path
    if not (converted := cache_folder() / "meshes" / f"{sha256_of(path)}.obj").is_file():
        mesh = _load(path)
        with atomic_file(converted) as scratch:
            mesh.export(scratch, "obj", include_normals=False, include_texture=False)
    return converted


def drawable_mesh(path: Path) -> Path:
    """As `readable_mesh`, with an OBJ's objects joined, since MuJoCo draws only the first."""
    if path.suffix.lower() != ".obj":
        return readable_mesh(path)
    content = path.read_bytes()
    if not _OBJ_PART.search(content, max(content.find(b"\nf"), 0)):  # None after the first face.
        return path
    if not (joined := cache_folder() / "meshes" / f"{sha256_of(path)}-joined.obj").is_file():
        with atomic_file(joined) as scratch:
            scratch.write_bytes(_OBJ_PART.sub(b"", content))
    return joined


def is_flat(path: Path) -> bool:
    """Whether a mesh lies in one plane, so that it has no hull to collide with."""
    path = readable_mesh(path)
    if path.suffix.lower() == ".stl":
        points = np.frombuffer(path.read_bytes(), _STL_FACE, offset=84)["corners"].reshape(-1, 3)
    else:
        try:
            points = np.array(_OBJ_VERTEX.findall(path.read_bytes()), float)
        except ValueError:
            return False  # MuJoCo says what is wrong with it.
    if len(points) < 3 or not np.isfinite(points).all():
        return False
    least, _, most = np.linalg.eigvalsh(np.cov(points.T))
    return bool(least <= _FLAT_SHARE**2 * most)


def _is_small_binary_stl(path: Path) -> bool:
    with path.open("rb") as file:
        faces = int.from_bytes(file.read(84)[80:], "little")
    fits = 0 < faces <= _MAX_STL_FACES and path.stat().st_size == 84 + 50 * faces
    return fits and path.suffix.lower() == ".stl"


def _load(path: Path) -> Any:
    import trimesh

    logging.getLogger("trimesh").setLevel(logging.ERROR)
    try:
        scene: Any = trimesh.load_scene(path, process=False)
        parts = [part for part in scene.dump() if isinstance(part, trimesh.Trimesh)]
        bare = [trimesh.Trimesh(part.vertices, part.faces, process=False) for part in parts]
        mesh: Any = trimesh.util.concatenate(bare)
        mesh.merge_vertices()
        if path.suffix.lower() == ".dae" and parts[0].units:
            mesh.apply_scale(trimesh.units.unit_conversion(parts[0].units, "meters"))
        if len(mesh.vertices) >= 4:
            return mesh
    except Exception as error:  # Each of trimesh's readers fails in its own way.
        logging.getLogger("surefoot").info("%s: %r", path, error)
    raise InputError(f"cannot read the mesh {path}; export it again as a binary STL or an OBJ")


def keep_geoms(spec: Any, is_kept: Callable[[Any], bool], *, with_materials: bool = False) -> None:
    """Deletes a spec's other geoms, and the meshes that are then unused.

    Each `spec.delete` walks the whole model. `discard_visual` walks it once, but takes the
    materials and textures too, so those are put back from a copy.
    """
    kept, original = [], spec.copy() if with_materials else None
    for geom in spec.geoms:
        if is_kept(geom):
            kept.append((geom, geom.contype, geom.material if with_materials else ""))
            geom.contype = 1
        else:
            geom.contype, geom.conaffinity, geom.group = 0, 0, _WEIGHTLESS_GROUP
    spec.discard_visual()
    for geom, contype, material in kept:
        geom.contype, geom.material = contype, material
    if original:
        for texture in original.textures:
            _copy_fields(texture, spec.add_texture())
        for material in original.materials:
            _copy_fields(material, spec.add_material())


def _copy_fields(source: Any, target: Any) -> None:
    for name, field in vars(type(source)).items():
        if isinstance(field, property) and field.fset and name != "classname":
            setattr(target, name, getattr(source, name))
