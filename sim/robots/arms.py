"""Fixed-base arms: their keys in a robot file, and mounting their gripper and cameras."""

from typing import Any

import mujoco
from pydantic import Field, PositiveFloat

from ...files.documents import Schema, Vector3
from ...files.errors import InputError, unknown_name

IMMOVABLE = 1e10
"""The armature of an arm's base. It keeps a free joint, so that all robots share one layout of
`qpos`, and is bolted down by this inertia."""


class ArmCamera(Schema):
    """A camera on an arm or in its scene. It looks along its own -z, with +y up."""

    body: str | None = None
    """Default: the world."""
    position_m: Vector3
    quat: tuple[float, float, float, float]
    fovy_deg: float = Field(gt=0, lt=180)


class Arm(Schema):
    """The `arm` key of a robot file."""

    hand: str
    """The body at the gripper's mounting face. Its z points to the fingertips, and the fingers
    slide along its y."""
    gripper_mjcf: str | None = None
    """A file to mount on the hand, if the arm's own has no gripper. Its names then begin with
    `gripper_`."""
    fingers: dict[str, float] = Field(min_length=2, max_length=2)
    """Each finger's joint, and its position when open. Shut is 0."""
    grip_m: PositiveFloat
    """How far along the hand's z the fingers close."""
    cameras: dict[str, ArmCamera]


def body_named(spec: Any, name: str) -> Any:
    """The spec's body of this name, or an error that lists the names."""
    if spec.body(name) is None:
        raise unknown_name("body", name, [body.name for body in spec.bodies])
    return spec.body(name)


def assemble(spec: Any, arm: Arm, gripper: Any | None) -> None:
    """Adds the gripper and cameras to an arm's spec, and fixes its base in place."""
    hand = body_named(spec, arm.hand)
    if gripper:
        hand.add_frame().attach_body(gripper.worldbody.first_body(), "gripper_", "")
    hand.add_site(name="grip", pos=(0, 0, arm.grip_m))
    for camera in list(spec.cameras):
        spec.delete(camera)
    for name, camera in arm.cameras.items():
        body_named(spec, camera.body or "world").add_camera(
            name=name, pos=camera.position_m, quat=camera.quat, fovy=camera.fovy_deg
        )

    (first, first_open), (second, second_open) = arm.fingers.items()
    if not (first_open and second_open):
        raise InputError("arm.fingers: a finger cannot be open at 0")
    # One motor drives both fingers of a real gripper, so what it holds cannot slide sideways.
    gears = spec.add_equality(
        type=mujoco.mjtEq.mjEQ_JOINT, objtype=mujoco.mjtObj.mjOBJ_JOINT, name1=first, name2=second
    )
    gears.data[:5] = 0, first_open / second_open, 0, 0, 0

    if (base := spec.worldbody.first_body()).joints:
        raise InputError("an arm's first body should have no joint")
    base.add_joint(type=mujoco.mjtJoint.mjJNT_FREE, armature=IMMOVABLE, damping=0, frictionloss=0)
    spec.option.tolerance /= IMMOVABLE  # The solver measures its progress against the inertia.
    for body in spec.bodies[1:]:
        body.gravcomp = 1
    bolted = [base]
    for body in bolted:  # Grows as welded children are found.
        spec.add_exclude(bodyname1="world", bodyname2=body.name)
        for geom in body.geoms:  # Visual meshes with no mass need not be downloaded to score.
            geom.density *= bool(geom.contype or geom.conaffinity)
        bolted += [child for child in body.bodies if not child.joints]
