"""What `check` or `preflight` found. A click on a finding opens the run that shows it."""

from collections.abc import Callable
from functools import partial

from imgui_bundle import icons_fontawesome_6 as icons
from imgui_bundle import imgui

from ...diagnosis.routine import Subject
from ...rendering.headless import OnProgress
from ...sim.robots import RobotSource, require_meshes
from .. import theme
from ..findings import Findings, open_finding
from ..theme import em
from ..workspace import Workspace

_MARKS = {
    "pass": (icons.ICON_FA_CHECK, theme.GOOD),
    "warn": (icons.ICON_FA_TRIANGLE_EXCLAMATION, theme.WARNING),
    "fail": (icons.ICON_FA_XMARK, theme.BAD),
}


class FindingsPanel:
    """Lists the latest findings. It appears once there are some."""

    def __init__(self) -> None:
        self._title = ""
        self._found: Findings | None = None
        self._robot: RobotSource | None = None
        self._is_new = False

    def is_for(self, work: Workspace) -> bool:
        """Whether it has findings, and they are about the robot that is open."""
        return self._robot is work.policy_list.robot.source

    def take_news(self) -> bool:
        """Whether findings have arrived since the last call."""
        is_new, self._is_new = self._is_new, False
        return is_new

    def start(
        self, work: Workspace, name: str, find: Callable[[Subject, OnProgress], Findings]
    ) -> None:
        """Starts a job that finds something out about the selected run's policy."""
        source, robot = work.session.source_of(work.session.selected), work.policy_list.robot
        work.policy_list.load(source.as_data(), robot, None)  # It refuses a recording's code.
        require_meshes(robot.source)
        title = f"{name} of {source.label}"

        def show(found: Findings) -> None:
            self._title, self._found = title, found
            self._robot, self._is_new = robot.source, True

        work.jobs.start(title, partial(find, Subject(source, robot.source)), show)

    def draw(self, work: Workspace) -> None:
        """Draws the findings."""
        assert self._found
        theme.text(self._title, theme.ACCENT, wrap=True)
        for number, finding in enumerate(self._found.findings):
            imgui.separator()
            top = imgui.get_cursor_pos()
            theme.text(*_MARKS[finding.level])
            imgui.same_line(em(2.1))
            theme.text(finding.sentence, wrap=True)
            if finding.recording:
                height = imgui.get_item_rect_size().y
                imgui.set_cursor_pos(top)
                imgui.push_style_color(imgui.Col_.header_hovered, theme.rgba(theme.TEXT, 0.1))
                imgui.push_style_color(imgui.Col_.header_active, theme.rgba(theme.TEXT, 0.2))
                if imgui.selectable(f"##finding{number}", False, size=imgui.ImVec2(0, height))[0]:
                    open_finding(work, self._found, finding)
                imgui.pop_style_color(2)
                theme.tip("Watch it")
