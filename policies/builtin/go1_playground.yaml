format: 1
name: go1_playground
catalogue_rank: 10
title: MuJoCo Playground's Go1 joystick walker (reads the true base velocity)
homepage: https://github.com/google-deepmind/mujoco_playground
licence: {name: Apache-2.0}
robot: go1
downloads:
  - urls:
      - https://raw.githubusercontent.com/google-deepmind/mujoco_playground/d5e6b47531328468da1eec33b8b304a00bb0873c/mujoco_playground/experimental/sim2sim/onnx/
    files:
      go1_policy.onnx: 386cde6a1eac679e2f2a313ade2b395d9f26905b151ee3b019c2c4163d49b6f2
network: go1_policy.onnx
joints:
  [FR_hip_joint, FR_thigh_joint, FR_calf_joint, FL_hip_joint, FL_thigh_joint, FL_calf_joint,
   RR_hip_joint, RR_thigh_joint, RR_calf_joint, RL_hip_joint, RL_thigh_joint, RL_calf_joint]
default_pose: {"?R_hip_*": 0.1, "?L_hip_*": -0.1, "*_thigh_*": 0.9, "*_calf_*": -1.8}
kp: 35
kd: 0 # Its model damps the joints instead.
actuators: {damping: 0.5, armature: 0.005, friction_loss: {"*": 0.3, "*_calf_*": 1}}
action: {scale: 0.5}
observation: [base_lin_vel, base_ang_vel, gravity, joint_pos_rel, joint_vel, last_action, command]
commands: {vx: [-1.5, 1.5], vy: [-0.8, 0.8], wz: [-1.2, 1.2]}
