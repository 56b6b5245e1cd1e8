"""What a policy is asked to do in a preflight, and under which conditions."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...files.errors import InputError
from ...files.user_files import without_folders
from ...policies.policy import load_policy
from ...policies.source import PolicySource
from ...recordings.measures import chatters, joint_loads
from ...recordings.recorder import Recorder
from ...recordings.recording import Recording
from ...recordings.storage import recording_bytes
from ...sim.conditions import IDEAL, Conditions
from ...sim.episode import Episode, Setup
from ...sim.events import Event
from ...sim.model import Physics
from ...sim.motion import Motion
from ...sim.robots import RobotSource, load_robot
from ...sim.tasks.script import ScriptPlan
from ...sim.tasks.task import Plan
from ...sim.tasks.tracking import TrackingPlan
from ..tracker_trials import trial_motions
from ..trial import StopRule, TrialResult, Watcher, run_trial
from ..walker_trials import COMMANDS, Velocity

SEEDS = (0, 1, 2)
START_NOISE_RAD = 0.02
STAND_IN_MOTION = "swing the arms"
"""What a tracker follows if it has no motion of its own and is given none."""
STEPS_S = (Physics().step_s, 0.001, 0.0005)
"""The usual physics step, and those for gains that ring at it."""
_RINGING_WITHIN_S = 2.0
_STILL: Velocity = (0, 0, 0)
_FAST: Velocity = (1, 0, 0)

Steps = Sequence[tuple[str, Velocity, float]]
"""Each is a name, a command and a duration in s."""

FULL_ROUTINE: Steps = (
    ("stand", _STILL, 5),
    ("walk", COMMANDS["walk"], 6),
    ("walk fast", _FAST, 3),
    ("stop", _STILL, 3),
    ("turn", COMMANDS["turn"], 3),
    ("strafe", COMMANDS["strafe"], 3),
    ("walk back", COMMANDS["walk back"], 3),
    ("stop", _STILL, 3),
)
SHORT_ROUTINE: Steps = (("stand", _STILL, 2), ("walk", COMMANDS["walk"], 6), ("stop", _STILL, 2))
"""For the margins, which take many trials."""


class Phase(NamedTuple):
    """A stretch of a routine with one command."""

    name: str
    command: Velocity
    start_s: float
    end_s: float


IMPERFECT = Conditions(delay_ms=10, motors="real", noise=0.5, randomize=1)
"""The imperfect robot, unless the user describes another."""


class Evidence(NamedTuple):
    """The recording of a trial, and the moment in it that matters."""

    name: str
    """Is unique among one policy's trials, and can be part of a file's name."""
    recording: bytes
    time_s: float

    @staticmethod
    def of(name: str, recording: Recording, time_s: float) -> "Evidence":
        """Packs a recording as its file would hold it."""
        if ending := recording.ending:
            recording.ending = ending._replace(detail=without_folders(ending.detail))
        return Evidence(name, recording_bytes(recording), round(time_s, 2))


class Subject(NamedTuple):
    """A policy on a robot."""

    policy: PolicySource
    robot: RobotSource
    motion: Motion | None = None
    """What a tracker follows. A walker has none."""
    step_s: float = STEPS_S[0]

    @property
    def motion_s(self) -> float:
        """How long the motion lasts."""
        return (len(self.motion.qpos) - 1) / self.motion.fps if self.motion else 0

    def phases(self, steps: Steps) -> list[Phase]:
        """Cuts each command to the policy's range, and leaves out those that then add nothing."""
        if self.motion:
            return [Phase("motion", _STILL, 0, self.motion_s)]
        ranges, phases = self.policy.file.commands, []
        lows, highs = zip(ranges.vx, ranges.vy, ranges.wz, strict=True)
        for name, asked, duration_s in steps:
            clipped = np.clip(asked, lows, highs)
            vx, vy, wz = np.where(clipped * asked > 0, clipped, 0).tolist()
            is_new = any((vx, vy, wz)) and (vx, vy, wz) != phases[-1].command
            if is_new or name == "walk" or not any(asked):
                start_s = phases[-1].end_s if phases else 0
                phases.append(Phase(name, (vx, vy, wz), start_s, start_s + duration_s))
        return phases

    def start(
        self, phases: Sequence[Phase], conditions: Conditions, seed: int, title: str
    ) -> Recorder:
        """Returns a recorder at the start of a routine."""
        setup = Setup(
            robot=self.robot,
            policy=self.policy.as_data(),
            task=self._plan(phases, seed),
            physics=Physics(step_s=self.step_s),
            conditions=conditions,
            seed=seed,
        )
        return Recorder(Episode(setup, load_policy), title=f"preflight, {title}")

    def _plan(self, phases: Sequence[Phase], seed: int) -> Plan:
        if self.motion:  # A later start is all that can tell a tracker's ideal runs apart.
            return TrackingPlan(motion=self.motion, start_frame=seed)
        return ScriptPlan(
            duration_s=phases[-1].end_s,
            commands=[(phase.start_s, *phase.command) for phase in phases],
            seed=seed,
            joint_noise_rad=START_NOISE_RAD,
        )


