import pickle
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml
from conftest import recorder_for
from log_samples import (
    FIGURES,
    MOTOR_ORDER,
    columns,
    known,
    read,
    write_csv,
    write_map,
    write_unitree_bag,
)

from surefoot.files.errors import InputError
from surefoot.recordings.logs import log as log_module
from surefoot.recordings.logs.base import base_motion
from surefoot.recordings.logs.simulator import Simulator
from surefoot.recordings.storage import load_recording, save_recording
from surefoot.sim.events import Drive

pytestmark = pytest.mark.usefixtures("mirror")


def assert_holds(log, truth):
    for ours, theirs in (("joint_pos", "dof_pos"), ("joint_vel", "dof_vel")):
        np.testing.assert_allclose(getattr(log, ours), truth[theirs], atol=1e-5)
    np.testing.assert_allclose(log.targets, truth["des_dof_pos"], atol=1e-5)
    np.testing.assert_allclose(log.time_s, truth["time"] - truth["time"][0], atol=1e-5)
    assert (log.kp == 25).all() and (log.kd == 0.5).all()


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: "Run 3 of the dog\n\n" + text.upper().replace(",", "\t") + "\n\n",
        lambda text: text.replace("\n", ",\n"),
    ],
    ids=["plain", "windows", "german", "titled", "trailing comma"],
)
def test_a_csv_as_people_save_it(saved):
    path = write_csv(columns(known()))
    path.write_bytes(saved(path.read_text()).encode())
    log = read(path, write_map(checks=False))
    assert_holds(log, known())
    assert log.hangs and log.notes == ["It has no IMU, so the robot is taken to hang in the air."]


def test_a_map_undoes_units_order_offsets_and_a_shifted_row():
    truth, pose = known(), np.tile([0.1, 0.8, -1.5], 4)
    actions = (np.roll(truth["des_dof_pos"], 1, axis=0)[:, MOTOR_ORDER] - pose) / 0.25
    state = np.stack([truth["dof_pos"], truth["dof_vel"]], axis=2)[:, MOTOR_ORDER]
    np.savez("log.npz", state=np.degrees(state), action=actions)
    degree = np.pi / 180
    keys = {
        "joint_pos": {"columns": "state[0::2]", "scale": degree},
        "joint_vel": {"columns": "state[1::2]", "scale": degree},
        "targets": {"columns": "action", "scale": 0.25, "offset": pose.tolist()},
    }
    log = read("log.npz", write_map(**keys, joints="motors", time=None, rate_hz=200, row_shift=1))
    assert_holds(log.part(slice(-1)), known(slice(400, 639)))


def test_parquet_and_pickles():
    import pyarrow
    from pyarrow import parquet

    truth = known()
    lists = {key: list(values) for key, values in truth.items() if key not in ("kp", "kd")}
    parquet.write_table(pyarrow.table(lists), "log.parquet")
    Path("log.pkl").write_bytes(pickle.dumps(truth))
    Path("gains.yaml").write_text("{kp: 25, kd: 0.5, checks: false}")
    for name in ("log.parquet", "log.pkl"):
        assert_holds(read(name, Path("gains.yaml")), truth)
    Path("log.parquet").write_bytes(Path("log.parquet").read_bytes()[:-100])
    with pytest.raises(InputError, match="cut short"):
        read("log.parquet")


def test_a_pickle_with_code_is_refused_and_not_run(refused):
    class Payload:
        def __reduce__(self):
            return open, ("made", "w")

    Path("log.pkl").write_bytes(pickle.dumps({"dof_pos": Payload()}))
    assert "names io.open" in refused("logs", "import", "log.pkl", "--robot=go2", "-o", "a.mcap")
    assert not Path("made").exists()


def test_asaps_layout_is_in_the_motors_order():
    truth = known()
    names = {"joint_pos": "dof_pos", "joint_vel": "dof_vel", "joint_pos_cmd": "des_dof_pos"}
    arrays = {name: truth[key][:, MOTOR_ORDER] for name, key in names.items()}
    arrays |= {key: np.tile(truth[key], (240, 1)) for key in ("kp", "kd")}
    level = np.tile([1.0, 0, 0, 0], (240, 1))
    np.savez("motion_0.npz", time=truth["time"] + 1.7e9, IMU_quaternion=level, **arrays)
    assert_holds(read("motion_0.npz"), truth)


