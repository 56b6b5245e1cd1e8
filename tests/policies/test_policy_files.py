"""What users write and bring: policy.yaml, networks, adapters and robots."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml
from networks import linear_network

from surefoot.policies import Signal
from surefoot.policies.lookup import PolicyFinder
from surefoot.policies.policy import LoadedPolicy
from surefoot.policies.runtime.observation import Observation, SignalTable
from surefoot.policies.schema import History, Term
from surefoot.sim.control import Goal, State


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
    start = {"a": 10, "b": 20}
    table = SignalTable(lambda term: Signal(["x"], lambda: [start[term.term] + table.tick]))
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
        ({"kp": True}, "should be a number"),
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


def test_a_set_of_checkpoints_is_one_command(mine, cli):
    for step in (900, 1000):
        shutil.copy("mine/fastsac_g1_29dof.onnx", f"mine/model_{step}.onnx")
    plan = json.loads(
        cli("bench", "tour", "mine/model_*.onnx", "best=holosoma", "--dry-run", "--json").out
    )
    assert plan["policies"] == ["model_900", "model_1000", "best"]
