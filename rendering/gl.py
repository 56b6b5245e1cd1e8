"""The GL objects that the renderer is made of. Importing this needs the system's GL libraries."""

# PyOpenGL's types know nothing of NumPy's arrays.
# pyright: reportArgumentType=false, reportCallIssue=false

import ctypes
import weakref
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from OpenGL import GL

from ..files.errors import UnavailableError
from .surfaces import Mesh

_SOFTWARE_RENDERERS = ("llvmpipe", "softpipe", "swrast", "swiftshader", "software", "gdi generic")
_VERTEX_BYTES = 44
_ARRAYS = GL.GL_VERTEX_ARRAY, GL.GL_NORMAL_ARRAY, GL.GL_COLOR_ARRAY, GL.GL_TEXTURE_COORD_ARRAY


def renderer_name() -> str:
    """The name of the current context's renderer."""
    return bytes(GL.glGetString(GL.GL_RENDERER)).decode()


def has_gpu() -> bool:
    """Whether the current context draws in hardware."""
    return not any(name in renderer_name().lower() for name in _SOFTWARE_RENDERERS)


def finish() -> None:
    """Waits until everything is drawn. Other threads can run meanwhile."""
    GL.glFinish()


def fill(rgb: Sequence[float], alpha: float = 1) -> None:
    """Paints the whole picture in one colour."""
    GL.glDisable(GL.GL_SCISSOR_TEST)
    GL.glClearColor(*rgb, alpha)
    GL.glClear(GL.GL_COLOR_BUFFER_BIT)


def load_matrix(kind: Any, matrix: np.ndarray) -> None:
    """Sets the projection or the model-view matrix."""
    GL.glMatrixMode(kind)
    GL.glLoadMatrixf(np.ascontiguousarray(matrix.T, np.float32))


def rectangle(low: Sequence[float], high: Sequence[float]) -> None:
    """Draws a rectangle in the plane where z is 0."""
    GL.glRectf(low[0], low[1], high[0], high[1])


class Program:
    """A vertex and a fragment shader, with some names defined."""

    def __init__(self, sources: tuple[str, str], **defined: int) -> None:
        head = "#version 120\n" + "".join(f"#define {k} {v:d}\n" for k, v in defined.items() if v)
        self._id = GL.glCreateProgram()
        for kind, source in zip((GL.GL_VERTEX_SHADER, GL.GL_FRAGMENT_SHADER), sources, strict=True):
            GL.glShaderSource(shader := GL.glCreateShader(kind), head + source)
            GL.glCompileShader(shader)
            if not GL.glGetShaderiv(shader, GL.GL_COMPILE_STATUS):
                raise UnavailableError(f"OpenGL refuses a shader: {GL.glGetShaderInfoLog(shader)}")
            GL.glAttachShader(self._id, shader)
        GL.glLinkProgram(self._id)
        self._places: dict[str, int] = {}
        self._values: dict[str, object] = {}

    def use(self, **uniforms: Any) -> None:
        """Draws with it from now on, and sets some of its uniforms. An int is a texture's unit."""
        GL.glUseProgram(self._id)
        for name, value in uniforms.items():
            self.set(name, value)

    def set(self, name: str, value: Any) -> None:
        """Sets one uniform, while it is in use."""
        if name not in self._places:
            self._places[name] = GL.glGetUniformLocation(self._id, name)
        known = value.tobytes() if isinstance(value, np.ndarray) else value
        if (place := self._places[name]) < 0 or self._values.get(name) == known:
            return
        self._values[name] = known
        if isinstance(value, int):
            GL.glUniform1i(place, value)
        elif (numbers := np.array(value, np.float32)).ndim == 2:
            GL.glUniformMatrix4fv(place, 1, True, numbers)
        else:
            getattr(GL, f"glUniform{numbers.size}f")(place, *numbers.ravel().tolist())