def test_rl_sars_motor_log_takes_the_rest_from_its_config():
    truth, table = known(), {}
    names = ("tau_est", "joint_pos", "joint_pos_target", "joint_vel")
    for name, key in zip(names, ("dof_vel", "dof_pos", "des_dof_pos", "dof_vel"), strict=True):
        table |= {f"{name}_{i}": values for i, values in enumerate(truth[key].T)}
    Path("go2/mine").mkdir(parents=True)
    config = {"rl_kp": [25] * 12, "rl_kd": [0.5] * 12, "joint_mapping": MOTOR_ORDER}
    Path("go2/mine/config.yaml").write_text(yaml.safe_dump({"go2/mine": config}))
    Path("go2/base.yaml").write_text("go2: {dt: 0.0012, decimation: 4}")
    log = read(write_csv(table, "go2/motor.csv"))
    np.testing.assert_allclose(log.joint_pos, truth["dof_pos"], atol=1e-6)
    assert log.row_s == pytest.approx(0.005, rel=0.01) and (log.kp == 25).all()


def test_a_draft_says_what_is_missing_and_works_once_that_is_filled_in(refused):
    write_csv(columns(known()))
    error = refused("logs", "import", "log.csv", "--robot=go2", "-o", "run.mcap")
    assert "log-map.yaml. Fill in joints, kp and kd" in error
    draft = Path("log-map.yaml")
    text = draft.read_text().replace("# joints:", "joints: model")
    draft.write_text(text.replace("# kp:", "kp: 25").replace("# kd:", "kd: 0.5"))
    assert_holds(read("log.csv", draft), known())
    assert "log-map-2.yaml" in refused("logs", "import", "log.csv", "--robot=go2", "-o", "run.mcap")


def go2_bag(path, storage="SQLITE3", *, commands=True):
    truth = known()
    q, dq, target = (truth[key][:, MOTOR_ORDER] for key in ("dof_pos", "dof_vel", "des_dof_pos"))
    sent = {"q": target, "kp": np.full(q.shape, 25.0), "kd": np.full(q.shape, 0.5)}
    chance = np.random.default_rng(0)
    quat, gyro = chance.normal([1, 0, 0, 0], 1e-4, (240, 4)), chance.normal(0, 0.01, (240, 3))
    states = {"q": q, "dq": dq, "tau_est": 2 * dq}
    return write_unitree_bag(
        path, "go", truth["time"], states, commands and sent, quat, gyro, storage
    )


@pytest.mark.parametrize("storage", ["SQLITE3", "MCAP"])
def test_a_go2s_bag(storage, monkeypatch, refused):
    monkeypatch.setattr("surefoot.recordings.logs.bags._BLOCK_MESSAGES", 100)
    log = read(bag := go2_bag("bag", storage))
    assert_holds(log, known())
    np.testing.assert_allclose(log.torque, 2 * log.joint_vel, atol=1e-5)
    assert log.hangs and "bear no weight" in log.notes[-1]
    assert "g1 has 29 joints" in refused("logs", "compare", bag, "--robot=g1")
    (file,) = bag.glob("bag*")
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    for path in (bag, file):
        assert "cut short" in refused("logs", "compare", path, "--robot=go2")


def test_a_humanoids_bag_has_every_field_in_its_place(g1, refused):
    chance, count = np.random.default_rng(0), 20
    states = {key: chance.uniform(0.1, 1, (count, 29)) for key in ("q", "dq", "tau_est")}
    sent = {key: chance.uniform(0.1, 1, (count, 29)) for key in ("q", "dq", "tau", "kp", "kd")}
    turns = np.linspace(0, 0.1, count)
    quat, gyro = np.c_[np.cos(turns), np.sin(turns), np.zeros((count, 2))], states["q"][:, :3]
    write_unitree_bag("bag", "hg", 0.002 * np.arange(count), states, sent, quat, gyro)
    Path("map.yaml").write_text("{checks: false, hangs: false}")
    log, order = (
        read("bag", Path("map.yaml"), "g1"),
        list(map(g1.joint_names.index, g1.motor_order)),
    )
    ours = (log.joint_pos, log.joint_vel, log.torque, log.targets, log.target_speeds)
    for found, written in zip(
        (*ours, log.feedforward, log.kp, log.kd), (*states.values(), *sent.values()), strict=True
    ):
        np.testing.assert_allclose(found[:, order], written, atol=1e-6)
    np.testing.assert_allclose(np.c_[log.quat_wxyz, log.gyro], np.c_[quat, gyro], atol=1e-6)
    assert "29 values in a row, and go2 has 12" in refused("logs", "compare", "bag", "--robot=go2")


