"""The keyboard and the gamepad."""

from collections.abc import Sequence

import glfw
from imgui_bundle import imgui

from ..sim.terrain import FLOORS, Floor, floor_name
from . import live_runs
from .every_policy import try_on_every_policy
from .view_settings import LAYOUTS
from .workspace import Workspace

LEGEND = (
    ("W  S", "forward, back"),
    ("A  D", "left, right"),
    ("Q  E", "turn left, turn right"),
    ("Arrow keys", "previous, next policy"),
    ("Click the robot", "push it there, away from the camera"),
    ("Drag from the robot", "aim and size the push"),
    ("Drag, right-drag, wheel", "orbit, pan, zoom"),
    ("Space", "pause"),
    ("Comma, period", "step back, step forward"),
    ("J", "jump to just before the next fall"),
    ("L", "loop the seconds around now"),
    ("P", "try the last push, or the loop, on every policy"),
    ("Backspace", "reset"),
    ("N", "a tracker's next clip, or an arm's next layout"),
    ("T  G", "control latency up, down"),
    ("R  F", "camera latency up, down"),
    ("Y", "next floor"),
    ("C", "chase camera"),
    ("H", "head camera: off, single, stereo"),
    ("V", "tiles, ghosts, or side by side on one floor"),
    ("I", "instruments"),
    ("Ctrl+O", "open"),
    ("Ctrl+E,  Ctrl+S", "export a video or a figure, save a still"),
    ("F1,  Ctrl+Q", "this legend, quit"),
    ("Gamepad", "sticks drive, shoulder buttons swap"),
)
MAX_CONTROL_DELAY_MS, CONTROL_DELAY_STEP_MS = 200, 10
MAX_CAMERA_DELAY_S, CAMERA_DELAY_STEP_S = 1.0, 0.05
_STICK_DEAD_ZONE = 0.15
_KEY = imgui.Key


def _pressed(*keys: imgui.Key, repeat: bool = False) -> bool:
    return any(imgui.is_key_pressed(key, repeat) for key in keys)


def _direction(up: imgui.Key, down: imgui.Key) -> int:
    return _pressed(up, repeat=True) - _pressed(down, repeat=True)


def stick_axes(raw: Sequence[float]) -> list[float]:
    """The sticks as forward, left and turn, in steps of 5% so that jitter records no events."""
    axes = glfw.GAMEPAD_AXIS_LEFT_Y, glfw.GAMEPAD_AXIS_LEFT_X, glfw.GAMEPAD_AXIS_RIGHT_X
    sticks = [raw[axis] for axis in axes]
    sizes = [max(abs(value) - _STICK_DEAD_ZONE, 0) / (1 - _STICK_DEAD_ZONE) for value in sticks]
    return [
        round(20 * size) / (-20 if value > 0 else 20) + 0.0
        for value, size in zip(sticks, sizes, strict=True)
    ]


