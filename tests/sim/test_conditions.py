"""Real motors, noise, sensor delay and model errors, against what each is said to be."""

from pathlib import Path

import mujoco
import numpy as np
import pytest
from conftest import recorder_for

from surefoot.policies.policy import load_policy
from surefoot.recordings.recorder import branch, first_difference
from surefoot.recordings.storage import load_recording, save_recording
from surefoot.sim.conditions import Conditions
from surefoot.sim.control import ActuatorModel, MotorCommand
from surefoot.sim.events import Drive, SetConditions
from surefoot.sim.model import Physics
from surefoot.sim.terrain import Floor
from surefoot.sim.world import World

EVERYTHING = Conditions(motors="real", noise=0.5, sensor_delay_ms=26, randomize=1)
KNEE = 3


def torque_at(world, speed_rad_s, direction, limit=None):
    """What the knee gives at a speed, when it is asked for far more than it has."""
    robot = world.robot
    world.stand(robot.stance)
    world.qpos[2], world.joint_vel[KNEE] = 3, speed_rad_s
    command = MotorCommand.holding(robot, robot.stance + 100 * direction)
    world.send(command if limit is None else command._replace(torque_limit_nm=limit))
    world.advance(1)
    return world.torque[KNEE]


@pytest.mark.parametrize(
    "speed, driving, braking",
    [(1, 111, 131), (14.5, 111, 131), (18.6, 55.5, 131), (22.7, 0, 131), (26.8, -55.5, 131)],
)
@pytest.mark.parametrize("sign", [1, -1])
def test_a_real_knee_drives_along_unitrees_curve_and_can_always_brake(
    g1, speed, driving, braking, sign
):
    world = World(g1, Physics(), Floor(), Conditions(motors="real"))
    assert torque_at(world, sign * speed, sign) == pytest.approx(sign * driving, abs=1e-3)
    assert torque_at(world, sign * speed, -sign) == pytest.approx(-sign * braking, abs=1e-3)
    assert world.model.dof_frictionloss[6 + KNEE] == 2.4


def test_a_policys_own_limit_and_weak_motors_lower_the_curve(g1):
    world = World(g1, Physics(), Floor(), Conditions(motors="real", motor_strength=0.5))
    assert torque_at(world, 1, 1) == pytest.approx(55.5)
    assert torque_at(world, 1, 1, limit=np.full(29, 20)) == pytest.approx(10)


@pytest.mark.parametrize("speed, torque", [(-5, 139), (5, 139), (10, 100), (25, -50)])
def test_a_trained_dc_motor_follows_its_line_within_the_limit(g1, speed, torque):
    world = World(g1, Physics(), Floor())
    dc = {"stall_torque_nm": np.full(29, 200.0), "no_load_speed_rad_s": np.full(29, 20.0)}
    world.set_actuators(ActuatorModel(armature=np.full(29, 0.5), **dc))
    assert torque_at(world, speed, 1) == pytest.approx(torque)
    assert world.model.dof_invweight0[6:].max() < 2


def sensed_and_true(recorder, ticks):
    """For each tick, the state that the policy got, and the true one."""
    episode, pairs = recorder.episode, []
    act = episode.policy.act

    def watched(state, goal):
        pairs.append((state, episode.sensors.true_state()))
        return act(state, goal)

    episode.policy.act = watched
    recorder.run(ticks * 0.02)
    return pairs


def test_noise_has_its_stated_size_and_is_the_same_for_every_policy():
    errors = []
    for policy, seed in (("holosoma", 3), ("holosoma_ppo", 3), ("holosoma", 4)):
        recorder = recorder_for(policy, conditions=Conditions(noise=0.5), seed=seed)
        pairs = sensed_and_true(recorder, 100)
        errors.append(
            {
                name: np.array([np.subtract(getattr(a, name), getattr(b, name)) for a, b in pairs])
                for name in ("joint_pos", "joint_vel", "base_ang_vel", "base_lin_vel_world")
            }
        )
    first, other_policy, other_seed = errors
    widths = {
        "joint_pos": 0.005,
        "joint_vel": 0.75,
        "base_ang_vel": 0.1,
        "base_lin_vel_world": 0.25,
    }
    for name, width in widths.items():
        assert np.ptp(first[name], axis=0) == pytest.approx(2 * width, rel=0.1)
        np.testing.assert_allclose(first[name], other_policy[name], atol=1e-12)
        assert not np.allclose(first[name], other_seed[name])
    offsets = recorder.episode.sensors.encoder_offsets_rad
    assert other_seed["joint_pos"].mean(axis=0) == pytest.approx(offsets, abs=0.001)
    assert 0.005 < abs(offsets).max() <= 0.0075
    tilts = np.array([np.subtract(a.gravity, b.gravity) for a, b in pairs])
    assert np.linalg.norm(tilts, axis=1).max() == pytest.approx(0.025 * 2**0.5, rel=0.15)


