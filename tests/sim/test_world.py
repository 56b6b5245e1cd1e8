import math
from pathlib import Path

import mujoco
import numpy as np
import pytest
from conftest import recorder_for

from surefoot.policies.catalogue import from_catalogue
from surefoot.sim.conditions import Conditions
from surefoot.sim.control import MotorCommand
from surefoot.sim.events import AddPush, Drive, SetConditions, SetFloor, StandUp, Swap
from surefoot.sim.model import Physics
from surefoot.sim.pushes import Push
from surefoot.sim.random_numbers import Mulberry32, fnv1a
from surefoot.sim.terrain import FLOORS, Boxes, Floor, Ground, Rough, Slope, Stairs
from surefoot.sim.world import World


def shove(start_s, force_n=150, **others):
    settings = {"duration_s": 0.1, "body": "torso_link", "direction": (0, 1, 0)} | others
    return Push(start_s=start_s, force_n=force_n, **settings)


def test_a_closed_worlds_model_is_used_again_as_if_it_were_new(g1, monkeypatch):
    def saved(world):
        mujoco.mj_saveModel(world.model, "model.mjb")
        return Path("model.mjb").read_bytes()

    monkeypatch.setattr("surefoot.sim.model._SLOW_TO_COPY_BYTES", 0)
    new = saved(World(g1, Physics(), Floor()))
    used = World(g1, Physics(), Floor(friction=0.2), Conditions(motors="real", randomize=1))
    model = used.model
    assert saved(used) != new
    used.close()
    again, another = World(g1, Physics(), Floor()), World(g1, Physics(), Floor())
    assert again.model is model and another.model is not model
    assert saved(again) == saved(another) == new


@pytest.mark.parametrize("imu_lags", [False, True])
def test_a_snapshot_goes_on_bit_for_bit_whatever_happened_since(imu_lags):
    episode = recorder_for(physics=Physics(imu_lags=imu_lags, target_filter=0.9)).episode
    for event in (
        Drive(velocity=(0.4, 0, 0.2)),
        SetConditions(changes={"delay_ms": 50}),
        AddPush(push=shove(0.97)),
        AddPush(push=shove(0.95, point_m=(0, 0, 0.2))),
    ):
        episode.apply(event)
    for _ in range(50):  # It stops in the middle of both pushes, with targets on the wire.
        episode.tick()
    snapshot = episode.snapshot()

    def future():
        for _ in range(30):
            episode.tick()
        return episode.world.qpos.tobytes()

    first = future()
    for event in (
        Swap(policy=from_catalogue("holosoma_ppo").as_data()),
        SetFloor(floor=FLOORS["rough"]),
        SetConditions(changes={"delay_ms": 0}),
        StandUp(),
    ):
        episode.apply(event)
    assert future() != first
    episode.restore(snapshot)
    assert future() == first


def test_a_tick_without_events_is_one_call_to_mujoco(monkeypatch):
    episode, calls, step = recorder_for().episode, [], mujoco.mj_step
    monkeypatch.setattr(
        mujoco, "mj_step", lambda *arguments: (calls.append(arguments[2:]), step(*arguments))
    )
    episode.tick()
    episode.apply(SetConditions(changes={"delay_ms": 6}))
    episode.tick()
    assert calls == [(10,), (3,), (7,)]


@pytest.mark.parametrize("point_m", [None, (0.05, 0, 0.2)])
def test_a_push_gives_its_impulse(g1, point_m):
    world = World(g1, Physics(), Floor())
    world.qpos[2] = 5
    mujoco.mj_forward(world.model, world.data)
    world.schedule(shove(0.01, 100, point_m=point_m))
    world.advance(100)
    mujoco.mj_forward(world.model, world.data)
    mujoco.mj_subtreeVel(world.model, world.data)
    assert world.data.subtree_linvel[1, 1] * world.model.body_subtreemass[1] == pytest.approx(
        10, rel=0.01
    )


def test_a_blow_up_is_diverged_and_leaves_no_log():
    recorder = recorder_for()
    recorder.send(AddPush(push=shove(0.1, 1e14)))
    recording = recorder.run(1)
    assert recording.ending.outcome == "diverged"
    assert np.isfinite(recording.ticks["qpos"]).all()
    assert not list(Path().iterdir())


