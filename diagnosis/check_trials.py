"""The trials that show whether a walker follows its commands both ways, or a tracker a motion."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, Literal

import numpy as np
from pydantic import Field, computed_field

from ..files.documents import Schema
from ..files.errors import InputError, Notify
from ..policies.motions import MotionOptions, read_motion
from ..policies.policy import program_of
from ..recordings.measures import AT_LIMIT_SHARE
from ..recordings.recorder import Recorder
from ..recordings.recording import Recording
from ..sim.episode import Episode
from ..sim.events import Drive
from ..sim.motion import RATE_HZ, Motion
from ..sim.robots import load_robot
from ..sim.rotations import about_z, tilt_cosine_of
from ..sim.tasks.task import FreeDrive
from .routine import COMMANDS, Meter, Subject, Velocity, run_until
from .trial import BranchPoint, TrialResult, until_valid

Verdict = Literal["ok", "fell", "reversed", "overshoots", "weak", "drifts"]

AXES = ("vx", "vy", "wz")
TRIALS = ("stand", "walk", "strafe", "turn", "walk back", "strafe right", "turn right")
# Frame mistakes vanish when the robot faces along x, so it starts facing elsewhere.
START_YAW_RAD = 2.0
TRIAL_S = 4.0
QUICK_TRIAL_S = 2.5
SETTLING_S = 1.0
OWN_MOTION_S = 12
STAND_IN_MOTION = "swing the arms"
"""What a tracker follows if it has no motion of its own and is given none."""
_SWING_RAD = 0.6

LEAST_SHARE = 0.35
MOST_SHARE = 1.3
REVERSED_SHARE = -0.2
"""These three are shares of the command."""
SPEED_TOLERANCE = 0.05
"""Is added to the last two, so that a small command is not judged by noise."""
MOST_DRIFT = (0.2, 0.2, 0.25)
"""On each axis that is commanded to be 0."""
FOLLOWS_WITHIN_RAD = 0.25
_TOPPLING_COSINE = math.cos(0.7)


class CheckTrial(Schema):
    """One command or one motion, and what the robot made of it."""

    name: str
    command: Velocity = (0, 0, 0)
    achieved: Velocity | None = None
    """A walker's mean velocity, if it stayed up."""
    joint_error_rad: float | None = None
    """A tracker's mean over ticks and joints, if it stayed up."""
    upright_s: float = Field(exclude=True)
    problem: str = ""
    wobble: float = 0.0
    """Root mean square of the base's roll and pitch rates, in rad/s."""

    @property
    def axis(self) -> int:
        """The index of the commanded axis."""
        return int(np.argmax(np.abs(self.command)))

    @property
    def drifting_axes(self) -> list[int]:
        """The axes on which the robot moves although it is told not to."""
        limits = zip(self.command, self.achieved or (0, 0, 0), MOST_DRIFT, strict=True)
        return [i for i, (asked, got, most) in enumerate(limits) if not asked and abs(got) > most]

    @computed_field
    @property
    def verdict(self) -> Verdict:
        """The worst thing that the robot did."""
        if self.joint_error_rad is not None:
            return "ok" if self.joint_error_rad < FOLLOWS_WITHIN_RAD else "weak"
        if self.achieved is None:
            return "fell"
        if asked := abs(self.command[self.axis]):
            reached = self.achieved[self.axis] * math.copysign(1, self.command[self.axis])
            if reached < REVERSED_SHARE * asked - SPEED_TOLERANCE:
                return "reversed"
            if reached > MOST_SHARE * asked + SPEED_TOLERANCE:
                return "overshoots"
            if reached < LEAST_SHARE * asked:
                return "weak"
        return "drifts" if self.drifting_axes else "ok"

    @computed_field
    @property
    def passes(self) -> bool:
        """Sound walkers may be weak or drift in any trial but standing and walking forward."""
        is_excused = self.achieved is not None and self.name not in ("stand", "walk")
        return self.verdict == "ok" or (is_excused and self.verdict in ("weak", "drifts"))

    @property
    def error(self) -> float:
        """The joint error, or the miss of the command, whatever its sign, plus half the wobble."""
        if self.achieved is None:
            return math.inf if self.joint_error_rad is None else self.joint_error_rad
        return math.dist(np.abs(self.achieved), np.abs(self.command)) + 0.5 * self.wobble

    @computed_field
    @property
    def description(self) -> str:
        """What went wrong, or "ok"."""
        if self.achieved is None:
            return "ok" if self.passes else self.problem or "stays up, but hardly follows"
        drifts = " and ".join(f"{AXES[i]} {self.achieved[i]:.2f}" for i in self.drifting_axes)
        numbers = f"{self.achieved[self.axis]:z.2f} for {self.command[self.axis]:.2f}"
        return {
            "reversed": f"goes the opposite way ({numbers})",
            "overshoots": f"goes too fast ({numbers})",
            "weak": f"hardly follows ({numbers})",
            "drifts": f"drifts ({drifts})",
        }.get(self.verdict, "ok")


