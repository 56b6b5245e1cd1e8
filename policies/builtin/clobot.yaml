format: 1
name: clobot
catalogue_rank: 150
title: ClOBOT whole-body walker
homepage: https://huggingface.co/ClOBOT/clobot_g1_walking_model
licence: {name: Apache-2.0}
unverified: its wiring has been tested only on a stand-in network, never on the real weights
downloads:
  - urls:
      - https://raw.githubusercontent.com/rhoyn/teleop-walking-benchmark/11a105f0ebd30afc338c9edcdfd28b09720232cc/policies/clobot/
    files:
      model.onnx: "62a9" # Only the start of the hash is published; the commit pins the file.
network: model.onnx
joints: # Isaac Lab's order; a pattern gives the left joint, then the right.
  ["*_hip_pitch_*", waist_yaw_joint, "*_hip_roll_*", waist_roll_joint, "*_hip_yaw_*",
   waist_pitch_joint, "*_knee_*", "*_shoulder_pitch_*", "*_ankle_pitch_*", "*_shoulder_roll_*",
   "*_ankle_roll_*", "*_shoulder_yaw_*", "*_elbow_*", "*_wrist_roll_*", "*_wrist_pitch_*",
   "*_wrist_yaw_*"]
default_pose:
  left_hip_pitch_joint: -0.264
  right_hip_pitch_joint: -0.245
  left_knee_joint: 0.49
  right_knee_joint: 0.476
  left_ankle_pitch_joint: -0.216
  right_ankle_pitch_joint: -0.199
  "*_shoulder_pitch_*": 0.3
  left_shoulder_roll_joint: 0.25
  right_shoulder_roll_joint: -0.25
  "*_elbow_*": 0.97
  left_wrist_roll_joint: 0.15
  right_wrist_roll_joint: -0.15
kp:
  "*": 14.3
  "*_hip_*": 40.2
  "*_hip_roll_*": 99.1
  "*_knee_*": 99.1
  "*_ankle_*": 28.5
  "waist_*": 28.5
  "waist_yaw_*": 40.2
  "*_wrist_pitch_*": 16.8
  "*_wrist_yaw_*": 16.8
kd:
  "*": 0.907
  "*_hip_*": 2.56
  "*_hip_roll_*": 6.31
  "*_knee_*": 6.31
  "*_ankle_*": 1.81
  "waist_*": 1.81
  "waist_yaw_*": 2.56
  "*_wrist_pitch_*": 1.07
  "*_wrist_yaw_*": 1.07
action:
  clip: 5
  observed: raw
  scale:
    "*": 0.439
    "*_hip_*": 0.548
    "*_hip_roll_*": 0.351
    "*_knee_*": 0.351
    "*_ankle_*": 0.439
    "waist_*": 0.439
    "waist_yaw_*": 0.548
    "*_wrist_pitch_*": 0.0745
    "*_wrist_yaw_*": 0.0745
observation:
  - {term: base_ang_vel, scale: 0.2}
  - gravity
  - command
  - joint_pos_rel
  - {term: joint_vel, scale: 0.05}
  - last_action
  - clock
history: {length: 5}
clock: {period_s: 1.0, offsets: [0, 0.5]}
commands: {vx: [-0.5, 1], vy: [-0.17, 0.17], wz: [-0.7, 0.7]}
published: # Without its arms it falls within seconds.
  release: ["*_shoulder_*", "*_elbow_*", "*_wrist_*"]
