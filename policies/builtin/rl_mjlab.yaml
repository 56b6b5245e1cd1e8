format: 1
name: rl_mjlab
catalogue_rank: 60
title: Unitree whole-body walker (mjlab)
homepage: https://github.com/unitreerobotics/unitree_rl_mjlab
licence: {name: Apache-2.0}
downloads:
  - urls:
      - https://raw.githubusercontent.com/unitreerobotics/unitree_rl_mjlab/1425b15f73bd4095f0df53709d7c389c3eb9e790/deploy/robots/g1/config/policy/velocity/v0/exported/
    files:
      policy.onnx: 2a66ca6336eadb3c0b34b557763f3e06d01ff8fcf6260dd4cedbd69d6093fc28
network: policy.onnx
default_pose:
  "*_hip_pitch_*": -0.1
  "*_knee_*": 0.3
  "*_ankle_pitch_*": -0.2
  "*_shoulder_pitch_*": 0.35
  left_shoulder_roll_joint: 0.18
  right_shoulder_roll_joint: -0.18
  "*_elbow_*": 0.87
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
  "*": 0.9
  "*_hip_*": 2.6
  "*_hip_roll_*": 6.3
  "*_knee_*": 6.3
  "*_ankle_*": 1.8
  "waist_*": 1.8
  "waist_yaw_*": 2.6
  "*_wrist_pitch_*": 1.1
  "*_wrist_yaw_*": 1.1
action:
  scale:
    "*": 0.44
    "*_hip_*": 0.55
    "*_hip_roll_*": 0.35
    "*_knee_*": 0.35
    "*_ankle_*": 0.44
    "waist_*": 0.44
    "waist_yaw_*": 0.55
    "*_wrist_pitch_*": 0.07
    "*_wrist_yaw_*": 0.07
observation:
  [base_ang_vel, gravity, command, clock_sin, clock_cos, joint_pos_rel, joint_vel, last_action]
clock: {period_s: 0.6, advances: before, standing_shows: zeros}
standing: {below: 0.1}
commands: {vx: [-0.5, 1], vy: [-0.5, 0.5], wz: [-1, 1]}
published:
  release: ["*_shoulder_*", "*_elbow_*", "*_wrist_*"]
