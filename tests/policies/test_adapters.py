"""Policies written in Python."""

import json
from pathlib import Path

import golden
from adapter_samples import ADAPTER
from conftest import recorder_for

from surefoot.policies.lookup import PolicyFinder
from surefoot.policies.policy import LoadedPolicy
from surefoot.sim.control import Waypoint

SHORT = ("scenarios", "--tests=locomotion/backward_walk", "--repeats=1", "--videos=none")


def test_a_python_adapter_runs_and_is_replayed_only_on_trust(cli, refused):
    Path("sway.py").write_text(ADAPTER)
    cli("bench", "tour", "sway.py:Swayer", "--seeds=0", "--videos=none", "--out=out")
    assert "--trust-code" in refused("replay", "out", "--verify")
    cli("replay", "out", "--verify", "--trust-code")

    episode = recorder_for(*PolicyFinder().find("sway.py:Swayer")).episode
    snapshot = episode.snapshot()
    episode.tick()
    episode.restore(snapshot)
    assert episode.policy.controller.calls == 0


def test_an_adapter_that_throws_costs_only_its_runs(cli):
    Path("tired.py").write_text(ADAPTER.replace("10**9", "5"))
    outcome = cli("bench", *SHORT, "tired.py:Swayer", "holosoma", "--out=out", "--json")
    walker, broken = json.loads(outcome.out)["policies"]
    assert (walker["score"], broken["score"], broken["outcomes"]) == (1, 0, {"error": 1})
    assert "RuntimeError: tired" in outcome.err
    cli("replay", "out", "--verify", "--trust-code")


def test_an_adapter_from_an_entry_point(monkeypatch, g1):
    Path("sway_package.py").write_text(ADAPTER)
    Path("sway-1.dist-info").mkdir()
    Path("sway-1.dist-info/METADATA").write_text("Name: sway\nVersion: 1\n")
    Path("sway-1.dist-info/entry_points.txt").write_text(
        "[surefoot.policies]\nswayer = sway_package:Swayer\n"
    )
    monkeypatch.syspath_prepend(Path.cwd())
    policy = LoadedPolicy(*PolicyFinder().find("swayer"), g1)
    state, goal = golden.ticks_of("holosoma", g1)[0]
    goal.waypoint = Waypoint(3, 4, 0, True)
    assert policy.act(state, goal).velocity == (5, 0, 0)
