"""What the window shows: some lanes on one timeline. Nothing here touches GL or imgui.

Live driving and replay are the same thing. A lane is a recording, and a live lane also has an
episode that extends it whenever the playhead reaches its end. Doing anything to a lane at an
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
from ..rendering.scene import MAX_ROBOTS, PALETTE, Track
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
class Lane(Track):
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
    def __init__(self, lanes: Sequence[Lane], load_policy: PolicyLoader) -> None:
        self.lanes = list(lanes)
        for lane, colour in zip(self.lanes, PALETTE, strict=False):
            lane.colour = colour
        self.lane = self.lanes[0]
        """The one that the panels show and that a branch changes."""
        self.load_policy = load_policy
        self.time_s = self.start_s
        self.playing = True
        self.speed = 1.0
        self.loop: tuple[float, float] | None = None
        self.is_free = isinstance(self.lane.recording.header.setup.task, FreeDrive)
        self.is_staged = self.is_free or self.lane.recorder is not None
        """It began live, not as a replay."""
        self.role: Role = self.lane.recording.header.setup.task.role
        self._pace: deque[tuple[float, float]] = deque(maxlen=60)
        self._parsed: tuple[object, Any] = (None, None)

    @property
    def start_s(self) -> float:
        return min(lane.recording.start_s for lane in self.lanes)

    @property
    def end_s(self) -> float:
        return max(lane.recording.end_s for lane in self.lanes)

    @property
    def horizon_s(self) -> float:
        """The end of the timeline, which a ghost may put beyond anything simulated yet."""
        return max([self.end_s, *(ghost.end_s for lane in self.lanes for ghost in lane.ghosts)])

    @property
    def real_time_factor(self) -> float:
        """Apart from any slow motion that was asked for."""
        wall_s = sum(wall_s for wall_s, _ in self._pace)
        return sum(played_s for _, played_s in self._pace) / wall_s if wall_s else 1.0

    @property
    def frames_per_s(self) -> float:
        return len(self._pace) / (sum(wall_s for wall_s, _ in self._pace) or 1)

    def is_live(self, lane: Lane) -> bool:
        """Whether the playhead is at the newest tick of a lane that can go on."""
        if lane.recorder is None:
            return False
        return (
            self.time_s > lane.recording.end_s - lane.recorder.episode.policy.info.period_s - 1e-9
        )

    def policy_of(self, lane: Lane) -> dict[str, Any]:
        if lane.recorder and self.is_live(lane):
            return lane.next_policy or lane.recorder.episode.policy.source
        return lane.recording.conditions_at(self.time_s).policy

    def source_of(self, lane: Lane) -> PolicySource:
        if self._parsed[0] is not (policy := self.policy_of(lane)):
            self._parsed = policy, PolicySource.model_validate(policy)
        return self._parsed[1]

    def conditions(self) -> Conditions:
        """Of the chosen lane. If it is live, they include its newest tick."""
        recording = self.lane.recording
        return recording.conditions_at(recording.end_s if self.is_live(self.lane) else self.time_s)

    def is_down(self, lane: Lane) -> bool:
        return bool(lane.recording.ticks["down"][lane.recording.index_at(self.time_s)])

    # Playing

    def advance(self, wall_s: float) -> None:
        if not self.playing:
            return
        before_s = self.time_s
        self._play_to(before_s + min(wall_s, 0.25) * self.speed)
        if self.loop and before_s <= self.loop[1] <= self.time_s + 1e-9:
            self.time_s = self.loop[0]
        elif self.time_s >= self.end_s and not any(lane.is_running for lane in self.lanes):
            self.playing = False
        elif wall_s:
            self._pace.append((wall_s, (self.time_s - before_s) / self.speed))

    def _play_to(self, time_s: float) -> None:
        deadline = time.monotonic() + _SIMULATION_BUDGET_S
        while behind := [
            lane for lane in self.lanes if lane.is_running and lane.recording.end_s < time_s - 1e-9
        ]:
            lane = min(behind, key=lambda lane: lane.recording.end_s)
            if time.monotonic() > deadline:
                time_s = max(lane.recording.end_s, min(self.time_s, time_s))
                break
            assert lane.recorder
            lane.recorder.tick()
            lane.next_policy = None
        self.time_s = min(time_s, self.end_s)

    def forget_old_history(self) -> None:
        for lane in self.lanes:
            recording = lane.recording
            if (
                self.is_free
                and self.is_live(lane)
                and recording.end_s - recording.start_s > 1.1 * HISTORY_S
            ):
                recording.forget_before(recording.end_s - HISTORY_S)
                lane.ghosts = [ghost for ghost in lane.ghosts if ghost.end_s > recording.start_s]

    def seek(self, time_s: float) -> None:
        self.time_s = min(max(time_s, self.start_s), self.end_s)

    def toggle_playing(self) -> None:
        if self.time_s >= self.end_s and not any(lane.is_running for lane in self.lanes):
            self.seek(self.start_s)
        self.playing = not self.playing

    def step(self, ticks: int) -> None:
        self.playing = False
        period_s = self.source_of(self.lane).file.period_s
        self._play_to(max((round(self.time_s / period_s) + ticks) * period_s, self.start_s))

    def jump_to_fall(self, *, only_chosen: bool = False) -> bool:
        """To a second before the push of the next fall, going round. False if there is no fall."""
        moments = sorted(
            (max((fall.push.start_s if fall.push else fall.time_s - 1) - 1, self.start_s), number)
            for number, lane in enumerate(self.lanes)
            for fall in lane.recording.falls()
            if lane is self.lane or not only_chosen
        )
        if moments:
            time_s, number = next(
                (moment for moment in moments if moment[0] > self.time_s + 1e-6), moments[0]
            )
            self.lane = self.lanes[number]
            self.seek(time_s)
        return bool(moments)

    # Changing what happens

    def coming_push(self) -> Push | None:
        now_s = self.lane.recording.step_at(self.time_s) * self.lane.recording.step_s
        coming = [push for push in self.lane.recording.pushes if push.start_s >= now_s - 1e-9]
        if not coming and self.lane.recorder and self.is_live(self.lane):
            world = self.lane.recorder.episode.world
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
        if policy and policy != self.policy_of(self.lane):
            changes.append(Swap(policy=policy))
        keyboard &= self.role == "walker"
        self._branch(self.lane, changes, dropping=(Swap,) * bool(policy) + (Drive,) * keyboard)
        self.lane.keyboard = keyboard
        self.playing = True

    def _branch(
        self, lane: Lane, changes: Iterable[Event] = (), dropping: tuple[type, ...] = ()
    ) -> None:
        original = lane.recording
        if original.ending and self.time_s >= original.end_s - 1e-9 and not self.is_free:
            raise InputError(f"the run of {original.label} is over by now; rewind first")
        lane.recorder = branch(original, self.time_s, self.load_policy, changes, dropping=dropping)
        lane.recording, lane.next_policy = lane.recorder.recording, None
        lane.keyboard &= Drive in dropping
        if original.end_s > self.time_s + 0.1:
            lane.ghosts = [*lane.ghosts[:1], *lane.ghosts[1:][2 - MAX_GHOSTS :], original]
        self.loop = None
        if len(self.lanes) == 1 or lane.recording.end_s >= self.end_s:
            self.seek(self.time_s)

    def undo_branch(self) -> None:
        lane = self.lane
        lane.recording, lane.recorder, lane.keyboard = lane.ghosts.pop(), None, False
        self.seek(self.time_s)
        self.playing = False

    def _send(self, lane: Lane, *events: Event, dropping: tuple[type, ...] = ()) -> None:
        if not self.is_live(lane):
            # A person who rewinds a live run and acts is driving again, not repeating it.
            everything = (Drive, AddPush, Swap, SetFloor, SetDelay, StandUp)
            self._branch(lane, dropping=everything if self.is_free else dropping)
            lane.keyboard |= self.is_free
            self.playing = True
        elif lane.recorder and lane.recorder.episode.ending and not self.is_free:
            raise InputError(f"the run of {lane.recording.label} is over by now; rewind first")
        assert lane.recorder
        for event in events:
            lane.recorder.send(event)

    def _show_at_once(self) -> None:
        """Events take effect on a tick, so a paused run makes one."""
        if not self.playing:
            self._play_to(self.end_s + 1e-6)

    @property
    def _affected(self) -> list[Lane]:
        """Live lanes meet the same keys, pushes and floors.

        In a replay only the chosen one branches.
        """
        return self.lanes if self.is_staged else [self.lane]

    def take_keyboard(self) -> None:
        if self.role != "walker":
            raise InputError(f"a {self.role} takes no velocity commands")
        for lane in self._affected:
            if not (lane.keyboard and self.is_live(lane)):
                self._send(lane, dropping=(Drive,))
                assert lane.recorder
                lane.recorder.script = deque(
                    entry for entry in lane.recorder.script if not isinstance(entry[1], Drive)
                )
                lane.keyboard = True

    def command(self, axes: Sequence[float], held: Sequence[float]) -> None:
        """`axes` (-1 to 1) are scaled to each policy's own range. Where one is 0, `held` counts."""
        for lane in self.lanes:
            if not (lane.recorder and lane.keyboard and self.is_live(lane) and self.playing):
                continue
            ranges = lane.recorder.episode.policy.info.command_range.tolist()
            vx, vy, wz = (
                axis * high if axis > 0 else -axis * low if axis else min(max(value, low), high)
                for axis, value, (low, high) in zip(axes, held, ranges, strict=True)
            )
            unsent = [
                event.velocity for _, event in lane.recorder.script if isinstance(event, Drive)
            ]
            if (vx, vy, wz) != (unsent[-1] if unsent else lane.recorder.episode.driven):
                lane.recorder.send(Drive(velocity=(vx, vy, wz)))

    def push(self, push: Push) -> None:
        for lane in self._affected:
            self._send(lane)
            self._send(
                lane,
                AddPush(push=push.model_copy(update={"start_s": round(lane.recording.end_s, 6)})),
            )
        self._show_at_once()

    def swap(self, policy: dict[str, Any]) -> None:
        lane = self.lane
        fallen = self.is_free and (
            self.is_down(lane) or (lane.recording.ending and self.time_s >= lane.recording.end_s)
        )
        self._send(lane, Swap(policy=policy), *[StandUp()] * bool(fallen), dropping=(Swap,))
        lane.next_policy = policy
        self._show_at_once()

    def set_floor(self, floor: Floor) -> None:
        """A course is laid out ahead of the robot."""
        if self.role == "manipulator":
            raise InputError("an arm keeps its table")
        for lane in self._affected:
            self._send(lane)
            assert lane.recorder
            origin = lane.recorder.episode.world.place if floor.course else (0, 0, 0)
            self._send(
                lane,
                SetFloor(floor=Floor(friction=floor.friction, course=floor.course, origin=origin)),
            )
        self._show_at_once()

    def set_delay(self, delay_s: float) -> None:
        for lane in self._affected:
            self._send(lane, SetDelay(delay_s=delay_s))
        self._show_at_once()

    def reset(self) -> None:
        """A live robot goes back to the start. A replay goes back to its beginning."""
        if not (self.is_free and any(lane.recorder for lane in self.lanes)):
            return self.seek(self.start_s)
        self.seek(self.end_s)
        for lane in self.lanes:
            floor = lane.recording.conditions_at(self.time_s).floor
            if any(floor.origin):
                self._send(
                    lane, SetFloor(floor=Floor(friction=floor.friction, course=floor.course))
                )
            self._send(lane, StandUp(at_origin=True))
            lane.ghosts = []
        self.playing, self.loop = True, None
        return None

    def add_lane(self, policy: dict[str, Any]) -> None:
        """Another policy takes over a copy of the chosen lane, from this moment."""
        if len(self.lanes) >= MAX_ROBOTS:
            raise InputError(f"at most {MAX_ROBOTS} robots fit side by side")
        colour = next(
            colour for colour in PALETTE if colour not in [lane.colour for lane in self.lanes]
        )
        lane = Lane(self.lane.recording, colour, keyboard=self.lane.keyboard)
        at_s = self.lane.recording.end_s if self.is_live(self.lane) else self.time_s
        self.time_s = at_s
        self._branch(
            lane, [Swap(policy=policy)], dropping=(Swap, *[Drive] * self.is_live(self.lane))
        )
        lane.ghosts, lane.next_policy = [], policy
        self.lanes.append(lane)
        self._show_at_once()

    def remove_lane(self, lane: Lane) -> None:
        if len(self.lanes) > 1:
            self.lanes = [other for other in self.lanes if other is not lane]
            self.lane = self.lanes[0] if self.lane is lane else self.lane
            self.seek(self.time_s)

    def show_story(self, story: Recording) -> None:
        """A shrunk run has a timeline of its own, so it takes the place of every lane."""
        self.lanes = [Lane(story)]
        self.lane, self.loop, self.time_s, self.playing = self.lanes[0], None, story.start_s, True
