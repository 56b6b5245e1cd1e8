# legged_gym's model. The stance, gains and torque-speed line are those of Isaac Lab's tasks.
format: 1
name: anymal_c
title: ANYbotics ANYmal C
licence: BSD-3-Clause
urdf: urdf/anymal_c.urdf
root: base
self_collision: legs
start_height_m: 0.554
raise_start_height: true
landmarks:
  feet: [LF_FOOT, RF_FOOT, LH_FOOT, RH_FOOT]
  imu_position_m: [0.2488, 0.00835, 0.04628]
  head_camera: {body: base, position_m: [0.405, 0, 0.033]}
stance: {"?F_HFE": 0.4, "?H_HFE": -0.4, "?F_KFE": -0.8, "?H_KFE": 0.8}
kp: 80
kd: 2
armature: 0 # Its actuator network gives the torque at the far side of the drive's spring.
motors:
  "*": {full_torque_speed_rad_s: 2.5, no_load_speed_rad_s: 7.5, driving_torque_nm: 80}
joints:
  [LF_HAA, LF_HFE, LF_KFE, RF_HAA, RF_HFE, RF_KFE, LH_HAA, LH_HFE, LH_KFE, RH_HAA, RH_HFE, RH_KFE]
facts:
  title: ANYbotics ANYmal C
  maker: ANYbotics
  leg_end: {joint: LF_KFE, position_m: [0.3598, 0.2881, -0.285]}
  mass_kg: 52.13
  sole: {heel_m: -0.021, toe_m: 0.021, width_m: 0.042}
  speed_limit: {"*": 20}
actuator_network:
  title: legged_gym's network of the ANYdrive 3
  stands_for: [anydrive_3_lstm_jit.pt]
  download:
    urls:
      - https://raw.githubusercontent.com/leggedrobotics/legged_gym/8fa29acc6fd1910c3d9659eef6310bdd301cde0a/resources/actuator_nets/
    files:
      anydrive_v3_lstm.pt: 21e596737788d7328f28513643e88775a62ef60bf31bdbd0b8fc796928bdb135
mesh_files:
  base-0-: meshes/base.dae
  top_shell-1-: meshes/top_shell.dae
  bottom_shell-2-: meshes/bottom_shell.dae
  remote-3-: meshes/remote.dae
  handle-4-: meshes/handle.dae
  face-5-: meshes/face.dae
  depth_camera-6-: meshes/depth_camera.dae
  wide_angle_camera-7-: meshes/wide_angle_camera.dae
  battery-8-: meshes/battery.dae
  lidar_cage-9-: meshes/lidar_cage.dae
  lidar-10-: meshes/lidar.dae
  drive-11-: meshes/drive.dae
  hip_l-12-: meshes/hip_l.dae
  thigh-13-: meshes/thigh.dae
  shank_l-14-: meshes/shank_l.dae
  foot-15-: meshes/foot.dae
  hip_r-16-: meshes/hip_r.dae
  shank_r-17-: meshes/shank_r.dae
  hatch-18-: meshes/hatch.dae
