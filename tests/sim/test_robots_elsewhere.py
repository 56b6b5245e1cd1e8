"""What is stored of a user's files names none of their folders, and works without them."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml
from networks import linear_network
from PIL import Image
from robot_samples import binary_stl, biped_mjcf, dog_urdf

from surefoot.files import assets
from surefoot.files.user_files import PORTABLE, UserFiles
from surefoot.policies.lookup import PolicyFinder
from surefoot.sim.robots import (
    Robot,
    RobotSource,
    built_in_robot,
    compile_spec,
    find_robot,
    write_robot,
)

MODEL, FAR = Path("secret/model"), Path("home/secret name/parts")


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def urdf(far):
    write(FAR / "solid/part.stl", binary_stl(0.03))
    write(FAR / "drawn/part.stl", binary_stl(0.2))
    text = dog_urdf(
        f'<mesh filename="{far}/solid/part.stl"/>',
        f"<mesh filename='{far}/drawn/part.stl'/></geometry></visual><visual><geometry>"
        '<mesh filename="C:\\Users\\secret\\gone.stl"/>',
        f"<!-- Made by xacro from {far}/dog.xacro --><gazebo><config>{far}/a</config></gazebo>",
    )
    return write(MODEL / "dog.urdf", text)


def mjcf(far):
    write(FAR / "pelvis.stl", binary_stl(0.1))
    Image.new("RGB", (4, 4)).save(FAR / "skin.png")
    skin = '<texture name="t" type="2d" file="skin.png"/><material name="m" texture="t"/>'
    write(FAR / "a.xml", f'<mujoco><asset><mesh file="pelvis.stl"/>{skin}</asset></mujoco>')
    text = biped_mjcf(rest=f'<compiler assetdir="{far}"/><include file="{far}/a.xml"/>')
    text = text.replace('<geom size=".1"/>', '<geom type="mesh" mesh="pelvis" material="m"/>')
    return write(MODEL / "biped.xml", text)


def replaced_mesh(far):
    write(FAR / "wide.stl", binary_stl(0.05))
    write(MODEL / "foot.stl", binary_stl(0.1))
    text = biped_mjcf(rest='<asset><mesh file="foot.stl"/></asset>')
    write(MODEL / "biped.xml", text.replace('<geom size=".1"/>', '<geom type="mesh" mesh="foot"/>'))
    keys = {"mjcf": "biped.xml", "mesh_edits": {"foot": {"replace_with": f"{far}/wide.stl"}}}
    return write(MODEL / "robot.yaml", yaml.safe_dump(keys))


def arm(far):
    file = built_in_robot("ur5e").file
    folder = assets.fetch(file.downloads)
    shutil.copytree(folder / "robots/ur5e", MODEL, ignore=shutil.ignore_patterns("obj_meshes"))
    shutil.copytree(folder / "grippers", FAR)
    keys = file.model_dump(mode="json", exclude={"downloads"}) | {"mjcf": "robot.xml"}
    write(FAR / "cube.stl", binary_stl(0.02))
    keys["mesh_edits"] = {"wrist3": {"replace_with": f"{far}/cube.stl"}}
    keys["arm"]["gripper_mjcf"] = f"{far}/panda_gripper.xml"
    return write(MODEL / "robot.yaml", yaml.safe_dump(keys, sort_keys=False))


def assert_no_secret_in(folder):
    for path in Path(folder).rglob("*"):
        assert "secret" not in str(path)
        assert path.is_dir() or b"secret" not in path.read_bytes(), path


@pytest.mark.parametrize("make", [urdf, mjcf, replaced_mesh, arm])
@pytest.mark.parametrize("absolute", [True, False], ids=["absolute", "relative"])
def test_a_model_whose_parts_lie_in_another_tree(make, absolute):
    source = find_robot(make(FAR.absolute() if absolute else os.path.relpath(FAR, MODEL)))
    before = Robot(source)
    looks = compile_spec(before.visual_spec())
    assert find_robot(write_robot(source, Path("imported"))).digest == source.digest

    stored = write(Path("store/robot.json"), source.model_dump_json(context=PORTABLE))
    source.user_files.keep_in(Path("store"))
    assert_no_secret_in("store")
    shutil.rmtree("secret")
    shutil.rmtree("home")
    after = Robot(RobotSource.model_validate_json(stored.read_bytes()), Path("store"))
    assert after.source.digest == source.digest and after.model.nmesh > 0
    assert np.array_equal(after.model.mesh_vert, before.model.mesh_vert)
    again = compile_spec(after.visual_spec())
    assert (again.ntex, again.nmeshvert) == (looks.ntex, looks.nmeshvert)
    after.source.user_files.keep_in(Path("store"))
    assert set(source.user_files.contents(Path("store"))) == set(
        map(source.user_files.kept_name, source.user_files.hashes)
    )


def test_a_replaced_mesh_is_the_one_that_is_simulated():
    robot = Robot(find_robot(replaced_mesh(FAR.absolute())))
    assert robot.model.body("pelvis").mass[0] == pytest.approx(1)


def test_files_keep_their_layout_only_within_their_folder():
    paths = [write(path, path.name) for path in (MODEL / "a/x", MODEL / "b/y", FAR / "z")]
    files = UserFiles.of(paths, MODEL)
    assert list(files.hashes) == ["a/x", "b/y", "elsewhere-1/z"]
    assert (files.locate(None) / "elsewhere-1/z").read_text() == "z"
    assert files.locate(None, "a/x") == MODEL.absolute()
    assert files.lies_in(Path()) and not files.lies_in(MODEL)


def policy_in_two_trees():
    for folder in (MODEL, FAR):
        folder.mkdir(parents=True, exist_ok=True)
        linear_network(folder / "stand.onnx", {"obs": 11}, 8)
    keys = {
        "robot": "dog",
        "network": "stand.onnx",
        "standing_network": str(FAR.absolute() / "stand.onnx"),
        "standing": {},
        "default_pose": {"*_thigh_joint": 0.7, "*_shin_joint": -1.4},
        "kp": 1,
        "kd": 0.1,
        "action": {"scale": 0.1},
        "observation": ["gravity", "joint_pos_rel"],
    }
    return write(MODEL / "dog.yaml", yaml.safe_dump(keys))


def test_a_policys_files_in_another_tree_lose_their_folders():
    (source,) = PolicyFinder().find(str(policy_in_two_trees()))
    assert "secret" not in source.model_dump_json(context=PORTABLE, exclude={"label"})
    assert (source.folder() / source.file.standing_network).is_file()


@pytest.mark.slow
def test_such_a_result_folder_replays_and_films_on_another_machine(cli, monkeypatch, tmp_path):
    robot, policy = urdf(FAR.absolute()), policy_in_two_trees()
    cli("bench", "tour", policy, "--robot", robot, "--seeds=0", "--videos=none", "--out=out")
    assert_no_secret_in("out")
    shutil.rmtree("secret")
    shutil.rmtree("home")
    monkeypatch.setenv("SUREFOOT_CACHE", str(tmp_path / "another cache"))
    (recording,) = Path("out/recordings").iterdir()
    cli("replay", recording, "--verify")
    cli("video", "out", "-o", "dog.mp4", "--to=0.2", "--size=320x240")
    assert Path("dog.mp4").stat().st_size > 1000
