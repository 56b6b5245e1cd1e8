# What format 1 left unsaid about robots and policies, as Surefoot 0.1.0 had it. Never edit a value
# here: stored runs were made with these.
defaults:
  file:
    format: 1
    title: ""
    family: null
    licence: ""
    mjcf: ""
    urdf: ""
    downloads: []
    arm: null
    start_height_m: 0
    stance: 0
    kd_limit: null
    armature: null
    damping: null
    friction_loss: null
    torque_limit: null
    speed_limit: null
    motors: {}
    landmarks: {}
    motor_order: null
    mesh_edits: {}
    body_positions_m: {}
    punch_reach_m: {}
    root: null
    upright_quat: null
    welded_joints: []
    self_collision: model
    solid_feet: false
    mass_from_shapes: true
    mesh_files: {}
    missing_meshes: []
  landmarks:
    feet: []
    base: null
    chest: null
    left_shoulder: null
    right_shoulder: null
    imu_position_m: [0, 0, 0]
    head_camera: null
    markers: {}
  motor:
    full_torque_speed_rad_s: 0
    braking_torque_nm: null
    dry_friction_nm: 0
    viscous_friction_nm_s: 0
  mesh_edit: {position_m: null, collides: false, replace_with: null}
  download: {wheel: null, urls: [], optional: false}
  arm: {gripper_mjcf: null}
  camera: {body: null}
