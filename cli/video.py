"""`surefoot video`."""

import itertools
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from ..rendering.runs import PALETTE, DrawnRun
from ..rendering.video import VideoOptions, export_video
from . import options
from .output import notify, share_done


def video(
    *paths: Path,
    output: options.Output,
    run_flags: options.RunFlags | None = None,
    video_options: Annotated[VideoOptions | None, Parameter(name="*")] = None,
    trust_code: options.TrustCode = False,
) -> None:
    """Write a comparison video. It needs no display.

    Parameters
    ----------
    paths
        Recordings or result folders.
    output
        An .mp4 or .gif file.
    """
    loader = options.stored_policy_loader(trust_code)
    recordings = (run_flags or options.RunFlags()).recordings(paths, loader)
    runs = list(map(DrawnRun, recordings, itertools.cycle(PALETTE)))
    with share_done("Drawing") as on_progress:
        export_video(runs, output, video_options or VideoOptions(), on_progress)
    notify(f"Wrote {output}")
