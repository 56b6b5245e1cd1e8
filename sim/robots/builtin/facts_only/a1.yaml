# Surefoot has no model of this robot. These facts serve a user's.
facts:
  title: Unitree A1
  maker: Unitree
  leg_end: {joint: FL_calf_joint, position_m: [0.182, 0.1314, -0.2]}
  mass_kg: 12.45
  sole: {heel_m: -0.02, toe_m: 0.02, width_m: 0.04}
  motor_order:
    [FR_hip_joint, FR_thigh_joint, FR_calf_joint, FL_hip_joint, FL_thigh_joint, FL_calf_joint,
     RR_hip_joint, RR_thigh_joint, RR_calf_joint, RL_hip_joint, RL_thigh_joint, RL_calf_joint]
  speed_limit:
    "*": 28.6
    "*_hip_joint": 52.4
