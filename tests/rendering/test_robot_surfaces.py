"""The colours, textures and shapes with which robots are drawn."""

import shutil
from pathlib import Path

import mujoco
import numpy as np
import pytest
import trimesh
from PIL import Image

from surefoot.rendering.robot_surfaces import RobotSurfaces
from surefoot.rendering.visual_model import Detail, VisualModel
from surefoot.sim.robots import find_robot, load_robot

pytestmark = pytest.mark.slow


@pytest.fixture
def anymal(samples):
    """The path of a copy of its URDF."""
    shutil.copytree(samples / "leggedrobotics/legged_gym/resources/robots/anymal_c", "anymal")
    return Path("anymal/urdf/anymal_c.urdf")


def edit(path, old, new):
    assert old in (text := path.read_text())
    path.write_text(text.replace(old, new))


def surfaces_by_body(urdf):
    found = RobotSurfaces(robot := load_robot(find_robot(str(urdf))))
    return {robot.body_names[surface.body]: surface for surface in found.surfaces}, found, robot


def test_the_anymal_is_textured_and_its_parts_lie_where_mujoco_puts_them(samples):
    found = RobotSurfaces(robot := load_robot(find_robot("anymal_c")))
    shell = next(one for one in found.surfaces if robot.body_names[one.body] == "top_shell")
    image = found.textures[shell.texture]
    columns, rows = (shell.uv.mean(axis=1) % 1 * image.shape[1::-1]).astype(int).T
    red, green, _ = np.median(image[rows, columns], axis=0)
    assert red > 2 * green and not found.warnings

    data = mujoco.MjData(model := robot.visual_spec().compile())
    mujoco.mj_kinematics(model, data)
    for geom in np.flatnonzero(model.geom_dataid >= 0):
        mesh, body = model.mesh(model.geom_dataid[geom]), data.body(model.geom_bodyid[geom])
        theirs = model.mesh_vert[mesh.vertadr[0] :][: mesh.vertnum[0]]
        theirs = theirs @ data.geom_xmat[geom].reshape(3, 3).T + data.geom_xpos[geom]
        ours = np.concatenate([one.points_m for one in found.surfaces if one.body == body.id])
        ours = ours @ body.xmat.reshape(3, 3).T + body.xpos
        assert np.linalg.norm(ours - theirs[0], axis=1).min() < 1e-4


def test_a_missing_or_damaged_texture_gives_a_warning_and_the_urdfs_colour(anymal):
    robot = load_robot(find_robot(str(anymal)))
    whole = VisualModel(robot).cache_path(Detail.FULL)
    Path("anymal/meshes/top_shell.jpg").unlink()
    foot = Path("anymal/meshes/foot.jpg")
    foot.write_bytes(foot.read_bytes()[:3000])
    assert VisualModel(robot).cache_path(Detail.FULL) != whole

    blue = '<material name="blue"><color rgba="0 0 1 1"/></material>'
    mesh = 'meshes/top_shell.dae" scale="1.0 1.0 1.0"/>'
    text = anymal.read_text()
    end = text.index("</geometry>", text.index(mesh[:20])) + len("</geometry>")
    anymal.write_text(text[:end] + blue + text[end:])
    bodies, found, _ = surfaces_by_body(anymal)
    assert "foot.jpg" in found.warnings[0] and "top_shell.jpg" in found.warnings[0]
    assert bodies["top_shell"].rgb == (0, 0, 1) and bodies["LF_FOOT"].texture < 0
    assert bodies["battery"].texture >= 0


def test_a_urdf_may_give_a_texture_to_an_obj(anymal):
    box = trimesh.creation.box((0.1, 0.1, 0.1))
    corners = "".join(f"v {x} {y} {z}\nvt 0.5 0.5\n" for x, y, z in box.vertices)
    faces = "".join(f"f {a}/{a} {b}/{b} {c}/{c}\n" for a, b, c in box.faces + 1)
    Path("anymal/meshes/box.obj").write_text(corners + faces)
    Image.new("RGB", (8, 8), (0, 200, 0)).save("anymal/meshes/green.png")
    visual = (
        '<visual><geometry><mesh filename="../meshes/box.obj"/></geometry>'
        '<material name="lawn"><texture filename="../meshes/green.png"/></material></visual>'
    )
    edit(anymal, '<link name="imu_link">', f'<link name="imu_link">{visual}')
    _, found, _ = surfaces_by_body(anymal)
    (box,) = (
        one
        for one in found.surfaces
        if len(one.points_m) == 8 and np.allclose(abs(one.points_m), 0.05)
    )
    assert tuple(found.textures[box.texture][0, 0]) == (0, 200, 0)


def test_colladas_up_axis_is_obeyed_only_where_the_masses_say_so(anymal):
    before = surfaces_by_body(anymal)[0]["LF_FOOT"].points_m
    edit(foot := Path("anymal/meshes/foot.dae"), "Z_UP", "Y_UP")  # A label that ROS ignores.
    assert surfaces_by_body(anymal)[0]["LF_FOOT"].points_m == pytest.approx(before)

    turn = "<matrix>1 0 0 0 0 0 1 0 0 -1 0 0 0 0 0 1</matrix>"
    text = foot.read_text().replace("<node ", f'<node id="turned">{turn}<node ', 1)
    foot.write_text(text.replace("</visual_scene>", "</node></visual_scene>"))
    after = surfaces_by_body(anymal)[0]["LF_FOOT"].points_m
    assert np.sort(after, axis=0) == pytest.approx(np.sort(before, axis=0), abs=1e-5)