def subject_of(policy: PolicySource, robot: RobotSource, motion: Motion | None) -> Subject:
    """Gives a tracker its motion, and refuses a policy that has no preflight."""
    if policy.file.role == "manipulator":
        raise InputError(
            f"{policy.label} is for an arm, and preflight is for walkers and trackers; "
            "try it with `surefoot bench manipulation`"
        )
    if policy.file.role == "walker":
        return Subject(policy, robot)
    if motion and policy.file.own_motion:
        raise InputError(f"{policy.label} knows only its own motion; leave out --motion")
    # What is doubtful about its own motion comes with the wiring check's warnings.
    motion = motion or trial_motions(policy, load_robot(robot), warn=lambda _: None)[-1]
    return Subject(policy, robot, motion)


def with_steady_step(subject: Subject) -> Subject:
    """Chooses the longest physics step at which the policy's PD loops do not ring.

    A motor runs its loop far faster than any of these, so ringing would count as load that a real
    robot never bears.
    """
    for step_s in STEPS_S:
        subject = subject._replace(step_s=step_s)
        recorder = subject.start(subject.phases(SHORT_ROUTINE), IDEAL, 0, "")
        world = recorder.episode.world
        log = world.log_load()
        recorder.run(_RINGING_WITHIN_S)
        if recorder.episode.ending or not chatters(world, joint_loads(world, log.samples())):
            break
    return subject


def run_until(recorder: Recorder, end_s: float, *watchers: Watcher) -> TrialResult:
    """Runs a routine. A fall ends it, once the recording holds enough to show the fall."""

    def watch() -> None:
        for watcher in watchers:
            watcher()

    result = run_trial(recorder, StopRule(until_s=end_s, down_for_s=0), watch)
    if result.outcome == "fell":
        recorder.run(result.time_s + 1)
    return result._replace(detail=without_folders(result.detail))


def schedule(recorder: Recorder, at_s: float, *events: Event) -> None:
    """Has a recorder apply events at a later time."""
    recorder.follow(zip(itertools.repeat(recorder.episode.world.physics.steps_in(at_s)), events))


def describe_ending(result: TrialResult, phases: Sequence[Phase]) -> str:
    """Says how a run that was not survived ended, as the rest of a sentence about the policy."""
    if result.outcome != "fell":
        return f"breaks off at {result.time_s:.1f} s ({result.detail})"
    phase = next((p for p in phases if result.time_s < p.end_s), phases[-1])
    if phase.name == "motion":
        return f"loses the motion at {result.time_s:.1f} s"
    return f"falls at {result.time_s:.1f} s, when told to {phase.name}"
