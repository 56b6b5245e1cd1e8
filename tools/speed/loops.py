"""The episode loop on one core, against its own physics and against a bare script."""

import json
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from typing import Any

import psutil
from measuring import report, timing_steps

from surefoot.bench.campaign.planning import plan, suite_options
from surefoot.bench.campaign.simulation import RunMaker
from surefoot.files import assets
from surefoot.policies.catalogue import from_catalogue
from surefoot.policies.policy import LoadedPolicy, load_policy
from surefoot.recordings.measures import measure
from surefoot.recordings.recorder import Recorder
from surefoot.sim.conditions import Conditions
from surefoot.sim.episode import Episode, Setup
from surefoot.sim.events import Drive
from surefoot.sim.random_numbers import Mt19937
from surefoot.sim.robots import find_robot, load_robot
from surefoot.sim.tasks.tour import LEGS, draw_punches, draw_targets

BARE_SEEDS = 4


def _spent(suite: str, policy: str, **options: Any) -> Counter[str]:
    """Seconds in all, in `mj_step` and simulated, for all that a worker does with each run."""
    campaign, cases = plan(suite, [policy], suite_options(suite, options), print)
    make, spent = RunMaker(campaign, Path(), finds_causes=False), Counter[str]()
    make((policy, cases[0]))  # Loading is not what is measured here.
    with timing_steps() as stepping:
        for case in cases:
            began = time.perf_counter()
            result = make((policy, case))
            spent.update(all=time.perf_counter() - began, bytes=len(result.recording))
            spent.update(recorded=result.run.survival_s * bool(result.recording))
    spent.update(physics=stepping.spent_s, simulated=stepping.steps * campaign.physics.step_s)
    return spent


def tour(scratch: Path) -> None:
    spent = _spent("tour", "holosoma", seeds="0-4")
    report("tour, one core", spent["simulated"] / spent["all"], "× real time")
    report("tour, memory of one process", psutil.Process().memory_info().rss / 1e6, "MB")
    report("tour, a 125 s recording", 125e-6 * spent["bytes"] / spent["recorded"], "MB")
    spent = _spent("tour", "holosoma", seeds="0-3", published=True)
    report("published tour, one core", spent["simulated"] / spent["all"], "× real time")
    report("published tour, outside mj_step", 100 - 100 * spent["physics"] / spent["all"], "%")


def scenarios(scratch: Path) -> None:
    spent = _spent("scenarios", "holosoma", repeats=1)
    report("scenarios, one core", spent["simulated"] / spent["all"], "× real time")


def tracking(scratch: Path) -> None:
    for policy in ("wbc", "twist2"):
        spent = _spent("tracking", policy, published=True)
        report(
            f"tracking with {policy}, one core", spent["simulated"] / spent["all"], "× real time"
        )


def _write_bare_inputs(path: Path) -> None:
    robot, source = load_robot(find_robot("g1_unitree")), from_catalogue("holosoma")
    wiring = LoadedPolicy(source, robot).wiring
    per_joint = {"stance": robot.stance, "armature": robot.armature, "pose": wiring.default_pose}
    per_joint |= {"kp": wiring.kp, "kd": wiring.kd}
    seeds = [
        {
            "targets": draw_targets(Mt19937(seed), LEGS, radius_m=1),
            "punches": [push.model_dump() for push in draw_punches(seed, robot.file.punch_reach_m)],
        }
        for seed in range(BARE_SEEDS)
    ]
    inputs = {
        "mjcf": str(assets.fetch(robot.file.downloads, optional=True) / robot.file.model_file),
        "onnx": str(source.folder() / source.file.network),
        "seeds": seeds,
    }
    path.write_text(json.dumps(inputs | {key: v.tolist() for key, v in per_joint.items()}))


def bare_script(scratch: Path) -> None:
    """Loop against loop, without start-up, in simulated seconds, since falls differ by chance.

    The two run at once, each on one core, since a machine's speed drifts by more than they differ.
    """
    _write_bare_inputs(inputs := scratch / "bare.json")
    script = [sys.executable, Path(__file__).with_name("bare_tour.py"), inputs]
    for _ in range(3):
        with subprocess.Popen(script, stdout=subprocess.PIPE) as process:
            spent = _spent("tour", "holosoma", seeds=f"0-{BARE_SEEDS - 1}", published=True)
            bare = float(process.communicate()[0])
        report("the bare script", bare, "× real time")
        report(
            "a published tour, against it", spent["simulated"] / spent["all"] / bare, "× its speed"
        )


def imperfect_robot(scratch: Path) -> None:
    """What the measures add to a minute's walk, and what imperfections add to a measured one."""
    everything = Conditions(motors="real", noise=1, sensor_delay_ms=10, randomize=1)
    variants = {"plain": Conditions(), "measures": Conditions(), "imperfect": everything}
    variants["real motors"] = Conditions(motors="real")
    policy, recorders, spent = from_catalogue("holosoma").as_data(), {}, Counter[str]()
    for name, conditions in variants.items():
        setup = Setup(robot=find_robot("g1"), policy=policy, conditions=conditions)
        recorders[name] = Recorder(Episode(setup, load_policy))
        recorders[name].send(Drive(velocity=(0.5, 0, 0)))
        if name != "plain":
            recorders[name].episode.world.log_load()
    for second in range(1, 61):  # In turns.
        for name, recorder in recorders.items():
            began = time.perf_counter()
            recorder.run(second)
            if name != "plain" and second == 60:
                measure(recorder)
            spent[name] += time.perf_counter() - began
    for name, base in ("measures", "plain"), ("real motors", "measures"), ("imperfect", "measures"):
        report(f"a walk, the cost of {name}", 100 * (spent[name] / spent[base] - 1), "%")