downloads:
  - urls: &legged_gym
      - https://raw.githubusercontent.com/leggedrobotics/legged_gym/8fa29acc6fd1910c3d9659eef6310bdd301cde0a/resources/robots/anymal_c/
    files:
      urdf/anymal_c.urdf: f94f7fee1dedfda4face86c864a1db255c0c198f5ce685ce3ba0395c50306186
  - urls: *legged_gym
    optional: true
    files:
      meshes/base.dae: 785bea9b33831f8c741fc0ca070162e73cbf560ea9b03c53abf8978be877fc48
      meshes/battery.dae: 690077db5140751f38deb1a450ab7c1e92977fc517cd39347758b30da6ca0a84
      meshes/bottom_shell.dae: 3a5cfba0c6f632bc3ea816d18a069aefad06698de3f9dea47cc54b6d445a75ac
      meshes/depth_camera.dae: 44876e510ee0c549a85be20ba68ad25dea57322a62983996527a659dbdbaba3c
      meshes/drive.dae: 7f8f2e34bed73d0b6ba5b3b0c60850ee2ee6a5e5aa29b8ce30839c1a9ab2b142
      meshes/face.dae: 6230397a1618fadc72c7bd5320f5b934048a94259831a53a978ebd03859a046c
      meshes/foot.dae: 145ac1bea2b3c92286cf396251970463f1d67b260b889b1ceaa5be30de0671d2
      meshes/handle.dae: 0ae653321953c54b2d482b7f95e36b7fcf3d92fbadd7c40e02c1656d6e80916e
      meshes/hatch.dae: 00ecbf99896b05b191daa622e85a5cfaec98141d199705f61fbe6d61d6675245
      meshes/hip_l.dae: 88ac066c129be6807ccb700a28d5fcf1f9ec4a70c2967ff27dca480972be03d6
      meshes/hip_r.dae: e862980f2fe4e2de20f4085aede4449c3e58022a18e658828358e5ce821c8e07
      meshes/lidar.dae: 633db35d619694d2dfa9f263cf76e1db3a8556c801baeb9298ead365d96947ae
      meshes/lidar_cage.dae: 1d0f16f34f36ae844f4935256c0cbe382f532d3b370d4ca2db123b0f0ffb1ce1
      meshes/remote.dae: 0a372ada65117f5f595b97df15fcb6a20d5ac05d101b5ac99335b5ffa228b03a
      meshes/shank_l.dae: 1c8787d9e055f1330fb7c7cb02a3b780cf4f16b9319c081ebe9cd8d86f5de875
      meshes/shank_r.dae: 386f85f0c8572794dac06fdfa439a2f90d803d28263d10002e6417b0f947ffc4
      meshes/thigh.dae: f2046f66c75689322eef919828b07f02c1ace1838677f78e14e28f2b2343c446
      meshes/top_shell.dae: d53bc2412da380d7b3ddf11da617880b435e99388a0d19c8db07fdf0b2c756d7
      meshes/wide_angle_camera.dae: de0ecd4ff062973990ae232e16f6965a92fb874614b02e982f111bdde8accfb0
      meshes/base.jpg: b2fd8e67a836ff57e17bb6c9cea8962641d40b2a6c6d534c15ebd36d07456d4b
      meshes/battery.jpg: dc2968cc934d7259539aa7cacf04d8dba05cce45335c7a17940a56fada1d33be
      meshes/bottom_shell.jpg: 03890114260bb60c4e074f64d863939ce8dcb6660c867f5847b45fdbef97c000
      meshes/depth_camera.jpg: 2d9567d3599fc3fcc2f83a2edbef1831835e816e67d6a91cedfe080e56341453
      meshes/drive.jpg: 2ba492037a1aa86c965725aa184db19f6a4be2791ee204ca099c57ec25dde4d4
      meshes/face.jpg: 2ba488643ad18a7332e773f4c68cfd2c9dcbb7ad5da10c49293ff469c4fea3e7
      meshes/foot.jpg: 2ca199d5111e9d72214a026efcf2f4843eff121051f1b8bd660c837032143c3d
      meshes/handle.jpg: 77f09127642cf642678d13bf73d3fef8fcacb08c3621eff94d8843801da461cb
      meshes/hatch.jpg: 2c94f1942f88dde4041a0dcf7eb7d66c289b0017d37a23df3e3c80631ae7dc5e
      meshes/hip.jpg: fb7a307df788b2396d769ea2d24d066a83c689932679b78a48c4363b8b525e86
      meshes/lidar.jpg: 1a5ae29ab0bfbe1392a03a2713d6b35c0818fc14b51a3ec7ee52948e477348ab
      meshes/lidar_cage.jpg: 59b58b6dfe7919e93a8a49307c7a731a2722e16a9e4f112801deab6385c07ace
      meshes/remote.jpg: ac3fff39a244809b7cd2e61bc264a2500ae0730fd1ab0db2ed7931452cfaf284
      meshes/shank.jpg: 1b5f30dcbfef846f23da1b2348cd6d2dd92a9bccc3a3e6a7d7c50e7802d8d7cf
      meshes/thigh.jpg: 1fc8e0c0bda1028c6392ad72bb820f1e9744a8068497c4ada51286fc5823efb3
      meshes/top_shell.jpg: 3fa585c862a8f9eb3f18b3fcc23ad169869d333939fff57f0f1b12cb1c36bc6c
      meshes/wide_angle_camera.jpg: f94a9e342de634ad96c82fd36f02c3f8365ea3fdbeb47d9333b88138cd16f2c1
