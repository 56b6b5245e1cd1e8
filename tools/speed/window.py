"""The window, videos and shrinking."""

import itertools
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import psutil
from measuring import report, surefoot, tour_results


def video(scratch: Path) -> None:
    recording = min(tour_results(scratch).glob("recordings/*"))
    for what, seconds, flags in (("draft video", 30, ["--draft"]), ("video", 10, [])):
        surefoot("video", recording, "-o", scratch / "warm.mp4", "--to=0.1", *flags)
        export = ("video", recording, f"--to={seconds}", *flags, "-o", scratch / "timed.mp4")
        speed = statistics.median(seconds / surefoot(*export)[0] for _ in range(3))
        report(f"{what} of one robot at 720p, the median of three", speed, "× real time")
    still = ("video", recording, "--at=10", "-o", scratch / "still.png")
    surefoot(*still)
    report(
        "still at 720p, the median of three",
        statistics.median(surefoot(*still)[0] for _ in range(3)),
        "s",
    )


def shrinking(scratch: Path) -> None:
    recordings = sorted(tour_results(scratch).glob("recordings/*"))
    slowest_s = max(surefoot("shrink", path, "-o", scratch / path.name)[0] for path in recordings)
    report(f"shrink, the slowest of {len(recordings)} tour failures", slowest_s, "s")


def _open(fill: Callable[[Any], object]) -> Any:
    from surefoot.viewer.app import App  # First: it settles which GLFW is loaded.

    # isort: split
    from surefoot.policies.policy import load_policy
    from surefoot.viewer.window import Window
    from surefoot.viewer.workspace import Workspace

    fill(work := Workspace(load_policy))
    app = App(work, Window(scale=1))
    app.prepare_robots()
    app.frame()
    return app


def _live(work: Any) -> None:
    from surefoot.sim.robots import find_robot
    from surefoot.viewer import live_runs, modes

    live_runs.start(work, modes.Mode(), [], find_robot("g1"))
    work.session.held_command = [0.3, 0.0, 0.2]


def _pace(app: Any, what: str) -> None:
    began, start_s, frames = time.perf_counter(), app.work.session.time_s, 0
    while (spent_s := time.perf_counter() - began) < 10:
        app.frame()
        frames += 1
    report(f"{what}, frame rate", frames / spent_s, "frames/s")
    report(f"{what}, real-time factor", (app.work.session.time_s - start_s) / spent_s, "")


def _ms_until_shown(app: Any, action: Callable[..., object], *arguments: Any) -> float:
    began = time.perf_counter()
    action(*arguments)
    app.frame()
    return 1000 * (time.perf_counter() - began)


def _change_robot_s(app: Any, robot: str) -> float:
    from surefoot.viewer.opening import change_robot

    began = time.perf_counter()
    change_robot(app.work, robot)
    while app.work.jobs.running:
        app.frame()
    app.frame()
    return time.perf_counter() - began


def window(scratch: Path) -> None:
    surefoot("--seconds=0")
    start_s = statistics.median(surefoot("--seconds=0")[0] for _ in range(3))
    report("window, start to first frame and exit", start_s, "s")
    app = _open(_live)
    app.work.policy_list.start_loading().join()
    app.frame()
    _pace(app, "window at 1280×720")
    app.work.view.instruments = True
    _pace(app, "the same with the instruments open")
    sources = [entry.source.as_data() for entry in app.work.policy_list.entries if entry.ready]
    swaps_ms = [_ms_until_shown(app, app.work.session.swap, source) for source in sources]
    report("window, the slowest swap", max(swaps_ms), "ms")
    changes_s = [_change_robot_s(app, robot) for robot in ("go1", "g1", "go1")]
    report("window, changing robot with a warm cache", max(changes_s[1:]), "s")
    app.close()


def replay(scratch: Path) -> None:
    from surefoot.recordings.storage import load_recording
    from surefoot.viewer.modes import Replay
    from surefoot.viewer.opening import show_recordings

    recordings = list(map(load_recording, sorted(tour_results(scratch).glob("recordings/*"))))
    thirteen = list(itertools.islice(itertools.cycle(recordings), 13))
    app = _open(lambda work: show_recordings(work, thirteen, Replay()))
    app.work.session.seek(20)
    _pace(app, "thirteen tiles")
    show_recordings(app.work, [max(recordings, key=lambda one: one.end_s)], Replay())
    session = app.work.session
    moments_s = [time_s for time_s in (104.9, 84.9, 59.9, 34.9, 9.9) if time_s < session.end_s]
    scrubs_ms = [_ms_until_shown(app, session.seek, time_s) for time_s in moments_s]
    report("replay, the slowest scrub", max(scrubs_ms), "ms")
    branches_ms = []
    for time_s in moments_s:  # Each is as far from a snapshot as can be.
        session.seek(time_s)
        branches_ms.append(_ms_until_shown(app, session.what_if))
        session.undo_branch()
    report("replay, the slowest branch", max(branches_ms), "ms")
    app.close()


def memory(scratch: Path) -> None:
    """Thirty simulated minutes, played at 30 times the speed."""
    app = _open(_live)
    app.work.policy_list.start_loading().join()
    session, sizes_mb = app.work.session, []
    for minutes in (10, 30):
        while session.end_s < 60 * minutes:
            for _ in range(10):
                session.advance(0.25)
            app.frame()
        sizes_mb.append(psutil.Process().memory_info().rss / 1e6)
    report("live run, memory after 10 minutes", sizes_mb[0], "MB")
    report("live run, memory after 30 minutes", sizes_mb[1], "MB")
    app.close()
