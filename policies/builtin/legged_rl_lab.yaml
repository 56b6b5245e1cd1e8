format: 1
extends: rl_lab
name: legged_rl_lab
catalogue_rank: 160
title: legged_rl_lab's whole-body walker, which only goes forwards
homepage: https://github.com/zihanwang0422/legged_rl_lab
licence: {name: not stated, restrictions: [none declared]}
downloads:
  - urls:
      - https://raw.githubusercontent.com/zihanwang0422/legged_rl_lab/a0b2c98c20ffd6e9b5a6488dbece3675e4685b85/deploy/g1_deploy/exported_policy/
    files:
      g1_flat_1.onnx: 26679e18977a3c5d26b4e653aaa46ef4f30fe862e7df719a2d5b77f1ebfab746
network: g1_flat_1.onnx
kp: {"waist_roll_*": 40, "waist_pitch_*": 40}
kd: {"*_shoulder_*": 1, "*_elbow_*": 1, "*_wrist_*": 1}
action: {clip: 3, ramp_s: 0.8}
history: null
commands: {vx: [0, 1], vy: [-0.5, 0.5], wz: [-1, 1]}
steering: null
published: # The arms are released, as for rl_lab, but it sees their real state.
  action: {clip: 100}
  observation: null
