"""Pickles that others wrote, read as plain data.

Python's own unpickler imports and calls whatever a file names. This reader imports and calls
nothing: where a pickle asks for an object, it gives an `Instance` that records the request. It
also reads joblib's files, which put each array's bytes between the pickle's instructions.
"""

import io
import math
import pickletools
import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .errors import MISSHAPEN, InputError

MAX_INSTRUCTIONS = 5_000_000
MAX_UNPACKED_BYTES = 300_000_000

_LITERAL = re.compile(r"(SHORT_)?(BIN)?(INT[12]?|LONG[14]?|FLOAT|STRING|UNICODE8?|BYTES8?)")
_LITERALS = {code.name for code in pickletools.opcodes if _LITERAL.fullmatch(code.name)}
_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False, "EMPTY_TUPLE": ()}
_COMPRESSED = (b"\x78", b"\x1f\x8b")  # zlib and gzip, as joblib's `compress` writes them.
_JOBLIB_ARRAY = "joblib.numpy_pickle.NumpyArrayWrapper"


@dataclass(frozen=True)
class Global:
    """A class or function that a pickle names."""

    name: str


@dataclass(eq=False, repr=False)
class Instance:
    """An object that a pickle asks for: what would be called, with what, and its later state."""

    name: str
    arguments: Any
    state: Any = None
    items: dict[Any, Any] = field(default_factory=dict)


STORED_ELSEWHERE = "persistent id"
"""The name of an `Instance` that points outside the pickle, as torch's storages do."""


def read_pickle(content: bytes, check_name: Callable[[str], None] = lambda _: None) -> Any:
    """A pickle's value. `check_name` sees each class and function named, and may refuse it."""
    try:
        if content.startswith(_COMPRESSED):
            content = zlib.decompressobj(wbits=47).decompress(content, MAX_UNPACKED_BYTES)
            if len(content) == MAX_UNPACKED_BYTES:
                raise InputError("it unpacks to more than the limit of 300 MB")
        return _Reader(content, check_name).read()
    except (*MISSHAPEN, RecursionError, zlib.error) as error:
        raise InputError(f"not a readable pickle ({str(error)[:100]})") from None


class _Reader:
    def __init__(self, content: bytes, check_name: Callable[[str], None]) -> None:
        self._file, self._check_name = io.BytesIO(content), check_name
        self._instructions = 0

    def read(self) -> Any:
        stack: list[Any] = []
        marks: list[int] = []
        memo: dict[int, Any] = {}
        for opcode, argument, _ in pickletools.genops(self._file):
            self._instructions += 1
            if self._instructions > MAX_INSTRUCTIONS:
                raise InputError(f"its pickle has more than {MAX_INSTRUCTIONS:,} instructions")
            name = opcode.name
            if name in _LITERALS or name == "BYTEARRAY8":
                stack.append(argument)
            elif name == "MARK":
                marks.append(len(stack))
            elif name.endswith("PUT") or name == "MEMOIZE":
                memo[len(memo) if argument is None else argument] = stack[-1]
            elif name.endswith("GET"):
                stack.append(memo[argument])  # pyright: ignore[reportArgumentType]
            elif name not in ("PROTO", "FRAME", "STOP"):
                marked = []
                if pickletools.markobject in opcode.stack_before:
                    start = marks.pop()
                    marked, stack[start:] = stack[start:], []
                self._apply(name, argument, marked, stack)
        return stack[-1]

    def _apply(self, opcode: str, argument: Any, marked: list[Any], stack: list[Any]) -> None:
        def pop(count: int) -> list[Any]:
            return [stack.pop() for _ in range(count)][::-1]

        match opcode:
            case "NONE" | "NEWTRUE" | "NEWFALSE" | "EMPTY_TUPLE":
                stack.append(_CONSTANTS[opcode])
            case "EMPTY_LIST" | "LIST" | "EMPTY_SET" | "FROZENSET":
                stack.append(marked)
            case "TUPLE":
                stack.append(tuple(marked))
            case "TUPLE1" | "TUPLE2" | "TUPLE3":
                stack.append(tuple(pop(int(opcode[-1]))))
            case "EMPTY_DICT" | "DICT":
                stack.append(_mapping(marked))
            case "APPEND" | "APPENDS" | "ADDITEMS":
                values = pop(1) if opcode == "APPEND" else marked
                if not isinstance(stack[-1], Instance):
                    stack[-1].extend(values)
            case "SETITEM" | "SETITEMS":
                items = _mapping(pop(2) if opcode == "SETITEM" else marked)
                (stack[-1].items if isinstance(stack[-1], Instance) else stack[-1]).update(items)
            case "GLOBAL" | "STACK_GLOBAL":
                parts = argument.split(" ") if opcode == "GLOBAL" else pop(2)
                self._check_name(name := ".".join(part[:300] for part in parts))
                stack.append(Global(name))
            case "REDUCE" | "NEWOBJ":
                function, arguments = pop(2)
                stack.append(_instance(function.name, arguments))
            case "BINPERSID":
                stack.append(Instance(STORED_ELSEWHERE, stack.pop()))
            case "BUILD":
                state = stack.pop()
                if isinstance(instance := stack[-1], Instance):
                    instance.state = state
                    if instance.name == _JOBLIB_ARRAY:
                        instance.arguments = self._joblib_content(state)
            case "POP":
                stack.pop()
            case "POP_MARK":
                pass
            case _:
                raise ValueError(f"it uses the instruction {opcode}")

    def _joblib_content(self, description: dict[str, Any]) -> Any:
        if (dtype := _dtype(description["dtype"])).hasobject:
            return self.read()
        if description.get("numpy_array_alignment_bytes"):
            self._file.read(self._file.read(1)[0])
        return self._file.read(math.prod(_shape(description["shape"])) * dtype.itemsize)


