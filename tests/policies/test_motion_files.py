import io
import os
import pickle
import zlib
from pathlib import Path

import numpy as np
import pytest
import yaml
from motion_samples import FRAMES, HINTS, csv_text
from networks import linear_network
from scipy.spatial.transform import Rotation

from surefoot.bench.suites.tracking.clips import check_clips, folder_clips, own_clip
from surefoot.files.errors import InputError
from surefoot.policies.catalogue import from_catalogue
from surefoot.policies.lookup import PolicyFinder
from surefoot.policies.motions import MotionOptions, read_motion
from surefoot.policies.policy import LoadedPolicy
from surefoot.sim.motion import Reference, body_poses
from surefoot.sim.robots import find_robot, load_robot


def test_a_csv_reads_the_same_however_it_was_saved(g1):
    header = [
        f"root_{part}" for part in ("tx", "ty", "tz", "qw", "qx", "qy", "qz")
    ] + g1.joint_names
    for text in (
        csv_text(),
        "\ufeff" + csv_text(end="\r\n") + "\r\n,,\r\n",
        csv_text(";").replace(".", ","),
        ",".join(header) + "\nm,m,m" + ",-" * 33 + "\n" + csv_text(),
        "My dance\n\n" + csv_text("\t", header=header),
    ):
        Path("clip.csv").write_text(text, encoding="utf-8", newline="")
        assert read_motion(Path("clip.csv"), g1, HINTS).qpos == pytest.approx(FRAMES, abs=1e-6)


def test_a_rate_or_quaternion_order_is_never_guessed(g1):
    Path("clip.csv").write_text(csv_text())
    for hints, option in (
        (MotionOptions(None, "wxyz"), "--motion-fps"),
        (MotionOptions(30), "--motion-quat"),
    ):
        with pytest.raises(InputError, match=option):
            read_motion(Path("clip.csv"), g1, hints)
    turned = read_motion(Path("clip.csv"), g1, MotionOptions(30, "xyzw")).qpos[0, 3:7]
    assert turned == pytest.approx([0.6, 0.8, 0, 0])


def test_a_pickle_that_names_anything_else_is_refused(g1):
    class Command:
        def __reduce__(self):
            return os.mkdir, ("ran",)

    Path("clip.pkl").write_bytes(pickle.dumps({"fps": Command()}))
    with pytest.raises(InputError, match="mkdir"):
        read_motion(Path("clip.pkl"), g1, HINTS)
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    "pattern, length, heights",
    [
        ("*walk_006.pkl", 750, (0.42, 0.83)),
        ("*largebox_003_mj.npz", 325, (0.45, 0.75)),
        ("G1_walk.npz", 332, (0.76, 0.80)),
        ("getup_01.npz", 231, (0.06, 0.79)),
    ],
)
def test_the_files_that_people_have(mirror, g1, pattern, length, heights):
    reference = Reference(read_motion(next(mirror.rglob(pattern)), g1, MotionOptions()), g1)
    assert reference.length == length
    assert (reference.qpos[:, 2].min(), reference.qpos[:, 2].max()) == pytest.approx(
        heights, abs=0.01
    )


@pytest.mark.slow
def test_an_export_with_its_clip_inside_is_imported_and_tracks(cli, g1):
    known = from_catalogue("holosoma_dance")
    (source,) = PolicyFinder().find(str(known.folder() / known.file.network))
    assert own_clip(source).motion(g1).packed_qpos == own_clip(known).motion(g1).packed_qpos
    cli("policies", "check", known.folder() / known.file.network)


def deploy_folder(mirror, name):
    (text,) = [p.read_text() for p in mirror.glob(f"*/sim2real*/checkpoints/{name}/policy.yaml")]
    Path("theirs").mkdir()
    Path("theirs/tracker.yaml").write_text(text)
    return yaml.safe_load(text)


