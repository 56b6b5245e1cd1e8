"""The strongest push, lowest friction, highest step and longest delay that a policy survives.

Each margin is found on five seeds. The worst is the one that a preflight reports. The median is the
level survived half the time, and the range of five such draws is a 94% interval for it.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from ..files.documents import Schema
from ..files.pool import WorkerOptions
from ..files.versions import versions
from ..recordings.programs import require_rewind
from ..sim.robots import load_robot
from .assumptions import Assumption, assumptions_of
from .jobs import Job, ProgressBar, TrialOptions, open_workers
from .margins import DIRECTIONS_DEG, GAITS, Probe, levels_of, margins_by_seed, walks
from .routine import Subject

KEYS = ("step_m", "friction", "delay_ms")
PROBES = [*map(Probe, KEYS), *(Probe("push_n", a, gait) for gait in GAITS for a in DIRECTIONS_DEG)]
"""The slowest come first."""


class LimitsOptions(TrialOptions):
    """The flags of `surefoot limits`."""

    out: Path | None = None
    """A folder for limits.json and envelope.svg. Default: a new one, runs/limits."""


class Spread(Schema):
    """One margin over the seeds. None means that not even the easiest level was survived."""

    median: float | None = None
    worst: float | None = None
    best: float | None = None
    end_of_range: bool = False
    """Whether the median is the hardest level that is tried."""


class PushSpread(Spread):
    """The margin of pushes in one direction."""

    direction_deg: int


class PolicyLimits(Schema):
    """The margins of one policy."""

    policy: str
    walks: bool
    """If it does not, it has only the margins of standing."""
    push_n: dict[str, list[PushSpread]]
    """By gait."""
    friction: Spread
    step_m: Spread
    delay_ms: Spread


class Limits(Schema):
    """The content of `limits.json`."""

    format: Literal[1] = 1
    robot: str
    versions: dict[str, str]
    policies: list[PolicyLimits]
    assumptions: list[Assumption] = []


def measure_spread(subject: Subject, probe: Probe) -> tuple[Probe, Spread]:
    """Finds one margin on every seed."""
    found = [margin.passed for margin, _ in margins_by_seed(subject, probe)]
    median, hardest = found[len(found) // 2], levels_of(probe.key, load_robot(subject.robot))[-1]
    spread = Spread(median=median, worst=found[0], best=found[-1], end_of_range=median == hardest)
    return probe, spread


def _policy_limits(label: str, does_walk: bool, spreads: dict[Probe, Spread]) -> PolicyLimits:
    def push(gait: str, direction_deg: int) -> PushSpread:
        spread = spreads.get(Probe("push_n", direction_deg, gait), Spread())
        return PushSpread(direction_deg=direction_deg, **spread.model_dump())

    return PolicyLimits(
        policy=label,
        walks=does_walk,
        push_n={gait: [push(gait, angle) for angle in DIRECTIONS_DEG] for gait in GAITS},
        **{key: spreads.get(Probe(key), Spread()) for key in KEYS},
    )


def measure_limits(
    subjects: Sequence[Subject], workers: WorkerOptions, progress: ProgressBar
) -> Limits:
    """Measures every margin of some walkers on one robot."""
    for subject in subjects:
        require_rewind(subject.policy.as_data(), "limits")
    spreads: dict[str, dict[Probe, Spread]] = {subject.policy.label: {} for subject in subjects}
    with open_workers(subjects, workers) as pool:
        do_walk = dict(pool.map(Job(walks, subject) for subject in subjects))
        jobs = [
            Job(measure_spread, subject, (probe,))
            for probe in PROBES
            for subject in subjects
            if do_walk[subject.policy.label] or probe.gait == "standing"
        ]
        for label, (probe, spread) in progress(pool.map(jobs), len(jobs)):
            spreads[label][probe] = spread
    policies = [_policy_limits(label, do_walk[label], spreads[label]) for label in spreads]
    robot = load_robot(subjects[0].robot)
    assumptions = assumptions_of(robot, [subject.policy for subject in subjects])
    return Limits(robot=robot.name, versions=versions(), policies=policies, assumptions=assumptions)
