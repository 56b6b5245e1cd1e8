format: 1
extends: holosoma
name: holosoma_ppo
catalogue_rank: 80
title: Amazon FAR whole-body walker (PPO)
network: ppo_g1_29dof.onnx
