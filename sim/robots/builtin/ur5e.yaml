format: 1
name: ur5e
title: UR5e with a Panda gripper
family: arm
licence: MIT (robosuite)
mjcf: robots/ur5e/robot.xml
# Its hand starts where the Franka's does.
stance: [-0.45186, -2.02958, 1.65142, -1.19264, -1.5708, -2.02265, 0.04, -0.04]
arm:
  hand: right_hand
  gripper_mjcf: grippers/panda_gripper.xml
  fingers: {gripper_finger_joint1: 0.04, gripper_finger_joint2: -0.04}
  grip_m: 0.097
  cameras:
    frontview:
      position_m: [0.95, 0, 1.43]
      quat: [0.679706, 0.194937, 0.194937, 0.679706]
      fovy_deg: 58
    wrist:
      body: right_hand
      position_m: [0.05, 0, 0]
      quat: [0, 0.707108, 0.707108, 0]
      fovy_deg: 75
kp: {"*": 4000, "gripper_*": 1000}
kd: {"*": 400, "gripper_*": 0}
armature: {"*": 0.1, "gripper_*": 1}
damping: {"gripper_*": 50}
friction_loss: 0
downloads:
  - wheel: &robosuite
      requirement: robosuite==1.5.2
      sha256: b9e02df55de8949739de6ba1d196d2ba59cf33c51a76efcfbe5c2f73cdcf99ce
      folder: robosuite/models/assets
    files:
      robots/ur5e/robot.xml: f39d815f476aac03574b06dcbddb787efd6a92e0eabf5404e68221999f3fe364
      grippers/panda_gripper.xml: 066fd7ae45afb11e1844869360e587646e9768210ba5389aa3cd35292cde29c1
      robots/ur5e/meshes/base.stl: 9a145e0d46f2130afdf2a2e8825a00a929870c4c3d6d8e4d1adc5f04db3aac1b
      robots/ur5e/meshes/shoulder.stl: ceb92532177daa77682f5fbd628e01c2137d168f949a7a706ce1dabe9f002387
      robots/ur5e/meshes/upperarm.stl: ee893044caf00075cb55b4cf666d1f1311c7979786212a501009f33bee945209
      robots/ur5e/meshes/forearm.stl: 2e7423cab807c34160ec4f770daee5e747d70e777eb01b7beeace2b8c5751816
      robots/ur5e/meshes/wrist1.stl: f8c9f9337b6fd98c75f052e96de10e14a107ddb6874ba6b904e546f8a4e4f43a
      robots/ur5e/meshes/wrist2.stl: 2964a63f60ce3e3cf3ad55bcf190d7876d50e373cb64b70a57cea5885eaf3c86
      robots/ur5e/meshes/wrist3.stl: 83b3666b4ae2badd54af0d2c25a921682ecbc29e849eec646c3ed55fb74c78a3
      grippers/meshes/panda_gripper/hand.stl: 94493e94f30fe940f2c8ca2f155c3bbe67bbff406d3edf5e261670d2f0f6e2ed
      grippers/meshes/panda_gripper/hand_vis.stl: fdeb1a924b8d0f1f997f47d6d8af102c7290a1d5144145efdc39501dc13f0fa1
      grippers/meshes/panda_gripper/finger.stl: 2d07a740392f3b9b0816f65d64fff9927d3d57c897870fc4b6ff9c56fff3a0c8
      grippers/meshes/panda_gripper/finger_vis.stl: e49613148a74f1ba9b5793813078e5becf15833e0296073dc1c523508be35ae4
      grippers/meshes/panda_gripper/finger_longer.stl: 8857e33ee59c3a395c3036a11e4f1731c88c203c821bb03ca97737a2d04cba27
  - wheel: *robosuite
    optional: true
    files:
      robots/ur5e/obj_meshes/base_vis/base_vis_0.obj: 192729de151e0982652acca1a97b64337a9ef22bd3ddf2420fa2b8e782afd3f9
      robots/ur5e/obj_meshes/base_vis/base_vis_1.obj: 436805384ad1f8f2ccaf028fed33596df4e156656fe4eeb73bfb1d32f51ccebd
      robots/ur5e/obj_meshes/forearm_vis/forearm_vis_0.obj: db3cc5aabd8b4ff3e2392f7aa989a1ac3829a8c692cc84a44fc6d161e0c9e25f
      robots/ur5e/obj_meshes/forearm_vis/forearm_vis_1.obj: 593487745160c53175b1329aa7a56275fd4ffad24c86e56966fbcaafe00cb74e
      robots/ur5e/obj_meshes/forearm_vis/forearm_vis_2.obj: f68fd607a6166a0e2fcb162f472db24aa7008a369d878b700d5ca3f499e3f850
      robots/ur5e/obj_meshes/forearm_vis/forearm_vis_3.obj: b0fe9c0c9eb1b2612906effab179846c71b82c910ea73dfac3198ad1854189fd
      robots/ur5e/obj_meshes/shoulder_vis/shoulder_vis_0.obj: e6f46fbcdc3eb91856d29a54acbbb39242f422dcc62b6d5590685b057cf8be1a
      robots/ur5e/obj_meshes/shoulder_vis/shoulder_vis_1.obj: 922264d6abbaaa4d7cce453b3371dc7b9dfc8dd46961a64c835b431331e6643d
      robots/ur5e/obj_meshes/shoulder_vis/shoulder_vis_2.obj: c8b5432ca017f953da2ce264bfb8de2ac2b61eb5c85d472d06d4b9da3c3c9ab8
      robots/ur5e/obj_meshes/upperarm_vis/upperarm_vis_0.obj: 7e53e6302c7937d8c0853fdd600bcd4adf3767f586ed9a12170b4159f8f4a5b1
      robots/ur5e/obj_meshes/upperarm_vis/upperarm_vis_1.obj: 0ce040b7f759bbeb6874005457a84239d02690c7eb22fc85d4876eb258ef4c70
      robots/ur5e/obj_meshes/upperarm_vis/upperarm_vis_2.obj: ebc641d2d76b981acd673fb6644895ce56a8c10e0109cbc4a8cc8c59e540e862
      robots/ur5e/obj_meshes/upperarm_vis/upperarm_vis_3.obj: 0a965ee78d60112a72bcc33d173d6669f09a5854ab157c2c6df1b3f5857bbc3f
      robots/ur5e/obj_meshes/wrist1_vis/wrist1_vis_0.obj: 44d267ff1e725fc4a59ed6ab2f2eeb58356871d98d868d8ba08555bbd8b0af5d
      robots/ur5e/obj_meshes/wrist1_vis/wrist1_vis_1.obj: f04a25bc0827e903c9d001a16173e33197641280317b1d9e78e473f476052764
      robots/ur5e/obj_meshes/wrist1_vis/wrist1_vis_2.obj: 23e82bbd4d6d21084d1a72d50f4d027d413ac0cb23edcb0b1c76f6c162da6a11
      robots/ur5e/obj_meshes/wrist2_vis/wrist2_vis_0.obj: 6482ce9227c3a4e0bc5af577c33008fda74723b7e8b72b5ffa6a2b5bf42651c3
      robots/ur5e/obj_meshes/wrist2_vis/wrist2_vis_1.obj: 34c774dab175b810eb364b0955feaaa9648ad33bc4cd445f2d87c7a5f0d8faad
      robots/ur5e/obj_meshes/wrist2_vis/wrist2_vis_2.obj: a382e17343660e5757f03fd1f8d5dbd07cbcb5828b3c838815bdb1bf0c9d3004
      robots/ur5e/obj_meshes/wrist3_vis/wrist3_vis.obj: 953c3ab8ff91983ba79cf139eec47853ded3e53943c366aaed84f60e62172e10
