"""The strongest push, lowest friction, highest step and longest delay that a policy survives.

Each limit is found by bisection, once for each of five seeds. The median is the level survived half
the time, and the range of five such draws is a 94% interval for it. `probes` lists the work,
`measure` does one piece of it in any process, and `by_policy` puts the results together.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from ..files.tables import Table
from ..policies.policy import load_policy
from ..policies.source import PolicySource
from ..sim.episode import Episode, Setup
from ..sim.events import Event, SetConditions, SetFloor
from ..sim.pushes import Push
from ..sim.random_numbers import fnv1a
from ..sim.robots import Robot, RobotSource, load_robot
from ..sim.scaling import RobotScale, scale_for
from ..sim.tasks.script import DELAY_STEP_S, PHYSICS, ScriptPlan
from ..sim.terrain import Floor, Stairs
from .threshold import find_threshold
from .trial import BranchPoint, StopRule, VelocityMeter

REPEATS = 5
DIRECTIONS_DEG = tuple(range(0, 360, 45))
GAITS = {"standing": 0.0, "walking": 0.5}
"""The forward command of each, in m/s."""
PUSH_S = 0.15
WALKING_SHARE = 0.25
"""A robot counts as walking while it reaches this share of its forward command."""
MOST_LEGS_CARRIED = 10
"""How many leg lengths a push may carry a robot that is no humanoid."""
_STEP_LENGTHS = {"start_m": 0.6, "tread_m": 0.3, "top_m": 0.3}
_PAST_THE_STEP_M = 1.7
_SIDES = {0: "forward", 90: "left", 180: "backward", 270: "right"}


class Probe(NamedTuple):
    """One limit of one policy."""

    policy: PolicySource
    limit: str
    """A gait, for pushes; else friction, step_m or delay_ms."""
    direction_deg: int = 0
    """Where the push points, counter-clockwise from straight ahead."""


def probes(policies: Sequence[PolicySource]) -> list[Probe]:
    """Lists every limit of every policy, the slowest to measure first."""
    pushes = [(gait, direction) for gait in GAITS for direction in DIRECTIONS_DEG]
    others = [(limit, 0) for limit in ("step_m", "friction", "delay_ms")]
    return [Probe(policy, *which) for policy in policies for which in (*others, *pushes)]


def levels_of(limit: str, robot: Robot) -> list[float]:
    """Returns the levels among which a limit is searched for, from easy to hard."""
    if limit in GAITS:
        least_n = 20 * (scale_for(robot) or RobotScale()).force
        return [0, *(round(least_n * 1.03**rung) for rung in range(190))]
    return {
        "friction": [level / 100 for level in range(100, 0, -1)],
        "step_m": [level / 200 for level in range(61)],
        "delay_ms": [*range(0, 305, round(1000 * DELAY_STEP_S))],
    }[limit]


def _branch_point(probe: Probe, robot: RobotSource, repeat: int) -> BranchPoint:
    branch_s = round(2 + 0.18 * repeat, 2)  # Each repeat meets another moment of the stride.
    angle = math.radians(probe.direction_deg)
    push = Push(
        start_s=branch_s,
        duration_s=PUSH_S,
        body=load_robot(robot).landmarks["chest"],
        force_n=1,
        direction=(math.cos(angle), math.sin(angle), 0),
    )
    plan = ScriptPlan(
        duration_s=branch_s + (10 if probe.limit == "step_m" else 6),
        commands=[(0.3, GAITS.get(probe.limit, GAITS["walking"]), 0, 0)],
        pushes=[push] if probe.limit in GAITS else [],
        seed=fnv1a("limits", repeat),
        joint_noise_rad=0.02,
    )
    setup = Setup(robot=robot, policy=probe.policy.as_data(), task=plan, physics=PHYSICS)
    return BranchPoint(Episode(setup, load_policy), branch_s)


def _walks(start: BranchPoint, *changes: Event, for_s: float = math.inf) -> bool:
    meter = VelocityMeter(start.episode, start.time_s)
    survived = start.trial(*changes, stop=StopRule(start.time_s + for_s), watch=meter).survived
    return survived and meter.velocity[0] > WALKING_SHARE * start.episode.velocity[0]


def _withstands_push(start: BranchPoint, force_n: float) -> bool:
    """A robot on four legs can skid upright for tens of metres, which does not count."""
    episode = start.episode

    def is_carried_off() -> str | None:
        walked_m = abs(episode.velocity[0]) * (episode.world.time_s - start.time_s)
        carried_m = math.dist(episode.world.place[:2], start.place[:2]) - walked_m
        return "carried off" if carried_m > MOST_LEGS_CARRIED * episode.robot.leg_length_m else None

    return start.survives_push(force_n, watch=None if episode.robot.is_humanoid else is_carried_off)


def _crosses_step(start: BranchPoint, height_m: float) -> bool:
    # A small robot meets the G1's step, since a dog can climb higher than a humanoid.
    stretch = max(1, (scale_for(start.episode.robot) or RobotScale()).length)
    lengths: dict[str, Any] = {key: stretch * length_m for key, length_m in _STEP_LENGTHS.items()}
    course = Stairs(step_height_m=height_m, steps=1, width_m=20, **lengths) if height_m else None
    result = start.trial(SetFloor(floor=Floor(course=course, origin=start.place)), stop=StopRule())
    (x0, y0, heading), (x, y, _) = start.place, start.episode.world.place
    ahead_m = (x - x0) * math.cos(heading) + (y - y0) * math.sin(heading)
    return result.survived and ahead_m > stretch * _PAST_THE_STEP_M


def hardest_level(probe: Probe, robot: RobotSource, repeat: int) -> float | None:
    """Returns the hardest level that one seed survives, or None if it survives none."""
    start = _branch_point(probe, robot, repeat)
    passes = {
        "friction": lambda friction: _walks(start, SetFloor(floor=Floor(friction=friction))),
        "step_m": lambda height_m: _crosses_step(start, height_m),
        "delay_ms": lambda delay_ms: _walks(start, SetConditions(changes={"delay_ms": delay_ms})),
    }.get(probe.limit, lambda force_n: _withstands_push(start, force_n))
    return find_threshold(levels_of(probe.limit, load_robot(robot)), passes).passed


def measure(robot: RobotSource, probe: Probe) -> dict[str, Any]:
    """Finds one limit on each seed, and returns the median, the worst and the best.

    A policy that does not walk gets no level for any limit that is measured while walking.
    """
    levels = [None, *levels_of(probe.limit, load_robot(robot))]
    unpushed = probe._replace(limit="friction")
    walks = probe.limit == "standing" or _walks(_branch_point(unpushed, robot, 0), for_s=3)
    found = [hardest_level(probe, robot, repeat) if walks else None for repeat in range(REPEATS)]
    found.sort(key=levels.index)
    median = found[(REPEATS - 1) // 2]
    return {
        "policy": probe.policy.label,
        "limit": probe.limit,
        "direction_deg": probe.direction_deg,
        "walks": walks,
        "levels": {
            "median": median,
            "worst": found[0],
            "best": found[-1],
            "end_of_range": median == levels[-1],
        },
    }


def by_policy(
    policies: Sequence[PolicySource], measured: Iterable[dict[str, Any]]
) -> list[dict[str, Any]]:
    """Puts the results of `measure` together, as `limits.json` holds them."""
    by_label: dict[str, Any] = {
        p.label: {"policy": p.label, "walks": True, "push_n": defaultdict(list)} for p in policies
    }
    for one in sorted(measured, key=lambda one: (one["limit"], one["direction_deg"])):
        limits = by_label[one["policy"]]
        limits["walks"] &= one["walks"]
        if one["limit"] in GAITS:
            side = {"direction_deg": one["direction_deg"], **one["levels"]}
            limits["push_n"][one["limit"]].append(side)
        else:
            limits[one["limit"]] = one["levels"]
    return list(by_label.values())


def _cell(found: dict[str, Any], scale: float = 1) -> str:
    if found["best"] is None:
        return "none"
    ends = [found["worst"], found["best"]]
    median, low, high = (
        "none" if level is None else f"{scale * level:g}"
        for level in (found["median"], *(ends if None in ends else sorted(ends)))
    )
    return f"{median}{'*' * found['end_of_range']} ({low} to {high})"


def tables(limits: Sequence[dict[str, Any]], robot: Robot) -> list[Table]:
    """Returns the table of pushes and the table of the other limits, for the terminal."""
    pushes = [
        [policy["policy"], gait, *(_cell(s) for s in around if s["direction_deg"] in _SIDES)]
        for policy in limits
        for gait, around in policy["push_n"].items()
    ]
    others = [
        [p["policy"], _cell(p["friction"]), _cell(p["step_m"], 100), _cell(p["delay_ms"])]
        for p in limits
    ]
    notes = ["Each is the median of five seeds, then their range, which is a 94% interval for it."]
    if any("*" in cell for row in (*pushes, *others) for cell in row[1:]):
        notes.append("* It survived the hardest level that was tried.")
    notes += [
        f"{policy['policy']} does not walk when told to, so it has no limits while walking."
        for policy in limits
        if not policy["walks"]
    ]
    body = "chest" if robot.is_humanoid else "trunk"
    return [
        Table(
            f"The push in N that is survived half the time, for {PUSH_S} s on the {body}",
            ["policy", "gait", *_SIDES.values()],
            pushes,
        ),
        Table(
            f"Limits while walking at {GAITS['walking']} m/s",
            ["policy", "lowest friction", "highest step cm", "longest delay ms"],
            others,
            notes,
        ),
    ]
