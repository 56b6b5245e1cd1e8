"""Writing a robot as a `robot.yaml` for the user to edit."""

import os
from pathlib import Path
from typing import Any

import yaml

from ...files.atomic import atomic_file
from ...files.errors import error_context
from .lookup import built_in_robot, robot_names
from .schema import RobotSource

_FOUND_AGAIN = {"mesh_files", "missing_meshes"}
_USUALLY_EDITED = ("start_height_m", "stance", "kp", "kd", "armature", "damping", "torque_limit")


def yaml_path(target: Path) -> Path:
    """`target` if it names a YAML file, or else the `robot.yaml` in that folder."""
    return target if target.suffix.lower() in (".yaml", ".yml") else target / "robot.yaml"


def write_robot(source: RobotSource, target: Path) -> Path:
    """Writes a file that loads as this robot, and returns its path. `target` may be a folder.

    The model is not copied: the file names it by a relative path. A comment marks each value that
    was inferred.
    """
    path = yaml_path(target)
    file = source.file
    document = file.model_dump(mode="json", exclude_defaults=True, exclude=_FOUND_AGAIN)
    if source.own:
        folder = Path(source.own.folder)
        for holder in (document, document.get("arm", {})):
            for key in holder.keys() & {"mjcf", "urdf", "gripper_mjcf"}:
                holder[key] = Path(
                    os.path.relpath(folder / holder[key], path.parent.resolve())
                ).as_posix()
    elif file.name in robot_names() and built_in_robot(file.name).digest == source.digest:
        edited = {key: document[key] for key in _USUALLY_EDITED if key in document}
        document = {"extends": file.name, "name": f"my_{file.name}", **edited}
    lines = ["# The keys are described in Surefoot's docs/robots.md."]
    for key, value in document.items():
        if key == "landmarks":
            lines.append("landmarks:")
            for mark, place in value.items():
                lines += [f"  {line}" for line in _lines(mark, place, source)]
        else:
            lines += _lines(key, value, source)
    with error_context(path), atomic_file(path) as scratch:
        scratch.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def _lines(key: str, value: Any, source: RobotSource) -> list[str]:
    is_short = isinstance(value, list | dict) and len(str(value)) < 80
    style = None if is_short else False  # None puts the innermost lists and maps on one line.
    text = yaml.safe_dump(
        {key: value}, sort_keys=False, allow_unicode=True, default_flow_style=style
    )
    if how := source.inferred.get(key):
        text = f"# Inferred: {' '.join(how.split())}\n{text}"
    return text.splitlines()
