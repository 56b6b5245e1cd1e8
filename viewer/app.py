"""The frame loop: input, then simulation, then drawing."""

import time
from collections.abc import Sequence
from concurrent.futures import wait
from functools import partial

from imgui_bundle import imgui

from ..policies.policy import program_of
from ..rendering import quality
from ..rendering.camera import Rect
from ..rendering.captions import BOX_OPACITY, Caption, wrapped
from ..rendering.layouts import Tile
from ..rendering.scene import Scene, inset_side_px
from ..rendering.surfaces import Rgb
from . import opening, saving, theme
from .jobs import BackgroundJob
from .keys import Keys
from .layout import PanelLayout
from .logs import plan_of
from .mouse import Mouse
from .panels import dialogs
from .playback import OpenRun
from .window import Window
from .workspace import Workspace

_MAX_FPS = 60
_FPS_BESIDE_A_LATE_PROGRAM = 10  # Software GL would take the cores that it needs.
_REST_AFTER_S, _RESTING_FRAME_S = 1.0, 0.25
_HINT_S = 12
_BLAMES_LATENESS_S = 2
_LIVE_HINTS = {
    "walker": ("WASD and QE drive", "arrow keys swap policy", "click the robot to push it"),
    "tracker": ("Arrow keys swap tracker", "N plays the next clip", "click the robot to push it"),
    "manipulator": ("Click an object to push it", "arrow keys swap policy"),
}
_REPLAY_HINTS = ("Space pauses", "J jumps to a fall", "arrow keys hand over to another policy")
_LOG_HINTS = ("Space pauses", "I plots the log against its simulation")
_DOWN_HINT = "The robot is down. Backspace resets it, J rewinds, and {}."


def _program_message(run: OpenRun) -> str | None:
    """Says that a deploy program is starting, or what its fall means."""
    if not (run.recorder and (program := program_of(run.recorder.episode.policy))):
        return None
    if run.recording.ending:
        return "The program has ended. Backspace starts it again."
    if not program.is_running:
        return "The program is starting, with the robot on the crane."
    if program.repeats or not run.recording.ticks["down"][-1]:
        return None
    fall_s = max((fall.time_s for fall in run.recording.falls()), default=0)
    if run.ticker and any(0 <= fall_s - s < _BLAMES_LATENESS_S for s in run.ticker.late_at_s):
        return "The simulation fell behind the program, so this fall is invalid. Backspace resets."
    return "The robot is down. Backspace starts the program again, and J replays the fall."


