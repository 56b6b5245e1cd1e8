"""Making one run: simulating it, scoring it, measuring it and finding why it fell."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...diagnosis.cause import Cause, find_cause
from ...files.errors import InputError, UnavailableError
from ...files.user_files import without_folders
from ...policies.policy import LoadedPolicy, load_policy, program_of
from ...policies.programs.report import ProgramReport
from ...recordings.measures import measure
from ...recordings.recorder import Recorder
from ...recordings.recording import Recording
from ...recordings.storage import recording_bytes
from ...sim.episode import Episode, PolicyLoader
from ...sim.pushes import side_in_words
from ...sim.tasks.task import Ending
from .campaign import Campaign
from .runs import Case, LastPush, Run, RunKey
from .scoring import FinishedRun


class RunResult(NamedTuple):
    """One finished run, as a worker returns it. A worker may be remote, so it writes nothing."""

    run: Run
    recording: bytes = b""
    attachment: bytes = b""


class OpeningActions:
    """Sums up a policy's first joint targets in a few numbers, to tell later if it has changed."""

    _TICKS, _NUMBERS = 100, 10

    def __init__(self) -> None:
        self._mixes: list[float] = []

    @property
    def is_full(self) -> bool:
        """Whether it has seen enough ticks."""
        return len(self._mixes) == self._TICKS

    def note(self, episode: Episode) -> None:
        """Takes in the tick that has just ended."""
        if not self.is_full and not episode.ending and episode.task.policy_is_on:
            # Unequal weights, or changes in two joints could cancel.
            self._mixes.append(
                float(episode.command.angle_rad @ np.cos(np.arange(len(episode.command.angle_rad))))
            )

    def summary(self) -> list[float]:
        """Returns the numbers."""
        size = self._TICKS // self._NUMBERS
        blocks = (self._mixes[start : start + size] for start in range(0, len(self._mixes), size))
        return [round(sum(block) / size, 6) for block in blocks]


def policy_warnings(episode: Episode) -> list[str]:
    """Returns what is doubtful about running this policy on this robot."""
    assert isinstance(episode.policy, LoadedPolicy)
    return episode.policy.warnings


def _run_to_end(
    campaign: Campaign, case: Case, episode: Episode, after_tick: Callable[[Episode], None]
) -> Recorder:
    recorder, timeout_s = Recorder(episode, title=str(case)), campaign.suite.timeout_s(case)
    deadline = time.monotonic() + timeout_s

    def is_late() -> bool:
        after_tick(episode)
        return time.monotonic() > deadline

    if not recorder.run(stop=is_late).ending:
        recorder.recording.ending = episode.ending = Ending(
            "error", episode.task.clock_s, f"it took longer than {timeout_s:g} s"
        )
    return recorder


def simulate(campaign: Campaign, store: Path, key: RunKey, loader: PolicyLoader) -> Recorder:
    """Simulates one policy's run on one case in this process. `store` holds the user's files."""
    episode = Episode(campaign.setup(*key, store), loader, store)
    recorder = _run_to_end(campaign, key[1], episode, lambda _: None)
    recorder.recording.store = store
    return recorder


def final_hash(recording: Recording) -> str:
    """Returns the hash of a recording's last state, which depends on every tick before it."""
    return f"{int(recording.ticks['hash'][-1]):016x}"


def broken_run(key: RunKey, why: str) -> RunResult:
    """Returns the result of a run that could not be made."""
    detail = without_folders(why)
    return RunResult(Run(policy=key[0], case=key[1], outcome="error", survival_s=0, detail=detail))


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


def _with_report(run: Run, report: ProgramReport | None) -> Run:
    """A program's fall is explained by what it does wrong, if anything."""
    faults = report.warnings() if report and run.outcome == "fell" else []
    detail = " ".join(filter(None, (run.detail, *faults)))
    return run.model_copy(update={"program": report, "detail": detail})


class RunMaker(NamedTuple):
    """What a worker does with each job."""

    campaign: Campaign
    store: Path
    finds_causes: bool = True

    def __call__(self, key: RunKey) -> RunResult:
        result = self._attempt(key)
        return self._attempt(key) if result.run.outcome == "invalid" else result

    def _attempt(self, key: RunKey) -> RunResult:
        (label, case), policy = key, self.campaign.policy(key[0]).file
        started_s, opening = time.monotonic(), OpeningActions()
        try:
            episode = Episode(self.campaign.setup(*key, self.store), load_policy, self.store)
            episode.world.log_load()
            after_tick = opening.note if policy.may_change_unseen else lambda _: None
            recorder = _run_to_end(self.campaign, case, episode, after_tick)
        except UnavailableError:
            raise  # No fault of the policy's, and every other run would meet it too.
        except InputError as error:
            return broken_run(key, str(error))
        recording = recorder.recording
        assert recording.ending
        recording.store = self.store
        recording.ending = recording.ending._replace(
            detail=without_folders(recording.ending.detail)
        )
        outcome, survival_s, detail = recording.ending
        run = Run(
            policy=label,
            case=case,
            outcome=outcome,
            survival_s=round(survival_s, 3),
            detail=detail,
            final_hash=final_hash(recording),
            delay_ms=round(recording.moment_at(recording.start_s).conditions.delay_ms, 1),
            opening_actions=opening.summary(),
        )
        if program := program_of(episode.policy):
            program.stop()
            run = _with_report(run, program.report())
        if run.broke:
            changes = {"survival_s": 0.0, "detail": f"at {survival_s:.2f} s: {detail}"}
            attachment = b""
        else:
            finished = FinishedRun(run.policy, case, recorder, time.monotonic() - started_s)
            scores, attachment, shortfall = self.campaign.scoring.score(finished)
            changes = {"scores": scores, "measures": measure(recorder)}
            if outcome == "fell":
                changes |= self._blame(recorder)
            elif outcome == "complete" and shortfall:
                changes |= {"outcome": "failed", "detail": shortfall}
        recorder.episode.world.close()
        run = run.model_copy(update=changes)
        # Any other run can be made again from its seed.
        kept = not run.completed or policy.server or policy.program
        return RunResult(run, recording_bytes(recording) if kept else b"", attachment)

    def _blame(self, recorder: Recorder) -> dict[str, Any]:
        """The fields of a fallen run that say why it fell."""
        recording, episode = recorder.recording, recorder.episode
        episode.world.load_log = None
        cause: Cause | None = None
        is_program = episode.policy.info.program is not None  # Each trial would start it again.
        if self.finds_causes and episode.policy.info.role == "walker" and not is_program:
            # An adapter may be unable to go on from a snapshot, which must not cost its score.
            with suppress(InputError):
                cause = find_cause(recording, load_policy, episode)
        push_mattered = cause is None or "push" in cause.factors
        return {"cause": cause, "felled_by": _last_push(recording) if push_mattered else None}
