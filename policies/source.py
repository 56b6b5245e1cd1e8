"""A policy as data: its file, and where its weights are."""

from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from ..files import assets
from ..files.documents import Schema
from ..files.errors import UnavailableError, printable
from ..files.hashes import digest_of
from ..files.user_files import UserFiles
from .schema import PolicyFile


class PolicySource(Schema):
    """All that is needed to load the same policy again. Recordings and results keep it."""

    label: str
    file: PolicyFile
    own: UserFiles | None = None
    with_companions: UserFiles | None = None
    """For an adapter: its own file, and the modules and weights beside it that it uses."""
    hub: str | None = None
    """`org/name@commit`, if it came from the Hub."""
    assumed: dict[str, str] = {}
    """For an imported policy: the keys whose values its files did not give, and what was
    assumed."""
    not_applied: dict[str, str] = {}
    """For an imported policy: the keys of its config that Surefoot does not apply, and what each
    may change."""

    def as_data(self) -> dict[str, Any]:
        """Returns it as JSON data, without default values."""
        return self.model_dump(mode="json", exclude_defaults=True)

    @cached_property
    def digest(self) -> str:
        """A fingerprint that changes with the weights or wiring, but not with names or folders."""
        described = {"name", "title", "homepage", "licence", "unverified"}
        wiring = self.file.model_dump(mode="json", exclude_defaults=True, exclude=described)
        wiring.get("server", {}).pop("timeout_s", None)
        return digest_of([wiring, self.own and sorted(self.own.hashes.values())])

    @property
    def all_files(self) -> UserFiles | None:
        """The user's files that it needs in order to run."""
        return self.with_companions or self.own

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
        # Not model_copy, which would keep the cached digest.
        fields = {name: getattr(self, name) for name in PolicySource.model_fields}
        return PolicySource.model_validate(fields | {"file": file})
