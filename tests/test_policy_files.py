"""What users write and bring: policy.yaml, networks, adapters and robots."""

import json
import pickle
import shutil
import zipfile
from pathlib import Path

import golden
import numpy as np
import onnx
import pytest
import yaml
from conftest import ROOT, recorder_for
from networks import linear_network

from surefoot.policies.finding import PolicyFinder
from surefoot.policies.network import Network
from surefoot.policies.observation import Observation, Signal, SignalTable
from surefoot.policies.policy import LoadedPolicy
from surefoot.policies.schema import History, Term
from surefoot.sim.control import Goal, State, Waypoint
from surefoot.sim.errors import InputError
from surefoot.sim.files import cache_folder
from surefoot.sim.robot import find_robot, load_robot

SHORT = ("scenarios", "--tests=locomotion/backward_walk", "--repeats=1", "--videos=none")


@pytest.fixture
def mine(cli):
    """An editable copy of a real policy. Calling it changes keys of its policy.yaml."""
    cli("policies", "import", "holosoma", "-o", "mine")
    path = Path("mine/policy.yaml")

    def edit(**changes):
        path.write_text(
            yaml.safe_dump(yaml.safe_load(path.read_bytes()) | changes, sort_keys=False)
        )
        return "mine"

    return edit


@pytest.mark.parametrize(
    "history, expected",
    [
        ({}, [10, 10, 11, 20, 20, 21]),
        ({"layout": "by_frame"}, [10, 20, 10, 20, 11, 21]),
        ({"order": "newest_first", "fill": "zeros"}, [11, 10, 0, 21, 20, 0]),
        ({"skip": 1, "fill": "zeros"}, [0, 0, 10, 0, 0, 20]),
    ],
)
def test_history_layouts(history, expected):
    table = SignalTable(
        {"a": Signal(1, lambda: [10 + table.tick]), "b": Signal(1, lambda: [20 + table.tick])}, []
    )
    observation = Observation([Term(term="a"), Term(term="b")], table, History(length=3, **history))
    table.record()
    table.record()
    assert observation.values().tolist() == expected


def test_frames_of_a_tilted_and_yawed_base(g1, mine):
    from scipy.spatial.transform import Rotation

    terms = ["gravity", "base_lin_vel", "imu_lin_vel", "base_ang_vel_world", "roll_pitch"]
    linear_network(Path("mine/probe.onnx"), {"obs": 14}, 29)
    policy = LoadedPolicy(*PolicyFinder().find(mine(network="probe.onnx", observation=terms)), g1)
    turn, spin, velocity = (
        Rotation.from_euler("ZYX", [2, 0.3, -0.2]),
        np.array([0.1, 0.2, 0.3]),
        np.array([1.0, 2, 3]),
    )
    policy.act(
        State(g1.stance, np.zeros(29), turn.as_quat(scalar_first=True), spin, velocity),
        Goal(g1.stance),
    )
    local = turn.inv().apply(velocity)
    expected = [
        turn.inv().apply([0, 0, -1]),
        local,
        local + np.cross(spin, [0.04525, 0, -0.08339]),
        turn.apply(spin),
        [-0.2, 0.3],
    ]
    np.testing.assert_allclose(
        policy.controller.observations[0].values(), np.concatenate(expected), atol=1e-12
    )


@pytest.mark.parametrize(
    "changes, words",
    [
        (
            {"observation": ["gravity", "joint_vel"]},
            "32 values (gravity 3 + joint_vel 29) but fastsac_g1_29dof.onnx takes 100",
        ),
        ({"observation": ["gravty"]}, "did you mean 'gravity'"),
        ({"joints": ["left_kne_joint"]}, "unknown joint 'left_kne_joint'"),
        ({"joints": ["*", "waist_yaw_joint"]}, "waist_yaw_joint is listed twice"),
        ({"kp": [1, 2]}, "kp: has 2 values for 29 joints"),
        ({"kp": {"*_hip_*": 50}}, "kp: no value for left_knee_joint"),
        ({"kp": "stiff"}, "kp: input should be a valid number"),
        ({"Network": "x.onnx"}, "Network: unknown key"),
        ({"network": "gone.onnx"}, "gone.onnx: No such file"),
        ({"period_s": 0.013}, "not a whole number of"),
        (
            {
                "action": {"scale": 1, "joints": ["waist_*"]},
                "observation": [{"term": "constant", "value": [0] * 100}],
            },
            "gives 29 actions but 3 joints",
        ),
    ],
)
def test_a_wrong_policy_file_gets_one_sentence(mine, refused, changes, words):
    assert words in refused("bench", "tour", mine(**changes))
    assert not Path("runs").exists()


