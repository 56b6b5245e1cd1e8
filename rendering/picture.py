"""A still picture of a robot in its stance. It needs no display."""

from functools import partial
from pathlib import Path

import imageio.v3 as iio
import numpy as np

from ..files.errors import InputError
from ..sim.robots import Robot, RobotSource, load_robot
from ..sim.terrain import Floor
from .camera import Camera, Rect
from .headless import drawn_file, gl_workers
from .quality import BEST
from .stage import RobotPose, Stage
from .visual_model import VisualModel

_SIDE_PX = 900
_FOOT_RGB = (0.1, 0.8, 0.42)


def write_picture(robot: Robot, output: Path) -> list[str]:
    """Writes a PNG or JPEG of a robot in its stance, with its feet in green. Returns warnings."""
    if output.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise InputError(f"{output}: a picture should end in .png or .jpg")
    with drawn_file(output) as scratch, gl_workers() as (worker,):
        pixels, warnings = worker(partial(_draw, robot.source, robot.store))
        iio.imwrite(scratch, pixels)
    return warnings


def _draw(source: RobotSource, store: Path | None) -> tuple[np.ndarray, list[str]]:
    from .gl import Canvas
    from .renderer import Renderer

    model = VisualModel(robot := load_robot(source, store))
    stage = Stage(model, BEST)
    standing = stage.standing_qpos.copy()
    standing[2] -= stage.outline_m(standing)[:, 2].min()

    points = stage.outline_m(standing)
    camera = Camera(140, -16, 2.6 * stage.size_m, tuple((points.min(0) + points.max(0)) / 2))
    pose = RobotPose(standing, body_colours=dict.fromkeys(robot.feet, _FOOT_RGB))
    rect, renderer = Rect(0, 0, _SIDE_PX, _SIDE_PX), Renderer(BEST)
    canvas = Canvas((_SIDE_PX, _SIDE_PX), BEST.samples)
    canvas.begin()
    renderer.draw(stage.shot(rect, camera, [pose], Floor()), rect, _SIDE_PX)
    canvas.read(bottom_up := np.empty((_SIDE_PX, _SIDE_PX, 4), np.uint8))
    return bottom_up[::-1, :, :3], model.warnings
