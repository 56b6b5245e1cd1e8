# The ids and the ideas follow AXIS's held-out 20, whose titles for 1746 and 1891 are not known.
# The scenes, the checkers' numbers and the operation labels are ours.

- task_id: 809
  name: separate_sandwich_juice
  prompt: Separate the sandwich from the juice
  operation: separate
  objects:
    sandwich: {at_m: [0.47, 0.04]}
    juice: {at_m: [0.47, -0.1]}
  checker:
    type: CompositeChecker
    checkers:
      - type: CompositeChecker
        operator: NOT
        checkers:
          - {type: RelativeCylinderChecker, objName: sandwich, refName: juice,
             xyRadius: 0.27, heightMin: -1, heightMax: 1}
      - {type: SamplePositionDeltaChecker, sampleBodyName: sandwich, axes: [z],
         minDeltaZ: -0.015, maxDeltaZ: 0.015}
      - {type: SamplePositionDeltaChecker, sampleBodyName: juice, axes: [z],
         minDeltaZ: -0.015, maxDeltaZ: 0.015}
      - {type: GripperOpenChecker}
  expert:
    - {take: sandwich, to: juice, offset_m: [0, 0.33]}

- task_id: 810
  name: separate_sandwich_napkins
  prompt: Separate the sandwich from the napkin box
  operation: separate
  objects:
    sandwich: {at_m: [0.47, -0.04], yaw_deg: -20}
    napkin_box: {at_m: [0.47, 0.1]}
  checker:
    type: CompositeChecker
    checkers:
      - type: CompositeChecker
        operator: NOT
        checkers:
          - {type: RelativeCylinderChecker, objName: sandwich, refName: napkin_box,
             xyRadius: 0.27, heightMin: -1, heightMax: 1}
      - {type: SamplePositionDeltaChecker, sampleBodyName: sandwich, axes: [z],
         minDeltaZ: -0.015, maxDeltaZ: 0.015}
      - {type: SamplePositionDeltaChecker, sampleBodyName: napkin_box, axes: [z],
         minDeltaZ: -0.015, maxDeltaZ: 0.015}
      - {type: GripperOpenChecker}
  expert:
    - {take: sandwich, to: napkin_box, offset_m: [0, -0.33]}

- task_id: 811
  name: reach
  prompt: Reach the target pose
  operation: reach
  objects:
    target: {at_m: [0.5, 0.1], above_m: 0.12, yaw_deg: 45}
  checker:
    type: CompositeChecker
    checkers:
      - {type: RelativeCylinderChecker, objName: grip, refName: target,
         xyRadius: 0.03, heightMin: -0.03, heightMax: 0.03}
      - {type: DirectedRotationChecker, bodyName: grip,
         targetAngleDeg: 45, angleToleranceDeg: 15, maxTiltDeg: 15}
  expert:
    - {take: grip, to: target, turn_deg: 45}

- task_id: 815
  name: place_with_orientation
  prompt: Place the bar along the outline
  operation: place
  objects:
    bar: {at_m: [0.46, -0.13]}
    outline: {at_m: [0.48, 0.13], yaw_deg: 60}
  checker:
    type: CompositeChecker
    checkers:
      - {type: RelativeCylinderChecker, objName: bar, refName: outline,
         xyRadius: 0.035, heightMin: 0, heightMax: 0.03}
      - {type: DirectedRotationChecker, bodyName: bar,
         targetAngleDeg: 60, angleToleranceDeg: 15, maxTiltDeg: 15}
      - {type: GripperOpenChecker}
  expert:
    - {take: bar, to: outline, turn_deg: 60}

