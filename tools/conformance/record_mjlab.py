"""Runs mjlab's own tasks for a few ticks, and keeps each as a run folder with a trace.

It runs in the trainers' environment, without Surefoot: `python record_mjlab.py OUT [CASE...]`.
Training noise and randomisation are off, and the networks are small and untrained.
"""

import sys
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import mujoco
import numpy as np
import torch
import yaml
from mjlab import actuator
from mjlab.envs import ManagerBasedRlEnv, mdp
from mjlab.managers import ObservationTermCfg, SceneEntityCfg
from mjlab.rl import RslRlVecEnvWrapper
from mjlab.tasks import registry
from mjlab.tasks.velocity import mdp as velocity_mdp

TICKS = 8
G1_FLAT, G1_ROUGH = "Mjlab-Velocity-Flat-Unitree-G1", "Mjlab-Velocity-Rough-Unitree-G1"
GO1_FLAT, GO1_ROUGH = "Mjlab-Velocity-Flat-Unitree-Go1", "Mjlab-Velocity-Rough-Unitree-Go1"
G1_TRACKING = "Mjlab-Tracking-Flat-Unitree-G1"


def set_actuators(env: Any, change: Callable[[Any], Any]) -> None:
    """Replaces each actuator group with what `change` makes of it."""
    robot = env.scene.entities["robot"]
    changed = tuple(map(change, robot.articulation.actuators))
    robot.articulation = replace(robot.articulation, actuators=changed)


def with_history_clips_and_delays(env: Any, agent: Any) -> None:
    """Also drives only the legs, named out of order."""
    group = env.observations["actor"]
    group.history_length = 3
    group.terms["base_ang_vel"].clip, group.terms["base_ang_vel"].scale = (-0.3, 0.2), (1, 2, 3)
    group.terms["joint_vel"].clip, group.terms["joint_vel"].scale = (-1, float("inf")), 0.05
    group.terms["joint_pos"].delay_min_lag = group.terms["joint_pos"].delay_max_lag = 2
    joints = SceneEntityCfg("robot", joint_names=("waist_.*", ".*_knee_joint"), preserve_order=True)
    group.terms["joint_vel"].params = {"asset_cfg": joints}
    action = env.actions["joint_pos"]
    action.actuator_names, action.preserve_order = (".*_knee_.*", ".*_ankle_.*", ".*_hip_.*"), True
    action.scale = {".*_hip_.*": 0.4, ".*_ankle_.*": 0.2}
    action.clip = {".*_knee_joint": (0.6, float("inf")), ".*_hip_roll_joint": (-0.05, 0.05)}
    agent.clip_actions = 0.3
    set_actuators(env, lambda group: replace(group, delay_min_lag=2, delay_max_lag=2))


def with_relative_action_on_dc_motors(env: Any, _agent: Any) -> None:
    """Also observes the feet's contacts, and gives two terms histories of their own."""
    env.actions["joint_pos"] = mdp.RelativeJointPositionActionCfg(
        entity_name="robot", actuator_names=(".*",), scale=2.0, clip={".*_hip_joint": (-0.1, 0.1)}
    )
    set_actuators(
        env,
        lambda group: actuator.DcMotorActuatorCfg(
            target_names_expr=group.target_names_expr,
            stiffness=group.stiffness,
            damping=0.5,
            effort_limit=9.0,
            saturation_effort=12.0,
            velocity_limit=8.0,
            armature=0.02,
            frictionloss=0.1,
            viscous_damping=0.05,
        ),
    )
    terms = env.observations["actor"].terms
    terms["base_lin_vel"] = ObservationTermCfg(func=mdp.base_lin_vel, history_length=2)
    terms["projected_gravity"] = ObservationTermCfg(
        func=mdp.projected_gravity_from_sensor, params={"sensor_name": "robot/imu_upvector"}
    )
    terms["contacts"] = ObservationTermCfg(
        func=velocity_mdp.foot_contact,
        params={"sensor_name": "feet_ground_contact"},
        history_length=4,
    )


