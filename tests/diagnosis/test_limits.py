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
from surefoot.policies.lookup import find_policies_and_robot
from surefoot.sim.pushes import Push
from surefoot.sim.random_numbers import fnv1a
from surefoot.sim.robots import find_robot, load_robot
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


def test_a_dog_that_only_stands_gets_no_credit_for_walking_or_skidding(mirror):
    path = mirror / "felipeosmar/unitree_rl_mjlab/deploy/robots/go2/config/policy/velocity/v0"
    (policy,), go2 = find_policies_and_robot([str(path)], None, print)
    probes = [p for p in limits.probes([policy]) if p.limit != "standing" and not p.direction_deg]
    (found,) = limits.by_policy([policy], [limits.measure(go2, probe) for probe in probes])
    assert not found["walks"] and found["push_n"]["walking"][0]["best"] is None
    assert found["delay_ms"]["best"] is None and found["friction"]["best"] is None
    assert "does not walk" in limits.tables([found], load_robot(go2))[1].notes[-1]
    assert 300 < limits.hardest_level(limits.Probe(policy, "standing", 180), go2, 0) < 1000


def test_the_forces_searched_fit_the_robot(g1):
    for_g1, for_dog = (limits.levels_of("standing", r) for r in (g1, load_robot(find_robot("go1"))))
    assert for_g1 == [0, *(round(20 * 1.03**rung) for rung in range(190))]
    assert for_dog[1] < for_g1[1] / 2 and for_dog[-1] < for_g1[-1] / 2
