"""Motions as named arrays, whose names are alike in both kinds of file.

NPZ files come from datasets, holosoma, BeyondMimic, mjlab and Isaac Lab AMP. Pickles and joblib
files come from GMR, TWIST2, ASAP and PBHC.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...files.arrays import array_names, read_arrays
from ...files.documents import read_json, unquoted
from ...files.errors import InputError, error_context
from ...files.pickles import array_of, arrays_only, read_pickle
from ...sim.robots import Robot
from .stated import MAX_VALUES, BodyPositions, StatedMotion, order_of_labels, require_rows

_JOINT_POS = ("qpos", "joint_pos", "dof_pos", "dof_positions", "dof")
_JOINT_NAMES = ("joint_names", "dof_names")
_ROOT_POS = ("root_pos", "root_trans_offset")
_ROOT_QUAT = ("root_rot", "root_quat")
_BODY_POS = ("body_pos_w", "body_positions", "local_body_pos")
_BODY_QUAT = ("body_quat_w", "body_rotations")
_BODY_NAMES = ("body_names", "link_body_list")
_KEYS = frozenset(
    ("fps", "pose_aa", *_JOINT_POS, *_JOINT_NAMES, *_ROOT_POS, *_ROOT_QUAT)
    + (*_BODY_POS, *_BODY_QUAT, *_BODY_NAMES)
)

Arrays = Mapping[str, np.ndarray]


def manifest_of(path: Path) -> Path | None:
    """The nearest `manifest.json` above a file, which describes a dataset's clips."""
    options = (folder / "manifest.json" for folder in path.absolute().parents)
    return next((option for option in options if option.is_file()), None)


def read_npz(path: Path, robot: Robot) -> StatedMotion:
    """The clip in an NPZ file, with what its dataset's manifest adds."""
    arrays = read_arrays(path, _KEYS, with_pickled=True)
    stated = _from_arrays(arrays, array_names(path), robot)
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


def read_pickled(path: Path, robot: Robot) -> StatedMotion:
    """The clip in a pickled dict of arrays, which may lie under the clip's name."""
    content = read_pickle(path.read_bytes(), arrays_only)
    if not isinstance(content, dict):
        raise InputError("it should hold a dict of arrays, such as root_pos, root_rot and dof_pos")
    if content and all(isinstance(value, dict) for value in content.values()):
        if len(content) > 1:
            raise InputError(f"it holds {len(content)} clips; save each in a file of its own")
        (content,) = content.values()
    arrays = {key: array_of(content[key]) for key in _KEYS if content.get(key) is not None}
    return _from_arrays(arrays, (key for key in content if isinstance(key, str)), robot)


def _key(arrays: Arrays, keys: Iterable[str]) -> str | None:
    return next((key for key in keys if key in arrays and arrays[key].size), None)


def _numbers(arrays: Arrays, keys: Iterable[str]) -> np.ndarray | None:
    return np.asarray(arrays[key], float) if (key := _key(arrays, keys)) else None


def _names(arrays: Arrays, keys: Iterable[str]) -> list[str] | None:
    if not (key := _key(arrays, keys)):
        return None
    if arrays[key].dtype.kind not in "US" or arrays[key].size > 1000:
        raise InputError(f"its {key} should be a list of names")
    return arrays[key].astype(str).ravel().tolist()


