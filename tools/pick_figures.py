"""Makes the figures for pick in docs/validation.md.

    python tools/pick_figures.py [simulated] [checkpoints] [walkers] [FOLDER...] [--jobs N]

`simulated` draws scores. The others are real races, of which a FOLDER is a training run, or the
result folder of a race that has been run. They resume in runs/pick-figures/; delete that folder to
measure their time. Each real race then lends its noise to simulated ones. Exits with 1 if the
truly best is dropped in more than 5% of any kind of simulated race.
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
from surefoot.bench.campaign.results import ResultFolder, Results
from surefoot.bench.campaign.statistics import ALPHA
from surefoot.bench.pick.elimination import DEFAULT_TOLERANCE, SHORT_LIST, Elimination
from surefoot.bench.pick.gaps import Finalist, in_order_of_choice
from surefoot.bench.pick.outcome import Outcome
from surefoot.bench.pick.rounds import cases_per_round
from surefoot.files.documents import read_json_as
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


def _around(means: np.ndarray, of_seeds: np.ndarray, of_runs: np.ndarray) -> Draw:
    """Seeds are hard or easy for all, and each run has noise of its own. Both are resampled."""
    return lambda rng: (
        means + rng.choice(of_seeds, (SEEDS, 1)) + rng.choice(of_runs, (SEEDS, len(means)))
    ).clip(0, 1)


def draws_like(folder: Path) -> dict[str, Draw]:
    """Returns races with the noise of a real one's finalists, rare falls and all."""
    outcome, results = read_json_as(Outcome, folder / "pick.json"), Results(folder).as_decided()
    if len(outcome.short_list) < 2:
        return {}
    merit = results.campaign.scoring.merit
    scores = np.array([[*map(merit, results.runs_of(e.policy))] for e in outcome.short_list])
    level, count = scores.mean(), len(scores)
    centred = scores - scores.mean(axis=1, keepdims=True)
    of_runs = (centred - centred.mean(axis=0)).ravel() * np.sqrt(count / (count - 1))
    print(f"  its finalists score {level:.2f}, and a run's own noise is {of_runs.std():.3f}")
    noise = centred.mean(axis=0), of_runs
    return {
        "20, one better by 0.05": _around(level + np.r_[0.05, np.zeros(19)], *noise),
        "40 that level off": _around(level - 0.3 * np.linspace(0, 1, 40) ** 3, *noise),
        "40 equal": _around(np.full(40, level), *noise),
    }


def _rare_collapses(rng: np.random.Generator) -> np.ndarray:
    """The others win nine seeds in ten, and are worse only because they collapse on the tenth."""
    return np.c_[np.full(SEEDS, 0.73), np.where(rng.random((SEEDS, 9)) < 0.1, 0, 0.8)]


DRAWS: dict[str, Draw] = {
    "2 that pass 80% and 50%": lambda rng: 1.0 * (rng.random((SEEDS, 2)) < (0.8, 0.5)),
    "10 equal, pass or fail": lambda rng: 1.0 * (rng.random((SEEDS, 10)) < 0.5),
    "10, of which 9 rarely collapse": _rare_collapses,
}


def simulate(draw: Draw, tolerance: float) -> list[float]:
    """Returns how often the best is taken, listed and dropped, the score lost and the runs made.

    The best is made the least gentle, so that it loses every tie.
    """
    rng, rows = np.random.default_rng(0), []
    means = np.mean([draw(rng) for _ in range(RACES)], axis=(0, 1))
    for _ in range(RACES):
        scores = draw(rng)
        order = rng.permutation(scores.shape[1])  # So that equal scores do not favour the best.
        best, race = int(np.argmin(order)), Elimination(len(order), SEEDS, tolerance)
        while race.cases < SEEDS and len(race.remaining) > 1 and not race.is_settled:
            race.play(scores[race.cases :][: cases_per_round(len(race.remaining)), order])
        finalists = [Finalist(str(i), race.scores_of(i), i != best, None) for i in race.remaining]
        taken = int(in_order_of_choice(finalists)[0][0].label)
        share = np.mean([len(race.scores_of(i)) for i in range(len(order))]) / SEEDS
        fates = taken == best, best in race.remaining[:SHORT_LIST], race.dropped_after[best] > 0
        rows.append((*fates, max(means[0] - means[order[taken]], 0), share))
    return np.mean(rows, axis=0).tolist()


def print_simulated(draws: dict[str, Draw], tolerance: float) -> float:
    """Prints a row for each kind of race, and returns the most that one dropped the best."""
    worst = 0.0
    print(f"{'the best is':32}  taken  listed  dropped  score lost  runs made")
    for name, draw in draws.items():
        taken, listed, dropped, lost, share = simulate(draw, tolerance)
        row = f"{name:32}{taken:7.1%}{listed:8.1%}{dropped:9.1%}{lost:12.3f}{share:11.1%}"
        print(row, flush=True)
        worst = max(worst, dropped)
    return worst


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


def race(name: str, *policies: str | Path, jobs: int) -> Path:
    """Runs one real race with every default, prints what it took, and returns its folder."""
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
    return FOLDER / name


def main() -> int:
    """Makes the figures that are asked for, or else all of them."""
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", default=["simulated", "checkpoints", "walkers"])
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--tolerance", type=float, default=DEFAULT_TOLERANCE)
    arguments, worst = parser.parse_args(), 0.0
    for part in arguments.parts:
        if part == "simulated":
            draws = DRAWS
        elif part == "checkpoints":
            write_checkpoints(FOLDER / "run")
            draws = draws_like(race(part, FOLDER / "run", jobs=arguments.jobs))
        elif part == "walkers":
            draws = draws_like(race(part, *WALKERS, jobs=arguments.jobs))
        elif ResultFolder(folder := Path(part)).race.exists():
            draws = draws_like(folder)
        else:
            draws = draws_like(race(folder.resolve().name, folder, jobs=arguments.jobs))
        worst = max(worst, print_simulated(draws, arguments.tolerance))
    return int(worst > ALPHA)


if __name__ == "__main__":
    sys.exit(main())
