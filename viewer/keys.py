"""The keyboard and the gamepad."""

from collections.abc import Sequence

import glfw
from imgui_bundle import imgui

from ..sim.terrain import FLOORS, Floor, floor_name
from .every_policy import try_on_every_policy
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
    ("V", "tiles, or ghosts in one scene"),
    ("I", "instruments"),
    ("Ctrl+O,  Ctrl+E", "open, export a video"),
    ("F1,  Ctrl+Q", "this legend, quit"),
    ("Gamepad", "sticks drive, shoulder buttons swap"),
)
MAX_CONTROL_DELAY_S, CONTROL_DELAY_STEP_S = 0.2, 0.01
MAX_CAMERA_DELAY_S, CAMERA_DELAY_STEP_S = 1.0, 0.05
_STICK_DEAD_ZONE = 0.15
_KEY = imgui.Key


def _pressed(*keys: imgui.Key, repeat: bool = False) -> bool:
    return any(imgui.is_key_pressed(key, repeat) for key in keys)


def _direction(up: imgui.Key, down: imgui.Key) -> int:
    return _pressed(up, repeat=True) - _pressed(down, repeat=True)


def stick_axes(raw: Sequence[float]) -> list[float]:
    """The sticks as forward, left and turn, in steps of 5% so that jitter records no events."""
    sticks = (
        raw[glfw.GAMEPAD_AXIS_LEFT_Y],
        raw[glfw.GAMEPAD_AXIS_LEFT_X],
        raw[glfw.GAMEPAD_AXIS_RIGHT_X],
    )
    sizes = [max(abs(value) - _STICK_DEAD_ZONE, 0) / (1 - _STICK_DEAD_ZONE) for value in sticks]
    return [
        round(20 * size) / (-20 if value > 0 else 20) + 0.0
        for value, size in zip(sticks, sizes, strict=True)
    ]


class Keys:
    """Turns keys and gamepad input into commands, swaps and changes of view."""

    def __init__(self) -> None:
        self._shoulders = 0

    def handle(self, work: Workspace) -> None:
        """Acts on this frame's input. Losing the focus lets go of every key, so the robot stops."""
        io = imgui.get_io()
        listening = not (
            io.want_text_input
            or io.key_ctrl
            or imgui.is_popup_open("", imgui.PopupFlags_.any_popup)
        )
        if _pressed(_KEY.escape):
            imgui.internal.close_popups_except_modals()  # Menus and lists.
        axes, swap = self._gamepad()
        if listening:
            pairs = ((_KEY.w, _KEY.s), (_KEY.a, _KEY.d), (_KEY.q, _KEY.e))
            axes = [
                imgui.is_key_down(up) - imgui.is_key_down(down) or stick
                for (up, down), stick in zip(pairs, axes, strict=True)
            ]
            swap += _pressed(_KEY.right_arrow, _KEY.down_arrow) - _pressed(
                _KEY.left_arrow, _KEY.up_arrow
            )
            _shortcuts(work)
        session = work.session
        if swap:
            if entry := work.policy_list.neighbour(
                session.policy_of(session.selected)["label"], swap
            ):
                work.swap(entry.source)
            else:
                work.notify("No other policy is ready")
        if any(axes):
            session.take_keyboard()
        session.command(axes, work.held_command)

    def _gamepad(self) -> tuple[list[float], int]:
        pads = (
            pad
            for pad in range(glfw.JOYSTICK_1, glfw.JOYSTICK_4 + 1)
            if glfw.joystick_is_gamepad(pad)
        )
        if not (state := next(map(glfw.get_gamepad_state, pads), None)):
            return [0.0, 0.0, 0.0], 0
        before = self._shoulders
        self._shoulders = (
            state.buttons[glfw.GAMEPAD_BUTTON_RIGHT_BUMPER]
            - state.buttons[glfw.GAMEPAD_BUTTON_LEFT_BUMPER]
        )
        return stick_axes(state.axes), self._shoulders * (not before)


def floor_kind(floor: Floor) -> str:
    """The name of the stock floor that a floor is, or that it was adjusted from."""
    for name, stock in FLOORS.items():
        if floor.course and type(stock.course) is type(floor.course):
            return name
    return floor_name(floor)


def jump_to_fall(work: Workspace) -> None:
    """Moves the playhead to just before the next fall, or says that there is none."""
    if not work.session.jump_to_fall():
        work.notify("Nothing has fallen")


def _shortcuts(work: Workspace) -> None:
    session, view = work.session, work.view
    if _pressed(_KEY.space):
        session.toggle_playing()
    if ticks := _direction(_KEY.period, _KEY.comma):
        session.step(ticks)
    if _pressed(_KEY.backspace):
        work.reset()
    if _pressed(_KEY.n):
        work.play_next()
    if _pressed(_KEY.j):
        jump_to_fall(work)
    if _pressed(_KEY.l):
        session.toggle_loop()
    if _pressed(_KEY.p):
        try_on_every_policy(work)
    if _pressed(_KEY.c):
        work.reset_camera(chase=not view.camera.chase)
    if change := _direction(_KEY.t, _KEY.g):
        delay_s = session.moment().conditions.delay_ms / 1000 + change * CONTROL_DELAY_STEP_S
        work.set_conditions(
            delay_ms=(delay_ms := round(1000 * min(max(delay_s, 0), MAX_CONTROL_DELAY_S)))
        )
        work.notify(f"Control latency: {delay_ms} ms")
    if change := _direction(_KEY.r, _KEY.f):
        view.camera_delay_s = min(
            max(view.camera_delay_s + change * CAMERA_DELAY_STEP_S, 0), MAX_CAMERA_DELAY_S
        )
        view.head_cameras = view.head_cameras or 1
        work.notify(f"Camera latency: {1000 * view.camera_delay_s:.0f} ms")
    if _pressed(_KEY.y):
        names, now = list(FLOORS), floor_kind(session.moment().floor)
        name = names[(names.index(now) + 1) % len(names) if now in names else 0]
        session.set_floor(FLOORS[name])
        work.notify(f"Floor: {name}")
    if _pressed(_KEY.h):
        view.head_cameras = (view.head_cameras + 1) % 3
    if _pressed(_KEY.v):
        view.layout = "ghost" if view.layout == "grid" else "grid"
    view.instruments ^= _pressed(_KEY.i)
    if _pressed(_KEY.escape) and not view.legend:
        work.go_back()
    view.legend = view.legend ^ _pressed(_KEY.f1) and not _pressed(_KEY.escape)
