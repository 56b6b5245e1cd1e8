"""Third-party files: pinned, hash-checked, and fetched into the cache on first use.

Sources are tried in order, after the folder that `SUREFOOT_MIRROR` names. A file appears in the
cache by rename and only once its hash is right; a lock spares a second process the download.
"""

import io
import os
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Self
from urllib.parse import quote, urlsplit

from filelock import FileLock
from pydantic import Field, model_validator

from .atomic import atomic_file
from .documents import Schema
from .errors import InputError, UnavailableError
from .hashes import digest_of, sha256_of
from .paths import InnerPath, cache_folder

MAX_DOWNLOAD_BYTES = 2_000_000_000
_COMMIT_URL = re.compile(r"https?://[^/]+/(?:media/)?([\w-][\w.-]*/[\w-][\w.-]*)/[0-9a-f]{40}/(.*)")


class Wheel(Schema):
    """A folder inside a wheel on the package index. The wheel is unzipped, never installed."""

    requirement: str = Field(pattern=r"^[A-Za-z0-9][\w.-]*==[\w.]+$")
    sha256: str = Field(pattern=r"^[0-9a-f]{64}$")
    folder: str


class Download(Schema):
    """Files that lie in one folder upstream, and where to get them."""

    files: dict[InnerPath, Annotated[str, Field(pattern=r"^[0-9a-f]{0,64}$")]]
    """Name to sha256. Where only its start is known (or nothing), a commit must pin the file."""
    wheel: Wheel | None = None
    urls: list[Annotated[str, Field(pattern=r"^https?://.*/$")]] = []
    optional: bool = False
    """The rest is usable without these files."""

    @model_validator(mode="after")
    def _pinned(self) -> Self:
        hashed = all(len(sha256) == 64 for sha256 in self.files.values())
        if not hashed and not all(_COMMIT_URL.match(url) for url in self.urls):
            raise ValueError("a file needs its whole sha256, or URLs that name a commit")
        return self

    def pin_of(self, name: str) -> list[str]:
        """Returns a file's hash and, where that is not known whole, the commits in its URLs."""
        if len(sha256 := self.files[name]) == 64:
            return [sha256]
        return [sha256, *sorted(set(re.findall("[0-9a-f]{40}", " ".join(self.urls))))]


def folder_for(downloads: Sequence[Download]) -> Path:
    """Returns the cache folder of these files, which is named after their hashes."""
    pins = [
        [download.files, download.urls if min(map(len, download.files.values())) < 64 else []]
        for download in downloads
    ]
    return cache_folder() / "assets" / digest_of(pins)


def is_available_offline(downloads: Sequence[Download], *, optional: bool = False) -> bool:
    """Whether `fetch` can do without the network."""
    folder = folder_for(downloads)
    return all(
        (folder / name).is_file()
        or any(_mirrored(download, name))
        or (download.wheel is not None and _wheel_path(download.wheel).is_file())
        for download in downloads
        for name in download.files
        if optional or not download.optional
    )


def fetch(downloads: Sequence[Download], *, optional: bool = False) -> Path:
    """Returns the cache folder that holds every file, after downloading any that it lacks.

    Optional files are fetched only with `optional`. A damaged file is fetched again.
    """
    folder = folder_for(downloads)
    for download in downloads:
        if download.optional and not optional:
            continue
        for name, sha256 in download.files.items():
            if not _holds(folder / name, sha256):
                folder.mkdir(parents=True, exist_ok=True)
                with FileLock(folder.with_suffix(".lock")):
                    if not _holds(folder / name, sha256):
                        _fetch_file(download, name, folder / name)
    return folder


def _holds(path: Path, sha256: str) -> bool:
    return path.is_file() and sha256_of(path).startswith(sha256)


def _mirrored(download: Download, name: str) -> Iterator[Path]:
    if mirror := os.environ.get("SUREFOOT_MIRROR"):
        for match in filter(None, map(_COMMIT_URL.match, download.urls)):
            if (path := Path(mirror, match[1], match[2], name)).is_file():
                yield path


