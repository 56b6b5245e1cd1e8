"""The margins: how far one condition can be from ideal, with the policy still doing its job."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from ...recordings.recording import Recording
from ...sim.conditions import Conditions
from ...sim.events import SetConditions, SetFloor
from ...sim.robots import load_robot
from ...sim.terrain import Floor
from ..limits import WALKING_SHARE
from ..threshold import find_threshold
from ..trial import VelocityMeter
from .routine import (
    SEEDS,
    SHORT_ROUTINE,
    Evidence,
    Subject,
    describe_ending,
    run_until,
    schedule,
)

MarginKey = Literal["delay_ms", "noise", "friction", "payload_kg", "motor_strength"]

LEVELS: dict[MarginKey, Sequence[float]] = {
    "delay_ms": [*range(0, 40, 2), *range(40, 100, 4), *range(100, 201, 10)],
    "noise": [*(quarter / 4 for quarter in range(16)), *range(4, 11)],
    "friction": [1, 0.8, 0.7, 0.6, 0.5, 0.45, 0.4, 0.35, 0.3, 0.25, 0.2, 0.15, 0.1, 0.075, 0.05],
    "payload_kg": [percent / 100 for percent in (*range(0, 50, 5), *range(50, 101, 10))],
    "motor_strength": [percent / 100 for percent in range(100, 25, -5)],
}
"""From easy to hard. Payloads are shares of the robot's mass."""
CHANGE_AT_S = 1.0
"""The robot is dropped onto the floor at the start, which no margin should have to include."""
MOTION_S = 12.0
"""A tracker's margins are found on this much of its motion."""


class Margin(NamedTuple):
    """The hardest level that was passed on every seed, and the next one."""

    key: MarginKey
    passed: float | None
    """None if even the easiest level failed."""
    failed: float | None
    """None if even the hardest level passed."""
    ending: str
    """What the policy does at the level that failed."""
    evidence: Evidence
    """Of the level that failed, or else of the hardest."""


class _Attempt(NamedTuple):
    problem: str
    recording: Recording
    time_s: float


def levels_of(key: MarginKey, mass_kg: float) -> list[float]:
    """Returns the levels among which a margin is searched for, in the unit of its key."""
    if key == "payload_kg":
        return [float(f"{share * mass_kg:.3g}") for share in LEVELS[key]]
    return list(LEVELS[key])


def _attempt(subject: Subject, key: MarginKey, level: float, seed: int) -> _Attempt:
    phases = subject.phases(SHORT_ROUTINE)
    conditions = Conditions(payload_kg=level if key == "payload_kg" else 0)
    recorder = subject.start(phases, conditions, seed, f"{key} {level:g}")
    if key == "friction":
        schedule(recorder, CHANGE_AT_S, SetFloor(floor=Floor(friction=level)))
    elif key != "payload_kg":
        schedule(recorder, CHANGE_AT_S, SetConditions(changes={key: level}))

    walk = None if subject.motion else phases[1]
    meter = VelocityMeter(recorder.episode, walk.start_s if walk else 0)
    result = run_until(recorder, walk.end_s if walk else MOTION_S, meter)
    if walk and result.survived:
        if (speed_m_s := meter.velocity[0]) < WALKING_SHARE * walk.command[0]:
            problem = f"stays up but makes only {speed_m_s:.2f} m/s"
            return _Attempt(problem, recorder.recording, walk.start_s)
        result = run_until(recorder, phases[-1].end_s)
    if result.survived:
        return _Attempt("", recorder.recording, CHANGE_AT_S)
    return _Attempt(describe_ending(result, phases), recorder.recording, result.time_s)


def find_margin(subject: Subject, key: MarginKey) -> Margin:
    """Finds one margin on the otherwise ideal robot. It is that of the worst seed.

    The first seed is searched by bisection. Each later one starts from the margin so far and only
    goes down, which usually takes a single trial.
    """
    levels = levels_of(key, load_robot(subject.robot).mass_kg)
    attempts: dict[float, _Attempt] = {}
    passed, failed = None, None
    for seed in SEEDS:

        def passes(level: float, seed: int = seed) -> bool:
            attempts[level] = _attempt(subject, key, level, seed)
            return not attempts[level].problem

        found = find_threshold(levels, passes, start=passed)
        passed, failed = found.passed, failed if found.failed is None else found.failed
        if passed is None:
            break
        levels = levels[: levels.index(passed) + 1]
    problem, recording, time_s = attempts[levels[-1] if failed is None else failed]
    return Margin(key, passed, failed, problem, Evidence.of(key, recording, time_s))
