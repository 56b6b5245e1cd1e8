# Menagerie's model. The stance and gains are those that Go2 policies are usually trained with.
format: 1
name: go2
title: Unitree Go2
licence: BSD-3-Clause
mjcf: go2.xml
start_height_m: 0.335
raise_start_height: true
landmarks:
  feet: [FL_calf, FR_calf, RL_calf, RR_calf]
  imu_position_m: [-0.02557, 0, 0.04232]
  head_camera: {body: base, position_m: [0.35, 0, 0.03]}
stance:
  "?L_hip_joint": 0.1
  "?R_hip_joint": -0.1
  "F?_thigh_joint": 0.8
  "R?_thigh_joint": 1.0
  "*_calf_joint": -1.5
kp: 25
kd: 0.5
armature: 0.01
damping: 0 # Menagerie's 2 is four times a usual policy's kd, and slows some policies by half.
real_motors: # The medians of fits to three groups' logs of Go2s in the air. See docs/logs.md.
  armature: {"*": 0.004, "*_calf_joint": 0.022}
  damping: {"*": 0.15, "*_thigh_joint": 0.03}
  friction_loss: {"*": 0.15, "*_calf_joint": 0.55}
  delay_ms: 6
  noise: {joint_pos_rad: 0.00003, joint_vel_rad_s: 0.039, gyro_rad_s: 0.006, tilt_rad: 0.00003}
# Menagerie's feet resist twisting, which hinders turning, and its shins have no friction.
condim: {"*_calf": 3}
punch_reach_m: # Measured once on the meshes.
  base: 0.25
  FL_hip: 0.0949
  FL_thigh: 0.197
  FL_calf: 0.1613
  FR_hip: 0.0949
  FR_thigh: 0.197
  FR_calf: 0.1613
  RL_hip: 0.0949
  RL_thigh: 0.197
  RL_calf: 0.1613
  RR_hip: 0.0949
  RR_thigh: 0.197
  RR_calf: 0.1613
joints:
  [FL_hip_joint, FL_thigh_joint, FL_calf_joint, FR_hip_joint, FR_thigh_joint, FR_calf_joint,
   RL_hip_joint, RL_thigh_joint, RL_calf_joint, RR_hip_joint, RR_thigh_joint, RR_calf_joint]
facts:
  title: Unitree Go2
  maker: Unitree
  leg_end: {joint: FL_calf_joint, position_m: [0.1934, 0.142, -0.213]}
  mass_kg: 15.21
  sole: {heel_m: -0.022, toe_m: 0.022, width_m: 0.044}
  motor_order:
    [FR_hip_joint, FR_thigh_joint, FR_calf_joint, FL_hip_joint, FL_thigh_joint, FL_calf_joint,
     RR_hip_joint, RR_thigh_joint, RR_calf_joint, RL_hip_joint, RL_thigh_joint, RL_calf_joint]
  speed_limit:
    "*": 30.1
    "*_calf_joint": 15.7
  speed_step_rad_s: {"*": 0.003875524, "*_calf_joint": 0.00202201}
  motors: # From unitree_rl_lab's assets/robots/unitree_actuators.py.
    FR_hip_joint: &Go2HV
      full_torque_speed_rad_s: 13.5
      no_load_speed_rad_s: 30
      driving_torque_nm: 20.2
      braking_torque_nm: 23.4
      dry_friction_nm: 0
      viscous_friction_nm_s: 0
    FR_thigh_joint: *Go2HV
    FR_calf_joint: &geared # The same motor, behind the knee's gearing of 45.43 / 23.7 = 1.917.
      full_torque_speed_rad_s: 7.042
      no_load_speed_rad_s: 15.65
      driving_torque_nm: 38.72
      braking_torque_nm: 44.86
      dry_friction_nm: 0
      viscous_friction_nm_s: 0
    FL_hip_joint: *Go2HV
    FL_thigh_joint: *Go2HV
    FL_calf_joint: *geared
    RR_hip_joint: *Go2HV
    RR_thigh_joint: *Go2HV
    RR_calf_joint: *geared
    RL_hip_joint: *Go2HV
    RL_thigh_joint: *Go2HV
    RL_calf_joint: *geared
downloads:
  - urls: &menagerie
      - https://raw.githubusercontent.com/kevinzakka/mujoco_menagerie/75df466bb0e39d8d7fa66b556513cfc676919924/unitree_go2/
      - https://raw.githubusercontent.com/google-deepmind/mujoco_menagerie/75df466bb0e39d8d7fa66b556513cfc676919924/unitree_go2/
    files:
      go2.xml: da4d8ac6887cb3e71963739f46233a33e2d4e4f0ddc2314a2be9b5d4193a2584
  - urls: *menagerie
    optional: true
    files:
      assets/base_0.obj: 8cdc53719002a5ee737d867904e534a6d6fa930b616bdcc1b3131e577d4e46c0
      assets/base_1.obj: 39d2f4724ff64dd5a0640c308fd98902a2946660a8d033ec8dbf368fd5af0dd6
      assets/base_2.obj: 29cae463f95d678e4ede863c36c9b19b0d356b8340412add10670d70bdcc3095
      assets/base_3.obj: f51ba43bf300e68957a0c1aa83eaf3e4926f4ac7e64a0d6c33ae5d21fcbcf5f6
      assets/base_4.obj: 49ddec0129546e5dd2075d5beacf7f207baa2860aeff7626818e64d2efbf3821
      assets/calf_0.obj: 4a818cd563c5b7e2a271504442d05fd777d38cbaa028d4a10ad29c9f87bb355e
      assets/calf_1.obj: 51950c3a153ae3208592df86ea11c9d6756f8f645ebca5caf6910c61aeb03817
      assets/calf_mirror_0.obj: 6dc0406207a1c08a5953fd5962aca1a270fd06593d30d100205e05c1b32d4af2
      assets/calf_mirror_1.obj: f84f5af90b914633165beb3a5493ee499169144c5797dcf04c6eb5842f74b31a
      assets/foot.obj: df9e78a7c0110d02557439010f2a5f11f0ec4fd907b32704145dbd6aa7affc0b
      assets/hip_0.obj: cc29932ab4d251ce3f72389ec4c1f757e44eee138b87e772b648c2bc76b506cd
      assets/hip_1.obj: 3fd5bd9b2ef6abe622c0739d3c67eaa1679b19b47132951972c4892a779ea7cf
      assets/thigh_0.obj: bb3edfe6a7b04f4f4dff1ce7b05d426ddce941e276cc6372fb542055893c71ec
      assets/thigh_1.obj: 3a631822f9f7d2114b1b79dcdff5abf95103630abb7d91d1f3b8b18117132ed2
      assets/thigh_mirror_0.obj: 07abaedce761f1dd48647384ac14ba1959276bc78d5a2a62051e8f1c6093933b
      assets/thigh_mirror_1.obj: db984a3e983eabbc9b38183427cca9ab0bb3bdb049f9eab030e06edda36579d6
