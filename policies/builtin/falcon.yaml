format: 1
name: falcon
catalogue_rank: 110
title: LeCAR-Lab FALCON legs-and-waist walker
homepage: https://github.com/LeCAR-Lab/FALCON
licence: {name: MIT}
downloads:
  - urls:
      - https://raw.githubusercontent.com/LeCAR-Lab/FALCON/25ad085bcb6052b6a192712bb5fd6c149f360787/sim2real/models/dec_loco/
    files:
      g1_29dof.onnx: ffea7587b53aecc6ea8a3fc48dcb575cc73f347be7e918cc4adf2b2501164a0e
network: g1_29dof.onnx
default_pose: {"*_hip_pitch_*": -0.1, "*_knee_*": 0.3, "*_ankle_pitch_*": -0.2}
kp:
  "*_hip_*": 100
  "*_knee_*": 200
  "*_ankle_*": 20
  "waist_*": 300
  "*_shoulder_pitch_*": 90
  "*_shoulder_roll_*": 60
  "*_shoulder_yaw_*": 20
  "*_elbow_*": 60
  "*_wrist_*": 4
kd:
  "*_hip_*": 2.5
  "*_knee_*": 5
  "*_ankle_pitch_*": 0.2
  "*_ankle_roll_*": 0.1
  "waist_*": 5
  "*_shoulder_pitch_*": 2
  "*_shoulder_roll_*": 1
  "*_shoulder_yaw_*": 0.4
  "*_elbow_*": 1
  "*_wrist_*": 0.2
action:
  joints: ["left_hip_*", "left_knee_*", "left_ankle_*", "right_hip_*", "right_knee_*", "right_ankle_*", "waist_*"]
  scale: 0.25
  clip: 100
  target_range: joint_limits
hold: {"*_shoulder_*": 0, "*_elbow_*": 0, "*_wrist_*": 0}
observation:
  - last_action
  - {term: base_ang_vel, scale: 0.25}
  - {term: command, pick: [2, 0, 1]}
  - walking
  - {term: constant, value: [0, 0, 0]} # Waist angles.
  - clock_cos
  - joint_pos_rel
  - {term: joint_vel, scale: 0.05}
  - gravity
  - term: held_pose
    joints: &arm_order
      ["left_shoulder_*", "left_elbow_*", "left_wrist_*", "right_shoulder_*", "right_elbow_*",
       "right_wrist_*"]
  - clock_sin
clock: {period_s: 0.9, standing_shows: 0}
commands: {vx: [-0.6, 0.9], vy: [-0.5, 0.5], wz: [-0.8, 0.8]}
steering:
  position_gain: 2.0
  speed_cap: 0.9
  approach: {gain: 2.0, speed_cap: 0.9, vx: [-0.6, 0.9], vy: [-0.5, 0.5]}
published:
  release: &arms ["*_shoulder_*", "*_elbow_*", "*_wrist_*"]
  clock: {advances: before, while_standing: pauses, standing_shows: null}
  observation:
    - last_action
    - {term: base_ang_vel, scale: 0.25}
    - {term: command, pick: [2, 0, 1]}
    - walking
    - {term: constant, value: [0, 0, 0]} # Waist angles.
    - clock_cos
    - {term: joint_pos_rel, zero: *arms}
    - {term: joint_vel, scale: 0.05, zero: *arms}
    - gravity
    - {term: held_pose, joints: *arm_order, zero: *arms}
    - clock_sin
