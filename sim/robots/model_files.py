"""Reading MJCF and URDF files, and telling what kind of file a user has named."""

import html
import logging
import math
import os
import re
from dataclasses import dataclass
from functools import lru_cache
from html.parser import HTMLParser
from pathlib import Path
from typing import Any, Literal

import mujoco
import numpy as np

from ...files.errors import InputError
from .xml_text import read_xml, without_dropped_attributes

MODEL_SUFFIXES = (".xml", ".mjcf", ".urdf")

# Without a handler, MuJoCo writes its warnings to MUJOCO_LOG.TXT in the working directory.
mujoco.set_mju_user_warning(logging.getLogger("surefoot.mujoco").info)

_NAMING_ATTRIBUTE = re.compile(
    r"\w*(name|class)|(body|joint|geom|site|link|mesh|material|model)\d?"
)
_INCLUDE = re.compile(r"""(<(?:include|model)\b[^<>]*?\bfile\s*=\s*)(["'])(.*?)\2""")
_MATERIAL = re.compile(r"(?s)<material\b[^<>]*?(?:/>|>.*?</material>)")
_SIZES_OF_SHAPE = {
    mujoco.mjtGeom.mjGEOM_SPHERE: 1,
    mujoco.mjtGeom.mjGEOM_CAPSULE: 2,
    mujoco.mjtGeom.mjGEOM_CYLINDER: 2,
    mujoco.mjtGeom.mjGEOM_BOX: 3,
}
_OTHER_FORMATS = {
    **dict.fromkeys([".usd", ".usda", ".usdc", ".usdz"], "a USD file"),
    **dict.fromkeys([".sdf", ".world"], "an SDFormat file"),
    ".srdf": "an SRDF, which only annotates a URDF",
    ".mjb": "a compiled MuJoCo model",
}
# MuJoCo would drop a URDF's visual shapes and fuse its fixed links. Unfused, they keep their names.
_URDF_COMPILER = (
    '<compiler discardvisual="false" fusestatic="false" strippath="false" balanceinertia="true" '
    'boundmass="1e-6" boundinertia="1e-9"/>'
)


@dataclass(frozen=True)
class Tag:
    """An XML element's opening tag. Its name and its attributes' names are in lower case."""

    name: str
    attributes: dict[str, str]


class _TagReader(HTMLParser):
    """XML parsers refuse files that MuJoCo loads, such as one with `--` inside a comment."""

    def __init__(self) -> None:
        super().__init__()
        self.tags: list[Tag] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.tags.append(Tag(tag, {key: value or "" for key, value in attrs}))


def _text_of(path: Path) -> str:
    """The file's text without its comments."""
    text = read_xml(path)
    # The lines stay, so that MuJoCo's errors give the right line numbers.
    return re.sub(r"(?s)<!--.*?(?:-->|\Z)", lambda found: "\n" * found[0].count("\n"), text)


def tags_of(path: Path) -> list[Tag]:
    """Every opening tag of an XML file, in order."""
    return _tags_in(_text_of(path))


@lru_cache(maxsize=8)
def _tags_in(text: str) -> list[Tag]:
    reader = _TagReader()
    reader.feed(text.replace("<![", "<!"))
    return reader.tags


def model_format(path: Path) -> Literal["mjcf", "urdf"]:
    """Whether a file is an MJCF or a URDF. Any other file is refused, with what to do."""
    if what := _OTHER_FORMATS.get(path.suffix.lower()):
        raise InputError(f"{path} is {what}; give the robot's URDF or MJCF instead")
    tags = tags_of(path)
    if path.suffix.lower() == ".xacro" or any(tag.name.startswith("xacro:") for tag in tags):
        raise InputError(
            f"{path} is a xacro template, not yet a URDF; expand it first: "
            f"xacro {path.name} > robot.urdf (pip install xacro)"
        )
    match tags[0].name if tags else "":
        case "mujoco":
            return "mjcf"
        case "robot":
            return "urdf"
        case "mujocoinclude":
            raise InputError(f"{path} is only a part of an MJCF; give the file that includes it")
    raise InputError(
        f"{path} is neither an MJCF nor a URDF, which are XML that begins with <mujoco> or <robot>"
    )


