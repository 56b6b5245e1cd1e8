"""`check` on small exports and models whose right result is known from a plain MuJoCo loop."""

import re
import runpy
from pathlib import Path

import pytest
from exports import GO2_RL_LAB, copy_of, edit

from surefoot.diagnosis.check import CheckOptions, check
from surefoot.diagnosis.check_trials import CheckTrials
from surefoot.diagnosis.suspects import model_suspects, wiring_warnings
from surefoot.diagnosis.wiring import search
from surefoot.diagnosis.wiring.fix import Fix
from surefoot.policies.lookup import PolicyFinder
from surefoot.policies.policy import LoadedPolicy
from surefoot.sim.robots import load_robot

OM1_G1 = "OpenMind/OM1-sim/isaac_sim/checkpoints/g1"


@pytest.fixture
def cases(mirror):
    return mirror.parent / "cases"


def subject_of(policy, robot=None):
    return CheckOptions(robot=robot and str(robot)).subject(str(policy), print)


@pytest.mark.parametrize(
    "case, policy, robot, speed",
    [
        ("onnx-unclear-refusals", "in/open_width", "go2.yaml", 0.38),
        ("onnx-unclear-refusals", "in/value_first", "go2.yaml", 0.38),
        ("rl-sar-action-clips-merged", "in/go2/leaning", "go2.yaml", 0.35),
        ("rl-sar-wheels-refused", "in/wheeled/roll", "{case}/wheeled.xml", 0.5),
    ],
)
def test_it_walks_at_the_speed_of_a_plain_loop(cases, case, policy, robot, speed):
    runpy.run_path(str(cases / case / "make.py"))
    Path("go2.yaml").write_text("{extends: go2, condim: null}")  # That loop had Menagerie's feet.
    subject = subject_of(policy, robot.format(case=cases / case))
    walk = next(trial for trial in CheckTrials(subject) if trial.name == "walk")
    assert walk.achieved[0] == pytest.approx(speed, abs=0.03)
    assert not subject.policy.not_applied


@pytest.mark.parametrize(
    "curricula, vx, wz, words",
    [
        (["lin_vel_cmd_levels"], 1, 0.1, "no curriculum widens the turning range"),
        (["ang_vel_cmd_levels"], 0.1, 0.2, "no curriculum widens the forward range"),
        (
            ["lin_vel_cmd_levels", "mine"],
            1,
            0.2,
            "reached limit_ranges (forward, sideways, turning)",
        ),
    ],
)
@pytest.mark.slow
def test_only_a_curriculum_widens_a_command_range(mirror, curricula, vx, wz, words):
    path = copy_of(mirror / OM1_G1) / "params/env.yaml"
    terms = {name: {"func": f"mdp:{name}"} for name in curricula} | {"switched_off": None}
    edit(path, lambda config: config.update(curriculum=terms))
    (source,) = PolicyFinder().find(str(path))
    assert (source.file.commands.vx[1], source.file.commands.wz[1]) == (vx, wz)
    assert words in source.assumed["commands"]
    (deployed,) = PolicyFinder().find(str(path.with_name("deploy.yaml")))
    assert deployed.file.commands.wz == (-0.2, 0.2)
    assert ("turning range" in deployed.assumed.get("commands", "")) == (wz == 0.1)


def checked(policy, robot=None, *, quick=False):
    return check(subject_of(policy, robot), quick)


@pytest.fixture
def few_trials(monkeypatch):
    monkeypatch.setattr(search, "MAX_TRIALS", 2)


@pytest.mark.slow
def test_springs_on_the_base_and_the_joints_are_named(mirror, cases):
    result = checked(mirror / GO2_RL_LAB, cases / "base-spring-not-named/sprung.xml")
    assert result.blame == "model" and "free joint has a stiffness of 10" in result.verdict
    assert "a spring in 12 joints" in result.verdict and "armature" not in result.verdict


