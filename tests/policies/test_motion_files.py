import os
import pickle
from pathlib import Path

import pytest
import yaml
from motion_samples import FRAMES, HINTS, csv_text
from networks import linear_network

from surefoot.bench.suites.tracking.clips import own_clip
from surefoot.files.errors import InputError
from surefoot.policies.catalogue import from_catalogue
from surefoot.policies.lookup import PolicyFinder
from surefoot.policies.motions import MotionOptions, read_motion
from surefoot.policies.policy import LoadedPolicy
from surefoot.sim.motion import Reference


def test_a_csv_reads_the_same_however_it_was_saved(g1):
    header = [
        f"root_{part}" for part in ("tx", "ty", "tz", "qw", "qx", "qy", "qz")
    ] + g1.joint_names
    for text in (
        csv_text(),
        "\ufeff" + csv_text(end="\r\n") + "\r\n,,\r\n",
        csv_text(";").replace(".", ","),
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
        ("getup_01.npz", 231, (0.06, 0.79)),
    ],
)
def test_the_files_that_people_have(mirror, g1, pattern, length, heights):
    reference = Reference(read_motion(next(mirror.rglob(pattern)), g1, MotionOptions()), g1)
    assert reference.length == length
    assert (reference.qpos[:, 2].min(), reference.qpos[:, 2].max()) == pytest.approx(
        heights, abs=0.01
    )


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
