"""The margin search: how hard one thing can be made, with the policy still doing its job.

`find_margin` searches any levels by any trial. `limits` and `preflight` give it the levels, trials
and seeds that are defined here, so they report the same margins: those of the worst seed.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from ..recordings.recorder import Recorder
from ..sim.episode import Episode
from ..sim.events import AddPush, Event, SetConditions, SetFloor, SetOverrun
from ..sim.pushes import Push
from ..sim.robots import Robot, load_robot
from ..sim.rotations import movement_in_heading_frame
from ..sim.scaling import RobotScale, scale_for
from ..sim.terrain import Floor, Stairs
from .finding import Evidence
from .routine import SHORT_ROUTINE, Meter, Routine, Subject, run_until
from .trial import RECOVERY_S, BranchPoint, Budget, TrialResult

LevelT = TypeVar("LevelT")

SEEDS = range(5)
DIRECTIONS_DEG = tuple(range(0, 360, 45))
PUSH_S = 0.15
LEVELS: dict[str, Sequence[float]] = {
    "delay_ms": [*range(0, 40, 2), *range(40, 100, 4), *range(100, 301, 10)],
    "noise": [*(quarter / 4 for quarter in range(16)), *range(4, 11)],
    "friction": [n / 100 for n in (*range(100, 40, -5), *range(40, 20, -2), *range(20, 0, -1))],
    "payload_kg": [percent / 100 for percent in (*range(0, 50, 5), *range(50, 101, 10))],
    "motor_strength": [percent / 100 for percent in range(100, 25, -5)],
    "overrun_ms": [*range(20), *range(20, 61, 2)],
    "step_m": [half_cm / 200 for half_cm in range(61)],
    "push_n": [round(0.1 * 1.05**rung, 3) for rung in range(110)],
}
"""From easy to hard. A payload is a share of the robot's mass, and a push its impulse over that."""
GAITS: dict[str, Routine] = {"standing": (("stand", 20),), "walking": (("stand", 1), ("walk", 20))}
CHANGE_AT_S = 1.0
"""The robot is dropped onto the floor at the start, which no margin should have to include."""
MOTION_S = 12.0
"""A tracker's margins are found on this much of its motion."""
WALKING_SHARE = 0.25
"""A robot counts as walking while it reaches this share of its forward command."""
MOST_LEGS_CARRIED = 10
"""How many leg lengths a push may carry a robot that is no humanoid."""
_STRIDES_WATCHED_S = (1.5, 3.5)
_SHORTEST_SWING_S = 0.1
_USUAL_STRIDE_S = 0.8
_LONGEST_RECOVERY_S = 5.0
_STEP_LENGTHS = {"start_m": 0.6, "tread_m": 0.3, "top_m": 0.3}
_PAST_THE_STEP_M = 1.7
_CROSSING_S = 10.0


class Margin(NamedTuple, Generic[LevelT]):
    """Two levels that were tried. They are neighbours, unless the budget ran out."""

    passed: LevelT | None
    """None if even the easiest level failed."""
    failed: LevelT | None
    """None if even the hardest level passed."""


def find_margin(
    levels: Sequence[LevelT],
    passes: Callable[[LevelT], bool],
    *,
    start: LevelT | None = None,
    budget: Budget | None = None,
) -> Margin[LevelT]:
    """Finds where passing turns into failing, among levels that go from easy to hard.

    It bisects, which takes about log2(len(levels)) trials. Given a `start`, it instead moves one
    level at a time from there, and so finds the nearest such place. Falls are chaotic, so there
    can be several.
    """
    passed, failed = -1, len(levels)
    index = (passed + failed) // 2 if start is None else levels.index(start)
    while failed - passed > 1 and (budget is None or budget.spend()):
        if passes(levels[index]):
            passed, neighbour = index, index + 1
        else:
            failed, neighbour = index, index - 1
        index = (passed + failed) // 2 if start is None else neighbour
    return Margin(
        levels[passed] if passed >= 0 else None, levels[failed] if failed < len(levels) else None
    )


