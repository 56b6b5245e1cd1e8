"""A policy that takes over after a rewind meets what the original met."""

import pytest
from workspaces import KNOCK, PPO, driving, finish_jobs, play_until, pushed_over

from surefoot.files.errors import InputError
from surefoot.policies.policy import load_policy
from surefoot.recordings.recorder import first_difference
from surefoot.sim.terrain import FLOORS, Stairs
from surefoot.viewer import live_runs
from surefoot.viewer.every_policy import chosen_stretch, try_on_every_policy
from surefoot.viewer.network_inputs import InputReader


def test_a_hand_over_after_a_rewind_meets_the_same_push_commands_and_floor():
    session = (work := driving()).session
    play_until(work, 1.2)
    session.set_floor(FLOORS["wet"])
    session.command([0.3, 0, 0])
    play_until(work, 1.5)
    session.push(KNOCK)
    play_until(work, 3)
    original, session.playing = session.selected.recording, False

    session.jump_to_fall()
    session.swap(PPO)
    session.command([0, 0, 0])  # As every frame does while no key is held.
    assert session.describe_branch().startswith("Same pushes, commands and floor")
    play_until(work, 3)
    branch = session.selected.recording
    assert branch.label == "holosoma_ppo" and branch.pushes == original.pushes and branch.falls()
    assert (branch.ticks["command"] == original.ticks["command"]).all()
    assert branch.moment_at(2).floor.friction == 0.3

    play_until(work, 3.1)
    assert session.selected.keyboard and "You are driving" in session.describe_branch()
    assert first_difference(branch, load_policy) is None


def test_a_branch_that_is_rewound_before_its_push_still_gets_it():
    session = (work := pushed_over()).session
    session.jump_to_fall()
    session.swap(PPO)
    play_until(work, 2)
    assert session.jump_to_fall() and session.time_s == pytest.approx(1.5)  # The ghost's fall.
    session.set_floor(FLOORS["wet"])
    assert session.next_push().force_n == 900
    play_until(work, 2.7)
    assert [push.start_s for push in session.selected.recording.pushes] == [2.5]
    assert session.describe_branch().startswith("Same pushes and commands as")


@pytest.mark.parametrize("act, forces_n", [("take_keyboard", []), ("push", [9])])
def test_driving_or_pushing_ends_the_repeat_and_the_screen_says_so(act, forces_n):
    session = (work := pushed_over()).session
    session.jump_to_fall()
    session.swap(PPO)
    play_until(work, 2)
    getattr(session, act)(*[KNOCK.scaled(0.01)] * len(forces_n))
    play_until(work, 2.8)
    assert [push.force_n for push in session.selected.recording.pushes] == forces_n
    assert "not repeated" in session.describe_branch()


def test_the_last_push_is_tried_on_every_listed_policy():
    session = (work := pushed_over("holosoma", "holosoma_ppo")).session
    original = session.selected.recording
    assert chosen_stretch(session)[1:3] == (0.5, 6.5)
    try_on_every_policy(work)
    finish_jobs(work)
    first, second = work.session.runs
    assert work.headline == "0 of 2 stayed up" and work.session.time_s == 0.5
    assert first.recording.ticks[: len(original.ticks)].tobytes() == original.ticks.tobytes()
    assert second.recording.label == "holosoma_ppo" and second.recording.pushes == original.pushes
    assert "fell" in second.status_at(6)[0]

    work.go_back()
    session.loop, work.policy_list.filter = (1, 2), "PPO"
    try_on_every_policy(work)
    finish_jobs(work)
    assert work.headline == "1 of 1 stayed up: holosoma_ppo"
    assert [work.session.selected.status_at(t) is None for t in (1.5, 2)] == [True, False]


def test_there_is_nothing_to_try_without_a_push_or_a_loop():
    with pytest.raises(InputError, match="push the robot first"):
        try_on_every_policy(driving())


def test_switches_for_an_imperfect_robot_are_exact_through_a_rewind():
    session = (work := driving()).session
    play_until(work, 0.4)
    live_runs.set_conditions(work, motors="real", noise=1, sensor_delay_ms=10, randomize=1)
    play_until(work, 0.8)
    session.set_floor(FLOORS["stairs"])
    play_until(work, 0.9)
    origin = session.moment().floor.origin
    session.adjust_floor(0.5, Stairs(step_height_m=0.12))
    play_until(work, 1.2)
    original = session.selected.recording
    assert session.moment().conditions.noise == 1
    assert session.moment().floor.origin == origin
    for time_s in (0.2, 0.6):
        session.seek(time_s)
        session.what_if()
        play_until(work, 1.2)
        assert session.selected.recording.ticks.tobytes() == original.ticks.tobytes()


def test_the_inputs_of_a_past_tick_are_those_that_were_shown_live():
    session, reader, live = (work := driving()).session, InputReader(), {}
    session.command([0.5, 0, 0])
    for time_s in (0.2, 0.4, 0.6):
        play_until(work, time_s)
        live[time_s] = reader.read(session).values.copy()
    for time_s in (0.4, 0.2, 0.4):
        session.seek(time_s)
        assert (reader.read(session).values == live[time_s]).all()
    inputs = reader.read(session)
    assert len(inputs.names) == len(inputs.values) and any("knee" in n for n in inputs.names)
