"""The transport buttons, the clock, and the strip with its marks for pushes, swaps and falls."""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from imgui_bundle import icons_fontawesome_6 as icons
from imgui_bundle import imgui

from ...recordings.recording import Recording
from ...rendering.overlays import PUSH_RGB
from ...rendering.wording import describe_fall, describe_push
from ...sim.events import PressButton, SetConditions, SetFloor, StandUp, Swap
from ...sim.terrain import floor_name
from .. import live_runs, logs, theme
from ..keys import jump_to_fall
from ..session import Session
from ..theme import em
from ..tracking_error import LARGE_M, NOTABLE_M, TrackingErrors
from ..workspace import Workspace

HEIGHT_EM = 3.9
SPEEDS = (0.1, 0.25, 0.5, 1.0, 2.0, 4.0)
_DRIVE_SPAN_S, _TASK_SPAN_S = 30, 10
_STRIP_FROM_EM = 28
_MARK_STYLES = {
    "push": (PUSH_RGB, 0.08),
    "swap": (theme.TEXT, 0.07),
    "change": (theme.SOFT, 0.05),
    "fall": ((1, 0.15, 0.25), 0.2),
}


def marks(recording: Recording) -> Iterator[tuple[float, str, str]]:
    """The time, kind and description of everything that happened in a recording."""
    for push in recording.pushes:
        yield push.start_s, "push", describe_push(recording, push)
    for step, event in recording.events:
        time_s = step * recording.step_s
        match event:
            case Swap():
                yield time_s, "swap", f"swap to {event.policy['label']}"
            case SetFloor():
                yield time_s, "change", f"floor: {floor_name(event.floor)}"
            case SetConditions():
                after = recording.moment_at(time_s).conditions.model_copy(update=event.changes)
                yield time_s, "change", ", ".join(after.describe()) or "ideal robot"
            case PressButton():
                yield time_s, "change", f"pressed {'+'.join(event.buttons)}"
            case StandUp():
                yield time_s, "change", "stood up"
    for fall in recording.falls():
        yield fall.time_s, "fall", describe_fall(recording, fall)


def draw_time_labels(corner: imgui.ImVec2, width: float, start_s: float, span_s: float) -> None:
    """Writes round times along an axis, as many as have room."""
    least_s = span_s * em(4.5) / max(width, 1)
    decade = 10 ** math.floor(math.log10(least_s))
    step_s = next(decade * factor for factor in (1, 2, 5, 10) if decade * factor >= least_s)
    first, last = math.ceil(start_s / step_s - 1e-9), math.floor((start_s + span_s) / step_s)
    for count in range(first, last + 1):
        label = f"{count * step_s:g} s"
        size = imgui.calc_text_size(label).x
        x = width * (count * step_s - start_s) / span_s - size / 2
        place = imgui.ImVec2(corner.x + min(max(x, 0), width - size), corner.y)
        imgui.get_window_draw_list().add_text(place, theme.packed(theme.SOFT), label)


def zoom_with_wheel(work: Workspace) -> None:
    """Zooms the time axis of the timeline and the plots by this frame's turn of the wheel."""
    if wheel := imgui.get_io().mouse_wheel:
        session = work.session
        work.view.time_axis.zoom(wheel, session.time_s, session.horizon_s - session.start_s)


class Strip(NamedTuple):
    """A rectangle of the screen that stands for a stretch of time."""

    corner: imgui.ImVec2
    size: imgui.ImVec2
    start_s: float
    span_s: float

    @property
    def mouse_s(self) -> float:
        """The time under the mouse."""
        share = (imgui.get_mouse_pos().x - self.corner.x) / self.size.x
        return self.start_s + self.span_s * min(max(share, 0), 1)

    def box(
        self, from_s: float, to_s: float, top: float, bottom: float, colour: int, widen: float = 0
    ) -> None:
        """Fills the part of a stretch that is in view, between two shares of the height."""
        first, last = ((time_s - self.start_s) / self.span_s for time_s in (from_s, to_s))
        if last >= -1e-9 and first <= 1 + 1e-9:
            (x, y), (width, height) = self.corner, self.size
            imgui.get_window_draw_list().add_rect_filled(
                (x + width * max(first, 0) - widen, y + top * height),
                (x + width * min(last, 1) + widen, y + bottom * height),
                colour,
            )


