"""The mouse over the stage: pushing the robot or an object, and moving the camera."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from imgui_bundle import imgui

from ..rendering.layouts import Tile
from ..rendering.scene import Scene
from ..sim.pushes import Push
from .playback import OpenRun
from .window import Window
from .workspace import Workspace, click_force_n

PUSH_S = 0.1
STRONGEST_PUSH = 7.5
"""In units of the default click's force. A drag across the tile's whole height gives it."""
_PROP_N_PER_KG = 20  # Twice what friction takes, so a default click slides it about 10 cm.
_DRAG_STARTS_PX = 8


@dataclass
class PushDrag:
    """A press on the robot or on an object, which becomes a push when the button is let go."""

    tile: Tile
    pixel: tuple[float, float]
    body: str
    point_m: np.ndarray
    unit_n: float
    """The default click's force on this body."""

    def push(self, pixel: tuple[float, float], click_units: float) -> Push:
        """The push for a release at a pixel: away from the camera, or the way of a drag."""
        camera, rect = self.tile.camera, self.tile.rect
        right, up = pixel[0] - self.pixel[0], self.pixel[1] - pixel[1]
        if (dragged := math.hypot(right, up)) < _DRAG_STARTS_PX:
            direction, units = camera.ray(rect, *self.pixel), click_units
            if direction[2] > -0.7:  # It is level, unless the camera looks down from above.
                direction = np.append(direction[:2] / np.linalg.norm(direction[:2]), 0)
        else:
            direction = np.array([right, up, 0]) @ camera.axes / dragged
            units = max(round(20 * STRONGEST_PUSH * min(dragged / rect.height, 1)), 1) / 20
        return Push(
            start_s=0,
            duration_s=PUSH_S,
            body=self.body,
            force_n=round(units * self.unit_n, 3),
            direction=tuple(direction.tolist()),
            point_m=tuple(self.point_m.tolist()),
        )


class Mouse:
    """Turns presses, drags and the wheel into pushes and camera moves."""

    def __init__(self, window: Window) -> None:
        self._window = window
        self._drag: PushDrag | None = None
        self._aimed: Push | None = None
        self._moving_camera = False

    def aimed_push_in(self, tile: Tile) -> Push | None:
        """The push that is being aimed in a tile, if one is."""
        return self._aimed if self._drag and self._drag.tile.rect == tile.rect else None

    def handle(self, work: Workspace, scene: Scene, tiles: Sequence[Tile]) -> None:
        """Acts on this frame's input. `tiles` are those of the last picture."""
        io, camera = imgui.get_io(), work.view.camera
        pixel = self._window.to_pixels(io.mouse_pos)
        under = [tile for tile in tiles if tile.rect.contains(*pixel)]
        tile = under[0] if under and not io.want_capture_mouse else None
        pressed = any(map(imgui.is_mouse_clicked, range(3)))
        if tile and pressed:
            self._drag = _press(work, scene, tile, pixel) if imgui.is_mouse_clicked(0) else None
            self._moving_camera = self._drag is None
        if tile and io.mouse_wheel:
            camera.distance_m = min(max(camera.distance_m * 0.9**io.mouse_wheel, 0.8), 15)

        if self._drag:
            click_units = work.push_n / click_force_n(work.policy_list.robot)
            self._aimed = self._drag.push(pixel, click_units)
            if not imgui.is_mouse_down(0):
                self._drag = None
                work.session.push(self._aimed)
        elif self._moving_camera and not pressed:
            self._moving_camera = imgui.is_any_mouse_down()
            dx, dy = io.mouse_delta.x / self._window.scale, io.mouse_delta.y / self._window.scale
            if imgui.is_mouse_down(0) and not io.key_shift:
                camera.azimuth_deg -= 0.3 * dx
                camera.elevation_deg = min(max(camera.elevation_deg - 0.3 * dy, -89), 0)
            elif self._moving_camera:
                shift = np.array([-dx, dy, 0]) @ camera.axes * camera.distance_m / 1150
                camera.look_at_m = tuple(shift + camera.look_at_m)


def _press(
    work: Workspace, scene: Scene, tile: Tile, pixel: tuple[float, float]
) -> PushDrag | None:
    """Selects the run under the mouse, and begins a push if the press was on it."""
    session, ray = work.session, tile.camera.ray(tile.rect, *pixel)
    runs: list[OpenRun] = [run for run in session.runs if run in tile.runs]
    was_selected = session.selected
    session.selected = runs[0] if len(runs) == 1 else was_selected
    for run in sorted(runs, key=lambda run: run is not was_selected):
        stage, props = scene.stage_of(run.recording), run.recording.header.setup.floor.props
        if hit := stage.pick(tile.pose_of(run, session.time_s), props, tile.camera.eye_m, ray):
            session.selected = run
            if not (session.began_live or run is was_selected):
                return None  # In a replay the first click only selects, since a push would branch.
            units_n = {prop.body_name: _PROP_N_PER_KG * prop.mass_kg for prop in props}
            return PushDrag(tile, pixel, *hit, units_n.get(hit[0], click_force_n(run.robot)))
    return None
