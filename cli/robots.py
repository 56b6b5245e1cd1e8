"""`surefoot robots`: list the robots, show one, or write its YAML."""

import math
from pathlib import Path
from typing import Any

from cyclopts import App

from ..files import assets
from ..files.errors import InputError
from ..files.names import command_line
from ..files.tables import Table
from ..sim.robots import Robot, built_in_robot, find_robot, load_robot, menagerie, robot_names
from ..sim.robots.writing import write_robot, yaml_path
from . import options
from .output import notify, print_json, print_tables, warn

robots = App(name="robots", help="List, show and import robots.")

_JOINT_COLUMNS = {
    "stance": ("stance_rad", "stance, rad"),
    "torque_limit": ("torque_limit_nm", "torque, N·m"),
    "speed_limit": ("speed_limit_rad_s", "speed, rad/s"),
    "kp": ("kp", "kp"),
    "kd": ("kd", "kd"),
    "armature": ("armature", "armature"),
    "damping": ("damping", "damping"),
    "friction_loss": ("friction_loss", "friction"),
    "stiffness": ("stiffness", "spring"),
}
"""For each per-joint array of a robot, its JSON key and its heading."""


@robots.command(name="list")
def list_(*, json: options.Json = False) -> None:
    """Show the built-in robots, and the names of Menagerie's legged ones."""
    rows = [
        {
            "name": source.file.name,
            "title": source.file.title,
            "family": source.family,
            "legs": len(source.file.landmarks.feet),
            "licence": source.file.licence,
            "downloaded": assets.is_available_offline(source.file.downloads),
        }
        for source in map(built_in_robot, robot_names())
    ]
    if json:
        return print_json(rows)
    cells = [
        [
            row["name"],
            {0: "arm", 2: "humanoid", 4: "quadruped"}[row["legs"]],
            row["title"],
            "ready" if row["downloaded"] else "not fetched",
            row["licence"],
        ]
        for row in rows
    ]
    notes = [
        "--robot also takes an MJCF, a URDF, a folder that holds one, a robot.yaml, or one of "
        f"these from MuJoCo Menagerie: {', '.join(menagerie.names(legged=True))}."
    ]
    columns = ["name", "kind", "what it is", "model", "licence"]
    return print_tables([Table("Built-in robots", columns, cells, notes)], text_columns=5)


@robots.command
def show(
    robot: str,
    /,
    *,
    picture: Path | None = None,
    json: options.Json = False,
) -> None:
    """Print a robot's joints, limits, feet and mass, and mark what was inferred.

    Parameters
    ----------
    robot
        A built-in or Menagerie name, an MJCF or URDF, a folder that holds one, or a robot.yaml.
    picture
        Also write a PNG or JPEG of the robot in its stance, with its feet in green.
    """
    source = find_robot(robot, notify)
    loaded = load_robot(source)
    inferred = {key: origin.text for key, origin in source.inferred.items()}
    facts = _facts(loaded) | {"inferred": inferred, "warnings": source.warnings}
    if json:
        print_json(facts)
    else:
        print_tables([_overview(facts)], text_columns=2)
        print_tables([_joint_table(facts, source.origins())])
    warn(*source.warnings)
    if picture:
        from ..rendering.picture import write_picture

        warn(*write_picture(loaded, picture))
        notify(f"Wrote {picture}")


@robots.command(name="import")
def import_(robot: str, /, *, output: options.Output = Path("robot.yaml")) -> None:
    """Write a robot.yaml to edit, with a comment on each value that was inferred.

    Parameters
    ----------
    robot
        A built-in or Menagerie name, an MJCF or URDF, or a folder that holds one.
    output
        The file to write, or a folder for it. The model stays where it is.
    """
    if (path := yaml_path(output)).exists():
        raise InputError(f"{path} is already there; remove it, or choose another --output")
    source = find_robot(robot, notify)
    load_robot(source)
    write_robot(source, path)
    warn(*source.warnings)
    notify(f"Wrote {path}\nNext: {command_line('robots', 'show', path)}")


