"""Motions in NPZ files: datasets, holosoma, BeyondMimic, mjlab and Isaac Lab AMP."""

from dataclasses import replace
from pathlib import Path

from ...files.arrays import array_names, read_arrays
from ...files.documents import read_json, unquoted
from ...files.errors import InputError, error_context
from ...sim.robots import Robot
from .named_arrays import KEYS, from_arrays
from .stated import StatedMotion, order_of_labels


def manifest_of(path: Path) -> Path | None:
    """The nearest `manifest.json` above a file, which describes a dataset's clips."""
    options = (folder / "manifest.json" for folder in path.absolute().parents)
    return next((option for option in options if option.is_file()), None)


def read_npz(path: Path, robot: Robot) -> StatedMotion:
    """The clip in an NPZ file, with what its dataset's manifest adds."""
    arrays = read_arrays(path, KEYS, with_pickled=True)
    stated = from_arrays(arrays, array_names(path), robot)
    if "qpos" in arrays and "fps" not in arrays and (manifest := manifest_of(path)):
        return _with_manifest(stated, manifest)
    return stated


def _with_manifest(stated: StatedMotion, path: Path) -> StatedMotion:
    manifest = unquoted(read_json(path))
    with error_context(path):
        if not isinstance(manifest, dict) or not (manifest.get("fps") or manifest.get("timestep")):
            raise InputError("it should give fps or timestep")
        fps = manifest["fps"] if (manifest.get("fps") or 0) > 0 else 1 / manifest["timestep"]
        stated = replace(stated, fps=round(fps, 6))
        if not (names := [str(name) for name in manifest.get("qpos_names") or ()]):
            return stated
        if not (order := order_of_labels(names[3:7])):
            raise InputError("qpos_names should begin with a position, then qw, qx, qy and qz")
        return replace(
            stated,
            stated_order=order,
            order_source="manifest",
            joint_names=stated.joint_names or names[7:],
        )