class Probe(NamedTuple):
    """The one thing that is made harder on the ideal robot."""

    key: str
    """One of `LEVELS`."""
    direction_deg: int = 0
    """Where a push points, counter-clockwise from straight ahead."""
    gait: str = "walking"
    """One of `GAITS`, in which a push or a step is met."""


def unit_of(key: str, robot: Robot) -> float:
    """Returns what turns a value of `LEVELS` into the unit of its key."""
    return {"payload_kg": robot.mass_kg, "push_n": robot.mass_kg / PUSH_S}.get(key, 1)


def levels_of(key: str, robot: Robot) -> list[float]:
    """Returns the levels among which a margin is searched for, in the unit of its key."""
    return [float(f"{level * unit_of(key, robot):.3g}") for level in LEVELS[key]]


def _run_short_routine(run: Episode | Recorder, subject: Subject, end_s: float) -> TrialResult:
    """A walker fails it by falling, and also by hardly moving when it is told to walk."""
    meter = Meter(run.episode if isinstance(run, Recorder) else run)
    result = run_until(run, end_s, meter)
    if result.survived and not subject.motion:
        walk = subject.phases(SHORT_ROUTINE)[1]
        if (speed_m_s := meter.mean(walk.start_s, walk.end_s)[0]) < WALKING_SHARE * walk.command[0]:
            return TrialResult(
                "failed", walk.start_s, f"stays up but makes only {speed_m_s:.2f} m/s"
            )
    return result


def walks(subject: Subject) -> bool:
    """Whether a walker walks on the ideal robot when it is told to."""
    walk = subject.phases(SHORT_ROUTINE)[1]
    return _run_short_routine(subject.start(SHORT_ROUTINE), subject, walk.end_s).survived


