"""Writing a robot as a `robot.yaml` for the user to edit."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...files.atomic import write_text
from ...files.documents import without_values, yaml_text
from ...files.errors import error_context
from .built_in import built_in_robot, facts_of, robot_names
from .schema import RobotFile, RobotSource

_FOUND_AGAIN = {"mesh_files", "missing_meshes"}
_USUALLY_EDITED = ("start_height_m", "stance", "kp", "kd", "armature", "damping", "torque_limit")


def yaml_path(target: Path) -> Path:
    """`target` if it names a YAML file, or else the `robot.yaml` in that folder."""
    return target if target.suffix.lower() in (".yaml", ".yml") else target / "robot.yaml"


def write_robot(source: RobotSource, target: Path, remarks: Sequence[str] = ()) -> Path:
    """Writes a file that loads as this robot, and returns its path. `target` may be a folder.

    The model is not copied: the file names it by a relative path. A comment marks each value that
    was inferred, and `remarks` become comments at the top.
    """
    path = yaml_path(target)
    file = source.file
    document = without_values(file.model_dump(mode="json", exclude=_FOUND_AGAIN), None, "", [], {})
    if file.facts == facts_of(file.family):
        document.pop("facts", None)
    if files := source.user_files:
        for holder in (document, document.get("arm", {})):
            for key in holder.keys() & {"mjcf", "urdf", "gripper_mjcf"}:
                holder[key] = _relative(files.original_of(holder[key]), path.parent.resolve())
        for edit in document.get("mesh_edits", {}).values():
            if (name := edit.get("replace_with")) in files.hashes:
                edit["replace_with"] = _relative(files.original_of(name), Path(files.folder))
    elif parent := _built_in_parent(file):
        keys = ("title", "measured") if file.measured else _USUALLY_EDITED
        name = f"my_{parent}" if file.name == parent else file.name
        edited = {key: document[key] for key in keys if key in document}
        document = {"extends": parent, "name": name, **edited}
    lines = [f"# {remark}" for remark in remarks]
    lines.append("# The keys are described in Surefoot's docs/robots.md.")
    for key, value in document.items():
        if key == "landmarks":
            lines.append("landmarks:")
            for mark, place in value.items():
                lines += [f"  {line}" for line in _lines(mark, place, source)]
        else:
            lines += _lines(key, value, source)
    with error_context(path):
        write_text(path, "\n".join(lines) + "\n")
    return path


def _built_in_parent(file: RobotFile) -> str | None:
    """The built-in robot that this is, apart from what was measured on it."""
    for name in robot_names():
        parent = built_in_robot(name).file
        own = ("name", "title", "measured") if file.measured else ()
        if parent.model_copy(update={key: getattr(file, key) for key in own}) == file:
            return name
    return None


def _relative(path: Path, start: Path) -> str:
    return Path(os.path.relpath(path, start)).as_posix()


def _lines(key: str, value: Any, source: RobotSource) -> list[str]:
    is_short = isinstance(value, list | dict) and len(str(value)) < 80
    text = yaml_text(key, value, compact=is_short)
    if origin := source.inferred.get(key):
        text = f"# Inferred: {' '.join(origin.text.split())}\n{text}"
    return text.splitlines()
