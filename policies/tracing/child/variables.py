"""The script's variables that may hold its velocity command, to be read and set from outside."""

from __future__ import annotations

import ctypes
import inspect
import re
import sys
import types
from collections import deque
from typing import Any, Iterator, NamedTuple, Sequence

import numpy as np

from .imports import StandIn, is_users_file

_COMMAND = re.compile(r"cmd|command")
_MAYBE = re.compile(r"vel|speed|target|goal|desired|joy|stick|\b(vx|vy|wz|vyaw|dyaw|yaw)\b")
_STICK = re.compile(r"stick|joy|\bax[ei]s\b|\b[lr][xy]\b")
_NEVER = re.compile(r"scale|range|clip|limit|normali|noise|reward|\b(max|min|kp|kd|gains?|step)\b")
_AXES = (
    r"\b(v?x|forward|lin|linear)\b",
    r"\b(v?y|lateral|side|left)\b",
    r"yaw|turn|ang|rot|\bw?z\b",
)
_DEEPEST, _MOST_OBJECTS, _LONGEST = 5, 20_000, 16


class _Locals(NamedTuple):
    """A function's variables: those of its running call, or else those that it once had."""

    code: types.CodeType
    earlier: dict[str, Any]

    def frame(self) -> Any:
        return next((frame for frame in _frames() if frame.f_code is self.code), None)


class Variable(NamedTuple):
    """One number: where it is found, from a module's globals, a function's locals or an object."""

    root: Any
    keys: tuple[str, ...]
    element: int | None
    axis: int
    """0 for forward, 1 for left and 2 for turning. A stick's name does not tell."""
    rank: int
    """0 if the user named it, 1 if it is called a command, 2 a velocity, and 3 a stick."""

    @property
    def name(self) -> str:
        """Such as `runner.command[0]`."""
        return ".".join(self.keys) + ("" if self.element is None else f"[{self.element}]")

    def _frame(self) -> Any:
        return self.root.frame() if isinstance(self.root, _Locals) else None

    def _holder(self) -> Any:
        holder = self.root
        if isinstance(holder, _Locals):
            holder = frame.f_locals if (frame := holder.frame()) else holder.earlier
        for key in self.keys[:-1]:
            holder = _member(holder, key)
        return holder

    def get(self) -> float:
        """Returns its value, or NaN if it has none now."""
        try:
            value = _member(self._holder(), self.keys[-1])
            return float(value if self.element is None else _elements(value)[self.element])
        except (AttributeError, LookupError, TypeError, ValueError):
            return float("nan")

    def set(self, number: float) -> None:
        """Gives it a value, in place where that is possible."""
        if np.isnan(self.get()):
            return
        holder, key = self._holder(), self.keys[-1]
        value: Any = number
        if self.element is not None:
            value = _member(holder, key)
            if isinstance(value, tuple):
                value = list(value)
            elif "int" in str(getattr(value, "dtype", "")):
                value = value * 1.0
            _elements(value)[self.element] = number
        if _is_mapping(holder):
            holder[key] = value
        elif isinstance(holder, type):
            setattr(holder, key, value)
        else:
            object.__setattr__(holder, key, value)  # Also where a dataclass is frozen.
        if self._frame() and sys.version_info < (3, 13):
            ctypes.pythonapi.PyFrame_LocalsToFast(ctypes.py_object(self._frame()), ctypes.c_int(0))


def _frames() -> Iterator[Any]:
    frame: Any = sys._getframe()
    while frame:
        if is_users_file(frame.f_code.co_filename):
            yield frame
        frame = frame.f_back


def _is_mapping(holder: Any) -> bool:
    return isinstance(holder, dict) or type(holder).__name__ == "FrameLocalsProxy"


def _defaults(function: types.FunctionType) -> dict[str, Any]:
    """The default arguments of one of the user's functions that can be changed in place."""
    if not is_users_file(function.__code__.co_filename):
        return {}
    parameters = inspect.signature(function, follow_wrapped=False).parameters.values()
    return {p.name: p.default for p in parameters if isinstance(p.default, (list, np.ndarray))}


def _member(holder: Any, key: str) -> Any:
    if isinstance(holder, types.FunctionType):
        return _defaults(holder)[key]
    return holder[key] if _is_mapping(holder) else getattr(holder, key)


def _elements(value: Any) -> Any:
    return value if isinstance(value, (list, tuple)) else value.reshape(-1)


