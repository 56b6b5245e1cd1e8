"""The policies that the arrow keys go through. They load in the background, so swaps are quick."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..files import assets
from ..files.errors import InputError
from ..policies import catalogue
from ..policies.lookup import PolicyFinder
from ..policies.pairing import can_drive
from ..policies.policy import load_policy
from ..policies.source import PolicySource
from ..sim.control import Policy, Role
from ..sim.episode import PolicyLoader
from ..sim.robots import Robot, RobotSource


def catalogue_for(robot: RobotSource, role: Role, *, published: bool = False) -> list[PolicySource]:
    """The catalogue's policies for a robot: its family's, or else a sister robot's that fit it."""
    if role == "manipulator":
        return PolicyFinder(role=role).find_all(catalogue.names(role))
    if of_family := catalogue.for_robot(robot.family, role, published=published):
        return of_family
    every = [catalogue.from_catalogue(name, published=published) for name in catalogue.names(role)]
    return [one for one in every if robot.runs(one.file.robot) and can_drive(one, robot)]


def default_policy(robot: RobotSource, role: Role) -> PolicySource | None:
    """The policy that a robot starts with if none is named, which needs no download if any does."""
    if catalogue.for_robot(robot.family, role):
        return catalogue.first_available(robot.family, role)
    return min(catalogue_for(robot, role), key=_needs_download, default=None)


def _needs_download(source: PolicySource) -> bool:
    return not assets.is_available_offline(source.file.downloads)


@dataclass
class PolicyEntry:
    """One row of the list."""

    source: PolicySource
    trusted: bool
    """The user named it, as opposed to a recording."""
    ready: bool = False
    problem: str = ""


class PolicyList:
    """The policies for one robot, and a filter on them."""

    def __init__(
        self, robot: Robot, stored_loader: PolicyLoader, store: Path | None = None
    ) -> None:
        self.robot, self.store = robot, store
        self._stored_loader = stored_loader
        self.entries: list[PolicyEntry] = []
        self.filter = ""
        """Words that must all occur in a listed policy's label or title."""
        self._loader: threading.Thread | None = None

    @property
    def listed(self) -> list[PolicyEntry]:
        """The entries that pass the filter."""
        words = self.filter.casefold().split()
        return [
            entry
            for entry in self.entries
            if all(w in f"{entry.source.label} {entry.source.file.title}".casefold() for w in words)
        ]

    def add(self, sources: Sequence[PolicySource], *, trusted: bool) -> None:
        """Appends the policies whose labels are not in the list yet."""
        for source in sources:
            if all(entry.source.label != source.label for entry in self.entries):
                self.entries.append(PolicyEntry(source, trusted))

    def put_first(self, source: PolicySource) -> None:
        """Adds a policy that has been loaded once, in place of any entry of the same label."""
        others = [entry for entry in self.entries if entry.source.label != source.label]
        self.entries = [PolicyEntry(source, trusted=True, ready=True), *others]

    def load(self, source: dict[str, Any], robot: Robot, store: Path | None) -> Policy:
        """Loads a policy, and runs its code only if the user named it."""
        trusted = any(entry.trusted and entry.source.as_data() == source for entry in self.entries)
        return (load_policy if trusted else self._stored_loader)(source, robot, store or self.store)

    def start_loading(self) -> threading.Thread:
        """Starts to load every entry in a thread, unless that has started already."""
        if self._loader is None:
            self._loader = threading.Thread(
                target=self._load_all, name="surefoot policy loader", daemon=True
            )
            self._loader.start()
        return self._loader

    def _load_all(self) -> None:
        # Those that need no download come first, so that a slow network holds up nothing else.
        for entry in sorted(self.entries, key=lambda entry: _needs_download(entry.source)):
            try:
                self.load(entry.source.as_data(), self.robot, self.store)
                entry.ready = True
            except (InputError, OSError) as error:
                entry.problem = str(error)

    def neighbour(self, label: str, direction: int) -> PolicyEntry | None:
        """The next usable policy after this one among those listed, going round."""
        usable = [entry for entry in self.listed if entry.ready or entry.source.label == label]
        labels = [entry.source.label for entry in usable]
        if label not in labels:
            return next(iter(usable), None)
        return usable[(labels.index(label) + direction) % len(usable)] if len(usable) > 1 else None
