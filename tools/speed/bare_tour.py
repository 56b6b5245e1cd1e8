"""The published tour with holosoma's walker, as a bare script that uses none of Surefoot's code.

It is the baseline of `make speed`: one ONNX session, a hand-written observation, PD before every
step and no recording. Its argument is a JSON file with the paths, the gains and each seed's draws.
It prints its speed as a multiple of real time, without its start-up.
"""

import json
import math
import sys
import time
from pathlib import Path
from typing import Any

import mujoco
import numpy as np
import onnxruntime

given = json.loads(Path(sys.argv[1]).read_bytes())
stance, default_pose, kp, kd = (np.array(given[key]) for key in ("stance", "pose", "kp", "kd"))
spec = mujoco.MjSpec.from_file(given["mjcf"])
spec.option.timestep, spec.option.integrator = 0.001, mujoco.mjtIntegrator.mjINT_IMPLICITFAST
for geom in [geom for geom in spec.geoms if "rubber_hand" in geom.meshname]:
    geom.pos = (0, 0, 0)
    geom.parent.add_geom(type=geom.type, meshname=geom.meshname)
model = spec.compile()
model.dof_armature[6:] = given["armature"]
model.dof_damping[6:] = model.dof_frictionloss[6:] = 0.01
mujoco.mj_setConst(model, mujoco.MjData(model))
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = options.inter_op_num_threads = 1
session = onnxruntime.InferenceSession(given["onnx"], options)
INPUT = session.get_inputs()[0].name


def steer(qpos: np.ndarray, target: list[float], latches: list[bool]) -> list[float]:
    """Returns vx, vy and wz towards a target of x, y and yaw, and stops when it is near."""
    x, y, _, qw, qx, qy, qz = qpos[:7].tolist()
    heading = math.atan2(2 * (qw * qz + qx * qy), 1 - 2 * (qy * qy + qz * qz))
    dx, dy, cos, sin = target[0] - x, target[1] - y, math.cos(heading), math.sin(heading)
    turn = math.remainder(target[2] - heading, math.tau)
    latches[0] = math.hypot(dx, dy) < (0.2 if latches[0] else 0.1)
    latches[1] = abs(turn) < (0.12 if latches[1] else 0.05)
    errors = [0, 0] if latches[0] else [dx * cos + dy * sin, dy * cos - dx * sin]
    return [min(max(1.5 * error, -1), 1) for error in (*errors, 0 if latches[1] else turn)]


def tour(targets: list[list[float]], punches: list[dict[str, Any]]) -> float:
    """Returns when the robot fell, or the tour's end."""
    data = mujoco.MjData(model)
    qpos, q, dq, ctrl = data.qpos, data.qpos[7:], data.qvel[6:], data.ctrl
    q[:] = stance
    gyro, action, phase = data.sensor("imu-pelvis-angular-velocity").data, np.zeros(29), 0.0
    wanted, latches = stance, [False, False]
    for step in range(125_000):
        if step % 20 == 0 and step >= 3000:
            if step % 5000 == 0:
                latches = [False, False]
            vx, vy, wz = (
                steer(qpos, targets[step // 5000 - 1], latches) if step >= 5000 else [0] * 3
            )
            stands = max(math.hypot(vx, vy), abs(wz)) < 0.01
            phase = -0.02 if stands else phase + 0.02
            angles = math.tau * np.array([0.5, 0.5] if stands else [phase, phase + 0.5])
            gravity = -data.xmat[1, 6:]
            parts = [action, 0.25 * gyro, [wz, vx, vy], np.cos(angles), q - default_pose]
            observation = np.concatenate([*parts, 0.05 * dq, gravity, np.sin(angles)])
            action = session.run(None, {INPUT: observation[None].astype(np.float32)})[0][0]
            wanted = default_pose + 0.25 * action
            wanted[15:] = stance[15:]  # The protocol holds the arms.
        ctrl[:] = kp * (wanted - q) - kd * dq
        if step < 3000:
            qpos[:7], data.qvel[:6] = (0, 0, 0.793, 1, 0, 0, 0), 0
        elif step >= 5000 and step % 5000 <= 80:
            punch = punches[step // 5000 - 1]
            body, force = data.body(punch["body"]), punch["force_n"] * np.array(punch["direction"])
            arm = body.xpos + body.xmat.reshape(3, 3) @ punch["point_m"] - body.xipos
            body.xfrc_applied[:] = np.r_[force, np.cross(arm, force)] * (step % 5000 < 80)
        mujoco.mj_step(model, data)
        if qpos[2] < 0.2:
            break
    return data.time


began = time.process_time()
print(sum(tour(**draws) for draws in given["seeds"]) / (time.process_time() - began))
