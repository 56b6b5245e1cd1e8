"""A timed script of velocity commands and pushes: one test of a scenario suite.

The rules are those of the Asimov Locomotion Benchmark's protocol 2. A fall never ends the run,
because the robot may get up again.
"""

import bisect
import itertools
import math
import re
from typing import Any, Literal, Self

import mujoco
import numpy as np
from pydantic import Field, PositiveFloat, field_validator

from ...files.documents import Schema, Vector3, validate
from ...files.errors import InputError
from ..control import Goal, PolicyInfo
from ..model import Physics
from ..pushes import Push
from ..random_numbers import Mulberry32
from ..sensors import RobotSensors
from ..world import World
from .task import Ending, Plan, Task

TICK_S = 0.02
DELAY_STEP_S = 0.005
DEFAULT_DELAY_STEPS = (0, 5)
MAX_DURATION_S = 3600
MAX_PATH_SAMPLES = 700
PHYSICS = Physics(step_s=DELAY_STEP_S, target_filter=TICK_S / (TICK_S + 1 / (math.tau * 1000)))


class Start(Schema):
    """A start state. Velocities are in the world frame; joints go by name or regex."""

    pos: Vector3 | None = None
    rot: tuple[float, float, float, float] | None = None
    lin_vel: Vector3 | None = None
    ang_vel: Vector3 | None = None
    joint_pos: dict[str, float] | None = None
    joint_vel: dict[str, float] | None = None

    @field_validator("rot")
    @classmethod
    def _is_a_rotation(cls, rot: tuple[float, ...] | None) -> tuple[float, ...] | None:
        if rot is not None and not any(rot):
            raise ValueError("cannot be all zeros")
        return rot


class EndZone(Schema):
    """A disc on the floor that the robot must enter."""

    x: float
    y: float
    radius_m: float = Field(ge=0.25)


class ScriptPlan(Plan):
    """A task of timed velocity commands and pushes."""

    kind: Literal["script"] = "script"
    duration_s: float = Field(gt=0, le=MAX_DURATION_S)
    commands: list[tuple[float, float, float, float]] = []
    """Time, vx, vy and wz, sorted by time. Each holds until the next."""
    limits: dict[Literal["vx", "vy", "wz"], tuple[float, float]] = {}
    """Commands are clamped to these, and on the other axes to the policy's own range."""
    pushes: list[Push] = []
    end_zone: EndZone | None = None
    start_state: Start = Start()
    settle_s: PositiveFloat | None = None
    seed: int = 0
    joint_noise_rad: float = Field(default=0, ge=0)
    delay: Literal["none", "midpoint", "env_range"] = "none"

    @field_validator("pushes")
    @classmethod
    def _with_distinct_ids(cls, pushes: list[Push]) -> list[Push]:
        distinct: list[Push] = []
        for push in pushes:
            distinct.append(push.distinct_from(distinct))
        return distinct

    def start(self, world: World, policy_info: PolicyInfo) -> "Script":
        return Script(world, self, policy_info)

    def later_starts(self, until_s: float) -> list[Self]:
        cuts_s = [math.floor(until_s) - lead_s for lead_s in (1, 2, 4, 8, 16)]
        return [self._without_first(cut_s) for cut_s in cuts_s if cut_s > 0]

    def _without_first(self, cut_s: int) -> Self:
        commands = {max(t - cut_s, 0): velocity for t, *velocity in self.commands}
        pushes = [push.model_copy(update={"start_s": push.start_s - cut_s}) for push in self.pushes]
        return self.model_copy(
            update={
                "duration_s": self.duration_s - cut_s,
                "commands": [(t, *velocity) for t, velocity in commands.items()],
                "pushes": [push for push in pushes if push.start_s >= 0],
            }
        )

    def command_range(self, policy_info: PolicyInfo) -> list[tuple[float, float]]:
        """Returns the low and high limit of the command on each axis."""
        own = dict(
            zip(("vx", "vy", "wz"), map(tuple, policy_info.command_range.tolist()), strict=True)
        )
        return list((own | dict(self.limits)).values())


def ticks_in(duration_s: float) -> int:
    """Returns the protocol's number of ticks in a duration."""
    return max(1, int(duration_s / TICK_S + 0.5))


def sample_stride(samples: int) -> int:
    """Returns n, where the protocol keeps every n-th of a long run's samples."""
    return math.ceil(samples / MAX_PATH_SAMPLES)


def by_regex(values: dict[str, Any], names: list[str], *, all_used: bool = True) -> dict[int, Any]:
    """Returns a value by joint index, as Isaac Lab finds it: by name, else by a whole regex."""
    result, used = {}, set()
    for i, name in enumerate(names):
        try:
            keys = [name] if name in values else [key for key in values if re.fullmatch(key, name)]
        except re.error as error:
            raise InputError(f"{error.pattern!r} is not a valid regex: {error.msg}") from None
        if len(keys) > 1:
            raise InputError(f"{name} matches both {keys[0]!r} and {keys[1]!r}")
        if keys:
            result[i] = values[keys[0]]
            used.add(keys[0])
    if all_used and (unused := [key for key in values if key not in used]):
        raise InputError(f"{unused[0]!r} matches no joint")
    return result


