"""Runs the script up to its first call of a network, and then forks there for each run."""

from __future__ import annotations

import json
import os
import runpy
import signal
import sys
import threading
import traceback
from collections import deque
from pathlib import Path
from typing import Any, NoReturn

import mujoco
import numpy as np

from .clock import Clock
from .devices import Devices, replace_rendering
from .imports import FirstFinder, LastFinder, StandIn, is_users_file
from .models import ModelFiles, RobotInModel, remove_obstacles
from .networks import Call, TorchTap, tap_onnx_runtime
from .randomness import Means
from .runs import Run, Step
from .variables import find_variables, reachable

_PATIENCE_S = 3.0
"""How long a script may simulate without its network, before keys are pressed to start it."""
_BETWEEN_KEYS_S = 1.5
_LEFT_AFTER_KEYS = 2
_FRAME_S = 0.01
"""What a frame counts for while the script is paused."""


class Host:
    """Stands between the script and MuJoCo, its networks and its devices."""

    def __init__(self, settings: dict[str, Any]) -> None:
        self._settings, self._script = settings, Path(settings["script"])
        self._requests = os.fdopen(settings["requests"], encoding="utf-8")
        self._clock, self._devices = Clock(), Devices(self._frame_shown, self._viewer_opened)
        self._files = ModelFiles(Path(settings["folder"]), settings["dropped_attributes"])
        self._finder, self._means = LastFinder(self._script), Means()
        self._model = self._data = self._callback = None
        self._robot: RobotInModel | None = None
        self._run: Run | None = None
        self._steps: deque[Step] = deque(maxlen=2)
        self._waited_s, self._frames, self._pressed = 0.0, 0, []
        self._step, self._second_half = mujoco.mj_step, mujoco.mj_step2

    def _tell(self, **message: Any) -> None:
        text = json.dumps({**message, "stood_in": self._finder.stood_in}) + "\n"
        with open(self._settings["answers"], "w", encoding="utf-8", closefd=False) as answers:
            answers.write(text)

    def _give_up(self, kind: str, detail: str = "") -> NoReturn:
        """Ends the process at once, so that no `except` of the script's can go on."""
        if self._run:
            self._run.finish(detail or "it ended")
        sys.stdout.flush()
        self._tell(kind=kind, detail=detail)
        os._exit(1)

    def _install(self) -> None:
        def step(m: Any, d: Any, nstep: int = 1) -> None:
            for _ in range(nstep):
                self._stepping(m, d, self._step)

        def set_control(callback: Any, real: Any = mujoco.set_mjcb_control) -> None:
            self._callback = callback
            real(callback)

        devices = self._devices
        viewer = StandIn("mujoco.viewer", launch_passive=devices.viewer, launch=self._launch)
        for name, stand_in in {
            "mj_step": step,
            "mj_step2": lambda m, d: self._stepping(m, d, self._second_half),
            "set_mjcb_control": set_control,
            "viewer": viewer,
        }.items():
            setattr(mujoco, name, stand_in)
        replace_rendering()
        replaced = {**devices.modules(), "mujoco.viewer": viewer}
        for name in replaced:
            sys.modules.pop(name, None)
        after = {
            "torch": lambda torch: (TorchTap(torch, self._called), self._means.install(torch)),
            "onnxruntime": lambda module: tap_onnx_runtime(module, self._called),
            "cv2": lambda cv2: vars(cv2).update(imshow=StandIn(), waitKey=lambda *_: -1),
        }
        sys.meta_path.insert(
            0, FirstFinder(lambda name: self._give_up("sdk", name), replaced, after)
        )
        sys.meta_path.append(self._finder)
        self._clock.install()
        self._means.install(np.random)

    def run_script(self) -> NoReturn:
        """Runs the script as `python script.py` would."""
        self._install()
        sys.argv = [str(self._script), *self._settings["arguments"]]
        sys.path[0] = str(self._script.parent)
        threading.excepthook = self._thread_failed
        try:
            runpy.run_path(str(self._script), run_name="__main__")
            for thread in threading.enumerate():
                if not thread.daemon and thread is not threading.current_thread():
                    thread.join()
        except SystemExit as stop:
            self._give_up("ended", stop.code if isinstance(stop.code, str) else "")
        except BaseException as error:
            self._failed(error)
        self._give_up("ended")

    def _thread_failed(self, failure: Any) -> None:
        traceback.print_exception(failure.exc_type, failure.exc_value, failure.exc_traceback)
        if self._run:
            self._failed(failure.exc_value)

    def _failed(self, error: BaseException) -> NoReturn:
        frames = [f for f in traceback.extract_tb(error.__traceback__) if is_users_file(f.filename)]
        where = f", at {Path(frames[-1].filename).name}:{frames[-1].lineno}" if frames else ""
        kind = "missing" if isinstance(error, ImportError) else "failed"
        cause = str(error).rpartition("\nRuntimeError: ")[2]  # After TorchScript's own traceback.
        self._give_up(kind, f"{type(error).__name__}: {' '.join(cause.split())[:400]}{where}")

    def _launch(self, model: Any = None, data: Any = None, *, loader: Any = None, **_: Any) -> None:
        """MuJoCo's own loop, for a script that only sets a control callback."""
        model, data = loader()[:2] if loader else (model, data or mujoco.MjData(model))
        self._use(model, data)
        while True:
            self._stepping(model, data, self._step)

    def _use(self, model: Any, data: Any) -> RobotInModel:
        if self._robot is None or data is not self._data:
            try:
                self._model, self._data, self._robot = model, data, RobotInModel(model)
            except LookupError as error:
                self._give_up("unsuited", str(error))
            model.sensor_noise[:] = 0  # Old versions of MuJoCo apply it.
        return self._robot

    def _viewer_opened(self, model: Any, data: Any) -> None:
        self._use(model, data)
        if not (self._callback or self._steps):
            mujoco.mj_forward(model, data)  # As `launch_passive` does. Sensors are 0 until then.

    def _frame_shown(self) -> None:
        self._frames += 1
        if self._frames > 10:
            self._wait(_FRAME_S)

    def _wait(self, duration_s: float) -> None:
        """Presses one key after another, while the script does not call its network."""
        self._waited_s += duration_s
        if self._run or self._waited_s < _PATIENCE_S + _BETWEEN_KEYS_S * len(self._pressed):
            return
        keys = self._devices.start_keys()
        if len(self._pressed) == len(keys) + _LEFT_AFTER_KEYS:
            self._give_up("no network")
        self._pressed.append(keys[len(self._pressed)] if len(self._pressed) < len(keys) else -1)
        self._devices.press(self._pressed[-1])

    def _stepping(self, model: Any, data: Any, real_step: Any) -> None:
        robot = self._use(model, data)
        qpos, qvel = robot.state(data)
        if self._run and self._run.is_probe:
            mujoco.mj_forward(model, data)
            data.time += model.opt.timestep
        else:
            real_step(model, data)
        step = Step(
            qpos, qvel, robot.base_acceleration(data), robot.asked_torque_nm(data, qpos, qvel)
        )
        self._clock.step(model.opt.timestep)
        self._frames = 0
        if self._run:
            self._run.stepped(step)
        else:
            self._steps.append(step)
            self._wait(model.opt.timestep)

    def _called(self, call: Call) -> list[np.ndarray]:
        if self._run is None:
            if not (self._robot or self._finds_its_data()):
                return call.run()  # A trial call, as the network is loaded.
            self._run = self._serve()
        return self._run.called(call)

    def _finds_its_data(self) -> bool:
        """For a script without a viewer that calls its network before its first step."""
        values = [value for _, _, value in reachable([])]
        models = [value for value in values if isinstance(value, mujoco.MjModel)]
        for data in (value for value in values if isinstance(value, mujoco.MjData)):
            for model in (model for model in models if model.nq == len(data.qpos)):
                self._use(model, data)
                return True
        return False

    def _serve(self) -> Run:
        """Forks for each plan. It returns only in a fork, which then goes on with the script."""
        assert self._robot and self._model
        callbacks = [self._callback, *(callback for _, callback in self._devices.listeners)]
        variables = find_variables(callbacks, self._settings["command"])
        self._tell(
            kind="ready",
            model_file=self._files.file_of(self._model),
            model_changes=self._files.changes_to(self._model),
            variables=[{"name": one.name, "axis": one.axis, "rank": one.rank} for one in variables],
            draws_noise=self._means.replaced,
            pressed=[str(key) for key in self._pressed if key != -1],
            **self._robot.describe(),
        )
        remove_obstacles(self._model)
        for line in self._requests:
            plan = json.loads(line)
            sys.stdout.flush()
            if process := os.fork():
                self._tell(kind="done", status=os.waitpid(process, 0)[1])
                continue
            signal.alarm(self._settings["limit_s"])  # Even if nobody is left to end it.
            self._devices.open_terminal()
            run = Run(plan, self._robot, self._data, list(self._steps), variables, self._devices)
            if run.is_probe:
                self._model.opt.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_CONSTRAINT)
            return run
        os._exit(0)