facts:
  g1: &g1
    title: Unitree G1
    maker: Unitree
    leg_end: {joint: left_ankle_roll_joint, position_m: [0, 0.1185, -0.7569]}
    mass_kg: 33.34
    sole: {heel_m: -0.064, toe_m: 0.142, width_m: 0.073}
    motor_order:
      [left_hip_pitch_joint, left_hip_roll_joint, left_hip_yaw_joint, left_knee_joint,
       left_ankle_pitch_joint, left_ankle_roll_joint, right_hip_pitch_joint, right_hip_roll_joint,
       right_hip_yaw_joint, right_knee_joint, right_ankle_pitch_joint, right_ankle_roll_joint,
       waist_yaw_joint, waist_roll_joint, waist_pitch_joint, left_shoulder_pitch_joint,
       left_shoulder_roll_joint, left_shoulder_yaw_joint, left_elbow_joint, left_wrist_roll_joint,
       left_wrist_pitch_joint, left_wrist_yaw_joint, right_shoulder_pitch_joint,
       right_shoulder_roll_joint, right_shoulder_yaw_joint, right_elbow_joint,
       right_wrist_roll_joint, right_wrist_pitch_joint, right_wrist_yaw_joint]
    speed_limit:
      "*": 37
      "*_hip_*": 32
      "*_hip_roll_*": 20
      "*_knee_*": 20
      "*_ankle_*": 30
      waist_*: 30
      waist_yaw_*: 32
      "*_wrist_pitch_*": 22
      "*_wrist_yaw_*": 22
    motors:
      "*_shoulder_*": &N5020-16
        full_torque_speed_rad_s: 30.86
        no_load_speed_rad_s: 40.13
        driving_torque_nm: 24.8
        braking_torque_nm: 31.9
        dry_friction_nm: 0.6
        viscous_friction_nm_s: 0.06
      "*_elbow_*": *N5020-16
      "*_wrist_roll_*": *N5020-16
      "*_ankle_*": &two_N5020-16
        full_torque_speed_rad_s: 30.86
        no_load_speed_rad_s: 40.13
        driving_torque_nm: 49.6
        braking_torque_nm: 63.8
        dry_friction_nm: 1.2
        viscous_friction_nm_s: 0.12
      waist_roll_*: *two_N5020-16
      waist_pitch_*: *two_N5020-16
      "*_hip_pitch_*": &N7520-14
        full_torque_speed_rad_s: 22.63
        no_load_speed_rad_s: 35.52
        driving_torque_nm: 71
        braking_torque_nm: 83.3
        dry_friction_nm: 1.6
        viscous_friction_nm_s: 0.16
      "*_hip_yaw_*": *N7520-14
      waist_yaw_*: *N7520-14
      "*_hip_roll_*": &N7520-22
        full_torque_speed_rad_s: 14.5
        no_load_speed_rad_s: 22.7
        driving_torque_nm: 111
        braking_torque_nm: 131
        dry_friction_nm: 2.4
        viscous_friction_nm_s: 0.24
      "*_knee_*": *N7520-22
      "*_wrist_pitch_*": &W4010-25
        full_torque_speed_rad_s: 15.3
        no_load_speed_rad_s: 24.76
        driving_torque_nm: 4.8
        braking_torque_nm: 8.6
        dry_friction_nm: 0.6
        viscous_friction_nm_s: 0.06
      "*_wrist_yaw_*": *W4010-25
  g1_23dof:
    <<: *g1
    title: Unitree G1 with 23 motors
    also_runs: g1
  h1:
    title: Unitree H1
    maker: Unitree
    leg_end: {joint: left_ankle_joint, position_m: [0.0395, 0.2029, -0.9742]}
    mass_kg: 51.65
    sole: {heel_m: -0.1, toe_m: 0.2, width_m: 0.08}
    motor_order:
      [right_hip_roll_joint, right_hip_pitch_joint, right_knee_joint, left_hip_roll_joint,
       left_hip_pitch_joint, left_knee_joint, torso_joint, left_hip_yaw_joint, right_hip_yaw_joint,
       null, left_ankle_joint, right_ankle_joint, right_shoulder_pitch_joint,
       right_shoulder_roll_joint, right_shoulder_yaw_joint, right_elbow_joint,
       left_shoulder_pitch_joint, left_shoulder_roll_joint, left_shoulder_yaw_joint, left_elbow_joint]
    speed_limit:
      "*": 23
      "*_knee_*": 14
      "*_ankle_*": 9
      "*_shoulder_*": 9
      "*_shoulder_yaw_*": 20
      "*_elbow_*": 20
      "*_wrist_*": 31.4
  h1_2:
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
  go2:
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
      "*_calf_joint": 20.07
    motors:
      FR_hip_joint: &Go2HV
        full_torque_speed_rad_s: 13.5
        no_load_speed_rad_s: 30
        driving_torque_nm: 20.2
        braking_torque_nm: 23.4
        dry_friction_nm: 0
        viscous_friction_nm_s: 0
      FR_thigh_joint: *Go2HV
      FR_calf_joint: *Go2HV
      FL_hip_joint: *Go2HV
      FL_thigh_joint: *Go2HV
      FL_calf_joint: *Go2HV
      RR_hip_joint: *Go2HV
      RR_thigh_joint: *Go2HV
      RR_calf_joint: *Go2HV
      RL_hip_joint: *Go2HV
      RL_thigh_joint: *Go2HV
      RL_calf_joint: *Go2HV
  go1:
    title: Unitree Go1
    maker: Unitree
    leg_end: {joint: FL_calf_joint, position_m: [0.1881, 0.1268, -0.213]}
    mass_kg: 12.74
    sole: {heel_m: -0.023, toe_m: 0.023, width_m: 0.046}
    motor_order:
      [FR_hip_joint, FR_thigh_joint, FR_calf_joint, FL_hip_joint, FL_thigh_joint, FL_calf_joint,
       RR_hip_joint, RR_thigh_joint, RR_calf_joint, RL_hip_joint, RL_thigh_joint, RL_calf_joint]
    speed_limit:
      "*": 30.1
      "*_calf_joint": 20.06
  a1:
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
  t1:
    title: Booster T1
    maker: Booster
    leg_end: {joint: Left_Ankle_Roll, position_m: [0.0485, 0.1062, -0.6434]}
    mass_kg: 34.51
    sole: {heel_m: -0.098, toe_m: 0.121, width_m: 0.104}
  asimov-1:
    title: Asimov-1
    maker: Menlo
    leg_end: {joint: left_ankle_roll_joint, position_m: [-0.0535, 0.1075, -0.5963]}
    mass_kg: 32.22
    sole: {heel_m: -0.05, toe_m: 0.127, width_m: 0.066}
