"""Changing what happens in the open runs: commands, pushes, swaps, floors and branches.

Doing anything to a run at an earlier moment branches it there, and what had happened stays as a
ghost. The branch meets the same pushes, commands and floor as the ghost, so that the two can be
compared. In a free drive that lasts until the user drives or pushes.
"""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from ..files.documents import validate
from ..files.errors import InputError
from ..recordings.recorder import Recorder, branch
from ..rendering.layouts import MAX_ROBOTS
from ..rendering.runs import PALETTE
from ..sim.episode import PolicyLoader
from ..sim.events import (
    AddPush,
    Button,
    Drive,
    Event,
    PressButton,
    ScalePush,
    SetConditions,
    SetFloor,
    StandUp,
    Swap,
)
from ..sim.pushes import Push
from ..sim.terrain import Course, Floor
from .playback import OpenRun, Playback

MAX_GHOSTS = 3
_NOTE_LINGERS_S = 3
_EVERY_EVENT = (object,)


def _drop_pending(recorder: Recorder, kinds: tuple[type, ...]) -> None:
    """Forgets the later events of some kinds. Those that are due now stay."""
    now = recorder.episode.world.step
    recorder.pending_events = deque(
        (step, event)
        for step, event in recorder.pending_events
        if step <= now or not isinstance(event, kinds)
    )


