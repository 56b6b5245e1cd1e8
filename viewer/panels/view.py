"""What the stage shows."""

from dataclasses import fields

from imgui_bundle import imgui

from ...rendering.scene import default_camera
from .. import theme
from ..keys import MAX_CAMERA_DELAY_S
from ..workspace import Workspace


def draw(work: Workspace) -> None:
    view = work.view
    _, as_ghosts = imgui.combo(
        theme.labelled("Layout"), view.layout == "ghost", ["tiles", "ghosts in one scene"]
    )
    view.layout = "ghost" if as_ghosts else "grid"
    if theme.button("Reset the camera", width=-1):
        view.camera = default_camera(work.session.selected.recording)

    imgui.separator_text("Overlays")
    for name in (overlay.name for overlay in fields(view.overlays)):
        if name == "reference_unaligned" and work.session.role != "tracker":
            continue
        setattr(
            view.overlays,
            name,
            imgui.checkbox(name.replace("_", " ").capitalize(), getattr(view.overlays, name))[1],
        )

    imgui.separator_text("Head camera")
    if work.session.selected.robot.file.landmarks.head_camera is None:
        return theme.text("This robot's file names none.", theme.SOFT, wrap=True)
    _, view.head_cameras = imgui.combo(
        theme.labelled("Eyes"), view.head_cameras, ["off", "single", "stereo"]
    )
    delay_ms = imgui.slider_int(
        theme.labelled("Latency"),
        round(1000 * view.camera_delay_s),
        0,
        round(1000 * MAX_CAMERA_DELAY_S),
        "%d ms",
        imgui.SliderFlags_.always_clamp,
    )[1]
    view.camera_delay_s = delay_ms / 1000
    return theme.tip("How old the picture is, as for a teleoperator (R, F)")
