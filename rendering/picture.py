"""A still picture of a robot in its stance. It needs no display."""

import sys
from pathlib import Path

import imageio.v3 as iio
import numpy as np

from ..files.documents import Schema
from ..files.errors import InputError
from ..sim.robots import Robot, RobotSource, load_robot
from ..sim.terrain import Floor
from .camera import Camera, Rect
from .headless import drawing_files, gl_context, run_headless
from .stage import RobotPose, Stage, has_gpu
from .visual_model import display_model

_SIDE_PX = 900
_FOOT_RGB = (0.1, 0.8, 0.42)


class PictureRequest(Schema):
    """What the drawing process is to draw."""

    robot: RobotSource
    store: Path | None
    output: Path


def write_picture(robot: Robot, output: Path) -> None:
    """Writes a PNG or JPEG of a robot in its stance, with the bodies that are its feet in green."""
    if output.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise InputError(f"{output}: a picture should end in .png or .jpg")
    with drawing_files(output) as (scratch, folder):
        request = PictureRequest(robot=robot.source, store=robot.store, output=scratch)
        (request_path := folder / "request.json").write_text(request.model_dump_json(), "utf-8")
        run_headless(__name__, str(request_path))


def _draw(request: PictureRequest) -> None:
    robot = load_robot(request.robot, request.store)
    stage = Stage(
        robot,
        display_model(robot, on_gpu=has_gpu()),
        on_gpu=has_gpu(),
        offscreen=(_SIDE_PX, _SIDE_PX),
    )
    standing = stage.standing_qpos.copy()
    standing[2] -= stage.surface_points(standing)[:, 2].min()

    points = stage.surface_points(standing)
    camera = Camera(140, -16, 2 * stage.size_m, tuple((points.min(0) + points.max(0)) / 2))
    pose = RobotPose(standing, body_colours=dict.fromkeys(robot.feet, _FOOT_RGB))
    rect = Rect(0, 0, _SIDE_PX, _SIDE_PX)
    stage.draw(rect, _SIDE_PX, camera, [pose], Floor())
    stage.read(rect, _SIDE_PX, bottom_up := np.empty((_SIDE_PX, _SIDE_PX, 3), np.uint8))
    iio.imwrite(request.output, bottom_up[::-1])
    stage.close()


if __name__ == "__main__":
    with gl_context():
        _draw(PictureRequest.model_validate_json(Path(sys.argv[1]).read_bytes()))
