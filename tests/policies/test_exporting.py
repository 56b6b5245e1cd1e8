"""`surefoot policies export`: what it writes, read back by ONNX Runtime and by the importers."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from adapter_samples import ADAPTER
from exports import edit

from surefoot.cli.policy_export import export
from surefoot.files.errors import InputError
from surefoot.policies.importers.surefoot import METADATA_KEY
from surefoot.policies.lookup import find_policies_and_robot
from surefoot.policies.policy import LoadedPolicy
from surefoot.sim.control import Goal, State
from surefoot.sim.robots import load_robot

ANYMAL = "huangfq07/IsaacLab-Quadruped-Locomotion/logs/rsl_rl/anymal_c_flat/default-ppo"
RNG = np.random.default_rng(0)
NORMALISER = {"mean": RNG.normal(0, 0.02, 45).tolist(), "std": RNG.uniform(0.9, 1.1, 45).tolist()}


@pytest.fixture
def exported(capsys):
    def run(source, **flags):
        capsys.readouterr()
        export(str(source), output=Path("out"), json=True, **flags)
        return json.loads(capsys.readouterr().out)

    return run


@pytest.fixture
def go2(mirror, cli):
    def with_keys(**keys):
        cli("policies", "import", "go2_rl_lab", "-o", "mine")
        edit("mine/policy.yaml", lambda document: document.update(keys))
        return "mine"

    return with_keys


def columns(*prefixes):
    header, *rows = csv.reader(Path("out/trace.csv").read_text().splitlines())
    chosen = [i for prefix in prefixes for i, name in enumerate(header) if name.startswith(prefix)]
    return np.array(rows, float)[:, chosen]


def gap_to_the_trace(path):
    """Gives a policy the trace's states, as deploy code would get them."""
    (source,), robot = find_policies_and_robot([path], None, print)
    policy, targets = LoadedPolicy(source, robot := load_robot(robot)), []
    kinds = ("cmd_", "pos.", "vel.", "base_q", "gyro_", "base_v")
    for command, *sensed in zip(*map(columns, kinds), strict=True):
        state = State(*sensed)
        state.base_lin_vel_world = state.base_rotation @ state.base_lin_vel_world
        action = policy.act(state, Goal(robot.stance, command.tolist()))
        targets.append(action.targets[action.owned])
    return abs(targets - columns("target.")).max()


def alone():
    Path("alone").mkdir()
    return shutil.copyfile("out/policy.onnx", "alone/renamed.onnx")


@pytest.mark.slow
def test_a_training_checkpoint_leaves_as_one_file_with_its_wiring(samples, exported):
    found = exported(samples / ANYMAL / "model_299.pt")
    assert found["files"] == ["policy.onnx", "policy.yaml", "trace.csv"]
    assert "no motor_order" in found["no_deploy_config"] and found["trace_rows"] == 200
    assert gap_to_the_trace("out") < 1e-6 and gap_to_the_trace(alone()) < 1e-6
    assert np.ptp(columns("cmd_"), axis=0).all() and np.ptp(columns("target."), axis=0).all()


def test_the_normaliser_goes_inside_and_the_deploy_config_gives_the_same_targets(go2, exported):
    action = {"scale": 0.25, "clip": 2, "target_range": {"*_calf_*": [-1.8, -1.2]}}
    kp = {"*": 25, "FL_hip_joint": 27}
    found = exported(go2(normaliser=NORMALISER, action=action, observation_clip=1.5, kp=kp))
    assert found["largest_gap_rad"] < 1e-6 and not found["warnings"]
    assert abs(columns("out.")).max() > 2 and abs(columns("in.")).max() == 1.5
    session = onnxruntime.InferenceSession("out/policy.onnx")
    outputs = [session.run(["actions"], {"obs": [row]})[0][0] for row in columns("in.").tolist()]
    assert outputs == pytest.approx(columns("out."), abs=1e-5)
    for path in ("out/deploy.yaml", alone()):
        assert gap_to_the_trace(path) < 1e-6
    # The gains go by motor number, and the front left hip is motor 3.
    assert "stiffness: [25.0, 25.0, 25.0, 27.0, 25.0" in Path("out/deploy.yaml").read_text()


@pytest.mark.parametrize(
    ("keys", "named"),
    [
        ({"dead_band": 0.1}, "dead_band"),
        ({"action": {"scale": 0.25, "ramp_s": 1}}, "action.ramp_s"),
        ({"history": {"length": 1, "fill": "zeros"}}, "history.fill"),
    ],
)
def test_a_key_that_unitrees_format_lacks_is_named_in_place_of_the_file(go2, exported, keys, named):
    assert exported(go2(**keys))["no_deploy_config"] == f"that format cannot express {named}"
    assert not Path("out/deploy.yaml").exists() and gap_to_the_trace(alone()) < 1e-6


@pytest.mark.parametrize("name", ["holosoma_dance", "gr00t_wbc", "h1_rl_gym"])
@pytest.mark.slow
def test_a_motion_a_second_network_and_recurrent_state_come_along(mirror, exported, name):
    found = exported(name)
    assert (found["trace_rows"], found["largest_gap_rad"]) == (200, 0)
    (source,), _ = find_policies_and_robot(["out"], None, print)
    assert sorted(source.user_files.hashes) == sorted(set(found["files"][:-2]))


def test_code_is_neither_exported_nor_loaded_from_metadata_and_nothing_is_overwritten(
    go2, exported
):
    Path("stander.py").write_text(ADAPTER)
    with pytest.raises(InputError, match="is Python code"):
        exported("stander.py:Swayer")
    exported(mine := go2())
    with pytest.raises(InputError, match="exists already"):
        exported(mine)
    model = onnx.load(path := alone())
    (entry,) = (each for each in model.metadata_props if each.key == METADATA_KEY)
    stored = json.loads(entry.value)
    stored["policy"]["adapter"] = "../stander.py:Swayer"
    entry.value = json.dumps(stored)
    onnx.save(model, path)
    with pytest.raises(InputError, match="no code, server or download"):
        find_policies_and_robot([path], None, print)
