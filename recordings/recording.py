"""What an episode did, in memory.

Row 0 of `ticks` is the state at the start. Every later row is the state after one tick, with
the command and targets that led there. An event at step s was applied just before the tick that
began at s, and a snapshot at s was taken before that event.
"""

import bisect
import math
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from ..files.documents import Schema
from ..sim.conditions import Conditions
from ..sim.control import Snapshot
from ..sim.episode import Setup
from ..sim.events import Drive, Event, SetConditions, SetFloor, Swap
from ..sim.pushes import Push
from ..sim.rotations import heading_of
from ..sim.tasks.task import Ending
from ..sim.terrain import Floor

BLAME_WINDOW_S = 4.9
"""A push that began longer than this before a fall is not named as its cause."""


class Header(Schema):
    """What a recording says about itself before its first tick."""

    format: Literal[2] = 2
    setup: Setup
    joint_names: list[str]
    feet: list[str]
    versions: dict[str, str]
    title: str = ""
    """Which run this is, such as "tour, seed 3"."""
    from_start: bool = True
    """Otherwise it begins in mid-run, with a snapshot."""


def tick_dtype(header: Header) -> np.dtype:
    """Returns the NumPy type of one row."""
    joints, props = len(header.joint_names), len(header.setup.floor.props)
    return np.dtype(
        [
            ("step", "<u4"),
            ("qpos", "<f4", 7 + joints + 7 * props),
            ("qvel", "<f4", 6 + joints + 6 * props),
            ("targets", "<f4", joints),
            ("torque", "<f4", joints),
            ("command", "<f4", 3),
            ("waypoint", "<f4", 3),  # World x, y and yaw, or NaN.
            ("push_n", "<f4"),
            ("feet", "u1"),  # Bit i: foot i touches something.
            ("down", "u1"),
            ("hash", "<u8"),  # Of the float64 positions and velocities.
            # With `targets`, the policy's `MotorCommand`. NaN where it is not known.
            ("target_speeds", "<f4", joints),
            ("kp", "<f4", joints),
            ("kd", "<f4", joints),
            ("feedforward", "<f4", joints),
        ]
    )


class Moment(NamedTuple):
    """What the setup and the events have set at one time."""

    policy: dict[str, Any]
    floor: Floor
    conditions: Conditions
    driven: bool


class Fall(NamedTuple):
    """One time that the robot went down."""

    time_s: float
    push: Push | None
    """The push that came just before."""
    words: str


