"""Our measures against those of independent loops in plain MuJoCo."""

import math
from pathlib import Path

import pytest
from conftest import recorder_for

from surefoot.diagnosis.preflight.trials import Vibration, measure_vibration
from surefoot.diagnosis.routine import Subject
from surefoot.policies.catalogue import from_catalogue
from surefoot.recordings.measures import measure
from surefoot.sim import sensors
from surefoot.sim.conditions import Conditions
from surefoot.sim.model import Physics
from surefoot.sim.tasks.script import ScriptPlan


def walk(policy, robot, step_s, delay_s=0):
    if robot == "go2":  # The other loop had Menagerie's own feet.
        Path(robot := "robot.yaml").write_text("extends: go2\ncondim: null")
    task = ScriptPlan(duration_s=8, commands=[(0, 0.5, 0, 0)])
    physics = Physics(step_s=step_s)
    recorder = recorder_for(
        policy, robot, task=task, physics=physics, conditions=Conditions(delay_ms=1000 * delay_s)
    )
    recorder.episode.world.log_load()
    recorder.run()
    return recorder


@pytest.mark.parametrize(
    ("policy", "robot", "step_s", "expected"),
    [
        ("go2_rl_lab", "go2", 0.005, (10.7, 5.2, 20)),
        ("go2_robot_lab", "go2", 0.005, (23.5, 14.8, 71)),
        ("h1_rl_gym", "h1", 0.002, (59.6, 5.3, 78)),
    ],
)
def test_torque_speed_and_power(mirror, policy, robot, step_s, expected):
    found = measure(walk(policy, robot, step_s), (3, 8))
    keys = "peak_torque_nm", "peak_joint_speed_rad_s", "power_w"
    assert [found[key] for key in keys] == pytest.approx(expected, rel=0.1)


def test_25_ms_of_delay_fells_only_the_harsh_policy(mirror):
    gentle = walk("go2_rl_lab", "go2", 0.005, 0.025).recording
    assert gentle.measured_velocity()[150:, 0].mean() == pytest.approx(0.38, abs=0.03)
    assert walk("go2_robot_lab", "go2", 0.005, 0.025).recording.falls()


@pytest.mark.slow
def test_the_order_of_vibration(mirror, g1, monkeypatch):
    # The other loop had Gaussian noise on two sensors. Uniform noise has its variance at √3 σ.
    monkeypatch.setattr(sensors, "JOINT_VEL_NOISE_RAD_S", 0.5 * math.sqrt(3))
    monkeypatch.setattr(sensors, "GYRO_NOISE_RAD_S", 0.05 * math.sqrt(3))
    for name in ("TILT_NOISE_RAD", "JOINT_POS_NOISE_RAD", "ENCODER_OFFSET_RAD", "GYRO_BIAS_RAD_S"):
        monkeypatch.setattr(sensors, name, 0)

    def vibration(name, delay_ms=0):
        conditions = Conditions(noise=1, delay_ms=delay_ms)
        found = measure_vibration(Subject(from_catalogue(name), g1.source), conditions)
        return found.rms_rad_s.max() if isinstance(found, Vibration) else math.inf

    order = ["homie", "robomimic", "gr00t_wbc", "rl_mjlab", "holosoma", "falcon", "openwbt"]
    found = {name: vibration(name) for name in order}
    assert sorted(order, key=found.get) == order
    assert vibration("rl_mjlab", delay_ms=30) > 3 * found["rl_mjlab"]
