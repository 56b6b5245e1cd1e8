"""The frame loop: input, then simulation, then drawing."""

import time
from collections.abc import Sequence

from imgui_bundle import imgui

from ..rendering.camera import Rect
from ..rendering.scene import Caption, Scene, Tile, status_at, wrapped
from . import theme
from .keys import Keys
from .layout import PanelLayout
from .mouse import Mouse
from .window import Window
from .workspace import Workspace

_MAX_FPS = 60
_REST_AFTER_S, _RESTING_FRAME_S = 1.0, 0.25
_NOTICE_S = 2.5
_HINT_S = 12
_LIVE_HINT = (
    "WASD and QE drive   ·   arrow keys swap policy   ·   click the robot to push it   ·   F1 "
    "for more"
)
_TRACKING_HINT = (
    "Arrow keys swap tracker   ·   N plays the next clip   ·   click the robot to push it   ·   "
    "F1 for more"
)
_REPLAY_HINT = (
    "Space pauses   ·   J jumps to a fall   ·   arrow keys hand over to another policy   ·   F1 "
    "for more"
)


class App:
    def __init__(self, work: Workspace, window: Window) -> None:
        self.work, self.window = work, window
        self._layout, self._keys, self._mouse = PanelLayout(work), Keys(), Mouse(window)
        self.scene = Scene(on_gpu=window.on_gpu)
        self.tiles: list[Tile] = []
        self._opened_at = self._last_frame_at = self._active_at = time.monotonic()

    def close(self) -> None:
        self.scene.close()
        self.window.close()

    def frame(self) -> None:
        work, window = self.work, self.window
        time.sleep(max(self._last_frame_at + 1 / _MAX_FPS - time.monotonic(), 0))
        # A paused window that nobody touches leaves the cores to exports and campaigns.
        resting = time.monotonic() - self._active_at > _REST_AFTER_S
        was_playing = work.session.playing
        with window.frame(_RESTING_FRAME_S if resting else 0):
            now = time.monotonic()
            elapsed_s, self._last_frame_at = (now - self._last_frame_at) * was_playing, now
            if work.session.playing or window.had_input():
                self._active_at = now
            if "q" in window.chords:
                window.ask_to_close()
            with work.showing_errors():
                if dropped := window.dropped:
                    window.dropped = []
                    work.open_dropped(dropped)
                self._keys.handle(work)
                self._mouse.handle(work, self.scene, self.tiles)
            with work.showing_errors():
                work.session.advance(elapsed_s)
            work.between_frames()
            area = window.rect_in_pixels(*self._layout.draw(exporting="e" in window.chords))
            if min(area.width, area.height) > 32:
                self._draw_stage(area)

    def _draw_stage(self, area: Rect) -> None:
        session, view, canvas_height = self.work.session, self.work.view, self.window.size_px[1]
        text_px = theme.em(1.1) * self.window.pixels_per_unit
        runs = sorted(
            session.runs, key=lambda run: view.layout == "ghost" and run is not session.selected
        )
        self.tiles = self.scene.tiles(area, runs, session.time_s, view.camera, view.layout)
        if len(self.tiles) > 1:
            self.scene.stage_of(session.selected.recording).fill(*self.window.size_px, theme.BAR)
        captions = []
        for tile in self.tiles:
            aim = [
                arrow for aimed, arrow in filter(None, [self._mouse.aim]) if aimed.rect == tile.rect
            ]
            captions += self.scene.draw(
                tile, canvas_height, session.time_s, view.overlays, text_px, aim
            )
            if len(self.tiles) > 1 and tile.runs[0] is session.selected:
                self._outline(tile.rect, session.selected.colour)
        captions += self._draw_head_views(area, text_px)
        for caption in captions + self._notices(area, text_px):
            self._paint(caption)

    def _draw_head_views(self, area: Rect, text_px: float) -> list[Caption]:
        session, view = self.work.session, self.work.view
        if not (view.head_cameras and session.selected.robot.file.landmarks.head_camera):
            return []
        cameras = ["head"] if view.head_cameras == 1 else ["left eye", "right eye"]
        width, margin = area.width // (3 if view.head_cameras == 1 else 4), round(text_px / 2)
        captions = []
        for i, camera in enumerate(cameras):
            rect = Rect(
                area.x + area.width - margin - (len(cameras) - i) * width,
                area.y + margin,
                width,
                width * 3 // 4,
            )
            self.scene.draw_camera_view(
                rect,
                self.window.size_px[1],
                camera,
                session.selected.recording,
                session.time_s - view.camera_delay_s,
            )
            self._outline(rect, theme.BAR)
            late = (
                f", {1000 * view.camera_delay_s:.0f} ms late"
                if round(view.camera_delay_s, 3)
                else ""
            )
            captions.append(
                Caption(
                    rect.x + margin,
                    rect.y + rect.height - margin,
                    camera + late,
                    0.75 * text_px,
                    anchor=(0, 1),
                    max_width_px=width,
                )
            )
        return captions

    def _notices(self, area: Rect, text_px: float) -> list[Caption]:
        session, (message, is_problem, told_at) = self.work.session, self.work.notice
        live = session.is_free_drive and session.is_live(session.selected)
        if time.monotonic() - told_at < _NOTICE_S + len(message) / 20 and message:
            rgb = theme.BAD if is_problem else theme.TEXT
        elif live and (session.is_down(session.selected) or session.selected.recording.ending):
            message, rgb = (
                "The robot is down. Backspace resets it, an arrow key tries the next policy, "
                "and J rewinds.",
                theme.WARNING,
            )
        elif time.monotonic() - self._opened_at < _HINT_S and session.role != "manipulator":
            message = _TRACKING_HINT if self.work.playlist else _LIVE_HINT if live else _REPLAY_HINT
            rgb = theme.TEXT
        else:
            return []
        # Clear of where a tile says how its robot fell.
        x, y = area.x + area.width / 2, area.y + area.height - text_px / 2
        if any(status_at(run.recording, session.time_s) for run in session.runs):
            y -= (2 if len(self.tiles) == 1 else 4) * text_px
        return [Caption(x, y, message, 0.9 * text_px, rgb, (0.5, 1), area.width - 2 * text_px)]

    def _outline(self, rect: Rect, rgb: Sequence[float]) -> None:
        unit = self.window.pixels_per_unit
        corners = (
            imgui.ImVec2((rect.x + 1) / unit, (rect.y + 1) / unit),
            imgui.ImVec2((rect.x + rect.width - 1) / unit, (rect.y + rect.height - 1) / unit),
        )
        imgui.get_background_draw_list().add_rect(
            *corners, theme.packed(rgb), thickness=theme.em(0.14)
        )

    def _paint(self, caption: Caption) -> None:
        unit, draw = self.window.pixels_per_unit, imgui.get_background_draw_list()
        imgui.push_font(None, round(caption.size_px / unit / self.window.scale))
        pad = theme.em(0.45)
        text = "\n".join(
            wrapped(
                caption.text,
                lambda words: imgui.calc_text_size(words).x,
                caption.max_width_px / unit - 2 * pad,
            )
        )
        size = imgui.calc_text_size(text) + imgui.ImVec2(2 * pad, pad)
        corner = imgui.ImVec2(
            round(caption.x / unit - caption.anchor[0] * size.x),
            round(caption.y / unit - caption.anchor[1] * size.y),
        )
        draw.add_rect_filled(corner, corner + size, theme.packed(theme.BAR, 0.85), 0.7 * pad)
        draw.add_text(corner + imgui.ImVec2(pad, pad / 2), theme.packed(caption.rgb), text)
        imgui.pop_font()
