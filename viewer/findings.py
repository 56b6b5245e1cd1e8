"""Running `check`, `preflight` and `shrink` from the window, and showing what they find."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from ..diagnosis import check, shrink
from ..files.cores import usable_cores
from ..files.paths import unused_path
from ..policies.source import PolicySource
from ..recordings.recording import Recording
from ..recordings.storage import load_recording
from ..rendering.headless import OnProgress
from ..sim.robots import RobotSource
from .playback import OpenRun
from .workspace import Workspace


class Finding(NamedTuple):
    """One sentence about a policy."""

    level: Literal["pass", "warn", "fail"]
    sentence: str
    replay: Callable[[], Recording] | None = None
    """Makes or reads the run that shows it, which may take a second."""
    time_s: float | None = None
    """Where in that run to look."""


def _trial_in_words(trial: dict[str, Any]) -> str:
    words = f"{trial['name'].capitalize()}: {trial['description']}"
    if trial["verdict"] == "ok" and any(command := trial.get("command") or ()):
        axis = int(np.argmax(np.abs(command)))
        unit = "rad/s" if axis == 2 else "m/s"
        words += f", {trial['achieved'][axis]:.2f} of {command[axis]:.2f} {unit}"
    return words


def check_findings(source: PolicySource, robot: RobotSource, _: OnProgress) -> list[Finding]:
    """Runs `surefoot check`, and returns its verdict, its trials and its warnings."""
    found = check.check(source, robot)
    findings = [Finding("pass" if found["ok"] else "fail", found["verdict"])]
    for trial in [*found["trials"], *found.get("opposite_trials", ())]:
        level = "fail" if not trial["passes"] else "pass" if trial["verdict"] == "ok" else "warn"
        replay = partial(check.replay_trial, source, robot, trial["name"])
        findings.append(Finding(level, _trial_in_words(trial), replay))
    return findings + [Finding("warn", warning) for warning in found["warnings"]]


def preflight_findings(
    source: PolicySource, robot: RobotSource, on_progress: OnProgress
) -> list[Finding]:
    """Runs `surefoot preflight` into a folder under `runs/`, and returns its card's findings."""
    from ..bench.preflight.running import run_preflight

    out = unused_path(Path("runs", "preflight"))
    jobs = max(usable_cores() - 1, 1)  # One core is left to the window.
    (card,) = run_preflight([source], robot, out, jobs=jobs, on_progress=on_progress)
    findings = [Finding(card.level, f"{card.summary} The card is {out / 'report.html'}.")]
    for found in card.findings:
        replay = partial(load_recording, out / found.recording) if found.recording else None
        findings.append(Finding(found.level, found.sentence, replay, found.time_s))
    return findings + [Finding("warn", note) for note in card.notes]


def open_finding(work: Workspace, finding: Finding) -> None:
    """Starts a job that shows a finding's run, from just before what it is about."""

    policy_list = work.policy_list

    def show(recording: Recording) -> None:
        if work.policy_list is not policy_list:  # The user has opened something else meanwhile.
            return
        work.show_aside([OpenRun(recording)], finding.sentence)
        if not work.session.jump_to_fall() and finding.time_s:
            work.session.seek(finding.time_s - 1)

    if replay := finding.replay:
        work.jobs.start("Opening the replay", lambda _: replay(), show)


def shrink_selected(work: Workspace) -> None:
    """Starts a job that reduces the selected run's fall to the pushes that cause it."""
    session = work.session
    recording = session.selected.recording.excerpt()

    def show(shrunk: Recording) -> None:
        if work.session is session:  # Otherwise the user has opened something else meanwhile.
            work.show_aside([OpenRun(shrunk)], f"{shrunk.label} {shrink.describe(shrunk)}")

    work.jobs.start("Shrinking", lambda _: shrink.shrink(recording, session.load_policy), show)
