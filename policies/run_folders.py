"""Where the networks and configs lie in the folders that training and deployment stacks write."""

import contextlib
import glob
import os
import re
import zipfile
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from ..files.documents import read_yaml
from ..files.errors import InputError, printable
from .importers.configs import PARAMS_FOLDERS
from .importers.conversion import importer_for_config, named_network
from .networks import Network, is_checkpoint, open_session, shape_of
from .networks.loading import open_axis
from .schema import PolicyFile

NETWORK_SUFFIXES = (".onnx", ".pt", ".jit", ".pth", ".ckpt")
CONFIG_SUFFIXES = (".yaml", ".yml")
PARTS_OF_A_RUN = ("exported", "exported/policies", "checkpoints", "nn", *PARAMS_FOLDERS)
"""The folders in a run's own that may hold its networks."""

_USUAL_CONFIGS = [
    f"{folder}/{name}.yaml" for name in ("deploy", "env") for folder in (*PARAMS_FOLDERS, ".")
]
_EXPORTS = (
    "policy.onnx",
    "exported/policy.onnx",
    "*.onnx",
    "exported/*.onnx",
    "params/policy.onnx",
    "policy.pt",
    "exported/*.pt",
    "exported/policies/*.pt",
    "*.pt",
    "*.jit",
)
_GENERIC_NAMES = {"policy", "exported", "deploy", "env", "model"}


def natural_order(path: object) -> list[Any]:
    """A sort key that puts model_900 before model_1000."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"([0-9]+)", str(path)))]


def name_for(path: Path) -> str:
    """Names a policy after its file or, where that says nothing, after its folder."""
    names = [path.stem, *(parent.name for parent in path.absolute().parents)]
    generic = {"", *_GENERIC_NAMES, *PARAMS_FOLDERS}
    return printable(next((name for name in names if name not in generic), path.stem))


def training_step(name: str) -> int | None:
    """Returns the number that ends a file's name or a label: 1500 for `model_1500.pt`."""
    if name.endswith("policy_1.pt"):  # As legged_gym calls every export.
        return None
    found = re.search(r"(?:^|[_/-])([0-9]{1,12})(?:\.[a-z]+)?$", name)
    return int(found[1]) if found else None


def is_policy_file(config: dict[str, Any]) -> bool:
    """Whether a YAML is meant as a `policy.yaml`, even with some keys mistyped."""
    ours = config.keys() & {*PolicyFile.model_fields, "extends"}
    return bool(ours & {"extends", "adapter"}) or 2 * len(ours) >= len(config)


def _is_known(path: Path) -> bool:
    """Whether a config is a `policy.yaml` or can be imported. A sweep asks for each network."""
    status = path.stat()
    return _is_known_version(path.absolute(), status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=64)
def _is_known_version(path: Path, _modified_ns: int, _size: int) -> bool:
    config = read_yaml(path)
    return importer_for_config(config) is not None or is_policy_file(config)


def _importable(paths: list[Path]) -> Iterator[Path]:
    """Yields those that an importer recognises. The others may be any YAML at all."""
    for path in sorted(paths):
        with contextlib.suppress(InputError):
            if path.suffix.lower() in CONFIG_SUFFIXES and importer_for_config(read_yaml(path)):
                yield path


def configs_in(folder: Path, *, policy_file: bool = True) -> list[Path]:
    """Lists the configs of a folder: the first with a usual name, or else any that can be imported.

    A file with a usual name and an unknown kind is the last resort, so that an error can name it.
    """
    names = ("policy.yaml", *_USUAL_CONFIGS) if policy_file else _USUAL_CONFIGS
    usual = [folder / name for name in names if (folder / name).is_file()]
    if known := next((path for path in usual if _is_known(path)), None):
        return [known]
    places = (".", *PARAMS_FOLDERS, "config", "configs")
    others = [path for place in places for path in folder.glob(f"{place}/*.y*ml")]
    return list(_importable(others)) or usual[:1]


