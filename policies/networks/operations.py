"""Every operation that TorchScript code may call. Any other is refused by name."""

import math
import operator
from collections.abc import Callable
from typing import Any

from ...files.errors import InputError
from .arithmetic import ARITHMETIC
from .graph import Graph, ShapeError, Tensor
from .layers import LAYERS
from .shapes import SHAPES

MAX_LIST_LENGTH = 10_000


def _randn_like(graph: Graph, x: Tensor, **_settings: Any) -> Tensor:
    return graph.node("RandomNormalLike", x, shape=x.shape)


_ON_TENSORS = ARITHMETIC | LAYERS | SHAPES | {"randn_like": _randn_like}


def _numbers(function: Callable[..., Any]) -> Callable[..., Any]:
    """`function`, for numbers only and with results that fit torch's 64 bits."""

    def checked(*numbers: Any) -> Any:
        if not all(isinstance(number, int | float) for number in numbers):
            raise TypeError("operands that are not numbers")
        result = function(*numbers)
        if isinstance(result, int) and abs(result) >= 2**63:
            raise OverflowError("an integer of more than 64 bits")
        return result

    return checked


def _add(left: Any, right: Any) -> Any:
    if isinstance(left, str):
        return left  # Text only ever becomes an error message.
    if isinstance(left, list) and len(left) + len(right) <= MAX_LIST_LENGTH:
        return left + right
    return _numbers(operator.add)(left, right)


def _equal(left: Any, right: Any) -> bool:
    for value in (left, right):
        items = value if isinstance(value, list | tuple) else [value]
        if not all(isinstance(item, int | float | str | None) for item in items):
            raise TypeError("operands that are not numbers or text")
    return left == right


def _raise(message: Any = "", _kind: Any = None) -> None:
    raise ShapeError(f"it raises {message[:200] if isinstance(message, str) else 'an error'}")


_ON_PLAIN_VALUES: dict[str, Callable[..., Any]] = {
    **{name: _numbers(getattr(operator, name)) for name in ("sub", "mul", "neg", "floordiv")},
    **{name: _numbers(getattr(operator, name)) for name in ("lt", "le", "gt", "ge")},
    **{name: _numbers(getattr(math, name)) for name in ("sqrt", "pow", "log", "floor", "ceil")},
    "add": _add,
    "div": _numbers(operator.truediv),
    "remainder": _numbers(operator.mod),
    "min": _numbers(min),
    "max": _numbers(max),
    "eq": _equal,
    "ne": lambda left, right: not _equal(left, right),
    "__not__": operator.not_,
    "__and__": _numbers(operator.and_),
    "__or__": _numbers(operator.or_),
    "__contains__": lambda items, item: any(_equal(item, other) for other in items),
    "__is__": operator.is_,
    "__isnot__": operator.is_not,
    "__range_length": lambda start, stop, step: len(range(start, stop, step)),
    "__derive_index": _numbers(lambda index, start, step: start + index * step),
    "len": len,
    "list": list,
    "append": list.append,
    "slice": lambda items, start=None, end=None, step=1: items[start:end:step],
    "format": lambda text, *_: text,
    "device": lambda _name: "cpu",
    "warn": lambda *_, **__: None,
    "is_scripting": lambda: True,
    "is_grad_enabled": lambda: False,
    "set_grad_enabled": lambda _enabled: None,
    "RaiseException": _raise,
}


def call_operation(
    graph: Graph, full_name: str, arguments: list[Any], named: dict[str, Any]
) -> Any:
    """Applies an operation such as `torch.elu` or `ops.prim.dtype`, adding any nodes to `graph`."""
    space, _, name = full_name.rpartition(".")
    in_place = name not in _ON_TENSORS and name.removesuffix("_") in _ON_TENSORS
    has_tensor = any(isinstance(argument, Tensor) for argument in arguments)
    is_plain = name in _ON_PLAIN_VALUES and (not has_tensor or name in ("__is__", "__isnot__"))
    is_plain = is_plain or name in ("append", "format")
    if space not in ("torch", "ops.aten", "ops.prim") or not (
        is_plain or in_place or name in _ON_TENSORS
    ):
        raise InputError(f"it calls {full_name[:100]}, which Surefoot cannot translate")
    try:
        if is_plain:
            return _ON_PLAIN_VALUES[name](*arguments, **named)
        if not in_place:
            return _ON_TENSORS[name](graph, *arguments, **named)
        target, result = arguments[0], _ON_TENSORS[name[:-1]](graph, *arguments, **named)
        if result.storage is target.storage:  # Such as unsqueeze_, which changes only the view.
            target.positions = result.positions
            return target
        if result.shape != target.shape:
            raise ShapeError(f"{full_name} would change its operand's shape")
        return graph.write(target, result)
    except (ValueError, IndexError, ZeroDivisionError) as error:
        raise ShapeError(f"{full_name}: {str(error)[:200]}") from None
    except (TypeError, AttributeError, OverflowError):
        raise InputError(
            f"it calls {full_name} with arguments that Surefoot cannot translate"
        ) from None
