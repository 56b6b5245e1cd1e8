format: 1
name: g1
title: Unitree G1
licence: Apache-2.0 (mjlab), from Unitree's BSD-3-Clause model
mjcf: g1.xml # Capsule collisions.
start_height_m: 0.793
motor_order: ["*"] # The same as the MJCF's.
landmarks:
  feet: [left_ankle_roll_link, right_ankle_roll_link]
  base: pelvis
  chest: torso_link
  left_shoulder: left_shoulder_pitch_link
  right_shoulder: right_shoulder_pitch_link
  imu_position_m: [0.04525, 0, -0.08339]
  head_camera: {body: torso_link, position_m: [0.085, 0, 0.43]}
  markers:
    left_toe_link: {body: left_ankle_roll_link, position_m: [0.1, 0, -0.02]}
    right_toe_link: {body: right_ankle_roll_link, position_m: [0.1, 0, -0.02]}
stance:
  "*_hip_pitch_*": -0.312
  "*_knee_*": 0.669
  "*_ankle_pitch_*": -0.363
  "*_shoulder_pitch_*": 0.2
  left_shoulder_roll_joint: 0.2
  right_shoulder_roll_joint: -0.2
  "*_elbow_*": 0.6
damping: 0.01
friction_loss: 0.01
torque_limit:
  "*": 25
  "*_hip_*": 88
  "*_knee_*": 139
  "*_ankle_*": 50
  "waist_*": 50
  "waist_yaw_*": 88
  "*_wrist_pitch_*": 5
  "*_wrist_yaw_*": 5
armature:
  "*": 0.003609725
  "*_hip_pitch_*": 0.025101925
  "*_hip_roll_*": 0.025101925
  "*_knee_*": 0.025101925
  "*_hip_yaw_*": 0.01017752
  "*_ankle_*": 0.00721945
  "waist_*": 0.00721945
  "waist_yaw_*": 0.01017752
  "*_wrist_pitch_*": 0.00425
  "*_wrist_yaw_*": 0.00425
kp: # armature × ω², with ω = 20π
  "*": 14.2506231
  "*_hip_pitch_*": 99.0984278
  "*_hip_roll_*": 99.0984278
  "*_knee_*": 99.0984278
  "*_hip_yaw_*": 40.1792385
  "*_ankle_*": 28.5012462
  "waist_*": 28.5012462
  "waist_yaw_*": 40.1792385
  "*_wrist_pitch_*": 16.7783275
  "*_wrist_yaw_*": 16.7783275
kd: # 4 × armature × ω
  "*": 0.907222843
  "*_hip_pitch_*": 6.30880185
  "*_hip_roll_*": 6.30880185
  "*_knee_*": 6.30880185
  "*_hip_yaw_*": 2.55788977
  "*_ankle_*": 1.81444569
  "waist_*": 1.81444569
  "waist_yaw_*": 2.55788977
  "*_wrist_pitch_*": 1.0681415
  "*_wrist_yaw_*": 1.0681415
# Measured once on Unitree's meshes and frozen, so that a seed means the same punches on every G1.
punch_reach_m:
  pelvis: 0.117
  left_hip_pitch_link: 0.1001
  left_hip_roll_link: 0.1314
  left_hip_yaw_link: 0.1644
  left_knee_link: 0.2067
  left_ankle_roll_link: 0.1291
  right_hip_pitch_link: 0.1001
  right_hip_roll_link: 0.1314
  right_hip_yaw_link: 0.1644
  right_knee_link: 0.2067
  right_ankle_roll_link: 0.1291
  waist_yaw_link: 0.0723
  torso_link: 0.2112
  left_shoulder_pitch_link: 0.0768
  left_shoulder_roll_link: 0.0905
  left_shoulder_yaw_link: 0.1049
  left_elbow_link: 0.1006
  left_wrist_pitch_link: 0.0697
  left_wrist_yaw_link: 0.0998
  right_shoulder_pitch_link: 0.0768
  right_shoulder_roll_link: 0.0905
  right_shoulder_yaw_link: 0.1049
  right_elbow_link: 0.1006
  right_wrist_pitch_link: 0.0695
  right_wrist_yaw_link: 0.0998
