"""A trial: a branch from a snapshot with some changes, run until its outcome is settled.

    start = BranchPoint(Episode(setup, load_policy), at_s=2)
    start.trial(SetConditions(changes={"delay_ms": 30}), stop=StopRule(until_s=8)).survived

`run_trial` is the loop itself. It also takes a `Recorder`, for a trial that is to be replayed.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple, TypeVar

from ..files.errors import UnavailableError
from ..recordings.recorder import Recorder
from ..sim.control import LateError
from ..sim.episode import Episode
from ..sim.events import Event
from ..sim.rotations import tilt_cosine_of
from ..sim.tasks.task import Outcome

RECOVERY_S = 2.0
"""A robot cannot count as having survived a push until this long after the push has ended."""
STEADY_S = 1.0
_STEADY_TILT_RAD = 0.25
_STEADY_HEIGHT_SHARE = 0.9
_STEADY_SPEED_ERROR = 0.6
_ATTEMPTS = 3

ResultT = TypeVar("ResultT")
Watcher = Callable[[], str | None]
"""Is called after every tick. If it returns a reason, the trial ends as `failed`."""


class StopRule(NamedTuple):
    """When a trial is settled, if its task has not ended before. Times are on the world's clock."""

    until_s: float = math.inf
    """The robot has survived if it is up at this time."""
    steady_after_s: float = math.inf
    """From this time on, it has survived once it has moved steadily for `STEADY_S`."""
    down_for_s: float = 0.3
    """It has fallen once it has been down for this long."""


class TrialResult(NamedTuple):
    """How a trial ended."""

    outcome: Outcome
    time_s: float
    """The world's time when the robot went down, or else when the trial stopped."""
    detail: str = ""

    @property
    def survived(self) -> bool:
        """Whether the robot stayed up and met its goal."""
        return self.outcome == "complete"


class Budget:
    """A number of trials. Seconds are never counted, so a slow machine gives the same answer."""

    def __init__(self, trials: int) -> None:
        self.trials, self.spent = trials, 0

    def spend(self) -> bool:
        """Takes one trial from the budget. Returns False if none was left."""
        if self.spent == self.trials:
            return False
        self.spent += 1
        return True


def _is_steady(episode: Episode, usual_height_m: float) -> bool:
    world = episode.world
    speed_error = math.hypot(*world.qvel[:2].tolist()) - math.hypot(*episode.velocity[:2])
    return (
        tilt_cosine_of(world.qpos[3:7].tolist()) > math.cos(_STEADY_TILT_RAD)
        and world.trunk_height_m > _STEADY_HEIGHT_SHARE * usual_height_m
        and speed_error < _STEADY_SPEED_ERROR
    )


def run_trial(run: Episode | Recorder, stop: StopRule, watch: Watcher | None = None) -> TrialResult:
    """Advances an episode, or the recorder of one, until the outcome is settled.

    Raises `LateError` if the simulation falls behind a program on the wall clock.
    """
    episode = run.episode if isinstance(run, Recorder) else run
    world, usual_height_m = episode.world, episode.world.trunk_height_m
    last_up_s = last_unsteady_s = world.time_s
    result: TrialResult | None = None

    def is_settled() -> bool:
        nonlocal last_up_s, last_unsteady_s, result
        if episode.ending and episode.ending.outcome != "complete":
            return False
        now_s, is_down = world.time_s, episode.is_down
        if not is_down:
            last_up_s = now_s
        if now_s >= stop.steady_after_s - STEADY_S and not _is_steady(episode, usual_height_m):
            last_unsteady_s = now_s
        has_settled = now_s >= stop.steady_after_s and now_s - last_unsteady_s >= STEADY_S
        if is_down and now_s - last_up_s >= stop.down_for_s:
            result = TrialResult("fell", last_up_s)
        elif watch and (reason := watch()):
            result = TrialResult("failed", now_s, reason)
        elif has_settled or (now_s >= stop.until_s and not is_down):
            result = TrialResult("complete", now_s)
        return result is not None

    run.run(stop=is_settled)
    if result:
        return result
    assert episode.ending
    outcome, _, detail = episode.ending
    if outcome == "invalid":
        raise LateError(detail)
    return TrialResult(outcome, last_up_s if outcome == "fell" else world.time_s, detail)


def until_valid(attempt: Callable[[], ResultT]) -> ResultT:
    """Makes an attempt again if the simulation fell behind a program on the wall clock in it."""
    for _ in range(_ATTEMPTS - 1):
        with suppress(LateError):
            return attempt()
    try:
        return attempt()
    except LateError as error:
        raise UnavailableError(f"a trial was invalid {_ATTEMPTS} times: {error}") from None


class BranchPoint:
    """A snapshot of an episode, from which any number of trials can start."""

    def __init__(self, episode: Episode, at_s: float = 0) -> None:
        """Runs the episode up to the last tick that ends by `at_s`, unless it is past that."""
        self.episode = episode
        last_start_s = at_s - episode.policy.info.period_s + 1e-9
        while not episode.ending and episode.world.time_s <= last_start_s:
            episode.tick()
        self._snapshot = episode.snapshot()
        self.time_s = episode.world.time_s
        self.place = episode.world.place
        """World x, y and heading."""

    def restore(self, *changes: Event) -> Episode:
        """Puts the episode back to the snapshot, and applies the changes."""
        self.episode.restore(self._snapshot)
        for change in changes:
            self.episode.apply(change)
        return self.episode

    def trial(self, *changes: Event, stop: StopRule, watch: Watcher | None = None) -> TrialResult:
        """Runs one trial from the snapshot. `episode` is left as the trial ended."""
        return run_trial(self.restore(*changes), stop, watch)