def _size_of(value: Any) -> int | None:
    """How many numbers a value holds: 0 for a plain number, and None if it is no numbers."""
    if isinstance(value, (int, float, np.floating)) and not isinstance(value, bool):
        return 0
    if isinstance(value, (list, tuple)):
        return len(value) if all(_size_of(item) in (0, 1) for item in value[:_LONGEST]) else None
    is_array = isinstance(value, np.ndarray) or type(value).__name__ == "Tensor"
    return int(np.prod(np.shape(value))) if is_array else None


def _members(holder: Any) -> dict[str, Any]:
    """What an object holds, if it is plain data or of the user's own code."""
    if _is_mapping(holder):
        return dict(holder)
    if isinstance(holder, StandIn):
        return {}
    if isinstance(holder, types.FunctionType):
        return _defaults(holder)
    if isinstance(holder, types.MethodType):
        return {"__self__": holder.__self__}
    kind = holder if isinstance(holder, type) else type(holder)
    module = holder if isinstance(holder, types.ModuleType) else sys.modules.get(kind.__module__)
    is_plain = kind.__name__ in ("SimpleNamespace", "Namespace")
    if not (is_plain or is_users_file(getattr(module, "__file__", None) or "<")):
        return {}
    of_classes = {key: value for base in kind.__mro__[-2::-1] for key, value in vars(base).items()}
    return {**of_classes, **getattr(holder, "__dict__", {})}


def reachable(callbacks: Sequence[Any]) -> Iterator[tuple[Any, tuple[str, ...], Any]]:
    """Yields the root, keys and value of all that the running script can reach, nearest first."""
    roots: list[tuple[Any, Any]] = []
    for frame in _frames():
        if frame.f_locals is not frame.f_globals:
            roots.append((_Locals(frame.f_code, dict(frame.f_locals)), frame.f_locals))
        roots.append((frame.f_globals, frame.f_globals))
    for callback in callbacks:
        named = {"self": getattr(callback, "__self__", None)}
        roots.append((named, named))
    for module in list(sys.modules.values()):
        if is_users_file(getattr(module, "__dict__", {}).get("__file__") or "<"):
            roots.append((vars(module), vars(module)))
    queue: deque[tuple[Any, tuple[str, ...], Any]] = deque((root, (), one) for root, one in roots)
    seen = {}
    while queue and len(seen) < _MOST_OBJECTS:
        root, keys, holder = queue.popleft()
        if id(holder) in seen or len(keys) == _DEEPEST:
            continue
        seen[id(holder)] = holder
        for key, value in _members(holder).items():
            if isinstance(key, str) and (key == "__self__" or not key.startswith("__")):
                yield root, (*keys, key), value
                if _size_of(value) is None:
                    queue.append((root, (*keys, key), value))


def _words(keys: Sequence[str]) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", " ".join(keys)).lower()


def _axis_of(key: str) -> int | None:
    return next((axis for axis in (2, 1, 0) if re.search(_AXES[axis], _words([key]))), None)


def find_variables(callbacks: Sequence[Any], named: Sequence[str]) -> list[Variable]:
    """Lists the candidates, the likeliest first. `named` is one name, or one for each axis."""
    found = []
    for root, keys, value in reachable(callbacks):
        size, words, path = _size_of(value), _words(keys), f".{'.'.join(keys)}."
        if size is None or size > _LONGEST:
            continue
        chosen = [place for place, name in enumerate(named) if f".{name}." in path]
        if chosen:
            rank = 0
        elif (
            _STICK.search(_words(keys[-1:]))
            and not _NEVER.search(words)
            and not _COMMAND.search(words)
        ):
            places = range(min(size, 6)) if size else [None]
            found += [Variable(root, keys, place, 0, 3) for place in places]
            continue
        elif _NEVER.search(words) or not (_COMMAND.search(words) or _MAYBE.search(words)):
            continue
        else:
            rank = 1 if _COMMAND.search(words) else 2
        if size > 1:
            axes = (0, 2) if size == 2 else (0, 1, 2)
            found += [Variable(root, keys, place, axis, rank) for place, axis in enumerate(axes)]
            continue
        axis = chosen[0] if chosen and len(named) > 1 else _axis_of(keys[-1])
        if axis is not None and not size:
            found.append(Variable(root, keys, None, axis, rank))
    return sorted(found, key=lambda variable: variable.rank)
