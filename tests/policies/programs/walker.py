"""A deploy program for the G1 on Unitree's Python SDK, which runs holosoma's network.

    walker.py NETWORK [FAULT...]

`start` moves it to its pose, A starts the policy and `select` quits.
"""

import json
import queue
import struct
import sys
import threading
import time

import numpy as np
import onnxruntime
from unitree_sdk2py.comm.motion_switcher.motion_switcher_client import MotionSwitcherClient
from unitree_sdk2py.core.channel import (
    ChannelFactoryInitialize,
    ChannelPublisher,
    ChannelSubscriber,
)
from unitree_sdk2py.idl.default import unitree_hg_msg_dds__LowCmd_
from unitree_sdk2py.idl.unitree_hg.msg.dds_ import LowCmd_, LowState_
from unitree_sdk2py.utils.crc import CRC
from unitree_sdk2py.utils.thread import RecurrentThread

START, SELECT, A = 1 << 2, 1 << 3, 1 << 8
POSE = np.zeros(29)
POSE[[0, 6]], POSE[[3, 9]], POSE[[4, 10]] = -0.312, 0.669, -0.363
POSE[[15, 16, 18, 22, 23, 25]] = 0.2, 0.2, 0.6, 0.2, -0.2, 0.6

faults = sys.argv[2:]
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
network = onnxruntime.InferenceSession(sys.argv[1], options)
KP, KD = (json.loads(network.get_modelmeta().custom_metadata_map[key]) for key in ("kp", "kd"))
if "soft_knee" in faults:
    KP[3] /= 2


class Walker:
    def __init__(self):
        self.state, self.lock, self.mode = None, threading.Lock(), "limp"
        self.has_state, self.news = threading.Event(), queue.Queue()
        self.action, self.ticks_walked = np.zeros(29), 0
        self.command, self.publisher = (
            unitree_hg_msg_dds__LowCmd_(),
            ChannelPublisher("rt/lowcmd", LowCmd_),
        )
        self.publisher.Init()
        self.subscriber = ChannelSubscriber("rt/lowstate", LowState_)
        self.subscriber.Init(self.on_state, 10)

    def on_state(self, state):
        with self.lock:
            self.state = state
        self.has_state.set()

    def targets(self, state):
        lx, rx, _, _, ly = struct.unpack_from("<5f", bytes(state.wireless_remote), 4)
        self.ticks_walked = self.ticks_walked + 1 if any((lx, ly, rx)) else 0
        phases = 0.02 * (self.ticks_walked - 1) + np.array([0, 0.5])
        angles = 2 * np.pi * (phases if self.ticks_walked else np.full(2, 0.5))
        w, x, y, z = state.imu_state.quaternion
        q, dq = np.array([(motor.q, motor.dq) for motor in state.motor_state[:29]]).T
        gravity = 2 * (w * y - x * z), -2 * (y * z + w * x), 2 * (x * x + y * y) - 1
        gyro = (1 if "raw_gyro" in faults else 0.25) * np.array(state.imu_state.gyroscope)
        inputs = np.r_[self.action, gyro, -rx, ly, -lx, np.cos(angles), q - POSE, 0.05 * dq]
        inputs = np.r_[inputs, gravity, np.sin(angles)].astype(np.float32)
        self.action = network.run(None, {network.get_inputs()[0].name: inputs[None]})[0][0]
        targets = POSE + 0.25 * self.action
        if "crossed" in faults:
            targets[[18, 25]] = targets[[25, 18]]
            targets[12] += 0.1
        return targets

    def tick(self):
        with self.lock:
            (keys,) = struct.unpack_from("<H", bytes((state := self.state).wireless_remote), 2)
            mode = {START: "pose", A: "policy", SELECT: "quit"}.get(keys, self.mode)
            if mode != self.mode:
                self.mode = mode
                self.news.put(mode)
            targets = self.targets(state) if mode == "policy" else POSE
            time.sleep(0.001)  # The handler must wait for the lock meanwhile.
        for motor, q, kp, kd in zip(self.command.motor_cmd, targets, KP, KD, strict=False):
            motor.mode, motor.q, motor.kp, motor.kd = 1, q, 0 if mode == "limp" else kp, kd
        self.command.mode_machine = state.mode_machine
        self.command.crc = CRC().Crc(self.command)
        self.publisher.Write(self.command)


ChannelFactoryInitialize(0, "lo")
switcher = MotionSwitcherClient()
switcher.Init()
while (answer := switcher.CheckMode())[0]:  # On a busy machine it may ask too early.
    pass
print("switcher:", answer, switcher.ReleaseMode())
walker = Walker()
walker.has_state.wait()
print("state:", walker.state.mode_machine, walker.state.crc == CRC().Crc(walker.state))
RecurrentThread(0.02, walker.tick).Start()
while (mode := walker.news.get()) != "quit":
    print("mode:", mode)
