"""Reading the surfaces of a robot as its maker drew them, each in the frame of its body."""

from pathlib import Path
from typing import Any

import mujoco
import numpy as np
from PIL import Image

from ..files.phrases import some_of
from ..sim.robots import Robot, compile_spec, up_axis
from ..sim.robots.specs import remove_texture
from . import mesh_colours
from .mesh_colours import Piece, TextureFiles
from .surfaces import NO_TEXTURE, Rgb, Surface, capsule, unit_surface

_GEOM = mujoco.mjtGeom
_UNCOLOURED_RGB = (0.5, 0.5, 0.5)  # What MuJoCo gives a shape that states no colour.
_PLAIN_RGB: Rgb = (0.66, 0.68, 0.72)


def rotation_of(quat: np.ndarray) -> np.ndarray:
    """The matrix of a quaternion."""
    mujoco.mju_quat2Mat(rotation := np.empty(9), quat)
    return rotation.reshape(3, 3)


class RobotSurfaces:
    """A robot's surfaces, the textures that they refer to, and what could not be drawn."""

    def __init__(self, robot: Robot) -> None:
        self._robot = robot
        self.textures: list[np.ndarray] = []
        self._unreadable: list[str] = []
        self._pieces: dict[Path, list[Piece]] = {}
        self._model = model = self._compiled()
        self._images = [_image_of(model, texture) for texture in range(model.ntex)]
        urdf = robot.file.urdf and robot.path_of(robot.file.urdf)
        self._urdf_textures = mesh_colours.urdf_textures(urdf) if urdf else {}
        geoms = [geom for geom in range(model.ngeom) if self._rgba(geom)[3] > 0]
        y_up = up_axis.y_up_geoms(model, robot.file, robot.path_of)
        # A robot that collides by other shapes has nothing to say on its drawn meshes.
        obeys = robot.file.obeys_up_axis or up_axis.fit_better_turned(model, y_up)
        self.surfaces = [
            surface
            for geom in geoms
            for surface in self._surfaces_of(geom, turned=obeys and geom in y_up)
        ]

    @property
    def warnings(self) -> list[str]:
        """Names the textures that are not drawn."""
        if not self._unreadable:
            return []
        names = some_of(sorted(set(self._unreadable)))
        return [
            f"textures of {self._robot.name} are missing or damaged ({names}), "
            "so those parts are drawn in a plain colour"
        ]

    def _compiled(self) -> Any:
        spec = self._robot.visual_spec()
        spec.compiler.boundmass = spec.compiler.boundinertia = 0.001  # It is never simulated.
        spec.compiler.discardvisual = False
        for geom in spec.geoms:
            geom.contype = geom.conaffinity = 0  # Or each mesh would be given a hull.
        model_path = self._robot.path_of(self._robot.file.model_file)
        for texture in [texture for texture in spec.textures if texture.file]:
            files = TextureFiles(model_path.parent / spec.texturedir / model_path.name)
            if Path(texture.file).suffix.lower() == ".png" and files.image(texture.file) is None:
                self._unreadable += files.unreadable
                remove_texture(spec, texture)
        return compile_spec(spec)

    def _rgba(self, geom: int) -> np.ndarray:
        """A shape's own colour comes before its material's, as in MuJoCo."""
        own, material = self._model.geom_rgba[geom], self._model.geom_matid[geom]
        is_unstated = tuple(own) == (*_UNCOLOURED_RGB, 1)
        return self._model.mat_rgba[material] if material >= 0 and is_unstated else own

    def _file(self, geom: int) -> Path | None:
        """The file of a shape's mesh, if it may hold colours that MuJoCo has not read."""
        model, file = self._model, self._robot.file
        if model.geom_type[geom] != _GEOM.mjGEOM_MESH:
            return None
        name = file.mesh_files.get(model.mesh(model.geom_dataid[geom]).name, "")
        suffix = Path(name).suffix.lower()
        if suffix not in mesh_colours.COLOURED_SUFFIXES or (suffix == ".obj" and not file.urdf):
            return None
        return self._robot.path_of(name)

    def _files_beside(self, name: str) -> TextureFiles:
        """A result folder keeps no textures, so they are looked for beside the original."""
        user_files = self._robot.source.user_files
        return TextureFiles(
            user_files.original_of(name) if user_files else self._robot.path_of(name)
        )

    def _file_pieces(self, geom: int) -> list[Piece]:
        if not (path := self._file(geom)):
            return []
        if path not in self._pieces:
            file = self._robot.file
            mesh = self._model.mesh(self._model.geom_dataid[geom]).name
            pieces = mesh_colours.pieces_of(
                path, files := self._files_beside(file.mesh_files[mesh])
            )
            self._unreadable += files.unreadable
            if reference := self._urdf_textures.get(path.name):
                image = (files := self._files_beside(file.model_file)).image(reference)
                self._unreadable += files.unreadable
                pieces = [
                    Piece(piece.surface, (1, 1, 1), image)
                    if image is not None and piece.image is None and piece.surface.uv is not None
                    else piece
                    for piece in pieces
                ]
            self._pieces[path] = pieces
        return self._pieces[path]

    def _pieces_of(self, geom: int, *, turned: bool) -> list[Piece]:
        """The parts of a shape, in the frame of its body."""
        model = self._model
        rotation, position_m = rotation_of(model.geom_quat[geom]), model.geom_pos[geom]
        if pieces := self._file_pieces(geom):  # MuJoCo has moved its own copy to the centre.
            mesh = model.geom_dataid[geom]
            rotation = rotation @ rotation_of(model.mesh_quat[mesh]).T
            position_m = position_m - rotation @ model.mesh_pos[mesh]
            rotation = rotation * model.mesh_scale[mesh]
            if turned:
                rotation = rotation @ up_axis.Y_UP_TO_Z_UP
        elif surface := _compiled_surface(model, geom):
            pieces = [self._with_material(surface, geom)]
        return [one._replace(surface=one.surface.moved(rotation, position_m)) for one in pieces]

    def _with_material(self, surface: Surface, geom: int) -> Piece:
        material = self._model.geom_matid[geom]
        role = mujoco.mjtTextureRole.mjTEXROLE_RGB
        if material < 0 or (texture := self._model.mat_texid[material, role]) < 0:
            return Piece(surface, None, None)
        image, rgb = self._images[texture], self._rgba(geom)[:3]
        if surface.uv is None or self._model.geom_type[geom] != _GEOM.mjGEOM_MESH:
            return Piece(surface, tuple(rgb * image.mean(axis=(0, 1)) / 255), None)
        return Piece(surface, tuple(rgb), image)

    def _surfaces_of(self, geom: int, *, turned: bool) -> list[Surface]:
        stated = tuple(self._rgba(geom)[:3].tolist())
        plain = _PLAIN_RGB if stated == _UNCOLOURED_RGB else stated
        return [
            surface.welded()._replace(
                rgb=rgb or plain,
                uv=None if image is None else surface.uv,
                texture=self._number_of(image),
                body=int(self._model.geom_bodyid[geom]),
            )
            for surface, rgb, image in self._pieces_of(geom, turned=turned)
        ]

    def _number_of(self, image: np.ndarray | None) -> int:
        if image is None:
            return NO_TEXTURE
        for number, known in enumerate(self.textures):
            if known is image:
                return number
        self.textures.append(image)
        return len(self.textures) - 1


