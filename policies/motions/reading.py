"""The motion files that people have. None of them is ever run as code, and nothing is guessed."""

import csv
import io
import json
import re
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from ...files.arrays import read_arrays
from ...files.documents import read_json
from ...files.errors import InputError, error_context
from ...files.pickles import array_of, arrays_only, read_pickle
from ...sim import rotations
from ...sim.motion import RATE_HZ, Motion, Poses, body_poses, qpos_from_body, reference_for
from ...sim.robots import Robot
from ...sim.robots.joints import joint_indices
from ..networks import open_session

MOTION_SUFFIXES = (".npz", ".csv", ".pkl")
MAX_BYTES = 300_000_000
QuaternionOrder = Literal["wxyz", "xyzw"]

_W_FIRST = [3, 0, 1, 2]
_FITS_WITHIN_M = 0.02


class MotionOptions(NamedTuple):
    """What the user says of files that do not say it themselves."""

    fps: float | None = None
    quaternion: QuaternionOrder | None = None


def read_motion(path: Path, robot: Robot, hints: MotionOptions, name: str = "") -> Motion:
    readers = {".npz": _npz, ".csv": _csv, ".pkl": _pickle, ".onnx": _onnx}
    with error_context(path):
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"larger than the limit of {MAX_BYTES // 10**6} MB for a motion")
        if (reader := readers.get(path.suffix.lower())) is None:
            raise InputError(f"a motion should end in {', '.join(readers)}")
        try:
            fps, qpos, joint_vel = reader(path, robot, hints)
            motion = Motion.of(name or path.stem, float(fps), _with_width(qpos, robot), joint_vel)
        except (TypeError, ValueError, LookupError, AttributeError, ArithmeticError) as error:
            raise InputError(f"an array is missing or misshapen ({error})") from None
        reference_for(motion, robot)
        return motion


Frames = tuple[float, np.ndarray, np.ndarray | None]
"""The rate, `qpos`, and any stated joint velocities."""


def _with_width(values: Any, robot: Robot, before_joints: int = 7) -> np.ndarray:
    values, count = np.asarray(values, float), len(robot.joint_names)
    if values.ndim != 2:
        raise InputError(f"expected one row for each frame, not an array of shape {values.shape}")
    if values.shape[1] != before_joints + count:
        raise InputError(
            f"it has {values.shape[1] - before_joints} joints, and {robot.name} has {count}"
        )
    return values


def _in_robot_order(values: np.ndarray, names: Any, robot: Robot) -> np.ndarray:
    """`values` ends in one column for each of the named joints."""
    joints = joint_indices(map(str, names), robot.joint_names)
    lead = values.shape[1] - len(joints)
    values = _with_width(values, robot, lead)
    return np.c_[values[:, :lead], values[:, lead:][:, np.argsort(joints)]]


def _stated(hints: MotionOptions, *fields: str) -> None:
    asks = {
        "fps": ("its rate", "--motion-fps N"),
        "quaternion": ("its quaternion order", "--motion-quat wxyz or xyzw"),
    }
    if missing := [asks[field] for field in fields if getattr(hints, field) is None]:
        what, options = (" and ".join(words) for words in zip(*missing, strict=True))
        raise InputError(f"the file does not say {what}; add {options}")


def manifest_of(path: Path) -> Path | None:
    options = (folder / "manifest.json" for folder in path.absolute().parents)
    return next((option for option in options if option.is_file()), None)


