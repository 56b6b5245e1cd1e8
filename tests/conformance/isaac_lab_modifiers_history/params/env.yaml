class_type: isaaclab.envs.manager_based_rl_env:ManagerBasedRLEnv
sim:
  device: cuda:0
  dt: 0.005
  gravity: !!python/tuple [0.0, 0.0, -9.81]
  physics_prim_path: /physicsScene
  physics_material:
    func: isaaclab.sim.spawners.materials.physics_materials:spawn_rigid_body_material
    static_friction: 1.0
    dynamic_friction: 1.0
    restitution: 0.0
    density: null
    compliant_contact_stiffness: null
    compliant_contact_damping: null
    compliant_contact_acceleration_spring: null
    friction_combine_mode: multiply
    restitution_combine_mode: multiply
    damping_combine_mode: null
    _usd_applied_schema: PhysxMaterialAPI
    _usd_field_exceptions: {}
    _usd_namespace: physxMaterial
  use_fabric: true
  render_interval: 4
  enable_scene_query_support: false
  use_newton_actuators: true
  create_stage_in_memory: false
  logging_level: WARNING
  save_logs_to_file: true
  log_dir: null
  visualizer_cfgs: []
  default_visualizer_cfg: null
ui_window_class_type: isaaclab.envs.ui.manager_based_rl_env_window:ManagerBasedRLEnvWindow
seed: null
decimation: 4
scene:
  class_type: isaaclab.scene.interactive_scene:InteractiveScene
  num_envs: 4096
  env_spacing: 2.5
  lazy_sensor_update: true
  replicate_physics: true
  filter_collisions: true
  clone_in_fabric: false
  clone_cfg:
    clone_strategy: isaaclab.cloner.cloner_strategies:sequential
    clone_combinations: []
    clone_template: /World/envs/env_{}
    replicate_physics: true
  robot:
    class_type: isaaclab.assets.articulation.articulation:Articulation
    cloning_contexts: null
    prim_path: '{ENV_REGEX_NS}/Robot'
    spawn: {usd_path: go1.usd}
    init_state:
      pos: !!python/tuple [0.0, 0.0, 0.4]
      rot: !!python/tuple [0.0, 0.0, 0.7071068, 0.7071068]
      lin_vel: !!python/tuple [0.0, 0.0, 0.0]
      ang_vel: !!python/tuple [0.0, 0.0, 0.0]
      joint_pos: {.*L_hip_joint: 0.1, .*R_hip_joint: -0.1, 'F[L,R]_thigh_joint': 0.8, 'R[L,R]_thigh_joint': 1.0,
        .*_calf_joint: -1.5}
      joint_vel: {.*: 0.0}
    collision_group: 0
    debug_vis: false
    disable_shape_checks: null
    articulation_root_prim_path: null
    soft_joint_pos_limit_factor: 0.9
    joint_ordering: [FR_thigh_joint, RL_thigh_joint, RR_thigh_joint, FL_calf_joint, FR_calf_joint, RL_calf_joint,
      RR_calf_joint, FL_hip_joint, FR_hip_joint, RL_hip_joint, RR_hip_joint, FL_thigh_joint]
    body_ordering: null
    actuators:
      legs:
        class_type: isaaclab.actuators.actuator_pd:ImplicitActuator
        joint_names_expr: [.*]
        actuator_effort_limit: 1.0
        actuator_velocity_limit: null
        joint_effort_limit: 2.0
        joint_velocity_limit: null
        effort_limit_sim: null
        velocity_limit_sim: null
        stiffness: {.*_hip_joint: 30.0, .*_(thigh|calf)_joint: 20.0}
        damping: 0.5
        armature: 0.02
        friction: 0.05
        dynamic_friction: null
        viscous_friction: 0.1
        effort_limit: null
        velocity_limit: null
    actuator_value_resolution_debug_print: false
  height_scanner:
    class_type: isaaclab.sensors.ray_caster.ray_caster:RayCaster
    cloning_contexts: !!python/tuple []
    prim_path: '{ENV_REGEX_NS}/Robot/trunk'
    update_period: 0.02
    debug_vis: false
    spawn: {func: 'isaaclab.sim.spawners.sensors.sensors:spawn_sensor_frame', visible: true, semantic_tags: null,
      copy_from_source: true, spawn_path: null}
    mesh_prim_paths: [/World/ground]
    offset:
      pos: !!python/tuple [0.0, 0.0, 20.0]
      rot: !!python/tuple [0.0, 0.0, 0.0, 1.0]
    ray_alignment: yaw
    pattern_cfg:
      func: isaaclab.sensors.ray_caster.patterns.patterns:grid_pattern
      resolution: 0.1
      size: [1.6, 1.0]
      direction: !!python/tuple [0.0, 0.0, -1.0]
      ordering: xy
    max_distance: 1000000.0
    global_world_only: true
    use_cuda_graph: true
    drift_range: !!python/tuple [0.0, 0.0]
    ray_cast_drift_range:
      x: !!python/tuple [0.0, 0.0]
      y: !!python/tuple [0.0, 0.0]
      z: !!python/tuple [0.0, 0.0]
