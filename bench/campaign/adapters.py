"""Loading a user's Python adapter in a worker, and noticing when it has changed.

An adapter's digest covers only its own file. Two more checks cover its weights and modules. The
files that it uses while loading are hashed. Compiled code such as ONNX Runtime opens files unseen,
so the first actions of every run are kept too, and one run's are made again before a folder is
extended.
"""

import os
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from functools import cache, partial
from pathlib import Path
from types import CodeType
from typing import Any, NamedTuple

import numpy as np

from ...files.errors import InputError
from ...files.hashes import sha256_of
from ...files.paths import cache_folder
from ...files.user_files import UserFiles
from ...files.workers import Worker, WorkerLostError
from ...policies.adapter import LoadedAdapter
from ...policies.policy import LoadedPolicy, load_policy
from ...sim.episode import Episode
from .campaign import Campaign
from .runs import Case, Run
from .simulation import OpeningActions, policy_warnings

MAX_COPIED_BYTES = 200_000_000
"""Larger files beside an adapter are hashed, but not copied into the result folder."""
_ACTION_TOLERANCE_RAD = 1e-4  # Other processors round differently.
_WEIGHTS_SUFFIXES = (".onnx", ".pt", ".pth", ".jit", ".ckpt", ".safetensors", ".tflite", ".engine")
"""Of the files that compiled code opens. Any other file that an adapter names may be its output."""
_SYSTEM_FOLDERS = ("/proc", "/sys", "/dev", "/etc", "/usr/lib", "/usr/share")


class Inspection(NamedTuple):
    """What loading an adapter once has shown."""

    hashes: dict[str, str]
    """Of the user's files that it used, by name."""
    beside: UserFiles | None = None
    """Its own file, with those of the others that lie in its folder."""
    warnings: Sequence[str] = ()
    load_error: str | None = None
    """Why its process hung or crashed while loading, if it did."""


class _OpenedFiles:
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
    ours = Path(__file__).parents[2]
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


def _used_files(adapter: object, opened: _OpenedFiles) -> set[Path]:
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


def _inspect(campaign: Campaign, job: tuple[str, Case]) -> Inspection:
    setup, opened = campaign.setup(*job), _OpenedFiles()
    episode = Episode(setup, load_policy)
    assert isinstance(episode.policy, LoadedPolicy)
    controller = episode.policy.controller
    assert isinstance(controller, LoadedAdapter)
    used, own = _used_files(controller.adapter, opened), campaign.policy(job[0]).own
    folder = Path(own.folder) if own else Path.cwd()
    hashes, beside = {}, dict(own.hashes) if own else {}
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
    more = own.model_copy(update={"hashes": beside}) if own and beside != own.hashes else None
    return Inspection(hashes, more, policy_warnings(episode))


def inspect_adapter(campaign: Campaign, job: tuple[str, Case], hang_timeout_s: float) -> Inspection:
    """Loads an adapter in a fresh process. An exception from its code is raised as `InputError`."""
    with closing(Worker(partial(_inspect, campaign), hang_timeout_s=hang_timeout_s)) as worker:
        try:
            return worker(job)
        except WorkerLostError as error:
            return Inspection({}, load_error=f"while loading, {error}")


def _opening_actions(campaign: Campaign, run: Run) -> list[float]:
    episode = Episode(campaign.setup(run.policy, run.case), load_policy)
    opening = OpeningActions()
    while not (episode.ending or opening.is_full):
        episode.tick()
        opening.note(episode)
    return opening.summary()


def acts_differently(campaign: Campaign, run: Run, hang_timeout_s: float) -> bool:
    """Whether an adapter now begins a stored run with other actions.

    An adapter that is merely random differs from itself too, so a difference counts only if three
    fresh processes agree on it.
    """

    def probe() -> list[float]:
        with closing(
            Worker(partial(_opening_actions, campaign), hang_timeout_s=hang_timeout_s)
        ) as worker:
            return worker(run)

    def agree(first: list[float], second: list[float]) -> bool:
        return len(first) == len(second) and np.allclose(first, second, 0, _ACTION_TOLERANCE_RAD)

    try:
        now = probe()
        return not agree(now, run.opening_actions) and all(probe() == now for _ in range(2))
    except InputError:  # Its runs will say what is wrong.
        return False
