"""A user's own files, known by their hashes.

What is meant to be moved or sent on, such as a result folder, names no folder of its maker's. It
holds an alias instead, and only this machine's cache knows which folder that stands for.
"""

import os
import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from pydantic import SerializationInfo, field_serializer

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
    alias = f"folder-{digest_of(folder)}"
    with suppress(OSError):  # Without the note, the kept copies are used.
        write_bytes(cache_folder() / "folders" / alias, os.fsencode(folder))
    return alias


class UserFiles(Schema):
    """A user's files as they were when loaded, so that a run can find the same bytes again."""

    folder: str
    """An absolute path, or its alias."""
    hashes: dict[InnerPath, str]

    @field_serializer("folder")
    def _aliased(self, folder: str, info: SerializationInfo) -> str:
        hides = info.context == PORTABLE and not _ALIAS.fullmatch(folder)
        return _alias_of(folder) if hides else folder

    @staticmethod
    def of(paths: Iterable[Path]) -> "UserFiles":
        """Hashes some files, and names them from the deepest folder that holds them all."""
        absolute = [Path(os.path.normpath(path.absolute())) for path in paths]
        folder = Path(os.path.commonpath([path.parent for path in absolute]))
        hashes = {path.relative_to(folder).as_posix(): sha256_of(path) for path in absolute}
        return UserFiles(folder=str(folder), hashes=hashes)

    def name_of(self, path: Path) -> str:
        """Returns the name that one of these files has in `hashes`."""
        return Path(os.path.relpath(path.absolute(), self.folder)).as_posix()

    def kept_name(self, name: str) -> str:
        """Returns where a store keeps its copy of one of these files."""
        return f"{digest_of(self.hashes)}/{name}"

    def _original(self) -> Path | None:
        if not _ALIAS.fullmatch(self.folder):
            return Path(self.folder)
        note = cache_folder() / "folders" / self.folder
        return Path(os.fsdecode(note.read_bytes())) if note.is_file() else None

    def locate(self, store: Path | None) -> Path:
        """Returns the folder that holds these very files: the copy in `store`, or the original."""
        original, changed = self._original(), next(iter(self.hashes), "")
        kept = digest_of(self.hashes)
        sent = Path(os.environ[SENT_FILES], kept) if SENT_FILES in os.environ else None
        for folder in filter(None, (store and store / kept, original, sent)):
            for name, expected in self.hashes.items():
                if not (folder / name).is_file() or sha256_of(folder / name) != expected:
                    changed = name
                    break
            else:
                return folder
        raise UnavailableError(
            f"{(original or Path()) / changed} is missing or has changed since it was used "
            f"(sha256 {self.hashes.get(changed, '')[:12]}); put that version back"
        )

    def contents(self, store: Path | None) -> dict[str, bytes]:
        """Reads the files, and returns each under its name in a store."""
        folder = self.locate(store)
        return {self.kept_name(name): (folder / name).read_bytes() for name in self.hashes}

    def keep_in(self, store: Path) -> None:
        """Copies the files into a store, unless it has them."""
        source = self.locate(store)
        for name in self.hashes:
            if (target := store / self.kept_name(name)) != source / name:
                with atomic_file(target) as scratch:
                    shutil.copyfile(source / name, scratch)
