"""Finds the outputs of an ONNX model that depend on random numbers."""

from collections.abc import Iterable, Iterator
from typing import Any

from ...files.errors import InputError

_OPERATORS = (
    *("RandomNormal", "RandomNormalLike", "RandomUniform", "RandomUniformLike"),
    *("Bernoulli", "Multinomial", "Dropout"),
)


def may_draw_random_numbers(content: bytes) -> bool:
    """Whether a file holds the name of a random operator, which is far quicker than parsing it."""
    return any(b'"%c%s' % (len(name), name.encode()) in content for name in _OPERATORS)


def randomness_error(output: str, operator: str, others: Iterable[str] = ()) -> InputError:
    """Returns the refusal of a random output. `others` are the outputs that are not random."""
    remedy = "export the mean action, with the model in eval mode"
    if names := ", ".join(map(repr, others)):
        remedy += f", or set output in a policy.yaml if the mean is one of {names}"
    return InputError(
        f"its output {output!r} draws random numbers ({operator}), so no run would repeat; {remedy}"
    )


def random_outputs(model: Any) -> dict[str, str]:
    """For each output that depends on a random operator, the name of that operator."""
    from onnx import TensorProto
    from onnx.numpy_helper import to_array

    functions = {(each.domain, each.name): each.node for each in model.functions}
    nodes = list(_with_inner_nodes(model.graph.node, dict(functions)))
    constants = {tensor.name: tensor for tensor in model.graph.initializer}
    constants |= {n.output[0]: n.attribute[0].t for n in nodes if n.op_type == "Constant"}

    def is_random(node: Any) -> bool:
        if node.op_type != "Dropout":
            return node.op_type in _OPERATORS
        if len(node.input) < 3 or not node.input[2]:  # That input is its training mode.
            return False
        mode = constants.get(node.input[2])
        return mode is None or mode.data_type != TensorProto.BOOL or bool(to_array(mode).any())

    def operator_behind(output: str) -> str | None:
        producers = {name: node for node in model.graph.node for name in node.output if name}
        pending = [output]
        while pending:
            if (producer := producers.pop(pending.pop(), None)) and producer.op_type != "Shape":
                for node in _with_inner_nodes([producer], dict(functions)):
                    if is_random(node):
                        return node.op_type
                    pending += node.input
        return None

    return {
        each.name: found for each in model.graph.output if (found := operator_behind(each.name))
    }


def _with_inner_nodes(nodes: Iterable[Any], functions: dict[tuple[str, str], Any]) -> Iterator[Any]:
    """Yields the nodes, and those of their subgraphs and functions. It uses `functions` up."""
    for node in nodes:
        yield node
        yield from _with_inner_nodes(functions.pop((node.domain, node.op_type), ()), functions)
        for attribute in node.attribute:
            for graph in (attribute.g, *attribute.graphs):
                yield from _with_inner_nodes(graph.node, functions)


def remove_noise(model: Any) -> bool:
    """Puts 0 in place of the standard normal noise in a model, and says whether it had any.

    A variational encoder adds such noise to its estimate, so what is left is its mean.
    """
    noisy = [
        node
        for node in model.graph.node
        if node.op_type == "RandomNormalLike"
        and not any(setting.name == "mean" and setting.f for setting in node.attribute)
    ]
    for node in noisy:
        node.op_type = "Sub"
        node.input.append(node.input[0])
        del node.attribute[:]
    return bool(noisy)
