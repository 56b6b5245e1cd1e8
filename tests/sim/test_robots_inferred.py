"""Robots that come as a bare MJCF or URDF."""

import json
from pathlib import Path

import numpy as np
import pytest
import robot_samples as samples
from numpy.testing import assert_allclose
from robot_samples import PAWS, biped_mjcf, dog_urdf

from surefoot.files.errors import InputError
from surefoot.policies.pairing import with_defaults_of
from surefoot.policies.source import PolicySource
from surefoot.sim.model import Physics
from surefoot.sim.robots import Robot, compile_spec, find_robot, load_robot, robot_names
from surefoot.sim.terrain import Floor
from surefoot.sim.world import World

MENAGERIE = "google-deepmind/mujoco_menagerie"
RL_GYM = "unitreerobotics/unitree_rl_gym/resources/robots"

BALL_MOTOR = '<actuator><motor joint="a_knee" gear="0 1 0"/></actuator>'


def written(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def loaded(name, content):
    return Robot(find_robot(written(name, content)))


def feet_of(robot):
    return [robot.body_names[foot] for foot in robot.feet]


@pytest.mark.slow
def test_a_bare_urdf_gets_all_that_it_needs_to_stand():
    dog = loaded("dog.urdf", dog_urdf())
    assert (feet_of(dog), dog.landmarks["chest"], dog.is_humanoid) == (PAWS, "trunk", False)
    assert [dog.body_names[body] for body in dog.trunk] == ["base", "trunk", "imu_link"]
    assert dog.file.landmarks.imu_position_m == (0.1, 0, 0)
    assert_allclose([dog.mass_kg, dog.leg_length_m], [10.4, 0.42], atol=0.006)
    assert_allclose(
        [dog.torque_limit, dog.speed_limit, dog.armature], [[20] * 8, [15] * 8, [0.01] * 8]
    )
    thigh, knee = dog.stance[:2]
    assert knee == pytest.approx(-2 * thigh, abs=0.03)  # The paw is under the hip.
    assert dog.file.start_height_m == pytest.approx(0.4 * np.cos(thigh) + 0.025, abs=0.003)
    world = World(dog, Physics(), Floor())
    world.advance(1000)
    assert not world.is_down and world.qpos[2] > 0.8 * dog.file.start_height_m
    assert dog.frame_id("lf_paw") == dog.body_id("lf_paw")


def test_a_urdfs_legs_collide_only_with_each_other():
    model = loaded("dog.urdf", dog_urdf()).model

    def collide(one, other):
        one, other = (model.geom(model.body(name).geomadr[0]) for name in (one, other))
        return bool(one.contype & other.conaffinity or other.contype & one.conaffinity)

    assert collide("lf_paw", "rf_paw")
    assert not collide("lf_paw", "trunk") and not collide("lf_paw", "lf_thigh")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("paw.stl", samples.binary_stl(0.03)),
        ("paw.STL", samples.ascii_stl(0.03)),
        ("paw.dae", samples.collada_in_millimetres(0.03)),
    ],
    ids=["stl", "ascii", "dae"],
)
@pytest.mark.parametrize("package", ["dog_description", "renamed-main"])
def test_meshes_are_found_in_a_package_and_read_in_any_usual_format(name, content, package):
    written(f"{package}/meshes/collision/{name}", content)
    written(f"{package}/meshes/visual/{name}", samples.binary_stl(0.2))
    paw, visual = (
        f'<mesh filename="package://dog_description/meshes/{kind}/{name}"/>'
        for kind in ("collision", "visual")
    )
    written(f"{package}/urdf/dog.urdf", dog_urdf(paw, visual))
    source = find_robot(package)
    dog = Robot(source)
    assert not source.warnings and dog.soles[0].width_m == pytest.approx(0.06)
    assert compile_spec(dog.visual_spec()).ngeom >= 9


