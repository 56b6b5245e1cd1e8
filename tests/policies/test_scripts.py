"""`policies import SCRIPT`, on scripts of our own in the shapes of public ones."""

import shutil
import socket
from pathlib import Path

import pytest
import yaml
from networks import linear_network

from surefoot.policies.tracing import script

SCRIPTS = Path(__file__).with_name("scripts")
KNEES = ["FL_knee", "FR_knee", "RL_knee", "RR_knee"]
pytestmark = pytest.mark.slow


def checkout(name, width, *edits):
    text = (SCRIPTS / name).read_text()
    for old, new in edits:
        assert old in text
        text = text.replace(old, new)
    Path("sim2sim.py").write_text(text)
    shutil.copy(SCRIPTS / "pup.xml", ".")
    linear_network(Path("policy.onnx"), {"obs": width}, 8)


def learnt(cli, *arguments, expect=0):
    out = cli("policies", "import", "sim2sim.py", "-o", "mine", *arguments, expect=expect).out
    assert ("Proven" in out) == (expect == 0)
    return yaml.safe_load(Path("mine/policy.yaml").read_text()), out


def test_a_script_with_eager_torch_an_encoder_and_an_old_model(cli):
    checkout("stacked.py", 1)
    slides = "".join(
        f'<joint type="slide" axis="{axis}" range="0 0" damping="0" armature="0"/>'
        for axis in ("1 0 0", "0 1 0", "0 0 1")
    )
    model = Path("pup.xml").read_text()
    model = model.replace(
        "<freejoint/>", slides + '<joint type="ball" range="0 0" damping="0" armature="0"/>'
    )
    Path("pup.xml").write_text(
        model.replace('0.005"/>', '0.005"><flag sensornoise="enable"/></option>')
    )
    policy, out = learnt(cli, "--", "--model", "pup.xml")
    assert "cmd.vx, cmd.vy, cmd.dyaw" in out and "without isaacgym" in out and "their means" in out
    frames, helper = policy["observation"]
    assert [term["term"] for term in frames["terms"]] == [
        *("clock_sin", "clock_cos", "command", "joint_pos_rel", "joint_vel", "last_action"),
        *("base_ang_vel", "roll_pitch", "yaw"),
    ]
    assert frames["history"] == {"length": 4, "layout": "by_frame", "fill": "zeros"}
    assert frames["terms"][4] == {"term": "joint_vel", "scale": 0.05, "clip": [-360, 360]}
    assert (
        helper == "helper_1"
        and policy["period_s"] == 0.01
        and policy["clock"] == {"period_s": 0.64}
    )
    assert policy["action"] == {"scale": 0.1, "clip": 4} and policy["kp"] == 40
    assert policy["torque_limit"] == {"*": 30} and policy["actuators"] == {"armature": {"*": 0.03}}


def test_a_typed_command_and_then_the_script_is_not_needed(cli, monkeypatch, tmp_path):
    checkout("typed.py", 35)
    policy, _ = learnt(cli)
    assert policy["joints"][3:5] == ["RR_hip", "FL_knee"] and policy["kp"]["RL_knee"] == 45
    assert policy["action"] == {"scale": 0.5, "clip": 1, "filter": {"b": [0.8, 0.2]}}
    assert policy["observation"][0] == {"term": "gravity", "age_s": 0.005}
    assert policy["clock"] == {
        "period_s": pytest.approx(1 / 1.5),
        "while_standing": "pauses",
        "standing_shows": "zeros",
    }
    assert policy["standing"] == {"below": 0.1}

    moved = shutil.move("mine", tmp_path / "elsewhere" / "mine")
    for name in ("sim2sim.py", "pup.xml", "policy.onnx"):
        Path(name).unlink()
    monkeypatch.chdir(moved.parent)
    cli("bench", "quick", "mine", "--seeds=0", "--videos=none", "--jobs=1", "--out=run")
    assert "match" in cli("replay", "run", "--verify").out


def test_a_planar_dead_band_is_learnt_and_a_changed_model_is_named_in_results(cli):
    planar = "*np.multiply([forward, left], np.hypot(forward, left) >= 0.2), turn, clock"
    checkout(
        "typed.py",
        35,
        ("forward, left, turn, clock", planar),
        (">= 0.1\n", ">= 0\n"),
        ("data = mujoco", "model.geom_friction[:, 0] = 0.05\ndata = mujoco"),
    )
    policy, out = learnt(cli)
    assert (policy["dead_band"], policy["dead_band_of"]) == (0.2, "planar")
    assert "and the imported one" in out
    summary = cli("bench", "quick", "mine", "--seeds=0", "--videos=none", "--json").out
    assert "the script sets geom_friction" in summary


