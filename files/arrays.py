"""Reading NPZ files that others wrote."""

import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import IO

import numpy as np

from .errors import InputError
from .pickles import array_of, arrays_only, read_pickle

MAX_UNPACKED_BYTES = 1_000_000_000
_DAMAGED = (zipfile.BadZipFile, zlib.error, TokenError, SyntaxError)  # NumPy parses its header.


@contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except (*_DAMAGED, ValueError, EOFError, MemoryError, RuntimeError) as error:
        raise InputError(f"not a readable NPZ file ({str(error)[:200]})") from None


def array_names(path: Path) -> list[str]:
    """The names of all the arrays in a file."""
    with _opened(path) as archive:
        return [name.removesuffix(".npy") for name in archive.namelist()]


def read_arrays(
    path: Path, names: Collection[str], *, with_pickled: bool = False
) -> dict[str, np.ndarray]:
    """Those of the named arrays that the file has.

    NumPy pickles an array of Python objects, such as a list of names. Those are passed over, or
    `with_pickled` read as data by `read_pickle`, which runs nothing.
    """
    arrays = {}
    with _opened(path) as archive:
        members = [m for m in archive.infolist() if m.filename.removesuffix(".npy") in names]
        if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
            raise InputError("it unpacks to more than the limit of 1 GB")
        for member in members:
            name = member.filename.removesuffix(".npy")
            with archive.open(member) as file:
                if b"'|O'" not in file.peek(128)[:128]:  # pyright: ignore[reportAttributeAccessIssue]
                    arrays[name] = np.lib.format.read_array(file, allow_pickle=False)
                elif with_pickled:
                    arrays[name] = _pickled_array(file, name)
    return arrays


def _pickled_array(file: IO[bytes], name: str) -> np.ndarray:
    np.lib.format.read_magic(file)
    np.lib.format.read_array_header_1_0(file)
    try:
        return array_of(read_pickle(file.read(), arrays_only))
    except (TypeError, LookupError, AttributeError):
        raise ValueError(f"{name} holds neither numbers nor text") from None