class MarginTrial:
    """One seed's trial of a probe, which can be run at any level.

    A condition changes early in the short routine. A push or a step instead meets the robot at a
    `moment` of its stride, or of a tracker's motion, which is another for each seed.
    """

    def __init__(self, subject: Subject, probe: Probe, seed: int) -> None:
        self._subject, self._probe, self._seed = subject, probe, seed
        self.moment = seed / len(SEEDS)
        is_sudden = probe.key in ("push_n", "step_m")
        self._routine = GAITS[probe.gait] if is_sudden else SHORT_ROUTINE
        recorder = subject.start(self._routine, seed=seed)
        self._robot = recorder.episode.robot
        # A small robot meets the G1's step, since a dog can climb higher than a humanoid.
        self._stretch = max(1, (scale_for(self._robot) or RobotScale()).length)
        at_s = self._moment_s(recorder) if is_sudden else CHANGE_AT_S
        self._branch = BranchPoint(recorder.episode, at_s)

    def _moment_s(self, recorder: Recorder) -> float:
        """A stride begins as the first foot touches down, so a walker is watched for a while."""
        if self._subject.motion:
            usable_s = max(min(self._subject.motion_s, MOTION_S) - RECOVERY_S - 1, 0)
            return min(1, usable_s) + self.moment * usable_s
        from_s, now_s = _STRIDES_WATCHED_S
        recording = recorder.run(now_s)
        contacts_s = recording.times_s[recording.ticks["feet"] & 1 == 1]
        touchdowns_s = contacts_s[1:][np.diff(contacts_s) > _SHORTEST_SWING_S]
        touchdowns_s = touchdowns_s[touchdowns_s >= from_s]
        if len(touchdowns_s) < 2:  # It stands or shuffles.
            return now_s + self.moment * _USUAL_STRIDE_S
        stride_s = float(np.median(np.diff(touchdowns_s)))
        return now_s + (touchdowns_s[-1] + self.moment * stride_s - now_s) % stride_s

    def _change(self, level: float) -> Event:
        branch = self._branch
        match self._probe.key:
            case "friction":
                return SetFloor(floor=Floor(friction=level))
            case "step_m":
                lengths: dict[str, Any] = {k: self._stretch * m for k, m in _STEP_LENGTHS.items()}
                step = (
                    Stairs(step_height_m=level, steps=1, width_m=20, **lengths) if level else None
                )
                return SetFloor(floor=Floor(course=step, origin=branch.place))
            case "push_n":
                angle = branch.place[2] + math.radians(self._probe.direction_deg)
                push = Push(
                    start_s=branch.time_s,
                    duration_s=PUSH_S,
                    body=self._robot.landmarks["chest"],
                    force_n=level,
                    direction=(math.cos(angle), math.sin(angle), 0),
                )
                return AddPush(push=push)
            case "overrun_ms":
                return SetOverrun(overrun_ms=level)
            case key:
                return SetConditions(changes={key: level})

    def _finish(self, run: Episode | Recorder) -> TrialResult:
        """Runs on from the change, until the outcome is settled."""
        episode, branch = run.episode if isinstance(run, Recorder) else run, self._branch
        if self._probe.key == "step_m":
            result = run_until(run, branch.time_s + _CROSSING_S)
            ahead_m, _, _ = movement_in_heading_frame(branch.place, episode.world.place)
            if result.survived and ahead_m <= self._stretch * _PAST_THE_STEP_M:
                return TrialResult("failed", result.time_s, "does not get across")
            return result
        if self._probe.key != "push_n":
            return _run_short_routine(run, self._subject, MOTION_S)

        def is_carried_off() -> str | None:
            """A robot on four legs can skid upright for tens of metres, which does not count."""
            walked_m = abs(episode.velocity[0]) * (episode.world.time_s - branch.time_s)
            carried_m = math.dist(episode.world.place[:2], branch.place[:2]) - walked_m
            is_far = carried_m > MOST_LEGS_CARRIED * self._robot.leg_length_m
            return "is carried off" if is_far else None

        recovered_s = branch.time_s + PUSH_S + RECOVERY_S
        # A tracker need not be steady, since its motion may be a dance.
        end_s = recovered_s if self._subject.motion else branch.time_s + _LONGEST_RECOVERY_S
        return run_until(
            run, end_s, None if self._robot.is_humanoid else is_carried_off, recovered_s
        )

    def passes(self, level: float) -> bool:
        """Whether the policy copes with a level."""
        return self._finish(self._branch.restore(self._change(level))).survived

    def record(self, level: float) -> tuple[str, Evidence]:
        """Runs one level from the start. Returns how the policy fails, if it does, and the run."""
        key, direction_deg, _ = self._probe
        recorder = self._subject.start(self._routine, seed=self._seed, title=f"{key} {level:g}")
        recorder.run(self._branch.time_s)
        recorder.send(self._change(level))
        result = self._finish(recorder)
        ending = "" if result.survived else self._subject.describe_ending(result, self._routine)
        name, time_s = key, result.time_s if ending else CHANGE_AT_S
        if key == "push_n":
            name, time_s = f"push-{direction_deg}", self._branch.time_s
        return ending, Evidence.of(name, recorder.recording, time_s)


def margins_by_seed(
    subject: Subject, probe: Probe, *, worst_only: bool = False
) -> list[tuple[Margin[float], MarginTrial]]:
    """Finds a margin on every seed, and returns each with its trial, the worst first.

    The first seed is searched by bisection, and each later one from the worst margin so far. With
    `worst_only` none goes above that, which usually takes one trial and gives the same worst.
    """
    levels = levels_of(probe.key, load_robot(subject.robot))
    ranks = {level: rank for rank, level in enumerate([None, *levels])}
    found: list[tuple[Margin[float], MarginTrial]] = []
    start = None
    for seed in SEEDS:
        trial = MarginTrial(subject, probe, seed)
        found.append((find_margin(levels, trial.passes, start=start), trial))
        found.sort(key=lambda pair: ranks[pair[0].passed])
        worst = found[0][0].passed
        start = levels[0] if worst is None else worst
        if worst_only:
            levels = levels[: ranks[worst]]
        if not levels:
            break
    return found
