"""Short runs under pushes that grow quickly, scored by how long and how well the robot follows.

Nearly every robot falls in the end, so each run measures a policy where a pass or a fail would only
bound it. A run's `score` goes from 0 to 1.
"""

import math
from typing import Literal, NamedTuple

import mujoco
import numpy as np

from ..control import PolicyInfo
from ..motion import RATE_HZ
from ..pushes import Push
from ..random_numbers import Mt19937
from ..rotations import movement_in_heading_frame
from ..scaling import RobotScale
from ..world import World
from .script import Script, ScriptPlan
from .task import Ending, Plan
from .tracking import Tracking, TrackingPlan

PUSH_S = 0.1
START_NOISE_RAD = 0.02
SETTLING_S = 0.7
"""A walker's velocity is measured from this time until the first push."""
TURN_RADIUS_M = 0.5
"""Turns a G1's rate of turning into a speed, so that one error covers all three axes."""
WORTHLESS_ERROR_RAD = 0.25
"""The mean joint error at which a tracker earns nothing."""
_BACKWARD_SHARE = 0.25
_COMMAND_STREAM, _PUSH_STREAM = 1, 2


class PushRamp(NamedTuple):
    """Evenly spaced pushes on the chest, whose force grows evenly. Forces are for the G1."""

    start_s: float
    interval_s: float
    pushes: int
    first_n: float
    last_n: float

    @property
    def end_s(self) -> float:
        """When the run ends: one interval after the last push."""
        return self.start_s + self.pushes * self.interval_s

    def schedule(self, world: World, seed: int, scale: RobotScale) -> None:
        """Adds the pushes to a world, in level directions that are drawn from the seed."""
        generator = Mt19937(seed, _PUSH_STREAM)
        for i, force_n in enumerate(np.linspace(self.first_n, self.last_n, self.pushes).tolist()):
            angle = generator.uniform(0, math.tau)
            push = Push(
                start_s=round(self.start_s + i * self.interval_s, 3),
                duration_s=PUSH_S,
                body=world.robot.landmarks["chest"],
                force_n=scale.force * force_n,
                direction=(math.cos(angle), math.sin(angle), 0),
            )
            world.schedule(push)

    def share_lasted(self, time_s: float) -> float:
        """Returns how much of the time from the first push to the end has passed."""
        return min(max((time_s - self.start_s) / (self.end_s - self.start_s), 0.0), 1.0)


WALKER_PUSHES = PushRamp(start_s=2, interval_s=0.5, pushes=8, first_n=100, last_n=700)
TRACKER_PUSHES = PushRamp(start_s=1.5, interval_s=0.5, pushes=7, first_n=50, last_n=500)


class PushedWalkPlan(Plan):
    """Walking under one command, which is drawn from the seed, and growing pushes."""

    kind: Literal["pushed_walk"] = "pushed_walk"
    seed: int = 0
    scale: RobotScale = RobotScale()

    def start(self, world: World, policy_info: PolicyInfo) -> "PushedWalk":
        return PushedWalk(world, self, policy_info)

    def command(self) -> tuple[float, float, float]:
        """Returns vx, vy and wz. They are within what nearly every walker is trained for."""
        draw, scale = Mt19937(self.seed, _COMMAND_STREAM).uniform, self.scale
        vx = -draw(0.3, 0.5) if draw() < _BACKWARD_SHARE else draw(0.4, 0.8)
        vy, wz = draw(-0.25, 0.25), draw(-0.6, 0.6)
        return scale.speed * vx, scale.speed * vy, wz