@pytest.mark.parametrize(("family", "name", "count"), [("go", "go2", 12), ("hg", "g1", 29)])
def test_a_motor_with_the_mode_0_is_switched_off(family, name, count):
    chance, rows = np.random.default_rng(0), 20
    states = {key: chance.uniform(0.1, 1, (rows, count)) for key in ("q", "dq")}
    sent = {key: chance.uniform(0.1, 1, (rows, count)) for key in ("q", "tau", "kp", "kd")}
    quat, gyro = np.tile([1.0, 0, 0, 0], (rows, 1)), np.zeros((rows, 3))
    map_file = Path("map.yaml")
    map_file.write_text("{checks: false, hangs: true}")
    for bag, modes in (("some", chance.choice([0, 1, 10], (rows, count))), ("all", 0)):
        mode = np.broadcast_to(modes, (rows, count))
        time_s = 0.002 * np.arange(rows)
        write_unitree_bag(bag, family, time_s, states, sent | {"mode": mode}, quat, gyro)
        log = read(bag, map_file, name)
        order = list(map(log.robot.joint_names.index, log.robot.motor_order))
        for found, key in ((log.kp, "kp"), (log.kd, "kd"), (log.feedforward, "tau")):
            np.testing.assert_allclose(found[:, order], sent[key] * (mode != 0), atol=1e-6)
        assert any("never driven" in note for note in log.notes) == (bag == "all")


def test_a_bag_without_commands_imports_and_cannot_be_compared(cli, refused):
    go2_bag("bag", commands=False)
    cli("logs", "import", "bag", "--robot=go2", "-o", "run.mcap")
    assert np.isfinite(load_recording(Path("run.mcap")).ticks["qpos"]).all()
    assert "no joint targets" in refused("logs", "compare", "run.mcap")


def test_without_the_extra_a_bag_says_what_to_install(monkeypatch, refused):
    monkeypatch.setitem(sys.modules, "rosbags.rosbag2", None)
    Path("run.db3").touch()
    assert ".[logs]" in refused("logs", "compare", "run.db3", "--robot=go2")


@pytest.fixture(scope="module")
def walk(mirror):
    recorder = recorder_for("go2_rl_lab", "go2")
    recorder.send(Drive(velocity=(0.6, 0, 0.4)))
    return recorder.run(3)


@pytest.mark.parametrize("name", ["run.csv", "run.npz", "ros.mcap"])
def test_our_exports_read_back(walk, cli, name):
    save_recording(walk, Path("run.mcap"))
    cli("export", "run.mcap", "-o", name, *(["--ros"] if name == "ros.mcap" else []))
    cli("logs", "import", name, "--robot=go2", "-o", "again.mcap")
    again = load_recording(Path("again.mcap"))
    np.testing.assert_allclose(again.times_s, walk.times_s, atol=1e-6)
    for key in ("targets", "kp", "kd", "torque"):
        np.testing.assert_allclose(again.ticks[key][1:], walk.ticks[key][1:], atol=1e-5)
    first = 3 if name == "run.csv" else 0  # It lacks the base's velocity, which is then estimated.
    np.testing.assert_allclose(
        again.ticks["qpos"][:, first:], walk.ticks["qpos"][:, first:], atol=1e-5
    )
    np.testing.assert_allclose(again.ticks["qpos"], walk.ticks["qpos"], atol=0.03)


