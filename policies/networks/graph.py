"""An ONNX graph under construction, with tensors that behave as torch's do.

Every shape is known while the graph is built. A torch tensor can be a view that shares memory with
another, so that `history[:, -1] = obs` changes `history`, whereas ONNX values never change. So a
`Tensor` is a `Storage` and an array of positions in it. Slicing or transposing it is the same NumPy
operation on the positions, reading it gathers them, and writing gives the storage a new value.

Whatever depends on an input is float32, with 0 and 1 for booleans.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...files.errors import InputError

MAX_ELEMENTS = 150_000_000
"""In all the weights and intermediate results of one graph."""
INITIAL_STATE_KEY = "surefoot_initial_state"
"""The metadata that gives, as JSON, each recurrent input that does not start as zeros."""

Shape = tuple[int, ...]


class ShapeError(Exception):
    """The operands of an operation do not fit each other."""


class Value(NamedTuple):
    """An input of the graph, or a node's result."""

    name: str
    shape: Shape


Data = Value | np.ndarray


@dataclass(eq=False)
class Storage:
    """The memory that a tensor shares with its views."""

    data: Data
    is_written: bool = False
    role: str = ""
    """`hidden` or `cell`, once a recurrent layer has taken it as that state."""


@dataclass(eq=False)
class Tensor:
    """A view of a storage."""

    storage: Storage
    positions: np.ndarray | None = None
    """Where each element lies in the flattened storage. None is the whole of it."""

    @staticmethod
    def of(data: Data) -> "Tensor":
        """A tensor with a storage of its own."""
        return Tensor(Storage(data))

    @property
    def shape(self) -> Shape:
        """Its size along each axis."""
        return self.storage.data.shape if self.positions is None else self.positions.shape


class _Node(NamedTuple):
    operator: str
    inputs: Sequence[Data | None]
    outputs: list[Value]
    settings: dict[str, Any]


