"""Spreads the trials of a preflight over worker processes. Policies are loaded only there."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from ...diagnosis.limits import DIRECTIONS_DEG
from ...diagnosis.preflight.card import Card, judge
from ...diagnosis.preflight.margins import LEVELS, find_margin
from ...diagnosis.preflight.pushes import find_least_push
from ...diagnosis.preflight.routine import IMPERFECT, SEEDS, Conditions, subject_of
from ...diagnosis.preflight.runs import run_ideal, run_routine
from ...diagnosis.preflight.trials import Trials
from ...diagnosis.preflight.vibration import measure_vibration
from ...diagnosis.preflight.wiring import check_wiring
from ...files.cores import usable_cores
from ...files.errors import error_context
from ...files.pool import WorkerOptions, open_pool
from ...files.user_files import PORTABLE, without_folders
from ...policies.source import PolicySource
from ...sim.motion import Motion
from ...sim.robots import RobotSource, load_robot
from .folder import write_folder
from .page import render_page

HANG_TIMEOUT_S = 300
_FIRST_STAGE_SHARE = 0.1


class Job(NamedTuple):
    """One trial or search of one policy."""

    label: str
    call: Callable[[], Any]


Stage = Callable[[Trials], Iterator[Job]]
SourceT = TypeVar("SourceT", PolicySource, RobotSource)


class _Lost(NamedTuple):
    reason: str


def _work(job: Job) -> tuple[str, Any]:
    return job.label, job.call()


def first_jobs(trials: Trials) -> Iterator[Job]:
    """Yields the jobs that tell whether the others are worth their time."""
    for work in (run_ideal, check_wiring):
        yield Job(trials.subject.policy.label, partial(work, trials.subject))


def margin_jobs(trials: Trials) -> Iterator[Job]:
    """Yields the searches for margins and pushes, if the policy works on the ideal robot."""
    subject, label = trials.subject, trials.subject.policy.label
    if trials.works and not trials.lost:
        for key in LEVELS:
            yield Job(label, partial(find_margin, subject, key))
        for direction_deg in DIRECTIONS_DEG:
            yield Job(label, partial(find_least_push, subject, direction_deg))


def _later_jobs(trials: Trials) -> Iterator[Job]:
    subject, label = trials.subject, trials.subject.policy.label
    yield from margin_jobs(trials)
    if trials.stands and not trials.lost:
        for seed in SEEDS:
            yield Job(label, partial(run_routine, subject, trials.conditions, seed))
        yield Job(label, partial(measure_vibration, subject, trials.conditions))


def run_trials(
    everyone: Sequence[Trials],
    stages: Sequence[Stage] = (first_jobs, _later_jobs),
    *,
    processes: int,
    hang_timeout_s: float = HANG_TIMEOUT_S,
    on_progress: Callable[[float], object],
) -> None:
    """Runs the jobs of two stages, and adds each result to its policy's trials."""
    by_label = {trials.subject.policy.label: trials for trials in everyone}
    options = WorkerOptions(jobs=processes, hang_timeout=hang_timeout_s)
    shares = (0, _FIRST_STAGE_SHARE, 1)
    with open_pool(_work, options, lambda job, why: (job.label, _Lost(why))) as pool:
        for stage, (start, end) in zip(stages, itertools.pairwise(shares), strict=True):
            jobs = [job for trials in everyone for job in stage(trials)]
            results = pool.map(job for job in jobs if not by_label[job.label].lost)
            for done, (label, result) in enumerate(results, 1):
                if isinstance(result, _Lost):
                    by_label[label].lost = without_folders(result.reason)
                else:
                    by_label[label].add(result)
                on_progress(start + (end - start) * done / len(jobs))


def _portable(source: SourceT) -> SourceT:
    """The same source without the path of the user's folder, which recordings would keep."""
    return source.model_validate(source.model_dump(mode="json", context=PORTABLE))


def run_preflight(
    policies: Sequence[PolicySource],
    robot: RobotSource,
    out: Path,
    *,
    conditions: Conditions = IMPERFECT,
    motion: Motion | None = None,
    jobs: int | None = None,
    hang_timeout_s: float = HANG_TIMEOUT_S,
    on_progress: Callable[[float], object] = lambda share: None,
) -> list[Card]:
    """Runs the preflight of each policy, writes the folder `out`, and returns the cards.

    It prints nothing. `on_progress` is given the share that is done, and may raise to cancel.
    An earlier preflight in `out` is replaced.
    """
    everyone = [
        Trials(subject_of(_portable(policy), _portable(robot), motion), conditions)
        for policy in policies
    ]
    with error_context(out):
        out.mkdir(parents=True, exist_ok=True)
    processes = jobs or usable_cores()
    run_trials(
        everyone, processes=processes, hang_timeout_s=hang_timeout_s, on_progress=on_progress
    )
    cards, recordings = [], {}
    for trials in everyone:
        card, of_card = judge(trials, load_robot(robot))
        cards.append(card)
        recordings |= of_card
    page = render_page(cards, everyone, out)
    write_folder(out, cards, policies, robot, conditions, recordings, page)
    return cards
