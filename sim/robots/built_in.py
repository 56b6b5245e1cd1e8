"""The robot files in `builtin/`. Each is read when it is first needed.

Besides the keys of any `robot.yaml`, such a file may have these, which `extends` does not pass on:

- `joints`: the model's joints in order, so that they are known without a download.
- `short_name`: what trainers call the robot in their paths.
- `clips`: the joint orders of its motion files, as `policies/motions/joint_layouts.py` reads them.
- `actuator_network`: a pinned network of its motors, and the file names in configs that mean it.

A family's `facts` are in the file that is named after it.
"""

from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ...files.documents import read_yaml, validate, with_overrides
from ...files.errors import unknown_name
from .joints import joint_key
from .measured import JOINT_KEYS
from .schema import Facts, RobotFile, RobotSource

_FOLDER = Path(__file__).parent / "builtin"
_NOT_INHERITED = ("joints", "short_name", "clips", "actuator_network", "facts", "extends")
_SAME_LEG_M = 0.004


@cache
def _paths() -> dict[str, Path]:
    return {path.stem: path for path in sorted(_FOLDER.rglob("*.yaml"), key=lambda p: p.stem)}


@cache
def _document(name: str) -> dict[str, Any]:
    return read_yaml(_paths()[name]) if name in _paths() else {}


def robot_names() -> list[str]:
    """Lists the built-in robots that have a model."""
    return [name for name, path in _paths().items() if path.parent == _FOLDER]


def built_in_values(key: str) -> dict[str, Any]:
    """Returns the value of a key in each built-in file that has it, by the robot's name."""
    return {name: _document(name)[key] for name in _paths() if key in _document(name)}


def default_robot_of(family: str) -> str:
    """Returns the name of the robot that stands for a family."""
    return "franka" if family == "arm" else family


@cache
def built_in_robot(name: str) -> RobotSource:
    """Returns a built-in robot. Nothing is downloaded until it is loaded."""
    if name not in robot_names():
        raise unknown_name("robot", name, robot_names())
    return RobotSource(file=with_family_facts(validate(RobotFile, _keys_of(name))))


def _keys_of(name: str) -> dict[str, Any]:
    document = _document(name)
    keys = {key: value for key, value in document.items() if key not in _NOT_INHERITED}
    return extending(document["extends"], keys) if "extends" in document else keys


def extending(parent: Any, keys: dict[str, Any]) -> dict[str, Any]:
    """Returns the keys of a robot file, laid over those of the built-in robot that it extends.

    A null removes an inherited value, except for those that only describe the robot.
    """
    if parent not in robot_names():
        raise unknown_name("robot to extend", str(parent), robot_names())
    inherited = {"family": parent} | _keys_of(parent)
    inherited.pop("raise_start_height", None)  # Its default depends on the model and its feet.
    if keys.get("mjcf") or keys.get("urdf"):
        inherited = with_overrides(inherited, dict.fromkeys(["mjcf", "downloads", "condim"]))
    if real_motors := inherited.get("real_motors"):  # A value that the user changed is kept.
        changed = [key for key in JOINT_KEYS if keys.get(key) not in (None, inherited.get(key))]
        inherited["real_motors"] = with_overrides(real_motors, dict.fromkeys(changed))
    unfilled = {key for key in ("name", "title", "licence") if keys.get(key) is None}
    return with_overrides(inherited, {key: keys[key] for key in keys if key not in unfilled})


@cache
def facts_of(family: str) -> Facts | None:
    """Returns the facts of a family, or None if Surefoot does not know it."""
    document = _document(family)
    if "facts" not in document:
        return None
    inherited = _document(document.get("extends", "")).get("facts", {})
    return validate(Facts, inherited | document["facts"])


def with_family_facts(file: RobotFile) -> RobotFile:
    """Returns the file with its family stated, and that family's facts unless it has others."""
    family = (file.family or file.name).lower()
    return file.model_copy(update={"family": family, "facts": file.facts or facts_of(family)})


def built_in_joint_names(name: str) -> list[str] | None:
    """Lists a built-in legged robot's joints in its model's order. Nothing is downloaded."""
    return list(_document(name).get("joints", ())) or None


def robots_fitting(joint_names: Iterable[str]) -> list[str]:
    """Lists the built-in robots that have exactly these joints, or else these and more."""
    wanted = set(map(joint_key, joint_names))
    has = {name: set(map(joint_key, joints)) for name, joints in built_in_values("joints").items()}
    exact = [name for name, joints in has.items() if joints == wanted]
    return exact or [name for name, joints in has.items() if joints > wanted]


def recognise(joint_positions_m: Mapping[str, np.ndarray]) -> str | None:
    """Returns the family whose joints are named and placed like these, if there is one."""
    positions = {joint_key(name): position for name, position in joint_positions_m.items()}
    alike = []
    for family in _paths():
        if facts := facts_of(family):
            found = positions.get(joint_key(facts.leg_end.joint), np.inf)
            if np.abs(found - np.array(facts.leg_end.position_m)).max() < _SAME_LEG_M:
                alike.append(family)
    exact = [f for f in alike if set(map(joint_key, built_in_joint_names(f) or ())) == {*positions}]
    return next(iter(exact or alike), None)
