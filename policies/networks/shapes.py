"""Torch's operations that make, copy, index and rearrange tensors.

Each function takes the graph, then the arguments of the torch operation that it is named after.
"""

import math
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from ...files.errors import InputError
from .arithmetic import Operation
from .graph import Graph, ShapeError, Tensor

# Torch's codes for its types.
FLOAT32 = 6
_FLOATS = (None, 5, FLOAT32, 7)
_BOOL = 11
_MAX_PARTS = 10_000


def _numpy_type(dtype: int | None) -> type:
    return np.float32 if dtype in _FLOATS else np.bool_ if dtype == _BOOL else np.int64


def _view(rearrange: Callable[..., Any]) -> Operation:
    """The operation that does to a tensor what `rearrange` does to an array."""
    return lambda graph, x, *arguments: graph.view(x, lambda array: rearrange(array, *arguments))


def _copy(rearrange: Callable[..., Any]) -> Operation:
    return lambda graph, x, *arguments: graph.copy(_view(rearrange)(graph, x, *arguments))


def _along(array: np.ndarray, dim: int, index: Any) -> np.ndarray:
    return array[(*[slice(None)] * range(array.ndim)[dim], index, ...)]


def _slice(
    array: np.ndarray, dim: int = 0, start: Any = None, end: Any = None, step: int = 1
) -> Any:
    return _along(array, dim, slice(start, end, step))


def _squeeze(array: np.ndarray, dim: Any = None) -> np.ndarray:
    axes = range(array.ndim) if dim is None else [dim] if isinstance(dim, int) else dim
    return array.squeeze(tuple(axis for axis in axes if array.shape[axis] == 1))


def _flatten(array: np.ndarray, start: int = 0, end: int = -1) -> np.ndarray:
    start, end = range(array.ndim)[start], range(array.ndim)[end]
    return array.reshape(*array.shape[:start], -1, *array.shape[end + 1 :])


def _unflatten(array: np.ndarray, dim: int, sizes: Sequence[int]) -> np.ndarray:
    dim = range(array.ndim)[dim]
    return array.reshape(*array.shape[:dim], *sizes, *array.shape[dim + 1 :])


def _roll(array: np.ndarray, shifts: Sequence[int], dims: Sequence[int] = ()) -> np.ndarray:
    return np.roll(array, tuple(shifts), tuple(dims) or None)


def _expand(graph: Graph, x: Tensor, sizes: Sequence[int], implicit: bool = False) -> Tensor:
    shape = [x.shape[i - len(sizes)] if size == -1 else size for i, size in enumerate(sizes)]
    graph.reserve(shape)
    return graph.view(x, lambda array: np.broadcast_to(array, shape))


def _repeat(graph: Graph, x: Tensor, repeats: Sequence[int]) -> Tensor:
    graph.reserve([*x.shape, *repeats])
    return graph.copy(graph.view(x, lambda array: np.tile(array, repeats)))


def _split(graph: Graph, x: Tensor, sizes: int | Sequence[int], dim: int = 0) -> list[Tensor]:
    length = x.shape[dim]
    if isinstance(sizes, int):
        sizes = [min(sizes, length - start) for start in range(0, length, sizes)[:_MAX_PARTS]]
    if (edges := [0, *accumulate(sizes)])[-1] != length:
        raise ShapeError(f"cannot split {length} values into {len(sizes)} parts of those sizes")
    return [_view(_slice)(graph, x, dim, *edges[i : i + 2]) for i in range(len(edges) - 1)]


def chunk(graph: Graph, x: Tensor, count: int, dim: int = 0) -> list[Tensor]:
    """Cuts an axis into `count` views of equal size, but for the last."""
    return _split(graph, x, math.ceil(x.shape[dim] / count), dim)


def _unbind(graph: Graph, x: Tensor, dim: int = 0) -> list[Tensor]:
    return [_view(_squeeze)(graph, part, dim) for part in _split(graph, x, 1, dim)]


