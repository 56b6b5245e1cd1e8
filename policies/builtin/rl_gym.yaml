format: 1
name: rl_gym
catalogue_rank: 130
title: Unitree legs-only walker (legged_gym, LSTM)
homepage: https://github.com/unitreerobotics/unitree_rl_gym
licence: {name: BSD-3-Clause}
downloads:
  - urls:
      - https://raw.githubusercontent.com/unitreerobotics/unitree_rl_gym/276801e46c5d433564f24658bac64f254b7d2d4b/deploy/pre_train/g1/
    files:
      motion.pt: cf668f75b90d1abf73d2b87612a6e76bccc61ff7e083b63582d3f6aaa3c1759d
network: motion.pt
joints: ["left_hip_*", "left_knee_*", "left_ankle_*", "right_hip_*", "right_knee_*", "right_ankle_*"]
default_pose: {"*_hip_pitch_*": -0.1, "*_knee_*": 0.3, "*_ankle_pitch_*": -0.2}
# It was trained with a rigid upper body, for which the stiff waist stands in.
kp:
  "*_hip_*": 100
  "*_knee_*": 150
  "*_ankle_*": 40
  "waist_*": 1500
  "*_shoulder_*": 100
  "*_shoulder_yaw_*": 50
  "*_elbow_*": 50
  "*_wrist_*": 20
kd: {"*": 2, "*_knee_*": 4, "waist_*": 10, "*_wrist_*": 1}
action: {scale: 0.25}
hold: {"waist_*": 0, "*_shoulder_*": 0, "*_elbow_*": 0, "*_wrist_*": 0}
observation:
  - {term: base_ang_vel, scale: 0.25}
  - gravity
  - {term: command, scale: [2, 2, 0.25]}
  - joint_pos_rel
  - {term: joint_vel, scale: 0.05}
  - last_action
  - clock_sin
  - clock_cos
clock: {period_s: 0.8, advances: before}
commands: {vx: [-0.8, 0.8], vy: [-0.5, 0.5], wz: [-1.57, 1.57]}
steering: {yaw_gain: 2, position_latch_m: [0.08, 0.15], yaw_latch_rad: [0.05, 0.10]}
published: # With this soft waist it walks backwards when told to stand.
  release: ["*_shoulder_*", "*_elbow_*", "*_wrist_*"]
  kp: {"waist_*": 300}
  kd: {"waist_*": 3}
  clock: {advances: after}
