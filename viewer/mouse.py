"""The mouse over the stage: pushing the robot, and moving the camera."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from imgui_bundle import imgui

from ..rendering.overlays import push_arrow
from ..rendering.scene import Scene, Tile, pose_at
from ..rendering.stage import Shape
from ..sim.pushes import Push
from .session import OpenRun
from .window import Window
from .workspace import Workspace

PUSH_S = 0.1
MAX_PUSH_N = 1500.0
_DRAG_STARTS_PX = 8
_NEWTONS_PER_TILE_HEIGHT = 1500


@dataclass
class PushDrag:
    """A press on the robot, which becomes a push when the button is let go."""

    tile: Tile
    run: OpenRun
    pixel: tuple[float, float]
    body: str
    point_m: np.ndarray

    def push(self, pixel: tuple[float, float], click_n: float) -> Push:
        """A click pushes away from the camera, and a drag the way that the mouse went."""
        camera, rect = self.tile.camera, self.tile.rect
        right, up = pixel[0] - self.pixel[0], self.pixel[1] - pixel[1]
        if (dragged := math.hypot(right, up)) < _DRAG_STARTS_PX:
            direction, force_n = camera.ray(rect, *self.pixel), click_n
            if direction[2] > -0.7:  # Level, unless seen from above: a shove, and not seen end on.
                direction = np.append(direction[:2] / np.linalg.norm(direction[:2]), 0)
        else:
            direction = np.array([right, up, 0]) @ camera.axes / dragged
            force_n = min(
                round(_NEWTONS_PER_TILE_HEIGHT * dragged / rect.height, -1) or 10, MAX_PUSH_N
            )
        return Push(
            start_s=0,
            duration_s=PUSH_S,
            body=self.body,
            force_n=force_n,
            direction=tuple(direction.tolist()),
            point_m=tuple(self.point_m.tolist()),
        )


class Mouse:
    def __init__(self, window: Window) -> None:
        self._window = window
        self._drag: PushDrag | None = None
        self._moving_camera = False
        self.aim: tuple[Tile, Shape] | None = None
        """The arrow of the push that is being aimed."""

    def handle(self, work: Workspace, scene: Scene, tiles: Sequence[Tile]) -> None:
        io, camera = imgui.get_io(), work.view.camera
        pixel = self._window.to_pixels(io.mouse_pos)
        tile = (
            None
            if io.want_capture_mouse
            else next((tile for tile in tiles if tile.rect.contains(*pixel)), None)
        )
        if tile and any(map(imgui.is_mouse_clicked, range(3))):
            self._drag = (
                self._press(work, scene, tile, pixel) if imgui.is_mouse_clicked(0) else None
            )
            self._moving_camera = self._drag is None
        if tile and io.mouse_wheel:
            camera.distance_m = min(max(camera.distance_m * 0.9**io.mouse_wheel, 0.6), 12)

        self.aim = None
        if grab := self._drag:
            push = grab.push(pixel, work.push_n)
            if imgui.is_mouse_down(0):
                qpos = pose_at(grab.run.recording, work.session.time_s)
                posed = scene.stage_of(grab.run.recording).pose(qpos)
                self.aim = grab.tile, push_arrow(push, posed, 0.6)
                imgui.set_tooltip(f"{push.force_n:.0f} N")
            else:
                self._drag = None
                work.session.push(push)
        elif self._moving_camera and not any(map(imgui.is_mouse_clicked, range(3))):
            self._moving_camera = imgui.is_any_mouse_down()
            dx, dy = io.mouse_delta.x / self._window.scale, io.mouse_delta.y / self._window.scale
            if imgui.is_mouse_down(0) and not io.key_shift:
                camera.azimuth_deg -= 0.3 * dx
                camera.elevation_deg = min(max(camera.elevation_deg - 0.3 * dy, -89), 0)
            elif self._moving_camera:
                shift = np.array([-dx, dy, 0]) @ camera.axes * camera.distance_m / 900
                camera.look_at_m = tuple(shift + camera.look_at_m)

    @staticmethod
    def _press(
        work: Workspace, scene: Scene, tile: Tile, pixel: tuple[float, float]
    ) -> PushDrag | None:
        session, ray = work.session, tile.camera.ray(tile.rect, *pixel)
        runs = [run for run in session.runs if run in tile.runs]
        was_selected = session.selected
        session.selected = runs[0] if len(runs) == 1 else was_selected
        for run in sorted(runs, key=lambda run: run is not was_selected):
            stage = scene.stage_of(run.recording)
            if hit := stage.pick(pose_at(run.recording, session.time_s), tile.camera.eye_m, ray):
                session.selected = run
                # In a replay the first click only chooses a run: pushing it would branch it.
                return (
                    PushDrag(tile, run, pixel, *hit)
                    if session.began_live or run is was_selected
                    else None
                )
        return None
