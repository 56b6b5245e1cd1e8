"""`policies check`, on good policies that have been broken in each of the usual ways."""

import json
import re
from pathlib import Path

import onnx
import pytest
import yaml

from surefoot.diagnosis.check import CheckOptions, check
from surefoot.diagnosis.check_trials import CheckTrial, CheckTrials
from surefoot.diagnosis.routine import Subject
from surefoot.diagnosis.wiring import search
from surefoot.policies.catalogue import document_of, from_catalogue
from surefoot.policies.policy import load_policy
from surefoot.recordings.recorder import first_difference

MJLAB_WALKER = "unitreerobotics/unitree_rl_mjlab/deploy/robots/g1/config/policy/velocity/v0"
STANDING_GO2 = "felipeosmar/unitree_rl_mjlab/deploy/robots/go2/config/policy/velocity/v0"
MENAGERIE = "google-deepmind/mujoco_menagerie"


def checked(policy, robot=None, quick=False):
    """In this process, which spares a worker's start."""
    subject = CheckOptions(robot=robot).subject(str(policy), print)
    return check(subject, quick).model_dump(mode="json")


@pytest.fixture
def few_trials(monkeypatch):
    """For searches that find nothing, and would otherwise try every pair."""
    monkeypatch.setattr(search, "MAX_TRIALS", 12)


def write(name, **changes):
    Path("policy.yaml").write_text(
        yaml.safe_dump({"extends": name, "assumed": list(changes), **changes})
    )
    return "policy.yaml"


def with_term(name, old, new):
    def is_it(term):
        return (term if isinstance(term, str) else term["term"]) == old

    return {
        "observation": [new if is_it(term) else term for term in document_of(name)["observation"]]
    }


@pytest.mark.parametrize(
    "name, changes, fix",
    [
        ("rl_lab", {"joints": ["*"]}, "Isaac Lab's order"),
        ("go1_playground", {"joints": ["FL_*", "FR_*", "RL_*", "RR_*"]}, "MuJoCo's order"),
        ("rl_lab", {"history": {"layout": "by_frame"}}, "layout to by_term"),
        ("gr00t_wbc", {"history": {"order": "newest_first"}}, "order to oldest_first"),
        ("holosoma", {"action": {"scale": 1.0}}, "action.scale to 0.25"),
        ("holosoma", with_term("holosoma", "joint_vel", "joint_vel"), "scale joint_vel by 0.05"),
        (
            "rl_mjlab",
            with_term("rl_mjlab", "base_ang_vel", "base_ang_vel_world"),
            "observe base_ang_vel instead",
        ),
        (
            "playground",
            with_term("playground", "imu_lin_vel", "base_lin_vel_world"),
            "lin_vel instead",
        ),
    ],
)
@pytest.mark.slow
def test_it_names_the_change_that_makes_a_broken_policy_walk(mirror, name, changes, fix):
    findings = checked(write(name, **changes))
    assert not findings["ok"] and fix in findings["fixes"][0]["change"]
    assert findings["blame"] == "wiring"


@pytest.mark.slow
def test_a_good_policy_passes_and_shows_its_dead_zone(mirror, cli):
    findings = json.loads(cli("policies", "check", "homie", "--json").out)
    assert findings["ok"] and not findings["fixes"]
    assert [trial["name"] for trial in findings["trials"]] == [
        *("stand", "walk", "strafe", "turn"),
        *("walk back", "strafe right", "turn right"),
    ]
    assert findings["verdict"] == "homie stands and walks." and findings["fixed"] is None
    assert findings["dead_zones"]["vx"] >= 0.1


@pytest.mark.slow
def test_a_joint_at_its_torque_limit_is_named(cli):
    Path("policy.yaml").write_text("extends: holosoma\ntorque_limit: {left_elbow_joint: 0.1}")
    assert (
        "Time at the torque limit: left_elbow_joint" in cli("policies", "check", "policy.yaml").out
    )


