"""What the window does, without the window."""

import subprocess
import sys

import numpy as np
import pytest
from workspaces import KNOCK, PPO, driving, finish_jobs, play_until

from surefoot.bench.campaign.results import Results
from surefoot.files.errors import InputError
from surefoot.policies.catalogue import from_catalogue
from surefoot.policies.motions import MotionOptions
from surefoot.policies.policy import load_policy, load_stored_policy
from surefoot.recordings.recorder import first_difference
from surefoot.recordings.storage import load_recording
from surefoot.sim.robots import find_robot
from surefoot.sim.terrain import FLOORS
from surefoot.viewer import live_runs, playback
from surefoot.viewer.findings import shrink_selected
from surefoot.viewer.keys import stick_axes
from surefoot.viewer.modes import Playlist, Replay
from surefoot.viewer.opening import show_recordings
from surefoot.viewer.panels.plots import Trace
from surefoot.viewer.panels.results import filtered
from surefoot.viewer.tracking_error import TrackingErrors, body_errors_m
from surefoot.viewer.view_settings import ResultFilter
from surefoot.viewer.workspace import Workspace


def test_the_frame_rate_never_changes_the_trajectory():
    runs = []
    for frame_s in (0.007, 0.2):
        work = driving()
        work.session.held_command = [0, 0.2, 0.3]
        work.session.command([1, 0, -0.5])
        play_until(work, 2, frame_s)
        runs.append(work.session.selected.recording.ticks)
    assert runs[0].tobytes() == runs[1].tobytes()
    assert runs[0]["command"][-1].tolist() == pytest.approx([1, 0.2, -0.5])


def test_several_policies_meet_the_same_push_floor_and_latency():
    session = (work := driving("holosoma", "holosoma_ppo", together=True)).session
    play_until(work, 1)
    session.push(KNOCK)
    session.set_floor(FLOORS["stairs"])
    session.set_conditions(delay_ms=20)
    play_until(work, 3)
    first, second = (run.recording for run in session.runs)
    assert first.pushes == second.pushes and first.falls() and second.falls()
    assert second.moment_at(3).floor.course and second.moment_at(3).conditions.delay_ms == 20


def test_a_swap_stands_a_fallen_robot_up_where_it_lies():
    session = (work := driving()).session
    session.push(KNOCK)
    play_until(work, 2)
    assert session.is_down(session.selected)
    session.swap(PPO)
    play_until(work, 3)
    assert (
        not session.is_down(session.selected)
        and session.selected.recording.ticks["qpos"][-1, 1] > 0.5
    )


def test_what_if_keeps_scales_or_removes_the_next_push():
    session = (work := driving()).session
    play_until(work, 1)
    session.push(KNOCK)
    play_until(work, 3)
    original = session.selected.recording
    for factor, falls in ((1, True), (0.1, False), (0, False)):
        session.seek(0.5)
        session.what_if(push_factor=factor)
        play_until(work, 3)
        branched = session.selected.recording
        assert (bool(branched.falls()), session.selected.ghosts) == (falls, [original])
        assert (branched.ticks.tobytes() == original.ticks.tobytes()) == (factor == 1)
        assert [push.force_n for push in branched.pushes] == ([900 * factor] if factor else [])
        session.undo_branch()
    assert session.selected.recording is original


@pytest.mark.slow
def test_the_keyboard_takes_over_a_tour_and_its_punches_still_come(tour):
    work = Workspace(load_stored_policy)
    show_recordings(work, [load_recording(min(tour.glob("recordings/*")))], Replay())
    session = work.session
    session.seek(session.end_s)
    with pytest.raises(InputError, match="rewind first"):
        session.take_keyboard()
    session.seek(19)
    session.take_keyboard()
    session.command([0, 0, 1])
    play_until(work, 21)
    recording = session.selected.recording
    assert (
        recording.ticks["command"][-1].tolist() == [0, 0, 1] and recording.pushes[-1].start_s == 20
    )
    assert first_difference(recording, load_policy) is None


def test_stepping_and_looping():
    session = (work := driving()).session
    play_until(work, 1)
    session.step(-1)
    assert (session.playing, session.time_s) == (False, pytest.approx(0.98))
    session.step(2)
    assert session.time_s == session.end_s == pytest.approx(1.02)
    session.loop, session.playing = (0.2, 0.5), True
    session.seek(0.4)
    session.advance(0.2)
    assert session.time_s == 0.2


