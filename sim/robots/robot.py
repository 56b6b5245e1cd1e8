"""A loaded robot: its compiled model, and its joints' settings as arrays."""

import contextlib
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ...files import assets
from ...files.errors import InputError, UnavailableError, error_context, unknown_name
from . import specs
from .anatomy import Posed, chain_to, common_ancestor, legs_of
from .changes import changes_to, oddities_of
from .floor_contact import FloorContact
from .joints import foot_indices, joint_key, match_names, matches, per_joint_values, values_that_fit
from .linkages import closed_pose
from .measured import MeasuredDrives
from .model_files import compile_robot
from .model_joints import joint_names_of, joint_ranges
from .motors import Motors, motors_of
from .schema import RobotSource, Sole
from .transmissions import torque_limits

HUMANOID_HEIGHT_M = 0.6
_TRUNK_LANDMARKS = {"base", "chest", "head"}


class Robot:
    """A loaded robot. Every per-joint array follows `joint_names`, which is the model's order."""

    def __init__(self, source: RobotSource, store: Path | None = None) -> None:
        self.source, self.store = source, store
        self.file = file = source.file
        self.name = file.name
        with error_context(f"robot {file.name}"):
            if source.user_files:
                self.path_of: specs.PathOf = source.user_files.paths(store).__getitem__
            else:
                self.path_of = assets.fetch(file.downloads).joinpath
            self.model = model = compile_robot(self.physical_spec())
            self.joint_names = joint_names_of(model)
            self.body_names = [model.body(i).name for i in range(model.nbody)]
            self.frame_names = [*self.body_names, *file.landmarks.markers]
            self.base = int(model.jnt_bodyid[0])
            self.extra_mass_kg = (file.measured and file.measured.extra_mass_kg) or 0.0
            """What was measured beyond the model's mass."""
            self.mass_kg = float(model.body_subtreemass[self.base]) + self.extra_mass_kg
            self.joint_range = joint_ranges(model)
            unset = np.full(len(self.joint_names), np.nan)
            with error_context("passive_joints"):
                passive = match_names(file.passive_joints, self.joint_names)
            self.passive = np.isin(np.arange(len(unset)), passive)
            """A mask of the joints that have no motor."""
            stance = self._per_joint("stance", np.zeros_like(unset))
            self.stance = closed_pose(model, stance, self.passive, model.qpos0[7:])
            self.kp = np.where(self.passive, 0, self._per_joint("kp", unset))
            self.kd = np.where(self.passive, 0, self._per_joint("kd", unset))
            self.armature = self._per_joint("armature", model.dof_armature[6:])
            self.damping = self._per_joint("damping", model.dof_damping[6:])
            self.stiffness = model.jnt_stiffness[1:]
            self.friction_loss = self._per_joint("friction_loss", model.dof_frictionloss[6:])
            of_model = torque_limits(model)
            self.torque_limit = np.minimum(self._per_joint("torque_limit", of_model), of_model)
            facts = file.facts
            if facts and not matches(facts.leg_end.joint, self.joint_names):
                facts = None
            self.facts = facts
            """Those of its family, if they apply to this model."""
            speeds = facts.speed_limit if facts else {}
            self.speed_limit = self._per_joint(
                "speed_limit", values_that_fit(speeds, self.joint_names, np.inf)
            )
            """In rad/s, and inf where it is not known."""
            with error_context("measured"):
                self._measured = MeasuredDrives.of(self.joint_names, file.measured)
            with error_context("real_motors"):
                layers = file.real_motors, file.measured
                self._measured_real = MeasuredDrives.of(self.joint_names, *layers)
            self.motors: Motors = motors_of(
                self.joint_names,
                self.torque_limit,
                self.speed_limit,
                self._per_joint("speed_limit", np.full_like(unset, np.inf)),
                file.motors,
                facts.maker if facts else "",
                facts.motors if facts else {},
            ).with_measured(self._measured_real)
            with error_context("landmarks"):
                self.feet = foot_indices(file.landmarks.feet, self.body_names)
                self.landmarks = self._landmark_bodies()
            if self.extra_mass_kg < -model.body(self.landmarks["chest"]).mass.item() / 2:
                raise InputError("measured.extra_mass_kg takes away most of the chest's mass")
            self.fingers = match_names(file.arm.fingers if file.arm else (), self.joint_names)

    @property
    def is_humanoid(self) -> bool:
        """Whether it stands on two legs."""
        return len({leg[0] for leg in self._legs}) == 2

    @cached_property
    def size_ratio(self) -> float:
        """Scales the protocols' fall heights, which were chosen for humanoids, to small robots."""
        return min(1.0, self.file.trunk_height_m / HUMANOID_HEIGHT_M)

    @cached_property
    def leg_length_m(self) -> float:
        """The length of a leg from hip to sole, along its joints. It is 0 for an arm."""
        posed = Posed(self.model, self.stance)
        return round(max(map(posed.leg_length_m, self._legs), default=0.0), 4)

    @cached_property
    def soles(self) -> list[Sole]:
        """The underside of each foot in the stance."""
        return list(map(Posed(self.model, self.stance).sole, self._legs))

    @cached_property
    def trunk(self) -> list[int]:
        """The ids of the bodies that touch the ground only in a fall: pelvis, torso and head."""
        model = self.model
        ends = [self.body_id(self.landmarks[k]) for k in self.landmarks.keys() & _TRUNK_LANDMARKS]
        ends.append(common_ancestor(model, self.feet) if len(self.feet) > 1 else self.base)
        welds = model.body_weldid[[body for end in ends for body in chain_to(model, end)]]
        bodies = np.flatnonzero(np.isin(model.body_weldid, welds)).tolist()
        return [body for body in bodies if body not in self.feet]

    @cached_property
    def motor_order(self) -> list[str | None] | None:
        """The joint that each of the maker's motor numbers drives, or None if that is not known.

        An entry is None where the number is not used, or its joint is not in this model.
        """
        names, stated = self.joint_names, self.file.motor_order
        if stated is None:
            if not (self.facts and self.facts.motor_order):
                return None
            by_key = {joint_key(name): name for name in names}
            return [name and by_key.get(joint_key(name)) for name in self.facts.motor_order]
        order: list[str | None] = []
        with error_context(f"robot {self.name}: motor_order"):
            for pattern in stated:
                order += [names[i] for i in match_names([pattern], names)] if pattern else [None]
            if twice := [name for name in names if order.count(name) > 1]:
                raise InputError(f"{twice[0]} is listed twice")
        return order

    @cached_property
    def joints_by_depth(self) -> list[int]:
        """The joints' indices breadth first, as Isaac Lab orders them."""
        model = self.model

        def depth(joint: int) -> int:
            return model.body_jntnum[chain_to(model, model.jnt_bodyid[joint + 1])].sum()

        return sorted(range(len(self.joint_names)), key=depth)

    @cached_property
    def floor_contact(self) -> FloorContact:
        """The settings of its floor."""
        return specs.floor_contact(self.file, self.path_of)

    @cached_property
    def changes(self) -> list[str]:
        """Sentences that say what Surefoot changes on purpose in its model."""
        path = self.path_of(self.file.model_file)
        return changes_to(self, specs.parse_model(path, is_urdf=bool(self.file.urdf)))

    @property
    def oddities(self) -> list[str]:
        """What its model states that no real robot has, such as no gravity or a sprung base."""
        return oddities_of(self.model)

    def measured_drives(self, motors: str) -> MeasuredDrives:
        """Returns the measured values that hold with `ideal` or with `real` motors."""
        return self._measured_real if motors == "real" else self._measured

    def closed(self, pose: np.ndarray) -> np.ndarray:
        """Returns a pose with the passive joints where their linkages put them."""
        return closed_pose(self.model, pose, self.passive, self.stance)

    def standing_height_m(self, pose: np.ndarray) -> float:
        """The height of the upright base with the joints at `pose` and a foot on the ground."""
        return Posed(self.model, self.closed(pose)).base_height_m(self.feet)

    def body_id(self, name: str) -> int:
        """The index of a body in `body_names` and in the model."""
        if name not in self.body_names[1:]:
            raise unknown_name("body", name, self.body_names[1:])
        return self.body_names.index(name)

    def frame_id(self, name: str) -> int:
        """The index of a body or a marker in `frame_names`."""
        if name not in self.frame_names[1:]:
            raise unknown_name("body", name, self.frame_names[1:])
        return self.frame_names.index(name)

    def physical_spec(self) -> Any:
        """A new `MjSpec` of the robot, without anything that is only drawn."""
        return specs.physical_spec(self.file, self.path_of)

    def visual_spec(self) -> Any:
        """A new `MjSpec` of the robot as it is drawn. Downloads its visual meshes if it can."""
        if self.file.downloads:
            with contextlib.suppress(UnavailableError):
                assets.fetch(self.file.downloads, optional=True)
        return specs.visual_spec(self.file, self.path_of)

    @cached_property
    def _legs(self) -> list[list[int]]:
        return legs_of(self.model, self.feet)

    def _per_joint(self, field: str, base: np.ndarray) -> np.ndarray:
        with error_context(field):
            result = per_joint_values(getattr(self.file, field), self.joint_names, base)
            if np.isnan(result).any():
                raise InputError(f"no value for {self.joint_names[np.isnan(result).argmax()]}")
            if field != "stance" and (result < 0).any():
                raise InputError("cannot be negative")
            if field == "speed_limit" and not result.all():
                raise InputError("cannot be 0")
            return result

    def _landmark_bodies(self) -> dict[str, str]:
        marks, base = self.file.landmarks, self.body_names[self.base]
        bodies = {
            "base": marks.base or base,
            "chest": marks.chest or base,
            "left_shoulder": marks.left_shoulder,
            "right_shoulder": marks.right_shoulder,
            "head": marks.head_camera and marks.head_camera.body,
        }
        return {mark: self.body_names[self.body_id(name)] for mark, name in bodies.items() if name}


_loaded: dict[object, Robot] = {}


def load_robot(source: RobotSource, store: Path | None = None) -> Robot:
    """Loads a robot, from the copies of its files in `store` if they are there.

    Robots never change once loaded, so a process loads each only once.
    """
    key = source.content_key, source.user_files and source.user_files.folder
    if key not in _loaded:
        _loaded[key] = Robot(source, store)
    return _loaded[key]
