"""The published tour as one would first write it: PD outside MuJoCo before every step.

It shares only the policy and the seed's draws with the product, so it checks the episode loop.
"""

import math

import mujoco
import numpy as np

from surefoot.files import assets
from surefoot.sim.control import Goal, State, Waypoint
from surefoot.sim.random_numbers import Mt19937
from surefoot.sim.tasks.tour import draw_punches, draw_targets


def plain_model(robot):
    spec = mujoco.MjSpec.from_file(str(assets.fetch(robot.file.downloads) / robot.file.mjcf))
    spec.option.timestep = 0.001
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    for geom in [geom for geom in spec.geoms if "rubber_hand" in geom.meshname]:
        geom.pos = (0, 0, 0)
        geom.parent.add_geom(type=geom.type, meshname=geom.meshname)
    model = spec.compile()
    model.dof_armature[6:] = robot.armature
    model.dof_damping[6:] = model.dof_frictionloss[6:] = 0.01
    mujoco.mj_setConst(model, mujoco.MjData(model))
    return model


def plain_tour(robot, policy, seed, until_s=130.0, model=None):
    """Returns the final time and qpos."""
    model = model or plain_model(robot)
    steps_per_tick = round(0.02 / model.opt.timestep)
    data = mujoco.MjData(model)
    data.qpos[7:] = robot.stance
    mujoco.mj_forward(model, data)
    targets = draw_targets(Mt19937(seed), 24, 1.0)
    punches = draw_punches(seed, robot.file.punch_reach_m)
    gyro = data.sensor("imu-pelvis-angular-velocity").data
    released_at, leg, step = None, -1, 0
    while data.time < until_s - 1e-6:
        t = data.time
        if step % steps_per_tick == 0:
            wanted, kp, kd = (1 - t / 3) * data.qpos[7:] + t / 3 * robot.stance, robot.kp, robot.kd
            if t >= 3:
                released_at = released_at or t
                last_leg, leg = leg, math.floor((t - released_at - 2) / 5)
                if leg > 23:
                    break
                waypoint = None
                if leg >= 0:
                    w, x, y, z = data.qpos[3:7]
                    heading = math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))
                    offset = complex(*(targets[leg][:2] - data.qpos[:2])) * np.exp(-1j * heading)
                    turn = math.remainder(targets[leg][2] - heading, math.tau)
                    waypoint = Waypoint(offset.real, offset.imag, turn, leg != last_leg)
                state = State(data.qpos[7:], data.qvel[6:], data.xquat[1], gyro, data.qvel[:3])
                action = policy.act(state, Goal(robot.stance, waypoint=waypoint))
                wanted = np.where(action.owned, action.targets, robot.stance)
                kp, kd = (
                    np.where(action.owned, action.kp, kp),
                    np.where(action.owned, action.kd, kd),
                )
            wanted, kp, kd = (values.astype(np.float32) for values in (wanted, kp, kd))
        data.ctrl[:] = kp * (wanted - data.qpos[7:]) - kd * data.qvel[6:]
        if released_at is None:
            data.qpos[:7], data.qvel[:6] = (0, 0, 0.793, 1, 0, 0, 0), 0
        data.xfrc_applied[:] = 0
        if t >= 5 and t % 5 < 0.08 and t < 125:
            punch = punches[int(t // 5) - 1]
            body, force = data.body(punch.body), punch.force_n * np.array(punch.direction)
            arm = body.xpos + body.xmat.reshape(3, 3) @ punch.point_m - body.xipos
            body.xfrc_applied[:] = *force, *np.cross(arm, force)
        mujoco.mj_step(model, data)
        step += 1
        if released_at and data.qpos[2] < 0.2:
            break
    return data.time, data.qpos.copy()