@pytest.mark.parametrize("steadies_gains", [True, False])
def test_gains_too_high_for_the_step_do_not_chatter(g1, steadies_gains):
    world = World(g1, Physics(step_s=0.005, steadies_gains=steadies_gains), Floor())
    world.on_crane, kd = True, np.where(np.arange(29) == 19, 10, g1.kd)
    world.send(MotorCommand.holding(g1, g1.stance + 0.1)._replace(kd=kd))
    world.advance(40)
    assert (abs(world.qvel[6 + 19]) < 0.2) == steadies_gains


def test_joints_that_ring_together_in_a_pose_are_steadied_within_their_limits(g1):
    """With the arm held out sideways, the shoulder's pitch and yaw turn about one axis."""
    pose = np.where(np.arange(29) == 16, 1.57, 0)
    command = MotorCommand.holding(g1, pose)._replace(kd=np.where(np.arange(29) > 14, 2.5, g1.kd))
    command.kd[[15, 17]] = 5

    def swing(**physics):
        world = World(g1, Physics(**physics), Floor())
        world.stand(pose + 0.1)
        world.qpos[2] = 3
        log = world.log_load()
        for _ in range(15):
            world.send(command)
            world.advance(world.physics.steps_in(0.02))
        assert (abs(log.samples().torque_nm) <= g1.torque_limit * 1.0001).all()
        return world

    fine, ringing = swing(step_s=0.0005, steadies_gains=False), swing(steadies_gains=False)
    assert abs(ringing.torque[15:18]).max() > 20 > 1 > abs(swing().torque[15:18]).max()
    np.testing.assert_allclose(swing().joint_pos, fine.joint_pos, atol=0.005)


def test_torque_is_limited_and_targets_are_not(g1):
    world = World(g1, Physics(), Floor())
    world.send(MotorCommand.holding(g1, np.full(29, 9)))
    world.advance(1)
    np.testing.assert_allclose(world.data.qfrc_actuator[6:], g1.torque_limit)


@pytest.mark.parametrize("course", [None, Stairs(start_m=0)])
def test_foot_friction_holds_on_real_contacts(course):
    recorder = recorder_for(floor=Floor(friction=0.08, course=course))
    recorder.run(0.3)
    contacts = recorder.episode.world.data.contact
    assert len(contacts) and set(contacts.friction[:, 0]) == {0.08}


def test_a_payload_adds_its_mass(g1):
    masses = [
        World(g1, Physics(), Floor(), Conditions(payload_kg=kg)).model.body_subtreemass[1]
        for kg in (0, 5)
    ]
    assert masses[1] - masses[0] == pytest.approx(5)


def test_the_scenario_generator():
    generator = Mulberry32(0)
    assert [generator.uniform() for _ in range(2)] == [0.26642920868471265, 0.0003297457005828619]
    assert fnv1a("terrain", "boxes", 7) == 3591286510


@pytest.mark.parametrize(
    "course, count, centre, half, angle, height",
    [
        (Stairs(), 5, (4, 0, 0.025), (2.5, 3, 0.025), 0, 0.15),
        (Slope(), 3, (2.36806, 0, 0.05152), (0.86382, 3, 0.1), -0.17453, 0.1763),
        (Boxes(), 14, (5.02658, 0.04533, 0.01831), (0.1742, 0.10335, 0.01831), 1.32998, 0.0463),
        (Rough(), 420, (1.65, -2.85, 0.0199), (0.15, 0.15, 0.0199), 0, 0.0288),
    ],
)
def test_terrain_equals_the_protocols_and_its_height_equals_a_ray(
    g1, course, count, centre, half, angle, height
):
    first, *_ = boxes = course.boxes()
    assert len(boxes) == count
    found = (*first.centre_m, *first.half_size_m, first.pitch_rad + first.yaw_rad)
    assert found == pytest.approx((*centre, *half, angle), abs=1e-5)
    assert Ground(Floor(course=course)).height_m(2.5, 0.1) == pytest.approx(height, abs=1e-4)

    world = World(g1, Physics(), Floor(course=course, origin=(1, 2, math.pi / 5)))
    for x, y in np.random.default_rng(0).uniform((1, 2), (7, 7), (200, 2)):
        drop = mujoco.mj_ray(
            world.model, world.data, (x, y, 3), (0, 0, -1), None, True, -1, np.zeros(1, np.int32)
        )
        assert world.ground.height_m(x, y) == pytest.approx(3 - drop, abs=1e-4)
