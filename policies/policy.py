"""A loaded policy: steering in front of either a network controller or a Python adapter."""

import dataclasses
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ..files.documents import validate
from ..files.errors import InputError, error_context
from ..sim.control import Action, Goal, PolicyInfo, Snapshot, State
from ..sim.robots import Robot, default_robot_of
from .adapter import CONTROLLERS, Adapter, is_data, load_adapter
from .runtime.controller import NetworkController
from .runtime.steering import Steering
from .runtime.wiring import JointWiring
from .source import PolicySource


class LoadedPolicy:
    def __init__(self, source: PolicySource, robot: Robot, store: Path | None = None) -> None:
        self.source = source.as_data()
        self.file = file = source.file
        with error_context(f"policy {source.label}"):
            if file.robot != robot.source.family:
                raise InputError(
                    f"it is a policy for the robot {file.robot}, not {robot.name}; "
                    f"use --robot {default_robot_of(file.robot)}"
                )
            self.wiring = wiring = JointWiring(file, robot)
            folder = source.folder(store)
            self.controller: Adapter | NetworkController
            if file.adapter:
                self.controller = load_adapter(file.adapter, folder, robot)
            elif file.manipulator:
                self.controller = CONTROLLERS[file.role](file, folder, robot)
            else:
                self.controller = NetworkController(file, folder, robot, wiring)
        self._steering = Steering(file.steering, file.commands)
        start_pose = np.where(wiring.held, wiring.hold_pose, wiring.default_pose)
        self.info = PolicyInfo(
            role=file.role,
            period_s=file.period_s,
            command_range=np.array([file.commands.vx, file.commands.vy, file.commands.wz]),
            default_pose=np.where(wiring.released | (not file.action), robot.stance, start_pose),
            start=file.training.start,
            delay_steps=file.training.delay_steps,
        )
        self.reset()

    @contextmanager
    def _blaming_an_adapter(self, method: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # The user's code can fail in any way.
            if not self.file.adapter:
                raise
            label, kind = self.source["label"], type(error).__name__
            raise InputError(f"policy {label}: its {method} failed: {kind}: {error}") from None

    def reset(self) -> None:
        self._steering.reset()
        with self._blaming_an_adapter("reset"):
            self.controller.reset()

    def act(self, state: State, goal: Goal) -> Action:
        velocity = goal.velocity
        if goal.waypoint:
            velocity = self._steering.steer(goal.waypoint)
        elif band := self.file.dead_band:
            velocity = [part if abs(part) >= band else 0.0 for part in velocity]
        goal.velocity = velocity
        if isinstance(self.controller, NetworkController):
            told_to_walk = goal.waypoint is not None and self._steering.told_to_walk
            return self.controller.act(state, goal, told_to_walk)
        action = self.controller.act(state, goal)
        followed = velocity if action.velocity is None else action.velocity
        vx, vy, wz = map(float, followed)
        return dataclasses.replace(action, velocity=(vx, vy, wz))

    def snapshot(self) -> Snapshot:
        with self._blaming_an_adapter("snapshot"):
            kept = self.controller.snapshot()
            if self.file.adapter and not is_data(kept):
                raise TypeError("it may hold only numbers, text, arrays, lists and dicts")
        return {"steering": self._steering.snapshot(), "controller": kept}

    def restore(self, snapshot: Snapshot) -> None:
        self._steering.restore(snapshot["steering"])
        with self._blaming_an_adapter("restore"):
            self.controller.restore(snapshot["controller"])


def load_policy(source: dict[str, Any], robot: Robot, store: Path | None = None) -> LoadedPolicy:
    """The loader for policies that the user has named."""
    return LoadedPolicy(validate(PolicySource, source), robot, store)


def load_stored_policy(
    source: dict[str, Any], robot: Robot, store: Path | None = None
) -> LoadedPolicy:
    """The loader for policies that a recording or a result folder names: it never runs code, and
    connects to no server."""
    parsed = validate(PolicySource, source)
    if parsed.file.adapter:
        raise InputError(
            f"policy {parsed.label} is Python code ({parsed.file.adapter}); "
            "add --trust-code if you trust where it came from"
        )
    if parsed.file.server:
        raise InputError(
            f"policy {parsed.label} is the server at {parsed.file.server.url}; "
            "add --trust-code to connect to it"
        )
    return LoadedPolicy(parsed, robot, store)
