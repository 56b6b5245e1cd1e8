"""The searches for a limit, and for a calibrated push."""

import json
from pathlib import Path

import yaml
from conftest import recorder_for
from suite_samples import NOISY, push, write_suite

from surefoot.bench.suites.scenarios.folders import new_row
from surefoot.bench.suites.scenarios.sources import open_suite
from surefoot.diagnosis import limits
from surefoot.policies.catalogue import from_catalogue
from surefoot.sim.pushes import Push
from surefoot.sim.random_numbers import fnv1a
from surefoot.sim.tasks.script import PHYSICS, ScriptPlan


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
    forces = [row.events[0].force for row in open_suite("quick").rows.values()]
    assert forces == [5 * round(share * quick["f50_n"]["push/chest"] / 5) for share in (0.7, 1.15)]
    summary = json.loads(
        cli("bench", "quick", "holosoma", "--videos=none", "--jobs=1", "--json").out
    )
    assert summary["policies"][0]["outcomes"] == {"complete": 2, "fell": 2}
    assert yaml.safe_load(Path("quick/benchmark.yaml").read_bytes())["version"] == 2


def test_limits_are_survived_and_the_next_level_is_not(cli, monkeypatch, g1):
    monkeypatch.setattr(limits, "DIRECTIONS_DEG", (0,))
    (found,) = json.loads(cli("limits", "holosoma", "--json").out)["policies"]
    assert (
        0.02 < found["friction"]["median"] < 0.4
        and 0 < found["step_m"]["median"] < 0.2
        and 20 <= found["delay_ms"]["median"] < 200
    )
    assert Path("runs/limits/envelope.svg").read_text(encoding="utf-8").count("<polygon") == 2

    probe = limits.Probe(from_catalogue("holosoma"), "standing")
    limit_n = limits.hardest_level(probe, g1.source, 0)
    forces_n = limits.levels_of("standing", g1)
    (ahead,) = found["push_n"]["standing"]
    assert ahead["worst"] <= limit_n <= ahead["best"]
    for force_n, outcome in (
        (limit_n, "complete"),
        (forces_n[forces_n.index(limit_n) + 1], "fell"),
    ):
        knock = Push(
            start_s=2, duration_s=0.15, body="torso_link", force_n=force_n, direction=(1, 0, 0)
        )
        plan = ScriptPlan(
            duration_s=8, pushes=[knock], seed=fnv1a("limits", 0), joint_noise_rad=0.02
        )
        assert recorder_for(task=plan, physics=PHYSICS).run().ending.outcome == outcome
