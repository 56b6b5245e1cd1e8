# Menagerie's model on the feet of `h1`. Unitree's walker falls on Menagerie's own, shorter soles.
format: 1
name: h1_19dof
title: Unitree H1 with torso and arms
family: h1
licence: BSD-3-Clause
mjcf: h1.xml
start_height_m: 1.045
landmarks:
  feet: [left_ankle_link, right_ankle_link]
  chest: torso_link
  left_shoulder: left_shoulder_pitch_link
  right_shoulder: right_shoulder_pitch_link
  head_camera: {body: torso_link, position_m: [0.13, 0, 0.68]}
stance: {"*_hip_pitch": -0.1, "*_knee": 0.3, "*_ankle": -0.2}
kp: {"*": 100, "*_hip_*": 150, "*_knee": 200, "*_ankle": 40, torso: 300}
kd: {"*": 2, "*_knee": 4, torso: 6}
# As in Unitree's own model, in place of Menagerie's damping of 1 and armature of 0.1.
armature: 0.01
damping: 0.001
friction_loss: 0.1
mesh_edits: # Lowered by 5 mm, so that Menagerie's capsules stay clear of the floor.
  left_ankle_link:
    {replace_with: ../meshes/left_ankle_link.STL, position_m: [0, 0, -0.005], collides: true}
  right_ankle_link:
    {replace_with: ../meshes/right_ankle_link.STL, position_m: [0, 0, -0.005], collides: true}
punch_reach_m: # Measured once on the meshes.
  pelvis: 0.1752
  left_hip_yaw_link: 0.1398
  left_hip_roll_link: 0.1185
  left_hip_pitch_link: 0.25
  left_knee_link: 0.25
  left_ankle_link: 0.1484
  right_hip_yaw_link: 0.1398
  right_hip_roll_link: 0.1184
  right_hip_pitch_link: 0.25
  right_knee_link: 0.25
  right_ankle_link: 0.1484
  torso_link: 0.25
  left_shoulder_pitch_link: 0.0886
  left_shoulder_roll_link: 0.1367
  left_shoulder_yaw_link: 0.1494
  left_elbow_link: 0.2182
  right_shoulder_pitch_link: 0.0886
  right_shoulder_roll_link: 0.1367
  right_shoulder_yaw_link: 0.1494
  right_elbow_link: 0.2182
joints:
  [left_hip_yaw, left_hip_roll, left_hip_pitch, left_knee, left_ankle, right_hip_yaw,
   right_hip_roll, right_hip_pitch, right_knee, right_ankle, torso, left_shoulder_pitch,
   left_shoulder_roll, left_shoulder_yaw, left_elbow, right_shoulder_pitch, right_shoulder_roll,
   right_shoulder_yaw, right_elbow]
downloads:
  - urls: &menagerie
      - https://raw.githubusercontent.com/kevinzakka/mujoco_menagerie/75df466bb0e39d8d7fa66b556513cfc676919924/unitree_h1/
      - https://raw.githubusercontent.com/google-deepmind/mujoco_menagerie/75df466bb0e39d8d7fa66b556513cfc676919924/unitree_h1/
    files:
      h1.xml: bdc9924af79cec7a4fe70a864abec2f97b418d4e8a573683b8a3949f00382455
  - urls: *menagerie
    optional: true
    files:
      assets/left_ankle_link.stl: f623223b59d0f8cd86a799f409f4e8680da3e48d9b60e9f4bf9dad5c5dc8ac25
      assets/left_elbow_link.stl: 5ccf9bc83a751c1965b692e75534e57ee3c8a0916cbcff2ccccd8fe2b9d818d7
      assets/left_hip_pitch_link.stl: aa790c31ffc100cd182f2bf4480e7bfda675edc58ed8f361b6553a4975c9de3b
      assets/left_hip_roll_link.stl: 8ed880cf1171e048cfe50489fe2546c32790ac0c24a2b3b4c560495401013552
      assets/left_hip_yaw_link.stl: 103a854e684b84e1baba7d073822079069c64d0fa7b1592f29d38bd29f545bfb
      assets/left_knee_link.stl: efda8a6c54406c788102c0d6e59ea95e24114607bc2da9a2bf7f287ef7e48109
      assets/left_shoulder_pitch_link.stl: 42e1db49464ca0f44f933114ee426e7f6d6310d20cf104bfa38b5ed4794cfab7
      assets/left_shoulder_roll_link.stl: 8d3bcf767d72a9a5d7dae539eae79dc4132f0159b8803a6f6f2f9ad4b7e94d19
      assets/left_shoulder_yaw_link.stl: e22a5b53f8f307e6c5d6c17f9ceae4852c6468547a951cb39dfdec9ee414b515
      assets/logo_link.stl: ef9635c847ca7cd61aeaed86ad599935b648fb6f8688867c0448917b1811511b
      assets/pelvis.stl: dc2cbbeb07d3b63bce9fedeb8cf5252609dca1e89380734d22d5b3c8ded2f15c
      assets/right_ankle_link.stl: a72e7b10d3961b5c5bb7b0ca09f20cbc203619f5ded33ca030517c06298d2fd9
      assets/right_elbow_link.stl: bc1b2aa33cffda279b3e6a40b5b932b86de9cce6c41f0c0d860b442e81edcdc2
      assets/right_hip_pitch_link.stl: 3c0300dd96432f218857886007e9d4e8be038cd8b85e04e84a59df4de7f90476
      assets/right_hip_roll_link.stl: 3e95b01b0a215e1d134545d4073cf7a72ab38ca33e35c606c03f1706d63588c6
      assets/right_hip_yaw_link.stl: 10badbb0ac78e22fc220f421b1c919cfcf59406b412d78313e4b8b06cbc51e47
      assets/right_knee_link.stl: 6183abbaef2afc775c220853e403b8479022a99954dbeef829b39d71916ddeda
      assets/right_shoulder_pitch_link.stl: 850ffa7321993bfadcdb8bab1d422239f6a20abe27daa5ef99622f55d4da3217
      assets/right_shoulder_roll_link.stl: b9e793e351e09027d27427c06df2c1cb6b37c0205d0f68686b0d73916c6821de
      assets/right_shoulder_yaw_link.stl: 0c9e4bec895f24c07fb2c4d132fc5e3cc7146155547267e9c270789af6567781
      assets/torso_link.stl: 3ab785cbfbd851b0e9c59a46871aabc4718f3f8e726e21a2d14360d217ec7ba8
  - urls:
      - https://raw.githubusercontent.com/unitreerobotics/unitree_rl_gym/276801e46c5d433564f24658bac64f254b7d2d4b/resources/robots/h1/
    files:
      meshes/left_ankle_link.STL: 2d403f5414764e600af95d96eaee8ab7e49d2c7f75c1ae3dbbde052d4a14ffa1
      meshes/right_ankle_link.STL: b39f5b3245926e935b9b37bdf25080d482d3be921aa5d70e01fe5f29ef70910a