- task_id: 866
  name: rotate_mouse
  prompt: Rotate the computer mouse
  operation: rotate
  objects:
    mouse: {at_m: [0.47, -0.05], yaw_deg: 20}
  checker:
    type: CompositeChecker
    checkers:
      - {type: DirectedRotationChecker, bodyName: mouse,
         targetAngleDeg: -90, angleToleranceDeg: 15, maxTiltDeg: 15}
      - {type: SamplePositionDeltaChecker, sampleBodyName: mouse, axes: [z],
         minDeltaZ: -0.015, maxDeltaZ: 0.015}
      - {type: GripperOpenChecker}
  expert:
    - {take: mouse, turn_deg: -90, lift_m: 0.03}

- task_id: 868
  name: pick
  prompt: Pick up the block
  operation: pick
  objects:
    block: {at_m: [0.48, 0.0], yaw_deg: 15}
  checker:
    type: CompositeChecker
    checkers:
      - {type: SamplePositionDeltaChecker, sampleBodyName: block, axes: [z],
         minDeltaZ: 0.1}
  expert:
    - {take: block, above_m: 0.18, keep_hold: true}

- task_id: 929
  name: cup_left_of_pot
  prompt: Put the tea cup on the left side of the tea pot
  operation: put_beside
  objects:
    tea_cup: {at_m: [0.44, -0.2]}
    tea_pot: {at_m: [0.5, 0.04]}
  checker:
    type: CompositeChecker
    checkers:
      - {type: RelativePositionBoundsChecker, objName: tea_cup, refName: tea_pot,
         xRange: [-0.05, 0.05], yRange: [0.05, 0.18], zRange: [-0.03, 0.03]}
      - {type: GripperOpenChecker}
  expert:
    - {take: tea_cup, to: tea_pot, offset_m: [0, 0.13], lift_m: 0.1}

- task_id: 945
  name: potato_and_pepper_in_bowl
  prompt: Put both the potato and the pepper in the bowl
  operation: put_in
  objects:
    potato: {at_m: [0.42, -0.22]}
    pepper: {at_m: [0.42, 0.24]}
    bowl: {at_m: [0.52, 0.0]}
  checker:
    type: CompositeChecker
    checkers:
      - {type: RelativeCylinderChecker, objName: potato, refName: bowl,
         xyRadius: 0.07, heightMin: -0.015, heightMax: 0.035}
      - {type: RelativeCylinderChecker, objName: pepper, refName: bowl,
         xyRadius: 0.07, heightMin: -0.015, heightMax: 0.035}
      - {type: GripperOpenChecker}
  expert:
    - {take: potato, to: bowl, offset_m: [0.031, 0], above_m: 0.012}
    - {take: pepper, to: bowl, offset_m: [-0.031, 0], above_m: 0.012}

- task_id: 953
  name: muffin_left_of_cup
  prompt: Put the muffin on the left side of the cup
  operation: put_beside
  objects:
    muffin: {at_m: [0.52, -0.17]}
    cup: {at_m: [0.43, 0.05]}
  checker:
    type: CompositeChecker
    checkers:
      - {type: RelativePositionBoundsChecker, objName: muffin, refName: cup,
         xRange: [-0.05, 0.05], yRange: [0.05, 0.18], zRange: [-0.03, 0.03]}
      - {type: GripperOpenChecker}
  expert:
    - {take: muffin, to: cup, offset_m: [0, 0.13], lift_m: 0.1}

- task_id: 966
  name: case_on_tissue_box
  prompt: Put the eyeglasses case on the tissue box
  operation: put_on
  objects:
    glasses_case: {at_m: [0.46, 0.16]}
    tissue_box: {at_m: [0.48, -0.12]}
  checker:
    type: CompositeChecker
    checkers:
      - {type: RelativeCylinderChecker, objName: glasses_case, refName: tissue_box,
         xyRadius: 0.05, heightMin: 0.025, heightMax: 0.05}
      - {type: GripperOpenChecker}
  expert:
    - {take: glasses_case, to: tissue_box, above_m: 0.044}

