"""The metadata that `surefoot policies export` puts in an ONNX file: a whole `policy.yaml`."""

from collections.abc import Mapping
from typing import Any, Literal

from ...files.documents import Schema, parse_json, validate
from ...files.errors import InputError, error_context
from ...files.paths import stays_inside
from ..schema import PolicyFile
from .export import Export
from .importer import Importer, register_importer

METADATA_KEY = "surefoot.policy"


class StoredWiring(Schema):
    """The JSON under `METADATA_KEY`."""

    format: Literal[1] = 1
    policy: PolicyFile
    inputs: list[str] = []
    outputs: list[str] = []
    """With `inputs`, a name for each of the network's values, for those who write deploy code."""
    assumed: dict[str, str] = {}
    not_applied: dict[str, str] = {}


def with_files_renamed(value: Any, names: Mapping[str, str]) -> Any:
    """Returns a policy file's data with some file names replaced, under whichever keys they are."""
    if isinstance(value, dict):
        return {key: with_files_renamed(item, names) for key, item in value.items()}
    if isinstance(value, list):
        return [with_files_renamed(item, names) for item in value]
    return names.get(value, value) if isinstance(value, str) else value


def read(export: Export) -> dict[str, Any]:
    """Returns the keys of a `policy.yaml`."""
    with error_context(METADATA_KEY):
        stored = validate(StoredWiring, parse_json(export.metadata[METADATA_KEY]))
        file = stored.policy
        if file.needs_trust or file.downloads or not file.network:
            raise InputError("it may describe only a network, and no code, server or download")
        for name in file.data_files:
            if not stays_inside(name):
                raise InputError(f"{name} lies outside the network's folder")
    for key, what in stored.assumed.items():
        export.assume(key, what)
    export.not_applied |= stored.not_applied
    # The network may have been renamed, and a tracker's motion may lie inside it.
    paths = {name: str(export.network.parent / name) for name in file.data_files}
    paths[file.network] = str(export.network)
    return with_files_renamed(file.model_dump(mode="json", exclude_defaults=True), paths)


register_importer(
    Importer(
        name="surefoot",
        title="Surefoot's own ONNX metadata",
        read=read,
        recognises_metadata=lambda metadata: METADATA_KEY in metadata,
        goes_first=True,
    )
)
