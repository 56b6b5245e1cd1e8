"""A robot's digest covers all that can change a run, and nothing else."""

import json
from functools import reduce
from operator import getitem
from pathlib import Path

import pytest
import yaml
from conftest import ROOT
from robot_samples import binary_stl, dog_urdf

from surefoot.recordings.migrations.robots import robot_from_format_1
from surefoot.recordings.storage import load_recording
from surefoot.sim.robots import RobotSource, built_in_robot, find_robot, load_robot
from surefoot.sim.robots.schema import RobotFile

FORMATS = ROOT / "tests" / "formats"
MOTOR = {"no_load_speed_rad_s": 20, "driving_torque_nm": 10}
POINT = {"body": "base", "position_m": [0, 0, 1]}

# Changes to the Go2, by dotted key.
COUNT = {
    "family": "other",
    "mjcf": "other.xml",
    "downloads.0.files": {"go2.xml": "0" * 64},
    "arm": built_in_robot("ur5e").file.model_dump()["arm"],
    "start_height_m": 0.4,
    "raise_start_height": False,
    "rewire_policies": False,
    **dict.fromkeys(["stance", "kp", "kd", "kd_limit", "armature", "damping"], 0.7),
    **dict.fromkeys(["friction_loss", "torque_limit", "speed_limit"], 0.7),
    "motors": {"*": MOTOR},
    "real_motors.delay_ms": 20,
    "measured": {"strength": 0.9},
    "landmarks.feet": ["FR_calf", "FL_calf", "RL_calf", "RR_calf"],
    **{f"landmarks.{k}": "FL_hip" for k in ("base", "chest", "left_shoulder", "right_shoulder")},
    "landmarks.imu_position_m": [0, 0, 0],
    "landmarks.trunk_position_m": [0, 0, 0.1],
    "landmarks.head_camera.body": "FL_hip",
    "landmarks.markers": {"nose": POINT},
    "mesh_edits": {"foot": {"collides": True}},
    "body_positions_m": {"FL_hip": [0, 0, 0]},
    "punch_reach_m.base": 0.1,
    "root": "base",
    "upright_quat": [0, 1, 0, 0],
    "welded_joints": ["FL_hip_joint"],
    "self_collision": "none",
    "solid_feet": True,
    "condim": {"base": 6},
    "passive_joints": ["FL_hip_joint"],
    "ground_contact": "model",
    "mass_from_shapes": False,
    "obeys_up_axis": True,
    "missing_meshes": ["foot"],
    "facts.leg_end.joint": "tail",
    "facts.speed_limit.*": 5,
    "facts.motors.FL_calf_joint.driving_torque_nm": 5,
}
DO_NOT_COUNT = {
    "format": 1,
    "name": "mine",
    "title": "Unitree  Go2",
    "licence": "MIT",
    "downloads.0.urls": ["https://example.org/go2/"],
    "downloads.1.files": {"assets/hat.obj": "0" * 64},
    "landmarks.head_camera.position_m": [0, 0, 0],
    "motor_order": ["*"],
    "mesh_files": {},
    "real_motors.noise": None,
    "facts.speed_step_rad_s": {},
    **{"facts.title": "Dog", "facts.maker": "Us", "facts.also_runs": "go1"},
    **{"facts.mass_kg": 1, "facts.sole": [0, 0, 0], "facts.motor_order": None},
    "facts.leg_end.position_m": [0, 0, 0],
}


def digest_with(key, value, robot="go2"):
    document = built_in_robot(robot).model_dump(mode="json")
    *parents, last = (int(part) if part.isdigit() else part for part in key.split("."))
    reduce(getitem, parents, document["file"])[last] = value
    return RobotSource.model_validate(document).digest


def test_every_key_is_known_to_count_or_not():
    go2, listed = built_in_robot("go2"), [*COUNT, *DO_NOT_COUNT, "urdf"]
    keys = [*RobotFile.model_fields, *(f"facts.{key}" for key, _ in go2.file.facts)]
    keys += [f"landmarks.{key}" for key, _ in go2.file.landmarks]
    assert [key for key in keys if not any(f"{one}.".startswith(f"{key}.") for one in listed)] == []
    assert [key for key, value in COUNT.items() if digest_with(key, value) == go2.digest] == []
    assert {digest_with(key, value) for key, value in DO_NOT_COUNT.items()} == {go2.digest}


