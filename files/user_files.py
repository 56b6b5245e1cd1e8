"""A user's own files, known by their hashes."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from .atomic import atomic_file
from .documents import Schema
from .errors import UnavailableError
from .hashes import digest_of, sha256_of
from .paths import InnerPath


class UserFiles(Schema):
    """A user's files as they were when loaded, so that a run can find the same bytes again."""

    folder: str
    hashes: dict[InnerPath, str]

    @staticmethod
    def of(paths: Iterable[Path]) -> "UserFiles":
        absolute = [Path(os.path.normpath(path.absolute())) for path in paths]
        folder = Path(os.path.commonpath([path.parent for path in absolute]))
        hashes = {path.relative_to(folder).as_posix(): sha256_of(path) for path in absolute}
        return UserFiles(folder=str(folder), hashes=hashes)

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
                with atomic_file(target) as scratch:
                    shutil.copyfile(source / name, scratch)
