"""A deploy program on Unitree's Python SDK that holds the pose in which it finds the robot.

holder.py hg|go INTERFACE [FAULT]
"""

import importlib
import sys
import threading
import time

from unitree_sdk2py.core import channel
from unitree_sdk2py.idl import default
from unitree_sdk2py.utils.crc import CRC

family, interface, fault = [*sys.argv[1:], ""][:3]
messages = importlib.import_module(f"unitree_sdk2py.idl.unitree_{family}.msg.dds_")
input("Press Enter to continue")
if fault == "keyboard":
    threading.Thread(target=input, name="keyboard", daemon=True).start()
if fault == "never":
    time.sleep(600)
channel.ChannelFactoryInitialize(1, "eno7" if interface == "of_config" else interface)
states = channel.ChannelSubscriber("rt/lowstate", messages.LowState_)
states.Init()
publisher = channel.ChannelPublisher("rt/lowcmd", messages.LowCmd_)
publisher.Init()
command, state = getattr(default, f"unitree_{family}_msg_dds__LowCmd_")(), states.Read()
print("crc:", state.crc == CRC().Crc(state))
print("up:", round(state.imu_state.quaternion[0], 1))
for number, (motor, now) in enumerate(zip(command.motor_cmd, state.motor_state, strict=True)):
    is_limp = fault == "limp" or (fault == "limp_3" and number == 3)
    motor.q, motor.kp, motor.kd = now.q, 0 if is_limp else 100 + number, 2
    motor.mode = int(not (fault == "off" or (fault == "off_3" and number == 3)))
    motor.dq = 16000 if family == "go" else 0
if fault == "ankles":
    command.mode_pr = 1
command.crc = CRC().Crc(command) + (fault == "crc")
while fault != "exit":
    due = time.perf_counter() + 0.02
    publisher.Write(command)
    time.sleep(0.019)
    while time.perf_counter() < due:
        pass
raise RuntimeError("no such config")
