format: 1
name: openwbt
catalogue_rank: 120
title: OpenWBT locomotion policy (GRU)
homepage: https://github.com/GalaxyGeneralRobotics/OpenWBT
licence: {name: Apache-2.0}
downloads:
  - urls:
      - https://raw.githubusercontent.com/GalaxyGeneralRobotics/OpenWBT/2962100aad3afa921daf151d30f5c4c049640358/ckpts/
    files:
      loco.onnx: e6770b3ee53faebc5c25d92133e0f24a5dcd5f4e6183a5cdaf90c7c75e939992
network: loco.onnx
joints: ["left_hip_*", "left_knee_*", "left_ankle_*", "right_hip_*", "right_knee_*", "right_ankle_*"]
default_pose: {"*_hip_pitch_*": -0.1, "*_knee_*": 0.3, "*_ankle_pitch_*": -0.2}
kp:
  "*_hip_*": 100
  "*_knee_*": 150
  "*_ankle_*": 40
  "waist_*": 300
  "*_shoulder_*": 100
  "*_shoulder_yaw_*": 50
  "*_elbow_*": 50
  "*_wrist_*": 20
kd: {"*": 2, "*_knee_*": 4, "waist_*": 3, "*_wrist_*": 1}
action: {scale: 0.25, clip: 100}
hold: {"waist_*": 0, "*_shoulder_*": 0, "*_elbow_*": 0, "*_wrist_*": 0}
observation:
  - {term: command, scale: [2, 2, 0.25]}
  - gravity
  - {term: base_ang_vel, scale: 0.25}
  - joint_pos_rel
  - {term: joint_vel, scale: 0.05}
  - last_action
  - clock_sin
observation_clip: 100
clock: # Its makers stop the clock on an operator's signal. Here a zero command is that signal.
  period_s: 0.6666666666666666
  offsets: [0.5, 0]
  start: 0.3
  advances: before
  stance_share: 0.6
  while_standing: restarts
  standing_shows: 0.3
commands: {vx: [-0.3, 0.3], vy: [-0.3, 0.3], wz: [-0.3, 0.3]}
dead_band: 0.1
steering: {position_gain: 2, yaw_gain: 2, position_latch_m: [0.05, 0.10], yaw_latch_rad: [0.05, 0.10]}
published:
  release: ["*_shoulder_*", "*_elbow_*", "*_wrist_*"]
  dead_band: 0
