"""Feet, stance and falls on robots that are unlike the built-in ones."""

from pathlib import Path

import numpy as np
import pytest
import robot_samples as samples
from numpy.testing import assert_allclose
from robot_samples import PAWS, biped_mjcf, dog_urdf

from surefoot.sim.control import MotorCommand
from surefoot.sim.model import Physics
from surefoot.sim.robots import Robot, find_robot
from surefoot.sim.scaling import scale_for
from surefoot.sim.tasks.tour import Tour, TourPlan
from surefoot.sim.terrain import Floor
from surefoot.sim.world import World


@pytest.fixture
def cases(mirror):
    return mirror.parent / "cases"


def loaded(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return Robot(find_robot(name))


def feet_of(robot):
    return [robot.body_names[foot] for foot in robot.feet]


def roll(world, angle_rad):
    world.qpos[3:7] = np.cos(angle_rad / 2), np.sin(angle_rad / 2), 0, 0


def test_feet_are_found_within_the_ranges_of_the_joints(cases):
    robot = Robot(find_robot(cases / "feet-found-outside-joint-ranges/telescopic.xml"))
    assert (feet_of(robot), robot.file.start_height_m) == (["left_foot", "right_foot"], 0.595)


def test_a_keyframe_is_the_stance_only_if_the_robot_stands_in_it(cases):
    folder = cases / "folded-keyframe-as-stance"
    plain, text = Robot(find_robot(folder / "no_keyframe.xml")), (folder / "folded.xml").read_text()
    for pose in ("0 1.3 -2.7", "0 0 0"):  # Lying, and with knees that are out of range.
        robot = loaded("pup.xml", text.replace("0 1.3 -2.7", pose))
        assert (feet_of(robot), robot.file.stance) == (feet_of(plain), plain.file.stance)
    standing = f'<key name="stand" qpos="0 0 .4 1 0 0 0 {"0 .9 -1.8 " * 4}"/></keyframe>'
    robot = loaded("pup.xml", text.replace("</keyframe>", standing))
    assert_allclose(robot.stance, [0, 0.9, -1.8] * 4)
    assert robot.source.inferred["stance"].is_guess  # So a policy's default pose goes before it.


@pytest.mark.parametrize("below_m", [0.3, 0.6])
def test_a_base_footprint_is_not_taken_for_the_trunk(below_m):
    mark = samples.link("base_footprint") + samples.joint(
        "base_footprint", "base", f"0 0 {below_m}"
    )
    dog, plain = loaded("dog.urdf", dog_urdf(extra=mark)), loaded("plain.urdf", dog_urdf())
    assert feet_of(dog) == PAWS
    assert dog.file.start_height_m == pytest.approx(plain.file.start_height_m - below_m)
    worlds = [World(robot, Physics(), Floor()) for robot in (dog, plain)]
    for world in worlds:
        world.advance(300)
        assert not world.is_down
    assert worlds[0].trunk_height_m == pytest.approx(worlds[1].trunk_height_m, abs=1e-4)
    for world in worlds:
        world.go_limp(1, damping=0.1)
        assert world.is_down
        Tour(world, TourPlan(seed=1, scale=scale_for(world.robot)))
    punches = [world.snapshot()["pushes"] for world in worlds]
    assert repr(punches[0]) == repr(punches[1]) and "trunk" in repr(punches[0])


def test_a_humanoid_whose_origin_is_on_the_floor_stands_and_falls_as_any_other():
    text = biped_mjcf(root='<freejoint/><frame pos="0 0 .75">')
    biped = loaded("biped.xml", text.replace("</body>\n    </world", "</frame></body></world"))
    assert (biped.file.start_height_m, biped.file.trunk_height_m) == pytest.approx((0.005, 0.655))
    world = World(biped, Physics(), Floor())
    tour = Tour(world, TourPlan(seed=0))
    world.advance(50)
    assert not world.is_down and tour.judge() is None
    world.qpos[2] = 0.1
    roll(world, 1.6)
    assert world.is_down and tour.judge().outcome == "fell"


def test_a_stout_humanoid_that_lies_above_the_tours_height_has_fallen():
    world = World(loaded("biped.xml", biped_mjcf()), Physics(), Floor())
    tour = Tour(world, TourPlan(seed=0))
    world.qpos[2], world.step = 0.25, 5000
    roll(world, 1.5)
    assert tour.judge() is None
    world.step += 1100
    assert tour.judge()[:2] == ("fell", 10)


@pytest.mark.parametrize(("angle_deg", "is_down"), [(20, False), (72, True), (-76, True)])
def test_a_quadruped_that_rests_on_its_side_is_down(angle_deg, is_down):
    # Its shoulders are so wide that they keep the trunk off the floor.
    dog = loaded("dog.urdf", dog_urdf().replace('radius="0.04"', 'radius="0.09"'))
    world = World(dog, Physics(), Floor())
    roll(world, np.radians(angle_deg))
    while world.data.ncon < 4:  # Two paws touch first.
        world.qpos[2] -= 0.002
        world.put(world.qpos.copy())
    assert world.trunk_height_m > world.fall_rule.down_height_m
    assert world.is_down == is_down


def test_a_quadruped_that_lies_on_its_hips_is_down(cases):
    text = (cases / "folded-keyframe-as-stance/folded.xml").read_text()
    pup = loaded("pup.xml", text.replace('".04" mass=".7" contype="0"', '".2" mass=".7"'))
    world = World(pup, Physics(), Floor())
    assert not world.is_down
    world.put(np.r_[0, 0, 0.199, 1, 0, 0, 0, [0, 1.3, -2.7] * 4])
    assert world.trunk_height_m > world.fall_rule.down_height_m and world.is_down


def test_wheels_are_feet_that_roll_without_slipping(cases):
    robot = loaded("go2.xml", (cases / "rl-sar-wheels-refused/wheeled.xml").read_text())
    assert feet_of(robot) == ["FL_foot", "FR_foot", "RL_foot", "RR_foot"]
    assert robot.facts is None and robot.source.family != "go2"  # Though it has a Go2's legs.
    assert robot.motor_order[12:] == [f"{leg}_wheel_joint" for leg in ("FR", "FL", "RR", "RL")]
    wheels = np.array(["wheel" in name for name in robot.joint_names])
    assert not robot.stance[wheels].any()
    world = World(robot, Physics(), Floor())
    rolling = {"kp": 80.0 * ~wheels, "kd": np.full(16, 2.0), "speed_rad_s": 6.25 * wheels}
    world.send(MotorCommand.holding(robot, robot.stance)._replace(**rolling))
    world.advance(1000)
    assert world.qvel[0] == pytest.approx(0.5, abs=0.03)
    assert world.contacts.foot_slip_m_s() < 0.02 and world.contacts.feet_touching == 0b1111


@pytest.mark.parametrize("yaw_deg", [0, 90, 180, 270])
def test_a_biped_is_turned_to_face_forwards(yaw_deg):
    text = biped_mjcf(root=f'<freejoint/><frame euler="0 0 {np.radians(yaw_deg)}">')
    text = text.replace("</body>\n    </world", "</frame></body></world")
    biped = loaded("biped.xml", text.replace('"a_', '"l_').replace('"b_', '"r_'))
    assert_allclose(biped.soles[0], (-0.06, 0.14, 0.08), atol=1e-4)
    assert bool(biped.file.upright_quat) == bool(yaw_deg)


def test_legs_with_swapped_names_do_not_turn_a_biped_round():
    biped = loaded("biped.xml", biped_mjcf().replace('"a_', '"right_').replace('"b_', '"left_'))
    assert biped.file.upright_quat is None
