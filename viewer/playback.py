"""The open runs and the playhead that they share. Nothing here touches GL or imgui.

Live driving and replay are the same thing. A run is a recording, and a live run also has an
episode that extends it whenever the playhead reaches its end.

The playhead follows the wall clock, and the simulation follows the playhead. So the frame rate
never affects a trajectory, and a machine that cannot keep up only lowers the real-time factor.
"""

import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from ..files.errors import InputError
from ..policies.source import PolicySource
from ..recordings.recorder import Recorder
from ..recordings.recording import Fall, Moment, Recording
from ..rendering.runs import PALETTE, DrawnRun
from ..sim.control import Role
from ..sim.robots import Robot, load_robot
from ..sim.tasks.log import LogPlan
from ..sim.tasks.task import FreeDrive
from .program_ticker import ProgramTicker, needs_thread

HISTORY_S = 300
LOOP_S = 4
_SIMULATION_BUDGET_S = 0.1  # Of each frame, so that the window answers on a slow machine.
_LOOKAHEAD_S = 0.5  # A program on the wall clock runs on for this long while a frame is held up.


@dataclass(eq=False)
class OpenRun(DrawnRun):
    """A run in the window. With a recorder it is live, and can go on past its recording's end."""

    recorder: Recorder | None = None
    keyboard: bool = False
    """The keys and sliders command it, instead of its task or its recorded commands."""
    next_policy: dict[str, Any] | None = None
    """A swap that the next tick will make."""
    repeats: Literal["everything", "pushes", "nothing"] = "nothing"
    """How much of what happened to the original is still to happen to this branch of it."""
    repeats_until_s: float = 0
    """The end of the original."""
    ticker: ProgramTicker | None = None
    """Ticks a deploy program's run, where a frame could not."""

    @property
    def robot(self) -> Robot:
        """The loaded robot."""
        return load_robot(self.recording.header.setup.robot, self.recording.store)

    @property
    def is_running(self) -> bool:
        """Whether it can be simulated further."""
        return self.recorder is not None and (self.recorder.can_tick or self.is_in_thread)

    @property
    def is_in_thread(self) -> bool:
        """Whether its `ticker` has its episode, or must take it for the next tick."""
        if not self.recorder:
            return False
        if self.ticker and self.ticker.recorder is self.recorder and self.ticker.is_busy:
            return True
        return self.recorder.can_tick and needs_thread(self.recorder, self.next_policy)

    def falls(self) -> list[tuple[Recording, Fall]]:
        """Its falls, or if it has none, those of its newest ghost that fell."""
        for recording in (self.recording, *reversed(self.ghosts)):
            if falls := recording.falls():
                return [(recording, fall) for fall in falls]
        return []


def lead_in_s(fall: Fall) -> float:
    """When a fall began: at its push, or else a second before the robot was down."""
    return fall.push.start_s if fall.push else fall.time_s - 1