def _from_arrays(arrays: Arrays, all_keys: Iterable[str], robot: Robot) -> StatedMotion:
    """The clip in a file's arrays. `all_keys` lists what else it has, for an error message."""
    for key, values in arrays.items():
        limit = 4 * MAX_VALUES if values.ndim == 3 else MAX_VALUES  # A body has up to four.
        if values.size > limit:
            raise InputError(f"its {key} has more than the limit of {limit:,} numbers for a motion")
    has = ", ".join(key[:40] for key in list(all_keys)[:20]) or "nothing"
    if (joint_pos := _numbers(arrays, _JOINT_POS)) is None:
        raise InputError(
            f"it has no joint angles ({', '.join(_JOINT_POS)}), only {has}; "
            "a clip must be retargeted to the robot first"
        )
    require_rows(joint_pos)
    names, bodies = _names(arrays, _JOINT_NAMES), _bodies(arrays)
    position, quat = _numbers(arrays, _ROOT_POS), _numbers(arrays, _ROOT_QUAT)
    body_quat = _numbers(arrays, _BODY_QUAT)
    has_body_poses = bodies and not bodies.in_base_frame and body_quat is not None
    prefers_bodies = has_body_poses and "joint_pos" in arrays
    if _is_qpos(arrays, joint_pos, names, robot):
        if names and len(names) == joint_pos.shape[1] - 6:
            names = names[1:]  # The first is the free joint's.
        position, quat, joint_pos = np.split(joint_pos, [3, 7], axis=1)
        stated = StatedMotion(position, quat, joint_pos, usual_order="wxyz")
    elif position is not None and quat is not None and not prefers_bodies:
        usual_order = "xyzw" if "root_rot" in arrays else None
        stated = StatedMotion(position, quat, joint_pos, usual_order=usual_order)
    elif bodies and has_body_poses and body_quat is not None:
        bodies = replace(bodies, gives_root=True)
        index, body = _root_among(bodies, robot)
        position, quat = bodies.position_m[:, index], body_quat[:, index]
        stated = StatedMotion(position, quat, joint_pos, usual_order="wxyz", body=body)
    else:
        raise InputError(
            "it does not give the base's pose (root_pos and root_rot, or body_pos_w and "
            f"body_quat_w); it has {has}"
        )
    if bodies and len(bodies.position_m) != len(joint_pos):
        raise InputError(f"its {bodies.key} and its joint angles differ in their number of frames")
    return replace(
        stated,
        fps=float(arrays["fps"].item()) if "fps" in arrays else None,
        joint_names=names,
        bodies=bodies,
        joint_axes=_joint_axes(arrays, joint_pos),
    )


def _is_qpos(arrays: Arrays, values: np.ndarray, names: list[str] | None, robot: Robot) -> bool:
    """Whether the base's pose comes before the joint angles, as in holosoma's `joint_pos`."""
    joints = len(names or robot.joint_names)
    key = _key(arrays, _JOINT_POS)
    return key == "qpos" or (key == "joint_pos" and values.shape[1] == 7 + joints)


def _bodies(arrays: Arrays) -> BodyPositions | None:
    key = _key(arrays, _BODY_POS)
    if not key or not (position_m := np.asarray(arrays[key], float)).any():
        return None
    names = _names(arrays, _BODY_NAMES)
    if position_m.ndim != 3 or position_m.shape[2] != 3 or position_m.shape[1] > 1000:
        raise InputError(f"its {key} has shape {position_m.shape}, not frames × bodies × 3")
    if names and len(names) != position_m.shape[1]:
        raise InputError(f"it names {len(names)} bodies, and its {key} has {position_m.shape[1]}")
    return BodyPositions(key, position_m, names, in_base_frame=key == "local_body_pos")


def _root_among(bodies: BodyPositions, robot: Robot) -> tuple[int, str | None]:
    """The index of the body that places the robot, and its name if it is not the base."""
    if bodies.names is None:  # MuJoCo's body 0 is the world, and some files keep it.
        return 0 if bodies.position_m[:, 0].any() else 1, None
    if (base := robot.body_names[robot.base]) in bodies.names:
        return bodies.names.index(base), None
    for name in robot.body_names[robot.base :]:
        if name in bodies.names:
            return bodies.names.index(name), name
    raise InputError(
        f"none of its bodies ({', '.join(bodies.names[:4])[:200]}, ...) is a body of {robot.name}; "
        "is it a clip for another robot?"
    )


def _joint_axes(arrays: Arrays, joint_pos: np.ndarray) -> np.ndarray | None:
    """ASAP's `pose_aa` has the base's rotation vector, and then each joint's axis × angle."""
    vectors, (frames, joints) = _numbers(arrays, ["pose_aa"]), joint_pos.shape
    if vectors is None or vectors[:, 1 : 1 + joints].shape != (frames, joints, 3):
        return None
    axes = (vectors[:, 1 : 1 + joints] * joint_pos[..., None]).sum(axis=0)
    return axes / np.maximum(np.linalg.norm(axes, axis=1, keepdims=True), 1e-9)