@pytest.mark.parametrize(
    "name, command, achieved, verdict, passes",
    [
        ("stand", (0, 0, 0), (0.12, 0, 0.08), "ok", True),
        ("stand", (0, 0, 0), (0.47, 0, 0), "drifts", False),
        ("walk", (0.5, 0, 0), (0.79, 0, 0), "overshoots", False),
        ("walk", (0.5, 0, 0), (0.5, 0, -0.4), "drifts", False),
        ("walk", (0.5, 0, 0), (0, 0, 0), "weak", False),
        ("turn", (0, 0, 0.8), (0, 0, 0), "weak", True),
        ("turn right", (0, 0, -0.8), (0, 0, 0.7), "reversed", False),
        ("walk back", (-0.4, 0, 0), None, "fell", False),
    ],
)
def test_every_axis_is_judged_both_ways(name, command, achieved, verdict, passes):
    trial = CheckTrial(name=name, command=command, achieved=achieved, upright_s=4)
    assert (trial.verdict, trial.passes) == (verdict, passes)


@pytest.mark.slow
def test_reversed_axes_are_flipped_in_a_new_policy_that_overwrites_nothing(mirror, cli, refused):
    flipped = {"term": "command", "scale": [1, -1, -1]}
    policy = write("rl_mjlab", **with_term("rl_mjlab", "command", flipped))
    before = Path(policy).read_bytes()
    out = cli("policies", "check", policy, "--out=-fixed", expect=1).out
    assert out.endswith("To drive it: surefoot ./-fixed/policy.yaml\n")
    assert "goes the opposite way" in out and "flip the sign of vy and wz" in out
    assert "Dead zones" not in out and Path(policy).read_bytes() == before
    fixed = yaml.safe_load(Path("-fixed/policy.yaml").read_bytes())
    assert {"term": "command", "scale": [1, 1, 1]} in fixed["observation"]
    assert "exists already" in refused("policies", "check", policy, "--out=-fixed")


@pytest.mark.slow
def test_a_soft_waist_that_makes_it_too_fast_is_made_rigid(mirror, cli):
    policy = write("rl_gym", kp={"waist_*": 200}, kd={"waist_*": 3})
    findings = json.loads(cli("policies", "check", policy, "--json", expect=1).out)
    assert findings["fixed"]["ok"] and Path(findings["fixed"]["path"]).is_file()
    assert findings["trials"][1]["verdict"] == "overshoots"
    assert findings["fixes"][0]["settings"] == ["rigid"]
    assert findings["fixed"]["trials"][1]["achieved"][0] == pytest.approx(0.5, abs=0.05)


@pytest.mark.slow
def test_two_mistakes_are_found_together():
    terms = with_term("holosoma", "gravity", {"term": "gravity", "scale": -1})
    findings = checked(write("holosoma", action={"scale": 1.0}, **terms))
    assert set(findings["fixes"][0]["settings"]) == {"action.scale", "gravity.scale"}


@pytest.fixture
def mjlab_export(mirror):
    return onnx.load(mirror / MJLAB_WALKER / "exported/policy.onnx")


@pytest.mark.slow
def test_gains_in_actuator_order_are_put_back(mjlab_export):
    metadata = {entry.key: entry for entry in mjlab_export.metadata_props}
    right_kp = [float(kp) for kp in metadata["joint_stiffness"].value.split(",")]
    by_motor = [14.251, 40.179, 99.098, 16.778, 28.501]
    order = sorted(range(29), key=lambda joint: by_motor.index(right_kp[joint]))
    for key in ("joint_stiffness", "joint_damping"):
        values = metadata[key].value.split(",")
        metadata[key].value = ",".join(values[joint] for joint in order)
    onnx.save(mjlab_export, "policy.onnx")
    findings = checked("policy.onnx")
    assert any("left and right gains differ" in warning for warning in findings["warnings"])
    assert "actuator order" in findings["verdict"]
    assert findings["fixes"][0]["file"]["kp"] == right_kp


