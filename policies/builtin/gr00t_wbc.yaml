format: 1
name: gr00t_wbc
catalogue_rank: 10
title: NVIDIA GR00T decoupled whole-body controller
homepage: https://github.com/NVlabs/GR00T-WholeBodyControl
licence: {name: NVIDIA Open Model License}
downloads:
  - urls:
      - https://media.githubusercontent.com/media/NVlabs/GR00T-WholeBodyControl/1983e88888217f6c69283cf3a9d1af01e87f07af/decoupled_wbc/sim2mujoco/resources/robots/g1/policy/
      - https://raw.githubusercontent.com/songlin/decoupled_wbc/33317fa171360e2f8912b5e006fae0362e2ca001/sim2mujoco/resources/robots/g1/policy/
    files:
      GR00T-WholeBodyControl-Walk.onnx: 7c82255b6905ffcc4468fa7f8ddcf7b70db168cf1042107ccab887cb6a8e5407
      GR00T-WholeBodyControl-Balance.onnx: f645da599d4ca3d29ed273c8f4712620bb680d34977469ca3aeabe5bb9631c18
network: GR00T-WholeBodyControl-Walk.onnx
standing_network: GR00T-WholeBodyControl-Balance.onnx
standing: {below: 0.050000001} # Up to and including 0.05.
default_pose: {"*_hip_pitch_*": -0.1, "*_knee_*": 0.3, "*_ankle_pitch_*": -0.2}
kp: {"*": 100, "*_hip_*": 150, "*_knee_*": 200, "*_ankle_*": 40, "waist_*": 250}
kd: {"*": 0.5, "*_hip_*": 2, "*_knee_*": 4, "*_ankle_*": 2, "waist_*": 5}
action:
  joints: ["left_hip_*", "left_knee_*", "left_ankle_*", "right_hip_*", "right_knee_*", "right_ankle_*", "waist_*"]
  scale: 0.25
hold: {"*_shoulder_*": 0, "*_elbow_*": 0, "*_wrist_*": 0}
observation:
  - {term: command, scale: [2, 2, 0.5]}
  - {term: constant, value: [0.74, 0, 0, 0]} # Pelvis height; torso roll, pitch and yaw.
  - {term: base_ang_vel, scale: 0.5}
  - gravity
  - joint_pos_rel
  - {term: joint_vel, scale: 0.05}
  - last_action
history: {length: 6, layout: by_frame, fill: zeros}
commands: {vx: [-0.5, 1], vy: [-0.5, 0.5], wz: [-1, 1]} # Its makers state no range; it follows these.
steering:
  speed_cap: 0.5
  limits: {vx: [-0.5, 0.5], vy: [-0.5, 0.5], wz: [-1, 1]}
published:
  release: ["*_shoulder_*", "*_elbow_*", "*_wrist_*"]
