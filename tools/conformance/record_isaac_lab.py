"""Runs Isaac Lab's own managers and actuators for a few ticks, and keeps run folders with traces.

Isaac Sim needs a GPU, so MuJoCo's model of the Go1 stands in for the articulation, and a formula
for the terrain. The configs, observation terms, modifiers, histories, actions, ray pattern and
actuators are Isaac Lab's. It runs in the trainers' environment: `python record_isaac_lab.py OUT`.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import mujoco
import numpy as np
import torch
import yaml
from isaaclab import actuators
from isaaclab.envs import mdp
from isaaclab.managers import ActionManager, ObservationManager, ObservationTermCfg, SceneEntityCfg
from isaaclab.utils import math as math_utils
from isaaclab.utils import modifiers
from isaaclab.utils.string import resolve_matching_names, resolve_matching_names_values
from isaaclab.utils.types import ArticulationActions
from isaaclab_tasks.utils import load_cfg_from_registry, resolve_presets
from mjlab.asset_zoo.robots.unitree_go1.go1_constants import get_spec

TASK = "Isaac-Velocity-Rough-UnitreeGo2"
TICKS = 8
LEGS, PARTS = ("FL", "FR", "RL", "RR"), ("hip", "thigh", "calf")
PHYSX_ORDER = [f"{leg}_{part}_joint" for part in PARTS for leg in LEGS]
COMMAND = (0.5, -0.2, 0.3)


def with_modifiers_and_history(env: Any, agent: Any) -> None:
    """Also has an order of joints of its own, implicit actuators and a turned start."""
    robot, group = env.scene.robot, env.observations.policy
    robot.joint_ordering = PHYSX_ORDER[5:] + PHYSX_ORDER[:5]
    robot.init_state.rot = (0.0, 0.0, 0.7071068, 0.7071068)
    robot.actuators = {
        "legs": actuators.ImplicitActuatorCfg(
            joint_names_expr=[".*"],
            stiffness={".*_hip_joint": 30.0, ".*_(thigh|calf)_joint": 20.0},
            damping=0.5,
            joint_effort_limit=2.0,
            actuator_effort_limit=1.0,
            armature=0.02,
            viscous_friction=0.1,
            friction=0.05,
        )
    }
    group.history_length, group.history_order, group.height_scan = 3, "time", None
    step = modifiers.ModifierCfg
    group.base_ang_vel.modifiers = [
        step(func=modifiers.bias, params={"value": 0.1}),
        step(func=modifiers.scale, params={"multiplier": 3.0}),
        step(func=modifiers.clip, params={"bounds": (None, 0.5)}),
    ]
    group.base_lin_vel.modifiers = [modifiers.IntegratorCfg(dt=0.02)]
    group.joint_vel.modifiers = [modifiers.DigitalFilterCfg(A=[-0.5, 0.1], B=[0.3, 0.2, 0.1])]
    group.joint_vel.clip, group.joint_vel.scale = (-1.0, 1.0), 0.5
    group.joint_pos.delay_min_lag = group.joint_pos.delay_max_lag = 2
    thighs = SceneEntityCfg("robot", joint_names=["R._thigh.*", "F._thigh.*"], preserve_order=True)
    group.thighs = ObservationTermCfg(
        func=mdp.joint_pos_limit_normalized, params={"asset_cfg": thighs}
    )
    env.actions.joint_pos.clip = {".*_calf_joint": (-1.5, float("inf"))}
    agent.clip_actions = 0.3


def with_smoothed_action_to_limits(env: Any, _agent: Any) -> None:
    """Also scans a grid of its own, ahead of the robot."""
    env.actions.joint_pos = mdp.EMAJointPositionToLimitsActionCfg(
        asset_name="robot",
        joint_names=[".*"],
        scale={".*_hip_joint": 4.0},
        clip={".*_calf_joint": (-0.1, 3.0)},
        alpha={".*_hip_joint": 0.5, ".*_calf_joint": 0.2},
    )
    scanner = env.scene.height_scanner
    scanner.offset.pos, scanner.pattern_cfg.ordering = (0.3, 0.05, 20.0), "yx"
    scanner.pattern_cfg.size, scanner.pattern_cfg.resolution = [0.7, 0.3], 0.15


def with_an_action_of_each_kind(env: Any, _agent: Any) -> None:
    """Each leg has another kind of action, and the term for the last action reads only one."""
    env.scene.robot.actuators["base_legs"].stiffness = {"F._.*": 25.0, "RR_.*": 5.0, "RL_.*": 0.0}
    actions, group = env.actions, env.observations.policy
    actions.joint_pos = mdp.RelativeJointPositionActionCfg(
        asset_name="robot", joint_names=["FR_.*"], scale=0.3, offset=0.1, use_zero_offset=False
    )
    actions.to_limits = mdp.JointPositionToLimitsActionCfg(
        asset_name="robot", joint_names=["FL_calf.*", "FL_thigh.*", "FL_hip.*"], preserve_order=True
    )
    actions.speeds = mdp.JointVelocityActionCfg(asset_name="robot", joint_names=["RL_.*"], scale=6)
    actions.torques = mdp.JointEffortActionCfg(asset_name="robot", joint_names=["RR_.*"], scale=4)
    group.height_scan = None
    group.last_speeds = ObservationTermCfg(func=mdp.last_action, params={"action_name": "speeds"})


CASES: dict[str, Callable[[Any, Any], None] | None] = {
    "isaac_lab_rough": None,
    "isaac_lab_modifiers_history": with_modifiers_and_history,
    "isaac_lab_smoothed_to_limits": with_smoothed_action_to_limits,
    "isaac_lab_mixed_actions": with_an_action_of_each_kind,
}


def as_buffer(values: Any) -> SimpleNamespace:
    """Returns values for one environment, as Isaac Lab's data classes hold them."""
    return SimpleNamespace(torch=torch.tensor(np.asarray(values), dtype=torch.float32)[None])