def model_in(folder: Path) -> Path:
    """The one robot model that a folder holds. An MJCF is taken before a URDF."""
    for depth in ("*", "*/*", "*/*/*"):
        found: dict[str, list[Path]] = {"mujoco": [], "robot": []}
        for path in sorted(folder.glob(depth)):
            if path.suffix.lower() in MODEL_SUFFIXES and path.is_file():
                found.get("".join(tag.name for tag in tags_of(path)[:1]), []).append(path)
        if models := found["mujoco"] or found["robot"]:
            scenes = [path for path in models if path.name == "scene.xml"]
            if len(chosen := scenes or models) == 1:
                return chosen[0]
            names = ", ".join(path.relative_to(folder).as_posix() for path in chosen[:8])
            raise InputError(f"{folder} holds several models ({names}); name one file")
    if template := next(folder.glob("*/*.xacro"), None) or next(folder.glob("*.xacro"), None):
        return template
    raise InputError(f"{folder} holds no robot.yaml, MJCF or URDF")


def included_files(mjcf: Path, tag_names: tuple[str, ...] = ("include",)) -> list[Path]:
    """An MJCF and every XML file that it names in one of these tags, directly or not."""
    files = [mjcf]
    for xml in files:  # Grows as includes are found.
        for tag in tags_of(xml):
            if tag.name in tag_names and (name := tag.attributes.get("file")):
                found = _find_include(name, mjcf, xml)
                if found and not any(map(found.samefile, files)):
                    files.append(found)
    return files


def _find_include(name: str, mjcf: Path, xml: Path) -> Path | None:
    options = [folder / name for folder in (mjcf.parent, xml.parent)]
    return next(filter(Path.is_file, options), None)


def parse_mjcf(path: Path) -> Any:
    """The `MjSpec` of a file as MuJoCo reads it, whatever its encoding and its version of MJCF."""
    if not path.is_file():
        raise InputError(f"mjcf: there is no file {path}")
    path = path.absolute()
    xmls = included_files(path, ("include", "model"))
    texts = {xml: without_dropped_attributes(read_xml(xml)) for xml in xmls}
    is_unchanged = all(text.encode() == xml.read_bytes() for xml, text in texts.items())
    try:
        if is_unchanged and path.suffix in (".xml", ".urdf"):
            return mujoco.MjSpec.from_file(str(path))
        with mujoco.MjVfs() as files:
            for xml, text in texts.items():
                files[_name_in_memory(xml)] = _including_from_memory(text, path, xml).encode()
            return mujoco.MjSpec.from_file(_name_in_memory(path), vfs=files)
    except ValueError as error:
        raise InputError(_why_unreadable(path, error)) from None


def _name_in_memory(xml: Path) -> str:
    """MuJoCo opens a model by no other suffix."""
    return f"{os.path.normpath(xml)}.xml"


def _including_from_memory(text: str, mjcf: Path, xml: Path) -> str:
    """Names each include in full, or MuJoCo would take one for another of the same name."""

    def in_full(found: re.Match[str]) -> str:
        if included := _find_include(html.unescape(found[3]), mjcf, xml):
            return f'{found[1]}"{html.escape(_name_in_memory(included))}"'
        return found[0]

    return _INCLUDE.sub(in_full, text)


def parse_urdf(path: Path) -> Any:
    """The `MjSpec` of a URDF, with every link as a body and with its visual shapes."""
    references: dict[str, str] = {}

    def numbered(found: re.Match[str]) -> str:
        """MuJoCo names a mesh by its file, and would confuse visual/a.dae with collision/a.stl."""
        reference = html.unescape(found[3])
        stem = re.sub(r"\W", "_", Path(reference.replace("\\", "/")).stem)
        name = references.setdefault(reference, f"{stem}-{len(references)}-.stl")
        return f'{found[1]}"{name}"'

    text = re.sub(r"""(<mesh\b[^<>]*?filename\s*=\s*)(["'])(.*?)\2""", numbered, _text_of(path))
    text = re.sub(r"(?s)<visual\b[^<>]*(?<!/)>.*?</visual>", _with_one_material, text)
    # Exporters write an effort of -1 for none, and MuJoCo would take that for 1 N·m.
    text = re.sub(r"""\seffort\s*=\s*(["'])\s*-.*?\1""", "", text)
    # Shapes often share a name, and MuJoCo would print a line for each.
    text = re.sub(r"""(<(?:visual|collision))\s+name\s*=\s*(["']).*?\2""", r"\1", text)
    text = re.sub(r"<compiler\b[^<>]*>(\s*</compiler>)?|<mujoco\s*/>", "", text)
    if "<mujoco>" not in text:
        text = text.replace("</robot>", "<mujoco></mujoco></robot>")
    try:
        spec = mujoco.MjSpec.from_string(text.replace("<mujoco>", f"<mujoco>{_URDF_COMPILER}"))
    except ValueError as error:
        raise InputError(_why_unreadable(path, error)) from None
    originals = {name: reference for reference, name in references.items()}
    for mesh in spec.meshes:
        mesh.file = originals.get(mesh.file, mesh.file)
    return spec


