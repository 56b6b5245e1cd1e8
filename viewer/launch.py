"""Opening the window, to drive or to replay, and closing it."""

import sys
import time
from pathlib import Path

from ..files.errors import InputError
from .app import App
from .preferences import Preferences, read_preferences, write_preferences
from .window import Window
from .workspace import Workspace


def run_window(
    work: Workspace, *, seconds: float | None, scale: float | None, record: Path | None = None
) -> None:
    """Shows a workspace until the user quits, and then says what was saved."""
    if scale is not None and not 0.5 <= scale <= 4:
        raise InputError("--scale should be between 0.5 and 4")
    stored = read_preferences()
    work.opened.recent = list(dict.fromkeys(work.opened.recent + stored.recent))
    work.view.instruments = stored.instruments
    app = App(work, window := Window(scale, stored=stored))
    try:
        app.prepare_robots()
        if record:
            work.live_recorder.start(work.session.runs, record)
        opened_at = time.monotonic()
        while not window.closing:
            app.frame()
            is_live = work.session.began_live and work.session.selected.is_running
            elapsed_s = work.session.end_s if is_live else time.monotonic() - opened_at
            if seconds is not None and elapsed_s >= seconds:
                break
        preferences = Preferences(
            scale=window.scale,
            size=window.size,
            docks=window.docks,
            instruments=work.view.instruments,
            recent=work.opened.recent,
        )
        write_preferences(preferences)
    finally:
        was_recording = work.live_recorder.path is not None
        work.live_recorder.stop()
        app.close()
    for line in closing_report(work, was_recording=was_recording):
        print(line, file=sys.stderr)


def closing_report(work: Workspace, *, was_recording: bool) -> list[str]:
    """Waits for the videos that are being exported, and says what was saved and what was not."""
    lost = []
    for job in [job for job in work.jobs.running if job.output]:
        if not (job.is_cancelled or job.future.done()):
            print(f"Finishing {job.output}. Ctrl-C cancels it.", file=sys.stderr)
        try:
            error = job.future.exception()
        except KeyboardInterrupt:
            job.is_cancelled = True
            error = job.future.exception()
        if error:
            lost.append(f"{job.output} ({'cancelled' if job.is_cancelled else error})")
        else:
            job.then(job.future.result())
    lost += [f"{job.description} (unfinished)" for job in work.jobs.running if not job.output]
    session = work.set_aside or work.session
    if not was_recording and any(run.recorder and run.recording.end_s for run in session.runs):
        lost.append("the run in the window, since Record was off")
    return [f"Saved {name}" for name in work.notices.saved] + [
        f"Not saved: {name}" for name in lost
    ]
