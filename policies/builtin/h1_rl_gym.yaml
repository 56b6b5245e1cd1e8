format: 1
name: h1_rl_gym
catalogue_rank: 10
title: Unitree's legs-only H1 walker (legged_gym, LSTM)
homepage: https://github.com/unitreerobotics/unitree_rl_gym
licence: {name: BSD-3-Clause}
robot: h1
downloads:
  - urls:
      - https://raw.githubusercontent.com/unitreerobotics/unitree_rl_gym/276801e46c5d433564f24658bac64f254b7d2d4b/deploy/pre_train/h1/
    files:
      motion.pt: 44a0fbceb81f3877833ae9a398d039bea1759cb0d3c8188181013885f70589eb
network: motion.pt
joints:
  [left_hip_yaw_joint, left_hip_roll_joint, left_hip_pitch_joint, left_knee_joint, left_ankle_joint,
   right_hip_yaw_joint, right_hip_roll_joint, right_hip_pitch_joint, right_knee_joint,
   right_ankle_joint]
default_pose: [0, 0, -0.1, 0.3, -0.2, 0, 0, -0.1, 0.3, -0.2]
kp: [150, 150, 150, 200, 40, 150, 150, 150, 200, 40]
kd: [2, 2, 2, 4, 2, 2, 2, 2, 4, 2]
action: {scale: 0.25}
rigid: ["torso*", "*_shoulder_*", "*_elbow*"]
observation:
  - {term: base_ang_vel, scale: 0.25}
  - gravity
  - {term: command, scale: [2, 2, 0.25]}
  - joint_pos_rel
  - {term: joint_vel, scale: 0.05}
  - last_action
  - clock
clock: {period_s: 0.8, advances: before}
commands: {vx: [-1, 1], vy: [-1, 1], wz: [-1, 1]}
