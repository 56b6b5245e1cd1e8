"""What a policy's cameras see: the simulated shapes, plainly lit.

Policies are trained on these pixels, so unlike the stage's they must never change: not with the
window's appearance, nor with a GPU's shadows. They are drawn in a worker, so that whatever asks
for no image needs no GL.
"""

import atexit
import threading
from contextlib import ExitStack
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from ..files.errors import InputError
from ..rendering.headless import GlWorker, gl_workers
from ..sim.model import Physics, build_model
from ..sim.robots import Robot, RobotSource, load_robot
from ..sim.terrain import Floor

CAMERAS = ("frontview", "wrist")
MAX_SIDE_PX = 1024

_ARM_RGBA, _FINGER_RGBA = (0.86, 0.87, 0.89, 1), (0.25, 0.25, 0.27, 1)
_TABLE_RGBA = (0.56, 0.5, 0.44, 1)
_worker_lock = threading.Lock()


def render_images(
    robot: Robot, floor: Floor, qpos: np.ndarray, width: int, height: int
) -> np.ndarray:
    """Returns RGB images, top row first, by row of `qpos` and then by camera."""
    if not (0 < width <= MAX_SIDE_PX and 0 < height <= MAX_SIDE_PX):
        raise InputError(f"an image of {width}×{height} is past the limit of {MAX_SIDE_PX} a side")
    scene = _as_json(robot), robot.store, floor.model_dump_json(), (width, height)
    with _worker_lock:
        return _render_worker()(partial(_render, qpos, *scene))


@cache
def _as_json(robot: Robot) -> str:
    return robot.source.model_dump_json()


def require_gl() -> None:
    """Starts the rendering process, or refuses if no OpenGL backend works."""
    with _worker_lock:
        _render_worker()


@cache
def _render_worker() -> GlWorker:
    stack = ExitStack()
    atexit.register(stack.close)
    # Runs are spread over processes, and these images are too small to share out.
    return stack.enter_context(gl_workers(single_threaded=True))[0]


def place_cameras(model: Any, data: Any, qpos: np.ndarray) -> None:
    """Works out where the bodies and the cameras are at a pose."""
    data.qpos[:] = qpos[: model.nq]
    for stage in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_camlight):
        stage(model, data)


class _Renderer:
    def __init__(
        self, robot_json: str, store: Path | None, floor_json: str, size_px: tuple[int, int]
    ) -> None:
        robot = load_robot(RobotSource.model_validate_json(robot_json), store)
        model = build_model(robot, Physics(), Floor.model_validate_json(floor_json))
        self._model, self._size = model, size_px
        bodies = model.geom_bodyid
        model.geom_group[:], model.geom_matid[:] = 0, -1
        model.geom("floor").group[:] = 5
        model.geom_rgba[bodies < robot.model.nbody] = _ARM_RGBA
        fingers = model.jnt_bodyid[1:][robot.fingers]
        model.geom_rgba[np.isin(model.body_weldid[bodies], fingers)] = _FINGER_RGBA
        model.geom_rgba[bodies == 0] = _TABLE_RGBA
        visual, model.stat.extent = model.vis, 1
        visual.map.znear, visual.map.zfar = 0.01, 5
        visual.headlight.ambient, visual.headlight.diffuse = [0.4] * 3, [0.62] * 3
        visual.headlight.specular = [0] * 3
        visual.global_.offwidth, visual.global_.offheight = self._size
        visual.quality.offsamples = visual.quality.shadowsize = 0
        visual.quality.numslices, visual.quality.numstacks, visual.quality.numquads = 16, 8, 1
        self._data, self._scene = mujoco.MjData(model), mujoco.MjvScene(model, maxgeom=1000)
        self._options, self._view = mujoco.MjvOption(), mujoco.MjvCamera()
        self._options.sitegroup[:], self._view.type = 0, mujoco.mjtCamera.mjCAMERA_FIXED
        self._context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_50)

    def images(self, rows: np.ndarray) -> np.ndarray:
        model, data, (width, height) = self._model, self._data, self._size
        images = np.empty((len(rows), len(CAMERAS), height, width, 3), np.uint8)
        viewport, everything = mujoco.MjrRect(0, 0, width, height), mujoco.mjtCatBit.mjCAT_ALL
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)
        for qpos, pair in zip(rows, images, strict=True):
            place_cameras(model, data, qpos)
            for camera, image in zip(CAMERAS, pair, strict=True):
                self._view.fixedcamid = model.camera(camera).id
                mujoco.mjv_updateScene(
                    model, data, self._options, None, self._view, everything, self._scene
                )
                mujoco.mjr_render(viewport, self._scene, self._context)
                mujoco.mjr_readPixels(image, None, viewport, self._context)
        return images[:, :, ::-1]


_cached_renderer = lru_cache(maxsize=4)(_Renderer)


def _render(qpos: np.ndarray, *scene: Any) -> np.ndarray:
    return _cached_renderer(*scene).images(qpos)
