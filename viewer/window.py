"""A GLFW window with one GL context, which the stage and imgui share."""

import ctypes
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import glfw
import numpy as np
from imgui_bundle import imgui, implot

from ..files.errors import UnavailableError
from ..rendering.camera import Rect
from ..rendering.headless import GL_PACKAGES
from . import theme
from .preferences import Preferences

SIZE = (1280, 720)
_SMALLEST = (900, 560)


def require_display() -> None:
    """Refuses to go on where no window can be opened."""
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        raise UnavailableError(
            "there is no display (DISPLAY is not set; Wayland needs XWayland); "
            "`surefoot bench` and `surefoot video` work without one"
        )


def _on_button(*_: Any) -> None:
    """Makes imgui hold a press back for a frame if the mouse moved in the same one.

    Tabs take a click only if they were hovered a frame earlier, so a move and a click between two
    slow frames would be lost. imgui allows for that on a touch screen, which never hovers.
    """
    imgui.get_io().add_mouse_source_event(imgui.MouseSource.touch_screen)


def _on_move(*_: Any) -> None:
    imgui.get_io().add_mouse_source_event(imgui.MouseSource.mouse)


class Window:
    """The window, its GL context and imgui's.

    imgui and the cursor count in window units, and GL in pixels. Only this class converts.
    """

    def __init__(
        self, scale: float | None = None, *, stored: Preferences | None = None, visible: bool = True
    ) -> None:
        require_display()
        with warnings.catch_warnings(action="ignore"):
            if not glfw.init():
                raise UnavailableError(f"cannot open the display {os.environ.get('DISPLAY', '')}")
            self.handle = self._create(samples=0)
            from ..rendering.gl import fill, finish, has_gpu  # GL is known to be there now.

            if has_gpu():  # Multisampling is cheap there, and must be chosen with the window.
                glfw.destroy_window(self.handle)
                self.handle = self._create(samples=4)
        self.on_gpu, self.fill, self.finish = has_gpu(), fill, finish
        glfw.swap_interval(1)
        self._measure()
        self.scale = scale or glfw.get_window_content_scale(self.handle)[0] / self.pixels_per_unit
        _, _, *room = glfw.get_monitor_workarea(glfw.get_primary_monitor())
        stored = stored if stored and stored.scale == self.scale else Preferences()
        size = stored.size or [round(side * self.scale) for side in SIZE]
        glfw.set_window_size(self.handle, *np.clip(size, _SMALLEST, room).tolist())
        glfw.set_window_size_limits(self.handle, *_SMALLEST, glfw.DONT_CARE, glfw.DONT_CARE)
        self._dropped: list[Path] = []
        glfw.set_drop_callback(self.handle, self._on_drop)  # pyright: ignore[reportArgumentType]
        self.chords: set[str] = set()
        """The letters that were pressed with Ctrl since the last frame."""
        glfw.set_key_callback(self.handle, self._on_key)
        glfw.set_mouse_button_callback(self.handle, _on_button)
        glfw.set_cursor_pos_callback(self.handle, _on_move)
        if visible:
            glfw.show_window(self.handle)

        imgui.create_context()
        implot.create_context()
        io = imgui.get_io()
        io.set_ini_filename(None)
        io.config_flags |= imgui.ConfigFlags_.docking_enable
        imgui.load_ini_settings_from_memory(stored.docks)
        theme.apply(self.scale)
        imgui.backends.glfw_init_for_opengl(
            ctypes.cast(self.handle, ctypes.c_void_p).value or 0, True
        )
        # The renderer needs a legacy context, which on macOS stops at OpenGL 2.1.
        self._backend = "opengl3" if self.gl_version >= (3, 0) else "opengl2"
        if self._backend == "opengl3":
            imgui.backends.opengl3_init("#version 130")
        else:
            imgui.backends.opengl2_init()

    def _call_backend(self, function: str, *arguments: Any) -> None:
        getattr(imgui.backends, f"{self._backend}_{function}")(*arguments)

    @property
    def gl_version(self) -> tuple[int, ...]:
        """The major and minor version of the context."""
        parts = glfw.CONTEXT_VERSION_MAJOR, glfw.CONTEXT_VERSION_MINOR
        return tuple(glfw.get_window_attrib(self.handle, part) for part in parts)

    @property
    def size(self) -> tuple[int, int]:
        """The width and height, in window units."""
        return glfw.get_window_size(self.handle)

    @property
    def docks(self) -> str:
        """Where the panels are, for the next launch."""
        return imgui.save_ini_settings_to_memory()

    def take_dropped(self) -> list[Path]:
        """The files that were dropped on the window since the last call."""
        dropped, self._dropped = self._dropped, []
        return dropped

    def _on_key(self, _window: Any, key: int, scancode: int, action: int, modifiers: int) -> None:
        if action == glfw.PRESS and modifiers & (glfw.MOD_CONTROL | glfw.MOD_SUPER):
            self.chords.add(glfw.get_key_name(key, scancode) or "")

    def _on_drop(self, _window: Any, paths: list[str]) -> None:
        self._dropped += map(Path, paths)

    @staticmethod
    def _create(samples: int) -> Any:
        glfw.window_hint(glfw.VISIBLE, False)
        glfw.window_hint(glfw.SAMPLES, samples)
        if not (handle := glfw.create_window(*SIZE, "Surefoot", None, None)):
            glfw.terminate()
            raise UnavailableError(
                "cannot create an OpenGL window; on Debian or Ubuntu: "
                f"sudo apt-get install {GL_PACKAGES} libglx-mesa0"
            )
        glfw.make_context_current(handle)
        return handle

    def _measure(self) -> None:
        """Reads the pixels per unit, which can be fractional, and differ between monitors."""
        self.size_px: tuple[int, int] = glfw.get_framebuffer_size(self.handle)
        self.pixels_per_unit = max(self.size_px[0], 1) / max(self.size[0], 1)

    def to_pixels(self, point: imgui.ImVec2) -> tuple[float, float]:
        """Converts a point from window units."""
        return point.x * self.pixels_per_unit, point.y * self.pixels_per_unit

    def rect_in_pixels(self, corner: imgui.ImVec2, size: imgui.ImVec2) -> Rect:
        """Converts a rectangle from window units."""
        return Rect(*map(round, (*self.to_pixels(corner), *self.to_pixels(size))))

    @property
    def closing(self) -> bool:
        """Whether the user has asked to quit."""
        return bool(glfw.window_should_close(self.handle))

    @staticmethod
    def had_input() -> bool:
        """Whether the mouse moved, or a key or button is down."""
        io = imgui.get_io()
        keys = range(imgui.Key.named_key_begin, imgui.Key.mouse_wheel_x)  # Mouse buttons too.
        moved = io.mouse_delta.x or io.mouse_delta.y or io.mouse_wheel
        return bool(moved) or any(imgui.is_key_down(imgui.Key(key)) for key in keys)

    def ask_to_close(self) -> None:
        """Ends the frame loop after this frame."""
        glfw.set_window_should_close(self.handle, True)

    @contextmanager
    def frame(self, wait_s: float = 0) -> Iterator[None]:
        """Wraps the drawing of one frame, which begins after `wait_s` or at the first input."""
        self.chords.clear()
        if wait_s:
            glfw.wait_events_timeout(wait_s)
        glfw.poll_events()
        self._measure()
        self._call_backend("new_frame")
        imgui.backends.glfw_new_frame()
        imgui.new_frame()
        yield
        imgui.render()
        self._call_backend("render_draw_data", imgui.get_draw_data())
        glfw.swap_buffers(self.handle)

    def close(self) -> None:
        """Destroys the window and its contexts."""
        self._call_backend("shutdown")
        imgui.backends.glfw_shutdown()
        implot.destroy_context()
        imgui.destroy_context()
        glfw.destroy_window(self.handle)
        glfw.terminate()
