"""Short trials that show whether a tracker follows a motion."""

import math
from dataclasses import dataclass

import numpy as np

from ..policies.motions import MotionOptions, read_motion
from ..policies.policy import load_policy
from ..policies.source import PolicySource
from ..sim import rotations
from ..sim.episode import Episode, Setup
from ..sim.motion import RATE_HZ, Motion
from ..sim.robots import Robot
from ..sim.tasks.tracking import TrackingPlan
from .walker_trials import START_YAW_RAD, TRIAL_S

OWN_MOTION_S = 12
FOLLOWS_WITHIN_RAD = 0.25
_SWING_RAD = 0.6


@dataclass
class TrackerTrial:
    name: str
    joint_error_rad: float | None
    """The mean over ticks and joints. None if the robot fell or the run broke."""
    problem: str = ""

    @property
    def follows(self) -> bool:
        return self.joint_error_rad is not None and self.joint_error_rad < FOLLOWS_WITHIN_RAD


def _motions(source: PolicySource, robot: Robot) -> list[Motion]:
    """Its own, or else two that need no download."""
    if own := source.file.own_motion:
        hints = MotionOptions(own.fps, own.quaternion)
        return [read_motion(source.folder() / own.file, robot, hints, "its own motion")]
    pose = np.r_[0, 0, robot.file.start_height_m, rotations.about_z(START_YAW_RAD), robot.stance]
    still = np.tile(pose, (frames := round(TRIAL_S * RATE_HZ), 1))
    in_arms = [
        any(p in name.lower() for p in ("shoulder_pitch", "elbow")) for name in robot.joint_names
    ]
    swinging = still.copy()
    swinging[:, 7:] -= _SWING_RAD * np.outer(np.sin(np.linspace(0, math.tau, frames)) ** 2, in_arms)
    return [Motion.of("stand", RATE_HZ, still), Motion.of("swing the arms", RATE_HZ, swinging)]


def tracker_trials(source: PolicySource, robot: Robot) -> tuple[list[TrackerTrial], Episode]:
    episodes = [
        Episode(
            Setup(robot=robot.source, policy=source.as_data(), task=TrackingPlan(motion=motion)),
            load_policy,
        )
        for motion in _motions(source, robot)
    ]
    return [_follow(episode) for episode in episodes], episodes[0]


def _follow(episode: Episode) -> TrackerTrial:
    plan, world, errors = episode.setup.task, episode.world, []
    assert isinstance(plan, TrackingPlan)
    while not episode.ending and world.time_s < OWN_MOTION_S:
        episode.tick()
        if episode.task.is_down or (episode.ending and episode.ending.outcome != "complete"):
            problem = (
                episode.ending.detail if episode.ending else f"fell after {world.time_s:.1f} s"
            )
            return TrackerTrial(plan.motion.name, None, problem)
        errors.append(abs(plan.ghost(episode.robot, world.time_s)[7:] - world.joint_pos).mean())
    return TrackerTrial(plan.motion.name, round(float(np.mean(errors)), 3))