joints: &joints
  [left_hip_pitch_joint, left_hip_roll_joint, left_hip_yaw_joint, left_knee_joint,
   left_ankle_pitch_joint, left_ankle_roll_joint, right_hip_pitch_joint, right_hip_roll_joint,
   right_hip_yaw_joint, right_knee_joint, right_ankle_pitch_joint, right_ankle_roll_joint,
   waist_yaw_joint, waist_roll_joint, waist_pitch_joint, left_shoulder_pitch_joint,
   left_shoulder_roll_joint, left_shoulder_yaw_joint, left_elbow_joint, left_wrist_roll_joint,
   left_wrist_pitch_joint, left_wrist_yaw_joint, right_shoulder_pitch_joint,
   right_shoulder_roll_joint, right_shoulder_yaw_joint, right_elbow_joint, right_wrist_roll_joint,
   right_wrist_pitch_joint, right_wrist_yaw_joint]
facts:
  title: Unitree G1
  maker: Unitree
  leg_end: {joint: left_ankle_roll_joint, position_m: [0, 0.1185, -0.7569]}
  mass_kg: 33.34
  sole: {heel_m: -0.064, toe_m: 0.142, width_m: 0.073}
  motor_order: *joints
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
  motors: # From unitree_rl_lab's assets/robots/unitree_actuators.py.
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
clips:
  chains:
    - [left_hip_pitch, left_hip_roll, left_hip_yaw, left_knee, left_ankle_pitch, left_ankle_roll]
    - [right_hip_pitch, right_hip_roll, right_hip_yaw, right_knee, right_ankle_pitch,
       right_ankle_roll]
    - [waist_yaw, waist_roll, waist_pitch, left_shoulder_pitch, left_shoulder_roll,
       left_shoulder_yaw, left_elbow, left_wrist_roll, left_wrist_pitch, left_wrist_yaw]
    - [waist_yaw, waist_roll, waist_pitch, right_shoulder_pitch, right_shoulder_roll,
       right_shoulder_yaw, right_elbow, right_wrist_roll, right_wrist_pitch, right_wrist_yaw]
  variants:
    the 29-joint G1: []
    the G1 with a locked waist: [waist_roll, waist_pitch]
    Unitree's 23-motor G1: [waist_roll, waist_pitch, "*_wrist_pitch", "*_wrist_yaw"]
    ASAP's G1 without wrists: ["*_wrist_*"]
