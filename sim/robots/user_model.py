"""Gathering the files of a user's model, and making copies of them that name no folder."""

import html
import math
import os
import posixpath
import re
from pathlib import Path, PureWindowsPath
from typing import Any

from ...files.documents import validate, with_overrides
from ...files.errors import InputError, error_context
from ...files.phrases import some_of
from ...files.user_files import UserFiles
from .arms import Arm
from .meshes import find_mesh, is_flat
from .model_files import empty_shapes, included_files, model_format, refuse_non_finite, tags_of
from .schema import MeshEdit, RobotSource
from .specs import collides, parse_model
from .xml_text import read_xml

_OUTER_PATH = re.compile(r"""(?:[\s"'=(>]|file://|^)(?:[/\\]+\w|[A-Za-z]:[/\\])|\.\.[/\\]""")
_MARKUP = re.compile(r"(?s)<!--.*?-->|<(\w+)\b[^<>]*>|(?<=>)[^<>]+")
_PATH_ATTRIBUTE = re.compile(r"""\s+(file\w*|\w+dir|strippath)\s*=\s*(["'])(.*?)\2""")


def require_meshes(source: RobotSource) -> None:
    """Refuses to score a robot that lacks meshes by which it collides or has its mass."""
    if names := source.missing_solid_meshes:
        raise InputError(
            f"{source.file.name} cannot be scored, since meshes that give it its contacts or its "
            f"mass were not found ({some_of(names)}); put them where "
            f"{PureWindowsPath(source.file.model_file).name} names them (in a clone, try "
            "`git lfs pull`), or take those shapes out of the model"
        )


class UserModel:
    """The files that a robot file names, directly or through its model."""

    def __init__(self, stated: dict[str, Any], folder: Path) -> None:
        if stated.get("mjcf") and stated.get("urdf"):
            raise InputError("give either mjcf or urdf")
        key = "urdf" if stated.get("urdf") else "mjcf"
        if not stated.get(key):
            raise InputError("mjcf or urdf is required: the name of the model's file")
        with error_context("arm"):
            arm = validate(Arm, stated["arm"]) if "arm" in stated else None
        with error_context("mesh_edits"):
            edits = validate(dict[str, MeshEdit], stated.get("mesh_edits", {}))
        models = [
            _ModelFile(folder / str(stated[key]), edits, is_arm=bool(arm), root=stated.get("root"))
        ]
        if arm and arm.gripper_mjcf:
            models.append(_ModelFile(folder / arm.gripper_mjcf, {}, is_arm=True))

        main = models[0]
        files = UserFiles.of([path for model in models for path in model.paths])
        copies = {name: text for model in models for name, text in model.copies(files).items()}
        self.files = files.with_copies(copies)
        self.missing_solid_meshes = main.missing_solid_files
        self.warnings = [warning for model in models for warning in model.warnings()]

        found = {mesh: files.name_of(path) for mesh, path in main.meshes.items()}
        replaced = {mesh: name for mesh, name in found.items() if mesh in main.replaced}
        names: dict[str, Any] = {key: None}
        names[key if arm else main.format] = files.name_of(main.path)
        names["mesh_edits"] = {mesh: {"replace_with": name} for mesh, name in replaced.items()}
        if arm:  # MuJoCo finds its other meshes.
            stated = stated | {"mesh_files": replaced}
        else:
            stated = stated | {"mesh_files": found, "missing_meshes": [*main.missing, *main.flat]}
        if arm and arm.gripper_mjcf:
            names["arm"] = {"gripper_mjcf": files.name_of(models[1].path)}
        self.keys = with_overrides(stated, names)
        """The stated keys, with each file under its name in `files`."""


def _solid_meshes(spec: Any, root: object, *, is_urdf: bool) -> set[str]:
    """The meshes by which the robot collides or has its mass. Those of its scene do not count."""
    tops = [body for body in spec.worldbody.bodies if body.name == root] or spec.worldbody.bodies
    if not tops:
        return set()
    paired = {name for pair in spec.pairs for name in (pair.geomname1, pair.geomname2)}

    def matters(geom: Any) -> bool:
        has_mass = geom.density > 0 if math.isnan(geom.mass) else geom.mass > 0
        weighs = has_mass and not (is_urdf or geom.parent.explicitinertial)
        return collides(geom) or weighs or geom.name in paired

    robot = max(tops, key=lambda body: len(body.find_all("joint")))
    return {geom.meshname for geom in robot.find_all("geom") if matters(geom)}


