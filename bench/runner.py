"""The one runner: it makes the runs that a result folder lacks."""

import json
import time
from collections.abc import Iterator, Sequence
from functools import partial

from ..policies.policy import LoadedPolicy, load_policy
from ..recordings.recorder import Recorder
from ..recordings.recording import Recording
from ..recordings.storage import save_recording
from ..sim.episode import Episode, PolicyLoader
from ..sim.files import write_text
from ..sim.pushes import side_in_words
from ..sim.robot import load_robot
from ..sim.tasks.task import Ending
from .campaign import Campaign
from .results import Folder, Results
from .suite import Blow, Case, Run
from .workers import results_as_they_come


def simulate(
    campaign: Campaign, folder: Folder, label: str, case: Case, loader: PolicyLoader
) -> Recorder:
    setup = campaign.setup(label, case, load_robot(campaign.robot, folder.inputs))
    recorder = Recorder(Episode(setup, loader, folder.inputs), title=str(case))
    recording, episode = recorder.recording, recorder.episode
    recording.store = folder.inputs
    timeout_s = campaign.suite.timeout_s(case)
    deadline = time.monotonic() + timeout_s
    while not episode.ending:
        recorder.tick()
        if time.monotonic() > deadline:
            recording.ending = episode.ending = Ending(
                "error", episode.task.clock_s, f"it took longer than {timeout_s:g} s"
            )
    return recorder


def final_hash(recording: Recording) -> str:
    return f"{int(recording.ticks['hash'][-1]):016x}"


def _last_blow(recording: Recording) -> Blow | None:
    falls = recording.falls()
    if not falls or not (push := falls[-1].push):
        return None
    return Blow(
        body=push.body,
        side=side_in_words(push.direction, recording.heading_at(push.start_s)),
        force_n=round(push.force_n, 1),
        time_s=round(push.start_s, 3),
    )


def _make_run(campaign: Campaign, folder: Folder, job: tuple[str, Case]) -> Run:
    label, case = job
    began = time.monotonic()
    finished = simulate(campaign, folder, label, case, load_policy)
    recording = finished.recording
    assert recording.ending
    outcome, survival_s, detail = recording.ending
    if outcome != "complete":
        save_recording(recording, folder.recording(label, case))
    broke = outcome in ("error", "diverged")
    if not broke and (diagnostics := campaign.suite.diagnose(case, finished)):
        diagnostics["wallMs"] = round(1000 * (time.monotonic() - began))
        write_text(folder.diagnostics(label, case), json.dumps(diagnostics, separators=(",", ":")))
    return Run(
        policy=label,
        case=case,
        outcome=outcome,
        survival_s=0.0 if broke else round(survival_s, 3),
        scores={} if broke else campaign.suite.score(finished),
        detail=f"at {survival_s:.2f} s: {detail}" if broke else detail,
        felled_by=_last_blow(recording) if outcome == "fell" else None,
        final_hash=final_hash(recording),
    )


def checked(campaign: Campaign, cases: Sequence[Case]) -> Campaign:
    """Download and load everything once, so that bad input is refused before anything is
    written."""
    robot = load_robot(campaign.robot)
    warnings = campaign.suite.check(robot, cases)
    for policy in campaign.policies:
        episode = Episode(campaign.setup(policy.label, cases[0], robot), load_policy)
        assert isinstance(episode.policy, LoadedPolicy)
        wiring = episode.policy.wiring
        if chatter := episode.world.chatter_warning(
            wiring.kp * wiring.owned, wiring.kd * wiring.owned
        ):
            warnings.append(f"{policy.label}: {chatter}")
    return campaign.model_copy(update={"warnings": warnings})


def missing_runs(
    results: Results, labels: Sequence[str], cases: Sequence[Case]
) -> list[tuple[str, Case]]:
    """Case by case, so that an interrupted campaign is still a fair comparison."""
    return [(label, case) for case in cases for label in labels if not results.get(label, case)]


def make_runs(results: Results, jobs: Sequence[tuple[str, Case]], processes: int) -> Iterator[Run]:
    work = partial(_make_run, results.campaign, results.folder)
    for run in results_as_they_come(work, jobs, min(processes, len(jobs))):
        results.add(run)
        yield run