def test_ros_messages_decode_by_their_own_schemas(walk, cli, refused):
    import mujoco
    from rosbags.highlevel import AnyReader
    from scipy.spatial.transform import Rotation

    save_recording(walk, Path("run.mcap"))
    cli("export", "run.mcap", "--ros", "-o", "ros.mcap")
    with AnyReader([Path("ros.mcap")]) as bag:
        last = {c.topic: bag.deserialize(data, c.msgtype) for c, _, data in bag.messages()}
    qpos = walk.ticks["qpos"][-1]
    assert last["/joint_states"].name == walk.header.joint_names
    assert last["/joint_states"].header.stamp.sec == 3
    np.testing.assert_allclose(last["/joint_states"].position, qpos[7:])
    assert last["/imu"].orientation.w == qpos[3]
    frames, point, frame = (
        {t.child_frame_id: t for t in last["/tf"].transforms},
        [0, 0, 0],
        "RL_calf",
    )
    while frame != "world":
        move, turn = frames[frame].transform.translation, frames[frame].transform.rotation
        point = Rotation.from_quat([turn.x, turn.y, turn.z, turn.w]).apply(point)
        point, frame = point + (move.x, move.y, move.z), frames[frame].header.frame_id
    data = mujoco.MjData(model := read("run.mcap").robot.model)
    data.qpos = qpos
    mujoco.mj_kinematics(model, data)
    np.testing.assert_allclose(point, data.body("RL_calf").xpos, atol=1e-6)
    assert "recording itself" in refused("export", "run.mcap", "--ros", "-o", "run.mcap")
    assert "log itself" in refused("logs", "import", "ros.mcap", "--robot=go2", "-o", "ros.mcap")


@pytest.mark.parametrize(("has_targets", "within_m"), [(True, 0.05), (False, 0.3)])
def test_the_base_is_estimated_and_marked_so(walk, cli, has_targets, within_m):
    ticks = walk.ticks[25:]
    arrays = {key: ticks[key] for key in ("qpos", "qvel", "targets", "kp", "kd")}
    np.savez("log.npz", **arrays)
    keys = {"joint_pos": "qpos[7:]", "joint_vel": "qvel[6:]", "kp": "kp", "kd": "kd"}
    keys |= {"quat_wxyz": "qpos[3:7]", "gyro": "qvel[3:6]", "time": None, "rate_hz": 50}
    write_map(**keys, row_shift=1, targets="targets" if has_targets else None)
    cli("logs", "import", "log.npz", "--robot=go2", "--map=map.yaml", "-o", "run.mcap")
    found = load_recording(Path("run.mcap"))
    path, truth = found.ticks["qpos"][:, :3], ticks["qpos"][:, :3] - (*ticks["qpos"][0, :2], 0)
    assert np.linalg.norm(truth[-1, :2]) > 1 and abs(path - truth).max() < within_m
    assert abs(path - truth)[:, 2].max() < 0.02
    assert "estimate" in found.header.setup.task.prompt


def test_a_long_log_is_written_block_by_block(cli, refused, monkeypatch):
    monkeypatch.setattr(log_module, "BLOCK_ROWS", 70)
    np.savez("log.npz", **known())
    cli("logs", "import", "log.npz", "--robot=go2", "-o", "run.mcap")
    again = read("run.mcap")
    assert_holds(again.part(slice(-1)), known(slice(400, 639)))
    assert again.hangs
    cli("export", "run.mcap", "-o", "run.csv")
    assert len(Path("run.csv").read_text().splitlines()) == 241
    assert "has no policy to run" in refused("replay", "run.mcap", "--verify")


def test_real_hops_follow_their_motion_capture(samples):
    log = read(samples / FIGURES["GROUND"].format("0424_195530"))
    assert log.row_s == pytest.approx(25.5 / 1230, rel=0.02)  # By the log's own clock, in whole s.
    base = base_motion(log, Simulator(log.robot, hangs=False))
    assert np.corrcoef(base.pos[:, 2], log.base_pos[:, 2])[0, 1] > 0.95


def test_an_observation_log_without_its_config_gets_a_draft(samples, refused):
    shutil.copy(samples / FIGURES["GROUND"].format("0424_173153"), "obs.csv")
    assert "obs-map.yaml" in refused("logs", "compare", "obs.csv", "--robot=go2")
