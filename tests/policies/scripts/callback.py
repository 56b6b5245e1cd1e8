"""A control callback on the model's servos, with an accelerometer, a raw phase and a rate limit."""

import threading
from pathlib import Path

import hid
import mujoco
import numpy as np
import onnxruntime
from mujoco import viewer

POSE = np.tile([0.4, -0.8], 4)


class Gamepad:
    def __init__(self):
        self.left_stick_x = self.left_stick_y = self.right_stick_x = 0.0
        threading.Thread(target=self.listen, daemon=True).start()

    def listen(self):
        device = hid.device()
        while True:
            if report := device.read(64):
                self.left_stick_x, self.left_stick_y, self.right_stick_x = report[:3]


class Controller:
    def __init__(self):
        self.session, self.pad = onnxruntime.InferenceSession("policy.onnx"), Gamepad()
        self.steps, self.targets, self.command = 0, POSE, np.zeros(3)

    def control(self, model, data):
        pad, self.steps = self.pad, self.steps + 1
        self.command[:] = -1.5 * pad.left_stick_y, -pad.left_stick_x, -2 * pad.right_stick_x
        if self.steps % 4 == 0:
            imu = np.r_[data.sensor("gyro").data, data.sensor("acc").data]
            inputs = np.r_[imu, self.command, data.qpos[7:], data.time % 0.73 / 0.73]
            action = self.session.run(["actions"], {"obs": inputs[None].astype(np.float32)})[0][0]
            self.targets = np.clip(POSE + 0.5 * action, self.targets - 0.2, self.targets + 0.2)
            data.ctrl = self.targets


def load():
    text = Path("pup.xml").read_text().replace("<motor ", '<position kp="35" kv="0.5" ')
    model = mujoco.MjModel.from_xml_string(text)
    data = mujoco.MjData(model)
    mujoco.set_mjcb_control(Controller().control)
    return model, data


viewer.launch(loader=load)
