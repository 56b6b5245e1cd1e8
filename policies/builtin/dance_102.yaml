format: 1
name: dance_102
catalogue_rank: 40
title: Unitree tracker of one 29 s dance
homepage: https://github.com/unitreerobotics/unitree_rl_lab
licence: {name: Apache-2.0}
downloads:
  - urls:
      - https://raw.githubusercontent.com/PMY9527/unitree_rl_lab/bcf95758b6467650bb985d9aebd5f80c8c2aea49/deploy/robots/g1_29dof/config/policy/mimic/dance_102/
    files:
      exported/policy.onnx: fbf15e133861b3877064579885da26a89e4f9a68d243fe4c2c90aeb702b183e3
      params/G1_Take_102.bvh_60hz.csv: 2fe91cef5de23a6ebf318c130dccf7ecc6c10859675452ea28f077198f06d1e2
tracker:
  anchor: torso_link
  motion: {file: params/G1_Take_102.bvh_60hz.csv, name: dance_102, fps: 60, quaternion: xyzw}
network: exported/policy.onnx
joints: # Isaac Lab's order; a pattern gives the left joint, then the right.
  ["*_hip_pitch_*", waist_yaw_joint, "*_hip_roll_*", waist_roll_joint, "*_hip_yaw_*",
   waist_pitch_joint, "*_knee_*", "*_shoulder_pitch_*", "*_ankle_pitch_*", "*_shoulder_roll_*",
   "*_ankle_roll_*", "*_shoulder_yaw_*", "*_elbow_*", "*_wrist_roll_*", "*_wrist_pitch_*",
   "*_wrist_yaw_*"]
default_pose:
  [-0.302, -0.319, 0.00124, 0.000442, 0.00489, 0.00191, 0.00929, 0.00796, 0.00546, 0.672, 0.67, 0.2,
   0.202, -0.368, -0.355, 0.194, -0.196, -0.00644, 0.00976, 0.00258, -0.00029, 0.605, 0.596, 0.00818,
   0.00322, 0.00293, -0.00339, -0.00955, -0.00715]
kp: {"*": 14.3, "*_hip_*": 40.2, "*_hip_roll_*": 99.1, "*_knee_*": 99.1, "*_ankle_*": 28.5,
     "waist_*": 28.5, "waist_yaw_*": 40.2, "*_wrist_pitch_*": 16.8, "*_wrist_yaw_*": 16.8}
kd: {"*": 0.907, "*_hip_*": 2.56, "*_hip_roll_*": 6.31, "*_knee_*": 6.31, "*_ankle_*": 1.81,
     "waist_*": 1.81, "waist_yaw_*": 2.56, "*_wrist_pitch_*": 1.07, "*_wrist_yaw_*": 1.07}
action:
  scale: {"*": 0.439, "*_hip_*": 0.548, "*_hip_roll_*": 0.351, "*_knee_*": 0.351,
          "waist_yaw_*": 0.548, "*_wrist_pitch_*": 0.0745, "*_wrist_yaw_*": 0.0745}
observation:
  - ref_joint_pos
  - ref_joint_vel
  - {term: ref_rotation_error, pick: [0, 1, 3, 4, 6, 7]}
  - base_ang_vel
  - joint_pos_rel
  - joint_vel
  - last_action
