"""Opens a network file of any kind that Surefoot reads as an ONNX Runtime session."""

import math
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnxruntime
from onnxruntime.capi import onnxruntime_pybind11_state as runtime_errors  # pyright: ignore

from ...files.errors import InputError, error_context
from ...files.paths import require_utf8
from .checkpoint import agent_config_of, checkpoint_to_onnx
from .graph import Shape, ShapeError
from .randomness import may_draw_random_numbers, random_outputs, randomness_error
from .torch_archive import TorchArchive
from .torchscript import torchscript_to_onnx

MAX_BYTES = 2**31  # Protobuf's own limit.
_UNREADABLE = "not a readable ONNX file; it may be truncated, so export or download it again"
_EXTERNAL_DATA = b"\n\x08location\x12"  # That key of a tensor's external_data, in protobuf.
_TYPES = {"tensor(float)": np.float32, "tensor(double)": np.float64, "tensor(float16)": np.float16}

onnxruntime.disable_telemetry_events()  # For a program that imported it before Surefoot.


class OpenedNetwork(NamedTuple):
    """A session, and what was found while opening it."""

    session: onnxruntime.InferenceSession
    fixed_batch: int | None
    """The number of rows that the file was exported for, if it is more than one."""
    random_outputs: dict[str, str]
    """The outputs that depend on random numbers, each with the operator that draws them."""


def _check_is_a_network(path: Path) -> None:
    if path.stat().st_size > MAX_BYTES:
        raise InputError("larger than the limit of 2 GB for a network")
    with path.open("rb") as file:
        start = file.read(40)
    if start.startswith(b"version https://git-lfs"):
        raise InputError("this is a Git LFS pointer, not the weights; run `git lfs pull`")
    if start.startswith(b"\x80"):
        raise InputError(
            "this is a plain pickle, or a checkpoint from before torch 1.6; "
            "export the policy to ONNX or TorchScript"
        )
    if (start.startswith(b"PK") and not zipfile.is_zipfile(path)) or not start:
        raise InputError(
            "this file is truncated; wait until it is written, or export or download it again"
        )


def is_checkpoint(path: Path) -> bool:
    """Whether a file was written by `torch.save`, as a training checkpoint is, and is no export."""
    try:
        with zipfile.ZipFile(path) as archive:
            return not TorchArchive(archive).is_torchscript
    except (InputError, OSError, ValueError, zipfile.BadZipFile, NotImplementedError):
        return False


def sidecar_files(path: Path) -> list[Path]:
    """The files that a network needs beside it: `policy.onnx.data`, or `params/agent.yaml`."""
    with error_context(path):
        _check_is_a_network(path)
        if zipfile.is_zipfile(path):
            config = agent_config_of(path)
            return [config] if config and is_checkpoint(path) else []
        if _EXTERNAL_DATA not in (content := path.read_bytes()):
            return []
        graph = _parsed(content).graph
        tensors = [*graph.initializer, *(a.t for node in graph.node for a in node.attribute)]
        entries = [entry for tensor in tensors for entry in tensor.external_data]
        files = sorted({path.parent / entry.value for entry in entries if entry.key == "location"})
        for file in files:
            if ".." in file.parts[len(path.parent.parts) :] or not file.is_relative_to(path.parent):
                raise InputError(f"its weights must lie in its own folder, not at {file}")
            if not file.is_file():
                raise InputError(f"its weights are in {file.name}, which is missing; copy it too")
        return files


def _parsed(content: bytes) -> Any:
    import onnx  # It is slow to import, and most runs never need it.
    from google.protobuf.message import DecodeError

    try:
        return onnx.load_from_string(content)
    except DecodeError:
        raise InputError(_UNREADABLE) from None


def _translated(path: Path, shapes: list[Shape] | None = None) -> bytes:
    with translation_errors(), zipfile.ZipFile(path) as file:
        archive = TorchArchive(file)
        if not archive.is_torchscript:
            return checkpoint_to_onnx(archive, agent_config_of(path))
        try:
            return torchscript_to_onnx(archive, shapes)
        except InputError as error:
            raise InputError(f"{error}; export the policy to ONNX instead") from None


@contextmanager
def translation_errors() -> Iterator[None]:
    """Turns whatever goes wrong while a torch file is translated into an `InputError`."""
    try:
        yield
    except InputError:
        raise
    except ShapeError as error:
        raise InputError(f"its layers do not fit each other: {error}") from None
    except Exception as error:  # A damaged archive can hold any structure at all.
        reason = f"{type(error).__name__}: {str(error)[:200]}"
        raise InputError(
            f"not a readable TorchScript file or checkpoint ({reason}); "
            "save or download it again, or export the policy to ONNX"
        ) from None


def onnx_model(path: Path, shapes: list[Shape] | None = None) -> Any:
    """A network file of any kind as an `onnx.ModelProto`, with all its weights inside.

    TorchScript does not state the `shapes` of its inputs, so they help where they are known.
    """
    import onnx

    has_sidecars = bool(sidecar_files(path))
    with error_context(path):
        if zipfile.is_zipfile(path):
            return _parsed(_translated(path, shapes))
        model = _parsed(path.read_bytes())
        if has_sidecars:
            onnx.load_external_data_for_model(model, str(path.parent))
        return model


