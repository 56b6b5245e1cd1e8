# Stance, gains, armature and friction are those of holosoma's T1 training settings.
format: 1
name: t1
title: Booster T1
licence: Apache-2.0 (holosoma)
mjcf: t1_29dof.xml
start_height_m: 0.68
landmarks:
  feet: [left_foot_link, right_foot_link]
  base: Waist
  chest: Trunk
  left_shoulder: AL1
  right_shoulder: AR1
  head_camera: {body: H2, position_m: [0.1, 0, 0.11]}
stance:
  "*_Shoulder_Pitch": 0.2
  Left_Shoulder_Roll: -1.35
  Right_Shoulder_Roll: 1.35
  Left_Elbow_Yaw: -0.5
  Right_Elbow_Yaw: 0.5
  "*_Hip_Pitch": -0.2
  "*_Knee_Pitch": 0.4
  "*_Ankle_Pitch": -0.25
kp: {"*": 20, "*Head_*": 5, Waist: 200, "*_Hip_*": 200, "*_Knee_*": 200, "*_Ankle_*": 50}
kd: {"*": 0.5, Waist: 5, "*_Hip_*": 5, "*_Knee_*": 5, "*_Ankle_*": 3}
armature: 0.03
friction_loss: 0.01
joints:
  [AAHead_yaw, Head_pitch, Left_Shoulder_Pitch, Left_Shoulder_Roll, Left_Elbow_Pitch,
   Left_Elbow_Yaw, Left_Wrist_Pitch, Left_Wrist_Yaw, Left_Hand_Roll, Right_Shoulder_Pitch,
   Right_Shoulder_Roll, Right_Elbow_Pitch, Right_Elbow_Yaw, Right_Wrist_Pitch, Right_Wrist_Yaw,
   Right_Hand_Roll, Waist, Left_Hip_Pitch, Left_Hip_Roll, Left_Hip_Yaw, Left_Knee_Pitch,
   Left_Ankle_Pitch, Left_Ankle_Roll, Right_Hip_Pitch, Right_Hip_Roll, Right_Hip_Yaw,
   Right_Knee_Pitch, Right_Ankle_Pitch, Right_Ankle_Roll]
facts:
  title: Booster T1
  maker: Booster
  leg_end: {joint: Left_Ankle_Roll, position_m: [0.0485, 0.1062, -0.6434]}
  mass_kg: 34.51
  sole: {heel_m: -0.098, toe_m: 0.121, width_m: 0.104}
downloads:
  - wheel:
      requirement: holosoma==0.0.3
      sha256: 1c007c27dbf130c04533af6052649d88da32eaa9b54e69c6d39009e979a2312f
      folder: holosoma/data/robots/t1
    files:
      t1_29dof.xml: 1ed4354ae9db9794d5e10c4a6d6a17f19bd1a77abf10d0602b2ebf5e2c3b5b83
      meshes/AL1.STL: 50583b674e2e325e44b53b7258a4db6a467470f6e00cbbd6716368d44ea08be3
      meshes/AL2.STL: 004ef0707d6041ffd3b6371e096c526cff942e74986f4fae8f2a68a204c60dd9
      meshes/AL3.STL: ef916eb2e709fab6f3a7e583c8c85325aded8bda46322898b209c6c59a84292d
      meshes/AL4.STL: 136cc330b63f9eeb615c126de13ed419e4323903d7eae18972337ad3c8fbddb8
      meshes/AL5.STL: 68abcc809956b8b2653d0772959fb882be859554b83262c3713b131e81c15d26
      meshes/AL6.STL: a0158bc15b3d3afb57d6597d7ff817c9b24f4402022a69c412a7a06c6239ac5e
      meshes/AL7.STL: 0cb26166fb18e7c43732480d294999a38b5afbdbbcba322a08f10686b21f6f6e
      meshes/AR1.STL: ed66833023d15e5d4e71d52a43e988569d842afbeb791d9ff6e3c29d98817ea4
      meshes/AR2.STL: 5923c69a179c920dd390333e7d99954ec62bd00e614c91da9ccb5c0d509b22c4
      meshes/AR3.STL: 659326d9966f9df0312d6643dbf9ad1c753c35b245a1d40cf75f08c6d515fa74
      meshes/AR4.STL: 54c77771a6a753778900c976a0fd0ad42dd9bbb1cdb769ea7c5736e1f17b5dbf
      meshes/AR5.STL: 88adfbdcf8e9c899039e9ec0f14eb83364f8645a1bbd2645e97cd0f6892ad40d
      meshes/AR6.STL: db9bb0a22a08699c74d41dacc8f6d823c20dd04fe18ffb9af1a38d306f96f361
      meshes/AR7.STL: a6b0eb96a1791cb4da863708d328ec613978f3db6623e3165ce09f73f3c54ecd
      meshes/Ankle_Cross_Left.STL: e6ec38741838475834c147f2ad18196c0254741e602c2b676f888fd12b5d7981
      meshes/Ankle_Cross_Right.STL: b15d91f0f2470fc4d5634db906a3d7efaf1f700302e6671824494da8faf50308
      meshes/H1.STL: 527a2e426db4e3d476a195754764b7f9565a950b809a34e47618f177b139c3f2
      meshes/H2.STL: 9cbf4fe83a721c809de65b1f0d0a379314f4523f7e2f8af7f0edc27c2ce385aa
      meshes/Hip_Pitch_Left.STL: 7bcb8be569aeb5379cb75a0827d682bc1d73a52a7f515d3aeffece43842c33c9
      meshes/Hip_Pitch_Right.STL: 054d579c3c6ccc1f97aaf1461d802dec748ce1bf26c6fdd289283a2d0dbb2032
      meshes/Hip_Roll_Left.STL: 72dbd65bdb4e87444c8e538474f631d63bf8c0960922517456b8cf2be9e1d0f0
      meshes/Hip_Roll_Right.STL: d715a7649ea4bf20d7ee17b3a57bae31732e467b9da1053fee2242c90f50980f
      meshes/Hip_Yaw_Left.STL: d588e0467094811e74ae1962fcb0eb669f9b50b74022e96a738bdc8e807e03a7
      meshes/Hip_Yaw_Right.STL: 5135f2fd5707364583d283e2fb21845054f3548c224f48e1f0a3d78ed3453497
      meshes/Shank_Left.STL: 6ae8dd7f88cb70a4a3cb3972cad4035a76f1604fd73ea66e285da553b3703c40
      meshes/Shank_Right.STL: dc66a8a0e2e31e413884a053e427d9b5007bef4508986587916a638a8a448599
      meshes/Trunk.STL: 82a159d42832be288ada299d8d54ea203d865f2d5fed540777f793844d6304aa
      meshes/Waist.STL: 4ad8f8ae9282a68213d7429d1046a65bab714ee15b7c2112ebbf98b2f516a8da
      meshes/left_foot_link.STL: ddf68cf308f87149e7b31c64b539b91ede6c9bcc357e645e76b60e4d3a6d64a6
      meshes/right_foot_link.STL: a034afe2e721f5c2fba5436810e8a7582ad3cfec9d694bf31be1d0efea2f39fb
