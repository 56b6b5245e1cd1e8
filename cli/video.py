"""`surefoot video`."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from ..files.documents import validate
from ..rendering.runs import PALETTE, DrawnRun
from ..rendering.video import VideoOptions, export_video
from . import options
from .output import say, share_done


def video(
    *paths: Path,
    output: options.Output,
    run_flags: options.RunFlags | None = None,
    layout: Literal["grid", "ghost"] = "grid",
    start: Annotated[float | None, Parameter(name="--from")] = None,
    stop: Annotated[float | None, Parameter(name="--to")] = None,
    slow_motion: float = 1,
    title: str = "",
    size: str | None = None,
    fps: int | None = None,
    trust_code: options.TrustCode = False,
) -> None:
    """Write a comparison video. It needs no display.

    Parameters
    ----------
    paths
        Recordings or result folders.
    output
        An .mp4 or .gif file.
    layout
        A tile for each policy, or all of them in one scene.
    start
        The first moment, in s.
    stop
        The last moment, in s.
    slow_motion
        Play the moment of each fall this many times slower.
    title
        Default: the suite and seed.
    size
        Default: 1280x720, and 640x360 for a GIF.
    fps
        Default: 30, and 20 for a GIF.
    """
    is_gif = output.suffix.lower() == ".gif"
    width, height = options.size_px(size or ("640x360" if is_gif else "1280x720"))
    settings = {
        "layout": layout,
        "title": title,
        "from_s": start,
        "to_s": stop,
        "slow_motion": slow_motion,
    }
    frames = {
        "width": width,
        "height": height,
        "fps": (20 if is_gif else 30) if fps is None else fps,
    }
    chosen = validate(VideoOptions, settings | frames)
    recordings = (run_flags or options.RunFlags()).recordings(
        paths, options.stored_policy_loader(trust_code)
    )
    runs = [
        DrawnRun(recording, PALETTE[i % len(PALETTE)]) for i, recording in enumerate(recordings)
    ]
    with share_done("Drawing") as on_progress:
        export_video(runs, output, chosen, on_progress)
    say(f"Wrote {output}")
