"""`check` on small exports and models whose right result is known from a plain MuJoCo loop."""

import runpy
from pathlib import Path

import pytest
from exports import copy_of, edit

from surefoot.diagnosis.check import CheckOptions
from surefoot.diagnosis.check_trials import CheckTrials
from surefoot.policies.lookup import PolicyFinder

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
        (["lin_vel_cmd_levels", "mine"], 1, 0.2, "mine widens the turning range"),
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
