"""The policies that the arrow keys go through. They load in the background, so swaps are quick."""

import itertools
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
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
from .checkpoints import Score, in_order_of_steps, known_scores, run_of, step_of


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


def _unused(name: str, taken: set[str]) -> str:
    options = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
    return next(option for option in options if option not in taken)


@dataclass
class PolicyEntry:
    """One row of the list."""

    source: PolicySource
    trusted: bool
    """The user named it, as opposed to a recording."""
    ready: bool = False
    problem: str = ""

    @cached_property
    def run(self) -> str:
        """The name of the training run, if it is a checkpoint of one."""
        return found[0] if (found := run_of(self.source)) else ""

    @cached_property
    def network(self) -> Path | None:
        """Where its network lay, if that is a file of the user's."""
        return self.source.network_path

    @cached_property
    def step(self) -> int | None:
        """Its training step, if it is a checkpoint."""
        return step_of(self.source)

    def is_of(self, source: PolicySource) -> bool:
        """Whether it is the same policy, or another version of the same file."""
        is_same_file = self.network is not None and self.network == source.network_path
        return is_same_file or self.source.digest == source.digest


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
        self.scores: dict[str, Score] = {}
        """Those that `pick` has given, by the hash of a checkpoint's network."""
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

    def put(self, sources: Sequence[PolicySource]) -> list[PolicySource]:
        """Adds policies that have been loaded once, and returns them under the labels they got.

        A checkpoint goes among those of its run, and anything else first. None takes the place of
        another policy, except of an earlier version of the same file.
        """
        listed = {entry.source.label: entry for entry in self.entries}
        run_names = {run[1]: run[0] for e in self.entries if (run := run_of(e.source))}
        known_runs, added, on_top = set(run_names), [], []
        for source in sources:
            if run := run_of(source):
                name = run_names.setdefault(run[1], _unused(run[0], set(run_names.values())))
                label = f"{name}/{source.label.rpartition('/')[2]}"
            else:
                others = {label for label, entry in listed.items() if not entry.is_of(source)}
                label = _unused(source.label, others)
            added.append(source.relabelled(label))
            listed[label] = PolicyEntry(added[-1], trusted=True, ready=True)
            if not (run and run[1] in known_runs):
                on_top.append(label)
        ordered = in_order_of_steps(
            [listed[one].source for one in dict.fromkeys([*on_top, *listed])]
        )
        self.entries = [listed[source.label] for source in ordered]
        return added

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
        if any(entry.source.user_files for entry in self.entries):
            self.scores = known_scores(self.store) | self.scores
        # Those that need no download come first, so that a slow network holds up nothing else.
        for entry in sorted(
            self.entries, key=lambda e: (_needs_download(e.source), -(e.step or 0))
        ):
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
