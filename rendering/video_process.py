"""The process that draws a video, or a part of one, and feeds it to ffmpeg."""

import itertools
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import lru_cache
from pathlib import Path

import imageio_ffmpeg
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ..recordings.storage import load_recording
from .camera import Rect
from .captions import BACKGROUND, WHITE, Caption, cjk_font_path, font_path, wrapped
from .headless import gl_context
from .runs import DrawnRun
from .scene import Scene, default_camera
from .stage import Rgb, has_gpu
from .video import VideoOptions, VideoRequest

LAST_FRAME_HOLDS_S = 1.0
_SLOW_BEFORE_FALL_S, _SLOW_AFTER_FALL_S = 0.9, 0.3
_FIRST_CJK_CHARACTER = "\u2e80"
_GIF = "-lavfi vflip,split[a][b];[a]palettegen=max_colors=128[p];[b][p]paletteuse=dither=none"
# The quickest preset, with the two tools that win back most of its size and smoothness. One
# thread encodes several times faster than we draw, and more would only take our cores.
_H264 = (
    "-vf vflip -sws_flags area -pix_fmt yuv420p -c:v libx264 -crf 20 -preset ultrafast "
    "-x264-params cabac=1:deblock=1 -threads 1 -filter_threads 1 -movflags +faststart"
)


def frame_times(runs: Sequence[DrawnRun], options: VideoOptions) -> Iterator[tuple[float, bool]]:
    """Each frame's simulated time, and whether it is slowed. True speed at any frame rate."""
    recordings = [recording for run in runs for recording in (run.recording, *run.ghosts)]
    end_s = max(run.recording.end_s for run in runs)
    start_s = max(options.from_s or 0, min(run.recording.start_s for run in runs))
    # Asking for more than there is holds the last frame, so that its caption can be read.
    stop_s = min(options.to_s or end_s, end_s + LAST_FRAME_HOLDS_S)
    falls_s = (
        [fall.time_s for recording in recordings for fall in recording.falls()]
        if options.slow_motion > 1
        else []
    )
    frames = 0.0
    while (time_s := start_s + frames / options.fps) < stop_s + 1 / options.fps - 1e-9:
        slow = any(
            -_SLOW_BEFORE_FALL_S < time_s - fall_s < _SLOW_AFTER_FALL_S for fall_s in falls_s
        )
        yield min(time_s, end_s), slow
        frames += 1 / options.slow_motion if slow else 1


def _bytes_of(rgb: Rgb) -> tuple[int, ...]:
    return tuple(round(255 * channel) for channel in rgb)


