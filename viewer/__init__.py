"""The window: input, panels and the timeline."""

import contextlib
import ctypes
import sys

# imgui-bundle's Linux wheel ships a GL library that is connected to no driver, and its OpenGL 2
# backend would call that one unless the system's has been loaded first.
if sys.platform == "linux":
    with contextlib.suppress(OSError):  # Opening the window then says what to install.
        ctypes.CDLL("libGL.so.1", ctypes.RTLD_GLOBAL)

# imgui-bundle and pip's glfw each ship a GLFW, and the first one imported serves both. Only
# imgui-bundle's works for both, so it must come before glfw and before mujoco, which imports glfw.
import imgui_bundle  # noqa: F401

__all__: list[str] = []
