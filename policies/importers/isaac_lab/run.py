"""One training run: its files, its robot, and the order in which its simulator lists the joints."""

from functools import cached_property
from typing import Any

import numpy as np

from ....files.documents import split_commas
from ....files.errors import InputError
from ....sim.robots import Robot, built_in_joint_names
from ....sim.robots.anatomy import chain_to, joints_of
from ..configs import at, number_at, run_folder_of
from ..export import Export
from .patterns import as_list, enum_value, is_literal, last_name, per_joint, selected


class TrainingRun:
    """The parts of a run's files that several sections need."""

    def __init__(self, export: Export) -> None:
        self.export, self.config = export, export.config
        self.is_mjlab = "entities" in at(self.config, "scene")
        self.entity_path = self._entity_path()
        self.entity: dict[str, Any] = at(self.config, self.entity_path)
        """The robot's section of the scene."""
        self.entity_name = self.entity_path.rpartition(".")[2]
        groups_key = "articulation.actuators" if "articulation" in self.entity else "actuators"
        self.actuators_path = f"{self.entity_path}.{groups_key}"
        self.is_isaac_lab_3 = "joint_ordering" in self.entity
        step_s = number_at(self.config, "sim.dt", None)
        self.step_s: float = step_s or number_at(self.config, "sim.mujoco.timestep")
        self.period_s = round(self.step_s * number_at(self.config, "decimation"), 9)
        self.agent = export.config_beside("agent.yaml")
        self.folder = run_folder_of(export.config_path or export.network)
        self._patterns = [p for one in self.actuator_groups.values() for p in self.patterns_of(one)]
        self.robot = self._find_robot()
        self.is_asimov = self.robot.source.family == "asimov-1"

    def _entity_path(self) -> str:
        first = next((term for term in at(self.config, "actions").values() if term), {})
        name = first.get("asset_name") or first.get("entity_name") or "robot"
        return f"scene.entities.{name}" if self.is_mjlab else f"scene.{name}"

    @property
    def has_stock_robot(self) -> bool:
        """Whether the robot's MJCF is one of mjlab's."""
        return str(self.entity.get("spec_fn")).startswith("mjlab.asset_zoo.robots.unitree_g")

    @cached_property
    def actuator_groups(self) -> dict[str, dict[str, Any]]:
        """Each group of actuators, by its path in the config."""
        groups = at(self.config, self.actuators_path)
        named = groups.items() if isinstance(groups, dict) else enumerate(groups)
        return {f"{self.actuators_path}.{name}": group for name, group in named if group}

    @staticmethod
    def patterns_of(group: dict[str, Any]) -> list[str]:
        """Returns the patterns for the joints of an actuator group."""
        return as_list(group.get("target_names_expr") or at(group, "joint_names_expr"))

    @cached_property
    def _stated_joints(self) -> list[str]:
        """Every joint of the training robot, if a file lists them."""
        ordering = self.entity.get("joint_ordering")
        return (
            list(self.export.options.joints)
            or (ordering if isinstance(ordering, list) and len(ordering) > 1 else [])
            or [name for name in at(self.entity, "joint_sdk_names", []) if name]
            or self._joints_in_metadata
        )

    @property
    def _joints_in_metadata(self) -> list[str]:
        return split_commas(self.export.metadata.get("joint_names"))

    def _find_robot(self) -> Robot:
        named = self._stated_joints
        for action in filter(None, at(self.config, "actions").values()):
            if is_literal(action.get("joint_names")) and not self._stated_joints:
                named = [*named, *as_list(action["joint_names"])]
        keys = ("spec_fn", "spawn.usd_path", "spawn.asset_path")
        hints = [str(hint) for key in keys if (hint := at(self.entity, key, None))]
        if named:
            robot = self.export.robot_with(named, *hints, patterns=self._patterns)
        else:
            robot = self.export.robot_named(*hints, patterns=self._patterns)
        for pattern in self._patterns:
            if not selected(pattern, robot.joint_names):
                raise InputError(
                    f"it is a policy for another robot: no joint of {robot.name} matches "
                    f"{pattern!r}; pass the model that it was trained on as --robot"
                )
        return robot

    @cached_property
    def actuated(self) -> list[str]:
        """The joints that have a motor in training, in the robot's order."""
        joints = self.joints if self._stated_joints else self.robot.joint_names
        return selected(self._patterns, joints)

    @cached_property
    def joints(self) -> list[str]:
        """The joints of the training robot, in the order and spelling of the robot in use."""
        if not self._stated_joints:
            return self.actuated
        return selected(self._stated_joints, self.robot.joint_names)

    @cached_property
    def default_pose(self) -> dict[str, float]:
        """The angle of each joint at a reset."""
        pose = at(self.entity, "init_state.joint_pos", None)
        if pose is None and self.is_mjlab:
            keyframe = self.export.metadata.get("default_joint_pos")
            if keyframe is None:
                raise InputError(
                    f"{self.entity_path}.init_state.joint_pos is null, which means the MJCF's "
                    "first keyframe; write those angles there"
                )
            pose = dict(zip(self._joints_in_metadata, map(float, keyframe.split(",")), strict=True))
        # mjlab matches these patterns, and only these, against the start of a name.
        return per_joint(
            {"joint_pos": pose}, "joint_pos", self.joints, 0.0, whole=not self.is_mjlab
        )

    @property
    def soft_limit_factor(self) -> float:
        """The share of each joint's range, about its middle, that the trainer counts as usable."""
        holder = self.entity.get("articulation", self.entity)
        return at(holder, "soft_joint_pos_limit_factor", 1.0)

    def soft_limits(self, joint: str) -> tuple[float, float]:
        """Returns the middle and the half width of a joint's usable range."""
        low, high = self.robot.joint_range[self.robot.joint_names.index(joint)].tolist()
        if not np.isfinite([low, high]).all():
            raise InputError(f"it needs the limits of {joint}, and {self.robot.name} has none")
        return (low + high) / 2, (high - low) / 2 * self.soft_limit_factor

    def joints_of(self, selection: dict[str, Any], path: str) -> list[str]:
        """Returns the joints that an action or a term selects, in the order that it reads them."""
        patterns = as_list(selection.get("joint_names") or selection.get("actuator_names"))
        by_pattern = bool(selection.get("preserve_order"))
        for pattern in patterns:
            if not selected(pattern, self.joints):
                raise InputError(f"{path}: {pattern!r} matches no joint of {self.robot.name}")
        if is_literal(patterns) and (by_pattern or len(patterns) == 1):
            return selected(patterns, self.joints, by_pattern=True)
        slots = selection.get("joint_ids")
        if not patterns and isinstance(slots, list):
            is_slice = len(slots) == 3 and None in slots
            order = self.simulator_order
            return order[slice(*slots)] if is_slice else [order[slot] for slot in slots]
        return selected(patterns or ".*", self.simulator_order, by_pattern=by_pattern)

    @cached_property
    def simulator_order(self) -> list[str]:
        """The joints as the trainer's simulator lists them."""
        order = list(self.export.options.joints) or (
            self._mjlab_order() if self.is_mjlab else self._isaac_lab_order()
        )
        return selected(order, self.joints, by_pattern=True)

    def _mjlab_order(self) -> list[str]:
        if self.has_stock_robot and not self._joints_in_metadata:
            return built_in_joint_names(self.robot.source.family) or self.joints
        return self._joints_in_metadata or self.joints

    def _isaac_lab_order(self) -> list[str]:
        ordering = enum_value(self.entity.get("joint_ordering"))
        if isinstance(ordering, list):
            return ordering
        if ordering is None:
            motors = self.export.config_beside("deploy.yaml").get("joint_ids_map")
            if motors and "joint_sdk_names" in self.entity:
                return [self.entity["joint_sdk_names"][motor] for motor in motors]
            if self._joints_in_metadata:
                return self._joints_in_metadata
            backend = last_name(at(self.config, "sim.physics.class_type", "Physx"))
            ordering = "physx" if "physx" in backend.lower() else "mjwarp"
        by_name = _depth_first_by_name(self.robot)
        if ordering == "physx":
            how, order = "PhysX's order: breadth first", sorted(by_name, key=by_name.__getitem__)
        elif ordering == "mjwarp" and list(by_name) == self.robot.joint_names:
            how, order = "Newton's order: depth first", list(by_name)
        else:
            raise InputError(
                f"its joints are in the order {ordering!r} of a USD file, which Surefoot cannot "
                "work out; import it with --joints, naming the joints in that order"
            )
        self.export.assume("joints", f"{how}, by name; --joints gives another order")
        return order


def _depth_first_by_name(robot: Robot) -> dict[str, int]:
    """Returns each joint's depth in the tree, depth first, with siblings in alphabetical order."""
    model, chains = robot.model, []
    for joint in range(1, model.njnt):
        above = joints_of(model, chain_to(model, model.jnt_bodyid[joint]))
        chains.append([robot.joint_names[other - 1] for other in above if other <= joint])
    return {path[-1]: len(path) for path in sorted(chains)}
