"""The policy list, the command, and the world's settings."""

from imgui_bundle import icons_fontawesome_6 as icons
from imgui_bundle import imgui, imgui_ctx

from ...policies.schema.policy_file import Licence
from ...rendering.surfaces import Rgb
from .. import live_runs, picking, theme
from ..checkpoints import Score
from ..mouse import STRONGEST_PUSH
from ..playback import OpenRun
from ..policy_list import PolicyEntry
from ..theme import em
from ..workspace import Workspace, click_force_n
from . import motion, world

_AXES = (("Forward", "vx", "m/s"), ("Left", "vy", "m/s"), ("Turn", "wz", "rad/s"))
_BELOW_THE_LIST_EM = {"walker": 17.6, "tracker": 23.4, "manipulator": 6.4}
_AVERAGE_OVER_S = 0.6


class DrivePanel:
    """The policy list, the command, and the settings that are changed most often."""

    def __init__(self) -> None:
        self._shown_label = ""

    def draw(self, work: Workspace) -> None:
        """Draws the panel."""
        if work.set_aside:
            _way_back(work)
        self._policies(work)
        if work.session.role == "walker":
            imgui.separator_text("Command")
            _command(work)
        elif work.session.role == "tracker":
            imgui.separator_text("Error by body")
            motion.body_errors(work)
        imgui.separator_text("World")
        _push_slider(work)
        if work.session.role != "manipulator":
            world.floor_chooser(work)
        world.latency_slider(work)

    def _policies(self, work: Workspace) -> None:
        session = work.session
        label = session.policy_of(session.selected)["label"]
        policies = work.policy_list
        hint = f"{icons.ICON_FA_MAGNIFYING_GLASS}  Filter the policies"
        policies.filter = theme.search_field(hint, policies.filter)
        if (count := len(picking.candidates(work))) > 1:
            title = f"{icons.ICON_FA_TROPHY}  Pick the best of {count} checkpoints"
            hint = "Race the listed checkpoints, as `surefoot pick` does. It takes some minutes."
            if theme.button(title, hint, width=-1, enabled=not picking.is_picking(work)):
                picking.start_pick(work)
        height = imgui.get_content_region_avail().y - em(_BELOW_THE_LIST_EM[session.role])
        runs = {session.policy_of(run)["label"]: run for run in session.runs}
        with imgui_ctx.begin_child("policies", imgui.ImVec2(0, max(height, em(6)))):
            run_name = ""
            for number, entry in enumerate(policies.listed):
                if entry.run != run_name:
                    _run_heading(run_name := entry.run)
                chosen = entry.source.label == label
                with imgui_ctx.push_id(str(number)), work.notices.of_errors():
                    _policy_row(work, entry, runs.get(entry.source.label), chosen=chosen)
                if chosen and label != self._shown_label and not imgui.is_item_visible():
                    imgui.set_scroll_here_y()
        self._shown_label = label


def _run_heading(name: str) -> None:
    """Names the run whose checkpoints follow, or rules off the policies that belong to none."""
    if not name:
        imgui.separator()
        return
    with theme.small_font():
        heading = f"{icons.ICON_FA_FOLDER}  {name}"
        theme.text(theme.fitted(heading, imgui.get_content_region_avail().x), theme.SOFT)
    theme.tip(name)


def _second_column(entry: PolicyEntry, score: Score | None) -> tuple[str, Rgb]:
    """A checkpoint's step and score, or the terms of a policy that states any."""
    file = entry.source.file
    if entry.step is not None or score:
        step = [] if entry.step is None else [f"step {entry.step:,}"]
        words = "   ".join([*step, f"score {score.value:.2f}"] if score else step)
        return words, theme.GOOD if score and score.is_best else theme.SOFT
    terms = ", ".join(file.licence.restrictions) or file.licence.name.removesuffix(" License")
    if (entry.source.user_files or file.program) and file.licence == Licence():
        terms = ""
    if file.unverified:
        terms = f"unverified, {terms}".removesuffix(", ")
    return terms, theme.WARNING if file.licence.restrictions or file.unverified else theme.SOFT


