"""Opening the window, to drive or to replay."""

import sys
import time
from collections.abc import Sequence
from concurrent.futures import wait
from pathlib import Path

from ..bench.campaign.results import Results
from ..files.errors import InputError
from ..policies.source import PolicySource
from ..recordings.recording import Recording
from ..sim.episode import PolicyLoader
from ..sim.robots import RobotSource
from ..sim.terrain import Floor
from .app import App
from .live_recorder import LiveRecorder
from .playlist import Playlist
from .window import Window, require_display
from .workspace import Workspace


def drive(
    policies: Sequence[PolicySource],
    robot: RobotSource,
    floor: Floor,
    stored_loader: PolicyLoader,
    *,
    playlist: Playlist | None,
    together: bool,
    record: Path | None,
    seconds: float | None,
    scale: float | None,
) -> None:
    if record and record.exists():
        raise InputError(f"{record} exists already; choose another file to --record to")
    require_display()
    work = Workspace(stored_loader)
    if playlist:
        work.track(policies, robot, floor, playlist, together=together)
    else:
        work.drive(policies, robot, floor, together=together)
    _run(work, seconds, scale, record)


def replay(
    recordings: Sequence[Recording],
    results: Results | None,
    stored_loader: PolicyLoader,
    *,
    failures_only: bool,
    seconds: float | None,
    scale: float | None,
) -> None:
    work = Workspace(stored_loader)
    work.results, work.failures_only = results, failures_only
    work.replay(recordings)
    if failures_only:
        work.session.jump_to_fall()
    _run(work, seconds, scale)


def _run(
    work: Workspace, seconds: float | None, scale: float | None, record: Path | None = None
) -> None:
    if scale is not None and not 0.5 <= scale <= 4:
        raise InputError("--scale should be between 0.5 and 4")
    app = App(work, Window(scale))
    try:
        if record:
            work.live_recorder = LiveRecorder(work.session.runs, record)
        app.frame()
        work.policy_list.start_loading()
        opened_at = time.monotonic()
        while not app.window.closing:
            app.frame()
            is_live = work.session.began_live and work.session.selected.is_running
            if (
                seconds is not None
                and (work.session.end_s if is_live else time.monotonic() - opened_at) >= seconds
            ):
                break
    finally:
        recorded = work.live_recorder and work.live_recorder.path
        work.stop_recording()
        app.close()
    if recorded:
        print(f"Recorded {recorded}", file=sys.stderr)
    if exports := [job.future for job in work.jobs if job.progress]:
        print("Finishing the video ...", file=sys.stderr)
        for done in wait(exports).done:
            done.result()
