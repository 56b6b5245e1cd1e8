format: 1
extends: go2_rl_lab
name: go2_om1
catalogue_rank: 30
title: OpenMind's Go2 walker (Isaac Lab)
homepage: https://github.com/OpenMind/OM1-sim
licence: {name: MIT}
downloads:
  - urls:
      - https://raw.githubusercontent.com/OpenMind/OM1-sim/271cf6f6689d6ec5840be5e50fcdeb67f2408f95/isaac_sim/checkpoints/go2/exported/
    files:
      policy.onnx: 0c54698fe722cebe763b6d15b5303c4ba0775465c9b4694884a9c1df6653c69d
