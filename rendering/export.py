"""What a video or a figure shows: the flags of `surefoot video`, checked and filled in."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from pydantic import ConfigDict, Field

from ..files.documents import Schema
from ..files.errors import InputError
from .camera import Camera, parse_size
from .layouts import CameraName, TileLayout, check_run_count, groups_of, named_camera
from .overlays import Overlays
from .runs import FOLLOW_S, DrawnRun
from .shot import Background

SUFFIXES = (".mp4", ".gif", ".png")
MAX_FRAMES = 24

_LARGEST_VIDEO_PX, _LARGEST_FIGURE_PX = (3840, 2160), (8192, 8192)
_HUMANOID_CELL_PX, _WIDE_CELL_PX, _FIELD_CELL_PX = (320, 440), (400, 330), (640, 400)
_STRIP_BEFORE_S, _STRIP_AFTER_S = 1.3, 1.0
_FIELD_TURN_DEG = 22  # Towards the front, so that robots abreast do not hide each other.


class VideoOptions(Schema):
    """What a video or a figure shows, and its size. These are the flags of `surefoot video`."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    layout: TileLayout = "grid"
    """A tile for each policy, all in one place as ghosts, or side by side on one floor."""
    camera: CameraName | None = None
    """Default: from the front right."""
    from_: float | None = Field(default=None, ge=0)
    """The first moment, in s."""
    to: float | None = Field(default=None, gt=0)
    """The last moment, in s."""
    at: float | None = Field(default=None, ge=0)
    """The moment of a still, in s. Default: the first fall, or else the middle."""
    frames: int | None = Field(default=None, ge=2, le=MAX_FRAMES)
    """Make the .png a filmstrip of this many moments, with a row for each policy."""
    slow_motion: float = Field(default=1, ge=1, le=20)
    """Play the moment of each fall this many times slower."""
    plots: bool = False
    """Plot commanded and measured velocity and joint load under the robots."""
    clean: bool = False
    """Leave out every caption, arrow and marker."""
    background: Background = "studio"
    """Only a .png can be transparent."""
    draft: bool = False
    """Draw several times faster, with coarser meshes and rough edges."""
    title: str = ""
    """Default: the suite and seed."""
    size: str | None = None
    """Default: 1280x720, 640x360 for a GIF, and what its frames need for a filmstrip."""
    fps: int | None = Field(default=None, ge=1, le=120)
    """Default: 30, and 20 for a GIF."""


class Export(NamedTuple):
    """Everything that the workers need to draw, with the defaults filled in."""

    runs: Sequence[DrawnRun]
    options: VideoOptions
    range_s: tuple[float, float]
    """For a still, what its plots cover."""
    still_s: float | None
    size_px: tuple[int, int]
    fps: int
    camera: Camera
    overlays: Overlays | None

    @property
    def title(self) -> str:
        """The heading."""
        header = self.runs[0].recording.header
        return self.options.title or header.title or header.setup.robot.file.title


def check_output(output: Path, options: VideoOptions) -> None:
    """Refuses a kind of file that cannot be written, and flags that do not go with it."""
    if (suffix := output.suffix.lower()) not in SUFFIXES:
        raise InputError(f"{output}: the file should end in .mp4, .gif or .png")
    for_figures = {
        "--at": options.at is not None,
        "--frames": options.frames,
        "--background transparent": options.background == "transparent",
    }
    for_videos = {"--fps": options.fps, "--slow-motion": options.slow_motion > 1}
    for flag, is_given in (for_videos if suffix == ".png" else for_figures).items():
        if is_given:
            kind = "an .mp4 or a .gif" if suffix == ".png" else "a .png"
            raise InputError(f"{flag} is for {kind}, and not for {output.name}")
    if options.at is not None and options.frames:
        raise InputError("--at is for a still; a filmstrip goes from --from to --to")