downloads:
  - wheel:
      requirement: mjlab==1.6.1
      sha256: 584ae8d2006ceda61882da4288417c038eeb2b5d76b7dc4bb6ed9307834883ba
      folder: mjlab/asset_zoo/robots/unitree_g1/xmls
    files:
      g1.xml: febdcbeffbbf84051556ae41a5ac1b43fb479a5d76bdb3f54824dbc2721c20aa
      assets/head_link.STL: 005fb67fbd3eff94aa8bf4a6e83238174e9f91b6721f7111594322f223724411
      assets/left_ankle_pitch_link.STL: d49e3abc6f5b12e532062cd575b87b5ef40cd2a3fc18f54a1ca5bba4f773d51d
      assets/left_ankle_roll_link.STL: c4092af943141d4d9f74232f3cfa345afc6565f46a077793b8ae0e68b39dc33f
      assets/left_elbow_link.STL: fa752198accd104d5c4c3a01382e45165b944fbbc5acce085059223324e5bed3
      assets/left_hip_pitch_link.STL: 4725168105ee768ee31638ef22b53f6be2d7641bfd7cfefe803488d884776fa4
      assets/left_hip_roll_link.STL: 91f25922ee8a7c3152790051bebad17b4d9cd243569c38fe340285ff93a97acf
      assets/left_hip_yaw_link.STL: a16d88aa6ddac8083aa7ad55ed317bea44b1fa003d314fba88965b7ed0f3b55b
      assets/left_knee_link.STL: 8d92b9e3d3a636761150bb8025e32514c4602b91c7028d523ee42b3e632de477
      assets/left_rubber_hand.STL: cff2221a690fa69303f61fce68f2d155c1517b52efb6ca9262dd56e0bc6e70fe
      assets/left_shoulder_pitch_link.STL: f0d1cfd02fcf0d42f95e678eeca33da3afbcc366ffba5c052847773ec4f31d52
      assets/left_shoulder_roll_link.STL: fb9df21687773522598dc384f1a2945c7519f11cbc8bd372a49170316d6eee88
      assets/left_shoulder_yaw_link.STL: 1aa97e9748e924336567992181f78c7cd0652fd52a4afcca3df6b2ef6f9e712e
      assets/left_wrist_pitch_link.STL: b251d8e05047f695d0f536cd78c11973cfa4e78d08cfe82759336cc3471de3a9
      assets/left_wrist_roll_link.STL: edc387c9a0ba8c2237e9b296d32531426fabeb6f53e58df45c76106bca74148c
      assets/left_wrist_yaw_link.STL: 83f8fb3a726bf9613d65dd14f0f447cb918c3c95b3938042a0c9c09749267d3b
      assets/logo_link.STL: 8571a0a19bc4916fa55f91449f51d5fdefd751000054865a842449429d5f155b
      assets/pelvis.STL: 5ba6bbc888e630550140d3c26763f10206da8c8bd30ed886b8ede41c61f57a31
      assets/pelvis_contour_link.STL: 5cc5c2c7a312329e3feeb2b03d3fc09fc29705bd01864f6767e51be959662420
      assets/right_ankle_pitch_link.STL: 15be426539ec1be70246d4d82a168806db64a41301af8b35c197a33348c787a9
      assets/right_ankle_roll_link.STL: 4b66222ea56653e627711b56d0a8949b4920da5df091da0ceb343f54e884e3a5
      assets/right_elbow_link.STL: 1be925d7aa268bb8fddf5362b9173066890c7d32092c05638608126e59d1e2ab
      assets/right_hip_pitch_link.STL: e4f3c99d7f4a7d34eadbef9461fc66e3486cb5442db1ec50c86317d459f1a9c6
      assets/right_hip_roll_link.STL: 4c254ef66a356f492947f360dd931965477b631e3fcc841f91ccc46d945d54f6
      assets/right_hip_yaw_link.STL: e479c2936ca2057e9eb2f7dff6c189b7419d7b8484dea0b298cbb36a2a6aa668
      assets/right_knee_link.STL: 63c4008449c9bbe701a6e2b557b7a252e90cf3a5abcf54cee46862b9a69f8ec8
      assets/right_rubber_hand.STL: 99533b778bca6246144fa511bb9d4e555e075c641f2a0251e04372869cd99d67
      assets/right_shoulder_pitch_link.STL: 24cdb387e0128dfe602770a81c56cdce3a0181d34d039a11d1aaf8819b7b8c02
      assets/right_shoulder_roll_link.STL: 962b97c48f9ce9e8399f45dd9522e0865d19aa9fd299406b2d475a8fc4a53e81
      assets/right_shoulder_yaw_link.STL: a0b76489271da0c72461a344c9ffb0f0c6e64f019ea5014c1624886c442a2fe5
      assets/right_wrist_pitch_link.STL: d22f8f3b3127f15a63e5be1ee273cd5075786c3142f1c3d9f76cbf43d2a26477
      assets/right_wrist_roll_link.STL: a7ee9212ff5b94d6cb7f52bb1bbf3f352194d5b598acff74f4c77d340c5b344f
      assets/right_wrist_yaw_link.STL: bc9dece2d12509707e0057ba2e48df8f3d56db0c79410212963a25e8a50f61a6
      assets/torso_link_rev_1_0.STL: 11ddb46f2098efbbd8816b1d65893632d8e78be936376c7cdcd6771899ccc723
      assets/waist_roll_link_rev_1_0.STL: b67c347a05abc3e8ddae600d98a082bee273bb39f8e651647708b0a7140a8a97
      assets/waist_yaw_link_rev_1_0.STL: ec6db442b11f25eed898b5add07940c85d804f300de24dcbd264ccd8be7d554c
