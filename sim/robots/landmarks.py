"""Finding a model's chest, shoulders and IMU, and a place for its head camera."""

import re
from collections.abc import Sequence
from typing import Any

import mujoco
import numpy as np

from .anatomy import Posed, common_ancestor, welded_to

_IMU_SENSORS = (
    mujoco.mjtSensor.mjSENS_GYRO,
    mujoco.mjtSensor.mjSENS_VELOCIMETER,
    mujoco.mjtSensor.mjSENS_ACCELEROMETER,
)

Found = dict[str, tuple[Any, str | None]]
"""Keys of `Landmarks`, each with its value and, if the user should hear of it, its origin."""


def find(posed: Posed, feet: Sequence[int], spec: Any) -> Found:
    """The landmarks of a robot that stands in this pose. `spec` is its file as it was read."""
    model = posed.model
    found: Found = {}
    base = _heaviest_welded_to(model, common_ancestor(model, feet) if len(feet) == 2 else 1)
    shoulders = posed.find_shoulders(feet) if len(feet) == 2 else None
    chest = _heaviest_welded_to(model, common_ancestor(model, shoulders)) if shoulders else base
    if base != 1:
        found["base"] = model.body(base).name, model.body(base).name
    if chest != 1:
        found["chest"] = model.body(chest).name, model.body(chest).name if chest != base else None
    for key, body in zip(("left_shoulder", "right_shoulder"), shoulders or (), strict=False):
        found[key] = model.body(body).name, model.body(body).name
    if (trunk_m := posed.trunk_position_m(feet)).any():
        how = "between the hips, since the base's origin is far from them"
        found["trunk_position_m"] = _rounded(trunk_m), how
    found["imu_position_m"] = _imu(posed, spec)
    if camera := _head_camera(posed, chest, is_humanoid=len(feet) == 2):
        found["head_camera"] = camera, None
    return found


def _heaviest_welded_to(model: Any, body: int) -> int:
    """A URDF's base is often an empty link, to which the real trunk is fixed."""
    group = welded_to(model, body)
    return body if model.body_mass[body] > 0.1 else int(group[model.body_mass[group].argmax()])


def _rounded(position: np.ndarray) -> tuple[float, ...]:
    return tuple((np.round(position, 5) + 0.0).tolist())


def _imu(posed: Posed, spec: Any) -> tuple[tuple[float, ...], str]:
    model, data = posed.model, posed.data
    on_base = welded_to(model, 1)
    sensed = [sensor.objname for sensor in spec.sensors if sensor.type in _IMU_SENSORS]
    sites = {model.site(i).name: i for i in np.flatnonzero(np.isin(model.site_bodyid, on_base))}
    for name in [*sensed, *filter(_is_imu, sites)]:
        if name in sites:
            return _rounded(data.site_xpos[sites[name]]), f"at the site {name}"
    for body in on_base:
        if _is_imu(name := model.body(body).name):
            return _rounded(data.xpos[body]), f"at the link {name}"
    return (0, 0, 0), "at the base's origin, since the model has no IMU on its base"


def _is_imu(name: str) -> bool:
    return bool(re.search("(?i)(?<![a-z])imu", name))


def _head_camera(posed: Posed, chest: int, *, is_humanoid: bool) -> dict[str, Any] | None:
    """A point just ahead of the robot's front, at a humanoid's top or a quadruped's nose."""
    model, data = posed.model, posed.data
    heads = [b for b in range(model.nbody) if re.search("(?i)head|neck", model.body(b).name)]
    points = posed.outline([*welded_to(model, chest), *heads])
    if not len(points):
        return None
    top, bottom = points[:, 2].max(), points[:, 2].min()
    z = top - 0.08 if is_humanoid else (2 * top + bottom) / 3
    ahead = (points[points[:, 2] > z - 0.1] if is_humanoid else points)[:, 0].max()
    # The camera looks along its body's x axis, which must therefore point forward.
    body = chest if data.xmat[chest, 0] > 0.98 and data.xmat[chest, 8] > 0.98 else 1
    offset = np.array([ahead + 0.03, 0, z]) - data.xpos[body]
    position = data.xmat[body].reshape(3, 3).T @ offset
    return {"body": model.body(body).name, "position_m": _rounded(np.round(position, 3))}
