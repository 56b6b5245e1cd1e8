"""Putting the sections of a training run together as one policy."""

import math
from typing import Any

import numpy as np

from ....files.errors import InputError
from ....sim import rotations
from ....sim.rotations import heading_of
from ..configs import at
from ..export import Export
from .actions import Actions
from .actuators import Drives
from .observations import read_observation
from .patterns import per_joint, selected
from .run import TrainingRun
from .surroundings import account_for_surroundings


def read(export: Export) -> dict[str, Any]:
    """Returns the keys of a `policy.yaml` for a training run."""
    if "actions" not in export.config and "action_space" in export.config:
        raise InputError(
            "this is a direct environment, whose observations and actions are in its Python code "
            "and not in this file; describe them in a policy.yaml (docs/policy-format.md)"
        )
    run = TrainingRun(export)
    account_for_surroundings(run)
    drives = Drives(run)
    actions = Actions(run, drives)
    driven, gains = actions.driven, drives.gains
    of_drives = drives.policy_keys(driven)
    for joint in run.joints:  # One that has no motor swings freely.
        gains["kp"].setdefault(joint, 0.0)
        gains["kd"].setdefault(joint, 0.0)
    return {
        "period_s": run.period_s,
        "joints": driven,
        "default_pose": run.default_pose,
        **gains,
        **of_drives,
        "action": actions.rule(),
        "hold": _held_joints(run, driven),
        "training": {"start": _start(run), **of_drives["training"]},
        **read_observation(run, actions),
    }


def read_drives(export: Export, joints: list[str]) -> dict[str, Any]:
    """Returns the keys for a run's drives alone, where another file wires these `joints`."""
    run = TrainingRun(export)
    drives = Drives(run, has_gains=True)
    listed = selected(joints, run.robot.joint_names)
    keys = drives.policy_keys(listed)
    hold = {j: angle for j, angle in _held_joints(run, listed).items() if drives.gains["kp"].get(j)}
    gains = {key: {joint: drives.gains[key][joint] for joint in hold} for key in ("kp", "kd")}
    return keys | gains | {"hold": hold}


def _held_joints(run: TrainingRun, driven: list[str]) -> dict[str, float]:
    """Returns the targets of the joints that no action drives."""
    pose = {joint: run.default_pose[joint] for joint in run.joints if joint not in driven}
    events = at(run.config, "events", {}).values()
    if run.is_asimov or any(at(event, "params.reset_joint_targets", False) for event in events):
        return pose
    if any(pose.values()):
        run.export.assume(
            "hold", "joints without an action keep the trainer's target of 0, not the default pose"
        )
    return dict.fromkeys(pose, 0.0)


def _start(run: TrainingRun) -> dict[str, Any]:
    state = at(run.entity, "init_state", {})
    start = {key: state[key] for key in ("pos", "rot", "lin_vel", "ang_vel") if state.get(key)}
    if "rot" in start and _has_w_last(run, start["rot"]):
        if not run.is_isaac_lab_3:
            run.export.assume("training", "the start rotation has w last, as in Isaac Lab 3")
        start["rot"] = [start["rot"][3], *start["rot"][:3]]
    if "rot" in start and abs(turn_rad := heading_of(start["rot"])) > 0.01:
        turned = f"turned by {math.degrees(turn_rad):.0f}°"
        run.export.assume("training", f"scenario suites start it {turned}, away from their goals")
    speeds = per_joint(state, "joint_vel", run.joints, whole=not run.is_mjlab)
    if moving := {joint: speed for joint, speed in speeds.items() if speed}:
        start["joint_vel"] = moving
        run.export.leave_out(
            f"{run.entity_path}.init_state.joint_vel",
            "it is the speed at the start, but joint_vel_rel and speed actions do not offset by it",
        )
    return start


def _has_w_last(run: TrainingRun, quat: list[float]) -> bool:
    """No key says which order it is, but legged robots nearly always start upright."""
    if run.is_mjlab:
        return False
    unit = rotations.normalised(np.array([quat, np.roll(quat, 1)], float))
    is_upright_w_first, is_upright_w_last = (rotations.matrix(unit)[:, 2, 2] > 0.6).tolist()
    if is_upright_w_first or is_upright_w_last:
        return is_upright_w_last
    return run.is_isaac_lab_3
