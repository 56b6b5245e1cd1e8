"""What Surefoot changes on purpose in a model, and what is odd about one, as sentences."""

from typing import TYPE_CHECKING, Any

import mujoco
import numpy as np

from ...files.phrases import counted, some_of
from .ball_joints import HINGE_MARK
from .specs import repair_inertias
from .transmissions import torque_limits, torque_ranges, typical_levers

if TYPE_CHECKING:
    from .robot import Robot

_SELF_COLLISION = {
    "legs": "Only its lower legs collide with each other.",
    "none": "Its parts do not collide with each other.",
}
_EARTHS_GRAVITY_M_S2 = (0, 0, -9.81)


def changes_to(robot: "Robot", original: Any) -> list[str]:
    """Lists how the simulated robot differs from `original`, the spec of its file."""
    return [*_of_scene(robot, original), *_of_body(robot, original), *_of_drives(robot)]


def _of_scene(robot: "Robot", original: Any) -> list[str]:
    file, option = robot.file, original.option
    changes = ["The suite sets the time step and the integrator."]
    if not file.urdf:
        integrator = mujoco.mjtIntegrator(option.integrator).name.removeprefix("mjINT_").lower()
        stated = f"{1000 * option.timestep:g} ms and {integrator}"
        changes = [f"The suite sets the time step and the integrator, in place of {stated}."]
    if option.disableflags & mujoco.mjtDisableBit.mjDSBL_EULERDAMP:
        changes.append("Its disabled eulerdamp is enabled under gains that would ring without it.")
    if file.ground_contact == "feet" and robot.feet:
        changes.append("Its feet alone decide their contact with the ground.")
    elif robot.floor_contact.floor is None:
        changes.append("It has no floor, and gets one with MuJoCo's default settings.")
    bodies = [body for body in original.worldbody.bodies if body.name not in robot.body_names]
    shapes = [geom for geom in original.worldbody.geoms if geom.contype or geom.conaffinity]
    if (
        bodies
        or len(shapes) > 1
        or any(geom.type != mujoco.mjtGeom.mjGEOM_PLANE for geom in shapes)
    ):
        changes.append("A level floor replaces its scenery.")
    return changes


def _of_body(robot: "Robot", original: Any) -> list[str]:
    file, changes = robot.file, []
    if (
        not any(joint.type == mujoco.mjtJoint.mjJNT_FREE for joint in original.joints)
        and robot.feet
    ):
        changes.append(f"{robot.body_names[robot.base]} gets a free joint.")
    balls = {name.partition(HINGE_MARK)[0] for name in robot.joint_names if HINGE_MARK in name}
    repaired = [body.name for body in repair_inertias(original)] if file.urdf else []
    named = {
        "Ball joints are three hinges each": sorted(balls),
        "Joints are welded": file.welded_joints,
        "Bodies are moved": list(file.body_positions_m),
        "Meshes are edited": list(file.mesh_edits),
        "Contact dimensions are set": list(file.condim),
        "Impossible inertias become a ball's": repaired,
    }
    changes += [f"{what}: {some_of(names)}." for what, names in named.items() if names]
    if file.upright_quat:
        changes.append("It is turned within its base's frame, so that z is up and x is forward.")
    if file.obeys_up_axis:
        changes.append("COLLADA meshes that say that y is up are turned.")
    if file.solid_feet:
        changes.append("Feet that would pass through the floor collide with it.")
    if file.self_collision != "model":
        changes.append(_SELF_COLLISION[file.self_collision])
    if not file.mass_from_shapes:
        changes.append("Bodies that state no mass weigh nothing.")
    return changes


def _of_drives(robot: "Robot") -> list[str]:
    model, names = robot.model, np.array(robot.joint_names)
    motors = counted(int((~robot.passive).sum()), "joint")
    changes = [f"A PD drive acts on each of {motors}."]
    if model.nactuator:
        changes = [
            f"A PD drive on each of {motors} replaces its actuators, and keeps only their limits, "
            "armature and damping."
        ]
    if idle := np.flatnonzero(~typical_levers(model).any(axis=1)).tolist():
        labels = [model.actuator(motor).name or f"number {motor}" for motor in idle]
        changes.append(f"Actuators that drive no joint are left out: {some_of(labels)}.")
    low, high = torque_ranges(model).T
    if lopsided := names[~np.isclose(-low, high)].tolist():
        changes.append(f"Torque limits are made the same in both directions: {some_of(lopsided)}.")
    settings = {
        "Armature": (robot.armature, model.dof_armature[6:]),
        "Damping": (robot.damping, model.dof_damping[6:]),
        "Joint friction": (robot.friction_loss, model.dof_frictionloss[6:]),
        "The torque limit": (robot.torque_limit, torque_limits(model)),
    }
    for what, (ours, theirs) in settings.items():
        if count := int((~np.isclose(ours, theirs, rtol=1e-5, atol=0)).sum()):
            changes.append(f"{what} is not the model's at {counted(count, 'joint')}.")
    return changes


def oddities_of(model: Any) -> list[str]:
    """Lists what a model states that no real robot has. It is simulated as stated."""
    found, option = [], model.opt
    if option.disableflags & mujoco.mjtDisableBit.mjDSBL_GRAVITY or not option.gravity.any():
        found.append("the model has no gravity, so the robot floats")
    elif not np.allclose(option.gravity, _EARTHS_GRAVITY_M_S2, atol=0.25):
        gravity = " ".join(f"{value:g}" for value in option.gravity)
        found.append(f"the model's gravity is {gravity} m/s², not the Earth's")
    if option.disableflags & (
        int(mujoco.mjtDisableBit.mjDSBL_CONTACT) | int(mujoco.mjtDisableBit.mjDSBL_CONSTRAINT)
    ):
        found.append("the model switches contacts off, so the robot falls through the floor")
    remedy = "write <freejoint/>, which inherits no defaults"
    if stiffness := model.jnt_stiffness[0]:
        found.append(
            f"the base's free joint has a stiffness of {stiffness:g}, so a spring ties the robot "
            f"to its starting point; {remedy}"
        )
    drags = {"damping": model.dof_damping[0], "friction": model.dof_frictionloss[0]}
    if stated := [f"a {what} of {value:g}" for what, value in drags.items() if value]:
        found.append(
            f"the base's free joint has {' and '.join(stated)}, which drags on the whole robot; "
            f"{remedy}"
        )
    return found