- task_id: 970
  name: rotate_case
  prompt: Rotate the eyeglasses case
  operation: rotate
  objects:
    glasses_case: {at_m: [0.47, 0.06], yaw_deg: -30}
  checker:
    type: CompositeChecker
    checkers:
      - {type: DirectedRotationChecker, bodyName: glasses_case,
         targetAngleDeg: 90, angleToleranceDeg: 15, maxTiltDeg: 15}
      - {type: SamplePositionDeltaChecker, sampleBodyName: glasses_case, axes: [z],
         minDeltaZ: -0.015, maxDeltaZ: 0.015}
      - {type: GripperOpenChecker}
  expert:
    - {take: glasses_case, turn_deg: 90, lift_m: 0.03}

- task_id: 1046
  name: car_in_basket
  prompt: Put the toy car into the basket
  operation: put_in
  objects:
    toy_car: {at_m: [0.45, -0.16], yaw_deg: 20}
    basket: {at_m: [0.48, 0.14]}
  checker:
    type: CompositeChecker
    checkers:
      - {type: RelativeCylinderChecker, objName: toy_car, refName: basket,
         xyRadius: 0.06, heightMin: -0.02, heightMax: 0.02}
      - {type: GripperOpenChecker}
  expert:
    - {take: toy_car, to: basket, above_m: 0.01}

- task_id: 1252
  name: remove_lid
  prompt: Remove the loose lid
  operation: remove
  objects:
    container: {at_m: [0.48, -0.06]}
    lid: {rests_on: container}
  checker:
    type: CompositeChecker
    checkers:
      - type: CompositeChecker
        operator: NOT
        checkers:
          - {type: RelativeCylinderChecker, objName: lid, refName: container,
             xyRadius: 0.1, heightMin: -1, heightMax: 1}
      - {type: SamplePositionDeltaChecker, sampleBodyName: lid, axes: [z],
         minDeltaZ: -0.06, maxDeltaZ: -0.025}
      - {type: SamplePositionDeltaChecker, sampleBodyName: container, axes: [z],
         minDeltaZ: -0.015, maxDeltaZ: 0.015}
      - {type: GripperOpenChecker}
  expert:
    - {take: lid, to: container, offset_m: [0, 0.18], lift_m: 0.09}

- task_id: 1426
  name: rearrange_onto_marks
  prompt: Rearrange three blocks onto the marks of their colours
  operation: rearrange
  objects:
    block: {at_m: [0.36, -0.21]}
    green_block: {at_m: [0.36, 0.0]}
    blue_block: {at_m: [0.36, 0.21]}
    red_mark: {at_m: [0.56, -0.21]}
    green_mark: {at_m: [0.56, 0.0]}
    blue_mark: {at_m: [0.56, 0.21]}
  checker:
    type: CompositeChecker
    checkers:
      - {type: RelativeCylinderChecker, objName: block, refName: red_mark,
         xyRadius: 0.04, heightMin: 0, heightMax: 0.035}
      - {type: RelativeCylinderChecker, objName: green_block, refName: green_mark,
         xyRadius: 0.04, heightMin: 0, heightMax: 0.035}
      - {type: RelativeCylinderChecker, objName: blue_block, refName: blue_mark,
         xyRadius: 0.04, heightMin: 0, heightMax: 0.035}
      - {type: GripperOpenChecker}
  expert:
    - {take: block, to: red_mark}
    - {take: green_block, to: green_mark}
    - {take: blue_block, to: blue_mark}