class Session(Playback):
    """The open runs, and everything that a user can do to them."""

    def __init__(
        self, runs: Sequence[OpenRun], load_policy: PolicyLoader, *, from_s: float = 0
    ) -> None:
        super().__init__(runs, from_s=from_s)
        self.load_policy = load_policy
        self.began_live = self.selected.recorder is not None
        """It was started in this window, and is no replay."""
        self.held_command = [0.0, 0.0, 0.0]
        """The velocity that the sliders hold."""

    # Branching

    def next_push(self) -> Push | None:
        """The selected run's next push after the playhead."""
        run = self.selected
        now_s = run.recording.step_at(self.time_s) * run.recording.step_s
        later = [push for push in run.recording.pushes if push.start_s >= now_s - 1e-9]
        if not later and run.recorder:
            factors = run.recorder.episode.world.pushes.factors
            later = [push.scaled(factors.get(push.id, 1)) for push in run.recorder.pending_pushes]
        return later[0] if later and later[0].force_n else None

    def what_if(
        self,
        policy: dict[str, Any] | None = None,
        *,
        keyboard: bool = False,
        push_factor: float = 1,
    ) -> None:
        """Carries on from the playhead. With no changes, the same happens again, bit for bit."""
        run, changes, dropping = self.selected, list[Event](), (Swap,) if policy else ()
        if push_factor != 1 and (push := self.next_push()):
            changes.append(ScalePush(key=push.id, factor=push_factor))
        if policy and policy != self.policy_of(run):
            changes.append(Swap(policy=policy))
        if keyboard and self.role == "walker":
            self._branch(run, changes, (*dropping, Drive))
            run.keyboard, run.repeats = True, "pushes"
        else:
            self._branch(run, changes, dropping)
        self.playing = True

    def _branch(
        self, run: OpenRun, changes: Iterable[Event] = (), dropping: tuple[type, ...] = ()
    ) -> None:
        """Makes a run live at the playhead. What was to come still comes, but for `dropping`."""
        original = run.recording
        self._require_not_over(run)
        recorder = branch(original, self.time_s, self.load_policy, dropping=dropping)
        if run.recorder:  # A branch that is rewound may not have met all of its original yet.
            pending = run.recorder.pending_events
            recorder.follow(item for item in pending if not isinstance(item[1], dropping))
        for event in changes:
            recorder.send(event)
        run.recorder, run.recording, run.next_policy = recorder, recorder.recording, None
        run.keyboard, run.repeats, run.judged_at_s = False, "everything", None
        run.repeats_until_s = max(run.repeats_until_s, original.end_s)
        if original.end_s > self.time_s + 0.1:
            run.ghosts = [*run.ghosts[:1], *run.ghosts[1:][2 - MAX_GHOSTS :], original]
        self.loop = None
        if len(self.runs) == 1 or run.recording.end_s >= self.end_s:
            self.seek(self.time_s)

    def _require_not_over(self, run: OpenRun) -> None:
        if self.has_ended(run) and not self.is_free_drive:
            raise InputError(f"the run of {run.recording.label} is over by now; rewind first")

    def undo_branch(self) -> None:
        """Goes back to the selected run's newest ghost."""
        run = self.selected
        run.recording, run.recorder, run.keyboard = run.ghosts.pop(), None, False
        run.repeats, run.repeats_until_s = "nothing", 0
        self.seek(self.time_s)
        self.playing = False

    def describe_branch(self) -> str | None:
        """Says whether the selected run meets what its ghost met, until the ghost has ended."""
        run = self.selected
        if not (run.recorder and run.ghosts):
            return None
        if self.time_s > max(ghost.end_s for ghost in run.ghosts) + _NOTE_LINGERS_S:
            return None
        if run.recorder.differs:
            return "Simulated again, the run differs from the ghost even without a change"
        if run.repeats == "everything":
            until = ", until you drive or push" if self.is_free_drive else ""
            ours, theirs = (
                one.moment_at(self.time_s).floor for one in (run.recording, run.ghosts[-1])
            )
            same = "pushes, commands and floor" if ours == theirs else "pushes and commands"
            return f"Same {same} as the ghost{until}"
        if run.repeats == "pushes":
            return "You are driving. The ghost's pushes still come"
        if run.repeats_until_s:  # All of it was repeated.
            is_past = self.time_s >= run.repeats_until_s
            return "The ghost's run has ended. You are driving" if is_past else None
        return "You are driving. The ghost's pushes and commands are not repeated"

    # Events

    def _recorder_at_playhead(self, run: OpenRun, dropping: tuple[type, ...] = ()) -> Recorder:
        """Makes a run live at the playhead, and forgets its pending events of some kinds."""
        if not self.is_live(run):
            self._branch(run, dropping=dropping)
            self.playing = True
        self._require_not_over(run)
        assert run.recorder
        _drop_pending(run.recorder, dropping)
        return run.recorder

    def _take_over(self, run: OpenRun) -> Recorder:
        """Stops a free drive from repeating its original, since the user is acting again."""
        if run.recorder and run.keyboard and self.is_live(run):
            return run.recorder
        recorder = self._recorder_at_playhead(run, _EVERY_EVENT)
        run.keyboard, run.repeats, run.repeats_until_s = True, "nothing", 0
        return recorder

    def _change(self, run: OpenRun, event: Event) -> None:
        """Applies a setting, which then outlasts the original's later changes to it."""
        self._recorder_at_playhead(run, (type(event),)).send(event)

    def _show_at_once(self) -> None:
        """Events take effect on a tick, so a paused run makes one."""
        if not self.playing:
            live = [run.recording.end_s for run in self.runs if self.is_live(run)]
            self._play_to(max([self.time_s, *live]) + 1e-6)

    @property
    def _affected(self) -> list[OpenRun]:
        """Live runs meet the same keys, pushes and floors. In a replay, only the selected does."""
        if not (self.began_live or self.is_free_drive):
            return [self.selected]
        going = [run for run in self.runs if self.is_free_drive or not self.has_ended(run)]
        return going or [self.selected]

    def take_keyboard(self) -> None:
        """Lets the keys and sliders command the robot from the playhead on."""
        if self.role != "walker":
            raise InputError(f"a {self.role} takes no velocity commands")
        for run in self._affected:
            if self.is_free_drive:
                self._take_over(run)
            elif not (run.keyboard and self.is_live(run)):
                self._recorder_at_playhead(run, (Drive,))
                run.keyboard, run.repeats = True, "pushes"

    def command(self, axes: Sequence[float]) -> None:
        """Sends a velocity to the runs that the keyboard has.

        `axes` (-1 to 1) are scaled to each policy's own range. Where one is 0, its slider counts.
        """
        for run in self.runs:
            if not (run.recorder and run.keyboard and self.is_live(run) and self.playing):
                continue
            ranges = run.recorder.episode.policy.info.command_range.tolist()
            vx, vy, wz = (
                axis * high if axis > 0 else -axis * low if axis else min(max(value, low), high)
                for axis, value, (low, high) in zip(axes, self.held_command, ranges, strict=True)
            )
            pending = run.recorder.pending_events
            unsent = [event.velocity for _, event in pending if isinstance(event, Drive)]
            if (vx, vy, wz) != (unsent[-1] if unsent else run.recorder.episode.driven):
                run.recorder.send(Drive(velocity=(vx, vy, wz)))

    def push(self, push: Push) -> None:
        """Starts a push at the playhead."""
        for run in self._affected:
            make_live = self._take_over if self.is_free_drive else self._recorder_at_playhead
            recorder = make_live(run)
            timed = push.model_dump(exclude={"id"}) | {"start_s": round(run.recording.end_s, 6)}
            recorder.send(AddPush(push=Push.model_validate(timed)))
        self._show_at_once()

    def press(self, buttons: list[Button]) -> None:
        """Presses a button of the selected run's remote, with any others held down."""
        self._recorder_at_playhead(self.selected).send(PressButton(buttons=buttons))
        self._show_at_once()

    def swap(self, policy: dict[str, Any]) -> None:
        """Hands the selected run to another policy. In a free drive a fallen robot is stood up."""
        run = self.selected
        has_fallen = self.is_free_drive and (self.is_down(run) or self.has_ended(run))
        self._change(run, Swap(policy=policy))
        if has_fallen:
            self._recorder_at_playhead(run).send(StandUp())
        run.next_policy = policy
        self._show_at_once()

    def set_floor(self, floor: Floor) -> None:
        """Changes the floor. A course is laid out ahead of the robot."""
        if self.role == "manipulator":
            raise InputError("an arm keeps its table")
        for run in self._affected:
            place = self._recorder_at_playhead(run).episode.world.place
            origin = place if floor.course else (0, 0, 0)
            laid_out = Floor(friction=floor.friction, course=floor.course, origin=origin)
            self._change(run, SetFloor(floor=laid_out))
        self._show_at_once()

    def adjust_floor(self, friction: float | None, course: Course | None) -> None:
        """Changes the floor's friction, or the size of its course, and leaves it where it lies."""
        for run in self._affected:
            origin = self._recorder_at_playhead(run).episode.world.floor.origin
            floor = Floor(friction=friction, course=course, origin=origin)
            self._change(run, SetFloor(floor=floor))
        self._show_at_once()

    def set_conditions(self, **changes: Any) -> None:
        """Changes the delay, the motors, the noise or any other field of the `Conditions`."""
        event = validate(SetConditions, {"changes": changes})
        for run in self._affected:
            self._change(run, event)
        self._show_at_once()

    def reset(self) -> None:
        """Stands a live robot at the start, or takes a replay back to its beginning."""
        if not (self.is_free_drive and any(run.recorder for run in self.runs)):
            self.seek(self.start_s)
            return
        self.seek(self.end_s)
        for run in self.runs:
            recorder = self._take_over(run)
            _drop_pending(recorder, _EVERY_EVENT)
            if any((floor := recorder.episode.world.floor).origin):
                recorder.send(SetFloor(floor=Floor(friction=floor.friction, course=floor.course)))
            recorder.send(StandUp(at_origin=True))
            run.ghosts = []
        self.playing, self.loop = True, None

    # Runs side by side

    def add_run(self, policy: dict[str, Any]) -> None:
        """Gives a copy of the selected run to another policy, from the playhead on."""
        if len(self.runs) >= MAX_ROBOTS:
            raise InputError(f"at most {MAX_ROBOTS} robots fit side by side")
        used, copied = [run.colour for run in self.runs], self.selected
        colour = next(colour for colour in PALETTE if colour not in used)
        run = replace(copied, colour=colour)
        if is_live := self.is_live(copied):
            self.time_s = copied.recording.end_s
        self._branch(run, [Swap(policy=policy)], dropping=(Swap,))
        if is_live:
            run.keyboard, run.repeats = copied.keyboard, copied.repeats
        run.ghosts, run.next_policy = [], policy
        self.runs.append(run)
        self._show_at_once()

    def remove_run(self, run: OpenRun) -> None:
        """Closes a run, unless it is the only one."""
        if len(self.runs) > 1:
            self.runs.remove(run)
            self.selected = self.runs[0] if self.selected is run else self.selected
            self.seek(self.time_s)
