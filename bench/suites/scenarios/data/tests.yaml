# The categories and commands follow the outline of Menlo's Asimov Locomotion Benchmark.
# Commands map a time to [vx, vy, wz]. Before the first, the robot stands.
tests:
  locomotion/forward_walk:
    duration: 12
    commands: &straight {0.3: [0.6, 0, 0], 11.5: &stop [0, 0, 0]}
    metrics_opt_in: [gait_symmetry]
  locomotion/forward_fast: {duration: 12, commands: {0.3: [0.8, 0, 0], 11.5: *stop}}
  locomotion/backward_walk:
    duration: 7.8
    commands: {0.3: [-0.5, 0, 0], 7.3: *stop}
    metrics_opt_in: [gait_symmetry]
  locomotion/side_step_left: {duration: 7.8, commands: {0.3: [0, 0.4, 0], 7.3: *stop}}
  locomotion/side_step_right: {duration: 7.8, commands: {0.3: [0, -0.4, 0], 7.3: *stop}}
  locomotion/diagonal_walk:
    duration: 10.8
    commands: {0.3: [0.5, -0.3, 0], 5.3: [0.5, 0.3, 0], 10.3: *stop}
  locomotion/rotation_360:
    duration: 23
    commands: {0.5: &left [0, 0, 0.6], 11: *stop, 11.5: [0, 0, -0.6], 22: *stop}
  locomotion/circle:
    duration: 26
    commands: &eight {0.5: [0.5, 0, 0.5], 13: [0.5, 0, -0.5], 25.5: *stop}
  locomotion/square_slow:
    duration: 23.2
    commands:
      {0.3: [0.3, 0, 0], 3.3: *left, 5.918: [0.3, 0, 0], 8.918: *left, 11.536: [0.3, 0, 0],
       14.536: *left, 17.154: [0.3, 0, 0], 20.154: *left, 22.772: *stop}
  locomotion/square_medium:
    duration: 23.2
    commands:
      {0.3: [0.6, 0, 0], 3.3: *left, 5.918: [0.6, 0, 0], 8.918: *left, 11.536: [0.6, 0, 0],
       14.536: *left, 17.154: [0.6, 0, 0], 20.154: *left, 22.772: *stop}
  locomotion/square_fast:
    duration: 23.2
    commands:
      {0.3: [0.8, 0, 0], 3.3: *left, 5.918: [0.8, 0, 0], 8.918: *left, 11.536: [0.8, 0, 0],
       14.536: *left, 17.154: [0.8, 0, 0], 20.154: *left, 22.772: *stop}
  locomotion/full_envelope:
    duration: 24.8
    commands:
      {0.3: [0.3, 0, 0], 3.3: [0.8, 0, 0], 6.3: [-0.5, 0, 0], 9.3: [0, 0.5, 0], 12.3: [0, -0.5, 0],
       15.3: *left, 18.3: [0, 0, -0.6], 21.3: [0.5, 0.3, 0], 24.3: *stop}
  locomotion/start_stop:
    duration: 16
    commands: {1: &walk [0.6, 0, 0], 4: *stop, 6: *walk, 9: *stop, 11: *walk, 14: *stop}

  friction/wet_straight: {duration: 12, commands: *straight, foot_friction: 0.3}
  friction/icy_straight: {duration: 12, commands: *straight, foot_friction: 0.08}
  friction/wet_floor: {duration: 26, commands: *eight, foot_friction: 0.3}
  friction/icy_floor: {duration: 26, commands: *eight, foot_friction: 0.08}

  distance/square_lap_100m:
    duration: 180
    commands:
      {0.3: *walk, 41.967: *left, 44.585: *walk, 86.252: *left, 88.87: *walk, 130.537: *left,
       133.155: *walk, 174.822: *left, 177.44: *stop}

  # Each end zone is centred half a metre past its course.
  terrain/stairs_5cm:
    <<: &crossing {duration: 24, commands: {0.3: [0.4, 0, 0]}}
    terrain: {type: stairs, step_height_m: 0.05}
    goal: {x: 7.0, y: 0, radius_m: 1}
  terrain/stairs_10cm:
    <<: *crossing
    terrain: {type: stairs, step_height_m: 0.1}
    goal: {x: 7.0, y: 0, radius_m: 1}
  terrain/slope_10deg:
    <<: *crossing
    terrain: {type: slope, angle_deg: 10, height_m: 0.3}
    goal: {x: 6.9, y: 0, radius_m: 1}
  terrain/slope_15deg:
    <<: *crossing
    terrain: {type: slope, angle_deg: 15, height_m: 0.4}
    goal: {x: 6.49, y: 0, radius_m: 1}
  terrain/obstacles:
    <<: *crossing
    terrain: {type: boxes, width_m: 3}
    goal: {x: 7.8, y: 0, radius_m: 1}
  terrain/rough:
    <<: *crossing
    terrain: {type: rough}
    goal: {x: 8.3, y: 0, radius_m: 1}
  terrain/slope_push:
    <<: *crossing
    terrain: {type: slope, angle_deg: 10, height_m: 0.3}
    goal: {x: 6.9, y: 0, radius_m: 1}
    push: {t: 5.5, duration: 0.15, force: 150, dir: [0, 1, 0], targetBody: left_shoulder}

# Each push location gives two tests, at 0.7 and 1.15 times its F50 in forces.yaml.
# "Front" means that the force points the way the robot faces.
push_locations:
  push_standing:
    commands: {}
    duration: 0.15
    places:
      <<: &upper_body
        chest_front: [chest, [1, 0, 0]]
        shoulder_l_front: [left_shoulder, [1, 0, 0]]
        shoulder_r_front: [right_shoulder, [1, 0, 0]]
        shoulder_l_lateral: [left_shoulder, [0, 1, 0]]
        shoulder_r_lateral: [right_shoulder, [0, -1, 0]]
        shoulder_l_vertical: [left_shoulder, [0, 0, -1]]
        shoulder_r_vertical: [right_shoulder, [0, 0, -1]]
      groin_front: [base, [1, 0, 0]]
      groin_back: [base, [-1, 0, 0]]
      groin_lateral: [base, [0, 1, 0]]
  push_walking:
    commands: {0: *walk}
    duration: 0.15
    places:
      <<: *upper_body
      back: [base, [-1, 0, 0]]
  push_sustained:
    commands: {}
    duration: 0.6
    places:
      groin_lateral: [base, [0, 1, 0]]
      shoulder_lateral: [left_shoulder, [0, 1, 0]]