@pytest.mark.slow
def test_live_history_is_bounded_while_the_file_keeps_everything(monkeypatch):
    monkeypatch.setattr(playback, "HISTORY_S", 6)
    work = driving()
    play_until(work, 1.3)
    work.live_recorder.start(work.session.runs)
    path = work.live_recorder.path
    work.session.push(KNOCK.scaled(0.1))
    play_until(work, 22)
    work.live_recorder.stop()
    kept, recorded = work.session.selected.recording, load_recording(path)
    assert (kept.start_s, len(kept.snapshots), kept.pushes) == (15, 2, [])
    assert (recorded.start_s, recorded.end_s, len(recorded.pushes)) == (pytest.approx(1.3), 22, 1)
    assert (
        first_difference(recorded, load_policy) is None
        and first_difference(kept, load_policy) is None
    )


@pytest.mark.slow
def test_a_live_fall_shrinks_to_the_push_that_mattered():
    session = (work := driving()).session
    for time_s, push in ((1, KNOCK.scaled(0.05)), (2.5, KNOCK)):
        play_until(work, time_s)
        session.push(push)
    play_until(work, 5)
    shrink_selected(work)
    finish_jobs(work)
    (push,) = work.session.selected.recording.pushes
    assert push.force_n < 600 and "falls from a single" in work.headline
    work.go_back()
    assert work.session is session


@pytest.mark.slow
def test_the_results_browser_filters(tour):
    runs = Results(tour)
    assert filtered(runs, ResultFilter.FAILURES, "") == [run for run in runs if not run.completed]
    assert [
        (run.policy, run.case.seed) for run in filtered(runs, ResultFilter.EVERY_RUN, "PPO 2")
    ] == [("holosoma_ppo", 2)]


def test_a_joint_with_no_kp_is_plotted_without_a_target():
    play_until(work := driving(), 0.1)
    ticks = (recording := work.session.selected.recording).ticks
    ticks["kp"][2:, 0], ticks["kp"][:, 1] = 0, np.nan  # Earlier recordings hold no gains.
    trace = Trace(recording, slice(None), 1)
    assert np.isnan(trace.targets_rad(0)).tolist() == [False] * 2 + [True] * 4
    assert (trace.targets_rad(1) == ticks["targets"][:, 1]).all()


def test_sticks_have_a_dead_zone_and_point_the_robots_way():
    assert stick_axes([0.1, -1, 1, 0, 0, 0]) == [1, 0, -1]


@pytest.mark.slow
def test_trackers_start_anywhere_swap_take_a_push_and_rewind(mirror):
    work, wbc, twist2 = Workspace(load_policy), from_catalogue("wbc"), from_catalogue("twist2")
    live_runs.start(work, Playlist(MotionOptions()), [wbc], find_robot("g1"))
    walk = [clip.name for clip in work.mode.clips].index("walk")
    live_runs.restart(work, work.mode.at(walk, start_frame=40))
    play_until(work, 1)
    live_runs.swap(work, twist2)
    play_until(work, 2)
    assert 0.001 < max(body_errors_m(work.session.selected.recording, 2).values()) < 0.2
    times_s, mean_m, worst_m = TrackingErrors().of(work.session.selected.recording).T
    assert times_s[-1] > 1.5 and (mean_m <= worst_m).all() and 0.001 < mean_m[-1] < 0.1
    work.session.push(KNOCK)
    play_until(work, 4)
    recording = work.session.selected.recording
    (fall,) = recording.falls()
    assert fall.push.force_n == 900 and "frame" in fall.words and recording.label == "twist2"
    assert first_difference(recording, load_policy) is None

    work.session.seek(1.5)
    live_runs.swap(work, wbc)
    assert work.session.selected.ghosts and work.session.selected.recording is not recording
    live_runs.swap(work, from_catalogue("holosoma_dance"))  # It knows one clip, so that one starts.
    assert work.mode.clips[work.mode.index].tracker == "holosoma_dance"


def test_live_errors_stay_small_while_a_tracker_lies_where_it_should(mirror):
    work, clips = Workspace(load_policy), [next(mirror.rglob("liedown_01.npz"))]
    playlist = Playlist(MotionOptions()).adding(clips)
    live_runs.start(work, playlist, [from_catalogue("wbc")], find_robot("g1"))
    play_until(work, 2.7)
    assert work.session.selected.recording.ticks["qpos"][-1, 2] < 0.2
    assert max(body_errors_m(work.session.selected.recording, 2.7).values()) < 0.15


@pytest.mark.slow
def test_leaving_while_a_job_simulates_does_not_abort():
    script = """
import mujoco, sys, time
from surefoot.cli.main import run
from surefoot.viewer.workspace import Workspace

def simulate(_):
    model = mujoco.MjModel.from_xml_string("<mujoco/>")
    data = mujoco.MjData(model)
    while True:
        mujoco.mj_step(model, data, 100)

Workspace(None).jobs.start("Shrinking", simulate, print)
time.sleep(0.3)
sys.argv[1:] = ["--version"]
run()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (0, b"") and done.stdout
