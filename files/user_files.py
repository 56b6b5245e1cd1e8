"""A user's files, known by their hashes.

What is meant to be moved or sent on, such as a result folder, names no folder of its maker's. It
holds an alias instead, and only this machine's cache knows which folder that stands for. Files that
lie outside their main folder go by names such as `elsewhere-1/foot.stl`, for the same reason.
"""

import hashlib
import itertools
import os
import re
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Annotated

from pydantic import Field, SerializationInfo, field_serializer

from .atomic import atomic_file, write_bytes
from .documents import Schema
from .errors import UnavailableError
from .hashes import digest_of, sha256_of
from .paths import InnerPath, cache_folder

PORTABLE = {"portable": True}
"""The context for `model_dump` in which folders are replaced by aliases."""

SENT_FILES = "SUREFOOT_SENT_FILES"
"""The environment variable that names the store of a worker on a cluster."""

_ALIAS = re.compile(r"folder-[0-9a-f]{16}")
_FOLDER_NAME = r"""[^\s/\\'"]+(?: [^\s/\\'":;,]+)?"""  # With at most one space in it.
_ABSOLUTE_FOLDER = re.compile(
    rf"(?<![\w.:/)])(?:/(?:{_FOLDER_NAME}/)+|[A-Za-z]:[/\\]+(?:{_FOLDER_NAME}[/\\]+)+)"
)


def without_folders(text: str) -> str:
    """Returns a message with every absolute path in it cut down to its last name."""
    for known in (Path.cwd(), Path.home()):  # These may have any number of spaces in them.
        if known.name:
            text = text.replace(f"{known}{os.sep}", f"{os.sep}folder{os.sep}")
    return _ABSOLUTE_FOLDER.sub("", text)


@cache
def _alias_of(folder: str) -> str:
    if _ALIAS.fullmatch(folder):
        return folder
    alias = f"folder-{digest_of(folder)}"
    with suppress(OSError):  # Without the note, the kept copies are used.
        write_bytes(cache_folder() / "folders" / alias, os.fsencode(folder))
    return alias


def _folder_of(alias: str) -> Path | None:
    if not _ALIAS.fullmatch(alias):
        return Path(alias)
    note = cache_folder() / "folders" / alias
    return Path(os.fsdecode(note.read_bytes())) if note.is_file() else None


def _normal(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))


