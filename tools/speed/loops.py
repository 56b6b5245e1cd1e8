"""The episode loop on one core, against its own physics and against other loops."""

import copy
import json
import statistics
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from typing import Any

import mujoco
import numpy as np
import onnxruntime
import psutil
import yaml
from measuring import report, timing

from surefoot.bench.campaign.campaign import Campaign
from surefoot.bench.campaign.planning import plan
from surefoot.bench.campaign.request import Request
from surefoot.bench.campaign.runner import simulate
from surefoot.bench.campaign.suite import Case, FinishedRun
from surefoot.files import assets
from surefoot.files.documents import read_yaml
from surefoot.policies.policy import load_policy
from surefoot.recordings.storage import recording_bytes
from surefoot.sim.episode import Episode
from surefoot.sim.tasks.tour import CRANE_S

ROOT = Path(__file__).parents[2]
PEER = "gaitkeeper==0.5.4"
PEER_BACKENDS = ("native_implicit", "explicit_zoh", "python_pd")
RL_LAB_DEPLOY = assets.Download(
    urls=[
        "https://raw.githubusercontent.com/unitreerobotics/unitree_rl_lab/"
        "e72a072c4db68b79a816b3b89bf3b6a0525d113e/deploy/robots/g1/config/policy/velocity/v0/params/"
    ],
    files={"deploy.yaml": "1d46c440c2ab141b9a9b99e2c002f65454590b21117a36c7b633ba4a361ea899"},
)
# It is timed from inside, so that it does not pay for its imports.
PEER_SCRIPT = """import sys, time, mujoco, onnxruntime, gaitkeeper.cli, gaitkeeper.tour
began = time.perf_counter()
gaitkeeper.cli.main(sys.argv[1:])
print(time.perf_counter() - began)"""


def _spent(campaign: Campaign, cases: list[Case]) -> Counter[str]:
    """Seconds by part, for what a worker does with each run. Every recording is packed."""
    label, spent = campaign.policies[0].label, Counter[str]()
    with (
        timing(mujoco, "mj_step") as stepping,
        timing(onnxruntime.InferenceSession, "run") as inferring,
    ):
        for case in cases:
            began = time.perf_counter()
            recorder = simulate(campaign, Path(), (label, case), load_policy)
            size = len(recording_bytes(recording := recorder.recording))
            simulated = time.perf_counter()
            campaign.suite.score(FinishedRun(label, case, recorder, 0))
            spent.update(running=simulated - began, scoring=time.perf_counter() - simulated)
            spent.update(simulated=recording.end_s, ticks=len(recording.ticks), bytes=size)
    spent.update(all=spent["running"] + spent["scoring"], physics=stepping[0], network=inferring[0])
    return spent


def tour(scratch: Path) -> None:
    spent = _spent(*plan("tour", ["holosoma"], Request(seeds="0-4"), print))
    outside_us = 1e6 * (spent["all"] - spent["physics"] - spent["network"]) / spent["ticks"]
    report("tour, one core", spent["simulated"] / spent["all"], "× real time", "≥ 30")
    report("tour, outside mj_step and the network", outside_us, "µs a tick", "≤ 150")
    report("tour, share of mj_step", 100 * spent["physics"] / spent["all"], "%")
    report("tour, memory of one process", psutil.Process().memory_info().rss / 1e6, "MB", "< 500")
    report("tour, a 125 s recording", 125e-6 * spent["bytes"] / spent["simulated"], "MB", "< 4")


def scenarios(scratch: Path) -> None:
    spent = _spent(*plan("scenarios", ["holosoma"], Request(repeats=1), print))
    report("scenarios, against bare mj_step", spent["all"] / spent["physics"], "× the time")


def tracking(scratch: Path) -> None:
    for policy in ("wbc", "twist2"):
        spent = _spent(*plan("tracking", [policy], Request(published=True), print))
        speed, share = spent["simulated"] / spent["all"], spent["scoring"] / spent["running"]
        report(f"tracking with {policy}, one core", speed, "× real time", "≥ 30")
        report(f"tracking with {policy}, scoring", 100 * share, "% of simulating", "< 10")


