# The default G1 with the six joints welded that the 23-motor robot does not have.
format: 1
extends: g1
name: g1_23dof
title: Unitree G1 with 23 motors
family: g1_23dof
welded_joints: [waist_roll_joint, waist_pitch_joint, "*_wrist_pitch_joint", "*_wrist_yaw_joint"]
motor_order: null # The SDK keeps the numbers of the 29-motor robot, and leaves six unused.
torque_limit: &without_wrists {"*_wrist_pitch_*": null, "*_wrist_yaw_*": null}
armature: *without_wrists
kp: *without_wrists
kd: *without_wrists
joints:
  [left_hip_pitch_joint, left_hip_roll_joint, left_hip_yaw_joint, left_knee_joint,
   left_ankle_pitch_joint, left_ankle_roll_joint, right_hip_pitch_joint, right_hip_roll_joint,
   right_hip_yaw_joint, right_knee_joint, right_ankle_pitch_joint, right_ankle_roll_joint,
   waist_yaw_joint, left_shoulder_pitch_joint, left_shoulder_roll_joint, left_shoulder_yaw_joint,
   left_elbow_joint, left_wrist_roll_joint, right_shoulder_pitch_joint, right_shoulder_roll_joint,
   right_shoulder_yaw_joint, right_elbow_joint, right_wrist_roll_joint]
facts:
  title: Unitree G1 with 23 motors
  also_runs: g1
