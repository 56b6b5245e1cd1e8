import json
import shutil
from pathlib import Path

import golden
import numpy as np
import onnx
import pytest
import yaml
from exports import RL_LAB, asimov_folder, copy_of

from surefoot.files import assets
from surefoot.files.documents import read_yaml
from surefoot.policies.catalogue import from_catalogue
from surefoot.policies.lookup import PolicyFinder
from surefoot.policies.policy import LoadedPolicy

RL_MJLAB = "unitreerobotics/unitree_rl_mjlab/deploy/robots/g1/config/policy/velocity/v0"
RL_GYM = "unitreerobotics/unitree_rl_gym/deploy/deploy_mujoco/configs/g1.yaml"
ISAAC = "OpenMind/OM1-sim/isaac_sim/checkpoints/g1"


def with_metadata(source, target, **metadata):
    model = onnx.load(source)
    onnx.helper.set_model_props(
        model, {entry.key: entry.value for entry in model.metadata_props} | metadata
    )
    onnx.save(model, target)
    return target


def holosoma_network():
    file = from_catalogue("holosoma").file
    return assets.fetch(file.downloads) / file.network


@pytest.mark.parametrize(
    "path, name",
    [(RL_LAB, "rl_lab"), (RL_MJLAB, "rl_mjlab"), (RL_GYM, "rl_gym"), (None, "holosoma")],
)
def test_an_export_and_its_import_both_match_the_makers_trace(mirror, g1, cli, path, name):
    word = str(mirror / path if path else holosoma_network())
    cli("policies", "import", word, "-o", "copy")
    for source in (*PolicyFinder().find(word), *PolicyFinder().find("copy")):
        golden.assert_matches(LoadedPolicy(source, g1), name, g1, "native_", joints=slice(15))
    assert "# ASSUMED: " in Path("copy/policy.yaml").read_text(encoding="utf-8")


def test_isaac_labs_env_yaml_agrees_with_the_deploy_file_beside_it(mirror, g1):
    policies = [
        LoadedPolicy(*PolicyFinder().find(str(mirror / ISAAC / "params" / name)), g1)
        for name in ("env.yaml", "deploy.yaml")
    ]
    for tick in golden.ticks_of("rl_lab", g1):
        first, second = (policy.act(*tick) for policy in policies)
        np.testing.assert_allclose(
            [first.targets, first.kp, first.kd], [second.targets, second.kp, second.kd], atol=1e-6
        )
    assert policies[0].file.commands.vx == policies[1].file.commands.vx


def test_a_joint_order_that_no_file_gives_is_assumed_or_given(mirror, cli):
    run = copy_of(mirror / ISAAC)
    order = PolicyFinder().find("run")[0].file.joints
    (run / "params/deploy.yaml").unlink()
    (source,) = PolicyFinder().find("run")
    assert source.file.joints == order
    assert "breadth first" in source.assumed["joints"]
    cli("policies", "import", run, "--joints", ",".join(order[::-1]), "-o", "mine")
    assert PolicyFinder().find("mine")[0].file.joints == order[::-1]


@pytest.mark.slow
def test_mjlab_metadata_alone_is_enough(mirror, cli, refused):
    shutil.copyfile(mirror / RL_MJLAB / "exported/policy.onnx", "walker.onnx")
    findings = json.loads(cli("policies", "check", "walker.onnx", "--json").out)
    assert findings["trials"][1]["achieved"][0] == pytest.approx(0.5, abs=0.05)
    assert set(findings["assumed"]) == {"period_s", "commands", "observation", "clock"}

    names = "gyro,projected_gravity,command,phase,joint_pos,joint_vel,actions"
    with_metadata("walker.onnx", "renamed.onnx", observation_names=names)
    assert "unknown observation term 'gyro'" in refused("policies", "check", "renamed.onnx")
    cli("policies", "import", "renamed.onnx", "--term", "gyro=base_ang_vel", "-o", "mine")
    cli("policies", "check", "mine")


