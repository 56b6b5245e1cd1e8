"""Ball joints, as the rods of closed chains have. Each becomes three hinges at the same point.

That moves the rod in the same way, and keeps one angle for each joint everywhere else.
"""

from typing import Any

import mujoco
import numpy as np

from ...files.errors import InputError

_KINDS = mujoco.mjtJoint
_QPOS_WIDTH = {_KINDS.mjJNT_FREE: 7, _KINDS.mjJNT_BALL: 4}
_COPIED = (
    *("pos", "armature", "damping", "stiffness", "frictionloss", "margin"),
    *("solref_limit", "solimp_limit", "solref_friction", "solimp_friction"),
)
HINGE_MARK = "_ball_"
"""The hinges are named after the ball, with this and their axis added."""


def _spells_out_a_free_joint(body: Any) -> bool:
    """Whether a body has slides along the world's x, y and z and then a ball, all alike."""
    joints = list(body.joints)
    if [joint.type for joint in joints] != [*[_KINDS.mjJNT_SLIDE] * 3, _KINDS.mjJNT_BALL]:
        return False
    is_level = list(body.quat) == [1, 0, 0, 0] and not np.nan_to_num(body.alt.euler).any()
    drags = [(joint.armature, joint.frictionloss, *np.ravel(joint.damping)) for joint in joints]
    is_loose = not any(
        np.any([*joint.pos, *joint.range, *np.ravel(joint.stiffness)]) for joint in joints
    )
    along_the_axes = np.array_equal([joint.axis for joint in joints[:3]], np.eye(3))
    return is_level and is_loose and along_the_axes and len(set(drags)) == 1


def join_base_joints(spec: Any) -> None:
    """Makes a base's three slides and ball the free joint that they amount to."""
    body = spec.worldbody.first_body()
    if body and _spells_out_a_free_joint(body):
        *slides, ball = body.joints
        ball.type = _KINDS.mjJNT_FREE
        for slide in slides:
            spec.delete(slide)
        for key in (key for key in spec.keys if len(key.qpos) >= 7):
            qpos = list(key.qpos)
            key.qpos = [*(body.pos + qpos[:3]), *qpos[3:]]


def split_ball_joints(spec: Any) -> None:
    """Replaces each ball joint with three hinges, in the keyframes too."""
    joints = list(spec.joints)
    starts = np.cumsum([0, *(_QPOS_WIDTH.get(joint.type, 1) for joint in joints)])
    for number, ball in reversed(list(enumerate(joints))):
        if ball.type != _KINDS.mjJNT_BALL:
            continue
        body, name = ball.parent, ball.name or ball.parent.name or f"joint_{number}"
        has_motor = ball.name and any(motor.target == ball.name for motor in spec.actuators)
        if has_motor or ball != body.joints[-1]:
            raise InputError(
                f"the ball joint {name} has a motor, or a joint after it in the same body; "
                "replace it with three hinges"
            )
        # A rod may spin freely about its length. As the last axis, that cannot lock the other two.
        along = int(np.abs(_centre_of(body) - ball.pos).argmax())
        axes = [(along + turn) % 3 for turn in (1, 2, 0)]
        swing = ball.range[1] if ball.limited != mujoco.mjtLimited.mjLIMITED_FALSE else 0
        for axis in axes:
            hinge = body.add_joint(
                name=f"{name}{HINGE_MARK}{'xyz'[axis]}",
                type=_KINDS.mjJNT_HINGE,
                axis=np.eye(3)[axis],
                ref=0,
                springref=0,
                limited=bool(swing),
                range=(-swing, swing),
                **{field: getattr(ball, field) for field in _COPIED},
            )
            if ball.frame:
                hinge.set_frame(ball.frame)
        for key in spec.keys:
            if len(qpos := list(key.qpos)) >= (start := starts[number]) + 4:
                angles = _angles_about(axes, qpos[start : start + 4])
                key.qpos, key.qvel = [*qpos[:start], *angles, *qpos[start + 4 :]], []
        spec.delete(ball)


def _centre_of(body: Any) -> np.ndarray:
    if body.explicitinertial or not body.geoms:
        return np.nan_to_num(body.ipos)
    ends = body.geoms[0].fromto
    return body.geoms[0].pos if np.isnan(ends[0]) else (ends[:3] + ends[3:]) / 2


def _angles_about(axes: list[int], quat_wxyz: list[float]) -> list[float]:
    from scipy.spatial.transform import Rotation

    if not any(quat_wxyz):  # MuJoCo reads that as no turn.
        return [0, 0, 0]
    sequence = "".join("XYZ"[axis] for axis in axes)
    return Rotation.from_quat(quat_wxyz, scalar_first=True).as_euler(sequence).tolist()