def _npz(path: Path, robot: Robot, hints: MotionOptions) -> Frames:
    wanted = ("qpos", "fps", "joint_pos", "joint_names", "body_pos_w", "body_quat_w")
    arrays = read_arrays(path, wanted)
    if "qpos" in arrays and "fps" not in arrays and (manifest := manifest_of(path)):
        return _from_dataset(_with_width(arrays["qpos"], robot), manifest, robot)
    if "qpos" not in arrays and "joint_pos" not in arrays:
        raise InputError("it has neither a qpos nor a joint_pos array")
    if "fps" not in arrays:
        _stated(hints, "fps")
    fps = arrays["fps"].item() if "fps" in arrays else hints.fps or 0
    values = np.asarray(arrays.get("qpos", arrays.get("joint_pos")), float)
    if "joint_names" in arrays:
        values = _in_robot_order(values, arrays["joint_names"], robot)
    if "qpos" in arrays or values.shape[1] == 7 + len(robot.joint_names):  # As holosoma writes it.
        return fps, values, None
    bodies = np.asarray(arrays["body_pos_w"], float)
    qpos = np.c_[bodies[:, 0], arrays["body_quat_w"][:, 0], _with_width(values, robot, 0)]
    if "joint_names" in arrays or not np.isfinite(qpos).all() or not len(qpos):
        return fps, qpos, None
    return fps, _in_fitting_order(qpos, bodies, robot), None


def _from_dataset(qpos: np.ndarray, path: Path, robot: Robot) -> Frames:
    manifest = read_json(path)
    with error_context(path):
        if not isinstance(manifest, dict) or not (manifest.get("fps") or manifest.get("timestep")):
            raise InputError("it should give fps or timestep")
        fps = manifest["fps"] if (manifest.get("fps") or 0) > 0 else 1 / manifest["timestep"]
        if names := manifest.get("qpos_names"):
            if [str(name)[-2:] for name in names[3:7]] != ["qw", "qx", "qy", "qz"]:
                raise InputError("qpos_names should begin with a position, then qw, qx, qy and qz")
            qpos = _in_robot_order(qpos, names[7:], robot)
    return round(fps, 6), qpos, None


def _in_fitting_order(qpos: np.ndarray, bodies_m: np.ndarray, robot: Robot) -> np.ndarray:
    """BeyondMimic's files name no joints, but only the right order puts the bodies where the file
    has them."""
    frames = np.unique(np.linspace(0, len(qpos) - 1, 12).astype(int))

    def misfit_m(option: np.ndarray) -> float:
        ours = body_poses(robot, option[frames]).position_m[:, 1 : robot.model.nbody, None]
        return np.linalg.norm(ours - bodies_m[frames, None], axis=-1).min(axis=2).mean()

    by_depth = [robot.joint_names[joint] for joint in robot.joints_by_depth]
    best = min(qpos, _in_robot_order(qpos, by_depth, robot), key=misfit_m)
    if not misfit_m(best) < _FITS_WITHIN_M:
        raise InputError(
            "it names no joints, and neither MuJoCo's order nor Isaac Lab's explains its "
            "body_pos_w; add a joint_names array"
        )
    return best


