"""From the word after `--robot` to a `RobotSource`."""

import difflib
import os
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from ...files.documents import read_yaml, validate, with_overrides
from ...files.errors import InputError, UnavailableError, error_context, unknown_name
from ...files.user_files import UserFiles
from . import menagerie
from .inference import Inference, some_of
from .meshes import find_mesh
from .model_files import included_files, model_format, model_in, tags_of
from .robot import load_robot
from .schema import RobotFile, RobotSource
from .specs import collides, parse_model

BUILT_IN = Path(__file__).parent / "builtin"
_YAML_SUFFIXES = (".yaml", ".yml")
# Users had folders of these names before the robots were built in, and those still come first.
_FOLDER_COMES_FIRST = ("go1", "go2", "h1", "h1_19dof", "g1_23dof")


def robot_names() -> list[str]:
    """The names of the built-in robots."""
    return sorted(path.stem for path in BUILT_IN.glob("*.yaml"))


def default_robot_of(family: str) -> str:
    """The name of the robot that stands for a family."""
    return "franka" if family == "arm" else family


@cache
def built_in_robot(name: str) -> RobotSource:
    """A built-in robot by its name. Nothing is downloaded until it is loaded."""
    if name not in robot_names():
        raise unknown_name("robot", name, robot_names())
    return _from_yaml(BUILT_IN / f"{name}.yaml")


def find_robot(word: str | Path) -> RobotSource:
    """The robot that a word names.

    That is a built-in robot, a `robot.yaml`, an MJCF or URDF, a folder that holds one of those, or
    a robot of MuJoCo Menagerie. What a model's file does not say is inferred.
    """
    name, path = str(word).lower(), Path(word).expanduser()
    if name in robot_names():
        if not (name in _FOLDER_COMES_FIRST and (path / "robot.yaml").is_file()):
            return built_in_robot(name)
        warning = f"using {path / 'robot.yaml'}, and not the built-in {name}"
        source = _from_yaml(path / "robot.yaml")
        return source.model_copy(update={"warnings": [warning, *source.warnings]})
    if not os.path.lexists(path) or not str(word):
        if name not in menagerie.names():
            raise _no_such_robot(str(word))
        path = menagerie.model_of(name)
    if path.is_dir():
        path = path / "robot.yaml" if (path / "robot.yaml").is_file() else model_in(path)
    if path.suffix.lower() in _YAML_SUFFIXES or _is_yaml_by_another_name(path):
        return _from_yaml(path)
    key = model_format(path)
    with error_context(path):
        return _inferred({key: path.name}, path.parent)


def _no_such_robot(word: str) -> InputError:
    if Path(word).suffix or len(Path(word).parts) > 1:
        return InputError(f"there is no file or folder {word}")
    if close := difflib.get_close_matches(word.lower(), menagerie.names(legged=True), 1, 0.85):
        return unknown_name("robot", word, close)
    others = ["a Menagerie name", "or the path of an MJCF, URDF or robot.yaml"]
    return unknown_name("robot", word, [*robot_names(), *others])


def _is_yaml_by_another_name(path: Path) -> bool:
    try:
        return path.suffix.lower() in ("", ".json", ".txt") and "name" in read_yaml(path)
    except InputError:
        return False


def _from_yaml(path: Path) -> RobotSource:
    document = read_yaml(path)
    with error_context(path):
        if (parent := document.pop("extends", None)) is not None:
            if parent not in robot_names():
                raise unknown_name("robot to extend", str(parent), robot_names())
            inherited = built_in_robot(parent)
            base = inherited.file.model_dump(exclude_defaults=True) | {"family": inherited.family}
            if document.keys() & {"mjcf", "urdf"}:
                del base["downloads"], base["mjcf"]
            document = with_overrides(base, document)
        if document.get("downloads"):
            source = RobotSource(file=validate(RobotFile, document))
            if path.parent != BUILT_IN:
                # A mistake is reported under this file's name, and not later under a policy's.
                with suppress(UnavailableError):
                    load_robot(source)
            return source
        if _is_complete(document):
            source = _as_stated(validate(RobotFile, document), path.parent)
            if source.file.arm or _loads(source):
                return source
        if document.keys() >= {"mjcf", "urdf"}:
            raise InputError("give either mjcf or urdf")
        name = document.pop("mjcf", None) or document.pop("urdf", None)
        if name is None:
            raise InputError("mjcf or urdf is required: the name of the model's file")
        if not (model := path.parent / str(name)).is_file():
            raise InputError(f"there is no file {model}")
        return _inferred(document | {model_format(model): str(name)}, path.parent)