def _policy_row(work: Workspace, entry: PolicyEntry, run: OpenRun | None, *, chosen: bool) -> None:
    session, file, left = work.session, entry.source.file, imgui.get_cursor_pos_x()
    width, usable = imgui.get_content_region_avail().x, entry.ready or chosen
    clicked, _ = imgui.selectable("##policy", chosen, size=imgui.ImVec2(width - em(1.6), 0))
    unverified = file.unverified and f"Unverified: {file.unverified}"
    score = work.policy_list.scores.get(entry.source.network_sha256 or "")
    facts = file.title, f"Licence: {file.licence.describe()}", unverified, entry.problem
    theme.tip("\n".join(filter(None, [score.description] if score else facts)))

    terms, terms_rgb = _second_column(entry, score)
    if not usable:
        terms, terms_rgb = "unavailable" if entry.problem else "loading…", theme.SOFT
    imgui.same_line(left + em(0.3))
    room = width - em(2.2)
    name = theme.fitted(entry.source.label.removeprefix(f"{entry.run}/"), 0.6 * room)
    theme.text(name, theme.TEXT if usable else theme.SOFT)
    with theme.small_font():
        terms = theme.fitted(terms, room - imgui.get_item_rect_size().x - em(0.6))
        imgui.same_line(left + em(0.3) + room - imgui.calc_text_size(terms).x - em(0.2))
        imgui.set_cursor_pos_y(imgui.get_cursor_pos_y() + em(0.12))
        theme.text(terms, terms_rgb)

    imgui.same_line(left + width - em(1.0))
    icon, rgb = (icons.ICON_FA_CIRCLE, run.colour) if run else (icons.ICON_FA_PLUS, theme.SOFT)
    with imgui_ctx.push_style_color(imgui.Col_.text, theme.rgba(rgb, 1 if usable else 0)):
        toggled, _ = imgui.selectable(f"{icon}##run", False)
    theme.tip("Close this run" if run else "Run it side by side, from this moment")

    if run and toggled:
        session.remove_run(run)
    elif run and clicked and not chosen:
        session.selected = run
    elif entry.ready and toggled:
        live_runs.add_run(work, entry.source)
    elif entry.ready and clicked and not chosen:
        live_runs.swap(work, entry.source)


def _command(work: Workspace) -> None:
    session, recording = work.session, work.session.selected.recording
    index = recording.index_at(session.time_s)
    commanded = recording.ticks["command"][index].tolist()
    recent = slice(recording.index_at(session.time_s - _AVERAGE_OVER_S), index + 1)
    measured = recording.measured_velocity(recent).mean(axis=0)
    ranges = session.source_of(session.selected).file.commands
    for axis, (label, name, unit) in enumerate(_AXES):
        low, high = getattr(ranges, name)
        shown = f"%.2f {unit}   (measured {round(measured[axis], 2) + 0:.2f})"
        if (value := theme.slider(label, commanded[axis], (low, high), shown)) is not None:
            session.held_command[axis] = value
            with work.notices.of_errors():
                session.take_keyboard()
        corner, far = imgui.get_item_rect_min(), imgui.get_item_rect_max()
        share = min(max((measured[axis] - low) / max(high - low, 1e-6), 0), 1)
        x = min(max(corner.x + share * (far.x - corner.x), corner.x + em(0.5)), far.x - em(0.5))
        mark = imgui.ImVec2(x - em(0.4), far.y - em(0.2)), imgui.ImVec2(x + em(0.4), far.y)
        imgui.get_window_draw_list().add_rect_filled(*mark, theme.packed(theme.GOOD))
    hint = "Set the command that the sliders hold to zero"
    if theme.button("Stop", hint, width=-1, enabled=any(session.held_command)):
        session.held_command = [0.0, 0.0, 0.0]


def _push_slider(work: Workspace) -> None:
    usual_n = click_force_n(work.policy_list.robot)
    limits = 0.1 * usual_n, STRONGEST_PUSH * usual_n
    shown = "%.0f N" if usual_n >= 10 else "%.1f N"
    work.push_n = theme.slider("Push", work.push_n, limits, shown, logarithmic=True) or work.push_n
    theme.tip("The force of a click, for 0.1 s. On an object it is scaled by its mass.")


def _way_back(work: Workspace) -> None:
    """Says what is shown in place of the user's own runs, and offers to return to them."""
    theme.text(work.headline, theme.ACCENT, wrap=True)
    if theme.button(f"{icons.ICON_FA_ARROW_LEFT}  Back to my run", "Escape", width=-1):
        work.go_back()
