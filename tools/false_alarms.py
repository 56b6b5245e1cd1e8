"""Measures how often `compare --fail-if-worse` fails two equal policies, and catches a bad one.

Survival times are drawn, not simulated, and go through the gate's own tests. Exits with 1 if any
false-alarm rate is above 5%.
"""

import sys
from collections.abc import Callable

import numpy as np

from surefoot.bench.campaign.runs import Case
from surefoot.bench.reports.pairs import Entrant, add_verdicts, paired_tests
from surefoot.bench.suites.tours.suite import TourSuite
from surefoot.recordings.measures import MEASURES

FULL_S = 125.0
SEEDS = (3, 5, 10, 50)
Draw = Callable[[np.random.Generator, int], np.ndarray]
"""Draws the survival times of two policies on some seeds, as two rows."""

EQUAL: dict[str, Draw] = {
    "late falls": lambda rng, n: rng.normal(105, 20, (2, n)),
    "hard and easy seeds": lambda rng, n: rng.normal(100, 20, n) + rng.normal(0, 10, (2, n)),
    "early falls": lambda rng, n: 5 + rng.exponential(20, (2, n)),
    "all or nothing": lambda rng, n: np.where(
        rng.random((2, n)) < 0.5, FULL_S, rng.normal(8, 0.5, (2, n))
    ),
}


def far_worse(rng: np.random.Generator, seeds: int) -> np.ndarray:
    """Draws a policy that lasts about 105 s, and a later one that lasts about 20 s."""
    return rng.normal([[105], [20]], [[20], [8]], (2, seeds))


def failure_rate(draw: Draw, seeds: int, policies: int, gates: int) -> float:
    """Returns the share of gates that fail, each with some pairs of an old and a new policy."""
    rng, suite, failures = np.random.default_rng(seeds), TourSuite(), 0
    rows = {Case("tour", seed): seed for seed in range(seeds)}
    unmeasured = np.full((seeds, len(MEASURES)), np.nan)
    for _ in range(gates):
        pairs = []
        for _ in range(policies):
            old, new = (
                Entrant(name, rows, times_s == FULL_S, times_s, unmeasured)
                for name, times_s in zip("ab", draw(rng, seeds).clip(0, FULL_S), strict=True)
            )
            pairs.append(paired_tests(suite, old, new))
        add_verdicts(pairs, policies)
        failures += any(pair["first_is_better_somehow"] for pair in pairs)
    return failures / gates


def main(gates: int = 1000) -> int:
    """Prints a row for each kind of run and number of policies, with a column for each of SEEDS."""
    print(f"{'seeds':34}", *(f"{seeds:6}" for seeds in SEEDS))
    worst = 0.0
    for name, draw in {**EQUAL, "a far worse policy": far_worse}.items():
        for policies in (1, 5) if name in EQUAL else (1,):
            rates = [failure_rate(draw, seeds, policies, gates) for seeds in SEEDS]
            print(f"{f'{name}, {policies} in the gate':34}", *(f"{rate:6.1%}" for rate in rates))
            worst = max(worst, *rates) if name in EQUAL else worst
    return int(worst > 0.05)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
