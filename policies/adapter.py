"""Policies written in Python, for what a `policy.yaml` cannot describe."""

import contextlib
import copy
import functools
import importlib.metadata
import importlib.util
import os
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from ..files.errors import InputError, describe_exception
from ..files.hashes import digest_of
from ..files.registry import Registry
from ..sim.control import Action, Goal, Snapshot, State
from ..sim.robots import Robot
from .adapter_state import FILE_MODULE_PREFIX, KEPT, StateCodec, is_data
from .schema import PolicyFile

ENTRY_POINT_GROUP = "surefoot.policies"
_UNSAVED = "$unsaved"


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
        present = vars(self)
        values = StateCodec(self).decode(snapshot, present)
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
            "go on differently; give the class a snapshot and a restore of its own.",
            file=sys.stderr,
        )


def save_state(adapter: Adapter) -> Snapshot:
    """Returns the adapter's snapshot as data that a recording can store without loss."""
    codec = StateCodec(adapter)
    if type(adapter).snapshot is Adapter.snapshot:
        data = {name: codec.encode(value, f"self.{name}") for name, value in vars(adapter).items()}
        return data | {_UNSAVED: codec.unsaved}
    data = codec.encode(adapter.snapshot(), "snapshot")
    if codec.unsaved:
        raise TypeError(f"it may hold only data, and {codec.unsaved[0]} is not")
    return data


def restore_state(adapter: Adapter, data: Snapshot) -> None:
    """Hands the adapter the snapshot from which `save_state` made `data`."""
    snapshot = StateCodec(adapter).decode(data, vars(adapter))
    if isinstance(snapshot, dict) and _UNSAVED in snapshot:
        _warn_once(type(adapter).__name__, tuple(snapshot.pop(_UNSAVED)))
        for name in vars(adapter).keys() - snapshot.keys():  # They were made after the snapshot.
            delattr(adapter, name)
    adapter.restore(snapshot)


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


class _Neighbours:
    """Lets an adapter import the modules beside it, as a script can.

    Two adapters may each have a `model.py`, so only one folder's modules are visible at a time.
    """

    def __init__(self) -> None:
        self._folder: Path | None = None
        self._loaded_before: set[str] = set()
        self._hidden: dict[Path, dict[str, ModuleType]] = {}

    def make_importable(self, folder: Path) -> None:
        """Puts a folder on the search path, in place of the last adapter's."""
        if self._folder:
            with contextlib.suppress(ValueError):
                sys.path.remove(str(self._folder))
            new = sys.modules.keys() - self._loaded_before
            names = [name for name in new if self._is_beside(name, self._folder)]
            self._hidden[self._folder] = {name: sys.modules.pop(name) for name in names}
        # The modules of a folder that the user has put on the path are theirs, and stay.
        self._folder = None if str(folder) in sys.path else folder
        if self._folder:
            sys.path.append(str(folder))
            self._loaded_before = set(sys.modules)
            sys.modules.update(self._hidden.pop(folder, {}))

    @staticmethod
    def _is_beside(module_name: str, folder: Path) -> bool:
        top = module_name.partition(".")[0]
        file = getattr(sys.modules[module_name], "__dict__", {}).get("__file__") or ""
        in_package = top != "surefoot" and file.startswith(f"{folder / top}{os.sep}")
        return in_package or file == str(folder / f"{top}.py")


_neighbours = _Neighbours()


def load_adapter(name: str, folder: Path, robot: Robot) -> Adapter:
    """Imports the named class, which runs its code, and makes one for the robot."""
    try:
        if file := adapter_file(name):
            _neighbours.make_importable((folder / file).absolute().parent)
            module_name = f"{FILE_MODULE_PREFIX}{digest_of(str(folder / file))}"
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
        raise InputError(f"cannot load the adapter {name}: {describe_exception(error)}") from None
    if not isinstance(adapter, Adapter):
        raise InputError(f"{name} should be a subclass of surefoot.policies.Adapter")
    return adapter
