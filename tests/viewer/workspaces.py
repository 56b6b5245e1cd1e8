"""A workspace without a window, and ways to play it."""

from surefoot.policies.catalogue import from_catalogue
from surefoot.policies.policy import load_stored_policy
from surefoot.sim.pushes import Push
from surefoot.sim.robots import find_robot
from surefoot.viewer import live_runs
from surefoot.viewer.modes import Mode
from surefoot.viewer.workspace import Workspace

KNOCK = Push(start_s=0, duration_s=0.1, body="torso_link", force_n=900, direction=(0, 1, 0))
PPO = from_catalogue("holosoma_ppo").as_data()


def driving(*names, robot="g1", together=False):
    work = Workspace(load_stored_policy)
    sources = [from_catalogue(name) for name in names or ["holosoma"]]
    live_runs.start(work, Mode(), sources, find_robot(robot), together=together)
    return work


def play_until(work, time_s, frame_s=0.05):
    while work.session.playing and work.session.time_s < time_s - 1e-9:
        work.session.advance(min(frame_s, time_s - work.session.time_s))
        work.between_frames()


def finish_jobs(work):
    while work.jobs.running:
        work.jobs.running[0].future.exception()
        work.between_frames()


def pushed_over(*names):
    """Walks from 0.5 s, is felled by a push at 2.5 s, and is paused at 4 s."""
    session = (work := driving(*names)).session
    play_until(work, 0.5)
    session.command([0.3, 0, 0])
    play_until(work, 2.5)
    session.push(KNOCK)
    play_until(work, 4)
    session.playing = False
    assert session.is_down(session.selected)
    return work
