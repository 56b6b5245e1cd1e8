"""Running an episode while recording it, and running a recording again."""

from collections import deque
from collections.abc import Callable, Iterable

import numpy as np

from ..files import watchdog
from ..files.errors import InputError
from ..files.versions import versions
from ..sim.episode import Episode, PolicyLoader
from ..sim.events import AddPush, Event, Release, StandUp
from ..sim.pushes import Push
from .programs import snapshot_to_resume, with_stored_commands
from .recording import Header, Recording
from .rows import Tick, rows_of, tick_of

SNAPSHOT_EVERY_S = 5.0


class Recorder:
    """Runs an episode and records it. Every event goes through here, so none is missed."""

    def __init__(
        self, episode: Episode, recording: Recording | None = None, *, title: str = ""
    ) -> None:
        """A `recording` that is passed in must end where the episode stands."""
        self.episode = episode
        self.pending_events: deque[tuple[int, Event]] = deque()
        """Events to apply, each before the first tick that begins at or after its step."""
        self.differs = False
        """Whether the past that it was resumed from came out otherwise than it was recorded."""
        self._snapshot_steps = episode.world.physics.steps_in(SNAPSHOT_EVERY_S)
        if recording is None:
            robot = episode.robot
            header = Header(
                setup=episode.setup,
                joint_names=robot.joint_names,
                feet=[robot.body_names[foot] for foot in robot.feet],
                versions=versions(),
                title=title,
            )
            recording = Recording(header)
        self.recording = recording
        self._ticks: list[Tick] = []
        if not len(recording.ticks):
            self._ticks.append(tick_of(episode))
            self.take_snapshot()

    def send(self, event: Event) -> None:
        """Applies an event before the next tick."""
        now = self.episode.world.step
        if isinstance(event, AddPush):
            known = [*self.recording.pushes, *self.pending_pushes]
            event = AddPush(push=event.push.distinct_from(known))
        self.pending_events.insert(
            sum(step <= now for step, _ in self.pending_events), (now, event)
        )

    def follow(self, events: Iterable[tuple[int, Event]]) -> "Recorder":
        """Adds events to apply at their steps, and returns the recorder."""
        self.pending_events.extend(entry for entry in events if not isinstance(entry[1], Release))
        return self

    @property
    def pending_pushes(self) -> list[Push]:
        """The task's pushes that have not started, then those that events will add."""
        added = [event.push for _, event in self.pending_events if isinstance(event, AddPush)]
        return self.episode.world.pushes.pending + added

    @property
    def can_tick(self) -> bool:
        """Whether the episode is still running, or is about to be stood up again."""
        if self.episode.ending is None:
            return True
        now = self.episode.world.step
        return any(
            step <= now and isinstance(event, StandUp) for step, event in self.pending_events
        )

    def tick(self) -> None:
        """Applies the events that are due, advances one tick and records it."""
        self._advance()
        self._write_rows()

    def run(self, until_s: float = float("inf"), stop: Callable[[], object] = bool) -> Recording:
        """Ticks until a time or the episode's end, and returns the recording.

        `stop` is called after every tick, and ends the run by returning something true. It must
        not read the recording, whose rows are written in blocks.
        """
        world = self.episode.world
        last_step = until_s / world.physics.step_s - 1e-6
        try:
            while world.step < last_step and self.can_tick:
                self._advance()
                if stop():
                    break
        finally:
            watchdog.pause()
            self._write_rows()
        return self.recording

    def take_snapshot(self) -> None:
        """Adds a snapshot of this moment to the recording."""
        self._write_rows()
        self.recording.snapshots[self.episode.world.step] = self.episode.snapshot()

    def _advance(self) -> None:
        episode, recording, world = self.episode, self.recording, self.episode.world
        start = world.step
        while self.pending_events and self.pending_events[0][0] <= start:
            _, event = self.pending_events.popleft()
            if isinstance(event, StandUp) and episode.ending:
                event = StandUp(at_origin=True)  # So it is, even if a replay does not break off.
            episode.apply(event)
            recording.events.append((start, event))
        episode.tick()
        if episode.release:
            recording.events.append((start, episode.release))
            episode.release = None
        recording.ending = episode.ending
        if world.step > start:
            recording.pushes += world.pushes.started
            self._ticks.append(tick_of(episode))
            if episode.has_diverged:
                self._keep_last_sane_pose()
            if world.step // self._snapshot_steps > start // self._snapshot_steps:
                self.take_snapshot()

    def _write_rows(self) -> None:
        if self._ticks:
            self.recording.extend(rows_of(self._ticks, self.recording.ticks.dtype))
            self._ticks = []

    def _keep_last_sane_pose(self) -> None:
        """So that a run that blew up can still be drawn."""
        self._write_rows()
        for name in ("qpos", "qvel", "torque"):
            self.recording.ticks[name][-1] = self.recording.ticks[name][-2]


