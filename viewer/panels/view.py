"""What the stage shows."""

from dataclasses import fields

from imgui_bundle import imgui

from .. import theme
from ..keys import MAX_CAMERA_DELAY_S
from ..view_settings import LAYOUTS
from ..workspace import Workspace


def layout_chooser(work: Workspace) -> None:
    """Draws the list of the ways to show several runs."""
    layouts = list(LAYOUTS)
    _, chosen = imgui.combo(
        theme.labelled("Layout"), layouts.index(work.view.layout), [*LAYOUTS.values()]
    )
    work.view.layout = layouts[chosen]


def draw(work: Workspace) -> None:
    """Draws the panel."""
    view = work.view
    layout_chooser(work)
    cameras = ["fixed direction", "chase: turns with the robot"]
    changed, chase = imgui.combo(theme.labelled("Camera"), view.camera.chase, cameras)
    if theme.button("Reset the camera", width=-1) or changed:
        view.reset_camera(work.session.role, chase=bool(chase))

    imgui.separator_text("Overlays")
    for name in (overlay.name for overlay in fields(view.overlays)):
        if name != "reference_unaligned" or work.session.role == "tracker":
            label = name.replace("_", " ").capitalize()
            setattr(view.overlays, name, imgui.checkbox(label, getattr(view.overlays, name))[1])

    if work.session.selected.robot.file.landmarks.head_camera:
        imgui.separator_text("Head camera")
        choices = ["off", "single", "stereo"]
        _, view.head_cameras = imgui.combo(theme.labelled("Eyes"), view.head_cameras, choices)
        limits_ms = 0, 1000 * MAX_CAMERA_DELAY_S
        delay_ms = theme.slider("Latency", 1000 * view.camera_delay_s, limits_ms, "%.0f ms")
        theme.tip("How old the picture is, as for a teleoperator (R, F)")
        if delay_ms is not None:
            view.camera_delay_s = delay_ms / 1000

    imgui.separator_text("Panels")
    view.resets_layout = theme.button("Put the panels back", width=-1)
