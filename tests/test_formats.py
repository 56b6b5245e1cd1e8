"""What users stored with a release must open in every later one. Never regenerate these files."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT, recorder_for, rows_of

from surefoot.bench.campaign.results import Results
from surefoot.files.documents import with_overrides
from surefoot.policies.policy import load_policy
from surefoot.recordings.recorder import branch
from surefoot.recordings.storage import load_recording
from surefoot.sim.episode import Episode

FORMATS = ROOT / "tests" / "formats"


def test_a_recording_of_format_1_opens_and_can_be_branched():
    recording = load_recording(FORMATS / "recording-1.mcap")
    kinds = ["drive", "conditions", "swap", "floor", "push", "scale_push", "stand_up"]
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


@pytest.mark.slow
def test_a_result_folder_of_format_2_is_extended(cli):
    folder = shutil.copytree(FORMATS / "results-2", "results")
    again = ("bench", "tour", "holosoma", "--delay=200", "--noise=1", "--motors=real")
    plan = cli(*again, "--seeds=0-2", "--out", folder, "--dry-run", "--json")
    assert json.loads(plan.out)["runs"] == 2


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


@pytest.mark.parametrize("kind", ["scenario", "tracking", "manipulation"])
def test_result_folders_of_the_other_suites_in_format_1(mirror, cli, kind):
    folder = shutil.copytree(FORMATS / f"{kind}-results-1", "results")
    outcome = cli("report", folder, "--json")
    (policy,) = json.loads(outcome.out)["policies"]
    assert policy["outcomes"] == {"complete": 1} and policy["score"] > 0.9
    assert "damaged" not in outcome.err
    cli("export", folder, "-o", "run.npz")  # It is simulated again from what the folder holds.


def test_a_suite_of_format_1_gives_the_runs_that_it_gave(cli):
    folder = shutil.copytree(FORMATS / "scenario-results-1", "results")
    assert "0 runs to make" in cli("bench", FORMATS / "suite-1", "holosoma", "--out", folder).err


@pytest.mark.slow
def test_demonstrations_and_a_spec_of_format_1(cli):
    (found,) = json.loads(cli("demos", "audit", FORMATS / "demos-1", "--json").out)
    assert (found["ok"], found["rows"], found["demos"]) == (True, 20, 20)
    bench = ("bench", "manipulation", "expert", "--spec", FORMATS / "demos-1", "--repeats=1")
    assert json.loads(cli(*bench, "--json").out)["policies"][0]["completed"] == 1


@pytest.mark.parametrize("path", sorted(FORMATS.glob("*/recordings/*.mcap")), ids=lambda p: p.stem)
def test_every_stored_recording_opens_and_exports(cli, path):
    ticks = load_recording(path).ticks
    cli("export", path, "-o", "run.csv")
    assert len(Path("run.csv").read_text().splitlines()) == len(ticks) + 1 > 20


@pytest.mark.parametrize("path", sorted(FORMATS.glob("*/recordings/*.mcap")), ids=lambda p: p.stem)
def test_every_stored_snapshot_carries_on_as_its_run_did(mirror, path):
    """This holds the layout of snapshots too, such as the order of a controller's signals."""
    recording = load_recording(path)
    for step in recording.snapshots:
        start_s = step * recording.step_s
        end_s = min(start_s + 0.2, recording.end_s)
        again = branch(recording, start_s, load_policy).run(end_s).ticks
        for field in ("qpos", "targets"):
            stored = recording.ticks[field][: len(again)]
            np.testing.assert_allclose(again[field], stored, atol=2e-3)


def test_pushes_that_were_stored_without_ids_get_those_of_their_task():
    recording = load_recording(FORMATS / "results-1/recordings/holosoma-seed0.mcap")
    stored = recording.snapshots[0]["world"]["pushes"]["pending"]
    today = Episode(recording.header.setup, load_policy).world.pushes.pending
    assert [push["id"] for push in stored] == [push.id for push in today] != []


def old_tour_with(**changes):
    folder = Path(shutil.copytree(FORMATS / "results-1", "results"))
    stored = json.loads((folder / "campaign.json").read_bytes())
    (folder / "campaign.json").write_text(json.dumps(with_overrides(stored, changes)))
    return folder


@pytest.mark.parametrize(
    "flag, conditions",
    [("--friction=2", {"friction": 2}), ("--motors=real", {"imperfections": {"motors": "real"}})],
)
def test_a_folder_whose_runs_would_differ_today_opens_but_takes_none(
    cli, refused, flag, conditions
):
    folder = old_tour_with(conditions=conditions)
    again = ("bench", "tour", "holosoma", "--delay=200", flag, "--out", folder)
    assert "the rules have changed" in refused(*again)
    assert json.loads(cli("report", folder, "--json").out)["policies"][0]["runs"] == 1
    assert "the rules have changed" in refused(*again)


def test_a_folder_of_another_version_takes_no_runs_if_one_of_its_own_differs_today(refused):
    folder = old_tour_with(conditions={"delay_ms": 150})
    again = ("bench", "tour", "holosoma", "--delay=150", "--out", folder)
    assert "holosoma now runs otherwise on tour, seed 0" in refused(*again)


def test_a_stored_run_that_is_simulated_again_and_differs_says_so(cli):
    folder = old_tour_with(conditions={"delay_ms": 150})
    shutil.rmtree(folder / "recordings")
    before = (folder / "runs.jsonl").read_bytes()
    assert "ran differently" in cli("export", folder, "-o", "run.csv").err
    assert (folder / "runs.jsonl").read_bytes() == before


def test_a_branch_knows_when_its_past_came_out_otherwise():
    recording = recorder_for().run(0.2)
    assert not branch(recording, 0.1, load_policy).differs
    recording.ticks["hash"][5] += 1
    assert branch(recording, 0.1, load_policy).differs


def test_a_quadruped_of_the_first_release_keeps_its_fall_rule():
    feet = {"robot": {"file": {"landmarks": {"feet": ["*_ankle_*"]}}}}
    assert Results(old_tour_with(**feet)).campaign.physics.fall_rule == "humanoid"
    assert Results(FORMATS / "results-1").campaign.physics.fall_rule == "by_legs"


def test_a_later_format_is_refused(refused):
    assert "format 3; update Surefoot" in refused("report", old_tour_with(format=3))


@pytest.mark.parametrize("name", ["pick-1", "adapter-results-1", "results-2"])
def test_every_stored_row_is_in_the_report_of_its_folder(cli, name):
    folder = Path(shutil.copytree(FORMATS / name, "results"))
    stored, rows = json.loads((folder / "summary.json").read_bytes()), rows_of(folder)
    summary = json.loads(cli("report", folder, "--json").out)
    assert [(p["policy"], p["score"]) for p in summary["policies"]] == [
        (p["policy"], p["score"]) for p in stored["policies"]
    ]
    assert rows_of(folder) == rows
