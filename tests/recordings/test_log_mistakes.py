from pathlib import Path

import numpy as np
import pytest
from log_samples import FIGURES, MOTOR_ORDER, columns, known, read, write_csv, write_map

from surefoot.files.errors import InputError
from surefoot.recordings.logs.windows import windows_of

pytestmark = pytest.mark.usefixtures("mirror")

JOINTS = ("dof_pos", "dof_vel", "des_dof_pos")
BREADTH_FIRST = [0, 3, 6, 9, 1, 4, 7, 10, 2, 5, 8, 11]
MISTAKES = {
    "joint_pos seem to be in degrees": (JOINTS, np.degrees),
    "targets seem to be in degrees": (["des_dof_pos"], np.degrees),
    "speeds seem to be in degrees": (["dof_vel"], np.degrees),
    r"agree at (19|20)\d.*rows a second, and not 100": (["time"], lambda times: 2 * times),
    "try `joints: breadth_first`": (JOINTS, lambda rows: rows[:, BREADTH_FIRST]),
    "joints seem to be in the order `motors`": (JOINTS, lambda rows: rows[:, MOTOR_ORDER]),
    "targets seem to be in the order": (["des_dof_pos"], lambda rows: rows[:, MOTOR_ORDER]),
    "speeds do not belong to its angles": (["dof_vel"], lambda rows: rows[:, MOTOR_ORDER]),
    "It is of another robot": (JOINTS, np.negative),
    "FR_hip_joint moves against": (["des_dof_pos"], lambda rows: rows * (1 - 2 * np.eye(12)[3])),
    "FL_hip_joint never changes": (JOINTS[:2], lambda rows: rows * np.r_[0, np.ones(11)]),
    "9 values in a row, and go2 has 12": (JOINTS, lambda rows: rows[:, :9]),
    "runs backwards in row 101": (["time"], lambda times: np.roll(times, 100)),
    "joint_pos is empty or NaN": (["dof_pos"], lambda rows: rows * np.nan),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_is_named(message):
    log, (keys, change) = known(), MISTAKES[message]
    path = write_csv(columns(log | {key: change(log[key]) for key in keys}))
    with pytest.raises(InputError, match=message):
        read(path, write_map())


@pytest.mark.parametrize("name", ["0419_220426", "0502_214354"])
def test_mistakes_are_found_in_a_real_log(samples, name):
    path, map_file = samples / FIGURES["GROUND"].format(name), Path("map.yaml")
    for keys, message in {
        "row_shift: 0": "try `row_shift: 1`",
        "rate_hz: 200": "agree at 48",
        "gyro: ang_vel_body_{i}": "`scale` of `gyro` by about [34]",
        "gravity: {columns: 'gravity_vec_{i}', scale: -1}": "upside down",
    }.items():
        map_file.write_text(keys)
        with pytest.raises(InputError, match=message):
            read(path, map_file)
    map_file.write_text("row_shift: 2")
    assert "state `row_shift: 1`" in read(path, map_file).notes[-1]


def test_similar_robots_are_told_apart_by_their_encoders(samples):
    with pytest.raises(InputError, match=r"another robot: .* steps of 0\.000982"):
        read(samples / FIGURES["AIR"].replace("go2", "aliengo").format(0))
    for robot, number in (("go1", 0), ("anymal_c", 9)):
        with pytest.raises(InputError, match="like those of a Unitree Go2"):
            read(samples / FIGURES["AIR"].format(number), robot=robot)


def test_gaps_nans_and_repeats_are_named_and_kept_out_of_windows():
    log = known(np.r_[400:520, 560:680])
    log["dof_pos"][30, 2] = np.nan
    for key in ("dof_pos", "dof_vel"):
        log[key][[60, 80]] = log[key][[59, 79]]
    path = write_csv(columns(log))
    path.write_text(path.read_text()[:-150])
    found = read(path, write_map())
    notes = " ".join(found.notes)
    assert "2 rows with an empty or NaN reading had to be left out, from row 31" in notes
    assert "1 gap, the first at 0.59 s" in notes or "1 gap, the first at 0.60 s" in notes
    assert "repeats the last reading in 2 rows" in notes
    lengths_s = [np.ptp(found.time_s[window.rows]) for window in windows_of(found, 0.25)]
    assert lengths_s == pytest.approx([0.25] * 4, abs=0.006)


def test_logs_that_cannot_be_replayed_or_fitted(refused):
    write_csv(columns(known()))
    for command, changes, message in (
        ("compare", {"kp": None}, "no gains"),
        ("compare", {"targets": None}, "no joint targets"),
        ("compare", {"joint_vel": "speed{i}"}, "joint_vel: unknown column"),
        ("compare", {"joints": None}, "map.yaml does not state joints"),
        ("compare", {"rate": 50}, "rate"),
    ):
        write_map(**changes, checks=False)
        assert message in refused("logs", command, "log.csv", "--robot=go2", "--map=map.yaml")
    np.savez("still.npz", **known(slice(100, 300)))
    assert "nothing moves" in refused("logs", "fit", "still.npz", "--robot=go2", "-o", "mine")
    assert "say which robot" in refused("logs", "compare", "still.npz")
    assert not Path("mine").exists() and not Path("runs/logs").exists()