def _numbers(cells: list[str]) -> list[float] | None:
    try:
        return [float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-")) for cell in cells]
    except ValueError:
        return None


def _csv(path: Path, robot: Robot, hints: MotionOptions) -> Frames:
    """Position, quaternion and joints. A header that names the joints may have any order."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        last_row = "".join(re.findall(r"(?m)^[^\w#\n]*\d.*", text[-20_000:])[-1:]).strip()
        separator = next((mark for mark in "\t;|," if mark in last_row), " ")
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        lines = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except (UnicodeDecodeError, csv.Error):
        raise InputError("not a table in UTF-8 text; save it as CSV UTF-8") from None
    header: list[str] = []
    rows: list[list[float]] = []
    for number, cells in lines:
        while cells and not cells[-1]:
            cells.pop()
        if not cells or cells[0].startswith("#"):
            continue
        if (values := _numbers(cells)) is None:
            if rows or sum(_numbers([cell]) is None for cell in cells) < len(cells) / 2:
                odd = next(cell for cell in cells if _numbers([cell]) is None)
                raise InputError(f"line {number}: {odd[:30]!r} is not a number")
            header = [cell.lower() for cell in cells]
        elif rows and len(values) != len(rows[0]):
            raise InputError(f"line {number} has {len(values)} values, not {len(rows[0])}")
        else:
            rows.append(values)
    if not rows:
        raise InputError("it holds no rows of numbers")
    qpos = _with_width(rows, robot)
    if len(header) == qpos.shape[1]:
        qpos, hints = _by_header(qpos, header, robot, hints)
    _stated(hints, "fps", "quaternion")
    if hints.quaternion == "xyzw":
        qpos[:, 3:7] = qpos[:, 3:7][:, _W_FIRST]
    return hints.fps or 0, qpos, None


def _by_header(
    qpos: np.ndarray, header: list[str], robot: Robot, hints: MotionOptions
) -> tuple[np.ndarray, MotionOptions]:
    joints = {name.lower().removesuffix("_joint"): name for name in robot.joint_names}
    stems = [re.sub(r"[ -]", "_", cell).removesuffix("_joint") for cell in header]
    if named := [i for i, stem in enumerate(stems) if stem in joints]:
        if named != list(range(7, len(header))):
            raise InputError(
                "its header should have the position and quaternion first, then only the joints "
                f"of {robot.name}"
            )
        qpos = _in_robot_order(qpos, [joints[stem] for stem in stems[7:]], robot)
    order = "".join(cell[-1:] for cell in header[3:7])
    if order in ("wxyz", "xyzw"):
        if hints.quaternion not in (None, order):
            raise InputError(f"its header says {order}, but --motion-quat says {hints.quaternion}")
        hints = hints._replace(quaternion=order)
    return qpos, hints


def _pickle(path: Path, robot: Robot, hints: MotionOptions) -> Frames:
    """As TWIST2 and GMR write it."""
    content = read_pickle(path.read_bytes(), arrays_only)
    fps, position, quat_xyzw, joints = (
        array_of(content[key]) for key in ("fps", "root_pos", "root_rot", "dof_pos")
    )
    return fps.item(), np.c_[position, quat_xyzw[:, _W_FIRST], _with_width(joints, robot, 0)], None


def _onnx(path: Path, robot: Robot, hints: MotionOptions) -> Frames:
    """The clip inside a tracker from BeyondMimic, mjlab or holosoma."""
    metadata = open_session(path).get_modelmeta().custom_metadata_map
    tables = _tables_in(path)
    if "joint_pos" not in tables:
        raise InputError("this network holds no motion")
    if "dof_names" in metadata:
        names, body = json.loads(metadata["dof_names"]), robot.landmarks["chest"]
        pose = Poses(tables["ref_pos_xyz"], tables["ref_quat_xyzw"][:, _W_FIRST])
    else:
        names = metadata["joint_names"].split(",")
        body = metadata.get("body_names", robot.landmarks["base"]).split(",")[0]
        pose = Poses(tables["body_pos_w"][:, 0], tables["body_quat_w"][:, 0])
    angles, rates = (_in_robot_order(tables[k], names, robot) for k in ("joint_pos", "joint_vel"))
    pose = pose._replace(quat=rotations.normalised(pose.quat))
    return RATE_HZ, qpos_from_body(robot, body, pose, angles), rates


def _tables_in(path: Path) -> dict[str, np.ndarray]:
    """For each output that only looks a row up, the constant that it looks in."""
    import onnx

    graph = onnx.load(path).graph
    constants = {tensor.name: tensor for tensor in graph.initializer}
    constants |= {n.output[0]: n.attribute[0].t for n in graph.node if n.op_type == "Constant"}
    lookups = ("Gather", "GatherND", "Identity", "Reshape", "Squeeze", "Unsqueeze", "Cast")
    sources = {node.output[0]: node.input[0] for node in graph.node if node.op_type in lookups}
    tables = {}
    for output in graph.output:
        name = output.name
        while name in sources:  # ONNX Runtime has checked that there is no cycle.
            name = sources[name]
        if name in constants:
            tables[output.name] = onnx.numpy_helper.to_array(constants[name]).astype(float)
    return tables
