"""What an importer is, and the registry in which each one enters itself."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from ...files.registry import Registry
from .export import Export


@dataclass(frozen=True, kw_only=True)
class Importer:
    """Turns one training stack's files into the content of a `policy.yaml`.

    It recognises a YAML config, the metadata inside an ONNX file, or a bare network.
    """

    name: str
    title: str
    """The files that it reads, as users know them: "Unitree's deploy.yaml"."""
    read: Callable[[Export], dict[str, Any]]
    """Returns the keys of a `policy.yaml`, without `network`, and with `name` optional."""
    recognises_config: Callable[[dict[str, Any]], bool] = lambda config: False
    recognises_metadata: Callable[[dict[str, str]], bool] = lambda metadata: False
    recognises_network: Callable[[Export], bool] = lambda export: False
    """Asked only about a network that has neither a config nor metadata."""
    network_key: str | None = None
    """The key that names the network. Without one, it is looked for beside the config."""
    settings_in: Callable[[dict[str, Any]], dict[str, Any]] = lambda config: config
    """The part of a config that has that key."""
    goes_first: bool = False
    """It is taken where another recognises the same files, as an export keeps its old metadata."""
    reads_motion_networks: bool = False
    """It can wire a network that holds its own motion. Otherwise that network's metadata is read
    in place of the config."""


_IMPORTERS = Registry[Importer]("importer", "surefoot.importers", __package__)


@cache
def all_importers() -> tuple[Importer, ...]:
    """Lists every importer. The list is kept, since looking for plug-ins is slow."""
    return tuple(_IMPORTERS.all().values())


def register_importer(importer: Importer) -> None:
    """Makes an importer known. Its module calls this when it is imported."""
    _IMPORTERS.add(importer.name, importer)
    all_importers.cache_clear()
