"""The files that an adapter uses beside its own: modules, weights and whatever else it reads."""

import os
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import CodeType
from typing import Any

from ..files.hashes import sha256_of
from ..files.paths import cache_folder
from ..files.user_files import UserFiles
from .adapter import LoadedAdapter
from .policy import LoadedPolicy

MAX_COPIED_BYTES = 200_000_000
"""Larger files beside an adapter are hashed, but not copied into the result folder."""
_WEIGHTS_SUFFIXES = (".onnx", ".pt", ".pth", ".jit", ".ckpt", ".safetensors", ".tflite", ".engine")
"""Of the files that compiled code opens. Any other file that an adapter names may be its output."""
_SYSTEM_FOLDERS = ("/proc", "/sys", "/dev", "/etc", "/usr/lib", "/usr/share")


class OpenedFiles:
    """The files that Python opens in this process from now on."""

    def __init__(self) -> None:
        self.read: set[Path] = set()
        self.written: set[Path] = set()
        sys.addaudithook(self._note)

    def _note(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and isinstance(name := arguments[0], str | bytes | os.PathLike):
            writes = arguments[2] & (os.O_WRONLY | os.O_RDWR)
            (self.written if writes else self.read).add(_normal(Path(os.fsdecode(name))))


def _normal(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))


@cache
def _foreign_folders() -> list[str | Path]:
    """Those of Python, installed packages, Surefoot and the system."""
    ours = Path(__file__).parents[1]
    packages = [ours / name.split(".")[1] for name in sys.modules if name.startswith("surefoot.")]
    libraries = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    return [*libraries, *set(packages), *_SYSTEM_FOLDERS, cache_folder()]


def _is_users(path: Path) -> bool:
    is_generated = path.parent.suffix in (".dist-info", ".egg-info") or path.suffix == ".pyc"
    return not is_generated and not any(map(path.is_relative_to, _foreign_folders()))


def _constants(code: CodeType) -> Iterator[Any]:
    for constant in code.co_consts:
        yield from _constants(constant) if isinstance(constant, CodeType) else [constant]


def _named_weights(values: Iterable[Any], folder: Path) -> Iterator[Path]:
    """The weights that some values name, from the working folder or from `folder`."""
    for value in values:
        if isinstance(value, str | Path) and str(value).lower().endswith(_WEIGHTS_SUFFIXES):
            paths = (_normal(start / value) for start in (Path(), folder))
            yield from filter(os.path.isfile, paths)


def _used_files(adapter: object, opened: OpenedFiles) -> set[Path]:
    """The adapter's modules, the files that it read, and the weights that it names."""
    package = type(adapter).__module__.partition(".")[0]
    found = set(filter(_is_users, opened.read))
    for name, module in list(sys.modules.items()):
        if not isinstance(file := getattr(module, "__dict__", {}).get("__file__"), str):
            continue
        path = _normal(Path(file))
        if name.partition(".")[0] == package or _is_users(path):
            values = [*vars(module).values(), *getattr(adapter, "__dict__", {}).values()]
            with suppress(OSError, SyntaxError, ValueError):  # It may be compiled code.
                values += _constants(compile(path.read_bytes(), path, "exec"))
            found |= {path, *_named_weights(values, path.parent)}
    return set(filter(os.path.isfile, found - opened.written))


def companions_of(
    policy: LoadedPolicy, user_files: UserFiles | None, opened: OpenedFiles
) -> tuple[dict[str, str], UserFiles | None]:
    """For an adapter that was loaded in a fresh process, returns the hash of each file it used.

    If some lie in its folder, it also returns its `user_files` files with those added.
    """
    assert isinstance(policy.controller, LoadedAdapter)
    used = _used_files(policy.controller.adapter, opened)
    folder = Path(user_files.folder) if user_files else Path.cwd()
    hashes, beside = {}, dict(user_files.hashes) if user_files else {}
    for path in sorted(used):
        inside = path.is_relative_to(folder)
        # No part of the maker's folders is stored.
        name = path.relative_to(folder).as_posix() if inside else f"elsewhere/{path.name}"
        while name in hashes:
            name = f"elsewhere/{name}"
        hashes[name] = sha256_of(path)
        is_hidden = any(part.startswith(".") for part in name.split("/"))  # Such as `.env`.
        if inside and not is_hidden and path.stat().st_size <= MAX_COPIED_BYTES:
            beside[name] = hashes[name]
    more = (
        user_files.model_copy(update={"hashes": beside})
        if user_files and beside != user_files.hashes
        else None
    )
    return hashes, more