class PushedWalk(Script):
    """Runs a `PushedWalkPlan`. A fall ends it."""

    def __init__(self, world: World, plan: PushedWalkPlan, policy_info: PolicyInfo) -> None:
        self._command, self._scale = plan.command(), plan.scale
        script = ScriptPlan(
            duration_s=WALKER_PUSHES.end_s,
            commands=[(0, *self._command)],
            seed=plan.seed,
            joint_noise_rad=START_NOISE_RAD,
        )
        super().__init__(world, script, policy_info)
        WALKER_PUSHES.schedule(world, plan.seed, plan.scale)
        self.progress |= {"previous": None, "travel": [0.0, 0.0, 0.0], "measured_s": 0.0}

    def judge(self) -> Ending | None:
        if self.world.physics.steps_in(SETTLING_S) <= self.world.step:
            self._measure_travel()
        return Ending("fell", self.clock_s) if self.is_down else super().judge()

    def _measure_travel(self) -> None:
        """Adds up the base's movement in its heading frame, until the first push."""
        if self.world.step > self.world.physics.steps_in(WALKER_PUSHES.start_s):
            return
        progress, place = self.progress, self.world.place
        if progress["previous"]:
            old_s, *old_place = progress["previous"]
            moved = movement_in_heading_frame(old_place, place)
            progress["travel"] = np.add(progress["travel"], moved).tolist()
            progress["measured_s"] += self.clock_s - old_s
        progress["previous"] = [self.clock_s, *place]

    def end_in_fall(self, fall_s: float) -> Ending:
        return Ending("fell", fall_s)

    def scores(self) -> dict[str, float]:
        """Returns `following`, `lasted`, and their product `score`.

        Following is 1 less the squared error of the mean velocity, as a share of the command. So a
        robot that stands still earns 0.
        """
        to_speed = np.array([1, 1, TURN_RADIUS_M * self._scale.length])
        velocity = np.divide(self.progress["travel"], self.progress["measured_s"] or math.inf)
        asked, error = to_speed * self._command, to_speed * (velocity - self._command)
        following = max(1 - float(error @ error / (asked @ asked)), 0.0)
        return _scores(following, WALKER_PUSHES.share_lasted(self.clock_s))


class PushedTrackingPlan(TrackingPlan):
    """Following a few seconds of a motion under growing pushes."""

    kind: Literal["pushed_tracking"] = "pushed_tracking"  # pyright: ignore[reportIncompatibleVariableOverride]
    seed: int = 0
    scale: RobotScale = RobotScale()

    def start(self, world: World, policy_info: PolicyInfo) -> "PushedTracking":
        return PushedTracking(world, self)


class PushedTracking(Tracking):
    """Runs a `PushedTrackingPlan`. Losing the motion ends it."""

    def __init__(self, world: World, plan: PushedTrackingPlan) -> None:
        super().__init__(world, plan)
        # It may start in mid-stride, where a robot at rest would be behind from the first tick.
        now, following = self.reference.qpos[plan.start_frame : plan.start_frame + 2]
        mujoco.mj_differentiatePos(world.model, world.data.qvel, 1 / RATE_HZ, now, following)
        mujoco.mj_forward(world.model, world.data)
        TRACKER_PUSHES.schedule(world, plan.seed, plan.scale)
        motion_s = (self.reference.length - plan.start_frame) / RATE_HZ
        self._end_s = min(TRACKER_PUSHES.end_s, motion_s)

    def judge(self) -> Ending | None:
        ending, progress = super().judge(), self.progress
        if not self.world.step:
            return None
        error_rad = self.plan.joint_error_rad(self.world)
        progress["error_sum_rad"] = progress.get("error_sum_rad", 0.0) + error_rad
        progress["ticks"] = progress.get("ticks", 0) + 1
        if self.is_down:
            return self.end_in_fall(self.clock_s)
        return Ending("complete", self.clock_s) if self.clock_s > self._end_s - 1e-9 else ending

    def scores(self) -> dict[str, float]:
        """Returns `following`, `lasted`, and their product `score`."""
        error_rad = self.progress["error_sum_rad"] / self.progress["ticks"]
        following = max(1 - (error_rad / WORTHLESS_ERROR_RAD) ** 2, 0.0)
        return _scores(following, min(self.clock_s / self._end_s, 1.0))


def _scores(following: float, lasted: float) -> dict[str, float]:
    named = {"score": following * lasted, "following": following, "lasted": lasted}
    return {name: round(value, 4) for name, value in named.items()}
