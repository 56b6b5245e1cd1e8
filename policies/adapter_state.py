"""Saving a Python policy's attributes as plain data, and putting them back.

Recordings hold no pickles, so whatever JSON and arrays cannot hold becomes a mapping with the key
`$type`. An object is restored in place where it still exists, so that what it holds besides data,
such as an ONNX session, stays with it.
"""

import ast
import contextlib
import enum
import functools
import inspect
import itertools
import os
import random
import sys
import types
from collections import deque
from collections.abc import Iterable
from typing import Any

import numpy as np

from ..sim.control import Action, Goal, State, Waypoint

MAX_DEPTH = 30
FILE_MODULE = "surefoot_adapter"
"""The name of the module that an adapter's file becomes."""
TYPE = "$type"
KEPT = {TYPE: "kept"}
"""Stands for a value that is not saved, and that restoring leaves as it is."""
_STATELESS_PACKAGES = {"logging", "onnxruntime", "os", "pathlib", "re", "surefoot", "typing"}
_STATELESS_CLASSES = {"MjModel", "Parameter", "device", "dtype", "lock", "RLock", "slice", "range"}
_SEQUENCES = {kind.__name__: kind for kind in (tuple, set, frozenset, bytes, bytearray)}
_BIT_GENERATORS = ("MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64")


def is_data(value: Any) -> bool:
    """Whether a value holds only numbers, text, numeric arrays, lists, tuples and dicts."""
    if type(value) in (list, tuple):
        return all(map(is_data, value))
    if type(value) is dict:
        return all(isinstance(key, str) and is_data(item) for key, item in value.items())
    if isinstance(value, np.ndarray | np.generic):
        return value.dtype.kind in "biuf"
    return value is None or type(value) in (bool, int, float, str)


def is_stateless(value: Any) -> bool:
    """Whether a value is code, a handle or a constant, which rewinding leaves alone."""
    kind = type(value)
    if isinstance(value, State | Goal | Action | Waypoint):
        return False
    return (
        inspect.isroutine(value)
        or inspect.isclass(value)
        or inspect.ismodule(value)
        or isinstance(
            value, functools.partial | np.dtype | np.ufunc | types.GenericAlias | types.UnionType
        )
        or kind.__module__.partition(".")[0] in _STATELESS_PACKAGES
        or kind.__name__ in _STATELESS_CLASSES
    )


def attributes_of(value: Any) -> dict[str, Any] | None:
    """Those in its `__dict__` and its slots, or None if compiled code holds more of its state."""
    kind = type(value)
    # A class that is defined inside a function could not be found again by its name.
    if "<locals>" in kind.__qualname__:
        return None
    is_python = all("__slots__" in vars(c) or "__dict__" in dir(c) for c in kind.__mro__[:-1])
    if not (kind is types.SimpleNamespace or (is_python and kind.__new__ is object.__new__)):
        return None
    state: Any = object.__getstate__(value)
    in_dict, in_slots = state if isinstance(state, tuple) else (state, None)
    return (in_dict or {}) | (in_slots or {})


def _class_name(value: Any) -> list[str]:
    return [type(value).__module__, type(value).__qualname__]


