# The frames that a draft chooses from by their width, the commonest first.
# `history` is what that family does when it has one.
common:
  title: the common one
  observation:
    - {term: base_ang_vel, scale: 0.25}
    - gravity
    - command
    - joint_pos_rel
    - {term: joint_vel, scale: 0.05}
    - last_action
  history: {layout: by_frame, fill: zeros}
legged_gym:
  title: legged_gym's, with the base's velocity
  observation:
    - {term: base_lin_vel, scale: 2}
    - {term: base_ang_vel, scale: 0.25}
    - gravity
    - {term: command, scale: [2, 2, 0.25]}
    - joint_pos_rel
    - {term: joint_vel, scale: 0.05}
    - last_action
  history: {layout: by_frame, fill: zeros}
unitree_rl_gym:
  title: unitree_rl_gym's, with a clock at its end
  observation:
    - {term: base_ang_vel, scale: 0.25}
    - gravity
    - {term: command, scale: [2, 2, 0.25]}
    - joint_pos_rel
    - {term: joint_vel, scale: 0.05}
    - last_action
    - clock
  history: {layout: by_frame, fill: zeros}
  clock: {period_s: 0.8}
humanoid_gym:
  title: humanoid-gym's
  shortest_history: 10
  observation:
    - clock
    - {term: command, scale: [2, 2, 1]}
    - joint_pos_rel
    - {term: joint_vel, scale: 0.05}
    - last_action
    - base_ang_vel
    - roll_pitch
    - yaw
  history: {layout: by_frame, fill: zeros}
  clock: {period_s: 0.64}
  period_s: 0.01
  observation_clip: 18
himloco:
  title: HIMLoco's
  shortest_history: 6
  longest_history: 6
  observation:
    - {term: command, scale: [2, 2, 0.25]}
    - {term: base_ang_vel, scale: 0.25}
    - gravity
    - joint_pos_rel
    - {term: joint_vel, scale: 0.05}
    - last_action
  history: {layout: by_frame, order: newest_first, fill: zeros}
booster_gym:
  title: booster_gym's
  longest_history: 1
  observation:
    - gravity
    - base_ang_vel
    - command
    - clock_cos
    - clock_sin
    - joint_pos_rel
    - {term: joint_vel, scale: 0.1}
    - last_action
  clock: {period_s: 0.6667, while_standing: pauses, standing_shows: zeros}
berkeley:
  title: Berkeley Humanoid Lite's
  longest_history: 1
  observation: [command, base_ang_vel, gravity, joint_pos_rel, joint_vel, last_action]
  period_s: 0.04
playground:
  title: MuJoCo Playground's quadrupeds'
  longest_history: 1
  observation: [imu_lin_vel, base_ang_vel, gravity, joint_pos_rel, joint_vel, last_action, command]
playground_humanoid:
  title: MuJoCo Playground's humanoids'
  longest_history: 1
  observation:
    [imu_lin_vel, base_ang_vel, gravity, command, joint_pos_rel, joint_vel, last_action,
     clock_cos, clock_sin]
  clock: {period_s: 0.6667, offsets: [0, 0.5]}
tienkung:
  title: TienKung-Lab's
  observation:
    [base_ang_vel, gravity, command, joint_pos_rel, joint_vel, last_action, clock,
     {term: constant, value: [0.38, 0.38]}]
  history: {layout: by_frame, fill: zeros}
  clock: {period_s: 0.85, offsets: [0.38, 0.88]}
