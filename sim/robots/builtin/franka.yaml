format: 1
name: franka
title: Franka Panda
family: arm
licence: MIT (robosuite)
mjcf: robots/panda/robot.xml
stance: [0, -0.785398, 0, -2.356194, 0, 1.570796, 0.785398, 0.04, -0.04]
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
      robots/panda/robot.xml: 67f62e98681d2ae0d5c50352105492b0041bcc9b9502e83fed02823195338c90
      grippers/panda_gripper.xml: 066fd7ae45afb11e1844869360e587646e9768210ba5389aa3cd35292cde29c1
      robots/panda/meshes/link0.stl: dfc6d94330de8ddb005b311bfdba9f3b8e1aa7c256b71592ee7ff32cb9a9a5aa
      robots/panda/meshes/link1.stl: d24e332dffccf260b91d05dde17c5998bb9559d37da8608a8ee5213d9661f603
      robots/panda/meshes/link2.stl: 370f7605a0fae3529db169ded50f52f171024aa792d4d773bc84197301f6a039
      robots/panda/meshes/link3.stl: 0a8d638b9349c6c0eefc4e888636ac4838c4b27170f18a51699321118af709c1
      robots/panda/meshes/link4.stl: 0180ebb5772ec9840cb049750cffb29a9ddc90311752a16ea34757782ef9e48d
      robots/panda/meshes/link5.stl: dd17e688c7870e722283525879643d53a74c0024d328b0e14b034b54c8b6c31a
      robots/panda/meshes/link6.stl: 20b768e99a0e0440b5754dcca108016434e57937cc356acd9c352ccd3cb27f77
      robots/panda/meshes/link7.stl: 92ac6afcf7574c034d3170d8a68e95ac9048ab9d0dd5bbd8311b86e551b9ab1c
      grippers/meshes/panda_gripper/hand.stl: 94493e94f30fe940f2c8ca2f155c3bbe67bbff406d3edf5e261670d2f0f6e2ed
      grippers/meshes/panda_gripper/hand_vis.stl: fdeb1a924b8d0f1f997f47d6d8af102c7290a1d5144145efdc39501dc13f0fa1
      grippers/meshes/panda_gripper/finger.stl: 2d07a740392f3b9b0816f65d64fff9927d3d57c897870fc4b6ff9c56fff3a0c8
      grippers/meshes/panda_gripper/finger_vis.stl: e49613148a74f1ba9b5793813078e5becf15833e0296073dc1c523508be35ae4
      grippers/meshes/panda_gripper/finger_longer.stl: 8857e33ee59c3a395c3036a11e4f1731c88c203c821bb03ca97737a2d04cba27
  - wheel: *robosuite
    optional: true
    files:
      robots/panda/obj_meshes/link0_vis/link0_vis_0.obj: ff032aa0aa3514c0820f8c07a676892fe5a7a85977ed3e4818d8ee8080cd8a2c
      robots/panda/obj_meshes/link0_vis/link0_vis_1.obj: d033464e59f40a3096d2d6cf7853afb5bdb258bf19accefa24fa040ea73763e2
      robots/panda/obj_meshes/link0_vis/link0_vis_2.obj: 5f8782b8a222da3981d0c0108930fb8dadf44639a16bd85bc89cd7401ee5a766
      robots/panda/obj_meshes/link0_vis/link0_vis_3.obj: 3fc91c0cd10c4aef9a493699fa83457c225d0854b28d55ccb0b47fe38f412f28
      robots/panda/obj_meshes/link0_vis/link0_vis_4.obj: f23819a788f7ce26965e540cef7a9bf5970ed99da3c1b875a91b0e544511e39d
      robots/panda/obj_meshes/link0_vis/link0_vis_5.obj: e8e5ff98258aaca852979fd62a39d929c1d726d9e6fa19f1acc030553cdf2ed3
      robots/panda/obj_meshes/link0_vis/link0_vis_6.obj: 41be78cbdc6b0d401efe4fa630fe6924ee3312e294403aa35a4e18a70f99139e
      robots/panda/obj_meshes/link0_vis/link0_vis_7.obj: 75e3a2661f6366bb6c665282cd77f18b0da09ec1eaa8df29617fccf279970f6f
      robots/panda/obj_meshes/link0_vis/link0_vis_8.obj: d751e2ad68ca735b0c3b0f8f11f7364026fe64166ebf4aab69446d4465c6129d
      robots/panda/obj_meshes/link0_vis/link0_vis_9.obj: 19817601101caeea79826ffe057ad0481b97f60e80870ee768fe32b6855ab9d2
      robots/panda/obj_meshes/link0_vis/link0_vis_10.obj: 5d879fddef79581242c8d28bc4dea19759712f5d83820b9a7c8bf519035d52d3
      robots/panda/obj_meshes/link0_vis/link0_vis_11.obj: 1f47131b0f4a638b64065fa9d7fa0f6d196c7aa56ba717ce9d127d36a67338a5
      robots/panda/obj_meshes/link1_vis/link1_vis.obj: 7e6cffc2656cac8c8faa9b43e41cba312b35519c9cc4c5bddd7159f14df50f2d
      robots/panda/obj_meshes/link2_vis/link2_vis.obj: 42ada2805819bd9364e567e23b4c1b71b91d9ac02525598d823c14bf8d25dabd
      robots/panda/obj_meshes/link3_vis/link3_vis_0.obj: 6a1f18e21663f2acea23752dcb79b2a8e8ae96ab286dd9d90de1d61c0dd87c0b
      robots/panda/obj_meshes/link3_vis/link3_vis_1.obj: 73ad9e69c96283cc865424a64e38b53b7cd4385a0ff9834cae91a258ab92cb97
      robots/panda/obj_meshes/link3_vis/link3_vis_2.obj: 9cd5a95e3599005bfc76e3700f1e3b3051efe07665b0ae6efbce75860a89e7f9
      robots/panda/obj_meshes/link3_vis/link3_vis_3.obj: 01f69ca50a96cceb1bc1a0fcb4de9a7fe2b5b11d1d2e2a5c445723acef7eb483
      robots/panda/obj_meshes/link4_vis/link4_vis_0.obj: 76f42fd26edf4a6b78b055d3b48c4df59cebb93ffc36fc6e6e6c8d441dbec3c9
      robots/panda/obj_meshes/link4_vis/link4_vis_1.obj: 85907c1c058ea1133cd6cf5a23535a1b77257b4852c753e08cbf87f79c4003c2
      robots/panda/obj_meshes/link4_vis/link4_vis_2.obj: a019f7f862b782af509f649050ef45354ff73642742dea7525d8e1369a07fd94
      robots/panda/obj_meshes/link4_vis/link4_vis_3.obj: b0fcc4417a0680860ee11af60df227ecc328b4b1c66908b9872dedfa8620d992
      robots/panda/obj_meshes/link5_vis/link5_vis_0.obj: e30aa36ca950b2b57ba695423ee30da5da662b1a70b72d1533c5cd435b88355d
      robots/panda/obj_meshes/link5_vis/link5_vis_1.obj: 1d4089d9f2d26ef677ff42b27a2cb4ba9691a8fcd19ac665ac5203b23d22b876
      robots/panda/obj_meshes/link5_vis/link5_vis_2.obj: c095257424ff95526d2ebab4f396833a2d77227e0d2b3bb899a0019d19c38c49
      robots/panda/obj_meshes/link6_vis/link6_vis_0.obj: ca3ca6f238a0ed1138bfd5d11982f610d96dfc98d2d663646f07fc4c2a3ea7b0
      robots/panda/obj_meshes/link6_vis/link6_vis_1.obj: a96dc760e3b8b0f6ab4e098248e4019e67ec9fcf404c6ab944e216dfc752e590
      robots/panda/obj_meshes/link6_vis/link6_vis_2.obj: bef85a944a58e7032a765cbb10445ac44450fe047f3fefe501e3a3ac90dd6caf
      robots/panda/obj_meshes/link6_vis/link6_vis_3.obj: a8f1f77b3978a16fcc8b4dd00af50431d1bca26576ef92f73d90d984dd188211
      robots/panda/obj_meshes/link6_vis/link6_vis_4.obj: 0cf60228d09854089185c5bf9f23004603b3aef874b61b2b8dad7bdcc29178e1
      robots/panda/obj_meshes/link6_vis/link6_vis_5.obj: dfdcbfb610c052e2a4830fbc26a53ec99c0658ec3664a179c5471ff42d6a60de
      robots/panda/obj_meshes/link6_vis/link6_vis_6.obj: b13bafd7d8cee84a07e5a0667da8d1e1d9467112415332f23ef79c582421f8ce
      robots/panda/obj_meshes/link6_vis/link6_vis_7.obj: 52d8f9cac4326716f46fad9aa1314491d377b1b36a374258a97aae196b006e51
      robots/panda/obj_meshes/link6_vis/link6_vis_8.obj: 5e586f0aaa641cdae0d372bd2fb689600cf13fc629a52ba4ad6076bfa7b0834f
      robots/panda/obj_meshes/link6_vis/link6_vis_9.obj: 3a3caf4c3596ff2661d559ee291a9ac7f66a6d943ebfcc417f229de72962d0dc
      robots/panda/obj_meshes/link6_vis/link6_vis_10.obj: 915c2eedef0d04869814126a96da1ff70d1fc89fc65ac80021084b00cad5d757
      robots/panda/obj_meshes/link6_vis/link6_vis_11.obj: 6edb35baa656d0b647541ab9de4706c4d471ec831e732955f9f4d347f4bc02fb
      robots/panda/obj_meshes/link6_vis/link6_vis_12.obj: 5af3b6bdecc4de424eb0217627bf0f6185f126dbb0bc1a7fe39253f0a26f2907
      robots/panda/obj_meshes/link6_vis/link6_vis_13.obj: 21dfaf6cb5f27a8593be82cee6ca3023e3829d5f2be5e30af54b5955ea87a554
      robots/panda/obj_meshes/link6_vis/link6_vis_14.obj: 8aa89ae8b85fb54400771754d25d6813dfb41299821bc984f37498ac0d9cba14
      robots/panda/obj_meshes/link6_vis/link6_vis_15.obj: a9c3bcfb59c80b0e9f67c62775ea7564f1f11f55faf94b971c7fa2ee436e91bc
      robots/panda/obj_meshes/link6_vis/link6_vis_16.obj: 0e76221e7c530dde22117afc57d95d48ddf30a5e586e3bd99ba6777a30b50e58
      robots/panda/obj_meshes/link7_vis/link7_vis_0.obj: 4a43571b6feb5dbb0b6f5b3d0a06f51f356371d27a10fc580c985107db16f2ac
      robots/panda/obj_meshes/link7_vis/link7_vis_1.obj: 0fefd18ce20e90dac5ce7d181e676e6cf7504cca1f050c4d05c098169b417116
      robots/panda/obj_meshes/link7_vis/link7_vis_2.obj: 44ae15f4a83bd36f4de3cce78e3f592c8a070ca1fd4539be3b1c58e21d8d8671
      robots/panda/obj_meshes/link7_vis/link7_vis_3.obj: 08c6308530928ae7234edd1297039aff02b0d84d8bbfec8d01c5ab104fc4209b
      robots/panda/obj_meshes/link7_vis/link7_vis_4.obj: 53e0bffb56a0fe9ebab0f43dc997512287ab14d8f9b2d77f1baf7f0c96367f59
      robots/panda/obj_meshes/link7_vis/link7_vis_5.obj: 1fd161fb00e729732950770f20fb6e75c5a5ca1620bceac9d550c54f322d469d
      robots/panda/obj_meshes/link7_vis/link7_vis_6.obj: cd4f2b39adfd4857f922f3104fdd4cef01390265a5f2582c73d97f39dbc1755b
      robots/panda/obj_meshes/link7_vis/link7_vis_7.obj: f4f9e3c8532df4d1588e1c2ff82fae10facfb30a52329b7f595ee37d7bad6229
