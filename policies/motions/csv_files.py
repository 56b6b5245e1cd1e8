"""Motions in CSV files: one frame a row, with a quaternion or in BONES-SEED's layout."""

import csv
import io
import math
import re
from pathlib import Path

import numpy as np

from ...files.errors import InputError
from ...sim.robots import Robot
from .joint_layouts import known_joint_stems, stem_of
from .stated import StatedMotion, order_of_labels

# What spreadsheets, in any language, and data tools write where a number is missing.
_MISSING = re.compile(r"#[^\sa-z\d.+-][^\sa-z]*|(?i:n/?a|<na>|null|none|err:\d+)|[-?]")
_FRAME_COLUMNS = ("", "frame", "frames", "frame_id", "frame_index", "index")
_TIME_COLUMNS = ("t", "time", "time_s", "timestamp")
_BASE_COLUMN = re.compile(
    r"((root|base|pelvis)[_ .]?)?((?P<rotation>q|quat|rot)|pos|position|p|t)?[_ .]?(?P<axis>[wxyz])"
)
_BONES_SEED_ANGLES = ["root_rotatex", "root_rotatey", "root_rotatez"]


def read_csv(path: Path, robot: Robot) -> StatedMotion:
    """Position, rotation and joints. A header that names the joints may give them in any order."""
    header, rows = _table(path, known_joint_stems(robot))
    if columns := _usual_column_order([_label(cell) for cell in header]):
        header, rows = [header[column] for column in columns], rows[:, columns]
    labels = [_label(cell) for cell in header]
    fps = None
    while labels and labels[0] in (*_FRAME_COLUMNS, *_TIME_COLUMNS) and rows.shape[1] > 8:
        step = _even_step(rows[:, 0], header[0] or "first")
        fps = round(1 / step, 2) if labels[0] in _TIME_COLUMNS and step else fps
        header, labels, rows = header[1:], labels[1:], rows[:, 1:]
    if rows.shape[1] < 8:
        raise InputError(
            f"it has {rows.shape[1]} columns; a row needs a position, a quaternion and joint angles"
        )
    if labels[3:6] == _BONES_SEED_ANGLES:
        return _bones_seed(rows, fps, _joint_names(labels, 6, robot))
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


def _label(cell: str) -> str:
    """A header's cell in lower case, without a comment mark or a unit in brackets."""
    return re.sub(r"\s*[(\[].*|^#\s*", "", cell).lower()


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


def _bones_seed(rows: np.ndarray, fps: float | None, names: list[str] | None) -> StatedMotion:
    """Centimetres and degrees, and the base turned about the world's x, then y, then z."""
    from scipy.spatial.transform import Rotation

    position_cm, euler_deg, joints_deg = np.split(rows, [3, 6], axis=1)
    if abs(joints_deg).max() < math.tau:
        raise InputError(
            "its header is BONES-SEED's, whose angles are degrees, but its own look like radians; "
            "save it in centimetres and degrees, or with a quaternion"
        )
    quat = Rotation.from_euler("xyz", euler_deg, degrees=True).as_quat()
    return StatedMotion(
        position_cm / 100,
        quat,
        np.radians(joints_deg),
        fps,
        names,
        stated_order="xyzw",
    )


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


def _number(cell: str) -> float | None:
    try:
        return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return None


def _lines(path: Path) -> list[tuple[int, list[str]]]:
    """The cells of each line that has any, with its number."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        last_row = "".join(re.findall(r"(?m)^[^\w#\n]*\d.*", text[-20_000:])[-1:]).strip()
        separator = next((mark for mark in "\t;|," if mark in (last_row or text[-2000:])), " ")
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        lines = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except (UnicodeDecodeError, csv.Error):
        raise InputError("not a table in UTF-8 text; save it as CSV UTF-8") from None
    for _, cells in lines:
        while cells and not cells[-1]:
            cells.pop()
    return [(number, cells) for number, cells in lines if cells]


def _is_comment(cells: list[str]) -> bool:
    is_error = _MISSING.fullmatch(cells[0]) and (len(cells) > 1 or re.search(r"[/!?]", cells[0]))
    return cells[0].startswith("#") and not is_error


def _is_text(cells: list[str]) -> bool:
    """Whether a line above the first frame is a title or a header, and not a damaged frame."""
    filled = [cell for cell in cells if cell]
    words = [cell for cell in filled if _number(cell) is None and not _MISSING.fullmatch(cell)]
    counts_columns = filled == [str(index) for index in range(len(filled))]  # As pandas writes.
    is_one_word_repeated = len(filled) > 7 and len(set(words)) == 1
    return counts_columns or (len(words) >= len(filled) / 2 and not is_one_word_repeated)


def _table(path: Path, joints: frozenset[str]) -> tuple[list[str], np.ndarray]:
    """The header, which is empty if there is none, and the rows of numbers."""
    above: list[list[str]] = []
    lines: list[tuple[int, list[str]]] = []
    for line, cells in _lines(path):
        if not lines and (_is_comment(cells) or _is_text(cells)):
            above.append(cells[1:] if cells[0] == "#" else cells)
        elif not _is_comment(cells):
            lines.append((line, cells))
    if not lines:
        raise InputError("it holds no rows of numbers")
    if above and (width := _width_without_notes(above[-1], [cells for _, cells in lines], joints)):
        above[-1], lines = above[-1][:width], [(line, cells[:width]) for line, cells in lines]
    rows = [_numbers(line, cells) for line, cells in lines]
    width = len(rows[0])
    for line, cells in lines:
        if len(cells) != width:
            raise InputError(
                f"row {line} has {len(cells)} values, and row {lines[0][0]} has {width}"
            )
    header = next((cells for cells in above[::-1] if len(cells) == width), [])
    if not header and above and any(stem_of(_label(cell)) in joints for cell in above[-1]):
        raise InputError(f"its header has {len(above[-1])} columns, and its rows have {width}")
    return header, np.array(rows)


def _width_without_notes(
    header: list[str], rows: list[list[str]], joints: frozenset[str]
) -> int | None:
    """Where the numbers end, if the columns after the last named joint hold only remarks."""
    named = [column for column, cell in enumerate(header) if stem_of(_label(cell)) in joints]
    if not named or (width := named[-1] + 1) == len(header):
        return None
    return None if any(_number(cell) is not None for row in rows for cell in row[width:]) else width


def _numbers(line: int, cells: list[str]) -> list[float]:
    numbers = []
    for column, cell in enumerate(cells, 1):
        if (number := _number(cell)) is None or not math.isfinite(number):
            problem = f"{cell[:30]!r} is not a number" if cell else "it is empty"
            raise InputError(f"row {line}, column {column}: {problem}; correct it")
        numbers.append(number)
    return numbers
