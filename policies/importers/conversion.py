"""Choosing the importer for an export, and running it."""

import re
from collections.abc import Iterable
from typing import Any

from ...files.errors import InputError, error_context
from . import holosoma, isaac_lab, mjlab
from .export import Export
from .importer import IMPORTERS, Importer, register_importer

# Other people's formats have no schema, so a misshapen value surfaces as one of these.
_MISSHAPEN = (TypeError, ValueError, LookupError, AttributeError, ArithmeticError, re.error)

# TEMPORARY, until these three modules register themselves.
for _module, _recognises in (
    (isaac_lab, {"recognises_config": lambda c: {"scene", "decimation"} <= c.keys()}),
    (mjlab, {"recognises_metadata": lambda m: {"joint_names", "observation_names"} <= m.keys()}),
    (holosoma, {"recognises_metadata": lambda m: "dof_names" in m}),
):
    if (_name := _module.__name__.rpartition(".")[2]) not in IMPORTERS._variants:
        register_importer(Importer(name=_name, title=_name, read=_module.read, **_recognises))


def importer_for_config(config: dict[str, Any]) -> Importer | None:
    """Returns the importer that recognises a YAML config, if one does."""
    return _only(each for each in IMPORTERS.all().values() if each.recognises_config(config))


def importer_for_metadata(metadata: dict[str, str]) -> Importer | None:
    """Returns the importer that recognises a network's metadata, if one does."""
    return _only(each for each in IMPORTERS.all().values() if each.recognises_metadata(metadata))


def _only(importers: Iterable[Importer]) -> Importer | None:
    """Returns the one importer. A plug-in goes first, as a fork's files pass for the original's."""
    found = list(importers)
    found = [each for each in found if not each.read.__module__.startswith("surefoot.")] or found
    if len(found) > 1:
        titles = " and ".join(each.title for each in found)
        raise InputError(f"it has the keys of both {titles}; write a policy.yaml for it")
    return next(iter(found), None)


def known_formats() -> str:
    """Lists the files that can be imported, for a message."""
    return ", ".join(each.title for each in IMPORTERS.all().values())


def convert(export: Export) -> dict[str, Any]:
    """Returns the keys of a `policy.yaml` for an export, or names everything that is refused."""
    with error_context(export.config_path or export.network):
        importer = _importer_for(export)
        try:
            document = importer.read(export)
        except InputError as error:
            raise type(error)("; ".join([*export.refusals, str(error)])) from None
        except _MISSHAPEN as error:
            # After a refusal the importer goes on without that value, and may trip over the gap.
            problems = export.refusals or [f"a value has the wrong type or length ({error})"]
            raise InputError("; ".join(problems)) from None
        if export.refusals:
            raise InputError("; ".join(export.refusals))
    return document


def _importer_for(export: Export) -> Importer:
    by_config = importer_for_config(export.config)
    if by_config and (by_config.reads_motion_networks or not export.holds_motion):
        return by_config
    if importer := importer_for_metadata(export.metadata) or by_config:
        return importer
    raise InputError(
        "nothing says how this network is wired: it has no known metadata, and no "
        "policy.yaml, deploy.yaml or env.yaml lies near it; name its config file instead"
    )
