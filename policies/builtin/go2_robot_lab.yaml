format: 1
name: go2_robot_lab
catalogue_rank: 20
title: robot_lab's Go2 walker, as rl_sar deploys it
homepage: https://github.com/fan-ziqi/rl_sar
licence: {name: Apache-2.0}
robot: go2
downloads:
  - urls:
      - https://raw.githubusercontent.com/fan-ziqi/rl_sar/e384912fb4b24cb09bfe190686b113b7348019c9/policy/go2/robot_lab/
    files:
      policy.pt: 9f14cb95e74ac9e5e30954da0fc0c33eaa41e337852ebed19fcee869279ade0b
network: policy.pt
joints:
  [FR_hip_joint, FR_thigh_joint, FR_calf_joint, FL_hip_joint, FL_thigh_joint, FL_calf_joint,
   RR_hip_joint, RR_thigh_joint, RR_calf_joint, RL_hip_joint, RL_thigh_joint, RL_calf_joint]
default_pose: {"*_thigh_*": 0.8, "*_calf_*": -1.5}
kp: 20
kd: 0.5
torque_limit: 23.5
action: {scale: {"*": 0.25, "*_hip_*": 0.125}, clip: 100}
observation:
  - {term: base_ang_vel, scale: 0.25}
  - gravity
  - command
  - joint_pos_rel
  - {term: joint_vel, scale: 0.05}
  - last_action
observation_clip: 100
commands: {vx: [-1, 1], vy: [-1, 1], wz: [-1, 1]}
