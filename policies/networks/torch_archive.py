"""The zip files of `torch.save` and `torch.jit.save`, read as data and without torch.

Under one top folder, `data.pkl` describes the objects and `data/<key>` holds each tensor's bytes.
TorchScript adds the source of every class under `code/`, and `constants.pkl`.
"""

import math
import zipfile
from collections.abc import Callable
from typing import Any

import numpy as np

from ...files.errors import InputError
from ...files.pickles import Instance, read_pickle

MAX_UNPACKED_BYTES = 500_000_000

_STORAGE_TYPES = {
    "torch.FloatStorage": "<f4",
    "torch.DoubleStorage": "<f8",
    "torch.HalfStorage": "<f2",
    "torch.LongStorage": "<i8",
    "torch.IntStorage": "<i4",
    "torch.BoolStorage": "?",
}


def is_tensor(value: Any) -> bool:
    """Whether a value from the archive's pickles describes a tensor."""
    return isinstance(value, Instance) and value.name.startswith("torch._utils._rebuild_")


class TorchArchive:
    """An open archive. A damaged one may raise any kind of exception."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        names = archive.namelist()
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError("it unpacks to more than the limit of 500 MB")
        if names and names[0].endswith(".npy"):
            raise InputError("this holds arrays, not a policy; a clip goes after --motion")
        roots = [name.removesuffix("/data.pkl") for name in names if name.endswith("/data.pkl")]
        if not roots:
            raise InputError(
                "this zip file is neither TorchScript nor an rsl_rl checkpoint; "
                "unpack it, or export the policy to ONNX"
            )
        self._root = roots[0]
        self.is_torchscript = any(name.startswith(f"{self._root}/code/") for name in names)
        self._members: dict[str, bytes] = {}

    def read(self, name: str) -> bytes:
        """The content of a file under the top folder."""
        if name not in self._members:
            self._members[name] = self._archive.read(f"{self._root}/{name}")
        return self._members[name]

    def load(self, name: str = "data", check_name: Callable[[str], None] = lambda _: None) -> Any:
        """The value of `<name>.pkl`, as `read_pickle` gives it."""
        return read_pickle(self.read(f"{name}.pkl"), check_name)

    def array(self, tensor: Instance, folder: str = "data") -> np.ndarray:
        """A tensor's values, read-only and not copied."""
        if tensor.name.endswith("_rebuild_parameter"):
            tensor = tensor.arguments[0]
        storage, offset, shape, strides, *_ = tensor.arguments
        _, kind, key, *_ = storage.arguments
        if kind.name not in _STORAGE_TYPES:
            raise InputError(f"it has weights in a {kind.name}; save them as 32-bit floats")
        dtype = np.dtype(_STORAGE_TYPES[kind.name])
        content = self.read(folder + "/" + key)
        if not all(isinstance(n, int) and 0 <= n < 2**40 for n in (offset, *shape, *strides)):
            raise ValueError("a tensor has an impossible shape")
        if len(shape) > 8 or math.prod(shape) * dtype.itemsize > MAX_UNPACKED_BYTES:
            raise ValueError("a tensor is too large")
        if 0 in shape:
            return np.zeros(shape, dtype)
        if offset + sum((n - 1) * step for n, step in zip(shape, strides, strict=True)) >= (
            len(content) // dtype.itemsize
        ):
            raise ValueError("a tensor is larger than its storage")
        strides_bytes = [step * dtype.itemsize for step in strides]
        return np.ndarray(shape, dtype, content, offset * dtype.itemsize, strides_bytes)
