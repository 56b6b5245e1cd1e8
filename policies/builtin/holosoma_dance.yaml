format: 1
name: holosoma_dance
catalogue_rank: 30
title: Amazon FAR tracker of one 131 s dance (PPO)
homepage: https://github.com/amazon-far/holosoma
licence: {name: Apache-2.0 with a CC-BY-NC-ND-4.0 motion, restrictions: [non-commercial]}
downloads:
  - wheel:
      requirement: holosoma-inference==0.1.3
      sha256: 3c11fd4595bc82921d4c44f77357667828761548c1ce74782ea77937b2ab0ef7
      folder: holosoma_inference/models/wbt
    files:
      ppo_g1_29dof_dancing.onnx: 50c0d577bd950e7a1df74be8fb5e2cef597f8090b1b219b300bbd2711eb23e5f
tracker:
  anchor: torso_link
  motion: {file: ppo_g1_29dof_dancing.onnx, name: dance1_subject2} # From LAFAN1.
network: ppo_g1_29dof_dancing.onnx
default_pose:
  "*_hip_pitch_*": -0.312
  "*_knee_*": 0.669
  "*_ankle_pitch_*": -0.363
  "*_shoulder_pitch_*": 0.2
  left_shoulder_roll_joint: 0.2
  right_shoulder_roll_joint: -0.2
  "*_elbow_*": 0.6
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
  clip: 100
  scale: # A quarter of the torque limit that it was trained with, over kp.
    "*": 0.438577
    "*_hip_*": 0.547546
    "*_hip_roll_*": 0.350661
    "*_knee_*": 0.350661
    "waist_yaw_*": 0.547546
    "*_wrist_pitch_*": 0.074501
    "*_wrist_yaw_*": 0.074501
observation:
  - last_action
  - base_ang_vel
  - joint_pos_rel
  - joint_vel
  - ref_joint_pos
  - ref_joint_vel
  - {term: ref_rotation_error, pick: [0, 1, 3, 4, 6, 7]}
inputs: {time_step: [ref_frame]}