@pytest.mark.parametrize(("middle_mm", "is_obeyed"), [("0 -50 0", True), ("0 0 -50", False)])
def test_a_y_up_collision_mesh_lies_where_its_link_has_its_mass(middle_mm, is_obeyed):
    mesh = samples.collada_in_millimetres(0.03).decode().replace("Z_UP", "Y_UP")
    written("paw.dae", mesh.replace('id="n">', f'id="n"><translate>{middle_mm}</translate>'))
    urdf = dog_urdf('<mesh filename="paw.dae"/>')
    dog = loaded(
        "dog.urdf",
        urdf.replace('<mass value="0.1"/>', '<origin xyz="0 0 -.05"/><mass value=".1"/>'),
    )
    paw = dog.model.body("lf_paw").geomadr[0]
    assert dog.model.geom_pos[paw] == pytest.approx((0, 0, -0.05), abs=1e-6)
    assert dog.file.obeys_up_axis == is_obeyed == any("y is up" in text for text in dog.changes)


def test_a_motor_that_acts_one_way_is_refused():
    motors = '<actuator><motor joint="a_knee" ctrlrange="0 20"/></actuator>'
    with pytest.raises(InputError, match="a_knee acts in one direction only"):
        loaded("biped.xml", samples.biped_mjcf(rest=motors))


def test_meshes_that_are_only_drawn_are_not_read_for_a_run():
    written("trunk.stl", b"broken")
    dog = loaded("dog.urdf", dog_urdf(trunk_visual='<mesh filename="trunk.stl"/>'))
    assert (dog.model.nmesh, dog.model.ngeom) == (0, 9)


@pytest.mark.parametrize("content", [None, b"version https://git-lfs.github.com/spec/v1\n"])
def test_a_missing_visual_mesh_costs_a_warning(content):
    if content:
        written("trunk.stl", content)
    dog = loaded("dog.urdf", dog_urdf(trunk_visual='<mesh filename="trunk.stl"/>'))
    assert "visual meshes were not found (trunk.stl)" in dog.source.account()[-1]
    drawn = compile_spec(dog.visual_spec())
    assert drawn.geom_size[drawn.body("trunk").geomadr[0]].tolist() == [0.2, 0.075, 0.05]


def test_a_link_that_states_no_mass_does_not_weigh_as_water():
    shell = samples.link("shell", collision='<box size=".5 .2 .1"/>')
    dog = loaded("dog.urdf", dog_urdf(extra=shell + samples.joint("trunk", "shell", "0 0 .1")))
    assert dog.mass_kg == pytest.approx(10.4, abs=1e-3)
    assert "10.0 kg" in dog.source.inferred["mass_from_shapes"].text


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + dog_urdf().replace("\n", "\r\n"),
        dog_urdf(extra="<!-- ---- legs ---- <xacro:leg/> -->"),
        dog_urdf(extra='<mujoco><compiler discardvisual="true" fusestatic="true"/></mujoco>'),
        dog_urdf(extra=samples.link("world") + samples.joint("world", "base", "0 0 1")),
        dog_urdf(
            extra=samples.link("origin")
            + samples.joint("origin", "base", "0 0 0").replace("fixed", "floating")
        ),
    ],
    ids=["windows", "comment", "compiler", "bolted to the world", "floating from a link"],
)
def test_urdfs_as_people_save_them_give_the_same_robot(text):
    dog, plain = loaded("My Dog (1).URDF", text), loaded("plain.urdf", dog_urdf())
    assert (feet_of(dog), dog.file.start_height_m) == (PAWS, plain.file.start_height_m)
    assert dog.joint_names == plain.joint_names


def test_a_scene_gives_its_robot_and_leaves_its_other_bodies_out():
    written(
        "parts/biped.xml",
        biped_mjcf(rest='<contact><pair geom1="a_sole" geom2="floor"/></contact>'),
    )
    scene = """<mujoco><include file="parts/biped.xml"/>
      <asset><texture name="sky" type="2d" file="gone.png"/>
        <material name="m" texture="sky"/></asset>
      <worldbody><geom name="floor" type="plane" size="1 1 1" material="m"/>
        <body name="ball"><freejoint/><geom size=".1"/></body>
        <camera mode="targetbody" target="ball"/></worldbody></mujoco>"""
    biped = loaded("scene.xml", scene)
    assert (biped.name, feet_of(biped), biped.is_humanoid) == ("biped", ["a_end", "b_end"], True)
    assert biped.file.start_height_m == 0.755 and biped.leg_length_m == pytest.approx(0.65)
    assert_allclose(biped.soles[0], (-0.06, 0.14, 0.08))
    assert "ball" in biped.source.warnings[0] and "ball" not in biped.body_names
    assert feet_of(Robot(find_robot("parts"))) == ["a_end", "b_end"]


