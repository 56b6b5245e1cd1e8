"""Loading a user's Python adapter in a worker, and noticing when it has changed.

An adapter's digest covers only its own file. Two more checks cover its weights and modules. The
files that it uses while loading are hashed. Compiled code such as ONNX Runtime opens files unseen,
so the first actions of every run are kept too, and one run's are made again before a folder is
extended.
"""

from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ...files.errors import InputError
from ...files.user_files import UserFiles
from ...files.workers import Worker, WorkerLostError
from ...policies.companions import OpenedFiles, companions_of
from ...policies.policy import LoadedPolicy, load_policy
from ...sim.episode import Episode
from .campaign import Campaign
from .runs import Case, Run
from .simulation import OpeningActions, policy_warnings

_ACTION_TOLERANCE_RAD = 1e-4  # Other processors round differently.


class Inspection(NamedTuple):
    """What loading an adapter once has shown."""

    hashes: dict[str, str]
    """Of the user's files that it used, by name."""
    beside: UserFiles | None = None
    """Its own file, with those of the others that lie in its folder."""
    warnings: Sequence[str] = ()
    load_error: str | None = None
    """Why its process hung or crashed while loading, if it did."""


def _in_fresh_process(work: Callable[[Any], Any], job: Any, hang_timeout_s: float) -> Any:
    with closing(Worker(work, hang_timeout_s=hang_timeout_s)) as worker:
        return worker(job)


def _inspect(campaign: Campaign, job: tuple[str, Case]) -> Inspection:
    setup, opened = campaign.setup(*job), OpenedFiles()
    episode = Episode(setup, load_policy)
    assert isinstance(episode.policy, LoadedPolicy)
    hashes, beside = companions_of(episode.policy, campaign.policy(job[0]).user_files, opened)
    return Inspection(hashes, beside, policy_warnings(episode))


def inspect_adapter(campaign: Campaign, job: tuple[str, Case], hang_timeout_s: float) -> Inspection:
    """Loads an adapter in a fresh process. An exception from its code is raised as `InputError`."""
    try:
        return _in_fresh_process(partial(_inspect, campaign), job, hang_timeout_s)
    except WorkerLostError as error:
        return Inspection({}, load_error=f"while loading, {error}")


def _opening_actions(campaign: Campaign, run: Run) -> list[float]:
    episode = Episode(campaign.setup(run.policy, run.case), load_policy)
    opening = OpeningActions()
    while not (episode.ending or opening.is_full):
        episode.tick()
        opening.note(episode)
    return opening.summary()


def acts_differently(campaign: Campaign, run: Run, hang_timeout_s: float) -> bool:
    """Whether an adapter now begins a stored run with other actions.

    An adapter that is merely random differs from itself too, so a difference counts only if three
    fresh processes agree on it.
    """
    probe = partial(_in_fresh_process, partial(_opening_actions, campaign), run, hang_timeout_s)

    def agree(first: list[float], second: list[float]) -> bool:
        return len(first) == len(second) and np.allclose(first, second, 0, _ACTION_TOLERANCE_RAD)

    try:
        now = probe()
        return not agree(now, run.opening_actions) and all(probe() == now for _ in range(2))
    except InputError:  # Its runs will say what is wrong.
        return False
