"""Training runs in the window: finding their checkpoints, their known scores, and `pick`."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..files.documents import read_json_as
from ..files.errors import InputError, Notify
from ..files.tables import grouped
from ..policies import run_folders
from ..policies.lookup import find_checkpoints_and_robot, find_policies_and_robot
from ..policies.source import PolicySource
from ..policies.sweeps import swept_files
from ..sim.control import Role
from ..sim.episode import require_role
from ..sim.robots import RobotSource

_MOST_RACES = 50


class Found(NamedTuple):
    """The policies that a user named."""

    sources: list[PolicySource]
    """As they are listed."""
    first: PolicySource
    """The one that starts."""
    robot: RobotSource


class Score(NamedTuple):
    """What a race found of a checkpoint."""

    value: float
    is_best: bool
    description: str


def step_of(source: PolicySource) -> int | None:
    """The training step of a user's checkpoint, where its file's name ends in a number."""
    return run_folders.training_step(network.name) if (network := source.network_path) else None


def run_of(source: PolicySource) -> tuple[str, Path] | None:
    """The name and the folder of the training run, for a label such as `run/model_100`."""
    name, network = source.label.rpartition("/")[0], source.network_path
    return (name, run_folders.run_around(network.parent)) if name and network else None


def in_order_of_steps(sources: Sequence[PolicySource]) -> list[PolicySource]:
    """Keeps each run's checkpoints together, from its first step to its last and its exports."""
    groups = grouped(sources, lambda source: run_of(source) or source.label)
    return [
        source
        for group in groups.values()
        for source in sorted(group, key=lambda one: (step_of(one) is None, step_of(one) or 0))
    ]


def find(
    arguments: Sequence[str],
    robot: str | None,
    notify: Notify,
    *,
    role: Role | None = None,
    trust_code: bool = False,
) -> Found:
    """Finds the policies of some arguments. A run stands for all its checkpoints.

    The first that is named starts, or for a run its newest checkpoint.
    """
    files = [file for files in swept_files(arguments).values() for file in files]
    if all(run_folders.training_step(file.path.name) is None or not file.label for file in files):
        sources, source = find_policies_and_robot(
            arguments, robot, notify, role=role, trust_code=trust_code
        )
        return Found(sources, sources[0], source)
    checkpoints, source = find_checkpoints_and_robot(
        arguments, robot, notify, trust_code=trust_code
    )
    for checkpoint in checkpoints:
        if checkpoint.problem:
            notify(f"Passed over {checkpoint.label}: {checkpoint.problem}.")
    sources = in_order_of_steps([each.policy for each in checkpoints if each.policy])
    first, run = sources[0], run_of(sources[0])
    require_role(first.label, first.file.role, role or first.file.role)
    if run:
        of_run = (source for source in sources if run_of(source) == run)
        first = max(of_run, key=lambda source: -1 if (step := step_of(source)) is None else step)
    return Found(sources, first, source)


def scores_in(race: Path) -> dict[str, Score]:
    """The scores in a `pick.json`, by the hash of each checkpoint's network."""
    from ..bench.pick.outcome import Outcome

    outcome = read_json_as(Outcome, race)
    return {
        entry.weights.sha256: Score(
            entry.score,
            entry.policy in outcome.best[:1],
            f"Score {entry.score_text} over {entry.runs} runs in {race.parent}: "
            f"{entry.verdict(outcome.unit)}",
        )
        for entry in outcome.checkpoints
        if entry.weights and entry.score is not None
    }


def known_scores(store: Path | None) -> dict[str, Score]:
    """The scores of the races under `runs/`, the latest last, and of the open result folder."""
    scores: dict[str, Score] = {}
    races = sorted(Path("runs").glob("*/pick.json"), key=lambda path: path.stat().st_mtime)
    for race in [*races[-_MOST_RACES:], *(store.parent.glob("pick.json") if store else ())]:
        try:
            scores |= scores_in(race)
        except InputError as error:
            print(f"Its scores are not shown: {error}", file=sys.stderr)
    return scores