def _mapping(keys_and_values: list[Any]) -> dict[Any, Any]:
    """Keeps the items with simple keys, since hashing a nested tuple can take for ever."""
    pairs = zip(keys_and_values[::2], keys_and_values[1::2], strict=True)
    return {key: value for key, value in pairs if isinstance(key, str | bytes | int | float)}


def _instance(name: str, arguments: Any) -> Any:
    if name in ("collections.OrderedDict", "collections.defaultdict"):
        return {}
    return Instance(name, arguments)


_ARRAY_NAMES = re.compile(
    r"numpy\.(ndarray|dtype|_?core\.(multiarray\.(_reconstruct|scalar)|numeric\._frombuffer))"
    r"|_codecs\.encode|(__builtin__|builtins)\.bytes|collections\.(OrderedDict|defaultdict)"
    rf"|{re.escape(_JOBLIB_ARRAY)}"
)


def arrays_only(name: str) -> None:
    """A `check_name` that refuses whatever is not needed to store NumPy's arrays."""
    if not _ARRAY_NAMES.fullmatch(name):
        raise InputError(
            f"refused: the pickle names {name}, and only arrays are read; "
            "save it again as a dict of NumPy arrays"
        )


def array_of(value: Any) -> np.ndarray:
    """The numbers or strings in a value from `read_pickle`: an array, a list or a scalar.

    Raises one of `MISSHAPEN` if it is none of these.
    """
    if not isinstance(value, Instance):
        return _from_lists(value)
    if value.name == _JOBLIB_ARRAY:
        if isinstance(content := value.arguments, Instance) and content.name != _JOBLIB_ARRAY:
            return array_of(content)
        kind, shape, order = (value.state[key] for key in ("dtype", "shape", "order"))
    elif value.name.endswith("._reconstruct"):
        _, shape, kind, by_columns, content = value.state
        order = "F" if by_columns else "C"
    elif value.name.endswith(".scalar"):
        (kind, content), shape, order = value.arguments, (), "C"
    else:
        content, kind, shape, order = value.arguments
    if (dtype := _dtype(kind)).hasobject:
        return _from_lists(content)
    return np.frombuffer(_bytes(content), dtype).reshape(_shape(shape), order=order)


def _bytes(content: Any) -> bytes:
    if isinstance(content, Instance):  # Protocol 2 stores bytes as text to encode.
        content = content.arguments[0] if content.arguments else ""
    return content.encode("latin-1") if isinstance(content, str) else content


def _shape(shape: Any) -> tuple[int, ...]:
    if len(shape) > 8 or not all(isinstance(size, int) and 0 <= size < 2**40 for size in shape):
        raise ValueError("an array has an impossible shape")
    return tuple(shape)


def _dtype(kind: Instance) -> np.dtype:
    code, byte_order = kind.arguments[0], kind.state[1]
    if not re.fullmatch(r"[fiub][1248]|[US]\d{1,4}|O[48]", code) or byte_order not in (*"<>|=",):
        raise ValueError("an array holds neither numbers nor text")
    return np.dtype(object if code[0] == "O" else byte_order + code)


def _from_lists(value: Any) -> np.ndarray:
    # A few bytes of pickle can repeat one list a billion times, so count before copying.
    shape, level = [], [value]
    while level and isinstance(level[0], list | tuple) and len(shape) < 3:
        shape.append(len(level[0]))
        if math.prod(shape) > MAX_INSTRUCTIONS:
            raise InputError(
                f"its lists unpack past the limit of 300 MB or {MAX_INSTRUCTIONS:,} values"
            )
        if any(not isinstance(row, list | tuple) or len(row) != shape[-1] for row in level):
            raise ValueError("its rows differ in length")
        level = [item for row in level for item in row]
    if level and isinstance(_scalar(level[0]), str):
        if len(level) > 10_000:
            raise ValueError("it has too many names")
        return np.array([str.strip(_scalar(item))[:200] for item in level]).reshape(shape)
    return np.fromiter((float(_scalar(item)) for item in level), float).reshape(shape)


def _scalar(value: Any) -> Any:
    is_numpy = isinstance(value, Instance) and value.name.endswith(".scalar")
    if is_numpy and not _dtype(value.arguments[0]).hasobject:
        return array_of(value).item()
    return value
