"""The escape hatch: a policy written in Python."""

import copy
import importlib.metadata
import importlib.util
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ..files.errors import InputError
from ..files.hashes import digest_of
from ..files.registry import Registry
from ..sim.control import Action, Goal, Snapshot, State
from ..sim.robots import Robot
from .schema import PolicyFile

ENTRY_POINT_GROUP = "surefoot.policies"


class Adapter:
    """Subclass this, and name the class as `file.py:Class` or in an entry point.

    `goal.velocity` is always set: on a tour the shared steering rule fills it in. To steer for
    yourself, read `goal.waypoint`, and report your command as `Action.velocity`.
    """

    def __init__(self, robot: Robot) -> None:
        self.robot = robot

    def reset(self) -> None:
        """Forget the past. Called before every run."""

    def act(self, state: State, goal: Goal) -> Action:
        raise NotImplementedError

    def snapshot(self) -> Snapshot:
        """What rewinding must bring back.

        Default: every attribute that is plain data or an array.
        """
        return {name: copy.deepcopy(value) for name, value in vars(self).items() if is_data(value)}

    def restore(self, snapshot: Snapshot) -> None:
        vars(self).update(copy.deepcopy(snapshot))


CONTROLLERS: Registry[Callable[[PolicyFile, Path, Robot], Adapter]] = Registry(
    "controller", "surefoot.controllers"
)
"""By a policy's role, what makes its controller from its file, its folder and the robot."""


def is_data(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(map(is_data, value))
    if isinstance(value, dict):
        return all(isinstance(key, str) and is_data(item) for key, item in value.items())
    if isinstance(value, np.ndarray | np.generic):
        return value.dtype.kind in "biuf"
    return value is None or isinstance(value, bool | int | float | str)


def installed_adapters() -> list[str]:
    return sorted(importlib.metadata.entry_points(group=ENTRY_POINT_GROUP).names)


def adapter_file(name: str) -> str | None:
    """The file of `file.py:Class`, or None for an entry point."""
    file = name.rpartition(":")[0]
    return file if file.endswith(".py") else None


def load_adapter(name: str, folder: Path, robot: Robot) -> Adapter:
    try:
        if file := adapter_file(name):
            module_name = f"surefoot_adapter_{digest_of(str(folder / file))}"
            if module_name not in sys.modules:
                spec = importlib.util.spec_from_file_location(module_name, folder / file)
                assert spec and spec.loader
                module = sys.modules[module_name] = importlib.util.module_from_spec(spec)
                try:
                    spec.loader.exec_module(module)
                except BaseException:
                    del sys.modules[module_name]
                    raise
            adapter = getattr(sys.modules[module_name], name.rpartition(":")[2])(robot)
        else:
            adapter = importlib.metadata.entry_points(group=ENTRY_POINT_GROUP)[name].load()(robot)
    except Exception as error:  # The user's code can fail in any way.
        raise InputError(
            f"cannot load the adapter {name}: {type(error).__name__}: {error}"
        ) from None
    if not isinstance(adapter, Adapter):
        raise InputError(f"{name} should be a subclass of surefoot.policies.Adapter")
    return adapter
