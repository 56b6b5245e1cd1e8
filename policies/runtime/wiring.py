"""A policy's per-joint settings, resolved by name against one robot."""

from collections.abc import Mapping

import numpy as np

from ...files.errors import InputError, error_context
from ...sim.collisions import geoms_of
from ...sim.control import ActuatorModel
from ...sim.robots import Robot
from ...sim.robots.joints import PerJoint, joint_indices, match_names, matches, per_joint_values
from ..schema import ActionRule, Actuators, PolicyFile, Range
from .fitting import fit_to_robot, present_joints

_LONGEST_STEP_S = 0.005  # That of the scenario suites.
_RIGID_KP_PER_NM = 30  # A rigid joint gives 2° under its motor's full torque.
_RIGID_KD_PER_KP = 1 / 150
_RIGID_TORQUE_FACTOR = 10
_TIMES = ("min_delay_s", "pd_period_s", "pd_age_s")
_PER_JOINT_DRIVE_KEYS = [key for key in Actuators.model_fields if key not in (*_TIMES, "networks")]


class JointWiring:
    """A policy's pose, gains and action settings as arrays in the robot's joint order."""

    listed: np.ndarray
    """The indices of the policy's joints, in its own order."""
    driven: np.ndarray
    """The index of the joint that each of the network's outputs drives."""
    held: np.ndarray
    """A mask of the joints that the policy keeps at `hold_pose`. The rigid ones are among them."""
    rigid: np.ndarray
    released: np.ndarray
    owned: np.ndarray
    """A mask of the joints that get the policy's targets and gains, not the robot's."""
    actuators: ActuatorModel
    """The drives of training, without their networks, which need the policy's files."""
    network_joints: list[np.ndarray]
    """The indices of the joints of each actuator network."""
    missing_geoms: list[str]
    """The patterns of `collisions` that fit no geom. With any, the model keeps its own contacts."""

    def __init__(self, file: PolicyFile, robot: Robot) -> None:
        file = fit_to_robot(file, robot)
        self._names = robot.joint_names
        self._zeros = zeros = np.zeros(len(self._names))
        with error_context("joints"):
            self.listed = self.driven = joint_indices(file.joints, self._names)
        self.rigid = self._mask("rigid", present_joints(file.rigid, self._names))
        self.held = self._mask("hold", list(file.hold)) | self.rigid
        self.released = self._mask("release", file.release)
        self.hold_pose = self._values("hold", file.hold, zeros)
        unlisted = np.where(self.held, self.hold_pose, robot.stance)
        unlisted[self.listed] = 0
        self.default_pose = self._values("default_pose", file.default_pose, unlisted)
        stated_nm = self._values("torque_limit", file.torque_limit, robot.torque_limit)
        self.torque_limit = np.minimum(stated_nm, robot.torque_limit)

        self.scale, self.offset = zeros, self.default_pose
        self.output_range: np.ndarray | None = None
        self.target_range: np.ndarray | None = None
        self.relative, self.by_speed, self.by_torque = np.zeros((3, len(zeros)), bool)
        if file.action:
            self._resolve_action(file.action, robot)
        self.owned = self.held.copy()
        self.owned[self.driven] = True
        self.owned &= ~self.released

        needed = np.flatnonzero(self.owned & ~self.held) if file.action else np.zeros(0, int)
        self.kp = self._complete("kp", self._values("kp", file.kp), needed, robot.kp)
        self.kd = self._complete("kd", self._values("kd", file.kd), needed, robot.kd)
        if min(self.kp.min(), self.kd.min()) < 0 or self.torque_limit.min() < 0:
            raise InputError("kp, kd and torque_limit cannot be negative")
        if self.rigid.any():
            self._stiffen_rigid_joints(robot)
        _, geoms = geoms_of(robot.model, robot) if file.collisions else (None, [])
        self.missing_geoms = [name for name in file.collisions if not matches(name, geoms, "geom")]
        self.actuators = self._actuator_model(file)
        self.network_joints = self._network_joints(file)

    def _resolve_action(self, action: ActionRule, robot: Robot) -> None:
        if action.joints is not None:
            with error_context("action.joints"):
                self.driven = joint_indices(action.joints, self._names)
        if both := [self._names[joint] for joint in self.driven if self.rigid[joint]]:
            raise InputError(f"rigid: {both[0]} is also driven by the network; remove it here")
        if loose := [self._names[joint] for joint in self.driven if robot.passive[joint]]:
            raise InputError(
                f"the network drives {loose[0]}, which has no motor in {robot.name}; give it an "
                "actuator, or leave it out of passive_joints in a robot.yaml"
            )
        scale = self._values("action.scale", action.scale, joints=self.driven)
        self.scale = self._complete("action.scale", scale, self.driven, self._zeros)
        offset = None if isinstance(action.offset, str) else action.offset
        masks = {"relative": self.relative, "speed": self.by_speed, "torque": self.by_torque}
        for key, mask in masks.items():
            mask[self.driven] = self._mask(f"action.{key}", getattr(action, key))[self.driven]
        if (kinds := np.sum(list(masks.values()), axis=0)).max() > 1:
            raise InputError(
                f"action: {self._names[kinds.argmax()]} is in more than one of relative, speed "
                "and torque"
            )
        default_offset = np.where(kinds, 0, self.default_pose)
        self.offset = self._values("action.offset", offset, default_offset, self.driven)
        if clip := action.clip:
            bounds = clip if isinstance(clip, tuple | dict) else (-clip, clip)
            by_joint = bounds if isinstance(bounds, dict) else {"*": bounds}
            self.output_range = self._ranges("action.clip", by_joint)
        if action.target_range == "joint_limits":
            self.target_range = robot.joint_range.T
        elif action.target_range:
            self.target_range = self._ranges("action.target_range", action.target_range)
        if smoothing := action.smoothing:
            field = "action.smoothing"
            self.smoothing = self._values(field, smoothing.weight, self._zeros + 1, self.driven)
            self.smoothed_range = self._ranges(field, smoothing.target_range)
            if not 0 <= self.smoothing.min() <= self.smoothing.max() <= 1:
                raise InputError(f"{field}: each weight must lie between 0 and 1")

    def _stiffen_rigid_joints(self, robot: Robot) -> None:
        """Gives them high gains, as far as a PD loop is stable at the longest physics step."""
        model = robot.model
        inertia = 1 / model.dof_invweight0[6:] - model.dof_armature[6:] + robot.armature
        kp = np.minimum(_RIGID_KP_PER_NM * robot.torque_limit, 1.5 * inertia / _LONGEST_STEP_S**2)
        kd = np.minimum(_RIGID_KD_PER_KP * kp, 0.5 * inertia / _LONGEST_STEP_S)
        self.kp, self.kd = np.where(self.rigid, kp, self.kp), np.where(self.rigid, kd, self.kd)
        self.torque_limit[self.rigid] = _RIGID_TORQUE_FACTOR * robot.torque_limit[self.rigid]

    def _actuator_model(self, file: PolicyFile) -> ActuatorModel:
        arrays: dict[str, np.ndarray] = {}
        for key in _PER_JOINT_DRIVE_KEYS:
            if (value := getattr(file.actuators, key)) is not None:
                arrays[key] = self._values(f"actuators.{key}", value)
                if (arrays[key] < 0).any():
                    raise InputError(f"actuators.{key}: cannot be negative")
        stall_nm, speed = (
            arrays.get(key, self._zeros + np.nan)
            for key in ("stall_torque_nm", "no_load_speed_rad_s")
        )
        if ((stall_nm > 0) != (speed > 0)).any() or (stall_nm == 0).any():
            raise InputError(
                "actuators: a joint needs both stall_torque_nm and no_load_speed_rad_s, "
                "above 0, or neither"
            )
        if (arrays.get("speed_cap_rad_s", self._zeros + 1) == 0).any():
            raise InputError("actuators.speed_cap_rad_s: cannot be 0")
        collisions = () if self.missing_geoms else tuple(file.collisions.items())
        times_s = {key: getattr(file.actuators, key) for key in _TIMES}
        return ActuatorModel(**arrays, **times_s, networks=(), collisions=collisions)

    def _network_joints(self, file: PolicyFile) -> list[np.ndarray]:
        with error_context("actuators.networks"):
            patterns = [network.joints for network in file.actuators.networks]
            for joint in joint_indices([text for some in patterns for text in some], self._names):
                if (self.relative | self.by_speed | self.by_torque)[joint]:
                    raise InputError(
                        f"a network follows a target angle, so {self._names[joint]} cannot be in "
                        "action.relative, speed or torque"
                    )
            return [joint_indices(some, self._names) for some in patterns]

    def _mask(self, field: str, patterns: list[str]) -> np.ndarray:
        mask = np.zeros(len(self._names), bool)
        with error_context(field):
            mask[match_names(patterns, self._names)] = True
        return mask

    def _values(
        self,
        field: str,
        value: PerJoint | None,
        base: np.ndarray | None = None,
        joints: np.ndarray | None = None,
    ) -> np.ndarray:
        """Returns `base`, or NaNs, with a field's value written over it.

        A number or a list covers `joints`, by default the listed ones.
        """
        base = self._zeros + np.nan if base is None else base
        with error_context(field):
            return per_joint_values(
                value, self._names, base, self.listed if joints is None else joints
            )

    def _ranges(self, field: str, ranges: Mapping[str, Range]) -> np.ndarray:
        """Returns a row of lows and a row of highs. A joint that is not named has no limits."""
        return np.array(
            [
                self._values(field, {k: v[side] for k, v in ranges.items()}, self._zeros + bound)
                for side, bound in enumerate((-np.inf, np.inf))
            ]
        )

    def _complete(
        self, field: str, values: np.ndarray, needed: np.ndarray, others: np.ndarray
    ) -> np.ndarray:
        """Refuses a needed joint without a value, and gives the other joints `others`."""
        if missing := [self._names[joint] for joint in needed if np.isnan(values[joint])]:
            raise InputError(f"{field}: no value for {missing[0]}")
        return np.where(np.isnan(values), others, values)
