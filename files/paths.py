"""Safe file names, and the cache folder."""

import itertools
import os
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path, PureWindowsPath
from typing import Annotated

import platformdirs
from pydantic import AfterValidator

from .errors import InputError, printable
from .hashes import digest_of


def stays_inside(name: str) -> bool:
    """Whether a relative path stays inside its folder, on every system."""
    path = PureWindowsPath(name)  # Splits at both kinds of slash, and knows drives.
    return bool(path.parts) and not (path.anchor or ".." in path.parts or "\0" in name)


def _inner(name: str) -> str:
    if not stays_inside(name):
        raise ValueError("should be a path that stays inside its folder")
    return name


InnerPath = Annotated[str, AfterValidator(_inner)]


def require_utf8(path: Path | str) -> None:
    """Refuses a path with undecodable bytes, which neither JSON nor compiled libraries take."""
    if printable(str(path)) != str(path):
        raise InputError(f"the name {printable(str(path))} is not UTF-8; rename it")


def cache_folder() -> Path:
    """Returns the user's cache folder, which `SUREFOOT_CACHE` overrides."""
    return Path(os.environ.get("SUREFOOT_CACHE") or platformdirs.user_cache_path("surefoot"))


@lru_cache(maxsize=65_536)
def file_stem(text: str) -> str:
    """Returns a file name for any text. Different texts get different names, even ignoring case."""
    plain = re.sub(r"[^a-z0-9_-]+", "_", text.lower()).strip("_-")[:60]
    return plain if plain == text else f"{plain}_{digest_of(text)[:6]}"


def numbered(path: Path) -> Iterator[Path]:
    """Yields `path`, and then the same with the numbers from 2 on."""
    yield path
    yield from (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))


def unused_path(path: Path) -> Path:
    """Returns `path`, or the same with the first number that is free."""
    return next(option for option in numbered(path) if not option.exists())
