format: 1
name: robomimic
catalogue_rank: 40
title: RoboMimic_Deploy locomotion mode (LSTM)
homepage: https://github.com/ccrpRepo/RoboMimic_Deploy
licence: {restrictions: [none declared]}
downloads:
  - urls:
      - https://raw.githubusercontent.com/ccrpRepo/RoboMimic_Deploy/ffe3d405a6e16f986d16d7c4bfb9f99d054ee513/policy/loco_mode/model/
    files:
      policy_29dof.pt: d1d91b0201beeb649a4624ba40052d10fe4aebe98bf6f4847decf75dd1fee2da
# Its makers warm the LSTM up on zeros once, at load. Here every run starts from a cleared memory.
network: policy_29dof.pt
joints: # Isaac Lab's order; a pattern gives the left joint, then the right.
  ["*_hip_pitch_*", waist_yaw_joint, "*_hip_roll_*", waist_roll_joint, "*_hip_yaw_*",
   waist_pitch_joint, "*_knee_*", "*_shoulder_pitch_*", "*_ankle_pitch_*", "*_shoulder_roll_*",
   "*_ankle_roll_*", "*_shoulder_yaw_*", "*_elbow_*", "*_wrist_roll_*", "*_wrist_pitch_*",
   "*_wrist_yaw_*"]
default_pose:
  "*_hip_pitch_*": -0.2
  "*_knee_*": 0.42
  "*_ankle_pitch_*": -0.23
  "*_shoulder_pitch_*": 0.35
  left_shoulder_roll_joint: 0.18
  right_shoulder_roll_joint: -0.18
  "*_elbow_*": 0.87
kp:
  "*_hip_*": 150
  "*_hip_pitch_*": 200
  "*_knee_*": 200
  "*_ankle_*": 20
  "waist_*": 200
  "*_shoulder_*": 100
  "*_shoulder_yaw_*": 50
  "*_elbow_*": 50
  "*_wrist_*": 40
kd: {"*": 2, "*_hip_*": 5, "*_knee_*": 5, "waist_*": 5}
action: {scale: 0.25, clip: 100}
observation: [base_ang_vel, gravity, command, joint_pos_rel, joint_vel, last_action]
observation_clip: 100
commands: {vx: [-0.4, 0.7], vy: [-0.4, 0.4], wz: [-1.57, 1.57]}
steering:
  speed_cap: 0.4
  limits: {vx: [-0.4, 0.7], vy: [-0.4, 0.4], wz: [-0.8, 0.8]}
published:
  release: &arms ["*_shoulder_*", "*_elbow_*", "*_wrist_*"]
  observation:
    - base_ang_vel
    - gravity
    - command
    - {term: joint_pos_rel, zero: *arms}
    - {term: joint_vel, zero: *arms}
    - last_action
