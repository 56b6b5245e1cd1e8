"""Short trials that show whether a policy stands, walks and follows its commands."""

import math
from dataclasses import dataclass

import numpy as np

from ..policies.policy import load_policy
from ..policies.source import PolicySource
from ..sim.control import wrap_angle
from ..sim.episode import Episode, Setup
from ..sim.events import Drive
from ..sim.robots import RobotSource

AXES = ("vx", "vy", "wz")
# Frame mistakes vanish when the robot faces along x, so it starts facing elsewhere.
START_YAW_RAD = 2.0
TRIAL_S = 4.0
SETTLING_S = 1.0
FOLLOWS_SHARE = 0.35
"""A policy follows a command if it reaches this share of it."""


@dataclass
class Trial:
    name: str
    command: tuple[float, float, float]
    achieved: tuple[float, float, float] | None
    """None if the robot fell or the run broke."""
    problem: str = ""
    wobble: float = 0.0
    """Root mean square of the base's roll and pitch rates, in rad/s."""

    @property
    def follows(self) -> bool:
        if self.achieved is None:
            return False
        return np.dot(self.achieved, self.command) >= FOLLOWS_SHARE * np.dot(
            self.command, self.command
        )


class TrialGround:
    """Every trial after the first branches from the moment at which the robot stood."""

    def __init__(self, source: PolicySource, robot: RobotSource) -> None:
        self.episode = episode = Episode(Setup(robot=robot, policy=source.as_data()), load_policy)
        episode.world.stand(episode.policy.info.default_pose, (0, 0, START_YAW_RAD))
        self._ticks = 0
        self._saturated = np.zeros(len(episode.robot.joint_names))
        self._start = episode.snapshot()
        self.standing = self.run("stand", (0, 0, 0))
        if self.standing.achieved is not None:
            self._start = episode.snapshot()

    def along(self, name: str, axis: int, speed: float) -> Trial:
        low, high = self.episode.policy.info.command_range[axis]
        vx, vy, wz = (np.eye(3)[axis] * min(max(speed, low), high) + 0.0).tolist()
        return self.run(name, (vx, vy, wz))

    def run(self, name: str, command: tuple[float, float, float]) -> Trial:
        episode, world = self.episode, self.episode.world
        episode.restore(self._start)
        episode.apply(Drive(velocity=command))
        began_s, moves, spins = world.time_s, [], []
        while (elapsed_s := world.time_s - began_s) < TRIAL_S:
            x, y, heading = world.place
            episode.tick()
            if episode.ending or world.is_down:
                problem = (
                    episode.ending.detail if episode.ending else f"fell after {elapsed_s:.1f} s"
                )
                return Trial(name, command, None, problem)
            if elapsed_s >= SETTLING_S:
                dx, dy, turn = np.subtract(world.place, (x, y, heading))
                cos, sin = math.cos(heading), math.sin(heading)
                moves.append((dx * cos + dy * sin, dy * cos - dx * sin, wrap_angle(turn)))
                spins.append(math.hypot(*world.qvel[3:5]))
                self._ticks += 1
                self._saturated += (
                    abs(world.data.qfrc_actuator[6:]) >= 0.99 * world.model.jnt_actfrcrange[1:, 1]
                )
        vx, vy, wz = (np.mean(moves, axis=0) / episode.policy.info.period_s).round(3).tolist()
        return Trial(name, command, (vx, vy, wz), wobble=float(np.sqrt(np.mean(np.square(spins)))))

    def walk(self) -> Trial:
        return self.along("walk", 0, 0.5)

    def saturation(self) -> dict[str, float]:
        """The share of ticks so far that each joint spent at its torque limit, where over 1%."""
        shares = self._saturated / max(self._ticks, 1)
        names = self.episode.robot.joint_names
        return {
            names[i]: round(float(shares[i]), 3) for i in np.argsort(-shares) if shares[i] > 0.01
        }

    def dead_zone(self, axis: int) -> float:
        """The largest of a few small commands that leaves the robot standing, or 0."""
        ignored = 0.0
        for speed in (0.1, 0.2, 0.3) if axis < 2 else (0.2, 0.4, 0.6):
            trial = self.along("creep", axis, speed)
            if (
                trial.command[axis] < speed
                or trial.achieved is None
                or trial.achieved[axis] > 0.2 * speed
            ):
                break
            ignored = speed
        return ignored