class _ModelFile:
    """One MJCF or URDF, with its includes, meshes and textures."""

    def __init__(
        self, path: Path, edits: dict[str, MeshEdit], *, is_arm: bool, root: object = None
    ) -> None:
        if not os.path.isfile(path):  # noqa: PTH113  Path.is_file raises for a name that is too long.
            raise InputError(f"there is no file {path}")
        self.path, self.format = path, model_format(path)
        self._xmls = included_files(path, ("include", "model"))
        for xml in self._xmls:
            refuse_non_finite(xml)
        spec = parse_model(path, is_urdf=self.format == "urdf")
        compiler = next((tag.attributes for tag in tags_of(path) if tag.name == "compiler"), {})
        meshdir = spec.meshdir or compiler.get("meshdir", "")
        self._folders = {"mesh": meshdir, "hfield": meshdir, "texture": spec.texturedir}
        self._solid = _solid_meshes(spec, root, is_urdf=self.format == "urdf")
        self._solid |= {mesh for mesh, edit in edits.items() if edit.collides}
        self.meshes: dict[str, Path] = {}
        self.missing: dict[str, str] = {}
        self.replaced: set[str] = set()
        used = {geom.meshname for geom in spec.geoms}
        for mesh in spec.meshes:
            if not mesh.file or not (is_arm or mesh.name in used):
                continue
            other = mesh.name in edits and edits[mesh.name].replace_with
            if found := find_mesh(other or mesh.file, path, meshdir):
                self.meshes[mesh.name] = found
            else:
                self.missing[mesh.name] = PureWindowsPath(other or mesh.file).name
            if other:
                self.replaced.add(mesh.name)
        self.flat: list[str] = []
        self._left_out: list[str] = []
        if self.format == "urdf":
            self._find_empty_shapes(spec)
        textures = [path.parent / spec.texturedir / item.file for item in spec.textures]
        images = [*textures, *(path.parent / meshdir / item.file for item in spec.hfields)]
        self.paths = [*self._xmls, *self.meshes.values(), *filter(Path.is_file, images)]

    def _find_empty_shapes(self, spec: Any) -> None:
        for geom in empty_shapes(spec):
            self._left_out.append(f"one of size 0 in {geom.parent.name}")
        for mesh, path in self.meshes.items():
            if mesh in self._solid and is_flat(path):
                self.flat.append(mesh)
                self._left_out.append(f"the flat mesh {path.name}")

    @property
    def missing_solid_files(self) -> list[str]:
        """The names of the missing meshes without which the robot moves differently."""
        return sorted({file for mesh, file in self.missing.items() if mesh in self._solid})

    def warnings(self) -> list[str]:
        """Says which shapes are missing or left out, and what follows from that."""
        visual = {file for mesh, file in self.missing.items() if mesh not in self._solid}
        solid = self.missing_solid_files
        texts = {
            "visual meshes were not found ({}), so collision shapes are drawn instead": visual,
            "collision meshes were not found ({}), so it can be looked at but not scored": solid,
            "shapes that have no volume are left out: {}": set(self._left_out),
        }
        return [text.format(some_of(sorted(names))) for text, names in texts.items() if names]

    def copies(self, files: UserFiles) -> dict[str, bytes]:
        """Returns the XML files as a store keeps them, if that is not as they are."""
        texts = {xml: read_xml(xml) for xml in self._xmls}
        if not (files.elsewhere or any(map(_OUTER_PATH.search, texts.values()))):
            return {}
        return {
            files.name_of(xml): self._relocated(text, xml, files).encode()
            for xml, text in texts.items()
        }

    def _relocated(self, text: str, xml: Path, files: UserFiles) -> str:
        """The XML with each path leading to the store's copy, and with no other path left in it."""
        references: dict[str, tuple[str, str]] = {}

        def attribute(tag: str, found: re.Match[str]) -> str:
            if not found[1].startswith("file"):
                return ""
            old = html.unescape(found[3])
            new = self._kept_reference(tag, old, xml, files)
            # A URDF's meshes are numbered by their references, so those must stay distinct.
            while references.setdefault(new, (tag, old)) != (tag, old):
                new = f"./{new}"
            return f' {found[1]}="{html.escape(new)}"'

        def markup(found: re.Match[str]) -> str:
            if found[1]:
                return _PATH_ATTRIBUTE.sub(lambda inner: attribute(found[1], inner), found[0])
            return "" if _OUTER_PATH.search(found[0]) else found[0]  # MuJoCo reads none of these.

        return _MARKUP.sub(markup, text)

    def _kept_reference(self, tag: str, reference: str, xml: Path, files: UserFiles) -> str:
        folder = self._folders.get(tag, "")
        options = [(self.path, self.path.parent / folder / reference)]
        if tag == "mesh" and (mesh := find_mesh(reference, self.path, folder)):
            options = [(self.path, mesh)]
        options.append((self.path if folder else xml, xml.parent / reference))
        for start, path in options:
            if (name := files.name_of(path)) in files.hashes:
                return posixpath.relpath(name, posixpath.dirname(files.name_of(start)) or ".")
        return PureWindowsPath(reference).name
