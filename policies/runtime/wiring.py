"""A policy's per-joint settings, resolved by name against one robot."""

import numpy as np

from ...files.errors import InputError, error_context
from ...sim.robots import Robot
from ...sim.robots.joints import PerJoint, joint_indices, match_names, per_joint_values
from ..schema import PolicyFile


class JointWiring:
    """Every array follows the robot's joint order, apart from the two lists of indices."""

    def __init__(self, file: PolicyFile, robot: Robot) -> None:
        names = robot.joint_names
        zeros = np.zeros(len(names))
        with error_context("joints"):
            self.listed = joint_indices(file.joints, names)
            """The policy's joints, in its own order."""

        def resolve(
            field: str, value: PerJoint | None, listed: np.ndarray, base: np.ndarray
        ) -> np.ndarray:
            with error_context(field):
                return per_joint_values({} if value is None else value, names, listed, base)

        self.held = np.zeros(len(names), bool)
        with error_context("hold"):
            self.held[match_names(file.hold, names)] = True
        self.hold_pose = resolve("hold", file.hold, self.listed, zeros)
        unlisted = np.where(self.held, self.hold_pose, robot.stance)
        unlisted[self.listed] = 0
        self.default_pose = resolve("default_pose", file.default_pose, self.listed, unlisted)
        self.torque_limit = resolve(
            "torque_limit", file.torque_limit, self.listed, robot.torque_limit
        )
        self.released = np.zeros(len(names), bool)
        with error_context("release"):
            self.released[match_names(file.release, names)] = True

        self.driven = self.listed
        """The joint of each of the network's outputs."""
        self.scale, self.offset = zeros, self.default_pose
        self.target_range: np.ndarray | None = None
        if action := file.action:
            with error_context("action.joints"):
                self.driven = (
                    self.listed if action.joints is None else joint_indices(action.joints, names)
                )
            scale = resolve("action.scale", action.scale, self.driven, zeros + np.nan)
            self.scale = self._complete("action.scale", scale, self.driven, names, zeros)
            offset = None if isinstance(action.offset, str) else action.offset
            self.offset = resolve("action.offset", offset, self.driven, self.default_pose)
            if action.target_range == "joint_limits":
                self.target_range = robot.joint_range.T
            elif ranges := action.target_range:
                self.target_range = np.array(
                    [
                        resolve(
                            "action.target_range",
                            {k: v[side] for k, v in ranges.items()},
                            self.driven,
                            zeros + bound,
                        )
                        for side, bound in enumerate((-np.inf, np.inf))
                    ]
                )

        self.owned = self.held.copy()
        self.owned[self.driven] = True
        self.owned &= ~self.released
        needing_gains = np.flatnonzero(self.owned & ~self.held) if action else np.zeros(0, int)
        self.kp, self.kd = (
            self._complete(
                field, resolve(field, value, self.listed, zeros + np.nan), needing_gains, names, own
            )
            for field, value, own in (("kp", file.kp, robot.kp), ("kd", file.kd, robot.kd))
        )
        if min(self.kp.min(), self.kd.min()) < 0 or self.torque_limit.min() < 0:
            raise InputError("kp, kd and torque_limit cannot be negative")

    @staticmethod
    def _complete(
        field: str, values: np.ndarray, needed: np.ndarray, names: list[str], others: np.ndarray
    ) -> np.ndarray:
        """A driven joint without a value is a mistake. The other joints take `others`."""
        if missing := [names[joint] for joint in needed if np.isnan(values[joint])]:
            raise InputError(f"{field}: no value for {missing[0]}")
        return np.where(np.isnan(values), others, values)