def _stack(graph: Graph, tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    return graph.concatenate([_view(np.expand_dims)(graph, x, dim) for x in tensors], dim)


def _chosen(graph: Graph, x: Tensor, indices: Sequence[Tensor | None]) -> Tensor:
    """The view of `x` that index tensors pick. None keeps an axis whole."""
    index = tuple(graph.constant(i, "an index") if i else slice(None) for i in indices)
    arrays = [part for part in index if isinstance(part, np.ndarray)]
    kept = [n for axis, n in enumerate(x.shape) if axis >= len(indices) or not indices[axis]]
    graph.reserve([*kept, *np.broadcast_shapes(*(a.shape for a in arrays if a.dtype != bool))])
    return Tensor(x.storage, np.asarray(graph.positions(x)[index]))


def _index_select(graph: Graph, x: Tensor, dim: int, index: Tensor) -> Tensor:
    return graph.copy(_chosen(graph, x, [*[None] * range(len(x.shape))[dim], index]))


def _index_put(
    graph: Graph, x: Tensor, indices: Sequence[Tensor | None], values: Tensor, adds: bool = False
) -> Tensor:
    if adds:
        raise TypeError("the overload that accumulates")
    graph.write(_chosen(graph, result := graph.copy(x), indices), values)
    return result


def _full(graph: Graph, shape: Sequence[int], value: float, dtype: Any = None, **_: Any) -> Tensor:
    graph.reserve(shape)
    return Tensor.of(np.full(shape, float(value), _numpy_type(dtype)))


def _filled(value: float) -> dict[str, Operation]:
    """`zeros` or `ones` and its two variants, under the pattern of each one's name."""
    return {
        "{}": lambda graph, shape, **named: _full(graph, shape, value, **named),
        "{}_like": lambda graph, x, **named: _full(graph, x.shape, value, **named),
        "new_{}": lambda graph, _x, shape, **named: _full(graph, shape, value, **named),
    }


def _tensor(graph: Graph, values: Any, dtype: Any = None, **_: Any) -> Tensor:
    first, shape = values, []
    while isinstance(first, list) and first:
        graph.reserve(shape := [*shape, len(first)])
        first = first[0]
    if not isinstance(first, int | float):
        raise TypeError("values that are not numbers")
    return Tensor.of(np.array(values, type(first) if dtype is None else _numpy_type(dtype)))


def _arange(graph: Graph, *limits: int, dtype: Any = None, **_: Any) -> Tensor:
    graph.reserve([len(values := range(*limits))])
    return Tensor.of(np.array(values, np.int64 if dtype is None else _numpy_type(dtype)))


def _to(graph: Graph, x: Tensor, *arguments: Any, dtype: Any = None, **_: Any) -> Tensor:
    dtype = next((a for a in arguments if type(a) is int), dtype)
    if dtype is None:
        return x
    if isinstance(data := graph.read(x), np.ndarray):
        wanted = _numpy_type(dtype)
        return x if data.dtype == wanted else Tensor.of(data.astype(wanted))
    if dtype not in _FLOATS:
        raise InputError("it converts floats to integers or booleans, which cannot be translated")
    return x


def _same(_graph: Graph, x: Tensor, *_: Any, **__: Any) -> Tensor:
    return x


SHAPES: dict[str, Operation] = {
    "dim": lambda _graph, x: len(x.shape),
    "size": lambda _graph, x, dim=None: list(x.shape) if dim is None else x.shape[dim],
    "len": lambda _graph, x: x.shape[0],
    "numel": lambda _graph, x: math.prod(x.shape),
    "dtype": lambda _graph, _x: FLOAT32,
    "device": lambda _graph, _x: "cpu",
    "slice": _view(_slice),
    "select": _view(_along),
    "narrow": _view(lambda array, dim, start, n: _slice(_slice(array, dim, start), dim, 0, n)),
    "view": Graph.reshape,
    "reshape": Graph.reshape,
    "view_as": lambda graph, x, other: graph.reshape(x, other.shape),
    "squeeze": _view(_squeeze),
    "unsqueeze": _view(np.expand_dims),
    "flatten": _view(_flatten),
    "unflatten": _view(_unflatten),
    "t": _view(np.transpose),
    "numpy_T": _view(np.transpose),
    "permute": _view(np.transpose),
    "transpose": _view(np.swapaxes),
    "expand": _expand,
    "expand_as": lambda graph, x, other: _expand(graph, x, other.shape),
    "roll": _copy(_roll),
    "flip": _copy(np.flip),
    "repeat": _repeat,
    "tile": _repeat,
    "split": _split,
    "split_with_sizes": _split,
    "chunk": chunk,
    "unsafe_chunk": chunk,
    "unbind": _unbind,
    "cat": Graph.concatenate,
    "concat": Graph.concatenate,
    "concatenate": Graph.concatenate,
    "hstack": lambda graph, parts: graph.concatenate(parts, min(len(parts[0].shape) - 1, 1)),
    "stack": _stack,
    "index": lambda graph, x, indices: graph.copy(_chosen(graph, x, indices)),
    "index_select": _index_select,
    "index_put": _index_put,
    "clone": lambda graph, x, **_: graph.copy(x),
    "copy_": lambda graph, x, source, _non_blocking=False: graph.write(x, source),
    "fill_": Graph.write,
    "zero_": lambda graph, x: graph.write(x, 0),
    "to": _to,
    **dict.fromkeys(("contiguous", "detach", "data", "cpu", "type_as"), _same),
    **{pattern.format("zeros"): operation for pattern, operation in _filled(0).items()},
    **{pattern.format("ones"): operation for pattern, operation in _filled(1).items()},
    "full": _full,
    "full_like": lambda graph, x, value, **named: _full(graph, x.shape, value, **named),
    "tensor": _tensor,
    "NumToTensor": _tensor,
    "arange": _arange,
}
