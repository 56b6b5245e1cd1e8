"""The bar along the top: the menus, what is going on, and the buttons that save."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from imgui_bundle import icons_fontawesome_6 as icons
from imgui_bundle import imgui, imgui_ctx

from ...sim.robots import robot_names
from .. import findings, opening, theme
from ..logs import plan_of
from ..theme import em
from ..workspace import Workspace
from .dialogs import TestDialog
from .findings import FindingsPanel
from .open_dialog import OpenDialog
from .video_dialog import VideoDialog

_LABELS_FROM_EM = 76
"""In a narrower window the buttons show only their icons."""


@contextmanager
def _menu(name: str, label: str, hint: str, *, enabled: bool = True) -> Iterator[bool]:
    """A button that drops a menu down. Yields whether the menu is open."""
    if theme.button(f"{label}  {icons.ICON_FA_CARET_DOWN}###{name}", hint, enabled=enabled):
        imgui.open_popup(name)
    below = imgui.ImVec2(imgui.get_item_rect_min().x, imgui.get_item_rect_max().y + em(0.2))
    imgui.same_line()
    imgui.set_next_window_pos(below)
    with imgui_ctx.begin_popup(name) as popup:
        yield popup.visible


def _chosen(label: str, shortcut: str = "", *, ticked: bool = False) -> bool:
    return imgui.menu_item(label.replace("##", "# #"), shortcut, ticked)[0]


class Bar:
    """The top bar and the dialogs that it opens."""

    def __init__(self, findings_panel: FindingsPanel) -> None:
        self._findings = findings_panel
        self._open, self._video, self._test = OpenDialog(), VideoDialog(), TestDialog()

    def draw(self, work: Workspace, chords: set[str]) -> None:
        """Draws the bar. `chords` are the letters that were pressed with Ctrl."""
        if imgui.is_popup_open("", imgui.PopupFlags_.any_popup):
            chords = set()
        imgui.set_cursor_pos_y((imgui.get_window_height() - imgui.get_frame_height()) / 2)
        is_wide = imgui.get_window_width() > em(_LABELS_FROM_EM)
        buttons_x = imgui.get_window_width() - em(33.4 if is_wide else 13.6)
        browsing = self._open_menu(work) | self._robot_menu(work)
        self._check_menu(work)
        _status(work, buttons_x)
        imgui.same_line(buttons_x)
        self._buttons(work, is_wide=is_wide, exporting="e" in chords)
        if browsing or "o" in chords:
            self._open.open()
        for dialog in (self._open, self._video, self._test):
            dialog.draw(work)

    @staticmethod
    def _open_menu(work: Workspace) -> bool:
        """Returns whether the file browser was asked for."""
        label = f"{icons.ICON_FA_FOLDER_OPEN}  Open"
        with _menu("open", label, "A policy, robot, motion, recording or result folder") as is_open:
            if not is_open:
                return False
            browsing = _chosen("A file or folder…", "Ctrl+O")
            if work.opened.watcher and _chosen(f"Stop watching {work.opened.watcher.folder.name}"):
                work.opened.watcher = None
            if work.opened.recent:
                imgui.separator_text("Recent")
            for number, path in enumerate(map(Path, work.opened.recent)):
                imgui.push_id(number)
                if _chosen(theme.fitted(path.name, em(20)), theme.fitted(path.parent.name, em(14))):
                    with work.notices.of_errors():
                        opening.open_paths(work, [path])
                theme.tip(str(path))
                imgui.pop_id()
            return browsing

    @staticmethod
    def _robot_menu(work: Workspace) -> bool:
        """Returns whether the file browser was asked for."""
        robot = work.session.selected.robot
        title = theme.fitted(robot.file.title or robot.name, em(12)).replace("##", "# #")
        with _menu("robot", f"{icons.ICON_FA_ROBOT}  {title}", "Choose another robot") as is_open:
            if not is_open:
                return False
            for name in robot_names():
                if _chosen(name, ticked=name == robot.name and not robot.source.user_files):
                    opening.change_robot(work, name)
            imgui.separator()
            return _chosen("An MJCF, URDF or robot.yaml…")

    def _check_menu(self, work: Workspace) -> None:
        label, hint = f"{icons.ICON_FA_STETHOSCOPE}  Check", "Test the selected policy"
        can_check = work.session.role != "manipulator"
        with _menu("check", label, hint, enabled=can_check) as is_open, work.notices.of_errors():
            if is_open and _chosen("Check the wiring", "a few seconds"):
                self._findings.start(work, "Check", findings.check_findings)
            if is_open and _chosen("Preflight for hardware", "about a minute"):
                self._findings.start(work, "Preflight", findings.preflight_findings)

    def _buttons(self, work: Workspace, *, is_wide: bool, exporting: bool) -> None:
        def button(icon: str, label: str, hint: str, width_em: float, **style: Any) -> bool:
            shown, width = (f"{icon}  {label}", em(width_em)) if is_wide else (icon, em(2.1))
            pressed = theme.button(f"{shown}###{hint}", hint, width=width, **style)
            imgui.same_line()
            return pressed

        hint = "Write what happens to a file under runs/"
        with work.notices.of_errors():
            if work.live_recorder.path:
                if button(icons.ICON_FA_STOP, "Stop", hint, 5.6, lit=theme.BAD):
                    work.live_recorder.stop()
            elif button(icons.ICON_FA_CIRCLE, "Record", hint, 5.6):
                work.live_recorder.start(work.session.runs)
        if (
            button(icons.ICON_FA_FILM, "Video", "Export a video or a figure (Ctrl+E)", 5)
            or exporting
        ):
            self._video.open(work)
        hint, walks = "Turn what you drove into a test", work.session.role == "walker"
        walks &= not plan_of(work.session.selected.recording)
        if button(icons.ICON_FA_FLASK, "Save as test", hint, 7.8, enabled=walks):
            self._test.open(work)
        view, lit = work.view, theme.ACCENT if work.view.instruments else None
        hint = "Plots, joint load and network inputs (I)"
        view.instruments ^= button(icons.ICON_FA_CHART_LINE, "Instruments", hint, 7.6, lit=lit)
        view.legend ^= button(icons.ICON_FA_KEYBOARD, "Keys", "Every key (F1)", 4.8)


def _status(work: Workspace, right: float) -> None:
    """The run's title, and at the right the first job with its Cancel button, or else the speed."""
    session, job = work.session, next((j for j in work.jobs.running if not j.is_cancelled), None)
    left = imgui.get_cursor_pos_x() + em(0.4)
    if job:
        right -= em(2.6)
        dots = "." * int(3 * time.monotonic() % 4)
        tail = f" {job.progress:.0%}" if job.progress is not None else f"{dots:3}"
        status, rgb = theme.fitted(job.description, right - left - em(3.6)) + tail, theme.ACCENT
    elif session.playing:
        status = f"{session.real_time_factor:.2f}× real time    {session.frames_per_s:.0f} fps"
        rgb = theme.WARNING if session.real_time_factor < 0.95 else theme.SOFT
    else:
        status, rgb = "paused", theme.SOFT
    status = theme.fitted(status, right - left - em(0.6))
    status_x = right - imgui.calc_text_size(status).x - em(0.6)
    watching = f"watching {work.opened.watcher.folder.name}" if work.opened.watcher else ""
    imgui.same_line(left)
    title = session.selected.recording.header.title or watching
    theme.text(theme.fitted(title, status_x - left - em(1)))
    imgui.same_line(status_x)
    theme.text(status, rgb)
    if job:
        imgui.same_line(right)
        hint = f"Cancel: {job.description}"
        job.is_cancelled = theme.button(icons.ICON_FA_XMARK, hint, width=em(2))
