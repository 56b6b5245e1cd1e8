"""The trials that show whether a tracker follows a motion."""

import math
from collections.abc import Callable, Iterator

import numpy as np
from pydantic import Field, computed_field

from ..files.documents import Schema
from ..policies.motions import MotionOptions, read_motion
from ..recordings.recording import Recording
from ..sim import rotations
from ..sim.motion import RATE_HZ, Motion
from ..sim.robots import load_robot
from .routine import Meter, Subject, run_until
from .walker_trials import QUICK_TRIAL_S, START_YAW_RAD, TRIAL_S, Verdict, describe_failure

STAND_IN_MOTION = "swing the arms"
"""What a tracker follows if it has no motion of its own and is given none."""
OWN_MOTION_S = 12
FOLLOWS_WITHIN_RAD = 0.25
_SWING_RAD = 0.6


class MotionTrial(Schema):
    """One motion, and how closely the robot followed it."""

    name: str
    joint_error_rad: float | None
    """The mean over ticks and joints. None if the robot fell or the run broke."""
    upright_s: float = Field(exclude=True)
    problem: str = ""

    @property
    def error(self) -> float:
        """The joint error, which is infinite after a fall."""
        return math.inf if self.joint_error_rad is None else self.joint_error_rad

    @computed_field
    @property
    def passes(self) -> bool:
        """Whether the robot stayed up and close to the motion."""
        return self.error < FOLLOWS_WITHIN_RAD

    @computed_field
    @property
    def verdict(self) -> Verdict:
        """The worst thing that the robot did."""
        return "ok" if self.passes else "fell" if self.joint_error_rad is None else "weak"

    @computed_field
    @property
    def description(self) -> str:
        """What went wrong, or "ok"."""
        return "ok" if self.passes else self.problem or "stays up, but hardly follows"


def trial_motions(subject: Subject, warn: Callable[[str], None]) -> list[Motion]:
    """Returns the tracker's own motion, or else two that need no download."""
    source, robot = subject.policy, load_robot(subject.robot)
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
    return [Motion.of("stand", RATE_HZ, still), Motion.of(STAND_IN_MOTION, RATE_HZ, swinging)]


class TrackerTrials:
    """Runs the trials of one tracker, one for each motion."""

    def __init__(self, subject: Subject, motions: list[Motion]) -> None:
        self._subjects = {motion.name: subject._replace(motion=motion) for motion in motions}

    def __iter__(self) -> Iterator[MotionTrial]:
        """Runs each trial as it is asked for."""
        return (self._run(name, OWN_MOTION_S) for name in self._subjects)

    def quick(self, name: str) -> MotionTrial:
        """Runs only the beginning of one trial."""
        return self._run(name, QUICK_TRIAL_S)

    def record(self, name: str) -> Recording:
        """Returns a recording of one trial."""
        recorder = self._subjects[name].start((), title=f"check, {name}")
        run_until(recorder, OWN_MOTION_S)
        return recorder.recording

    def _run(self, name: str, until_s: float) -> MotionTrial:
        self.episode = self._subjects[name].start(()).episode
        result = run_until(self.episode, until_s, meter := Meter(self.episode))
        return MotionTrial(
            name=name,
            joint_error_rad=round(meter.mean()[0], 3) if result.survived else None,
            upright_s=result.time_s,
            problem="" if result.survived else describe_failure(result, 0),
        )
