"""Users' models on which a good walker once got the blame, with the speeds of a plain loop."""

from pathlib import Path

import mujoco
import numpy as np
import pytest

from surefoot.files.errors import InputError
from surefoot.policies.lookup import find_policies_and_robot
from surefoot.policies.policy import load_policy
from surefoot.sim.collisions import GeomContact
from surefoot.sim.conditions import Conditions
from surefoot.sim.control import ActuatorModel, MotorCommand
from surefoot.sim.episode import Episode, Setup
from surefoot.sim.events import Drive
from surefoot.sim.foot_friction import highest_foot_friction
from surefoot.sim.model import Physics
from surefoot.sim.robots import find_robot, load_robot
from surefoot.sim.terrain import Floor, Stairs
from surefoot.sim.world import World

WALKER = "PMY9527/unitree_rl_lab/deploy/robots/go2/config/policy/velocity/v0"


@pytest.fixture
def case(mirror):
    return lambda name: next((mirror.parent / "cases").glob(f"*/{name}"))


@pytest.fixture
def walking(mirror):
    def start(model, **setup):
        (policy,), robot = find_policies_and_robot([str(mirror / WALKER)], str(model), str)
        episode = Episode(Setup(robot=robot, policy=policy.as_data(), **setup), load_policy)
        episode.apply(Drive(velocity=(0.5, 0, 0)))
        return episode

    return start


def speed_m_s(episode):
    places = []
    for _ in range(200):
        episode.tick()
        places.append(episode.world.qpos[:2].copy())
    return np.linalg.norm(places[-1] - places[49]) / 3


@pytest.mark.parametrize(
    ("name", "expected_m_s"),
    [
        *((f"{name}.xml", 0.43) for name in ("floor_grips", "pairs_grip", "floor_is_rougher")),
        *((f"{name}.xml", 0.43) for name in ("servo_pair", "two_motors", "in_parent")),
        *[("geared.xml", 0.36), ("tendon_knees.xml", 0), ("sprung.xml", 0)],
        *[("linkage.xml", 0.42), ("mimic.urdf", 0.43)],
    ],
)
def test_a_case_walks_as_in_a_plain_loop(case, walking, name, expected_m_s):
    assert speed_m_s(walking(case(name))) == pytest.approx(expected_m_s, abs=0.03)


@pytest.mark.parametrize(
    ("name", "own"), [("pairs_grip", 0.9), ("floor_is_rougher", 1), ("floor_grips", 1)]
)
@pytest.mark.parametrize("friction", [None, 0.3])
@pytest.mark.parametrize("course", [None, Stairs(start_m=0, step_height_m=0.01, steps=1)])
def test_feet_meet_terrain_as_they_meet_their_floor_and_friction_lowers_both(
    case, name, own, friction, course
):
    robot = load_robot(find_robot(case(f"{name}.xml")))
    world = World(robot, Physics(), Floor(course=course), Conditions(friction=friction))
    world.stand(robot.stance, (0.7, 0, 0))
    world.advance(100)
    contacts = world.data.contact
    assert (world.model.geom("floor").id in contacts.geom) == (course is None)
    assert {*contacts.dim} == {3} and contacts.friction[:, 0] == pytest.approx(friction or own)


def test_a_linkage_starts_closed_in_a_policys_pose(case, walking):
    episode = walking(case("linkage.xml"))
    data = episode.world.data
    assert abs(episode.world.joint_pos[episode.robot.passive]).max() > 1
    assert abs(data.efc_pos[: data.ne]).max() < 1e-6
    episode.tick()
    assert not episode.world.torque[episode.robot.passive].any()


def test_a_network_cannot_drive_a_joint_that_has_no_motor(case, walking):
    text = case("floor_grips.xml").read_text()
    motor = next(line for line in text.splitlines() if 'motor joint="FL_hip_joint"' in line)
    Path("lame.xml").write_text(text.replace(motor, ""))
    with pytest.raises(InputError, match="drives FL_hip_joint, which has no motor"):
        walking("lame.xml")
    Path("robot.yaml").write_text("mjcf: lame.xml\npassive_joints: []")
    assert speed_m_s(walking("robot.yaml")) > 0.4


