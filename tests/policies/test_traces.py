"""`policies import NETWORK`, with a trace and without, and joints that a model names otherwise."""

import csv
import re
import shutil
from pathlib import Path

import mujoco
import numpy as np
import pytest
import yaml
from conftest import ROOT, recorder_for
from networks import linear_network

from surefoot.policies.catalogue import from_catalogue
from surefoot.policies.joint_maps import propose_map
from surefoot.policies.lookup import find_policies_and_robot
from surefoot.policies.networks import Network
from surefoot.policies.policy import LoadedPolicy
from surefoot.recordings.storage import save_recording
from surefoot.sim import ScriptPlan
from surefoot.sim.conditions import Conditions
from surefoot.sim.robots import find_robot, load_robot

PUP = Path(__file__).with_name("scripts") / "pup.xml"
JOINTS = [f"{leg}_{part}" for leg in ("FL", "FR", "RL", "RR") for part in ("hip", "knee")]
POSE = np.tile([0.4, -0.8], 4)


def written():
    return yaml.safe_load(Path("mine/policy.yaml").read_text())


def logged(commands=((0.5, 0, 0), (0.2, 0.3, 0), (-0.3, 0, 0.6), (0, 0, 0)), skip=0):
    """Runs a controller in plain MuJoCo, with the logger that the manual gives."""
    linear_network(Path("policy.onnx"), {"obs": 60}, 8)
    manual = (ROOT / "docs" / "add-your-policy.md").read_text(encoding="utf-8")
    logger = {}
    exec(re.search(r"(?s)```python\n(import csv.*?)```", manual)[1], logger)
    network, model = Network(Path("policy.onnx")), mujoco.MjModel.from_xml_path(str(PUP))
    data, action, frames = mujoco.MjData(model), np.zeros(8), np.zeros((2, 30))
    gains = np.full(8, 30), np.ones(8)
    for tick in range(160):
        command, q, dq = commands[tick * len(commands) // 160], data.qpos[7:], data.qvel[6:]
        frame = np.r_[0.25 * data.qvel[3:6], np.multiply(command, 2), q - POSE, 0.05 * dq, action]
        frames = np.vstack([frames[1:], frame])
        action = network(frames.ravel())
        targets = POSE + 0.3 * action
        if tick >= skip:
            state = data.qpos[3:7], data.qvel[3:6], q, dq
            logger["log"](
                JOINTS, data.time, command, *state, frames.ravel(), action, targets, *gains
            )
        for _ in range(4):
            data.ctrl = 30 * (targets - data.qpos[7:]) - data.qvel[6:]
            mujoco.mj_step(model, data)
    logger["file"].close()


def learn(cli, trace="trace.csv", expect=0):
    shutil.rmtree("mine", ignore_errors=True)
    arguments = "policy.onnx", "--robot", PUP, "--trace", trace, "-o", "mine"
    return cli("policies", "import", *arguments, expect=expect)


def test_the_manuals_logger_gives_the_wiring_however_its_file_is_saved(cli):
    logged()
    learn(cli)
    policy = written()
    assert policy["observation"] == [
        {"term": "base_ang_vel", "scale": 0.25},
        {"term": "command", "scale": 2},
        *("joint_pos_rel", {"term": "joint_vel", "scale": 0.05}, "last_action"),
    ]
    assert policy["history"] == {"length": 2, "layout": "by_frame", "fill": "zeros"}
    assert policy["action"] == {"scale": 0.3} and policy["default_pose"]["RR_knee"] == -0.8
    assert (policy["kp"], policy["kd"], policy["assumed"]) == (30, 1, ["commands"])

    header, *rows = Path("trace.csv").read_text().splitlines()
    rows = [row.replace(",", ";").replace(".", ",") for row in rows for _ in range(2)]
    text = "\r\n".join(["Run 7", "", header.upper().replace(",", ";"), *rows, ";;", ""])
    Path("sheet.csv").write_text(text, encoding="utf-8-sig")
    learn(cli, "sheet.csv")
    assert written() == policy


def test_a_trace_that_starts_in_mid_run_leaves_the_fill_open(cli):
    logged(skip=10)
    assert "what fills the history at first" in learn(cli).out


@pytest.mark.parametrize(
    "commands, words",
    [
        (((0.5, 0, 0), (0.2, 0, 0.3), (0, 0, 0.1)), "never changes vy"),
        (((0.4, 0.2, 0), (0.2, 0.1, 0.3), (0, 0, 0.1)), "only together"),
    ],
)
def test_a_trace_that_does_not_move_enough_gives_a_draft(cli, commands, words):
    logged(commands)
    assert words in learn(cli, expect=1).out and words in written()["draft"]


@pytest.mark.parametrize(
    "dropped, code, words",
    [
        ("kp.", 0, "Assumed, kp: those of pup"),
        ("gyro_y", 2, "it lacks the columns gyro_y"),
        ("in.7", 2, "59 columns in.NAME and 8 out.NAME, but policy.onnx takes 60"),
        ("out.", 2, "it needs columns in.NAME and out.NAME"),
        ("target.", 1, "no columns target.JOINT, so action is not settled"),
    ],
)
def test_a_trace_that_lacks_columns_says_which(cli, dropped, code, words):
    logged()
    rows = list(csv.reader(Path("trace.csv").read_text().splitlines()))
    kept = [i for i, name in enumerate(rows[0]) if not name.startswith(dropped)]
    Path("trace.csv").write_text("\n".join(",".join(row[i] for i in kept) for row in rows))
    outcome = learn(cli, expect=code)
    assert words in outcome.out + outcome.err


def test_a_trace_with_few_digits_or_a_cut_end(cli):
    logged()
    text = Path("trace.csv").read_text()
    Path("cut.csv").write_text(text[:-300])
    assert "Over 159 ticks" in learn(cli, "cut.csv").out
    Path("rough.csv").write_text(re.sub(r"\d\.\d+(e-\d+)?", lambda m: f"{float(m[0]):.3f}", text))
    assert "too few digits" in learn(cli, "rough.csv", expect=1).out


@pytest.mark.slow
def test_an_exports_trace_is_proven_unless_its_quaternion_is_mixed_up(mirror, cli):
    cli("policies", "export", "go2_rl_lab", "-o", "out")
    learning = "policies", "import", "out/policy.onnx", "--robot=go2", "--trace"
    assert "Assumed, kp" not in cli(*learning, "out/trace.csv", "-o", "mine").out
    order = "base_qw,base_qx,base_qy,base_qz", "base_qz,base_qw,base_qx,base_qy"
    Path("mixed.csv").write_text(Path("out/trace.csv").read_text().replace(*order))
    assert "only in another order" in cli(*learning, "mixed.csv", "-o", "mixed", expect=1).out


def test_a_trace_of_other_weights_is_not_proven(cli):
    logged()
    linear_network(Path("policy.onnx"), {"obs": 60}, 8, seed=1)
    assert "gives other outputs for the same inputs" in learn(cli, expect=1).out


@pytest.mark.slow
def test_a_catalogue_walker_is_learnt_back_from_a_noisy_export(cli):
    commands = [(0, 0, 0, 0), (0.3, 0.5, 0, 0), (2, 0.3, 0.2, 0), (2.5, 0, 0, 0), (3, 0.2, 0, -0.4)]
    task = ScriptPlan(duration_s=4, commands=commands)
    recorder = recorder_for(task=task, conditions=Conditions(noise=0.3, sensor_delay_ms=6))
    while recorder.can_tick:
        recorder.tick()
    save_recording(recorder.recording, Path("run.mcap"))
    cli("export", "run.mcap", "--observations", "-o", "trace.csv")
    source = from_catalogue("holosoma")
    network = source.folder() / source.file.network
    out = cli("policies", "import", network, "--robot=g1", "--trace=trace.csv", "-o", "mine").out
    assert "Proven" in out and written()["clock"]["while_standing"] == "restarts"


def test_a_bare_network_gets_a_draft_for_its_robot(cli, refused):
    linear_network(Path("policy.onnx"), {"obs": 35 * 15}, 8)
    assert "import policy.onnx --robot ROBOT -o mine" in refused("policies", "check", "policy.onnx")
    cli("policies", "import", "policy.onnx", "--robot", PUP, "-o", "mine")
    policy, text = written(), Path("mine/policy.yaml").read_text()
    assert policy["joints"] == JOINTS and policy["observation"][-1] == "yaw"
    assert policy["history"]["length"] == 15 and "unitree_rl_gym's" in text
    assert {"joints", "kp", "default_pose", "observation", "action"} <= {*policy["assumed"]}
    assert "is a draft" in refused("bench", "quick", "mine")


@pytest.mark.parametrize(
    "name, text, words",
    [
        (
            "scripts/play.py",
            "import torch\nif __name__ == '__main__': mj_step()",
            "import scripts/play.py -o mine",
        ),
        ("src/controller.cpp", "", "import logs/policy.onnx --robot ROBOT --trace run.csv -o mine"),
    ],
)
def test_a_refusal_points_to_the_import_that_suits_the_checkout(refused, name, text, words):
    linear_network(Path("logs/policy.onnx"), {"obs": 7}, 8)
    for folder in (Path(".git"), Path(name).parent):
        folder.mkdir()
    Path(name).write_text(text)
    assert words in refused("policies", "check", "logs/policy.onnx")


def test_joints_of_other_names_are_mapped_for_the_user_to_look_over(cli, refused):
    linear_network(Path("theirs/policy.onnx"), {"obs": 8}, 8)
    names = [f"{leg}_{part}" for part in ("kn", "hy") for leg in ("hr", "hl", "fr", "fl")]
    policy = {"robot": "spot", "network": "policy.onnx", "joints": names, "kd": 1}
    policy |= {
        "kp": {"*_kn": 50, "*_hy": 20},
        "action": {"scale": 0.2},
        "observation": ["joint_vel"],
    }
    Path("theirs/policy.yaml").write_text(yaml.safe_dump(policy))
    assert "If hr_kn is its RR_knee" in refused("policies", "check", "theirs", "--robot", PUP)
    cli("policies", "import", "theirs", "--robot", PUP, "-o", "mine")
    assert written()["joint_map"]["fl_hy"] == "FL_hip"
    (source,), robot = find_policies_and_robot(["mine"], None, str)
    wiring = LoadedPolicy(source, load_robot(robot)).wiring
    assert wiring.driven.tolist() == [7, 5, 3, 1, 6, 4, 2, 0] and wiring.kp.tolist() == [20, 50] * 4


def test_a_map_is_proposed_only_where_the_names_settle_it(g1):
    go1 = load_robot(find_robot("go1"))
    anymal = [f"{leg}_{part}" for leg in ("LF", "RF", "LH", "RH") for part in ("HAA", "HFE", "KFE")]
    proposed = propose_map(anymal, go1)
    assert [proposed[name] for name in anymal[9:]] == [
        "RR_hip_joint",
        "RR_thigh_joint",
        "RR_calf_joint",
    ]
    assert propose_map(["L_HipPitch", "r_knee"], g1) == {
        "L_HipPitch": "left_hip_pitch_joint",
        "r_knee": "right_knee_joint",
    }
    assert propose_map(["left_hip"], g1) is None and propose_map(["j1", "j2"], g1) is None
