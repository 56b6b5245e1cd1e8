"""Finds the normaliser that a network applies to its observation."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .loading import onnx_model

_UNCHANGED = ("Identity", "Cast", "Flatten", "Reshape", "Squeeze", "Unsqueeze", "Clip")


class Normaliser(NamedTuple):
    """The network works on (observation − mean) / std."""

    mean: np.ndarray
    std: np.ndarray


def normaliser_in(path: Path) -> Normaliser | None:
    """The normaliser at the start of a network's graph, or None if it begins otherwise.

    One that was folded into the first layer's weights cannot be seen.
    """
    graph = onnx_model(path).graph
    constants = constants_in(graph)
    value = next(tensor.name for tensor in graph.input if tensor.name not in constants)
    mean, std = np.zeros(1), np.ones(1)
    for node in graph.node:  # They are in the order of their computation.
        if value not in node.input[:2] or node.op_type == "Shape":
            continue
        others = [constants.get(name) for name in node.input if name and name != value]
        known = [other.ravel() for other in others if other is not None]
        kind, is_first = node.op_type, node.input[0] == value
        if kind == "BatchNormalization" and len(known) == 4:
            eps = next((a.f for a in node.attribute if a.name == "epsilon"), 1e-5)
            mean, std = mean + known[2] * std, std * np.sqrt(known[3] + eps)
            break
        if len(known) == 1 and (kind == "Add" or (kind == "Sub" and is_first)):
            mean = mean + (known[0] if kind == "Sub" else -known[0]) * std
        elif len(known) == 1 and (kind == "Mul" or (kind == "Div" and is_first)):
            with np.errstate(divide="ignore"):
                std = std * known[0] if kind == "Div" else std / known[0]
        elif kind not in _UNCHANGED:
            break
        value = node.output[0]
    if max(mean.size, std.size) == 1:
        return None
    return Normaliser(*np.broadcast_arrays(mean, std))


def constants_in(graph: Any) -> dict[str, np.ndarray]:
    """An ONNX graph's initializers and constants, and the sums of two of them, by name."""
    from onnx.numpy_helper import to_array

    constants = {tensor.name: to_array(tensor) for tensor in graph.initializer}
    for node in graph.node:
        operands = [constants[name] for name in node.input if name in constants]
        if node.op_type == "Constant" and node.attribute[0].name == "value":
            constants[node.output[0]] = to_array(node.attribute[0].t)
        elif node.op_type == "Identity" and operands:
            constants[node.output[0]] = operands[0]
        elif node.op_type == "Add" and len(operands) == 2 and operands[1].size == 1:
            constants[node.output[0]] = operands[0] + operands[1]  # std + eps
    return constants
