"""A robot is data: an MJCF, and a YAML file for what an MJCF does not say."""

import contextlib
import xml.etree.ElementTree as ElementTree
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

import mujoco
import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from ...files import assets
from ...files.documents import Schema, Vector3, read_yaml, validate, with_overrides
from ...files.errors import InputError, UnavailableError, error_context, unknown_name
from ...files.hashes import digest_of
from ...files.user_files import UserFiles
from .arms import Arm, assemble
from .joints import PerJoint, match_names, per_joint_values

BUILT_IN = Path(__file__).parent / "builtin"
HUMANOID_HEIGHT_M = 0.6


class Point(Schema):
    body: str
    position_m: Vector3
    """In the body's frame."""


class Landmarks(Schema):
    feet: list[str] = Field(default=[], max_length=8)
    base: str | None = None
    """Where a push on the pelvis lands. Default: the body with the free joint."""
    chest: str | None = None
    left_shoulder: str | None = None
    right_shoulder: str | None = None
    imu_position_m: Vector3 = (0, 0, 0)
    """In the base's frame."""
    head_camera: Point | None = None
    """It looks along its body's x axis."""
    markers: dict[str, Point] = {}
    """Points that motion tracking treats as bodies."""


class MeshEdit(Schema):
    """A change to every geom that draws one mesh."""

    position_m: Vector3 | None = None
    collides: bool = False
    replace_with: str | None = None
    """Another file to read the mesh from."""


class RobotFile(Schema):
    format: Literal[1] = 1
    name: str
    title: str = ""
    family: str | None = None
    """Robots of one family run the same policies. Default: the name."""
    licence: str = ""
    mjcf: str
    downloads: list[assets.Download] = []
    arm: Arm | None = None
    start_height_m: NonNegativeFloat = 0
    stance: PerJoint = 0.0
    kp: PerJoint
    kd: PerJoint
    kd_limit: PositiveFloat | None = None
    armature: PerJoint | None = None
    damping: PerJoint | None = None
    friction_loss: PerJoint | None = None
    torque_limit: PerJoint | None = None
    landmarks: Landmarks = Landmarks()
    motor_order: list[str] | None = None
    """The joints as the maker's SDK numbers them. Unitree's deploy files refer to this."""
    mesh_edits: dict[str, MeshEdit] = {}
    body_positions_m: dict[str, Vector3] = {}
    """Bodies to move, each within its parent's frame."""
    punch_reach_m: dict[str, PositiveFloat] = {}
    """The bodies that the tour punches, in order. Default: worked out from the model."""

    @model_validator(mode="after")
    def _stands_or_is_an_arm(self) -> Self:
        if not (self.arm or (self.start_height_m and self.landmarks.feet)):
            missing = "landmarks.feet" if self.start_height_m else "start_height_m"
            raise ValueError(f"{missing} is required, unless the robot is an arm")
        return self


class RobotSource(Schema):
    """All that is needed to load the same robot again."""

    file: RobotFile
    own: UserFiles | None = None

    @property
    def family(self) -> str:
        return (self.file.family or self.file.name).lower()

    @cached_property
    def digest(self) -> str:
        return digest_of(
            [self.file.model_dump(exclude_defaults=True), self.own and self.own.hashes]
        )


def robot_names() -> list[str]:
    return sorted(path.stem for path in BUILT_IN.glob("*.yaml"))


def default_robot_of(family: str) -> str:
    """The name of the robot that stands for a family."""
    return "franka" if family == "arm" else family


def find_robot(word: str | Path) -> RobotSource:
    """A built-in robot by name, or the user's own by the path of its YAML file."""
    built_in = str(word).lower() in robot_names()
    path = BUILT_IN / f"{str(word).lower()}.yaml" if built_in else Path(word)
    if path.is_dir():
        path /= "robot.yaml"
    if not path.is_file():
        raise unknown_name("robot", str(word), [*robot_names(), "or the path of a robot.yaml"])
    if path.suffix.lower() == ".xml":
        raise InputError(f"{path} is an MJCF; name it in a robot.yaml (see docs/robots.md)")
    document = read_yaml(path)
    with error_context(path):
        if (parent := document.pop("extends", None)) is not None:
            if parent not in robot_names():
                raise unknown_name("robot to extend", str(parent), robot_names())
            inherited = find_robot(parent)
            base = inherited.file.model_dump(exclude_defaults=True) | {"family": inherited.family}
            if "mjcf" in document:
                base.pop("downloads")
            document = with_overrides(base, document)
        file = validate(RobotFile, document)
        if file.downloads:
            return RobotSource(file=file)
        mjcf = path.parent / file.mjcf
        gripper = file.arm and file.arm.gripper_mjcf and path.parent / file.arm.gripper_mjcf
        own = UserFiles.of([*_files_of(mjcf), *(_files_of(gripper) if gripper else [])])
        names: dict[str, Any] = {"mjcf": own.name_of(mjcf)}
        if file.arm and gripper:
            names["arm"] = file.arm.model_copy(update={"gripper_mjcf": own.name_of(gripper)})
        return RobotSource(file=file.model_copy(update=names), own=own)


