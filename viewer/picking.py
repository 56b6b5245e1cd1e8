"""Running `pick` on the listed checkpoints, and handing the robot to its winner."""

import sys
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from ..files.errors import InputError
from ..files.workers import usable_cores
from ..rendering.headless import OnProgress
from . import checkpoints, live_runs
from .workspace import Workspace

_PICKING = "Picking"


def candidates(work: Workspace) -> list[Path]:
    """The networks of the listed checkpoints that the user has opened."""
    entries = (entry for entry in work.policy_list.listed if entry.trusted and entry.run)
    return [entry.network for entry in entries if entry.network]


def is_picking(work: Workspace) -> bool:
    """Whether a pick is running."""
    return any(job.description.startswith(_PICKING) for job in work.jobs.running)


def start_pick(work: Workspace, **options: object) -> None:
    """Starts a job that races the listed checkpoints. `options` are those of `surefoot pick`."""
    from ..bench.pick.request import PickRequest
    from ..bench.pick.running import run_pick

    if len(networks := candidates(work)) < 2:
        raise InputError("open a run folder with two checkpoints or more first")
    policy_list, notify = work.policy_list, partial(print, file=sys.stderr)
    jobs = max(usable_cores() - 1, 1)  # One core is left to the window.
    options = {"robot": work.opened.argument_for(policy_list.robot), "jobs": jobs} | options

    def race(on_progress: OnProgress) -> tuple[Path, Path | None, bool | None]:
        def bar(stage: str) -> AbstractContextManager[Any]:
            job.description = f"{_PICKING}: {stage.lower()}"
            on_progress(0)
            return nullcontext(on_progress)

        request = PickRequest.of(networks, None, None, options, notify)
        outcome = run_pick(request, notify, bar)
        notify(outcome.sentence)
        if not outcome.best:
            raise InputError(outcome.sentence)
        winner = next(each for each in request.checkpoints if each.label == outcome.best[0])
        return request.folder, winner.network, outcome.ready

    def show(found: tuple[Path, Path | None, bool | None]) -> None:
        folder, network, is_ready = found
        work.notices.show_saved(str(folder / "report.html"))
        policy_list.scores |= checkpoints.scores_in(folder / "pick.json")
        winners = (entry.source for entry in work.policy_list.entries if entry.network == network)
        if winner := next(winners, None):
            live_runs.select(work, winner)
            if not work.session.playing:
                work.session.step(1)  # So that the stage names the winner.
            but = ", but it fails its preflight" if is_ready is False else ""
            work.notices.show(f"Picked {winner.label}{but}. The report is {folder / 'report.html'}")

    job = work.jobs.start(_PICKING, race, show)
