"""A run's measures, against the same quantities taken on every physics step."""

import mujoco
import numpy as np
import pytest
from conftest import recorder_for

from surefoot.recordings.measures import measure, speed_spectrum
from surefoot.sim.events import AddPush, Drive
from surefoot.sim.load_log import LoadSamples
from surefoot.sim.model import Physics
from surefoot.sim.pushes import Push
from surefoot.sim.terrain import Floor


def walked(policy="holosoma", seconds=4, events=(), **setup):
    recorder = recorder_for(policy, **setup)
    recorder.episode.world.log_load()
    for event in (Drive(velocity=(0.5, 0, 0)), *events):
        recorder.send(event)
    recorder.run(seconds)
    return recorder


def test_sampling_changes_no_bit_and_agrees_with_every_step(monkeypatch, g1):
    logged = walked()
    torques, speeds, step = [], [], mujoco.mj_step

    def one_at_a_time(model, data, count):
        for _ in range(count):
            speeds.append(data.qvel[6:].copy())
            step(model, data)
            torques.append(data.qfrc_actuator[6:].copy())

    monkeypatch.setattr(mujoco, "mj_step", one_at_a_time)
    plain = recorder_for()
    plain.send(Drive(velocity=(0.5, 0, 0)))
    assert plain.run(4).ticks.tobytes() == logged.recording.ticks.tobytes()

    torque, speed, found = (
        abs(np.array(torques[500:])),
        abs(np.array(speeds[500:])),
        measure(logged),
    )
    power_w = (torque * speed).sum(axis=1).mean()
    travelled_m = np.ptp(plain.recording.ticks["qpos"][50:, 0])
    expected = {
        "peak_torque_nm": torque.max(),
        "peak_torque_share": (torque / g1.torque_limit).max(),
        "rms_torque_share": (np.sqrt((torque**2).mean(axis=0)) / g1.torque_limit).max(),
        "peak_joint_speed_rad_s": speed.max(),
        "power_w": power_w,
        "cost_of_transport": 3 * power_w / (9.81 * g1.mass_kg * travelled_m),
        "at_limit_share": 0,
    }
    assert {key: found[key] for key in expected} == pytest.approx(expected, rel=0.05)
    assert found["speed_error_m_s"] == pytest.approx(abs(0.5 - travelled_m / 3), abs=0.03)
    assert 1 < found["landing_force_weights"] < 4


def test_feet_slip_more_on_a_wet_floor():
    dry, wet = (measure(walked(floor=Floor(friction=mu)))["foot_slip_m_s"] for mu in (1, 0.3))
    assert wet > 2 * dry


def test_the_spectrum_puts_a_tone_at_its_frequency_with_its_power():
    time_s = np.arange(2000) * 0.004
    speed = (3 * np.sin(2 * np.pi * 2 * time_s) + 0.5 * np.sin(2 * np.pi * 15 * time_s))[:, None]
    frequencies_hz, mean_squares = speed_spectrum(LoadSamples(time_s, speed, speed, time_s, time_s))
    assert frequencies_hz[mean_squares.argmax()] == pytest.approx(2)
    assert mean_squares[frequencies_hz > 6].sum() == pytest.approx(0.5**2 / 2, rel=0.02)


def test_a_fall_is_left_out_and_an_early_one_leaves_nothing():
    def pushed_at(start_s):
        push = Push(
            start_s=start_s, duration_s=0.1, body="pelvis", force_n=2000, direction=(0, 1, 0)
        )
        return measure(walked(seconds=start_s + 1.5, events=[AddPush(push=push)]))

    assert pushed_at(3)["peak_torque_share"] < 0.6
    assert set(pushed_at(0.2).values()) == {None}


@pytest.mark.slow
@pytest.mark.parametrize("step_s", [0.002, 0.005])
def test_gains_that_would_ring_give_the_measures_of_a_fine_step(mirror, step_s):
    fine = measure(walked("rl_lab", 3, physics=Physics(step_s=0.0005, steadies_gains=False)))
    found = measure(walked("rl_lab", 3, physics=Physics(step_s=step_s)))
    for key in ("rms_torque_share", "peak_joint_speed_rad_s", "power_w", "vibration_rad_s"):
        assert found[key] == pytest.approx(fine[key], rel=0.2), key