class Recording:
    """The rows, events, pushes and snapshots of one episode."""

    def __init__(self, header: Header, ticks: np.ndarray | None = None) -> None:
        self.header = header
        self.step_s = header.setup.physics.step_s
        self._rows = np.zeros(0, tick_dtype(header)) if ticks is None else ticks
        self._count = len(self._rows)
        self.events: list[tuple[int, Event]] = []
        self.pushes: list[Push] = []
        """As they landed."""
        self.snapshots: dict[int, Snapshot] = {}
        self.ending: Ending | None = None
        self.store: Path | None = None
        """Where the user's own policy and robot files were kept, if in a result folder."""
        self.cut_short = False
        """Its file ended abruptly, as after a crash."""

    @property
    def ticks(self) -> np.ndarray:
        """The rows so far, as a structured array."""
        return self._rows[: self._count]

    @property
    def times_s(self) -> np.ndarray:
        """The time of each row."""
        return self.ticks["step"] * self.step_s

    @property
    def start_s(self) -> float:
        """The time of the first row."""
        return int(self._rows["step"][0]) * self.step_s

    @property
    def end_s(self) -> float:
        """The time of the last row."""
        return int(self._rows["step"][self._count - 1]) * self.step_s

    @property
    def label(self) -> str:
        """The label of the policy that ran last."""
        return self.moment_at(self.end_s).policy["label"]

    def extend(self, rows: np.ndarray) -> None:
        """Adds rows."""
        count = self._count + len(rows)
        if count > len(self._rows):
            self._rows = np.concatenate([self.ticks, np.zeros(max(count, 512), self._rows.dtype)])
        self._rows[self._count : count] = rows
        self._count = count

    def index_at(self, time_s: float) -> int:
        """Returns the last row that is not later than `time_s`, or else the first."""
        step = np.uint32(min(max(time_s / self.step_s + 1e-6, 0), 2**32 - 1))
        return max(bisect.bisect_right(self._rows["step"], step, hi=self._count) - 1, 0)

    def step_at(self, time_s: float) -> int:
        """Returns the physics step of the row at a time."""
        return int(self.ticks["step"][self.index_at(time_s)])

    def snapshot_step_before(self, step: int) -> int:
        """Returns the step of the last snapshot that is not later than `step`."""
        return max(taken for taken in self.snapshots if taken <= step)

    def events_between(self, first_step: float, end_step: float) -> list[tuple[int, Event]]:
        """Returns the events from one step up to another, each with its step."""
        first, end = (
            bisect.bisect_left(self.events, s, key=lambda e: e[0]) for s in (first_step, end_step)
        )
        return self.events[first:end]

    def moment_at(self, time_s: float) -> Moment:
        """Returns the policy, the floor and the conditions at a time."""
        step = self.step_at(time_s)
        snapshot = self.snapshots[snapshot_step := self.snapshot_step_before(step)]
        policy, driven = snapshot["policy_source"], snapshot["driven"] is not None
        floor = Floor.model_validate(snapshot["world"]["floor"])
        conditions = Conditions.model_validate(snapshot["world"]["conditions"])
        for _, event in self.events_between(snapshot_step, step):
            match event:
                case Swap():
                    policy = event.policy
                case SetFloor():
                    floor = event.floor
                case SetConditions():
                    conditions = conditions.model_copy(update=event.changes)
                case Drive():
                    driven = True
        return Moment(policy, floor, conditions, driven)

    def falls(self) -> list[Fall]:
        """Returns each time that the robot went down. Rolling on the floor counts once."""
        down = np.flatnonzero(self.ticks["down"])
        steps = self.ticks["step"][down].astype(float)
        fresh = (np.diff(steps, prepend=-math.inf) * self.step_s > 1.0) & (down > 0)
        falls = []
        for time_s in (steps[fresh] * self.step_s).tolist():
            recent = [push for push in self.pushes if 0 <= time_s - push.start_s < BLAME_WINDOW_S]
            words = self.header.setup.task.describe_fall(time_s)
            falls.append(Fall(time_s, recent[-1] if recent else None, words))
        return falls

    def heading_at(self, time_s: float) -> float:
        """Returns the bearing of the base at a time, in rad."""
        return heading_of(self.ticks["qpos"][self.index_at(time_s), 3:7].tolist())

    def measured_velocity(self, rows: slice = slice(None)) -> np.ndarray:
        """Returns what a command asks for: forward and left speed, and the yaw rate."""
        ticks = self.ticks[rows]
        w, x, y, z = ticks["qpos"][:, 3:7].T.astype(float)
        vx, vy, _, *spin = ticks["qvel"][:, :6].T
        heading = np.arctan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))
        cos, sin = np.cos(heading), np.sin(heading)
        world_up = np.array([2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)])
        return np.c_[cos * vx + sin * vy, cos * vy - sin * vx, (world_up * spin).sum(axis=0)]

    def excerpt(self, start_s: float = 0, end_s: float = math.inf) -> "Recording":
        """Returns a copy that ends at `end_s` and begins at the last snapshot before `start_s`."""
        first, last = self.snapshot_step_before(self.step_at(start_s)), self.step_at(end_s)
        steps = self.ticks["step"]
        from_start = self.header.from_start and first == 0
        part = Recording(
            self.header.model_copy(update={"from_start": from_start}),
            self.ticks[(first <= steps) & (steps <= last)],
        )
        part.events = self.events_between(first, last)
        part.pushes = [p for p in self.pushes if first <= int(p.start_s / self.step_s + 0.5) < last]
        part.snapshots = {
            step: kept for step, kept in self.snapshots.items() if first <= step <= last
        }
        part.ending = self.ending if last == steps[-1] else None
        part.store = self.store
        return part

    def forget_before(self, time_s: float) -> None:
        """Drops what lies before the last snapshot before a time, to bound the memory."""
        vars(self).update(vars(self.excerpt(time_s)))
