"""Writing files and folders so that no reader ever sees half of one."""

import errno
import json
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .errors import DISK_FULL, InputError, error_context


@contextmanager
def _scratch_for(path: Path) -> Iterator[Path]:
    """Yields an unused path beside `path`. An error in writing to it names `path` instead."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex[:12]}{path.suffix[:16]}")
    try:
        yield scratch
    except OSError as error:
        if error.errno in (*DISK_FULL, errno.EFBIG) or error.filename in (scratch, str(scratch)):
            raise OSError(error.errno, error.strerror, str(path)) from None
        raise


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """Yields a scratch path that becomes `path` once the block has succeeded."""
    with _scratch_for(path) as scratch:
        try:
            yield scratch
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)


def is_taken(path: Path) -> bool:
    """Whether a path holds anything but an empty folder."""
    return path.exists() and (not path.is_dir() or any(path.iterdir()))


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """Yields a scratch folder that becomes `path`, which must hold nothing yet."""
    with error_context(path):
        if is_taken(path):
            raise InputError("it exists already; choose another --output")
    path = path.absolute()
    with _scratch_for(path) as scratch:
        try:
            scratch.mkdir()
            yield scratch
            if path.exists():
                path.rmdir()
            scratch.rename(path)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def write_bytes(path: Path, content: bytes) -> None:
    """Writes a whole file or nothing, and makes its folder."""
    with atomic_file(path) as scratch:
        scratch.write_bytes(content)


def write_text(path: Path, text: str) -> None:
    """Writes a whole UTF-8 file or nothing, and makes its folder."""
    write_bytes(path, text.encode(errors="backslashreplace"))


def write_json(path: Path, value: Any, indent: int | None = 1) -> None:
    """Writes a whole JSON file or nothing. NaN is refused, since JSON has none."""
    write_text(path, json.dumps(value, indent=indent, allow_nan=False) + "\n")
