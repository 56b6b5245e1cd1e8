"""Eager torch with an encoder, a trainer's imports, a class for the command, and 4 noisy frames."""

import math
import sys
from collections import deque

import mujoco
import mujoco_viewer
import numpy as np
import torch
from isaacgym import gymapi
from scipy.spatial.transform import Rotation


class Settings(gymapi.SimParams):
    pose = np.tile([0.4, -0.8], 4)


class cmd:
    vx, vy, dyaw = 0.4, 0, 0


torch.manual_seed(0)
encoder, actor = torch.nn.Linear(140, 3), torch.nn.Linear(143, 8)
model = mujoco.MjModel.from_xml_path(sys.argv[2])
model.dof_armature[6:] = 0.03
data = mujoco.MjData(model)
mujoco.mj_step(model, data)
viewer = mujoco_viewer.MujocoViewer(model, data)
frames, action = deque([np.zeros(35)] * 4, 4), np.zeros(8)
for step in range(100_000):
    if step % 2 == 0:
        angle = 2 * math.pi * step * 0.005 / 0.64
        euler = Rotation.from_quat(data.sensor("quat").data[[1, 2, 3, 0]]).as_euler("xyz")
        command = [2 * cmd.vx, 2 * cmd.vy, cmd.dyaw]
        joints = np.r_[data.qpos[7:] - Settings.pose, 0.05 * data.qvel[6:], action]
        frame = np.r_[math.sin(angle), math.cos(angle), command, joints, data.qvel[3:6], euler]
        frames.append(np.clip(frame + np.random.uniform(-0.1, 0.1, 35), -18, 18))
        history = torch.tensor(np.concatenate(frames), dtype=torch.float32)[None]
        action = actor(torch.cat([history, encoder(history)], 1)).detach().numpy()[0].clip(-4, 4)
    torque = 40 * (Settings.pose + 0.1 * action - data.qpos[7:]) - data.qvel[6:]
    data.ctrl = np.clip(torque, -30, 30)
    mujoco.mj_step(model, data)
    viewer.render()
