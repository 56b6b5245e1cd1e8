"""Carrying on from the playhead with something changed."""

from imgui_bundle import icons_fontawesome_6 as icons
from imgui_bundle import imgui

from .. import theme
from ..every_policy import chosen_stretch, try_on_every_policy
from ..findings import shrink_selected
from ..workspace import Workspace


class WhatIfPanel:
    """Branches the selected run with another policy, other commands or another push."""

    def __init__(self) -> None:
        self._label: str | None = None
        self._keyboard = False
        self._push_percent = 100

    def draw(self, work: Workspace) -> None:
        """Draws the panel."""
        self._branch(work)
        if work.session.role != "manipulator":
            self._every_policy(work)
            self._shrink(work)

    def _branch(self, work: Workspace) -> None:
        session = work.session
        run, now = session.selected, session.policy_of(session.selected)["label"]
        theme.text(f"{now} at {session.time_s:.2f} s", run.colour, wrap=True)
        theme.remark(
            "Move the playhead to any moment, change something, and carry on. "
            "The original stays as a ghost."
        )

        imgui.separator_text("Carry on with")
        entries = work.policy_list.entries
        ready = {e.source.label: e.source for e in entries if e.ready and e.source.label != now}
        self._label = self._label if self._label in ready else None
        flags = imgui.ComboFlags_.height_large
        if imgui.begin_combo(theme.labelled("Policy"), self._label or "the same", flags):
            for label in (None, *ready):
                if imgui.selectable(label or "the same", label == self._label)[0]:
                    self._label = label
            imgui.end_combo()
        choices = ["the same", "my keyboard"]
        self._keyboard = bool(imgui.combo(theme.labelled("Commands"), self._keyboard, choices)[1])

        imgui.separator_text("The next push")
        if push := session.next_push():
            theme.text(f"A {push.describe()}, at {push.start_s:.1f} s", wrap=True)
            shown = f"%.0f%%  ({push.force_n * self._push_percent / 100:.0f} N)"
            shown = shown if self._push_percent else "removed"
            percent = theme.slider("Strength", self._push_percent, (0, 200), shown)
            self._push_percent = self._push_percent if percent is None else round(percent)
        else:
            theme.text("None", theme.SOFT)

        imgui.spacing()
        if theme.button(f"{icons.ICON_FA_CODE_BRANCH}  Branch here", width=-1, lit=theme.ACCENT):
            policy = ready[self._label].as_data() if self._label else None
            session.what_if(policy, keyboard=self._keyboard, push_factor=self._push_percent / 100)
            self._push_percent = 100
        label = f"{icons.ICON_FA_ROTATE_LEFT}  Undo the branch"
        if theme.button(label, width=-1, enabled=bool(run.ghosts)):
            session.undo_branch()

    @staticmethod
    def _every_policy(work: Workspace) -> None:
        imgui.separator_text("Every policy")
        stretch = chosen_stretch(work.session)
        advice = "Push the robot, or right-drag on the timeline to choose a stretch."
        theme.remark(f"Runs {stretch.description} on each listed policy." if stretch else advice)
        label = f"{icons.ICON_FA_TABLE_CELLS}  Try this on every policy"
        if theme.button(label, "P", width=-1, enabled=bool(stretch) and not work.jobs.running):
            try_on_every_policy(work)

    @staticmethod
    def _shrink(work: Workspace) -> None:
        imgui.separator_text("Shrink")
        theme.remark("Finds the fewest and weakest pushes that still make it fall.")
        can_shrink = bool(work.session.selected.recording.falls()) and not work.jobs.running
        label = f"{icons.ICON_FA_COMPRESS}  Shrink this fall"
        if theme.button(label, width=-1, enabled=can_shrink):
            shrink_selected(work)
