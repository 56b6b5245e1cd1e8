"""The colours and textures that mesh files and URDFs state, and MuJoCo does not read."""

import io
import logging
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple
from urllib.parse import unquote

import numpy as np
from PIL import Image

from ..sim.robots.meshes import find_mesh
from ..sim.robots.model_files import tags_of
from .surfaces import Rgb, Surface

COLOURED_SUFFIXES = (".dae", ".obj", ".glb", ".gltf")
_LARGEST_TEXTURE_PX = 1024


class Piece(NamedTuple):
    """A part of a mesh file, in metres."""

    surface: Surface
    rgb: Rgb | None
    """None if the file gives it no colour of its own."""
    image: np.ndarray | None


class TextureFiles:
    """Reads the files that a mesh or a URDF names, and notes the textures that it cannot."""

    def __init__(self, beside: Path) -> None:
        self._beside = beside
        self.unreadable: list[str] = []

    def get(self, reference: str) -> bytes:
        """A file's content. This is what trimesh asks for."""
        name = PureWindowsPath(reference := unquote(reference.strip())).name
        is_image = Path(name).suffix.lower() not in (".mtl", ".bin")
        try:
            if not (path := find_mesh(reference, self._beside)):
                raise FileNotFoundError(name)
            content = path.read_bytes()
            if is_image:
                Image.open(io.BytesIO(content)).load()
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
            if is_image:
                self.unreadable.append(name)
            raise OSError(name) from None
        return content

    __getitem__ = get

    def image(self, reference: str) -> np.ndarray | None:
        """A texture's pixels, or None if it is missing or damaged."""
        try:
            return pixels_of(Image.open(io.BytesIO(self.get(reference))))
        except OSError:
            return None


def pixels_of(image: Image.Image) -> np.ndarray:
    """An image as a texture: RGB, top row first, and no larger than is worth drawing."""
    image = image.convert("RGB")
    image.thumbnail((_LARGEST_TEXTURE_PX, _LARGEST_TEXTURE_PX))
    return np.asarray(image)


def pieces_of(path: Path, files: TextureFiles) -> list[Piece]:
    """The parts of a mesh file, each with its colour. None if the file cannot be read so."""
    import trimesh

    logging.getLogger("trimesh").setLevel(logging.ERROR)
    try:
        scene: Any = trimesh.load_scene(path, resolver=files, process=False)  # pyright: ignore[reportArgumentType]
        parts = [part for part in scene.dump() if isinstance(part, trimesh.Trimesh)]
        in_units = path.suffix.lower() == ".dae" and parts[0].units
        scale = trimesh.units.unit_conversion(in_units, "meters") if in_units else 1
        return [_piece(part, scale, files) for part in parts if len(part.faces)]
    except Exception as error:  # Each of trimesh's readers fails in its own way.
        logging.getLogger("surefoot").info("%s: %r", path, error)
        return []


def _piece(part: Any, scale: float, files: TextureFiles) -> Piece:
    surface = Surface(scale * np.array(part.vertices), np.array(part.faces))
    if part.visual.kind in ("vertex", "face"):
        return Piece(surface, tuple(part.visual.main_color[:3] / 255), None)
    if part.visual.kind != "texture":
        return Piece(surface, None, None)
    if part.visual.uv is not None:  # A texture's rows count from its top.
        surface = surface._replace(uv=(part.visual.uv * (1, -1) + (0, 1))[surface.faces])
    material = part.visual.material
    image = getattr(material, "baseColorTexture", None) or getattr(material, "image", None)
    is_placeholder = image is not None and image.size == (2, 2)  # trimesh's, for no material.
    if image is not None and not is_placeholder and surface.uv is not None:
        return Piece(surface, (1, 1, 1), pixels_of(image))
    rgb = tuple(material.main_color[:3] / 255)
    lost_its_texture = files.unreadable and min(rgb) == 1
    return Piece(surface, None if is_placeholder or lost_its_texture else rgb, None)


def urdf_textures(urdf: Path) -> dict[str, str]:
    """The texture that a URDF's material gives to a mesh, by the mesh file's name."""
    textures: dict[str, str] = {}
    materials: dict[str, str] = {}
    mesh = material = ""
    for number, tag in enumerate(tags_of(urdf)):
        if tag.name in ("visual", "collision", "link", "joint"):
            mesh = material = ""
        elif tag.name == "mesh":
            mesh = PureWindowsPath(tag.attributes.get("filename", "")).name
        elif tag.name == "material":
            material = tag.attributes.get("name") or str(number)
        elif tag.name == "texture" and (file := tag.attributes.get("filename")):
            textures[material] = file
        if mesh and material:
            materials.setdefault(mesh, material)
    return {mesh: textures[name] for mesh, name in materials.items() if name in textures}
