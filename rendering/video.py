"""Writing a video of recordings. Workers draw its parts, and each feeds an ffmpeg."""

import itertools
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

import imageio_ffmpeg
import numpy as np
from pydantic import ConfigDict, Field

from ..files.documents import Schema
from ..files.errors import InputError, UnavailableError
from ..files.workers import usable_cores
from .camera import Camera, Rect, parse_size
from .captions import BACKGROUND, WHITE, Caption, paint, rgb_bytes
from .headless import OnProgress, drawn_file, gl_workers
from .overlays import Overlays
from .runs import DrawnRun
from .scene import Scene, TileLayout, check_run_count, default_camera
from .stage import has_gpu

VIDEO_SUFFIXES = (".mp4", ".gif")

_MAX_PARTS = 8
_MIN_FRAMES_PER_PART = 120
"""Fewer would not repay the start of a process."""
_LAST_FRAME_HOLDS_S = 1.0
_SLOW_BEFORE_FALL_S, _SLOW_AFTER_FALL_S = 0.9, 0.3
_GIF = "-lavfi vflip,split[a][b];[a]palettegen=max_colors=128[p];[b][p]paletteuse=dither=none"
# The quickest preset, with the two tools that win back most of its size and smoothness. One
# thread encodes several times faster than we draw, and more would only take our cores.
_H264 = (
    "-vf vflip -sws_flags area -pix_fmt yuv420p -c:v libx264 -crf 20 -preset ultrafast "
    "-x264-params cabac=1:deblock=1 -threads 1 -filter_threads 1 -movflags +faststart"
)


class VideoOptions(Schema):
    """What a video shows, and its size and rate. These are the flags of `surefoot video`."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    layout: TileLayout = "grid"
    """A tile for each policy, or all of them in one scene."""
    from_: float | None = Field(default=None, ge=0)
    """The first moment, in s."""
    to: float | None = Field(default=None, gt=0)
    """The last moment, in s."""
    slow_motion: float = Field(default=1, ge=1, le=20)
    """Play the moment of each fall this many times slower."""
    title: str = ""
    """Default: the suite and seed."""
    size: str | None = None
    """Default: 1280x720, and 640x360 for a GIF."""
    fps: int | None = Field(default=None, ge=1, le=120)
    """Default: 30, and 20 for a GIF."""


class _Video(NamedTuple):
    """What every part of a video shares, with the defaults filled in."""

    runs: Sequence[DrawnRun]
    options: VideoOptions
    size_px: tuple[int, int]
    fps: int
    camera: Camera
    overlays: Overlays


def export_video(
    runs: Sequence[DrawnRun],
    output: Path,
    options: VideoOptions,
    on_progress: OnProgress = float,
    camera: Camera | None = None,
    overlays: Overlays | None = None,
) -> None:
    """Writes a GIF, or an MP4 in H.264 and yuv420p, which every player takes."""
    if output.suffix.lower() not in VIDEO_SUFFIXES:
        raise InputError(f"{output}: a video should end in .mp4 or .gif")
    check_run_count(runs)
    is_gif = output.suffix.lower() == ".gif"
    width, height = parse_size(options.size or ("640x360" if is_gif else "1280x720"))
    if width % 2 or height % 2 or not (160 <= width <= 3840 and 120 <= height <= 2160):
        raise InputError("--size should be from 160x120 to 3840x2160, each side a multiple of 2")
    fps = options.fps or (20 if is_gif else 30)
    camera = camera or default_camera(runs[0].recording)
    video = _Video(runs, options, (width, height), fps, camera, overlays or Overlays())
    frames = _frame_times(runs, options, fps)
    # One process leaves cores idle, since half of its work on a frame cannot be shared.
    most_parts = min(usable_cores(), _MAX_PARTS, len(frames) // _MIN_FRAMES_PER_PART)
    count = 1 if is_gif else max(most_parts, 1)
    edges = itertools.pairwise(len(frames) * part // count for part in range(count + 1))
    with (
        drawn_file(output) as scratch,
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        gl_workers(count, single_threaded=count >= usable_cores()) as workers,
    ):
        parts = [Path(folder, f"{part}{output.suffix.lower()}") for part in range(count)]
        streams = [
            worker.stream(partial(_write_part, video, frames[first:end], part))
            for worker, (first, end), part in zip(workers, edges, parts, strict=True)
        ]
        for shares in itertools.zip_longest(*streams, fillvalue=1):
            on_progress(min(shares))
        _join(parts, scratch)


def _frame_times(
    runs: Sequence[DrawnRun], options: VideoOptions, fps: int
) -> list[tuple[float, bool]]:
    """Each frame's simulated time, and whether it is slowed. True speed at any frame rate."""
    from_s, end_s = options.from_ or 0, max(run.recording.end_s for run in runs)
    if options.to and from_s >= options.to:
        raise InputError("--from should be earlier than --to")
    if from_s >= end_s > 0:
        raise InputError(f"--from {from_s:g} is past the end, which is at {end_s:.1f} s")
    start_s = max(from_s, min(run.recording.start_s for run in runs))
    # Asking for more than there is holds the last frame, so that its caption can be read.
    stop_s = min(options.to or end_s, end_s + _LAST_FRAME_HOLDS_S)
    recordings = [recording for run in runs for recording in (run.recording, *run.ghosts)]
    falls_s = [fall.time_s for recording in recordings for fall in recording.falls()]
    frames, played = [], 0.0
    while (time_s := start_s + played / fps) < stop_s + 1 / fps - 1e-9:
        slow = options.slow_motion > 1 and any(
            -_SLOW_BEFORE_FALL_S < time_s - fall_s < _SLOW_AFTER_FALL_S for fall_s in falls_s
        )
        frames.append((min(time_s, end_s), slow))
        played += 1 / options.slow_motion if slow else 1
    if not frames:
        raise InputError(f"--to {stop_s:g} is before the start, which is at {start_s:.1f} s")
    return frames