def _parse(mjcf: Path) -> Any:
    if not mjcf.is_file():
        raise InputError(f"mjcf: there is no file {mjcf}")
    try:
        return mujoco.MjSpec.from_file(str(mjcf))
    except ValueError as error:
        raise InputError(f"{mjcf}: {' '.join(str(error).split())}") from None


def compile_spec(spec: Any) -> Any:
    try:
        return spec.compile()
    except ValueError as error:
        raise InputError(f"MuJoCo refuses the model: {' '.join(str(error).split())}") from None


def _files_of(mjcf: Path) -> list[Path]:
    spec = _parse(mjcf)
    files = [mjcf]
    for xml in files:  # Grows as includes are found.
        for include in ElementTree.parse(xml).iter("include"):
            options = [folder / include.attrib["file"] for folder in (mjcf.parent, xml.parent)]
            files.append(next(path for path in options if path.is_file()))
    files += [mjcf.parent / spec.meshdir / mesh.file for mesh in spec.meshes]
    files += [mjcf.parent / spec.texturedir / texture.file for texture in spec.textures]
    return [path for path in files if path.is_file()]


def collides(geom: Any) -> bool:
    return bool(geom.contype or geom.conaffinity)


def drop_unused_meshes(spec: Any) -> None:
    used = {geom.meshname for geom in spec.geoms}
    for mesh in list(spec.meshes):
        if mesh.name not in used:
            spec.delete(mesh)


