"""Measures the figures in docs/performance.md. Run it on an idle machine, with `make speed`."""

import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psutil

os.environ["MUJOCO_GL"] = "disable"
os.environ["OPENBLAS_NUM_THREADS"] = "1"


def report(what: str, value: float, unit: str, target: str = "") -> None:
    print(f"{what:58}{value:9.3g} {unit:14}{target}", flush=True)


def surefoot(*arguments: object) -> tuple[float, str]:
    """How long a command takes, and what it prints."""
    began = time.perf_counter()
    command = [sys.executable, "-m", "surefoot.cli.main", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return time.perf_counter() - began, done.stdout


@contextmanager
def timing(owner: Any, name: str) -> Iterator[list[float]]:
    """Adds up the time spent in one function."""
    original, spent = getattr(owner, name), [0.0]

    def timed(*arguments: Any) -> Any:
        began = time.perf_counter()
        result = original(*arguments)
        spent[0] += time.perf_counter() - began
        return result

    setattr(owner, name, timed)
    try:
        yield spent
    finally:
        setattr(owner, name, original)


def tour(scratch: Path) -> None:
    import mujoco
    import onnxruntime

    from surefoot.bench.tours import TourSuite
    from surefoot.policies.catalogue import from_catalogue
    from surefoot.policies.policy import load_policy
    from surefoot.recordings.recorder import Recorder
    from surefoot.recordings.storage import save_recording
    from surefoot.sim.episode import Episode, Setup
    from surefoot.sim.robot import find_robot
    from surefoot.sim.tasks.tour import TourPlan

    physics, policy = (
        TourSuite(kind="tour").physics(published=False),
        from_catalogue("holosoma").as_data(),
    )
    setups = [
        Setup(robot=find_robot("g1"), policy=policy, task=TourPlan(seed=s), physics=physics)
        for s in range(5)
    ]
    Episode(setups[0], load_policy)
    simulated_s, ticks, sizes_mb = 0.0, 0, []
    with (
        timing(mujoco, "mj_step") as stepping,
        timing(onnxruntime.InferenceSession, "run") as inferring,
    ):
        began = time.perf_counter()
        for setup in setups:
            recording = Recorder(Episode(setup, load_policy)).run()
            save_recording(recording, path := scratch / "tour.mcap")
            simulated_s, ticks = simulated_s + recording.end_s, ticks + len(recording.ticks)
            sizes_mb.append(path.stat().st_size / 1e6 * 125 / recording.end_s)
        spent_s = time.perf_counter() - began
    report("tour, one core", simulated_s / spent_s, "× real time", "≥ 30")
    report(
        "tour, outside mj_step and the network",
        1e6 * (spent_s - stepping[0] - inferring[0]) / ticks,
        "µs a tick",
        "≤ 200",
    )
    report("tour, memory of one process", psutil.Process().memory_info().rss / 1e6, "MB", "< 500")
    report("tour, a 125 s recording", max(sizes_mb), "MB", "< 4")


def scenarios(scratch: Path) -> None:
    import mujoco

    from surefoot.cli.main import main

    spent_s, _ = surefoot(
        "bench", "scenarios", "holosoma", "--videos=none", "--out", scratch / "s1"
    )
    report("scenarios, 322 runs on all cores", spent_s, "s", "< 120")
    with timing(mujoco, "mj_step") as stepping, open(os.devnull, "w") as nowhere:  # noqa: PTH123
        began, streams = time.perf_counter(), (sys.stdout, sys.stderr)
        sys.stdout = sys.stderr = nowhere
        main(
            [
                "bench",
                "scenarios",
                "holosoma",
                "--videos=none",
                "--jobs=1",
                "--repeats=1",
                f"--out={scratch / 's2'}",
            ]
        )
        sys.stdout, sys.stderr = streams
        report(
            "scenarios, against its mj_step calls alone",
            (time.perf_counter() - began) / stepping[0],
            "×",
        )


def calibration(scratch: Path) -> None:
    command = ("suites", "calibrate", "scenarios", "holosoma", "--json", "--out")
    quick_s, quick = surefoot(*command, scratch / "quick")
    whole_s, whole = surefoot(*command, scratch / "whole", "--whole")
    same = [
        json.loads(quick)["f50_n"][place] == force
        for place, force in json.loads(whole)["f50_n"].items()
    ]
    report("calibration, against whole trials", whole_s / quick_s, "× faster", "≥ 3")
    report(f"calibration, equal forces out of {len(same)}", sum(same), "", "all")


def _tour_results(scratch: Path) -> Path:
    surefoot("bench", "tour", "holosoma", "--seeds=0-3", "--videos=none", "--out", scratch / "tour")
    return scratch / "tour"


def video(scratch: Path) -> None:
    recording = min(_tour_results(scratch).glob("recordings/*"))
    surefoot("video", recording, "-o", scratch / "warm.mp4", "--to=0.1")
    spent_s, _ = surefoot("video", recording, "-o", scratch / "one.mp4", "--to=60")
    report("video, one robot at 720p and 30 frames/s", 60 / spent_s, "× real time", "≥ 1")


def shrinking(scratch: Path) -> None:
    recordings = sorted(_tour_results(scratch).glob("recordings/*"))
    slowest_s = max(
        surefoot("shrink", path, "-o", scratch / "story.mcap")[0] for path in recordings
    )
    report(f"shrink, the slowest of {len(recordings)} tour failures", slowest_s, "s", "< 120")


def _open(fill: Callable[[Any], object]) -> Any:
    from surefoot.viewer.app import App  # First: it settles which GLFW is loaded.

    # isort: split
    from surefoot.policies.policy import load_policy
    from surefoot.viewer.window import Window
    from surefoot.viewer.workspace import Workspace

    fill(work := Workspace(load_policy))
    app = App(work, Window(scale=1))
    app.frame()
    return app


def _live(work: Any) -> None:
    from surefoot.sim.robot import find_robot
    from surefoot.sim.terrain import Floor

    work.drive([], find_robot("g1"), Floor())
    work.held_command = [0.3, 0.0, 0.2]


def _pace(app: Any, what: str, fps_target: str) -> None:
    began, start_s, frames = time.perf_counter(), app.work.session.time_s, 0
    while (spent_s := time.perf_counter() - began) < 10:
        app.frame()
        frames += 1
    report(f"{what}, frame rate", frames / spent_s, "frames/s", fps_target)
    report(f"{what}, real-time factor", (app.work.session.time_s - start_s) / spent_s, "", "≥ 0.98")


def _ms_until_shown(app: Any, action: Callable[..., object], *arguments: Any) -> float:
    began = time.perf_counter()
    action(*arguments)
    app.frame()
    return 1000 * (time.perf_counter() - began)


def window(scratch: Path) -> None:
    surefoot("--seconds=0")
    report(
        "window, start to first frame and exit",
        statistics.median(surefoot("--seconds=0")[0] for _ in range(3)),
        "s",
        "≤ 3",
    )
    app = _open(_live)
    app.work.roster.start_loading().join()
    app.frame()
    _pace(app, "window at 1280×720", "≥ 20")
    sources = [entry.source.as_data() for entry in app.work.roster.entries if entry.ready]
    report(
        "window, the slowest swap",
        max(_ms_until_shown(app, app.work.session.swap, s) for s in sources),
        "ms",
        "≤ 100",
    )
    app.close()


def replay(scratch: Path) -> None:
    from surefoot.recordings.storage import load_recording

    recordings = [
        load_recording(path) for path in sorted(_tour_results(scratch).glob("recordings/*"))
    ]
    app = _open(lambda work: work.replay(list(itertools.islice(itertools.cycle(recordings), 13))))
    app.work.session.seek(20)
    _pace(app, "thirteen tiles", "≥ 10")
    app.work.replay([max(recordings, key=lambda recording: recording.end_s)])
    session = app.work.session
    moments_s = [time_s for time_s in (104.9, 84.9, 59.9, 34.9, 9.9) if time_s < session.end_s]
    report(
        "replay, the slowest scrub",
        max(_ms_until_shown(app, session.seek, t) for t in moments_s),
        "ms",
        "≤ 100",
    )
    branches_ms = []
    for time_s in moments_s:  # Each is as far from a snapshot as can be.
        session.seek(time_s)
        branches_ms.append(_ms_until_shown(app, session.what_if))
        session.undo_branch()
    report("replay, the slowest branch", max(branches_ms), "ms", "≤ 1000")
    app.close()


def memory(scratch: Path) -> None:
    """Thirty simulated minutes, played at 30 times the speed."""
    app = _open(_live)
    app.work.roster.start_loading().join()
    session, sizes_mb = app.work.session, []
    for minutes in (10, 30):
        while session.end_s < 60 * minutes:
            for _ in range(10):
                session.advance(0.25)
            app.frame()
        sizes_mb.append(psutil.Process().memory_info().rss / 1e6)
    report("live run, memory after 10 minutes", sizes_mb[0], "MB")
    report("live run, memory after 30 minutes", sizes_mb[1], "MB", "flat")
    app.close()


MEASUREMENTS = {
    f.__name__: f for f in (tour, scenarios, calibration, video, shrinking, window, replay, memory)
}

if __name__ == "__main__":
    if sys.argv[1:2] == ["--in"]:
        MEASUREMENTS[sys.argv[3]](Path(sys.argv[2]))
    else:
        with tempfile.TemporaryDirectory() as folder:
            for name in sys.argv[1:] or MEASUREMENTS:  # Each in a fresh process.
                subprocess.run([sys.executable, __file__, "--in", folder, name], check=True)
