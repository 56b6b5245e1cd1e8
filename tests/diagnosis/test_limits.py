"""The searches for a limit, and for a calibrated push."""

import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml
from conftest import ROOT, recorder_for
from suite_samples import NOISY, push, write_suite

from surefoot.bench.reports.limits import envelope, limits_tables
from surefoot.bench.suites.scenarios.folders import new_row
from surefoot.bench.suites.scenarios.sources import open_suite
from surefoot.diagnosis import limits
from surefoot.diagnosis.margins import MarginTrial, Probe, levels_of, margins_by_seed
from surefoot.diagnosis.routine import Subject
from surefoot.files.documents import read_json, validate
from surefoot.policies.catalogue import from_catalogue
from surefoot.sim.pushes import Push
from surefoot.sim.robots import find_robot, load_robot
from surefoot.sim.tasks.script import ScriptPlan

STANDER = "felipeosmar/unitree_rl_mjlab/deploy/robots/go2/config/policy/velocity/v0"
RELEASED = ROOT / "tests/formats/limits-1"


@pytest.mark.slow
def test_calibration_by_branching_finds_the_force_that_whole_runs_find(cli):
    write_suite(
        [new_row("push/chest_400n", "x", 7, events=[push(400)])],
        defaults=NOISY,
        tests=[{"id": "push/chest_400n"}],
    )
    quick, whole = (
        json.loads(
            cli("suites", "calibrate", "suite", "holosoma", "--json", "--jobs=1", *flags).out
        )
        for flags in (["--out=quick"], ["--out=whole", "--whole"])
    )
    assert quick == whole
    forces = [row.events[0].force for row in open_suite("./quick").rows.values()]
    assert forces == [5 * round(share * quick["f50_n"]["push/chest"] / 5) for share in (0.7, 1.15)]
    summary = json.loads(
        cli("bench", "./quick", "holosoma", "--videos=none", "--jobs=1", "--json").out
    )
    assert summary["policies"][0]["outcomes"] == {"complete": 2, "fell": 2}
    assert yaml.safe_load(Path("quick/benchmark.yaml").read_bytes())["version"] == 2


@pytest.mark.slow
def test_a_margin_is_survived_in_a_plain_run_and_the_next_level_is_not(g1):
    subject = Subject(from_catalogue("holosoma"), g1.source)
    margin, trial = margins_by_seed(subject, Probe("push_n", 0, "standing"), worst_only=True)[0]
    assert margin.failed == pytest.approx(1.05 * margin.passed, rel=0.01)
    seed, start_s = round(5 * trial.moment), round(trial.record(margin.passed)[1].time_s, 2)
    for force_n, outcome in zip(margin, ("complete", "fell"), strict=True):
        knock = Push(
            start_s=start_s - 0.01,
            duration_s=0.15,
            body="torso_link",
            force_n=force_n,
            direction=(1, 0, 0),
        )
        plan = ScriptPlan(duration_s=10, pushes=[knock], seed=seed, joint_noise_rad=0.02)
        assert recorder_for(task=plan).run().ending.outcome == outcome


def test_a_low_step_is_crossed_and_a_high_one_is_not(g1):
    trial = MarginTrial(Subject(from_catalogue("holosoma"), g1.source), Probe("step_m"), 0)
    assert trial.passes(0.03) and not trial.passes(0.2)


@pytest.mark.slow
def test_a_dog_that_only_stands_gets_no_credit_for_walking_or_skidding(mirror, cli, monkeypatch):
    monkeypatch.setattr(limits, "PROBES", [*limits.PROBES[:3], Probe("push_n", 180, "standing")])
    printed = cli("limits", mirror / STANDER, "--jobs=1").out
    (found,) = read_json(Path("runs/limits/limits.json"))["policies"]
    assert not found["walks"] and found["push_n"]["walking"][0]["best"] is None
    assert found["delay_ms"]["best"] is None and found["friction"]["best"] is None
    assert "does not walk" in printed
    assert 300 < found["push_n"]["standing"][4]["median"] < 1000


def test_the_forces_searched_fit_the_robot(g1):
    dog = load_robot(find_robot("go1"))
    for_g1, for_dog = levels_of("push_n", g1), levels_of("push_n", dog)
    assert for_g1[0] < 25 and for_g1[-1] > 4000
    assert for_dog[-1] / for_g1[-1] == pytest.approx(dog.mass_kg / g1.mass_kg, rel=0.01)


def test_released_limits_can_be_shown_and_are_not_replaced(g1, refused):
    stored = validate(limits.Limits, read_json(RELEASED / "limits.json"))
    pushes, others = limits_tables(stored, g1)
    assert pushes.rows[0][:3] == ["holosoma", "standing", "195 (207, 226)"]
    assert others.rows[0][3:] == ["7.5 (8, 8.5)", "65 (75, 90)"]
    shapes = [shape.get("class") for shape in ElementTree.fromstring(envelope(stored)).iter()]
    assert shapes.count("series") == shapes.count("spread") == 2
    shutil.copytree(RELEASED, "earlier")
    assert "holds earlier limits" in refused("limits", "holosoma", "--out=earlier")
