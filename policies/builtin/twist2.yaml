format: 1
name: twist2
catalogue_rank: 20
title: Amazon FAR general tracker, for upright motion
homepage: https://github.com/amazon-far/TWIST2
licence: {name: MIT}
downloads:
  - urls:
      - https://raw.githubusercontent.com/amazon-far/TWIST2/d5c7108e9ef82d1b8770e5b692f27a1294f3aa8a/assets/ckpts/
    files:
      twist2_1017_20k.onnx: 2d1fb3a31e4e967f70ecfefc3ad1e7b2ac491677068b89f60b565a94e7735061
tracker: {primes_history: true}
network: twist2_1017_20k.onnx
default_pose:
  "*_hip_pitch_*": -0.2
  "*_knee_*": 0.4
  "*_ankle_pitch_*": -0.2
  left_shoulder_roll_joint: 0.4
  right_shoulder_roll_joint: -0.4
  "*_elbow_*": 1.2
kp: {"*": 40, "*_hip_*": 100, "*_knee_*": 150, "waist_*": 150, "*_wrist_*": 20}
kd: {"*": 5, "*_hip_*": 2, "*_knee_*": 4, "*_ankle_*": 2, "waist_*": 4, "*_wrist_*": 1}
action: {scale: 0.5, clip: 10, observed: raw}
observation: # The motion and the robot; the ten ticks before; the motion again.
  - terms: &now
      - &speed {term: ref_base_lin_vel, pick: [0, 1]}
      - ref_height
      - ref_roll_pitch
      - &turn {term: ref_base_ang_vel, pick: [2]}
      - ref_joint_pos
      - &gyro {term: base_ang_vel, scale: 0.25}
      - roll_pitch
      - joint_pos_rel
      - &rates {term: joint_vel, scale: 0.05, zero: ["*_ankle_*"]}
      - last_action
  - {terms: *now, history: &past {length: 10, skip: 1, layout: by_frame}}
  - terms: [*speed, ref_height, ref_roll_pitch, *turn, ref_joint_pos]
published:
  kp: {"*_wrist_*": 40}
  kd: {"*_wrist_*": 5}
  action: {clip: null}
  observation:
    - terms: &published_now
        [&centre_speed {term: ref_centre_lin_vel, pick: [0, 1]}, ref_height, ref_roll_pitch, *turn,
         ref_joint_pos, *gyro, roll_pitch, joint_pos_rel, *rates, last_action]
    - {terms: *published_now, history: *past}
    - terms: [*centre_speed, ref_height, ref_roll_pitch, *turn, ref_joint_pos]
