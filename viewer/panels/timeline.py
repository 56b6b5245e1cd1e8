"""The transport buttons, and the strip with its marks for pushes, swaps and falls."""

from collections.abc import Iterator

from imgui_bundle import icons_fontawesome_6 as icons
from imgui_bundle import imgui

from ...recordings.recording import Recording
from ...rendering.overlays import PUSH_RGB
from ...sim.events import SetDelay, SetFloor, StandUp, Swap
from ...sim.terrain import floor_name
from .. import theme
from ..keys import jump_to_fall, toggle_loop
from ..theme import em
from ..workspace import Workspace

HEIGHT_EM = 3.9
SPEEDS = (0.1, 0.25, 0.5, 1.0, 2.0, 4.0)
_LIVE_SPAN_S = 30
_MARK_STYLES = {
    "push": (PUSH_RGB, 0.08),
    "swap": (theme.TEXT, 0.07),
    "change": (theme.SOFT, 0.05),
    "fall": ((1, 0.15, 0.25), 0.2),
}


def marks(recording: Recording) -> Iterator[tuple[float, str, str]]:
    """Each one's time, kind and description."""
    for push in recording.pushes:
        yield push.start_s, "push", push.describe()
    for step, event in recording.events:
        time_s = step * recording.step_s
        match event:
            case Swap():
                yield time_s, "swap", f"swap to {event.policy['label']}"
            case SetFloor():
                yield time_s, "change", f"floor: {floor_name(event.floor)}"
            case SetDelay():
                yield time_s, "change", f"latency: {1000 * event.delay_s:.0f} ms"
            case StandUp():
                yield time_s, "change", "stood up"
    for fall in recording.falls():
        yield fall.time_s, "fall", fall.describe()


class Timeline:
    def __init__(self) -> None:
        self._loop_from_s: float | None = None

    def draw(self, work: Workspace) -> None:
        top = imgui.get_cursor_pos_y()
        imgui.set_cursor_pos_y((imgui.get_window_height() - imgui.get_frame_height()) / 2)
        self._buttons(work)
        imgui.same_line(em(25.6))
        imgui.set_cursor_pos_y(top)
        self._strip(work)

    @staticmethod
    def _buttons(work: Workspace) -> None:
        session = work.session
        for icon, hint, lit, action in (
            (icons.ICON_FA_ROTATE_LEFT, "Reset (Backspace)", None, work.reset),
            (icons.ICON_FA_BACKWARD_STEP, "Step back (,)", None, lambda: session.step(-1)),
            (
                icons.ICON_FA_PAUSE if session.playing else icons.ICON_FA_PLAY,
                "Play or pause (Space)",
                theme.ACCENT,
                session.toggle_playing,
            ),
            (icons.ICON_FA_FORWARD_STEP, "Step forward (.)", None, lambda: session.step(1)),
            (
                icons.ICON_FA_PERSON_FALLING,
                "Jump to just before the next fall (J)",
                None,
                lambda: jump_to_fall(work),
            ),
            (
                icons.ICON_FA_REPEAT,
                "Loop (L). Right-drag on the timeline to choose the range.",
                session.loop and theme.ACCENT,
                lambda: toggle_loop(work),
            ),
        ):
            if theme.button(f"{icon}###{hint}", hint, lit=lit, width=em(2)):
                with work.showing_errors():
                    action()
            imgui.same_line(0, em(0.25))
        imgui.set_next_item_width(em(4.6))
        session.speed = SPEEDS[
            imgui.combo(
                "##speed", SPEEDS.index(session.speed), [f"{speed:g}×" for speed in SPEEDS]
            )[1]
        ]
        imgui.same_line()
        if session.is_live(session.selected) or not session.selected.is_running:
            theme.text(f"{session.time_s:7.2f} s")
        elif theme.button("Go live", "Skip to the newest moment", width=em(4.8)):
            session.seek(session.selected.recording.end_s)
            session.playing, session.loop = True, None

    def _strip(self, work: Workspace) -> None:
        session = work.session
        corner, size = imgui.get_cursor_screen_pos(), imgui.get_content_region_avail()
        imgui.invisible_button(
            "strip",
            imgui.ImVec2(max(size.x, 1), max(size.y, 1)),
            imgui.ButtonFlags_.mouse_button_left | imgui.ButtonFlags_.mouse_button_right,
        )
        start_s = session.start_s
        span_s = max(
            session.horizon_s - start_s,
            _LIVE_SPAN_S if session.is_free_drive and session.selected.recorder else 0.1,
        )
        mouse_s = start_s + span_s * min(
            max((imgui.get_mouse_pos().x - corner.x) / max(size.x, 1), 0), 1
        )
        if imgui.is_item_active() and imgui.is_mouse_down(0):
            session.seek(mouse_s)
            session.playing = False
        elif imgui.is_item_active():
            self._loop_from_s = mouse_s if self._loop_from_s is None else self._loop_from_s
            low, high = sorted((self._loop_from_s, mouse_s))
            session.loop = (
                (low, min(high, session.end_s)) if min(high, session.end_s) - low > 0.1 else None
            )
        elif self._loop_from_s is not None:
            self._loop_from_s = None
            session.seek(session.loop[0] if session.loop else session.time_s)

        draw = imgui.get_window_draw_list()

        def box(
            from_s: float, to_s: float, top: float, bottom: float, colour: int, widen: float = 0
        ) -> None:
            left, right = (corner.x + size.x * (t - start_s) / span_s for t in (from_s, to_s))
            draw.add_rect_filled(
                imgui.ImVec2(left - widen, corner.y + top * size.y),
                imgui.ImVec2(right + widen, corner.y + bottom * size.y),
                colour,
            )

        box(start_s, start_s + span_s, 0.12, 0.88, theme.packed(theme.FIELD))
        rows = [
            (recording, run, recording is run.recording)
            for run in session.runs
            for recording in (run.recording, *run.ghosts[:1])
        ]
        nearby = []
        for number, (recording, run, is_real) in enumerate(rows):
            top, bottom = (0.12 + 0.76 * edge / len(rows) for edge in (number, number + 0.92))
            colour = theme.packed(
                run.colour if is_real else theme.SOFT,
                0.42 if is_real and run is session.selected else 0.22,
            )
            box(max(recording.start_s, start_s), recording.end_s, top, bottom, colour)
            for time_s, kind, words in marks(recording):
                if time_s < start_s or (
                    kind == "push" and recording is not session.selected.recording
                ):
                    continue
                rgb, width_em = _MARK_STYLES[kind]
                extent = (0.72, 1.0) if kind == "push" else (top, bottom)
                box(time_s, time_s, *extent, theme.packed(rgb), em(width_em))
                if abs(time_s - mouse_s) < span_s * em(0.4) / max(size.x, 1):
                    nearby.append(
                        f"{recording.label}: {words}" if kind == "fall" and len(rows) > 1 else words
                    )
        if session.loop:
            box(*session.loop, 0, 1, theme.packed(theme.TEXT, 0.16))
        box(session.time_s, session.time_s, 0, 1, theme.packed((1, 1, 1)), em(0.08))
        if imgui.is_item_hovered() and imgui.begin_tooltip():
            theme.text("\n".join([f"{mouse_s:.2f} s", *list(dict.fromkeys(nearby))[:8]]))
            imgui.end_tooltip()
