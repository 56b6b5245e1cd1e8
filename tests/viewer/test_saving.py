"""What a test or a video holds by default, and what quitting says."""

import time
from pathlib import Path

import pytest
from workspaces import PPO, driving, finish_jobs, play_until, pushed_over

from surefoot.bench.suites.scenarios.from_driving import row_from
from surefoot.rendering.export import VideoOptions
from surefoot.viewer import live_runs, saving
from surefoot.viewer.launch import closing_report
from surefoot.viewer.view_settings import TimeAxis


def rewind(work):
    work.session.jump_to_fall()


def hand_over(work):
    rewind(work)
    work.session.swap(PPO)
    play_until(work, 2)


def reset_and_walk_on(work):
    live_runs.reset(work)
    play_until(work, 5)


@pytest.mark.parametrize("afterwards", [rewind, hand_over, reset_and_walk_on])
def test_a_saved_test_holds_the_push_and_the_fall_wherever_the_playhead_is(afterwards):
    afterwards(work := pushed_over())
    recording, end_s = saving.default_test(work.session)
    row = row_from(recording, "knock", end_s)
    assert [event["force"] for event in row["events"]] == [900]
    words = "\n".join(saving.describe_test(row, recording, end_s))
    assert "900 N on the torso" in words and "includes the fall" in words
    early = row_from(recording, "knock", 2)
    assert "includes no fall" in saving.describe_test(early, recording, 2)[-1]


def test_the_default_video_holds_the_push_and_the_fall():
    session = (work := pushed_over()).session
    session.playing = True
    play_until(work, 16, frame_s=0.25)
    (fall,) = session.selected.recording.falls()
    for time_s in (0, 2, 16):
        session.seek(time_s)
        assert saving.default_video_range_s(session) == pytest.approx((0.5, fall.time_s + 2))


@pytest.mark.slow
def test_an_export_can_be_cancelled_and_quitting_says_what_was_saved():
    work = pushed_over()
    small = {"size": "160x120", "draft": True}
    saving.export_video(work, Path("out/long.mp4"), VideoOptions(slow_motion=20, fps=120, **small))
    while not (work.jobs.running[0].progress or work.jobs.running[0].future.done()):
        time.sleep(0.02)
    work.jobs.running[0].is_cancelled = True
    finish_jobs(work)
    assert "Cancelled" in work.notices.message and not list(Path("out").iterdir())

    saving.export_video(work, Path("out/short.mp4"), VideoOptions(from_=3.9, **small))
    assert closing_report(work, was_recording=False) == [
        f"Saved {Path('out/short.mp4')}",
        "Not saved: the run in the window, since Record was off",
    ]
    assert Path("out/short.mp4").stat().st_size
    assert closing_report(driving(), was_recording=False) == []


def test_the_time_axis_keeps_the_playhead_in_view_and_zooms_about_it():
    axis = TimeAxis()
    for time_s, playing in [(0, True), (50, True), (49, False), (3, False), (60, True)]:
        axis.follow(time_s, 0, 60, playing=playing)
        assert 0 <= axis.start_s <= time_s <= axis.end_s <= 60
    axis.follow(58, 0, 60, playing=False)
    axis.zoom(3, 58, 60)
    assert axis.is_zoomed and (58 - axis.start_s) / axis.span_s == pytest.approx(0.75)
    axis.zoom(-30, 58, 60)
    assert (axis.span_s, axis.is_zoomed) == (60, False)
