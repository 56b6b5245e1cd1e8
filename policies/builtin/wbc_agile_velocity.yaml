format: 1
name: wbc_agile_velocity
catalogue_rank: 155
title: NVIDIA's WBC-AGILE walker, for the legs and waist
homepage: https://github.com/nvidia-isaac/WBC-AGILE
licence: {name: Apache-2.0}
downloads:
  - urls:
      - https://raw.githubusercontent.com/Adyansh04/grove-g1/97bfb9ba13569a593b5e3ecfc5ed1d4208b2b681/workspace/src/g1_controllers/policy/
    files:
      unitree_g1_velocity_e2e.onnx: 8995f2462ba2d0d83afe08905148f6373990d50018610663a539225d268ef33b
network: unitree_g1_velocity_e2e.onnx
joints: # Isaac Lab's order; a pattern gives the left joint, then the right.
  ["*_hip_pitch_*", waist_yaw_joint, "*_hip_roll_*", waist_roll_joint, "*_hip_yaw_*",
   waist_pitch_joint, "*_knee_*", "*_shoulder_pitch_*", "*_ankle_pitch_*", "*_shoulder_roll_*",
   "*_ankle_roll_*", "*_shoulder_yaw_*", "*_elbow_*", "*_wrist_roll_*", "*_wrist_pitch_*",
   "*_wrist_yaw_*"]
default_pose: {"*_hip_pitch_*": -0.1, "*_knee_*": 0.3, "*_ankle_pitch_*": -0.2}
kp: {"*_hip_*": 100, "*_knee_*": 200, "*_ankle_*": 20, "waist_*": 300, "*_shoulder_pitch_*": 90,
     "*_shoulder_roll_*": 60, "*_shoulder_yaw_*": 20, "*_elbow_*": 60, "*_wrist_*": 4}
kd: {"*_hip_*": 2.5, "*_knee_*": 5, "*_ankle_pitch_*": 0.2, "*_ankle_roll_*": 0.1, "waist_*": 5,
     "*_shoulder_pitch_*": 2, "*_shoulder_roll_*": 1, "*_shoulder_yaw_*": 0.4, "*_elbow_*": 1,
     "*_wrist_*": 0.2}
# The graph builds its own observation from the raw state, and gives absolute targets.
output: action_joint_pos
action:
  joints: ["*_hip_pitch_*", "*_hip_roll_*", waist_roll_joint, "*_hip_yaw_*", waist_pitch_joint,
           "*_knee_*", "*_ankle_pitch_*", "*_ankle_roll_*"]
  scale: 1
  offset: 0
hold: {waist_yaw_joint: 0, "*_shoulder_*": 0, "*_elbow_*": 0, "*_wrist_*": 0}
observation: [base_quat]
inputs:
  root_ang_vel_b: [base_ang_vel]
  velocity_commands: [command]
  joint_pos: [joint_pos]
  joint_vel: [joint_vel]
commands: {vx: [-0.5, 0.5], vy: [-0.5, 0.5], wz: [-1, 1]}
published: # Its histories still start at zero, where the benchmark fills them with the first frame.
  release: ["*_shoulder_*", "*_elbow_*", "*_wrist_*"]
