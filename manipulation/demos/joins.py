"""Pairing a dataset's episodes with an index's attempts, by their trajectories alone."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pydantic

from ...files.documents import read_json_as
from ...files.errors import InputError
from ..conventions import CONVENTIONS
from ..hand import Hand
from . import lerobot
from .demo import Demo
from .index import AttemptKey

POINTS = 32
MAX_COST_RATIO = 0.5
"""An episode stays unmatched unless its best attempt is twice as near as the next."""


def _resampled(trajectories: Sequence[np.ndarray]) -> np.ndarray:
    """Resamples each to the same number of points, so that their rates need not agree."""
    wanted = np.linspace(0, 1, POINTS)
    return np.array(
        [
            np.concatenate([np.interp(wanted, np.linspace(0, 1, len(v)), v) for v in states.T])
            for states in trajectories
        ]
    )


def match_episodes(
    episodes: Mapping[int, np.ndarray], attempts: Mapping[AttemptKey, np.ndarray]
) -> dict[int, AttemptKey]:
    """Pairs episodes with attempts one to one, at the least total distance."""
    from scipy.optimize import linear_sum_assignment
    from scipy.spatial.distance import cdist

    costs = cdist(_resampled(list(episodes.values())), _resampled(list(attempts.values())))
    numbers, keys = list(episodes), list(attempts)
    return {
        numbers[row]: keys[column]
        for row, column in zip(*linear_sum_assignment(costs), strict=True)
        if costs[row, column] < MAX_COST_RATIO * np.delete(costs[row], column).min(initial=np.inf)
    }


class _Record(pydantic.BaseModel):
    episode_index: int
    task_id: int
    attempt_id: int


class _Manifest(pydantic.BaseModel):
    records: list[_Record]


def _stated(path: Path) -> dict[int, AttemptKey]:
    if not path.is_file():
        raise InputError(f"{path} is missing, so nothing joins the episodes to the index")
    if not (records := read_json_as(_Manifest, path, max_bytes=100_000_000).records):
        line = path.read_bytes().partition(b'"records"')[0].count(b"\n") + 1
        raise InputError(f"{path}:{line}: it has no records, although there are episodes")
    return {one.episode_index: AttemptKey(one.task_id, one.attempt_id) for one in records}


def recover_join(
    dataset: Path, demos: Mapping[AttemptKey, Demo]
) -> tuple[dict[str, Any], list[str]]:
    """Matches a dataset's episodes to attempts, and returns that join and any problems.

    Where the dataset's manifest states a join, ours is scored against it.
    """
    episodes, hand = lerobot.episode_states(dataset), Hand(next(iter(demos.values())).robot)
    found: dict[int, AttemptKey] = {}
    for convention in (kind(hand) for kind in CONVENTIONS.values()):
        attempts = {key: lerobot.states_of(demo, convention) for key, demo in demos.items()}
        if len({states.shape[1] for states in (*episodes.values(), *attempts.values())}) == 1:
            found = max(found, match_episodes(episodes, attempts), key=len)
    records = [
        {"episode_index": episode, **key._asdict(), "join_origin": "action_match"}
        for episode, key in found.items()
    ]
    join = {"episodes": len(episodes), "matched": len(found), "records": records}
    try:
        stated = _stated(path := dataset / lerobot.MANIFEST)
    except InputError as error:
        return join, [str(error)]
    wrong = [episode for episode, key in found.items() if stated.get(episode, key) != key]
    right = sum(stated.get(episode) == key for episode, key in found.items())
    problems = [f"{path}: episode {i} moves like {found[i]}, not {stated[i]}" for i in wrong]
    return join | {"stated": len(stated), "right": right, "wrong": len(wrong)}, problems
