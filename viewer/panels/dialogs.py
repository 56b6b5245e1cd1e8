"""The key legend, and the two things that ask before they write: a video, and a test."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from imgui_bundle import imgui

from ...bench.suites.scenarios.from_driving import add_to_suite, row_from
from ...files.documents import validate
from ...files.paths import unused_path
from ...rendering.video import VideoOptions
from .. import theme
from ..keys import LEGEND
from ..live_recorder import default_path
from ..theme import em
from ..workspace import Workspace

_SIZES = ((1280, 720), (1920, 1080), (854, 480), (640, 360))
_FLAGS = (
    imgui.WindowFlags_.always_auto_resize
    | imgui.WindowFlags_.no_docking
    | imgui.WindowFlags_.no_collapse
)


def _centre_next_window() -> None:
    imgui.set_next_window_pos(
        imgui.get_main_viewport().get_center(), imgui.Cond_.always, imgui.ImVec2(0.5, 0.5)
    )


def legend(work: Workspace) -> None:
    _centre_next_window()
    work.view.legend = bool(imgui.begin("Keys", True, _FLAGS)[1])
    for keys, action in LEGEND:
        theme.text(keys, theme.ACCENT)
        imgui.same_line(em(12))
        theme.text(action)
    imgui.separator()
    theme.text(
        "Drop a policy, a recording or a result folder on the window to open it.", theme.SOFT
    )
    imgui.end()


@contextmanager
def _modal(title: str) -> Iterator[bool]:
    _centre_next_window()
    imgui.set_next_window_size(imgui.ImVec2(em(29), 0))
    is_open = imgui.begin_popup_modal(title, None, _FLAGS)[0]
    yield is_open
    if is_open:
        imgui.end_popup()


def _confirmed(verb: str) -> bool:
    imgui.spacing()
    yes = theme.button(verb, lit=theme.ACCENT, width=em(7)) or imgui.is_key_pressed(
        imgui.Key.enter, False
    )
    imgui.same_line()
    if theme.button("Cancel", width=em(7)) or yes or imgui.is_key_pressed(imgui.Key.escape):
        imgui.close_current_popup()
    return yes


class VideoDialog:
    TITLE = "Export a video"

    def __init__(self) -> None:
        self._path, self._range_s, self._size, self._slow = "", [0.0, 0.0], 0, False

    def open(self, work: Workspace) -> None:
        """It offers the loop if there is one, and else the last ten seconds."""
        session = work.session
        is_past = session.time_s < session.end_s - 5 and not session.selected.ghosts
        start_s = session.time_s if is_past else max(session.time_s - 10, session.start_s)
        self._range_s = list(
            session.loop
            or (start_s, min(start_s + 10, session.end_s if is_past else session.time_s + 0.02))
        )
        self._path = str(default_path("video", ".mp4"))
        imgui.open_popup(self.TITLE)

    def draw(self, work: Workspace) -> None:
        with _modal(self.TITLE) as is_open:
            if not is_open:
                return
            session, view = work.session, work.view
            theme.text("With the camera, layout and overlays that you see now.", theme.SOFT)
            _, self._path = imgui.input_text(theme.labelled("File"), self._path)
            theme.tip("An .mp4 or a .gif")
            _, self._range_s = imgui.slider_float2(
                theme.labelled("From, to"), self._range_s, session.start_s, session.end_s, "%.1f s"
            )
            _, self._size = imgui.combo(
                theme.labelled("Size"),
                self._size,
                [f"{width} × {height}" for width, height in _SIZES],
            )
            _, self._slow = imgui.checkbox(
                f"Slow motion round each fall{theme.labelled('Speed')}", self._slow
            )
            if _confirmed("Export"):
                (width, height), (from_s, to_s) = _SIZES[self._size], sorted(self._range_s)
                what = {
                    "layout": view.layout,
                    "camera": view.camera,
                    "overlays": view.overlays,
                    "from_s": from_s,
                    "to_s": max(to_s, from_s + 0.1),
                }
                how = {"width": width, "height": height, "slow_motion": 4 if self._slow else 1}
                with work.showing_errors():
                    work.export_video(
                        unused_path(Path(self._path or "video.mp4").expanduser()),
                        validate(VideoOptions, what | how).model_copy(deep=True),
                    )


class TestDialog:
    TITLE = "Save as test"

    def __init__(self) -> None:
        self._name, self._folder, self._end_s = "my test", str(Path("runs", "my-tests")), 0.0

    def open(self, work: Workspace) -> None:
        self._end_s = work.session.time_s
        imgui.open_popup(self.TITLE)

    def draw(self, work: Workspace) -> None:
        with _modal(self.TITLE) as is_open:
            if not is_open:
                return
            theme.text(
                "The commands, pushes and floor since the last reset or change of floor "
                "become a test that any policy can be run on.",
                theme.SOFT,
                wrap=True,
            )
            _, self._name = imgui.input_text(theme.labelled("Name"), self._name)
            _, self._folder = imgui.input_text(theme.labelled("Suite"), self._folder)
            if _confirmed("Save"):
                with work.showing_errors():
                    row = row_from(work.session.selected.recording, self._name, self._end_s)
                    test_id = add_to_suite(
                        Path(self._folder).expanduser(), row, work.policy_list.robot.source.family
                    )
                    work.notify(
                        f"Saved {test_id}. Run it with: surefoot bench {self._folder} POLICY"
                    )
