format: 1
extends: dance_102
name: gangnam_style
catalogue_rank: 50
title: Unitree tracker of one 32 s dance
downloads:
  - urls:
      - https://raw.githubusercontent.com/PMY9527/unitree_rl_lab/bcf95758b6467650bb985d9aebd5f80c8c2aea49/deploy/robots/g1_29dof/config/policy/mimic/gangnam_style/
    files:
      exported/policy.onnx: c09a6088fbf85aecd96b1fa89528d7462d4a571a981408d5ff2afb69f0375b7d
      params/G1_gangnam_style_V01.bvh_60hz.csv: d74f54662546969826a25386a21f429b6b7f8fd4793578c9923ca5ce4e9ee0aa
tracker:
  motion: {file: params/G1_gangnam_style_V01.bvh_60hz.csv, name: gangnam_style}
