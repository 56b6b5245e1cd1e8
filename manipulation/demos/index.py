"""`<embodiment>/index/*.jsonl`: one line for each demonstration."""

from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
import pydantic
from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveInt

from ...files.documents import parse_json, read_lines, validate
from ...files.errors import InputError, error_context
from ...files.tables import grouped
from ..spec import ADAPT_DEMOS

FILE_NAME = "heldout20_index.jsonl"
MAX_BYTES = 100_000_000


class AttemptKey(NamedTuple):
    """Identifies a demonstration. Episode numbers cannot, as they change with each dataset."""

    task_id: int
    attempt_id: int

    def __str__(self) -> str:
        return f"task {self.task_id}, attempt {self.attempt_id}"


def _square(value: Any, side: int) -> np.ndarray:
    try:
        matrix = np.array(value, float)
    except (ValueError, TypeError, OverflowError):
        matrix = np.empty(0)
    if matrix.shape not in ((side, side), (side * side,)) or not (abs(matrix) < 1e6).all():
        raise ValueError(f"should be a {side}×{side} matrix of numbers, flat or in rows")
    return matrix.reshape(side, side)


def _intrinsics(value: Any) -> list[list[float]]:
    matrix = _square(value, 3)
    if min(matrix[0, 0], matrix[1, 1]) <= 0 or matrix[2].tolist() != [0, 0, 1]:
        raise ValueError("should have positive focal lengths and end in 0, 0, 1 (row-major)")
    return matrix.tolist()


def _pose(value: Any) -> list[list[float]]:
    matrix = _square(value, 4)
    rotation = matrix[:3, :3]
    if not np.allclose(matrix[3], (0, 0, 0, 1), atol=1e-6):
        raise ValueError("should end in 0, 0, 0, 1 (row-major)")
    if not np.allclose(rotation @ rotation.T, np.eye(3), atol=1e-3) or np.linalg.det(rotation) < 0:
        raise ValueError("its first three rows and columns are no rotation")
    return matrix.tolist()


class CameraRow(pydantic.BaseModel):
    """One camera, as a row of the index states it."""

    intrinsics: Annotated[list[list[float]], BeforeValidator(_intrinsics)]
    camera_to_world: Annotated[list[list[float]], BeforeValidator(_pose)]
    """Its pose in the first frame."""


class IndexRow(pydantic.BaseModel):
    """One line of an index. Unknown keys are kept, since others write these files too."""

    model_config = pydantic.ConfigDict(extra="allow")

    task_id: NonNegativeInt
    attempt_id: NonNegativeInt
    split: Literal["adapt", "spare"]
    n_frames: PositiveInt
    fps: float = Field(gt=0, allow_inf_nan=False)
    cameras: dict[str, CameraRow] | None = None
    join_origin: Literal["published", "action_match"] = "published"

    @property
    def key(self) -> AttemptKey:
        """The task and attempt that it describes."""
        return AttemptKey(self.task_id, self.attempt_id)


class Index(NamedTuple):
    """An embodiment's index as it was read."""

    rows: list[IndexRow]
    """The valid rows."""
    problems: list[str]
    """Each begins with its file and line."""

    def valid_rows(self) -> list[IndexRow]:
        """Returns the rows, or refuses if the index has any problem."""
        if not self.problems:
            return self.rows
        first, *others = self.problems
        more = f" (`surefoot demos audit` lists {len(others)} more)" if others else ""
        raise InputError(first + more)


def demo_path(embodiment: Path, key: AttemptKey) -> Path:
    """Returns where a demonstration's file lies."""
    return embodiment / "demos" / str(key.task_id) / f"{key.attempt_id}.npz"


def index_files(embodiment: Path) -> list[Path]:
    """Returns an embodiment's index files."""
    return sorted(embodiment.glob("index/*.jsonl"))


def embodiments_in(root: Path) -> list[Path]:
    """Returns the arms' folders in a benchmark's folder, or `root` if it is one."""
    if not root.is_dir():
        raise InputError(f"there is no folder {root}")
    if not (found := [folder for folder in (root, *sorted(root.iterdir())) if index_files(folder)]):
        raise InputError(f"{root} has no <robot>/index/*.jsonl; `surefoot demos record` makes one")
    return found


def read_index(embodiment: Path) -> Index:
    """Reads an embodiment's index files, and lists each problem by its line."""
    rows, problems, places = [], [], dict[AttemptKey, str]()
    for path in index_files(embodiment):
        if not (lines := read_lines(path, MAX_BYTES)):
            problems.append(f"{path}:1: it has no rows")
        for number, line in lines:
            try:
                with error_context(place := f"{path}:{number}"):
                    row = validate(IndexRow, parse_json(line))
                    if row.key in places:
                        raise InputError(f"{row.key} is already at {places[row.key]}")
                    if row.split == "adapt" and not row.cameras:
                        raise InputError("an adapt row needs cameras")
            except InputError as error:
                problems.append(str(error))
            else:
                rows.append(row)
                places[row.key] = place
    for task_id, task_rows in grouped(rows, lambda row: row.task_id).items():
        if len(adapting := [row for row in task_rows if row.split == "adapt"]) != ADAPT_DEMOS:
            where = places[(adapting[ADAPT_DEMOS:] or task_rows)[0].key]
            problems.append(
                f"{where}: task {task_id} has {len(adapting)} sound adapt rows, not {ADAPT_DEMOS}"
            )
    return Index(rows, problems)
