# F50 in N at each push location, from `surefoot suites calibrate scenarios REFERENCE`.
# Changing a force changes the tests, so raise the version in benchmark.yaml with it.
g1:
  reference: holosoma
  f50_n:
    push_standing/chest_front: 212.7
    push_standing/shoulder_l_front: 208.6
    push_standing/shoulder_r_front: 208.6
    push_standing/shoulder_l_lateral: 247.8
    push_standing/shoulder_r_lateral: 220.8
    push_standing/shoulder_l_vertical: 684.6
    push_standing/shoulder_r_vertical: 797.6
    push_standing/groin_front: 447.7
    push_standing/groin_back: 531.7
    push_standing/groin_lateral: 447.7
    push_sustained/groin_lateral: 171.2
    push_sustained/shoulder_lateral: 61.9
    push_walking/chest_front: 186.0
    push_walking/shoulder_l_front: 186.0
    push_walking/shoulder_r_front: 121.3
    push_walking/shoulder_l_lateral: 235.2
    push_walking/shoulder_r_lateral: 173.3
    push_walking/shoulder_l_vertical: 364.6
    push_walking/shoulder_r_vertical: 617.5
    push_walking/back: 588.0
t1:
  reference: holosoma_t1
  f50_n:
    push_standing/chest_front: 336.3
    push_standing/shoulder_l_front: 212.7
    push_standing/shoulder_r_front: 243.1
    push_standing/shoulder_l_lateral: 247.8
    push_standing/shoulder_r_lateral: 223.5
    push_standing/shoulder_l_vertical: 1325.2
    push_standing/shoulder_r_vertical: 1285.1
    push_standing/groin_front: 588.0
    push_standing/groin_back: 479.6
    push_standing/groin_lateral: 721.7
    push_sustained/groin_lateral: 244.9
    push_sustained/shoulder_lateral: 88.3
    push_walking/chest_front: 260.4
    push_walking/shoulder_l_front: 208.6
    push_walking/shoulder_r_front: 191.8
    push_walking/shoulder_l_lateral: 223.5
    push_walking/shoulder_r_lateral: 212.7
    push_walking/shoulder_l_vertical: 684.6
    push_walking/shoulder_r_vertical: 797.6
    push_walking/back: 840.7
asimov-1:
  reference: model_9950 # An early community checkpoint, not Menlo's reference policy.
  f50_n:
    push_standing/chest_front: 182.6
    push_standing/shoulder_l_front: 247.8
    push_standing/shoulder_r_front: 235.2
    push_standing/shoulder_l_lateral: 247.8
    push_standing/shoulder_r_lateral: 247.8
    push_standing/shoulder_l_vertical: 1061.9
    push_standing/shoulder_r_vertical: 1469.2
    push_standing/groin_front: 235.2
    push_standing/groin_back: 288.7
    push_standing/groin_lateral: 336.3
    push_sustained/groin_lateral: 132.9
    push_sustained/shoulder_lateral: 84.1
    push_walking/chest_front: 189.5
    push_walking/shoulder_l_front: 162.7
    push_walking/shoulder_r_front: 212.7
    push_walking/shoulder_l_lateral: 119.9
    push_walking/shoulder_r_lateral: 212.7
    push_walking/shoulder_l_vertical: 1061.9
    push_walking/shoulder_r_vertical: 929.2
    push_walking/back: 411.7
