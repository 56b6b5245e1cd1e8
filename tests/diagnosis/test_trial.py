"""The one trial and the one margin search."""

import math

import pytest
from conftest import recorder_for

from surefoot.diagnosis.margins import find_margin
from surefoot.diagnosis.routine import Meter, run_until
from surefoot.diagnosis.trial import BranchPoint, Budget, StopRule
from surefoot.sim.events import Drive, SetConditions


@pytest.mark.parametrize("start", [None, 0, 7, 19])
def test_the_search_finds_every_margin_and_both_ends(start):
    for limit in range(21):
        passed, failed = find_margin(range(20), limit.__gt__, start=start)
        assert (passed, failed) == (limit - 1 if limit else None, limit if limit < 20 else None)


def test_a_search_that_runs_out_of_trials_gives_the_levels_that_it_tried():
    tried = []
    found = find_margin(range(1000), lambda n: tried.append(n) or n < 300, budget=Budget(3))
    assert len(tried) == 3 and found.passed < 300 <= found.failed and set(found) <= set(tried)


def test_trials_from_one_snapshot_repeat_and_stop_once_settled():
    start = BranchPoint(recorder_for().episode, at_s=0.5)
    world, stop = start.episode.world, StopRule(until_s=4)
    fallen = start.trial(
        SetConditions(changes={"delay_ms": 300}), Drive(velocity=(1, 0, 0)), stop=stop
    )
    assert fallen.outcome == "fell" and world.time_s < fallen.time_s + 0.35 < 4

    ends = []
    for _ in range(2):
        meter = Meter(episode := start.restore(Drive(velocity=(0.5, 0, 0))))
        assert run_until(episode, 4, meter).survived
        ends.append(world.qpos.tobytes())
    assert ends[0] == ends[1]
    travelled_m = math.dist(world.place[:2], start.place[:2])
    assert meter.mean()[0] == pytest.approx(travelled_m / 3.5, abs=0.03)
    assert start.trial(stop=stop, watch=lambda: "enough") == ("failed", 0.52, "enough")
