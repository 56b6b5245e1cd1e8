"""Model files as exporters and editors save them, and models that lack their meshes."""

from pathlib import Path

import numpy as np
import pytest
import robot_samples as samples
from robot_samples import biped_mjcf, dog_urdf

from surefoot.files.errors import InputError
from surefoot.files.user_files import PORTABLE
from surefoot.sim.robots import Robot, RobotSource, compile_spec, find_robot, require_meshes


def written(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


@pytest.mark.parametrize(
    ("name", "left_out"),
    [
        ("two_materials", None),
        ("gbk", None),
        ("zero_size", "one of size 0 in body"),
        ("flat_mesh", "the flat mesh decal.obj"),
    ],
)
def test_a_urdf_is_not_refused_over_what_does_not_move_it(mirror, name, left_out):
    source = find_robot(mirror.parent / f"cases/urdf-needless-refusals/{name}.urdf")
    robot = Robot(source)
    assert (robot.mass_kg, robot.file.start_height_m) == pytest.approx((10, 0.605))
    expected = [f"shapes that have no volume are left out: {left_out}"] if left_out else []
    assert source.warnings == expected
    assert compile_spec(robot.visual_spec()).ngeom == 3
    require_meshes(source)


def test_every_object_of_an_obj_is_drawn(mirror):
    robot = Robot(find_robot(mirror.parent / "cases/obj-only-first-part-drawn/biped.urdf"))
    assert compile_spec(robot.visual_spec()).nmeshface == 8


@pytest.mark.parametrize(
    ("declared", "encoding"),
    [
        ("GBK", "gbk"),
        ("UTF-16", "utf-16"),
        ("utf-8", "utf-16"),  # As Notepad saves it again.
        ("utf-16", "utf-8"),  # As .NET writes it.
        (None, "utf-16"),
        (None, "utf-8-sig"),
    ],
)
@pytest.mark.parametrize("kind", ["urdf", "xml"])
def test_names_survive_any_encoding_and_so_does_a_stores_copy(kind, declared, encoding):
    start = f'<?xml version="1.0" encoding="{declared}"?>\n' if declared else ""
    start += "<!-- -- from /home/secret/robot -- -->\n"
    text = dog_urdf().partition("\n")[2] if kind == "urdf" else biped_mjcf()
    text = text.replace("lf_paw", "左脚").replace("a_end", "左脚")
    path = written(f"model/robot.{kind}", (start + text).encode(encoding))
    source = find_robot(path)
    assert source.file.landmarks.feet[0] == "左脚"

    stored = source.model_dump_json(context=PORTABLE)
    source.user_files.keep_in(Path("store"))
    path.unlink()
    assert "左脚" in Robot(RobotSource.model_validate_json(stored), Path("store")).body_names
    (copy,) = Path("store").rglob(path.name)
    assert "secret" not in copy.read_text(encoding="utf-8")


@pytest.mark.parametrize("scene", ["scene.xml", "scene.mjcf"])
def test_attributes_that_mujoco_has_dropped_are_passed_over_if_they_moved_nothing(scene):
    old = '<option apirate="50" impratio="7"><flag sensornoise="enable" frictionloss="disable"/>'
    written("model/parts/options.xml", f"<mujoco>{old}</option></mujoco>".encode("utf-16"))
    written("model/other/options.xml", '<mujoco><option density="2"/></mujoco>')
    includes = '<include file="./parts/options.xml"/><include file="../model/other/options.xml"/>'
    options = Robot(find_robot(written(f"model/{scene}", biped_mjcf(rest=includes)))).model.opt
    assert (options.impratio, options.density) == (7, 2) and options.disableflags
    with pytest.raises(InputError, match="collision"):
        find_robot(written("old.xml", biped_mjcf(rest='<option collision="predefined"/>')))


def test_a_mimic_joint_follows_its_leader_without_a_motor():
    mimic = '<mimic joint="lf_shin_joint" multiplier="-0.5" offset="0.3"/></joint>'
    rod = samples.joint("lf_thigh", "rod", "0 0 0", (-3, 3)).replace("</joint>", mimic)
    dog = Robot(find_robot(written("dog.urdf", dog_urdf(extra=samples.link("rod", 0.03) + rod))))
    follower, leader = map(dog.joint_names.index, ("rod_joint", "lf_shin_joint"))
    assert dog.stance[follower] == pytest.approx(0.3 - 0.5 * dog.stance[leader])
    assert np.flatnonzero(dog.passive).tolist() == [follower]


@pytest.mark.parametrize(
    ("geom", "in_scene", "is_needed"),
    [
        ("", False, True),
        ('contype="0" conaffinity="0"', False, True),  # It has mass.
        ('contype="0" conaffinity="0" mass="0"', False, False),
        ("", True, False),
    ],
)
def test_only_meshes_that_move_the_robot_are_required(geom, in_scene, is_needed):
    shape, asset = f'<geom type="mesh" mesh="a" {geom}/>', '<asset><mesh file="a.stl"/></asset>'
    where = {"world": shape} if in_scene else {"root": f"<freejoint/>{shape}"}
    source = find_robot(written("biped.xml", biped_mjcf(rest=asset, **where)))
    assert source.missing_solid_meshes == (["a.stl"] if is_needed else [])


@pytest.mark.slow
def test_a_robot_without_its_collision_meshes_is_shown_and_never_scored(mirror, cli, refused):
    folder = mirror / "google-deepmind/mujoco_menagerie/unitree_go2"
    text = (folder / "go2.xml").read_text().replace("<freejoint", '<geom mesh="base_0"/><freejoint')
    robot = ["--robot", written("go2.xml", text)]
    walker = mirror / "PMY9527/unitree_rl_lab/deploy/robots/go2/config/policy/velocity/v0"
    assert "looked at but not scored" in "".join(cli("robots", "show", "go2.xml")[-2:])
    for command in (
        ["bench", "tour", walker],
        ["bench", "scenarios", walker],
        ["pick", walker, "go2_rl_lab"],
        ["policies", "check", walker],
        ["limits", walker],
        ["preflight", walker],
        ["suites", "calibrate", "scenarios", walker],
    ):
        said = " ".join(refused(*command, *robot).split())
        assert "cannot be scored" in said and "(base_0.obj); put them" in said, command
