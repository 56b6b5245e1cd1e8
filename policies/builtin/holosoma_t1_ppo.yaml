format: 1
extends: holosoma_t1
name: holosoma_t1_ppo
catalogue_rank: 20
title: Amazon FAR walker for the Booster T1 (PPO)
network: ppo_t1_29dof.onnx
