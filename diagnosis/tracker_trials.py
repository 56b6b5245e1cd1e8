"""The trials that show whether a tracker follows a motion."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..policies.motions import MotionOptions, read_motion
from ..policies.policy import load_policy
from ..policies.source import PolicySource
from ..recordings.recorder import Recorder
from ..recordings.recording import Recording
from ..sim import rotations
from ..sim.episode import Episode, Setup
from ..sim.motion import RATE_HZ, Motion
from ..sim.robots import Robot, RobotSource, load_robot
from ..sim.tasks.tracking import TrackingPlan
from .trial import StopRule, run_trial
from .walker_trials import QUICK_TRIAL_S, START_YAW_RAD, TRIAL_S, Verdict, describe_failure

OWN_MOTION_S = 12
FOLLOWS_WITHIN_RAD = 0.25
_SWING_RAD = 0.6


@dataclass(frozen=True)
class MotionTrial:
    """One motion, and how closely the robot followed it."""

    name: str
    joint_error_rad: float | None
    """The mean over ticks and joints. None if the robot fell or the run broke."""
    upright_s: float
    problem: str = ""

    @property
    def error(self) -> float:
        """The joint error, which is infinite after a fall."""
        return math.inf if self.joint_error_rad is None else self.joint_error_rad

    @property
    def passes(self) -> bool:
        """Whether the robot stayed up and close to the motion."""
        return self.error < FOLLOWS_WITHIN_RAD

    @property
    def verdict(self) -> Verdict:
        """The worst thing that the robot did."""
        return "ok" if self.passes else "fell" if self.joint_error_rad is None else "weak"

    def describe(self) -> str:
        """Says what went wrong, or "ok"."""
        return "ok" if self.passes else self.problem or "stays up, but hardly follows"

    def as_data(self) -> dict[str, Any]:
        """Returns the trial as JSON data."""
        fields = ("name", "joint_error_rad", "problem", "verdict", "passes")
        judged = {"follows": self.passes, "description": self.describe()}
        return {field: getattr(self, field) for field in fields} | judged


def trial_motions(source: PolicySource, robot: Robot, warn: Callable[[str], None]) -> list[Motion]:
    """Returns the tracker's own motion, or else two that need no download."""
    if own := source.file.own_motion:
        hints = MotionOptions(own.fps, own.quaternion)
        path = source.folder(holding=own.file) / own.file
        return [read_motion(path, robot, hints, "its own motion", warn=warn)]
    pose = np.r_[0, 0, robot.file.start_height_m, rotations.about_z(START_YAW_RAD), robot.stance]
    still = np.tile(pose, (frames := round(TRIAL_S * RATE_HZ), 1))
    in_arms = [
        any(p in name.lower() for p in ("shoulder_pitch", "elbow")) for name in robot.joint_names
    ]
    swinging = still.copy()
    swinging[:, 7:] -= _SWING_RAD * np.outer(np.sin(np.linspace(0, math.tau, frames)) ** 2, in_arms)
    return [Motion.of("stand", RATE_HZ, still), Motion.of("swing the arms", RATE_HZ, swinging)]


class TrackerTrials:
    """Runs the trials of one tracker, one for each motion."""

    def __init__(self, source: PolicySource, robot: RobotSource, motions: list[Motion]) -> None:
        self._source, self._robot = source, robot
        self._plans = {motion.name: TrackingPlan(motion=motion) for motion in motions}

    def __iter__(self) -> Iterator[MotionTrial]:
        """Runs each trial as it is asked for."""
        return (self._run(name, OWN_MOTION_S) for name in self._plans)

    def quick(self, name: str) -> MotionTrial:
        """Runs only the beginning of one trial."""
        return self._run(name, QUICK_TRIAL_S)

    def record(self, name: str) -> Recording:
        """Returns a recording of one trial."""
        recorder = Recorder(self._start(name), title=f"check, {name}")
        run_trial(recorder, StopRule(OWN_MOTION_S, down_for_s=1))
        return recorder.recording

    def _start(self, name: str) -> Episode:
        setup = Setup(robot=self._robot, policy=self._source.as_data(), task=self._plans[name])
        self.episode = Episode(setup, load_policy)
        return self.episode

    def _run(self, name: str, until_s: float) -> MotionTrial:
        world, robot, errors = self._start(name).world, load_robot(self._robot), []

        def watch() -> None:
            wanted = self._plans[name].ghost(robot, world.time_s)[7:]
            errors.append(abs(wanted - world.joint_pos).mean())

        result = run_trial(self.episode, StopRule(until_s, down_for_s=0), watch)
        if not result.survived:
            return MotionTrial(name, None, result.time_s, describe_failure(result, 0))
        return MotionTrial(name, round(float(np.mean(errors)), 3), result.time_s)
