"""Reading a TorchScript export as data, and rebuilding it as an ONNX graph.

The file is a zip: a pickle of the module tree, raw tensors, and the source of each `forward`.
None of it is run. That recovers the layers but not how they are called, so only the shape that
legged_gym, rsl_rl and Isaac Lab export is accepted: normaliser, LSTM and MLP, the first two
optional.
"""

import re
import zipfile
from collections import OrderedDict
from pathlib import Path
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from ...files.errors import InputError
from ...files.pickles import DataUnpickler

MAX_UNPACKED_BYTES = 500_000_000
_STORAGE_TYPES = {"FloatStorage": "<f4", "DoubleStorage": "<f8", "LongStorage": "<i8"}
_ACTIVATIONS = {"ReLU": "Relu", "Tanh": "Tanh", "SELU": "Selu", "Sigmoid": "Sigmoid"}
# What the stock exporters' own `forward` does besides calling its layers.
_PLUMBING = {"squeeze", "unsqueeze", "copy_", "slice"}
_EXPORT_INSTEAD = "export the policy to ONNX instead"


class _Module:
    """An inert record of a module: its class's name, and its attributes."""

    qualified_name = ""

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.attributes = state

    @property
    def kind(self) -> str:
        return self.qualified_name.rpartition(".")[2]

    @property
    def children(self) -> dict[str, "_Module"]:
        return {
            name: child for name, child in self.attributes.items() if isinstance(child, _Module)
        }


def _tensor(storage: np.ndarray, offset: int, shape: Any, strides: Any, *_: Any) -> np.ndarray:
    if np.prod(shape, dtype=float) > storage.size:
        raise ValueError("a tensor is larger than its storage")
    index = offset + sum(i * stride for i, stride in zip(np.indices(shape), strides, strict=True))
    return np.asarray(storage[index])


class _Unpickler(DataUnpickler):
    def __init__(self, archive: zipfile.ZipFile, root: str) -> None:
        super().__init__(archive.read(f"{root}/data.pkl"))
        self._archive, self._root = archive, root

    def find_class(self, module: str, name: str, /) -> Any:
        if module.partition(".")[0] == "__torch__":
            return type(name, (_Module,), {"qualified_name": f"{module}.{name}"})
        if module == "torch" and name in _STORAGE_TYPES:
            return _STORAGE_TYPES[name]
        if module == "torch.jit._pickle" and name.startswith(("build_", "restore_type_tag")):
            return lambda value, *_: value
        if (module, name) == ("torch._utils", "_rebuild_tensor_v2"):
            return _tensor
        if (module, name) == ("collections", "OrderedDict"):
            return OrderedDict
        raise InputError(
            f"it asks for {module}.{name}, which Surefoot never runs; {_EXPORT_INSTEAD}"
        )

    def persistent_load(self, pid: Any, /) -> np.ndarray:
        _, dtype, key, *_ = pid
        return np.frombuffer(self._archive.read(f"{self._root}/data/{key}"), dtype)