class UserFiles(Schema):
    """A user's files as they were when loaded, so that a run can find the same bytes again."""

    folder: str
    """An absolute path, or its alias."""
    hashes: dict[InnerPath, str]
    elsewhere: dict[str, str] = {}
    """The other folders that hold some of the files, each under the first part of their names."""
    copies: dict[InnerPath, Annotated[str, Field(pattern="^[0-9a-f]{64}$")]] = {}
    """The hash of what a store keeps in place of a file that has paths in it."""

    @field_serializer("folder", "elsewhere")
    def _aliased(self, folders: str | dict[str, str], info: SerializationInfo) -> object:
        if info.context != PORTABLE:
            return folders
        if isinstance(folders, str):
            return _alias_of(folders)
        return {prefix: _alias_of(folder) for prefix, folder in folders.items()}

    @staticmethod
    def of(paths: Iterable[Path], within: Path | None = None) -> "UserFiles":
        """Hashes some files. Those `within` a folder, by default the first's, keep their layout."""
        absolute = list(map(_normal, paths))
        within = _normal(within or absolute[0].parent)
        near = [path.parent for path in absolute if path.is_relative_to(within)]
        folder = os.path.commonpath(near or [absolute[0].parent])
        files = UserFiles(folder=folder, hashes={})
        prefixes = (f"elsewhere-{number}" for number in itertools.count(1))
        for path in absolute:
            if not files.name_of(path):
                prefix = next(name for name in prefixes if not Path(folder, name).exists())
                files.elsewhere[prefix] = str(path.parent)
            if (name := files.name_of(path)) not in files.hashes:
                files.hashes[name] = sha256_of(path)
        return files

    def with_copies(self, contents: Mapping[str, bytes]) -> "UserFiles":
        """Returns the same files, of which a store keeps these contents and not the originals."""
        copies = {}
        for name, content in contents.items():
            if (sha256 := hashlib.sha256(content).hexdigest()) != self.hashes[name]:
                copies[name] = sha256
                with suppress(OSError):  # Only `keep_in` needs it, and says so if it is missing.
                    write_bytes(cache_folder() / "copies" / sha256, content)
        return self.model_copy(update={"copies": copies})

    def name_of(self, path: Path) -> str:
        """Returns the name that a file has in `hashes`, or "" if it is in none of the folders."""
        path = _normal(path)
        prefixes = {folder: prefix for prefix, folder in self.elsewhere.items()} | {self.folder: ""}
        for folder in path.parents:
            if str(folder) in prefixes:
                return Path(prefixes[str(folder)], path.relative_to(folder)).as_posix()
        return ""

    def original_of(self, name: str) -> Path:
        """Returns where a file lay, or only its name if this machine does not know that."""
        prefix, _, rest = name.partition("/")
        if prefix in self.elsewhere:
            return (_folder_of(self.elsewhere[prefix]) or Path(prefix)) / rest
        return (_folder_of(self.folder) or Path()) / name

    def lies_in(self, folder: Path) -> bool:
        """Whether every one of the originals is in this folder or beneath it."""
        places = (self.folder, *self.elsewhere.values())
        return all(Path(place).is_relative_to(folder.absolute()) for place in places)

    def kept_name(self, name: str) -> str:
        """Returns where a store keeps its copy of one of these files."""
        return f"{digest_of(self.hashes)}/{name}"

    def paths(self, store: Path | None) -> dict[str, Path]:
        """Returns where these very files are, by name: the copies in `store`, or the originals."""
        kept, original = digest_of(self.hashes), _folder_of(self.folder)
        sent = Path(os.environ[SENT_FILES], kept) if SENT_FILES in os.environ else None
        folders = filter(None, (store and store / kept, original, sent))
        options = [{name: folder / name for name in self.hashes} for folder in folders]
        if original and self.elsewhere:
            options.append({name: self.original_of(name) for name in self.hashes})
        for paths in options:
            if all(map(Path.is_file, paths.values())) and not self._first_changed(paths):
                return paths
        originals = {name: self.original_of(name) for name in self.hashes}
        name = self._first_changed(originals) or next(iter(self.hashes))
        raise UnavailableError(
            f"{originals[name]} is missing or has changed since it was used "
            f"(sha256 {self.hashes[name][:12]}); put that version back"
        )

    def _first_changed(self, paths: Mapping[str, Path]) -> str | None:
        for name, path in paths.items():
            expected = self.hashes[name], self.copies.get(name)
            if not path.is_file() or sha256_of(path) not in expected:
                return name
        return None

    def locate(self, store: Path | None, name: str | None = None) -> Path:
        """Returns a folder that holds these very files, or at least the one `name` of them.

        Files that lie in several folders are copied together, into the cache.
        """
        paths = self.paths(store)
        if name in paths:
            paths = {name: paths[name]}
        first, path = next(iter(paths.items()))
        folder = path.parents[first.count("/")]
        if all(path == folder / name for name, path in paths.items()):
            return folder
        self.keep_in(cache_folder() / "inputs")
        return cache_folder() / "inputs" / digest_of(self.hashes)

    def _to_keep(self, store: Path | None) -> dict[str, Path]:
        """For each name in a store, the file to copy there."""
        paths = self.paths(store)
        for name, sha256 in self.copies.items():
            if sha256_of(paths[name]) != sha256:
                paths[name] = cache_folder() / "copies" / sha256
                if not paths[name].is_file():
                    raise UnavailableError(
                        f"the cache lacks its copy of {name}; check that {cache_folder()} can be "
                        "written to, and run the command again"
                    )
        kept = digest_of(self.hashes)
        return {f"{kept}/{name}": path for name, path in paths.items()}

    def contents(self, store: Path | None) -> dict[str, bytes]:
        """Reads the files, and returns each under its name in a store."""
        return {name: path.read_bytes() for name, path in self._to_keep(store).items()}

    def keep_in(self, store: Path) -> None:
        """Copies the files into a store, unless it has them."""
        for name, path in self._to_keep(store).items():
            if store / name != path:
                with atomic_file(store / name) as scratch:
                    shutil.copyfile(path, scratch)