@pytest.mark.parametrize(
    ("key", "value", "counts"),
    [
        ("stance", {"*": 1, "FL_*": 2}, True),
        ("stance", {"*": 1, "FL_hip_joint": 2}, True),
        ("stance", {"FR_hip_joint": 1, "FL_hip_joint": 2}, False),
        ("motors", {"*": MOTOR, "FL_*": MOTOR | {"driving_torque_nm": 5}}, True),
        ("punch_reach_m", {"base": 1, "FL_hip": 2}, True),
        ("body_positions_m", {"base": [0, 0, 0], "FL_hip": [0, 0, 1]}, False),
        ("landmarks.markers", {"a": POINT, "b": POINT}, False),
    ],
)
def test_order_counts_only_where_it_has_a_meaning(key, value, counts):
    assert (digest_with(key, value) != digest_with(key, dict(reversed(value.items())))) == counts


def test_drawn_meshes_count_where_a_camera_or_a_punch_depends_on_them():
    for robot in ("ur5e", "asimov-1"):
        other = digest_with("downloads.1.files", {"hat.obj": "0" * 64}, robot)
        assert other != built_in_robot(robot).digest


def test_a_users_files_count_by_their_content_alone():
    def dog(folder, name, paw_m=0.03, trunk_m=0.1):
        Path(folder).mkdir()
        Path(folder, "paw.stl").write_bytes(binary_stl(paw_m))
        Path(folder, "trunk.stl").write_bytes(binary_stl(trunk_m))
        text = dog_urdf('<mesh filename="paw.stl"/>', '<mesh filename="trunk.stl"/>')
        Path(folder, name).write_text(text)
        keys = {"urdf": name, "name": folder, "family": "dog", "start_height_m": 0.5}
        Path(folder, "robot.yaml").write_text(yaml.safe_dump(keys))
        return find_robot(folder)

    one, moved = dog("one", "a.urdf"), dog("two", "b.urdf")
    assert one.digest == moved.digest != dog("swapped", "a.urdf", 0.1, 0.03).digest
    assert one.model_copy(update={"inferred": {}, "warnings": ["Hm."]}).digest == one.digest
    assert one.model_copy(update={"user_files": None}).digest != one.digest
    assert (load_robot(one).name, load_robot(moved).name) == ("one", "two")
    assert one.content_key != moved.content_key


@pytest.mark.parametrize("folder", ["results-1", "pick-1", "manipulation-results-1"])
def test_a_built_in_robot_of_format_1_is_todays(folder):
    stored = json.loads((FORMATS / folder / "campaign.json").read_bytes())["robot"]
    source = RobotSource.model_validate(robot_from_format_1(stored))
    assert source.digest == built_in_robot(source.file.name).digest


def test_a_users_robot_of_format_1_is_todays():
    folder = FORMATS / "recordings-1"
    stored = load_recording(folder / "recordings" / "urdf.mcap").header.setup.robot
    today = find_robot(next(folder.glob("inputs/*/dog.urdf")))
    assert stored.file.raise_start_height and stored.inferred.keys() == today.inferred.keys()
    policys = {key: getattr(stored.file, key) for key in ("stance", "kp", "kd", "start_height_m")}
    assert (stored.file.ground_contact, today.file.ground_contact) == ("feet", "model")
    policys["ground_contact"] = "feet"
    assert today.model_copy(update={"file": today.file.model_copy(update=policys)}).digest == (
        stored.digest
    )


def test_format_1_keeps_the_facts_that_its_runs_were_made_with():
    stored = {"name": "Go2", "mjcf": "a.xml", "start_height_m": 0.3, "kp": 1, "kd": 1}
    stored |= {"landmarks": {"feet": ["*_calf"]}}
    inferred = {"kp": "guessed from its weight", "kd": "those of the built-in go2"}
    source = RobotSource.model_validate(robot_from_format_1({"file": stored, "inferred": inferred}))
    assert source.file.facts.motors["FL_hip_joint"].driving_torque_nm == 20.2
    assert [origin.is_guess for origin in source.inferred.values()] == [True, False]
