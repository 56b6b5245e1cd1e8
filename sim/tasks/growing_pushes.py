"""Short runs that begin calmly, and then meet pushes that grow quickly.

Nearly every robot falls in the end, so each run measures a policy where a pass or a fail would only
bound it.
"""

import math
from typing import Literal, NamedTuple

import mujoco
import numpy as np
from pydantic import NonNegativeFloat

from ...files.documents import Vector3
from ..control import PolicyInfo
from ..motion import RATE_HZ
from ..pushes import Push
from ..random_numbers import Mt19937
from ..scaling import RobotScale
from ..world import World
from .script import Script, ScriptPlan
from .task import Ending, Plan
from .tracking import Tracking, TrackingPlan

PUSH_S = 0.1
START_NOISE_RAD = 0.02
COMMAND_S = 2.0
"""How long each of a walker's calm commands lasts."""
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

    def later_by(self, delay_s: float) -> "PushRamp":
        """Returns the same pushes, begun later."""
        return self._replace(start_s=self.start_s + delay_s)


WALKER_PUSHES = PushRamp(start_s=2, interval_s=0.5, pushes=8, first_n=100, last_n=700)
TRACKER_PUSHES = PushRamp(start_s=1.5, interval_s=0.5, pushes=7, first_n=50, last_n=500)


class PushedWalkPlan(Plan):
    """Some calm commands, and then one that is drawn from the seed, under growing pushes."""

    kind: Literal["pushed_walk"] = "pushed_walk"
    seed: int = 0
    scale: RobotScale = RobotScale()
    calm_commands: list[Vector3] = []
    """The vx, vy and wz of each."""

    @property
    def pushes(self) -> PushRamp:
        """The pushes, which wait for the calm commands."""
        return WALKER_PUSHES.later_by(COMMAND_S * len(self.calm_commands))

    def start(self, world: World, policy_info: PolicyInfo) -> "PushedWalk":
        return PushedWalk(world, self, policy_info)

    def command(self) -> tuple[float, float, float]:
        """Returns the vx, vy and wz under the pushes, which nearly every walker is trained for."""
        draw, scale = Mt19937(self.seed, _COMMAND_STREAM).uniform, self.scale
        vx = -draw(0.3, 0.5) if draw() < _BACKWARD_SHARE else draw(0.4, 0.8)
        vy, wz = draw(-0.25, 0.25), draw(-0.6, 0.6)
        return scale.speed * vx, scale.speed * vy, wz


class PushedWalk(Script):
    """Runs a `PushedWalkPlan`. A fall ends it."""

    def __init__(self, world: World, plan: PushedWalkPlan, policy_info: PolicyInfo) -> None:
        commands = enumerate([*plan.calm_commands, plan.command()])
        script = ScriptPlan(
            duration_s=plan.pushes.end_s,
            commands=[(place * COMMAND_S, *command) for place, command in commands],
            seed=plan.seed,
            joint_noise_rad=START_NOISE_RAD,
        )
        super().__init__(world, script, policy_info)
        plan.pushes.schedule(world, plan.seed, plan.scale)

    def judge(self) -> Ending | None:
        return Ending("fell", self.clock_s) if self.is_down else super().judge()

    def end_in_fall(self, fall_s: float) -> Ending:
        return Ending("fell", fall_s)


class PushedTrackingPlan(TrackingPlan):
    """Following a few seconds of a motion under growing pushes."""

    kind: Literal["pushed_tracking"] = "pushed_tracking"  # pyright: ignore[reportIncompatibleVariableOverride]
    seed: int = 0
    scale: RobotScale = RobotScale()
    calm_s: NonNegativeFloat = 0
    """How much later than usual the pushes begin."""

    @property
    def pushes(self) -> PushRamp:
        """The pushes, which wait for the calm time."""
        return TRACKER_PUSHES.later_by(self.calm_s)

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
        plan.pushes.schedule(world, plan.seed, plan.scale)
        motion_s = (self.reference.length - plan.start_frame) / RATE_HZ
        self._end_s = min(plan.pushes.end_s, motion_s)

    def judge(self) -> Ending | None:
        ending = super().judge()
        if not self.world.step:
            return None
        if self.is_down:
            return self.end_in_fall(self.clock_s)
        return Ending("complete", self.clock_s) if self.clock_s > self._end_s - 1e-9 else ending
