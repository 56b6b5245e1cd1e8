"""Catching each call of a network, in torch or ONNX Runtime, and saving that network."""

from __future__ import annotations

import copy
import os
import warnings
from pathlib import Path
from typing import Any, Callable, NamedTuple

import numpy as np


class Call(NamedTuple):
    """One call that is about to be made."""

    key: str
    """Tells one network from another."""
    inputs: list[np.ndarray]
    run: Callable[[], list[np.ndarray]]
    save: Callable[[Path], str]
    """Returns the network's file, which it writes into this folder if there is none."""
    file_names: tuple[list[str], list[str]] | None = None
    """The names that the file has for the inputs and the outputs, if the script gave them."""


OnCall = Callable[[Call], "list[np.ndarray]"]
"""Is told of a call, and returns what the script gets as its outputs."""


def tap_onnx_runtime(onnxruntime: Any, on_call: OnCall) -> None:
    """Passes every `InferenceSession.run` through `on_call`."""
    session_class = onnxruntime.InferenceSession
    real_init, real_run = session_class.__init__, session_class.run

    def init(session: Any, model: Any, *arguments: Any, **keywords: Any) -> None:
        options = onnxruntime.SessionOptions()  # A pool of threads would not survive a fork.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        real_init(session, model, options, providers=["CPUExecutionProvider"])
        session.model_source = model if isinstance(model, bytes) else str(Path(model).absolute())

    def run(session: Any, output_names: Any, input_feed: Any, run_options: Any = None) -> list[Any]:
        key = f"network_{id(session)}"

        def save(folder: Path) -> str:
            if isinstance(session.model_source, str):
                return session.model_source
            (folder / f"{key}.onnx").write_bytes(session.model_source)
            return str(folder / f"{key}.onnx")

        inputs = [tensor.name for tensor in session.get_inputs()]
        outputs = [tensor.name for tensor in session.get_outputs()]
        values = [np.array(input_feed[name]) for name in inputs]
        call = Call(
            key, values, lambda: real_run(session, None, input_feed), save, (inputs, outputs)
        )
        results = dict(zip(outputs, on_call(call)))
        return [results[name] for name in output_names or outputs]

    session_class.__init__, session_class.run = init, run


class TorchTap:
    """Passes the outermost call of every module or TorchScript method through `on_call`."""

    def __init__(self, torch: Any, on_call: OnCall) -> None:
        self._torch, self._on_call, self._is_inside = torch, on_call, False
        self._files: dict[int, str] = {}
        self._templates: dict[str, Any] = {}
        torch.set_num_threads(1)
        self._call_module = torch.nn.Module.__call__
        self._call_method = torch._C.ScriptMethod.__call__
        torch.nn.Module.__call__ = lambda module, *a, **k: self._module_called(module, a, k)
        torch._C.ScriptMethod.__call__ = lambda method, *a, **k: self._method_called(method, a, k)
        self._load_on_the_cpu()

    def _load_on_the_cpu(self) -> None:
        torch = self._torch
        load_script, load = torch.jit.load, torch.load

        def load_script_on_cpu(file: Any, map_location: Any = None, *a: Any, **k: Any) -> Any:
            module = load_script(file, "cpu", *a, **k)
            if isinstance(file, (str, os.PathLike)):
                self._files[id(module)] = str(Path(file).absolute())
            return module

        torch.jit.load = load_script_on_cpu
        torch.load = lambda file, map_location=None, *a, **k: load(file, "cpu", *a, **k)

    def _module_called(self, module: Any, arguments: Any, keywords: Any) -> Any:
        if self._is_inside:
            return self._call_module(module, *arguments, **keywords)
        return self._called(f"network_{id(module)}", lambda: module, "", arguments, keywords)

    def _method_called(self, method: Any, arguments: Any, keywords: Any) -> Any:
        if self._is_inside:
            return self._call_method(method, *arguments, **keywords)
        key = f"network_{abs(hash(method.owner._type().qualified_name()))}_{method.name}"
        wrap = self._torch.jit._recursive.wrap_cpp_module
        return self._called(key, lambda: wrap(method.owner), method.name, arguments, keywords)

    def _tensors_in(self, tree: Any) -> list[Any]:
        leaves = self._torch.utils._pytree.tree_flatten(tree)[0]
        return [leaf for leaf in leaves if isinstance(leaf, self._torch.Tensor)]

    def _with_tensors(self, tree: Any, tensors: Any) -> Any:
        pytree, rest = self._torch.utils._pytree, iter(tensors)
        return pytree.tree_map(lambda x: next(rest) if self._torch.is_tensor(x) else x, tree)

    def _inside(self, function: Callable[[], Any]) -> Any:
        self._is_inside = True
        try:
            return function()
        finally:
            self._is_inside = False

    def _called(self, key: str, get: Any, method: str, arguments: Any, keywords: Any) -> Any:
        def apply(module: Any, tensors: Any) -> Any:
            given, named = self._with_tensors((arguments, keywords), tensors)
            return (getattr(module, method) if method else module)(*given, **named)

        inputs = self._tensors_in((arguments, keywords))
        if key not in self._templates:  # On a copy, since the call may change its memory.
            self._templates[key] = self._inside(lambda: apply(_copy_of(get()), inputs))
        template = self._templates[key]
        results = self._tensors_in(template)
        if not (inputs and results) or results[0] is inputs[0]:
            # Such as a module that returns a distribution. The networks are inside it.
            call = self._call_method if method else self._call_module
            return call(getattr(get(), method) if method else get(), *arguments, **keywords)

        def run() -> list[np.ndarray]:
            return _arrays(self._tensors_in(self._inside(lambda: apply(get(), inputs))))

        def save(folder: Path) -> str:
            if len(inputs) == len(arguments) and id(get()) in self._files:
                return self._files[id(get())]
            path = folder / f"{key}.pt"
            self._inside(lambda: self._trace(_copy_of(get()), apply, inputs, path))
            return str(path)

        outputs = self._on_call(Call(key, _arrays(inputs), run, save))
        return self._with_tensors(template, map(self._torch.from_numpy, outputs))

    def _trace(self, module: Any, apply: Any, inputs: list[Any], path: Path) -> None:
        tensors_in = self._tensors_in

        class Exported(self._torch.nn.Module):
            def __init__(self) -> None:
                super().__init__()
                self.network = module

            def forward(self, *tensors: Any) -> Any:
                return tuple(tensors_in(apply(self.network, tensors)))

        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            examples = tuple(tensor.detach() for tensor in inputs)
            self._torch.jit.trace(Exported(), examples, check_trace=False).save(str(path))


def _copy_of(module: Any) -> Any:
    try:
        return copy.deepcopy(module)
    except RuntimeError:  # It holds the result of an earlier call, which torch will not copy.
        return module


def _arrays(tensors: list[Any]) -> list[np.ndarray]:
    return [tensor.detach().cpu().numpy().copy() for tensor in tensors]
