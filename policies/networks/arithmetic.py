"""Torch's arithmetic, activations and reductions, as ONNX nodes.

Each function takes the graph, then the arguments of the torch operation that it is named after.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ...files.errors import InputError
from .graph import Graph, Tensor

Operation = Callable[..., Any]

# Traced code does its arithmetic on sizes with tensors, so constants must be worked out at once.
_ON_CONSTANTS = {
    "Add": np.add,
    "Sub": np.subtract,
    "Mul": np.multiply,
    "Div": np.true_divide,
    "Max": np.maximum,
    "Min": np.minimum,
    "Neg": np.negative,
    "Floor": np.floor,
    "Equal": np.equal,
    "Less": np.less,
    "Greater": np.greater,
    "LessOrEqual": np.less_equal,
    "GreaterOrEqual": np.greater_equal,
}
_COMPARISONS = {
    "eq": "Equal",
    "lt": "Less",
    "gt": "Greater",
    "le": "LessOrEqual",
    "ge": "GreaterOrEqual",
}
_FLOAT, _BOOL = 1, 9  # ONNX's codes for these types.


def elementwise(operator: str, graph: Graph, *operands: Any, **settings: Any) -> Tensor:
    """An ONNX operator on operands that broadcast against each other."""
    values = [graph.read(operand) for operand in operands]
    shape = np.broadcast_shapes(*(value.shape for value in values))
    if operator in _ON_CONSTANTS and all(isinstance(value, np.ndarray) for value in values):
        graph.reserve(shape)
        # A Python number takes the type of the tensor beside it, in NumPy as in torch.
        numbers = [x if isinstance(x, int | float) else graph.read(x) for x in operands]
        with np.errstate(all="ignore"):
            return Tensor.of(np.asarray(_ON_CONSTANTS[operator](*numbers)))
    result = graph.node(operator, *map(Tensor.of, values), shape=shape, **settings)
    if operator in _COMPARISONS.values():
        return graph.node("Cast", result, shape=shape, to=_FLOAT)
    return result


def _unary(operator: str) -> Operation:
    return lambda graph, x: elementwise(operator, graph, x)


def _binary(operator: str) -> Operation:
    return lambda graph, x, other: elementwise(operator, graph, x, other)


mul, power, maximum, minimum = map(_binary, ("Mul", "Pow", "Max", "Min"))
sqrt, tanh, sigmoid = map(_unary, ("Sqrt", "Tanh", "Sigmoid"))


def add(graph: Graph, x: Any, other: Any, alpha: float = 1) -> Tensor:
    """x + alpha · other."""
    return elementwise("Add", graph, x, other if alpha == 1 else mul(graph, other, alpha))


def sub(graph: Graph, x: Any, other: Any, alpha: float = 1) -> Tensor:
    """x − alpha · other."""
    return elementwise("Sub", graph, x, other if alpha == 1 else mul(graph, other, alpha))


def div(graph: Graph, x: Any, other: Any, rounding_mode: str | None = None) -> Tensor:
    """x / other, rounded down or towards zero if asked."""
    quotient = elementwise("Div", graph, x, other)
    if rounding_mode == "trunc":
        return Tensor.of(np.asarray(np.trunc(graph.constant(quotient, "a whole division"))))
    return elementwise("Floor", graph, quotient) if rounding_mode else quotient


def _clamp(graph: Graph, x: Tensor, min: Any = None, max: Any = None) -> Tensor:
    x = x if min is None else maximum(graph, x, min)
    return x if max is None else minimum(graph, x, max)


def _where(graph: Graph, condition: Tensor, chosen: Any, other: Any) -> Tensor:
    mask = graph.node("Cast", condition, shape=condition.shape, to=_BOOL)
    return elementwise("Where", graph, mask, chosen, other)


def _compare(name: str, graph: Graph, x: Any, other: Any) -> Tensor:
    return elementwise(_COMPARISONS[name], graph, x, other)


def _not(graph: Graph, x: Tensor) -> Tensor:
    return _compare("eq", graph, x, 0)


def _elu(graph: Graph, x: Tensor, alpha: float = 1.0, *scales: float) -> Tensor:
    if any(scale != 1 for scale in scales):  # Older versions of torch write these defaults out.
        raise TypeError("a scaled ELU")
    return elementwise("Elu", graph, x, alpha=float(alpha))


def _celu(graph: Graph, x: Tensor, alpha: float = 1.0) -> Tensor:
    return elementwise("Celu", graph, x, alpha=float(alpha))


def _leaky_relu(graph: Graph, x: Tensor, negative_slope: float = 0.01) -> Tensor:
    return elementwise("LeakyRelu", graph, x, alpha=float(negative_slope))


def _prelu(graph: Graph, x: Tensor, weight: Tensor) -> Tensor:
    per_channel = graph.reshape(weight, (-1, *[1] * (len(x.shape) - 2)))
    return elementwise("PRelu", graph, x, per_channel)


def _softplus(graph: Graph, x: Tensor, beta: float = 1.0, threshold: float = 20.0) -> Tensor:
    scaled = mul(graph, x, beta)
    smooth = div(graph, elementwise("Softplus", graph, scaled), beta)
    return _where(graph, _compare("gt", graph, scaled, threshold), x, smooth)


def _gelu(graph: Graph, x: Tensor, approximate: str = "none") -> Tensor:
    if approximate == "tanh":
        cubic = add(graph, x, power(graph, x, 3), alpha=0.044715)
        curve = tanh(graph, mul(graph, cubic, math.sqrt(2 / math.pi)))
    else:
        curve = elementwise("Erf", graph, div(graph, x, math.sqrt(2)))
    return mul(graph, mul(graph, x, 0.5), add(graph, curve, 1))


def _softmax(operator: str, graph: Graph, x: Tensor, dim: int, dtype: None = None) -> Tensor:
    return elementwise(operator, graph, x, axis=range(len(x.shape))[dim])


def reduce(
    operator: str, graph: Graph, x: Tensor, dim: Any = None, keepdim: bool = False
) -> Tensor:
    """An ONNX reduction over the axes `dim`, or over all of them."""
    every = range(len(x.shape))
    axes = [every[axis] for axis in ([dim] if isinstance(dim, int) else dim or every)]
    shape = [1 if i in axes else n for i, n in enumerate(x.shape) if keepdim or i not in axes]
    if operator == "ReduceSum":  # It alone takes its axes as an input.
        return graph.node(operator, x, np.array(axes, np.int64), shape=shape, keepdims=int(keepdim))
    return graph.node(operator, x, shape=shape, axes=axes, keepdims=int(keepdim))


def _norm(graph: Graph, x: Tensor, p: Any = 2, dim: Any = None, keepdim: bool = False) -> Tensor:
    if p not in (None, 1, 2):
        raise InputError("it takes a norm other than L1 or L2, which cannot be translated")
    return reduce("ReduceL1" if p == 1 else "ReduceL2", graph, x, dim, keepdim)


def _var(
    graph: Graph, x: Tensor, dim: Any = None, unbiased: bool = True, keepdim: bool = False
) -> Tensor:
    if isinstance(dim, bool):  # The overload without axes.
        dim, unbiased = None, dim
    centred = sub(graph, x, reduce("ReduceMean", graph, x, dim, True))
    squares = reduce("ReduceSumSquare", graph, centred, dim, keepdim)
    return div(graph, squares, math.prod(x.shape) / math.prod(squares.shape) - unbiased)


def _extreme(operator: str, graph: Graph, x: Tensor, other: Tensor | None = None) -> Tensor:
    if other is None:
        return reduce(f"Reduce{operator}", graph, x)
    if not isinstance(other, Tensor):
        raise TypeError("the overload that also returns indices")
    return elementwise(operator, graph, x, other)


_SAME_NAME = "Relu Selu Tanh Sigmoid Abs Neg Exp Log Sqrt Sin Cos Atan Erf Sign Floor Reciprocal"

ARITHMETIC: dict[str, Operation] = {
    **{name.lower(): _unary(name) for name in _SAME_NAME.split()},
    **{name: partial(_compare, name) for name in _COMPARISONS},
    "add": add,
    "sub": sub,
    "rsub": lambda graph, x, other, alpha=1: sub(graph, other, x, alpha),
    "mul": mul,
    "div": div,
    "floor_divide": lambda graph, x, other: div(graph, x, other, "floor"),
    "pow": power,
    "square": lambda graph, x: mul(graph, x, x),
    "rsqrt": lambda graph, x: div(graph, 1, sqrt(graph, x)),
    "maximum": maximum,
    "minimum": minimum,
    "max": partial(_extreme, "Max"),
    "min": partial(_extreme, "Min"),
    "clamp": _clamp,
    "clip": _clamp,
    "clamp_min": maximum,
    "clamp_max": minimum,
    "where": _where,
    "masked_fill": lambda graph, x, mask, value: _where(graph, mask, value, x),
    "ne": lambda graph, x, other: _not(graph, _compare("eq", graph, x, other)),
    "logical_not": _not,
    "elu": _elu,
    "celu": _celu,
    "leaky_relu": _leaky_relu,
    "prelu": _prelu,
    "softplus": _softplus,
    "gelu": _gelu,
    "silu": lambda graph, x: mul(graph, x, sigmoid(graph, x)),
    "mish": lambda graph, x: mul(graph, x, tanh(graph, _softplus(graph, x))),
    "hardtanh": lambda graph, x, low=-1.0, high=1.0: _clamp(graph, x, low, high),
    "relu6": lambda graph, x: _clamp(graph, x, 0, 6),
    "hardswish": _unary("HardSwish"),
    "softmax": partial(_softmax, "Softmax"),
    "log_softmax": partial(_softmax, "LogSoftmax"),
    "sum": partial(reduce, "ReduceSum"),
    "mean": partial(reduce, "ReduceMean"),
    "amax": partial(reduce, "ReduceMax"),
    "amin": partial(reduce, "ReduceMin"),
    "norm": _norm,
    "linalg_vector_norm": _norm,
    "var": _var,
    "std": lambda graph, *arguments, **named: sqrt(graph, _var(graph, *arguments, **named)),
}
