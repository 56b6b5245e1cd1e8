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
