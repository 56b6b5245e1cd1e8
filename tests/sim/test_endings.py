"""Whose fault the end of a run is: a fall, the policy's error, or the simulation's."""

import dataclasses
import math

import mujoco
import numpy as np
import pytest
from conftest import recorder_for

from surefoot.sim.control import Action
from surefoot.sim.events import AddPush, ScalePush
from surefoot.sim.model import Physics
from surefoot.sim.pushes import Push
from surefoot.sim.robots import find_robot, load_robot
from surefoot.sim.scaling import scale_for
from surefoot.sim.tasks.script import PHYSICS, ScriptPlan
from surefoot.sim.terrain import Floor
from surefoot.sim.world import World


def push(start_s, force_n):
    return Push(
        start_s=start_s, duration_s=0.1, body="torso_link", force_n=force_n, direction=(1, 0, 0)
    )


def with_one(value):
    return np.where(np.arange(29) == 3, value, 1.0)


@pytest.mark.parametrize(
    "field, value, words",
    [
        ("targets", with_one(math.nan), "NaN in targets, for left_knee_joint"),
        ("targets", with_one(math.inf), "inf in targets"),
        ("targets", np.zeros(12), "targets has the shape (12,), and g1 has 29 joints"),
        ("kp", with_one(-1), "-1.0 in kp"),
        ("kp", 40, "kp has the shape ()"),
        ("kd", with_one(math.inf), "inf in kd"),
        ("torque_limit", with_one(math.nan), "NaN in torque_limit, for left_knee_joint"),
        ("torque_limit", with_one(-5), "-5.0 in torque_limit"),
        ("owned", np.ones(3, bool), "owned has the shape (3,)"),
        ("owned", with_one(math.nan), "NaN in owned"),
        ("velocity", (0, math.nan, 0), "velocity should be three numbers"),
        ("velocity", (0, 0), "velocity should be three numbers"),
    ],
)
def test_every_field_of_an_action_is_checked(g1, field, value, words):
    episode, good = recorder_for().episode, Action(g1.stance, g1.kp, g1.kd)
    episode.policy.act = lambda *_: dataclasses.replace(good, torque_limit=with_one(math.inf))
    episode.tick()
    assert episode.ending is None
    episode.policy.act = lambda *_: dataclasses.replace(good, **{field: value})
    episode.tick()
    assert episode.ending.outcome == "error" and words in episode.ending.detail


def test_an_exception_with_undecodable_text_is_an_error_that_can_be_written():
    def act(*_):
        raise RuntimeError(b"\xff".decode(errors="surrogateescape"))

    episode = recorder_for().episode
    episode.policy.act = act
    episode.tick()
    assert episode.ending.detail.encode() == rb"RuntimeError: \udcff"


@pytest.mark.parametrize("afterwards", ["blew up", "NaN"])
def test_a_run_that_breaks_after_a_fall_has_fallen(g1, afterwards):
    plan = ScriptPlan(duration_s=6, pushes=[push(1, 3000)])
    recorder = recorder_for(task=plan, physics=PHYSICS)
    while not recorder.episode.is_down:
        recorder.tick()
    fell_s = recorder.episode.world.time_s
    if afterwards == "NaN":
        recorder.episode.policy.act = lambda *_: Action(with_one(math.nan), g1.kp, g1.kd)
    else:
        recorder.send(AddPush(push=push(fell_s, 1e14)))
    outcome, survival_s, detail = recorder.run().ending
    assert (outcome, survival_s) == ("fell", pytest.approx(fell_s - 0.02)) and afterwards in detail
    assert np.isfinite(recorder.recording.ticks["qpos"]).all()


def test_two_pushes_at_one_time_on_one_body_are_told_apart():
    recorder = recorder_for(task=ScriptPlan(duration_s=1, pushes=[push(0.1, 10), push(0.1, 20)]))
    recorder.send(AddPush(push=push(0.1, 30)))
    _, second, third = recorder.pending_pushes
    recorder.send(ScalePush(key=second.id, factor=0))
    recorder.send(ScalePush(key=third.id, factor=2))
    assert [landed.force_n for landed in recorder.run(0.3).pushes] == [10, 60]


@pytest.mark.parametrize(
    "height_m, roll_rad, is_down",
    [(0.3, 0, False), (0.14, 0, False), (0.15, 1.57, True), (0.05, 0, True)],
)
def test_a_dog_on_its_side_or_belly_is_down_and_one_that_crouches_is_not(
    height_m, roll_rad, is_down
):
    world = World(load_robot(find_robot("go1")), Physics(), Floor())
    world.qpos[2:5] = height_m, math.cos(roll_rad / 2), math.sin(roll_rad / 2)
    mujoco.mj_forward(world.model, world.data)
    assert world.is_down == is_down
    assert world.contacts.belly_is_on_ground == (height_m < 0.06)


def test_only_a_robot_unlike_the_g1_is_scaled(g1):
    assert scale_for(g1) is scale_for(load_robot(find_robot("t1"))) is None
    go1 = load_robot(find_robot("go1"))
    length = go1.leg_length_m / g1.leg_length_m
    expected = go1.mass_kg / g1.mass_kg * length**0.5, length, length**0.5
    assert tuple(dict(scale_for(go1)).values()) == pytest.approx(expected, rel=0.02)