def _is_complete(document: dict[str, Any]) -> bool:
    """Whether a file states all that is required, so that it is taken with nothing inferred."""
    marks = document.get("landmarks")
    stands = "start_height_m" in document and isinstance(marks, dict) and "feet" in marks
    states_all = stands and document.keys() >= {"name", "mjcf", "kp", "kd"}
    return "arm" in document or (states_all and "root" not in document)


def _loads(source: RobotSource) -> bool:
    """Even a complete file may need help: a mesh is elsewhere, or its `mjcf` is a URDF."""
    try:
        load_robot(source)
    except InputError:
        return False
    return True


def _as_stated(file: RobotFile, folder: Path) -> RobotSource:
    """The robot exactly as its file describes it."""
    if (mjcf := folder / file.mjcf).is_file():
        model_format(mjcf)  # Refuses a xacro or any other file by what it is.
    gripper = file.arm and file.arm.gripper_mjcf and folder / file.arm.gripper_mjcf
    paths = [*_files_of(mjcf), *(_files_of(gripper) if gripper else [])]
    own = UserFiles.of([path for path in paths if path.is_file()])
    names: dict[str, Any] = {"mjcf": own.name_of(mjcf)}
    if file.arm and gripper:
        names["arm"] = file.arm.model_copy(update={"gripper_mjcf": own.name_of(gripper)})
    missing = [path.name for path in paths if not path.is_file()]
    warnings = _mesh_warnings(missing, [])
    return RobotSource(file=file.model_copy(update=names), own=own, warnings=warnings)


def _files_of(mjcf: Path) -> list[Path]:
    """The files that an MJCF names, whether they are there or not."""
    spec = parse_model(mjcf, is_urdf=False)
    meshes = [mjcf.parent / spec.meshdir / mesh.file for mesh in spec.meshes if mesh.file]
    return [*included_files(mjcf), *meshes, *_textures_of(spec, mjcf)]


def _textures_of(spec: Any, model: Path) -> list[Path]:
    return [model.parent / spec.texturedir / item.file for item in spec.textures if item.file]


def _inferred(stated: dict[str, Any], folder: Path) -> RobotSource:
    key = "urdf" if "urdf" in stated else "mjcf"
    model = folder / stated[key]
    spec = parse_model(model, is_urdf=key == "urdf")
    compilers = [tag.attributes for tag in tags_of(model) if tag.name == "compiler"]
    meshdir = spec.meshdir or "".join(compiler.get("meshdir", "") for compiler in compilers[:1])
    used = {geom.meshname for geom in spec.geoms}
    meshes = [mesh for mesh in spec.meshes if mesh.file and mesh.name in used]
    places = {mesh.name: find_mesh(mesh.file, model, meshdir) for mesh in meshes}
    found = {name: path for name, path in places.items() if path}
    textures = [path for path in _textures_of(spec, model) if path.is_file()]
    own = UserFiles.of([*included_files(model, ("include", "model")), *found.values(), *textures])
    files = {
        key: own.name_of(model),
        "mesh_files": {name: own.name_of(path) for name, path in found.items()},
        "missing_meshes": [name for name in places if name not in found],
    }
    inference = Inference(stated | files, Path(own.folder), _built_in_file)
    lost = {mesh.name: Path(mesh.file).name for mesh in meshes if mesh.name not in found}
    solid = {geom.meshname for geom in spec.geoms if collides(geom)}
    warnings = _mesh_warnings(
        [file for name, file in lost.items() if name not in solid],
        [file for name, file in lost.items() if name in solid],
    )
    return RobotSource(
        file=inference.file,
        own=own,
        inferred=inference.inferred,
        warnings=warnings + inference.warnings,
    )


def _built_in_file(name: str) -> RobotFile | None:
    return built_in_robot(name).file if name in robot_names() else None


def _mesh_warnings(visual: list[str], solid: list[str]) -> list[str]:
    consequences = {
        "visual meshes were not found ({}), so collision shapes are drawn instead": visual,
        "collision meshes were not found ({}), so those parts touch nothing": solid,
    }
    return [
        text.format(some_of(sorted(set(files)))) for text, files in consequences.items() if files
    ]
