"""What is sent to the motors, against a plain loop that works out each step's torque itself."""

import copy
from pathlib import Path

import mujoco
import numpy as np
import pytest
from conftest import recorder_for

from surefoot.policies.lookup import find_policies_and_robot
from surefoot.recordings.export import columns_of
from surefoot.sim.conditions import Conditions
from surefoot.sim.control import MotorCommand
from surefoot.sim.model import Physics
from surefoot.sim.terrain import Floor
from surefoot.sim.world import World

WRIST = 19


def real_range_nm(motors, speed):
    """Flat up to the corner, then a line through zero at the no-load speed. It brakes harder."""
    drive, brake, top = (
        motors.driving_torque_nm,
        motors.braking_torque_nm,
        motors.no_load_speed_rad_s,
    )
    slope = drive / (top - motors.full_torque_speed_rad_s)
    along = np.clip(slope * (top - abs(speed)), -brake, drive)
    return np.where(speed > 0, (-brake, along), (-along, brake))


@pytest.mark.parametrize(
    "motors, step_s, tolerance_rad",
    [("ideal", 0.002, 1e-9), ("real", 0.005, 1e-6), ("real", 0.002, 0.05)],
)
def test_the_motors_follow_commands_as_a_plain_loop_does(g1, motors, step_s, tolerance_rad):
    physics = Physics(step_s=step_s, steadies_gains=False)
    world = World(g1, physics, Floor(), Conditions(motors=motors, delay_ms=10))
    world.qpos[2] = 5
    world.model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONTACT
    model, data = copy.copy(world.model), copy.copy(world.data)
    model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_ACTUATION
    generator, saturated, fastest = np.random.default_rng(0), 0, 0
    followed, steps = None, round(0.1 / step_s)
    for _ in range(3):
        angle, speed, torque = generator.uniform(-1, 1, (3, 29)) * [[3], [5], [2]]
        command = MotorCommand(angle, speed, g1.kp, g1.kd / 4, torque, g1.torque_limit)
        world.send(command)
        world.advance(steps)
        for step in range(steps):
            followed = command if followed is None or step * step_s >= 0.01 else followed
            q, dq = data.qpos[7:], data.qvel[6:]
            wanted = followed.kp * (followed.angle_rad - q) + followed.torque_nm
            wanted += followed.kd * (followed.speed_rad_s - dq)
            limits = (-g1.torque_limit, g1.torque_limit)
            data.qfrc_applied[6:] = np.clip(
                wanted, *(real_range_nm(g1.motors, dq) if motors == "real" else limits)
            )
            saturated += (data.qfrc_applied[6:] != wanted).sum()
            data.qfrc_applied[6:] = np.clip(data.qfrc_applied[6:], *limits)
            fastest = max(fastest, (abs(dq) / g1.motors.full_torque_speed_rad_s).max())
            mujoco.mj_step(model, data)
    assert saturated > 100 and fastest > 1.2
    np.testing.assert_allclose(world.qpos, data.qpos, atol=tolerance_rad)


@pytest.mark.parametrize("motors", ["ideal", "real"])
def test_a_stiff_wheel_reaches_its_speed_with_the_torque_that_it_has(g1, motors):
    world = World(g1, Physics(step_s=0.005), Floor(), Conditions(motors=motors))
    world.on_crane, is_wheel = True, np.arange(29) == WRIST
    world.model.jnt_limited[:] = 0
    holding = MotorCommand.holding(g1, g1.stance)
    kp, kd = np.where(is_wheel, 0, g1.kp), np.where(is_wheel, 10, g1.kd)
    world.send(holding._replace(kp=kp, kd=kd, speed_rad_s=8.0 * is_wheel))
    world.advance(40)
    assert 8 * world.motors.implicit_kd[WRIST] > g1.torque_limit[WRIST]
    assert world.joint_vel[WRIST] == pytest.approx(8, rel=0.05)


def test_the_load_log_changes_nothing_for_real_motors():
    hashes = []
    for logs in (False, True):
        recorder = recorder_for(conditions=Conditions(motors="real", motor_strength=0.2))
        if logs:
            recorder.episode.world.log_load()
        hashes.append(recorder.run(1).ticks["hash"][-1])
    assert hashes[0] == hashes[1]


ADAPTER = """
import numpy as np
from surefoot.policies import Adapter
from surefoot.sim import Action

class Wrists(Adapter):
    def act(self, state, goal):
        kp, kd, speed, torque = self.robot.kp.copy(), self.robot.kd.copy(), *np.zeros((2, 29))
        kp[[19, 26]], kd[26], speed[19], torque[26] = 0, 0, 2, TORQUE
        return Action(self.robot.stance, kp, kd, speed=speed, torque=torque)
"""


def recording_of_adapter(torque):
    Path("wrists.py").write_text(ADAPTER.replace("TORQUE", torque))
    (source,), _ = find_policies_and_robot(["wrists.py:Wrists"], None, print)
    return recorder_for(source).run(0.2)


def test_an_adapters_speed_and_torque_reach_the_motors_and_the_recording():
    last = {name: values[-1] for name, values in columns_of(recording_of_adapter("0.05")).items()}
    left, right = "left_wrist_roll_joint", "right_wrist_roll_joint"
    assert (last[f"target_vel.{left}"], last[f"kp.{left}"]) == (2, 0)
    assert last[f"vel.{left}"] == pytest.approx(2, abs=0.1)
    assert last[f"torque.{right}"] == last[f"feedforward.{right}"] == np.float32(0.05)


def test_a_torque_that_is_not_a_number_ends_the_run():
    detail = recording_of_adapter("np.nan").ending.detail
    assert "NaN in torque, for right_wrist_roll_joint" in detail