def with_effort_action(env: Any, _agent: Any) -> None:
    """The outputs are torques."""
    env.actions["joint_pos"] = mdp.JointEffortActionCfg(
        entity_name="robot", actuator_names=(".*",), scale=8.0, offset={".*_calf_joint": 3.0}
    )
    motor = actuator.BuiltinMotorActuatorCfg
    set_actuators(
        env,
        lambda old: motor(target_names_expr=old.target_names_expr, effort_limit=5, armature=0.02),
    )


def with_velocity_action(env: Any, _agent: Any) -> None:
    """The outputs are joint speeds."""
    env.actions["joint_pos"] = mdp.JointVelocityActionCfg(
        entity_name="robot", actuator_names=(".*",), scale=4.0
    )
    motor = actuator.BuiltinVelocityActuatorCfg
    set_actuators(
        env,
        lambda old: motor(
            target_names_expr=old.target_names_expr, damping=1.5, effort_limit=20, armature=0.02
        ),
    )


def with_history(env: Any, _agent: Any) -> None:
    """Every term has two frames."""
    env.observations["actor"].history_length = 2


CASES: dict[str, tuple[str, Callable[[Any, Any], None] | None]] = {
    "g1_flat": (G1_FLAT, None),
    "g1_rough": (G1_ROUGH, None),
    "g1_history_clips_delays": (G1_FLAT, with_history_clips_and_delays),
    "g1_tracking": (G1_TRACKING, None),
    "g1_tracking_history": (G1_TRACKING, with_history),
    "go1_flat": (GO1_FLAT, None),
    "go1_rough": (GO1_ROUGH, None),
    "go1_relative_dc_motors": (GO1_FLAT, with_relative_action_on_dc_motors),
    "go1_effort": (GO1_FLAT, with_effort_action),
    "go1_velocity": (GO1_FLAT, with_velocity_action),
}


def write_motion(robot: Any, path: Path) -> None:
    """Writes a short made-up motion in mjlab's format: the robot sways, turns and drifts."""
    model = robot.build().spec.compile()
    data, times = mujoco.MjData(model), np.arange(TICKS + 4)[:, None] / 50
    rates = np.linspace(2, 9, model.nq - 7)
    joint_pos = model.key_qpos[0, 7:] + 0.1 * np.sin(rates * times)
    poses = []
    for (time,), angles in zip(times, joint_pos, strict=True):
        data.qpos[:3], data.qpos[7:] = (0.3 * time, 0.1 * time, 0.78), angles
        mujoco.mju_euler2Quat(data.qpos[3:7], np.array([0.7 + time, 0.3 * time, 0.05]), "zyx")
        mujoco.mj_kinematics(model, data)
        poses.append(np.c_[data.xpos[1:], data.xquat[1:]])
    position, quat = np.split(np.array(poses), [3], axis=-1)
    np.savez(
        path,
        fps=[50],
        joint_pos=joint_pos,
        joint_vel=0.1 * rates * np.cos(rates * times),
        body_pos_w=position,
        body_quat_w=quat,
        body_lin_vel_w=0 * position,
        body_ang_vel_w=0 * position,
    )


def make_repeatable(env: Any, agent: Any, folder: Path) -> None:
    """Turns off what is drawn at random during a run, and makes the terrain and networks small."""
    env.seed, env.scene.num_envs, env.terminations = 0, 1, {}
    env.observations["actor"].enable_corruption = False
    env.events = {name: event for name, event in env.events.items() if event.mode == "reset"}
    env.curriculum.pop("terrain_levels", None)
    env.rewards = {}
    del env.observations["critic"]
    agent.obs_groups = {"actor": ("actor",), "critic": ("actor",)}
    agent.actor.hidden_dims, agent.critic.hidden_dims = (4,), (1,)
    agent.logger, agent.upload_model = "tensorboard", False
    if generator := env.scene.terrain.terrain_generator:
        generator.sub_terrains = {"random_rough": generator.sub_terrains["random_rough"]}
        generator.num_rows, generator.num_cols, generator.border_width = 1, 1, 1.0
        env.sim.nconmax = 300  # The model is compiled with the robot inside this terrain.
    if twist := env.commands.get("twist"):
        twist.rel_standing_envs = twist.rel_forward_envs = 0.0
    if motion := env.commands.get("motion"):
        motion.motion_file, motion.sampling_mode = str(folder / "motion.npz"), "start"
        write_motion(env.scene.entities["robot"], folder / "motion.npz")


