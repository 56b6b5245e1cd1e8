"""`surefoot video`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from ..bench.reports.colours import colours_of
from ..rendering.export import VideoOptions, check_output
from ..rendering.runs import DrawnRun
from ..rendering.video import export_video
from . import options
from .output import notify, share_done, warn


def video(
    *paths: Path,
    output: options.Output,
    run_flags: options.RunFlags | None = None,
    video_options: Annotated[VideoOptions | None, Parameter(name="*")] = None,
    trust_code: options.TrustCode = False,
) -> None:
    """Write a comparison video, a still or a filmstrip. It needs no display.

    Parameters
    ----------
    paths
        Recordings or result folders.
    output
        An .mp4, .gif or .png file.
    """
    check_output(output, video_options := video_options or VideoOptions())
    loader = options.stored_policy_loader(trust_code)
    recordings = (run_flags or options.RunFlags()).recordings(paths, loader)
    runs = list(map(DrawnRun, recordings, colours_of(recordings)))
    for run in runs:
        run.land(loader, warn, until_s=video_options.to or video_options.at)
    with share_done("Drawing") as on_progress:
        warnings = export_video(runs, output, video_options, on_progress)
    warn(*warnings)
    notify(f"Wrote {output}")
