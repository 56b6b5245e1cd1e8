format: 1
extends: go2_rl_lab
name: go2_om1
catalogue_rank: 30
title: OpenMind's Go2 walker (Isaac Lab)
homepage: https://github.com/OpenMind/OM1-sim
licence: {name: MIT}
torque_limit: 23.4 # The drives are those of its env.yaml.
actuators:
  friction_loss: 0.01
  driving_torque_nm: 20.2
  stall_torque_nm: 36.72727272727273
  no_load_speed_rad_s: 30
downloads:
  - urls:
      - https://raw.githubusercontent.com/OpenMind/OM1-sim/271cf6f6689d6ec5840be5e50fcdeb67f2408f95/isaac_sim/checkpoints/go2/exported/
    files:
      policy.onnx: 0c54698fe722cebe763b6d15b5303c4ba0775465c9b4694884a9c1df6653c69d