def _finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def _facts(robot: Robot) -> dict[str, Any]:
    """What `show` prints, as JSON data. A limit that is not known is null."""
    order = robot.motor_order or []
    joints = [
        {
            "name": name,
            "motor_number": order.index(name) if name in order else None,
            "passive": bool(robot.passive[i]),
            "range_rad": [_finite(limit) for limit in robot.joint_range[i]],
            **{
                key: _finite(getattr(robot, array)[i]) for array, (key, _) in _JOINT_COLUMNS.items()
            },
        }
        for i, name in enumerate(robot.joint_names)
    ]
    return {
        "name": robot.name,
        "title": robot.file.title,
        "family": robot.source.family,
        "model": robot.file.model_file,
        "licence": robot.file.licence,
        "mass_kg": round(robot.mass_kg, 3),
        "leg_length_m": robot.leg_length_m,
        "start_height_m": robot.file.start_height_m,
        "base": robot.body_names[robot.base],
        "feet": [robot.body_names[foot] for foot in robot.feet],
        "landmarks": robot.landmarks,
        "imu_position_m": list(robot.file.landmarks.imu_position_m),
        "self_collision": robot.file.self_collision,
        "motors": robot.motors.description,
        "joints": joints,
        "changes": robot.changes,
    }


def _marked(text: str, is_inferred: bool) -> str:
    return f"{text} *" if is_inferred else text


def _overview(facts: dict[str, Any]) -> Table:
    marks, inferred = facts["landmarks"], facts["inferred"]
    shoulders = [marks[key] for key in ("left_shoulder", "right_shoulder") if key in marks]
    lines = [
        ("model", facts["model"], ""),
        ("family", facts["family"], "family"),
        ("mass", f"{facts['mass_kg']:.2f} kg", ""),
        ("base", facts["base"], "root"),
    ]
    if facts["feet"]:
        lines += [
            ("feet", ", ".join(facts["feet"]), "feet"),
            ("leg length", f"{facts['leg_length_m']:.2f} m", ""),
            ("start height", f"{facts['start_height_m']:g} m", "start_height_m"),
            ("chest", marks["chest"], "chest"),
            ("shoulders", ", ".join(shoulders), "left_shoulder"),
            ("IMU", ", ".join(f"{x:g}" for x in facts["imu_position_m"]) + " m", "imu_position_m"),
            ("self-collision", facts["self_collision"], "self_collision"),
            ("real motors", facts["motors"], ""),
        ]
    rows = [[_marked(name, key in inferred), value] for name, value, key in lines if value]
    return Table(facts["title"] or facts["name"], ["property", "value"], rows)


def _joint_table(facts: dict[str, Any], origins: list[str]) -> Table:
    def number(value: float | None) -> str:
        return "none" if value is None else f"{round(value, 9) + 0:.4g}"

    def span(low: float | None, high: float | None) -> str:
        return "none" if low is None else f"{low:.2f} to {high:.2f}"

    def motor(joint: dict[str, Any]) -> str:
        if joint["passive"]:
            return "none"
        return "" if joint["motor_number"] is None else str(joint["motor_number"])

    inferred = facts["inferred"]
    columns = ["joint", _marked("motor", "motor_order" in inferred), "range, rad"]
    shown = dict(_JOINT_COLUMNS)
    if not any(joint["stiffness"] for joint in facts["joints"]):
        del shown["stiffness"]
    columns += [_marked(text, key in inferred) for key, (_, text) in shown.items()]
    rows = [
        [
            joint["name"],
            motor(joint),
            span(*joint["range_rad"]),
            *(number(joint[key]) for key, _ in shown.values()),
        ]
        for joint in facts["joints"]
    ]
    notes = ["kp and kd hold the joints that a policy does not drive."]
    if inferred:
        notes += ["* Inferred. `surefoot robots import` writes a file in which to change these:"]
        notes += origins
    notes += ["What Surefoot changes in this model:", *(f"  {text}" for text in facts["changes"])]
    return Table(f"{len(rows)} joints", columns, rows, notes)
