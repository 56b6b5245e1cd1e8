decimation: 4
scene:
  num_envs: 1
  env_spacing: 2.0
  terrain: {}
  entities:
    robot:
      init_state:
        pos: !!python/tuple [0, 0, 0.76]
        rot: !!python/tuple [1.0, 0.0, 0.0, 0.0]
        lin_vel: !!python/tuple [0.0, 0.0, 0.0]
        ang_vel: !!python/tuple [0.0, 0.0, 0.0]
        joint_pos: {.*_hip_pitch_joint: -0.312, .*_knee_joint: 0.669, .*_ankle_pitch_joint: -0.363, .*_elbow_joint: 0.6,
          left_shoulder_roll_joint: 0.2, left_shoulder_pitch_joint: 0.2, right_shoulder_roll_joint: -0.2,
          right_shoulder_pitch_joint: 0.2}
        joint_vel: {.*: 0.0}
      spec_fn: !!python/name:mjlab.asset_zoo.robots.unitree_g1.g1_constants.get_spec ''
      articulation:
        actuators: !!python/tuple
        - target_names_expr: !!python/tuple [.*_elbow_joint, .*_shoulder_pitch_joint, .*_shoulder_roll_joint,
            .*_shoulder_yaw_joint, .*_wrist_roll_joint]
          transmission_type: !!python/object/apply:mjlab.actuator.actuator.TransmissionType [joint]
          armature: 0.003609725
          frictionloss: null
          viscous_damping: null
          delay_min_lag: 0
          delay_max_lag: 0
          delay_hold_prob: 0.0
          delay_update_period: 0
          delay_per_env_phase: true
          stiffness: 14.25062309787429
          damping: 0.907222843292423
          effort_limit: 25.0
        - target_names_expr: !!python/tuple [.*_hip_pitch_joint, .*_hip_yaw_joint, waist_yaw_joint]
          transmission_type: !!python/object/apply:mjlab.actuator.actuator.TransmissionType [joint]
          armature: 0.01017752004132231
          frictionloss: null
          viscous_damping: null
          delay_min_lag: 0
          delay_max_lag: 0
          delay_hold_prob: 0.0
          delay_update_period: 0
          delay_per_env_phase: true
          stiffness: 40.17923863450712
          damping: 2.557889775413375
          effort_limit: 88.0
        - target_names_expr: !!python/tuple [.*_hip_roll_joint, .*_knee_joint]
          transmission_type: !!python/object/apply:mjlab.actuator.actuator.TransmissionType [joint]
          armature: 0.025101924999999997
          frictionloss: null
          viscous_damping: null
          delay_min_lag: 0
          delay_max_lag: 0
          delay_hold_prob: 0.0
          delay_update_period: 0
          delay_per_env_phase: true
          stiffness: 99.09842777666111
          damping: 6.308801853496639
          effort_limit: 139.0
        - target_names_expr: !!python/tuple [.*_wrist_pitch_joint, .*_wrist_yaw_joint]
          transmission_type: !!python/object/apply:mjlab.actuator.actuator.TransmissionType [joint]
          armature: 0.00425
          frictionloss: null
          viscous_damping: null
          delay_min_lag: 0
          delay_max_lag: 0
          delay_hold_prob: 0.0
          delay_update_period: 0
          delay_per_env_phase: true
          stiffness: 16.77832748089279
          damping: 1.06814150219
          effort_limit: 5.0
        - target_names_expr: !!python/tuple [waist_pitch_joint, waist_roll_joint]
          transmission_type: !!python/object/apply:mjlab.actuator.actuator.TransmissionType [joint]
          armature: 0.00721945
          frictionloss: null
          viscous_damping: null
          delay_min_lag: 0
          delay_max_lag: 0
          delay_hold_prob: 0.0
          delay_update_period: 0
          delay_per_env_phase: true
          stiffness: 28.50124619574858
          damping: 1.814445686584846
          effort_limit: 50.0
        - target_names_expr: !!python/tuple [.*_ankle_pitch_joint, .*_ankle_roll_joint]
          transmission_type: !!python/object/apply:mjlab.actuator.actuator.TransmissionType [joint]
          armature: 0.00721945
          frictionloss: null
          viscous_damping: null
          delay_min_lag: 0
          delay_max_lag: 0
          delay_hold_prob: 0.0
          delay_update_period: 0
          delay_per_env_phase: true
          stiffness: 28.50124619574858
          damping: 1.814445686584846
          effort_limit: 50.0
        soft_joint_pos_limit_factor: 0.9
      sort_actuators: false
      lights: !!python/tuple []
      cameras: !!python/tuple []
      textures: !!python/tuple []
      materials: !!python/tuple []
      meshes: !!python/tuple []
      geoms: !!python/tuple []
      collisions: !!python/tuple
      - geom_names_expr: !!python/tuple [.*_collision]
        contype: 1
        conaffinity: 1
        condim: {'^(left|right)_foot[1-7]_collision$': 3, .*_collision: 1}
        priority: {'^(left|right)_foot[1-7]_collision$': 1, .*: 0}
        friction:
          ^(left|right)_foot[1-7]_collision$: !!python/tuple [0.6]
        solref: null
        solimp: null
        margin: null
        gap: null
        solmix: null
        disable_other_geoms: true
  sensors: []
  extent: null
  spec_fn: null
