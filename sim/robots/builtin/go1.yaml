# The model, stance, gains and motors are those of mjlab.
format: 1
name: go1
title: Unitree Go1
licence: Apache-2.0 (mjlab), from Unitree's BSD-3-Clause model
mjcf: go1.xml
start_height_m: 0.3
raise_start_height: true
landmarks:
  feet: [FR_calf, FL_calf, RR_calf, RL_calf]
  imu_position_m: [-0.01592, -0.06659, -0.00617]
  head_camera: {body: trunk, position_m: [0.31, 0, 0.02]}
stance: {"?R_hip_joint": 0.1, "?L_hip_joint": -0.1, "*_thigh_joint": 0.9, "*_calf_joint": -1.8}
kp: {"*": 15.8952427, "*_calf_joint": 35.764296}
kd: {"*": 1.01192258, "*_calf_joint": 2.2768258}
armature: {"*": 0.004026312, "*_calf_joint": 0.009059202}
torque_limit: {"*": 23.7, "*_calf_joint": 35.55}
punch_reach_m: # Measured once on the meshes.
  trunk: 0.25
  FR_hip: 0.0843
  FR_thigh: 0.1977
  FR_calf: 0.1602
  FL_hip: 0.0843
  FL_thigh: 0.2028
  FL_calf: 0.1602
  RR_hip: 0.0843
  RR_thigh: 0.1977
  RR_calf: 0.1602
  RL_hip: 0.0843
  RL_thigh: 0.2028
  RL_calf: 0.1602
joints: &joints
  [FR_hip_joint, FR_thigh_joint, FR_calf_joint, FL_hip_joint, FL_thigh_joint, FL_calf_joint,
   RR_hip_joint, RR_thigh_joint, RR_calf_joint, RL_hip_joint, RL_thigh_joint, RL_calf_joint]
facts:
  title: Unitree Go1
  maker: Unitree
  leg_end: {joint: FL_calf_joint, position_m: [0.1881, 0.1268, -0.213]}
  mass_kg: 12.74
  sole: {heel_m: -0.023, toe_m: 0.023, width_m: 0.046}
  motor_order: *joints
  speed_limit:
    "*": 30.1
    "*_calf_joint": 20.06
downloads:
  - wheel:
      requirement: mjlab==1.6.1
      sha256: 584ae8d2006ceda61882da4288417c038eeb2b5d76b7dc4bb6ed9307834883ba
      folder: mjlab/asset_zoo/robots/unitree_go1/xmls
    files:
      go1.xml: 2f1856b0c83994c009cafbad1f5eac38d09efa1a64db73681ff72c9237822db3
      assets/calf.stl: ad3685e132454fd64e4ca3e5089f0d812fb53958e95c14913a22e3193e9e9ed8
      assets/hip.stl: b6599b9dd2751ebd87449203223f5683a6c235268b76fcc443e00e0d974a06c0
      assets/thigh.stl: bbf7c0a441323088c59276dbec8a32e708a1c61f42d30a6f6775176366ea23f8
      assets/thigh_mirror.stl: 1a90b89de47a57cb12a2d703f6b008a6ace8a1890a381c27723296fd0d00b9d8
      assets/trunk.stl: 051a57995dc6f892fc9bc53cd94e9a894f3dc209fd646e94d55d764150013970
