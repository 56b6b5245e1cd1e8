"""What users stored with a release must open in every later one. Never regenerate these files."""

import json
import shutil

import pytest
from conftest import ROOT

from surefoot.policies.policy import load_policy
from surefoot.recordings.recorder import branch
from surefoot.recordings.storage import load_recording

FORMATS = ROOT / "tests" / "formats"


def test_a_recording_of_format_1_opens_and_can_be_branched():
    recording = load_recording(FORMATS / "recording-1.mcap")
    kinds = ["drive", "delay", "swap", "floor", "shove", "scale_push", "stand_up"]
    assert [event.kind for _, event in recording.events] == kinds
    assert (len(recording.ticks), recording.label, recording.pushes[0].force_n) == (
        26,
        "holosoma_ppo",
        90,
    )
    again = branch(recording, 0.1, load_policy).run(0.5)
    # Only close, since other processors round differently.
    assert again.ticks["qpos"] == pytest.approx(recording.ticks["qpos"], abs=1e-3)


def test_a_result_folder_of_format_1_is_reported_and_extended(cli):
    folder = shutil.copytree(FORMATS / "results-1", "results")
    (policy,) = json.loads(cli("report", folder, "--json").out)["policies"]
    assert policy["outcomes"] == {"fell": 1}
    plan = cli(
        "bench",
        "tour",
        "holosoma",
        "--delay=200",
        "--seeds=0-2",
        "--out",
        folder,
        "--dry-run",
        "--json",
    )
    assert json.loads(plan.out)["runs"] == 2
    cli("export", folder, "-o", "run.csv")


def test_policy_and_robot_files_of_format_1(cli):
    findings = json.loads(
        cli(
            "policies",
            "check",
            FORMATS / "policy-1.yaml",
            "--robot",
            FORMATS / "robot-1.yaml",
            "--json",
        ).out
    )
    assert (findings["policy"], findings["robot"], findings["joints"][3]["kp"]) == (
        "softer",
        "weak_g1",
        90,
    )