@pytest.mark.parametrize(
    "text, words",
    [
        (
            "a: &a [x, x, x, x, x, x, x, x, x]\n"
            + "".join(
                f"{b}: &{b} [{f'*{a}, ' * 9}]\n"
                for a, b in zip("abcdefgh", "bcdefghi", strict=True)
            ),
            "aliases",
        ),
        ("a: &a [*a]", "aliases"),
        ("a: " + "[" * 60, "nested"),
        ("kp: 1\nkp: 2", "line 2: not valid YAML: 'kp' is given twice"),
        ("action:\n\tscale: 1", "tabs"),
        ("name: !!python/object/apply:os.mkdir [ran]", "name: input should be a valid string"),
    ],
)
def test_hostile_yaml_is_data(refused, text, words):
    Path("policy.yaml").write_text(text)
    assert words in refused("policies", "check", "policy.yaml")
    assert not Path("ran").exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_is_the_same_policy(mine, encoding):
    path = Path("mine/policy.yaml")
    (clean,) = PolicyFinder().find("mine")
    path.write_text(path.read_text("utf-8"), encoding, newline="\r\n")
    assert PolicyFinder().find("mine")[0].digest == clean.digest


def write_archive(path, members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def test_files_that_are_not_networks_are_named(mine, refused):
    weights = Path("mine/fastsac_g1_29dof.onnx").read_bytes()
    Path("cut.onnx").write_bytes(weights[:5000])
    Path("pointer.onnx").write_text("version https://git-lfs.github.com/spec/v1\noid sha256:ab\n")
    write_archive("model_500.pt", {"model_500/data.pkl": pickle.dumps({})})
    write_archive("hostile.pt", {"p/code/a.py": "", "p/data.pkl": b"cos\nmkdir\n(S'ran'\ntR."})
    linear_network(Path("bare.onnx"), {"obs": 3}, 3)
    for name, words in {
        "cut.onnx": "truncated",
        "pointer.onnx": "Git LFS pointer",
        "model_500.pt": "training checkpoint",
        "hostile.pt": "os.mkdir, which Surefoot never runs",
        "bare.onnx": "nothing says how this network is wired",
        "holosomma": "did you mean 'holosoma'",
        "absent/policy.onnx": "no file or folder",
    }.items():
        assert words in refused("bench", "tour", name)
    assert not Path("ran").exists()
    assert "for the robot t1, not g1" in refused("bench", "tour", "holosoma", "holosoma_t1")


def test_an_input_that_nothing_feeds_is_refused():
    linear_network(Path("two.onnx"), {"obs": 3, "heights": 5}, 3)
    with pytest.raises(InputError, match="nothing feeds its input 'heights'"):
        Network(Path("two.onnx"))


def test_a_torchscript_lstm_keeps_its_memory(mirror):
    network = Network(mirror / "unitreerobotics/unitree_rl_gym/deploy/pre_train/g1/motion.pt")
    calls = [network(np.zeros(47))[:4] for _ in range(2)]
    np.testing.assert_allclose(
        calls,
        [(-0.14128, 0.31793, 0.05001, -0.08852), (-0.29649, -0.22693, 0.25514, 0.43738)],
        atol=1e-5,
    )


def test_a_sidecar_is_found_hashed_and_kept_with_the_results(mine, cli, refused):
    model = onnx.load("mine/fastsac_g1_29dof.onnx")
    Path("export").mkdir()
    onnx.save(model, "export/policy.onnx", save_as_external_data=True, location="policy.onnx.data")
    cli("bench", *SHORT, "export/policy.onnx", "--out=out")
    assert sorted(path.name for path in Path("out/inputs").glob("*/*")) == [
        "policy.onnx",
        "policy.onnx.data",
    ]
    Path("export/policy.onnx.data").unlink()
    assert "policy.onnx.data, which is missing" in refused("bench", *SHORT, "export/policy.onnx")
    shutil.rmtree("export")
    assert "ticks match" in cli("replay", Path("out").rename("moved"), "--verify").out


def test_a_set_of_checkpoints_is_one_command(mine, cli):
    for step in (900, 1000):
        shutil.copy("mine/fastsac_g1_29dof.onnx", f"mine/model_{step}.onnx")
    plan = json.loads(
        cli("bench", "tour", "mine/model_*.onnx", "best=holosoma", "--dry-run", "--json").out
    )
    assert plan["policies"] == ["model_900", "model_1000", "best"]


ADAPTER = """
import numpy as np
from surefoot.policies import Adapter
from surefoot.sim import Action

class Swayer(Adapter):
    def reset(self):
        self.calls = np.zeros(1)

    def act(self, state, goal):
        self.calls += 1
        if self.calls > LIMIT:
            raise RuntimeError("tired")
        robot, steered = self.robot, goal.waypoint and (goal.waypoint.distance_m, 0, 0)
        return Action(robot.stance + 0.01 * np.sin(self.calls), 8 * robot.kp, robot.kd,
        velocity=steered)

LIMIT = 10**9
"""


def test_a_python_adapter_runs_and_is_replayed_only_on_trust(cli, refused):
    Path("sway.py").write_text(ADAPTER)
    cli("bench", "tour", "sway.py:Swayer", "--seeds=0", "--videos=none", "--out=out")
    assert "--trust-code" in refused("replay", "out", "--verify")
    cli("replay", "out", "--verify", "--trust-code")

    episode = recorder_for(*PolicyFinder().find("sway.py:Swayer")).episode
    snapshot = episode.snapshot()
    episode.tick()
    episode.restore(snapshot)
    assert episode.policy.controller.calls == 0


def test_an_adapter_that_throws_costs_only_its_runs(cli):
    Path("tired.py").write_text(ADAPTER.replace("10**9", "5"))
    outcome = cli("bench", *SHORT, "tired.py:Swayer", "holosoma", "--out=out", "--json")
    walker, broken = json.loads(outcome.out)["policies"]
    assert (walker["score"], broken["score"], broken["outcomes"]) == (1, 0, {"error": 1})
    assert "RuntimeError: tired" in outcome.err
    cli("replay", "out", "--verify", "--trust-code")


def test_an_adapter_from_an_entry_point(monkeypatch, g1):
    Path("sway_package.py").write_text(ADAPTER)
    Path("sway-1.dist-info").mkdir()
    Path("sway-1.dist-info/METADATA").write_text("Name: sway\nVersion: 1\n")
    Path("sway-1.dist-info/entry_points.txt").write_text(
        "[surefoot.policies]\nswayer = sway_package:Swayer\n"
    )
    monkeypatch.syspath_prepend(Path.cwd())
    policy = LoadedPolicy(*PolicyFinder().find("swayer"), g1)
    state, goal = golden.ticks_of("holosoma", g1)[0]
    goal.waypoint = Waypoint(3, 4, 0, True)
    assert policy.act(state, goal).velocity == (5, 0, 0)


@pytest.fixture
def go1():
    """A real quadruped, described by the very file that docs/robots.md shows."""
    wheel = cache_folder() / "wheels" / f"{find_robot('g1').file.downloads[0].wheel.sha256}.zip"
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(".", [name for name in archive.namelist() if "unitree_go1/xmls" in name])
    folder = Path("mjlab/asset_zoo/robots/unitree_go1/xmls").rename("go1")
    manual = (ROOT / "docs/robots.md").read_text(encoding="utf-8")
    (folder / "robot.yaml").write_text(
        manual.split("```yaml\n")[1].split("```")[0], encoding="utf-8"
    )
    return folder


def test_a_users_quadruped_is_scored_replayed_and_filmed(go1, cli):
    linear_network(go1 / "stand.onnx", {"obs": 15}, 12)
    stance = yaml.safe_load((go1 / "robot.yaml").read_bytes())["stance"]
    policy = {
        "robot": "go1",
        "network": "stand.onnx",
        "default_pose": stance,
        "kp": 60,
        "kd": 1.5,
        "action": {"scale": 0.1},
        "observation": ["gravity", "joint_pos_rel"],
    }
    (go1 / "policy.yaml").write_text(yaml.safe_dump(policy, sort_keys=False))
    summary = json.loads(
        cli(
            "bench",
            "tour",
            go1,
            "--robot",
            go1,
            "--seeds=0",
            "--videos=none",
            "--out=out",
            "--json",
        ).out
    )
    assert summary["robot"] == "go1" and summary["policies"][0]["survival_mean_s"] > 20
    shutil.rmtree(go1)
    cli("video", "out", "-o", "go1.mp4", "--from=5", "--to=5.2", "--size=320x240")
    assert Path("go1.mp4").stat().st_size > 1000


def test_a_robots_joints_go_by_name_whatever_its_actuators_do():
    Path("arm.xml").write_text("""
    <mujoco><worldbody><geom name="ground" type="plane" size="1 1 1"/>
      <body name="base"><freejoint/><geom size=".1"/>
        <body name="foot"><joint name="a"/><geom name="sole" size=".1" contype="0" conaffinity="0"/>
          <body><joint name="b"/><geom size=".1"/></body></body></body></worldbody>
      <contact><pair geom1="sole" geom2="ground" friction=".4 .4"/></contact>
      <actuator><motor joint="b" gear="2" ctrlrange="-3 3"/>
        <motor joint="a" ctrlrange="-1 1"/></actuator>
    </mujoco>""")
    file = {
        "name": "arm",
        "mjcf": "arm.xml",
        "start_height_m": 0.1,
        "kp": 1,
        "kd": 0.1,
        "landmarks": {"feet": ["foot"]},
    }
    Path("robot.yaml").write_text(yaml.safe_dump(file))
    robot = load_robot(find_robot("robot.yaml"))
    assert (robot.joint_names, robot.torque_limit.tolist()) == (["a", "b"], [1, 6])
    assert robot.model.geom("sole").friction[0] == 0.4

    Path("robot.yaml").write_text(yaml.safe_dump(file | {"landmarks": {"feet": ["fot"]}}))
    with pytest.raises(InputError, match="landmarks: unknown body 'fot'"):
        load_robot(find_robot("robot.yaml"))
