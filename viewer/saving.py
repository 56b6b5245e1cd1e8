"""Saving a video, a figure or a test: which stretch of time by default, and what it holds."""

import copy
from pathlib import Path
from typing import Any

from ..bench.suites.scenarios.from_driving import add_to_suite
from ..files.names import command_line
from ..files.paths import unused_path
from ..recordings.recording import Fall, Recording
from ..rendering.export import VideoOptions
from ..rendering.headless import OnProgress
from ..rendering.overlays import TRAIL_S
from ..rendering.runs import DrawnRun
from ..rendering.video import export_video as write_video
from ..rendering.wording import limb_in_words
from ..sim.events import SetFloor, StandUp
from ..sim.robots import load_robot
from ..sim.terrain import floor_name
from .live_recorder import default_path
from .playback import lead_in_s
from .session import Session
from .workspace import Workspace

_VIDEO_S = 10
_STILL_SIZE = "1920x1080"
_AROUND_FALL_S = 2
_RECENT_FALL_S = 30
"""In a live drive, a fall that is further from the playhead is no longer the subject."""


def nearest_fall(session: Session, *, only_selected: bool) -> tuple[Recording, Fall] | None:
    """The fall nearest to the playhead, which may be a ghost's."""

    def distance_s(found: tuple[Recording, Fall]) -> float:
        return abs(found[1].time_s - session.time_s)

    runs = [session.selected] if only_selected else session.runs
    found = min((found for run in runs for found in run.falls()), key=distance_s, default=None)
    is_stale = found and session.began_live and distance_s(found) > _RECENT_FALL_S
    return None if is_stale else found


def default_video_range_s(session: Session) -> tuple[float, float]:
    """The loop, or else the nearest fall with its push, or else ten seconds at the playhead."""
    if session.loop:
        return session.loop
    if found := nearest_fall(session, only_selected=False):
        from_s, to_s = lead_in_s(found[1]) - _AROUND_FALL_S, found[1].time_s + _AROUND_FALL_S
    else:
        to_s = min(session.time_s + _VIDEO_S, session.end_s)
        from_s = to_s - _VIDEO_S
    to_s = min(to_s, session.end_s)
    return max(min(from_s, to_s - _AROUND_FALL_S), session.start_s), to_s


def export_video(work: Workspace, path: Path, options: VideoOptions) -> None:
    """Starts a job that writes a video or a figure, with the present camera and overlays."""
    camera, overlays = copy.copy(work.view.camera), copy.copy(work.view.shown_overlays)
    first_s = (options.from_ or 0) if options.at is None else options.at - _VIDEO_S
    from_s, load_policy = first_s - 1 - (TRAIL_S if overlays.trail else 0), work.session.load_policy
    runs = []
    for run in work.session.runs:
        recording, *ghosts = (one.excerpt(from_s) for one in (run.recording, *run.ghosts))
        runs.append(DrawnRun(recording, run.colour, ghosts, run.judged_at_s))

    def write(on_progress: OnProgress) -> None:
        for run in runs:
            run.land(load_policy, warn=str, until_s=options.to or options.at)
        write_video(runs, path, options, on_progress, camera, overlays)

    job = work.jobs.start(
        f"Exporting {path.name}", write, lambda _: work.notices.show_saved(str(path))
    )
    job.output = str(path)


def save_still(work: Workspace) -> None:
    """Starts a job that writes the present moment as a PNG under `runs/`."""
    options = VideoOptions(layout=work.view.layout, at=work.session.time_s, size=_STILL_SIZE)
    export_video(work, unused_path(default_path("still", ".png")), options)


def _restarts_s(recording: Recording) -> list[float]:
    """The resets and changes of floor. A test lies between two of them."""
    restarts = (step for step, event in recording.events if isinstance(event, StandUp | SetFloor))
    return [step * recording.step_s for step in restarts]


def default_test(session: Session) -> tuple[Recording, float]:
    """The recording to make a test of, and where to end: after the nearest fall if there is one.

    Otherwise it is the whole stretch that the playhead is in, also what lies after a rewind.
    """
    recording, moment_s, end_s = session.selected.recording, session.time_s, session.end_s
    if found := nearest_fall(session, only_selected=True):
        recording, moment_s = found[0], found[1].time_s
        end_s = moment_s + _AROUND_FALL_S
    later_s = [time_s for time_s in _restarts_s(recording) if time_s >= moment_s - 1e-9]
    return recording, min(end_s, recording.end_s, *later_s)


def describe_test(row: dict[str, Any], recording: Recording, end_s: float) -> list[str]:
    """Says what a test that ends at `end_s` holds, a line for each fact."""
    start_s = max([recording.start_s, *(t for t in _restarts_s(recording) if t < end_s - 1e-9)])
    robot = load_robot(recording.header.setup.robot, recording.store)
    pushes = [
        f"{event['force']:.0f} N on the {limb_in_words(robot, event['targetBody'])}"
        for event in row["events"]
    ]
    falls_s = [fall.time_s for fall in recording.falls() if start_s < fall.time_s <= end_s + 1e-9]
    return [
        f"From {start_s:.1f} s to {end_s:.1f} s, as driven with {recording.label}",
        f"Floor: {floor_name(recording.moment_at(end_s).floor)}",
        f"Changes of command: {len(row['commands']) - 1}",
        f"Pushes: {', '.join(pushes) or 'none'}",
        f"It includes the fall at {falls_s[0]:.1f} s" if falls_s else "It includes no fall",
    ]


def save_test(work: Workspace, folder: Path, row: dict[str, Any]) -> None:
    """Adds a test to a suite's folder."""
    test_id = add_to_suite(folder, row, work.policy_list.robot.source.family)
    work.notices.show_saved(f"the test {test_id} in {folder}")
    work.notices.show(f"Saved {test_id}. Run it with: {command_line('bench', folder, 'POLICY')}")