class Robot:
    """A loaded robot. Every per-joint array follows `joint_names`, the MJCF's order."""

    def __init__(self, source: RobotSource, store: Path | None = None) -> None:
        self.source, self.store = source, store
        self.file = file = source.file
        self.name = file.name
        with error_context(f"robot {file.name}"):
            self._folder = source.own.locate(store) if source.own else assets.fetch(file.downloads)
            self.model = model = compile_spec(self.physical_spec())
            kinds = mujoco.mjtJoint
            movable = np.isin(model.jnt_type[1:], [int(kinds.mjJNT_HINGE), int(kinds.mjJNT_SLIDE)])
            if model.njnt < 2 or model.jnt_type[0] != kinds.mjJNT_FREE or not movable.all():
                raise InputError("the MJCF needs one free joint, followed by hinges or slides")
            self.joint_names = [model.joint(i).name for i in range(1, model.njnt)]
            self.body_names = [model.body(i).name for i in range(model.nbody)]
            self.frame_names = [*self.body_names, *file.landmarks.markers]
            if not all(self.joint_names):
                raise InputError("every hinge in the MJCF needs a name")
            self.base = int(model.jnt_bodyid[0])
            self.joint_range = np.where(
                model.jnt_limited[1:, None], model.jnt_range[1:], [-np.inf, np.inf]
            )
            unset = np.full(len(self.joint_names), np.nan)
            self.stance = self._per_joint("stance", np.zeros_like(unset))
            self.kp = self._per_joint("kp", unset)
            self.kd = self._per_joint("kd", unset)
            self.armature = self._per_joint("armature", model.dof_armature[6:])
            self.damping = self._per_joint("damping", model.dof_damping[6:])
            self.friction_loss = self._per_joint("friction_loss", model.dof_frictionloss[6:])
            self.torque_limit = self._per_joint("torque_limit", self._mjcf_torque_limits())
            with error_context("landmarks"):
                self.feet = match_names(file.landmarks.feet, self.body_names, "body")
                self.landmarks = self._landmark_bodies()
            self.fingers = match_names(file.arm.fingers if file.arm else (), self.joint_names)

    @cached_property
    def size_ratio(self) -> float:
        """Scales the protocols' fall heights, which were chosen for humanoids, to small robots."""
        return min(1.0, self.file.start_height_m / HUMANOID_HEIGHT_M)

    @cached_property
    def joints_by_depth(self) -> list[int]:
        """Breadth first, as Isaac Lab orders them."""
        model = self.model

        def depth(joint: int) -> int:
            body, steps = model.jnt_bodyid[joint + 1], 0
            while body:
                body, steps = model.body_parentid[body], steps + model.body_jntnum[body]
            return steps

        return sorted(range(len(self.joint_names)), key=depth)

    def body_id(self, name: str) -> int:
        if name not in self.body_names[1:]:
            raise unknown_name("body", name, self.body_names[1:])
        return self.body_names.index(name)

    def frame_id(self, name: str) -> int:
        if name not in self.frame_names[1:]:
            raise unknown_name("body", name, self.frame_names[1:])
        return self.frame_names.index(name)

    def physical_spec(self) -> Any:
        """The robot without anything that is only drawn, which compiles in milliseconds."""
        spec = self._spec()
        paired = {name for pair in spec.pairs for name in (pair.geomname1, pair.geomname2)}
        for geom in list(spec.geoms):
            weighs = not geom.parent.explicitinertial and (geom.density > 0 or geom.mass > 0)
            if not (collides(geom) or weighs or geom.name in paired):
                spec.delete(geom)
        drop_unused_meshes(spec)
        return spec

    def visual_spec(self) -> Any:
        """The robot with its looks. A body whose mesh is missing shows its collision shapes."""
        if self.file.downloads:
            with contextlib.suppress(UnavailableError):
                assets.fetch(self.file.downloads, optional=True)
        spec = self._spec()
        for element in [*spec.pairs, *spec.actuators]:
            spec.delete(element)
        folder = (self._folder / self.file.mjcf).parent / spec.meshdir
        missing = {m.name for m in spec.meshes if m.file and not (folder / m.file).is_file()}
        for body in spec.bodies[1:]:
            lost = [geom for geom in body.geoms if geom.meshname in missing]
            looks = [geom for geom in body.geoms if not collides(geom) and geom.group <= 2]
            for geom in list(body.geoms):
                if geom in lost or (geom not in looks and looks and not lost):
                    spec.delete(geom)
                elif geom not in looks and (geom.group > 2 or geom.rgba[3] < 1):
                    geom.material, geom.rgba = "", (0.62, 0.64, 0.68, 1)
        drop_unused_meshes(spec)
        return spec

    def _spec(self) -> Any:
        """The MJCF without its scenery: Surefoot brings the floor, lights and sensors."""
        spec = _parse(self._folder / self.file.mjcf)
        for mesh in spec.meshes:
            mesh.name = mesh.name or Path(mesh.file).stem
        if arm := self.file.arm:
            assemble(spec, arm, self._gripper(arm.gripper_mjcf) if arm.gripper_mjcf else None)
        floors = {geom.name for geom in spec.worldbody.geoms}
        for pair in list(spec.pairs):
            if floors & {pair.geomname1, pair.geomname2}:
                # Pairs overrule the geoms' friction, so the foot meets our floor as a geom.
                for name in {pair.geomname1, pair.geomname2} - floors:
                    spec.geom(name).contype |= 1
                    spec.geom(name).friction[0] = pair.friction[0]
                spec.delete(pair)
        for element in [*spec.sensors, *spec.keys, *spec.lights, *spec.worldbody.geoms]:
            spec.delete(element)
        for name, position_m in self.file.body_positions_m.items():
            if spec.body(name) is None:
                raise unknown_name("body", name, [body.name for body in spec.bodies])
            spec.body(name).pos = position_m
        for name, edit in self.file.mesh_edits.items():
            if spec.mesh(name) is None:
                raise unknown_name("mesh", name, [mesh.name for mesh in spec.meshes])
            if edit.replace_with:
                spec.mesh(name).file = edit.replace_with
            for geom in [geom for geom in spec.geoms if geom.meshname == name]:
                if edit.position_m is not None:
                    geom.pos = edit.position_m
                if edit.collides:
                    geom.parent.add_geom(type=geom.type, meshname=name, pos=geom.pos, density=0)
        return spec

    def _gripper(self, mjcf: str) -> Any:
        gripper = _parse(path := self._folder / mjcf)
        for mesh in gripper.meshes:  # Or they would be looked for beside the arm's file.
            mesh.file = mesh.file and str(path.absolute().parent / gripper.meshdir / mesh.file)
        return gripper

    def _per_joint(self, field: str, base: np.ndarray) -> np.ndarray:
        with error_context(field):
            value = getattr(self.file, field)
            everyone = np.arange(len(base))
            result = per_joint_values(
                {} if value is None else value, self.joint_names, everyone, base
            )
            if np.isnan(result).any():
                raise InputError(f"no value for {self.joint_names[np.isnan(result).argmax()]}")
            if field != "stance" and (result < 0).any():
                raise InputError("cannot be negative")
            return result

    def _mjcf_torque_limits(self) -> np.ndarray:
        model = self.model
        limits = np.where(model.jnt_actfrclimited, model.jnt_actfrcrange[:, 1], np.inf)
        for i in np.flatnonzero(model.actuator_trntype == mujoco.mjtTrn.mjTRN_JOINT):
            actuator = model.actuator(i)
            caps = [actuator.forcerange[1]] if actuator.forcelimited[0] else []
            if actuator.ctrllimited[0] and actuator.biastype[0] == mujoco.mjtBias.mjBIAS_NONE:
                caps.append(actuator.ctrlrange[1] * actuator.gainprm[0])
            cap = min(caps, default=np.inf) * abs(actuator.gear.flat[0])
            limits[actuator.trnid[0]] = min(limits[actuator.trnid[0]], cap)
        return limits[1:]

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


_loaded: dict[str, Robot] = {}


def load_robot(source: RobotSource, store: Path | None = None) -> Robot:
    """Robots never change once loaded, so a process loads each only once."""
    if source.digest not in _loaded:
        _loaded[source.digest] = Robot(source, store)
    return _loaded[source.digest]
