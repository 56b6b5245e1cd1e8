"""Old readings, the accelerometer and held torque, against a plain MuJoCo loop."""

from pathlib import Path

import mujoco
import numpy as np
import pytest
import yaml
from networks import linear_network

from surefoot.policies.lookup import find_policies_and_robot
from surefoot.policies.policy import load_policy
from surefoot.sim.conditions import Conditions
from surefoot.sim.episode import Episode, Setup
from surefoot.sim.model import Physics

PUP = Path(__file__).with_name("scripts") / "pup.xml"


@pytest.mark.parametrize("delay_steps", [0, 3])
def test_they_equal_a_plain_loop_and_survive_a_rewind(delay_steps):
    linear_network(Path("policy.onnx"), {"obs": 14}, 8)
    terms = [
        {"term": "base_ang_vel", "age_s": 0.005},
        "imu_acc",
        {"term": "joint_vel", "age_s": 0.01},
    ]
    policy = {"network": "policy.onnx", "robot": "pup", "kp": 20, "kd": 0.3, "observation": terms}
    policy |= {"action": {"scale": 1}, "actuators": {"pd_period_s": 0.01, "pd_age_s": 0.005}}
    Path("policy.yaml").write_text(yaml.safe_dump(policy))
    (source,), robot = find_policies_and_robot(["policy.yaml"], str(PUP), str)
    setup = Setup(robot=robot, policy=source.as_data(), physics=Physics(step_s=0.005))
    late = Conditions(sensor_delay_ms=5 * delay_steps)
    episode = Episode(setup.model_copy(update={"conditions": late}), load_policy)

    model = mujoco.MjModel.from_xml_path(str(PUP))
    data, speeds, imus, inputs = mujoco.MjData(model), [], [], []
    data.qpos, states = episode.world.qpos, []
    for tick in range(30):
        if tick == 20:
            snapshot = episode.snapshot()
        episode.tick()
        inputs.append(episode.policy.network_values.inputs)
        if tick > 2:
            expected = np.r_[imus[-1 - delay_steps], speeds[-2 - delay_steps]]
            np.testing.assert_allclose(inputs[-1], expected, atol=1e-5)
        for step in range(4):
            states.append((data.qpos[7:].copy(), data.qvel[6:].copy()))
            if step % 2 == 0:
                angles, rates = states[max(len(states) - 2, 0)]
                data.ctrl = 20 * (episode.command.angle_rad - angles) - np.float32(0.3) * rates
            mujoco.mj_step(model, data)
            speeds.append(states[-1][1])
            imus.append(data.sensordata[4:].copy())
    np.testing.assert_allclose(episode.world.qpos, data.qpos, atol=1e-6)

    episode.restore(snapshot)
    for expected in inputs[20:]:
        episode.tick()
        np.testing.assert_array_equal(episode.policy.network_values.inputs, expected)
