# The keys of each stack's files, section by section, as the arguments of `Export.account_for`.
# A key that is not listed, or not at its neutral value, is named to the user or refused.

# The harmless are labels, and copies of what the experiment's config says.
holosoma.metadata:
  applied: [dof_names, kp, kd, command_ranges, action_scale, experiment_config]
  harmless: [iteration, wandb_run_path, robot_urdf, robot_urdf_path, observation_layout,
    observation_clip]
  may_change: the wiring
holosoma.config:
  applied: [algo, simulator, observation, action, randomization, command, robot]
  harmless: [env_class, training, terrain, scene, sensor, reward, termination, curriculum, logger,
    nightly, eval_overrides]
  may_change: the wiring
holosoma.control:
  applied: [control_type, stiffness, damping, action_scale, action_clip_value, clip_actions,
    clip_torques, action_scales_by_effort_limit_over_p_gain]
  may_change: the torques
# Its one action class takes its scale and clip from robot.control.
holosoma.action:
  applied: [func]
  harmless: [scale, clip]
  may_change: the joint targets
holosoma.group:
  applied: [terms, history_length]
  harmless: [enable_noise]
  neutral: {concatenate: true}
  may_change: the layout of the observation
  refuse: true
holosoma.term:
  applied: [func, scale, clip]
  harmless: [noise]
  may_change: what the term holds
  refuse: true

isaac_lab.config:
  applied: [sim, decimation, scene, observations, actions, commands, events]
  harmless: [rewards, terminations, curriculum, metrics, episode_length_s, is_finite_horizon, seed,
    auto_reset, scale_rewards_by_dt, compute_final_obs, class_type, log_dir, viewer,
    ui_window_class_type, recorders, video_recorders, export_io_descriptors, rerender_on_reset,
    num_rerenders_on_reset, wait_for_textures, xr, teleop_devices, isaac_teleop]
  may_change: how the policy was trained
# The trainer's solver, display and floor. Every suite brings its own physics and floor.
isaac_lab.sim:
  harmless: [dt, class_type, device, physics_prim_path, physx, physics, physics_material,
    use_fabric, use_newton_actuators, enable_scene_query_support, use_gpu_pipeline,
    disable_contact_processing, create_stage_in_memory, render, render_interval, logging_level,
    save_logs_to_file, log_dir, visualizer_cfgs, default_visualizer_cfg, mujoco, nconmax, njmax,
    contact_sensor_maxmatch, broadphase, broadphase_filter, ls_parallel, nan_guard]
  neutral: {gravity: [0, 0, -9.81], disableflags: [], enableflags: []}
  may_change: how the robot moves
isaac_lab.mujoco:
  harmless: [timestep, integrator, impratio, cone, jacobian, solver, iterations, tolerance,
    ls_iterations, ls_tolerance, ccd_iterations, multiccd]
  neutral: {gravity: [0, 0, -9.81], disableflags: [], enableflags: []}
  may_change: how the robot moves
# `policy`, `actor` and `student` describe the network, which its file holds whole.
isaac_lab.agent:
  applied: [clip_actions, obs_groups, num_steps_per_env, max_iterations, policy, actor, student,
    empirical_normalization]
  harmless: [class_name, algorithm, critic, teacher, seed, device, init_at_random_ep_len,
    check_for_nan, torch_compile_mode, save_interval, experiment_name, run_name, logger,
    neptune_project, wandb_project, wandb_tags, upload_model, resume, load_run, load_checkpoint]
  may_change: the network's inputs or outputs
isaac_lab.scene:
  applied: [entities]
  harmless: [class_type, num_envs, env_spacing, extent, lazy_sensor_update, clone_cfg,
    replicate_physics, filter_collisions, clone_in_fabric, terrain, sensors]
  may_change: what the robot meets
isaac_lab.robot:
  applied: [init_state, actuators, articulation, soft_joint_pos_limit_factor, spawn, spec_fn,
    joint_ordering, joint_sdk_names, collisions]
  harmless: [class_type, prim_path, articulation_root_prim_path, cloning_contexts, collision_group,
    body_ordering, sort_actuators, disable_shape_checks, debug_vis,
    actuator_value_resolution_debug_print, lights, cameras, textures, materials]
  may_change: the robot
isaac_lab.articulation:
  applied: [actuators, soft_joint_pos_limit_factor]
  may_change: the robot
isaac_lab.init_state:
  applied: [pos, rot, lin_vel, ang_vel, joint_pos, joint_vel]
  may_change: the robot
