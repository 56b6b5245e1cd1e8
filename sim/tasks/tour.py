"""The 125 s waypoint tour with punches, after rhoyn/teleop-walking-benchmark.

A crane holds the robot for 3 s. From 5 s on, a punch lands and a new target appears every 5 s.
"""

import bisect
import math
from functools import lru_cache
from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import Field

from ...files.documents import Vector3
from ..control import Goal, PolicyInfo, Waypoint
from ..pushes import Push
from ..random_numbers import Mt19937
from ..robots import Robot, compile_spec
from ..rotations import wrap_angle
from ..scaling import G1_MASS_KG, RobotScale
from ..world import World
from .task import NO_TARGET, Ending, Plan, Task

LEGS = 24
LEG_S = 5.0
CRANE_S = 3.0
PUNCH_S = 0.08
FALL_HEIGHT_M = 0.20
_LYING_S = 2.0
_LONGEST_REACH_M = 0.25
_LIGHTEST_PUNCHED_KG = 0.1

# Upstream compares a running float sum of 1 ms steps with round times. Where the sum falls just
# short, a target comes one tick late and a punch one step late. Matching single seeds needs both.
_RELEASE_S = 3.02
_LATE_TARGETS = {2, *range(7, 15)}
_LATE_PUNCHES = {1, *_LATE_TARGETS}


class LegsPlan(Plan):
    """A tour, which is made of legs: each is one waypoint and one punch."""

    first_leg_s: ClassVar[float]
    seed: int = Field(ge=0, lt=2**32)
    first_leg: int = Field(default=0, ge=0, lt=LEGS)
    """Skip the targets and punches before this one."""

    def later_starts(self, until_s: float) -> list[Self]:
        latest = min(self.first_leg + int((until_s - self.first_leg_s) / LEG_S + 1e-6), LEGS - 1)
        legs = [latest - back for back in (0, 1, 2, 3, 5, 8, 13)]
        return [self.model_copy(update={"first_leg": leg}) for leg in legs if leg > self.first_leg]


class TourPlan(LegsPlan):
    """The 125 s tour of a seed."""

    first_leg_s: ClassVar[float] = LEG_S
    kind: Literal["tour"] = "tour"
    scale: RobotScale | None = None
    """For a robot unlike the G1. Its punches and waypoints are scaled, and the tour ends when it is
    down by its own measure, since the protocol's height was chosen for a humanoid."""

    def start(self, world: World, policy_info: PolicyInfo) -> "Tour":
        return Tour(world, self)


def draw_targets(generator: Mt19937, count: int, radius_m: float) -> list[Vector3]:
    """Draws world x, y and yaw, uniformly over a disc just ahead of the start."""
    targets = []
    for _ in range(count):
        distance = radius_m * math.sqrt(generator.uniform())
        bearing, yaw = generator.uniform(0, math.tau), generator.uniform(0, math.tau)
        targets.append(
            (0.3 + distance * math.cos(bearing), distance * math.sin(bearing), wrap_angle(yaw))
        )
    return targets


@lru_cache
def punch_reach_m(robot: Robot) -> dict[str, float]:
    """Returns the bodies that can be punched, and how far from its origin on each."""
    if robot.file.punch_reach_m:
        return robot.file.punch_reach_m
    looks = compile_spec(robot.visual_spec())
    return {
        name: min(
            _LONGEST_REACH_M, float(looks.geom_rbound[looks.geom_bodyid == body].max(initial=0))
        )
        for body, name in enumerate(robot.body_names)
        if robot.model.body_mass[body] >= _LIGHTEST_PUNCHED_KG
    }


def _scaled_reach_m(robot: Robot, scale: RobotScale) -> dict[str, float]:
    """As `punch_reach_m`, from the collision shapes, which do not depend on any download."""
    model, lightest_kg = robot.model, _LIGHTEST_PUNCHED_KG * robot.mass_kg / G1_MASS_KG
    reach_m = robot.file.punch_reach_m or {
        name: float(model.geom_rbound[model.geom_bodyid == body].max(initial=0))
        for body, name in enumerate(robot.body_names)
        if model.body_mass[body] >= lightest_kg
        and (model.body_jntnum[body] or name == robot.landmarks["base"])
    }
    return {name: min(reach, _LONGEST_REACH_M * scale.length) for name, reach in reach_m.items()}


def draw_punches(seed: int, reach_m: dict[str, float], first_leg: int = 0) -> list[Push]:
    """Draws a seed's punches, which grow from leg to leg."""
    generator, bodies = Mt19937(seed), list(reach_m)
    punches = []
    for leg in range(LEGS):
        body = bodies[generator.raw() % len(bodies)]
        x, y, z = (generator.uniform(-reach_m[body], reach_m[body]) for _ in range(3))
        direction = generator.direction()
        force_n = 600 * (leg + 1) / LEGS * generator.uniform(0.5, 1)
        if leg >= first_leg:
            start_s = LEG_S * (leg - first_leg + 1) + (0.001 if leg in _LATE_PUNCHES else 0)
            punches.append(
                Push(
                    id=f"punch {leg + 1}",
                    start_s=start_s,
                    duration_s=PUNCH_S,
                    body=body,
                    force_n=force_n,
                    direction=direction,
                    point_m=(x, y, z),
                )
            )
    return punches


