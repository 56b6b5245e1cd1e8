"""The least push that fells a policy, over directions and moments of its stride."""

import math
from typing import NamedTuple

import numpy as np

from ...recordings.recorder import Recorder
from ...sim.conditions import IDEAL
from ...sim.events import AddPush
from ...sim.pushes import Push
from ...sim.robots import load_robot
from ..limits import PUSH_S
from ..threshold import find_threshold
from ..trial import RECOVERY_S, BranchPoint, StopRule
from ..walker_trials import COMMANDS
from .margins import MOTION_S
from .routine import Evidence, Subject, run_until, schedule

MOMENTS = (0.0, 0.25, 0.5, 0.75)
"""Shares of a walker's stride, from a touchdown of its first foot, or of a tracker's motion."""
KICKS_M_S = [round(0.1 * 1.05**rung, 3) for rung in range(85)]
"""The pushes that are tried, as their impulse over the robot's mass."""
_STEADY_FROM_S = 2.0
_WATCHED_S = 2.0
_SHORTEST_SWING_S = 0.1
_USUAL_STRIDE_S = 0.8
_LONGEST_RECOVERY_S = 5.0


class LeastPush(NamedTuple):
    """The least push in one direction that felled the robot, or else the strongest tried."""

    direction_deg: int
    """Where it points, counter-clockwise from straight ahead."""
    force_n: float
    moment: float
    """One of `MOMENTS`."""
    fells: bool
    evidence: Evidence


def _start(subject: Subject, title: str) -> Recorder:
    phases = subject.phases([("stand", COMMANDS["stand"], 1), ("walk", COMMANDS["walk"], 20)])
    return subject.start(phases, IDEAL, 0, title)


def _moments_s(subject: Subject) -> list[float]:
    """The times at which to push."""
    if subject.motion:
        usable_s = max(min(subject.motion_s, MOTION_S) - RECOVERY_S - 1, 0)
        return [min(1, usable_s) + moment * usable_s for moment in MOMENTS]
    recording = _start(subject, "").run(_STEADY_FROM_S + 2 * _WATCHED_S)
    contacts_s = recording.times_s[recording.ticks["feet"] & 1 == 1]
    touchdowns_s = contacts_s[1:][np.diff(contacts_s) > _SHORTEST_SWING_S]
    touchdowns_s = touchdowns_s[touchdowns_s >= _STEADY_FROM_S]
    if len(touchdowns_s) < 2:  # It shuffles.
        touchdowns_s = _STEADY_FROM_S + np.array([0, _USUAL_STRIDE_S])
    stride_s = np.median(np.diff(touchdowns_s))
    return [float(touchdowns_s[0] + moment * stride_s) for moment in MOMENTS]


def _push(start: BranchPoint, direction_deg: int, force_n: float) -> AddPush:
    angle = start.place[2] + math.radians(direction_deg)
    push = Push(
        start_s=start.time_s,
        duration_s=PUSH_S,
        body=start.episode.robot.landmarks["chest"],
        force_n=force_n,
        direction=(math.cos(angle), math.sin(angle), 0),
    )
    return AddPush(push=push)


def find_least_push(subject: Subject, direction_deg: int) -> LeastPush:
    """Searches the moments for the least push in one direction that fells the ideal robot.

    A later moment is first tried just below the least so far, and searched only if that fells it.
    """
    mass_kg = load_robot(subject.robot).mass_kg
    forces_n = [float(f"{kick_m_s * mass_kg / PUSH_S:.3g}") for kick_m_s in KICKS_M_S]
    episode = _start(subject, "").episode
    moments_s = _moments_s(subject)
    starts = [BranchPoint(episode, at_s) for at_s in moments_s]
    least_n, weakest, fells = forces_n[-1], 0, False
    for index, start in enumerate(starts):

        def survives(force_n: float, start: BranchPoint = start) -> bool:
            recovered_s = start.time_s + PUSH_S + RECOVERY_S
            # A tracker need not be steady, since its motion may be a dance.
            until_s = recovered_s if subject.motion else start.time_s + _LONGEST_RECOVERY_S
            stop = StopRule(until_s, steady_after_s=recovered_s, down_for_s=0)
            return start.trial(_push(start, direction_deg, force_n), stop=stop).survived

        if forces_n and not survives(forces_n[-1]):
            failed_n = find_threshold(forces_n[:-1], survives).failed
            least_n, weakest, fells = failed_n or forces_n[-1], index, True
            forces_n = forces_n[: forces_n.index(least_n)]

    start, recorder = starts[weakest], _start(subject, f"{least_n:g} N push")
    schedule(recorder, start.time_s, _push(start, direction_deg, least_n))
    run_until(recorder, start.time_s + _LONGEST_RECOVERY_S)
    evidence = Evidence.of(f"push-{direction_deg}", recorder.recording, start.time_s)
    return LeastPush(direction_deg, least_n, MOMENTS[weakest], fells, evidence)