def _with_one_material(visual: re.Match[str]) -> str:
    """Exporters write one for each part of a mesh. MuJoCo allows one, and RViz takes the first."""
    text = visual[0]
    for extra in reversed(list(_MATERIAL.finditer(text))[1:]):
        text = text[: extra.start()] + "\n" * extra[0].count("\n") + text[extra.end() :]
    return text


def empty_shapes(spec: Any) -> list[Any]:
    """The geoms of a URDF that have a size of 0, which exporters write for a link without one."""
    return [geom for geom in spec.geoms if not geom.size[: _SIZES_OF_SHAPE.get(geom.type, 0)].all()]


def remove_empty_shapes(spec: Any) -> None:
    """Deletes the `empty_shapes`, which MuJoCo would refuse."""
    for geom in empty_shapes(spec):
        spec.delete(geom)


def urdf_speed_limits(path: Path) -> dict[str, float]:
    """Each joint's `<limit velocity>`, which MuJoCo does not keep."""
    limits, joint = {}, ""
    for tag in tags_of(path):
        if tag.name == "joint":
            joint = tag.attributes.get("name", "")
        elif tag.name == "limit" and "velocity" in tag.attributes:
            try:
                limits[joint] = float(tag.attributes["velocity"])
            except ValueError:
                raise InputError(f"the velocity limit of {joint} is not a number") from None
    return {joint: limit for joint, limit in limits.items() if limit > 0}


def refuse_non_finite(path: Path) -> None:
    """Refuses an XML file with a NaN or an infinity in it, except as a limit that is none."""
    for tag in tags_of(path):
        for key, value in tag.attributes.items():
            try:
                numbers = [float(part) for part in value.split()]
            except ValueError:
                continue
            if tag.name == "limit" or key.endswith("range"):
                numbers = [number for number in numbers if not math.isinf(number)]
            if not all(map(math.isfinite, numbers)) and not _NAMING_ATTRIBUTE.fullmatch(key):
                raise InputError(
                    f'{path.name} has <{tag.name} {key}="{value[:80]}">; give a finite number'
                )


def compile_robot(spec: Any) -> Any:
    """As `compile_spec`, but also refuses a model whose sizes or masses overflow."""
    model = compile_spec(spec)
    with np.errstate(all="ignore"):
        sizes = np.c_[model.body_mass, model.body_inertia, model.body_pos, model.body_ipos] ** 2
    if not (is_finite := np.isfinite(sizes).all(axis=1)).all():
        name = model.body(int(is_finite.argmin())).name
        raise InputError(f"the mass, inertia or position of the body {name!r} is out of range")
    return model


def compile_spec(spec: Any) -> Any:
    """Compiles an `MjSpec`, and turns MuJoCo's refusal into an `InputError`."""
    try:
        return spec.compile()
    except ValueError as error:
        raise InputError(f"MuJoCo refuses the model: {_one_line(error)}") from None


def _why_unreadable(path: Path, error: Exception) -> str:
    """MuJoCo's reason for not reading a file, with its XML parser's codes put into words."""
    reason = _one_line(error)
    if broken := re.search(r"XML parse error.*?Line number=(\d+)", reason):
        where = f"line {broken[1]}"
        if "include" in reason:
            where += " of a file that it includes"
        reason = f"the XML is broken or cut short, near {where}"
    return f"MuJoCo cannot read {path.name}: {reason}"


def _one_line(error: Exception) -> str:
    return " ".join(str(error).split())
