"""Where the panels go: a bar above, the timeline below, and docks either side of the stage."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from imgui_bundle import imgui

from . import theme
from .logs import plan_of
from .modes import ArmTask, Replay
from .panels import dialogs, log, motion, task, timeline, view, world
from .panels.bar import Bar
from .panels.drive import DrivePanel
from .panels.findings import FindingsPanel
from .panels.inputs import InputsPanel
from .panels.plots import PlotsPanel
from .panels.program import ProgramPanel
from .panels.results import ResultsPanel
from .panels.what_if import WhatIfPanel
from .theme import em
from .tracking_error import TrackingErrors
from .workspace import Workspace

_BAR_EM, _LEFT_EM, _RIGHT_EM = 2.7, 20.5, 23
_FIXED = (
    imgui.WindowFlags_.no_decoration
    | imgui.WindowFlags_.no_move
    | imgui.WindowFlags_.no_docking
    | imgui.WindowFlags_.no_bring_to_front_on_focus
    | imgui.WindowFlags_.no_saved_settings
    | imgui.WindowFlags_.no_scroll_with_mouse
)

Panel = Callable[[Workspace], object]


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
    """Draws every panel, and leaves the middle of the window to the stage."""

    def __init__(self, work: Workspace) -> None:
        self._work = work
        errors, self._findings = TrackingErrors(), FindingsPanel()
        self._bar, self._timeline = Bar(self._findings), timeline.Timeline(errors)
        self._left: dict[str, Panel] = {
            "Results": ResultsPanel().draw,
            "Log": log.draw,
            "Drive": DrivePanel().draw,
            "Motion": motion.draw,
            "Task": task.draw,
            "What if": WhatIfPanel().draw,
            "View": view.draw,
            "World": world.draw,
            "Findings": self._findings.draw,
        }
        self._right: dict[str, Panel] = {
            "Program": ProgramPanel().draw,
            "Plots": PlotsPanel(errors).draw,
            "Inputs": InputsPanel().draw,
        }
        self._docked: set[str] = set()
        self._has_checked_layout = False
        self._shown: list[str] = []
        self._to_focus: list[str] = []

    def draw(self, chords: set[str]) -> tuple[imgui.ImVec2, imgui.ImVec2]:
        """Draws the panels, and returns the corner and size of what is left for the stage."""
        work, height = self._work, imgui.get_io().display_size.y
        with _band("bar", 0, em(_BAR_EM)):
            self._bar.draw(work, chords)
        with _band("timeline", height - em(timeline.HEIGHT_EM), em(timeline.HEIGHT_EM)):
            self._timeline.draw(work)
        docks = self._dock_space(height - em(_BAR_EM + timeline.HEIGHT_EM))
        shown = self._panels_to_show()
        for name in shown:
            flags = imgui.WindowFlags_.no_focus_on_appearing
            if name == "Plots":
                flags |= imgui.WindowFlags_.no_scrollbar | imgui.WindowFlags_.no_scroll_with_mouse
            if name in self._docked:  # The window's own fill costs software GL far less.
                flags |= imgui.WindowFlags_.no_background
            is_visible = imgui.begin(name, None, flags)[0]
            self._docked = (
                self._docked | {name} if imgui.is_window_docked() else self._docked - {name}
            )
            if is_visible:
                # A panel acts only once it has closed what it opened.
                with work.notices.of_errors():
                    (self._left | self._right)[name](work)
            imgui.end()
        self._focus_new_panels(shown)
        if work.view.legend:
            dialogs.legend(work)
        stage = imgui.internal.dock_builder_get_central_node(docks)
        if stage is None:  # The stored layout was damaged.
            work.view.resets_layout = True
            return imgui.ImVec2(0, 0), imgui.ImVec2(0, 0)
        return stage.pos, stage.size

    def _panels_to_show(self) -> list[str]:
        work = self._work
        is_log = bool(plan_of(work.session.selected.recording))
        absent = {
            "Log": not is_log,
            **dict.fromkeys(("Drive", "What if", "World", "Inputs"), is_log),
            "Results": not (isinstance(work.mode, Replay) and work.mode.results),
            "Motion": work.session.role != "tracker",
            "Task": not isinstance(work.mode, ArmTask),
            "Program": is_log or not work.session.source_of(work.session.selected).file.program,
            "Findings": not self._findings.is_for(work),
        }
        right = self._right if work.view.instruments else ["Program"]
        return [name for name in (*self._left, *right) if not absent.get(name)]

    def _focus_new_panels(self, shown: list[str]) -> None:
        """Brings the first new tab of each dock to the front, a frame after it has appeared."""
        if self._to_focus:
            imgui.set_window_focus(self._to_focus.pop())
        for dock in (self._left, self._right):
            new = [name for name in dock if name in shown and name not in self._shown]
            self._to_focus += new[:1]
        if self._findings.take_news():
            self._to_focus.append("Findings")
        self._shown = shown

    def _dock_space(self, height: float) -> int:
        imgui.push_style_var(imgui.StyleVar_.window_padding, imgui.ImVec2(0, 0))
        with _band("docks", em(_BAR_EM), height, imgui.WindowFlags_.no_background):
            imgui.pop_style_var()
            docks, view = imgui.get_id("docks"), self._work.view
            if not self._has_checked_layout:  # A panel that a stored layout lacks would float.
                self._has_checked_layout, stored = True, imgui.save_ini_settings_to_memory()
                names = (*self._left, *self._right)
                view.resets_layout |= any(f"[Window][{name}]" not in stored for name in names)
            if view.resets_layout or imgui.internal.dock_builder_get_node(docks) is None:
                view.resets_layout, self._shown = False, []
                self._arrange(docks)
            node = imgui.DockNodeFlags_
            flags = node.passthru_central_node | node.no_docking_over_central_node
            imgui.push_style_color(imgui.Col_.window_bg, theme.rgba(theme.PANEL, 0))
            imgui.dock_space(docks, imgui.ImVec2(0, 0), flags)
            imgui.pop_style_color()
        return docks

    def _arrange(self, docks: int) -> None:
        builder, size = imgui.internal, imgui.get_window_size()
        builder.dock_builder_add_node(docks, builder.DockNodeFlagsPrivate_.dock_space)
        builder.dock_builder_set_node_size(docks, size)
        split = builder.dock_builder_split_node_py
        _, left, rest = split(docks, imgui.Dir.left, em(_LEFT_EM) / size.x)
        _, right, _ = split(rest, imgui.Dir.right, em(_RIGHT_EM) / (size.x - em(_LEFT_EM)))
        for names, dock in ((self._left, left), (self._right, right)):
            for name in names:
                builder.dock_builder_dock_window(name, dock)
        builder.dock_builder_finish(docks)
