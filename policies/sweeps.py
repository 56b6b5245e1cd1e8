"""The files that the arguments of a sweep stand for, and the label `run/model_N` of each."""

import glob
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..files.documents import read_yaml
from ..files.errors import InputError, error_context, printable
from . import catalogue, run_folders
from .importers.configs import run_folder_of
from .importers.conversion import importer_for_config, named_network

_MOST_FOLDERS = 5000
_DEEPEST_RUN = 4  # As in logs/rsl_rl/TASK/DATE.
_HOLDS_COPIES = ("campaign.json", "preflight.json")
"""These mark Surefoot's own results, whose networks are copies."""


class SweptFile(NamedTuple):
    """One candidate of a sweep."""

    path: Path
    """A network, or a folder or config that stands for one policy."""
    label: str | None = None
    """None leaves the policy its own name."""
    config: Path | None = None
    """What wires the network. Default: the nearest config."""


def matches_of(pattern: str) -> list[Path]:
    """Expands a pattern, which Windows shells and quotes leave to the program."""
    matches = glob.glob(os.path.expanduser(pattern))  # noqa: PTH111, PTH207
    return [Path(match) for match in sorted(matches, key=run_folders.natural_order)]


def swept_files(arguments: Sequence[str]) -> dict[str, list[SweptFile]]:
    """Returns the files of each argument. One that is no path, such as a Hub id, has none.

    A label follows from the arguments and the file's own path, so later files leave it alone.
    """
    paths = {argument: _paths_of(argument) for argument in arguments}
    names = _distinct_names({_root_of(path) for some in paths.values() for path in some})
    return {
        argument: [file for path in some for file in _files_of(path, names)]
        for argument, some in paths.items()
    }


def _paths_of(argument: str) -> list[Path]:
    if catalogue.is_meant_by(argument):
        return []
    path = Path(argument).expanduser()
    return [path] if os.path.lexists(path) else matches_of(argument)


def _root_of(path: Path) -> Path:
    """The run that a path belongs to, or the folder of runs that it is."""
    return run_folders.run_around(path if path.is_dir() else path.parent)


def _distinct_names(folders: set[Path]) -> dict[Path, str]:
    """Names each folder by as few of its last parts as tell it from the others."""

    def name(folder: Path) -> str:
        others, count = folders - {folder}, 1
        while any(other.parts[-count:] == folder.parts[-count:] for other in others):
            count += 1
        return "/".join(folder.parts[-count:]).lstrip("/")

    return {folder: name(folder) for folder in folders}


def _files_of(path: Path, names: dict[Path, str]) -> list[SweptFile]:
    root = _root_of(path)
    if path.suffix.lower() in run_folders.NETWORK_SUFFIXES and not path.is_dir():
        return [SweptFile(path, _label(path, root, names[root]))]
    if not path.is_dir():
        networks = run_folders.all_networks_in(run_folder_of(path)) if _wires_a_run(path) else []
        files = [SweptFile(each, _label(each, root, names[root]), path) for each in networks]
        return files or [SweptFile(path)]
    files = _files_in_run(path, root, names[root])
    for folder in _folders_below(path):
        below = folder.relative_to(path)
        name = f"{names[root]}/{below.as_posix()}" if len(names) > 1 else below.as_posix()
        files += _files_in_run(folder, root / below, name)
    return files or [SweptFile(path)]


def _wires_a_run(path: Path) -> bool:
    """Whether a file is a trainer's config that names no network of its own."""
    if path.suffix.lower() not in run_folders.CONFIG_SUFFIXES:
        return False
    try:
        is_a_trainers = importer_for_config(read_yaml(path)) is not None
        return is_a_trainers and not (named_network(path) or path.with_suffix(".onnx").is_file())
    except InputError:  # Reading it as a policy names the fault.
        return False


def _files_in_run(folder: Path, run: Path, name: str) -> list[SweptFile]:
    networks, policy_file = run_folders.all_networks_in(folder), folder / "policy.yaml"
    try:
        if policy_file.is_file() and _is_one_policy(policy_file, networks):
            return [SweptFile(folder)]
        configs = run_folders.configs_in(folder) if networks else []
    except InputError:  # As above.
        return [SweptFile(folder)]
    config = configs[0] if len(configs) == 1 else None
    return [
        SweptFile(
            network,
            _label(network, run, name),
            None if network.with_suffix(".yaml").is_file() else config,
        )
        for network in networks
    ]


def _is_one_policy(policy_file: Path, networks: Sequence[Path]) -> bool:
    """Whether a `policy.yaml` is code, or names every network beside it and none has a step."""
    if "adapter" in (document := read_yaml(policy_file)):
        return True
    has_steps = any(run_folders.training_step(each.name) is not None for each in networks)
    return not has_steps and all(each.name in str(document) for each in networks)


def _folders_below(top: Path) -> Iterator[Path]:
    """Yields the folders that may be runs. One that a link also leads to comes once."""
    seen, level = {top.resolve()}, [top]
    for _ in range(_DEEPEST_RUN):
        with error_context(top):
            inside = [each for folder in level for each in folder.glob("[!.]*") if each.is_dir()]
        level = []
        for folder in sorted(inside, key=lambda p: (p.is_symlink(), run_folders.natural_order(p))):
            is_a_part = folder.name in (*run_folders.PARTS_OF_A_RUN, "wandb")
            holds_copies = any((folder / name).exists() for name in _HOLDS_COPIES)
            if not (is_a_part or holds_copies or folder.resolve() in seen):
                seen.add(folder.resolve())
                level.append(folder)
        if len(seen) > _MOST_FOLDERS:
            raise InputError(f"{top} holds over {_MOST_FOLDERS:,} folders; name the runs in it")
        yield from level


def _label(network: Path, run: Path, run_name: str) -> str:
    """Of a run's networks with one stem, the oldest has that alone, and the others their path."""
    place = Path(os.path.abspath(network))  # noqa: PTH100
    alike = [each for each in run_folders.all_networks_in(run, network.stem) if each.is_file()]
    oldest = min(alike, key=lambda each: each.stat().st_mtime_ns, default=place)
    name = network.stem if oldest == place else place.relative_to(run).as_posix()
    return printable(f"{run_name}/{name}")
