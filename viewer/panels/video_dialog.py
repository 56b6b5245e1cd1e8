"""The dialog that exports a video, a still or a filmstrip."""

from pathlib import Path
from typing import Any, get_args

from imgui_bundle import imgui

from ...files.paths import unused_path
from ...rendering.export import MAX_FRAMES, VideoOptions
from ...rendering.layouts import CAMERAS
from ...rendering.shot import Background
from .. import saving, theme
from ..live_recorder import default_path
from ..workspace import Workspace
from .dialogs import confirmed, modal, time_slider
from .view import layout_chooser

_SUFFIXES = {"video": (".mp4", ".gif"), "still": (".png",), "filmstrip": (".png",)}
_SIZES = ["1280 × 720", "1920 × 1080", "854 × 480", "640 × 360", "3840 × 2160"]
_AS_NOW = "as you see it now"
_SWITCHES = {
    "plots": "Plots of velocity and joint load",
    "clean": "Clean: no captions, arrows or markers",
    "draft": "Draft: several times faster, and rougher",
}


class VideoDialog:
    """Asks what to export, and into which file. The run is paused meanwhile."""

    TITLE = "Export a video or a figure"

    def __init__(self) -> None:
        self._kind, self._path, self._from_s, self._to_s = "video", "", 0.0, 0.0
        self._size, self._camera, self._background = _SIZES[0], _AS_NOW, "studio"
        self._frames, self._is_slowed = 6, False
        self._switches = dict.fromkeys(_SWITCHES, False)

    def open(self, work: Workspace) -> None:
        """Shows the dialog."""
        work.session.playing = False
        self._from_s, self._to_s = saving.default_video_range_s(work.session)
        self._name_the_file()
        imgui.open_popup(self.TITLE)

    def _name_the_file(self) -> None:
        self._path = str(default_path(self._kind, _SUFFIXES[self._kind][0]))

    def draw(self, work: Workspace) -> None:
        """Draws the dialog if it is open, and starts the export once it is confirmed."""
        with modal(self.TITLE) as is_open:
            if not is_open:
                return
            self._choose_kind()
            _, self._path = imgui.input_text(theme.labelled("File"), self._path)
            self._choose_times(work)
            self._choose_look(work)
            problem = self._problem()
            theme.text(*((problem, theme.BAD) if problem else self._about_the_fall(work)))
            if confirmed("Export", enabled=not problem):
                with work.notices.of_errors():
                    path = unused_path(Path(self._path.strip()).expanduser())
                    saving.export_video(work, path, self._options(work))

    def _choose_kind(self) -> None:
        for kind in _SUFFIXES:
            if imgui.radio_button(kind.capitalize(), kind == self._kind):
                self._kind = kind
                self._name_the_file()
            imgui.same_line(0, theme.em(1.2))
        imgui.new_line()

    def _choose_times(self, work: Workspace) -> None:
        limits = work.session.start_s, work.session.end_s
        if self._kind == "still":
            time_slider(work, "At", work.session.time_s, limits)
        else:
            self._from_s = time_slider(work, "From", self._from_s, limits)
            self._to_s = time_slider(work, "To", self._to_s, limits)
        if self._kind == "filmstrip":
            frames = theme.slider("Frames", self._frames, (2, MAX_FRAMES), "%.0f")
            self._frames = round(frames or self._frames)
        else:
            self._size = theme.choice("Size", self._size, _SIZES)

    def _choose_look(self, work: Workspace) -> None:
        layout_chooser(work)
        self._camera = theme.choice("Camera", self._camera, [_AS_NOW, *CAMERAS])
        backgrounds = {f"{name} background": name for name in get_args(Background)}
        chosen = theme.choice("Scene", f"{self._background} background", list(backgrounds))
        self._background = backgrounds[chosen]
        if self._kind == "video":
            _, self._is_slowed = imgui.checkbox("Slow motion round each fall", self._is_slowed)
        for name, label in _SWITCHES.items():
            _, self._switches[name] = imgui.checkbox(label, self._switches[name])

    def _problem(self) -> str | None:
        if Path(self._path.strip()).suffix.lower() not in (suffixes := _SUFFIXES[self._kind]):
            return f"The file should end in {' or '.join(suffixes)}."
        if self._kind == "video" and self._background == "transparent":
            return "Only a still or a filmstrip can be transparent."
        is_backwards = self._kind != "still" and self._from_s >= self._to_s
        return "From should be earlier than To." if is_backwards else None

    def _about_the_fall(self, work: Workspace) -> tuple[str, tuple[float, float, float]]:
        found = saving.nearest_fall(work.session, only_selected=False)
        if not found or self._kind == "still":
            return "", theme.SOFT
        if self._from_s <= (fall_s := found[1].time_s) <= self._to_s:
            return f"It includes the fall at {fall_s:.1f} s.", theme.GOOD
        return f"It leaves out the fall at {fall_s:.1f} s.", theme.WARNING

    def _options(self, work: Workspace) -> VideoOptions:
        times = {"from_": self._from_s, "to": self._to_s}
        of_kind: dict[str, Any] = {
            "video": times | {"size": self._size, "slow_motion": 4 if self._is_slowed else 1},
            "still": {"size": self._size, "at": work.session.time_s},
            "filmstrip": times | {"frames": self._frames},
        }[self._kind]
        camera = None if self._camera == _AS_NOW else self._camera
        look = {"layout": work.view.layout, "camera": camera, "background": self._background}
        return VideoOptions.model_validate(of_kind | look | self._switches)
