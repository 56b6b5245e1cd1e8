"""How much a policy can take: pushes from every side, slippery floors, steps and delay.

Each limit is found by bisection, once for each of five seeds. The median is the level survived half
the time, and the range of five such draws is a 94% interval for it.
"""

import math
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from ..bench.campaign.workers import map_unordered
from ..files.tables import Table
from ..policies.source import PolicySource
from ..sim.episode import Setup
from ..sim.events import SetDelay, SetFloor
from ..sim.pushes import Push
from ..sim.random_numbers import fnv1a
from ..sim.robots import RobotSource, load_robot
from ..sim.tasks.script import DELAY_STEP_S, PHYSICS, ScriptPlan
from ..sim.terrain import Floor, Stairs
from .trial import Branches

REPEATS = 5
DIRECTIONS_DEG = tuple(range(0, 360, 45))
GAITS = {"standing": 0.0, "walking": 0.5}
PUSH_S = 0.15
FORCES_N = [0, *(round(20 * 1.03**rung) for rung in range(190))]
FRICTIONS = [level / 100 for level in range(100, 0, -1)]
STEPS_M = [level / 200 for level in range(61)]
DELAYS_MS = list(range(0, 305, round(1000 * DELAY_STEP_S)))
_STEP = {"start_m": 0.6, "width_m": 20, "steps": 1, "tread_m": 0.3, "top_m": 0.3}
_PAST_THE_STEP_M = 1.7


class Probe(NamedTuple):
    policy: PolicySource
    limit: str
    """A gait, for pushes; else friction, step_m or delay_ms."""
    direction_deg: int = 0
    """Where the push points, counter-clockwise from straight ahead."""


def probes(policies: Sequence[PolicySource]) -> list[Probe]:
    pushes = [(gait, direction) for gait in GAITS for direction in DIRECTIONS_DEG]
    others = [(limit, 0) for limit in ("step_m", "friction", "delay_ms")]
    return [Probe(policy, *which) for policy in policies for which in (*others, *pushes)]


def _hardest(levels: Sequence[float], survives: Callable[[float], bool]) -> int:
    """The index of the hardest level survived, or -1. Levels go from easy to hard."""
    passed, failed = -1, len(levels)
    while failed - passed > 1:
        middle = (passed + failed) // 2
        passed, failed = (middle, failed) if survives(levels[middle]) else (passed, middle)
    return passed


def _one_repeat(probe: Probe, robot: RobotSource, repeat: int) -> tuple[Sequence[float], int]:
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
    branches = Branches(
        Setup(robot=robot, policy=probe.policy.as_data(), task=plan, physics=PHYSICS),
        branch_s=branch_s,
    )

    def crosses_step(height_m: float) -> bool:
        course = Stairs(step_height_m=height_m, **_STEP) if height_m else None
        upright = branches.survives(SetFloor(floor=Floor(course=course, origin=branches.place)))
        (x0, y0, heading), (x, y, _) = branches.place, branches.episode.world.place
        return (
            upright
            and (x - x0) * math.cos(heading) + (y - y0) * math.sin(heading) > _PAST_THE_STEP_M
        )

    levels, survives = {
        "friction": (FRICTIONS, lambda mu: branches.survives(SetFloor(floor=Floor(friction=mu)))),
        "step_m": (STEPS_M, crosses_step),
        "delay_ms": (DELAYS_MS, lambda ms: branches.survives(SetDelay(delay_s=ms / 1000))),
    }.get(probe.limit, (FORCES_N, branches.survives_push))
    return levels, _hardest(levels, survives)


def _measure(robot: RobotSource, probe: Probe) -> dict[str, Any]:
    repeats = [_one_repeat(probe, robot, repeat) for repeat in range(REPEATS)]
    levels, hardest = repeats[0][0], sorted(index for _, index in repeats)
    ends = [
        levels[index] if index >= 0 else None
        for index in (statistics.median_low(hardest), hardest[0], hardest[-1])
    ]
    found = dict(zip(("median", "worst", "best"), ends, strict=True))
    return {
        "policy": probe.policy.label,
        "limit": probe.limit,
        "direction_deg": probe.direction_deg,
        **found,
    }


def measure(jobs: Sequence[Probe], robot: RobotSource, processes: int) -> Iterator[dict[str, Any]]:
    return map_unordered(partial(_measure, robot), jobs, processes)


def gathered(
    policies: Sequence[PolicySource], findings: Iterable[dict[str, Any]]
) -> list[dict[str, Any]]:
    by_label: dict[str, Any] = {
        p.label: {"policy": p.label, "push_n": defaultdict(list)} for p in policies
    }
    for finding in sorted(
        findings, key=lambda finding: (finding["limit"], finding["direction_deg"])
    ):
        limits, values = (
            by_label[finding["policy"]],
            {key: finding[key] for key in ("median", "worst", "best")},
        )
        if finding["limit"] in GAITS:
            limits["push_n"][finding["limit"]].append(
                {"direction_deg": finding["direction_deg"], **values}
            )
        else:
            limits[finding["limit"]] = values
    return list(by_label.values())


def tables(limits: Sequence[dict[str, Any]]) -> list[Table]:
    def cell(found: dict[str, Any], scale: float = 1) -> str:
        ends = [found["worst"], found["best"]]
        median, low, high = (
            "none" if level is None else f"{scale * level:g}"
            for level in (found["median"], *(ends if None in ends else sorted(ends)))
        )
        return f"{median} ({low} to {high})"

    sides = {0: "forward", 90: "left", 180: "backward", 270: "right"}
    pushes = [
        [
            policy["policy"],
            gait,
            *(cell(found) for found in around if found["direction_deg"] in sides),
        ]
        for policy in limits
        for gait, around in policy["push_n"].items()
    ]
    others = [
        [p["policy"], cell(p["friction"]), cell(p["step_m"], 100), cell(p["delay_ms"])]
        for p in limits
    ]
    return [
        Table(
            f"F50 in N, for {PUSH_S} s on the chest", ["policy", "gait", *sides.values()], pushes
        ),
        Table(
            f"Limits while walking at {GAITS['walking']} m/s",
            ["policy", "lowest friction", "highest step cm", "longest delay ms"],
            others,
            ["The median of five seeds, and their range, which is a 94% interval for it."],
        ),
    ]
