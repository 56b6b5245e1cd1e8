"""The one runner: it makes the runs that a result folder lacks."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from pydantic import Field

from ...files.atomic import write_bytes
from ...files.documents import Schema
from ...files.errors import InputError, UnavailableError, error_context, requires_extra
from ...files.hashes import digest_of
from ...policies.policy import load_policy
from ...recordings.recorder import Recorder
from ...recordings.recording import Recording
from ...recordings.storage import recording_bytes
from ...sim.episode import Episode, PolicyLoader
from ...sim.pushes import side_in_words
from ...sim.tasks.task import Ending
from .campaign import Campaign
from .results import Results
from .runs import Case, LastPush, Run
from .suite import FinishedRun, RunScores
from .workers import default_jobs, map_unordered, set_watchdog

RunKey = tuple[str, Case]
"""A policy's label, and a case."""

_LOADING_S = 600  # A run's first load may have to download.


class RunnerOptions(Schema):
    """How the runs are made. None of it changes a score."""

    jobs: int | None = Field(default=None, ge=1, le=1024)
    scheduler: str | None = None
    hang_timeout: float = Field(default=60, gt=0, le=86_400)
    recordings_gb: float = Field(default=2, ge=0)


class RunResult(NamedTuple):
    """A worker writes nothing itself, since it may be on another machine."""

    run: Run
    recording: bytes = b""
    attachment: bytes = b""


def simulate(
    campaign: Campaign,
    store: Path,
    job: RunKey,
    loader: PolicyLoader,
    still_going: Callable[[], object] = lambda: None,
) -> Recorder:
    label, case = job
    episode = Episode(campaign.setup(label, case, store), loader, store)
    recorder = Recorder(episode, title=str(case))
    recorder.recording.store = store
    timeout_s = campaign.suite.timeout_s(case)
    began = next_sign = time.monotonic()
    while not episode.ending:
        if (now := time.monotonic()) >= next_sign:
            next_sign = now + 0.5
            still_going()
        recorder.tick()
        if now - began > timeout_s:
            recorder.recording.ending = episode.ending = Ending(
                "error", episode.task.clock_s, f"it took longer than {timeout_s:g} s"
            )
    return recorder


def final_hash(recording: Recording) -> str:
    return f"{int(recording.ticks['hash'][-1]):016x}"


def _last_push(recording: Recording) -> LastPush | None:
    falls = recording.falls()
    if not falls or not (push := falls[-1].push):
        return None
    return LastPush(
        body=push.body,
        side=side_in_words(push.direction, recording.heading_at(push.start_s)),
        force_n=round(push.force_n, 1),
        time_s=round(push.start_s, 3),
    )


def _broken(job: RunKey, cause: str) -> RunResult:
    return RunResult(Run(policy=job[0], case=job[1], outcome="error", survival_s=0, detail=cause))


def _make(campaign: Campaign, hang_timeout_s: float, store: Path, job: RunKey) -> RunResult:
    (label, case), began = job, time.monotonic()
    file = campaign.policy(label).file
    patience_s = hang_timeout_s + 0.5 + (file.server.timeout_s if file.server else 0)
    set_watchdog(_LOADING_S)
    try:
        recorder = simulate(campaign, store, job, load_policy, partial(set_watchdog, patience_s))
    except UnavailableError:
        raise  # No fault of the policy's, and every other run would meet it too.
    except InputError as error:
        return _broken(job, str(error))
    set_watchdog(_LOADING_S)
    recording = recorder.recording
    assert recording.ending
    outcome, survival_s, detail = recording.ending
    broke = outcome in ("error", "diverged")
    scores, attachment = (
        RunScores({})
        if broke
        else campaign.suite.score(FinishedRun(label, case, recorder, time.monotonic() - began))
    )
    run = Run(
        policy=label,
        case=case,
        outcome=outcome,
        survival_s=0.0 if broke else round(survival_s, 3),
        scores=scores,
        detail=f"at {survival_s:.2f} s: {detail}" if broke else detail,
        felled_by=_last_push(recording) if outcome == "fell" else None,
        final_hash=final_hash(recording),
    )
    # Any other run can be made again from its seed.
    kept = outcome != "complete" or file.server
    return RunResult(run, recording_bytes(recording) if kept else b"", attachment)


def _maker(campaign: Campaign, hang_timeout_s: float, store: Path) -> Callable[[RunKey], RunResult]:
    return partial(_make, campaign, hang_timeout_s, store)


def missing_runs(
    campaign: Campaign, cases: Sequence[Case], results: Results | None
) -> Iterator[RunKey]:
    """Case by case, so that an interrupted campaign is still a fair comparison."""
    for case in cases:
        for label in (policy.label for policy in campaign.policies):
            if campaign.suite.runs_on(label, case) and not (results and results.has(label, case)):
                yield label, case


def make_runs(
    results: Results, jobs: Iterator[RunKey], options: RunnerOptions, say: Callable[[str], object]
) -> Iterator[Run]:
    """A run's row is written after its files, so a run that has a row is whole."""
    campaign, folder = results.campaign, results.folder
    maker = partial(_maker, campaign, options.hang_timeout)
    if options.scheduler:
        with requires_extra("cluster", "--scheduler"):
            from .cluster import results_from_cluster
        files = {
            f"{digest_of(own.hashes)}/{name}": (own.locate(folder.inputs) / name).read_bytes()
            for own in campaign.own_files
            for name in own.hashes
        }
        coming = results_from_cluster(options.scheduler, maker, files, jobs, _broken, say)
    else:
        work = maker(folder.inputs.absolute())
        coming = map_unordered(work, jobs, options.jobs or default_jobs(), _broken)
    room = 1e9 * options.recordings_gb - sum(p.stat().st_size for p in folder.recordings.glob("*"))
    said_full = False
    for run, recording, attachment in coming:
        if attachment:
            with error_context(folder.path):
                campaign.suite.keep(folder.path, run, attachment)
        path = folder.recording(run.policy, run.case)
        if recording and len(recording) <= room:
            room -= len(recording)
            with error_context(folder.path):
                write_bytes(path, recording)
        else:
            path.unlink(missing_ok=True)  # Of an earlier try.
            if recording and not said_full:
                said_full = True
                say(
                    f"The recordings have reached --recordings-gb {options.recordings_gb:g}. "
                    "Further failures are simulated again when you open them."
                )
        results.add(run)
        yield run
