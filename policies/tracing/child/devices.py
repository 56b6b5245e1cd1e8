"""The window, keyboard, gamepad and terminal that a script expects, with nobody at them."""

from __future__ import annotations

import builtins
import os
import string
import threading
from contextlib import nullcontext, suppress
from types import SimpleNamespace
from typing import Any, Callable, Sequence

import mujoco
import numpy as np

from .clock import real_sleep
from .imports import StandIn

_DRIVING_KEYS = (("w", "s"), ("a", "d"), ("q", "e"))
_ARROWS = (("up", "down"), ("left", "right"), ("", ""))
_NAMED_KEYS = {"space": 32, "enter": 257, "right": 262, "left": 263, "down": 264, "up": 265}
_BUTTONS = 12


def _wait_forever(*arguments: Any, **keywords: Any) -> None:
    threading.Event().wait()


def _code_of(key: str) -> int:
    """GLFW's number for a key, which the stand-in for pygame uses too."""
    return ord(key.upper()) if len(key) == 1 else _NAMED_KEYS.get(key, -1)


def _key_constants(prefix: str, spell: Callable[[str], str]) -> dict[str, int]:
    letters = {prefix + spell(key): _code_of(key) for key in string.ascii_lowercase + string.digits}
    return {**letters, **{prefix + name.upper(): code for name, code in _NAMED_KEYS.items()}}


class _Character(SimpleNamespace):
    """pynput's `KeyCode`."""

    @staticmethod
    def from_char(char: str) -> _Character:
        return _Character(char=char, vk=ord(char))


class _SpecialKeys:
    """pynput's `Key`, whose members have no `char`."""

    def __getattr__(self, name: str) -> SimpleNamespace:
        return SimpleNamespace(name=name)


class _HeldKeys:
    def __init__(self, codes: set[int]) -> None:
        self._codes = codes

    def __getitem__(self, code: Any) -> bool:
        return code in self._codes


