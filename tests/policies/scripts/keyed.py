"""A policy that starts on two keys, steers by heading, holds its torque and spins its knees."""

import mujoco
import numpy as np
import onnxruntime
from pynput import keyboard

POSE, KP, SCALE = np.tile([0.4, 0], 4), np.tile([20, 0], 4), np.tile([0.25, 5], 4)
mode, wanted = 0, {"vx": 0.0, "vy": 0.0, "yaw": 0.0}


def on_press(key):
    global mode
    if key.char == "3" and mode == 0:
        mode = 1
    elif key.char == "4" and mode == 1:
        mode = 2


def main():
    session = onnxruntime.InferenceSession("policy.onnx")
    model = mujoco.MjModel.from_xml_path("pup.xml")
    data = mujoco.MjData(model)
    keyboard.Listener(on_press=on_press).start()
    frames, action = np.zeros((3, 30)), np.zeros(8)
    while True:
        if mode == 2:
            w, x, y, z = data.qpos[3:7]
            heading = np.arctan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))
            commands = [wanted["vx"], wanted["vy"], 2.5 * (wanted["yaw"] - heading)]
            angles = (data.qpos[7:] - POSE) * (KP > 0)
            frame = np.r_[data.qvel[3:6], np.multiply(commands, (2, 2, 0.25)), angles]
            frames = np.vstack([np.r_[frame, 0.05 * data.qvel[6:], action], frames[:-1]])
            action = session.run(None, {"obs": frames.reshape(1, -1).astype(np.float32)})[0][0]
            speeds = np.where(KP > 0, 0, SCALE * action)
            spring = KP * (POSE + SCALE * action - data.qpos[7:])
            data.ctrl = spring + 0.3 * (speeds - data.qvel[6:])
        mujoco.mj_step(model, data, nstep=2)


main()
