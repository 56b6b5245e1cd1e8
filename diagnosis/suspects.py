"""What looks wrong in a policy's files or in the robot's model, before any trial is run."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..files.phrases import counted, some_of
from ..policies.networks import normaliser_in
from ..policies.policy import LoadedPolicy
from ..policies.runtime.controller import NetworkController
from ..policies.source import PolicySource
from ..sim.robots import Robot, RobotSource, built_in_robot, robot_names
from ..sim.world import World
from .wiring.joint_fixes import unequal_pairs

DAMPING_RATIO = 2.0
"""Joint damping of this many times the policy's kd is suspect."""
USUAL_ARMATURE = 0.01
SOLE_SHARE = 0.15
"""A heel or toe that is off by this share of the sole's length is suspect."""
MASS_SHARE = 0.1
BASE_ARMATURE_SHARE = 0.1
"""Armature on the base is suspect from this share of the robot's inertia."""
_DEEPEST_START_M = 0.01


class ModelSuspect(NamedTuple):
    """A way in which the robot's model may differ from the one that the policy was trained on."""

    sentence: str
    remedy: str = ""
    """An instruction, such as "set damping to 0 in a robot.yaml"."""
    robot: RobotSource | None = None
    """The robot with the remedy applied, if that can be tried."""


def _changed(robot: Robot, key: str, joints: np.ndarray, value: float) -> RobotSource:
    values = np.where(joints, value, getattr(robot, key)).tolist()
    file = robot.file.model_copy(update={key: values})
    return RobotSource(file=file, user_files=robot.source.user_files)


def _left_to_the_model(policy: LoadedPolicy, robot: Robot, key: str) -> np.ndarray:
    """A mask of the driven joints for which the policy's file does not give this figure."""
    trained, joints = getattr(policy.info.actuators, key), np.arange(len(robot.joint_names))
    is_driven = np.isin(joints, policy.wiring.driven)
    return is_driven if trained is None else is_driven & np.isnan(trained)


def usual_model(policy: LoadedPolicy, robot: Robot) -> ModelSuspect | None:
    """Returns the built-in model of the policy's robot as a remedy, if another one is in use."""
    name = policy.file.robot
    if name not in robot_names() or (usual := built_in_robot(name)).digest == robot.source.digest:
        return None
    sentence = f"The model is not the built-in {name}."
    return ModelSuspect(sentence, f"use the built-in model (--robot {name})", usual)


def _unlike_the_training_model(robot: Robot) -> Iterator[str]:
    if not (known := robot.facts):
        return
    ours, theirs = robot.soles[0], known.sole
    off_m = max(abs(ours.heel_m - theirs.heel_m), abs(ours.toe_m - theirs.toe_m))
    if off_m > max(SOLE_SHARE * (theirs.toe_m - theirs.heel_m), 0.01):
        yield (
            f"The model's foot reaches from {100 * ours.heel_m:.0f} cm (the heel) to "
            f"{100 * ours.toe_m:.0f} cm ahead of the ankle, but {known.title} policies are usually "
            f"trained on one from {100 * theirs.heel_m:.0f} to {100 * theirs.toe_m:.0f} cm."
        )
    if abs(robot.mass_kg - known.mass_kg) > MASS_SHARE * known.mass_kg:
        yield (
            f"The model's mass is {robot.mass_kg:.1f} kg, but {known.title} policies are usually "
            f"trained on {known.mass_kg:.1f} kg."
        )


def _unlike_a_real_robot(robot: Robot) -> Iterator[str]:
    for oddity in robot.oddities:
        yield f"{oddity[0].upper()}{oddity[1:]}."
    armature, inertia = robot.model.dof_armature[:6], robot.model.dof_M0[:6]
    if (armature > BASE_ARMATURE_SHARE * inertia).any():
        yield (
            f"The base's free joint has an armature of {armature[0]:g}, which adds to the whole "
            "robot's inertia; write <freejoint/>, which inherits no defaults."
        )
    if (springs := robot.stiffness * ~robot.passive).any():
        joint = int(springs.argmax())
        yield (
            f"The model has a spring in {counted(int(np.count_nonzero(springs)), 'joint')} with a "
            f"motor ({robot.joint_names[joint]}: a stiffness of {springs[joint]:g}). Remove it "
            "unless the policy was trained with it."
        )


