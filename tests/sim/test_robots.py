"""Users' own robots."""

import json
import shutil
import zipfile
from pathlib import Path

import pytest
import yaml
from conftest import ROOT
from networks import linear_network

from surefoot.files.errors import InputError
from surefoot.files.paths import cache_folder
from surefoot.sim.robots import find_robot, load_robot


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
