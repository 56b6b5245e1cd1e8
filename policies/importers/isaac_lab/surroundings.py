"""The sections that wire nothing: each key is known to be harmless, or is named to the user."""

from ..export import at
from .patterns import comes_with_trainer, last_name
from .run import TrainingRun

_READ_ELSEWHERE = ("sim", "decimation", "scene", "observations", "actions", "commands", "events")
_HARMLESS = (
    *("rewards", "terminations", "curriculum", "metrics", "episode_length_s", "is_finite_horizon"),
    *("seed", "auto_reset", "scale_rewards_by_dt", "compute_final_obs", "class_type", "log_dir"),
    *("viewer", "ui_window_class_type", "recorders", "video_recorders", "export_io_descriptors"),
    *("rerender_on_reset", "num_rerenders_on_reset", "wait_for_textures"),
    *("xr", "teleop_devices", "isaac_teleop"),
)
# The trainer's solver, display and floor. Every suite brings its own physics and floor.
_SIMULATOR_SETTINGS = (
    *("dt", "class_type", "device", "physics_prim_path", "physx", "physics", "physics_material"),
    *("use_fabric", "use_newton_actuators", "enable_scene_query_support", "use_gpu_pipeline"),
    *("disable_contact_processing", "create_stage_in_memory", "render", "render_interval"),
    *("logging_level", "save_logs_to_file", "log_dir", "visualizer_cfgs", "default_visualizer_cfg"),
    *("mujoco", "nconmax", "njmax", "contact_sensor_maxmatch", "broadphase", "broadphase_filter"),
    *("ls_parallel", "nan_guard"),
)
_MUJOCO_SETTINGS = (
    *("timestep", "integrator", "impratio", "cone", "jacobian", "solver", "iterations"),
    *("tolerance", "ls_iterations", "ls_tolerance", "ccd_iterations", "multiccd"),
)
_EARTH = {"gravity": [0, 0, -9.81]}
_SCENE_SETTINGS = (
    *("class_type", "num_envs", "env_spacing", "extent", "lazy_sensor_update", "clone_cfg"),
    *("replicate_physics", "filter_collisions", "clone_in_fabric", "terrain", "sensors"),
)
_ROBOT_KEYS = (
    *("init_state", "actuators", "articulation", "soft_joint_pos_limit_factor", "spawn", "spec_fn"),
    *("joint_ordering", "joint_sdk_names"),
)
_HARMLESS_ROBOT_KEYS = (
    *("class_type", "prim_path", "articulation_root_prim_path", "cloning_contexts"),
    *("collision_group", "collisions", "body_ordering", "sort_actuators", "disable_shape_checks"),
    *("debug_vis", "actuator_value_resolution_debug_print"),
    *("lights", "cameras", "textures", "materials"),
)
_AGENT_KEYS = (
    *("clip_actions", "obs_groups", "num_steps_per_env", "max_iterations"),
    # These describe the network, which its own file holds whole.
    *("policy", "actor", "student", "empirical_normalization"),
)
_HARMLESS_AGENT_KEYS = (
    *("class_name", "algorithm", "critic", "teacher", "seed", "device", "init_at_random_ep_len"),
    *("check_for_nan", "torch_compile_mode", "save_interval", "experiment_name", "run_name"),
    *("logger", "neptune_project", "wandb_project", "wandb_tags", "upload_model"),
    *("resume", "load_run", "load_checkpoint"),
)
_GAIN_EVENTS = ("randomize_actuator_gains", "randomize_joint_parameters", "pd_gains")


def account_for_surroundings(run: TrainingRun) -> None:
    """Names every key outside the actuators, actions, observations and commands that may matter."""
    export, config = run.export, run.config
    export.account_for(
        config, applied=_READ_ELSEWHERE, harmless=_HARMLESS, may_change="how the policy was trained"
    )
    for path, harmless in (("sim", _SIMULATOR_SETTINGS), ("sim.mujoco", _MUJOCO_SETTINGS)):
        export.account_for(
            at(config, path, {}),
            path,
            applied=(),
            harmless=harmless,
            neutral=_EARTH | {"disableflags": [], "enableflags": []},
            may_change="how the robot moves",
        )
    export.account_for(
        {f"agent.yaml: {key}": value for key, value in run.agent.items()},
        applied=[f"agent.yaml: {key}" for key in _AGENT_KEYS],
        harmless=[f"agent.yaml: {key}" for key in _HARMLESS_AGENT_KEYS],
        may_change="the network's inputs or outputs",
    )
    _account_for_scene(run)
    _account_for_robot(run)
    _account_for_events(run)


def _account_for_scene(run: TrainingRun) -> None:
    scene = at(run.config, "scene")
    # A sensor matters only if a term reads it, and the term accounts for it then.
    idle = [
        name
        for name, item in scene.items()
        if isinstance(item, dict)
        and (
            "update_period" in item
            or last_name(at(item, "spawn.func", "")) in ("spawn_light", "spawn_ground_plane")
        )
    ]
    for path, section in (("scene", scene), ("scene.entities", at(scene, "entities", {}))):
        run.export.account_for(
            section,
            path,
            applied=(run.entity_name, "entities"),
            harmless=(*_SCENE_SETTINGS, *idle),
            may_change="what the robot meets",
        )


def _account_for_robot(run: TrainingRun) -> None:
    export, path, entity = run.export, run.entity_path, run.entity
    export.account_for(
        entity, path, applied=_ROBOT_KEYS, harmless=_HARMLESS_ROBOT_KEYS, may_change="the robot"
    )
    for section, keys in (
        ("articulation", ("actuators", "soft_joint_pos_limit_factor")),
        ("init_state", ("pos", "rot", "lin_vel", "ang_vel", "joint_pos", "joint_vel")),
    ):
        export.account_for(
            at(entity, section, {}), f"{path}.{section}", applied=keys, may_change="the robot"
        )
    # The rest of `spawn` says how the trainer loads the model, for which --robot stands.
    spawn = at(entity, "spawn", {})
    for key in ("scale", "mass_props", "fixed_tendons_props", "spatial_tendons_props"):
        if spawn.get(key) not in (None, [], [1, 1, 1]):
            export.leave_out(f"{path}.spawn.{key}", "the trained robot may differ from this model")
    sections = [spawn, *(item for value in spawn.values() for item in _as_sections(value))]
    for key in ("fix_base", "fix_root_link", "disable_gravity"):
        if any(section.get(key) for section in sections):
            export.refuse(
                f"{path}.spawn: {key}",
                "it was trained without carrying its weight, so it cannot stand; train it without",
            )


def _as_sections(value: object) -> list[dict[str, object]]:
    return [item for item in (value if isinstance(value, list) else [value]) if type(item) is dict]


def _account_for_events(run: TrainingRun) -> None:
    """The trainers' own events reset, push and randomise around the settings that are applied."""
    for name, event in at(run.config, "events", {}).items():
        if not (isinstance(event, dict) and (code_path := event.get("func"))):
            continue
        if not comes_with_trainer(code_path):
            run.export.leave_out(f"events.{name}", f"{code_path} may change the robot in training")
        elif last_name(code_path) in _GAIN_EVENTS and at(event, "params.operation", "") == "abs":
            run.export.leave_out(f"events.{name}", "it replaces the actuators' values in training")
