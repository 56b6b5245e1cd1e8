format: 1
name: wbc
catalogue_rank: 10
title: General tracker that can lie down and get up
homepage: https://github.com/wbc-mjlab/wbc-g1-deploy
licence: {name: Apache-2.0}
downloads:
  - urls:
      - https://raw.githubusercontent.com/wbc-mjlab/wbc-g1-deploy/066ab157c62ab5bcd9f6ba1459a4bb58bbaf6f9b/config/policy/wbc/params/
    files:
      policy.onnx: 48fdb6ea7181a475116f929fe8cfdcaba86272532d4d94c7753ead1bfb467215
tracker: {anchor: torso_link}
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
  "*": 14.250623098
  "*_hip_*": 40.179238471
  "*_hip_roll_*": 99.098427777
  "*_knee_*": 99.098427777
  "*_ankle_*": 28.501246196
  "waist_*": 28.501246196
  "waist_yaw_*": 40.179238471
  "*_wrist_pitch_*": 16.778327481
  "*_wrist_yaw_*": 16.778327481
kd:
  "*": 0.907222843
  "*_hip_*": 2.557889765
  "*_hip_roll_*": 6.308801854
  "*_knee_*": 6.308801854
  "*_ankle_*": 1.814445687
  "waist_*": 1.814445687
  "waist_yaw_*": 2.557889765
  "*_wrist_pitch_*": 1.068141502
  "*_wrist_yaw_*": 1.068141502
action:
  offset: reference
  scale:
    "*": 0.559624653
    "*_hip_*": 0.518302504
    "*_hip_roll_*": 0.330479511
    "*_knee_*": 0.330479511
    "waist_yaw_*": 0.518302504
    "*_wrist_pitch_*": 0.128141497
    "*_wrist_yaw_*": 0.128141497
observation:
  - ref_height
  - ref_lin_vel
  - ref_ang_vel
  - ref_gravity
  - ref_joint_pos
  - base_ang_vel
  - gravity
  - joint_pos_rel
  - joint_vel
  - last_action
