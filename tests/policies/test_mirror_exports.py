"""Every network and config in the mirror runs, or is refused for a reason that is true of it."""

import runpy

import numpy as np
import pytest
from conftest import ROOT
from exports import ASIMOV, GO2_RL_LAB

from surefoot.files.errors import InputError
from surefoot.policies.catalogue import from_catalogue
from surefoot.policies.lookup import find_policies_and_robot
from surefoot.policies.policy import LoadedPolicy, load_policy
from surefoot.recordings.recorder import Recorder
from surefoot.sim.episode import Episode, Setup
from surefoot.sim.events import Drive
from surefoot.sim.robots import load_robot

NOT_A_CONFIG = "not a kind of config"
REFUSED = {
    "*/OpenWBT/*/loco.onnx": "catalogue's openwbt",
    "*/HomieDeploy/deploy.onnx": "catalogue's homie",
    "*/model_6600.onnx": "catalogue's asap",
    "*/dec_loco/g1_29dof.onnx": "catalogue's falcon",
    "*/adapter_jit.pt": "catalogue's amo",
    "*/twist2_1017_20k.onnx": "catalogue's twist2",
    "*/policy_29dof.pt": "catalogue's robomimic",
    "*/g1_policy.onnx": "catalogue's playground",
    "*/go1_policy.onnx": "catalogue's go1_playground",
    "*/GR00T-*.onnx": "catalogue's gr00t_wbc",
    "*/adapter_norm_stats.pt": "neither TorchScript nor a training checkpoint",
    "*/sim2real/config/g1_29dof_hist.yaml": NOT_A_CONFIG,
    "*/sim2real/config/g1/g1_29dof.yaml": NOT_A_CONFIG,
    "*/params/agent.yaml": NOT_A_CONFIG,
    "*/go2/base.yaml": NOT_A_CONFIG,
    "*/mimic-lite/*/policy.yaml": "no .onnx or .pt file",
    "*/twist2/policy.yaml": "no .onnx or .pt file",
    f"{ASIMOV}/policy.onnx": "unknown observation term 'joint_pos_slot01'",
}
SPEEDS = runpy.run_path(str(ROOT / "tools/walking_speeds.py"))


def found(path):
    (source,), robot = find_policies_and_robot([str(path)], None, lambda text: None)
    return source, robot


@pytest.mark.slow
def test_every_export_loads_or_is_refused_for_its_known_reason(mirror):
    paths = [path for path in mirror.rglob("*") if path.suffix in (".yaml", ".onnx", ".pt")]
    used = set()
    for path in paths:
        if pattern := next((pattern for pattern in REFUSED if path.match(pattern)), None):
            used.add(pattern)
            with pytest.raises(InputError, match=REFUSED[pattern]):
                found(path)
        else:
            source, robot = found(path)
            LoadedPolicy(source, load_robot(robot))
    assert used == REFUSED.keys() and len(paths) > 60


def walked(source, robot, seconds):
    recorder = Recorder(Episode(Setup(robot=robot, policy=source.as_data()), load_policy))
    recorder.send(Drive(velocity=(0.5, 0, 0)))
    return recorder.run(seconds)


@pytest.mark.parametrize(
    "folder, speed",
    [
        ("Adyansh04/grove-g1/workspace/src/g1_controllers/policy", 0.42),
        ("zihanwang0422/legged_rl_lab/deploy/g1_deploy", 0.5),
        ("Hellod035/LeggedLabDeploy", 0.5),
    ],
)
def test_the_g1_walkers_of_other_stacks(mirror, folder, speed):
    velocity = walked(*found(mirror / folder), 4).measured_velocity()[-100:, 0]
    assert velocity.mean() == pytest.approx(speed, abs=0.06)


@pytest.mark.parametrize(
    "path, name",
    [
        (GO2_RL_LAB, "go2_rl_lab"),
        ("OpenMind/OM1-sim/isaac_sim/checkpoints/go2", "go2_om1"),
        ("fan-ziqi/rl_sar/policy/go2/robot_lab", "go2_robot_lab"),
        ("unitreerobotics/unitree_rl_gym/deploy/pre_train/h1", "h1_rl_gym"),
        ("zihanwang0422/legged_rl_lab/deploy/g1_deploy", "legged_rl_lab"),
    ],
)
def test_a_catalogue_policy_moves_as_its_makers_files_say(mirror, path, name):
    source, robot = found(mirror / path)
    imported, known = (walked(each, robot, 0.5) for each in (source, from_catalogue(name)))
    np.testing.assert_allclose(imported.ticks["qpos"], known.ticks["qpos"], atol=1e-4)


def test_a_general_trackers_config_gives_the_catalogues_wiring(mirror, g1):
    source, _ = found(mirror / "wbc-mjlab/wbc-g1-deploy/config/policy/wbc")
    ours, known = (LoadedPolicy(each, g1) for each in (source, from_catalogue("wbc")))
    for key in ("default_pose", "kp", "kd", "scale"):
        np.testing.assert_allclose(getattr(ours.wiring, key), getattr(known.wiring, key), atol=1e-6)
    assert ours.file.observation == known.file.observation and not source.not_applied


@pytest.mark.parametrize("name", ["himloco", "a1", "h1_2", "go1_playground"])
def test_speeds_measured_by_a_separate_loop(mirror, name):
    row = next(row for row in SPEEDS["ROWS"] if row.policy == name)
    assert SPEEDS["speed"](row, (0.5, 0, 0)) == pytest.approx(row.speeds[0], abs=0.05)


@pytest.mark.slow
def test_a_height_scan_helps_on_stairs(mirror):
    seeing, blind = SPEEDS["reach_on_stairs_m"]()
    assert seeing > 3.3 and seeing > blind + 0.5