def test_the_protocols_deploy_yaml_for_mimic_lite(mirror, g1, refused):
    config = deploy_folder(mirror, "mimic-lite/32x8192-huge")
    linear_network(Path("theirs/tracker.onnx"), {"policy": 535, "command": 304}, 29)
    (source,) = PolicyFinder().find("theirs/tracker.yaml")
    wiring = LoadedPolicy(source, g1).wiring
    assert [g1.joint_names[joint] for joint in wiring.driven] == config["policy_joint_names"]
    config["observation"]["policy"]["novel"] = {"_target_": "sonic.novel"}
    Path("theirs/tracker.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    assert "sonic.novel" in refused("policies", "check", "theirs/tracker.yaml")


XYZW = [1, 2, 3, 0]
ISAAC = [0, 6, 12, 1, 7, 13, 2, 8, 14, 3, 9, 15, 22, 4, 10, 16, 23, 5, 11, 17, 24, 18, 25, 19, 26]
ISAAC += [20, 27, 21, 28]


@pytest.fixture
def walk(mirror):
    return np.loadtxt(next(mirror.rglob("output_walk.csv")), delimiter=",")[:60]


def gmr(qpos, **changes):
    arrays = {"root_pos": qpos[:, :3], "root_rot": qpos[:, 3:7][:, XYZW], "dof_pos": qpos[:, 7:]}
    return {"fps": 30} | arrays | changes


def beyond_mimic(qpos, robot, order=slice(None), **changes):
    position, quat = (part[:, 1 : robot.model.nbody] for part in body_poses(robot, qpos))
    bodies = {"body_pos_w": position, "body_quat_w": quat[..., order]}
    return {"fps": [30], "joint_pos": qpos[:, 7:]} | bodies | changes


def read(arrays, robot, suffix=".pkl", order=None):
    """The motion's poses, and all the warnings."""
    path, warnings = Path(f"clip{suffix}"), []
    if suffix == ".npz":
        np.savez(path, **arrays)
    else:
        path.write_bytes(arrays if isinstance(arrays, bytes) else pickle.dumps(arrays))
    qpos = read_motion(path, robot, MotionOptions(30, order), warn=warnings.append).qpos
    return pytest.approx(qpos, abs=1e-5), " ".join(warnings)


@pytest.mark.parametrize("suffix", [".pkl", ".npz"])
@pytest.mark.parametrize("key", ["joint_names", "dof_names"])
@pytest.mark.parametrize("kind", [list, np.array, lambda names: np.array(names, object)])
def test_joint_names_win_over_position(walk, g1, suffix, key, kind):
    names = {key: kind([g1.joint_names[joint] for joint in ISAAC])}
    assert read(gmr(walk, dof_pos=walk[:, 7:][:, ISAAC], **names), g1, suffix) == (walk, "")


def test_body_names_win_over_position(walk, g1):
    arrays = beyond_mimic(walk, g1, body_names=np.array(g1.body_names[1:]))
    for chosen in (slice(None, None, -1), slice(3, None)):  # The second has no pelvis.
        bodies = {key: arrays[key][:, chosen] for key in ("body_pos_w", "body_quat_w")}
        bodies["body_names"] = arrays["body_names"][chosen]
        assert read(arrays | bodies, g1, ".npz") == (walk, "")


def test_joints_that_only_the_clip_or_the_robot_has_are_named(walk, g1):
    extra = gmr(walk, dof_pos=walk[:, [*range(7, 36), 7]], dof_names=[*g1.joint_names, "thumb"])
    assert read(extra, g1) == (walk, "g1 has no thumb; those angles are left out")
    with pytest.raises(InputError, match="unknown joint 'right_wrist_yow_joint'"):
        read(gmr(walk, dof_names=[*g1.joint_names[:-1], "right_wrist_yow_joint"]), g1)


def test_an_unnamed_order_is_told_by_the_joint_ranges(walk, g1):
    qpos, warnings = read(gmr(walk, dof_pos=walk[:, 7:][:, ISAAC]), g1)
    assert walk == qpos and "Isaac Lab's order" in warnings


def test_the_quaternion_option_is_honoured_and_a_wrong_order_noticed(walk, g1):
    w_first = gmr(walk, root_rot=walk[:, 3:7])
    assert read(w_first, g1, order="wxyz") == (walk, "")
    with pytest.raises(InputError, match=r"upside down.*--motion-quat wxyz"):
        read(w_first, g1)
    assert "--motion-quat xyzw" in read(gmr(walk), g1, order="wxyz")[1]  # Back to front.
    for names in ({}, {"joint_names": g1.joint_names}):
        w_last = beyond_mimic(walk, g1, XYZW, **names)
        assert read(w_last, g1, ".npz", "xyzw") == (walk, "")
        for order in (None, "wxyz"):
            qpos, warnings = read(w_last, g1, ".npz", order)
            assert walk == qpos and "show that its quaternions are xyzw" in warnings


def test_a_clip_that_contradicts_its_body_positions(walk, g1):
    arrays = beyond_mimic(walk, g1, joint_pos=walk[:, :6:-1])
    assert "contradicts" in read(arrays | {"joint_names": g1.joint_names}, g1, ".npz")[1]
    with pytest.raises(InputError, match="add a joint_names array"):
        read(arrays, g1, ".npz")


def test_degrees_and_centimetres_are_converted_and_named(walk, g1):
    arrays = gmr(walk, root_pos=100 * walk[:, :3], dof_pos=np.degrees(walk[:, 7:]))
    qpos, warnings = read(arrays, g1)
    assert walk == qpos and "read as degrees" in warnings and "read as centimetres" in warnings


@pytest.mark.parametrize("protocol", range(6))
def test_every_pickle_protocol(walk, g1, protocol):
    content = pickle.dumps({"take": gmr(walk, fps=np.float32(30))}, protocol)
    assert read(content, g1) == (walk, "") == read(zlib.compress(content), g1)


def test_a_file_that_is_no_clip_says_what_it_has(walk, g1):
    with pytest.raises(InputError, match="only poses, betas"):
        read({"poses": walk, "betas": walk[0]}, g1, ".npz")
    with pytest.raises(InputError, match="holds 2 clips"):
        read({"a": gmr(walk), "b": gmr(walk)}, g1)


def test_bones_seeds_csv(walk, g1):
    angles = Rotation.from_quat(walk[:, 3:7], scalar_first=True).as_euler("xyz", degrees=True)
    root = ["Frame", *(f"root_{kind}{axis}" for kind in ("translate", "rotate") for axis in "XYZ")]
    named = [f"{g1.joint_names[joint]}_dof" for joint in ISAAC]
    for labels, columns in ((named, ISAAC), ([f"j{i}_dof" for i in range(29)], slice(None))):
        rows = np.c_[range(60), 100 * walk[:, :3], angles, np.degrees(walk[:, 7:][:, columns])]
        np.savetxt(text := io.BytesIO(), rows, "%.6f", ",", header=",".join(root + labels))
        assert read(text.getvalue(), g1, ".csv", "wxyz") == (walk, "")
    lines = text.getvalue().splitlines()
    with pytest.raises(InputError, match="frame column jumps from 8 to 10"):
        read(b"\n".join(lines[:10] + lines[11:]), g1, ".csv")


@pytest.mark.parametrize("mark", ["#N/A", "#DIV/0!", "#NV", "#####", "NA", "nan", "inf", "-", "x"])
@pytest.mark.parametrize("row", [0, 2, 3])
def test_a_missing_number_is_refused_by_row_and_column(g1, mark, row):
    for columns in ([0], [5], range(36)):
        table = [line.split(",") for line in csv_text().splitlines()]
        for column in columns:
            table[row][column] = mark
        with pytest.raises(InputError, match=f"row {row + 1}, column {columns[0] + 1}: '{mark}'"):
            read("\n".join(map(",".join, table)).encode(), g1, ".csv", "wxyz")


def test_a_header_may_put_the_columns_anywhere_and_add_remarks(walk, g1):
    header = np.array(["x", "y", "z", "qw", "qx", "qy", "qz", *g1.joint_names, "time"])
    table = np.c_[walk, np.arange(60) / 30]
    for columns, remarks in ((slice(None, None, -1), ""), ([36, *range(36)], ",checked")):
        lines = [",".join(map(str, row[columns])) + remarks for row in (header, *table)]
        assert read("\n".join(lines).encode(), g1, ".csv") == (walk, "")


@pytest.mark.parametrize("layout", ["row", "comment", "brackets"])
def test_stated_units_are_applied(walk, g1, layout):
    header = ["time", "x", "y", "z", "qw", "qx", "qy", "qz", *g1.joint_names]
    units = ["ms", *["cm"] * 3, "-", "", "1", "-", *["deg"] * 29]
    small = np.c_[walk[:, :7], 0.05 * walk[:, 7:]]  # Only the unit shows that they are degrees.
    table = np.c_[np.arange(60) * 20, 100 * small[:, :3], small[:, 3:7], np.degrees(small[:, 7:])]
    above = {
        "row": [header, units],
        "comment": [header, ["# ms", *units[1:]]],
        "brackets": [[f"{label} [{unit}]" for label, unit in zip(header, units, strict=True)]],
    }
    Path("clip.csv").write_text("\n".join(",".join(map(str, r)) for r in (*above[layout], *table)))
    motion = read_motion(Path("clip.csv"), g1, MotionOptions())
    assert motion.fps == 50 and motion.qpos == pytest.approx(small, abs=1e-6)


def test_comments_are_still_passed_over(g1):
    text = "# A walk, at 30 Hz\n####\n" + csv_text().replace("\n", "\n#note\n", 1)
    assert read(text.encode(), g1, ".csv", "wxyz")[0] == FRAMES


@pytest.mark.parametrize("fps", [float("nan"), float("inf"), 0, -30])
def test_an_impossible_rate_gets_a_sentence(fps):
    with pytest.raises(InputError, match="--motion-fps should be from 1 to 1000"):
        MotionOptions(fps)


@pytest.mark.parametrize("robot_name", ["g1", "g1_23dof"])
def test_both_kinds_of_23_joint_clip(mirror, robot_name):
    robot = load_robot(find_robot(robot_name))
    elbow = 7 + robot.joint_names.index("left_elbow_joint")
    unitree, asap = (next(mirror.rglob(name)) for name in ("dance1_subject2.npz", "Side_kick.pkl"))
    qpos = read_motion(unitree, robot, MotionOptions()).qpos
    assert qpos[:, elbow].tolist() == np.load(unitree)["joint_pos"][:, 16].tolist()
    qpos = read_motion(asap, robot, MotionOptions()).qpos
    assert len(qpos) == 179 and qpos[0, [2, elbow]] == pytest.approx([0.8, 0.857], abs=1e-3)


def test_a_warning_about_many_clips_is_given_once(walk, g1):
    for index in range(5):
        content = pickle.dumps(gmr(walk, dof_pos=np.degrees(walk[:, 7:])))
        Path(f"take{index}.pkl").write_bytes(content)
    (warning,) = check_clips(folder_clips(Path(), "mine", MotionOptions()), g1)
    assert warning.startswith("mine/take0, mine/take1, mine/take2 and 2 more: its joint angles")
