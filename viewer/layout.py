"""Where the panels go: a bar above, the timeline below, and docks either side of the stage."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from imgui_bundle import icons_fontawesome_6 as icons
from imgui_bundle import imgui

from . import theme
from .panels import dialogs, timeline, view
from .panels.drive import DrivePanel
from .panels.instruments import Instruments
from .panels.motion import MotionPanel
from .panels.results import ResultsPanel
from .panels.what_if import WhatIfPanel
from .theme import em
from .workspace import Workspace

_BAR_EM = 2.7
_FIXED = (
    imgui.WindowFlags_.no_decoration
    | imgui.WindowFlags_.no_move
    | imgui.WindowFlags_.no_docking
    | imgui.WindowFlags_.no_bring_to_front_on_focus
)


@contextmanager
def _band(name: str, top: float, height: float, flags: int = 0) -> Iterator[None]:
    imgui.set_next_window_pos(imgui.ImVec2(0, top))
    imgui.set_next_window_size(imgui.ImVec2(imgui.get_io().display_size.x, height))
    imgui.push_style_color(imgui.Col_.window_bg, theme.rgba(theme.BAR))
    imgui.push_style_var(imgui.StyleVar_.window_rounding, 0)
    imgui.begin(name, None, _FIXED | flags)
    imgui.pop_style_var()
    imgui.pop_style_color()
    yield
    imgui.end()


class PanelLayout:
    def __init__(self, work: Workspace) -> None:
        self._work = work
        self._timeline, self._instruments = timeline.Timeline(), Instruments()
        self._video, self._test = dialogs.VideoDialog(), dialogs.TestDialog()
        self._side_panels = {
            "Results": ResultsPanel(failures_only=work.failures_only).draw,
            "Drive": DrivePanel().draw,
            "Motion": MotionPanel().draw,
            "What if": WhatIfPanel().draw,
            "View": view.draw,
        }
        self._frames = 0

    def draw(self, *, exporting: bool) -> tuple[imgui.ImVec2, imgui.ImVec2]:
        """Returns the corner and size of what is left for the stage."""
        work, height = self._work, imgui.get_io().display_size.y
        with _band("bar", 0, em(_BAR_EM)):
            self._bar(exporting)
        with _band("timeline", height - em(timeline.HEIGHT_EM), em(timeline.HEIGHT_EM)):
            self._timeline.draw(work)
        imgui.push_style_var(imgui.StyleVar_.window_padding, imgui.ImVec2(0, 0))
        with _band(
            "docks",
            em(_BAR_EM),
            height - em(_BAR_EM + timeline.HEIGHT_EM),
            imgui.WindowFlags_.no_background,
        ):
            imgui.pop_style_var()
            docks = imgui.get_id("docks")
            if not self._frames:
                self._arrange(docks)
            flags = (
                imgui.DockNodeFlags_.passthru_central_node
                | imgui.DockNodeFlags_.no_docking_over_central_node
            )
            imgui.dock_space(docks, imgui.ImVec2(0, 0), flags)

        absent = {"Results": not work.results, "Motion": work.session.role != "tracker"}
        shown = [name for name in self._side_panels if not absent.get(name)]
        for name in shown:
            if imgui.begin(name, None, imgui.WindowFlags_.no_focus_on_appearing)[0]:
                self._side_panels[name](work)
            imgui.end()
        if self._frames == 1:
            imgui.set_window_focus(shown[0])
        if work.view.instruments:
            self._instruments.look_at(work)
            imgui.push_style_var(imgui.StyleVar_.window_padding, imgui.ImVec2(em(0.4), em(0.15)))
            for name, draw in self._instruments.panels.items():
                if work.session.role == "manipulator" and name != "Joint":
                    continue
                if imgui.begin(
                    name,
                    None,
                    imgui.WindowFlags_.no_scrollbar | imgui.WindowFlags_.no_scroll_with_mouse,
                )[0]:
                    draw()
                imgui.end()
            imgui.pop_style_var()
        if work.view.legend:
            dialogs.legend(work)
        self._frames += 1
        stage = imgui.internal.dock_builder_get_central_node(docks)
        return stage.pos, stage.size

    def _arrange(self, docks: int) -> None:
        builder, size = imgui.internal, imgui.get_window_size()
        builder.dock_builder_add_node(docks, builder.DockNodeFlagsPrivate_.dock_space)
        builder.dock_builder_set_node_size(docks, size)
        _, left, rest = builder.dock_builder_split_node_py(docks, imgui.Dir.left, em(20.5) / size.x)
        _, right, _ = builder.dock_builder_split_node_py(
            rest, imgui.Dir.right, em(23) / (size.x - em(20.5))
        )
        for name in self._side_panels:
            builder.dock_builder_dock_window(name, left)
        for name, share in zip(self._instruments.panels, (0.25, 0.28, 0.73, None), strict=True):
            slot = right
            if share:
                _, slot, right = builder.dock_builder_split_node_py(right, imgui.Dir.up, share)
            builder.dock_builder_dock_window(name, slot)
        builder.dock_builder_finish(docks)

    def _bar(self, exporting: bool) -> None:
        work, session = self._work, self._work.session
        imgui.set_cursor_pos_y((imgui.get_window_height() - imgui.get_frame_height()) / 2)
        imgui.align_text_to_frame_padding()
        theme.text(f"{icons.ICON_FA_PERSON_WALKING}  Surefoot", theme.ACCENT)
        buttons_x = imgui.get_window_width() - em(33.4)
        pace = f"{session.real_time_factor:.2f}× real time    {session.frames_per_s:.0f} fps"
        status = pace if session.playing else "paused"
        for job in work.jobs[:1]:
            status = (
                f"{job.description} {job.progress[-1]:.0%}"
                if job.progress
                else job.description + "." * int(3 * time.monotonic() % 4)
            )
        status_x = buttons_x - imgui.calc_text_size(status).x - em(1)
        imgui.same_line(0, em(1))
        words = filter(
            None,
            (
                session.selected.robot.file.title or session.selected.robot.name,
                session.selected.recording.header.title,
            ),
        )
        theme.text(theme.fitted("  ·  ".join(words), status_x - imgui.get_cursor_pos_x() - em(1)))
        imgui.same_line(status_x)
        slow = session.playing and session.real_time_factor < 0.95
        theme.text(status, theme.ACCENT if work.jobs else theme.WARNING if slow else theme.SOFT)

        imgui.same_line(buttons_x)
        label = (
            f"{icons.ICON_FA_STOP}  Stop"
            if work.live_recorder
            else f"{icons.ICON_FA_CIRCLE}  Record"
        )
        if theme.button(
            f"{label}###record",
            "Write what happens to a file under runs/",
            lit=work.live_recorder and theme.BAD,
            width=em(5.6),
        ):
            with work.showing_errors():
                work.toggle_recording()
        imgui.same_line()
        if (
            theme.button(f"{icons.ICON_FA_FILM}  Video", "Export a video (Ctrl+E)", width=em(5))
            or exporting
        ):
            self._video.open(work)
        imgui.same_line()
        if theme.button(
            f"{icons.ICON_FA_FLASK}  Save as test",
            "Turn what you drove into a test",
            width=em(7.8),
            enabled=session.role == "walker",
        ):
            self._test.open(work)
        imgui.same_line()
        work.view.instruments ^= theme.button(
            f"{icons.ICON_FA_CHART_LINE}  Instruments",
            "Plots (I)",
            lit=theme.ACCENT if work.view.instruments else None,
            width=em(7.6),
        )
        imgui.same_line()
        work.view.legend ^= theme.button(
            f"{icons.ICON_FA_KEYBOARD}  Keys", "Every key (F1)", width=em(4.8)
        )
        self._video.draw(work)
        self._test.draw(work)
