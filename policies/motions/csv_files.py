"""Motions in CSV files: one frame a row, with a quaternion or in BONES-SEED's layout."""

import math
import re
from pathlib import Path

import numpy as np

from ...files.errors import InputError
from ...sim.robots import Robot
from .csv_table import read_table
from .joint_layouts import known_joint_stems, stem_of
from .stated import StatedMotion, order_of_labels

_FRAME_COLUMNS = ("", "frame", "frames", "frame_id", "frame_index", "index")
_TIME_COLUMNS = ("t", "time", "time_s", "timestamp")
_BASE_COLUMN = re.compile(
    r"((root|base|pelvis)[_ .]?)?((?P<rotation>q|quat|rot)|pos|position|p|t)?[_ .]?(?P<axis>[wxyz])"
)
_BONES_SEED_ANGLES = ["root_rotatex", "root_rotatey", "root_rotatez"]


def read_csv(path: Path, robot: Robot) -> StatedMotion:
    """Position, rotation and joints. A header that names the joints may give them in any order."""
    labels, per_si_unit, rows = read_table(path, known_joint_stems(robot))
    rows /= np.nan_to_num(per_si_unit, nan=1)
    has_unit = ~np.isnan(per_si_unit)
    if columns := _usual_column_order(labels):
        labels, rows = [labels[column] for column in columns], rows[:, columns]
    fps = None
    while labels and labels[0] in (*_FRAME_COLUMNS, *_TIME_COLUMNS) and rows.shape[1] > 8:
        step = _even_step(rows[:, 0], labels[0] or "first")
        fps = round(1 / step, 2) if labels[0] in _TIME_COLUMNS and step else fps
        labels, rows, has_unit = labels[1:], rows[:, 1:], has_unit[1:]
    if rows.shape[1] < 8:
        raise InputError(
            f"it has {rows.shape[1]} columns; a row needs a position, a quaternion and joint angles"
        )
    if labels[3:6] == _BONES_SEED_ANGLES:
        return _bones_seed(rows, has_unit, fps, _joint_names(labels, 6, robot))
    if [re.sub(r".*[_ ]", "", label) for label in labels[3:6]] == ["roll", "pitch", "yaw"]:
        raise InputError(
            "its header shows Euler angles, but not their order or unit; "
            "save the base's rotation as a quaternion"
        )
    return StatedMotion(
        *np.split(rows, [3, 7], axis=1),
        fps=fps,
        joint_names=_joint_names(labels, 7, robot),
        stated_order=order_of_labels(labels[3:7]),
        order_source="header",
    )


def _usual_column_order(labels: list[str]) -> list[int] | None:
    """The columns as frame, position, quaternion and the rest, if their labels tell."""
    base: dict[str, list[int]] = {}
    for column, label in enumerate(labels):
        if found := _BASE_COLUMN.fullmatch(label):
            base.setdefault(("q" if found["rotation"] else "") + found["axis"], []).append(column)
    if base.keys() != {"x", "y", "z", "qw", "qx", "qy", "qz"} or max(map(len, base.values())) > 1:
        return None
    clocks = [i for i, label in enumerate(labels) if label in (*_FRAME_COLUMNS, *_TIME_COLUMNS)]
    is_xyzw = base["qx"] < base["qy"] < base["qz"] < base["qw"]
    quat = ["qx", "qy", "qz", "qw"] if is_xyzw else ["qw", "qx", "qy", "qz"]
    first = [*clocks, *(base[name][0] for name in ("x", "y", "z", *quat))]
    return first + [column for column in range(len(labels)) if column not in first]


def _bones_seed(
    rows: np.ndarray, has_unit: np.ndarray, fps: float | None, names: list[str] | None
) -> StatedMotion:
    """The base is turned about the world's x, then y, then z.

    Columns that state no unit are in centimetres and degrees. The others are converted already.
    """
    from scipy.spatial.transform import Rotation

    if not has_unit[6:].any() and abs(rows[:, 6:]).max() < math.tau:
        raise InputError(
            "its header is BONES-SEED's, whose angles are degrees, but these look like radians; "
            "save it in centimetres and degrees, or with a quaternion"
        )
    converted = np.c_[rows[:, :3] / 100, np.radians(rows[:, 3:])]
    position_m, euler_rad, joints_rad = np.split(np.where(has_unit, rows, converted), [3, 6], 1)
    quat = Rotation.from_euler("xyz", euler_rad).as_quat()
    return StatedMotion(position_m, quat, joints_rad, fps, names, stated_order="xyzw")


def _even_step(values: np.ndarray, label: str) -> float:
    """How far a column of frame numbers or times advances in each row."""
    steps = np.diff(values)
    if not len(steps):
        return 0.0
    usual = np.median(steps)
    if len(odd := np.flatnonzero(~(abs(steps - usual) < 0.5 * usual))):
        before, after = values[odd[0] : odd[0] + 2]
        raise InputError(
            f"its {label} column jumps from {before:g} to {after:g}; "
            "frames must be evenly spaced, with none missing"
        )
    return float(steps.mean())


def _joint_names(labels: list[str], first: int, robot: Robot) -> list[str] | None:
    known = known_joint_stems(robot)
    if any(stem_of(label) in known for label in labels[:first]):
        raise InputError(
            "its header should have the position and rotation first, then the joints of "
            + robot.name
        )
    only_counts = len({re.sub(r"\d", "", label) for label in labels[first:]}) <= 1  # j0, j1, ...
    is_named = any(stem_of(label) in known for label in labels[first:])
    return labels[first:] if is_named or not only_counts else None
