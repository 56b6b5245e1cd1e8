"""Rewinding the data that an adapter keeps outside its attributes: in modules and classes.

Every mutable object that exists once the adapter has loaded gets a name, such as `model.HISTORY`.
A snapshot holds the content of only those that have changed since, so weights cost it nothing.
They are restored in place, so all that refers to them goes on sharing them.
"""

import enum
import importlib
import inspect
import random
import sys
from collections import deque
from typing import Any

import numpy as np

from .adapter_scope import AdapterScope, global_generators
from .adapter_state import KEPT, TYPE, StateCodec, attributes_of, is_stateless

_CONTAINERS = (list, dict, set, deque, bytearray)
_BUFFERS = (np.ndarray, random.Random, np.random.Generator, np.random.RandomState)


class GlobalsCodec(StateCodec):
    """Encodes an object that loading made by its name, and saves and restores those objects."""

    def __init__(self, adapter: object, scope: AdapterScope) -> None:
        super().__init__(adapter)
        self._scope, self._loaded_modules = scope, set(scope.modules)
        self._objects: dict[str, Any] = scope.modules | global_generators()
        self._names = {id(value): name for name, value in self._objects.items()}
        self._initial: dict[str, Any] = {}
        self._pending: deque[str] | None = deque(self._objects)
        while self._pending:
            name = self._pending.popleft()
            self._initial[name] = self._content(name, self._objects[name])
        self._pending = None

    def encode(self, value: Any, name: str) -> Any:
        if self._pending is not None and id(value) not in self._names and self._is_mutable(value):
            self._objects[name], self._names[id(value)] = value, name
            self._pending.append(name)
        if id(value) in self._names:
            return {TYPE: "global", "name": self._names[id(value)]}
        return super().encode(value, name)

    def decode(self, data: Any, present: Any = None) -> Any:
        if type(data) is dict and data.get(TYPE) == "global":
            return self._objects[data["name"]]
        if id(present) in self._names and not _same(data, KEPT):
            present = None  # It is another object, which must not be overwritten.
        return super().decode(data, present)

    def changes(self) -> dict[str, Any]:
        """Returns the content of each changed object, and of each module imported since."""
        self.unsaved = []
        contents = {
            name: self._content(name, value)
            for name, value in (self._objects | self._scope.modules).items()
        }
        return {
            name: content
            for name, content in contents.items()
            if name not in self._initial or not _same(content, self._initial[name])
        }

    def restore(self, changes: dict[str, Any]) -> None:
        """Goes back to what `changes` returned."""
        for name in self._scope.modules.keys() - self._loaded_modules - changes.keys():
            self._scope.forget(name)
        # Imports come first, since they may change the rest.
        late = {
            name: importlib.import_module(name) for name in changes if name not in self._objects
        }
        self.unsaved = []
        for name, target in (self._objects | late).items():
            content = changes[name] if name in changes else self._initial[name]
            if not _same(content, self._content(name, target)):
                self._assign(target, content)

    def _is_mutable(self, value: Any) -> bool:
        if value is self._adapter or isinstance(value, enum.Enum | enum.EnumType):
            return False
        if inspect.isclass(value) or inspect.isfunction(value):
            return value.__module__ in self._scope.modules
        if is_stateless(value):
            return False
        return isinstance(value, _CONTAINERS) or _is_buffer(value) or bool(attributes_of(value))

    def _content(self, name: str, value: Any) -> Any:
        if isinstance(value, np.ndarray) and not value.flags.writeable:
            return KEPT  # Such as weights that are mapped from a file.
        if isinstance(value, _CONTAINERS) or _is_buffer(value):
            return super().encode(value, name)
        return {key: self.encode(item, f"{name}.{key}") for key, item in _variables(value).items()}

    def _assign(self, target: Any, content: Any) -> None:
        if not (isinstance(target, _CONTAINERS) or _is_buffer(target)):
            self._assign_variables(target, content)
            return
        value = super().decode(content, target)
        match target:
            case _ if value is target:
                pass
            case list() | deque() | bytearray():
                target.clear()
                target.extend(value)
            case dict() | set():
                target.clear()
                target.update(value)
            case np.ndarray():
                target[...] = value
            case np.random.Generator():
                target.bit_generator.state = value.bit_generator.state
            case random.Random():
                target.setstate(value.getstate())
            case _ if hasattr(target, "set_state"):  # NumPy's RandomState, and torch's Generator.
                target.set_state(value.get_state())
            case _:
                target.data.copy_(value)

    def _assign_variables(self, target: Any, content: dict[str, Any]) -> None:
        base: Any = type if inspect.isclass(target) else object  # It may be frozen.
        present = _variables(target)
        for key in present.keys() - content.keys():
            if not inspect.ismodule(present[key]):
                base.__delattr__(target, key)
        for key, data in content.items():
            if not _same(data, KEPT):
                base.__setattr__(target, key, self.decode(data, present.get(key)))


def _is_buffer(value: Any) -> bool:
    """Whether it is an array, a tensor or a generator, whose state compiled code holds."""
    torch = sys.modules.get("torch")
    of_torch = (torch.Tensor, torch.Generator, torch.jit.ScriptModule) if torch else ()
    return isinstance(value, _BUFFERS + of_torch)


def _variables(owner: Any) -> dict[str, Any]:
    """Those of a module, class, function or object, without what Python itself keeps there."""
    if not (inspect.ismodule(owner) or inspect.isclass(owner) or inspect.isfunction(owner)):
        return attributes_of(owner) or {}
    return {
        key: value
        for key, value in vars(owner).items()
        if not key.startswith(("__", "_abc_")) and not inspect.isdatadescriptor(value)
    }


def _same(first: Any, second: Any) -> bool:
    """Whether two encoded values are equal. NaN equals NaN."""
    if type(first) is not type(second):
        return False
    if isinstance(first, dict):
        return list(first) == list(second) and all(map(_same, first.values(), second.values()))
    if isinstance(first, list):
        return len(first) == len(second) and all(map(_same, first, second))
    if isinstance(first, np.ndarray):
        return first.shape == second.shape and first.tobytes() == second.tobytes()
    return first is second or first == second