def _new_texture(wrap: Any, shrink: Any = GL.GL_LINEAR) -> int:
    GL.glBindTexture(GL.GL_TEXTURE_2D, texture := int(GL.glGenTextures(1)))
    GL.glTexParameteri(GL.GL_TEXTURE_2D, GL.GL_TEXTURE_MIN_FILTER, shrink)
    for axis in (GL.GL_TEXTURE_WRAP_S, GL.GL_TEXTURE_WRAP_T):
        GL.glTexParameteri(GL.GL_TEXTURE_2D, axis, wrap)
    return texture


def bind_texture(texture: int, unit: int = 0) -> None:
    """Gives a texture to the shaders."""
    GL.glActiveTexture(int(GL.GL_TEXTURE0) + unit)
    GL.glBindTexture(GL.GL_TEXTURE_2D, texture)
    GL.glActiveTexture(GL.GL_TEXTURE0)


class SquareTarget:
    """A square texture to draw into: colours, or else depths for a shadow's test."""

    def __init__(self, side_px: int, *, depths: bool = False) -> None:
        self._side_px, self.texture = side_px, _new_texture(GL.GL_CLAMP_TO_EDGE)
        stored, given, point = GL.GL_RGBA8, GL.GL_RGBA, GL.GL_COLOR_ATTACHMENT0
        if depths:
            stored, given = GL.GL_DEPTH_COMPONENT16, GL.GL_DEPTH_COMPONENT
            point, mode = GL.GL_DEPTH_ATTACHMENT, GL.GL_COMPARE_R_TO_TEXTURE
            GL.glTexParameteri(GL.GL_TEXTURE_2D, GL.GL_TEXTURE_COMPARE_MODE, mode)
        size = side_px, side_px
        GL.glTexImage2D(GL.GL_TEXTURE_2D, 0, stored, *size, 0, given, GL.GL_UNSIGNED_BYTE, None)
        self._buffer = GL.glGenFramebuffers(1)
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, self._buffer)
        GL.glFramebufferTexture2D(GL.GL_FRAMEBUFFER, point, GL.GL_TEXTURE_2D, self.texture, 0)
        if depths:
            GL.glDrawBuffer(GL.GL_NONE)
            GL.glReadBuffer(GL.GL_NONE)

    def begin(self) -> None:
        """Clears it, and draws into it from now on."""
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, self._buffer)
        GL.glViewport(0, 0, self._side_px, self._side_px)
        GL.glClearColor(0, 0, 0, 0)
        GL.glClear(int(GL.GL_COLOR_BUFFER_BIT) | int(GL.GL_DEPTH_BUFFER_BIT))


class Canvas:
    """A picture that is drawn with no window. Several samples for each pixel smooth its edges."""

    def __init__(self, size_px: tuple[int, int], samples: int) -> None:
        self.size_px = size_px
        samples = min(samples, int(GL.glGetIntegerv(GL.GL_MAX_SAMPLES)))
        colours = {GL.GL_COLOR_ATTACHMENT0: GL.GL_RGBA8}
        self._drawn = self._buffer(
            samples, colours | {GL.GL_DEPTH_ATTACHMENT: GL.GL_DEPTH_COMPONENT24}
        )
        self._resolved = self._buffer(0, colours) if samples else self._drawn

    def _buffer(self, samples: int, formats: dict[Any, Any]) -> int:
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, buffer := GL.glGenFramebuffers(1))
        for point, stored in formats.items():
            GL.glBindRenderbuffer(GL.GL_RENDERBUFFER, storage := GL.glGenRenderbuffers(1))
            GL.glRenderbufferStorageMultisample(GL.GL_RENDERBUFFER, samples, stored, *self.size_px)
            GL.glFramebufferRenderbuffer(GL.GL_FRAMEBUFFER, point, GL.GL_RENDERBUFFER, storage)
        return int(buffer)

    def begin(self) -> None:
        """Draws into it from now on."""
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, self._drawn)

    def read(self, pixels: np.ndarray) -> None:
        """Copies it into a contiguous RGBA array of its size, with the bottom row first."""
        whole = 0, 0, *self.size_px
        if self._resolved != self._drawn:
            GL.glBindFramebuffer(GL.GL_READ_FRAMEBUFFER, self._drawn)
            GL.glBindFramebuffer(GL.GL_DRAW_FRAMEBUFFER, self._resolved)
            GL.glBlitFramebuffer(*whole, *whole, GL.GL_COLOR_BUFFER_BIT, GL.GL_NEAREST)
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, self._resolved)
        GL.glReadPixels(*whole, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE, pixels)


