"""The cause of a fall, in runs where it is known because it was put there."""

import pytest
from conftest import recorder_for

from surefoot.diagnosis.cause import Cause, find_cause, summarise
from surefoot.policies.policy import load_policy
from surefoot.sim.conditions import Conditions
from surefoot.sim.pushes import Push
from surefoot.sim.tasks.script import PHYSICS, ScriptPlan
from surefoot.sim.terrain import Floor, Stairs


def cause_of(*forces_n, physics=PHYSICS, **setup):
    """Walks with a push every 0.3 s from 0.5 s on."""
    pushes = [
        Push(start_s=0.5 + 0.3 * i, duration_s=0.1, body="pelvis", force_n=n, direction=(0, 1, 0))
        for i, n in enumerate(forces_n)
    ]
    plan = ScriptPlan(duration_s=4, commands=[(0, 0.5, 0, 0)], pushes=pushes)
    return find_cause(recorder_for(task=plan, physics=physics, **setup).run(), load_policy)


@pytest.mark.parametrize(
    "forces_n, setup, words",
    [
        ([1500], {"conditions": Conditions(delay_ms=5)}, "a 1500 N push on the pelvis"),
        ([10], {"conditions": Conditions(delay_ms=200)}, "200 ms of delay"),
        (
            [10],
            {"conditions": Conditions(sensor_delay_ms=200, noise=0.2)},
            "200 ms sensor delay",
        ),
        ([], {"conditions": Conditions(motor_strength=0.2, randomize=0.2)}, "motors at 20%"),
        ([900, 5], {}, "the pushes before the last"),
        (
            [],
            {"floor": Floor(friction=0.02), "conditions": Conditions(delay_ms=5)},
            "a friction of 0.02",
        ),
        (
            [],
            {"floor": Floor(course=Stairs(start_m=0.3, step_height_m=0.12))},
            "the terrain (stairs)",
        ),
        ([], {"conditions": Conditions(payload_kg=90)}, "a payload of 90 kg"),
        (
            [],
            {"floor": Floor(friction=0.02), "conditions": Conditions(delay_ms=200)},
            "a friction of 0.02 or 200 ms of delay",
        ),
    ],
)
def test_the_planted_cause_is_named_and_no_bystander(forces_n, setup, words):
    assert cause_of(*forces_n, **setup).describe() == words


def test_a_run_that_does_not_fall_has_no_cause():
    assert cause_of(10) is None


def test_a_delay_is_called_a_rule_only_if_no_run_survived_it():
    fallen = [(Cause(factors=["delay"], delay_ms=ms), ms) for ms in (20, 20, 25)]
    others = [(None, 0), (None, 15), (Cause(factors=["push"], delay_ms=5), 5)]
    assert summarise(fallen + others) == [
        "falls whenever the delay is 20 ms or more (3 of 3 runs)",
        "falls from a push (1 of 4 falls)",
    ]
    assert summarise([*fallen, (None, 25)]) == [
        "can fall when the delay is 20 ms or more (3 of 4 runs)"
    ]
