"""What the window shows: some runs on one timeline. Nothing here touches GL or imgui.

Live driving and replay are the same thing. A run is a recording, and a live run also has an
episode that extends it whenever the playhead reaches its end. Doing anything to a run at an
earlier moment branches it there, and what had happened stays as a ghost.

The playhead follows the wall clock, and the simulation follows the playhead. So the frame rate
never affects a trajectory, and a machine that cannot keep up only lowers the real-time factor.
"""

import time
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from ..files.errors import InputError
from ..policies.source import PolicySource
from ..recordings.recorder import Recorder, branch
from ..recordings.recording import Conditions, Recording
from ..rendering.scene import MAX_ROBOTS, PALETTE, DrawnRun
from ..sim.control import Role
from ..sim.episode import PolicyLoader
from ..sim.events import AddPush, Drive, Event, ScalePush, SetDelay, SetFloor, StandUp, Swap
from ..sim.pushes import Push
from ..sim.robots import Robot, load_robot
from ..sim.tasks.task import FreeDrive
from ..sim.terrain import Floor

HISTORY_S = 300
MAX_GHOSTS = 3
_SIMULATION_BUDGET_S = 0.1  # Of each frame, so that the window answers on a slow machine.


@dataclass(eq=False)
class OpenRun(DrawnRun):
    recorder: Recorder | None = None
    keyboard: bool = False
    """The keys and sliders command it, instead of its task or its recorded commands."""
    next_policy: dict[str, Any] | None = None
    """A swap that the next tick will make."""

    @property
    def robot(self) -> Robot:
        return load_robot(self.recording.header.setup.robot, self.recording.store)

    @property
    def is_running(self) -> bool:
        return self.recorder is not None and self.recorder.can_tick


