"""From a robot's files to the `MjSpec` that is simulated, and the one that is drawn."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from ...files.errors import InputError, error_context, unknown_name
from .arms import assemble, body_named
from .ball_joints import join_base_joints, split_ball_joints
from .floor_contact import PAIRED_BIT, FloorContact
from .joints import foot_indices, match_names
from .meshes import drawable_mesh, keep_geoms, readable_mesh
from .model_files import parse_mjcf, parse_urdf, remove_empty_shapes
from .schema import RobotFile
from .transmissions import move_rotors_to_joints
from .up_axis import Y_UP_REFQUAT, is_y_up

PathOf = Callable[[str], Path]
"""Finds one of a robot's files by the name that its `RobotFile` uses."""

FOOT_SPHERE_RADIUS_M = 0.02
_COLLISION_GROUP = 3
_NOT_DRAWN = -99  # A group that marks geoms to delete.
_FLOOR_BIT = 1
_GREY = (0.62, 0.64, 0.68, 1)
_STICK_RADIUS_M = 0.01
_NEEDS_NO_VOLUME = mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL


def collides(geom: Any) -> bool:
    """Whether a geom takes part in contacts, as opposed to being only drawn."""
    return bool(geom.contype or geom.conaffinity)


def parse_model(path: Path, *, is_urdf: bool) -> Any:
    """The spec of a model file, with a name for every mesh and with hinges for its ball joints."""
    spec = parse_urdf(path) if is_urdf else parse_mjcf(path)
    for mesh in spec.meshes:
        mesh.name = mesh.name or Path(mesh.file).stem
    join_base_joints(spec)
    split_ball_joints(spec)
    return spec


def floor_contact(file: RobotFile, path_of: PathOf) -> FloorContact:
    """Returns the floor that the robot walks on, and its pairs."""
    if file.urdf:
        return FloorContact(None, [])
    return _floor_contact(parse_mjcf(path_of(file.model_file)), file)


def _floor_contact(spec: Any, file: RobotFile) -> FloorContact:
    if file.root:
        name_bodies(spec)
    root = (file.root and spec.body(file.root)) or spec.worldbody.first_body()
    contact = FloorContact.of(spec, root)
    return contact if file.ground_contact == "model" else contact._replace(floor=None)


def physical_spec(file: RobotFile, path_of: PathOf) -> Any:
    """The robot without anything that is only drawn, which compiles in milliseconds."""
    spec = _robot_spec(file, path_of)
    paired = {name for pair in spec.pairs for name in (pair.geomname1, pair.geomname2)}
    by_shapes = spec.compiler.inertiafromgeom == mujoco.mjtInertiaFromGeom.mjINERTIAFROMGEOM_TRUE
    for body in spec.bodies:  # MuJoCo then ignores the stated inertia of a body that has shapes.
        body.explicitinertial &= not (by_shapes and any(map(_has_mass, body.geoms)))
    missing = set(file.missing_meshes)
    for geom in spec.geoms:
        if not (file.mass_from_shapes or geom.mass > 0):
            geom.density = 0
    lost = {geom.name for geom in spec.geoms if geom.meshname in missing}
    for pair in [pair for pair in spec.pairs if lost & {pair.geomname1, pair.geomname2}]:
        spec.delete(pair)

    def is_needed(geom: Any) -> bool:
        matters = collides(geom) or _weighs(geom) or geom.name in paired or geom.fluid_ellipsoid
        return matters and geom.meshname not in missing

    keep_geoms(spec, is_needed)
    weighing = {geom.meshname for geom in spec.geoms if _weighs(geom)}
    for mesh in spec.meshes:
        if mesh.name in file.mesh_files:
            mesh.file = str(readable_mesh(Path(mesh.file)))
            if file.urdf and mesh.name not in weighing:
                mesh.inertia = _NEEDS_NO_VOLUME
    return spec


def _weighs(geom: Any) -> bool:
    return not geom.parent.explicitinertial and _has_mass(geom)


def _has_mass(geom: Any) -> bool:
    return geom.density > 0 or geom.mass > 0


def visual_spec(file: RobotFile, path_of: PathOf) -> Any:
    """The robot as it is drawn. A body whose mesh is missing shows its collision shapes."""
    spec = _robot_spec(file, path_of)
    for element in [*spec.pairs, *spec.actuators]:
        spec.delete(element)
    missing, folder = set(file.missing_meshes), path_of(file.model_file).parent
    for mesh in spec.meshes:
        if mesh.name in file.mesh_files:
            try:
                mesh.file = str(drawable_mesh(Path(mesh.file)))
            except (InputError, FileNotFoundError):  # A built-in robot's meshes are optional.
                missing.add(mesh.name)
            mesh.inertia = _NEEDS_NO_VOLUME
        elif mesh.file and not (folder / spec.meshdir / mesh.file).is_file():
            missing.add(mesh.name)
    has_looks: dict[str, bool] = {}
    for body in spec.bodies[1:]:
        visuals = list(filter(_is_visual, body.geoms))
        has_looks[body.name] = bool(visuals) and not any(g.meshname in missing for g in visuals)
        if file.urdf and not (visuals or body.joints):
            # A link with only collision shapes is drawn by the link that it is fixed to.
            has_looks[body.name] = has_looks.get(body.parent.name, False)
        is_broken = not body.geoms or any(geom.meshname in missing for geom in body.geoms)
        for geom in body.geoms:
            if geom.meshname in missing or (has_looks[body.name] and not _is_visual(geom)):
                geom.group = _NOT_DRAWN
            elif not _is_visual(geom) and (geom.group > 2 or geom.rgba[3] < 1):
                geom.material, geom.rgba = "", _GREY
        if file.root and is_broken and not has_looks[body.name]:
            _draw_as_sticks(body)
    keep_geoms(spec, lambda geom: geom.group != _NOT_DRAWN, with_materials=True)
    return spec


