"""Changes to an ONNX graph that let it run outside Surefoot."""

import math
from typing import Any

import numpy as np
from onnx import helper, numpy_helper

from ..schema import Statistics


def _rename(graph: Any, old: str, new: str) -> None:
    for tensor in (*graph.input, *graph.output, *graph.value_info, *graph.initializer):
        if tensor.name == old:
            tensor.name = new
    for node in graph.node:
        for names in (node.input, node.output):
            names[:] = [new if name == old else name for name in names]
        for attribute in node.attribute:
            if attribute.HasField("g"):
                _rename(attribute.g, old, new)


def put_normaliser_in(graph: Any, input_name: str, statistics: Statistics) -> None:
    """Has a graph begin by turning one input into (input − mean) / std."""
    place = [tensor.name for tensor in graph.input].index(input_name)
    mean, std, centred, normalised = (
        f"surefoot.{name}" for name in ("mean", "std", "centred", "normalised")
    )
    _rename(graph, input_name, normalised)
    graph.input[place].name = input_name
    kind = graph.input[place].type.tensor_type
    shape = [axis.dim_value for axis in kind.shape.dim[1:]]
    shape = shape if math.prod(shape) == len(statistics.mean) else [-1]
    dtype = helper.tensor_dtype_to_np_dtype(kind.elem_type)

    def constant(name: str, values: list[float]) -> Any:
        tensor = numpy_helper.from_array(np.array(values, dtype).reshape(shape))
        return helper.make_node("Constant", [], [name], value=tensor)

    nodes = [
        constant(mean, statistics.mean),
        constant(std, statistics.std),
        helper.make_node("Sub", [input_name, mean], [centred]),
        helper.make_node("Div", [centred, std], [normalised]),
    ]
    for node in reversed(nodes):
        graph.node.insert(0, node)


def fit_to_unitree(graph: Any, names: tuple[str, str], widths: tuple[int, int]) -> None:
    """Makes one input `obs` and one output, the first, `actions`, each of a single row.

    Unitree's controller has these names built in, and sizes its buffers by the stated shapes.
    """
    sides = zip((graph.input, graph.output), names, ("obs", "actions"), widths, strict=True)
    for tensors, name, wanted, width in sides:
        if name != wanted:
            _rename(graph, wanted, f"surefoot.{wanted}")
            _rename(graph, name, wanted)
        tensors.sort(key=lambda tensor, wanted=wanted: tensor.name != wanted)
        tensors[0].CopyFrom(helper.make_tensor_value_info(wanted, 1, [1, width]))