isaac_lab.action:
  applied: [class_type, asset_name, entity_name, transmission_type, joint_names, actuator_names,
    preserve_order, scale, clip]
  harmless: [debug_vis]
  neutral: {offset: 0}
  may_change: the joint targets
isaac_lab.actuator:
  applied: [class_type, joint_names_expr, target_names_expr, transmission_type, stiffness, damping,
    actuator_effort_limit, armature, saturation_effort, velocity_limit, actuator_velocity_limit,
    min_delay, max_delay, delay_min_lag, delay_max_lag, joint_effort_limit, effort_limit_sim,
    effort_limit, joint_velocity_limit, velocity_limit_sim, dynamic_friction, friction,
    frictionloss, viscous_friction, viscous_damping]
  harmless: [delay_hold_prob, delay_update_period, delay_per_env_phase]
  neutral: {gear: 1}
  may_change: the motors' torques
# The harmless say how commands are drawn and shown, and how episodes start.
isaac_lab.command:
  applied: [class_type, ranges, limit_ranges, motion_file, anchor_body_name, period_slow,
    period_fast, speed_slow, speed_fast, stand_threshold]
  harmless: [asset_name, entity_name, command_name, cmd_kind, element_names, body_names,
    resampling_time_range, heading_command, heading_control_stiffness, rel_standing_envs,
    rel_heading_envs, rel_world_envs, rel_forward_envs, init_velocity_prob,
    vel_xy_success_threshold, vel_yaw_success_threshold, pose_range, velocity_range,
    joint_position_range, sampling_mode, adaptive_kernel_size, adaptive_lambda,
    adaptive_uniform_ratio, adaptive_alpha, debug_vis, viz, marker_pos_offset,
    goal_vel_visualizer_cfg, current_vel_visualizer_cfg, anchor_visualizer_cfg, body_visualizer_cfg]
  may_change: the command
isaac_lab.ranges:
  applied: [lin_vel_x, lin_vel_y, ang_vel_z]
  harmless: [heading]
  may_change: the command
isaac_lab.group:
  applied: [terms, history_length, history_order, flatten_history_dim]
  harmless: [enable_corruption, nan_policy, nan_check_per_term]
  neutral: {concatenate_terms: true, concatenate_dim: -1, history_order: term}
  may_change: the layout of the observation
  refuse: true
# --noise stands for the training noise.
isaac_lab.term:
  applied: [func, params, modifiers, clip, scale, delay_min_lag, delay_max_lag, history_length,
    flatten_history_dim]
  harmless: [noise, delay_hold_prob, delay_per_env, delay_update_period, delay_per_env_phase]
  may_change: the observation
# What a ray may hit is harmless, since Surefoot's rays always find the ground.
isaac_lab.scanner:
  applied: [name, class_type, prim_path, frame, offset, pattern, pattern_cfg, ray_alignment,
    attach_yaw_only, update_period]
  harmless: [debug_vis, viz, visualizer_cfg, spawn, cloning_contexts, drift_range,
    ray_cast_drift_range, history_length, max_distance, use_cuda_graph, mesh_prim_paths,
    global_world_only, exclude_parent_body, include_geom_groups]
  may_change: the scan
isaac_lab.scan_pattern:
  applied: [func, size, resolution, direction, ordering]
  may_change: the scan

# With `imu_type: torso`, the deploy script turns the readings into the pelvis's frame.
legged_gym.config:
  applied: [policy_path, xml_path, simulation_dt, control_decimation, control_dt, kps, kds,
    default_angles, action_scale, num_actions, num_obs, max_cmd, ang_vel_scale, lin_vel_scale,
    dof_pos_scale, dof_vel_scale, cmd_scale, leg_joint2motor_idx]
  harmless: [simulation_duration, cmd_init, imu_type, msg_type, lowcmd_topic, lowstate_topic,
    arm_waist_joint2motor_idx, arm_waist_kps, arm_waist_kds, arm_waist_target]
  may_change: the observation or the targets

# The harmless set up the link to the robot, or the makers' MuJoCo script.
legged_lab.config:
  applied: [policy_path, control_dt, history_length, kps, kds, default_joint_pos, ang_vel_scale,
    dof_pos_scale, dof_vel_scale, command_range, command_deadband, action_scale, action_clip,
    policy_ramp_time, num_obs, num_actions, joint2motor_idx, sdk2isaac_idx]
  harmless: [msg_type, lowcmd_topic, lowstate_topic, imu_type, torso_idx, weak_motor, xml_path,
    sim_dt, control_decimation, init_height, gamepad_type_sim2sim, joint_names_mujoco,
    actuator_names_mujoco, sdk_joint_order, mujoco_to_isaac_map, isaac_to_mujoco_map,
    command_smoothing_tau, command_rate_limit]
  neutral: {command_scale: [1, 1, 1], policy_type: flat, imu_source: qpos_qvel}
  may_change: the observation or the targets