class Playback:
    """Plays, pauses, steps and loops some runs on one timeline."""

    def __init__(self, runs: Sequence[OpenRun], *, from_s: float = 0) -> None:
        """The timeline hides whatever the recordings hold before `from_s`."""
        self.runs = list(runs)
        for run, colour in zip(self.runs, PALETTE, strict=False):
            run.colour = colour
        self.selected = self.runs[0]
        """The run that the panels show and that a branch changes."""
        self._from_s = from_s
        self.time_s = self.start_s
        self.playing = True
        self.speed = 1.0
        self.loop: tuple[float, float] | None = None
        task = self.selected.recording.header.setup.task
        self.is_free_drive = isinstance(task, FreeDrive)
        self.role: Role = task.role
        self._frames: deque[tuple[float, float]] = deque(maxlen=60)
        """The wall time and the played time of the latest frames."""
        self._parsed: tuple[object, Any] = (None, None)

    @property
    def start_s(self) -> float:
        """The earliest moment that can be shown."""
        return max(min(run.recording.start_s for run in self.runs), self._from_s)

    @property
    def end_s(self) -> float:
        """The latest moment that has been simulated."""
        return max(run.end_s for run in self.runs)

    @property
    def horizon_s(self) -> float:
        """The end of the timeline, which a ghost may put beyond anything simulated yet."""
        return max([self.end_s, *(ghost.end_s for run in self.runs for ghost in run.ghosts)])

    @property
    def real_time_factor(self) -> float:
        """How well playing keeps up, apart from any slow motion that was asked for."""
        wall_s = sum(wall_s for wall_s, _ in self._frames)
        return sum(played_s for _, played_s in self._frames) / wall_s if wall_s else 1.0

    @property
    def frames_per_s(self) -> float:
        """The recent frame rate."""
        return len(self._frames) / (sum(wall_s for wall_s, _ in self._frames) or 1)

    def is_live(self, run: OpenRun) -> bool:
        """Whether the playhead is at the newest tick of a run that can go on."""
        if run.recorder is None:
            return False
        return self.time_s > run.recording.end_s - run.recorder.episode.policy.info.period_s - 1e-9

    def policy_of(self, run: OpenRun) -> dict[str, Any]:
        """The policy that controls a run at the playhead, as data."""
        if run.recorder and self.is_live(run):
            return run.next_policy or run.recorder.episode.policy.source
        return run.recording.moment_at(self.time_s).policy

    def source_of(self, run: OpenRun) -> PolicySource:
        """The policy that controls a run at the playhead."""
        run.recording.header.setup.task.require_simulation()
        if self._parsed[0] is not (policy := self.policy_of(run)):
            self._parsed = policy, PolicySource.model_validate(policy)
        return self._parsed[1]

    def moment(self) -> Moment:
        """The selected run's settings at the playhead. A live run's include its newest tick."""
        run = self.selected
        return run.recording.moment_at(run.recording.end_s if self.is_live(run) else self.time_s)

    def is_down(self, run: OpenRun) -> bool:
        """Whether a run's robot is down at the playhead."""
        return bool(run.recording.ticks["down"][run.recording.index_at(self.time_s)])

    def has_ended(self, run: OpenRun) -> bool:
        """Whether the playhead is at or past the moment when a run's task ended it."""
        return bool(run.recording.ending) and self.time_s >= run.recording.end_s - 1e-9

    def advance(self, wall_s: float) -> None:
        """Plays on by one frame's wall time."""
        before_s = self.time_s
        reached_s = self._collect_from_threads()
        if not self.playing:
            return
        self._play_to(reached_s or self.time_s + min(wall_s, 0.25) * self.speed)
        if self.loop and before_s <= self.loop[1] <= self.time_s + 1e-9:
            self.time_s = self.loop[0]
        elif self.time_s >= self.end_s and not any(r.is_running or r.unlanded for r in self.runs):
            self.playing = False
        elif wall_s:
            self._frames.append((wall_s, (self.time_s - before_s) / self.speed))

    def _collect_from_threads(self) -> float | None:
        """Takes in the ticks of programs. The playhead follows them, and this returns where to."""
        reached_s = None
        for run in self.runs:
            if not (run.ticker and run.ticker.recorder is run.recorder):
                run.ticker = None
            elif run.ticker.is_busy:
                was_live = self.is_live(run)
                if not (was_live and self.playing):
                    run.ticker.pause()
                try:
                    run.ticker.collect()
                except InputError:
                    self.playing, run.next_policy = False, None
                    raise
                if run.recorder and run.next_policy == run.recorder.episode.policy.source:
                    run.next_policy = None
                if was_live:
                    reached_s = self.time_s = max(self.time_s, run.recording.end_s)
        return reached_s

    def _play_to(self, time_s: float) -> None:
        deadline = time.monotonic() + _SIMULATION_BUDGET_S
        for run in self.runs:
            is_due = run.recording.end_s < time_s - 1e-9 or (self.playing and self.is_live(run))
            if run.recorder and run.is_in_thread and is_due:
                if not (run.ticker and run.ticker.recorder is run.recorder):
                    run.ticker = ProgramTicker(run.recorder)
                run.ticker.run_until(time_s + _LOOKAHEAD_S if self.playing else time_s)
        while behind := [
            run
            for run in self.runs
            if run.recording.end_s < time_s - 1e-9 and run.is_running and not run.is_in_thread
        ]:
            run = min(behind, key=lambda run: run.recording.end_s)
            if time.monotonic() > deadline:
                time_s = max(run.recording.end_s, min(self.time_s, time_s))
                break
            assert run.recorder
            run.recorder.tick()
            run.next_policy = None
            is_past_original = run.recording.end_s >= run.repeats_until_s - 1e-9
            if self.is_free_drive and run.repeats != "nothing" and is_past_original:
                run.repeats, run.keyboard = "nothing", True
        self.time_s = min(time_s, self.end_s)

    def forget_old_history(self) -> None:
        """Drops what a live drive did more than `HISTORY_S` ago."""
        for run in self.runs:
            recording = run.recording
            is_long = recording.end_s - recording.start_s > 1.1 * HISTORY_S
            if self.is_free_drive and self.is_live(run) and is_long:
                recording.forget_before(recording.end_s - HISTORY_S)
                run.ghosts = [ghost for ghost in run.ghosts if ghost.end_s > recording.start_s]

    def seek(self, time_s: float) -> None:
        """Moves the playhead, within what has been simulated."""
        self.time_s = min(max(time_s, self.start_s), self.end_s)

    def toggle_playing(self) -> None:
        """Pauses or plays. At the end of a replay it plays from the start."""
        if self.time_s >= self.end_s and not any(run.is_running for run in self.runs):
            self.seek(self.start_s)
        self.playing = not self.playing

    def toggle_loop(self) -> None:
        """Loops the seconds after the playhead, or stops looping."""
        start_s = max(min(self.time_s, self.end_s - LOOP_S), self.start_s)
        self.loop = None if self.loop else (start_s, min(start_s + LOOP_S, self.end_s))
        if self.loop:
            self.seek(start_s)

    def step(self, ticks: int) -> None:
        """Pauses, and moves by some control ticks."""
        self.playing = False
        if isinstance((recording := self.selected.recording).header.setup.task, LogPlan):
            row = max(recording.index_at(self.time_s) + ticks, 0)
            self.seek(float(recording.times_s[min(row, len(recording.ticks) - 1)]))
            return
        period_s = self.source_of(self.selected).file.period_s
        self._play_to(max((round(self.time_s / period_s) + ticks) * period_s, self.start_s))

    def jump_to_fall(self, *, only_selected: bool = False) -> bool:
        """Moves to a second before the next fall began, going round. False if there is no fall."""
        moments = sorted(
            (max(lead_in_s(fall) - 1, self.start_s), number)
            for number, run in enumerate(self.runs)
            for _, fall in run.falls()
            if run is self.selected or not only_selected
        )
        if moments:
            later = (moment for moment in moments if moment[0] > self.time_s + 1e-6)
            time_s, number = next(later, moments[0])
            self.selected = self.runs[number]
            self.seek(time_s)
        return bool(moments)
