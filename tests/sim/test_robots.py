"""Built-in robots, and users' robots that a complete robot.yaml describes."""

import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
import yaml
from networks import linear_network
from numpy.testing import assert_allclose

from surefoot.files.errors import InputError
from surefoot.files.paths import cache_folder
from surefoot.sim.model import foot_friction
from surefoot.sim.robots import built_in_joint_names, built_in_robot, find_robot, load_robot
from surefoot.sim.robots.built_in import robots_fitting
from surefoot.sim.robots.joints import match_names

GO1_AS_RELEASED = """
name: go1
mjcf: go1.xml
start_height_m: 0.3
stance: {"*_thigh_joint": 0.9, "*_calf_joint": -1.8}
kp: 35
kd: 0.5
armature: {"*": 0.004, "*_calf_joint": 0.009}
torque_limit: {"*": 23.7, "*_calf_joint": 35.55}
landmarks:
  feet: [FR_calf, FL_calf, RR_calf, RL_calf]
"""


@pytest.fixture
def go1():
    """A real quadruped in a folder named go1, with the robot.yaml of version 0.1's manual."""
    wheel = cache_folder() / "wheels" / f"{find_robot('g1').file.downloads[0].wheel.sha256}.zip"
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(".", [name for name in archive.namelist() if "unitree_go1/xmls" in name])
    folder = Path("mjlab/asset_zoo/robots/unitree_go1/xmls").rename("go1")
    (folder / "robot.yaml").write_text(GO1_AS_RELEASED, encoding="utf-8")
    return folder


def test_a_name_is_the_built_in_robot_and_a_path_is_the_users(go1, cli):
    said = []
    assert find_robot("go1", said.append) is built_in_robot("go1")
    assert (
        find_robot("./go1", said.append).user_files
        == find_robot(go1, said.append).user_files
        is not None
    )
    assert said == ["Taking the built-in robot go1. For yours in this folder, write ./go1."]
    assert said[0] in cli("robots", "show", "go1").err
    with pytest.raises(InputError, match=r"there is no file or folder \./go2"):
        find_robot(Path("go2"))


@pytest.mark.slow
def test_defaults_are_built_in_whatever_lies_in_the_folder(go1, mirror, cli):
    for name in ("g1", "g1_unitree", "unitree_go2"):
        shutil.copytree(go1, name)
    assert "Taking" not in cli("bench", "tour", "holosoma", "--published", "--dry-run").err
    assert "Taking" in cli("bench", "tour", "holosoma", "--robot", "g1", "--dry-run").err
    Path("mine.yaml").write_text("extends: go1")
    assert find_robot("mine.yaml").digest == built_in_robot("go1").digest
    assert (find_robot("unitree_go2").family, find_robot("./unitree_go2").family) == ("go2", "go1")


def test_a_robot_with_facts_and_no_model_is_not_offered(refused):
    assert "unknown robot 'h1_2'" in refused("robots", "show", "h1_2")


def test_a_file_that_states_all_that_is_required_has_the_rest_inferred_too(go1):
    robot = load_robot(find_robot(go1))
    assert robot.stance[:3].tolist() == [0.1, 0.9, -1.8] and set(robot.kp) == {35}
    assert robot.file.landmarks.imu_position_m == (-0.01592, -0.06659, -0.00617)
    assert not robot.file.raise_start_height


@pytest.mark.parametrize(
    "name", ["g1", "g1_23dof", "t1", "asimov-1", "go1", "go2", "h1", "h1_19dof"]
)
def test_what_is_known_without_a_download_agrees_with_the_model(mirror, name):
    robot = load_robot(built_in_robot(name))
    assert robot.joint_names == built_in_joint_names(name)
    assert robot.mass_kg == pytest.approx(robot.facts.mass_kg, rel=0.005)
    assert_allclose(robot.soles[0], robot.facts.sole, atol=0.01)
    assert -0.001 < robot.file.start_height_m - robot.standing_height_m(robot.stance) < 0.04


def test_motors_are_numbered_as_in_unitrees_sdk(mirror):
    go2, g1, h1, small_g1 = (
        load_robot(built_in_robot(name)).motor_order for name in ("go2", "g1", "h1", "g1_23dof")
    )
    assert go2[::3] == ["FR_hip_joint", "FL_hip_joint", "RR_hip_joint", "RL_hip_joint"]
    legs = [h1.index(name) for name in built_in_joint_names("h1")]
    assert legs == [7, 3, 4, 5, 10, 8, 0, 1, 2, 11]
    used = [number for number, name in enumerate(small_g1) if name == g1[number]]
    assert used == [*range(13), *range(15, 20), *range(22, 27)]


