"""Logs for tests: a simulated one whose values are known, and writers for each format."""

import runpy
from functools import cache
from pathlib import Path

import numpy as np
import yaml
from conftest import ROOT

from surefoot.recordings.logs.reading import LogReader

FIGURES = runpy.run_path(str(ROOT / "tools/log_figures.py"))
MOTOR_ORDER = [3, 4, 5, 0, 1, 2, 9, 10, 11, 6, 7, 8]
MAP = {
    "joints": "model",
    "time": "t",
    "joint_pos": "q{i}",
    "joint_vel": "dq{i}",
    "targets": "q{i}_des",
    "kp": 25,
    "kd": 0.5,
}

_HEAD = "u8[2] head,u8 level_flag,u8 frame_reserve,u32[2] sn,u32[2] version,u16 bandwidth"
_IMU = "f[4] quaternion,f[3] gyroscope,f[3] accelerometer,f[3] rpy"
_PD = "u8 mode,f q,f dq,f tau,f kp,f kd"
UNITREE = {
    "go": {
        "IMUState": f"{_IMU},i8 temperature",
        "MotorCmd": f"{_PD},u32[3] reserve",
        "MotorState": "u8 mode,f q,f dq,f ddq,f tau_est,f q_raw,f dq_raw,f ddq_raw,"
        "i8 temperature,u32 lost,u32[2] reserve",
        "BmsCmd": "u8 off,u8[3] reserve",
        "BmsState": "u8 version_high,u8 version_low,u8 status,u8 soc,i32 current,u16 cycle,"
        "i8[2] bq_ntc,i8[2] mcu_ntc,u16[15] cell_vol",
        "LowCmd": f"{_HEAD},MotorCmd[20] motor_cmd,BmsCmd bms_cmd,u8[40] wireless_remote,"
        "u8[12] led,u8[2] fan,u8 gpio,u32 reserve,u32 crc",
        "LowState": f"{_HEAD},IMUState imu_state,MotorState[20] motor_state,BmsState bms_state,"
        "i16[4] foot_force,i16[4] foot_force_est,u32 tick,u8[40] wireless_remote,u8 bit_flag,"
        "f adc_reel,i8 temperature_ntc1,i8 temperature_ntc2,f power_v,f power_a,"
        "u16[4] fan_frequency,u32 reserve,u32 crc",
    },
    "hg": {
        "IMUState": f"{_IMU},i16 temperature",
        "MotorCmd": f"{_PD},u32 reserve",
        "MotorState": "u8 mode,f q,f dq,f ddq,f tau_est,i16[2] temperature,f vol,u32[2] sensor,"
        "u32 motorstate,u32[4] reserve",
        "LowCmd": "u8 mode_pr,u8 mode_machine,MotorCmd[35] motor_cmd,u32[4] reserve,u32 crc",
        "LowState": "u32[2] version,u8 mode_pr,u8 mode_machine,u32 tick,IMUState imu_state,"
        "MotorState[35] motor_state,u8[40] wireless_remote,u32[4] reserve,u32 crc",
    },
}
_TYPES = {"f": "float32"} | {
    f"{short}{bits}": f"{name}{bits}"
    for short, name in (("u", "uint"), ("i", "int"))
    for bits in (8, 16, 32)
}


@cache
def _known():
    return FIGURES["known_log"](7)


def known(rows=slice(400, 640)):
    """Some rows of the simulated log. It moves from row 300 on."""
    return {
        key: values[rows].copy() if len(values) > 12 else values for key, values in _known().items()
    }


def columns(log):
    found = {"t": log["time"]}
    for pattern, key in (("q{}", "dof_pos"), ("dq{}", "dof_vel"), ("q{}_des", "des_dof_pos")):
        found |= {pattern.format(i): values for i, values in enumerate(log[key].T)}
    return found


def write_csv(table, path="log.csv"):
    rows = np.column_stack(list(table.values()))
    np.savetxt(path, rows, "%.9g", ",", header=",".join(table), comments="")
    return Path(path)


def write_map(**changes):
    keys = {key: value for key, value in (MAP | changes).items() if value is not None}
    Path("map.yaml").write_text(yaml.safe_dump(keys), encoding="utf-8")
    return Path("map.yaml")


def read(path, map_file=None, robot="go2"):
    return LogReader.of([path], robot, map_file, print).read(path)


def write_unitree_bag(path, family, time_s, states, commands, quat, gyro, storage="SQLITE3"):
    """Has rosbags serialise the messages. `states` and `commands` are rows by motor's field."""
    from rosbags.rosbag2 import StoragePlugin, Writer
    from rosbags.typesys import Stores, get_types_from_msg, get_typestore

    store, fields = get_typestore(Stores.EMPTY), {}
    for name, text in UNITREE[family].items():
        parts = (field.replace("[", " ").replace("]", "").split() for field in text.split(","))
        fields[name] = [(_TYPES.get(kind, kind), size, key) for kind, *size, key in parts]
        lines = [f"{kind}{f'[{n[0]}]' if n else ''} {key}" for kind, n, key in fields[name]]
        store.register(get_types_from_msg("\n".join(lines), f"unitree_{family}/msg/{name}"))

    def blank(kind, size=()):
        if kind not in fields:
            return np.zeros(int(size[0]), kind) if size else 0
        if size:
            return [blank(kind) for _ in range(int(size[0]))]
        return store.types[f"unitree_{family}/msg/{kind}"](*(blank(*f[:2]) for f in fields[kind]))

    state, command = blank("LowState"), blank("LowCmd")
    for motor in command.motor_cmd:
        motor.mode = 1
    with Writer(path, version=9, storage_plugin=StoragePlugin[storage]) as bag:
        sent = [
            (bag.add_connection(topic, message.__msgtype__, typestore=store), message, *rest)
            for topic, message, *rest in (
                ("/lowstate", state, state.motor_state, states, 0),
                ("/lowcmd", command, command.motor_cmd, commands, 200_000),
            )
            if rest[1]
        ]
        for row, now_s in enumerate(time_s):
            state.imu_state.quaternion[:], state.imu_state.gyroscope[:] = quat[row], gyro[row]
            for connection, message, motors, values, later_ns in sent:
                for key, rows in values.items():
                    for motor, value in zip(motors, rows[row].tolist(), strict=False):
                        setattr(motor, key, value)
                time_ns = 1_700_000_000 * 10**9 + round(now_s * 1e9) + later_ns
                bag.write(connection, time_ns, store.serialize_cdr(message, message.__msgtype__))
    return Path(path)
