"""What deploy configs say is applied, named or refused, and their usual variants are read."""

import json
import random
import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest
import yaml
from conftest import run
from exports import GO2_RL_LAB, RL_LAB, copy_of, edit
from networks import linear_network

from surefoot.files.documents import read_yaml
from surefoot.files.errors import InputError
from surefoot.policies.lookup import PolicyFinder
from surefoot.policies.policy import LoadedPolicy
from surefoot.sim.control import Goal, State
from surefoot.sim.robots import built_in_robot, load_robot

DANCE = "PMY9527/unitree_rl_lab/deploy/robots/g1_29dof/config/policy/mimic/dance_102"
DANCE_CSV = "params/G1_Take_102.bvh_60hz.csv"
RL_SAR = "fan-ziqi/rl_sar/policy/go2"
GYM = "unitreerobotics/unitree_rl_gym/deploy"


def only(word):
    (source,) = PolicyFinder().find(str(word))
    return source


@pytest.mark.slow
def test_keys_that_are_not_applied_are_all_named_and_kept(mirror, cli):
    def add_keys(config):
        config["fsm"] = {"passive": 1}
        config["actions"]["JointPositionAction"]["smoothing"] = 0.2
        config["observations"]["base_ang_vel"]["params"]["frame"] = "torso"
        config["observations"]["last_action"]["noise"] = None

    edit(copy_of(mirror / RL_LAB) / "params/deploy.yaml", add_keys)
    keys = [
        "fsm",
        "actions.JointPositionAction.smoothing",
        "observations.base_ang_vel.params.frame",
    ]
    assert list(only("run").not_applied) == keys
    said = cli("bench", "tour", "run", "--seeds=0", "--jobs=1", "--videos=none", "--out=out").err
    cli("policies", "import", "run", "-o", "mine")
    kept = " ".join(path.read_text("utf-8") for path in Path("out").glob("*.json"))
    for text in (said, kept, Path("mine/policy.yaml").read_text("utf-8")):
        assert all(key in text for key in keys)


def test_everything_that_is_refused_is_named_at_once(mirror, refused):
    def spoil(config):
        config["actions"]["RelativeJointPositionAction"] = {}
        config["observations"] |= {"lidar": {"params": {}}, "joint_pos_rel_2": {"params": {}}}

    edit(copy_of(mirror / RL_LAB) / "params/deploy.yaml", spoil)
    message = refused("policies", "check", "run")
    assert all(key in message for key in ("actions.Relative", "'lidar'", "'joint_pos_rel_2'"))


def test_a_forks_keys_in_a_legged_gym_config_are_all_named(mirror):
    shutil.copyfile(mirror / GYM / "pre_train/g1/motion.pt", "motion.pt")
    shutil.copyfile(mirror / GYM / "deploy_mujoco/configs/g1.yaml", "g1.yaml")
    edit("g1.yaml", lambda config: config.update(render=True, log_dir="x", gait_period=0.64))
    assert list(only("g1.yaml").not_applied) == ["render", "log_dir", "gait_period"]


@pytest.mark.parametrize(
    ("key", "value"),
    [("ang_vel_scale", True), ("decimation", True), ("joint_mapping", [False, *range(1, 12)])],
)
def test_a_boolean_is_never_a_number(mirror, key, value):
    folder = copy_of(mirror / RL_SAR) / "robot_lab"
    edit(folder / "config.yaml", lambda config: config["go2/robot_lab"].update({key: value}))
    with pytest.raises(InputError, match="should be a number and not a yes or no"):
        only(folder)


