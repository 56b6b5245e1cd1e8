"""Logs that are stored as arrays: NPZ, torch's `.pt`, pickles and Parquet. None runs any code."""

import zipfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from ...files.arrays import array_names, read_arrays
from ...files.documents import require_size
from ...files.errors import MISSHAPEN, InputError, requires_extra
from ...files.pickles import MAX_UNPACKED_BYTES, array_of, arrays_only, read_pickle
from .log import BLOCK_ROWS
from .table import Block, Table, table_of_arrays


def npz_table(path: Path) -> Table:
    """Opens an NPZ file."""
    return table_of_arrays(read_arrays(path, array_names(path), with_pickled=True))


def pickle_table(path: Path) -> Table:
    """Opens a pickled dict of arrays or lists."""
    require_size(path, MAX_UNPACKED_BYTES)
    arrays = {}
    for name, value in _items(read_pickle(path.read_bytes(), arrays_only)):
        with suppress(*MISSHAPEN):
            arrays[name] = array_of(value)
    return table_of_arrays(arrays)


def torch_table(path: Path) -> Table:
    """Opens a dict of tensors that `torch.save` wrote."""
    from ...policies.networks.torch_archive import TorchArchive, is_tensor

    def tensors_only(name: str) -> None:
        is_storage = name.startswith("torch.") and name.endswith("Storage")
        if not (is_storage or name.startswith("torch._utils._rebuild_")):
            arrays_only(name)

    arrays = {}
    try:
        with zipfile.ZipFile(path) as file:
            archive = TorchArchive(file)
            for name, value in _items(archive.load(check_name=tensors_only)):
                if is_tensor(value):
                    arrays[name] = archive.array(value)
                else:
                    with suppress(*MISSHAPEN):
                        arrays[name] = array_of(value)
    except (zipfile.BadZipFile, *MISSHAPEN):
        raise InputError("not a whole file of torch.save; it may have been cut short") from None
    return table_of_arrays(arrays)


def _items(value: Any) -> list[tuple[str, Any]]:
    if not isinstance(value, Mapping):
        raise InputError("it should hold a dict of arrays, with a row for each reading")
    return [(str(name), item) for name, item in value.items()]


def parquet_table(path: Path) -> Table:
    """Opens a Parquet file. Its columns may hold numbers, or lists of them."""
    with requires_extra("logs", "a Parquet log"):
        import pyarrow
        from pyarrow import parquet

    def numbers(column: Any) -> np.ndarray:
        if pyarrow.types.is_timestamp(column.type):
            column = column.cast(pyarrow.timestamp("ns", column.type.tz)).cast(pyarrow.int64())
        values = column.flatten() if pyarrow.types.is_nested(column.type) else column
        return np.asarray(values.to_numpy(zero_copy_only=False), float).reshape(len(column), -1)

    def blocks(names: Collection[str]) -> Iterator[Block]:
        try:
            for batch in file.iter_batches(BLOCK_ROWS, columns=list(names)):
                block = {name: numbers(batch[name]) for name in names}
                if any(block[name].shape[1] != widths[name] for name in names):
                    raise ValueError("its lists differ in length")
                yield block
        except (pyarrow.ArrowException, ValueError) as error:
            raise InputError(f"not a readable Parquet log ({str(error)[:100]})") from None

    widths = {}
    try:
        file = parquet.ParquetFile(path, pre_buffer=False, buffer_size=1 << 20)
        first = next(file.iter_batches(1))
    except (pyarrow.ArrowException, StopIteration):
        raise InputError("not a whole Parquet file with rows; it may have been cut short") from None
    for name in first.schema.names:
        with suppress(*MISSHAPEN):
            widths[name] = numbers(first[name]).shape[1]
    return Table(widths, blocks)
