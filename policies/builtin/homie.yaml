format: 1
name: homie
catalogue_rank: 30
title: OpenHomie leg policy
homepage: https://github.com/InternRobotics/OpenHomie
licence: {name: CC-BY-NC-4.0, restrictions: [non-commercial]}
downloads:
  - urls:
      - https://raw.githubusercontent.com/InternRobotics/OpenHomie/cefcd85fcf81f529e8be065795fb2a7273e69435/HomieDeploy/
    files:
      deploy.onnx: afe6363c83c8b9ab8b1a2fed598fce7de35ff045eee1a95b336fd6720e3d3d49
network: deploy.onnx
joints: # All but waist roll and pitch.
  ["left_hip_*", "left_knee_*", "left_ankle_*", "right_hip_*", "right_knee_*", "right_ankle_*",
   waist_yaw_joint, "left_shoulder_*", "left_elbow_*", "left_wrist_*", "right_shoulder_*",
   "right_elbow_*", "right_wrist_*"]
default_pose: {"*_hip_pitch_*": -0.1, "*_knee_*": 0.3, "*_ankle_pitch_*": -0.2}
kp:
  "*_hip_*": 150
  "*_knee_*": 300
  "*_ankle_*": 40
  "waist_*": 300
  "*_shoulder_*": 150
  "*_elbow_*": 100
  "*_wrist_*": 10
  "*_wrist_yaw_*": 5
kd:
  "*_hip_*": 2
  "*_knee_*": 4
  "*_ankle_*": 2
  "waist_*": 5
  "*_shoulder_*": 4
  "*_elbow_*": 1
  "*_wrist_*": 0.5
action:
  joints: ["left_hip_*", "left_knee_*", "left_ankle_*", "right_hip_*", "right_knee_*", "right_ankle_*"]
  scale: 0.25
  clip: 100
hold: {"waist_*": 0, "*_shoulder_*": 0, "*_elbow_*": 0, "*_wrist_*": 0}
# Training scales wz by 0.5 and the robot code by 0.25, so it turns at half the commanded rate.
observation:
  - {term: command, scale: [2, 2, 0.25]}
  - {term: constant, value: [0.74]} # Pelvis height.
  - {term: base_ang_vel, scale: 0.5}
  - gravity
  - joint_pos_rel
  - {term: joint_vel, scale: 0.05}
  - last_action
history: {length: 6, layout: by_frame, fill: zeros}
commands: {vx: [-0.8, 1.2], vy: [-0.5, 0.5], wz: [-0.8, 0.8]}
steering:
  speed_cap: 0.4
  limits: {vx: [-0.4, 0.4], vy: [-0.4, 0.4], wz: [-0.8, 0.8]}
  approach: {gain: 0.8, speed_cap: 0.4, vx: [-0.25, 0.4], vy: [-0.25, 0.25]}
  face_travel: {between_m: [0.35, 1.0], gain: 1.2}
published:
  release: &arms ["*_shoulder_*", "*_elbow_*", "*_wrist_*"]
  history: {fill: first}
  observation:
    - {term: command, scale: [2, 2, 0.25]}
    - {term: constant, value: [0.74]} # Pelvis height.
    - {term: base_ang_vel, scale: 0.5}
    - gravity
    - {term: joint_pos_rel, zero: *arms}
    - {term: joint_vel, scale: 0.05, zero: *arms}
    - last_action
