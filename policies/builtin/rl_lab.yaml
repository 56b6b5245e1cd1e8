format: 1
name: rl_lab
catalogue_rank: 100
title: Unitree whole-body walker (Isaac Lab)
homepage: https://github.com/unitreerobotics/unitree_rl_lab
licence: {name: Apache-2.0}
downloads:
  - urls:
      - https://raw.githubusercontent.com/unitreerobotics/unitree_rl_lab/e72a072c4db68b79a816b3b89bf3b6a0525d113e/deploy/robots/g1/config/policy/velocity/v0/exported/
    files:
      policy.onnx: 610c27e463a8f666aa50a06346678c00b4df3859f10b54bcc1f817c28251406f
network: policy.onnx
joints: # Isaac Lab's order; a pattern gives the left joint, then the right.
  ["*_hip_pitch_*", waist_yaw_joint, "*_hip_roll_*", waist_roll_joint, "*_hip_yaw_*",
   waist_pitch_joint, "*_knee_*", "*_shoulder_pitch_*", "*_ankle_pitch_*", "*_shoulder_roll_*",
   "*_ankle_roll_*", "*_shoulder_yaw_*", "*_elbow_*", "*_wrist_roll_*", "*_wrist_pitch_*",
   "*_wrist_yaw_*"]
default_pose:
  "*_hip_pitch_*": -0.1
  "*_knee_*": 0.3
  "*_ankle_pitch_*": -0.2
  "*_shoulder_pitch_*": 0.3
  left_shoulder_roll_joint: 0.25
  right_shoulder_roll_joint: -0.25
  "*_elbow_*": 0.97
  left_wrist_roll_joint: 0.15
  right_wrist_roll_joint: -0.15
kp: {"*": 40, "*_hip_*": 100, "*_knee_*": 150, "waist_*": 200}
kd: {"*": 10, "*_hip_*": 2, "*_knee_*": 4, "*_ankle_*": 2, "waist_*": 5}
action: {scale: 0.25}
observation:
  - {term: base_ang_vel, scale: 0.2}
  - gravity
  - command
  - joint_pos_rel
  - {term: joint_vel, scale: 0.05}
  - last_action
history: {length: 5}
commands: {vx: [-0.5, 1], vy: [-0.3, 0.3], wz: [-0.2, 0.2]}
steering: {position_gain: 2}
published:
  release: &arms ["*_shoulder_*", "*_elbow_*", "*_wrist_*"]
  action: {clip: 10}
  observation:
    - {term: base_ang_vel, scale: 0.2}
    - gravity
    - command
    - {term: joint_pos_rel, as_target: *arms}
    - {term: joint_vel, scale: 0.05, zero: *arms}
    - last_action
