"""A fitted robot's folder: `robot.yaml`, `fit.json`, and the map of its logs if they had one."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...files.atomic import atomic_folder, is_taken, write_json, write_text
from ...files.documents import validate, yaml_text
from ...files.errors import InputError
from ...recordings.logs.log_map import MAP_FILE
from ...sim.robots import Robot, write_robot
from ...sim.robots.joints import matches, per_joint_values
from ...sim.robots.measured import Measured
from .fit import Fit, FittedValue

PROMISE = "These values predict your log better. They need not be the robot's true ones."
DOUBTS = {
    "still": "these joints hardly move",
    "uncertain": "other values fit as well",
    "bound": "the fit ran to a bound",
}


def require_room(folder: Path) -> None:
    """Refuses a folder that holds something, before the fit takes its time."""
    if is_taken(folder):
        raise InputError(f"{folder} exists already; choose another --output")


def _patterns(value: FittedValue, names: list[str]) -> list[str]:
    """One pattern for the joints of a group, if there is one that fits no others."""
    pattern = f"*{value.group}*"
    fits = [names[joint] for joint in matches(pattern, names)] == value.joints
    return [pattern] if fits and value.joints[1:] else value.joints


def measured_of(fit: Fit, robot: Robot) -> Measured:
    """Returns what the robot had as measured, with the settled values and the noise over it."""
    keys: dict[str, Any] = robot.file.measured.model_dump() if robot.file.measured else {}
    names = robot.joint_names
    for value in (value for value in fit.values if not value.unsettled):
        if not value.joints:
            keys[value.key] = value.value
            continue
        if (earlier := keys.get(value.key)) is not None and not isinstance(earlier, dict):
            earlier = dict(zip(names, per_joint_values(earlier, names, robot.kp), strict=True))
        patterns = dict.fromkeys(_patterns(value, names), value.value)
        # A later pattern wins, so one that was there before must move to the end.
        keys[value.key] = {k: v for k, v in (earlier or {}).items() if k not in patterns} | patterns
    return validate(Measured, keys | ({"noise": fit.noise} if fit.noise else {}))


def write_fitted(fit: Fit, robot: Robot, map_keys: Mapping[str, Any] | None, folder: Path) -> None:
    """Writes the folder whole, or not at all."""
    file = robot.file
    changes = {
        "name": folder.resolve().name,
        "title": f"{(file.title or file.name).removesuffix(', fitted')}, fitted",
        "measured": measured_of(fit, robot),
    }
    remarks = [
        f"Fitted by `surefoot logs fit`. On held-out windows, the joint error fell from "
        f"{1000 * fit.stock_error_rad:.1f} to {1000 * fit.joint_error_rad:.1f} mrad.",
        PROMISE,
    ]
    for value in fit.values:
        if value.unsettled:
            name = " of ".join(filter(None, (value.key, value.group)))
            remarks.append(f"Not settled, and left at stock: {name} ({DOUBTS[value.unsettled]}).")
    source = robot.source.model_copy(update={"file": file.model_copy(update=changes)})
    with atomic_folder(folder) as scratch:
        write_robot(source, scratch, remarks)
        write_json(scratch / "fit.json", fit.model_dump(mode="json"))
        if map_keys:
            lines = (yaml_text(key, value, compact=False) for key, value in map_keys.items())
            write_text(scratch / MAP_FILE, "".join(lines))
