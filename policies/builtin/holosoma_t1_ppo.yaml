format: 1
extends: holosoma_t1
name: holosoma_t1_ppo
title: Amazon FAR walker for the Booster T1 (PPO)
network: ppo_t1_29dof.onnx
