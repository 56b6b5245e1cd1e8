"""The preflights of a race's finalists."""

import json
import re
import shlex
from pathlib import Path

import pytest

from surefoot.bench import pick
from surefoot.diagnosis.preflight import running
from surefoot.diagnosis.preflight.trials import Trials
from surefoot.sim.conditions import Conditions

CARD = Path("-out/preflight/holosoma/preflight.json")


def conditions_of_the_card():
    return Conditions(**json.loads(CARD.read_bytes())["imperfect_robot"])


@pytest.mark.slow
def test_a_preflight_takes_the_flags_of_the_race_and_is_run_once_for_them(cli, monkeypatch):
    monkeypatch.setattr(Trials, "margin_keys", ())  # No flag changes the margins.
    monkeypatch.setattr(running, "IMPERFECT_SEEDS", [])
    ideal = {"noise": 0, "motors": "ideal", "delay": 0, "randomize": 0}
    options = ideal | {"friction": 0.5, "payload": 2, "seeds": "0", "jobs": 1, "out": "-out"}
    expected = Conditions(friction=0.5, payload_kg=2)
    printed = cli("pick", "holosoma", *(f"--{flag}={value}" for flag, value in options.items()))
    assert conditions_of_the_card() == expected
    replay = re.search("Watch it: surefoot (.*)", printed.err)[1]
    cli(*shlex.split(replay), "--verify")

    written_ns = CARD.stat().st_mtime_ns
    pick("holosoma", **options)
    assert CARD.stat().st_mtime_ns == written_ns

    # The race is the same without `noise=0`, but the preflight then has its usual noise.
    del options["noise"]
    pick("holosoma", **options)
    assert conditions_of_the_card() == expected.replace(noise=0.5)
