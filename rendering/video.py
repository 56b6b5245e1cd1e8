"""Exporting a video of recordings. `video_process` draws it."""

import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Self

import imageio_ffmpeg
from pydantic import Field, model_validator

from ..files.cores import usable_cores
from ..files.documents import Schema
from ..files.errors import InputError, UnavailableError
from ..recordings.storage import save_recording
from .camera import Camera
from .headless import OnProgress, drawing_files, failure_reason, run_headless
from .overlays import Overlays
from .runs import DrawnRun
from .scene import MAX_ROBOTS

_MAX_PARTS = 8
_MIN_FRAMES_PER_PART = 120
"""Fewer would not repay the start of a process."""


class VideoOptions(Schema):
    """What a video shows, and its size and rate."""

    layout: Literal["grid", "ghost"] = "grid"
    title: str = ""
    from_s: float | None = Field(default=None, ge=0)
    to_s: float | None = Field(default=None, gt=0)
    width: int = Field(default=1280, ge=160, le=3840, multiple_of=2)
    height: int = Field(default=720, ge=120, le=2160, multiple_of=2)
    fps: int = Field(default=30, ge=1, le=120)
    slow_motion: float = Field(default=1, ge=1, le=20)
    """How many times slower the moment of each fall plays."""
    camera: Camera | None = None
    overlays: Overlays = Field(default_factory=Overlays)

    @model_validator(mode="after")
    def _runs_forward(self) -> Self:
        if self.to_s is not None and (self.from_s or 0) >= self.to_s:
            raise ValueError("--from should be earlier than --to")
        return self


class RunFiles(Schema):
    """A `DrawnRun`, as the files that the drawing process reads."""

    recordings: list[Path]
    """The run's own, then its ghosts'."""
    store: Path | None
    colour: tuple[float, float, float]
    judged_at_s: float | None = None


class VideoRequest(Schema):
    """What the drawing process is to draw."""

    runs: list[RunFiles]
    options: VideoOptions
    output: Path
    part: int
    parts: int
    """The frames are cut into this many stretches, of which the process draws one."""


def check_run_count(runs: Sequence[DrawnRun]) -> None:
    """Refuses more runs than fit in one picture."""
    if len(runs) > MAX_ROBOTS:
        raise InputError(
            f"that is {len(runs)} runs, and at most {MAX_ROBOTS} fit; choose some with --policy"
        )


def check_video_path(output: Path) -> None:
    """Refuses a file name that is not a video's."""
    if output.suffix.lower() not in (".mp4", ".gif"):
        raise InputError(f"{output}: a video should end in .mp4 or .gif")


def export_video(
    runs: Sequence[DrawnRun], output: Path, options: VideoOptions, on_progress: OnProgress = float
) -> None:
    """Writes a GIF, or an MP4 in H.264 and yuv420p, which every player takes."""
    check_video_path(output)
    check_run_count(runs)
    start_s = min(run.recording.start_s for run in runs)
    end_s = max(run.recording.end_s for run in runs)
    if (options.from_s or 0) >= end_s > 0:
        raise InputError(f"--from {options.from_s:g} is past the end, which is at {end_s:.1f} s")
    with drawing_files(output) as (scratch, folder):
        files = []
        for run in runs:
            paths = []
            for recording in (run.recording, *run.ghosts):
                paths.append(folder / f"{len(files)}-{len(paths)}.mcap")
                save_recording(recording, paths[-1])
            files.append(
                RunFiles(
                    recordings=paths,
                    store=run.recording.store,
                    colour=run.colour,
                    judged_at_s=run.judged_at_s,
                )
            )
        length_s = min(options.to_s or end_s, end_s) - max(options.from_s or 0, start_s)
        parts = 1 if output.suffix.lower() == ".gif" else _part_count(length_s * options.fps)
        outputs = [folder / f"{part}{output.suffix}" for part in range(parts)]
        requests = [path.with_suffix(".json") for path in outputs]
        for part, (path, request) in enumerate(zip(outputs, requests, strict=True)):
            wanted = VideoRequest(runs=files, options=options, output=path, part=part, parts=parts)
            request.write_text(wanted.model_dump_json(), "utf-8")
        run_headless(f"{__package__}.video_process", *map(str, requests), on_progress=on_progress)
        _join(outputs, scratch)


def _part_count(frames: float) -> int:
    """One process leaves cores idle, since half of its work on a frame cannot be shared."""
    return max(1, min(usable_cores(), _MAX_PARTS, int(frames / _MIN_FRAMES_PER_PART)))


def _join(parts: Sequence[Path], output: Path) -> None:
    """Writes the parts end to end, without encoding them again."""
    if len(parts) == 1:
        shutil.copyfile(parts[0], output)
        return
    listing = parts[0].with_name("parts.txt")
    listing.write_text("".join(f"file {part.name}\n" for part in parts), "utf-8")
    command = [imageio_ffmpeg.get_ffmpeg_exe(), "-y", "-v", "error", "-f", "concat", "-i", listing]
    command += ["-c", "copy", "-movflags", "+faststart", output]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        raise UnavailableError(f"ffmpeg failed: {failure_reason(done.stderr, done.returncode)}")