def planned(
    runs: Sequence[DrawnRun],
    output: Path,
    options: VideoOptions,
    camera: Camera | None = None,
    overlays: Overlays | None = None,
) -> Export:
    """Checks the options against the runs. `--camera` comes before a `camera` that is given."""
    check_output(output, options)
    check_run_count(runs)
    suffix, range_s, still_s = output.suffix.lower(), _range_s(runs, options), None
    if suffix == ".png" and not options.frames:
        still_s = _still_s(runs, options, range_s)
    if options.camera or not camera:
        first_s = range_s[0] if still_s is None else still_s
        camera = named_camera(options.camera, runs[0].recording, first_s)
        if options.layout == "field" and not options.camera:
            camera.azimuth_deg += _FIELD_TURN_DEG
    camera = replace(camera, leads_s=FOLLOW_S / 2)  # So that the robot stays in the middle.
    size_px, fps = _size_px(runs, options, suffix), options.fps or (20 if suffix == ".gif" else 30)
    shown = None if options.clean else overlays or Overlays()
    return Export(runs, options, range_s, still_s, size_px, fps, camera, shown)


def _range_s(runs: Sequence[DrawnRun], options: VideoOptions) -> tuple[float, float]:
    first_s, last_s = min(run.recording.start_s for run in runs), max(run.end_s for run in runs)
    from_s, to_s = options.from_ or 0, options.to or last_s
    if options.to and from_s >= options.to:
        raise InputError("--from should be earlier than --to")
    if from_s >= last_s > 0:
        raise InputError(f"--from {from_s:g} is past the end, which is at {last_s:.1f} s")
    if to_s < first_s:
        raise InputError(f"--to {to_s:g} is before the start, which is at {first_s:.1f} s")
    falls = [fall for run in runs for fall in run.recording.falls()]
    if options.frames and falls and options.from_ is None and options.to is None:
        fall = min(falls, key=lambda fall: fall.time_s)
        from_s = fall.push.start_s if fall.push else fall.time_s - _STRIP_BEFORE_S
        to_s = fall.time_s + _STRIP_AFTER_S
    return max(from_s, first_s), min(to_s, last_s)


def _still_s(
    runs: Sequence[DrawnRun], options: VideoOptions, range_s: tuple[float, float]
) -> float:
    from_s, to_s = range_s
    if options.at is None:
        falls_s = (fall.time_s for run in runs for fall in run.recording.falls())
        return min((s for s in falls_s if from_s <= s <= to_s), default=(from_s + to_s) / 2)
    if not from_s - 1e-6 <= options.at <= to_s + 0.005:
        what = "--from and --to, which go" if options.from_ or options.to else "the run, which goes"
        raise InputError(f"--at {options.at:g} is outside {what} from {from_s:.2f} to {to_s:.2f} s")
    return options.at


def _size_px(runs: Sequence[DrawnRun], options: VideoOptions, suffix: str) -> tuple[int, int]:
    if options.frames and not options.size:
        rows, is_humanoid = groups_of(runs, options.layout), len(runs[0].recording.header.feet) == 2
        width, height = _HUMANOID_CELL_PX if is_humanoid else _WIDE_CELL_PX
        if len(rows[0]) > 1 and options.layout == "field":
            width, height = _FIELD_CELL_PX
        extra_px = (0 if options.clean else 40) + (220 if options.plots else 0)
        shrink = min(_LARGEST_FIGURE_PX[0] / (width * options.frames), 1)
        return int(shrink * width * options.frames), int(shrink * height * len(rows)) + extra_px
    width, height = parse_size(options.size or ("640x360" if suffix == ".gif" else "1280x720"))
    widest, highest = _LARGEST_FIGURE_PX if options.frames else _LARGEST_VIDEO_PX
    is_odd = suffix != ".png" and (width % 2 or height % 2)
    if is_odd or not (160 <= width <= widest and 120 <= height <= highest):
        even = "" if suffix == ".png" else ", each side a multiple of 2"
        raise InputError(f"--size should be from 160x120 to {widest}x{highest}{even}")
    if options.plots and (width < 480 or height < 270):
        raise InputError("--plots needs a --size of 480x270 or more")
    return width, height
