format: 1
name: holosoma_t1
catalogue_rank: 10
title: Amazon FAR walker for the Booster T1 (FastSAC)
homepage: https://github.com/amazon-far/holosoma
licence: {name: Apache-2.0}
robot: t1
downloads:
  - wheel:
      requirement: holosoma-inference==0.1.3
      sha256: 3c11fd4595bc82921d4c44f77357667828761548c1ce74782ea77937b2ab0ef7
      folder: holosoma_inference/models/loco/t1_29dof
    files:
      fastsac_t1_29dof.onnx: 577d5b6dac8cc9a198b9eb9114b319df3ed4f95b3e84908377ad7a39b10f9fe3
      ppo_t1_29dof.onnx: 072e6cd989db4c62f45947a0c3393842e2cebde803e6185ef169a5673dbbdd69
network: fastsac_t1_29dof.onnx
default_pose:
  "*_Shoulder_Pitch": 0.2
  Left_Shoulder_Roll: -1.35
  Right_Shoulder_Roll: 1.35
  Left_Elbow_Yaw: -0.5
  Right_Elbow_Yaw: 0.5
  "*_Hip_Pitch": -0.2
  "*_Knee_Pitch": 0.4
  "*_Ankle_Pitch": -0.25
kp: {"*": 20, "*Head_*": 5, Waist: 200, "*_Hip_*": 200, "*_Knee_*": 200, "*_Ankle_*": 50}
kd: {"*": 0.5, Waist: 5, "*_Hip_*": 5, "*_Knee_*": 5, "*_Ankle_*": 3}
action: {scale: 0.25, clip: 100}
observation:
  - last_action
  - base_ang_vel
  - {term: command, pick: [2, 0, 1]}
  - clock_cos
  - joint_pos_rel
  - {term: joint_vel, scale: 0.1}
  - gravity
  - clock_sin
clock:
  period_s: 1.0
  offsets: [0, 0.5]
  advances: before
  while_standing: restarts
  restart: -0.02
  standing_shows: 0.5
standing: {measure: larger, below: 0.01}
commands: {vx: [-1, 1], vy: [-1, 1], wz: [-1, 1]}