def test_a_wait_at_the_start_a_default_argument_that_dies_away_and_a_stair(cli):
    fading = "def asked(command=np.array([0.3, 0, 0])):\n    command *= 0.99\n    return command\n"
    checkout(
        "typed.py",
        35,
        ("ORDER = [", fading + "ORDER = ["),
        ("select.select([sys.stdin], [], [], 0)[0]", "step % 4 == 0"),
        ("map(float, sys.stdin.readline().split())", "asked()"),
        (">= 0.1\n", ">= 0\n"),
        ("KP * (targets -", "KP * ((targets if step > 150 else POSE) -"),
        ("time.sleep(0.005)", "assert model.geom('stair').id not in data.contact.geom"),
    )
    stair, model = '<geom name="stair" type="box" size="1 1 0.02"/>', Path("pup.xml")
    model.write_text(model.read_text().replace("<worldbody>", "<worldbody>" + stair))
    policy, out = learnt(cli)
    assert "Its command is asked.command." in out and "Told 0.49 m/s" in out
    assert "it holds a pose for its first 0.76 s" in out
    assert policy["action"] == {"scale": 0.5, "clip": 1, "filter": {"b": [0.8, 0.2]}}


def test_a_control_callback_with_sticks(cli):
    checkout("callback.py", 18)
    policy, out = learnt(cli)
    assert "Its command is self.command." in out
    assert policy["observation"] == [
        "base_ang_vel",
        "imu_acc",
        "command",
        "joint_pos",
        "clock_phase",
    ]
    assert policy["action"] == {"scale": 0.5, "max_rate_rad_s": 10}
    assert (policy["kp"], policy["kd"], policy["clock"]["period_s"]) == (35, 0.5, 0.73)


def test_start_keys_a_heading_and_held_torque(cli):
    checkout("keyed.py", 90)
    policy, out = learnt(cli)
    assert "after the keys 3, 4." in out
    assert policy["observation"][1:3] == [
        {"term": "command", "scale": [2, 2, 0.25]},
        {"term": "joint_pos_rel", "zero": KNEES},
    ]
    assert policy["history"]["order"] == "newest_first" and policy["action"]["speed"] == KNEES
    assert policy["actuators"] == {"pd_period_s": 0.01}


def test_what_is_not_explained_is_named_and_never_scored(cli, refused):
    checkout(
        "typed.py", 35, ('0.25 * data.sensor("gyro").data', 'np.tanh(data.sensor("gyro").data)')
    )
    policy, out = learnt(cli, expect=1)
    assert "nothing explains inputs 3-5" in out and "inputs 3-5" in policy["draft"]
    assert policy["observation"][1] == {"term": "unexplained", "params": {"size": 3}}
    for command in (["bench", "quick"], ["limits"], ["preflight"], ["pick"]):
        assert "is a draft, and gets no score" in refused(*command, "mine")
    assert "not fit for a robot" in refused("policies", "export", "mine", "-o", "deploy")
    del policy["draft"]
    Path("mine/policy.yaml").write_text(yaml.safe_dump(policy))
    assert "only a draft can have this one" in refused("bench", "quick", "mine")


def test_a_command_of_another_name_must_be_named(cli, refused):
    hidden = ("select.select([sys.stdin], [], [], 0)[0]", "False")
    checkout("typed.py", 35, hidden, ("forward", "a"), ("left", "b"), ("turn", "c"))
    assert "name its variable with --command" in learnt(cli, expect=1)[1]
    shutil.rmtree("mine")
    assert "Its command is a, b, c." in learnt(cli, "--command=a,b,c")[1]


@pytest.mark.parametrize(
    "text, words",
    [
        (
            "try:\n import unitree_sdk2py.core\nexcept BaseException:\n open('went on', 'w')",
            "--program",
        ),
        ("import rclpy", "it imports rclpy, by which it could reach a real robot"),
        (
            "\nopen('/nowhere/policy.pt')",
            "No such file or directory: '/nowhere/policy.pt', at sim2sim.py:2; run it from",
        ),
        (
            "import argparse as a; p = a.ArgumentParser(); p.add_argument('cfg'); p.parse_args()",
            "required: cfg); run it from the folder that it expects, with its own arguments",
        ),
        ("import threading; threading.Event().wait()", "it was stopped after 2 s"),
    ],
)
def test_a_script_that_cannot_be_learnt_says_why(refused, monkeypatch, text, words):
    monkeypatch.setattr(script, "LIMIT_S", 2 if "stopped after" in words else 60)
    Path("sim2sim.py").write_text(text)
    assert words in refused("policies", "import", "sim2sim.py", "-o", "mine")
    assert [path.name for path in Path().iterdir()] == ["sim2sim.py"]


def test_a_script_cannot_reach_the_network(cli):
    with socket.create_server(("127.0.0.1", 0)) as robot:
        Path("sim2sim.py").write_text(
            f"import socket; socket.create_connection({robot.getsockname()})"
        )
        error = cli("policies", "import", "sim2sim.py", "-o", "mine", expect=2).err
        robot.setblocking(False)
        with pytest.raises(BlockingIOError):
            robot.accept()
    assert "OSError" in error or "ConnectionRefusedError" in error