def resume(
    recording: Recording, time_s: float, load_policy: PolicyLoader, spare: Episode | None = None
) -> Recorder:
    """Returns a recorder that stands at `time_s` of a recording, with a copy of its past.

    A `spare` episode of the same setup is used again, since a model with meshes is slow to copy.
    """
    step = recording.step_at(time_s)
    snapshot_step = snapshot_to_resume(recording, step)
    setup = recording.header.setup
    episode = (
        spare if spare and spare.setup is setup else Episode(setup, load_policy, recording.store)
    )
    recorder = Recorder(episode, recording.excerpt(end_s=snapshot_step * recording.step_s))
    try:
        episode.restore(recording.snapshots[snapshot_step])
        if episode.world.step != snapshot_step:
            raise ValueError("it is of another step")
        recorder.follow(recording.events_between(snapshot_step, step)).run(step * recording.step_s)
    except (TypeError, ValueError, LookupError, AttributeError, ArithmeticError) as error:
        raise InputError(
            f"the recording's snapshot at {snapshot_step * recording.step_s:g} s is damaged "
            f"({type(error).__name__}); it can only be watched"
        ) from error
    stored = recording.ticks[recording.index_at(time_s)]
    recorder.differs = recorder.recording.ticks[-1]["hash"] != stored["hash"]
    return recorder


def branch(
    recording: Recording,
    time_s: float,
    load_policy: PolicyLoader,
    changes: Iterable[Event] = (),
    *,
    dropping: tuple[type, ...] = (),
    spare: Episode | None = None,
) -> Recorder:
    """Returns a recorder that carries on from a moment with some changes.

    The recording's later events still come, apart from those of the `dropping` kinds. With no
    change, it repeats the recording.
    """
    recorder = resume(recording, time_s, load_policy, spare)
    later = recording.events_between(recorder.episode.world.step, float("inf"))
    recorder.follow(entry for entry in later if not isinstance(entry[1], dropping))
    for event in changes:
        recorder.send(event)
    return recorder


def start_again(recording: Recording, load_policy: PolicyLoader) -> Recorder:
    """Returns a recorder at the beginning of a recording, with all its events still to come."""
    if recording.header.from_start:
        recorder = Recorder(Episode(recording.header.setup, load_policy, recording.store))
    else:
        recorder = resume(recording, recording.start_s, load_policy)
    return recorder.follow(recording.events)


def first_difference(recording: Recording, load_policy: PolicyLoader) -> str | None:
    """Runs a recording again. Returns where it first differs, or None if every tick matches.

    A deploy program is not started. Its stored commands drive the robot.
    """
    recorder = start_again(recording, with_stored_commands(recording, load_policy))
    again = recorder.run(recording.end_s)
    if recording.ending and not again.ending:
        recorder.tick()  # A policy's error ends a run without adding a row.

    count = min(len(recording.ticks), len(again.ticks))
    first_ticks = {}
    for name in recording.ticks.dtype.names or ():
        stored, rerun = (each.ticks[name][:count].reshape(count, -1) for each in (recording, again))
        if (differs := ((stored != rerun) & ~np.isnan(stored)).any(axis=1)).any():
            first_ticks[name] = int(differs.argmax())
    if first_ticks:
        name, index = min(first_ticks.items(), key=lambda item: item[1])
        return f"tick {index} ({recording.times_s[index]:.2f} s) differs in {name}"
    if len(again.ticks) != len(recording.ticks):
        return f"it ends at {again.end_s:.2f} s instead of {recording.end_s:.2f} s"
    if recording.ending and (again.ending or ())[:2] != recording.ending[:2]:
        return f"it no longer ends as {recording.ending.outcome}"
    return None