class StateCodec:
    """Encodes and decodes the state of one adapter."""

    def __init__(self, adapter: object) -> None:
        self._adapter = adapter
        self._open = [id(adapter)]  # The objects being encoded, since attributes can form circles.
        self.unsaved: list[str] = []
        """The attributes that `encode` could not save, each with its type."""

    def encode(self, value: Any, name: str) -> Any:
        """Returns a copy as plain data. `name` says where the value is, such as `self.history`."""
        if type(value) is str and os.path.isabs(value) and os.path.lexists(value):  # noqa: PTH117
            return KEPT  # A recording goes to other machines, where that path means nothing.
        if value is None or type(value) in (bool, int, float, str):
            return value
        if isinstance(value, np.ndarray) and is_data(value):
            return value.copy()
        if id(value) in self._open or is_stateless(value):
            return KEPT
        self._open.append(id(value))
        encoded = self._encode_compound(value, name) if len(self._open) < MAX_DEPTH else None
        self._open.pop()
        if encoded is None:
            self.unsaved.append(f"{name} ({type(value).__name__})")
        return KEPT if encoded is None else encoded

    def _encode_compound(self, value: Any, name: str) -> Any:
        for encode in (self._encode_container, self._encode_library_object):
            if (encoded := encode(value, name)) is not None:
                return encoded
        if (attributes := attributes_of(value)) is None:
            return None
        encoded = {key: self.encode(item, f"{name}.{key}") for key, item in attributes.items()}
        return {TYPE: "object", "class": _class_name(value), "attributes": encoded}

    def _encode_each(self, items: Iterable[Any], name: str) -> list[Any]:
        return [
            item if type(item) in (int, float) else self.encode(item, f"{name}[{i}]")
            for i, item in enumerate(items)
        ]

    def _encode_container(self, value: Any, name: str) -> Any:
        kind = type(value)
        if kind is list:
            return self._encode_each(value, name)
        if kind is dict and all(isinstance(key, str) for key in value):
            return {key: self.encode(item, f"{name}[{key!r}]") for key, item in value.items()}
        if isinstance(value, dict):
            items = self._encode_each(value.items(), name)
            return {TYPE: "mapping", "class": _class_name(value), "items": items}
        if kind in _SEQUENCES.values():
            return {TYPE: kind.__name__, "items": self._encode_each(value, name)}
        if isinstance(value, deque):
            return {TYPE: "deque", "items": self._encode_each(value, name), "maxlen": value.maxlen}
        if isinstance(value, tuple) and hasattr(value, "_fields"):
            items = self._encode_each(value, name)
            return {TYPE: "named tuple", "class": _class_name(value), "items": items}
        return None

    def _encode_library_object(self, value: Any, name: str) -> Any:
        torch = sys.modules.get("torch")  # An adapter that holds a tensor has imported it.
        if torch and isinstance(value, torch.jit.ScriptModule):
            return {TYPE: "buffers", "items": self._encode_each(value.buffers(), name)}
        if torch and isinstance(value, torch.Tensor):
            with contextlib.suppress(TypeError):  # NumPy lacks some of torch's types.
                array = value.detach().cpu().numpy().copy()
                return {TYPE: "tensor", "array": array, "device": str(value.device)}
        if torch and isinstance(value, torch.Generator):
            state = value.get_state().numpy()
            return {TYPE: "torch generator", "array": state, "device": str(value.device)}
        if type(value) is itertools.count:  # Only its text, such as count(5, 2), shows its state.
            return {TYPE: "count", "arguments": ast.literal_eval(f"[{repr(value)[6:-1]}]")}
        if type(value) is random.Random:
            return {TYPE: "Random", "state": self.encode(value.getstate(), name)}
        if isinstance(value, np.random.Generator):
            return {TYPE: "Generator", "state": value.bit_generator.state}
        if isinstance(value, np.random.RandomState):
            return {TYPE: "RandomState", "state": value.get_state(legacy=False)}
        if isinstance(value, enum.Enum):
            return {TYPE: "enum", "class": _class_name(value), "name": value.name}
        if isinstance(value, np.generic) and is_data(value):
            return {TYPE: "scalar", "array": np.array(value)}
        return None

    def decode(self, data: Any, present: Any = None) -> Any:
        """Returns the value that was encoded. `present` is what now stands in its place."""
        if type(data) is list:
            held = list(present) if isinstance(present, list | tuple | deque) else []
            held += [None] * (len(data) - len(held))
            return [self.decode(item, now) for item, now in zip(data, held, strict=False)]
        if type(data) is not dict:
            return data.copy() if isinstance(data, np.ndarray) else data
        if TYPE not in data:
            now = present if isinstance(present, dict) else {}
            return {key: self.decode(item, now.get(key)) for key, item in data.items()}
        return self._decode_tagged(data, present)

    def _decode_tagged(self, data: dict[str, Any], present: Any) -> Any:
        match data[TYPE]:
            case "kept":
                return present
            case "mapping":
                mapping = present.copy() if isinstance(present, dict) else self._class(data)()
                pairs = self.decode(data["items"], list(mapping.items()))
                mapping.clear()
                for key, item in pairs:  # Not `update`, which a Counter takes for counting.
                    mapping[key] = item
                return mapping
            case "deque":
                return deque(self.decode(data["items"], present), data["maxlen"])
            case "named tuple":
                return self._class(data)(*self.decode(data["items"], present))
            case "enum":
                return self._class(data)[data["name"]]
            case "scalar":
                return data["array"][()]
            case "Generator":
                algorithms = {name: getattr(np.random, name) for name in _BIT_GENERATORS}
                generator = np.random.Generator(algorithms[data["state"]["bit_generator"]]())
                generator.bit_generator.state = data["state"]
                return generator
            case "RandomState":
                (legacy := np.random.RandomState()).set_state(data["state"])
                return legacy
            case "Random":
                (plain := random.Random()).setstate(tuple(self.decode(data["state"])))
                return plain
            case "count":
                return itertools.count(*data["arguments"])
            case "torch generator":
                torch = sys.modules["torch"]
                return torch.Generator(data["device"]).set_state(torch.tensor(data["array"]))
            case "tensor":
                return sys.modules["torch"].tensor(data["array"], device=data["device"])
            case "buffers":
                for buffer, saved in zip(present.buffers(), data["items"], strict=True):
                    buffer.data = self.decode(saved)
                return present
            case "object":
                kind = self._class(data)
                target = present if type(present) is kind else kind.__new__(kind)
                for key, item in data["attributes"].items():
                    object.__setattr__(target, key, self.decode(item, getattr(target, key, None)))
                return target
        return _SEQUENCES[data[TYPE]](self.decode(data["items"], present))

    def _class(self, data: dict[str, Any]) -> Any:
        """Only a user's adapter, which runs on trust, may have its snapshot name a class."""
        if type(self._adapter).__module__.startswith("surefoot."):
            raise ValueError("a built-in policy's snapshot holds only data")
        module, qualified_name = data["class"]
        return functools.reduce(getattr, qualified_name.split("."), sys.modules[module])
