"""A network on ONNX Runtime, with its recurrent state kept outside the session."""

import math
import re
import zipfile
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from ...files.errors import InputError, error_context, unknown_name

_TYPES = {"tensor(float)": np.float32, "tensor(double)": np.float64, "tensor(float16)": np.float16}
_STATE_AFFIX = re.compile(r"^(input_|output_|next[_,]|in_|out_)|(_in|_out|_input|_output|_next)$")
_UNREADABLE = "not a readable ONNX file; it may be truncated, so export or download it again"


def _check_is_a_network(path: Path) -> None:
    with path.open("rb") as file:
        start = file.read(40)
    if start.startswith(b"version https://git-lfs"):
        raise InputError("this is a Git LFS pointer, not the weights; run `git lfs pull`")
    if start.startswith(b"\x80"):
        raise InputError("this is a pickled training checkpoint; export the policy to ONNX")
    if start.startswith(b"PK") and not zipfile.is_zipfile(path):
        raise InputError("this TorchScript file is truncated; export or download it again")


def sidecar_files(path: Path) -> list[Path]:
    """The files in which an ONNX graph keeps its weights, such as `policy.onnx.data`."""
    with error_context(path):
        _check_is_a_network(path)
        if zipfile.is_zipfile(path) or b"location" not in (content := path.read_bytes()):
            return []
        import onnx
        from google.protobuf.message import DecodeError

        try:
            graph = onnx.load_from_string(content).graph
        except DecodeError:
            raise InputError(_UNREADABLE) from None
        tensors = [*graph.initializer, *(a.t for node in graph.node for a in node.attribute)]
        entries = [entry for tensor in tensors for entry in tensor.external_data]
        files = sorted({path.parent / entry.value for entry in entries if entry.key == "location"})
        for file in files:
            if ".." in file.parts[len(path.parent.parts) :] or not file.is_relative_to(path.parent):
                raise InputError(f"its weights must lie in its own folder, not at {file}")
            if not file.is_file():
                raise InputError(f"its weights are in {file.name}, which is missing; copy it too")
        return files


def open_session(path: Path) -> onnxruntime.InferenceSession:
    with error_context(path):
        status = path.stat()
        return _session(path, status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=48)
def _session(path: Path, _modified_ns: int, _size: int) -> onnxruntime.InferenceSession:
    _check_is_a_network(path)
    graph: Path | bytes = path
    if zipfile.is_zipfile(path):
        from .torchscript import to_onnx

        graph = to_onnx(path)
    options = onnxruntime.SessionOptions()
    # One thread: runs are spread over processes, and the bits must not depend on the core count.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    try:
        return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no base class of their own.
        if "rotobuf" in str(error):
            raise InputError(_UNREADABLE) from None
        raise InputError(f"ONNX Runtime cannot load it: {str(error).splitlines()[0]}") from None


def _shape(tensor: Any) -> tuple[int, ...]:
    return tuple(size if isinstance(size, int) and size > 0 else 1 for size in tensor.shape)


class Network:
    """Takes the first input and the `named` ones. Any other input must be recurrent state."""

    def __init__(
        self,
        path: Path,
        named: Sequence[str] = (),
        recurrent: Mapping[str, str] | None = None,
        output: str | None = None,
        flags_start: bool = True,
    ) -> None:
        self.path = path
        self._session = session = open_session(path)
        inputs = {tensor.name: tensor for tensor in session.get_inputs()}
        outputs = {tensor.name: tensor for tensor in session.get_outputs()}
        with error_context(path.name):
            feeds = self._pair_state(list(inputs), list(outputs), named, recurrent or {})
            self._flags_start = "is_init" in inputs
            fed = [name for name in inputs if name not in {*feeds, *named, "is_init"}]
            if len(fed) != 1:
                raise InputError(
                    f"nothing feeds its input {fed[-1]!r}; list it under inputs or recurrent"
                    if fed
                    else "every input is named, so none is left for the observation"
                )
            for name in (*fed, *named, *feeds):
                if inputs[name].type not in _TYPES:
                    raise InputError(f"its input {name!r} is a {inputs[name].type}, not floats")
            results = [name for name in outputs if name not in feeds.values()]
            if output is not None:
                if output not in results:
                    raise unknown_name("output", output, results)
                results = [output]
            if not results:
                raise InputError("it has no output besides its state")

        def zeros(name: str) -> np.ndarray:
            return np.zeros(_shape(inputs[name]), _TYPES[inputs[name].type])

        self._feed = {name: zeros(name) for name in (*fed, *named)}
        self._buffers = [buffer.reshape(-1) for buffer in self._feed.values()]
        self._initial_state = {name: zeros(name) for name in feeds}
        if self._flags_start:
            self._initial_state["is_init"] = np.full(_shape(inputs["is_init"]), flags_start)
        self._state_inputs = list(feeds)
        self._outputs = [results[0], *feeds.values()]
        self.input_widths = [buffer.size for buffer in self._buffers]
        self.output_width = math.prod(_shape(outputs[results[0]]))
        self.reset()

    @staticmethod
    def _pair_state(
        inputs: list[str], outputs: list[str], named: Sequence[str], given: Mapping[str, str]
    ) -> dict[str, str]:
        for names, known in (([*named, *given], inputs), (given.values(), outputs)):
            for name in names:
                if name not in known:
                    raise unknown_name("tensor", name, known)
        by_stem = {_STATE_AFFIX.sub("", name): name for name in outputs}
        stems = {name: _STATE_AFFIX.sub("", name) for name in inputs[1:] if name not in named}
        return {name: by_stem[stem] for name, stem in stems.items() if stem in by_stem} | dict(
            given
        )

    def reset(self) -> None:
        self.state = self._initial_state
        """Replaced on each call and never changed in place, so a snapshot can share it."""

    def __call__(self, *inputs: np.ndarray) -> np.ndarray:
        for buffer, values in zip(self._buffers, inputs, strict=True):
            buffer[:] = values
        result, *state = self._session.run(self._outputs, self._feed | self.state)
        if self.state:
            self.state = dict(zip(self._state_inputs, map(np.asarray, state), strict=True))
            if self._flags_start:
                self.state["is_init"] = np.zeros_like(self._initial_state["is_init"])
        return np.asarray(result, dtype=float).reshape(-1)
