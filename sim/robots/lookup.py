"""From the argument of `--robot` to a resolved robot."""

import difflib
import os
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from ...files.documents import read_yaml, validate, without_values
from ...files.errors import InputError, Notify, UnavailableError, error_context, unknown_name
from ...files.names import as_argument, shadowing_note
from ...files.phrases import some_of
from . import menagerie
from .built_in import built_in_robot, extending, robot_names, with_family_facts
from .inference import Inference
from .joints import per_joint_values
from .model_files import model_format, model_in
from .robot import load_robot
from .schema import RobotFile, RobotSource
from .user_model import UserModel


def find_robot(name_or_path: str | os.PathLike[str], notify: Notify = str) -> RobotSource:
    """Returns the robot that a user names, with every value that its files leave out inferred.

    That is a built-in robot, a robot of MuJoCo Menagerie, a `robot.yaml`, an MJCF or URDF, or a
    folder that holds one of those. A name goes before a file of that name, and `notify` is told.
    """
    argument = as_argument(name_or_path)
    name, path = argument.lower(), Path(argument).expanduser()
    if argument and os.path.lexists(path):
        is_menageries = name.isidentifier() and name in menagerie.names(legged=True)
        if not (name in robot_names() or is_menageries):
            return _from_path(path)
    source = named_robot(argument)
    if note := shadowing_note("robot", argument):
        notify(note)
    return source


def named_robot(name: str) -> RobotSource:
    """Returns a built-in robot or one of Menagerie's, whatever lies in the current folder."""
    if name.lower() in robot_names():
        return built_in_robot(name.lower())
    if name.lower() in menagerie.names():
        return _from_path(menagerie.model_of(name.lower()))
    raise _no_such_robot(name)


def _no_such_robot(argument: str) -> InputError:
    if Path(argument).suffix or os.path.dirname(argument):  # noqa: PTH120  Path drops a `./`.
        return InputError(f"there is no file or folder {argument}")
    if close := difflib.get_close_matches(argument.lower(), menagerie.names(legged=True), 1, 0.85):
        return unknown_name("robot", argument, close)
    others = ["a Menagerie name", "or the path of an MJCF, URDF or robot.yaml"]
    return unknown_name("robot", argument, [*robot_names(), *others])


def _from_path(path: Path) -> RobotSource:
    if path.is_dir():
        path = path / "robot.yaml" if (path / "robot.yaml").is_file() else model_in(path)
    keys = read_yaml(path) if _is_yaml(path) else {model_format(path): path.name}
    with error_context(path):
        states_a_limit = keys.get("torque_limit") is not None
        if (parent := keys.pop("extends", None)) is not None:
            keys = extending(parent, keys)
        stated = without_values(keys, None)
        if stated.get("downloads"):
            source = _with_downloaded_model(stated)
        else:
            source = _with_users_model(stated, path.parent)
        return _warning_of_a_raised_limit(source) if states_a_limit else source


def _warning_of_a_raised_limit(source: RobotSource) -> RobotSource:
    with suppress(UnavailableError):
        robot = load_robot(source)
        asked_nm = per_joint_values(source.file.torque_limit, robot.joint_names, robot.torque_limit)
        if len(joints := np.flatnonzero(asked_nm > 1.001 * robot.torque_limit)):
            names = some_of([robot.joint_names[joint] for joint in joints])
            warning = f"torque_limit is above the model's, which still holds, at {names}"
            return source.model_copy(update={"warnings": [*source.warnings, warning]})
    return source


def _is_yaml(path: Path) -> bool:
    if path.suffix.lower() in ("", ".json", ".txt"):
        with suppress(InputError):
            return "name" in read_yaml(path)
    return path.suffix.lower() in (".yaml", ".yml")


def _with_downloaded_model(stated: dict[str, Any]) -> RobotSource:
    """The model may be out of reach, so the file is read as a built-in one is: as it stands."""
    file = with_family_facts(validate(RobotFile, stated))
    for mesh, edit in file.mesh_edits.items():
        if edit.replace_with and PureWindowsPath(edit.replace_with).anchor:
            raise InputError(
                f"mesh_edits.{mesh}.replace_with: a downloaded model takes only downloaded meshes; "
                "name a copy of the model as mjcf"
            )
    with suppress(UnavailableError):
        robot = load_robot(RobotSource(file=file))  # A mistake is this file's, not a policy's.
        if "raise_start_height" not in stated:
            file = file.model_copy(update={"raise_start_height": len(robot.feet) > 2})
    return RobotSource(file=file)


def _with_users_model(stated: dict[str, Any], folder: Path) -> RobotSource:
    model = UserModel(stated, folder)
    if "arm" in stated:  # It has no legs, from which the rest is inferred.
        file, inferred, warnings = validate(RobotFile, model.keys), {}, []
    else:
        inference = Inference(model.keys, model.files.original_of)
        file, inferred, warnings = inference.file, inference.inferred, inference.warnings
    rules = {
        "raise_start_height": "start_height_m" in inferred,
        "rewire_policies": "family" in inferred or "arm" in stated,
    }
    file = file.model_copy(update={key: rules[key] for key in rules.keys() - stated.keys()})
    return RobotSource(
        file=with_family_facts(file),
        user_files=model.files,
        inferred=inferred,
        warnings=model.warnings + warnings,
        missing_solid_meshes=model.missing_solid_meshes,
    )