@lru_cache
def _font(is_cjk: bool, size_px: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype((is_cjk and cjk_font_path()) or font_path(), size_px)


def _pieces(line: str, size_px: int) -> Iterator[tuple[str, ImageFont.FreeTypeFont]]:
    """Cuts a line into stretches that one font can draw."""
    for is_cjk, characters in itertools.groupby(line, lambda c: c >= _FIRST_CJK_CHARACTER):
        yield "".join(characters), _font(is_cjk, size_px)


@lru_cache(maxsize=256)
def caption_image(text: str, size_px: int, rgb: Rgb, max_width_px: float) -> Image.Image:
    """A caption's text in its box, with transparent corners."""

    def width_of(line: str) -> float:
        return sum(font.getlength(piece) for piece, font in _pieces(line, size_px))

    pad, line_px = round(0.4 * size_px), round(1.2 * size_px)
    lines = wrapped(text, width_of, max_width_px - 2 * pad)
    size = round(max(map(width_of, lines))) + 2 * pad, len(lines) * line_px + pad // 2 + 2
    image = Image.new("RGBA", size)
    draw = ImageDraw.Draw(image)
    corners = 0, 0, image.width - 1, image.height - 1
    draw.rounded_rectangle(corners, pad * 0.7, (*_bytes_of(BACKGROUND), 215))
    for i, line in enumerate(lines):
        x, baseline = pad, pad // 4 + 1 + i * line_px + round(0.93 * size_px)
        for piece, font in _pieces(line, size_px):
            draw.text((x, baseline), piece, _bytes_of(rgb), font, anchor="ls")
            x += font.getlength(piece)
    return image


def _paint(frame: np.ndarray, caption: Caption) -> None:
    """Blends a caption into a frame. Only the pixels under it pass through Pillow."""
    image = caption_image(caption.text, round(caption.size_px), caption.rgb, caption.max_width_px)
    x = max(round(caption.x - caption.anchor[0] * image.width), 0)
    y = max(round(caption.y - caption.anchor[1] * image.height), 0)
    if (under := frame[y : y + image.height, x : x + image.width]).size:
        patch = Image.fromarray(under)
        patch.paste(image, (0, 0), image)
        under[:] = patch


def _title_bar(options: VideoOptions, title: str, clock: str, text_px: float) -> list[Caption]:
    room_px = options.width - 11 * text_px
    return [
        Caption(text_px / 4, text_px, title, text_px, WHITE, (0, 0.5), room_px),
        Caption(options.width - text_px / 4, text_px, clock, text_px, WHITE, (1, 0.5)),
    ]


def _start_encoder(output: Path, options: VideoOptions) -> subprocess.Popen[bytes]:
    """Starts an ffmpeg that takes RGB frames, the bottom row first, as GL gives them."""
    source = f"-f rawvideo -pix_fmt rgb24 -s {options.width}x{options.height} -r {options.fps} -i -"
    codec = _GIF if output.suffix.lower() == ".gif" else _H264
    command = [imageio_ffmpeg.get_ffmpeg_exe(), "-v", "error", *source.split(), *codec.split()]
    # Through a pipe of the usual size, each frame would take forty turns between the processes.
    return subprocess.Popen([*command, output], stdin=subprocess.PIPE, pipesize=2**20)


def _load_runs(request: VideoRequest) -> list[DrawnRun]:
    runs = []
    for files in request.runs:
        recording, *ghosts = map(load_recording, files.recordings)
        recording.store = files.store
        runs.append(DrawnRun(recording, files.colour, ghosts, files.judged_at_s))
    return runs


def write_video(request: VideoRequest) -> None:
    """Draws and encodes its part of the frames, and prints the progress."""
    options, runs = request.options, _load_runs(request)
    header, text_px = runs[0].recording.header, max(13, options.height / 32)
    title = options.title or header.title or header.setup.robot.file.title
    camera = options.camera or default_camera(runs[0].recording)
    bar_px = round(2 * text_px)
    area = Rect(0, bar_px, options.width, options.height - bar_px)
    # Software GL clears a whole buffer in half the time that it takes for part of a larger one.
    scene = Scene(on_gpu=has_gpu(), offscreen=(area.width, area.height))
    background = np.full((options.height, options.width, 3), _bytes_of(BACKGROUND), np.uint8)
    frame = (bottom_up := background.copy())[::-1]
    every_time = list(frame_times(runs, options))
    if not every_time:
        sys.exit("the range holds no frame; it ends before the recording starts")
    first, last = (len(every_time) * (request.part + i) // request.parts for i in (0, 1))
    with closing(scene), _start_encoder(request.output, options) as encoder:
        assert encoder.stdin
        for number, (time_s, slow) in enumerate(every_time[first:last]):
            clock = (f"{options.slow_motion:g}× slower    " if slow else "") + f"{time_s:.2f} s"
            captions = _title_bar(options, title, clock, text_px)
            tiles = scene.tiles(area, runs, time_s, camera, options.layout)
            stale = slice(bar_px if len(tiles) == 1 else None)
            frame[stale] = background[stale]
            for tile in tiles:
                captions += scene.draw(tile, options.height, time_s, options.overlays, text_px)
                x, y, width, height = tile.rect
                pixels = frame[y : y + height, x : x + width][::-1]
                scene.stage_of(tile.runs[0].recording).read(tile.rect, options.height, pixels)
            for caption in captions:
                _paint(frame, caption)
            encoder.stdin.write(bottom_up.data)
            print((number + 1) / (last - first), flush=True)
    if encoder.returncode:
        sys.exit(encoder.returncode)  # It has said why.


if __name__ == "__main__":
    with gl_context():
        write_video(VideoRequest.model_validate_json(Path(sys.argv[1]).read_bytes()))
