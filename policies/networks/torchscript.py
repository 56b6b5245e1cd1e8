"""Translates a TorchScript export into an ONNX model, without torch and without running the file.

The file says neither what shape its inputs have nor which buffers are its memory. So `forward` is
followed with one shape after another until its layers fit, and the tensors that it then changed
become the model's recurrent inputs and outputs.
"""

import ast
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...files.errors import InputError
from ...files.pickles import Instance
from .graph import INITIAL_STATE_KEY, MAX_ELEMENTS, Graph, Shape, ShapeError, Tensor
from .interpreter import Interpreter, Script, leaves
from .torch_archive import TorchArchive, is_tensor

MAX_INPUT_WIDTH = 4096
"""How far the search goes for a width that is no size of a stored tensor."""
MAX_MEMORY = 1_000_000
MAX_SEARCH_STEPS = 1_000_000


def torchscript_to_onnx(archive: TorchArchive, shapes: list[Shape] | None = None) -> bytes:
    """The model that does what the file's `forward` does, for a batch of one.

    Unless the `shapes` of its inputs are known, they are searched for.
    """
    script = Script(archive)
    if not (forward := script.method(script.root, "forward")):
        raise InputError("it has no forward method")
    if "__forward_" in ast.dump(ast.Module(_fields(script), [])):
        raise InputError("its module has forward hooks, which Surefoot cannot translate")
    if shapes:
        first = _Call(script, forward, shapes, {})
        first.run()
    else:
        first = _ShapeSearch(script, forward).fitting_call()
    memory = _memory_of(first)
    call = _Call(script, forward, first.shapes, memory)
    call.run()
    if _changed(call.interpreter).keys() - memory.keys():
        raise InputError("it changes other buffers in later calls, which cannot be translated")
    return call.graph.serialised(call.outputs(), _initial_state(script, memory))


def _fields(script: Script) -> list[ast.stmt]:
    body = script.definition(script.root.name).body
    return [statement for statement in body if not isinstance(statement, ast.FunctionDef)]


def _input_names(forward: ast.FunctionDef) -> list[str]:
    required = forward.args.args[1 : len(forward.args.args) - len(forward.args.defaults)]
    for parameter in required:
        if parameter.annotation and (kind := ast.unparse(parameter.annotation)) != "Tensor":
            raise InputError(f"its forward takes {parameter.arg}, a {kind[:80]} and not a tensor")
    if not 0 < len(required) <= 8:
        raise InputError(f"its forward takes {len(required)} tensors; a policy takes from 1 to 8")
    others = [parameter.arg for parameter in required[1:]]
    return [required[0].arg if "obs" in others else "obs", *others]


@dataclass
class _Buffer:
    """A stored tensor that `forward` changes, and the recurrent inputs that stand for it."""

    stored: np.ndarray
    names: list[str]
    """One for each layer of an LSTM's or GRU's state. Snapshots hold them, so they never change."""
    is_layer_state: bool

    @property
    def part_shape(self) -> Shape:
        return (1, 1, self.stored.shape[-1]) if self.is_layer_state else self.stored.shape


class _Call:
    """One pass through `forward`, with inputs of given shapes."""

    def __init__(
        self,
        script: Script,
        forward: ast.FunctionDef,
        shapes: Sequence[Shape],
        memory: dict[str, _Buffer],
    ) -> None:
        self.shapes, self._forward, self._memory = shapes, forward, memory
        self.graph = graph = Graph()
        self.interpreter = Interpreter(script, graph, self._memory_input)
        names = _input_names(forward)
        self._inputs = {n: graph.input(n, shape) for n, shape in zip(names, shapes, strict=True)}
        self._results: list[Tensor] = []

    def _memory_input(self, path: str) -> Tensor | None:
        if not (buffer := self._memory.get(path)):
            return None
        parts = [self.graph.input(f"{name}_in", buffer.part_shape) for name in buffer.names]
        whole = parts[0] if len(parts) == 1 else self.graph.concatenate(parts)
        return self.graph.copy(self.graph.reshape(whole, buffer.stored.shape))

    def run(self) -> None:
        returned = self.interpreter.run(self._forward, list(self._inputs.values()))
        self._results = [value for _, value in leaves(returned, "") if isinstance(value, Tensor)]
        if not self._results:
            raise InputError("its forward returns no tensor")
        *batch, width = self._results[0].shape or (1,)
        if not width or any(size != 1 for size in batch):
            raise ShapeError(f"it returns shape {[*batch, width]}, not one row of actions")

    def outputs(self) -> dict[str, Tensor]:
        outputs = {"actions": self._results[0]}
        # A state that `forward` takes as an argument comes back among its results, in order.
        states = [name for name, tensor in self._inputs.items() if tensor.storage.role]
        for index, result in enumerate(self._results[1:], 1):
            is_state = states and self._inputs[states[0]].shape == result.shape
            stem = states.pop(0).removesuffix("_in") if is_state else None
            outputs[f"{stem}_out" if stem else f"result_{index}"] = result
        now = _present_values(self.interpreter)
        for path, buffer in self._memory.items():
            rows = self.graph.reshape(now[path], (len(buffer.names), *buffer.part_shape))
            for index, name in enumerate(buffer.names):
                outputs[f"{name}_out"] = self.graph.view(rows, lambda p, at=index: p[at, ...])
        return outputs


