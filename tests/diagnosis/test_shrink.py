"""Shrinking a fall."""

import json
from pathlib import Path

import pytest
from conftest import ROOT

from surefoot.bench.campaign.results import Results
from surefoot.recordings.storage import load_recording


@pytest.mark.slow
def test_shrink_finds_a_smaller_run_that_verifies(tour, cli, refused):
    fallen = next(run for run in Results(tour) if run.felled_by)
    found = json.loads(
        cli(
            "shrink",
            tour,
            *fallen.case.flags,
            "--policy",
            fallen.policy,
            "-o",
            "reduced.mcap",
            "--json",
        ).out
    )
    assert "falls from a single" in found["sentence"]
    assert (
        found["pushes"][0]["force_n"] <= fallen.felled_by.force_n + 0.1
        and found["duration_s"] < fallen.survival_s / 2
    )
    assert load_recording(Path("reduced.mcap")).ending.outcome == "fell"
    cli("replay", "reduced.mcap", "--verify")
    assert "choose one" in refused("shrink", tour)
    assert "no run" in refused("replay", tour, "--seed=99", "--verify")


@pytest.mark.slow
def test_a_scenario_failure_shrinks_too(cli):
    cli(
        "bench",
        "scenarios",
        "holosoma",
        "--tests=push_standing/chest_front_245n",
        "--repeats=1",
        "--videos=none",
        "--out=out",
    )
    (push,) = json.loads(cli("shrink", "out", "--json").out)["pushes"]
    assert 150 < push["force_n"] < 245
    cli("replay", *Path("out/shrunk").iterdir(), "--verify")


@pytest.mark.slow
def test_a_recording_of_the_first_release_shrinks(cli):
    path = ROOT / "tests/formats/results-1/recordings/holosoma-seed0.mcap"
    assert "falls with no push at all" in cli("shrink", path, "-o", "reduced.mcap").out
