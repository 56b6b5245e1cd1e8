"""The folder that a command writes its results to, which only one command may hold at a time."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock

from .errors import InputError


@contextmanager
def locked_folder(path: Path) -> Iterator[Path]:
    """Makes a folder and keeps other commands out of it. A new one that stays empty is removed."""
    try:
        is_new = not path.exists()
        path.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(path / ".lock", timeout=0).acquire()
    except filelock.Timeout:
        raise InputError(f"another command is writing to {path}; choose another --out") from None
    except OSError as error:
        raise InputError(
            f"cannot write to {path}: {error.strerror}; choose another --out"
        ) from None
    try:
        with lock:
            yield path
    except BaseException:
        if is_new:
            with suppress(OSError):
                (path / ".lock").unlink(missing_ok=True)
                path.rmdir()
        raise
