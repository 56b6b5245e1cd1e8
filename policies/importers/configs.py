"""Reading values out of a trainer's config, and writing them as the entries of a policy file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ...files.errors import InputError

PARAMS_FOLDERS = ("params", "param")
_REQUIRED: Any = object()


def at(config: Any, path: str, default: Any = _REQUIRED) -> Any:
    """Returns the value at a dotted path. A null counts as absent."""
    for key in path.split("."):
        config = config.get(key) if isinstance(config, Mapping) else None
    if config is None and default is _REQUIRED:
        raise InputError(f"{path} is missing")
    return default if config is None else config


def number(value: Any, key: str) -> Any:
    """Returns numbers that are about to be computed with, where a boolean would pass for 0 or 1."""
    if any(isinstance(item, bool) for item in (value if isinstance(value, list) else [value])):
        raise InputError(f"{key}: should be a number and not a yes or no")
    return value


def number_at(config: Any, path: str, default: Any = _REQUIRED) -> Any:
    """Returns the number, or the list of numbers, at a dotted path."""
    return number(at(config, path, default), path)


def command_ranges(ranges: Mapping[str, Any], yaw_key: str = "ang_vel_z") -> dict[str, Any]:
    """Returns `commands` for velocity ranges under Isaac Lab's names."""
    return {"vx": at(ranges, "lin_vel_x"), "vy": at(ranges, "lin_vel_y"), "wz": at(ranges, yaw_key)}


def entry(name: str, *, history: int = 1, **settings: Any) -> Any:
    """Returns an observation entry, with only the settings that do something."""
    scale = number(settings.get("scale"), f"the scale of {name}")
    if isinstance(scale, list) and len(set(scale)) == 1:
        settings["scale"] = scale = scale[0]
    settings = {k: v for k, v in settings.items() if v is not None and (k, v) != ("scale", 1)}
    if history > 1:
        settings["history"] = {"length": history}
    return {"term": name, **settings} if settings else name


FIRST_TWO_COLUMNS, FIRST_TWO_ROWS = [0, 1, 3, 4, 6, 7], [0, 1, 2, 3, 4, 5]
MOTION_TERMS = {
    "motion_command": "ref_command",
    "motion_anchor_pos_b": "ref_position_error",
    "motion_ref_pos_b": "ref_position_error",
    "motion_anchor_ori_b": "ref_rotation_error",
    "motion_ref_ori_b": "ref_rotation_error",
}
"""BeyondMimic's names, which the stacks that followed it have kept."""


def entries(name: str, **settings: Any) -> list[Any]:
    """Returns the entries for one term. BeyondMimic's command becomes two, the rest one each."""
    if name == "ref_rotation_error":
        settings["pick"] = FIRST_TWO_COLUMNS
    if name != "ref_command":
        return [entry(name, **settings)]
    scale = settings.pop("scale", None)
    halves = np.split(np.array(scale), 2) if np.size(scale) > 1 else (np.array(scale),) * 2
    history = settings.pop("history", 1)
    terms = [
        entry(term, scale=half.tolist(), **settings)
        for term, half in zip(("ref_joint_pos", "ref_joint_vel"), halves, strict=True)
    ]
    if history > 1:
        return [{"terms": terms, "history": {"length": history, "layout": "by_frame"}}]
    return terms


def stock_observation(config: dict[str, Any], command_scale: Any = 1) -> list[Any]:
    """Returns the terms of legged_gym's deploy script, which its successors have kept."""
    return [
        entry("base_ang_vel", scale=at(config, "ang_vel_scale")),
        "gravity",
        entry("command", scale=command_scale),
        entry("joint_pos_rel", scale=at(config, "dof_pos_scale")),
        entry("joint_vel", scale=at(config, "dof_vel_scale")),
        "last_action",
    ]


def without_repeats(values: list[float]) -> float | list[float]:
    """Returns one number in place of a list that only repeats it."""
    return values[0] if len(set(values)) == 1 else values


def file_named_by(config_path: Path, key: str, named: str) -> Path:
    """Finds a file that a config names from its folder or from its repository's root.

    Once the two have left their repository, the file may also lie beside the config.
    """
    folder, named = config_path.absolute().parent, named.removeprefix("{LEGGED_GYM_ROOT_DIR}/")
    roots = [folder, *folder.parents[:3]]
    for path in (*(root / named for root in roots), folder / Path(named).name):
        if path.is_file():
            return path.resolve()
    raise InputError(f"{key}: there is no file {named}; put {Path(named).name} beside this config")


def run_folder_of(config_path: Path) -> Path:
    """Returns the folder that holds a config's networks."""
    folder = config_path.absolute().parent
    return folder.parent if folder.name in PARAMS_FOLDERS else folder
