"""A command that is typed, a clock that rests, old sensors, another joint order and a blend."""

import select
import sys
import time

import mujoco
import mujoco.viewer
import numpy as np
import onnxruntime

ORDER = [0, 2, 4, 6, 1, 3, 5, 7]
POSE, KP = np.tile([0.4, -0.8], 4), np.tile([30, 45], 4)
session = onnxruntime.InferenceSession("policy.onnx")
model = mujoco.MjModel.from_xml_path("pup.xml")
data = mujoco.MjData(model)
forward = left = turn = phase = 0.0
action, targets, step = np.zeros(8), POSE.copy(), 0
with mujoco.viewer.launch_passive(model, data) as viewer:
    while viewer.is_running():
        if select.select([sys.stdin], [], [], 0)[0]:
            forward, left, turn = map(float, sys.stdin.readline().split())
        walks = np.linalg.norm([forward, left, turn]) >= 0.1
        if step % 4 == 0:
            clock = walks * np.array([np.cos(2 * np.pi * phase), np.sin(2 * np.pi * phase)])
            down = -data.site("imu").xmat[6:]
            joints = np.r_[(data.qpos[7:] - POSE)[ORDER], 0.1 * data.qvel[6:][ORDER], action]
            inputs = np.r_[
                down, 0.25 * data.sensor("gyro").data, forward, left, turn, clock, joints
            ]
            new = session.run(None, {"obs": inputs[None].astype(np.float32)})[0][0].clip(-1, 1)
            targets[ORDER] = POSE[ORDER] + 0.5 * (0.8 * new + 0.2 * action)
            action = new
        data.ctrl = KP * (targets - data.qpos[7:]) - 0.8 * data.qvel[6:]
        mujoco.mj_step(model, data)
        phase, step = phase + walks * 1.5 * 0.005, step + 1
        time.sleep(0.005)
