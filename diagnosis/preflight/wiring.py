"""The wiring check, as one trial of a preflight."""

from typing import NamedTuple

from ...files.user_files import without_folders
from ..check import check, replay_trial
from .routine import Evidence, Subject


class WiringCheck(NamedTuple):
    """What `check` found."""

    trials: int
    problems: list[tuple[str, str]]
    """The name of each trial that was not passed, and what happened in it."""
    warnings: list[str]
    evidence: Evidence
    """Of the first trial that was not passed, or else of the first."""


def check_wiring(subject: Subject) -> WiringCheck:
    """Runs the trials of `check`, without its search for a fix."""
    found = check(subject.policy, subject.robot, fixes=False)
    trials = found["trials"] + found["opposite_trials"]
    failed = [trial for trial in trials if not trial["passes"]]
    if failed:
        # A weak strafe or turn alone is let pass, but it is not counted as sound beside a failure.
        failed += [trial for trial in trials if trial["passes"] and trial["verdict"] != "ok"]
    recording = replay_trial(subject.policy, subject.robot, (failed or trials)[0]["name"])
    return WiringCheck(
        trials=len(trials),
        problems=[(trial["name"], without_folders(trial["description"])) for trial in failed],
        warnings=found["warnings"],
        evidence=Evidence.of("wiring", recording, recording.start_s),
    )