class StandInRobot:
    """As much of an `Articulation` as the managers use, simulated by MuJoCo on a flat floor."""

    def __init__(self, config: Any, step_s: float) -> None:
        spec = get_spec()
        spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=(0, 0, 1))
        self.model = model = spec.compile()
        self.state = mujoco.MjData(model)
        ordering = config.joint_ordering
        self.joint_names = PHYSX_ORDER if ordering == "physx" else list(ordering)
        self.num_joints = len(self.joint_names)
        self.slots = [model.joint(name).id - 1 for name in self.joint_names]
        (group,) = config.actuators.values()
        self._actuator = group.class_type(group, self.joint_names, slice(None), 1, "cpu")
        model.opt.timestep, model.dof_armature[6:] = step_s, group.armature or 0.01
        self.targets = torch.zeros(3, 1, self.num_joints)

        found, _, angles = resolve_matching_names_values(
            config.init_state.joint_pos, self.joint_names
        )
        pose = np.zeros(self.num_joints)
        pose[found] = angles
        self.state.qpos[:7] = 1, 2, 0.33, *np.array([0.8, 0.05, -0.1, 0.6]) / np.sqrt(1.0125)
        self.state.qpos[7:][self.slots], self.state.qvel[:6] = pose, (0.4, 0.2, 0, 1, -0.5, 0.7)
        ranges = model.jnt_range[1:][self.slots]
        middle, factor = ranges.mean(axis=1, keepdims=True), config.soft_joint_pos_limit_factor
        self.data = SimpleNamespace(
            default_joint_pos=as_buffer(pose),
            default_joint_vel=as_buffer(0 * pose),
            soft_joint_pos_limits=as_buffer(middle + factor * (ranges - middle)),
        )
        self._update()

    def _update(self) -> None:
        state, data, velocity = self.state, self.data, np.zeros(6)
        mujoco.mj_forward(self.model, state)
        mujoco.mj_objectVelocity(self.model, state, mujoco.mjtObj.mjOBJ_BODY, 1, velocity, 0)
        rotation = state.xmat[1].reshape(3, 3)
        data.root_ang_vel_b = as_buffer(velocity[:3] @ rotation)
        data.root_lin_vel_b = as_buffer(velocity[3:] @ rotation)  # Of the centre of mass.
        data.projected_gravity_b = as_buffer(-rotation[2])
        data.joint_pos = as_buffer(state.qpos[7:][self.slots])
        data.joint_vel = as_buffer(state.qvel[6:][self.slots])

    def find_joints(
        self, patterns: Any, preserve_order: bool = False, as_proxy: bool = False
    ) -> Any:
        """Returns the indices and the names of the joints that match."""
        found, names = resolve_matching_names(patterns, self.joint_names, preserve_order)
        indices = type("Indices", (list,), {"torch": torch.tensor(found)})(found)
        return (indices if as_proxy else found), names

    def set_joint_position_target_index(self, target: Any, joint_ids: Any) -> None:
        """Sets the angles that some joints aim at."""
        self.targets[0][:, joint_ids] = target

    def set_joint_velocity_target_index(self, target: Any, joint_ids: Any) -> None:
        """Sets the speeds that some joints aim at."""
        self.targets[1][:, joint_ids] = target

    def set_joint_effort_target_index(self, target: Any, joint_ids: Any) -> None:
        """Sets the torques that are added to some joints."""
        self.targets[2][:, joint_ids] = target

    def in_model_order(self, values: torch.Tensor) -> np.ndarray:
        """Returns one environment's values for each joint, in the MJCF's order."""
        return values[0].numpy()[np.argsort(self.slots)]

    def step(self) -> np.ndarray:
        """Simulates one physics step with the actuator's torque, and returns that."""
        wanted = ArticulationActions(*self.targets.clone())
        self._actuator.compute(wanted, self.data.joint_pos.torch, self.data.joint_vel.torch)
        torque = self.state.qfrc_applied[6:] = self.in_model_order(self._actuator.applied_effort)
        mujoco.mj_step(self.model, self.state)
        self._update()
        return torque


