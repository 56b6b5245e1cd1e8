"""The smallest story that still fells a policy: the fewest pushes, the latest start, the least
force.

Falls are chaotic, so a story is only ever accepted after it has been run and has ended in a fall.
The search is greedy: no story one step smaller was found, which does not mean that none exists.
"""

import time
from collections.abc import Collection

from ..files.errors import InputError
from ..recordings.recorder import Recorder, branch
from ..recordings.recording import Recording
from ..sim.episode import Episode, PolicyLoader
from ..sim.events import AddPush, ScalePush
from ..sim.pushes import Push
from ..sim.tasks import TaskPlan

BUDGET_S = 100
FORCE_STEP_N = 10
_AFTERMATH_S = 6
_LYING_S = 1


def describe(story: Recording) -> str:
    pushes = story.pushes
    if not pushes:
        return f"falls with no push at all, {story.falls()[-1].time_s - story.start_s:.1f} s in"
    if len(pushes) == 1:
        return f"falls from a single {pushes[0].describe()}"
    return f"falls from {len(pushes)} pushes: " + ", then ".join(
        f"a {push.describe()}" for push in pushes
    )


class _Search:
    def __init__(self, original: Recording, load_policy: PolicyLoader) -> None:
        self._original, self._load_policy = original, load_policy
        self._deadline = time.monotonic() + BUDGET_S
        fall = original.falls()[-1]
        self._fall_s = fall.time_s
        self._pushes = self._pushes_of(self._start(None))
        self._landed = [
            i
            for i, push in enumerate(self._pushes)
            if push.id in {p.id for p in original.pushes if p.start_s <= fall.time_s}
        ]
        self._anchor_s = fall.push.start_s if fall.push else fall.time_s

    def _start(self, task: TaskPlan | None) -> Recorder:
        original = self._original
        if task is None:
            return branch(original, original.start_s, self._load_policy)
        setup = original.header.setup.model_copy(update={"task": task})
        recorder = Recorder(
            Episode(setup, self._load_policy, original.store), title=original.header.title
        )
        recorder.recording.store = original.store
        return recorder

    @staticmethod
    def _pushes_of(recorder: Recorder) -> list[Push]:
        return recorder.episode.world.coming + [
            event.push for _, event in recorder.script if isinstance(event, AddPush)
        ]

    def _ends_in_a_fall(self, recorder: Recorder, until_s: float) -> Recording | None:
        recording, world = recorder.recording, recorder.episode.world
        last_up_s = world.time_s
        while recorder.can_tick and (world.time_s < until_s or world.is_down):
            recorder.tick()
            if not world.is_down:
                last_up_s = world.time_s
            elif world.time_s - last_up_s >= _LYING_S:
                return recording if recording.falls() else None
        return (
            recording
            if recording.ending and recording.ending.outcome == "fell" and recording.falls()
            else None
        )

    def _attempt(self, task: TaskPlan | None, kept: Collection[int]) -> Recording | None:
        """`kept` counts along the original's pushes, of which a later start has lost the first."""
        if time.monotonic() > self._deadline:
            return None
        recorder = self._start(task)
        pushes = self._pushes_of(recorder)
        lost = len(self._pushes) - len(pushes)
        if any(index < lost for index in kept):
            return None
        for index, push in enumerate(pushes, lost):
            if index not in kept:
                recorder.send(ScalePush(key=push.id, factor=0))
        cut_s = self._pushes[-1].start_s - pushes[-1].start_s if pushes else 0
        return self._ends_in_a_fall(recorder, self._fall_s - cut_s + _AFTERMATH_S)

    def fewest_and_latest(self) -> Recording:
        original, landed = self._original, self._landed
        scripted = original.header.from_start and not original.events
        starts = [
            *(original.header.setup.task.later_starts(self._anchor_s) if scripted else []),
            None,
        ]
        counts = [count for count in (0, 1, 2, 3, 5, 8, 13) if count < len(landed)]
        for count in (*counts, len(landed)):
            # That it falls unpushed is unlikely enough to check at just the two extremes.
            for task in starts if count or not landed else starts[:1] + starts[1:][-1:]:
                if story := self._attempt(task, landed[len(landed) - count :]):
                    return story
        return original.excerpt()

    def weakened(self, story: Recording, key: str) -> Recording:
        """Without this push if it still falls, else with the least force found by bisection."""
        push = next((push for push in story.pushes if push.id == key), None)
        if push is None:
            return story
        base, until_s = story, story.falls()[-1].time_s + _AFTERMATH_S
        survives, fells = -1, push.force_n / FORCE_STEP_N
        while fells - survives > 1 and time.monotonic() < self._deadline:
            level = 0 if survives < 0 else max(int((survives + fells) / 2), survives + 1)
            change = ScalePush(key=key, factor=level * FORCE_STEP_N / push.force_n)
            if smaller := self._ends_in_a_fall(
                branch(base, push.start_s, self._load_policy, [change]), until_s
            ):
                story, fells = smaller, level
            else:
                survives = level
        return story


def shrink(recording: Recording, load_policy: PolicyLoader) -> Recording:
    if recording.header.setup.task.role != "walker" and not recording.pushes:
        raise InputError("shrinking takes pushes away, and this run has none")
    ended_otherwise = recording.ending and recording.ending.outcome != "fell"
    if ended_otherwise or not recording.falls():
        raise InputError(
            f"{recording.label} does not fall in this run, so there is nothing to shrink"
        )
    search = _Search(recording, load_policy)
    story = search.fewest_and_latest()
    for push in list(story.pushes):
        story = search.weakened(story, push.id)
    story.header = story.header.model_copy(
        update={"title": f"{recording.header.title or 'live run'}, shrunk"}
    )
    return story