def _fetch_file(download: Download, name: str, target: Path) -> None:
    sources: list[tuple[str, Callable[[Path], object]]] = [
        (str(path), partial(shutil.copyfile, path)) for path in _mirrored(download, name)
    ]
    if download.wheel:
        sources.append((download.wheel.requirement, partial(_unzip, download.wheel, name)))
    sources += [(url + name, partial(_download, url + quote(name))) for url in download.urls]

    reasons = []
    for origin, copy_to in sources:
        try:
            with atomic_file(target) as scratch:
                copy_to(scratch)
                _check_hash(scratch, download.files[name], origin)
            return
        except UnavailableError as error:
            reasons.append(str(error))
    raise UnavailableError(
        f"cannot download {name} ({', '.join(dict.fromkeys(reasons)) or 'it has no source'}); "
        "go online, or point SUREFOOT_MIRROR at a copy"
    )


def _check_hash(path: Path, expected: str, origin: str) -> None:
    """Refuses a wrong file. That stops the search, so that it is never passed over in silence."""
    if not (found := sha256_of(path)).startswith(expected):
        raise InputError(
            f"hash mismatch: {origin} has sha256 {found[:12]}, not the pinned {expected[:12]}; "
            "replace or remove that copy"
        )


def _require_network() -> None:
    if os.environ.get("SUREFOOT_OFFLINE"):
        raise UnavailableError("SUREFOOT_OFFLINE is set")


class _LimitedFile(io.FileIO):
    def write(self, chunk: Any, /) -> int:
        if self.tell() > MAX_DOWNLOAD_BYTES:
            raise InputError("a download is larger than the limit of 2 GB")
        return super().write(chunk)


def _download(url: str, target: Path) -> None:
    _require_network()
    import pooch

    download = pooch.HTTPDownloader(sys.stderr.isatty(), chunk_size=1 << 16, timeout=(5, 60))
    try:
        with _LimitedFile(target, "wb") as file:
            download(url, file, None)
    except OSError as error:
        if error.errno:  # It is the disk's error, and not the network's.
            raise
        status = getattr(getattr(error, "response", None), "status_code", None)
        reason = f"answers {status}" if status else "cannot be reached"
        raise UnavailableError(f"{urlsplit(url).hostname} {reason}") from None


def _wheel_path(wheel: Wheel) -> Path:
    return cache_folder() / "wheels" / f"{wheel.sha256}.zip"


def _unzip(wheel: Wheel, name: str, target: Path) -> None:
    path = _wheel_path(wheel)
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if not _holds(path, wheel.sha256):
            _pip_download(wheel, path)
    with zipfile.ZipFile(path) as archive:
        if (member := f"{wheel.folder}/{name}") not in archive.namelist():
            raise UnavailableError(f"{wheel.requirement} has no {member}")
        target.write_bytes(archive.read(member))


def _pip_download(wheel: Wheel, target: Path) -> None:
    """Downloads through pip, which follows the user's index, proxy and certificate settings."""
    _require_network()
    print(f"Downloading {wheel.requirement} (once) ...", file=sys.stderr, flush=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        flags = ["--no-deps", "--only-binary=:all:", "--ignore-requires-python", "--retries=1"]
        # Without -P, a pip.py in the current folder would be run.
        pip = [sys.executable, "-P", "-m", "pip", "--disable-pip-version-check"]
        command = [*pip, "download", *flags, "-d", scratch, wheel.requirement]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if done.returncode:
            last_line = done.stderr.strip().rpartition("\n")[2].removeprefix("ERROR: ")
            raise UnavailableError(f"pip cannot download {wheel.requirement}: {last_line}")
        (downloaded,) = Path(scratch).glob("*.whl")
        _check_hash(downloaded, wheel.sha256, downloaded.name)
        downloaded.replace(target)