def _write_part(video: _Video, frames: list[tuple[float, bool]], path: Path) -> Iterator[float]:
    """Draws and encodes some frames in a worker, and yields the share that is done."""
    runs, options, (width, height), fps, camera, overlays = video
    header, text_px = runs[0].recording.header, max(13, height / 32)
    title = options.title or header.title or header.setup.robot.file.title
    heading = Caption(text_px / 4, text_px, title, text_px, WHITE, (0, 0.5), width - 11 * text_px)
    bar_px = round(2 * text_px)
    area = Rect(0, bar_px, width, height - bar_px)
    # Software GL clears a whole buffer in half the time that it takes for part of a larger one.
    scene = Scene(on_gpu=has_gpu(), offscreen=(area.width, area.height))
    background = np.full((height, width, 3), rgb_bytes(BACKGROUND), np.uint8)
    frame = (bottom_up := background.copy())[::-1]  # ffmpeg takes the rows as GL gives them.
    source = f"-f rawvideo -pix_fmt rgb24 -s {width}x{height} -r {fps} -i -"
    codec = _GIF if path.suffix == ".gif" else _H264
    with _ffmpeg(*source.split(), *codec.split(), path) as encoder:
        for done, (time_s, slow) in enumerate(frames, 1):
            clock = (f"{options.slow_motion:g}× slower    " if slow else "") + f"{time_s:.2f} s"
            right = width - text_px / 4
            captions = [heading, Caption(right, text_px, clock, text_px, WHITE, (1, 0.5))]
            tiles = scene.tiles(area, runs, time_s, camera, options.layout)
            stale = slice(bar_px if len(tiles) == 1 else None)
            frame[stale] = background[stale]
            for tile in tiles:
                captions += scene.draw(tile, height, time_s, overlays, text_px)
                rect = tile.rect
                pixels = frame[rect.y : rect.y + rect.height, rect.x : rect.x + rect.width][::-1]
                scene.stage_of(tile.runs[0].recording).read(rect, height, pixels)
            for caption in captions:
                paint(frame, caption)
            encoder.write(bottom_up.data)
            yield done / len(frames)


def _join(parts: Sequence[Path], output: Path) -> None:
    """Writes the parts end to end, without encoding them again."""
    if len(parts) == 1:
        shutil.copyfile(parts[0], output)
        return
    listing = parts[0].with_name("parts.txt")
    listing.write_text("".join(f"file {part.name}\n" for part in parts), "utf-8")
    with _ffmpeg("-f", "concat", "-i", listing, "-c", "copy", "-movflags", "+faststart", output):
        pass


@contextmanager
def _ffmpeg(*arguments: str | Path) -> Iterator[IO[bytes]]:
    """Runs ffmpeg, yields its input, and waits for it after the block."""
    command = [imageio_ffmpeg.get_ffmpeg_exe(), "-y", "-v", "error", *arguments]
    with tempfile.TemporaryFile("a+", errors="replace") as log:
        # Through a pipe of the usual size, each frame would take forty turns between the processes.
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=log, pipesize=2**20)
        with suppress(BrokenPipeError), process:
            assert process.stdin
            yield process.stdin
        if process.returncode:
            log.seek(0)
            reason = log.readline().strip() or f"exit status {process.returncode}"
            raise UnavailableError(f"ffmpeg failed: {reason}")
