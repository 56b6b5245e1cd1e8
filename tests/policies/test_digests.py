"""A policy's digest covers all that can change a run, and a stored policy needs no look-up."""

import json
from pathlib import Path

import pytest
from conftest import ROOT
from exports import RL_LAB, copy_of

from surefoot.files.documents import with_overrides
from surefoot.policies.catalogue import from_catalogue
from surefoot.policies.lookup import PolicyFinder
from surefoot.policies.runtime.fitting import fit_to_robot
from surefoot.policies.schema import PolicyFile
from surefoot.policies.source import PolicySource
from surefoot.recordings.migrations.setups import (
    policy_from_format_1,
    robot_and_physics_from_format_1,
)

STATISTICS = {"mean": [0], "std": [1]}
GENERATOR = {"motion": STATISTICS, "command": STATISTICS, "command_smoothing": 1, "feedback": 0}
COUNT = {
    **dict.fromkeys(["robot", "adapter", "network", "standing_network", "output"], "other"),
    "dead_band_of": "norm",
    **dict.fromkeys(["period_s", "dead_band", "release_blend_s", "observation_clip"], 0.7),
    **dict.fromkeys(["default_pose", "kp", "kd", "torque_limit"], 0.7),
    **{key: ["other"] for key in ("robot_joints", "joints", "release", "rigid", "observation")},
    **{key: {"a": "b"} for key in ("task_networks", "recurrent")},
    "commands": {"vx": [0, 0.7]},
    "steering": {"yaw_gain": 0.7},
    "training": {"delay_steps": [1, 7]},
    "tracker": {},
    "manipulator": "expert",
    "server": {"url": "ws://127.0.0.1:9"},
    "flags_start": False,
    "helpers": {"a": {"network": "a.onnx", "observation": []}},
    "generator": GENERATOR | {"network": "a.onnx"},
    "action": {"speed": ["*"]},
    "hold": {"a": 1},
    "joint_map": {"a": "b"},
    "actuators": {"damping": 0.7},
    "collisions": {"a": {"condim": 1}},
    "inputs": {"a": ["gravity"]},
    "history": {"length": 7},
    "normaliser": STATISTICS,
    "clock": {"period_s": 0.7},
    "standing": {"below": 0.7},
}
DO_NOT_COUNT = {
    **dict.fromkeys(["name", "title", "homepage", "unverified", "draft"], "other"),
    "format": 1,
    "licence": {"name": "other"},
    "published": {"kp": 1},
}


def digest_with(**keys):
    file = with_overrides(from_catalogue("holosoma").file.model_dump(), keys)
    return PolicySource(label="any", file=file).digest


def test_every_key_is_known_to_count_or_not():
    usual = from_catalogue("holosoma").digest
    assert {*COUNT, *DO_NOT_COUNT, "downloads", "program"} == PolicyFile.model_fields.keys()
    assert [key for key, value in COUNT.items() if digest_with(**{key: value}) == usual] == []
    assert digest_with(**DO_NOT_COUNT) == usual
    assert digest_with(hold={"a": 1, "b": 2}) == digest_with(hold={"b": 2.0, "a": 1})
    assert digest_with(hold={"a": 1, "*": 2}) != digest_with(hold={"*": 2, "a": 1})


def test_a_download_counts_by_its_hash_or_else_by_its_commit():
    def digest(sha256, commit):
        urls = [f"https://example.org/a/b/{commit * 40}/"]
        return digest_with(network="n", downloads=[{"files": {"n": sha256}, "urls": urls}])

    assert digest("0" * 64, "a") == digest("0" * 64, "b") != digest("1" * 64, "a")
    assert digest("", "a") != digest("", "b")


def test_comments_and_the_names_of_files_do_not_count(mirror):
    def digest(argument):
        return PolicyFinder().find(argument)[0].digest

    run = copy_of(mirror / RL_LAB)
    before, config = digest(run), run / "params/deploy.yaml"
    config.write_text(f"# Tuned.\n{config.read_text()}")
    (run / "exported/policy.onnx").rename(run / "exported/best.onnx")
    assert digest(run.rename("moved")) == before
    for name in ("a.py", "b.py"):
        Path(name).write_text("pass")
    assert digest("a.py:Walker") == digest("b.py:Walker") != digest("b.py:Runner")


@pytest.mark.parametrize("folder", ["results-1", "scenario-results-1", "tracking-results-1"])
def test_a_catalogue_policy_of_format_1_is_todays(folder):
    campaign = json.loads((ROOT / "tests/formats" / folder / "campaign.json").read_bytes())
    source = PolicySource.model_validate(policy_from_format_1(campaign["policies"][0]))
    assert source.file.robot_joints and source.digest == from_catalogue(source.file.name).digest


def test_a_stored_policy_is_fitted_by_the_joints_that_it_holds(g1):
    file = from_catalogue("holosoma").file
    backwards = file.model_copy(update={"joints": ["*"], "robot_joints": g1.joint_names[::-1]})
    assert fit_to_robot(backwards, g1).joints == g1.joint_names[::-1]


@pytest.mark.parametrize("as_humanoid", [False, True])
def test_a_quadruped_that_fell_as_a_humanoid_also_started_as_one(as_humanoid):
    file = {"name": "go2", "landmarks": {"feet": ["*_calf"]}}
    setup = {"robot": {"file": file}, "physics": {}, "falls_as_a_humanoid": as_humanoid}
    robot = robot_and_physics_from_format_1(setup)["robot"]
    assert robot["file"]["raise_start_height"] is not as_humanoid
