"""Torch's layers with weights, as ONNX nodes. They always behave as after `module.eval()`.

Each function takes the graph, then the arguments of the torch operation that it is named after.
"""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from ...files.errors import InputError
from .arithmetic import Operation, add, div, mul, reduce, sqrt
from .graph import Graph, ShapeError, Tensor

# Torch orders an LSTM's gates i, f, g, o and a GRU's r, z, n. ONNX has i, o, f, g and z, r, n.
_GATE_ORDER = {"LSTM": [0, 3, 1, 2], "GRU": [1, 0, 2]}
STATE_ROLES = {"LSTM": ("hidden", "cell"), "GRU": ("hidden",)}


def _require(given: Sequence[int], wanted: Sequence[int], layer: str) -> None:
    if tuple(given) != tuple(wanted):
        raise ShapeError(f"{layer} takes {list(wanted)} and is given {list(given)}")


def linear(graph: Graph, x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """x · weightᵀ + bias, over the last axis."""
    outputs, inputs = weight.shape
    _require(x.shape[-1:], [inputs], "a linear layer")
    rows = x if len(x.shape) == 2 else graph.reshape(x, (-1, inputs))
    result = graph.node("Gemm", rows, weight, bias, shape=(rows.shape[0], outputs), transB=1)
    return result if rows is x else graph.reshape(result, (*x.shape[:-1], outputs))


def _matmul(graph: Graph, left: Tensor, right: Tensor) -> Tensor:
    _require(left.shape[-1:], right.shape[-2:][:1], "a matrix product")
    batch = np.broadcast_shapes(left.shape[:-2], right.shape[:-2])
    columns = right.shape[-1:] if len(right.shape) > 1 else ()
    return graph.node("MatMul", left, right, shape=(*batch, *left.shape[-2:-1], *columns))


def _addmm(
    graph: Graph, bias: Tensor, left: Tensor, right: Tensor, beta: float = 1, alpha: float = 1
) -> Tensor:
    return add(graph, mul(graph, bias, beta), _matmul(graph, left, right), alpha)


def batch_norm(
    graph: Graph,
    x: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    mean: Tensor | None,
    variance: Tensor | None,
    _training: bool = False,
    _momentum: float = 0.1,
    eps: float = 1e-5,
    _cudnn: bool = False,
) -> Tensor:
    """Normalises each channel by its running statistics."""
    if mean is None or variance is None:
        raise InputError("it has a batch norm without running statistics, which needs a batch")
    _require(x.shape[1:2], mean.shape, "a batch norm")
    scale, shift = weight or np.ones(mean.shape), bias or np.zeros(mean.shape)
    operands = (x, scale, shift, mean, variance)
    return graph.node("BatchNormalization", *operands, shape=x.shape, epsilon=float(eps))


def _layer_norm(
    graph: Graph,
    x: Tensor,
    shape: list[int],
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
    _cudnn: bool = False,
) -> Tensor:
    _require(x.shape[-len(shape) :], shape, "a layer norm")
    operands = (x, weight or np.ones(shape), bias)
    return graph.node(
        "LayerNormalization", *operands, shape=x.shape, axis=-len(shape), epsilon=float(eps)
    )


def rms_norm(
    graph: Graph,
    x: Tensor,
    shape: Sequence[int],
    weight: Tensor | None = None,
    eps: float | None = None,
) -> Tensor:
    """Divides by the root mean square over the last axes."""
    _require(x.shape[-len(shape) :], shape, "an RMS norm")
    mean_square = reduce("ReduceMean", graph, mul(graph, x, x), range(-len(shape), 0), True)
    eps = float(np.finfo(np.float32).eps) if eps is None else eps
    scaled = div(graph, x, sqrt(graph, add(graph, mean_square, eps)))
    return mul(graph, scaled, weight) if weight else scaled


def _convolution(
    graph: Graph,
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sequence[int] = (1,),
    padding: Sequence[int] | str = (0,),
    dilation: Sequence[int] = (1,),
    groups: int = 1,
) -> Tensor:
    channels, inputs, *kernel = weight.shape
    _require([len(x.shape), *x.shape[1:2]], [len(weight.shape), inputs * groups], "a convolution")

    def per_axis(values: Sequence[int]) -> list[int]:
        return list(values) if len(values) > 1 else [values[0]] * len(kernel)

    strides, dilations = per_axis(stride), per_axis(dilation)
    reach = [step * (size - 1) for step, size in zip(dilations, kernel, strict=True)]
    if padding == "same":
        before, after = [n // 2 for n in reach], [n - n // 2 for n in reach]
    else:
        before = after = per_axis([0] if isinstance(padding, str) else padding)
    sizes = [
        (size + before[axis] + after[axis] - reach[axis] - 1) // strides[axis] + 1
        for axis, size in enumerate(x.shape[2:])
    ]
    if min(sizes) < 1:
        raise ShapeError("a convolution is given less than its kernel")
    settings = {"strides": strides, "dilations": dilations, "pads": before + after, "group": groups}
    return graph.node("Conv", x, weight, bias, shape=(x.shape[0], channels, *sizes), **settings)


def _traced_convolution(graph: Graph, *arguments: Any) -> Tensor:
    *common, is_transposed, _output_padding, groups = arguments[:9]
    if is_transposed:
        raise InputError("it has a transposed convolution, which cannot be translated")
    return _convolution(graph, *common, groups=groups)


def recurrent_layer(
    kind: str, graph: Graph, x: Tensor, states: Sequence[Tensor], weights: Sequence[Tensor | None]
) -> tuple[Tensor, list[Tensor]]:
    """One layer of an LSTM or a GRU, over `x` of shape (time, batch, features).

    `weights` are torch's weight_ih, weight_hh and any bias_ih and bias_hh. The result is the output
    for each time and the new states, each of shape (1, batch, size).
    """
    arrays = [graph.constant(tensor, f"a weight of its {kind}") for tensor in weights if tensor]
    size, order = arrays[1].shape[1], _GATE_ORDER[kind]
    _require([len(x.shape), x.shape[-1]], [3, arrays[0].shape[1]], f"its {kind}")
    steps, batch, _ = x.shape
    for state in states:
        _require(state.shape, (1, batch, size), f"the state of its {kind}")
    for array in arrays:
        graph.reserve(array.shape)
    gates = np.arange(len(arrays[1])).reshape(len(order), size)[order].ravel()
    w_input, w_hidden, *biases = (array[gates] for array in arrays)
    bias = np.concatenate(biases)[None] if biases else None
    output, *new_states = graph.node_with_results(
        kind,
        [x, w_input[None], w_hidden[None], bias, None, *states],
        [(steps, 1, batch, size), *(state.shape for state in states)],
        hidden_size=size,
        **({"linear_before_reset": 1} if kind == "GRU" else {}),
    )
    return graph.reshape(output, (steps, batch, size)), new_states


def _as_states(kind: str, state: Tensor | Sequence[Tensor]) -> list[Tensor]:
    states = [state] if isinstance(state, Tensor) else list(state)
    for tensor, role in zip(states, STATE_ROLES[kind], strict=True):
        tensor.storage.role = role
    return states


def _recurrent(
    kind: str,
    graph: Graph,
    x: Tensor,
    state: Tensor | Sequence[Tensor],
    weights: Sequence[Tensor],
    has_biases: bool,
    layers: int,
    _dropout: float,
    _training: bool,
    bidirectional: bool,
    batch_first: bool,
) -> tuple[Tensor, ...]:
    per_layer = 4 if has_biases else 2
    if bidirectional or len(weights) != layers * per_layer:
        raise InputError(f"its {kind} is bidirectional or projected, which cannot be translated")

    def time_first(tensor: Tensor) -> Tensor:
        return graph.view(tensor, lambda p: p.swapaxes(0, 1)) if batch_first else tensor

    states = _as_states(kind, state)
    for tensor in states:
        _require(tensor.shape[:1], [layers], f"the state of its {kind}")
    x, new_states = time_first(x), []
    for layer in range(layers):
        initial = [graph.view(tensor, lambda p, at=layer: p[at : at + 1]) for tensor in states]
        x, new = recurrent_layer(kind, graph, x, initial, weights[layer * per_layer :][:per_layer])
        new_states.append(new)
    return time_first(x), *(graph.concatenate(parts) for parts in zip(*new_states, strict=True))


def _cell(kind: str, graph: Graph, x: Tensor, state: Any, *weights: Tensor | None) -> Any:
    x, *states = (graph.reshape(t, (1, *t.shape)) for t in (x, *_as_states(kind, state)))
    _, new_states = recurrent_layer(kind, graph, x, states, weights)
    results = tuple(graph.reshape(tensor, tensor.shape[1:]) for tensor in new_states)
    return results if kind == "LSTM" else results[0]


def _weight_norm(graph: Graph, direction: Tensor, length: Tensor, dim: int = 0) -> Tensor:
    others = [axis for axis in range(len(direction.shape)) if axis != dim]
    norm = reduce("ReduceL2", graph, direction, others, math.prod(length.shape) > 1)
    return mul(graph, direction, div(graph, length, norm))


LAYERS: dict[str, Operation] = {
    "linear": linear,
    "matmul": _matmul,
    "mm": _matmul,
    "bmm": _matmul,
    "addmm": _addmm,
    "batch_norm": batch_norm,
    "layer_norm": _layer_norm,
    "rms_norm": rms_norm,
    "conv1d": _convolution,
    "conv2d": _convolution,
    "_convolution_mode": _convolution,
    "_convolution": _traced_convolution,
    "_weight_norm": _weight_norm,
    "lstm": partial(_recurrent, "LSTM"),
    "gru": partial(_recurrent, "GRU"),
    "lstm_cell": partial(_cell, "LSTM"),
    "gru_cell": partial(_cell, "GRU"),
    "dropout": lambda _graph, x, _share, _training: x,
}
