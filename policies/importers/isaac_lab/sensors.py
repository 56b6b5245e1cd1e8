"""The scene's sensors, as far as the observation reads them."""

import math
import re
from typing import Any

from ....files.errors import InputError
from ..configs import at
from .patterns import as_list, last_name
from .run import TrainingRun

_MJCF_SENSORS = {
    ("builtin_sensor", "imu_lin_vel"): "imu_lin_vel",
    ("builtin_sensor", "imu_ang_vel"): "base_ang_vel",
    ("projected_gravity_from_sensor", "imu_upvector"): "gravity",
}
_UNROTATED = ([1, 0, 0, 0], [0, 0, 0, 1])  # Isaac Lab 2 writes w first, and 3 writes it last.
_DOWN = [0, 0, -1]
_FAR_ENOUGH_M = 2


def _sensor(run: TrainingRun, name: str) -> tuple[str, dict[str, Any]]:
    """Returns a sensor's path in the config, and its settings."""
    if not run.is_mjlab:
        return f"scene.{name}", at(run.config, f"scene.{name}")
    for sensor in at(run.config, "scene.sensors", []):
        if sensor.get("name") == name:
            return f"scene.sensors.{name}", sensor
    raise InputError(f"scene.sensors has no sensor {name!r}")


def _body_key(run: TrainingRun, path: str, body: str) -> dict[str, str]:
    """Returns the `body` key of a term whose sensor is on this body, unless that is the base."""
    robot = run.robot
    if body in robot.body_names[robot.base + 1 :]:
        return {"body": body}
    if body != robot.body_names[robot.base]:
        run.export.assume(
            "observation.meaning", f"{path} is on the base, as {robot.name} has no {body}"
        )
    return {}


def mjcf_sensor_term(run: TrainingRun, function: str, sensor_name: str) -> str | None:
    """Returns the term for a sensor of mjlab's MJCF, if it has one of the stock names."""
    entity, _, name = sensor_name.rpartition("/")
    term = _MJCF_SENSORS.get((function, name)) if entity == run.entity_name else None
    if term and not run.has_stock_robot:
        run.export.assume(
            "observation.meaning", f"{sensor_name} is on the base, as on mjlab's own robots"
        )
    return term


def imu_keys(run: TrainingRun, name: str) -> dict[str, Any]:
    """Returns the keys of a term that reads the attitude or the gyro of one of Isaac Lab's IMUs."""
    path, imu = _sensor(run, name)
    if at(imu, "offset.rot", _UNROTATED[0]) not in _UNROTATED:
        run.export.refuse(f"{path}.offset.rot", "the IMU is turned on its body; write an adapter")
    _name_slow_updates(run, path, imu)
    return _body_key(run, path, at(imu, "prim_path").rpartition("/")[2])


def _name_slow_updates(run: TrainingRun, path: str, sensor: dict[str, Any]) -> None:
    if at(sensor, "update_period", 0) > run.period_s * 1.001:
        run.export.leave_out(
            f"{path}.update_period", "it is read on every tick, so its values are fresher"
        )


def height_scan_keys(run: TrainingRun, name: str, offset_m: float) -> dict[str, Any]:
    """Returns the keys of the `height_scan` term for a ray caster."""
    export, (path, scanner) = run.export, _sensor(run, name)
    pattern_key = "pattern" if run.is_mjlab else "pattern_cfg"
    pattern = at(scanner, pattern_key)
    yaw_only = scanner.get("attach_yaw_only")
    frame = scanner.get("frame") or {}
    is_grid = "size" in pattern and last_name(at(pattern, "func", "grid_pattern")) == "grid_pattern"
    needs = {
        pattern_key: is_grid and at(pattern, "direction", _DOWN) == _DOWN,
        "ray_alignment": scanner.get("ray_alignment") == "yaw" if yaw_only is None else yaw_only,
        "offset.rot": at(scanner, "offset.rot", _UNROTATED[0]) in _UNROTATED,
        "frame": isinstance(frame, dict) and frame.get("type", "body") == "body",
    }
    for key in (key for key, is_met in needs.items() if not is_met):
        export.refuse(
            f"{path}.{key}",
            "Surefoot's height scan is a grid of upright rays that turns with one body's heading; "
            "add a term of your own, as docs/policy-format.md shows",
        )
    if not all(needs.values()):
        return {}
    export.check_keys("isaac_lab.scanner", scanner, path)
    export.check_keys("isaac_lab.scan_pattern", pattern, f"{path}.{pattern_key}")
    _name_slow_updates(run, path, scanner)
    if at(scanner, "max_distance", math.inf) < at(scanner, "offset.pos", [0])[-1] + _FAR_ENOUGH_M:
        export.leave_out(f"{path}.max_distance", "rays that missed in training now find the ground")
    params = {
        "size_m": pattern["size"],
        "spacing_m": at(pattern, "resolution"),
        "order": "x_fastest" if at(pattern, "ordering", "xy") == "xy" else "y_fastest",
        "offset_m": offset_m,
    }
    if any(centre_m := at(scanner, "offset.pos", [0, 0])[:2]):
        params["centre_m"] = centre_m
    body = frame.get("name") or at(scanner, "prim_path").rpartition("/")[2]
    return {"params": params, **_body_key(run, path, body)}


def foot_contact_keys(run: TrainingRun, name: str) -> dict[str, Any]:
    """Returns the keys of the `foot_contact` term for one of mjlab's contact sensors."""
    path, sensor = _sensor(run, name)
    model, patterns = run.robot.model, as_list(at(sensor, "primary.pattern"))
    if at(sensor, "primary.mode") == "geom":
        owners = [(model.geom(i).name, int(model.geom_bodyid[i])) for i in range(model.ngeom)]
    else:
        owners = [(body, i) for i, body in enumerate(run.robot.body_names)]
    bodies = [i for part, i in owners if any(re.fullmatch(pattern, part) for pattern in patterns)]
    is_plain = at(sensor, "num_slots", 1) == 1 and not at(sensor, "primary.exclude", [])
    is_one_for_each_foot = len(set(bodies)) == len(bodies) and {*bodies} <= {*run.robot.feet}
    if not (bodies and is_plain and is_one_for_each_foot):
        run.export.refuse(
            f"{path}.primary",
            f"it does not name the feet of {run.robot.name} once each; add a term of your own, "
            "as docs/policy-format.md shows",
        )
    return {"params": {"feet": [run.robot.body_names[body] for body in bodies]}}
