format: 1
name: holosoma
catalogue_rank: 70
title: Amazon FAR whole-body walker (FastSAC)
homepage: https://github.com/amazon-far/holosoma
licence: {name: Apache-2.0}
downloads:
  - urls:
      - https://raw.githubusercontent.com/amazon-far/holosoma/fc600e7db2de580509eedaa656ca6c601bd3af9b/src/holosoma_inference/holosoma_inference/models/loco/g1_29dof/
    wheel:
      requirement: holosoma-inference==0.1.3
      sha256: 3c11fd4595bc82921d4c44f77357667828761548c1ce74782ea77937b2ab0ef7
      folder: holosoma_inference/models/loco/g1_29dof
    files:
      fastsac_g1_29dof.onnx: 8346fd90778439395922a8c7256f24125ae84b8dea949128bac9e23c02bc7717
      ppo_g1_29dof.onnx: c9d310f479c2da1e86f468de24f64e102a2a275c14eed0fa341473612d942294
network: fastsac_g1_29dof.onnx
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
action: {scale: 0.25, clip: 100}
observation:
  - last_action
  - {term: base_ang_vel, scale: 0.25}
  - {term: command, pick: [2, 0, 1]}
  - clock_cos
  - joint_pos_rel
  - {term: joint_vel, scale: 0.05}
  - gravity
  - clock_sin
clock:
  period_s: 1.0
  offsets: [0, 0.5]
  advances: before
  while_standing: restarts
  restart: -0.02 # One tick short of 0, so that the first step after standing shows phase 0.
  standing_shows: 0.5
standing: {measure: larger, below: 0.01}
commands: {vx: [-1, 1], vy: [-1, 1], wz: [-1, 1]}
published:
  action: {clip: null}
  release: ["*_shoulder_*", "*_elbow_*", "*_wrist_*"]
  release_blend_s: 1.5
