"""Finding the network that stands for a group of motors. A URL in a config is never downloaded."""

import contextlib
from pathlib import PureWindowsPath
from typing import Any

from ....files.errors import InputError
from ....sim.robots.built_in import built_in_values
from ..configs import at, file_named_by, number_at
from .patterns import last_name
from .run import TrainingRun

NETWORK_KEYS = (
    *("network_file", "pos_scale", "vel_scale", "torque_scale"),
    *("input_order", "input_idx", "history_length"),
)


def file_name_of(group: dict[str, Any]) -> str:
    """Returns the last part of the path or URL of a group's network."""
    return PureWindowsPath(str(group["network_file"])).name


def is_known_network(group: dict[str, Any]) -> bool:
    """Whether a group is Isaac Lab's or mjlab's MLP, or Isaac Lab's LSTM."""
    kind = last_name(group.get("class_type"))
    is_mjlabs = "class_type" not in group and "history_length" in group
    return kind in ("ActuatorNetLSTM", "ActuatorNetMLP") or is_mjlabs


def network_of(run: TrainingRun, group: dict[str, Any], joints: list[str]) -> dict[str, Any] | None:
    """Returns an entry of `actuators.networks`, or None if the network is not at hand."""
    if not (is_known_network(group) and (source := _source(run, group))):
        return None
    entry = {"joints": joints, **source, "period_s": run.step_s}
    if last_name(group.get("class_type")) == "ActuatorNetLSTM":
        return entry | {"kind": "lstm"}
    return entry | {
        "kind": "mlp",
        "history": group.get("input_idx") or list(range(at(group, "history_length"))),
        "error_scale": number_at(group, "pos_scale"),
        "speed_scale": number_at(group, "vel_scale"),
        "torque_scale": number_at(group, "torque_scale"),
        "speed_first": group.get("input_order") == "vel_pos",
    }


def _source(run: TrainingRun, group: dict[str, Any]) -> dict[str, Any] | None:
    """The user's own copy goes before one that a built-in robot pins."""
    export, name, named = run.export, file_name_of(group), str(group["network_file"])
    with contextlib.suppress(InputError):
        config_path = export.config_path or export.network
        local = name if "://" in named else named
        return {"file": str(file_named_by(config_path, "network_file", local))}
    for pinned in built_in_values("actuator_network").values():
        (file,) = pinned["download"]["files"]
        if name in (file, *pinned["stands_for"]):
            export.assume(
                "actuators",
                f"{pinned['title']} stands for {name}; put your own copy of that beside "
                "env.yaml to run it instead",
            )
            return {"file": file, "download": pinned["download"]}
    return None