def write_params(env: Any, agent: Any, folder: Path) -> None:
    """Writes the configs as mjlab's trainer does, less the sections that only take up room."""
    config = asdict(env)
    config["scene"]["terrain"], config["viewer"], config["events"] = {}, {}, {}
    read = {term.params.get("sensor_name") for term in env.observations["actor"].terms.values()}
    config["scene"]["sensors"] = [s for s in config["scene"]["sensors"] if s["name"] in read]
    if "motion" in config["commands"]:
        config["commands"]["motion"]["motion_file"] = "motion.npz"
    if isinstance(env.actions["joint_pos"], mdp.RelativeJointPositionActionCfg):
        # The line that Surefoot asks its user for, since mjlab writes an effort action alike.
        config["actions"]["joint_pos"]["class_type"] = "RelativeJointPositionAction"
    (folder / "params").mkdir(exist_ok=True)
    for name, content in (("env.yaml", config), ("agent.yaml", asdict(agent))):
        text = yaml.dump(content, sort_keys=False, default_flow_style=None, width=100)
        (folder / "params" / name).write_text(text, encoding="utf-8")


class Tracer:
    """Keeps the trainer's values: some for each tick, and some for each physics step."""

    def __init__(self, env: Any) -> None:
        self._env, self._physics_step = env, env.sim.step
        self._rows: dict[str, list[np.ndarray]] = {}
        env.sim.step = self._step

    def add(self, **values: Any) -> None:
        """Adds a row to each named array."""
        for name, value in values.items():
            self._rows.setdefault(name, []).append(value[0].detach().numpy().copy())

    def _step(self) -> None:
        data = self._env.sim.data
        self.add(qpos=data.qpos, qvel=data.qvel)
        self._physics_step()
        self.add(torque=data.qfrc_actuator[:, 6:])
        self.add(targets=self._env.scene["robot"].data.joint_pos_target)

    def add_goal_and_sensors(self) -> None:
        """Adds the command or the motion's frame, and the scan's hits."""
        commands, sensors = self._env.command_manager, self._env.scene.sensors
        if "motion" in commands.active_terms:
            self.add(frame=commands.get_term("motion").time_steps)
        else:
            self.add(command=commands.get_command("twist"))
        if "terrain_scan" in sensors:
            self.add(scan_hits=sensors["terrain_scan"].data.hit_pos_w)

    def save(self, path: Path) -> None:
        """Writes the rows, with the joints' names and drive parameters."""
        model, arrays = self._env.sim.mj_model, {k: np.array(v) for k, v in self._rows.items()}
        arrays["targets"] = arrays["targets"][:: self._env.cfg.decimation]
        np.savez_compressed(
            path,
            joint_names=self._env.scene["robot"].joint_names,
            drives=[model.dof_armature[6:], model.dof_damping[6:], model.dof_frictionloss[6:]],
            **arrays,
        )


def record(name: str, folder: Path) -> None:
    """Writes one case's run folder: params/, model_0.pt and trace.npz."""
    task, change = CASES[name]
    config, agent = registry.load_env_cfg(task), registry.load_rl_cfg(task)
    folder.mkdir(parents=True, exist_ok=True)
    if change:
        change(config, agent)
    make_repeatable(config, agent, folder)
    env = RslRlVecEnvWrapper(ManagerBasedRlEnv(config, "cpu"), agent.clip_actions)
    write_params(config, agent, folder)
    runner = registry.load_runner_cls(task)(env, asdict(agent), None, "cpu")
    actor = runner.alg.get_policy()
    width = env.get_observations()["actor"].shape[1]
    actor.obs_normalizer.update(0.1 + 2 * torch.randn(16, width))
    runner.save(str(folder / "model_0.pt"))
    policy = runner.get_inference_policy()

    observation, _ = env.reset()
    tracer = Tracer(env.unwrapped)
    with torch.no_grad():
        for _ in range(TICKS):
            outputs = policy(observation)
            tracer.add(inputs=observation["actor"], outputs=outputs)
            tracer.add_goal_and_sensors()
            observation = env.step(outputs)[0]
    tracer.save(folder / "trace.npz")
    env.close()


if __name__ == "__main__":
    for case in sys.argv[2:] or CASES:
        record(case, Path(sys.argv[1], case))