@pytest.mark.parametrize("name", ["my & robot.mjcf", "BIPED.XML"])
def test_an_mjcf_may_have_another_suffix(name):
    written("model/meshes/pelvis.stl", samples.binary_stl(0.1))
    written("model/assets.xml", '<mujoco><asset><mesh file="pelvis.stl"/></asset></mujoco>')
    mjcf = biped_mjcf(rest='<compiler meshdir="meshes"/><include file="assets.xml"/>')
    mjcf = mjcf.replace('<geom size=".1"/>', '<geom type="mesh" mesh="pelvis"/>')
    biped = loaded(f"model/{name}", mjcf)
    assert biped.model.body("pelvis").mass[0] == pytest.approx(8) and not biped.source.warnings


def test_an_attached_model_is_kept_with_its_scene():
    written("parts/biped.xml", biped_mjcf())
    scene = """<mujoco><asset><model name="b" file="parts/biped.xml"/></asset>
      <worldbody><attach model="b" body="pelvis" prefix="r/"/></worldbody></mujoco>"""
    biped = loaded("scene.xml", scene)
    assert (
        feet_of(biped) == ["r/a_end", "r/b_end"]
        and "parts/biped.xml" in biped.source.user_files.hashes
    )


def test_a_models_keyframe_and_servos_are_used_and_its_linkage_stays_closed():
    servos = "".join(
        f'<position joint="{side}_{part}" kp="80" kv="3" forcerange="-50 50"/>'
        for side in "ab"
        for part in ("hip", "knee")
    )
    rest = f"""<actuator>{servos}</actuator>
      <equality><connect body1="a_end" body2="a_thigh" anchor="-.05 0 0"/></equality>
      <keyframe><key name="home" qpos="0 0 1 1 0 0 0 -.1 .2 -.1 -.1 .2 -.1"/></keyframe>"""
    biped = loaded("biped.xml", biped_mjcf(rest=rest))
    assert_allclose(biped.stance, [-0.1, 0.2, -0.1] * 2)
    assert_allclose([biped.kp, biped.kd], [[80, 80, 0] * 2, [3, 3, 0] * 2])
    assert (
        "a_ankle, b_ankle, which no actuator drives" in biped.source.inferred["passive_joints"].text
    )
    assert biped.model.neq == 1


def test_a_biped_whose_knees_cannot_straighten_stands_on_flat_feet():
    biped = loaded("biped.xml", biped_mjcf().replace('type="hinge"', 'range="0.4 2"'))
    hip, knee, ankle = biped.stance[:3]
    assert knee > 0.4 and hip == pytest.approx(-knee / 2, abs=0.02) == ankle


def test_a_model_drawn_with_y_up_is_stood_upright():
    turned = samples.link("y_up") + samples.joint("y_up", "base", '0 0 0" rpy="-1.570796 0 0')
    dog = loaded("dog.urdf", dog_urdf(extra=turned).replace("_paw", "_foot"))
    assert dog.file.start_height_m == loaded("plain.urdf", dog_urdf()).file.start_height_m
    assert "turned upright" in dog.source.inferred["upright_quat"].text


def test_a_yaml_overrides_only_what_it_states():
    written("dog.urdf", dog_urdf())
    dog = loaded("robot.yaml", "urdf: dog.urdf\nkd: 2\narmature: {'*_shin_joint': 0.03}")
    assert_allclose([dog.kd, dog.armature], [[2] * 8, [0.01, 0.03] * 4])
    assert "kd" not in dog.source.inferred and feet_of(dog) == PAWS


@pytest.mark.parametrize("joint", ["fixed", "floating"])
def test_a_complete_yaml_may_name_a_urdf_and_its_fixed_links(joint):
    hung = samples.link("world") + samples.joint("world", "base", "0 0 1").replace("fixed", joint)
    written("dog.urdf", dog_urdf(extra=hung))
    keys = "name: dog\nmjcf: dog.urdf\nstart_height_m: 0.3\nkp: 20\nkd: 1\n"
    assert feet_of(loaded("robot.yaml", keys + "landmarks: {feet: ['*_paw']}")) == PAWS