def trial_motions(subject: Subject, warn: Notify) -> list[Motion]:
    """Returns the tracker's own motion, or else two that need no download."""
    source, robot = subject.policy, load_robot(subject.robot)
    if own := source.file.own_motion:
        hints = MotionOptions(own.fps, own.quaternion)
        path = source.folder(holding=own.file) / own.file
        return [read_motion(path, robot, hints, "its own motion", warn=warn)]
    pose = np.r_[0, 0, robot.file.start_height_m, about_z(START_YAW_RAD), robot.stance]
    still = np.tile(pose, (frames := round(TRIAL_S * RATE_HZ), 1))
    in_arms = [
        any(p in name.lower() for p in ("shoulder_pitch", "elbow")) for name in robot.joint_names
    ]
    swinging = still.copy()
    swinging[:, 7:] -= _SWING_RAD * np.outer(np.sin(np.linspace(0, math.tau, frames)) ** 2, in_arms)
    return [Motion.of("stand", RATE_HZ, still), Motion.of(STAND_IN_MOTION, RATE_HZ, swinging)]


def _trial(name: str, result: TrialResult, start_s: float, **measured: Any) -> CheckTrial:
    """What was `measured` counts only if the robot stayed up."""
    upright_s = result.time_s - start_s
    if result.survived:
        return CheckTrial(name=name, upright_s=upright_s, **measured)
    broke = result.outcome in ("error", "diverged")
    problem = result.detail if broke else f"fell after {upright_s:.1f} s"
    return CheckTrial(name=name, upright_s=upright_s, problem=problem)


