"""Reading MJCF and URDF files, and telling what kind of file a user has named."""

import html
import logging
import math
import re
from dataclasses import dataclass
from functools import lru_cache
from html.parser import HTMLParser
from pathlib import Path
from typing import Any, Literal

import mujoco
import numpy as np

from ...files.documents import require_size
from ...files.errors import InputError, error_context

MAX_MODEL_BYTES = 50_000_000
MODEL_SUFFIXES = (".xml", ".mjcf", ".urdf")

# Without a handler, MuJoCo writes its warnings to MUJOCO_LOG.TXT in the working directory.
mujoco.set_mju_user_warning(logging.getLogger("surefoot.mujoco").info)

_NAMING_ATTRIBUTE = re.compile(
    r"\w*(name|class)|(body|joint|geom|site|link|mesh|material|model)\d?"
)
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
    with error_context(path):
        require_size(path, MAX_MODEL_BYTES)
        text = path.read_text(encoding="utf-8-sig", errors="replace")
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
        f"{path} is neither an MJCF nor a URDF, which are UTF-8 text that begins with <mujoco> "
        "or <robot>"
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
                options = [folder / name for folder in (mjcf.parent, xml.parent)]
                found = [path for path in options if path.is_file()][:1]
                files += [path for path in found if not any(map(path.samefile, files))]
    return files


def parse_mjcf(path: Path) -> Any:
    """The `MjSpec` of a file, exactly as MuJoCo reads it."""
    if not path.is_file():
        raise InputError(f"mjcf: there is no file {path}")
    try:
        if path.suffix in (".xml", ".urdf"):
            return mujoco.MjSpec.from_file(str(path))
        # MuJoCo opens a model by no other suffix, but it includes a file of any name.
        name = html.escape(str(path.absolute()))
        spec = mujoco.MjSpec.from_string(f'<mujoco><include file="{name}"/></mujoco>')
        spec.modelfiledir = f"{path.absolute().parent}/"
        return spec
    except ValueError as error:
        raise InputError(_why_unreadable(path, error)) from None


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