class Keys:
    """Turns keys and gamepad input into commands, swaps and changes of view."""

    def __init__(self) -> None:
        self._shoulders = 0

    def handle(self, work: Workspace, chords: set[str]) -> None:
        """Acts on this frame's input. Losing the focus lets go of every key, so the robot stops."""
        io = imgui.get_io()
        has_popup = imgui.is_popup_open("", imgui.PopupFlags_.any_popup)
        if _pressed(_KEY.escape):
            imgui.internal.close_popups_except_modals()  # Menus and lists.
        axes, swap = self._gamepad()
        # Ctrl can be up again by the frame that sees Ctrl+E, and E alone would turn the robot.
        if not (io.want_text_input or io.key_ctrl or chords or has_popup):
            pairs = ((_KEY.w, _KEY.s), (_KEY.a, _KEY.d), (_KEY.q, _KEY.e))
            axes = [
                imgui.is_key_down(up) - imgui.is_key_down(down) or stick
                for (up, down), stick in zip(pairs, axes, strict=True)
            ]
            swap += _pressed(_KEY.right_arrow, _KEY.down_arrow)
            swap -= _pressed(_KEY.left_arrow, _KEY.up_arrow)
            _shortcuts(work)
        session = work.session
        if swap:
            label = session.policy_of(session.selected)["label"]
            if entry := work.policy_list.neighbour(label, swap):
                live_runs.swap(work, entry.source)
            else:
                work.notices.show("No other policy is ready")
        if any(axes):
            session.take_keyboard()
        session.command(axes)

    def _gamepad(self) -> tuple[list[float], int]:
        pads = filter(glfw.joystick_is_gamepad, range(glfw.JOYSTICK_1, glfw.JOYSTICK_4 + 1))
        if not (state := next(map(glfw.get_gamepad_state, pads), None)):
            return [0.0, 0.0, 0.0], 0
        left, right = glfw.GAMEPAD_BUTTON_LEFT_BUMPER, glfw.GAMEPAD_BUTTON_RIGHT_BUMPER
        was_held, self._shoulders = self._shoulders, state.buttons[right] - state.buttons[left]
        return stick_axes(state.axes), 0 if was_held else self._shoulders


def floor_kind(floor: Floor) -> str:
    """The name of the stock floor that a floor is, or that it was adjusted from."""
    for name, stock in FLOORS.items():
        if floor.course and type(stock.course) is type(floor.course):
            return name
    return floor_name(floor)


def jump_to_fall(work: Workspace) -> None:
    """Moves the playhead to just before the next fall, or says that there is none."""
    if not work.session.jump_to_fall():
        work.notices.show("Nothing has fallen")


def _shortcuts(work: Workspace) -> None:
    session, view = work.session, work.view
    if _pressed(_KEY.space):
        session.toggle_playing()
    if ticks := _direction(_KEY.period, _KEY.comma):
        session.step(ticks)
    if _pressed(_KEY.backspace):
        live_runs.reset(work)
    if _pressed(_KEY.n) and work.mode.restarts:
        live_runs.restart(work, work.mode.next())
    if _pressed(_KEY.j):
        jump_to_fall(work)
    if _pressed(_KEY.l):
        session.toggle_loop()
    if _pressed(_KEY.p):
        try_on_every_policy(work)
    if _pressed(_KEY.c):
        view.reset_camera(session.role, chase=not view.camera.chase)
    if change := _direction(_KEY.t, _KEY.g):
        delay_ms = session.moment().conditions.delay_ms + change * CONTROL_DELAY_STEP_MS
        delay_ms = round(min(max(delay_ms, 0), MAX_CONTROL_DELAY_MS))
        live_runs.set_conditions(work, delay_ms=delay_ms)
        work.notices.show(f"Control latency: {delay_ms} ms")
    if change := _direction(_KEY.r, _KEY.f):
        delay_s = view.camera_delay_s + change * CAMERA_DELAY_STEP_S
        view.camera_delay_s = min(max(delay_s, 0), MAX_CAMERA_DELAY_S)
        view.head_cameras = view.head_cameras or 1
        work.notices.show(f"Camera latency: {1000 * view.camera_delay_s:.0f} ms")
    if _pressed(_KEY.y):
        names, now = list(FLOORS), floor_kind(session.moment().floor)
        name = names[(names.index(now) + 1) % len(names) if now in names else 0]
        session.set_floor(FLOORS[name])
        work.notices.show(f"Floor: {name}")
    if _pressed(_KEY.h):
        view.head_cameras = (view.head_cameras + 1) % 3
    if _pressed(_KEY.v):
        layouts = list(LAYOUTS)
        view.layout = layouts[(layouts.index(view.layout) + 1) % len(layouts)]
    view.instruments ^= _pressed(_KEY.i)
    view.legend ^= _pressed(_KEY.f1)
    if _pressed(_KEY.escape):
        if not (view.legend or view.enlarged_plot):
            work.go_back()
        view.legend, view.enlarged_plot = False, None
