"""The layouts that are known by their columns, each as the keys of a map."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from ...files.documents import read_yaml, unquoted
from ...files.errors import MISSHAPEN, InputError
from ...sim.robots import Robot
from .table import Table

Keys = dict[str, Any]


class Layout(NamedTuple):
    """A kind of log, and how to read it."""

    name: str
    columns: tuple[str, ...]
    """A table that has all of these, in any letter case, is of this kind."""
    keys: Callable[[Path, Table, Robot], Keys]


def _present(table: Table, **columns: str) -> Keys:
    """The keys whose columns, or first columns, the table has."""
    names = {name.lower() for name in table.widths}
    return {key: name for key, name in columns.items() if name.replace("{i}", "0").lower() in names}


def _pace(path: Path, table: Table, robot: Robot) -> Keys:
    table.notes.append("It names no joints, so they are taken in the model's order.")
    return {"joints": "model"} | _present(
        table,
        time="time",
        joint_pos="dof_pos",
        joint_vel="dof_vel",
        targets="des_dof_pos",
        target_speeds="des_dof_vel",
        kp="kp",
        kd="kd",
    )


def _asap(path: Path, table: Table, robot: Robot) -> Keys:
    return {"joints": "motors"} | _present(
        table,
        time="time",
        joint_pos="joint_pos",
        joint_vel="joint_vel",
        torque="tau_est",
        targets="joint_pos_cmd",
        target_speeds="joint_vel_cmd",
        feedforward="tau_cmd",
        kp="kp",
        kd="kd",
        quat_wxyz="IMU_quaternion",
        gyro="IMU_gyro",
        base_pos="pos",
    )


def _export(path: Path, table: Table, robot: Robot) -> Keys:
    joints = [name[4:] for name in table.widths if name.lower().startswith("pos.")]
    columns = {"joint_pos": "pos", "joint_vel": "vel", "targets": "target", "torque": "torque"}
    columns |= {"target_speeds": "target_vel", "feedforward": "feedforward", "kp": "kp", "kd": "kd"}
    keys: Keys = {"joints": joints, "time": "time", "row_shift": 1, "checks": False}
    for key, what in columns.items():
        if _present(table, column=f"{what}.{next(iter(joints), '')}"):
            keys[key] = what + ".{joint}"
    if _present(table, column="base_qw"):
        keys["quat_wxyz"] = ["base_qw", "base_qx", "base_qy", "base_qz"]
        keys["base_pos"] = ["base_x", "base_y", "base_z"]
    if _present(table, column="world_vx"):
        keys |= {"base_vel": "world_v*", "gyro": "gyro_*"}
    elif "qvel" in table.widths:
        keys |= {"base_vel": "qvel[0:3]", "gyro": "qvel[3:6]"}
    return keys


def _rl_sar_config(path: Path, table: Table) -> Keys:
    """The settings in the `config.yaml` beside a log, or in the only folder there that has one."""
    folder, config = path.parent, {}
    configs = list(folder.glob("config.yaml")) or list(folder.glob("*/config.yaml"))
    if len(configs) != 1:
        return {}
    bases = (each / "base.yaml" for each in (folder.absolute().parent, folder))
    for file in (*filter(Path.is_file, bases), *configs):
        for settings in read_yaml(file).values():
            config |= unquoted(settings) if isinstance(settings, dict) else {}
    table.notes.append(
        f"Its gains, joints and scales are those in {configs[0].relative_to(folder)}, "
        "which must be as it was for this run."
    )
    return config


def _from_rl_sar_config(config: Keys, robot: Robot) -> Keys:
    keys = {"kp": config.get("rl_kp"), "kd": config.get("rl_kd")}
    if "dt" in config:
        keys["nominal_rate_hz"] = 1 / (config["dt"] * config.get("decimation", 4))
    controllers = config.get("joint_controller_names", ())
    names = config.get("joint_names") or [name.removesuffix("_controller") for name in controllers]
    if motors := config.get("joint_mapping"):
        names = [(names or robot.motor_order or [])[motor] for motor in motors]
    return keys | {"joints": names or None}


def _rl_sar_motors(path: Path, table: Table, robot: Robot) -> Keys:
    return _from_rl_sar_config(_rl_sar_config(path, table), robot) | _present(
        table,
        joint_pos="joint_pos_{i}",
        joint_vel="joint_vel_{i}",
        targets="joint_pos_target_{i}",
        torque="tau_est_{i}",
    )


def _rl_sar_observations(path: Path, table: Table, robot: Robot) -> Keys:
    """What the policy saw: scaled, less the default pose, and with the row before's action."""
    if not (config := _rl_sar_config(path, table)):
        return {}
    pose, action_scale = config["default_dof_pos"], config["action_scale"]
    if hips := config.get("hip_scale_reduction_indices"):
        scales = action_scale if isinstance(action_scale, list) else [action_scale] * len(pose)
        factor = config.get("hip_scale_reduction", 1)
        action_scale = [scale * factor if i in hips else scale for i, scale in enumerate(scales)]
    keys = _from_rl_sar_config(config, robot) | {
        "joint_pos": {
            "columns": "dof_pos_{i}",
            "scale": 1 / config["dof_pos_scale"],
            "offset": pose,
        },
        "joint_vel": {"columns": "dof_vel_{i}", "scale": 1 / config["dof_vel_scale"]},
        "targets": {"columns": "actions_{i}", "scale": action_scale, "offset": pose},
        "row_shift": 1,
    }
    for gyro in _present(table, body="ang_vel_body_{i}", plain="ang_vel_{i}").values():
        keys["gyro"] = {"columns": gyro, "scale": 1 / config["ang_vel_scale"]}
    return keys | _present(table, gravity="gravity_vec_{i}", base_pos="base_pos_{i}")


LAYOUTS = (
    Layout("Surefoot's export", ("time", "policy"), _export),
    Layout("Surefoot's export", ("time", "qpos", "qvel"), _export),
    Layout("PACE", ("time", "dof_pos", "des_dof_pos"), _pace),
    Layout("ASAP", ("time", "joint_pos", "joint_pos_cmd", "imu_quaternion"), _asap),
    Layout("rl_sar's motors", ("tau_est_0", "joint_pos_0", "joint_pos_target_0"), _rl_sar_motors),
    Layout(
        "rl_sar's observations",
        ("gravity_vec_0", "dof_pos_0", "dof_vel_0", "actions_0"),
        _rl_sar_observations,
    ),
)


def _layout_with(columns: Iterable[str]) -> Layout | None:
    names = {name.lower() for name in columns}
    return next((layout for layout in LAYOUTS if names.issuperset(layout.columns)), None)


def is_a_loggers(columns: Iterable[str]) -> bool:
    """Whether these are the columns of a known layout that is not Surefoot's own."""
    return (layout := _layout_with(columns)) is not None and layout.keys is not _export


def layout_of(path: Path, table: Table, robot: Robot) -> tuple[str, Keys]:
    """Returns the name of a table's layout and the keys of its map, or else two empty values."""
    if table.layout:
        return table.layout, table.keys
    if not (layout := _layout_with(table.widths)):
        return "", {}
    try:
        return layout.name, layout.keys(path, table, robot)
    except MISSHAPEN as error:
        raise InputError(
            f"the config.yaml beside it is not one of rl_sar ({error!r}); "
            "correct it, or move the log and give a --map"
        ) from None
