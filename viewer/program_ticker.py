"""Ticking a deploy program's run in a thread, beside the frame loop.

A program takes seconds to start, and one on the wall clock needs a tick every 2 ms, whatever a
frame takes. The thread has the episode to itself. Events go in and rows come out through queues, so
the run's recording changes only between frames.
"""

import sys
import threading
from collections import deque
from typing import Any

from ..files.errors import InputError
from ..policies.policy import program_of
from ..recordings.programs import clock_of
from ..recordings.recorder import Recorder
from ..recordings.recording import Recording
from ..sim.events import AddPush, Event, StandUp

_BATCH_S = 0.02
_SWITCH_INTERVAL_S = 5e-5
"""How long the thread waits for Python's lock. The usual 5 ms are more than two ticks."""


def needs_thread(recorder: Recorder, next_policy: dict[str, Any] | None) -> bool:
    """Whether a run's next tick may start a program, or must keep to the wall clock."""
    if next_policy:
        return clock_of(next_policy) is not None
    if not (program := program_of(recorder.episode.policy)):
        return False
    restarts = any(isinstance(event, StandUp) for _, event in recorder.pending_events)
    return restarts or not (program.is_running and program.repeats)


class ProgramTicker:
    """Advances one recorder's episode for as long as `needs_thread`."""

    def __init__(self, recorder: Recorder) -> None:
        self.recorder, self._until_s = recorder, 0.0
        self._events: deque[Event] = deque()
        self._made: deque[Recording | InputError] = deque()
        self._thread: threading.Thread | None = None
        self.late_at_s: list[float] = []
        """When the simulation was too far behind the wall clock."""

    @property
    def is_busy(self) -> bool:
        """Whether the thread has the episode, or has left rows that are not yet collected."""
        return bool((self._thread and self._thread.is_alive()) or self._made)

    def run_until(self, time_s: float) -> None:
        """Hands over the events that are due, and lets the thread tick up to a time."""
        self._until_s, pending = time_s, self.recorder.pending_events
        if not self._events:  # While it starts up, they can still be replaced.
            now = self.recorder.episode.world.step
            while pending and pending[0][0] <= now:
                self._events.append(pending.popleft()[1])
        if not self.is_busy:
            sys.setswitchinterval(_SWITCH_INTERVAL_S)
            self._thread = threading.Thread(target=self._run, name="surefoot program", daemon=True)
            self._thread.start()

    def pause(self) -> None:
        """Lets the thread end."""
        self._until_s = 0

    def collect(self) -> None:
        """Adds what the thread has made to the run's recording."""
        recording = self.recorder.recording
        while self._made:
            if isinstance(part := self._made.popleft(), InputError):
                raise part
            recording.extend(part.ticks[1:])
            recording.events += part.events
            recording.pushes += part.pushes
            recording.snapshots |= part.snapshots
            recording.ending = part.ending

    def _run(self) -> None:
        episode, recording = self.recorder.episode, self.recorder.recording
        header, last_row = recording.header, recording.ticks[-1:].copy()
        while True:
            batch = Recorder(episode, part := Recording(header, last_row))
            part.ending = episode.ending
            try:
                self._tick(batch)
            except InputError as error:
                self._made.extend((part, error))
                return
            last_row = part.ticks[-1:].copy()
            self._made.append(part)
            goes_on = not episode.ending and needs_thread(batch, None)
            if not (self._events or (goes_on and episode.world.time_s < self._until_s)):
                return

    def _tick(self, batch: Recorder) -> None:
        episode = batch.episode
        now_s, step = episode.world.time_s, episode.world.step
        while self._events:
            event = self._events.popleft()
            if isinstance(event, AddPush) and event.push.start_s < now_s - 1e-6:
                event = AddPush(push=event.push.model_copy(update={"start_s": round(now_s, 6)}))
            batch.follow([(step, event)])
        if program := program_of(episode.policy):
            program.is_strict = False  # A pause is late too, and must not end the drive.
        is_on_wall_clock = program and not program.repeats
        batch.run(now_s + _BATCH_S, stop=lambda: not is_on_wall_clock)
        if program and program.is_behind:
            self.late_at_s.append(now_s)
