decimation: 4
scene:
  num_envs: 1
  env_spacing: 2.0
  terrain: {}
  entities:
    robot:
      init_state:
        pos: !!python/tuple [0.0, 0.0, 0.278]
        rot: !!python/tuple [1.0, 0.0, 0.0, 0.0]
        lin_vel: !!python/tuple [0.0, 0.0, 0.0]
        ang_vel: !!python/tuple [0.0, 0.0, 0.0]
        joint_pos: {.*thigh_joint: 0.9, .*calf_joint: -1.8, .*R_hip_joint: 0.1, .*L_hip_joint: -0.1}
        joint_vel: {.*: 0.0}
      spec_fn: !!python/name:mjlab.asset_zoo.robots.unitree_go1.go1_constants.get_spec ''
      articulation:
        actuators: !!python/tuple
        - target_names_expr: !!python/tuple [.*_hip_joint, .*_thigh_joint]
          transmission_type: !!python/object/apply:mjlab.actuator.actuator.TransmissionType [joint]
          armature: 0.004026312
          frictionloss: null
          viscous_damping: null
          delay_min_lag: 0
          delay_max_lag: 0
          delay_hold_prob: 0.0
          delay_update_period: 0
          delay_per_env_phase: true
          stiffness: 15.89524265323492
          damping: 1.0119225759919113
          effort_limit: 23.7
        - target_names_expr: !!python/tuple [.*_calf_joint]
          transmission_type: !!python/object/apply:mjlab.actuator.actuator.TransmissionType [joint]
          armature: 0.009059202
          frictionloss: null
          viscous_damping: null
          delay_min_lag: 0
          delay_max_lag: 0
          delay_hold_prob: 0.0
          delay_update_period: 0
          delay_per_env_phase: true
          stiffness: 35.76429596977857
          damping: 2.2768257959818006
          effort_limit: 35.55
        soft_joint_pos_limit_factor: 0.9
      sort_actuators: false
      lights: !!python/tuple []
      cameras: !!python/tuple []
      textures: !!python/tuple []
      materials: !!python/tuple []
      meshes: !!python/tuple []
      geoms: !!python/tuple []
      collisions: !!python/tuple
      - geom_names_expr: !!python/tuple [.*_collision\d*]
        contype: 1
        conaffinity: 1
        condim: {'^[FR][LR]_foot_collision$': 6, .*_collision\d*: 1}
        priority: {'^[FR][LR]_foot_collision$': 1, .*: 0}
        friction:
          ^[FR][LR]_foot_collision$: !!python/tuple [1, 0.005, 0.0005]
        solref: !!python/tuple [0.01, 1]
        solimp: null
        margin: null
        gap: null
        solmix: null
        disable_other_geoms: true
  sensors:
  - name: terrain_scan
    frame: {type: body, name: trunk, entity: robot}
    pattern:
      size: !!python/tuple [1.6, 1.0]
      resolution: 0.1
      direction: !!python/tuple [0.0, 0.0, -1.0]
    ray_alignment: yaw
    max_distance: 5.0
    exclude_parent_body: true
    include_geom_groups: !!python/tuple [0]
    debug_vis: true
    viz:
      hit_color: !!python/tuple [0.0, 1.0, 0.0, 0.8]
      miss_color: !!python/tuple [1.0, 0.0, 0.0, 0.4]
      hit_sphere_color: !!python/tuple [0.0, 1.0, 1.0, 1.0]
      hit_sphere_radius: 0.5
      show_rays: false
      show_normals: false
      normal_color: !!python/tuple [1.0, 1.0, 0.0, 1.0]
      normal_length: 5.0
  extent: 2.0
  spec_fn: null
observations:
  actor:
    terms:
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
      projected_gravity:
        func: !!python/name:mjlab.envs.mdp.observations.projected_gravity ''
        params: {}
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
          n_min: -1.5
          n_max: 1.5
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
      command:
        func: !!python/name:mjlab.envs.mdp.observations.generated_commands ''
        params: {command_name: twist}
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
      height_scan:
        func: !!python/name:mjlab.envs.mdp.observations.height_scan ''
        params: {sensor_name: terrain_scan}
        noise:
          operation: add
          _tensor_cache: {}
          n_min: -0.1
          n_max: 0.1
        clip: null
        scale: 0.2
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
    history_length: null
    flatten_history_dim: true
    nan_policy: disabled
    nan_check_per_term: true
actions:
  joint_pos:
    entity_name: robot
    clip: null
    transmission_type: !!python/object/apply:mjlab.actuator.actuator.TransmissionType [joint]
    actuator_names: !!python/tuple [.*]
    scale: {.*_hip_joint: 0.3727530387083568, .*_thigh_joint: 0.3727530387083568, .*_calf_joint: 0.24850202580557115}
    offset: 0.0
    preserve_order: false
    use_default_offset: true
events: {}
seed: 0
sim:
  nconmax: 300
  njmax: 1500
  contact_sensor_maxmatch: 500
  broadphase: null
  broadphase_filter: null
  ls_parallel: null
  mujoco:
    timestep: 0.005
    integrator: implicitfast
    impratio: 10
    cone: elliptic
    jacobian: auto
    solver: newton
    iterations: 10
    tolerance: 1.0e-08
    ls_iterations: 20
    ls_tolerance: 0.01
    ccd_iterations: 500
    gravity: !!python/tuple [0.0, 0.0, -9.81]
    disableflags: !!python/tuple []
    enableflags: !!python/tuple []
  nan_guard: {enabled: false, buffer_size: 100, output_dir: /tmp/mjlab/nan_dumps, max_envs_to_dump: 5}
viewer: {}
episode_length_s: 20.0
rewards: {}
terminations: {}
commands:
  twist:
    resampling_time_range: !!python/tuple [3.0, 8.0]
    debug_vis: true
    entity_name: robot
    heading_command: true
    heading_control_stiffness: 0.5
    rel_standing_envs: 0.0
    rel_heading_envs: 0.3
    rel_world_envs: 0.0
    rel_forward_envs: 0.0
    init_velocity_prob: 0.0
    ranges:
      lin_vel_x: !!python/tuple [-1.0, 1.0]
      lin_vel_y: !!python/tuple [-1.0, 1.0]
      ang_vel_z: !!python/tuple [-0.5, 0.5]
      heading: !!python/tuple [-3.141592653589793, 3.141592653589793]
    viz: {z_offset: 0.2, scale: 0.5}
curriculum:
  command_vel:
    func: !!python/name:mjlab.tasks.velocity.mdp.curriculums.commands_vel ''
    params:
      command_name: twist
      velocity_stages:
      - step: 0
        lin_vel_x: !!python/tuple [-1.0, 1.0]
        ang_vel_z: !!python/tuple [-0.5, 0.5]
      - step: 120000
        lin_vel_x: !!python/tuple [-1.5, 2.0]
        ang_vel_z: !!python/tuple [-0.7, 0.7]
      - step: 240000
        lin_vel_x: !!python/tuple [-2.0, 3.0]
metrics:
  mean_action_acc:
    func: !!python/name:mjlab.envs.mdp.metrics.mean_action_acc ''
    params: {}
    per_substep: false
    reduce: mean
recorders: {}
is_finite_horizon: false
auto_reset: true
scale_rewards_by_dt: true
