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
from .stage import RobotPose, Stage, has_gpu
from .visual_model import display_model

_SIDE_PX = 900
_FOOT_RGB = (0.1, 0.8, 0.42)


def write_picture(robot: Robot, output: Path) -> None:
    """Writes a PNG or JPEG of a robot in its stance, with the bodies that are its feet in green."""
    if output.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise InputError(f"{output}: a picture should end in .png or .jpg")
    with drawn_file(output) as scratch, gl_workers() as (worker,):
        iio.imwrite(scratch, worker(partial(_draw, robot.source, robot.store)))


def _draw(source: RobotSource, store: Path | None) -> np.ndarray:
    robot, on_gpu = load_robot(source, store), has_gpu()
    model = display_model(robot, on_gpu=on_gpu)
    stage = Stage(robot, model, on_gpu=on_gpu, offscreen=(_SIDE_PX, _SIDE_PX))
    standing = stage.standing_qpos.copy()
    standing[2] -= stage.surface_points(standing)[:, 2].min()

    points = stage.surface_points(standing)
    camera = Camera(140, -16, 2 * stage.size_m, tuple((points.min(0) + points.max(0)) / 2))
    pose = RobotPose(standing, body_colours=dict.fromkeys(robot.feet, _FOOT_RGB))
    rect = Rect(0, 0, _SIDE_PX, _SIDE_PX)
    stage.draw(rect, _SIDE_PX, camera, [pose], Floor())
    stage.read(rect, _SIDE_PX, bottom_up := np.empty((_SIDE_PX, _SIDE_PX, 3), np.uint8))
    return bottom_up[::-1]