@pytest.mark.parametrize("delay_ms", [6, 20, 46])
def test_a_delayed_reading_is_the_state_of_that_long_ago(monkeypatch, delay_ms):
    recorder = recorder_for(conditions=Conditions(sensor_delay_ms=delay_ms))
    history, step = [recorder.episode.world.joint_vel.copy()], mujoco.mj_step

    def one_at_a_time(model, data, count):
        for _ in range(count):
            step(model, data)
            history.append(data.qvel[6:].copy())

    monkeypatch.setattr(mujoco, "mj_step", one_at_a_time)
    for tick, (sensed, _) in enumerate(sensed_and_true(recorder, 10)):
        np.testing.assert_array_equal(sensed.joint_vel, history[max(10 * tick - delay_ms // 2, 0)])


def test_randomizing_stays_within_its_ranges_and_follows_the_seed(g1):
    ideal = World(g1, Physics(), Floor()).model
    models = [World(g1, Physics(), Floor(), Conditions(randomize=1), s).model for s in range(20)]
    foot = np.isin(ideal.geom_bodyid, g1.feet).argmax()
    for read, factor in (
        (lambda model: model.body_mass[1:], 1.1),
        (lambda model: model.geom_friction[foot, 0], 2),
        (lambda model: model.actuator_gainprm[:, 0], 1.21),
    ):
        exponents = np.log([read(model) / read(ideal) for model in models]) / np.log(factor)
        assert -1 <= exponents.min() < -0.7 and 0.7 < exponents.max() <= 1
    limits = np.array([m.jnt_actfrcrange[1:, 1] / ideal.jnt_actfrcrange[1:, 1] for m in models])
    assert 1 / 1.1 <= limits.min() < 0.93 and limits.max() == 1
    again = World(g1, Physics(), Floor(), Conditions(randomize=1), 19).model
    assert again.body_ipos.tolist() == models[19].body_ipos.tolist() != ideal.body_ipos.tolist()


def test_an_imperfect_run_is_verified_and_rewound_exactly_across_a_change():
    recorder = recorder_for(conditions=EVERYTHING, seed=7)
    recorder.send(Drive(velocity=(0.4, 0, 0)))
    recorder.run(0.3)
    recorder.take_snapshot()
    recorder.run(0.4)
    changed = Conditions(noise=1, sensor_delay_ms=10)
    recorder.send(SetConditions(changes=changed.model_dump(exclude={"friction"})))
    recorder.run(0.6)
    recorder.take_snapshot()
    save_recording(recorder.run(0.9), Path("run.mcap"))

    stored = load_recording(Path("run.mcap"))
    assert first_difference(stored, load_policy) is None
    assert [stored.moment_at(t).conditions for t in (0.2, 0.5)] == [EVERYTHING, changed]
    for time_s in (0.3, 0.6):
        again = branch(stored, time_s, load_policy).run(0.9)
        assert again.ticks["hash"].tolist() == stored.ticks["hash"].tolist()


def test_torques_and_foot_forces_carry_the_weight_and_survive_a_snapshot(g1):
    episode = recorder_for().episode
    for _ in range(100):
        episode.tick()
    sensors, snapshot = episode.sensors, episode.snapshot()
    forces_n, torque_nm = sensors.foot_forces_n(), sensors.joint_torque_nm()
    assert forces_n[:, 2].sum() == pytest.approx(9.81 * g1.mass_kg, rel=0.02)
    episode.tick()
    episode.restore(snapshot)
    np.testing.assert_array_equal(sensors.foot_forces_n(), forces_n)
    np.testing.assert_array_equal(sensors.joint_torque_nm(), torque_nm)