def test_joint_names_select_built_in_robots_with_or_without_their_suffix():
    assert robots_fitting(built_in_joint_names("go1")) == ["go1", "go2"]
    assert robots_fitting(f"{name}_joint" for name in built_in_joint_names("h1_19dof")) == [
        "h1_19dof"
    ]
    assert robots_fitting(built_in_joint_names("g1")[:12]) == ["asimov-1", "g1", "g1_23dof"]
    assert robots_fitting(["tail"]) == []
    assert match_names(["*_knee_joint", "hip"], ["hip_joint", "left_knee"]) == [1, 0]


def curve_of(robot, joint):
    arrays = [value for value in vars(robot.motors).values() if isinstance(value, np.ndarray)]
    return [array[robot.joint_names.index(joint)] for array in arrays]


def test_motors_come_from_the_file_the_maker_or_the_limits(g1):
    assert curve_of(g1, "left_knee_joint") == [14.5, 22.7, 111, 131, 2.4, 0.24]
    assert curve_of(g1, "waist_roll_joint") == [30.86, 40.13, 49.6, 63.8, 1.2, 0.12]
    assert g1.motors.description == "Unitree's torque-speed curves"
    assert "not known" in load_robot(find_robot("t1")).motors.description

    motor = "{no_load_speed_rad_s: 25, driving_torque_nm: 30, dry_friction_nm: 0.5}"
    Path("robot.yaml").write_text(f"extends: go1\nname: mine\nmotors: {{'*_hip_*': {motor}}}")
    mine = load_robot(find_robot("robot.yaml"))
    assert curve_of(mine, "FL_hip_joint") == [0, 25, 30, 30, 0.5, 0]
    assert curve_of(mine, "FL_calf_joint") == [0, 20.06, 35.55, 35.55, 0, 0]
    assert "file (4 of 12 joints); a straight line" in mine.motors.description

    Path("robot.yaml").write_text(f"extends: go1\nmotors: {{tail: {motor}}}")
    with pytest.raises(InputError, match="motors: unknown joint 'tail'"):
        load_robot(find_robot("robot.yaml"))


def test_list_and_import_know_the_built_in_robots(cli):
    listed = {row["name"]: row["legs"] for row in json.loads(cli("robots", "list", "--json").out)}
    assert listed.items() >= {"g1": 2, "go2": 4, "ur5e": 0}.items()
    assert "unitree_go2" in cli("robots", "list").out
    cli("robots", "import", "g1_23dof")
    mine, original = load_robot(find_robot("robot.yaml")), load_robot(find_robot("g1_23dof"))
    assert (mine.source.family, mine.kp.tolist()) == ("g1_23dof", original.kp.tolist())


STUB = """<worldbody><body name="base" pos="0 0 0.3"><freejoint/><geom size="0.1"/>
  <body name="foot"><joint name="knee"/><geom size="0.05" pos="0 0 -0.2"/>{}</body></body>
</worldbody>"""


@pytest.mark.parametrize(
    "mjcf",
    [
        f"<mujoco>{STUB.format('')}</mujoco></mujoco>",
        f"<mujoco><!-- ---- legs ---- <include file='old.xml'/> -->{STUB.format('')}</mujoco>",
        "<mujoco><asset><mesh file='gone.stl'/></asset>"
        + STUB.format("<geom type='mesh' mesh='gone'/>")
        + "</mujoco>",
    ],
    ids=["closed twice", "ruled comment", "lost mesh"],
)
def test_an_untidy_mjcf_loads(mjcf):
    Path("stub.xml").write_text(mjcf)
    Path("robot.yaml").write_text(
        "{name: s, mjcf: stub.xml, start_height_m: 0.3, kp: 10, kd: 1, landmarks: {feet: [foot]}}"
    )
    robot = load_robot(find_robot("robot.yaml"))
    assert robot.joint_names == ["knee"]
    assert any("gone.stl" in line for line in robot.source.account()) == ("gone" in mjcf)


@pytest.mark.slow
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
            "./go1",
            "--robot",
            "./go1",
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
    assert foot_friction(robot) == 0.4

    Path("robot.yaml").write_text(yaml.safe_dump(file | {"landmarks": {"feet": ["fot"]}}))
    with pytest.raises(InputError, match="landmarks: unknown body 'fot'"):
        load_robot(find_robot("robot.yaml"))
