"""One run of the script from its first call of a network, as a plan describes it.

A plan has a command for each tick, and the `variables` or the `device` by which to give it. Without
`sizes` the script runs as it is, after standing the robot up if there is a `height_m`.
With them there is no physics: every step draws a new state, and
the networks give noise, each of that tick's size.
"""

from __future__ import annotations

import json
import math
import os
import random
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import numpy as np

from .devices import Devices
from .models import RobotInModel
from .networks import Call
from .variables import Variable

_LONGEST_TICK_STEPS = 1000


class Step(NamedTuple):
    """One physics step: the state before it, and what acted in it."""

    qpos: np.ndarray
    qvel: np.ndarray
    qacc: np.ndarray
    torque_nm: np.ndarray


class Run:
    """Gives the script its commands, states and outputs, and writes down what it makes of them."""

    def __init__(
        self,
        plan: dict[str, Any],
        robot: RobotInModel,
        data: Any,
        steps: list[Step],
        variables: list[Variable],
        devices: Devices,
    ) -> None:
        self._plan, self._robot, self._data = plan, robot, data
        self._steps, self._variables, self._devices = list(steps), variables, devices
        self.is_probe = "sizes" in plan
        self._draws, self._centre = np.random.default_rng(plan["seed"]), robot.state(data)[0]
        for place, angle in enumerate(plan.get("centre", ()), 7):
            self._centre[place] = self._centre[place] if angle is None else angle
        random.seed(0)  # Python seeds it anew in every fork.
        self._ticks: list[dict[str, Any]] = []
        self._calls: list[tuple[int, str]] = []
        self._networks: dict[str, dict[str, Any]] = {}
        self._values: dict[str, list[np.ndarray]] = {}
        self._shapes: dict[str, list[np.ndarray]] = {}

    def _noise(self, size: Any, shape: Any) -> np.ndarray:
        """Uniform within ± a number, or else between two sizes on a logarithmic scale."""
        if not isinstance(size, list):
            return self._draws.uniform(-size, size, shape)
        signs = self._draws.choice((-1, 1), shape)
        return signs * np.exp(self._draws.uniform(math.log(size[0]), math.log(size[1]), shape))

    def _sizes(self, ahead: int = 0) -> Any:
        sizes = self._plan["sizes"]
        return sizes[min(len(self._ticks) - 1 + ahead, len(sizes) - 1)]

    def called(self, call: Call) -> list[np.ndarray]:
        """Notes a call, and returns its outputs. Calls with no step between them are one tick."""
        if not self._ticks or self._ticks[-1]["step"] != len(self._steps):
            if len(self._ticks) == len(self._plan["commands"]):
                self.finish()
            state = self._robot.state(self._data)
            readings = [variable.get() for variable in self._variables]
            self._ticks.append({"step": len(self._steps), "state": state, "readings": readings})
        key, is_new = call.key, call.key not in self._networks
        if is_new:
            file = call.save(Path(self._plan["folder"])) if self._plan["saves"] else None
            self._networks[key] = {
                "file": file,
                "names": call.file_names,
                "shapes": [one.shape for one in call.inputs],
            }
        outputs = call.run() if is_new or not self.is_probe else self._shapes[key]
        self._shapes[key] = outputs
        if self.is_probe:
            size = self._sizes()["outputs"]
            outputs = [self._noise(size, one.shape).astype(one.dtype) for one in outputs]
        self._calls.append((len(self._ticks) - 1, key))
        for side, arrays in (("in", call.inputs), ("out", outputs)):
            for place, array in enumerate(arrays):
                self._values.setdefault(f"{key}/{side}/{place}", []).append(np.ravel(array).copy())
        return outputs

    def stepped(self, step: Step) -> None:
        """Notes a step. After a tick's last, it gives the next command."""
        self._steps.append(step)
        plan, since = self._plan, len(self._steps) - self._ticks[-1]["step"]
        if since > _LONGEST_TICK_STEPS:
            self.finish("it stopped calling its network")
        is_last = since == plan.get("tick_steps", 1)
        if self.is_probe:
            self._draw_state(self._sizes(int(is_last)))
        elif "height_m" in plan and len(self._ticks) == since == 1:
            upright = np.r_[0, 0, plan["height_m"], 1, 0, 0, 0, self._centre[7:]]
            self._robot.put(self._data, upright, np.zeros(len(upright) - 1))
        if is_last and len(self._ticks) < len(plan["commands"]):
            command = plan["commands"][len(self._ticks)]
            for axis, index, factor in plan.get("variables", ()):
                self._variables[index].set(factor * command[axis])
            if plan.get("device"):
                self._devices.operate(plan["device"], command)

    def _draw_state(self, sizes: dict[str, Any]) -> None:
        qpos = self._centre.copy()
        qpos[:3] += self._noise(0.05, 3)
        roll, pitch, yaw = self._noise(1, 3) * (0.1, 0.1, 0.4)
        qpos[3:7] = np.array([1, roll, pitch, yaw]) / math.sqrt(1 + roll**2 + pitch**2 + yaw**2)
        qpos[7:] += self._noise(sizes["angles"], len(qpos) - 7)
        self._robot.put(self._data, qpos, self._noise(sizes["speeds"], len(qpos) - 1))

    def finish(self, problem: str = "") -> NoReturn:
        """Writes what was seen, and ends this process."""
        arrays = {
            f"steps/{name}": np.array(rows) for name, rows in zip(Step._fields, zip(*self._steps))
        }
        arrays.update({name: np.array(rows) for name, rows in self._values.items()})
        arrays["ticks/step"] = np.array([tick["step"] for tick in self._ticks])
        arrays["ticks/qpos"] = np.array([tick["state"][0] for tick in self._ticks])
        arrays["ticks/qvel"] = np.array([tick["state"][1] for tick in self._ticks])
        arrays["ticks/readings"] = np.array([tick["readings"] for tick in self._ticks])
        folder = Path(self._plan["folder"])
        np.savez(folder / "run.npz", **arrays)  # pyright: ignore[reportArgumentType]
        notes = {"calls": self._calls, "networks": self._networks, "problem": problem}
        (folder / "run.json").write_text(json.dumps(notes), encoding="utf-8")
        os._exit(0)