class _ShapeSearch:
    """Changes one input's shape at a time, and keeps each change that gets further in the code."""

    def __init__(self, script: Script, forward: ast.FunctionDef) -> None:
        self._script, self._forward = script, forward
        self._steps = self._elements = 0
        self._failures: dict[tuple[Shape, ...], tuple[int, str]] = {}

    def fitting_call(self) -> _Call:
        stored = list(_stored_shapes(self._script.root))
        sizes = sorted({size for _, shape in stored for size in shape if size})[:100]
        likely = [*((1, size) for size in sizes), *state_shapes(self._script)]
        every = [(1, width) for width in range(1, MAX_INPUT_WIDTH + 1)]
        candidates = [*likely, *((size,) for size in sizes), *every]
        count = len(_input_names(self._forward))
        best: tuple[Shape, ...] = ((1, 1),) * count
        call = self._attempt(best)
        while not call:
            options = ((*best[:i], c, *best[i + 1 :]) for c in candidates for i in range(count))
            for option in options:
                if call := self._attempt(option):
                    break
                if self._failures[option][0] > self._failures[best][0]:
                    best = option
                    break
            else:
                raise InputError(f"no input fits its layers: {self._failures[best][1]}")
        for index in range(count):
            call = self._settled(call, index, sizes)
        return call

    def _settled(self, call: _Call, index: int, sizes: list[int]) -> _Call:
        """Chooses among the widths that fit one input."""

        def first_fitting(widths: Iterable[int]) -> _Call | None:
            before, after = call.shapes[:index], call.shapes[index + 1 :]
            rows = call.shapes[index][:-1]
            calls = (self._attempt((*before, (*rows, width), *after)) for width in widths)
            return next(filter(None, calls), None)

        width = call.shapes[index][-1]
        if width == 1:  # One value broadcasts against a normaliser of any width.
            if index == 0 and first_fitting([2]) and first_fitting([3]):
                raise InputError("nothing in it shows how wide its input is")
            return first_fitting(size for size in sizes if size > 1) or call
        if first_fitting([width + 1]):  # Code that only takes slices fits any that is wide enough.
            return first_fitting(range(2, width)) or call
        return call

    def _attempt(self, shapes: tuple[Shape, ...]) -> _Call | None:
        if shapes in self._failures:
            return None
        if self._steps > MAX_SEARCH_STEPS or self._elements > 4 * MAX_ELEMENTS:
            raise InputError("the search for the shapes of its inputs passed its limit")
        call = _Call(self._script, self._forward, shapes, {})
        try:
            call.run()
        except ShapeError as error:
            self._failures[shapes] = call.interpreter.steps, str(error)
            return None
        finally:
            self._steps += call.interpreter.steps
            self._elements += call.graph.elements
        return call


def _stored_shapes(root: Instance) -> Iterator[tuple[tuple[Instance, str], Shape]]:
    """The shape of each module's tensors, with the module and the tensor's name."""
    pending, seen = [root], {root}
    while pending:
        module = pending.pop()
        for name, value in module.state.items() if isinstance(module.state, dict) else ():
            if is_tensor(value):
                yield (module, name), tuple(value.arguments[2])
            elif isinstance(value, Instance) and value not in seen:
                seen.add(value)
                pending.append(value)


def state_shapes(script: Script) -> list[Shape]:
    """The shape of each recurrent layer's state, for a batch of one."""
    return [
        (sum(str(key).startswith("weight_hh_l") for key in module.state), 1, shape[-1])
        for (module, name), shape in _stored_shapes(script.root)
        if name == "weight_hh_l0"
    ]


def _present_values(interpreter: Interpreter) -> dict[str, Any]:
    return dict(item for path, v in interpreter.attributes.items() for item in leaves(v, path))


def _changed(interpreter: Interpreter) -> dict[str, Tensor]:
    """The stored tensors that a call read and then changed, by path."""
    changed: dict[str, Tensor] = {}
    for attribute, before in interpreter.first_read.items():
        after = dict(leaves(interpreter.attributes[attribute], attribute))
        for path in dict.fromkeys([*before, *after]):
            old, new = before.get(path), after.get(path)
            if isinstance(old, Tensor) and isinstance(new, Tensor) and old.shape == new.shape:
                if (new is not old or old.storage.is_written) and old not in changed.values():
                    changed[path] = old
            elif old != new:
                raise InputError(
                    f"it keeps {path[:100]} between calls, which is not a tensor of a fixed shape"
                )
    return changed


def _memory_of(call: _Call) -> dict[str, _Buffer]:
    memory, taken_roles = {}, set()
    for path, tensor in _changed(call.interpreter).items():
        stored, role = call.interpreter.stored_arrays[path], tensor.storage.role
        if stored.size + sum(buffer.stored.size for buffer in memory.values()) > MAX_MEMORY:
            raise InputError(
                f"it keeps more than the limit of {MAX_MEMORY:,} numbers between calls"
            )
        if role and role not in taken_roles and len(layers := range(stored[..., 0].size)) <= 64:
            taken_roles.add(role)
            memory[path] = _Buffer(stored, [f"{role}{layer}" for layer in layers], True)
        else:
            memory[path] = _Buffer(np.zeros_like(stored) if role else stored, [path], False)
    return memory


def _initial_state(script: Script, memory: dict[str, _Buffer]) -> dict[str, str]:
    """A recurrent layer starts empty. Other buffers start as `reset` leaves them, or as stored."""
    buffers = {path: buffer for path, buffer in memory.items() if not buffer.is_layer_state}
    if not buffers:
        return {}
    interpreter = Interpreter(script, graph := Graph())
    for name in ("reset", "reset_memory"):
        reset = script.method(script.root, name)
        if reset and len(reset.args.args) - len(reset.args.defaults) == 1:
            interpreter.run(reset)
    after_reset, initial = _present_values(interpreter), {}
    for path, buffer in buffers.items():
        values = graph.constant(after_reset.get(path, buffer.stored), f"the reset of {path}")
        if values.any():
            initial[f"{path}_in"] = values.astype(float).reshape(buffer.stored.shape).tolist()
    return {INITIAL_STATE_KEY: json.dumps(initial)} if initial else {}
