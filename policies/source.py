"""A policy as data: its file, and where its weights are."""

from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from ..files import assets
from ..files.documents import Schema
from ..files.errors import UnavailableError
from ..files.hashes import digest_of
from ..files.user_files import UserFiles
from .schema import PolicyFile


class PolicySource(Schema):
    """All that is needed to load the same policy again. Recordings and results keep it."""

    label: str
    file: PolicyFile
    own: UserFiles | None = None
    hub: str | None = None
    """`org/name@commit`, if it came from the Hub."""
    assumed: dict[str, str] = {}
    """For an imported policy: the keys whose values its files did not give, and what was
    assumed."""

    def as_data(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)

    @cached_property
    def digest(self) -> str:
        """Changes with the weights or the wiring, but not with names or folders."""
        described = {"name", "title", "homepage", "licence", "unverified"}
        wiring = self.file.model_dump(mode="json", exclude_defaults=True, exclude=described)
        wiring.get("server", {}).pop("timeout_s", None)
        return digest_of([wiring, self.own and sorted(self.own.hashes.values())])

    def folder(self, store: Path | None = None) -> Path:
        """Where its files are, once any have been downloaded."""
        if self.own and self.file.adapter:
            with suppress(UnavailableError):  # The original, since it may read files beside it.
                return self.own.locate(None)
        return self.own.locate(store) if self.own else assets.fetch(self.file.downloads)

    def relabelled(self, label: str, hub: str | None = None) -> "PolicySource":
        return self.model_copy(update={"label": label, "hub": hub or self.hub})

    def with_file(self, file: PolicyFile) -> "PolicySource":
        return PolicySource(label=self.label, file=file, own=self.own, hub=self.hub)
