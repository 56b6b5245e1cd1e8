"""Reading NPZ files that others wrote."""

import zipfile
import zlib
from collections.abc import Collection
from pathlib import Path
from tokenize import TokenError

import numpy as np

from .errors import InputError

MAX_UNPACKED_BYTES = 1_000_000_000


def read_arrays(path: Path, names: Collection[str]) -> dict[str, np.ndarray]:
    """Those of the named arrays that the file has. Pickled ones are passed over, never opened."""
    arrays = {}
    try:
        with zipfile.ZipFile(path) as archive:
            members = [m for m in archive.infolist() if m.filename.removesuffix(".npy") in names]
            if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
                raise InputError("it unpacks to more than the limit of 1 GB")
            for member in members:
                with archive.open(member) as file:
                    if b"'|O'" not in file.peek(128)[:128]:  # pyright: ignore[reportAttributeAccessIssue]
                        arrays[member.filename.removesuffix(".npy")] = np.lib.format.read_array(
                            file, allow_pickle=False
                        )
    except (
        zipfile.BadZipFile,
        zlib.error,
        ValueError,
        EOFError,
        MemoryError,
        RuntimeError,
        TokenError,
        SyntaxError,
    ) as error:
        raise InputError(f"not a readable NPZ file ({error})") from None
    return arrays