class Script(Task):
    """Runs a `ScriptPlan`."""

    def __init__(self, world: World, plan: ScriptPlan, policy_info: PolicyInfo) -> None:
        super().__init__(world)
        self.plan = plan
        ticks = ticks_in(plan.duration_s)
        self._end_step = world.physics.steps_in(ticks * TICK_S)
        self._path_steps = world.physics.steps_in(sample_stride(ticks) * TICK_S)
        self._first_sample_step = world.physics.steps_in(TICK_S)
        # The protocol's clock is a running float sum, so some round times come a tick late.
        clock = list(itertools.accumulate([TICK_S] * ticks, initial=0.0))
        self._command_steps = [
            world.physics.steps_in(bisect.bisect_left(clock, command[0]) * TICK_S)
            for command in plan.commands
        ]
        for push in plan.pushes:
            start_s = round(bisect.bisect_left(clock, push.start_s) * TICK_S, 6)
            world.schedule(push.model_copy(update={"start_s": start_s}))

        generator = Mulberry32(plan.seed)
        self._place_robot(policy_info, generator)
        self.lag_steps = self._draw_lag(policy_info, generator)
        delay_steps = world.delay_steps + world.physics.steps_in(self.lag_steps * DELAY_STEP_S)
        world.set_conditions(delay_ms=1000 * delay_steps * world.physics.step_s)
        self.progress = {
            "down": None,
            "stood": False,
            "first_fall_s": None,
            "last_fall_s": None,
            "nearest_m": None,
        }

    def _place_robot(self, policy_info: PolicyInfo, generator: Mulberry32) -> None:
        world, plan, robot = self.world, self.plan, self.world.robot
        start = validate(Start, policy_info.start | plan.start_state.model_dump(exclude_none=True))
        world.stand(policy_info.default_pose)
        if start.pos:
            world.qpos[:3] = start.pos
        if start.rot:
            world.qpos[3:7] = np.array(start.rot) / np.linalg.norm(start.rot)
        world.qvel[:3] = start.lin_vel or 0
        world.qvel[3:6] = RobotSensors(world).true_state().base_rotation.T @ (
            start.ang_vel or (0, 0, 0)
        )
        for values, joints in (
            (start.joint_pos, world.qpos[7:]),
            (start.joint_vel, world.qvel[6:]),
        ):
            for i, value in by_regex(values or {}, robot.joint_names).items():
                joints[i] = value
        if noise := plan.joint_noise_rad:
            world.qpos[7:] += [(2 * generator.uniform() - 1) * noise for _ in robot.joint_names]
        mujoco.mj_forward(world.model, world.data)
        if plan.settle_s:
            world.go_limp(ticks_in(plan.settle_s) * TICK_S, damping=0.5)

    def _draw_lag(self, policy_info: PolicyInfo, generator: Mulberry32) -> int:
        low, high = policy_info.delay_steps or DEFAULT_DELAY_STEPS
        if self.plan.delay == "env_range":
            return low + int(generator.uniform() * (high - low + 1))
        return low + (high - low) // 2 if self.plan.delay == "midpoint" else 0

    def goal(self, policy_info: PolicyInfo) -> Goal:
        index = bisect.bisect_right(self._command_steps, self.world.step) - 1
        if index < 0:
            return Goal(policy_info.default_pose)
        asked = zip(
            self.plan.commands[index][1:], self.plan.command_range(policy_info), strict=True
        )
        return Goal(policy_info.default_pose, [min(max(v, low), high) for v, (low, high) in asked])

    def judge(self) -> Ending | None:
        world, progress, zone = self.world, self.progress, self.plan.end_zone
        # The protocol labels each sample with the time at which its tick began.
        since_first = world.step - self._first_sample_step
        label_s = round(max(since_first, 0) * world.physics.step_s, 6)
        down = world.is_down
        if down and progress["first_fall_s"] is None:
            progress["first_fall_s"] = label_s
        if down and progress["down"] is False:
            progress["last_fall_s"] = label_s
        progress["down"] = down
        progress["stood"] |= not down
        if zone and (since_first % self._path_steps == 0 or progress["nearest_m"] is None):
            distance_m = math.hypot(world.qpos[0] - zone.x, world.qpos[1] - zone.y)
            nearest_m = progress["nearest_m"]
            progress["nearest_m"] = distance_m if nearest_m is None else min(nearest_m, distance_m)

        if world.step < self._end_step:
            return None
        if down:
            return self.end_in_fall(self.clock_s)
        if self.miss_m > 0:
            return Ending(
                "failed", self.plan.duration_s, f"missed the end zone by {self.miss_m:.2f} m"
            )
        return Ending("complete", self.plan.duration_s)

    def end_in_fall(self, fall_s: float) -> Ending:
        self.progress["down"] = True
        detail = "" if self.progress["stood"] else "never stood up"
        return Ending("fell", self.progress["last_fall_s"] or 0.0, detail)

    @property
    def miss_m(self) -> float:
        """How far from the end zone the robot has stayed, or 0 once it has entered."""
        zone = self.plan.end_zone
        return max(self.progress["nearest_m"] - zone.radius_m, 0.0) if zone else 0.0
