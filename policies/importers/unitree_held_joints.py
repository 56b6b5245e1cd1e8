"""The joints that a training robot has and its `deploy.yaml` leaves out, such as the arms."""

import contextlib
from pathlib import Path
from typing import Any

from ...files.documents import read_yaml, split_commas, unquoted
from ...files.errors import InputError
from ...sim.robots import Robot
from ..runtime.fitting import present_joints
from .configs import at
from .export import Export
from .mjlab import is_gain_export_bug

Held = dict[str, dict[str, float]]
"""For each of `HOLDING_KEYS`, a value by joint."""

HOLDING_KEYS = ("hold", "kp", "kd")
_METADATA_KEYS = ("default_joint_pos", "joint_stiffness", "joint_damping")


def controller_states(folder: Path) -> dict[str, Any]:
    """Returns the states in the robot's `config/config.yaml`, which lies above a policy."""
    for parent in (folder, *folder.parents[:5]):
        with contextlib.suppress(InputError):
            if isinstance(states := read_yaml(parent / "config.yaml").get("FSM"), dict):
                return unquoted(states)
    return {}


def held_joints(export: Export, robot: Robot, joints: list[str], of_training: Held) -> Held:
    """Returns the pose and gains of the motors besides `joints`.

    The deploy program leaves them as its FixStand state set them. Without that, they are as
    `env.yaml` or else the network's metadata has them.
    """
    held, origin = of_training, "at their targets of training"
    if not held["hold"]:
        held = _in_metadata(export, robot, joints)
        origin = (
            "at the default pose in the network's metadata, though a trainer holds them at 0 "
            "unless its task sets their targets"
        )
    if standing := _in_fix_stand(export, robot, list(held["hold"])):
        held, origin = standing, "as the FixStand state of config.yaml leaves them"
    if count := len(held["hold"]):
        export.assume("hold", f"the {count} joints that deploy.yaml leaves out are {origin}")
    return held


def _in_metadata(export: Export, robot: Robot, joints: list[str]) -> Held:
    names = split_commas(export.metadata.get("joint_names"))
    listed = present_joints(joints, robot.joint_names)
    held: Held = {}
    for key, theirs in zip(HOLDING_KEYS, _METADATA_KEYS, strict=True):
        values = split_commas(export.metadata.get(theirs))
        pairs = zip(names, values, strict=True) if len(values) == len(names) else ()
        held[key] = {
            joint: float(value)
            for name, value in pairs
            for joint in present_joints([name], robot.joint_names)
            if joint not in listed and not robot.passive[robot.joint_names.index(joint)]
        }
    for joint in [j for j in held["kp"] if is_gain_export_bug(held["kp"][j], held["kd"].get(j))]:
        del held["kp"][joint], held["kd"][joint]
    return held


def _in_fix_stand(export: Export, robot: Robot, joints: list[str]) -> Held | None:
    order = robot.motor_order or []
    if not joints or not set(joints) <= set(order):
        return None
    state = at(controller_states(export.folder), "FixStand", {})
    lists = [(at(state, "qs", None) or [[]])[-1], at(state, "kp", []), at(state, "kd", [])]
    if min(map(len, lists)) <= max(map(order.index, joints)):
        return None
    return {
        key: {joint: values[order.index(joint)] for joint in joints}
        for key, values in zip(HOLDING_KEYS, lists, strict=True)
    }