observations:
  policy:
    concatenate_terms: true
    concatenate_dim: -1
    enable_corruption: false
    history_length: 3
    flatten_history_dim: true
    history_order: time
    base_lin_vel:
      func: isaaclab.envs.mdp.observations:base_lin_vel
      params: {}
      modifiers:
      - func: isaaclab.utils.modifiers.modifier:Integrator
        params: {}
        dt: 0.02
      noise: {func: 'isaaclab.utils.noise.noise_model:uniform_noise', operation: add, n_min: -0.1, n_max: 0.1}
      clip: null
      scale: null
      delay_min_lag: 0
      delay_max_lag: 0
      delay_hold_prob: 1.0
      history_length: 0
      flatten_history_dim: true
    base_ang_vel:
      func: isaaclab.envs.mdp.observations:base_ang_vel
      params: {}
      modifiers:
      - func: isaaclab.utils.modifiers.modifier:bias
        params: {value: 0.1}
      - func: isaaclab.utils.modifiers.modifier:scale
        params: {multiplier: 3.0}
      - func: isaaclab.utils.modifiers.modifier:clip
        params:
          bounds: !!python/tuple [null, 0.5]
      noise: {func: 'isaaclab.utils.noise.noise_model:uniform_noise', operation: add, n_min: -0.2, n_max: 0.2}
      clip: null
      scale: null
      delay_min_lag: 0
      delay_max_lag: 0
      delay_hold_prob: 1.0
      history_length: 0
      flatten_history_dim: true
    projected_gravity:
      func: isaaclab.envs.mdp.observations:projected_gravity
      params: {}
      modifiers: null
      noise: {func: 'isaaclab.utils.noise.noise_model:uniform_noise', operation: add, n_min: -0.05, n_max: 0.05}
      clip: null
      scale: null
      delay_min_lag: 0
      delay_max_lag: 0
      delay_hold_prob: 1.0
      history_length: 0
      flatten_history_dim: true
    velocity_commands:
      func: isaaclab.envs.mdp.observations:generated_commands
      params: {command_name: base_velocity}
      modifiers: null
      noise: null
      clip: null
      scale: null
      delay_min_lag: 0
      delay_max_lag: 0
      delay_hold_prob: 1.0
      history_length: 0
      flatten_history_dim: true
    joint_pos:
      func: isaaclab.envs.mdp.observations:joint_pos_rel
      params: {}
      modifiers: null
      noise: {func: 'isaaclab.utils.noise.noise_model:uniform_noise', operation: add, n_min: -0.01, n_max: 0.01}
      clip: null
      scale: null
      delay_min_lag: 2
      delay_max_lag: 2
      delay_hold_prob: 1.0
      history_length: 0
      flatten_history_dim: true
    joint_vel:
      func: isaaclab.envs.mdp.observations:joint_vel_rel
      params: {}
      modifiers:
      - func: isaaclab.utils.modifiers.modifier:DigitalFilter
        params: {}
        A: [-0.5, 0.1]
        B: [0.3, 0.2, 0.1]
      noise: {func: 'isaaclab.utils.noise.noise_model:uniform_noise', operation: add, n_min: -1.5, n_max: 1.5}
      clip: !!python/tuple [-1.0, 1.0]
      scale: 0.5
      delay_min_lag: 0
      delay_max_lag: 0
      delay_hold_prob: 1.0
      history_length: 0
      flatten_history_dim: true
    actions:
      func: isaaclab.envs.mdp.observations:last_action
      params: {}
      modifiers: null
      noise: null
      clip: null
      scale: null
      delay_min_lag: 0
      delay_max_lag: 0
      delay_hold_prob: 1.0
      history_length: 0
      flatten_history_dim: true
    height_scan: null
    thighs:
      func: isaaclab.envs.mdp.observations:joint_pos_limit_normalized
      params:
        asset_cfg:
          name: robot
          joint_names: [R._thigh.*, F._thigh.*]
          joint_ids: !!python/object/apply:builtins.slice [null, null, null]
          fixed_tendon_names: null
          fixed_tendon_ids: !!python/object/apply:builtins.slice [null, null, null]
          body_names: null
          body_ids: !!python/object/apply:builtins.slice [null, null, null]
          object_collection_names: null
          object_collection_ids: !!python/object/apply:builtins.slice [null, null, null]
          preserve_order: true
      modifiers: null
      noise: null
      clip: null
      scale: null
      delay_min_lag: 0
      delay_max_lag: 0
      delay_hold_prob: 1.0
      history_length: 0
      flatten_history_dim: true
actions:
  joint_pos:
    class_type: isaaclab.envs.mdp.actions.joint_actions:JointPositionAction
    asset_name: robot
    debug_vis: false
    clip:
      .*_calf_joint: !!python/tuple [-1.5, .inf]
    joint_names: [.*]
    scale: 0.25
    offset: 0.0
    preserve_order: false
    use_default_offset: true
rerender_on_reset: false
num_rerenders_on_reset: 0
wait_for_textures: true
xr: null
teleop_devices:
  devices: {}
isaac_teleop: null
export_io_descriptors: false
log_dir: null
video_recorders: []
is_finite_horizon: false
compute_final_obs: false
episode_length_s: 20.0
commands:
  base_velocity:
    class_type: isaaclab.envs.mdp.commands.velocity_command:UniformVelocityCommand
    resampling_time_range: !!python/tuple [10.0, 10.0]
    debug_vis: true
    cmd_kind: null
    element_names: null
    asset_name: robot
    heading_command: true
    heading_control_stiffness: 0.5
    rel_standing_envs: 0.02
    rel_heading_envs: 1.0
    ranges:
      lin_vel_x: !!python/tuple [-1.0, 1.0]
      lin_vel_y: !!python/tuple [-1.0, 1.0]
      ang_vel_z: !!python/tuple [-1.0, 1.0]
      heading: !!python/tuple [-3.141592653589793, 3.141592653589793]
    vel_xy_success_threshold: 0.5
    vel_yaw_success_threshold: 0.4
    marker_pos_offset: !!python/tuple [0.0, 0.0, 0.5]