class Timeline:
    """Drag in it to scrub, right-drag to choose a loop, and scroll to zoom."""

    def __init__(self, errors: TrackingErrors) -> None:
        self._errors = errors
        self._loop_from_s: float | None = None

    def draw(self, work: Workspace) -> None:
        """Draws the timeline. When it is zoomed in, a thin strip above it shows the whole run."""
        imgui.set_cursor_pos_y((imgui.get_window_height() - imgui.get_frame_height()) / 2)
        _buttons(work)
        session, axis = work.session, work.view.time_axis
        axis.follow(session.time_s, session.start_s, session.horizon_s, playing=session.playing)
        corner = imgui.get_window_pos() + imgui.ImVec2(em(_STRIP_FROM_EM), em(0.3))
        width = max(imgui.get_window_width() - em(_STRIP_FROM_EM + 0.8), 1)
        live_span_s = _DRIVE_SPAN_S if session.is_free_drive else _TASK_SPAN_S
        least_s = live_span_s if session.selected.is_running else 0.1
        shown = whole = session.start_s, max(session.horizon_s - session.start_s, least_s)
        if axis.is_zoomed or work.view.instruments:
            shown = axis.start_s, axis.span_s
            self._overview(work, Strip(corner, imgui.ImVec2(width, em(0.55)), *whole))
        strip = Strip(corner + imgui.ImVec2(0, em(0.7)), imgui.ImVec2(width, em(1.8)), *shown)
        self._handle_mouse(work, strip, "strip")
        nearby = self._draw_runs(session, strip)
        if imgui.is_item_hovered() and imgui.begin_tooltip():
            theme.text("\n".join([f"{strip.mouse_s:.2f} s", *list(dict.fromkeys(nearby))[:8]]))
            imgui.end_tooltip()
        with theme.small_font():
            draw_time_labels(strip.corner + imgui.ImVec2(0, strip.size.y + em(0.1)), width, *shown)

    def _overview(self, work: Workspace, strip: Strip) -> None:
        session, axis = work.session, work.view.time_axis
        self._handle_mouse(work, strip, "overview")
        theme.tip("The whole run. Scroll to zoom.")
        strip.box(-math.inf, math.inf, 0, 1, theme.packed(theme.FIELD))
        strip.box(session.start_s, session.end_s, 0, 1, theme.packed(session.selected.colour, 0.22))
        strip.box(axis.start_s, axis.end_s, 0, 1, theme.packed(theme.TEXT, 0.3))
        for time_s, kind, _ in marks(session.selected.recording):
            if kind in ("push", "fall"):
                strip.box(time_s, time_s, 0, 1, theme.packed(_MARK_STYLES[kind][0]), em(0.08))

    def _handle_mouse(self, work: Workspace, strip: Strip, name: str) -> None:
        session = work.session
        imgui.set_cursor_screen_pos(strip.corner)
        flags = imgui.ButtonFlags_.mouse_button_left | imgui.ButtonFlags_.mouse_button_right
        imgui.invisible_button(name, strip.size, flags)
        if imgui.is_item_hovered():
            zoom_with_wheel(work)
        if imgui.is_item_active() and imgui.is_mouse_down(0):
            session.seek(strip.mouse_s)
            session.playing = False
        elif imgui.is_item_active() and imgui.is_mouse_down(1):
            if self._loop_from_s is None:
                self._loop_from_s = strip.mouse_s
            low, high = sorted((self._loop_from_s, strip.mouse_s))
            high = min(high, session.end_s)
            session.loop = (low, high) if high - low > 0.1 else None
        elif self._loop_from_s is not None and not imgui.is_mouse_down(1):
            self._loop_from_s = None
            session.seek(session.loop[0] if session.loop else session.time_s)

    def _draw_runs(self, session: Session, strip: Strip) -> list[str]:
        """Draws a row for each run and ghost, and returns the marks that are under the mouse."""
        strip.box(-math.inf, math.inf, 0, 1, theme.packed(theme.FIELD))
        rows = [(one, run) for run in session.runs for one in (run.recording, *run.ghosts[-1:])]
        nearby = []
        for number, (recording, run) in enumerate(rows):
            top, bottom = number / len(rows), (number + 0.92) / len(rows)
            is_selected = recording is session.selected.recording
            rgb = run.colour if recording is run.recording else theme.SOFT
            colour = theme.packed(rgb, 0.42 if is_selected else 0.22)
            strip.box(recording.start_s, recording.end_s, top, bottom, colour)
            if (landed := run.shown(recording)) is not recording:
                strip.box(recording.end_s, landed.end_s, top, bottom, theme.packed(rgb, 0.12))
            if session.role == "tracker" and run is session.selected:
                rows_m = self._errors.of(recording)[:, :2]
                _draw_error(rows_m, (NOTABLE_M, LARGE_M), strip, top, bottom)
            elif logs.plan_of(recording) and recording is not run.recording:
                rows_rad = np.column_stack(logs.joint_errors(run.recording, recording)[:2])
                _draw_error(rows_rad, (logs.NOTABLE_RAD, logs.LARGE_RAD), strip, 0, 1)
            for time_s, kind, label in marks(recording):
                if kind == "push" and run is not session.selected:
                    continue
                rgb, width_em = _MARK_STYLES[kind]
                extent = (0, 1) if len(rows) > 4 else (top, bottom)  # Thin rows would hide it.
                strip.box(time_s, time_s, *extent, theme.packed(rgb), em(width_em))
                if abs(time_s - strip.mouse_s) < strip.span_s * em(0.4) / strip.size.x:
                    is_named = kind == "fall" and len(rows) > 1
                    nearby.append(f"{recording.label}: {label}" if is_named else label)
        if session.loop:
            strip.box(*session.loop, -0.08, 1.08, theme.packed(theme.TEXT, 0.16))
        strip.box(session.time_s, session.time_s, -0.08, 1.08, theme.packed((1, 1, 1)), em(0.08))
        return nearby