@pytest.mark.slow
def test_a_missing_normaliser_is_the_first_suspect(mjlab_export, few_trials):
    mjlab_export.graph.node[2].input[0] = "obs"
    del mjlab_export.graph.node[:2]
    onnx.save(mjlab_export, "policy.onnx")
    findings = checked("policy.onnx")
    assert findings["blame"] == "unknown" and findings["search_trials"] == 12
    assert "first suspect is a missing observation normaliser" in findings["verdict"]


@pytest.mark.slow
def test_a_fixed_batch_is_named_and_runs(mjlab_export):
    for tensor in (mjlab_export.graph.input[0], mjlab_export.graph.output[0]):
        tensor.type.tensor_type.shape.dim[0].dim_value = 4096
    onnx.save(mjlab_export, "policy.onnx")
    assert "4096 x 98" in " ".join(checked("policy.onnx", quick=True)["warnings"])


@pytest.mark.parametrize(
    "policy, model, evidence, remedy",
    [
        ("go2_om1", "unitree_go2", "damping is far above the policy's kd", "set damping to 0"),
        ("h1_rl_gym", "unitree_h1", "foot reaches from -5 cm", "--robot h1"),
    ],
)
@pytest.mark.slow
def test_a_right_policy_on_a_wrong_model_blames_the_model(mirror, policy, model, evidence, remedy):
    findings = checked(policy, mirror / MENAGERIE / model / "scene.xml")
    assert findings["blame"] == "model" and not findings["fixes"]
    assert evidence in findings["verdict"] and remedy in findings["verdict"]


def test_a_model_without_armature_or_limits_or_of_another_mass_is_warned_of(mirror):
    folder = mirror / MENAGERIE / "unitree_go2"
    xml = (folder / "go2.xml").read_text(encoding="utf-8")
    xml = xml.replace('meshdir="assets"', f'meshdir="{folder / "assets"}"')
    xml = re.sub(r'ctrlrange="[^"]*"', "", xml).replace('mass="6.921"', 'mass="10"')
    Path("go2.xml").write_text(xml, encoding="utf-8")
    Path("robot.yaml").write_text("{name: mine, mjcf: go2.xml, damping: 0, armature: 0}")
    warnings = " ".join(checked("go2_rl_lab", "robot.yaml", quick=True)["warnings"])
    assert all(words in warnings for words in ("no armature", "no torque limit", "mass is 18.3 kg"))


@pytest.mark.slow
def test_a_policy_that_only_stands_is_blamed_itself(mirror, few_trials):
    findings = checked(mirror / STANDING_GO2)
    assert findings["blame"] == "policy" and not findings["fixes"] and not findings["fixed"]


@pytest.mark.parametrize("policy, index", [("holosoma", 1), ("holosoma_dance", 0)])
@pytest.mark.slow
def test_a_trial_can_be_replayed(g1, policy, index):
    subject = Subject(from_catalogue(policy), g1.source)
    trial = check(subject, quick=True).trials[index]
    recording = CheckTrials.of(subject).record(trial.name)
    assert first_difference(recording, load_policy) is None
    if trial.achieved:
        measured = recording.measured_velocity(slice(50, None)).mean(0)
        assert measured == pytest.approx(trial.achieved, abs=0.02)


@pytest.mark.slow
def test_a_value_that_a_file_states_is_changed_only_if_it_is_suspected(cli, refused):
    Path("policy.yaml").write_text("{extends: holosoma, action: {scale: 1.0}}")
    findings = checked("policy.yaml")
    assert not findings["fixes"] and "add --suspect all" in findings["verdict"]
    assert "action.scale to 0.25" in cli("policies", "check", ".", "--suspect=action", expect=1).out
    assert "did you mean 'action'" in refused("policies", "check", ".", "--suspect=actoin")