def test_a_policys_config_replaces_guesses_and_nothing_else():
    written("dog.urdf", dog_urdf())
    source = find_robot(written("robot.yaml", "urdf: dog.urdf\nkd: 2"))
    keys = {"robot": source.family, "default_pose": [1, -2] * 4, "action": {"scale": 1}}
    keys |= {"name": "any", "adapter": "any", "kp": 1, "kd": 1, "torque_limit": 1}
    dog = load_robot(with_defaults_of(PolicySource(label="any", file=keys), source))
    assert_allclose([dog.stance[0], dog.kp[0], dog.kd[0], dog.torque_limit[0]], [1, 1, 2, 20])
    assert dog.file.start_height_m == pytest.approx(0.4 * np.cos(1) + 0.025, abs=1e-3)
    assert dog.source.inferred["stance"].text == "from the policy's config"


@pytest.mark.parametrize(
    ("path", "family", "feet", "mass_kg"),
    [
        (f"{MENAGERIE}/unitree_go2", "go2", "FL_calf FR_calf RL_calf RR_calf", 15.21),
        (f"{RL_GYM}/go2", "go2", "FL_foot FR_foot RL_foot RR_foot", 15.21),
        (
            "carolineys/unitree_rl_code/resources/robots/a1",
            "a1",
            "FR_foot FL_foot RR_foot RL_foot",
            12.45,
        ),
        (f"{MENAGERIE}/unitree_h1/h1.xml", "h1", "left_ankle_link right_ankle_link", 51.44),
        (f"{RL_GYM}/h1_2", "h1_2", "left_ankle_roll_link right_ankle_roll_link", 67.37),
    ],
)
def test_real_models_are_recognised_by_their_legs(mirror, path, family, feet, mass_kg):
    source = find_robot(mirror / path)
    robot = load_robot(source)
    assert (source.family, feet_of(robot)) == (family, feet.split())
    assert robot.mass_kg == pytest.approx(mass_kg, abs=0.01)
    assert np.isfinite(robot.speed_limit).all() and robot.name not in robot_names()
    assert set(robot.motor_order) - {None} == set(robot.joint_names)


def test_a_menagerie_name_gives_that_model_as_it_is(mirror):
    h1 = load_robot(find_robot("unitree_h1"))
    assert (h1.damping == 1).all() and h1.motor_order[6:11:3] == ["torso", None]
    assert h1.soles[0].heel_m > h1.facts.sole.heel_m + 0.04
    assert h1.landmarks["left_shoulder"] == "left_shoulder_pitch_link"


