"""Reduces a fall to the fewest pushes, the latest start and the least force that still cause it.

Falls are chaotic, so a reduced run is only accepted after it has been simulated and has ended in
a fall. The search is greedy: a smaller run than the one that it finds may exist.
"""

import math
from collections.abc import Collection

from ..files.errors import InputError
from ..recordings.programs import require_rewind
from ..recordings.recorder import Recorder, branch
from ..recordings.recording import Recording
from ..sim.episode import Episode, PolicyLoader
from ..sim.events import ScalePush
from ..sim.pushes import Push
from ..sim.robots import load_robot
from ..sim.scaling import RobotScale, scale_for
from ..sim.tasks import TaskPlan
from .margins import find_margin
from .trial import Budget, StopRule, run_trial

MAX_TRIALS = 120
FORCE_STEP_N = 10
"""For the G1. It is scaled to a robot of another size."""
_PUSH_COUNTS = (0, 1, 2, 3, 5, 8, 13)
_AFTERMATH_S = 6
"""A reduced run may fall this much later than the run that it came from."""
_DOWN_FOR_S = 1


def describe(recording: Recording) -> str:
    """Says what the robot of a reduced run falls from, as the rest of a sentence about it."""
    pushes = recording.pushes
    if not pushes:
        after_s = recording.falls()[-1].time_s - recording.start_s
        return f"falls with no push at all, after {after_s:.1f} s"
    if len(pushes) == 1:
        return f"falls from a single {pushes[0].describe()}"
    return f"falls from {len(pushes)} pushes: " + ", then ".join(
        f"a {push.describe()}" for push in pushes
    )


def _if_it_falls(recorder: Recorder, by_s: float) -> Recording | None:
    result = run_trial(recorder, StopRule(until_s=by_s + _AFTERMATH_S, down_for_s=_DOWN_FOR_S))
    return recorder.recording if result.outcome == "fell" and recorder.recording.falls() else None


class _Search:
    def __init__(self, original: Recording, load_policy: PolicyLoader) -> None:
        self._original, self._load_policy = original, load_policy
        self._budget = Budget(MAX_TRIALS)
        scale = scale_for(load_robot(original.header.setup.robot, original.store)) or RobotScale()
        self._step_n = math.ceil(FORCE_STEP_N * scale.force)
        self._fall = original.falls()[-1]
        self._is_scripted = original.header.from_start and not original.events
        self._pushes = self._start(original.header.setup.task).pending_pushes
        landed = {push.id for push in original.pushes if push.start_s <= self._fall.time_s}
        self._landed = [push.id for push in self._pushes if push.id in landed]

    def _start(self, task: TaskPlan) -> Recorder:
        original = self._original
        if not self._is_scripted:
            return branch(original, original.start_s, self._load_policy)
        setup = original.header.setup.model_copy(update={"task": task})
        episode = Episode(setup, self._load_policy, original.store)
        recorder = Recorder(episode, title=original.header.title)
        recorder.recording.store = original.store
        return recorder

    def _try(self, task: TaskPlan, kept: Collection[str]) -> Recording | None:
        """Runs the task with only the pushes that have these ids."""
        recorder = self._start(task)
        pushes = recorder.pending_pushes
        if not {push.id for push in pushes}.issuperset(kept) or not self._budget.spend():
            return None
        for push in pushes:
            if push.id not in kept:
                recorder.send(ScalePush(key=push.id, factor=0))
        cut_s = self._pushes[-1].start_s - pushes[-1].start_s if pushes else 0
        return _if_it_falls(recorder, self._fall.time_s - cut_s)

    def fewest_and_latest(self) -> Recording:
        """Returns the run with the fewest of the last pushes, from the latest start that falls."""
        fall, landed, task = self._fall, self._landed, self._original.header.setup.task
        latest_s = fall.push.start_s if fall.push else fall.time_s
        starts = [*task.later_starts(latest_s), task] if self._is_scripted else [task]
        # A fall without any push is unlikely enough to look for at the two extremes only.
        extremes = starts[:1] + starts[1:][-1:]
        for count in [*(count for count in _PUSH_COUNTS if count < len(landed)), len(landed)]:
            for start in extremes if landed and not count else starts:
                if reduced := self._try(start, landed[len(landed) - count :]):
                    return reduced
        return self._original.excerpt()

    def weakened(self, recording: Recording, push: Push) -> Recording:
        """Returns the run without this push if it still falls, else with the least force."""
        fallen: dict[int | None, Recording] = {None: recording}

        def survives(force_n: int) -> bool:
            change = ScalePush(key=push.id, factor=force_n / push.force_n)
            recorder = branch(recording, push.start_s, self._load_policy, [change])
            if reduced := _if_it_falls(recorder, recording.falls()[-1].time_s):
                fallen[force_n] = reduced
            return not reduced

        if self._budget.spend() and not survives(0):
            return fallen[0]
        weaker_n = range(self._step_n, math.ceil(push.force_n), self._step_n)
        return fallen[find_margin(weaker_n, survives, budget=self._budget).failed]


def shrink(recording: Recording, load_policy: PolicyLoader) -> Recording:
    """Returns a shorter run with fewer and weaker pushes, in which the policy still falls."""
    if recording.header.setup.task.role != "walker" and not recording.pushes:
        raise InputError("shrinking takes pushes away, and this run has none")
    require_rewind(recording.moment_at(recording.end_s).policy, "shrink")
    ended_otherwise = recording.ending and recording.ending.outcome != "fell"
    if ended_otherwise or not recording.falls():
        raise InputError(
            f"{recording.label} does not fall in this run, so there is nothing to shrink"
        )
    search = _Search(recording, load_policy)
    reduced = search.fewest_and_latest()
    for push in list(reduced.pushes):
        if push.force_n and push.id in {landed.id for landed in reduced.pushes}:
            reduced = search.weakened(reduced, push)
    title = f"{recording.header.title or 'live run'}, shrunk"
    reduced.header = reduced.header.model_copy(update={"title": title})
    return reduced