def _is_visual(geom: Any) -> bool:
    return not collides(geom) and geom.group <= 2


def _draw_as_sticks(body: Any) -> None:
    """Joins a body to its jointed children, so that a robot without meshes is seen in one piece."""
    for child in body.bodies:
        if child.joints and child.frame is None and np.linalg.norm(child.pos) > _STICK_RADIUS_M:
            body.add_geom(
                type=mujoco.mjtGeom.mjGEOM_CAPSULE,
                fromto=(0, 0, 0, *child.pos),
                size=(_STICK_RADIUS_M, 0, 0),
                rgba=_GREY,
                contype=0,
                conaffinity=0,
                density=0,
            )


def _robot_spec(file: RobotFile, path_of: PathOf) -> Any:
    """The model without its scenery, and with the changes that the robot's file asks for."""
    path = path_of(file.model_file)
    spec = parse_model(path, is_urdf=bool(file.urdf))
    for mesh in spec.meshes:
        if found := file.mesh_files.get(mesh.name):
            mesh.file = str(mesh_path := path_of(found).absolute())
            if file.obeys_up_axis and is_y_up(mesh_path):
                mesh.refquat = Y_UP_REFQUAT
    if file.urdf:
        repair_inertias(spec)
        remove_empty_shapes(spec)
    if arm := file.arm:
        assemble(spec, arm, _gripper(path_of(arm.gripper_mjcf)) if arm.gripper_mjcf else None)
    contact = _floor_contact(spec, file)
    _remove_scenery(spec, contact)
    move_rotors_to_joints(spec)
    _apply_damper_flag(spec)
    _remove_missing_textures(spec, path.parent)
    if file.root:
        name_bodies(spec)
        with error_context("root"):
            _keep_only(spec, body_named(spec, file.root))
    if file.upright_quat:
        quat = np.array(file.upright_quat) / np.linalg.norm(file.upright_quat)
        _turn(spec.worldbody.first_body(), quat)
    with error_context("welded_joints"):
        joints = list(spec.joints)
        for index in set(match_names(file.welded_joints, [joint.name for joint in joints])):
            spec.delete(joints[index])
    for name, position_m in file.body_positions_m.items():
        body_named(spec, name).pos = position_m
    _edit_meshes(spec, file)
    for pattern, condim in file.condim.items():
        with error_context("condim"):
            bodies = match_names([pattern], [body.name for body in spec.bodies], "body")
        for geom in [geom for body in bodies for geom in spec.bodies[body].geoms]:
            geom.condim = condim
    if file.solid_feet or file.self_collision != "model":
        bodies = list(spec.bodies)
        with error_context("landmarks"):
            indices = foot_indices(file.landmarks.feet, [body.name for body in bodies])
        feet = [bodies[index] for index in indices]
        if file.solid_feet:
            for foot in feet:
                _make_solid(foot, set(file.missing_meshes), contact)
        if file.self_collision != "model":
            _limit_self_collision(spec, feet if file.self_collision == "legs" else [])
    return spec


def _inertia_matrix(body: Any) -> np.ndarray:
    xx, yy, zz, xy, xz, yz = body.fullinertia
    return np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])


def repair_inertias(spec: Any) -> list[Any]:
    """Gives a ball's inertia to each link whose own is impossible, and returns those links."""
    repaired = []
    for body in spec.bodies[1:]:
        if np.isfinite(body.fullinertia).all():
            least, middle, most = moments = np.linalg.eigvalsh(_inertia_matrix(body))
            if least <= 0 or least + middle < 0.999 * most:
                body.fullinertia = np.repeat([max(np.abs(moments).mean(), 1e-9), 0], 3)
                repaired.append(body)
    return repaired


def _gripper(path: Path) -> Any:
    gripper = parse_mjcf(path)
    for mesh in gripper.meshes:  # Or they would be looked for beside the arm's file.
        mesh.file = mesh.file and str(path.absolute().parent / gripper.meshdir / mesh.file)
    return gripper


def _apply_damper_flag(spec: Any) -> None:
    """Sets to 0 the damping that a flag has switched off, so that a trainer's still acts."""
    if spec.option.disableflags & (flag := int(mujoco.mjtDisableBit.mjDSBL_DAMPER)):
        spec.option.disableflags &= ~flag
        for element in [*spec.joints, *spec.tendons]:
            element.damping = np.zeros(3)


