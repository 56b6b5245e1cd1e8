"""Surefoot against the code of mjlab and Isaac Lab, from the same states.

tools/conformance records the run folders in tests/conformance/ with the trainers' own tasks.
It also runs these tests on fresh ones, in the folder that SUREFOOT_TRACES names.
"""

import os
from pathlib import Path

import mujoco
import numpy as np
import pytest

from surefoot.policies.lookup import PolicyFinder
from surefoot.policies.motions import MotionOptions, read_motion
from surefoot.policies.policy import load_policy
from surefoot.sim.episode import Episode, Setup
from surefoot.sim.events import Drive
from surefoot.sim.model import Physics
from surefoot.sim.robots import find_robot, load_robot
from surefoot.sim.tasks.tracking import TrackingPlan

TRACES = Path(os.environ.get("SUREFOOT_TRACES") or Path(__file__).parent.parent / "conformance")
MJLAB_CASES = [
    "g1_flat",
    "g1_rough",
    "g1_history_clips_delays",
    "g1_tracking",
    "g1_tracking_history",
    "go1_flat",
    "go1_rough",
    "go1_relative_dc_motors",
    "go1_effort",
    "go1_velocity",
]
ISAAC_LAB_CASES = [
    "isaac_lab_rough",
    "isaac_lab_modifiers_history",
    "isaac_lab_smoothed_to_limits",
    "isaac_lab_mixed_actions",
]
WITHOUT_POSITION_TARGETS = ("go1_effort", "go1_velocity", "isaac_lab_mixed_actions")
STEP_S = 0.005


def episode_for(source):
    robot = find_robot(source.file.robot)
    setup = {"physics": Physics(step_s=STEP_S, steadies_gains=False)}
    if own := source.file.own_motion:
        motion = read_motion(source.folder() / own.file, load_robot(robot), MotionOptions())
        setup["task"] = TrackingPlan(motion=motion)
    setup = Setup(robot=robot, policy=source.as_data(), **setup)
    return Episode(setup, load_policy)


def heights_at_the_trainers_hits(hits_m):
    """A ground that is known only where the trainer's rays met it, in whatever order."""

    def heights_m(points_m):
        distances_m = np.linalg.norm(points_m[:, None] - hits_m[:, :2], axis=2)
        assert distances_m.min(axis=1).max() < 1e-4
        return hits_m[distances_m.argmin(axis=1), 2]

    return heights_m


def replay(episode, trace):
    """Runs the episode, with the robot put into the trainer's state before each physics step."""
    world, rows = episode.world, {"inputs": [], "outputs": [], "targets": [], "torque": []}

    def take_the_trainers_state():
        world.qpos[:], world.qvel[:] = trace["qpos"][world.step], trace["qvel"][world.step]
        mujoco.mj_forward(world.model, world.data)

    def advance(steps):
        for _ in range(steps):
            take_the_trainers_state()
            world.advance(1)
            rows["torque"].append(world.torque.copy())

    episode.task.advance = advance
    for tick in range(len(trace["inputs"])):
        take_the_trainers_state()
        if "command" in trace:
            episode.apply(Drive(velocity=trace["command"][tick].tolist()))
        if "scan_hits" in trace:
            world.ground.heights_m = heights_at_the_trainers_hits(trace["scan_hits"][tick])
        episode.tick()
        assert not episode.ending or episode.ending.outcome != "error", episode.ending
        inputs, outputs = episode.policy.network_values
        rows["inputs"].append(inputs[: trace["inputs"].shape[1]])
        rows["outputs"].append(outputs)
        rows["targets"].append(episode.command.angle_rad.copy())
    return {name: np.array(values) for name, values in rows.items()}


@pytest.mark.parametrize("case", MJLAB_CASES + ISAAC_LAB_CASES)
def test_a_run_is_wired_as_its_trainer_wired_it(case):
    trace = dict(np.load(TRACES / case / "trace.npz"))
    network = "model_0.pt" if case in MJLAB_CASES else "exported/policy.pt"
    (source,) = PolicyFinder().find(str(TRACES / case / network))
    assert not source.not_applied
    episode = episode_for(source)
    assert episode.robot.joint_names == trace["joint_names"].tolist()
    ours, model = replay(episode, trace), episode.world.model

    compared = ["inputs", "outputs"]
    if case not in WITHOUT_POSITION_TARGETS:
        compared.append("targets")
    for name in compared:
        print(f"{case}: {name} differ by at most {abs(ours[name] - trace[name]).max():.1e}")
        np.testing.assert_allclose(ours[name], trace[name], atol=1e-5, rtol=0, err_msg=name)
    # Until the first delay has passed, mjlab aims at 0 and Surefoot at the first target.
    later = slice(round(source.file.actuators.min_delay_s / STEP_S), None)
    np.testing.assert_allclose(ours["torque"][later], trace["torque"][later], atol=1e-4, rtol=0)
    if case in MJLAB_CASES:
        drives = [model.dof_armature[6:], model.dof_damping[6:], model.dof_frictionloss[6:]]
        np.testing.assert_allclose(drives, trace["drives"], atol=1e-7)


@pytest.mark.parametrize("case", ["g1_flat", "g1_rough", "g1_tracking", "go1_flat"])
def test_the_run_folder_with_its_onnx_export_gives_the_same_outputs(case):
    trace = dict(np.load(TRACES / case / "trace.npz"))
    (source,) = PolicyFinder().find(str(TRACES / case / f"{case}.onnx"))
    outputs = replay(episode_for(source), trace)["outputs"]
    np.testing.assert_allclose(outputs, trace["outputs"], atol=1e-5, rtol=0)
