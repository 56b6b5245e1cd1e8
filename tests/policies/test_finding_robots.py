"""A policy finds its robot, or says which robots fit and how to choose."""

import json
import shutil
from pathlib import Path

import pytest
from exports import GO2_RL_LAB, GO2_URDF, RL_LAB, copy_of

from surefoot.files.errors import InputError
from surefoot.policies.catalogue import from_catalogue
from surefoot.policies.lookup import find_policies_and_robot

GO2_MJLAB = "felipeosmar/unitree_rl_mjlab/deploy/robots/go2/config/policy/velocity/v0"
G1_23 = "mht3/softmimic_mjlab/deploy/robots/g1_23dof/config/policy/velocity/v0"
GYM = "unitreerobotics/unitree_rl_gym"


def find(*words, robot=None):
    return find_policies_and_robot([*map(str, words)], robot and str(robot), lambda text: None)


@pytest.mark.parametrize(
    "words, robot, names",
    [
        (["rl_lab"], None, ["rl_lab"]),
        (["rl_lab"], "go2", ["go2_rl_lab"]),
        (["rl_lab", "OM1"], None, ["go2_rl_lab", "go2_om1"]),
        (["playground"], "go1", ["go1_playground"]),
        (["h1"], None, ["h1_rl_gym"]),
        (["all"], "go2", ["go2_rl_lab", "go2_robot_lab", "go2_om1"]),
    ],
)
def test_a_short_name_means_the_policy_of_the_robot_at_hand(mirror, words, robot, names):
    policies, source = find(*words, robot=robot)
    assert [policy.digest for policy in policies] == [from_catalogue(n).digest for n in names]
    assert source.family == policies[0].file.robot


def test_a_quadruped_is_taken_for_a_go2_only_where_nothing_names_another(mirror):
    (policy,), robot = find(copy_of(mirror / GO2_RL_LAB))
    assert robot.family == "go2" and "go1 fits too" in policy.assumed["robot"]
    with pytest.raises(InputError, match="b2, which is not built in; pass --robot"):
        find(Path("run").rename("b2_flat"))
    (policy,), _ = find(mirror / GO2_RL_LAB, robot="go1")
    assert "its folders name go2" in policy.assumed["robot"]


def test_joint_names_that_fit_two_robots_ask_for_one(mirror):
    shutil.copyfile(mirror / GO2_MJLAB / "exported/policy.onnx", "dog.onnx")
    with pytest.raises(InputError, match=r"fit both go\d and go\d; pass one as --robot"):
        find("dog.onnx")
    assert find(Path("dog.onnx").rename("go1_flat.onnx"))[1].family == "go1"


def test_xml_path_gives_the_robot_and_the_joint_order(mirror):
    config = mirror / GYM / "deploy/deploy_mujoco/configs/h1_2.yaml"
    (policy,), robot = find(config)
    assert robot.family == "h1_2" and policy.file.joints[1] == "left_hip_pitch_joint"
    (policy,), _ = find(config, robot=next(mirror.rglob("xmls/h1_2.xml")))
    assert len(policy.file.rigid) == 15


@pytest.mark.parametrize(
    "words, robot, message",
    [
        ([GO2_RL_LAB], "g1", "a policy for another robot"),
        ([GO2_RL_LAB], "franka", "franka is an arm"),
        ([GO2_RL_LAB], "t1", "does not say which is which"),
        ([RL_LAB], "go2", "go2 has no motor 12"),
        ([GO2_MJLAB], "h1", "h1 has no joint 'FL_hip_joint'"),
        (["holosoma"], "go2", "a policy for the robot g1"),
        (["om1"], "franka", "a policy for the robot go2"),
        (["holosoma", "om1"], None, "one robot at a time"),
        (["go2"], None, "could be any of go2_om1"),
        ([GO2_URDF], None, "is a robot, not a policy"),
    ],
)
def test_a_policy_for_another_robot_gets_a_sentence(mirror, refused, words, robot, message):
    words = [mirror / word if "/" in word else word for word in words]
    flags = ["--robot", robot] if robot else []
    assert message in refused("bench", "tour", *words, *flags, "--dry-run")


@pytest.mark.slow
def test_an_import_remembers_a_users_robot(mirror, cli):
    cli("policies", "import", mirror / GO2_RL_LAB, "--robot", mirror / GO2_URDF, "-o", "mine")
    assert find("mine")[1].file.urdf == "go2.urdf"
    assert not find("mine", robot="go2")[1].user_files
    assert json.loads(cli("policies", "check", "mine", "--quick", "--json").out)["ok"]
    cli("policies", "import", mirror / GO2_RL_LAB, "--robot", "go1", "-o", "other")
    assert find("other")[1].family == "go1" and len(list(Path("other").glob("*.yaml"))) == 1


@pytest.mark.parametrize("flags", [[], ["--robot", "g1"]], ids=["own robot", "rigid on the g1"])
@pytest.mark.slow
def test_a_policy_for_the_23_motor_g1_walks(mirror, cli, flags):
    outcome = cli("policies", "check", mirror / G1_23, *flags, "--quick", "--json")
    stand, walk = json.loads(outcome.out)["trials"][:2]
    assert (stand["achieved"][0], walk["achieved"][0]) == pytest.approx((0, 0.51), abs=0.05)


def test_the_g1_stands_in_for_its_variant_beside_its_own_policies(mirror):
    assert find(mirror / G1_23)[1].family == "g1_23dof"
    assert find(mirror / G1_23, "holosoma")[1].family == "g1"