def open_network(path: Path) -> OpenedNetwork:
    """Opens an ONNX file, a TorchScript export or an rsl_rl checkpoint. Sessions are shared."""
    with error_context(path):
        files = [path, agent_config_of(path) if path.suffix.lower() != ".onnx" else None]
        statuses = [file.stat() for file in files if file]
        return _open(path.absolute(), tuple((s.st_mtime_ns, s.st_size) for s in statuses))


def open_session(path: Path) -> onnxruntime.InferenceSession:
    """The session of `open_network`."""
    return open_network(path).session


@lru_cache(maxsize=48)
def _open(path: Path, _versions: object) -> OpenedNetwork:
    _check_is_a_network(path)
    is_torch = zipfile.is_zipfile(path)
    content = _translated(path) if is_torch else path.read_bytes()
    session = new_session(content if is_torch else path)
    random = random_outputs(_parsed(content)) if may_draw_random_numbers(content) else {}
    if random and len(random) == len(session.get_outputs()):
        raise randomness_error(*next(iter(random.items())))
    if not (rows := batch_size(session)):
        return OpenedNetwork(session, None, random)
    return OpenedNetwork(_for_one_row(path, rows) or session, rows, random)


def new_session(model: Path | bytes) -> onnxruntime.InferenceSession:
    """A session of an ONNX model that gives the same bits on any number of cores."""
    if isinstance(model, Path):
        require_utf8(model)
    options = onnxruntime.SessionOptions()
    # One thread: runs are spread over processes, and the bits must not depend on the core count.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    try:
        return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no base class of their own.
        # Parsing refuses a truncated file as that.
        graph = _parsed(model.read_bytes() if isinstance(model, Path) else model).graph
        reason = str(error).partition("\n")[0][:500]
        lacks_kernel = isinstance(
            error, runtime_errors.NotImplemented | runtime_errors.InvalidGraph
        )
        if lacks_kernel and (precision := _unusual_precision(graph)):
            raise InputError(
                f"its weights are {precision}, for which ONNX Runtime lacks an operator; export "
                f"them as 32-bit, as with model.float() ({reason})"
            ) from None
        raise InputError(f"ONNX Runtime cannot load it: {reason}") from None


def _unusual_precision(graph: Any) -> str | None:
    from onnx import TensorProto

    names = {TensorProto.DOUBLE: "64-bit", TensorProto.FLOAT16: "16-bit"}
    names[TensorProto.BFLOAT16] = "16-bit (bfloat16)"
    largest = max(graph.initializer, key=lambda tensor: math.prod(tensor.dims), default=None)
    return largest and names.get(largest.data_type)


def shape_of(tensor: Any) -> list[int]:
    """The shape of a session's input or output. An axis of any size gets the size 1."""
    return [size if isinstance(size, int) and size > 0 else 1 for size in tensor.shape]


def open_axis(tensor: Any) -> int | None:
    """The last axis, besides that of the batch, whose size the file leaves open."""
    sizes = tensor.shape
    axes = range(1, len(sizes)) if len(sizes) > 1 else range(len(sizes))
    return max((i for i in axes if not (isinstance(sizes[i], int) and sizes[i] > 0)), default=None)


def zeros_for(tensor: Any, width: int = 1) -> np.ndarray:
    """An array for one of a session's inputs. An open axis is sized for `width` values in a row."""
    if tensor.type not in _TYPES:
        raise InputError(f"its input {tensor.name!r} is a {tensor.type}, not floats")
    shape = shape_of(tensor)
    if (axis := open_axis(tensor)) is not None:
        shape[axis] = max(width // math.prod(shape[1:]), 1)
    elif not shape and width > 1:  # The file states no shape at all.
        shape = [1, width]
    return np.zeros(shape, _TYPES[tensor.type])


def batch_size(session: onnxruntime.InferenceSession) -> int | None:
    """The fixed number of rows, above one, that a session's first input and output both have."""
    shapes = [tensor.shape for tensor in (*session.get_inputs()[:1], *session.get_outputs()[:1])]
    if len(shapes) < 2 or min(map(len, shapes)) < 2 or shapes[0][0] != shapes[1][0]:
        return None
    return rows if isinstance(rows := shapes[0][0], int) and rows > 1 else None


def _for_one_row(path: Path, rows: int) -> onnxruntime.InferenceSession | None:
    """The same model with a batch of one, unless the batch's size is built into its nodes."""
    model = onnx_model(path)
    del model.graph.value_info[:]
    weights = {tensor.name for tensor in model.graph.initializer}
    for tensor in (*model.graph.input, *model.graph.output):
        axes = [axis for axis in tensor.type.tensor_type.shape.dim[:2] if axis.dim_value == rows]
        if axes and tensor.name not in weights:
            axes[0].dim_value = 1
    try:
        session = new_session(model.SerializeToString())
        feed = {t.name: zeros_for(t) for t in session.get_inputs() if t.name != "is_init"}
        results = session.run(None, feed)
    except Exception:  # Whatever went wrong, the whole batch still runs.
        return None
    return session if np.shape(results[0])[0] == 1 else None  # pyright: ignore
