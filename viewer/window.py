"""A GLFW window with one GL context, which MuJoCo and imgui share."""

import ctypes
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import glfw
from imgui_bundle import imgui, implot

from ..files.errors import UnavailableError
from ..rendering.camera import Rect
from ..rendering.headless import GL_PACKAGES
from ..rendering.stage import has_gpu, renderer_name
from . import theme

SIZE = (1280, 720)


def require_display() -> None:
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        raise UnavailableError(
            "there is no display (DISPLAY is not set; Wayland needs XWayland); "
            "`surefoot bench` and `surefoot video` work without one"
        )


class Window:
    """imgui and the cursor count in window units, GL in pixels. Only this class converts."""

    def __init__(self, scale: float | None = None, *, visible: bool = True) -> None:
        require_display()
        with warnings.catch_warnings(action="ignore"):
            if not glfw.init():
                raise UnavailableError(f"cannot open the display {os.environ.get('DISPLAY', '')}")
            self.handle = self._create(samples=0)
            if has_gpu():  # Multisampling is cheap there, and must be chosen with the window.
                glfw.destroy_window(self.handle)
                self.handle = self._create(samples=4)
        self.on_gpu = has_gpu()
        glfw.swap_interval(1)
        self._measure()
        self.scale = scale or glfw.get_window_content_scale(self.handle)[0] / self.pixels_per_unit
        _, _, *room = glfw.get_monitor_workarea(glfw.get_primary_monitor())
        glfw.set_window_size(
            self.handle,
            *(min(round(side * self.scale), most) for side, most in zip(SIZE, room, strict=True)),
        )
        glfw.set_window_size_limits(self.handle, 900, 560, glfw.DONT_CARE, glfw.DONT_CARE)
        self.dropped: list[Path] = []
        glfw.set_drop_callback(self.handle, self._on_drop)  # pyright: ignore[reportArgumentType]
        self.chords: set[str] = set()
        """The letters that were pressed with Ctrl since the last frame."""
        glfw.set_key_callback(self.handle, self._on_key)
        if visible:
            glfw.show_window(self.handle)

        imgui.create_context()
        implot.create_context()
        io = imgui.get_io()
        io.set_ini_filename(None)
        io.config_flags |= imgui.ConfigFlags_.docking_enable
        theme.apply(self.scale)
        imgui.backends.glfw_init_for_opengl(
            ctypes.cast(self.handle, ctypes.c_void_p).value or 0, True
        )
        # MuJoCo's renderer needs a legacy context, which on macOS stops at GLSL 1.20.
        imgui.backends.opengl3_init("#version 120" if sys.platform == "darwin" else "#version 130")

    def _on_key(self, _window: Any, key: int, scancode: int, action: int, modifiers: int) -> None:
        if action == glfw.PRESS and modifiers & (glfw.MOD_CONTROL | glfw.MOD_SUPER):
            self.chords.add(glfw.get_key_name(key, scancode) or "")

    def _on_drop(self, _window: Any, paths: list[str]) -> None:
        self.dropped += map(Path, paths)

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
        """The ratio can be fractional, and changes when the window moves to another monitor."""
        self.size_px: tuple[int, int] = glfw.get_framebuffer_size(self.handle)
        self.pixels_per_unit = max(self.size_px[0], 1) / max(
            glfw.get_window_size(self.handle)[0], 1
        )

    def to_pixels(self, point: imgui.ImVec2) -> tuple[float, float]:
        return point.x * self.pixels_per_unit, point.y * self.pixels_per_unit

    def rect_in_pixels(self, corner: imgui.ImVec2, size: imgui.ImVec2) -> Rect:
        return Rect(*map(round, (*self.to_pixels(corner), *self.to_pixels(size))))

    @property
    def closing(self) -> bool:
        return bool(glfw.window_should_close(self.handle))

    @staticmethod
    def had_input() -> bool:
        io = imgui.get_io()
        keys = range(imgui.Key.named_key_begin, imgui.Key.mouse_wheel_x)  # Mouse buttons too.
        moved = io.mouse_delta.x or io.mouse_delta.y or io.mouse_wheel
        return bool(moved) or any(imgui.is_key_down(imgui.Key(key)) for key in keys)

    def ask_to_close(self) -> None:
        glfw.set_window_should_close(self.handle, True)

    @contextmanager
    def frame(self, wait_s: float = 0) -> Iterator[None]:
        """It begins after `wait_s`, or as soon as there is any input."""
        self.chords.clear()
        if wait_s:
            glfw.wait_events_timeout(wait_s)
        glfw.poll_events()
        self._measure()
        imgui.backends.opengl3_new_frame()
        imgui.backends.glfw_new_frame()
        imgui.new_frame()
        yield
        imgui.render()
        imgui.backends.opengl3_render_draw_data(imgui.get_draw_data())
        glfw.swap_buffers(self.handle)

    def close(self) -> None:
        imgui.backends.opengl3_shutdown()
        imgui.backends.glfw_shutdown()
        implot.destroy_context()
        imgui.destroy_context()
        glfw.destroy_window(self.handle)
        glfw.terminate()


if __name__ == "__main__":  # `surefoot doctor` asks this whether a window can be opened.
    try:
        probe = Window(visible=False)
    except UnavailableError as error:
        sys.exit(str(error))
    print(renderer_name())
    probe.close()
