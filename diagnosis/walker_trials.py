"""The trials that show whether a walker stands, and follows its commands in both directions."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Literal

import numpy as np
from pydantic import Field, computed_field

from ..files.documents import Schema
from ..recordings.recorder import Recorder
from ..recordings.recording import Recording
from ..sim.events import Drive
from ..sim.rotations import tilt_cosine_of
from ..sim.tasks.task import FreeDrive
from .routine import COMMANDS, Meter, Subject, Velocity, run_until
from .trial import BranchPoint, TrialResult

Verdict = Literal["ok", "fell", "reversed", "overshoots", "weak", "drifts"]

AXES = ("vx", "vy", "wz")
TRIALS = ("stand", "walk", "strafe", "turn", "walk back", "strafe right", "turn right")
# Frame mistakes vanish when the robot faces along x, so it starts facing elsewhere.
START_YAW_RAD = 2.0
TRIAL_S = 4.0
QUICK_TRIAL_S = 2.5
SETTLING_S = 1.0

LEAST_SHARE = 0.35
MOST_SHARE = 1.3
REVERSED_SHARE = -0.2
"""These three are shares of the command."""
SPEED_TOLERANCE = 0.05
"""Is added to the last two, so that a small command is not judged by noise."""
MOST_DRIFT = (0.2, 0.2, 0.25)
"""On each axis that is commanded to be 0."""
_TOPPLING_COSINE = math.cos(0.7)


class CommandTrial(Schema):
    """One command, and what the robot made of it."""

    name: str
    command: Velocity
    achieved: Velocity | None
    """None if the robot fell or the run broke."""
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
        """Sound policies may be weak or drift in any trial but standing and walking forward."""
        excused = () if self.name in ("stand", "walk") else ("weak", "drifts")
        return self.verdict in ("ok", *excused)

    @property
    def error(self) -> float:
        """How far the robot misses the command, whatever its sign, plus half its wobble."""
        if self.achieved is None:
            return math.inf
        return math.dist(np.abs(self.achieved), np.abs(self.command)) + 0.5 * self.wobble

    @computed_field
    @property
    def description(self) -> str:
        """What went wrong, or "ok"."""
        if self.achieved is None:
            return self.problem
        drifts = " and ".join(f"{AXES[i]} {self.achieved[i]:.2f}" for i in self.drifting_axes)
        numbers = f"{self.achieved[self.axis]:z.2f} for {self.command[self.axis]:.2f}"
        return {
            "reversed": f"goes the opposite way ({numbers})",
            "overshoots": f"goes too fast ({numbers})",
            "weak": f"hardly follows ({numbers})",
            "drifts": f"drifts ({drifts})",
        }.get(self.verdict, "ok")


def describe_failure(result: TrialResult, start_s: float) -> str:
    """Says why a trial was not survived."""
    broke = result.outcome in ("error", "diverged")
    return result.detail if broke else f"fell after {result.time_s - start_s:.1f} s"


class WalkerTrials:
    """Runs the trials of one policy. Those after `stand` branch from its end, if it stood."""

    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self.episode = episode = subject.episode(FreeDrive())
        episode.world.stand(episode.policy.info.default_pose, (0, 0, START_YAW_RAD))
        self._start = BranchPoint(episode)
        self._ticks = 0
        self._saturated_ticks = np.zeros(len(episode.robot.joint_names))

    def __iter__(self) -> Iterator[CommandTrial]:
        """Runs each trial as it is asked for."""
        for name in TRIALS:
            trial = self._run(name, COMMANDS[name])
            if name == "stand" and trial.achieved:
                self._start = BranchPoint(self.episode)
            yield trial

    def quick(self, name: str) -> CommandTrial:
        """Runs a short form of one trial, which ends as soon as the robot topples."""
        return self._run(name, COMMANDS[name], quick=True)

    def record(self, name: str) -> Recording:
        """Runs the trials up to this one, and returns a recording of it."""
        if name != "stand":
            next(iter(self))
        recorder = Recorder(self._start.restore(), title=f"check, {name}")
        recording = recorder.recording
        recording.header = recording.header.model_copy(update={"from_start": False})
        recorder.send(Drive(velocity=self._subject.within_range(COMMANDS[name])))
        run_until(recorder, self._start.time_s + TRIAL_S)
        return recording

    def _run(self, name: str, command: Velocity, *, quick: bool = False) -> CommandTrial:
        command, start_s = self._subject.within_range(command), self._start.time_s
        episode = self._start.restore(Drive(velocity=command))
        world, meter, spins = episode.world, Meter(episode), []

        def watch() -> str | None:
            meter()
            if world.time_s > start_s + SETTLING_S + 1e-9:
                spins.append(math.hypot(*world.qvel[3:5].tolist()))
                if not quick:
                    self._count_saturation()
            topples = quick and tilt_cosine_of(world.qpos[3:7].tolist()) < _TOPPLING_COSINE
            return "toppled" if topples else None

        result = run_until(episode, start_s + (QUICK_TRIAL_S if quick else TRIAL_S) - 1e-9, watch)
        trial = partial(CommandTrial, name=name, command=command, upright_s=result.time_s - start_s)
        if not result.survived:
            return trial(achieved=None, problem=describe_failure(result, start_s))
        vx, vy, wz = meter.mean(start_s + SETTLING_S).round(3).tolist()
        return trial(achieved=(vx, vy, wz), wobble=float(np.sqrt(np.mean(np.square(spins)))))

    def _count_saturation(self) -> None:
        world = self.episode.world
        self._ticks += 1
        limits_nm = world.model.jnt_actfrcrange[1:, 1]
        self._saturated_ticks += abs(world.data.qfrc_actuator[6:]) >= 0.99 * limits_nm

    def saturation(self) -> dict[str, float]:
        """Returns the share of ticks so far that each joint spent at its torque limit, over 1%."""
        shares = self._saturated_ticks / max(self._ticks, 1)
        names = self.episode.robot.joint_names
        return {
            names[i]: round(float(shares[i]), 3) for i in np.argsort(-shares) if shares[i] > 0.01
        }

    def dead_zone(self, axis: int) -> float:
        """Returns the largest of a few small commands that leaves the robot standing, or 0."""
        ignored = 0.0
        for speed in (0.1, 0.2, 0.3) if axis < 2 else (0.2, 0.4, 0.6):
            vx, vy, wz = (speed if i == axis else 0 for i in range(3))
            trial = self._run("creep", (vx, vy, wz))
            is_still = trial.achieved is not None and abs(trial.achieved[axis]) <= 0.2 * speed
            if trial.command[axis] < speed or not is_still:
                break
            ignored = speed
        return ignored