mjlab.collisions:
  applied: [geom_names_expr, contype, conaffinity, condim, priority, friction, solref, solimp,
    margin, gap, disable_other_geoms]
  may_change: the contacts
mjlab.metadata:
  applied: [joint_names, joint_stiffness, joint_damping, default_joint_pos, action_scale,
    observation_names, observation_terms_scale, observation_terms_clip,
    observation_terms_history_length, observation_history_lengths,
    observation_terms_flatten_history_dim, command_names, anchor_body_name]
  harmless: [run_path, body_names]
  may_change: the wiring

motion_decode.config:
  applied: [joint_names_simulation, body_names_simulation, policy_joint_names, default_joint_pos,
    joint_kp, joint_kd, action_scale, motion, observation]
  may_change: the observation or the targets
motion_decode.motion:
  applied: [future_steps, joint_names, body_names, root_body_name, anchor_body_name]
  harmless: [motion_path, motion_backend, motion_cfgs, motion_end_behavior]
  may_change: the reference that it sees
motion_decode.twist2_term:
  applied: [_target_, component, joint_names, history_len, current_step, future_step, ang_vel_scale,
    dof_pos_scale, dof_vel_scale]
  harmless: [noise_std]
  may_change: the observation
motion_decode.mimic_lite_term:
  applied: [_target_, history_steps, steps, future_steps, joint_names, body_names,
    exclude_current_step, motion_duration_second]
  harmless: [noise_std]
  may_change: the observation

# Apart from the period, `semantic` describes the graph.
nvidia.config:
  applied: [models, pipeline, semantic]
  harmless: [system information]
  may_change: what feeds the network
nvidia.pipeline:
  applied: [feedback_connections, inputs, outputs]
  may_change: what feeds the network
nvidia.model:
  applied: [inputs, outputs, parameters]
  may_change: what feeds the network

# The fixed gains only stand the robot up, and the counts are checked against the network.
rl_sar.config:
  applied: [model_name, dt, decimation, joint_names, joint_mapping, default_dof_pos, observations,
    observations_history, observations_history_priority, clip_obs, rl_kp, rl_kd, torque_limits,
    action_scale, wheel_indices, clip_actions_lower, clip_actions_upper, lin_vel_scale,
    ang_vel_scale, commands_scale, dof_pos_scale, dof_vel_scale]
  harmless: [fixed_kp, fixed_kd, joint_controller_names, num_of_dofs, num_observations]
  may_change: the observation or the targets

unitree.commands:
  applied: [base_velocity]
  may_change: what the policy is told to do
unitree.velocity:
  applied: [ranges]
  may_change: what the policy is told to do
unitree.ranges:
  applied: [lin_vel_x, lin_vel_y, ang_vel_z]
  harmless: [heading]
  may_change: what the policy is told to do
unitree.action:
  applied: [scale, offset, clip, joint_ids]
  harmless: [joint_names]
  may_change: the joint targets
unitree.term:
  applied: [params, scale, clip, history_length]
  may_change: the observation
# Of asset_cfg, the deploy program reads only joint_ids.
unitree.term_params:
  applied: [period, asset_cfg]
  harmless: [command_name]
  neutral: {sensor_name: robot/imu_ang_vel}
  may_change: the observation

wbc_mjlab.config:
  applied: [schema_version, robot_id, policy_step_dt, joint_names, default_joint_pos, stiffness,
    damping, action, actor_observations, tracking]
  may_change: the observation or the targets
wbc_mjlab.action:
  applied: [scale]
  harmless: [command_name]
  neutral: {action_mode: reference_residual}
  may_change: the joint targets
  refuse: true
wbc_mjlab.tracking:
  applied: [anchor_body_name, actor_observation_names]
  harmless: [wbc_command_dim, reference_observation_names, has_state_estimation]
  neutral: {actor_history_length: 1}
  may_change: the observation
wbc_mjlab.term:
  applied: [scale, params, dim]
  may_change: the observation
wbc_mjlab.term_params:
  applied: [command_name]
  may_change: the observation