def model_suspects(policy: LoadedPolicy, robot: Robot) -> Iterator[ModelSuspect]:
    """Yields what is suspect about the model, for this policy."""
    wiring, names = policy.wiring, robot.joint_names
    yield from map(ModelSuspect, _unlike_a_real_robot(robot))
    if not policy.file.action:
        return
    damped = _left_to_the_model(policy, robot, "damping") & (wiring.kd > 0)
    if (damped := damped & (robot.damping >= DAMPING_RATIO * wiring.kd)).any():
        joint = int(damped.argmax())
        yield ModelSuspect(
            f"The model's joint damping is far above the policy's kd in {damped.sum()} joints "
            f"({names[joint]}: {robot.damping[joint]:g} against {wiring.kd[joint]:g}).",
            "set damping to 0 in a robot.yaml",
            _changed(robot, "damping", damped, 0),
        )
    bare = _left_to_the_model(policy, robot, "armature") & (robot.armature == 0)
    for joints in wiring.network_joints:  # Such a network stands for the rotor as well.
        bare[joints] = False
    if bare.any():
        yield ModelSuspect(
            f"The model gives {bare.sum()} joints no armature (the inertia of the motor's rotor), "
            "so they can shake.",
            f"set armature to {USUAL_ARMATURE} in a robot.yaml",
            _changed(robot, "armature", bare, USUAL_ARMATURE),
        )
    if unlimited := np.isinf(wiring.torque_limit[wiring.driven]).sum():
        yield ModelSuspect(
            f"The model gives {unlimited} joints no torque limit, so the robot is stronger than "
            "any real one. Set torque_limit in a robot.yaml."
        )
    yield from map(ModelSuspect, _unlike_the_training_model(robot))


def _unequal_gains(policy: LoadedPolicy, robot: Robot) -> str | None:
    kp, names = policy.wiring.kp, robot.joint_names
    if not (pairs := unequal_pairs(kp, policy.wiring, robot)):
        return None
    pairs.sort(key=lambda pair: -abs(kp[pair[0]] - kp[pair[1]]))
    examples = ", ".join(
        f"{names[left]} {kp[left]:.3g} and {kp[right]:.3g}" for left, right in pairs[:3]
    )
    return (
        f"The left and right gains differ in {len(pairs)} pairs of joints (kp of {examples}). "
        "They may be listed in another order than the joints, such as the actuator order that "
        "older mjlab exporters wrote."
    )


def unapplied_keys(source: PolicySource) -> list[str]:
    """Returns a sentence if keys of the config were not applied, for a policy that fails."""
    if not source.not_applied:
        return []
    keys = some_of(list(source.not_applied), 8)
    return [f"Suspect what its config states and Surefoot does not apply: {keys}."]


def assumed_values(source: PolicySource) -> list[str]:
    """Returns a sentence if some of the wiring was assumed, for a policy that fails."""
    keys = [key for key in source.assumed if key != "training"]
    return [f"Suspect first what was assumed: {some_of(keys, 8)}."] if keys else []


def missing_normaliser(source: PolicySource, *, is_first: bool) -> str | None:
    """Returns a sentence if the network has no normaliser, and no file says that it needs none."""
    file = source.file
    if not {"all", "normaliser"} & {*source.guesses}:
        return None
    if not file.network or file.normaliser or normaliser_in(source.folder() / file.network):
        return None
    speeds = [term for term in file.all_terms if term.term == "joint_vel"]
    if is_first and speeds and all(np.mean(term.scale) == 1 for term in speeds):
        return (
            "The first suspect is a missing observation normaliser: the network has none and its "
            "joint speeds are not scaled, which is rare. Export it again with its normaliser."
        )
    return "If it was trained with an observation normaliser, the export lacks it."


def _fixed_batch(controller: NetworkController) -> str | None:
    if not (batch := controller.fixed_batch):
        return None
    return (
        f"The network was exported with a fixed batch: its input is {batch} x "
        f"{controller.observations[0].width}. Surefoot runs one row. "
        "For a real robot, export it with a batch of 1."
    )


def wiring_warnings(source: PolicySource, policy: LoadedPolicy, world: World) -> Iterator[str]:
    """Yields a sentence for each odd thing in a policy's files. It moves the world's robot."""
    wiring = policy.wiring
    if policy.file.draft:
        yield f"It is a draft: {policy.file.draft}."
    if policy.file.unverified:
        yield f"Unverified: {policy.file.unverified}."
    yield from policy.warnings
    if isinstance(policy.controller, NetworkController):
        if not wiring.kd[wiring.driven].any() and not world.model.dof_damping.any():
            yield "No joint has any damping. Some exports state kp = 1 and kd = 0 by mistake."
        gains = None if "kp" in source.assumed else _unequal_gains(policy, world.robot)
        yield from filter(None, (gains, _fixed_batch(policy.controller)))
    world.stand(policy.info.default_pose)
    on_floor = (world.model.geom_bodyid[world.data.contact.geom] == 0).any(axis=1)
    depth_m = -world.data.contact.dist[on_floor].min(initial=0)
    if depth_m > _DEEPEST_START_M and not policy.file.tracker:  # A tracker starts as its motion.
        yield f"The robot starts {100 * depth_m:.0f} cm inside the floor. Raise its start_height_m."
    if any(re.match("(base|imu).*_lin_vel", term.term or "") for term in policy.file.all_terms):
        yield "It reads the true base velocity, which a real robot can only estimate."