observations:
  actor:
    terms:
      command:
        func: !!python/name:mjlab.envs.mdp.observations.generated_commands ''
        params: {command_name: motion}
        noise: null
        clip: null
        scale: null
        delay_min_lag: 0
        delay_max_lag: 0
        delay_per_env: true
        delay_hold_prob: 0.0
        delay_update_period: 0
        delay_per_env_phase: true
        history_length: 0
        flatten_history_dim: true
      motion_anchor_pos_b:
        func: !!python/name:mjlab.tasks.tracking.mdp.observations.motion_anchor_pos_b ''
        params: {command_name: motion}
        noise:
          operation: add
          _tensor_cache: {}
          n_min: -0.25
          n_max: 0.25
        clip: null
        scale: null
        delay_min_lag: 0
        delay_max_lag: 0
        delay_per_env: true
        delay_hold_prob: 0.0
        delay_update_period: 0
        delay_per_env_phase: true
        history_length: 0
        flatten_history_dim: true
      motion_anchor_ori_b:
        func: !!python/name:mjlab.tasks.tracking.mdp.observations.motion_anchor_ori_b ''
        params: {command_name: motion}
        noise:
          operation: add
          _tensor_cache: {}
          n_min: -0.05
          n_max: 0.05
        clip: null
        scale: null
        delay_min_lag: 0
        delay_max_lag: 0
        delay_per_env: true
        delay_hold_prob: 0.0
        delay_update_period: 0
        delay_per_env_phase: true
        history_length: 0
        flatten_history_dim: true
      base_lin_vel:
        func: &id001 !!python/name:mjlab.envs.mdp.observations.builtin_sensor ''
        params: {sensor_name: robot/imu_lin_vel}
        noise:
          operation: add
          _tensor_cache: {}
          n_min: -0.5
          n_max: 0.5
        clip: null
        scale: null
        delay_min_lag: 0
        delay_max_lag: 0
        delay_per_env: true
        delay_hold_prob: 0.0
        delay_update_period: 0
        delay_per_env_phase: true
        history_length: 0
        flatten_history_dim: true
      base_ang_vel:
        func: *id001
        params: {sensor_name: robot/imu_ang_vel}
        noise:
          operation: add
          _tensor_cache: {}
          n_min: -0.2
          n_max: 0.2
        clip: null
        scale: null
        delay_min_lag: 0
        delay_max_lag: 0
        delay_per_env: true
        delay_hold_prob: 0.0
        delay_update_period: 0
        delay_per_env_phase: true
        history_length: 0
        flatten_history_dim: true
      joint_pos:
        func: !!python/name:mjlab.envs.mdp.observations.joint_pos_rel ''
        params: {biased: true}
        noise:
          operation: add
          _tensor_cache: {}
          n_min: -0.01
          n_max: 0.01
        clip: null
        scale: null
        delay_min_lag: 0
        delay_max_lag: 0
        delay_per_env: true
        delay_hold_prob: 0.0
        delay_update_period: 0
        delay_per_env_phase: true
        history_length: 0
        flatten_history_dim: true
      joint_vel:
        func: !!python/name:mjlab.envs.mdp.observations.joint_vel_rel ''
        params: {}
        noise:
          operation: add
          _tensor_cache: {}
          n_min: -0.5
          n_max: 0.5
        clip: null
        scale: null
        delay_min_lag: 0
        delay_max_lag: 0
        delay_per_env: true
        delay_hold_prob: 0.0
        delay_update_period: 0
        delay_per_env_phase: true
        history_length: 0
        flatten_history_dim: true
      actions:
        func: !!python/name:mjlab.envs.mdp.observations.last_action ''
        params: {}
        noise: null
        clip: null
        scale: null
        delay_min_lag: 0
        delay_max_lag: 0
        delay_per_env: true
        delay_hold_prob: 0.0
        delay_update_period: 0
        delay_per_env_phase: true
        history_length: 0
        flatten_history_dim: true
    concatenate_terms: true
    concatenate_dim: -1
    enable_corruption: false
    history_length: 2
    flatten_history_dim: true
    nan_policy: disabled
    nan_check_per_term: true