class Devices:
    """Stands in for the libraries of all of them, and operates them for a run."""

    def __init__(self, on_frame: Callable[[], None], on_viewer: Callable[[Any, Any], None]) -> None:
        self._on_frame, self._on_viewer = on_frame, on_viewer
        self.listeners: list[tuple[str, Callable[..., Any]]] = []
        """The script's callbacks for keys, each with the library whose arguments it takes."""
        self._axes, self._held, self._button = [0.0] * 16, set(), None
        self.open_terminal()
        builtins.input = self._input

    def open_terminal(self) -> None:
        """Makes standard input a new pipe, into which `operate` types."""
        read, self._typed = os.pipe()
        os.dup2(read, 0)
        os.set_blocking(self._typed, False)

    def _input(self, prompt: object = "") -> str:
        """The main thread is waiting for Enter, and any other for a command."""
        if threading.current_thread() is not threading.main_thread():
            _wait_forever()
        return ""

    def operate(self, device: str, command: Sequence[float]) -> None:
        """Asks for a velocity by a typed line, the sticks or held keys."""
        vx, vy, wz = command
        if device == "stdin":
            with suppress(BlockingIOError):  # The script does not read it.
                os.write(self._typed, f"{vx!r} {vy!r} {wz!r}\n".encode())
        elif device == "sticks":
            self._axes[:4] = -vy, -vx, -wz, -wz
        else:
            self._held.clear()
            for part, *pairs in zip(command, _DRIVING_KEYS, _ARROWS):
                if abs(part) > 0.1:
                    self._held.update(_code_of(pair[part < 0]) for pair in pairs)

    def start_keys(self) -> list[str | int]:
        """Lists the keys, and then the gamepad's buttons, that might start a policy."""
        named = []
        for _, callback in self.listeners:
            constants = getattr(getattr(callback, "__code__", None), "co_consts", ())
            named += [one.lower() for one in constants if isinstance(one, str) and len(one) == 1]
        digits = sorted(key for key in named if key.isdigit()) or list("123")
        letters = [key for key in named if key.isalpha() and key not in "wasdqe"]
        return [*dict.fromkeys([*digits, "space", "enter", *letters]), *range(_BUTTONS)]

    def press(self, key: str | int) -> None:
        """Presses a key, or holds a button until the next press."""
        self._button = key
        if isinstance(key, int):
            return
        for library, callback in list(self.listeners):
            if library == "pynput":
                callback(_Character.from_char(key) if len(key) == 1 else SimpleNamespace(name=key))
            elif library == "glfw":
                callback(None, _code_of(key), 0, 1, 0)
            else:
                callback(_code_of(key) if library == "mujoco" else key)

    def _listen(self, library: str, callback: Any) -> None:
        if callback:
            self.listeners.append((library, callback))

    def viewer(self, model: Any, data: Any, *_: Any, key_callback: Any = None, **__: Any) -> Any:
        """Returns what `launch_passive` and `MujocoViewer` would."""
        self._listen("mujoco", key_callback)
        self._on_viewer(model, data)

        def frame(*arguments: Any, **keywords: Any) -> bool:
            self._on_frame()
            return True

        return StandIn(
            "viewer",
            **dict.fromkeys(("is_running", "sync", "render"), frame),
            **dict.fromkeys(("opt", "vopt"), mujoco.MjvOption()),
            **dict.fromkeys(("user_scn", "scn"), mujoco.MjvScene(model, 1000)),
            is_alive=True,
            cam=mujoco.MjvCamera(),
            lock=nullcontext,
        )

    def _pynput(self) -> StandIn:
        def listener(on_press: Any = None, *_: Any, **__: Any) -> StandIn:
            self._listen("pynput", on_press)
            return StandIn("Listener", join=_wait_forever)

        keyboard = StandIn("keyboard", Listener=listener, Key=_SpecialKeys(), KeyCode=_Character)
        return StandIn("pynput", keyboard=keyboard)

    def _pygame(self) -> StandIn:
        gamepad = StandIn(
            "Joystick",
            get_axis=self._axes.__getitem__,
            get_button=lambda number: int(number == self._button),
            get_hat=lambda number: (0, 0),
            get_name=lambda: "Xbox 360 Controller",
            get_numaxes=lambda: 6,
            get_numbuttons=lambda: _BUTTONS,
            get_numhats=lambda: 1,
        )
        return StandIn(
            "pygame",
            joystick=StandIn("joystick", get_count=lambda: 1, Joystick=lambda *_: gamepad),
            key=StandIn("key", get_pressed=lambda: _HeldKeys(self._held)),
            error=RuntimeError,
            **_key_constants("K_", str.lower),
        )

    def modules(self) -> dict[str, StandIn]:
        """Returns what replaces each library, whether it is installed or not."""

        def no_report(*arguments: Any, **keywords: Any) -> list[int]:
            if threading.current_thread() is not threading.main_thread():
                real_sleep(0.05)
            return []

        def listen_forever(on_press: Any = None, *_: Any, **__: Any) -> None:
            self._listen("sshkeyboard", on_press)
            _wait_forever()

        glfw = StandIn(
            "glfw",
            window_should_close=lambda window: self._on_frame(),
            get_key=lambda window, code: int(code in self._held),
            get_framebuffer_size=lambda window: (640, 480),
            set_key_callback=lambda window, callback: self._listen("glfw", callback),
            PRESS=1,
            RELEASE=0,
            **_key_constants("KEY_", str.upper),
        )
        return {
            "mujoco_viewer": StandIn("mujoco_viewer", MujocoViewer=self.viewer),
            "glfw": glfw,
            "mujoco.glfw": StandIn("mujoco.glfw", glfw=glfw),
            "pynput": self._pynput(),
            "pygame": self._pygame(),
            "hid": StandIn("hid", device=lambda: StandIn(read=no_report), HIDException=OSError),
            "inputs": StandIn("inputs", get_gamepad=_wait_forever),
            "keyboard": StandIn("keyboard", is_pressed=lambda key: _code_of(key) in self._held),
            "sshkeyboard": StandIn("sshkeyboard", listen_keyboard=listen_forever),
            "termios": StandIn("termios", error=OSError),
            "tty": StandIn("tty"),
        }


def replace_rendering() -> None:
    """Takes drawing out of MuJoCo. A camera shows noise, so that no fit takes it for constant."""

    def renderer(model: Any, height: int = 240, width: int = 320, *_: Any, **__: Any) -> StandIn:
        noise = np.random.default_rng(0)
        return StandIn(render=lambda **_: noise.integers(0, 256, (height, width, 3), np.uint8))

    for name in dir(mujoco):
        if name.startswith("mjr_") or name in ("MjrContext", "mjv_updateScene"):
            setattr(mujoco, name, StandIn(name))
    for name, stand_in in {"Renderer": renderer, "GLContext": StandIn("GLContext")}.items():
        setattr(mujoco, name, stand_in)
