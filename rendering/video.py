"""Writing a video or a figure of recordings. Workers draw a video's parts, each into an ffmpeg."""

import itertools
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO

import imageio_ffmpeg

from ..files.errors import UnavailableError
from ..files.workers import usable_cores
from .camera import Camera
from .export import Export, VideoOptions, planned
from .figures import write_figure
from .frames import Frames
from .headless import OnProgress, Progress, drawn_file, gl_workers
from .overlays import Overlays
from .runs import DrawnRun

_MAX_PARTS = 8
_MIN_FRAMES_PER_PART, _MIN_DRAFT_FRAMES_PER_PART = 30, 120
"""Fewer would not repay the start of a process."""
_LAST_FRAME_HOLDS_S = 1.0
_SLOW_BEFORE_FALL_S, _SLOW_AFTER_FALL_S = 0.9, 0.3
_GIF = "-lavfi vflip,split[a][b];[a]palettegen=max_colors=256[p];[b][p]paletteuse=dither=none"
# One thread encodes several times faster than we draw, and more would only take our cores.
_H264 = (
    "-vf vflip -sws_flags area -pix_fmt yuv420p -c:v libx264 -colorspace smpte170m "
    "-threads 1 -filter_threads 1 -movflags +faststart"
)
_FINE_H264 = "-crf 17 -preset faster"
# The quickest preset, with the two tools that win back most of its size and smoothness.
_DRAFT_H264 = "-crf 20 -preset ultrafast -x264-params cabac=1:deblock=1"


def export_video(
    runs: Sequence[DrawnRun],
    output: Path,
    options: VideoOptions,
    on_progress: OnProgress = float,
    camera: Camera | None = None,
    overlays: Overlays | None = None,
) -> list[str]:
    """Writes a PNG, a GIF, or an MP4 in H.264 and yuv420p, which every player takes.

    Returns warnings about what could not be drawn.
    """
    export, suffix = planned(runs, output, options, camera, overlays), output.suffix.lower()
    frames = [] if suffix == ".png" else _frame_times(export)
    # One process leaves cores idle, since half of its work on a frame cannot be shared.
    least = _MIN_DRAFT_FRAMES_PER_PART if options.draft else _MIN_FRAMES_PER_PART
    most_parts = min(usable_cores(), _MAX_PARTS, len(frames) // least)
    count = max(most_parts, 1) if suffix == ".mp4" else 1
    edges = itertools.pairwise(len(frames) * part // count for part in range(count + 1))
    with (
        drawn_file(output) as scratch,
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        gl_workers(count, single_threaded=count >= usable_cores()) as workers,
    ):
        parts = [Path(folder, f"{part}{suffix}") for part in range(count)]
        jobs = [
            partial(_write_part, export, frames[first:end], part)
            if frames
            else partial(write_figure, export, part)
            for (first, end), part in zip(edges, parts, strict=True)
        ]
        streams = [worker.stream(job) for worker, job in zip(workers, jobs, strict=True)]
        warnings: dict[str, None] = {}
        for reports in itertools.zip_longest(*streams, fillvalue=Progress(1, [])):
            on_progress(min(report.share for report in reports))
            warnings |= dict.fromkeys(reports[0].warnings)
        _join(parts, scratch)
    return list(warnings)


def _frame_times(export: Export) -> list[tuple[float, bool]]:
    """Each frame's simulated time, and whether it is slowed. True speed at any frame rate."""
    options, fps, (start_s, end_s) = export.options, export.fps, export.range_s
    last_s = max(run.end_s for run in export.runs)
    # Asking for more than there is holds the last frame, so that its caption can be read.
    stop_s = min(options.to or end_s, end_s + _LAST_FRAME_HOLDS_S)
    recordings = [recording for run in export.runs for recording in (run.recording, *run.ghosts)]
    falls_s = [fall.time_s for recording in recordings for fall in recording.falls()]
    frames, played = [], 0.0
    while (time_s := start_s + played / fps) < stop_s + 1 / fps - 1e-9:
        slow = options.slow_motion > 1 and any(
            -_SLOW_BEFORE_FALL_S < time_s - fall_s < _SLOW_AFTER_FALL_S for fall_s in falls_s
        )
        frames.append((min(time_s, last_s), slow))
        played += 1 / options.slow_motion if slow else 1
    return frames


def _write_part(export: Export, times: list[tuple[float, bool]], path: Path) -> Iterator[Progress]:
    """Draws and encodes some frames, in a worker."""
    frames, (width, height) = Frames(export), export.size_px
    source = f"-f rawvideo -pix_fmt rgb0 -s {width}x{height} -r {export.fps} -i -"
    codec = f"{_H264} {_DRAFT_H264 if export.options.draft else _FINE_H264}"
    with _ffmpeg(
        *source.split(), *(_GIF if path.suffix == ".gif" else codec).split(), path
    ) as pipe:
        for done, (time_s, slowed) in enumerate(times, 1):
            frames.draw(time_s, slowed=slowed)
            pipe.write(frames.bottom_up.data)
            yield Progress(done / len(times), frames.viewport.scene.warnings)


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