@pytest.mark.parametrize(
    "history_key", ["observation_terms_history_length", "observation_history_lengths"]
)
def test_metadata_with_scales_and_history_in_isaac_order(mirror, g1, history_key):
    """rl_lab's real network, described as newer mjlab and BeyondMimic would describe it."""
    wiring = LoadedPolicy(from_catalogue("rl_lab"), g1).wiring
    arrays = {
        "joint_stiffness": wiring.kp,
        "joint_damping": wiring.kd,
        "default_joint_pos": wiring.default_pose,
        "joint_names": np.array(g1.joint_names),
    }
    with_metadata(
        mirror / RL_LAB / "exported/policy.onnx",
        "walker.onnx",
        **{key: ",".join(map(str, values[wiring.listed])) for key, values in arrays.items()},
        **{history_key: ",".join(["5.000"] * 6)},
        action_scale="0.25",
        observation_names="base_ang_vel,projected_gravity,command,joint_pos,joint_vel,actions",
        observation_terms_scale="0.2;0.2;0.2,1,1,1,0.05,1",
    )
    golden.assert_matches(
        LoadedPolicy(*PolicyFinder().find("walker.onnx"), g1), "rl_lab", g1, "native_"
    )


def test_holosomas_experiment_config(g1):
    scales = {
        "sin_phase": 1,
        "dof_vel": 0.05,
        "base_ang_vel": 0.25,
        "projected_gravity": 1,
        "dof_pos": 1,
    }
    scales |= dict.fromkeys(["command_lin_vel", "command_ang_vel", "cos_phase", "actions"], 1)
    config = {
        "observation": {
            "groups": {
                "actor_obs": {"terms": {name: {"scale": scale} for name, scale in scales.items()}}
            }
        },
        "robot": {
            "init_state": {
                "default_joint_angles": dict(zip(g1.joint_names, g1.stance, strict=True))
            },
            "control": {"action_scale": 0.25},
        },
        "simulator": {"config": {"sim": {"fps": 200, "control_decimation": 4}}},
        "command": {"setup_terms": {"locomotion_gait": {"params": {"gait_period": 1.0}}}},
    }
    (source,) = PolicyFinder().find(
        with_metadata(holosoma_network(), "new.onnx", experiment_config=json.dumps(config))
    )
    assert not source.assumed
    golden.assert_matches(LoadedPolicy(source, g1), "holosoma", g1, "native_")


@pytest.mark.parametrize(
    "change, words",
    [
        (lambda config: config.update(stifness=1), "did you mean 'stiffness'"),
        (lambda config: config.update(joint_ids_map=list(range(12))), "pass --robot"),
        (lambda config: config.update(damping=3), "wrong type"),
        (lambda config: config.pop("step_dt"), "step_dt is missing"),
        (lambda config: config["observations"].update(height_scan={"params": {}}), "'height_scan'"),
    ],
)
def test_a_deploy_file_that_cannot_be_followed(mirror, refused, change, words):
    path = copy_of(mirror / RL_LAB) / "params/deploy.yaml"
    change(config := read_yaml(path))
    path.write_text(yaml.safe_dump(config, sort_keys=False))
    assert words in refused("bench", "tour", "run")


def test_a_deploy_file_that_contradicts_its_network_is_flagged(mirror):
    path = copy_of(mirror / RL_MJLAB) / "params/deploy.yaml"
    config = read_yaml(path)
    config["actions"]["JointPositionAction"]["scale"][0] = 0.35
    path.write_text(yaml.safe_dump(config, sort_keys=False))
    assert "left_hip_pitch_joint 0.35" in PolicyFinder().find("run")[0].assumed["action"]


def test_the_robot_is_recognised_by_its_joints(mirror):
    t1 = assets.fetch(from_catalogue("holosoma_t1").file.downloads) / "ppo_t1_29dof.onnx"
    words = [str(t1), str(asimov_folder(mirror, Path("asimov")))]
    assert [source.file.robot for source in PolicyFinder().find_all(words)] == ["t1", "asimov-1"]
