name: scenarios
title: Surefoot scenarios
description: Walking, pushes, slippery floors, distance and terrain, for any legged robot.
version: 2
license: apache-2.0
harness: {name: surefoot, protocol: 2}
requires: {robot: any, policy_interface: velocity-command}
defaults:
  repeats: 5
  seed: 0
  randomize: {action_delay: env_range, initial_joint_noise_rad: 0.02}
tests:
  - {all: true}
  - {config: distance, repeats: 2}
tasks:
  - {id: survival_rate, metric: survival_rate@2}
  - {id: survival_time, metric: survival_time@2}
  - {id: locomotion_survival_rate, metric: survival_rate@2, scope: {config: locomotion}}
  - {id: push_standing_survival_rate, metric: survival_rate@2, scope: {config: push_standing}}
  - {id: push_walking_survival_rate, metric: survival_rate@2, scope: {config: push_walking}}
  - {id: push_sustained_survival_rate, metric: survival_rate@2, scope: {config: push_sustained}}
  - {id: friction_survival_rate, metric: survival_rate@2, scope: {config: friction}}
  - {id: distance_survival_rate, metric: survival_rate@2, scope: {config: distance}}
  - {id: terrain_survival_rate, metric: survival_rate@2, scope: {config: terrain}}
  - {id: pass_rate, metric: pass_rate@1}
