"""Exporting a video of recordings. `video_process` draws it."""

import importlib.util
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from ..files.atomic import atomic_file
from ..files.documents import Schema
from ..files.errors import InputError, error_context
from ..recordings.storage import save_recording
from .camera import Camera
from .headless import GL_PACKAGES as GL_PACKAGES
from .headless import OnProgress, run_headless
from .headless import gl_backends as gl_backends
from .overlays import Overlays
from .scene import MAX_ROBOTS, DrawnRun


class VideoOptions(Schema):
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
    """A track, as the files that the drawing process reads."""

    recordings: list[Path]
    store: Path | None
    colour: tuple[float, float, float]


class VideoRequest(Schema):
    runs: list[RunFiles]
    options: VideoOptions
    output: Path


def font_path(name: str = "Roboto/Roboto-Regular.ttf") -> Path:
    """One of imgui-bundle's fonts, found without importing it."""
    package = importlib.util.find_spec("imgui_bundle")
    assert package and package.origin
    return Path(package.origin).parent / "assets" / "fonts" / name


def check_run_count(runs: Sequence[DrawnRun]) -> None:
    if len(runs) > MAX_ROBOTS:
        raise InputError(
            f"that is {len(runs)} runs, and at most {MAX_ROBOTS} fit; choose some with --policy"
        )


def export_video(
    runs: Sequence[DrawnRun],
    output: Path,
    options: VideoOptions,
    on_progress: OnProgress = lambda _: None,
) -> None:
    """H.264 in yuv420p, which every player takes, or a GIF."""
    if output.suffix.lower() not in (".mp4", ".gif"):
        raise InputError(f"{output}: a video should end in .mp4 or .gif")
    check_run_count(runs)
    end_s = max(run.recording.end_s for run in runs)
    if (options.from_s or 0) >= end_s > 0:
        raise InputError(f"--from {options.from_s:g} is past the end, which is at {end_s:.1f} s")
    with (
        error_context(output),
        atomic_file(output) as scratch,
        tempfile.TemporaryDirectory() as folder,
    ):
        scratch.touch()
        files = []
        for run in runs:
            paths = []
            for recording in (run.recording, *run.ghosts):
                paths.append(Path(folder, f"{len(files)}-{len(paths)}.mcap"))
                save_recording(recording, paths[-1])
            files.append(RunFiles(recordings=paths, store=run.recording.store, colour=run.colour))
        job = Path(folder, "job.json")
        job.write_text(
            VideoRequest(runs=files, options=options, output=scratch.absolute()).model_dump_json(),
            "utf-8",
        )
        run_headless(f"{__package__}.video_process", [str(job)], on_progress)
