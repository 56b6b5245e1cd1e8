"""Small stand-in networks, for wiring whose real weights cannot be had."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper


def linear_network(path, inputs, width, states=(), seed=0):
    """Saves output = Σ input · matrix, and returns the matrices.

    Each state counts the calls: `name_out` = `name_in` + 1.
    """
    generator = np.random.default_rng(seed)
    matrices = {
        name: generator.normal(0, 0.01, (size, width)).astype(np.float32)
        for name, size in inputs.items()
    }

    def tensor(name, size):
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, size])

    nodes = [helper.make_node("MatMul", [name, f"{name}_w"], [f"{name}_y"]) for name in inputs]
    nodes.append(helper.make_node("Sum", [f"{name}_y" for name in inputs], ["actions"]))
    nodes += [helper.make_node("Add", [f"{name}_in", "one"], [f"{name}_out"]) for name in states]
    constants = [numpy_helper.from_array(matrix, f"{name}_w") for name, matrix in matrices.items()]
    constants.append(numpy_helper.from_array(np.ones(1, np.float32), "one"))
    graph = helper.make_graph(
        nodes,
        "stand-in",
        [
            *(tensor(*item) for item in inputs.items()),
            *(tensor(f"{name}_in", 4) for name in states),
        ],
        [tensor("actions", width), *(tensor(f"{name}_out", 4) for name in states)],
        constants,
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path
    )
    return list(matrices.values())
