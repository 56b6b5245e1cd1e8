"""Makes the figures of docs/pick.md.

    python tools/pick_figures.py [simulated] [checkpoints] [walkers] [--jobs N]

`simulated` draws scores and takes seconds. The other two are real races, which resume in
runs/pick-figures/; delete that folder to measure their time. Exits with 1 if the truly best is
dropped in more than 5% of any kind of simulated race.
"""

import argparse
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

from surefoot.bench import pick
from surefoot.bench.campaign.statistics import ALPHA
from surefoot.bench.pick.elimination import Elimination
from surefoot.bench.pick.rounds import default_tolerance
from surefoot.policies.catalogue import from_catalogue

FOLDER = Path("runs/pick-figures")
RACES, SEEDS = 1000, 100
CHECKPOINTS, MOST_NOISE = 40, 0.15
WALKERS = (
    *("asap", "falcon", "gr00t_wbc", "holosoma", "holosoma_ppo", "homie", "openwbt", "playground"),
    *("rl_gym", "rl_lab", "rl_mjlab", "robomimic"),
)

Draw = Callable[[np.random.Generator], np.ndarray]
"""Draws scores, by seed and then by policy. The first policy is the best, or as good as any."""


def _around(means: np.ndarray) -> Draw:
    """Seeds are hard or easy for all, and each run has noise of its own, as in the quick suite."""
    return lambda rng: (
        means + rng.normal(0, 0.08, (SEEDS, 1)) + rng.normal(0, 0.1, (SEEDS, len(means)))
    ).clip(0, 1)


def _rare_collapses(rng: np.random.Generator) -> np.ndarray:
    """The others win nine seeds in ten, and are worse only because they collapse on the tenth."""
    return np.c_[np.full(SEEDS, 0.73), np.where(rng.random((SEEDS, 9)) < 0.1, 0, 0.8)]


DRAWS: dict[str, Draw] = {
    "40 graded from 0.7 to 0.1": _around(np.linspace(0.7, 0.1, 40)),
    "40 that level off at 0.55": _around(0.55 - 0.3 * np.linspace(0, 1, 40) ** 3),
    "40 equal": _around(np.full(40, 0.6)),
    "2, 0.05 apart": _around(np.array([0.65, 0.6])),
    "2, 0.1 apart": _around(np.array([0.7, 0.6])),
    "2 that pass 80% and 50%": lambda rng: 1.0 * (rng.random((SEEDS, 2)) < (0.8, 0.5)),
    "10 equal, pass or fail": lambda rng: 1.0 * (rng.random((SEEDS, 10)) < 0.5),
    "10, of which 9 rarely collapse": _rare_collapses,
}


def simulate(draw: Draw) -> list[float]:
    """Returns the means of: the best is dropped, it is alone, the score lost, the runs made."""
    rng, rows = np.random.default_rng(0), []
    means = np.mean([draw(rng) for _ in range(RACES)], axis=(0, 1))
    for _ in range(RACES):
        scores = draw(rng)
        order = rng.permutation(scores.shape[1])  # So that ties do not favour the best.
        best = int(np.argmin(order))
        race = Elimination(len(order), SEEDS, default_tolerance(len(order)))
        while race.cases < SEEDS and len(race.remaining) > 1:
            race.add(scores[race.cases, order])
        stopped_after = race.dropped_after + race.tied_after
        share = np.where(stopped_after, stopped_after, race.cases).mean() / SEEDS
        lost = max(means[0] - means[order[race.remaining[0]]], 0)
        rows.append((race.dropped_after[best] > 0, [*race.finalists] == [best], lost, share))
    return np.mean(rows, axis=0).tolist()


def write_checkpoints(folder: Path) -> None:
    """Writes copies of `holosoma` whose weights are noisier the earlier their step.

    The noise on each weight matrix goes evenly from MOST_NOISE of its deviation down to none.
    """
    source = from_catalogue("holosoma")
    folder.mkdir(parents=True, exist_ok=True)
    for number, noise in enumerate(np.linspace(MOST_NOISE, 0, CHECKPOINTS).tolist(), 1):
        model, rng = (
            onnx.load(source.folder() / str(source.file.network)),
            np.random.default_rng(number),
        )
        for tensor in model.graph.initializer:
            if (weights := numpy_helper.to_array(tensor)).ndim == 2 and min(weights.shape) > 1:
                noisy = weights + noise * weights.std() * rng.standard_normal(weights.shape)
                tensor.CopyFrom(numpy_helper.from_array(noisy.astype(weights.dtype), tensor.name))
        onnx.save(model, folder / f"model_{500 * number}.onnx")


def race(name: str, *policies: str | Path, jobs: int) -> None:
    """Runs one real race with every default, and prints what it took."""
    began_s, began_cpu_s = time.monotonic(), sum(os.times()[:4])
    found = pick(*policies, out=FOLDER / name, jobs=jobs)
    made, possible = found["runs_made"], found["runs_possible"]
    raced = len(found["verdicts"])
    print(
        f"{name}: {made} of {possible} runs ({made / possible:.1%}); {raced} raced, and made "
        f"{made / (raced * found['cases_possible']):.1%} of their runs; "
        f"{time.monotonic() - began_s:.0f} s, {sum(os.times()[:4]) - began_cpu_s:.0f} s of CPU\n"
        f"  {found['sentence']}",
        flush=True,
    )


def main() -> int:
    """Makes the figures that are asked for, or else all of them."""
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", default=["simulated", "checkpoints", "walkers"])
    parser.add_argument("--jobs", type=int, default=2)
    arguments, worst = parser.parse_args(), 0.0
    if "simulated" in arguments.parts:
        print(f"{'':32}best dropped  best alone  score lost  runs made")
        for name, draw in DRAWS.items():
            dropped, alone, lost, share = simulate(draw)
            print(f"{name:32}{dropped:12.1%}{alone:12.1%}{lost:12.3f}{share:11.1%}", flush=True)
            worst = max(worst, dropped)
    if "checkpoints" in arguments.parts:
        write_checkpoints(FOLDER / "run")
        race("checkpoints", FOLDER / "run", jobs=arguments.jobs)
    if "walkers" in arguments.parts:
        race("walkers", *WALKERS, jobs=arguments.jobs)
    return int(worst > ALPHA)


if __name__ == "__main__":
    sys.exit(main())
