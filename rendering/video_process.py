"""The process that draws a video. It prints its GL renderer, then its progress from 0 to 1."""

import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import Any

import imageio_ffmpeg
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ..recordings.storage import load_recording
from .camera import Rect
from .headless import gl_context
from .scene import WHITE, Caption, DrawnRun, Scene, default_camera, wrapped
from .stage import Rgb, has_gpu
from .video import VideoOptions, VideoRequest, font_path

BAR_RGB = (0.075, 0.085, 0.11)
LAST_FRAME_HOLDS_S = 1.0
_SLOW_BEFORE_FALL_S, _SLOW_AFTER_FALL_S = 0.9, 0.3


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


@lru_cache
def _font(size_px: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(font_path(), size_px)


@lru_cache(maxsize=256)
def _caption_image(text: str, size_px: int, rgb: Rgb, max_width_px: float) -> Image.Image:
    font, pad = _font(size_px), round(0.4 * size_px)
    lines = wrapped(text, font.getlength, max_width_px - 2 * pad)
    line_px = round(1.2 * size_px)
    plate = Image.new(
        "RGBA",
        (round(max(map(font.getlength, lines))) + 2 * pad, len(lines) * line_px + pad // 2 + 2),
    )
    draw = ImageDraw.Draw(plate)
    draw.rounded_rectangle(
        (0, 0, plate.width - 1, plate.height - 1),
        pad * 0.7,
        (*(round(255 * c) for c in BAR_RGB), 215),
    )
    for i, line in enumerate(lines):
        draw.text((pad, pad // 4 + 1 + i * line_px), line, tuple(round(255 * c) for c in rgb), font)
    return plate


def _paint(image: Image.Image, caption: Caption) -> None:
    plate = _caption_image(caption.text, round(caption.size_px), caption.rgb, caption.max_width_px)
    corner = (
        round(caption.x - caption.anchor[0] * plate.width),
        round(caption.y - caption.anchor[1] * plate.height),
    )
    image.paste(plate, corner, plate)


def _frame_bytes(
    size: tuple[int, int], views: list[tuple[Rect, np.ndarray]], captions: list[Caption]
) -> bytes:
    image = Image.new("RGB", size, tuple(round(255 * channel) for channel in BAR_RGB))
    for rect, bottom_up in views:
        image.paste(Image.frombuffer("RGB", rect[2:], bottom_up, "raw", "RGB", 0, -1), rect[:2])
    for caption in captions:
        _paint(image, caption)
    return image.tobytes()


def _encoder_settings(output: Path) -> dict[str, Any]:
    if output.suffix.lower() == ".gif":
        palette = "split[a][b];[a]palettegen=max_colors=128[p];[b][p]paletteuse=dither=none"
        return {
            "codec": "gif",
            "quality": None,
            "pix_fmt_out": "pal8",
            "output_params": ["-filter_complex", palette],
        }
    return {
        "codec": "libx264",
        "quality": None,
        "pix_fmt_out": "yuv420p",
        "output_params": ["-crf", "20", "-preset", "superfast", "-movflags", "+faststart"],
    }


def write_video(job: VideoRequest) -> None:
    options, size = job.options, (job.options.width, job.options.height)
    runs = []
    for files in job.runs:
        recording, *ghosts = map(load_recording, files.recordings)
        recording.store = files.store
        runs.append(DrawnRun(recording, files.colour, ghosts))
    scene, header = Scene(on_gpu=has_gpu(), offscreen=size), runs[0].recording.header
    camera = options.camera or default_camera(runs[0].recording)
    text_px = max(13, options.height / 32)
    bar_px = round(2 * text_px)
    area = Rect(0, bar_px, options.width, options.height - bar_px)
    title = options.title or header.title or header.setup.robot.file.title

    times = list(frame_times(runs, options))
    encoder = imageio_ffmpeg.write_frames(
        str(job.output),
        size,
        fps=options.fps,
        macro_block_size=2,
        ffmpeg_log_level="error",
        **_encoder_settings(job.output),
    )

    def send(views: list[tuple[Rect, np.ndarray]], captions: list[Caption]) -> None:
        encoder.send(_frame_bytes(size, views, captions))

    # One frame is captioned and encoded while the next is drawn.
    helper = ThreadPoolExecutor(1)
    sent = helper.submit(encoder.send, None)
    for number, (time_s, slow) in enumerate(times):
        clock = (f"{options.slow_motion:g}× slower    " if slow else "") + f"{time_s:.2f} s"
        captions = [
            Caption(
                text_px / 4,
                bar_px / 2,
                title,
                text_px,
                WHITE,
                (0, 0.5),
                options.width - 11 * text_px,
            ),
            Caption(options.width - text_px / 4, bar_px / 2, clock, text_px, WHITE, (1, 0.5)),
        ]
        views = []
        for tile in scene.tiles(area, runs, time_s, camera, options.layout):
            captions += scene.draw(tile, options.height, time_s, options.overlays, text_px)
            stage, rect = scene.stage_of(tile.runs[0].recording), tile.rect
            views.append((rect, stage.pixels_bottom_up(rect, options.height)))
        sent.result()
        sent = helper.submit(send, views, captions)
        print((number + 1) / len(times), flush=True)
    sent.result()
    encoder.close()
    scene.close()
    if not job.output.stat().st_size:
        sys.exit("ffmpeg wrote nothing")


if __name__ == "__main__":
    with gl_context():
        write_video(VideoRequest.model_validate_json(Path(sys.argv[1]).read_bytes()))