@pytest.mark.parametrize(
    "old, new, words",
    [
        ('type="free"', 'type="free" damping="2"', "free joint has a damping of 2"),
        ('type="free"', 'type="free" armature="1"', "free joint has an armature of 1"),
        ("<default>", '<option gravity="0 0 0"/><default>', "has no gravity"),
    ],
)
def test_what_no_real_robot_has_is_a_suspect(mirror, cases, old, new, words):
    xml = (cases / "base-spring-not-named/sprung.xml").read_text()
    Path("pup.xml").write_text(xml.replace('stiffness="10"', "").replace(old, new))
    subject = subject_of(mirror / GO2_RL_LAB, "pup.xml")
    robot = load_robot(subject.robot)
    suspects = model_suspects(LoadedPolicy(subject.policy, robot), robot)
    assert words in next(suspects).sentence


@pytest.mark.slow
def test_keys_that_were_not_applied_are_suspected_before_the_policy(mirror, few_trials):
    path = copy_of(mirror / GO2_RL_LAB) / "params/deploy.yaml"
    changes = {"smoothing": 0.2, "scale": [0] * 12}
    edit(path, lambda config: config["actions"]["JointPositionAction"].update(changes))
    result = checked(path)
    assert result.blame == "unknown"
    assert "does not apply: actions.JointPositionAction.smoothing" in result.verdict


@pytest.fixture
def pup_with_servos(cases):
    xml = (cases / "base-spring-not-named/sprung.xml").read_text().replace('stiffness="10"', "")
    servos = "".join(
        f'<position joint="{joint}" kp="25" kv="0.5" forcerange="-24 24"/>'
        for joint in re.findall(r'joint name="(\w+_joint)"', xml)
    )
    xml = re.sub(r"<actuator>.*</actuator>", "", xml, flags=re.DOTALL)
    Path("pup.xml").write_text(xml.replace("</mujoco>", f"<actuator>{servos}</actuator></mujoco>"))
    Path("robot.yaml").write_text("{name: pup, mjcf: pup.xml}")
    return "robot.yaml"


@pytest.mark.slow
def test_the_gains_of_the_models_servos_are_tried(mirror, pup_with_servos):
    Path("policy.yaml").write_text("{extends: go2_rl_lab, kp: 1, kd: 0}")
    (fix,) = checked("policy.yaml", pup_with_servos).fixes
    assert fix.settings == ["servo gains"] and "kp 25 and kd 0.5" in fix.change


def test_a_larger_command_never_makes_up_for_weaker_actions():
    weaker, louder, order = (
        Fix(key, "", {}) for key in ("action.scale", "command.scale", "joints")
    )
    assert not (search.may_follow(louder, [weaker]) or search.may_follow(weaker, [louder]))
    assert search.may_follow(louder, [order]) and not search.may_follow(order, [order])


def test_gains_that_surefoot_chose_draw_no_warning(mirror):
    Path("robot.yaml").write_text("{extends: g1, kp: {left_elbow_joint: 5}}")
    Path("unequal.yaml").write_text("{extends: holosoma, kp: {left_elbow_joint: 5}}")
    Path("released.yaml").write_text(
        "{extends: holosoma, kp: {left_elbow_joint: 5}, release: ['*_elbow_joint']}"
    )
    for name, expected in {"unequal.yaml": True, "released.yaml": False}.items():
        subject = subject_of(name, "robot.yaml")
        episode = CheckTrials(subject).episode
        warnings = " ".join(wiring_warnings(subject.policy, episode.policy, episode.world))
        assert ("left and right gains differ" in warnings) == expected


def test_a_robot_of_the_policys_own_name_draws_no_warning(mirror):
    Path("robot.yaml").write_text("{extends: go2, name: go2w}")
    Path("policy.yaml").write_text("{extends: go2_rl_lab, robot: go2w}")
    subject = subject_of("policy.yaml", "robot.yaml")
    assert not LoadedPolicy(subject.policy, load_robot(subject.robot)).warnings
