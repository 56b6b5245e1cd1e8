"""Measuring a compiled model: its feet, legs, arms and heights. x is forward and z is up."""

import itertools
import re
from collections.abc import Iterable, Sequence
from typing import Any

import mujoco
import numpy as np

from .schema import Sole

_GRID = np.array([point for point in itertools.product((-1, 0, 1), repeat=3) if any(point)])
_DIRECTIONS = _GRID / np.linalg.norm(_GRID, axis=1, keepdims=True)
_CORNERS = np.array(list(itertools.product((-1, 1), repeat=3)))
_ANGLES = np.linspace(0, 2 * np.pi, 48, endpoint=False)
_RIMS = np.array([(np.cos(a), np.sin(a), z) for a in _ANGLES for z in (-1, 1)])
_SOLE_THICKNESS_M = 0.03
_ROUNDNESS = 0.85
_MARKER_KG = 0.01


def chain_to(model: Any, body: int) -> list[int]:
    """The bodies from the base down to `body`, both included."""
    chain = []
    while body:
        chain.insert(0, body)
        body = int(model.body_parentid[body])
    return chain


def common_ancestor(model: Any, bodies: Iterable[int]) -> int:
    """The last body that the chains to all of `bodies` share."""
    chains = [set(chain_to(model, body)) for body in bodies]
    return max(set.intersection(*chains), default=0)


def legs_of(model: Any, feet: Sequence[int]) -> list[list[int]]:
    """For each foot, the bodies from its hip down to it, which no other leg shares."""
    chains = [chain_to(model, foot) for foot in feet]
    legs = []
    for chain in chains:
        # A heel and a toe that are both listed as feet belong to one leg.
        apart = [other for other in chains if other[-1] not in chain and chain[-1] not in other]
        others = {body for other in apart for body in other}
        legs.append([body for body in chain[1:] if body not in others] or chain[-1:])
    return legs


def joints_of(model: Any, bodies: Iterable[int]) -> list[int]:
    """The ids of the hinges and slides in these bodies."""
    return (1 + np.flatnonzero(np.isin(model.jnt_bodyid[1:], list(bodies)))).tolist()


def welded_to(model: Any, body: int) -> list[int]:
    """The bodies that no joint parts from this one, itself included."""
    return np.flatnonzero(model.body_weldid == model.body_weldid[body]).tolist()


def is_hinge(model: Any, joint: int) -> bool:
    """Whether a joint turns, and does not slide."""
    return int(model.jnt_type[joint]) == int(mujoco.mjtJoint.mjJNT_HINGE)


def wheel_of(model: Any, leg: Sequence[int]) -> int | None:
    """The id of a leg's last joint, if it turns without end and the foot is round about it."""
    joints = joints_of(model, leg)
    if not (joints and is_hinge(model, axle := joints[-1])):
        return None
    if model.jnt_limited[axle] and np.ptp(model.jnt_range[axle]) < 2 * np.pi - 0.01:
        return None
    posed = Posed(model, model.qpos0[7:])
    points = posed.outline(welded_to(model, leg[-1])) - posed.data.xanchor[axle]
    across = np.linalg.svd(posed.data.xaxis[[axle]])[2][1:]
    radii_m = (points @ across.T @ _RIMS[:, :2].T).max(axis=0, initial=0)
    return axle if radii_m.min() > _ROUNDNESS * radii_m.max() else None