def scan(scanner: Any, qpos: np.ndarray) -> SimpleNamespace:
    """Returns a ray caster's data, as Isaac Lab places the rays, over a wavy ground."""
    starts, _ = scanner.pattern_cfg.func(scanner.pattern_cfg, "cpu")
    position, quat_xyzw = as_buffer(qpos[:3]), as_buffer(qpos[[4, 5, 6, 3]]).torch
    starts = starts + torch.tensor(scanner.offset.pos)
    hits = position.torch + math_utils.quat_apply_yaw(quat_xyzw.repeat(len(starts), 1), starts)
    hits[:, 2] = 0.9 * torch.sin(3 * hits[:, 0]) * torch.cos(2 * hits[:, 1])
    return SimpleNamespace(pos_w=position, ray_hits_w=as_buffer(hits))


def write_params(env: Any, agent: Any, folder: Path) -> None:
    """Writes the configs as Isaac Lab's trainer does, less the sections that only take up room."""
    config = env.to_dict()
    for key in ("rewards", "terminations", "events", "curriculum", "viewer", "recorders"):
        del config[key]
    scene, command = config["scene"], config["commands"]["base_velocity"]
    del scene["terrain"], scene["contact_forces"], scene["sky_light"]
    del scene["height_scanner"]["visualizer_cfg"], config["sim"]["physics"]
    del command["goal_vel_visualizer_cfg"], command["current_vel_visualizer_cfg"]
    scene["robot"]["spawn"] = {"usd_path": "go1.usd"}
    (folder / "params").mkdir(parents=True, exist_ok=True)
    for name, content in (("env.yaml", config), ("agent.yaml", agent.to_dict())):
        text = yaml.dump(content, sort_keys=False, default_flow_style=None, width=100)
        (folder / "params" / name).write_text(text, encoding="utf-8")


def stand_in_environment(robot: StandInRobot) -> SimpleNamespace:
    """Returns as much of a `ManagerBasedRLEnv` as the managers use."""
    scanner = SimpleNamespace(data=None)
    scene = type("Scene", (dict,), {"sensors": {"height_scanner": scanner}})
    return SimpleNamespace(
        num_envs=1,
        device="cpu",
        sim=SimpleNamespace(is_playing=lambda: True),
        scene=scene(robot=robot, height_scanner=scanner),
        command_manager=SimpleNamespace(get_command=lambda _name: torch.tensor([COMMAND])),
    )


def record(name: str, folder: Path) -> None:
    """Writes one case's run folder: params/, exported/policy.pt and trace.npz."""
    config, agent = (
        resolve_presets(load_cfg_from_registry(TASK, key))
        for key in ("env_cfg_entry_point", "rsl_rl_cfg_entry_point")
    )
    config.observations.policy.enable_corruption = False
    config.scene.robot.joint_ordering = "physx"
    config.scene.height_scanner.prim_path = "{ENV_REGEX_NS}/Robot/trunk"
    if change := CASES[name]:
        change(config, agent)
    write_params(config, agent, folder)

    robot = StandInRobot(config.scene.robot, config.sim.dt)
    env, state = stand_in_environment(robot), robot.state
    scanner = env.scene["height_scanner"]
    scanner.data = scan(config.scene.height_scanner, state.qpos)
    env.action_manager = actions = ActionManager(config.actions, env)
    observations = ObservationManager(config.observations, env)
    for manager in (actions, observations):
        manager.reset(torch.tensor([0]))
    torch.manual_seed(0)
    (width,) = observations.group_obs_dim["policy"]
    layers = torch.nn.Linear(width, 4), torch.nn.ELU(), torch.nn.Linear(4, robot.num_joints)
    policy = torch.nn.Sequential(*layers).requires_grad_(False)
    (folder / "exported").mkdir(exist_ok=True)
    torch.jit.script(policy).save(str(folder / "exported" / "policy.pt"))

    rows: dict[str, list[Any]] = {}

    def add(**values: Any) -> None:
        for key, value in values.items():
            rows.setdefault(key, []).append(np.asarray(value).copy())

    for _ in range(TICKS):
        scanner.data = scan(config.scene.height_scanner, state.qpos)
        inputs = observations.compute(update_history=True)["policy"]
        outputs, limit = policy(inputs), agent.clip_actions or float("inf")
        add(inputs=inputs[0], outputs=outputs[0], command=COMMAND)
        if config.observations.policy.height_scan:
            add(scan_hits=scanner.data.ray_hits_w.torch[0])
        actions.process_action(outputs.clamp(-limit, limit))  # As its wrapper for rsl_rl does.
        for step in range(config.decimation):
            actions.apply_action()
            if step == 0:
                add(targets=robot.in_model_order(robot.targets[0]))
            add(qpos=state.qpos, qvel=state.qvel)
            add(torque=robot.step())
    names = [robot.model.joint(joint + 1).name for joint in range(robot.num_joints)]
    np.savez_compressed(folder / "trace.npz", joint_names=names, **rows)


if __name__ == "__main__":
    for case in sys.argv[2:] or CASES:
        record(case, Path(sys.argv[1], case))