def _draw_error(
    rows: np.ndarray, sizes: tuple[float, float], strip: Strip, top: float, bottom: float
) -> None:
    """Draws rows of time and error as bars. `sizes` are a notable error, and one that fills."""
    rows = rows[abs(rows[:, 0] - strip.start_s - strip.span_s / 2) < 0.6 * strip.span_s]
    for (from_s, error), (to_s, _) in itertools.pairwise(rows[:: len(rows) // 400 + 1].tolist()):
        colour = theme.packed(theme.WARNING if error > sizes[0] else theme.GOOD, 0.75)
        strip.box(from_s, to_s, bottom - (bottom - top) * min(error / sizes[1], 1), bottom, colour)


def _buttons(work: Workspace) -> None:
    session = work.session

    def button(icon: str, hint: str, *, lit: bool = False, enabled: bool = True) -> bool:
        rgb = theme.ACCENT if lit else None
        pressed = theme.button(f"{icon}###{hint}", hint, lit=rgb, width=em(2), enabled=enabled)
        imgui.same_line(0, em(0.25))
        return pressed

    if button(icons.ICON_FA_ROTATE_LEFT, "Reset (Backspace)"):
        with work.notices.of_errors():
            live_runs.reset(work)
    if button(icons.ICON_FA_BACKWARD_STEP, "Step back (,)"):
        session.step(-1)
    play = icons.ICON_FA_PAUSE if session.playing else icons.ICON_FA_PLAY
    if button(play, "Play or pause (Space)", lit=True):
        session.toggle_playing()
    if button(icons.ICON_FA_FORWARD_STEP, "Step forward (.)"):
        with work.notices.of_errors():
            session.step(1)
    if button(icons.ICON_FA_PERSON_FALLING, "Jump to the next fall (J)"):
        jump_to_fall(work)
    hint = "Loop (L), or right-drag on the timeline"
    if button(icons.ICON_FA_REPEAT, hint, lit=bool(session.loop)):
        session.toggle_loop()
    is_behind = session.selected.is_running and not session.is_live(session.selected)
    hint = "Go live: skip to the newest moment"
    if button(icons.ICON_FA_FORWARD_FAST, hint, lit=is_behind, enabled=is_behind):
        session.seek(session.selected.recording.end_s)
        session.playing, session.loop = True, None
    imgui.set_next_item_width(em(4.6))
    speeds = [f"{speed:g}×" for speed in SPEEDS]
    session.speed = SPEEDS[imgui.combo("##speed", SPEEDS.index(session.speed), speeds)[1]]
    imgui.same_line()
    theme.text(f"{session.time_s:7.2f} s")
