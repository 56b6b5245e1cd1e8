"""Working out what a robot's file leaves unsaid, from its MJCF or URDF.

Each value comes from the first of these that has one: the user's YAML, the model, the built-in
robot of the same make, or a guess. A policy's config may later replace a guess.
"""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from ...files.documents import validate, with_overrides
from ...files.errors import InputError, error_context
from ...files.phrases import some_of
from .. import rotations
from . import landmarks, model_joints, stances, transmissions
from .anatomy import Posed, legs_of, wheel_of
from .built_in import built_in_joint_names, built_in_robot, facts_of, recognise, robot_names
from .changes import oddities_of
from .joints import (
    MAX_FEET,
    as_per_joint,
    foot_indices,
    joint_key,
    per_joint_values,
    values_that_fit,
)
from .linkages import closed_pose
from .model_files import compile_robot, included_files, urdf_speed_limits
from .schema import Origin, RobotFile
from .specs import PathOf, floor_contact, name_bodies, parse_model, physical_spec, repair_inertias
from .up_axis import fit_better_turned, y_up_geoms

_START_CLEARANCE_M = 0.005
_ARMATURE_KG_M2 = 0.01
_GRAVITY_M_S2 = 9.81
_Y_UP = (0.707107, 0.707107, 0, 0)
_GENERIC_NAMES = re.compile(r"scene.*|robot|model|main|urdf|mjcf|xml|mujoco_model")
_NO_LEGS = (
    "it has no legs that reach the ground, so it seems to be a fixed-base arm, a hand or a "
    "vehicle; for an arm see 'Your own arm' in docs/robots.md, and for a legged robot name "
    "landmarks.feet in a robot.yaml"
)


