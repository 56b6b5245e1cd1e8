"""Choosing the importer for an export, and running it."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ...files.documents import read_yaml, unquoted
from ...files.errors import MISSHAPEN, InputError, error_context
from .. import catalogue
from ..joint_maps import describe_map
from ..networks import is_checkpoint
from .advice import way_forward
from .configs import at, file_named_by
from .export import Export
from .importer import Importer, all_importers
from .robots import spare_joints


class UnknownWiringError(InputError):
    """No file that Surefoot reads says how a network is wired."""


def importer_for_config(config: dict[str, Any]) -> Importer | None:
    """Returns the importer that recognises a YAML config, if one does."""
    return _only(each for each in all_importers() if each.recognises_config(config))


def importer_for_metadata(metadata: dict[str, str]) -> Importer | None:
    """Returns the importer that recognises a network's metadata, if one does."""
    return _only(each for each in all_importers() if each.recognises_metadata(metadata))


def _only(importers: Iterable[Importer]) -> Importer | None:
    """Returns the one importer. A plug-in goes first, as a fork's files pass for the original's."""
    found = list(importers)
    found = [each for each in found if each.goes_first] or found
    found = [each for each in found if not each.read.__module__.startswith("surefoot.")] or found
    if len(found) > 1:
        titles = " and ".join(each.title for each in found)
        raise InputError(f"it has the keys of both {titles}; write a policy.yaml for it")
    return next(iter(found), None)


def named_network(config_path: Path) -> Path | None:
    """Returns the network that a config names, if its format has a key for that."""
    config = read_yaml(config_path)
    importer = importer_for_config(config)
    if not (importer and (key := importer.network_key)):
        return None
    try:
        return file_named_by(config_path, key, str(at(importer.settings_in(config), key)))
    except MISSHAPEN as error:
        raise InputError(f"the path of its network has the wrong type ({error})") from None


def unknown_config(path: Path, network: Path | None = None) -> InputError:
    """Returns the error for a YAML file that is neither a `policy.yaml` nor a known export's."""
    return UnknownWiringError(
        "this is not a kind of config that Surefoot reads, which are: policy.yaml; "
        f"{'; '.join(each.title for each in all_importers())}. {way_forward(path, network)}"
    )


def convert(export: Export) -> dict[str, Any]:
    """Returns the keys of a `policy.yaml` for an export, or names everything that is refused."""
    with error_context(export.config_path or export.network):
        export.config = unquoted(export.config)
        importer = _importer_for(export)
        try:
            document = importer.read(export)
        except InputError as error:
            raise type(error)("; ".join([*_refusals(export), str(error)])) from None
        except MISSHAPEN as error:
            # After a refusal the importer goes on without that value, and may trip over the gap.
            problems = _refusals(export) or [f"a value has the wrong type or length ({error})"]
            raise InputError("; ".join(problems)) from None
        if export.refusals:
            advice = way_forward(export.config_path or export.network, export.network)
            raise UnknownWiringError(f"{'; '.join(_refusals(export))}. {advice}")
    # An exporter can forget the normaliser. A config that was written for this very file has none.
    has_agent = (export.folder / "agent.yaml").is_file()
    export.may_lack_normaliser = not (
        importer.network_key or has_agent or is_checkpoint(export.network)
    )
    if export.robot is None:
        return document
    document = {"robot": export.robot.source.family} | document
    if export.joint_map:
        export.assume("joint_map", describe_map(export.joint_map))
        document |= {"joint_map": export.joint_map, "robot_joints": export.robot.joint_names}
    mentioned = [*document.get("joints", "*"), *document.get("hold", ())]
    rigid = spare_joints(export.robot, [*mentioned, *document.get("release", ())])
    if rigid and "rigid" not in document:
        export.assume("rigid", f"its robot lacked the {len(rigid)} joints that its files leave out")
        document["rigid"] = rigid
    return document


def _refusals(export: Export) -> list[str]:
    return [f"{', '.join(keys)}: {reason}" for reason, keys in export.refusals.items()]


def _importer_for(export: Export) -> Importer:
    by_config = importer_for_config(export.config)
    if by_config and (by_config.reads_motion_networks or not export.holds_motion):
        return by_config
    if by_metadata := importer_for_metadata(export.metadata):
        if export.config_path:
            why = "the network holds its clip" if by_config else "its kind is unknown"
            effect = f"the network's metadata is read in its place, since {why}"
            export.leave_out(export.config_path.name, effect)
        return by_metadata
    if by_config:
        return by_config
    if owner := catalogue.owner_of(export.network):
        raise InputError(
            f"nothing that Surefoot reads says how {export.network.name} is wired, but these are "
            f"the weights of the catalogue's {owner}; name that in its place, or edit its wiring "
            f"after `surefoot policies import {owner} -o mine`"
        )
    if export.config_path:
        raise unknown_config(export.config_path, export.network)
    if bare := _only(each for each in all_importers() if each.recognises_network(export)):
        return bare
    raise UnknownWiringError(
        "nothing says how this network is wired: it has no known metadata, and no config of a "
        f"known kind lies near it. {way_forward(export.network, export.network)}"
    )