ARM = "<robot name='arm'>{}</robot>".format(
    samples.link("base", 1, '<box size=".2 .2 .1"/>')
    + samples.link("upper", 1, '<sphere radius=".05"/>')
    + samples.joint("base", "upper", "0 0 .3", (-1, 1))
)


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("arm.urdf", ARM, "fixed-base arm"),
        ("dog.urdf.xacro", "<robot/>", "xacro dog.urdf.xacro > robot.urdf"),
        ("dog.urdf", "<robot><xacro:leg name='a'/></robot>", "xacro template"),
        ("ball.xml", biped_mjcf(knee="ball", rest=BALL_MOTOR), "ball joint a_knee has a motor"),
        ("hung.xml", biped_mjcf(rest="<equality><weld body1='pelvis'/></equality>"), "ties the"),
        ("planar.xml", biped_mjcf(root="<joint type='slide'/>"), "planar walker"),
        ("nameless.xml", biped_mjcf().replace('name="a_knee"', ""), "in a_shin has no name"),
        ("cut.urdf", dog_urdf()[:900], "cut.urdf: the XML is broken or cut short, near line"),
        ("cut.xml", biped_mjcf()[:300], "cut.xml: the XML is broken or cut short, near line"),
        ("nan.xml", biped_mjcf().replace('size=".1"', 'size=".1" mass="nan"'), '<geom mass="nan">'),
        ("inf.xml", biped_mjcf().replace("0 0 -.3", "0 1e999 -.3"), "give a finite number"),
        ("nan.urdf", dog_urdf().replace('velocity="15"', 'velocity="NaN"'), "a finite number"),
        ("inf.urdf", dog_urdf().replace('value="6"', 'value="inf"'), '<mass value="inf">'),
        ("huge.urdf", dog_urdf().replace('value="6"', 'value="1e308"'), "'trunk' is out of range"),
        ("robot.yaml", "extends: go1\nlandmarks: {feet: ['*']}", "feet matches the world"),
        ("robot.yaml", "extends: go1\nmesh_edits: {a: {replace_with: /a.stl}}", "only downloaded"),
        ("empty.xml", "", "neither an MJCF nor a URDF"),
        ("policy.onnx", bytes(range(256)), "neither an MJCF nor a URDF"),
        ("floor.xml", "<mujoco/>", "holds no body"),
        ("part.xml", "<mujocoinclude/>", "only a part"),
        ("go2.usd", "PXR-USDC", "a USD file"),
        ("robot.yaml", "name: dog", "mjcf or urdf is required"),
        ("robot.yaml", "urdf: gone.urdf", "there is no file gone.urdf"),
        ("robot.yaml", "extends: go1\nurdf: 3", "there is no file 3"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_a_file_that_is_no_legged_robot_gets_a_sentence(name, content, said, refused):
    assert said in refused("robots", "show", written(name, content))


def test_a_mistake_in_a_robots_file_is_not_put_down_to_the_policy(refused):
    motors = "motors: {elbow: {no_load_speed_rad_s: 20, driving_torque_nm: 20}}"
    robot = written("mine.yaml", f"extends: g1\n{motors}")
    said = refused("policies", "check", "holosoma", "--robot", robot)
    assert "mine.yaml: robot g1: motors: unknown joint 'elbow'" in said


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ("landmarks: {feet: [lf_pow]}", "landmarks: unknown body 'lf_pow'"),
        ("landmarks: {feet: ['*']}", "landmarks: feet matches the world"),
        ("landmarks: {feet: ['??_*']}", "12 bodies, and the limit is 8"),
        ("landmarks: 3", "landmarks: "),
        ("stance: {tail: 1}", "stance: unknown joint 'tail'"),
        ("root: trunk", "root: trunk is not a child of the world"),
        ("speed_limit: 0", "speed_limit: cannot be 0"),
        ("kp: [1, 2]", "kp: has 2 values for 8 joints"),
        ("armatur: 1", "armatur: unknown key"),
    ],
)
def test_a_wrong_override_is_named(keys, said):
    written("dog.urdf", dog_urdf())
    with pytest.raises(InputError, match=said):
        loaded("robot.yaml", f"urdf: dog.urdf\n{keys}")


def test_keys_without_values_and_limits_without_end_are_harmless():
    written(
        "dog.urdf", dog_urdf().replace('velocity="15"', 'velocity="inf"').replace("trunk", "nan")
    )
    keys = "title:\nname:\nkp:\narm:\ndownloads:\nextends:\nlandmarks:\n  feet:\n  markers:\n"
    assert find_robot(written("robot.yaml", f"urdf: dog.urdf\n{keys}")) == find_robot("dog.urdf")
    assert find_robot(written("robot.yaml", "extends: go1\ntitle:")) == find_robot("go1")


def test_a_word_that_names_no_one_robot_gets_a_sentence(refused):
    written("two/a.urdf", dog_urdf())
    written("two/b.urdf", dog_urdf())
    assert "several models (a.urdf, b.urdf)" in refused("robots", "show", "two")
    assert "did you mean 'unitree_go2'" in refused("robots", "show", "unitree_go22")
    assert "not as a legged robot" in refused("robots", "show", "franka_emika_panda")
    assert "SUREFOOT_OFFLINE" in refused("robots", "show", "boston_dynamics_spot")


@pytest.mark.slow
def test_show_marks_what_was_inferred_and_import_writes_the_same_robot(cli, refused):
    urdf = written("models/dog.urdf", dog_urdf())
    assert "feet *" in cli("robots", "show", urdf).out
    cli("robots", "import", urdf, "-o", "mine")
    assert "# Inferred: " in Path("mine/robot.yaml").read_text(encoding="utf-8")
    assert find_robot("mine").digest == find_robot(urdf).digest
    shown = json.loads(cli("robots", "show", "mine", "--json").out)
    assert (shown["feet"], shown["inferred"]) == (PAWS, {})
    assert shown["joints"][1]["range_rad"] == [-2.6, -0.5]
    assert "already there" in refused("robots", "import", urdf, "-o", "mine")
