format: 1
name: asap
catalogue_rank: 50
title: LeCAR-Lab ASAP legs-only walker
homepage: https://github.com/LeCAR-Lab/ASAP
licence: {name: MIT}
downloads:
  - urls:
      - https://raw.githubusercontent.com/LeCAR-Lab/ASAP/91df82c9d0a1f1439dd0bc8e063eef675c23d596/sim2real/models/dec_loco/20250109_231507-noDR_rand_history_loco_stand_height_noise-decoupled_locomotion-g1_29dof/
    files:
      model_6600.onnx: 188aea28fac59adc561b6c5effabc8add608aab3955368755e322831de9af652
network: model_6600.onnx
default_pose: {"*_hip_pitch_*": -0.1, "*_knee_*": 0.3, "*_ankle_pitch_*": -0.2}
kp:
  "*_hip_*": 100
  "*_knee_*": 200
  "*_ankle_*": 20
  "waist_*": 400
  "*_shoulder_pitch_*": 90
  "*_shoulder_roll_*": 60
  "*_shoulder_yaw_*": 20
  "*_elbow_*": 60
  "*_wrist_*": 4
  left_wrist_yaw_joint: 0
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
  joints: ["left_hip_*", "left_knee_*", "left_ankle_*", "right_hip_*", "right_knee_*", "right_ankle_*"]
  scale: 0.25
  clip: 100
  target_range: joint_limits
hold:
  "waist_*": 0
  "*_shoulder_*": 0
  left_shoulder_roll_joint: 0.3
  right_shoulder_roll_joint: -0.3
  "*_elbow_*": 1.0
  "*_wrist_*": 0
# The terms are sorted by name, and the history, itself a term, falls in the middle.
observation:
  - &early
    terms:
      - &a last_action
      - &b {term: base_ang_vel, scale: 0.25}
      - &c {term: command, pick: [2]}
      - &d {term: constant, value: [0.78], scale: 2} # Pelvis height.
      - &e {term: command, pick: [0, 1]}
      - &f walking
      - &g clock_cos
      - &h joint_pos_rel
      - &i {term: joint_vel, scale: 0.05}
  - history: {length: 4, skip: 1, order: newest_first, fill: zeros}
    terms: &frame
      - *a
      - *b
      - *c
      - *d
      - *e
      - *f
      - *g
      - *h
      - *i
      - &j gravity
      - &k
        term: held_pose
        joints: ["waist_*", "left_shoulder_*", "left_elbow_*", "left_wrist_*", "right_shoulder_*",
                 "right_elbow_*", "right_wrist_*"]
      - &l clock_sin
  - &late {terms: [*j, *k, *l]}
clock: {period_s: 0.9, standing_shows: 0}
commands: {vx: [-1, 1], vy: [-0.8, 0.8], wz: [-0.8, 0.8]}
steering:
  walk_latch: {distance_m: [0.04, 0.08], yaw_rad: [0.05, 0.10]}
published:
  release: ["*_shoulder_*", "*_elbow_*", "*_wrist_*"]
  observation:
    - *early
    - {history: {length: 4, skip: 1, order: newest_first, fill: first}, terms: *frame}
    - *late