class Posed:
    """A model with its base upright at the origin, and its joints at given angles."""

    def __init__(self, model: Any, pose: np.ndarray | float = 0.0) -> None:
        self.model, self.data = model, mujoco.MjData(model)
        self.move_to(pose)

    def move_to(self, pose: np.ndarray | float, base_quat: Sequence[float] = (1, 0, 0, 0)) -> None:
        """Sets the joint angles."""
        self.data.qpos[:7], self.data.qpos[7:] = (0, 0, 0, *base_quat), pose
        mujoco.mj_kinematics(self.model, self.data)
        mujoco.mj_comPos(self.model, self.data)

    def outline(self, bodies: Iterable[int]) -> np.ndarray:
        """Points that span the collision shapes of these bodies, as rows. There may be none."""
        model = self.model
        solid = (model.geom_contype | model.geom_conaffinity) != 0
        geoms = np.flatnonzero(np.isin(model.geom_bodyid, list(bodies)) & solid)
        return np.concatenate([np.empty((0, 3)), *map(self._geom_outline, geoms.tolist())])

    def _geom_outline(self, geom: int) -> np.ndarray:
        model, kinds = self.model, mujoco.mjtGeom
        size, kind = model.geom_size[geom], kinds(model.geom_type[geom])
        centre, rotation = self.data.geom_xpos[geom], self.data.geom_xmat[geom].reshape(3, 3)
        if kind in (kinds.mjGEOM_SPHERE, kinds.mjGEOM_CAPSULE):
            half_length = rotation[:, 2] * (size[1] if kind == kinds.mjGEOM_CAPSULE else 0)
            ball = centre + size[0] * _DIRECTIONS
            return np.r_[ball + half_length, ball - half_length]
        if kind == kinds.mjGEOM_ELLIPSOID:
            normals = _DIRECTIONS @ rotation * size
            local = size * normals / np.linalg.norm(normals, axis=1, keepdims=True)
        elif kind == kinds.mjGEOM_CYLINDER:
            local = _RIMS * size[[0, 0, 1]]
        elif kind == kinds.mjGEOM_MESH:
            mesh = model.geom_dataid[geom]
            local = model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]]
        else:
            local = _CORNERS * size
        return centre + local @ rotation.T

    def lowest_point(self, body: int) -> np.ndarray:
        """The lowest point of a body's collision shapes, or its origin if it has none."""
        points = self.outline([body])
        return points[points[:, 2].argmin()] if len(points) else self.data.xpos[body].copy()

    def base_height_m(self, feet: Sequence[int]) -> float:
        """How high the base is when the lowest foot touches the ground."""
        return -float(min(self.lowest_point(foot)[2] for foot in feet))

    def hip_centre(self, feet: Sequence[int]) -> np.ndarray:
        """The point midway between the first joints of the legs."""
        hips = [
            joint for leg in legs_of(self.model, feet) for joint in joints_of(self.model, leg)[:1]
        ]
        return self.data.xanchor[hips or [0]].mean(axis=0)

    def trunk_position_m(self, feet: Sequence[int]) -> np.ndarray:
        """The base's origin if that is near the hips, and otherwise the point between them."""
        hips = self.hip_centre(feet)
        is_far = np.linalg.norm(hips) > 0.4 * (hips[2] + self.base_height_m(feet))
        return hips if is_far else np.zeros(3)

    def hip_bodies(self, leg: Sequence[int]) -> list[int]:
        """The first link of a leg, if it only carries the next joint and so stays by the trunk."""
        joints = joints_of(self.model, leg)
        if len(joints) < 3 or self.model.body_jntnum[hip := self.model.jnt_bodyid[joints[0]]] > 1:
            return []
        first, second = self.data.xanchor[joints[:2], ::2]
        is_short = np.linalg.norm(second - first) < 0.25 * self.leg_length_m(leg)
        return welded_to(self.model, hip) if is_short else []

    def leg_length_m(self, leg: Sequence[int]) -> float:
        """The length of a leg from hip to sole, measured along its joints as seen from the side."""
        ankle = self.data.xanchor[joints_of(self.model, leg) or [0]]
        points = self.outline(leg[-1:])
        foot = self.lowest_point(leg[-1])
        if len(points) and self._is_flat(leg):
            foot[0] = ankle[-1, 0]
        return float(np.linalg.norm(np.diff(np.r_[ankle, [foot]][:, ::2], axis=0), axis=1).sum())

    def _is_flat(self, leg: Sequence[int]) -> bool:
        """Whether the leg ends in an ankle and a sole, and not in a point or a wheel."""
        joints = joints_of(self.model, leg)
        heights = self.data.xanchor[joints, 2] - self.lowest_point(leg[-1])[2]
        has_ankle = len(joints) > 2 and heights[-1] < 0.2 * heights[0]
        return has_ankle and not wheel_of(self.model, leg)

    def sole(self, leg: Sequence[int]) -> Sole:
        """The extent of a foot's underside. A point foot is measured from where it touches."""
        lowest, points = self.lowest_point(leg[-1]), self.outline(leg[-1:])
        if not len(points):
            return Sole(0, 0, 0)
        x, y, _ = points[points[:, 2] < lowest[2] + _SOLE_THICKNESS_M].T
        flat = self._is_flat(leg)
        ankle_x = self.data.xanchor[joints_of(self.model, leg)[-1], 0] if flat else lowest[0]
        return Sole(*np.round([x.min() - ankle_x, x.max() - ankle_x, np.ptp(y)], 4).tolist())

    def find_feet(self) -> list[int]:
        """The body that touches the ground in each limb that reaches it. Empty without legs."""
        model, data = self.model, self.data
        bodies = range(1, model.nbody)
        low = {body: self.lowest_point(body)[2] for body in bodies}
        for body in welded_to(model, 1):
            if not len(self.outline([body])):  # Its origin may only mark the ground.
                low[body] = data.xipos[body, 2] if model.body_mass[body] > _MARKER_KG else np.inf
        ground = min(low.values())
        height = data.subtree_com[1, 2] - ground
        moves = {body: model.body_weldid[body] != model.body_weldid[1] for body in bodies}
        limbs: list[list[int]] = []
        for body in (b for b in bodies if moves[b] and low[b] < ground + 0.2 * height):
            for limb in limbs:
                # Legs part at the midline. The toes or rods of one leg part low down or to a side.
                fork = common_ancestor(model, [limb[0], body])
                aside = abs(data.xpos[fork, 1]) > 0.05 * height
                if moves[fork] and (aside or low[fork] < ground + 0.3 * height):
                    limb.append(body)
                    break
            else:
                limbs.append([body])
        feet = [self._foot_among(limb, low, height) for limb in limbs if not self._is_arm(limb)]
        hips = [joints_of(model, leg)[:1] for leg in legs_of(model, feet)]
        # Wheels, and the first links of an arm, hang from a joint that is itself near the ground.
        return [
            foot
            for foot, hip in zip(feet, hips, strict=True)
            if hip and data.xanchor[hip[0], 2] > ground + 0.4 * height > ground
        ]

    def _is_arm(self, limb: Sequence[int]) -> bool:
        """The arms of a torso without legs hang down just as legs do."""
        names = [self.model.body(body).name for body in chain_to(self.model, limb[-1])[1:]]
        return any(re.search("(?i)hand|gripper|finger|thumb", name) for name in names)

    def _foot_among(self, limb: Sequence[int], low: dict[int, float], height_m: float) -> int:
        """The body of a limb that stands on the ground. Of a heel and a toe it is the heel."""
        model, ground = self.model, min(low[body] for body in limb)
        if solid := [b for b in limb if len(self.outline([b])) and low[b] < ground + 0.03]:
            heel = next(b for b in solid if low[b] < min(map(low.__getitem__, solid)) + 0.005)
            rigid = [b for b in solid if model.body_weldid[b] == model.body_weldid[heel]]
            return min(rigid, key=low.__getitem__)
        # Without shapes, it is the first link near the ground that lies past the last joint.
        last = model.jnt_bodyid[max(joints_of(model, chain_to(model, limb[-1])))]
        rigid = [b for b in limb if model.body_weldid[b] == last]
        return next((b for b in rigid if low[b] < ground + 0.15 * height_m), rigid[0])

    def feet_by_name(self) -> list[int]:
        """Bodies that are called a foot, for a robot whose legs do not point down in this pose."""
        model = self.model
        named = [b for b in range(2, model.nbody) if re.search("(?i)foot|toe", model.body(b).name)]
        moving = [body for body in named if model.body_weldid[body] != model.body_weldid[1]]
        return [body for body in moving if not set(chain_to(model, body)[:-1]) & set(moving)]

    def find_shoulders(self, feet: Sequence[int]) -> tuple[int, int] | None:
        """The first bodies of the left and the right arm, if the robot has two arms."""
        model, data = self.model, self.data
        in_legs = {body for foot in feet for body in chain_to(model, foot)}
        side_m = 0.08 * (self.base_height_m(feet) + self.trunk_position_m(feet)[2])
        shoulders = []
        for sign in (1, -1):
            # An arm is the longest limb on its side, apart from the leg.
            aside = [
                body
                for body in range(1, model.nbody)
                if sign * data.xpos[body, 1] > side_m
                and not set(chain_to(model, body)) & {leg[0] for leg in legs_of(model, feet)}
                and body not in in_legs
            ]
            named = [body for body in aside if "shoulder" in model.body(body).name.lower()]
            tip = max(aside, key=lambda b: len(joints_of(model, chain_to(model, b))), default=0)
            arm = [body for body in chain_to(model, tip) if body in aside]
            if not (first := arm[:1] if len(joints_of(model, arm)) >= 2 else named[:1]):
                return None
            shoulders += first
        return shoulders[0], shoulders[1]

    def bend_legs(self, feet: Sequence[int], joint_range: np.ndarray) -> np.ndarray:
        """A pose within the joints' ranges that puts each foot under its hip, with bent knees."""
        pose = np.clip(0.0, *joint_range.T)
        for leg in legs_of(self.model, feet):
            wheel = wheel_of(self.model, leg)
            joints = [
                j for j in joints_of(self.model, leg) if is_hinge(self.model, j) and j != wheel
            ]
            if len(joints) > 1:
                self._bend(leg, np.array(joints), pose, joint_range)
        return np.round(pose, 2)

    def _bend(
        self, leg: Sequence[int], joints: np.ndarray, pose: np.ndarray, joint_range: np.ndarray
    ) -> None:
        """Shortens one leg of `pose` with these hinges. A flat foot stays flat."""
        model, data, foot = self.model, self.data, leg[-1]
        straight, wheel = pose.copy(), wheel_of(model, leg)
        straight[np.array(joints_of(model, chain_to(model, foot))) - 1] = 0
        slides = [joint - 1 for joint in joints_of(model, leg) if not is_hinge(model, joint)]
        straight[slides] = pose[slides]
        self.move_to(straight)
        is_flat, level = self._is_flat(leg), data.xmat[foot].reshape(3, 3).copy()

        def tip() -> np.ndarray:
            if wheel:
                return data.xanchor[wheel].copy()
            return data.xpos[foot].copy() if is_flat else self.lowest_point(foot)

        heights = data.xanchor[joints, 2] - tip()[2]
        target = tip() + (0, 0, (0.06 if is_flat else 0.25) * heights[0])
        # A straight leg is singular, so the knee starts bent the way that it has most room.
        knee = np.abs(heights - heights[0] / 2).argmin()
        low, high = joint_range[joints - 1].T
        pose[joints[knee] - 1] = 1.0 if high[knee] > -low[knee] else -1.0
        jacobian = np.zeros((6, model.nv))
        rows = 6 if is_flat else 3
        for _ in range(50):
            self.move_to(pose)
            mujoco.mj_jac(model, data, jacobian[:3], jacobian[3:], tip(), foot)
            tilt = np.cross(data.xmat[foot].reshape(3, 3).T, level.T).sum(axis=0) / 2
            error = np.r_[target - tip(), tilt]
            step = np.linalg.lstsq(jacobian[:rows, joints + 5], error[:rows], rcond=0.01)[0]
            pose[joints - 1] = np.clip(pose[joints - 1] + np.clip(step, -0.2, 0.2), low, high)
