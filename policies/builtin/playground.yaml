format: 1
name: playground
catalogue_rank: 140
title: MuJoCo Playground joystick walker (reads the true base velocity)
homepage: https://github.com/google-deepmind/mujoco_playground
licence: {name: Apache-2.0}
downloads:
  - urls:
      - https://raw.githubusercontent.com/google-deepmind/mujoco_playground/d5e6b47531328468da1eec33b8b304a00bb0873c/mujoco_playground/experimental/sim2sim/onnx/
    files:
      g1_policy.onnx: db2eb258494c1297c43d2b9ffa94cdbde97654c2a44cbab0b40fd4b990752a5b
network: g1_policy.onnx
default_pose:
  "*_hip_pitch_*": -0.312
  "*_knee_*": 0.669
  "*_ankle_pitch_*": -0.363
  "*_shoulder_pitch_*": 0.2
  left_shoulder_roll_joint: 0.2
  right_shoulder_roll_joint: -0.2
  "*_elbow_*": 0.6
  "waist_pitch_*": 0.073
kp: {"*": 75, "*_ankle_pitch_*": 20, "*_ankle_roll_*": 2, "*_wrist_*": 2}
kd: {"*": 2, "*_ankle_pitch_*": 1, "*_ankle_roll_*": 0.2, "*_wrist_*": 0.2} # Its model's joint damping.
action: {scale: 0.5, target_range: joint_limits}
observation:
  - imu_lin_vel
  - base_ang_vel
  - gravity
  - command
  - joint_pos_rel
  - joint_vel
  - last_action
  - clock_cos
  - clock_sin
clock: {period_s: 0.6666666666666666, offsets: [0, 0.5]}
commands: {vx: [-1, 1], vy: [-0.5, 0.5], wz: [-1, 1]}