class App:
    """Draws a workspace in a window, frame by frame."""

    def __init__(self, work: Workspace, window: Window) -> None:
        self.work, self.window = work, window
        self._layout, self._keys, self._mouse = PanelLayout(work), Keys(), Mouse(window)
        self.scene = Scene(quality.BEST if window.on_gpu else quality.DRAFT)
        self._warned: set[str] = set()
        work.prepare_robot = self.scene.prepare
        self.tiles: list[Tile] = []
        self._opened_at = self._last_frame_at = self._active_at = time.monotonic()

    def close(self) -> None:
        """Closes the window."""
        self.window.close()

    def prepare_robots(self) -> None:
        """Shows a progress bar for as long as the open robots' meshes take to prepare."""
        for robot in dict.fromkeys(run.robot for run in self.work.session.runs):
            description = f"Preparing the meshes of {robot.file.title or robot.name}"
            job = BackgroundJob(description, partial(self.scene.prepare, robot), lambda _: None)
            while not (wait([job.future], timeout=0.15).done or self.window.closing):
                with self.window.frame():
                    self.window.fill(theme.BAR)
                    dialogs.progress(job, "This happens once for each robot.")
                    if "q" in self.window.chords:
                        self.window.ask_to_close()
            if not self.window.closing:
                job.future.result()
        self._opened_at = self._last_frame_at = time.monotonic()

    def frame(self) -> None:
        """Handles the input, plays on, and draws."""
        work, window = self.work, self.window
        is_late = any(run.ticker and run.ticker.late_at_s for run in work.session.runs)
        fps = _FPS_BESIDE_A_LATE_PROGRAM if is_late and not window.on_gpu else _MAX_FPS
        time.sleep(max(self._last_frame_at + 1 / fps - time.monotonic(), 0))
        # A paused window that nobody touches leaves the cores to exports and campaigns.
        resting = time.monotonic() - self._active_at > _REST_AFTER_S
        session, was_playing = work.session, work.session.playing
        with window.frame(_RESTING_FRAME_S if resting else 0):
            now = time.monotonic()
            elapsed_s, self._last_frame_at = now - self._last_frame_at, now
            if session.playing or window.had_input():
                self._active_at = now
            if "q" in window.chords:
                window.ask_to_close()
            with work.notices.of_errors():
                self._mouse.handle(work, self.scene, self.tiles)
            with work.notices.of_errors():
                if dropped := window.take_dropped():
                    opening.open_paths(work, dropped)
                self._keys.handle(work, window.chords)
                if "s" in window.chords:
                    saving.save_still(work)
            with work.notices.of_errors():
                work.session.advance(elapsed_s if was_playing and work.session is session else 0)
            if (watcher := work.opened.watcher) and watcher.is_due():
                opening.load_new_checkpoints(work, watcher)
            work.between_frames()
            for warning in set(self.scene.warnings) - self._warned:
                self._warned.add(warning)
                work.notices.show(warning, problem=True)
            area = window.rect_in_pixels(*self._layout.draw(window.chords))
            window.fill(theme.PANEL)
            if min(area.width, area.height) > 32:
                self._draw_stage(area)
            if any(run.is_in_thread for run in work.session.runs):
                window.finish()  # Otherwise imgui waits for GL, and keeps Python's lock meanwhile.
        work.policy_list.start_loading()  # Only now, so that it does not delay the first picture.

    def _draw_stage(self, area: Rect) -> None:
        session, view, canvas_height = self.work.session, self.work.view, self.window.size_px[1]
        text_px = theme.em(1.1) * self.window.pixels_per_unit
        runs = session.runs
        if view.layout == "ghost":  # The first is drawn solid.
            runs = sorted(runs, key=lambda run: run is not session.selected)
        self.tiles = self.scene.tiles(area, runs, session.time_s, view.camera, view.layout)
        captions = []
        for tile in self.tiles:
            aimed = self._mouse.aimed_push_in(tile)
            captions += self.scene.draw(
                tile, canvas_height, session.time_s, view.shown_overlays, text_px, aimed
            )
            if len(self.tiles) > 1 and tile.runs[0] is session.selected:
                self._outline(tile.rect, session.selected.colour)
        captions += self._draw_head_views(area, text_px)
        for caption in captions + self._notice(area, text_px):
            self._paint(caption)

    def _draw_head_views(self, area: Rect, text_px: float) -> list[Caption]:
        session, view = self.work.session, self.work.view
        if not (view.head_cameras and session.selected.robot.file.landmarks.head_camera):
            return []
        cameras = ["head"] if view.head_cameras == 1 else ["left eye", "right eye"]
        width, margin = area.width // (2 + len(cameras)), round(text_px / 2)
        delay_ms = round(1000 * view.camera_delay_s)
        recording, time_s = session.selected.recording, session.time_s - view.camera_delay_s
        captions = []
        for i, camera in enumerate(cameras):
            left = area.x + area.width - margin - (len(cameras) - i) * width
            rect = Rect(left, area.y + margin, width, width * 3 // 4)
            self.scene.draw_camera_view(rect, self.window.size_px[1], camera, recording, time_s)
            self._outline(rect, theme.BAR)
            text = f"{camera}, {delay_ms} ms late" if delay_ms else camera
            corner = rect.x + margin, rect.y + rect.height - margin
            captions.append(
                Caption(*corner, text, 0.75 * text_px, anchor=(0, 1), max_width_px=width)
            )
        return captions

    def _message(self) -> tuple[str, Rgb] | None:
        """The one line at the foot of the stage: a notice, the state of a branch, or a hint."""
        work, session = self.work, self.work.session
        run = session.selected
        is_live = session.began_live and session.is_live(run)
        if work.notices.is_showing:
            return work.notices.message, theme.BAD if work.notices.is_problem else theme.TEXT
        if text := session.describe_branch():
            return text, theme.GOOD if run.repeats == "everything" else theme.WARNING
        if is_live and (text := _program_message(run)):
            return text, theme.WARNING
        if is_live and session.is_free_drive and (session.is_down(run) or session.has_ended(run)):
            was_pushed = any(fall.push for fall in run.recording.falls()[-1:])
            way_on = "P tries that push on every policy" if was_pushed else "an arrow key swaps"
            return _DOWN_HINT.format(way_on), theme.WARNING
        if time.monotonic() - self._opened_at < _HINT_S and not work.set_aside:
            hints = _LIVE_HINTS[session.role] if is_live else _REPLAY_HINTS
            hints = _LOG_HINTS if plan_of(run.recording) else hints
            return "   ·   ".join([*hints, "F1 for more"]), theme.TEXT
        return None

    def _notice(self, area: Rect, text_px: float) -> list[Caption]:
        if not (found := self._message()):
            return []
        session = self.work.session
        x, y = area.x + area.width / 2, area.y + area.height - text_px / 2
        room_px = area.width - 2 * text_px
        if session.role == "manipulator" and len(self.tiles) == 1:  # Between the cameras' pictures.
            room_px -= 2 * inset_side_px(area)
        if any(run.status_at(session.time_s) for run in session.runs):  # Clear of the status.
            y -= (2 if len(self.tiles) == 1 else 4) * text_px
        return [Caption(x, y, found[0], 0.9 * text_px, found[1], (0.5, 1), room_px, box=theme.BAR)]

    def _outline(self, rect: Rect, rgb: Sequence[float]) -> None:
        unit = self.window.pixels_per_unit
        near = imgui.ImVec2(rect.x + 1, rect.y + 1) / unit
        far = near + imgui.ImVec2(rect.width - 2, rect.height - 2) / unit
        draw = imgui.get_background_draw_list()
        draw.add_rect(near, far, theme.packed(rgb), thickness=theme.em(0.14))

    def _paint(self, caption: Caption) -> None:
        unit, draw = self.window.pixels_per_unit, imgui.get_background_draw_list()
        imgui.push_font(None, round(caption.size_px / unit / self.window.scale))
        pad = theme.em(0.45)
        indent = theme.em() if caption.dot else 0
        room = caption.max_width_px / unit - 2 * pad - indent
        lines = wrapped(
            caption.text, lambda line: imgui.calc_text_size(line).x, room, caption.lines
        )
        size = imgui.calc_text_size(text := "\n".join(lines)) + imgui.ImVec2(2 * pad + indent, pad)
        corner = imgui.ImVec2(
            round(caption.x / unit - caption.anchor[0] * size.x),
            round(caption.y / unit - caption.anchor[1] * size.y),
        )
        if caption.box:
            draw.add_rect_filled(
                corner, corner + size, theme.packed(caption.box, BOX_OPACITY), 0.7 * pad
            )
        if caption.dot:
            centre = corner + imgui.ImVec2(pad + theme.em(0.32), pad / 2 + theme.em(0.5))
            draw.add_circle_filled(centre, theme.em(0.32), theme.packed(caption.dot))
        draw.add_text(corner + imgui.ImVec2(pad + indent, pad / 2), theme.packed(caption.rgb), text)
        imgui.pop_font()
