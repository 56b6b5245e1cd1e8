"""Makes policies/builtin/small.onnx, from tasks of its own: `make pretrain`.

They use the benchmark's operations, but none of its objects, places or prompts.
"""

import math
import os
import statistics
import sys
from itertools import islice
from pathlib import Path
from typing import Any

os.environ["MUJOCO_GL"] = "disable"

import numpy as np

from surefoot.files.pool import WorkerOptions, map_unordered
from surefoot.manipulation.demos.demo import DEFAULT_TREMOR, demonstrate
from surefoot.manipulation.learning.examples import Examples, concatenate_examples, examples_of
from surefoot.manipulation.scenes import TaskScene
from surefoot.sim.robots import find_robot

TASKS, DEMOS_PER_TASK = 60, 24
STEPS, LEARNING_RATE = 30_000, 2e-3

COLOURS = {
    "red": (0.8, 0.15, 0.15),
    "orange": (0.88, 0.45, 0.1),
    "yellow": (0.88, 0.82, 0.2),
    "green": (0.2, 0.65, 0.25),
    "teal": (0.15, 0.65, 0.7),
    "blue": (0.2, 0.35, 0.85),
    "purple": (0.5, 0.2, 0.65),
    "pink": (0.88, 0.5, 0.65),
    "white": (0.88, 0.88, 0.88),
    "black": (0.17, 0.17, 0.2),
}
SMALL = {
    "cube": ("box", (0.038, 0.038, 0.038)),
    "brick": ("box", (0.08, 0.04, 0.028)),
    "drum": ("cylinder", (0.046, 0.046, 0.036)),
    "post": ("cylinder", (0.034, 0.034, 0.06)),
    "pebble": ("ellipsoid", (0.06, 0.04, 0.032)),
}
LARGE = {
    "pad": ("cylinder", (0.11, 0.11, 0.006)),
    "plinth": ("box", (0.1, 0.1, 0.035)),
    "tub": ("cylinder", (0.14, 0.14, 0.035)),
    "crate": ("box", (0.13, 0.13, 0.03)),
}
SIDES = {"left of": (0, 0.12), "right of": (0, -0.12), "behind": (-0.1, 0), "before": (0.1, 0)}
OPERATIONS = ("onto", "beside", "turn", "onto", "beside", "lift", "onto", "beside", "turn", "hover")


def _object(kind: str, colour: str, at_m: Any, **more: Any) -> dict[str, Any]:
    shape, size_m = (SMALL | LARGE)[kind]
    part = {"shape": shape, "size_m": size_m, "rgb": COLOURS[colour]}
    heavy = {"mass_kg": 0.4, "hollow": kind in ("tub", "crate")} if kind in LARGE else {}
    return {"parts": [part], "at_m": at_m, **heavy, **more}


def _near(name: str, offset_m: Any, z_range: Any) -> dict[str, Any]:
    x_range, y_range = ((along - 0.04, along + 0.04) for along in offset_m)
    ranges = {"xRange": x_range, "yRange": y_range, "zRange": z_range}
    return {"type": "RelativePositionBoundsChecker", "objName": name, "refName": "other", **ranges}


def task(number: int) -> TaskScene:
    """Returns the pretraining task with this number."""
    draw, operation = np.random.default_rng(number), OPERATIONS[number % len(OPERATIONS)]
    ours, theirs = draw.choice(list(COLOURS), 2, replace=False).tolist()
    kind = str(draw.choice(["brick", "cube"] if operation == "turn" else list(SMALL)))
    other = str(draw.choice(list(LARGE if operation == "onto" else SMALL)))
    while math.dist(*(places := draw.uniform((0.4, -0.22), (0.55, 0.22), (2, 2)).tolist())) < 0.24:
        pass
    it, that = f"the {ours} {kind}", f"the {theirs} {other}"
    move: dict[str, Any] = {"take": "it", "to": "other"}
    checkers: list[dict[str, Any]] = [{"type": "GripperOpenChecker"}]
    if operation == "onto":
        word = "in" if other in ("tub", "crate") else "on"
        move["above_m"] = 0.01 if word == "in" else 1.1 * LARGE[other][1][2]
        prompt = f"set {it} {word} {that}"
        checkers.append(_near("it", (0, 0), (-0.02, 0.07)))
    elif operation == "beside":
        side = str(draw.choice(list(SIDES)))
        prompt, move = f"set {it} {side} {that}", move | {"offset_m": SIDES[side], "lift_m": 0.1}
        checkers.append(_near("it", SIDES[side], (-0.03, 0.03)))
    elif operation == "turn":
        angle = int(draw.choice([-75, -45, 45, 75]))
        prompt = f"turn {it} {abs(angle)} degrees {'left' if angle > 0 else 'right'}"
        move = {"take": "it", "turn_deg": angle, "lift_m": 0.03}
        checkers += [{"type": "DirectedRotationChecker", "bodyName": "it", "targetAngleDeg": angle}]
    elif operation == "lift":
        prompt, move = f"lift {it}", {"take": "it", "above_m": 0.14, "keep_hold": True}
        checkers = [
            {"type": "SamplePositionDeltaChecker", "sampleBodyName": "it", "minDeltaZ": 0.1}
        ]
    else:
        prompt, move = f"hover over {that}", move | {"take": "grip", "above_m": 0.08}
        checkers.append(_near("grip", (0, 0), (0.05, 0.11)))
    objects = {
        "it": _object(kind, ours, places[0], yaw_deg=draw.uniform(-30, 30)),
        "other": _object(other, theirs, places[1]),
    }
    names = {"task_id": 900_000 + number, "name": f"pretraining_{number}", "operation": operation}
    checker = {"type": "CompositeChecker", "checkers": checkers}
    return TaskScene.model_validate(
        names | {"prompt": prompt, "objects": objects, "checker": checker, "expert": [move]}
    )


def examples_for(number: int) -> tuple[int, Examples]:
    """Returns a task's number, and the examples from the expert's demonstrations of it."""
    robots = [find_robot(name) for name in ("franka", "franka", "franka", "ur5e")]
    tries = (
        demonstrate(robots[seed % len(robots)], task(number), seed, DEFAULT_TREMOR)
        for seed in range(2 * DEMOS_PER_TASK)
    )
    return number, concatenate_examples(
        map(examples_of, islice(filter(None, tries), DEMOS_PER_TASK))
    )


def main(output: Path) -> None:
    """Trains the small policy, and writes it to `output`."""
    import pretrain  # This file, under a name by which the workers can import it.
    import torch

    from surefoot.manipulation.learning.network import SmallPolicy, save_onnx, train

    by_task = dict(map_unordered(pretrain.examples_for, range(TASKS), WorkerOptions()))
    examples = concatenate_examples(by_task.pop(number) for number in range(TASKS))
    print(f"{len(examples.images)} frames", flush=True)
    torch.manual_seed(0)
    torch.set_num_threads(1)  # So that the weights do not depend on the number of cores.
    losses = train(policy := SmallPolicy(), examples, STEPS, LEARNING_RATE)
    for step in range(1000, STEPS + 1, 1000):
        print(f"step {step}: error {statistics.fmean(islice(losses, 1000)):.4f}", flush=True)
    save_onnx(policy, output)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
