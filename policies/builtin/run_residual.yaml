format: 1
name: run_residual
catalogue_rank: 90
title: RuN motion generator with a residual running policy
homepage: https://github.com/PMY9527/RUN_DEPLOY
licence: {restrictions: [none declared]}
unverified: its wiring has been tested only on a stand-in network, never on the real weights
downloads:
  - urls:
      - https://raw.githubusercontent.com/PMY9527/RUN_DEPLOY/d6dba9c560c1a201dde244d1e2e600a399d8a607/robots/g1_29dof/config/policy/velocity/
    files:
      cmg/exported/cmg_exported_new.onnx: e7d1ee2e67e8d2c4e0fb179ddc328e96bb10bfbd8d636b4bdd635182b34fb97e
      residual/exported/point25.onnx: 5124422b4deb64cbf20cd9b7fb9f3bde9f1f0269fff9d4d4a93512cdcfdf9089
network: residual/exported/point25.onnx
generator:
  network: cmg/exported/cmg_exported_new.onnx
  command_smoothing: 0.4
  feedback: 0.05
  command: {mean: [0.882105529, 0, 0], std: [0.770421565, 0.196364716, 0.595767558]}
  motion:
    mean: [-0.138017774, -0.019054532, 0, 0.675016761, -0.054788359, 0, -0.138017803, 0.019054523,
           0, 0.67501688, -0.054788336, 0, 0, 0, 0.042506672, 0.2713103, 0.373977512, -0.410876751,
           0.636402845, 0, 0, 0, 0.27131018, -0.373977512, 0.410876781, 0.636402309, 0, 0, 0,
           0.017883565, 0, 0, -0.000563065, 0.026060237, 0, 0.017883543, 0, 0, -0.000563073,
           0.02606024, 0, 0, 0, -0.014521263, 0.017896516, 0, 0, -0.004742092, 0, 0, 0, 0.01789652,
           0, 0, -0.004742094, 0, 0, 0]
    std: [0.306055456, 0.104258813, 0.100000001, 0.311078489, 0.231486648, 0.100000001,
          0.306055456, 0.104258798, 0.100000001, 0.31107825, 0.231486648, 0.100000001, 0.190625548,
          0.100000001, 0.100000001, 0.215748578, 0.100000001, 0.217310473, 0.541980505,
          0.100000001, 0.100000001, 0.100000001, 0.215748414, 0.100000001, 0.217310473,
          0.541980505, 0.100000001, 0.100000001, 0.100000001, 1.94409943, 0.100000001, 0.100000001,
          3.34542727, 2.35869026, 0.100000001, 1.94409919, 0.100000001, 0.100000001, 3.34542727,
          2.35869026, 0.100000001, 0.100000001, 0.100000001, 0.390017211, 1.29102993, 0.100000001,
          0.100000001, 1.3150996, 0.100000001, 0.100000001, 0.100000001, 1.29102993, 0.100000001,
          0.100000001, 1.3150996, 0.100000001, 0.100000001, 0.100000001]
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
kp: {"*": 40, "*_hip_*": 70, "*_knee_*": 120, "waist_yaw_*": 150}
kd: {"*": 2, "*_hip_*": 2.5, "*_hip_roll_*": 4, "*_knee_*": 5.2, "waist_*": 5}
action: {scale: 0.25}
observation: [base_ang_vel, gravity, command, joint_pos_rel, joint_vel, last_action]
history: {length: 5}
commands: {vx: [0, 3.5], vy: [0, 0], wz: [-1, 1]}
steering:
  limits: {vx: [0, 1.5], vy: [0, 0], wz: [-1, 1]}
  min_forward: 0.5
published:
  release: &arms ["*_shoulder_*", "*_elbow_*", "*_wrist_*"]
  generator:
    feedback: {"*_hip_*": 0.05, "*_knee_*": 0.05, "*_ankle_*": 0.05, "waist_*": 0.05}
  observation:
    - base_ang_vel
    - gravity
    - command
    - {term: joint_pos_rel, as_target: *arms}
    - {term: joint_vel, zero: *arms}
    - last_action
