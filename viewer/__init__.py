"""The window: input, panels and the timeline."""

# imgui-bundle and pip's glfw each ship a GLFW, and the first one imported serves both. Only
# imgui-bundle's works for both, so it must come before glfw and before mujoco, which imports glfw.
import imgui_bundle  # noqa: F401

__all__: list[str] = []