class WaypointTask(Task):
    """Shows targets on a timetable, and scores each by where the robot is when its time is up."""

    def __init__(self, world: World, targets: list[Vector3], times_s: list[float]) -> None:
        """`times_s` has the start of each target, then the end of the last."""
        super().__init__(world)
        self._targets = targets
        self._timetable = [world.physics.steps_in(time_s) for time_s in times_s]
        self.progress = {"leg": -1, "miss": None, "scored": []}
        world.on_crane = True

    def waypoint_from(self, x: float, y: float, heading: float) -> Waypoint | None:
        """Returns the present waypoint as seen from a place, or None before the first."""
        leg = bisect.bisect_right(self._timetable, self.world.step) - 1
        if is_new := leg != self.progress["leg"]:
            self.score_leg()
            self.progress["leg"] = leg
        if leg < 0:
            self.target = NO_TARGET
            return None
        self.target = target_x, target_y, yaw = self._targets[min(leg, len(self._targets) - 1)]
        dx, dy, cos, sin = target_x - x, target_y - y, math.cos(heading), math.sin(heading)
        waypoint = Waypoint(
            dx * cos + dy * sin, dy * cos - dx * sin, wrap_angle(yaw - heading), is_new
        )
        self.progress["miss"] = waypoint.distance_m, abs(waypoint.yaw_error_rad)
        return waypoint

    def score_leg(self) -> None:
        """Adds the present leg's last error to the scores."""
        if self.progress["miss"]:
            self.progress["scored"].append(self.progress["miss"])
            self.progress["miss"] = None

    def _has_fallen(self) -> bool:
        return self.world.qpos.item(2) < FALL_HEIGHT_M * self.world.robot.size_ratio

    def judge(self) -> Ending | None:
        if self._has_fallen():
            return Ending("fell", self.clock_s)
        if self.world.step >= self._timetable[-1]:
            self.score_leg()
            return Ending("complete", self.clock_s)
        return None

    def scores(self) -> dict[str, float]:
        """Returns the number of targets that were scored, and the mean errors at them."""
        scored = self.progress["scored"]
        position_m, yaw_rad = np.mean(scored, axis=0) if scored else (0.0, 0.0)
        return {
            "targets": len(scored),
            "pos_err_cm": round(100 * float(position_m), 4),
            "yaw_err_deg": round(math.degrees(yaw_rad), 4),
        }


class Tour(WaypointTask):
    """Runs a `TourPlan`."""

    def __init__(self, world: World, plan: TourPlan) -> None:
        robot, scale = world.robot, plan.scale or RobotScale()
        self._is_scaled, self._is_g1 = plan.scale is not None, robot.source.family == "g1"
        trunk_m = robot.file.landmarks.trunk_position_m
        # A leg lasts as long for any robot, so its length goes with the speed.
        targets = draw_targets(Mt19937(plan.seed), LEGS, radius_m=scale.speed)[plan.first_leg :]
        times_s = [
            LEG_S * (leg - plan.first_leg + 1) + 0.02 + (0.02 if leg in _LATE_TARGETS else 0)
            for leg in range(plan.first_leg, LEGS + 1)
        ]
        super().__init__(world, targets, times_s)
        self._release_step = world.physics.steps_in(_RELEASE_S)
        if not (plan.scale or any(trunk_m)):
            world.stop_below_m = FALL_HEIGHT_M * robot.size_ratio
        reach_m = _scaled_reach_m(robot, scale) if plan.scale else punch_reach_m(robot)
        for punch in draw_punches(plan.seed, reach_m, plan.first_leg):
            if punch.point_m and punch.body == robot.body_names[robot.base] and any(trunk_m):
                point_m = tuple(np.add(punch.point_m, trunk_m).tolist())
                punch = punch.model_copy(update={"point_m": point_m})
            world.schedule(punch.scaled(scale.force))

    def _has_fallen(self) -> bool:
        world = self.world
        if self._is_scaled:
            return world.is_down
        if any(world.robot.file.landmarks.trunk_position_m):
            return world.trunk_height_m < FALL_HEIGHT_M * world.robot.size_ratio
        return super()._has_fallen()

    def judge(self) -> Ending | None:
        ending = super().judge()
        if self._is_scaled or self._is_g1 or (ending and ending.outcome == "fell"):
            return ending
        # The protocol's height is the G1's, and a stouter humanoid may lie above it.
        if not self.world.is_down:
            self.progress.pop("down_since_s", None)
            return ending
        down_since_s = self.progress.setdefault("down_since_s", self.clock_s)
        if ending or self.clock_s - down_since_s > _LYING_S:
            return Ending("fell", down_since_s)
        return None

    def goal(self, policy_info: PolicyInfo) -> Goal:
        world, stance = self.world, self.world.robot.stance
        world.on_crane = world.step < self._release_step
        if world.on_crane:
            blend = min(world.time_s / CRANE_S, 1)
            return Goal((1 - blend) * world.qpos[7:] + blend * stance)
        return Goal(stance, waypoint=self.waypoint_from(*world.place))