# Each built-in robot's joints, which a policy for that robot was read against.
joints:
  asimov-1: [left_hip_pitch_joint, left_hip_roll_joint, left_hip_yaw_joint, left_knee_joint,
    left_ankle_pitch_joint, left_ankle_roll_joint, right_hip_pitch_joint, right_hip_roll_joint,
    right_hip_yaw_joint, right_knee_joint, right_ankle_pitch_joint, right_ankle_roll_joint,
    waist_yaw_joint, right_shoulder_pitch_joint, right_shoulder_roll_joint, right_shoulder_yaw_joint,
    right_elbow_joint, right_wrist_yaw_joint, left_shoulder_pitch_joint, left_shoulder_roll_joint,
    left_shoulder_yaw_joint, left_elbow_joint, left_wrist_yaw_joint]
  g1: [left_hip_pitch_joint, left_hip_roll_joint, left_hip_yaw_joint, left_knee_joint,
    left_ankle_pitch_joint, left_ankle_roll_joint, right_hip_pitch_joint, right_hip_roll_joint,
    right_hip_yaw_joint, right_knee_joint, right_ankle_pitch_joint, right_ankle_roll_joint,
    waist_yaw_joint, waist_roll_joint, waist_pitch_joint, left_shoulder_pitch_joint, left_shoulder_roll_joint,
    left_shoulder_yaw_joint, left_elbow_joint, left_wrist_roll_joint, left_wrist_pitch_joint,
    left_wrist_yaw_joint, right_shoulder_pitch_joint, right_shoulder_roll_joint, right_shoulder_yaw_joint,
    right_elbow_joint, right_wrist_roll_joint, right_wrist_pitch_joint, right_wrist_yaw_joint]
  g1_23dof: [left_hip_pitch_joint, left_hip_roll_joint, left_hip_yaw_joint, left_knee_joint,
    left_ankle_pitch_joint, left_ankle_roll_joint, right_hip_pitch_joint, right_hip_roll_joint,
    right_hip_yaw_joint, right_knee_joint, right_ankle_pitch_joint, right_ankle_roll_joint,
    waist_yaw_joint, left_shoulder_pitch_joint, left_shoulder_roll_joint, left_shoulder_yaw_joint,
    left_elbow_joint, left_wrist_roll_joint, right_shoulder_pitch_joint, right_shoulder_roll_joint,
    right_shoulder_yaw_joint, right_elbow_joint, right_wrist_roll_joint]
  go1: [FR_hip_joint, FR_thigh_joint, FR_calf_joint, FL_hip_joint, FL_thigh_joint, FL_calf_joint,
    RR_hip_joint, RR_thigh_joint, RR_calf_joint, RL_hip_joint, RL_thigh_joint, RL_calf_joint]
  go2: [FL_hip_joint, FL_thigh_joint, FL_calf_joint, FR_hip_joint, FR_thigh_joint, FR_calf_joint,
    RL_hip_joint, RL_thigh_joint, RL_calf_joint, RR_hip_joint, RR_thigh_joint, RR_calf_joint]
  h1: [left_hip_yaw_joint, left_hip_roll_joint, left_hip_pitch_joint, left_knee_joint,
    left_ankle_joint, right_hip_yaw_joint, right_hip_roll_joint, right_hip_pitch_joint,
    right_knee_joint, right_ankle_joint]
  h1_19dof: [left_hip_yaw, left_hip_roll, left_hip_pitch, left_knee, left_ankle, right_hip_yaw,
    right_hip_roll, right_hip_pitch, right_knee, right_ankle, torso, left_shoulder_pitch,
    left_shoulder_roll, left_shoulder_yaw, left_elbow, right_shoulder_pitch, right_shoulder_roll,
    right_shoulder_yaw, right_elbow]
  t1: [AAHead_yaw, Head_pitch, Left_Shoulder_Pitch, Left_Shoulder_Roll, Left_Elbow_Pitch,
    Left_Elbow_Yaw, Left_Wrist_Pitch, Left_Wrist_Yaw, Left_Hand_Roll, Right_Shoulder_Pitch,
    Right_Shoulder_Roll, Right_Elbow_Pitch, Right_Elbow_Yaw, Right_Wrist_Pitch, Right_Wrist_Yaw,
    Right_Hand_Roll, Waist, Left_Hip_Pitch, Left_Hip_Roll, Left_Hip_Yaw, Left_Knee_Pitch,
    Left_Ankle_Pitch, Left_Ankle_Roll, Right_Hip_Pitch, Right_Hip_Roll, Right_Hip_Yaw,
    Right_Knee_Pitch, Right_Ankle_Pitch, Right_Ankle_Roll]
# A policy's defaults, without those that are empty or change nothing.
policy: {flags_start: true, joints: ["*"], commands: {}, steering: {}, standing: {}}
policy_sections:
  commands: &commands {vx: [-1.5, 1.5], vy: [-1.5, 1.5], wz: [-0.8, 0.8]}
  limits: *commands
  steering:
    {position_gain: 1.5, yaw_gain: 1.5, position_latch_m: [0.1, 0.2], yaw_latch_rad: [0.05, 0.12]}
  standing: {measure: norm, below: 0.0}
  tracker: {primes_history: false, phase_frames: 1}
  action: {observed: clipped}
  history: {length: 1, layout: by_term, order: oldest_first, fill: first}
  clock: {offsets: [0.0], advances: after, stance_share: 0.5, while_standing: runs}