class CheckTrials:
    """Runs the trials of one policy.

    A tracker has one for each of the `motions`. A walker's branch from the end of `stand`, if it
    stood.
    """

    def __init__(self, subject: Subject, motions: Sequence[Motion] = ()) -> None:
        self.subject, self.motions = subject, motions
        self.program_error = ""
        """Why a deploy program has broken off, after which no trial is run."""
        self._ticks = 0
        self._saturated_ticks = np.zeros(len(load_robot(subject.robot).joint_names))
        if not motions:
            self.episode = episode = subject.episode(FreeDrive())
            episode.world.stand(episode.policy.info.default_pose, (0, 0, START_YAW_RAD))
            self._start = BranchPoint(episode)

    @staticmethod
    def of(subject: Subject, warn: Notify = lambda _: None) -> "CheckTrials":
        """Chooses the trials that suit a policy."""
        if subject.policy.file.role == "manipulator":
            raise InputError(
                f"{subject.policy.label} is for an arm, and has no wiring to check; "
                "try it with `surefoot bench manipulation --repeats 1`"
            )
        return CheckTrials(
            subject, trial_motions(subject, warn) if subject.policy.file.tracker else ()
        )

    def replace(self, **changes: Any) -> "CheckTrials":
        """Returns the same trials for another `policy` or `robot`."""
        return CheckTrials(self.subject._replace(**changes), self.motions)

    def __iter__(self) -> Iterator[CheckTrial]:
        """Runs each trial as it is asked for."""
        for name in [motion.name for motion in self.motions] or TRIALS:
            trial = self.run(name)
            if name == "stand" and trial.achieved and not self.subject.policy.file.program:
                self._start = BranchPoint(self.episode)
            yield trial

    def _start_motion(self, name: str) -> Recorder:
        motion = next(motion for motion in self.motions if motion.name == name)
        return self.subject._replace(motion=motion).start((), title=f"check, {name}")

    def record(self, name: str) -> Recording:
        """Runs one trial as a check does, and returns a recording of it."""
        if self.motions:
            run_until(recorder := self._start_motion(name), OWN_MOTION_S)
            return recorder.recording
        if name != "stand" and not self.subject.policy.file.program:
            next(iter(self))
        recorder = Recorder(self._start.restore(), title=f"check, {name}")
        recording = recorder.recording
        recording.header = recording.header.model_copy(update={"from_start": False})
        recorder.send(Drive(velocity=self.subject.within_range(COMMANDS[name])))
        run_until(recorder, self._start.time_s + TRIAL_S)
        return recording

    def run(self, name: str, *, quick: bool = False) -> CheckTrial:
        """Runs one trial. A `quick` one is shorter, and ends as soon as a walker topples."""
        if not self.motions:
            return until_valid(lambda: self._follow(name, COMMANDS[name], quick))
        self.episode = self._start_motion(name).episode
        meter = Meter(self.episode)
        result = run_until(self.episode, QUICK_TRIAL_S if quick else OWN_MOTION_S, meter)
        return _trial(name, result, 0, joint_error_rad=round(meter.mean()[0], 3))

    def _at_rest(self) -> Episode:
        """A program has no rewind, so it is told to stop, and is started again only if it fell."""
        episode = self.episode
        if (program := program_of(episode.policy)) and program.is_running and not episode.is_down:
            episode.apply(Drive(velocity=COMMANDS["stop"]))
            if run_until(episode, episode.world.time_s + SETTLING_S).survived:
                return episode
        return self._start.restore()

    def _follow(self, name: str, command: Velocity, quick: bool = False) -> CheckTrial:
        command = self.subject.within_range(command)
        if self.program_error:
            return CheckTrial(name=name, command=command, upright_s=0, problem="not tried")
        episode = self._at_rest()
        episode.apply(Drive(velocity=command))
        world, meter, spins = episode.world, Meter(episode), []
        start_s = world.time_s

        def watch() -> str | None:
            meter()
            if world.time_s > start_s + SETTLING_S + 1e-9:
                spins.append(math.hypot(*world.qvel[3:5].tolist()))
                if not quick:
                    self._count_saturation()
            topples = quick and tilt_cosine_of(world.qpos[3:7].tolist()) < _TOPPLING_COSINE
            return "toppled" if topples else None

        result = run_until(episode, start_s + (QUICK_TRIAL_S if quick else TRIAL_S) - 1e-9, watch)
        if result.outcome == "error" and self.subject.policy.file.program:
            self.program_error, result = result.detail, result._replace(detail="breaks off")
        achieved = meter.mean(start_s + SETTLING_S).round(3).tolist()
        wobble = np.sqrt(np.mean(np.square(spins or 0)))
        trial = _trial(name, result, start_s, achieved=achieved, wobble=wobble)
        return trial.model_copy(update={"command": command})

    def _count_saturation(self) -> None:
        world = self.episode.world
        self._ticks += 1
        self._saturated_ticks += world.motors.is_at_limit(AT_LIMIT_SHARE)

    def saturation(self) -> dict[str, float]:
        """Returns the share of ticks so far that each joint spent at its torque limit, over 1%."""
        shares = self._saturated_ticks / max(self._ticks, 1) * ~self.episode.robot.passive
        names = self.episode.robot.joint_names
        return {
            names[i]: round(float(shares[i]), 3) for i in np.argsort(-shares) if shares[i] > 0.01
        }

    def dead_zone(self, axis: int) -> float:
        """Returns the largest of a few small commands that leaves the robot standing, or 0."""
        ignored = 0.0
        for speed in (0.1, 0.2, 0.3) if axis < 2 else (0.2, 0.4, 0.6):
            vx, vy, wz = (speed if i == axis else 0 for i in range(3))
            trial = until_valid(partial(self._follow, "creep", (vx, vy, wz)))
            is_still = trial.achieved is not None and abs(trial.achieved[axis]) <= 0.2 * speed
            if trial.command[axis] < speed or not is_still:
                break
            ignored = speed
        return ignored