def _image_of(model: Any, texture: int) -> np.ndarray:
    shape = model.tex_height[texture], model.tex_width[texture], model.tex_nchannel[texture]
    pixels = model.tex_data[model.tex_adr[texture] :][: np.prod(shape)].reshape(shape)
    return mesh_colours.pixels_of(Image.fromarray(pixels[..., 0] if shape[2] < 3 else pixels))


def _compiled_surface(model: Any, geom: int) -> Surface | None:
    """A shape in its own frame, or None for a kind that is not drawn."""
    size, origin = model.geom_size[geom], np.zeros(3)
    match _GEOM(model.geom_type[geom]):
        case _GEOM.mjGEOM_MESH | _GEOM.mjGEOM_SDF if (mesh := model.geom_dataid[geom]) >= 0:
            faces = slice(first := model.mesh_faceadr[mesh], first + model.mesh_facenum[mesh])
            points = model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]]
            uv = None
            if (first_uv := model.mesh_texcoordadr[mesh]) >= 0:
                uv = model.mesh_texcoord[first_uv + model.mesh_facetexcoord[faces]]
            return Surface(points, model.mesh_face[faces], uv=uv)
        case _GEOM.mjGEOM_CAPSULE:
            return capsule(size[0], size[1])
        case _GEOM.mjGEOM_SPHERE:
            return capsule(size[0], 0)
        case _GEOM.mjGEOM_CYLINDER:
            return unit_surface("cylinder").moved(np.diag(size[[0, 0, 1]]), origin)
        case _GEOM.mjGEOM_ELLIPSOID:
            return unit_surface("ball").moved(np.diag(size), origin)
        case _GEOM.mjGEOM_BOX:
            return unit_surface("box").moved(np.diag(size), origin)
    return None