class Uploaded(NamedTuple):
    """A mesh in GL's memory."""

    buffers: list[int]
    textures: list[int]
    parts: list[tuple[int, int, int, ctypes.c_void_p]]
    """Each one's body and texture, its count of corners, and where those begin."""


class Meshes:
    """Uploads each mesh on first use, and frees it after nothing refers to it."""

    def __init__(self) -> None:
        self._uploaded: weakref.WeakKeyDictionary[Mesh, Uploaded] = weakref.WeakKeyDictionary()
        self._unused: list[Uploaded] = []
        self._bound: Uploaded | None = None

    def bind(self, mesh: Mesh) -> Uploaded:
        """Draws from a mesh from now on."""
        uploaded = self._uploaded.get(mesh) or self._upload(mesh)
        if uploaded is not self._bound:
            GL.glBindBuffer(GL.GL_ARRAY_BUFFER, uploaded.buffers[0])
            GL.glBindBuffer(GL.GL_ELEMENT_ARRAY_BUFFER, uploaded.buffers[1])
            GL.glVertexPointer(3, GL.GL_FLOAT, _VERTEX_BYTES, ctypes.c_void_p(0))
            GL.glNormalPointer(GL.GL_FLOAT, _VERTEX_BYTES, ctypes.c_void_p(12))
            GL.glColorPointer(3, GL.GL_FLOAT, _VERTEX_BYTES, ctypes.c_void_p(24))
            GL.glTexCoordPointer(2, GL.GL_FLOAT, _VERTEX_BYTES, ctypes.c_void_p(36))
            for array in () if self._bound else _ARRAYS:
                GL.glEnableClientState(array)
            self._bound = uploaded
        return uploaded

    def release(self) -> None:
        """Leaves the context as imgui expects to find it."""
        for array in _ARRAYS:
            GL.glDisableClientState(array)
        GL.glBindBuffer(GL.GL_ARRAY_BUFFER, 0)
        GL.glBindBuffer(GL.GL_ELEMENT_ARRAY_BUFFER, 0)
        self._bound = None
        while self._unused:
            buffers, textures, _ = self._unused.pop()
            GL.glDeleteBuffers(len(buffers), buffers)
            GL.glDeleteTextures(textures)

    def _upload(self, mesh: Mesh) -> Uploaded:
        buffers, textures = GL.glGenBuffers(2).tolist(), []
        kinds = GL.GL_ARRAY_BUFFER, GL.GL_ELEMENT_ARRAY_BUFFER
        for kind, buffer, array in zip(kinds, buffers, (mesh.vertices, mesh.faces), strict=True):
            GL.glBindBuffer(kind, buffer)
            GL.glBufferData(kind, array.nbytes, array, GL.GL_STATIC_DRAW)
        GL.glPixelStorei(GL.GL_UNPACK_ALIGNMENT, 1)
        for image in mesh.textures:
            textures.append(_new_texture(GL.GL_REPEAT, GL.GL_LINEAR_MIPMAP_NEAREST))
            pixels = GL.GL_RGB, GL.GL_UNSIGNED_BYTE, image.tobytes()
            GL.glTexImage2D(GL.GL_TEXTURE_2D, 0, GL.GL_RGBA8, *image.shape[1::-1], 0, *pixels)
            GL.glGenerateMipmap(GL.GL_TEXTURE_2D)
        parts = [
            (body, texture, 3 * count, ctypes.c_void_p(12 * first))
            for body, texture, first, count in mesh.parts.tolist()
        ]
        self._uploaded[mesh] = uploaded = Uploaded(buffers, textures, parts)
        weakref.finalize(mesh, self._unused.append, uploaded)  # Any thread may drop the mesh.
        return uploaded
