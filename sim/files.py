"""Files known by their hashes, and written so that nobody sees half of one."""

import hashlib
import itertools
import json
import os
import re
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any

import platformdirs
from pydantic import AfterValidator

from .documents import Schema, naming
from .errors import InputError, UnavailableError


def stays_inside(name: str) -> bool:
    path = PureWindowsPath(name)  # Splits at both kinds of slash, and knows drives.
    return bool(path.parts) and not (path.anchor or ".." in path.parts or "\0" in name)


def _inner(name: str) -> str:
    if not stays_inside(name):
        raise ValueError("should be a path that stays inside its folder")
    return name


InnerPath = Annotated[str, AfterValidator(_inner)]


def cache_folder() -> Path:
    return Path(os.environ.get("SUREFOOT_CACHE") or platformdirs.user_cache_path("surefoot"))


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest_of(value: Any) -> str:
    """A short fingerprint of JSON data."""
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]


@lru_cache(maxsize=65_536)
def file_stem(text: str) -> str:
    """A file name for any text. Different texts get different names, even ignoring case."""
    plain = re.sub(r"[^a-z0-9_-]+", "_", text.lower()).strip("_-")[:60]
    return plain if plain == text else f"{plain}_{digest_of(text)[:6]}"


def unused_path(path: Path) -> Path:
    """`path`, or the same with the first number that is free."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
    return next(option for option in itertools.chain([path], numbered) if not option.exists())


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` once the block has succeeded."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex[:8]}.{path.name}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Yield a scratch folder that becomes `path`, which must hold nothing yet."""
    with naming(path):
        if path.exists() and (path.is_file() or any(path.iterdir())):
            raise InputError("it exists already; choose another --output")
        path = path.absolute()
        (scratch := path.with_name(f".{uuid.uuid4().hex[:8]}.{path.name}")).mkdir(parents=True)
    try:
        yield scratch
        if path.exists():
            path.rmdir()
        scratch.rename(path)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def write_json(path: Path, value: Any, indent: int | None = 1) -> None:
    write_text(path, json.dumps(value, indent=indent, allow_nan=False) + "\n")


class OwnFiles(Schema):
    """A user's files as they were when loaded, so that a run can find the same bytes again."""

    folder: str
    hashes: dict[InnerPath, str]

    @staticmethod
    def of(paths: Iterable[Path]) -> "OwnFiles":
        absolute = [Path(os.path.normpath(path.absolute())) for path in paths]
        folder = Path(os.path.commonpath([path.parent for path in absolute]))
        hashes = {path.relative_to(folder).as_posix(): sha256_of(path) for path in absolute}
        return OwnFiles(folder=str(folder), hashes=hashes)

    def name_of(self, path: Path) -> str:
        return Path(os.path.relpath(path.absolute(), self.folder)).as_posix()

    def locate(self, store: Path | None) -> Path:
        """The folder that holds these very files: the copy in `store`, else the original."""
        kept = [store / digest_of(self.hashes)] if store else []
        changed = ""
        for folder in [*kept, Path(self.folder)]:
            for name, expected in self.hashes.items():
                if not (folder / name).is_file() or sha256_of(folder / name) != expected:
                    changed = name
                    break
            else:
                return folder
        raise UnavailableError(
            f"{Path(self.folder) / changed} is missing or has changed since it was used "
            f"(sha256 {self.hashes[changed][:12]}); put that version back"
        )

    def keep_in(self, store: Path) -> None:
        source = self.locate(store)
        for name in self.hashes:
            if (target := store / digest_of(self.hashes) / name) != source / name:
                with replacing(target) as scratch:
                    shutil.copyfile(source / name, scratch)
