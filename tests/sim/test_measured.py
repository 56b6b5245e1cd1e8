from pathlib import Path

import numpy as np
import pytest

from surefoot.files.errors import InputError
from surefoot.sim.conditions import IDEAL, Conditions
from surefoot.sim.control import ActuatorModel, MotorCommand
from surefoot.sim.model import Physics
from surefoot.sim.robots import find_robot, load_robot
from surefoot.sim.terrain import Floor
from surefoot.sim.world import World

pytestmark = pytest.mark.usefixtures("mirror")

REAL = Conditions(motors="real")
TRAINED = ActuatorModel(armature=np.full(12, 0.05), damping=np.full(12, 0.7), min_delay_s=0.02)


def go2(keys=""):
    Path("robot.yaml").write_text(f"extends: go2\n{keys}")
    return load_robot(find_robot("robot.yaml"))


def drives(robot, conditions=IDEAL, trained=None):
    """One leg's armature, damping and friction, and the ms that a command takes to act."""
    world = World(robot, Physics(), Floor(), conditions, actuators=trained or ActuatorModel())
    command = MotorCommand.holding(robot, robot.stance)
    world.send(command)
    world.advance(1)
    world.send(command._replace(torque_nm=np.full(12, 10.0)))
    steps = next(step for step in range(50) if world.advance(1) or world.torque[0] > 5)
    model = world.model
    values = (model.dof_armature, model.dof_damping, model.dof_frictionloss)
    return [*(each[6:9].tolist() for each in values), 2 * steps]


def test_the_go2s_measured_values_hold_only_with_real_motors():
    assert drives(go2()) == [[0.01] * 3, [0] * 3, [0.2] * 3, 0]
    real = [[0.004, 0.004, 0.022], [0.15, 0.03, 0.15], [0.15, 0.15, 0.55], 6]
    assert drives(go2(), REAL) == drives(go2(), REAL, TRAINED) == real
    assert drives(go2(), REAL.replace(delay_ms=10))[3] == 10
    assert drives(go2("armature: 0.03"), REAL)[:2] == [[0.03] * 3, real[1]]


def test_a_robots_own_measurements_outrank_a_trainers_and_the_makes():
    robot = go2("measured: {armature: {'*calf*': 0.03}, friction_loss: 0.1, delay_ms: 4}")
    assert drives(robot, IDEAL, TRAINED) == [[0.05, 0.05, 0.03], [0.7] * 3, [0.1] * 3, 4]
    assert drives(robot, REAL) == [[0.004, 0.004, 0.03], [0.15, 0.03, 0.15], [0.1] * 3, 4]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("{damping: -1}", "measured: damping: cannot be negative"),
        ("{armature: {tail: 1}}", "unknown joint 'tail'"),
        ("{extra_mass_kg: -6}", "most of the chest's mass"),
    ],
)
def test_impossible_measurements_are_refused(keys, message):
    with pytest.raises(InputError, match=message):
        go2(f"measured: {keys}")
