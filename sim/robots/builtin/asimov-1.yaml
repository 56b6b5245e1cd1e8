# Stance, gains and torque limits are those of Menlo's reference policy.
format: 1
name: asimov-1
title: Asimov-1
licence: CERN-OHL-S-2.0
mjcf: xmls/asimov_1.xml
start_height_m: 0.614
landmarks:
  feet: [left_ankle_roll_link, right_ankle_roll_link]
  base: pelvis_link
  chest: waist_yaw_link
  left_shoulder: left_shoulder_pitch_link
  right_shoulder: right_shoulder_pitch_link
  imu_position_m: [-0.05, 0, 0.08]
  head_camera: {body: neck_pitch_link, position_m: [0.12, 0, 0.06]}
stance:
  left_hip_pitch_joint: -0.15
  right_hip_pitch_joint: 0.15
  left_knee_joint: 0.45
  right_knee_joint: -0.45
  left_ankle_pitch_joint: -0.3
  right_ankle_pitch_joint: 0.3
  left_shoulder_pitch_joint: -0.25
  right_shoulder_pitch_joint: 0.25
  left_shoulder_roll_joint: -0.05
  right_shoulder_roll_joint: 0.05
  left_elbow_joint: 0.4
  right_elbow_joint: -0.4
kp:
  "*": 150
  "*_ankle_*": 110
  waist_yaw_joint: 65
  "*_shoulder_pitch_*": 57
  "*_shoulder_roll_*": 86
  "*_shoulder_yaw_*": 96
  "*_elbow_*": 40
  "*_wrist_*": 40
kd: {"*": 5, "*_elbow_*": 2, "*_wrist_*": 2}
kd_limit: 5 # Its benchmark's harness caps every policy's kd.
torque_limit:
  "*": 45
  "*_hip_yaw_*": 28
  "*_ankle_pitch_*": 40
  "*_ankle_roll_*": 17
  waist_yaw_joint: 40
  "*_shoulder_pitch_*": 30
  "*_shoulder_roll_*": 25
  "*_shoulder_yaw_*": 20
  "*_elbow_*": 12
  "*_wrist_*": 12
# The meshes come from an earlier commit, which has an older foot and no torso. They are only drawn.
mesh_edits:
  left_ankle_roll_link.STL: {replace_with: LEFT_ANKLE_B.STL}
  right_ankle_roll_link.STL: {replace_with: RIGHT_ANKLE_B.STL}
short_name: asimov
joints:
  [left_hip_pitch_joint, left_hip_roll_joint, left_hip_yaw_joint, left_knee_joint,
   left_ankle_pitch_joint, left_ankle_roll_joint, right_hip_pitch_joint, right_hip_roll_joint,
   right_hip_yaw_joint, right_knee_joint, right_ankle_pitch_joint, right_ankle_roll_joint,
   waist_yaw_joint, right_shoulder_pitch_joint, right_shoulder_roll_joint,
   right_shoulder_yaw_joint, right_elbow_joint, right_wrist_yaw_joint, left_shoulder_pitch_joint,
   left_shoulder_roll_joint, left_shoulder_yaw_joint, left_elbow_joint, left_wrist_yaw_joint]
facts:
  title: Asimov-1
  maker: Menlo
  leg_end: {joint: left_ankle_roll_joint, position_m: [-0.0535, 0.1075, -0.5963]}
  mass_kg: 32.22
  sole: {heel_m: -0.05, toe_m: 0.127, width_m: 0.066}
