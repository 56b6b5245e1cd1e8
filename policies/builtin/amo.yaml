format: 1
name: amo
catalogue_rank: 20
title: AMO adaptive motion optimisation
homepage: https://github.com/OpenTeleVision/AMO
licence: {name: Apache-2.0, restrictions: [simulation only]}
unverified: its wiring has been tested only on a stand-in network, never on the real weights
# The published benchmark's ONNX conversion of the main network, which spares the need for torch.
downloads:
  - urls:
      - https://raw.githubusercontent.com/rhoyn/teleop-walking-benchmark/11a105f0ebd30afc338c9edcdfd28b09720232cc/policies/amo/
    files:
      model.onnx: "0f4d" # Only the start of the hash is published; the commit pins the file.
  - urls:
      - https://raw.githubusercontent.com/OpenTeleVision/AMO/6a2be3fc7f8931d217944643b7b0791e12131937/
    files:
      adapter_jit.pt: 159c5f691e55f68c68e2d98e287f4f87baa54e79759c04e06af3bdbc8f8edc98
network: model.onnx
joints: # All but the wrists.
  ["left_hip_*", "left_knee_*", "left_ankle_*", "right_hip_*", "right_knee_*", "right_ankle_*",
   "waist_*", "left_shoulder_*", "left_elbow_*", "right_shoulder_*", "right_elbow_*"]
default_pose:
  "*_hip_pitch_*": -0.1
  "*_knee_*": 0.3
  "*_ankle_pitch_*": -0.2
  "*_shoulder_pitch_*": 0.5
  left_shoulder_yaw_joint: 0.2
  right_shoulder_yaw_joint: -0.2
  "*_elbow_*": 0.3
kp:
  "*_hip_*": 150
  "*_knee_*": 300
  "*_ankle_pitch_*": 80
  "*_ankle_roll_*": 20
  "waist_*": 400
  "*_shoulder_*": 80
  "*_shoulder_yaw_*": 40
  "*_elbow_*": 60
kd:
  "*_hip_*": 2
  "*_knee_*": 4
  "*_ankle_pitch_*": 2
  "*_ankle_roll_*": 1
  "waist_*": 15
  "*_shoulder_*": 2
  "*_shoulder_yaw_*": 1
  "*_elbow_*": 1
action:
  joints: ["left_hip_*", "left_knee_*", "left_ankle_*", "right_hip_*", "right_knee_*", "right_ankle_*", "waist_*"]
  scale: 0.25
  clip: 40
hold:
  "*_shoulder_*": 0
  "*_shoulder_pitch_*": 0.5
  left_shoulder_yaw_joint: 0.2
  right_shoulder_yaw_joint: -0.2
  "*_elbow_*": 0.3
helpers:
  pose:
    network: adapter_jit.pt
    observation:
      - {term: constant, value: [0.75, 0, 0, 0]} # Height; torso yaw, pitch and roll.
      - term: joint_pos
        joints: &arms ["left_shoulder_*", "left_elbow_*", "right_shoulder_*", "right_elbow_*"]
    normaliser:
      mean: [0.649394182, 0.00835603437, 0.519806939, -0.0028908479, -0.188616942, 0.417439328,
             -0.296571441, 0.686906683, -0.208023729, -0.403249727, 0.274962324, 0.716498517]
      std: [0.0862284868, 0.905570059, 0.59906611, 0.403771024, 0.473660427, 0.432935881,
            0.355966602, 0.560228988, 0.496768877, 0.466235855, 0.322499618, 0.567463079]
    output:
      mean: [-0.864936745, -0.0145514856, -0.0142727865, 1.08453644, -0.447477247, -0.0156540073,
             -0.864070251, 0.0138174533, 0.00918785525, 1.08461583, -0.448480322, 0.0138661723,
             0.00578905582, 0.000101371349, 0.197272362]
      std: [0.396676944, 0.180911317, 0.196402914, 0.514675944, 0.288038454, 0.071413405,
            0.39789044, 0.181439759, 0.195957885, 0.514919908, 0.287398796, 0.0715513483,
            0.711522054, 0.360754364, 0.326242746]
observation:
  - &now
    terms: &frame
      - {term: base_ang_vel, scale: 0.25}
      - roll_pitch
      - heading_error
      - joint_pos_rel
      - {term: joint_vel, scale: 0.05}
      - last_action
      - {term: joint_pos_rel, joints: *arms, scale: 4, lag: 1}
      - clock_sin
      - pose
  - &orders
    terms:
      - {term: joint_pos, joints: *arms}
      - {term: command, pick: [0, 1]}
      # A zero; torso yaw, pitch and roll; the height, three times; three more zeros.
      - {term: constant, value: [0, 0, 0, 0, 0.75, 0.75, 0.75, 0, 0, 0]}
  - {terms: *frame, history: {length: 10, skip: 1, layout: by_frame, fill: zeros}}
inputs:
  extra_hist:
    - {terms: *frame, history: {length: 25, layout: by_frame, fill: zeros}}
clock: {period_s: 0.7692307692307692, offsets: [0, 0.5], start: 0.25, while_standing: settles}
# Its makers look at vx alone, which would leave a sideways command standing.
standing: {measure: planar, below: 0.1}
# It has no yaw-rate input: wz moves a wanted heading, and only while it walks.
commands: {vx: [-0.5, 0.5], vy: [-0.4, 0.4], wz: [-0.5, 0.5]}
steering:
  position_latch_m: [0.08, 0.15]
  limits: {vx: [-0.5, 0.5], vy: [-0.4, 0.4], wz: [0, 0]}
published:
  release: ["*_shoulder_*", "*_elbow_*", "*_wrist_*"]
  observation:
    - *now
    - *orders
    - {terms: *frame, history: {length: 10, skip: 1, layout: by_frame, fill: first}}
  inputs:
    extra_hist:
      - {terms: *frame, history: {length: 25, layout: by_frame, fill: first}}
