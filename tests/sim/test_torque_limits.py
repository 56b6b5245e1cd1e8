"""The lowest limit holds: the model's, the robot file's, the policy's or the curve's."""

from pathlib import Path

import numpy as np
import pytest
from conftest import recorder_for

from surefoot.policies.lookup import PolicyFinder
from surefoot.sim.conditions import Conditions
from surefoot.sim.control import MotorCommand
from surefoot.sim.events import Drive
from surefoot.sim.model import Physics
from surefoot.sim.robots import find_robot, load_robot
from surefoot.sim.terrain import Floor
from surefoot.sim.world import World

ADAPTER = """
import numpy as np
from surefoot.policies import Adapter
from surefoot.sim.control import Action

class Strong(Adapter):
    def act(self, state, goal):
        robot = self.robot
        return Action(robot.stance + 9, robot.kp, robot.kd, torque_limit=np.full(12, 99))
"""


def go2_with(keys):
    Path("robot.yaml").write_text(f"extends: go2\n{keys}")
    return "robot.yaml"


@pytest.mark.parametrize("motors", ["ideal", "real"])
@pytest.mark.parametrize(
    ("of_robot", "of_policy", "peak_nm"), [(8, "null", 8), (8, 23.5, 8), (8, 5, 5)]
)
def test_the_lowest_limit_holds(mirror, motors, of_robot, of_policy, peak_nm):
    Path("policy.yaml").write_text(f"extends: go2_rl_lab\ntorque_limit: {of_policy}")
    (policy,) = PolicyFinder().find("policy.yaml")
    robot = go2_with(f"torque_limit: {of_robot}")
    recorder = recorder_for(policy, robot, conditions=Conditions(motors=motors))
    log = recorder.episode.world.log_load()
    recorder.send(Drive(velocity=(1, 0, 0)))
    recorder.run(1)
    assert abs(log.samples().torque_nm).max() == pytest.approx(peak_nm)


def test_a_randomized_motor_is_never_stronger_than_its_limit(mirror):
    robot = load_robot(find_robot(go2_with("torque_limit: 8")))
    world = World(robot, Physics(), Floor(), Conditions(randomize=1))
    world.send(MotorCommand.holding(robot, robot.stance + 9))
    world.advance(1)
    assert 7 < world.torque.min() < world.torque.max() == 8


def test_neither_a_robot_file_nor_an_adapter_lifts_the_models_limit(mirror):
    Path("strong.py").write_text(ADAPTER)
    Path("policy.yaml").write_text("robot: go2\nadapter: strong.py:Strong")
    recorder = recorder_for(PolicyFinder().find("policy.yaml")[0], go2_with("torque_limit: 30"))
    recorder.run(0.02)
    np.testing.assert_allclose(recorder.episode.world.torque, [23.7, 23.7, 30] * 4, rtol=1e-6)


@pytest.mark.parametrize(
    ("keys", "speed_rad_s", "calf_nm"),
    [("", 1, 20.2 * 1.917), ("", 30 / 1.917, 0), ("speed_limit: 10", 10, 0)],
)
def test_a_real_go2_calf_is_geared(mirror, keys, speed_rad_s, calf_nm):
    go2 = load_robot(find_robot(go2_with(keys)))
    world = World(go2, Physics(), Floor(), Conditions(motors="real"))
    world.qpos[2], world.joint_vel[2] = 3, speed_rad_s
    world.send(MotorCommand.holding(go2, go2.stance + 100))
    world.advance(1)
    assert world.torque[2] == pytest.approx(calf_nm, abs=0.01)


def test_the_go2s_shins_grip_and_its_feet_twist_freely(mirror):
    go2 = load_robot(find_robot("go2"))
    world = World(go2, Physics(), Floor())
    world.put(np.r_[0, 0, 0.08, 1, 0, 0, 0, [0, 1.2, -2.7] * 4])
    contacts = world.data.contact
    on_calf = np.isin(world.model.geom_bodyid[contacts.geom], go2.feet).any(axis=1)
    assert on_calf.sum() > 4 and set(contacts.dim[on_calf]) == {3}
