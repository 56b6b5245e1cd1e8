format: 1
name: go2_rl_lab
catalogue_rank: 10
title: Unitree's Go2 walker (Isaac Lab)
homepage: https://github.com/unitreerobotics/unitree_rl_lab
licence: {name: Apache-2.0}
robot: go2
downloads:
  - urls:
      - https://raw.githubusercontent.com/PMY9527/unitree_rl_lab/25d7e9fb240a92e983fa472c23858948b1ab897a/deploy/robots/go2/config/policy/velocity/v0/exported/
    files:
      policy.onnx: f5c84a80a1a43495fd7bd1f53020a19f30c3654044dd8a7e04e292424e05a9fd
network: policy.onnx
joints: # Isaac Lab's order.
  [FL_hip_joint, FR_hip_joint, RL_hip_joint, RR_hip_joint,
   FL_thigh_joint, FR_thigh_joint, RL_thigh_joint, RR_thigh_joint,
   FL_calf_joint, FR_calf_joint, RL_calf_joint, RR_calf_joint]
default_pose: [0.1, -0.1, 0.1, -0.1, 0.8, 0.8, 1, 1, -1.5, -1.5, -1.5, -1.5]
kp: 25
kd: 0.5
action: {scale: 0.25}
observation:
  - {term: base_ang_vel, scale: 0.2}
  - gravity
  - command
  - joint_pos_rel
  - {term: joint_vel, scale: 0.05}
  - last_action
commands: {vx: [-1, 1], vy: [-0.4, 0.4], wz: [-1, 1]}
