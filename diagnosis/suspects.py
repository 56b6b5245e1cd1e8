"""What looks wrong in a policy's files or in the robot's model, before any trial is run."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..policies.policy import LoadedPolicy
from ..policies.runtime.controller import NetworkController
from ..sim.robots import Robot, RobotSource
from ..sim.world import World
from .wiring.joint_fixes import unequal_pairs

DAMPING_RATIO = 2.0
"""Joint damping of this many times the policy's kd is suspect."""
USUAL_ARMATURE = 0.01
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
    return RobotSource.model_validate(dict(robot.source) | {"file": file})


def _left_to_the_model(policy: LoadedPolicy, robot: Robot, key: str) -> np.ndarray:
    """A mask of the driven joints for which the policy's file does not give this figure."""
    trained, joints = getattr(policy.info.actuators, key), np.arange(len(robot.joint_names))
    is_driven = np.isin(joints, policy.wiring.driven)
    return is_driven if trained is None else is_driven & np.isnan(trained)


def model_suspects(policy: LoadedPolicy, robot: Robot) -> Iterator[ModelSuspect]:
    """Yields what is suspect about the model, for this policy."""
    wiring, names = policy.wiring, robot.joint_names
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
    if (bare := _left_to_the_model(policy, robot, "armature") & (robot.armature == 0)).any():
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


def _unequal_gains(policy: LoadedPolicy, robot: Robot) -> str | None:
    kp, names = policy.wiring.kp, robot.joint_names
    if not (pairs := unequal_pairs(kp, robot)):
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


def missing_normaliser(policy: LoadedPolicy) -> str | None:
    """Returns a sentence if the network has no normaliser, for a policy that fails its trials."""
    if not (layout := policy.network_layout) or not np.isnan(layout.input_std).all():
        return None
    speeds = [term for term in policy.file.all_terms if term.term == "joint_vel"]
    if speeds and all(np.mean(term.scale) == 1 for term in speeds):
        return (
            "The first suspect is a missing observation normaliser: the network has none and its "
            "joint speeds are not scaled, which is rare. Export it again with its normaliser."
        )
    return "If it was trained with an observation normaliser, the export lacks it."


def wiring_warnings(policy: LoadedPolicy, world: World) -> Iterator[str]:
    """Yields a sentence for each odd thing in a policy's files. It moves the world's robot."""
    wiring = policy.wiring
    if policy.file.unverified:
        yield f"Unverified: {policy.file.unverified}."
    yield from policy.warnings
    if chatter := world.chatter_warning(wiring.kp * wiring.owned, wiring.kd * wiring.owned):
        yield chatter[0].upper() + chatter[1:]
    if isinstance(policy.controller, NetworkController):
        if not wiring.kd[wiring.driven].any() and not world.model.dof_damping.any():
            yield "No joint has any damping. Some exports state kp = 1 and kd = 0 by mistake."
        if unequal := _unequal_gains(policy, world.robot):
            yield unequal
    world.stand(policy.info.default_pose)
    on_floor = (world.model.geom_bodyid[world.data.contact.geom] == 0).any(axis=1)
    if (depth_m := -world.data.contact.dist[on_floor].min(initial=0)) > _DEEPEST_START_M:
        yield f"The robot starts {100 * depth_m:.0f} cm inside the floor. Raise its start_height_m."
    if any(re.match("(base|imu).*_lin_vel", term.term or "") for term in policy.file.all_terms):
        yield "It reads the true base velocity, which a real robot can only estimate."