- task_id: 1427
  name: rearrange_onto_tray
  prompt: Rearrange three items onto the tray
  operation: rearrange
  objects:
    can: {at_m: [0.57, -0.21]}
    block: {at_m: [0.57, 0.0]}
    muffin: {at_m: [0.57, 0.21]}
    tray: {at_m: [0.35, 0.0]}
  checker:
    type: CompositeChecker
    checkers:
      - {type: FrameBBoxChecker, objName: can, frameName: tray,
         lower: [-0.05, -0.15, 0], upper: [0.05, 0.15, 0.04]}
      - {type: FrameBBoxChecker, objName: block, frameName: tray,
         lower: [-0.05, -0.15, 0], upper: [0.05, 0.15, 0.04]}
      - {type: FrameBBoxChecker, objName: muffin, frameName: tray,
         lower: [-0.05, -0.15, 0], upper: [0.05, 0.15, 0.04]}
      - {type: GripperOpenChecker}
  expert:
    - {take: can, to: tray, offset_m: [0, -0.105], above_m: 0.009}
    - {take: block, to: tray, above_m: 0.009}
    - {take: muffin, to: tray, offset_m: [0, 0.105], above_m: 0.009}

- task_id: 1458
  name: insert_utensil
  prompt: Insert the utensil into the holder
  operation: insert
  objects:
    utensil: {at_m: [0.46, -0.15]}
    holder: {at_m: [0.48, 0.13]}
  checker:
    type: CompositeChecker
    checkers:
      - {type: RelativeCylinderChecker, objName: utensil, refName: holder,
         xyRadius: 0.03, heightMin: 0.005, heightMax: 0.04}
      - type: CompositeChecker
        operator: NOT
        checkers:
          - {type: SampleRotationChecker, sampleBodyName: utensil, tipAngleThreshold: 45}
      - {type: GripperOpenChecker}
  expert:
    - {take: utensil, to: holder, above_m: 0.01, lift_m: 0.08}

- task_id: 1459
  name: fit_lid
  prompt: Fit the lid onto the container
  operation: insert
  objects:
    lid: {at_m: [0.46, 0.14]}
    container: {at_m: [0.48, -0.12]}
  checker:
    type: CompositeChecker
    checkers:
      - {type: RelativeCylinderChecker, objName: lid, refName: container,
         xyRadius: 0.02, heightMin: 0.018, heightMax: 0.032}
      - type: CompositeChecker
        operator: NOT
        checkers:
          - {type: SampleRotationChecker, sampleBodyName: lid, tipAngleThreshold: 10}
      - {type: GripperOpenChecker}
  expert:
    - {take: lid, to: container, above_m: 0.044, lift_m: 0.05, within_m: 0.017}

- task_id: 1746
  name: lemon_on_plate
  prompt: Put the lemon on the plate
  operation: put_on
  objects:
    lemon: {at_m: [0.44, -0.14]}
    plate: {at_m: [0.5, 0.13]}
  checker:
    type: CompositeChecker
    checkers:
      - {type: RelativeCylinderChecker, objName: lemon, refName: plate,
         xyRadius: 0.05, heightMin: 0.01, heightMax: 0.035}
      - {type: GripperOpenChecker}
  expert:
    - {take: lemon, to: plate, above_m: 0.009}

- task_id: 1889
  name: kiwi_beside_banana
  prompt: Put the kiwi beside the banana
  operation: put_beside
  objects:
    kiwi: {at_m: [0.45, 0.2]}
    banana: {at_m: [0.48, -0.14]}
  checker:
    type: CompositeChecker
    checkers:
      - {type: RelativeCylinderChecker, objName: kiwi, refName: banana,
         xyRadius: 0.14, heightMin: -0.015, heightMax: 0.015}
      - {type: GripperOpenChecker}
  expert:
    - {take: kiwi, to: banana, offset_m: [0, 0.1]}

- task_id: 1891
  name: can_in_bowl
  prompt: Put the can in the bowl
  operation: put_in
  objects:
    can: {at_m: [0.46, 0.16]}
    bowl: {at_m: [0.48, -0.13]}
  checker:
    type: CompositeChecker
    checkers:
      - {type: RelativeCylinderChecker, objName: can, refName: bowl,
         xyRadius: 0.06, heightMin: 0, heightMax: 0.03}
      - {type: GripperOpenChecker}
  expert:
    - {take: can, to: bowl, above_m: 0.01}