class Session:
    def __init__(self, runs: Sequence[OpenRun], load_policy: PolicyLoader) -> None:
        self.runs = list(runs)
        for run, colour in zip(self.runs, PALETTE, strict=False):
            run.colour = colour
        self.selected = self.runs[0]
        """The one that the panels show and that a branch changes."""
        self.load_policy = load_policy
        self.time_s = self.start_s
        self.playing = True
        self.speed = 1.0
        self.loop: tuple[float, float] | None = None
        self.is_free_drive = isinstance(self.selected.recording.header.setup.task, FreeDrive)
        self.began_live = self.is_free_drive or self.selected.recorder is not None
        """It began live, not as a replay."""
        self.role: Role = self.selected.recording.header.setup.task.role
        self._pace: deque[tuple[float, float]] = deque(maxlen=60)
        self._parsed: tuple[object, Any] = (None, None)

    @property
    def start_s(self) -> float:
        return min(run.recording.start_s for run in self.runs)

    @property
    def end_s(self) -> float:
        return max(run.recording.end_s for run in self.runs)

    @property
    def horizon_s(self) -> float:
        """The end of the timeline, which a ghost may put beyond anything simulated yet."""
        return max([self.end_s, *(ghost.end_s for run in self.runs for ghost in run.ghosts)])

    @property
    def real_time_factor(self) -> float:
        """Apart from any slow motion that was asked for."""
        wall_s = sum(wall_s for wall_s, _ in self._pace)
        return sum(played_s for _, played_s in self._pace) / wall_s if wall_s else 1.0

    @property
    def frames_per_s(self) -> float:
        return len(self._pace) / (sum(wall_s for wall_s, _ in self._pace) or 1)

    def is_live(self, run: OpenRun) -> bool:
        """Whether the playhead is at the newest tick of a run that can go on."""
        if run.recorder is None:
            return False
        return self.time_s > run.recording.end_s - run.recorder.episode.policy.info.period_s - 1e-9

    def policy_of(self, run: OpenRun) -> dict[str, Any]:
        if run.recorder and self.is_live(run):
            return run.next_policy or run.recorder.episode.policy.source
        return run.recording.conditions_at(self.time_s).policy

    def source_of(self, run: OpenRun) -> PolicySource:
        if self._parsed[0] is not (policy := self.policy_of(run)):
            self._parsed = policy, PolicySource.model_validate(policy)
        return self._parsed[1]

    def conditions(self) -> Conditions:
        """Of the chosen run. If it is live, they include its newest tick."""
        recording = self.selected.recording
        return recording.conditions_at(
            recording.end_s if self.is_live(self.selected) else self.time_s
        )

    def is_down(self, run: OpenRun) -> bool:
        return bool(run.recording.ticks["down"][run.recording.index_at(self.time_s)])

    # Playing

    def advance(self, wall_s: float) -> None:
        if not self.playing:
            return
        before_s = self.time_s
        self._play_to(before_s + min(wall_s, 0.25) * self.speed)
        if self.loop and before_s <= self.loop[1] <= self.time_s + 1e-9:
            self.time_s = self.loop[0]
        elif self.time_s >= self.end_s and not any(run.is_running for run in self.runs):
            self.playing = False
        elif wall_s:
            self._pace.append((wall_s, (self.time_s - before_s) / self.speed))

    def _play_to(self, time_s: float) -> None:
        deadline = time.monotonic() + _SIMULATION_BUDGET_S
        while behind := [
            run for run in self.runs if run.is_running and run.recording.end_s < time_s - 1e-9
        ]:
            run = min(behind, key=lambda run: run.recording.end_s)
            if time.monotonic() > deadline:
                time_s = max(run.recording.end_s, min(self.time_s, time_s))
                break
            assert run.recorder
            run.recorder.tick()
            run.next_policy = None
        self.time_s = min(time_s, self.end_s)

    def forget_old_history(self) -> None:
        for run in self.runs:
            recording = run.recording
            if (
                self.is_free_drive
                and self.is_live(run)
                and recording.end_s - recording.start_s > 1.1 * HISTORY_S
            ):
                recording.forget_before(recording.end_s - HISTORY_S)
                run.ghosts = [ghost for ghost in run.ghosts if ghost.end_s > recording.start_s]

    def seek(self, time_s: float) -> None:
        self.time_s = min(max(time_s, self.start_s), self.end_s)

    def toggle_playing(self) -> None:
        if self.time_s >= self.end_s and not any(run.is_running for run in self.runs):
            self.seek(self.start_s)
        self.playing = not self.playing

    def step(self, ticks: int) -> None:
        self.playing = False
        period_s = self.source_of(self.selected).file.period_s
        self._play_to(max((round(self.time_s / period_s) + ticks) * period_s, self.start_s))

    def jump_to_fall(self, *, only_selected: bool = False) -> bool:
        """To a second before the push of the next fall, going round. False if there is no fall."""
        moments = sorted(
            (max((fall.push.start_s if fall.push else fall.time_s - 1) - 1, self.start_s), number)
            for number, run in enumerate(self.runs)
            for fall in run.recording.falls()
            if run is self.selected or not only_selected
        )
        if moments:
            time_s, number = next(
                (moment for moment in moments if moment[0] > self.time_s + 1e-6), moments[0]
            )
            self.selected = self.runs[number]
            self.seek(time_s)
        return bool(moments)

    # Changing what happens

    def coming_push(self) -> Push | None:
        now_s = self.selected.recording.step_at(self.time_s) * self.selected.recording.step_s
        coming = [push for push in self.selected.recording.pushes if push.start_s >= now_s - 1e-9]
        if not coming and self.selected.recorder and self.is_live(self.selected):
            world = self.selected.recorder.episode.world
            coming = [push.scaled(world.push_factors.get(push.id, 1)) for push in world.coming[:1]]
        return coming[0] if coming and coming[0].force_n else None

    def what_if(
        self,
        policy: dict[str, Any] | None = None,
        *,
        keyboard: bool = False,
        push_factor: float = 1,
    ) -> None:
        """Carry on from this moment. With no changes, the same things happen again, bit for bit."""
        changes: list[Event] = []
        if push_factor != 1 and (push := self.coming_push()):
            changes.append(ScalePush(key=push.id, factor=push_factor))
        if policy and policy != self.policy_of(self.selected):
            changes.append(Swap(policy=policy))
        keyboard &= self.role == "walker"
        self._branch(self.selected, changes, dropping=(Swap,) * bool(policy) + (Drive,) * keyboard)
        self.selected.keyboard = keyboard
        self.playing = True

    def _branch(
        self, run: OpenRun, changes: Iterable[Event] = (), dropping: tuple[type, ...] = ()
    ) -> None:
        original = run.recording
        if original.ending and self.time_s >= original.end_s - 1e-9 and not self.is_free_drive:
            raise InputError(f"the run of {original.label} is over by now; rewind first")
        run.recorder = branch(original, self.time_s, self.load_policy, changes, dropping=dropping)
        run.recording, run.next_policy = run.recorder.recording, None
        run.keyboard &= Drive in dropping
        if original.end_s > self.time_s + 0.1:
            run.ghosts = [*run.ghosts[:1], *run.ghosts[1:][2 - MAX_GHOSTS :], original]
        self.loop = None
        if len(self.runs) == 1 or run.recording.end_s >= self.end_s:
            self.seek(self.time_s)

    def undo_branch(self) -> None:
        run = self.selected
        run.recording, run.recorder, run.keyboard = run.ghosts.pop(), None, False
        self.seek(self.time_s)
        self.playing = False

    def _send(self, run: OpenRun, *events: Event, dropping: tuple[type, ...] = ()) -> None:
        if not self.is_live(run):
            # A person who rewinds a live run and acts is driving again, not repeating it.
            everything = (Drive, AddPush, Swap, SetFloor, SetDelay, StandUp)
            self._branch(run, dropping=everything if self.is_free_drive else dropping)
            run.keyboard |= self.is_free_drive
            self.playing = True
        elif run.recorder and run.recorder.episode.ending and not self.is_free_drive:
            raise InputError(f"the run of {run.recording.label} is over by now; rewind first")
        assert run.recorder
        for event in events:
            run.recorder.send(event)

    def _show_at_once(self) -> None:
        """Events take effect on a tick, so a paused run makes one."""
        if not self.playing:
            self._play_to(self.end_s + 1e-6)

    @property
    def _affected(self) -> list[OpenRun]:
        """Live runs meet the same keys, pushes and floors.

        In a replay only the chosen one branches.
        """
        return self.runs if self.began_live else [self.selected]

    def take_keyboard(self) -> None:
        if self.role != "walker":
            raise InputError(f"a {self.role} takes no velocity commands")
        for run in self._affected:
            if not (run.keyboard and self.is_live(run)):
                self._send(run, dropping=(Drive,))
                assert run.recorder
                run.recorder.script = deque(
                    entry for entry in run.recorder.script if not isinstance(entry[1], Drive)
                )
                run.keyboard = True

    def command(self, axes: Sequence[float], held: Sequence[float]) -> None:
        """`axes` (-1 to 1) are scaled to each policy's own range. Where one is 0, `held` counts."""
        for run in self.runs:
            if not (run.recorder and run.keyboard and self.is_live(run) and self.playing):
                continue
            ranges = run.recorder.episode.policy.info.command_range.tolist()
            vx, vy, wz = (
                axis * high if axis > 0 else -axis * low if axis else min(max(value, low), high)
                for axis, value, (low, high) in zip(axes, held, ranges, strict=True)
            )
            unsent = [
                event.velocity for _, event in run.recorder.script if isinstance(event, Drive)
            ]
            if (vx, vy, wz) != (unsent[-1] if unsent else run.recorder.episode.driven):
                run.recorder.send(Drive(velocity=(vx, vy, wz)))

    def push(self, push: Push) -> None:
        for run in self._affected:
            self._send(run)
            self._send(
                run,
                AddPush(push=push.model_copy(update={"start_s": round(run.recording.end_s, 6)})),
            )
        self._show_at_once()

    def swap(self, policy: dict[str, Any]) -> None:
        run = self.selected
        fallen = self.is_free_drive and (
            self.is_down(run) or (run.recording.ending and self.time_s >= run.recording.end_s)
        )
        self._send(run, Swap(policy=policy), *[StandUp()] * bool(fallen), dropping=(Swap,))
        run.next_policy = policy
        self._show_at_once()

    def set_floor(self, floor: Floor) -> None:
        """A course is laid out ahead of the robot."""
        if self.role == "manipulator":
            raise InputError("an arm keeps its table")
        for run in self._affected:
            self._send(run)
            assert run.recorder
            origin = run.recorder.episode.world.place if floor.course else (0, 0, 0)
            self._send(
                run,
                SetFloor(floor=Floor(friction=floor.friction, course=floor.course, origin=origin)),
            )
        self._show_at_once()

    def set_delay(self, delay_s: float) -> None:
        for run in self._affected:
            self._send(run, SetDelay(delay_s=delay_s))
        self._show_at_once()

    def reset(self) -> None:
        """A live robot goes back to the start. A replay goes back to its beginning."""
        if not (self.is_free_drive and any(run.recorder for run in self.runs)):
            return self.seek(self.start_s)
        self.seek(self.end_s)
        for run in self.runs:
            floor = run.recording.conditions_at(self.time_s).floor
            if any(floor.origin):
                self._send(run, SetFloor(floor=Floor(friction=floor.friction, course=floor.course)))
            self._send(run, StandUp(at_origin=True))
            run.ghosts = []
        self.playing, self.loop = True, None
        return None

    def add_run(self, policy: dict[str, Any]) -> None:
        """Another policy takes over a copy of the chosen run, from this moment."""
        if len(self.runs) >= MAX_ROBOTS:
            raise InputError(f"at most {MAX_ROBOTS} robots fit side by side")
        colour = next(
            colour for colour in PALETTE if colour not in [run.colour for run in self.runs]
        )
        run = OpenRun(self.selected.recording, colour, keyboard=self.selected.keyboard)
        at_s = self.selected.recording.end_s if self.is_live(self.selected) else self.time_s
        self.time_s = at_s
        self._branch(
            run, [Swap(policy=policy)], dropping=(Swap, *[Drive] * self.is_live(self.selected))
        )
        run.ghosts, run.next_policy = [], policy
        self.runs.append(run)
        self._show_at_once()

    def remove_run(self, run: OpenRun) -> None:
        if len(self.runs) > 1:
            self.runs = [other for other in self.runs if other is not run]
            self.selected = self.runs[0] if self.selected is run else self.selected
            self.seek(self.time_s)

    def show_only(self, shrunk: Recording) -> None:
        """A shrunk run has a timeline of its own, so it takes the place of every run."""
        self.runs = [OpenRun(shrunk)]
        self.selected, self.loop, self.time_s, self.playing = (
            self.runs[0],
            None,
            shrunk.start_s,
            True,
        )
