"""A deploy program's remote, its clock and its output."""

import re

from imgui_bundle import imgui, imgui_ctx

from ...policies.policy import program_of
from ...policies.programs.controller import ProgramController
from ...policies.programs.report import describe_topics
from ...sim.events import Button
from .. import theme
from ..workspace import Workspace

_PICTOGRAMS = re.compile("[\u2600-\u27bf\ufe0f\U0001f000-\U0001ffff] ?")  # The font lacks them.
_ROWS: tuple[tuple[Button, ...], ...] = (
    ("L2", "L1", "R1", "R2"),
    ("up", "down", "left", "right"),
    ("A", "B", "X", "Y"),
    ("select", "F1", "F2", "start"),
)


class ProgramPanel:
    """Shows the selected run's program."""

    def __init__(self) -> None:
        self._held: list[Button] = []

    def draw(self, work: Workspace) -> None:
        """Draws the panel."""
        run = work.session.selected
        program = run.recorder and program_of(run.recorder.episode.policy)
        if not program:
            theme.remark("This is the recording of a program, which is not running.")
            return
        _status(program, has_ended=run.recording.ending is not None)
        imgui.separator_text("Remote")
        self._remote(work, enabled=program.is_running and work.session.is_live(run))
        imgui.separator_text("Output")
        with imgui_ctx.begin_child("output"), theme.small_font():
            for line in program.output:
                theme.text(_PICTOGRAMS.sub("", line), theme.SOFT, wrap=True)
            if imgui.get_scroll_y() >= imgui.get_scroll_max_y():
                imgui.set_scroll_here_y(1)

    def _remote(self, work: Workspace, *, enabled: bool) -> None:
        width = (imgui.get_content_region_avail().x - 3 * imgui.get_style().item_spacing.x) / 4
        for row in _ROWS:
            for name in row:
                lit = theme.ACCENT if name in self._held else None
                hint = "Click to press it. Right-click to hold it down for the next press."
                if theme.button(name, hint, lit=lit, width=width, enabled=enabled):
                    work.session.press([*(held for held in self._held if held != name), name])
                    self._held = []
                elif imgui.is_item_clicked(imgui.MouseButton_.right):
                    (self._held.remove if lit else self._held.append)(name)
                if name != row[-1]:
                    imgui.same_line()


def _status(program: ProgramController, *, has_ended: bool) -> None:
    report = program.report()
    if has_ended:
        theme.text("It has ended. Backspace starts it again.", theme.BAD, wrap=True)
    elif not (program.is_running and report):
        doing = "pressing its buttons" if report else "waiting for it to connect"
        theme.text(f"On the crane: {doing}…", theme.WARNING, wrap=True)
    elif report.lost_ms is None:
        theme.text(f"Virtual clock, loop at {report.loop_hz or 0:.0f} Hz", theme.GOOD)
    else:
        clock = f"Wall clock, loop at {report.loop_hz or 0:.0f} Hz, {report.lost_ms:.0f} ms lost"
        theme.text(clock, theme.WARNING if program.is_behind else theme.GOOD, wrap=True)
        theme.tip("The time by which the simulation has fallen behind. It never catches up.")
    if report:
        with theme.small_font():
            theme.text(describe_topics(report.matched, report.unmatched), theme.SOFT, wrap=True)
            for warning in report.warnings() if program.is_running else ():
                theme.text(warning, theme.WARNING, wrap=True)