class _Graph:
    """Builds the ONNX graph layer by layer. `value` names the tensor reached so far."""

    def __init__(self, archive: zipfile.ZipFile, root: str) -> None:
        self._archive, self._root = archive, root
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.states: list[tuple[str, int]] = []
        self.value = "obs"
        self.widths: list[int] = []

    def source_of(self, module: _Module) -> str:
        file = module.qualified_name.rpartition(".")[0].replace(".", "/")
        text = self._archive.read(f"{self._root}/code/{file}.py").decode()
        return text.partition(f"class {module.kind}(")[2].partition("\nclass ")[0]

    def calls_of(self, module: _Module) -> set[str]:
        forward = self.source_of(module).partition("def forward(")[2].partition("\n  def ")[0]
        return set(re.findall(r"\btorch\.(\w+)\(", forward))

    def setting(self, module: _Module, name: str) -> float:
        found = re.search(rf"\b{name} : Final\[float\] = (\S+)", self.source_of(module))
        if not found:
            raise InputError(f"its {module.kind} does not state its {name}; {_EXPORT_INSTEAD}")
        return float(found[1])

    def constant(self, values: Any, dtype: type = np.float32) -> str:
        name = f"constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(values, dtype), name))
        return name

    def then(
        self, operator: str, *inputs: str, also: tuple[str, ...] = (), **settings: Any
    ) -> None:
        result = f"value_{len(self.nodes)}"
        self.nodes.append(
            helper.make_node(operator, [self.value, *inputs], [result, *also], **settings)
        )
        self.value = result

    def add(self, module: _Module) -> None:
        kind, stored = module.kind, module.attributes
        if kind == "Linear":
            weight, bias = stored["weight"], stored["bias"]
            self.widths += [weight.shape[1], weight.shape[0]]
            self.then(
                "Gemm", *(self.constant(x) for x in (weight, bias) if x is not None), transB=1
            )
        elif kind == "ELU":
            self.then("Elu", alpha=self.setting(module, "alpha"))
        elif kind == "LeakyReLU":
            self.then("LeakyRelu", alpha=self.setting(module, "negative_slope"))
        elif kind in _ACTIVATIONS:
            self.then(_ACTIVATIONS[kind])
        elif kind == "BatchNorm1d":
            names = ("weight", "bias", "running_mean", "running_var")
            tensors = [self.constant(stored[name]) for name in names]
            self.then("BatchNormalization", *tensors, epsilon=self.setting(module, "eps"))
        elif kind == "EmpiricalNormalization":
            self.then("Sub", self.constant(stored["_mean"]))
            self.then("Div", self.constant(stored["_std"] + stored["eps"]))
        elif kind == "LSTM":
            self._add_lstm(stored)
        elif kind != "Identity":
            self._add_children(module)

    def _add_children(self, module: _Module) -> None:
        children = module.children
        stages = {"normalizer": 0, "obs_normalizer": 0, "memory": 1, "rnn": 1}
        main = [name for name in children if name not in stages]
        in_sequence = all(name.isdigit() for name in children)
        if not children or not (in_sequence or len(main) == 1):
            raise InputError(
                f"it has a {module.kind}, which Surefoot cannot read; {_EXPORT_INSTEAD}"
            )
        if extra := self.calls_of(module) - _PLUMBING:
            raise InputError(f"its {module.kind} also calls torch.{min(extra)}; {_EXPORT_INSTEAD}")
        for name in sorted(children, key=lambda name: stages.get(name, 2)):
            self.add(children[name])

    def _add_lstm(self, stored: dict[str, Any]) -> None:
        layer = 0
        while f"weight_ih_l{layer}" in stored:
            size = stored[f"weight_hh_l{layer}"].shape[1]
            self.widths.append(stored[f"weight_ih_l{layer}"].shape[1])
            # Torch orders the gates i, f, g, o and ONNX i, o, f, g.
            gates = np.arange(4 * size).reshape(4, size)[[0, 3, 1, 2]].ravel()
            w_in, w_hidden, b_in, b_hidden = (
                stored[f"{name}_l{layer}"][gates]
                for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
            )
            hidden, cell = f"hidden{layer}", f"cell{layer}"
            self.states += [(hidden, size), (cell, size)]
            self.then("Reshape", self.constant([1, 1, -1], np.int64))
            weights = [self.constant([x]) for x in (w_in, w_hidden, np.r_[b_in, b_hidden])]
            states_out = (f"{hidden}_out", f"{cell}_out")
            self.then(
                "LSTM",
                *weights,
                "",
                f"{hidden}_in",
                f"{cell}_in",
                also=states_out,
                hidden_size=size,
            )
            self.then("Reshape", self.constant([1, -1], np.int64))
            layer += 1

    def serialised(self) -> bytes:
        def tensor(name: str, *shape: int) -> Any:
            return helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)

        inputs = [tensor("obs", 1, self.widths[0])]
        outputs = [tensor(self.value, 1, self.widths[-1])]
        for name, size in self.states:
            inputs.append(tensor(f"{name}_in", 1, 1, size))
            outputs.append(tensor(f"{name}_out", 1, 1, size))
        graph = helper.make_graph(self.nodes, "policy", inputs, outputs, self.constants)
        opset = helper.make_opsetid("", 17)
        return helper.make_model(graph, opset_imports=[opset], ir_version=8).SerializeToString()


def to_onnx(path: Path) -> bytes:
    try:
        with zipfile.ZipFile(path) as archive:
            names = archive.namelist()
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise InputError("it unpacks to more than the limit of 500 MB")
            root = names[0].partition("/")[0]
            if names[0].endswith(".npy"):
                raise InputError("this holds arrays, not a policy; a clip goes after --motion")
            if not any(name.startswith(f"{root}/code/") for name in names):
                raise InputError(
                    "this is a training checkpoint, not an exported policy; "
                    "export it to ONNX or TorchScript (most play scripts do)"
                )
            graph = _Graph(archive, root)
            graph.add(_Unpickler(archive, root).load())
            return graph.serialised()
    except InputError:
        raise
    except Exception as error:  # A damaged pickle can fail in any way at all.
        reason = f"{type(error).__name__}: {error}"
        raise InputError(f"not a readable TorchScript file ({reason}); {_EXPORT_INSTEAD}") from None