downloads:
  - urls:
      - https://raw.githubusercontent.com/menloresearch/asimov-1/a8499587a3dec5bb3da18082e17db723f5d8d54b/sim-model/
    files:
      xmls/asimov_1.xml: "" # No confirmed hash: the commit pins it.
  - optional: true
    urls:
      - https://raw.githubusercontent.com/asimovinc/asimov-1/3a7ef3f5dc19c986f9d3bb2b74190ee0f77c9e2b/sim-model/
    files:
      assets/meshes/IMU_ORIGIN.STL: 4103db420f4b511026f9967711366852243e80904909ff491300117e796194de
      assets/meshes/LEFT_ANKLE_A.STL: 189906fd12c451d3f9715b379f6498587ee47100d8c3c6754d5e9bca1db6468d
      assets/meshes/LEFT_ANKLE_B.STL: 1c9ee69195241af36300a4e0233bfa52d8405ba9f67e1281b7e6ac16985f937e
      assets/meshes/LEFT_ELBOW.STL: fc697105abe95a3a3b23356527f7180113055d6168f40e66472c834eab485375
      assets/meshes/LEFT_HIP_PITCH.STL: b63a1752cbae0cc09b140052df32c8ea45e14c0ebaea5d53ad317c8c90246d9a
      assets/meshes/LEFT_HIP_ROLL.STL: 7bd909211765b2a133354677bc6ee09a38f290d8afab0e325b419ff9db79a12c
      assets/meshes/LEFT_HIP_YAW.STL: ef18971b3c0aae2e06ad66a1e4c3a98440163d337e3ffa3750a1c3969e40a422
      assets/meshes/LEFT_KNEE.STL: c1429554f677ad70f0d1c26969079ad19add24c08c2c0ce29ed2c31c1a1c41f1
      assets/meshes/LEFT_SHOULDER_PITCH.STL: 5e7c93c3f5f7e60f7cc139da16237507915db84fa3a6d67bc6b07158b77e7e23
      assets/meshes/LEFT_SHOULDER_ROLL.STL: 539c9175e7b60d0df3ffd6d9620825244ae684967a63aec05d3da7aac7879237
      assets/meshes/LEFT_SHOULDER_YAW.STL: 82df3e536649a1d4bb218c157de154de4a94736ae195dc974e4ab97b8e86caa5
      assets/meshes/LEFT_WRIST_YAW.STL: 966dd01e04b12fb5f5d46720d8fd82a094f3f8a8404f643c9b9c5b0c01018c38
      assets/meshes/NECK_PITCH.STL: 6467104a3890738a7dd4f946c1533d0f136d75ad6566e9627f57f64cda874798
      assets/meshes/NECK_YAW.STL: 47b311a7138ebae9326216e5b79d85cf2750f0283a133188eaf5b9a14670a7c7
      assets/meshes/RIGHT_ANKLE_A.STL: 4e6f7a632130c75436e05ceb5fd1fbecd80df804aacc2f754737bc3290163c95
      assets/meshes/RIGHT_ANKLE_B.STL: 74eb6f7f8a16379e14d3fcb7309694e394fc45d096cdaad57a1efef3447fb341
      assets/meshes/RIGHT_ELBOW.STL: aa3df244f5dbe2404911005d288f658814709f0ff64b8c03d0a5af3079f5e6c6
      assets/meshes/RIGHT_HIP_PITCH.STL: 3d7b4b69b2e5f13baaf2c822a3965c9e1db16a444b375f66813be57c6d1800a4
      assets/meshes/RIGHT_HIP_ROLL.STL: c4b84b8450d8e2830217f69b22999d10795c15fd72a7f99382fd1abcccda65b1
      assets/meshes/RIGHT_HIP_YAW.STL: 664a399f5b9a15cd11567cf08cf20e6fb386ff48f3ac741cd1f25848e237276e
      assets/meshes/RIGHT_KNEE.STL: 64d35ef5e9cb1d1a57e2232d670cb798d2aa7a6985bdafdaed7b3dd125aba7fe
      assets/meshes/RIGHT_SHOULDER_PITCH.STL: 325c6cf9b79c09f53ec05cf5fd7c89e2d430d85f4fa2fe2ae5827879437d9531
      assets/meshes/RIGHT_SHOULDER_ROLL.STL: 7ea6c316d2292a5e929f91963fde0a72e378343758575c7652a40cbf8d3b51b3
      assets/meshes/RIGHT_SHOULDER_YAW.STL: 3bf54ab880e06c09f841d640374e9a91a99d3146cd2c5df98a79487c0c357f25
      assets/meshes/RIGHT_WRIST_YAW.STL: f71c5a4e4b762bd141477ac6b46af9598300630ce923f67f6c02bf98d4a67586