actions:
  joint_pos:
    entity_name: robot
    clip: null
    transmission_type: !!python/object/apply:mjlab.actuator.actuator.TransmissionType [joint]
    actuator_names: !!python/tuple [.*]
    scale: {.*_elbow_joint: 0.43857731392336724, .*_shoulder_pitch_joint: 0.43857731392336724, .*_shoulder_roll_joint: 0.43857731392336724,
      .*_shoulder_yaw_joint: 0.43857731392336724, .*_wrist_roll_joint: 0.43857731392336724, .*_hip_pitch_joint: 0.5475464629911068,
      .*_hip_yaw_joint: 0.5475464629911068, waist_yaw_joint: 0.5475464629911068, .*_hip_roll_joint: 0.35066146637882434,
      .*_knee_joint: 0.35066146637882434, .*_wrist_pitch_joint: 0.07450087032950714, .*_wrist_yaw_joint: 0.07450087032950714,
      waist_pitch_joint: 0.43857731392336724, waist_roll_joint: 0.43857731392336724, .*_ankle_pitch_joint: 0.43857731392336724,
      .*_ankle_roll_joint: 0.43857731392336724}
    offset: 0.0
    preserve_order: false
    use_default_offset: true
events: {}
seed: 0
sim:
  nconmax: 35
  njmax: 250
  contact_sensor_maxmatch: 64
  broadphase: null
  broadphase_filter: null
  ls_parallel: null
  mujoco:
    timestep: 0.005
    integrator: implicitfast
    impratio: 1.0
    cone: pyramidal
    jacobian: auto
    solver: newton
    iterations: 10
    tolerance: 1.0e-08
    ls_iterations: 20
    ls_tolerance: 0.01
    ccd_iterations: 50
    gravity: !!python/tuple [0.0, 0.0, -9.81]
    disableflags: !!python/tuple []
    enableflags: !!python/tuple []
  nan_guard: {enabled: false, buffer_size: 100, output_dir: /tmp/mjlab/nan_dumps, max_envs_to_dump: 5}
viewer: {}
episode_length_s: 10.0
rewards: {}
terminations: {}
commands:
  motion:
    resampling_time_range: !!python/tuple [1000000000.0, 1000000000.0]
    debug_vis: true
    motion_file: motion.npz
    anchor_body_name: torso_link
    body_names: !!python/tuple [pelvis, left_hip_roll_link, left_knee_link, left_ankle_roll_link, right_hip_roll_link,
      right_knee_link, right_ankle_roll_link, torso_link, left_shoulder_roll_link, left_elbow_link, left_wrist_yaw_link,
      right_shoulder_roll_link, right_elbow_link, right_wrist_yaw_link]
    entity_name: robot
    pose_range:
      x: !!python/tuple [-0.05, 0.05]
      y: !!python/tuple [-0.05, 0.05]
      z: !!python/tuple [-0.01, 0.01]
      roll: !!python/tuple [-0.1, 0.1]
      pitch: !!python/tuple [-0.1, 0.1]
      yaw: !!python/tuple [-0.2, 0.2]
    velocity_range:
      x: !!python/tuple [-0.5, 0.5]
      y: !!python/tuple [-0.5, 0.5]
      z: !!python/tuple [-0.2, 0.2]
      roll: !!python/tuple [-0.52, 0.52]
      pitch: !!python/tuple [-0.52, 0.52]
      yaw: !!python/tuple [-0.78, 0.78]
    joint_position_range: !!python/tuple [-0.1, 0.1]
    adaptive_kernel_size: 1
    adaptive_lambda: 0.8
    adaptive_uniform_ratio: 0.1
    adaptive_alpha: 0.001
    sampling_mode: start
    viz:
      mode: ghost
      ghost_color: !!python/tuple [0.5, 0.7, 0.5, 0.5]
curriculum: {}
metrics: {}
recorders: {}
is_finite_horizon: false
auto_reset: true
scale_rewards_by_dt: true