def quoted(value):
    if isinstance(value, dict):
        return {key: quoted(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(quoted, value))
    return str(value) if isinstance(value, int | float) else value


@pytest.mark.parametrize(
    "folder, config", [(RL_LAB, "params/deploy.yaml"), (RL_SAR, "himloco/config.yaml")]
)
def test_quoted_numbers_read_like_plain_ones(mirror, folder, config):
    path = copy_of(mirror / folder) / config
    clean = only(path)
    for each in Path("run").rglob("*.yaml"):
        edit(each, lambda config: config.update(quoted(config)))
    assert only(path) == clean


def test_an_empty_key_counts_as_absent(mirror, cli):
    cli("policies", "import", mirror / RL_LAB, "-o", "mine")
    clean = only("mine")
    empty = dict.fromkeys(["name", "title", "homepage", "steering", "inputs", "downloads"])
    edit("mine/policy.yaml", lambda config: config.update(quoted(config) | empty))
    edit("mine/policy.yaml", lambda config: config["action"].update(ramp_s=None))
    assert (only("mine").digest, only("mine").label) == (clean.digest, "mine")
    edit("mine/policy.yaml", lambda config: config.update(titel=None))
    with pytest.raises(InputError, match="titel: unknown key"):
        only("mine")


def test_a_foreign_config_is_called_that(refused):
    linear_network(Path("in/g1.onnx"), {"obs": 96}, 29)
    config = {"control_dt": 0.02, "msg_type": "hg", "policy_path": "g1.onnx", "kps": [100] * 29}
    Path("in/g1.yaml").write_text(yaml.safe_dump(config))
    for word in ("in/g1.yaml", "in/g1.onnx", "in"):
        message = refused("policies", "check", word)
        assert "not a kind of config" in message and "unknown key" not in message
        assert "rl_sar's config.yaml" in message and "policies import" in message
    Path("typo.yaml").write_text("netwrok: in/g1.onnx\nkp: 1\nkd: 1\n")
    assert "netwrok: unknown key" in refused("policies", "check", "typo.yaml")


@pytest.mark.parametrize("priority", ["time", "term"])
@pytest.mark.parametrize("ages", [[0, 1, 2], [2, 1, 0], [4, 0, 1]])
def test_rl_sars_history_and_joint_mapping(mirror, priority, ages):
    folder = copy_of(mirror / RL_SAR) / "himloco"
    (matrix,) = linear_network(folder / "probe.onnx", {"obs": 135}, 12)
    changes = {"observations_history": ages, "observations_history_priority": priority}
    changes["model_name"] = "probe.onnx"
    edit(folder / "config.yaml", lambda config: config["go2/himloco"].update(changes))
    config = read_yaml(folder / "config.yaml")["go2/himloco"]
    robot = load_robot(built_in_robot("go2"))
    order = [robot.joint_names.index(robot.motor_order[i]) for i in config["joint_mapping"]]
    policy, generator = LoadedPolicy(only(folder / "config.yaml"), robot), np.random.default_rng(0)
    frames, action = [[np.zeros(size) for size in (3, 3, 3, 12, 12, 12)]] * 5, np.zeros(12)
    for _ in range(6):
        q, dq, spin, command = (generator.normal(size=size) for size in (12, 12, 3, 3))
        joints = [q[order] - config["default_dof_pos"], 0.05 * dq[order], action]
        frames = [[command * (2, 2, 0.25), 0.25 * spin, (0, 0, -1), *joints], *frames]
        by_time = [frames[age][term] for age in ages for term in range(6)]
        by_term = [frames[age][term] for term in range(6) for age in ages]
        action = np.concatenate(by_time if priority == "time" else by_term) @ matrix
        state = State(q, dq, np.array([1.0, 0, 0, 0]), spin, np.zeros(3))
        targets = policy.act(state, Goal(robot.stance, command.tolist())).targets
        expected = config["default_dof_pos"] + action * config["action_scale"]
        np.testing.assert_allclose(targets[order], expected, atol=1e-5)


def test_rl_sars_wheels_are_driven_by_speed_and_their_angles_read_as_zero(mirror):
    folder = copy_of(mirror / RL_SAR) / "robot_lab"
    (matrix,) = linear_network(folder / "linear.onnx", {"obs": 45}, 12)
    keys = {"model_name": "linear.onnx", "wheel_indices": [3], "action_scale": 5}
    edit(folder / "config.yaml", lambda config: config["go2/robot_lab"].update(keys))
    robot = load_robot(built_in_robot("go2"))
    policy = LoadedPolicy(only(folder / "config.yaml"), robot)
    wheel, q = policy.wiring.driven[3], policy.wiring.default_pose.copy()
    q[wheel] = 100
    state = State(q, np.zeros(12), np.array([1.0, 0, 0, 0]), np.zeros(3), np.zeros(3))
    action = policy.act(state, Goal(robot.stance, [0, 0, 0]))
    assert action.speed[wheel] == pytest.approx(5 * -matrix[5, 3])  # Only gravity is not 0.
    assert action.targets[wheel] == 0 and np.count_nonzero(action.speed) == 1
    edit(folder / "config.yaml", lambda config: config["go2/robot_lab"].update(wheel_indices=[1]))
    with pytest.raises(InputError, match="default_dof_pos: a wheel"):
        only(folder / "config.yaml")


def test_other_names_in_a_unitree_folder(mirror):
    usual = only(folder := copy_of(mirror / RL_LAB))
    (folder / "exported/policy.onnx").rename(folder / "exported/walk_v2.onnx")
    (folder / "params").rename(folder / "param")
    (folder / "param/deploy.yaml").rename(folder / "param/walk.yml")
    for word in ("run", "run/param/walk.yml", "run/exported/walk_v2.onnx"):
        assert only(word).file.observation == usual.file.observation


@pytest.mark.slow
def test_a_tracker_with_a_time_step_input_follows_the_clip_beside_it(mirror, cli):
    path = copy_of(mirror / DANCE) / "exported/policy.onnx"
    model = onnx.load(path)
    model.graph.input.append(onnx.helper.make_tensor_value_info("time_step", 1, [1, 1]))
    onnx.save(model, path)
    assert only("run").file.own_motion.file == DANCE_CSV
    assert json.loads(cli("policies", "check", "run", "--quick", "--json").out)["ok"]


def test_a_network_that_holds_its_clip_is_read_by_its_metadata(mirror):
    path = copy_of(mirror / DANCE) / "exported/policy.onnx"
    shutil.copyfile(next(mirror.rglob("policy_fightAndSports1_s1.onnx")), path)
    source = only("run")
    assert source.file.own_motion.file == source.file.network
    assert "metadata is read in its place" in source.not_applied["deploy.yaml"]


def test_a_trackers_own_clip_is_found_or_its_absence_is_said(mirror, cli):
    csv = copy_of(mirror / DANCE) / DANCE_CSV
    qpos = np.loadtxt(csv, delimiter=",")
    qpos[:, 3:7] = qpos[:, [6, 3, 4, 5]]
    csv = csv.rename("run/params/dance.csv")
    assert "at 30 frames/s" in only("run").assumed["tracker"]
    states = {"FSM": {"Dance": {"motion_file": "config/run/params/dance.csv", "fps": 60}}}
    Path("config.yaml").write_text(yaml.safe_dump(states))
    assert only("run").file.own_motion.fps == 60
    csv.unlink()
    assert "no clip lies in params/" in only("run").assumed["tracker"]
    np.savez("run/params/dance.npz", fps=[60], qpos=qpos)
    assert "would make 1 run" in cli("bench", "tracking", "run", "--dry-run").out


def places_in(value):
    for key, child in value.items() if isinstance(value, dict) else list(enumerate(value))[:2]:
        yield value, key
        if isinstance(child, dict | list):
            yield from places_in(child)


@pytest.mark.parametrize(
    "folder, config",
    [
        (GO2_RL_LAB, "params/deploy.yaml"),
        (RL_SAR, "robot_lab/config.yaml"),
        ("Hellod035/LeggedLabDeploy", "configs/g1.yaml"),
        (GYM, "deploy_real/configs/g1.yaml"),
        ("wbc-mjlab/wbc-g1-deploy/config/policy/wbc", "params/config.yaml"),
        ("Adyansh04/grove-g1/workspace/src/g1_controllers/policy", "unitree_g1_velocity_e2e.yaml"),
    ],
)
@pytest.mark.slow
def test_a_damaged_config_gives_a_policy_or_a_sentence(mirror, folder, config):
    path, choose = copy_of(mirror / folder, "deploy") / config, random.Random(0).choice
    original, refusals = json.dumps(read_yaml(path)), 0
    for _ in range(25):
        holder, key = choose(list(places_in(document := json.loads(original))))
        holder[key] = choose([None, "x", -1, 10**9, [], [None], {"a": 1}, True])
        path.write_text(json.dumps(document))
        try:
            only(path)
        except InputError:
            refusals += 1
    assert refusals


PLUG_IN = """
from surefoot.policies.importers import Importer, register_importer

def read(export):
    export.account_for(export.config, applied=["acme", "gain"], may_change="the gait")
    return {"kp": export.config["gain"], "kd": 2, "action": {"scale": 0.1},
            "observation": ["gravity"]}

register_importer(Importer(name="acme", title="Acme's YAML", read=read,
                           recognises_config=lambda config: "acme" in config))
"""


@pytest.mark.slow
def test_another_package_adds_an_importer(monkeypatch):
    Path("acme-1.dist-info").mkdir()
    Path("acme-1.dist-info/METADATA").write_text("Name: acme\nVersion: 1\n")
    Path("acme-1.dist-info/entry_points.txt").write_text("[surefoot.importers]\nacme = acme\n")
    Path("acme.py").write_text(PLUG_IN)
    linear_network(Path("in/net.onnx"), {"obs": 3}, 29)
    Path("in/settings.yaml").write_text("acme: 1\ngain: 77\nfilter: 0.5\n")
    assert "filter: unknown key, which may change the gait" in run(
        "bench", "tour", "in", "--dry-run"
    )
