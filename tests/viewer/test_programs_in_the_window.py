import time
from pathlib import Path

import pytest
from programs import walker
from workspaces import KNOCK

from surefoot.policies.policy import load_stored_policy, program_of
from surefoot.recordings.recorder import first_difference
from surefoot.recordings.storage import load_recording
from surefoot.sim.robots import find_robot
from surefoot.viewer import live_runs
from surefoot.viewer.modes import Mode
from surefoot.viewer.workspace import Workspace


@pytest.mark.slow
@pytest.mark.parametrize("clock", ["virtual", "wall"])
def test_a_program_is_driven_pushed_over_and_started_again(clock):
    work, source = Workspace(load_stored_policy), walker(clock=clock, buttons="A,A,A,A,A")
    live_runs.start(work, Mode(), [source], find_robot("g1"))
    session, run = work.session, work.session.selected
    program = program_of(run.recorder.episode.policy)
    work.live_recorder.start(session.runs, Path("live.mcap"))

    def play_until(condition):
        deadline = time.monotonic() + 90
        while not condition():
            assert time.monotonic() < deadline and session.playing, run.recording.ending
            time.sleep(0.01)
            session.advance(0.05)
            work.between_frames()

    session.advance(0.05)
    assert not program.is_running  # The frame has not waited for it.
    play_until(lambda: session.time_s > 0.1)
    session.command([0.5, 0, 0])
    play_until(lambda: run.recording.ticks["command"][-1, 0] == 0.5)
    session.push(KNOCK)
    play_until(lambda: run.recording.pushes and session.is_down(run))
    session.press(["start"])
    play_until(lambda: "mode: pose" in program.output)
    down_s = session.time_s
    session.reset()
    play_until(lambda: session.time_s > down_s and not session.is_down(run))
    assert "mode: pose" not in program.output

    session.playing = False
    while run.ticker.is_busy:
        session.advance(0.05)
    work.live_recorder.stop()
    assert first_difference(load_recording(Path("live.mcap")), load_stored_policy) is None
