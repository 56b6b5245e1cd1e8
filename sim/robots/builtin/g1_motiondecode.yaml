# The default G1, changed to match what is known of the model that the MotionDecode evaluator uses.
format: 1
extends: g1
name: g1_motiondecode
title: Unitree G1 (MotionDecode's settings)
damping: 0
armature:
  "*_wrist_pitch_*": 0.0021812
  "*_wrist_yaw_*": 0.0021812
body_positions_m:
  left_wrist_yaw_link: [0.051, 0, 0]
  right_wrist_yaw_link: [0.051, 0, 0]
