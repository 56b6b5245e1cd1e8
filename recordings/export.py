"""A recording as a table, one row per tick."""

import csv
from pathlib import Path

import numpy as np

from ..files.atomic import atomic_file
from ..files.errors import InputError, error_context
from ..files.tables import spreadsheet_text
from ..sim.events import Swap
from .recording import Recording


def columns_of(recording: Recording) -> dict[str, np.ndarray]:
    """Returns each column of the table by its name."""
    ticks, header = recording.ticks, recording.header
    joints = len(header.joint_names)
    policy = np.full(len(ticks), recording.moment_at(0).policy["label"], dtype=object)
    for step, event in recording.events:
        if isinstance(event, Swap):
            policy[ticks["step"] > step] = event.policy["label"]
    columns = {"time": recording.times_s.round(6), "policy": policy.astype(str)}

    def add(names: str | list[str], values: np.ndarray) -> None:
        columns.update(
            zip(names.split() if isinstance(names, str) else names, values.T, strict=True)
        )

    if not header.setup.robot.file.arm:
        add("base_x base_y base_z", ticks["qpos"][:, :3])
        add("cmd_vx cmd_vy cmd_wz", ticks["command"])
        columns["push_n"] = ticks["push_n"]
        add("vx vy wz", recording.measured_velocity().astype(np.float32))
        add("base_qw base_qx base_qy base_qz", ticks["qpos"][:, 3:7])
        add("target_x target_y target_yaw", ticks["waypoint"])
        columns["down"] = ticks["down"]
    for i, foot in enumerate(header.feet):
        columns[f"contact.{foot}"] = ticks["feet"] >> i & 1
    for what, values in (
        ("pos", ticks["qpos"][:, 7:]),
        ("vel", ticks["qvel"][:, 6:]),
        ("target", ticks["targets"]),
        ("torque", ticks["torque"]),
    ):
        add([f"{what}.{joint}" for joint in header.joint_names], values[:, :joints])
    for i, prop in enumerate(header.setup.floor.props):
        names = [f"object.{prop.name}.{axis}" for axis in ("x", "y", "z", "qw", "qx", "qy", "qz")]
        add(names, ticks["qpos"][:, 7 + joints + 7 * i :][:, :7])
    sent = {"target_vel": "target_speeds", "kp": "kp", "kd": "kd", "feedforward": "feedforward"}
    for what, field in sent.items():
        add([f"{what}.{joint}" for joint in header.joint_names], ticks[field])
    if not header.setup.robot.file.arm:
        add("world_vx world_vy world_vz gyro_x gyro_y gyro_z", ticks["qvel"][:, :6])
    return columns


def export_table(
    recording: Recording, path: Path, more_columns: dict[str, np.ndarray] | None = None
) -> None:
    """Writes a CSV, or an NPZ with the same columns and MuJoCo's whole `qpos` and `qvel`."""
    if path.suffix.lower() not in (".csv", ".npz"):
        raise InputError(f"{path}: the output should end in .csv or .npz")
    columns = columns_of(recording) | (more_columns or {})
    with error_context(path), atomic_file(path) as scratch:
        if path.suffix.lower() == ".npz":
            whole = {name: recording.ticks[name] for name in ("qpos", "qvel")}
            names = np.array(recording.header.joint_names)
            with scratch.open("wb") as file:
                np.savez_compressed(file, allow_pickle=False, **columns, **whole, joint_names=names)
        else:
            columns["policy"] = np.array(
                [spreadsheet_text(str(name)) for name in columns["policy"]]
            )
            with scratch.open("w", newline="", encoding="utf-8") as file:
                writer = csv.writer(file)
                writer.writerow(map(spreadsheet_text, columns))
                texts = (
                    np.where(values != values, "", values.astype(str))
                    for values in columns.values()
                )
                writer.writerows(zip(*texts, strict=True))
