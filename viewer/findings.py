"""Running `check`, `preflight` and `shrink` from the window, and showing what they find."""

from collections.abc import Callable
from typing import NamedTuple

from ..diagnosis import check, shrink
from ..diagnosis.check_trials import CheckTrial, CheckTrials
from ..diagnosis.finding import Finding
from ..diagnosis.routine import Subject
from ..files.pool import JobsOnly
from ..files.workers import usable_cores
from ..recordings.recording import Recording
from ..recordings.storage import load_recording
from ..rendering.headless import OnProgress
from .playback import OpenRun
from .workspace import Workspace


class Findings(NamedTuple):
    """What was found about one policy."""

    findings: list[Finding]
    replay: Callable[[str], Recording]
    """Makes or reads a finding's `recording`, which may take a second."""


def _of_trial(trial: CheckTrial) -> Finding:
    sentence = f"{trial.name.capitalize()}: {trial.description}"
    if trial.verdict != "ok":
        level = "warn" if trial.passes else "fail"
        return Finding(level=level, sentence=sentence, recording=trial.name)
    if trial.achieved and any(trial.command):
        unit = "rad/s" if trial.axis == 2 else "m/s"
        sentence += f", {trial.achieved[trial.axis]:.2f} of {trial.command[trial.axis]:.2f} {unit}"
    return Finding(level="pass", sentence=sentence, recording=trial.name)


def check_findings(subject: Subject, _: OnProgress) -> Findings:
    """Runs `surefoot check`, and returns its verdict, its trials and its warnings."""
    result = check.check(subject)
    verdict = Finding(level="pass" if result.ok else "fail", sentence=result.verdict)
    warnings = [Finding(level="warn", sentence=warning) for warning in result.warnings]
    findings = [verdict, *map(_of_trial, result.trials), *warnings]
    return Findings(findings, lambda name: CheckTrials.of(subject).record(name))


def preflight_findings(subject: Subject, on_progress: OnProgress) -> Findings:
    """Runs `surefoot preflight` into a folder under `runs/`, and returns its card's findings."""
    from ..bench.reports.preflight import REPORT, write_preflight
    from ..diagnosis.preflight.imperfect import usual_imperfections

    workers = JobsOnly(jobs=max(usable_cores() - 1, 1))  # One core is left to the window.
    conditions = usual_imperfections(subject.robot)
    preflight, folder = write_preflight([subject], conditions, workers, on_progress=on_progress)
    (card,) = preflight.policies
    summary = Finding(level=card.level, sentence=f"{card.summary} The card is {folder / REPORT}.")
    notes = [Finding(level="warn", sentence=note) for note in card.notes]
    return Findings([summary, *card.findings, *notes], lambda path: load_recording(folder / path))


def open_finding(work: Workspace, found: Findings, finding: Finding) -> None:
    """Starts a job that shows a finding's run, from just before what it is about."""
    policy_list = work.policy_list

    def show(recording: Recording) -> None:
        if work.policy_list is not policy_list:  # The user has opened something else meanwhile.
            return
        work.show_aside([OpenRun(recording)], finding.sentence)
        if not work.session.jump_to_fall() and finding.time_s:
            work.session.seek(finding.time_s - 1)

    if name := finding.recording:
        work.jobs.start("Opening the replay", lambda _: found.replay(name), show)


def shrink_selected(work: Workspace) -> None:
    """Starts a job that reduces the selected run's fall to the pushes that cause it."""
    session = work.session
    recording = session.selected.recording.excerpt()

    def show(shrunk: Recording) -> None:
        if work.session is session:  # Otherwise the user has opened something else meanwhile.
            work.show_aside([OpenRun(shrunk)], f"{shrunk.label} {shrink.describe(shrunk)}")

    work.jobs.start("Shrinking", lambda _: shrink.shrink(recording, session.load_policy), show)