class Graph:
    """Collects nodes, and writes them as an ONNX model."""

    def __init__(self) -> None:
        self._inputs: list[Value] = []
        self._nodes: list[_Node] = []
        self.elements = 0

    def reserve(self, shape: Sequence[int]) -> None:
        """Counts an array of this shape against the limit, before it is made."""
        if len(shape) > 32:
            raise ShapeError(f"a tensor has {len(shape)} axes")
        self.elements += math.prod(max(size, 1) for size in shape)
        if self.elements > MAX_ELEMENTS:
            raise InputError(f"it computes with more than the limit of {MAX_ELEMENTS:,} numbers")

    def input(self, name: str, shape: Shape) -> Tensor:
        """Adds an input."""
        self.reserve(shape)
        self._inputs.append(value := Value(name, shape))
        return Tensor.of(value)

    def node(self, operator: str, *inputs: Any, shape: Sequence[int], **settings: Any) -> Tensor:
        """Adds a node with one result. An int64 array is passed as it is, and all else as float."""
        return self.node_with_results(operator, inputs, [shape], **settings)[0]

    def node_with_results(
        self, operator: str, inputs: Sequence[Any], shapes: Sequence[Sequence[int]], **settings: Any
    ) -> list[Tensor]:
        """Adds a node with one result for each of `shapes`."""
        operands = [None if x is None else self._operand(x) for x in inputs]
        outputs = []
        for index, shape in enumerate(shapes):
            self.reserve(shape)
            outputs.append(Value(f"value_{len(self._nodes)}_{index}", tuple(shape)))
        self._nodes.append(_Node(operator, operands, outputs, settings))
        return [Tensor.of(output) for output in outputs]

    def _operand(self, operand: Any) -> Data:
        data = self.read(operand)
        if isinstance(data, Value):
            return data
        self.reserve(data.shape)
        is_index = isinstance(operand, np.ndarray) and operand.dtype == np.int64
        return data if is_index else data.astype(np.float32, copy=False)

    def read(self, tensor: Any) -> Data:
        """The present content of a tensor, array or number."""
        if isinstance(tensor, Value | np.ndarray):
            return tensor
        if isinstance(tensor, int | float):
            return np.asarray(tensor)
        data, positions = tensor.storage.data, tensor.positions
        if positions is None:
            return data
        self.reserve(positions.shape)
        if isinstance(data, np.ndarray):
            return np.asarray(data.flat[positions])
        if _is_in_order(positions, data.shape):
            return self._reshaped(data, positions.shape)
        flat = self._reshaped(data, (math.prod(data.shape),))
        return self.read(self.node("Gather", flat, np.array(positions), shape=positions.shape))

    def constant(self, tensor: Any, what: str) -> np.ndarray:
        """The values of a tensor that must not depend on the network's inputs or memory."""
        if isinstance(data := self.read(tensor), Value):
            raise InputError(f"{what} depends on its input or memory, which cannot be translated")
        return data

    def _reshaped(self, data: Data, shape: Shape) -> Data:
        if isinstance(data, np.ndarray):
            return data.reshape(shape)
        if data.shape == shape:
            return data
        sizes = np.array(shape, np.int64)
        return self.read(self.node("Reshape", data, sizes, shape=shape, allowzero=1))

    def positions(self, tensor: Tensor) -> np.ndarray:
        """Where each element of a tensor lies in its flattened storage."""
        self.reserve((2, *tensor.shape))  # A position is twice the size of a float.
        if tensor.positions is not None:
            return tensor.positions
        return np.arange(math.prod(tensor.shape), dtype=np.int64).reshape(tensor.shape)

    def view(self, tensor: Tensor, rearrange: Callable[[np.ndarray], Any]) -> Tensor:
        """What `rearrange` makes of a tensor. It shares memory wherever NumPy's result would."""
        before = self.positions(tensor)
        after = np.asarray(rearrange(before), np.int64)
        view = Tensor(tensor.storage, after)
        return view if np.may_share_memory(before, after) else self.copy(view)

    def reshape(self, tensor: Tensor, shape: Sequence[int]) -> Tensor:
        """The same elements in another shape."""
        return self.view(tensor, lambda positions: positions.reshape(shape))

    def copy(self, tensor: Any) -> Tensor:
        """The same values in a storage of their own."""
        return Tensor.of(self.read(tensor))

    def write(self, target: Tensor, source: Any) -> Tensor:
        """Overwrites `target`, and so every view of it, with `source` broadcast to its shape."""
        source, storage = self.copy(source), target.storage
        if source.shape != target.shape:
            extra_axes = max(len(source.shape) - len(target.shape), 0)
            source = self.reshape(source, source.shape[extra_axes:])
            source = self.view(source, lambda positions: np.broadcast_to(positions, target.shape))
        old, new = storage.data, self.read(source)
        if target.positions is not None and not _is_in_order(target.positions, old.shape):
            size, count = math.prod(old.shape), target.positions.size
            both = self.concatenate([self._reshaped(old, (size,)), self._reshaped(new, (count,))])
            chosen = np.arange(size, dtype=np.int64)
            chosen[target.positions.ravel()] = size + np.arange(count)
            new = self.read(Tensor(both.storage, chosen))
        if isinstance(old, np.ndarray) and isinstance(new, np.ndarray):
            new = new.astype(old.dtype)
        storage.data, storage.is_written = self._reshaped(new, old.shape), True
        return target

    def concatenate(self, tensors: Sequence[Any], axis: int = 0) -> Tensor:
        """Joins tensors along an axis."""
        parts = [self.read(tensor) for tensor in tensors]
        axis = range(len(parts[0].shape))[axis]
        if len({(p.shape[:axis], len(p.shape), p.shape[axis + 1 :]) for p in parts}) > 1:
            raise ShapeError(f"cannot join shapes {[part.shape for part in parts[:5]]}")
        shape = list(parts[0].shape)
        shape[axis] = sum(part.shape[axis] for part in parts)
        if len(parts) == 1:
            return Tensor.of(parts[0])
        if all(isinstance(part, np.ndarray) for part in parts):
            self.reserve(shape)
            return Tensor.of(np.concatenate(parts, axis))  # pyright: ignore[reportArgumentType]
        return self.node("Concat", *map(Tensor.of, parts), shape=shape, axis=axis)

    def serialised(
        self, results: Mapping[str, Tensor], metadata: Mapping[str, str] | None = None
    ) -> bytes:
        """The ONNX model that computes the named results."""
        from onnx import TensorProto, helper, numpy_helper

        outputs = [Value(name, tensor.shape) for name, tensor in results.items()]
        for output, tensor in zip(outputs, results.values(), strict=True):
            self._nodes.append(_Node("Identity", [self._operand(tensor)], [output], {}))
        nodes, constants = [], []
        needed = set(results)

        def name_of(operand: Data | None) -> str:
            if isinstance(operand, np.ndarray):
                constants.append(numpy_helper.from_array(operand, f"constant_{len(constants)}"))
                return constants[-1].name
            return "" if operand is None else operand.name

        for node in reversed(self._nodes):
            made = [output.name for output in node.outputs]
            if needed.intersection(made):
                needed.update(inputs := [name_of(operand) for operand in node.inputs])
                nodes.append(helper.make_node(node.operator, inputs, made, **node.settings))
        ends = [
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name, shape in end]
            for end in (self._inputs, outputs)
        ]
        graph = helper.make_graph(nodes[::-1], "policy", ends[0], ends[1], constants)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
        helper.set_model_props(model, dict(metadata or {}))
        return model.SerializeToString()


def _is_in_order(positions: np.ndarray, storage_shape: Shape) -> bool:
    size = math.prod(storage_shape)
    return positions.size == size and np.array_equal(positions.ravel(), np.arange(size))