class Inference:
    """Completes a robot's file. `stated` has the user's keys, with the model and its meshes."""

    def __init__(self, stated: Mapping[str, Any], path_of: PathOf) -> None:
        self.inferred: dict[str, Origin] = {}
        self.warnings: list[str] = []
        self._stated, self._path_of = stated, path_of
        self._values: dict[str, Any] = {"ground_contact": "model"}
        self._provisional = self._file_so_far()
        self._path = path_of(self._provisional.model_file)
        self._spec = parse_model(self._path, is_urdf=bool(self._provisional.urdf))
        self._choose_root()
        self._compile()
        self._check_up_axis()
        self._find_feet()
        self._face_forwards()
        if not model_joints.joined_bodies(self._model).all():
            raise InputError("an equality constraint ties the robot to the world; remove it")
        if self._provisional.urdf:
            self._check_urdf_masses()
        anchors = Posed(self._model).data.xanchor[1:]
        axles = [wheel_of(self._model, leg) for leg in legs_of(self._model, self._feet)]
        self._wheels = [self._names[axle - 1] for axle in axles if axle]
        family = recognise(dict(zip(self._names, anchors, strict=True))) or ""
        if self._wheels:  # A Go2-W has a Go2's legs, but no known family has wheels.
            family = ""
        self._facts = facts_of(family)
        self._relative = built_in_robot(family).file if family in robot_names() else None
        self._name_it(family)
        posed = Posed(self._model, self._closed(self._stance()))
        self._height_and_landmarks(posed)
        self._limits()
        self._holding_gains(posed, self._armature())
        self._self_collision(posed)
        self.warnings += oddities_of(self._model)
        self.file = validate(RobotFile, self._merged())

    def _merged(self) -> dict[str, Any]:
        return with_overrides(self._values, self._stated)

    def _file_so_far(self) -> RobotFile:
        """The file with stand-ins for what is required, which is enough to build the model."""
        stand_ins = {"name": "", "kp": 0, "kd": 0, "landmarks": {"feet": [""]}}
        # A stated height cannot be checked before the trunk is found.
        keys = with_overrides(stand_ins, self._merged()) | {"start_height_m": 100}
        file = validate(RobotFile, keys)
        if not self._merged().get("landmarks", {}).get("feet"):
            return file.model_copy(update={"solid_feet": False, "self_collision": "model"})
        return file

    def _compile(self) -> None:
        self._model = compile_robot(physical_spec(self._file_so_far(), self._path_of))
        self._names = model_joints.joint_names_of(self._model)
        self._bodies = [self._model.body(i).name for i in range(self._model.nbody)]

    def _infer(self, key: str, value: Any, origin: Origin | str | None = None) -> None:
        """Records a value. One that the user has stated wins, and a map of theirs adds to it."""
        group, _, name = key.rpartition(".")
        stated = (self._stated.get(group) or {}) if group else self._stated
        (self._values.setdefault(group, {}) if group else self._values)[name] = value
        if origin and stated.get(name) is None:
            self.inferred[name] = Origin(text=origin) if isinstance(origin, str) else origin

    def _per_joint(
        self, key: str, values: np.ndarray, how: str, *, is_guess: bool = False
    ) -> np.ndarray:
        """Records a value for each joint, and returns them with the user's laid over them."""
        self._infer(key, as_per_joint(values, self._names), Origin(text=how, is_guess=is_guess))
        if self._stated.get(key) is None:
            return values
        with error_context(key):
            unset = np.full(len(values), np.nan)
            stated = per_joint_values(getattr(self._provisional, key), self._names, unset)
        if (np.isnan(stated) & np.isfinite(values)).any():
            self.inferred[key] = Origin(text=f"for the joints that the file leaves out, {how}")
        return np.where(np.isnan(stated), values, stated)

    def _of_relative(self, key: str) -> np.ndarray:
        """The values of the built-in robot of the same make, with NaN where it has none."""
        value = self._relative and getattr(self._relative, key)
        if value is None:
            return np.full(len(self._names), np.nan)
        return values_that_fit(
            value if isinstance(value, dict) else {"*": value}, self._names, np.nan
        )

    def _choose_root(self) -> None:
        name_bodies(self._spec)
        tops = self._spec.worldbody.bodies
        if not tops:
            raise InputError("it holds no body; give the file that has the robot in it")
        root = max(tops, key=lambda body: len(body.find_all("joint")))
        floats = any(joint.type == mujoco.mjtJoint.mjJNT_FREE for joint in root.find_all("joint"))
        if root.joints and not floats and "root" not in self._stated:
            raise InputError(
                f"its top body {root.name} is hinged to the world or slides on it, as an arm or a "
                "planar walker does; a legged robot needs one base body with a <freejoint/>"
            )
        self._infer("root", root.name, root.name + ("" if floats else ", given a free joint"))
        others = [body.name for body in tops if body.name != self._merged()["root"]]
        if others:
            self.warnings.append(f"these bodies of the scene are left out: {some_of(others)}")

    def _check_up_axis(self) -> None:
        model, file = self._model, self._provisional
        if not file.obeys_up_axis and fit_better_turned(
            model, y_up_geoms(model, file, self._path_of)
        ):
            how = "yes; its y-up COLLADA meshes then lie nearer to their links' centres of mass"
            self._infer("obeys_up_axis", True, how)
            self._compile()

    def _check_urdf_masses(self) -> None:
        if repaired := [body.name for body in repair_inertias(self._spec) if body.mass > 0.1]:
            self.warnings.append(
                f"no real body can have the inertia of {some_of(repaired)}; a ball's is used"
            )
        stated_kg = sum(body.mass for body in self._spec.bodies if body.explicitinertial)
        extra_kg = self._model.body_subtreemass[1] - stated_kg
        if extra_kg > 0.03 * stated_kg > 0:
            how = f"no; MuJoCo would add {extra_kg:.1f} kg for the links that state no mass"
            self._infer("mass_from_shapes", False, how)
            self._compile()

    def _find_feet(self) -> None:
        if stated := (self._stated.get("landmarks") or {}).get("feet"):
            with error_context("landmarks"):
                self._feet = foot_indices(stated, self._bodies)
        else:
            self._feet = self._search_for_feet()
            names = [self._bodies[foot] for foot in self._feet]
            self._infer("landmarks.feet", names, ", ".join(names))
        model = self._model
        contact = floor_contact(self._file_so_far(), self._path_of)
        meets_floor = model.geom_bodyid[contact.meets(model.geom_contype, model.geom_conaffinity)]
        if bare := [self._bodies[foot] for foot in self._feet if foot not in meets_floor]:
            self._infer("solid_feet", True)
            self.warnings.append(
                f"{some_of(bare)} would pass through the floor; each now collides by its visual "
                "shape, or as a small sphere if it has none"
            )
            self._compile()

    def _search_for_feet(self) -> list[int]:
        drawn = self._closed(stances.drawn_pose(self._model))
        posed = Posed(self._model, drawn)
        feet = stances.feet_in(posed, list(self._keyframes().values()))
        if len(feet) < 2 and not self._provisional.upright_quat:
            for quat in (self._spec.body(self._merged()["root"]).quat.tolist(), _Y_UP):
                posed.move_to(drawn, quat)
                if len(posed.find_feet()) >= 2 and len(posed.feet_by_name()) >= 2:
                    how = "the model's z axis is not up, so it is turned upright"
                    self._infer("upright_quat", tuple(quat), how)
                    self._compile()
                    return posed.find_feet()
        if len(feet) < 2:
            feet = posed.feet_by_name()
        if not feet:
            raise InputError(_NO_LEGS)
        if len(feet) > MAX_FEET:
            raise InputError(f"it seems to have {len(feet)} feet, and the limit is {MAX_FEET}")
        return feet

    def _face_forwards(self) -> None:
        if self._provisional.upright_quat:
            return
        posed = Posed(self._model, stances.drawn_pose(self._model))
        if turns := stances.quarter_turns_to_face_forwards(posed, self._feet):
            upright = np.array(self._values.get("upright_quat", (1.0, 0, 0, 0)))
            quat = rotations.product(rotations.about_z(turns * np.pi / 2), upright)
            how = "the model does not face along its x axis, so it is turned to face forwards"
            self._infer("upright_quat", tuple((quat.round(6) + 0.0).tolist()), how)
            self._compile()

    def _name_it(self, family: str) -> None:
        options = [path.stem for path in included_files(self._path)[:2]] + [self._spec.modelname]
        if (folder := self._path.absolute().parent) != Path.home():  # That is the user's name.
            options.append(folder.name)
        names = [re.sub(r"[^\w.-]+", "_", option.lower()).strip("_") for option in options]
        names = [re.sub(r"(_description|_scene)+$", "", name) for name in names]
        name = next((n for n in names if n and not _GENERIC_NAMES.fullmatch(n)), "robot")
        namesake = facts_of(name)
        # A result on the user's own go2.urdf must not pass for one on the built-in go2.
        self._infer("name", name + self._path.suffix.lower() if namesake else name)
        if self._facts:
            self._infer("title", f"{self._facts.title} ({self._path.name})")
            how = f"{family}, since its legs are built like those of the {self._facts.title}"
            self._infer("family", family, how)
            return
        if namesake and not self._wheels and "name" not in self._stated:
            how = f"by its file's name, though its legs differ from those of the {namesake.title}"
            self._infer("family", name, f"{name}, {how}")
        by_key = {joint_key(name): name for name in self._names}
        order = [by_key.get(joint_key(name)) for name in built_in_joint_names("go1") or ()]
        if all(order):
            wheels = {name[:2]: name for name in self._wheels}
            order += [wheels[leg] for leg in ("FR", "FL", "RR", "RL") if leg in wheels]
            self._infer("motor_order", order, "FR, FL, RR, RL, as on Unitree's quadrupeds")

    def _keyframes(self) -> dict[str, np.ndarray]:
        if len(self._spec.worldbody.bodies) > 1 or self._provisional.welded_joints:
            return {}  # Their angles could not be matched with the joints that are left.
        return stances.keyframe_poses(self._spec, self._model)

    def _closed(self, pose: np.ndarray) -> np.ndarray:
        model = self._model
        return closed_pose(model, pose, transmissions.passive_joints(model), model.qpos0[7:])

    def _stance(self) -> np.ndarray:
        model, drawn = self._model, stances.drawn_pose(self._model)
        if self._relative:
            values = self._of_relative("stance")
            how = f"that of the built-in {self._relative.name}"
            return self._per_joint("stance", np.where(np.isnan(values), drawn, values), how)
        has_linkages = len(model_joints.joined_bodies(model)) > 0
        for name, pose in self._keyframes().items():
            if stances.stands(Posed(model, pose), self._feet):
                how = f"the keyframe {name!r}"
                return self._per_joint("stance", pose, how, is_guess=not has_linkages)
        if has_linkages:
            return self._per_joint(
                "stance", drawn, "as it is drawn, which keeps its linkages closed"
            )
        stance, how = drawn, "guessed: every joint as near 0 as its range allows"
        if len(self._feet) > 2 or stances.has_bent_legs(model, self._feet, drawn):
            stance = Posed(model).bend_legs(self._feet, model_joints.joint_ranges(model))
            how = "guessed: knees bent, feet under the hips"
        return self._per_joint("stance", stance, how, is_guess=True)

    def _height_and_landmarks(self, posed: Posed) -> None:
        height_m, origin = start_height(posed.base_height_m(self._feet))
        trunk_m = height_m + posed.trunk_position_m(self._feet)[2]
        if trunk_m <= 2 * _START_CLEARANCE_M and "start_height_m" not in self._stated:
            raise InputError(
                "its hips are not above its feet; set stance or upright_quat in a robot.yaml"
            )
        self._infer("start_height_m", height_m, origin)
        for key, (value, how) in landmarks.find(posed, self._feet, self._spec).items():
            self._infer(f"landmarks.{key}", value, how)

    def _limits(self) -> None:
        low, high = transmissions.torque_ranges(self._model).T
        if (is_one_way := (low < high) & ((low >= 0) | (high <= 0))).any():
            joint = int(is_one_way.argmax())
            raise InputError(
                f"the motor of {self._names[joint]} acts in one direction only ({low[joint]:g} to "
                f"{high[joint]:g} N·m), and Surefoot's act in both; widen its range"
            )
        torques = transmissions.torque_limits(self._model)
        of_motors = torques[~transmissions.passive_joints(self._model)]
        how, has_none = _span(of_motors, "N·m"), not np.isfinite(of_motors).any()
        self._torque_limit = self._per_joint("torque_limit", torques, how, is_guess=has_none)
        if self._provisional.urdf:
            speeds = urdf_speed_limits(self._path)
            values = np.array([speeds.get(name, np.inf) for name in self._names])
            if np.isfinite(values).any():
                self._per_joint("speed_limit", values, _span(values, "rad/s"))
                return
        if self._facts and self._facts.speed_limit and "speed_limit" not in self._stated:
            self.inferred["speed_limit"] = Origin(text=f"those of the {self._facts.title}")

    def _armature(self) -> np.ndarray:
        """A URDF cannot state the inertia of a motor's rotor, and light links shake without it."""
        if not self._provisional.urdf:
            return self._model.dof_armature[6:]
        usual = float(f"{_ARMATURE_KG_M2 * min(1, self._model.body_subtreemass[1] / 10):.1g}")
        values = self._of_relative("armature")
        if self._relative and np.isfinite(values).any():
            how = f"that of the built-in {self._relative.name}, since a URDF has none"
        else:
            how = f"{usual} kg·m², a usual value, since a URDF has none"
        has_rotor = ~transmissions.passive_joints(self._model)
        return self._per_joint("armature", np.nan_to_num(values, nan=usual) * has_rotor, how)

    def _holding_gains(self, posed: Posed, armature: np.ndarray) -> None:
        model = self._model
        gains = transmissions.servo_gains(model)
        how = "those of the model's position actuators"
        if np.isnan(gains).all():
            gains = np.array([self._of_relative("kp"), self._of_relative("kd")])
            how = f"those of the built-in {self._relative and self._relative.name}"
        if is_guess := bool(np.isnan(gains).all()):
            how = "guessed from its weight and torque limits"
        leg_m = max(map(posed.leg_length_m, legs_of(model, self._feet)))
        weight_moment = model.body_subtreemass[1] * _GRAVITY_M_S2 * leg_m
        # The inertia that a joint moves bounds the gains that are stable at a step of 5 ms.
        inertia = 1 / model.dof_invweight0[6:] + armature - model.dof_armature[6:]
        kp = np.minimum(np.minimum(3 * self._torque_limit, weight_moment), 20_000 * inertia)
        guess = np.array([kp, np.minimum(kp / 30, 150 * inertia)])
        guess = np.array([[float(f"{value:.2g}") for value in row] for row in guess])
        gains = np.where(np.isnan(gains), guess, gains)
        if (passive := transmissions.passive_joints(model)).any():
            names = [self._names[joint] for joint in np.flatnonzero(passive)]
            self._infer("passive_joints", names, f"{some_of(names)}, which no actuator drives")
        self._per_joint("kp", gains[0], how, is_guess=is_guess)
        self._per_joint("kd", gains[1], how, is_guess=is_guess)

    def _self_collision(self, posed: Posed) -> None:
        """A URDF's shapes overlap at its joints, since its usual simulators ignore such pairs."""
        if not self._provisional.urdf or "self_collision" in self._stated:
            return
        self._infer("self_collision", "legs", "only the lower legs collide with each other")
        self._compile()
        data = Posed(self._model, posed.data.qpos[7:]).data
        mujoco.mj_collision(self._model, data)
        if data.ncon:
            self._infer("self_collision", "none", "off, since its legs overlap in the stance")


def start_height(standing_m: float) -> tuple[float, Origin]:
    """The `start_height_m` of a robot that stands this high, and its origin."""
    height_m = round(standing_m + _START_CLEARANCE_M, 3)
    return height_m, Origin(text=f"{height_m}, with the feet just above the floor")


def _span(limits: np.ndarray, unit: str) -> str:
    if not len(stated := limits[np.isfinite(limits)]):
        return "none, since the model states none"
    span = " to ".join(dict.fromkeys(f"{value:g}" for value in (stated.min(), stated.max())))
    missing = len(limits) - len(stated)
    return f"{span} {unit}, from the model" + (f"; none for {missing} joints" if missing else "")
