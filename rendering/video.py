"""Videos of recordings.

They are drawn in a process of their own. It can choose its GL backend before MuJoCo is imported,
a crash in a driver costs no scores, and the window stays responsive meanwhile.
"""

import importlib.util
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from ..files.atomic import atomic_file
from ..files.documents import Schema
from ..files.errors import InputError, UnavailableError, error_context
from ..recordings.storage import save_recording
from .camera import Camera
from .overlays import Overlays
from .scene import MAX_ROBOTS, Track

GL_PACKAGES = "libegl1 libgl1 libgl1-mesa-dri libosmesa6"
NO_GL = (
    "videos need OpenGL, and no backend works here; on Debian or Ubuntu: "
    f"sudo apt-get install {GL_PACKAGES}"
)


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


class TrackFiles(Schema):
    """A track, as the files that the drawing process reads."""

    recordings: list[Path]
    store: Path | None
    colour: tuple[float, float, float]


class VideoRequest(Schema):
    reels: list[TrackFiles]
    options: VideoOptions
    output: Path


def font_path(name: str = "Roboto/Roboto-Regular.ttf") -> Path:
    """One of imgui-bundle's fonts, found without importing it."""
    package = importlib.util.find_spec("imgui_bundle")
    assert package and package.origin
    return Path(package.origin).parent / "assets" / "fonts" / name


def check_room_for(tracks: Sequence[Track]) -> None:
    if len(tracks) > MAX_ROBOTS:
        raise InputError(
            f"that is {len(tracks)} runs, and at most {MAX_ROBOTS} fit; choose some with --policy"
        )


def gl_backends() -> list[str]:
    if sys.platform != "linux":
        return ["cgl" if sys.platform == "darwin" else "glfw"]
    return ["egl", "osmesa", "glfw"]


def _draw(arguments: list[str], on_progress: Callable[[float], object]) -> str:
    """Returns the backend that worked."""
    for backend in gl_backends():
        environment = {k: v for k, v in os.environ.items() if k != "PYOPENGL_PLATFORM"} | {
            "MUJOCO_GL": backend
        }
        command = [sys.executable, "-P", "-m", "surefoot.rendering.video_process", *arguments]
        with tempfile.TemporaryFile("w+", errors="replace") as log:
            with subprocess.Popen(
                command, env=environment, stdout=subprocess.PIPE, stderr=log, text=True
            ) as process:
                assert process.stdout
                try:
                    renderer = process.stdout.readline().strip()  # Its first line, once GL works.
                    for line in process.stdout:
                        on_progress(float(line))
                except BaseException:
                    process.kill()
                    raise
            if renderer and process.returncode == 0:
                return f"{backend} ({renderer})"
            if renderer:
                log.seek(0)
                last_words = log.read().strip().rpartition("\n")[2]
                raise UnavailableError(
                    f"drawing the video failed: {last_words or f'exit status {process.returncode}'}"
                )
    raise UnavailableError(NO_GL)


def working_backend() -> str:
    return _draw([], lambda _: None)


def export_video(
    tracks: Sequence[Track],
    output: Path,
    options: VideoOptions,
    on_progress: Callable[[float], object] = lambda _: None,
) -> None:
    """H.264 in yuv420p, which every player takes, or a GIF."""
    if output.suffix.lower() not in (".mp4", ".gif"):
        raise InputError(f"{output}: a video should end in .mp4 or .gif")
    check_room_for(tracks)
    end_s = max(track.recording.end_s for track in tracks)
    if (options.from_s or 0) >= end_s > 0:
        raise InputError(f"--from {options.from_s:g} is past the end, which is at {end_s:.1f} s")
    with (
        error_context(output),
        atomic_file(output) as scratch,
        tempfile.TemporaryDirectory() as folder,
    ):
        scratch.touch()
        reels = []
        for track in tracks:
            paths = []
            for recording in (track.recording, *track.ghosts):
                paths.append(Path(folder, f"{len(reels)}-{len(paths)}.mcap"))
                save_recording(recording, paths[-1])
            reels.append(
                TrackFiles(recordings=paths, store=track.recording.store, colour=track.colour)
            )
        job = Path(folder, "job.json")
        job.write_text(
            VideoRequest(reels=reels, options=options, output=scratch.absolute()).model_dump_json(),
            "utf-8",
        )
        _draw([str(job)], on_progress)
