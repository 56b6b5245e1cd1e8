"""A policy on a robot, the commands that it is given, and the meter of how it follows them.

`check`, `limits` and `preflight` all try a policy through these.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..files.user_files import UserFiles, without_folders
from ..policies.policy import load_policy
from ..policies.source import PolicySource
from ..recordings.recorder import Recorder
from ..sim.conditions import IDEAL, Conditions
from ..sim.episode import Episode, Setup
from ..sim.motion import Motion
from ..sim.robots import RobotSource
from ..sim.rotations import movement_in_heading_frame
from ..sim.tasks import TaskPlan
from ..sim.tasks.script import ScriptPlan
from ..sim.tasks.tracking import TrackingPlan
from .trial import StopRule, TrialResult, run_trial

Velocity = tuple[float, float, float]
Routine = Sequence[tuple[str, float]]
"""Names of `COMMANDS`, each with a duration in s."""

COMMANDS: dict[str, Velocity] = {
    "stand": (0, 0, 0),
    "walk": (0.5, 0, 0),
    "strafe": (0, 0.3, 0),
    "turn": (0, 0, 0.8),
    "walk back": (-0.4, 0, 0),
    "strafe right": (0, -0.3, 0),
    "turn right": (0, 0, -0.8),
    "walk fast": (1, 0, 0),
    "stop": (0, 0, 0),
}
SHORT_ROUTINE: Routine = (("stand", 2), ("walk", 6), ("stop", 2))
START_NOISE_RAD = 0.02


class Phase(NamedTuple):
    """A stretch of a routine with one command."""

    name: str
    command: Velocity
    start_s: float
    end_s: float


class Subject(NamedTuple):
    """A policy on a robot."""

    policy: PolicySource
    robot: RobotSource
    motion: Motion | None = None
    """What a tracker follows. A walker has none."""
    motion_warnings: tuple[str, ...] = ()
    """What was converted or assumed in reading it."""

    @property
    def user_files(self) -> list[UserFiles]:
        """The files of the user's that it needs in order to run."""
        return [files for files in (self.robot.user_files, self.policy.all_files) if files]

    @property
    def motion_s(self) -> float:
        """How long the motion lasts."""
        return (len(self.motion.qpos) - 1) / self.motion.fps if self.motion else 0

    def within_range(self, command: Velocity) -> Velocity:
        """Cuts a command to the policy's range. An axis that would change its sign becomes 0."""
        ranges = self.policy.file.commands
        clipped = np.clip(command, *np.transpose([ranges.vx, ranges.vy, ranges.wz]))
        vx, vy, wz = np.where(clipped * command > 0, clipped, 0).tolist()
        return vx, vy, wz

    def phases(self, routine: Routine) -> list[Phase]:
        """Cuts each command to the policy's range, and leaves out those that then add nothing."""
        if self.motion:
            return [Phase("motion", COMMANDS["stand"], 0, self.motion_s)]
        phases: list[Phase] = []
        for name, duration_s in routine:
            command = self.within_range(COMMANDS[name])
            if name in ("stand", "walk", "stop") or (
                any(command) and command != phases[-1].command
            ):
                start_s = phases[-1].end_s if phases else 0
                phases.append(Phase(name, command, start_s, start_s + duration_s))
        return phases

    def episode(self, task: TaskPlan, conditions: Conditions = IDEAL, seed: int = 0) -> Episode:
        """Returns a new episode of any task."""
        setup = Setup(
            robot=self.robot,
            policy=self.policy.as_data(),
            task=task,
            conditions=conditions,
            seed=seed,
        )
        return Episode(setup, load_policy)

    def start(
        self, routine: Routine, conditions: Conditions = IDEAL, seed: int = 0, title: str = ""
    ) -> Recorder:
        """Returns a recorder at the start of a routine, or for a tracker, of its motion."""
        if self.motion:  # A later start is all that can tell a tracker's ideal runs apart.
            task = TrackingPlan(motion=self.motion, start_frame=seed)
        else:
            phases = self.phases(routine)
            task = ScriptPlan(
                duration_s=phases[-1].end_s,
                commands=[(phase.start_s, *phase.command) for phase in phases],
                seed=seed,
                joint_noise_rad=START_NOISE_RAD,
            )
        return Recorder(self.episode(task, conditions, seed), title=title)

    def describe_ending(self, result: TrialResult, routine: Routine) -> str:
        """Says how a run that was not survived ended, as the rest of a sentence about it."""
        if result.outcome == "failed":
            return result.detail
        if result.outcome != "fell":
            return f"breaks off at {result.time_s:.1f} s ({result.detail})"
        if self.motion:
            return f"loses the motion at {result.time_s:.1f} s"
        phases = self.phases(routine)
        phase = next((phase for phase in phases if result.time_s < phase.end_s), phases[-1])
        return f"falls at {result.time_s:.1f} s, when told to {phase.name}"


class Meter:
    """A trial's watcher that notes the robot's response on every tick.

    A walker's response is its velocity in its heading frame: forward and left in m/s, and
    counter-clockwise in rad/s. A tracker's is one number, its mean joint error in rad.
    """

    def __init__(self, episode: Episode) -> None:
        self._world, self._plan = episode.world, episode.setup.task
        self._place = self._world.place
        self.times_s: list[float] = []
        self.responses: list[Sequence[float]] = []
        self()

    def __call__(self) -> None:
        world = self._world
        if isinstance(self._plan, TrackingPlan):
            response = [self._plan.joint_error_rad(world)]
        else:
            tick_s = world.time_s - self.times_s[-1] if self.times_s else math.inf
            before, self._place = self._place, world.place
            response = [part / tick_s for part in movement_in_heading_frame(before, self._place)]
        self.times_s.append(world.time_s)
        self.responses.append(response)

    def mean(self, from_s: float = 0, to_s: float = math.inf) -> np.ndarray:
        """Returns the mean response over the ticks between two times, or 0 if there are none."""
        ends_s = np.array(self.times_s) - 1e-9
        within = (max(from_s, self.times_s[0]) < ends_s) & (ends_s <= to_s)
        return np.array(self.responses)[within].sum(axis=0) / max(within.sum(), 1)


def run_until(
    run: Episode | Recorder,
    end_s: float,
    watch: Callable[[], str | None] | None = None,
    steady_after_s: float = math.inf,
) -> TrialResult:
    """Runs a routine, which any fall ends. A recorder goes on for long enough to show the fall."""
    result = run_trial(run, StopRule(end_s, steady_after_s, down_for_s=0), watch)
    if result.outcome == "fell" and isinstance(run, Recorder):
        run.run(result.time_s + 1)
    return result._replace(detail=without_folders(result.detail))
