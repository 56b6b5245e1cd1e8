"""The key legend, the progress bar, and the dialogs for saving a video or a test."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from imgui_bundle import imgui, imgui_ctx

from ...bench.suites.scenarios.from_driving import row_from
from ...files.errors import InputError
from ...recordings.recording import Recording
from .. import saving, theme
from ..jobs import BackgroundJob
from ..keys import LEGEND
from ..theme import em
from ..workspace import Workspace

_FLAGS = (
    imgui.WindowFlags_.always_auto_resize
    | imgui.WindowFlags_.no_docking
    | imgui.WindowFlags_.no_collapse
    | imgui.WindowFlags_.no_saved_settings
)


def _centre_next_window() -> None:
    centre = imgui.get_main_viewport().get_center()
    imgui.set_next_window_pos(centre, imgui.Cond_.always, imgui.ImVec2(0.5, 0.5))


def legend(work: Workspace) -> None:
    """Draws the list of keys."""
    _centre_next_window()
    work.view.legend = bool(imgui.begin("Keys", True, _FLAGS)[1])
    for keys, action in LEGEND:
        theme.text(keys, theme.ACCENT)
        imgui.same_line(em(12))
        theme.text(action)
    imgui.separator()
    theme.text("Drop a policy, a robot, a recording or a result folder to open it.", theme.SOFT)
    imgui.end()


def progress(job: BackgroundJob, remark: str) -> None:
    """Draws a job's progress bar in the middle of an otherwise empty window."""
    _centre_next_window()
    imgui.set_next_window_size(imgui.ImVec2(em(26), em(6)))
    flags = imgui.WindowFlags_.no_decoration | imgui.WindowFlags_.no_saved_settings
    imgui.begin("progress", None, flags)
    theme.text(job.description)
    imgui.progress_bar(job.progress or -imgui.get_time(), imgui.ImVec2(-1, em(0.8)), "")
    theme.text(remark, theme.SOFT)
    imgui.end()


@contextmanager
def modal(title: str, width_em: float = 29) -> Iterator[bool]:
    """A dialog in the middle of the window. Yields whether it is open."""
    _centre_next_window()
    imgui.set_next_window_size(imgui.ImVec2(em(width_em), 0))
    with imgui_ctx.begin_popup_modal(title, _FLAGS) as popup:
        yield popup.visible


def confirmed(
    verb: str, *, also: bool = False, enabled: bool = True, enter_in_fields: bool = False
) -> bool:
    """Draws a dialog's two buttons, and closes it if one is pressed. True for the first.

    Enter and Escape press them too, unless they only end the typing in a field.
    """
    imgui.spacing()
    keys_count = enter_in_fields or not imgui.get_io().want_text_input
    enter = keys_count and imgui.is_key_pressed(imgui.Key.enter, False)
    yes = theme.button(verb, lit=theme.ACCENT, width=em(7), enabled=enabled)
    yes = enabled and (yes or enter or also)
    imgui.same_line()
    escape = keys_count and imgui.is_key_pressed(imgui.Key.escape, False)
    if theme.button("Cancel", width=em(7)) or yes or escape:
        imgui.close_current_popup()
    return yes


def time_slider(work: Workspace, label: str, time_s: float, limits: tuple[float, float]) -> float:
    """A slider for a moment. The playhead follows it, so that the stage shows that moment."""
    if (moved_s := theme.slider(label, time_s, limits, "%.1f s")) is None:
        return time_s
    work.session.seek(moved_s)
    return moved_s


class TestDialog:
    """Shows what a test would hold, and asks for its name. The run is paused meanwhile."""

    TITLE = "Save as test"

    def __init__(self) -> None:
        self._name, self._folder, self._end_s = "my test", str(Path("runs", "my-tests")), 0.0
        self._recording: Recording | None = None

    def open(self, work: Workspace) -> None:
        """Shows the dialog."""
        work.session.playing = False
        self._recording, self._end_s = saving.default_test(work.session)
        imgui.open_popup(self.TITLE)

    def draw(self, work: Workspace) -> None:
        """Draws the dialog if it is open, and saves the test once it is confirmed."""
        with modal(self.TITLE) as is_open:
            if not (is_open and (recording := self._recording)):
                return
            theme.remark(
                "The commands, pushes and floor since a reset or a change of floor "
                "become a test that any policy can be run on."
            )
            _, self._name = imgui.input_text(theme.labelled("Name"), self._name)
            _, self._folder = imgui.input_text(theme.labelled("Suite"), self._folder)
            limits = recording.start_s, recording.end_s
            self._end_s = time_slider(work, "Until", self._end_s, limits)
            imgui.separator_text("What will be saved")
            row = self._preview(recording)
            if confirmed("Save", enabled=bool(row)) and row:
                with work.notices.of_errors():
                    saving.save_test(work, Path(self._folder.strip()).expanduser(), row)

    def _preview(self, recording: Recording) -> dict[str, Any] | None:
        """Says what the test holds, and returns it unless it cannot be made."""
        try:
            row = row_from(recording, self._name, self._end_s)
        except InputError as error:
            theme.text(str(error), theme.BAD, wrap=True)
            return None
        for line in saving.describe_test(row, recording, self._end_s):
            theme.text(line, wrap=True)
        if left_out := recording.moment_at(self._end_s).conditions.describe():
            advice = f"A test does not hold these, so give them to bench: {', '.join(left_out)}"
            theme.text(advice, theme.WARNING, wrap=True)
        return row
