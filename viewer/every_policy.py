"""Trying one stretch of a run on every listed policy."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..files.errors import InputError
from ..policies.source import PolicySource
from ..recordings.recorder import branch
from ..recordings.recording import Recording
from ..rendering.headless import OnProgress
from ..rendering.layouts import MAX_ROBOTS
from ..rendering.wording import describe_push
from ..sim.episode import PolicyLoader
from ..sim.events import StandUp, Swap
from .playback import OpenRun
from .session import Session
from .workspace import Workspace

BEFORE_PUSH_S = 2.0
"""Time for each policy to take the robot over."""
AFTER_PUSH_S = 4.0


class Stretch(NamedTuple):
    """A part of a recording. It may reach past the end, where the last command is held."""

    recording: Recording
    from_s: float
    to_s: float
    description: str


def chosen_stretch(session: Session) -> Stretch | None:
    """The loop if there is one, or else the seconds around the selected run's nearest push."""
    run = session.selected
    if session.loop:
        from_s, to_s = session.loop
        return Stretch(run.recording, from_s, to_s, f"{from_s:.1f} s to {to_s:.1f} s")
    pushes = [(one, push) for one in (run.recording, *run.ghosts[::-1]) for push in one.pushes]
    if not pushes:
        return None
    recording, push = min(pushes, key=lambda found: abs(found[1].start_s - session.time_s))
    # It begins after any earlier fall, or no policy could stay up.
    ticks = recording.ticks[: recording.index_at(push.start_s) + 1]
    down = np.flatnonzero(ticks["down"])
    up_from_s = recording.times_s[min(down[-1] + 1, len(ticks) - 1) if len(down) else 0]
    from_s = max(push.start_s - BEFORE_PUSH_S, float(up_from_s))
    description = f"the {describe_push(recording, push)} at {push.start_s:.1f} s"
    return Stretch(recording, from_s, push.start_s + AFTER_PUSH_S, description)


def run_stretch(stretch: Stretch, source: PolicySource, load_policy: PolicyLoader) -> OpenRun:
    """Hands the robot to a policy at the stretch's start, and runs it to the end."""
    recording, from_s, to_s, _ = stretch
    original = PolicySource.model_validate(recording.moment_at(from_s).policy)
    swap = [] if original.digest == source.digest else [Swap(policy=source.as_data())]
    recorder = branch(recording, from_s, load_policy, swap, dropping=(Swap, StandUp))
    result = recorder.run(to_s).excerpt(from_s)
    broke = result.ending and result.ending.outcome != "complete"
    fell = result.ticks["down"][result.index_at(from_s) :].any()
    return OpenRun(result, judged_at_s=None if broke or fell else result.end_s)


def _fell_before_any_push(run: OpenRun, stretch: Stretch) -> bool:
    starts_s = (push.start_s for push in stretch.recording.pushes)
    pushes_s = [start_s for start_s in starts_s if stretch.from_s <= start_s < stretch.to_s]
    falls_s = [fall.time_s for fall in run.recording.falls() if fall.time_s > stretch.from_s]
    return bool(pushes_s and falls_s) and falls_s[0] < pushes_s[0]


def summary(stretch: Stretch, runs: Sequence[OpenRun], refused: Sequence[str]) -> str:
    """Says who stayed up, and whose fall was not the push's doing."""
    up = [run.recording.label for run in runs if run.judged_at_s is not None]
    sentences = [f"{len(up)} of {len(runs)} stayed up" + (f": {', '.join(up)}" if up else "")]
    if early := [run.recording.label for run in runs if _fell_before_any_push(run, stretch)]:
        sentences.append(f"Fell on taking over, before the push: {', '.join(early)}")
    if len(runs) > MAX_ROBOTS:
        sentences.append(f"The first {MAX_ROBOTS} are shown")
    if refused:
        sentences.append(f"Could not run: {', '.join(refused)}")
    return ". ".join(sentences)


def try_on_every_policy(work: Workspace) -> None:
    """Starts a job that runs the chosen stretch on the listed policies, and shows them in tiles."""
    session = work.session
    if session.role == "manipulator":
        raise InputError("compare arms with `surefoot bench manipulation`")
    if not (stretch := chosen_stretch(session)):
        raise InputError("push the robot first, or right-drag on the timeline to choose a stretch")
    if stretch.recording.ticks["down"][stretch.recording.index_at(stretch.from_s)]:
        raise InputError(
            f"the robot is down already at {stretch.from_s:.1f} s; choose an earlier start"
        )
    stretch = stretch._replace(recording=stretch.recording.excerpt())  # The live one moves on.
    usable = [entry.source for entry in work.policy_list.listed if not entry.problem]
    sources = list(filter(work.mode.suits, usable))

    def run_all(on_progress: OnProgress) -> tuple[list[OpenRun], list[str]]:
        runs, refused = [], []
        for done, source in enumerate(sources):
            on_progress(done / len(sources))
            try:
                runs.append(run_stretch(stretch, source, session.load_policy))
            except InputError:
                refused.append(source.label)
        if not runs:
            raise InputError("no listed policy can run here")
        return runs, refused

    def show(found: tuple[list[OpenRun], list[str]]) -> None:
        if work.session is session:  # Otherwise the user has opened something else meanwhile.
            work.view.layout = "grid"
            work.show_aside(found[0][:MAX_ROBOTS], summary(stretch, *found), stretch.from_s)

    session.playing = False
    work.jobs.start(f"Trying {len(sources)} policies", run_all, show)
