"""Policies written in Python, for what a `policy.yaml` cannot describe."""

import copy
import functools
import importlib.metadata
import importlib.util
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ..files.errors import InputError, describe_exception
from ..files.registry import Registry
from ..sim.control import Action, Goal, Snapshot, State
from ..sim.robots import Robot
from .adapter_globals import GlobalsCodec
from .adapter_scope import AdapterScope, seed_torch_if_unseeded
from .adapter_state import FILE_MODULE, KEPT, StateCodec, is_data
from .schema import PolicyFile

ENTRY_POINT_GROUP = "surefoot.policies"
_UNSAVED, _GLOBALS, _ADAPTER = "$unsaved", "$globals", "$adapter"


class Adapter:
    """The base class of a policy written in Python.

    Name the subclass as `file.py:Class`, or in an entry point of the group `surefoot.policies`.
    `goal.velocity` is always set: on a tour the shared steering rule fills it in. To steer for
    yourself, read `goal.waypoint`, and report your command as `Action.velocity`.
    """

    def __init__(self, robot: Robot) -> None:
        self.robot = robot

    def reset(self) -> None:
        """Forgets the past. It is called before every run."""

    def act(self, state: State, goal: Goal) -> Action:
        """Returns the joint targets and gains for one control tick."""
        raise NotImplementedError

    def snapshot(self) -> Snapshot:
        """Returns what rewinding must bring back. By default that is every attribute.

        Containers, random generators, tensors and objects made of them are saved. An attribute
        that cannot be, such as a Python generator, is named in a warning when a run is rewound.
        """
        codec = StateCodec(self)
        saved = {
            name: copy.deepcopy(value) if is_data(value) else codec.encode(value, name)
            for name, value in vars(self).items()
        }
        return {name: data for name, data in saved.items() if data is not KEPT}

    def restore(self, snapshot: Snapshot) -> None:
        """Goes back to what `snapshot` returned."""
        _set_attributes(self, StateCodec(self).decode(snapshot, vars(self)))


def _set_attributes(adapter: Adapter, values: dict[str, Any]) -> None:
    present = vars(adapter)
    for name in _arrays_with_views(present) & values.keys():
        present[name][...] = values.pop(name)
    present.update(values)


def _arrays_with_views(attributes: dict[str, Any]) -> set[str]:
    """Those that share memory with a slice of them. A copy would no longer follow that slice."""
    arrays = {name: value for name, value in attributes.items() if isinstance(value, np.ndarray)}
    return {
        name
        for view_name, view in arrays.items()
        for base_name, base in arrays.items()
        if view.base is base and view.shape != base.shape
        for name in (view_name, base_name)
    }


@functools.cache
def _warn_once(adapter: str, unsaved: tuple[str, ...]) -> None:
    if unsaved:
        print(
            f"Warning: rewinding cannot restore {', '.join(unsaved[:5])} of {adapter}, so it may "
            "go on differently; override the class's snapshot and restore.",
            file=sys.stderr,
        )


CONTROLLERS: Registry[Callable[[PolicyFile, Path, Robot], Adapter]] = Registry(
    "controller", "surefoot.controllers"
)
"""By a policy's role, what makes its controller from its file, its folder and the robot."""


def installed_adapters() -> list[str]:
    """Returns the names of the adapters that installed packages offer."""
    return sorted(importlib.metadata.entry_points(group=ENTRY_POINT_GROUP).names)


def adapter_file(name: str) -> str | None:
    """The file of `file.py:Class`, or None for an entry point."""
    file = name.rpartition(":")[0]
    return file if file.endswith(".py") else None


class LoadedAdapter:
    """A user's adapter for one run. Its code is imported afresh, as if in a new process."""

    def __init__(self, name: str, folder: Path, robot: Robot) -> None:
        try:
            if file := adapter_file(name):
                path = (folder / file).absolute()
                self._scope = AdapterScope(path.parent, FILE_MODULE)
                load = functools.partial(_class_in_file, path, name.rpartition(":")[2])
            else:
                entry_point = importlib.metadata.entry_points(group=ENTRY_POINT_GROUP)[name]
                self._scope, load = AdapterScope(None, _package_of(entry_point)), entry_point.load
            with self._scope.entered():
                self.adapter: Adapter = load()(robot)
                seed_torch_if_unseeded()
            with self._scope.entered():  # Only now does the scope know the modules.
                self._codec = GlobalsCodec(self.adapter, self._scope)
        except Exception as error:  # The user's code can fail in any way.
            reason = describe_exception(error)
            raise InputError(f"cannot load the adapter {name}: {reason}") from None
        if not isinstance(self.adapter, Adapter):
            raise InputError(f"{name} should be a subclass of surefoot.policies.Adapter")

    def reset(self) -> None:
        """Calls the adapter's `reset`."""
        with self._scope.entered():
            self.adapter.reset()

    def act(self, state: State, goal: Goal) -> Action:
        """Calls the adapter's `act`."""
        with self._scope.entered():
            return self.adapter.act(state, goal)

    def snapshot(self) -> Snapshot:
        """Returns the adapter's state and its changed globals, as data for a recording."""
        with self._scope.entered():
            data, changes = self._adapter_data(), self._codec.changes()
        return {_ADAPTER: data, _GLOBALS: changes} if changes else data

    def _adapter_data(self) -> Snapshot:
        adapter = self.adapter
        if type(adapter).snapshot is Adapter.snapshot:
            codec = self._codec
            codec.unsaved = []
            data = {key: codec.encode(value, f"self.{key}") for key, value in vars(adapter).items()}
            return data | {_UNSAVED: codec.unsaved}
        codec = StateCodec(adapter)
        data = codec.encode(adapter.snapshot(), "snapshot")
        if codec.unsaved:
            raise TypeError(f"it may hold only data, and {codec.unsaved[0]} is not")
        return data

    def restore(self, data: Snapshot) -> None:
        """Goes back to what `snapshot` returned."""
        adapter, changes = self.adapter, {}
        if isinstance(data, dict) and _GLOBALS in data:
            data, changes = data[_ADAPTER], data[_GLOBALS]
        with self._scope.entered():
            self._codec.restore(changes)
            snapshot = self._codec.decode(data, vars(adapter))
            if isinstance(snapshot, dict) and _UNSAVED in snapshot:
                _warn_once(type(adapter).__name__, (*snapshot.pop(_UNSAVED), *self._codec.unsaved))
                for name in vars(adapter).keys() - snapshot.keys():  # They were made later.
                    delattr(adapter, name)
            if type(adapter).restore is Adapter.restore:
                _set_attributes(adapter, snapshot)  # A copy would not be shared with the globals.
            else:
                adapter.restore(snapshot)


def _class_in_file(path: Path, class_name: str) -> Any:
    spec = importlib.util.spec_from_file_location(FILE_MODULE, path)
    assert spec and spec.loader
    module = sys.modules[FILE_MODULE] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return getattr(module, class_name)


def _package_of(entry_point: importlib.metadata.EntryPoint) -> str | None:
    """The adapter's package, unless that also holds plug-ins, which can register only once."""
    groups = entry_point.dist.entry_points.groups if entry_point.dist else set()
    if any(group.startswith("surefoot.") for group in groups - {ENTRY_POINT_GROUP}):
        return None
    return entry_point.module.partition(".")[0]
