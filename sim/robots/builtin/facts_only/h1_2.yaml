# Surefoot has no model of this robot. These facts serve a user's.
facts:
  title: Unitree H1-2
  maker: Unitree
  leg_end: {joint: left_ankle_roll_joint, position_m: [0, 0.163, -0.9832]}
  mass_kg: 67.37
  sole: {heel_m: -0.086, toe_m: 0.174, width_m: 0.086}
  motor_order:
    [left_hip_yaw_joint, left_hip_pitch_joint, left_hip_roll_joint, left_knee_joint,
     left_ankle_pitch_joint, left_ankle_roll_joint, right_hip_yaw_joint, right_hip_pitch_joint,
     right_hip_roll_joint, right_knee_joint, right_ankle_pitch_joint, right_ankle_roll_joint,
     torso_joint, left_shoulder_pitch_joint, left_shoulder_roll_joint, left_shoulder_yaw_joint,
     left_elbow_joint, left_wrist_roll_joint, left_wrist_pitch_joint, left_wrist_yaw_joint,
     right_shoulder_pitch_joint, right_shoulder_roll_joint, right_shoulder_yaw_joint,
     right_elbow_joint, right_wrist_roll_joint, right_wrist_pitch_joint, right_wrist_yaw_joint]
  speed_limit:
    "*": 23
    "*_knee_*": 14
    "*_ankle_*": 9
    "*_shoulder_*": 9
    "*_shoulder_yaw_*": 20
    "*_elbow_*": 20
    "*_wrist_*": 31.4