def _remove_scenery(spec: Any, contact: FloorContact) -> None:
    """The floor and its pairs come back with the terrain, when a world is built."""
    for name, _ in contact.pairs:
        spec.geom(name).contype |= PAIRED_BIT
    parts = {geom.name for body in spec.bodies[1:] for geom in body.geoms}
    for pair in [pair for pair in spec.pairs if not {pair.geomname1, pair.geomname2} <= parts]:
        spec.delete(pair)
    for element in [*spec.sensors, *spec.keys, *spec.lights, *spec.worldbody.geoms]:
        spec.delete(element)
    used = {geom.hfieldname for geom in spec.geoms}
    for height_field in [field for field in spec.hfields if field.name not in used]:
        spec.delete(height_field)


def _remove_missing_textures(spec: Any, folder: Path) -> None:
    for texture in list(spec.textures):
        if texture.file and not (folder / spec.texturedir / texture.file).is_file():
            remove_texture(spec, texture)


def remove_texture(spec: Any, texture: Any) -> None:
    """Takes a texture out of a model, and out of the materials that use it."""
    name = texture.name or Path(texture.file).stem
    for material in spec.materials:
        material.textures = ["" if used == name else used for used in material.textures]
    spec.delete(texture)


def name_bodies(spec: Any) -> None:
    """Names each body that has no name by its number, so that it can be a foot or be pushed."""
    for number, body in enumerate(spec.bodies):
        body.name = body.name or f"body_{number}"


def _keep_only(spec: Any, root: Any) -> None:
    """Makes `root` the only top body, with a free joint."""
    if root.parent != spec.worldbody:
        raise InputError(f"{root.name} is not a child of the world")
    # Cameras go too, since one may be aimed at a body that goes.
    for element in [*spec.cameras, *(body for body in spec.worldbody.bodies if body != root)]:
        spec.delete(element)
    if not root.joints:
        # A URDF may hang its floating joint from an empty link, where MuJoCo allows none.
        for joint in [j for j in spec.joints if j.type == mujoco.mjtJoint.mjJNT_FREE]:
            spec.delete(joint)
        root.add_freejoint()


def _turn(base: Any, quat: np.ndarray) -> None:
    """Turns everything that the base holds, and so the whole robot, within the base's frame."""
    contents = [*base.bodies, *base.geoms, *base.sites, *base.frames]
    frame = base.add_frame(quat=quat)
    for element in contents:
        if element.frame is None:
            element.set_frame(frame)
    rotation = np.empty((3, 3))
    mujoco.mju_quat2Mat(rotation.ravel(), quat)
    if not base.explicitinertial:
        return
    base.ipos = rotation @ base.ipos
    if np.isnan(base.fullinertia[0]):
        mujoco.mju_mulQuat(base.iquat, quat, base.iquat.copy())
    else:
        inertia = rotation @ _inertia_matrix(base) @ rotation.T
        base.fullinertia = inertia[[0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]]


def _edit_meshes(spec: Any, file: RobotFile) -> None:
    for name, edit in file.mesh_edits.items():
        if spec.mesh(name) is None:
            raise unknown_name("mesh", name, [mesh.name for mesh in spec.meshes])
        if edit.replace_with and edit.replace_with != file.mesh_files.get(name):
            spec.mesh(name).file = edit.replace_with
        for geom in [geom for geom in spec.geoms if geom.meshname == name]:
            if edit.position_m is not None:
                geom.pos = edit.position_m
            if edit.collides:
                geom.parent.add_geom(type=geom.type, meshname=name, pos=geom.pos, density=0)


def _make_solid(foot: Any, missing_meshes: set[str], contact: FloorContact) -> None:
    """Lets the foot's own shapes meet the floor, or gives it a sphere if it has none."""
    geoms = [geom for geom in foot.geoms if geom.meshname not in missing_meshes]
    if any(contact.meets(geom.contype, geom.conaffinity) for geom in geoms):
        return
    if not geoms:
        geoms = [foot.add_geom(size=(FOOT_SPHERE_RADIUS_M, 0, 0), density=0, contype=0)]
    for geom in [geom for geom in geoms if geom.group >= _COLLISION_GROUP] or geoms:
        geom.conaffinity |= contact.settings["contype"] or _FLOOR_BIT


def _limit_self_collision(spec: Any, feet: list[Any]) -> None:
    """Leaves only the floor to collide with, and for the lower part of a leg the other legs."""
    solid = [geom for geom in spec.geoms if collides(geom)]
    for geom in solid:
        geom.contype, geom.conaffinity = 0, _FLOOR_BIT
    bits = [2 << leg for leg in range(len(feet))]
    for foot, bit in zip(feet, bits, strict=True):
        jointed, body = [], foot
        while body.parent != spec.worldbody:
            if body.joints:
                jointed.append(body)
            body = body.parent
        # The upper half is left out, since hips are built close together and their hulls overlap.
        lower_leg = jointed[(len(jointed) - 1) // 2] if jointed else foot
        for geom in filter(collides, lower_leg.find_all("geom")):
            geom.contype, geom.conaffinity = bit, _FLOOR_BIT | (sum(bits) - bit)