def test_a_negative_effort_is_no_limit_and_a_follower_has_no_rotor(case):
    Path("dog.urdf").write_text(case("mimic.urdf").read_text().replace('"23.7"', '"-1"'))
    robot = load_robot(find_robot("dog.urdf"))
    assert np.isinf(robot.torque_limit).all()
    assert robot.armature[:4].tolist() == [0.01, 0.01, 0.01, 0]
    assert robot.stance[3] == pytest.approx(robot.stance[2])


def test_a_limit_above_the_models_is_not_dropped_in_silence(mirror):
    Path("robot.yaml").write_text("extends: go2\ntorque_limit: 30")
    (warning,) = find_robot("robot.yaml").warnings
    assert "still holds, at FL_hip_joint, FL_thigh_joint, FR_hip_joint" in warning


def test_show_names_what_is_odd_and_what_was_changed(case, cli):
    text = case("sprung.xml").read_text()
    Path("odd.xml").write_text(text.replace("<default>", '<option gravity="0 0 0"/><default>'))
    shown = cli("robots", "show", "odd.xml")
    assert "stiffness of 10" in shown.err and "no gravity" in shown.err
    assert "spring" in shown.out and "It has no floor" in shown.out


def test_our_damping_does_not_blow_up_a_model_that_disables_eulerdamp(case):
    text = case("floor_grips.xml").read_text().replace('armature="0.01"', 'armature="0"')
    flag = '<option><flag eulerdamp="disable"/></option><default>'
    Path("light.xml").write_text(text.replace("<default>", flag))
    robot = load_robot(find_robot("light.xml"))
    world, holding = (
        World(robot, Physics(), Floor()),
        MotorCommand.holding(robot, robot.stance),
    )
    stiff = holding._replace(kp=4 * holding.kp, kd=20 * holding.kd)
    for _ in range(50):
        world.send(stiff)
        world.advance(10)
    assert world.motors.implicit_kd is not None and abs(world.joint_vel).max() < 0.05


def test_a_differential_gives_the_torques_that_its_two_motors_can(case):
    text = case("floor_grips.xml").read_text()
    lines = [
        line
        for line in text.splitlines()
        if not ("<motor" in line and ("FL_thigh" in line or "FL_calf" in line))
    ]
    tendons = "".join(
        f'<fixed name="t{sign}"><joint joint="FL_thigh_joint" coef="1"/>'
        f'<joint joint="FL_calf_joint" coef="{sign}"/></fixed>'
        for sign in (1, -1)
    )
    motors = "".join(f'<motor tendon="t{sign}" ctrlrange="-2 2"/>' for sign in (1, -1))
    text = "\n".join(lines).replace("</actuator>", f"{motors}</actuator><tendon>{tendons}</tendon>")
    Path("differential.xml").write_text(text)
    robot = load_robot(find_robot("differential.xml"))
    world, model = World(robot, Physics(), Floor()), mujoco.MjModel.from_xml_string(text)
    data = mujoco.MjData(model)
    data.qpos[:] = world.qpos
    targets = robot.stance + 0.1 * np.isin(np.arange(12), [1, 2])
    world.send(command := MotorCommand.holding(robot, targets))
    saturated = 0
    for _ in range(100):
        asked = command.kp * (command.angle_rad - data.qpos[7:]) - command.kd * data.qvel[6:]
        thigh, calf = asked[1:3].clip(-4, 4)
        data.ctrl[:] = *np.delete(asked, [1, 2]), (thigh + calf) / 2, (thigh - calf) / 2
        saturated += abs(data.ctrl[-2:]).max() > 2
        mujoco.mj_step(model, data)
    world.advance(100)
    assert saturated and world.qpos == pytest.approx(data.qpos, abs=1e-6)


@pytest.mark.parametrize(("asked", "expected"), [(0.8, 0.6), (0.3, 0.3)])
def test_friction_does_not_raise_that_of_training(g1, asked, expected):
    trained = ActuatorModel(collisions=(("*", GeomContact(friction=[0.6])),))
    world = World(g1, Physics(), Floor(), Conditions(friction=asked), actuators=trained)
    assert highest_foot_friction(world.model, g1) == expected
