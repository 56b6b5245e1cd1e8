"""A policy as data: its file, and where its weights are."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from ..files import assets
from ..files.documents import Schema
from ..files.errors import InputError, UnavailableError, printable
from ..files.hashes import digest_of
from ..files.user_files import UserFiles
from ..sim.robots.joints import in_canonical_order
from .schema import PolicyFile

_CHANGES_NO_RUN: dict[str, Any] = {
    **dict.fromkeys(("format", "name", "title", "homepage", "licence", "unverified"), True),
    **dict.fromkeys(("downloads", "published", "draft"), True),
    "actuators": {"networks": {"__all__": {"download"}}},
    "server": {"timeout_s"},
    "tracker": {"motion": {"name"}},
}


def _canonical(value: Any, hashes: Mapping[str, str]) -> Any:
    """The same data however it was typed, and with each file's hash in place of its name."""
    if isinstance(value, dict):
        return [[key, _canonical(item, hashes)] for key, item in in_canonical_order(value)]
    if isinstance(value, list):
        return [_canonical(item, hashes) for item in value]
    if isinstance(value, str):
        return hashes.get(value, value)
    return float(value) if type(value) is int else value


class PolicySource(Schema):
    """All that is needed to load the same policy again. Recordings and results keep it."""

    label: str
    file: PolicyFile
    user_files: UserFiles | None = None
    with_companions: UserFiles | None = None
    """For an adapter: its own file, and the modules and weights beside it that it uses."""
    program_files: dict[str, str] = {}
    """For a program: the hashes of the files that its command names."""
    hub: str | None = None
    """`org/name@commit`, if it came from the Hub."""
    assumed: dict[str, str] = {}
    """For an imported policy: the keys whose values its files did not give, and what was
    assumed."""
    guesses: list[str] = []
    """The settings that no file states, such as `kp` or `observation.scale`. Only these are
    searched over."""
    not_applied: dict[str, str] = {}
    """For an imported policy: the keys of its config that Surefoot does not apply, and what each
    may change."""

    def as_data(self) -> dict[str, Any]:
        """Returns it as JSON data, with every value."""
        return self.model_dump(mode="json")

    @property
    def network_path(self) -> Path | None:
        """Where its main network lay when it was read, if that is a file of the user's."""
        files, name = self.user_files, self.file.network
        return files.original_of(name) if files and name else None

    @property
    def network_sha256(self) -> str | None:
        """The hash of its main network, if that is a file of the user's."""
        return self.user_files.hashes.get(self.file.network or "") if self.user_files else None

    @cached_property
    def digest(self) -> str:
        """A fingerprint of the weights and the wiring. Names, folders and URLs do not count."""
        wiring = self.file.model_dump(mode="json", exclude=_CHANGES_NO_RUN)
        pins = {name: one.pin_of(name) for one in self.file.downloads for name in one.files}
        hashes = (
            self.user_files.hashes
            if self.user_files
            else {name: " ".join(pins[name]) for name in pins}
        )
        networks = zip(self.file.actuators.networks, wiring["actuators"]["networks"], strict=True)
        for network, settings in networks:
            if network.download:
                settings["file"] = network.download.files[network.file]
        if self.file.adapter:
            wiring["adapter"] = self.file.adapter.rsplit(":", 1)
        if self.file.program:
            del wiring["program"]["timeout_s"]
            hashes = self.program_files
        else:
            del wiring["program"]
        return digest_of([_canonical(wiring, hashes), sorted(hashes.values())])

    @property
    def all_files(self) -> UserFiles | None:
        """The user's files that it needs in order to run."""
        return self.with_companions or self.user_files

    def folder(self, store: Path | None = None, *, holding: str | None = None) -> Path:
        """Returns the folder of its files, downloading them if need be.

        For an adapter it is the folder of its code, or the one `holding` another of its files.
        """
        if not (files := self.all_files):
            return assets.fetch(self.file.downloads)
        if self.file.adapter:
            with suppress(UnavailableError):  # The original, since it may read more beside it.
                return files.locate(None, holding or self.file.adapter.rpartition(":")[0])
        return files.locate(store)

    def relabelled(self, label: str, hub: str | None = None) -> "PolicySource":
        """Returns the same policy under another label."""
        return self.model_copy(update={"label": printable(label), "hub": hub or self.hub})

    def with_file(self, file: PolicyFile) -> "PolicySource":
        """Returns the same weights with another policy file."""
        changed = self.model_copy(update={"file": file})
        vars(changed).pop("digest", None)  # A copy takes the cached value with it.
        return changed


def refuse_drafts(policies: Iterable[PolicySource]) -> None:
    """Refuses to score a policy whose wiring is not known to be right."""
    for policy in policies:
        if why := policy.file.draft:
            raise InputError(
                f"{policy.label} is a draft, and gets no score: {why}. Correct its policy.yaml, "
                "and then remove the key draft"
            )