def config_for(network: Path, *, has_metadata: bool) -> Path | None:
    """Finds the config that wires a network. One with metadata needs none from far away."""
    beside = network.with_suffix(".yaml")
    if beside.is_file() and _is_known(beside):
        return beside
    found = _wiring(network, configs_in(network.parent))
    if not found and (not has_metadata or network.parent.name == "exported"):
        found = _wiring(network, configs_in(network.parent.parent, policy_file=False))
    if not found and not has_metadata:
        places = ("config*/*.y*ml", "deploy_mujoco/configs/*.y*ml")
        far = [path for folder in network.parents[:3] for p in places for path in folder.glob(p)]
        found = [path for path in _importable(far) if _names(path, network)][:1]
    if len(found) > 1:
        raise InputError(f"{found[0]} and {found[1].name} both lie near {network.name}; name one")
    return next(iter(found), beside if beside.is_file() else None)


def _names(config_path: Path, network: Path) -> bool:
    try:
        named = named_network(config_path)
    except InputError:
        return False
    return named is not None and named.samefile(network)


def _wiring(network: Path, configs: list[Path]) -> list[Path]:
    """Of several configs, those that name this network go first."""
    return [path for path in configs if len(configs) > 1 and _names(path, network)] or configs


def _is_training_checkpoint(path: Path) -> bool:
    """Whether a file is named like one and is no export. A half-written one counts."""
    is_named_so = re.fullmatch(r"model_[0-9]+\.pt", path.name) is not None
    return is_named_so and (is_checkpoint(path) or not zipfile.is_zipfile(path))


def _checkpoints_in(folder: Path) -> list[Path]:
    return sorted(filter(_is_training_checkpoint, folder.glob("model_*.pt")), key=natural_order)


def _exports_in(folder: Path) -> list[Path]:
    """Lists the one export of a training run, or else every export in the folder."""
    for pattern in _EXPORTS:
        if found := [path for path in folder.glob(pattern) if not _is_training_checkpoint(path)]:
            return sorted(found, key=natural_order)
    return []


def all_networks_in(folder: Path, stem: str | None = None) -> list[Path]:
    """Lists every network that a run has kept, or those with one stem, in the order of names."""
    pattern = "[!.]*" if stem is None else f"{glob.escape(stem)}.*"
    found = [
        path
        for place in (".", *PARTS_OF_A_RUN)
        for path in (folder / place).glob(pattern)
        if path.suffix.lower() in NETWORK_SUFFIXES and stem in (None, path.stem)
    ]
    return sorted(found, key=lambda path: natural_order(path.name))


def run_around(folder: Path) -> Path:
    """Returns the absolute path of a folder, or of the run if it is a part such as `exported`."""
    folder = Path(os.path.abspath(folder))  # noqa: PTH100 (A link keeps its name.)
    parts = (Path(part).parts for part in PARTS_OF_A_RUN)
    depth = next((len(part) for part in parts if folder.parts[-len(part) :] == part), 0)
    return folder.parents[depth - 1] if depth else folder


def networks_in(folder: Path, notes: list[str]) -> list[Path]:
    """Lists the networks that a folder stands for, and adds to `notes` what was passed over.

    A folder of several exports stands for them all, and a run folder for its newest checkpoint.
    Where the run's export is that checkpoint, the export is used, since it may carry metadata.
    """
    exports, checkpoints = _exports_in(folder), _checkpoints_in(folder)
    if len(exports) > 1:
        return exports
    unreadable = []
    for checkpoint in reversed(checkpoints):
        try:
            open_session(checkpoint)
        except InputError as error:
            unreadable.append(f"Passed over {error}.")
            continue
        notes += unreadable[:3]
        if exports and act_alike(exports[0], checkpoint):
            return exports
        older = f" {exports[0].name} holds other weights; name it to run it." if exports else ""
        notes.append(f"Taking the newest checkpoint of {folder}, {checkpoint.name}.{older}")
        return [checkpoint]
    if exports:
        notes += unreadable[:1]
    return exports or checkpoints[-1:]


def act_alike(network: Path, checkpoint: Path) -> bool:
    """Whether two networks give the same actions for one made-up observation.

    The checkpoint settles the widths, which an export may leave open or give after its value.
    """
    try:
        first = open_session(checkpoint).get_inputs()[0]
        if open_axis(first) is not None:
            return False
        observation = np.sin(np.arange(shape_of(first)[-1]))
        theirs = Network(checkpoint)(observation)
        other = Network(network, input_widths=[len(observation)], output_width=len(theirs))
        ours = other(observation)
    except (InputError, ValueError):
        return False
    return ours.shape == theirs.shape and np.allclose(ours, theirs, rtol=1e-4, atol=1e-4)
