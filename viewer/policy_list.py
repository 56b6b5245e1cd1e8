"""The policies that the arrow keys walk through.

They load in the background, so swaps are instant.
"""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..files import assets
from ..files.errors import InputError
from ..policies.policy import LoadedPolicy, load_policy
from ..policies.source import PolicySource
from ..sim.control import Policy
from ..sim.episode import PolicyLoader
from ..sim.robots import Robot


@dataclass
class PolicyEntry:
    source: PolicySource
    trusted: bool
    """The user named it, as opposed to a recording."""
    ready: bool = False
    problem: str = ""


class PolicyList:
    def __init__(
        self, robot: Robot, stored_loader: PolicyLoader, store: Path | None = None
    ) -> None:
        self.robot, self.store = robot, store
        self._stored_loader = stored_loader
        self.entries: list[PolicyEntry] = []

    def add(self, sources: Sequence[PolicySource], *, trusted: bool) -> None:
        labels = {entry.source.label for entry in self.entries}
        self.entries += [
            PolicyEntry(source, trusted) for source in sources if source.label not in labels
        ]

    def add_and_load(self, source: PolicySource) -> PolicyEntry:
        """For a policy that was dropped on the window. It replaces an entry of the same label."""
        LoadedPolicy(source, self.robot)
        entry = PolicyEntry(source, trusted=True, ready=True)
        self.entries = [
            entry,
            *(other for other in self.entries if other.source.label != source.label),
        ]
        return entry

    def load(self, source: dict[str, Any], robot: Robot, store: Path | None) -> Policy:
        trusted = any(entry.trusted and entry.source.as_data() == source for entry in self.entries)
        return (load_policy if trusted else self._stored_loader)(source, robot, store or self.store)

    def start_loading(self) -> threading.Thread:
        thread = threading.Thread(target=self._load_all, name="surefoot policy loader", daemon=True)
        thread.start()
        return thread

    def _load_all(self) -> None:
        # Those that need no download come first, so that a slow network holds up nothing else.
        for entry in sorted(
            self.entries,
            key=lambda entry: not assets.is_available_offline(entry.source.file.downloads),
        ):
            try:
                self.load(entry.source.as_data(), self.robot, self.store)
                entry.ready = True
            except (InputError, OSError) as error:
                entry.problem = str(error)

    def neighbour(self, label: str, direction: int) -> PolicyEntry | None:
        """The next usable policy after this one, going round."""
        usable = [entry for entry in self.entries if entry.ready or entry.source.label == label]
        labels = [entry.source.label for entry in usable]
        if label not in labels:
            return next(iter(usable), None)
        return usable[(labels.index(label) + direction) % len(usable)] if len(usable) > 1 else None