def _with_motors(episode: Episode, path: Path) -> Any:
    """Surefoot's model as others want it: torque motors, and the gyro that the plain loop reads."""
    spec, ours = episode.robot.physical_spec(), episode.world.model
    spec.option.timestep = ours.opt.timestep
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    spec.worldbody.add_geom(name="floor", type=mujoco.mjtGeom.mjGEOM_PLANE, size=(0, 0, 1))
    for actuator in list(spec.actuators):
        spec.delete(actuator)
    for name, limit in zip(episode.robot.joint_names, episode.robot.torque_limit, strict=True):
        joint, source = spec.joint(name), ours.joint(name)
        joint.armature, joint.damping[0] = source.armature[0], source.damping[0]
        joint.frictionloss = source.frictionloss[0]
        joint.actfrclimited, joint.actfrcrange = True, (-limit, limit)
        spec.add_actuator(name=name, target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
    for geom in (geom for foot in episode.robot.feet for geom in spec.bodies[foot].geoms):
        geom.priority = max(geom.priority, 1)
    site = spec.bodies[episode.robot.base].add_site(name="gyro")
    spec.add_sensor(
        name="imu-pelvis-angular-velocity",
        type=mujoco.mjtSensor.mjSENS_GYRO,
        objtype=mujoco.mjtObj.mjOBJ_SITE,
        objname=site.name,
    )
    model = spec.compile()
    spec.meshdir = str(Path(spec.modelfiledir, spec.meshdir))
    path.write_text(spec.to_xml(), encoding="utf-8")
    return model


def _peer_speeds(campaign: Campaign, scene: Path, seeds: int) -> dict[str, float]:
    subprocess.run([sys.executable, "-m", "venv", venv := scene.with_name("peer")], check=True)
    same = [f"{module.__name__}=={module.__version__}" for module in (mujoco, onnxruntime)]
    subprocess.run([venv / "bin/pip", "install", PEER, *same], capture_output=True, check=True)
    network = campaign.policies[0].folder() / "policy.onnx"
    wiring = read_yaml(assets.fetch([RL_LAB_DEPLOY]) / "deploy.yaml")
    wiring["actions"]["JointPositionAction"]["joint_ids"] = None  # It cannot read a Python slice.
    (deploy := venv / "deploy.yaml").write_text(yaml.safe_dump(wiring, sort_keys=False))
    options = f"tour --seeds={seeds} --workers=1 --punches=benchmark --start=crane --fall=benchmark"
    options += " --arms=hold"
    paths = [
        "--deploy",
        deploy,
        "--policy",
        network,
        "--mjcf",
        scene,
        "--json",
        out := venv / "out",
    ]
    speeds = {}
    for backend in PEER_BACKENDS:
        command = [venv / "bin/python", "-c", PEER_SCRIPT, *options.split(), f"--backend={backend}"]
        printed = subprocess.run([*command, *paths], capture_output=True, text=True, check=True)
        simulated_s = seeds * (CRANE_S + json.loads(out.read_bytes())["mean_survival_s"])
        speeds[backend] = simulated_s / float(printed.stdout.split()[-1])
    return speeds


def peers(scratch: Path) -> None:
    sys.path.append(str(ROOT / "tests"))
    from plain_tour import plain_tour

    # rl_lab's gains chatter in an outside PD loop at 2 ms, so it runs as published, at 1 ms.
    for label, published in (("holosoma", False), ("rl_lab", True)):
        campaign, cases = plan("tour", [label], Request(seeds="0-3", published=published), print)
        episode = Episode(campaign.setup(label, cases[0]), load_policy)
        model, spent = _with_motors(episode, scene := scratch / "scene.xml"), Counter[str]()
        for case in cases:  # In turns, since a machine's speed drifts.
            spent += _spent(campaign, [case])
            episode.policy.reset()
            began = time.perf_counter()
            simulated_s, _ = plain_tour(episode.robot, episode.policy, case.seed, model=model)
            spent.update(plain=time.perf_counter() - began, plain_simulated=simulated_s)
        ours, plain = spent["simulated"] / spent["all"], spent["plain_simulated"] / spent["plain"]
        report(f"{label}, bare mj_step", spent["simulated"] / spent["physics"], "× real time")
        report(f"{label}, Surefoot", ours, "× real time")
        report(f"{label}, the plain loop", plain, "× real time")
        report(f"{label}, Surefoot against the plain loop", ours / plain, "×", "≥ 1.2")
    for backend, speed in (speeds := _peer_speeds(campaign, scene, len(cases))).items():
        report(f"rl_lab, gaitkeeper's {backend}", speed, "× real time")
    report("rl_lab, Surefoot against its fastest", ours / max(speeds.values()), "×", "≥ 2")


def options(scratch: Path) -> None:
    """What MuJoCo's options would gain on states from a real tour, and whether bits change."""
    campaign, (case,) = plan("tour", ["holosoma"], Request(seeds="1"), print)
    episode, states = Episode(campaign.setup("holosoma", case), load_policy), []
    for tick in range(2000):
        episode.tick()
        states += [copy.copy(episode.world.data)] * (tick % 50 == 49)
    ours, off = episode.world.model, mujoco.mjtDisableBit
    changes = {
        "as it is": ("tolerance", ours.opt.tolerance),
        "no islands": ("disableflags", ours.opt.disableflags | off.mjDSBL_ISLAND),
        "no midphase": ("disableflags", ours.opt.disableflags | off.mjDSBL_MIDPHASE),
        "a sparse Jacobian": ("jacobian", mujoco.mjtJacobian.mjJAC_SPARSE),
        "the CG solver": ("solver", mujoco.mjtSolver.mjSOL_CG),
        "a tolerance of 1e-6": ("tolerance", 1e-6),
    }
    models, data = {name: copy.copy(ours) for name in changes}, mujoco.MjData(ours)
    for name, change in changes.items():
        setattr(models[name].opt, *change)
    # More than leaving out the pairs that can never touch could gain.
    bound = models["no self-collisions at all"] = copy.copy(ours)
    bound.geom_conaffinity[bound.geom_bodyid > 0] = bound.body_conaffinity[1:] = 0
    best_s, ends = {name: np.full(len(states), np.inf) for name in models}, {}
    for _ in range(20):
        for i, state in enumerate(states):
            for name, model in models.items():
                mujoco.mj_copyData(data, model, state)
                began = time.perf_counter()
                mujoco.mj_step(model, data, 10)
                best_s[name][i] = min(best_s[name][i], time.perf_counter() - began)
                ends[name, i] = data.qvel.tobytes()
    for name in models:
        same = all(ends[name, i] == ends["as it is", i] for i in range(len(states)))
        step_us = 1e5 * statistics.fmean(best_s[name])
        report(f"mj_step, {name}", step_us, "µs", "the same bits" if same else "other bits")
