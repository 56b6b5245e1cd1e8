"""The sections that wire nothing: each key is known to be harmless, or is named to the user."""

from ..configs import at
from .patterns import comes_with_trainer, last_name
from .run import TrainingRun

_GAIN_EVENTS = ("randomize_actuator_gains", "randomize_joint_parameters", "pd_gains")


def account_for_surroundings(run: TrainingRun) -> None:
    """Names every key outside the actuators, actions, observations and commands that may matter."""
    export, config = run.export, run.config
    export.check_keys("isaac_lab.config", config)
    export.check_keys("isaac_lab.sim", at(config, "sim", {}), "sim")
    export.check_keys("isaac_lab.mujoco", at(config, "sim.mujoco", {}), "sim.mujoco")
    export.check_keys("isaac_lab.agent", run.agent, "agent.yaml: ")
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
        run.export.check_keys("isaac_lab.scene", section, path, also=(run.entity_name, *idle))


def _account_for_robot(run: TrainingRun) -> None:
    export, path, entity = run.export, run.entity_path, run.entity
    export.check_keys("isaac_lab.robot", entity, path)
    for key in ("articulation", "init_state"):
        export.check_keys(f"isaac_lab.{key}", at(entity, key, {}), f"{path}.{key}")
    # The rest of `spawn` says how the trainer loads the model, for which --robot stands.
    spawn = at(entity, "spawn", {})
    for key in ("scale", "mass_props", "fixed_tendons_props", "spatial_tendons_props"):
        if spawn.get(key) not in (None, [], [1, 1, 1]):
            export.leave_out(f"{path}.spawn.{key}", "the trained robot may differ from this model")
    sections = [spawn]
    for value in spawn.values():
        sections += value if isinstance(value, list) else [value]
    for key in ("fix_base", "fix_root_link", "disable_gravity"):
        if any(at(section, key, False) for section in sections):
            export.refuse(
                f"{path}.spawn: {key}",
                "it was trained without carrying its weight, so it cannot stand; train it without",
            )


def _account_for_events(run: TrainingRun) -> None:
    """The trainers' own events reset, push and randomise around the settings that are applied."""
    for name, event in at(run.config, "events", {}).items():
        if not (isinstance(event, dict) and (code_path := event.get("func"))):
            continue
        if not comes_with_trainer(code_path):
            run.export.leave_out(f"events.{name}", f"{code_path} may change the robot in training")
        elif last_name(code_path) in _GAIN_EVENTS and at(event, "params.operation", "") == "abs":
            run.export.leave_out(f"events.{name}", "it replaces the actuators' values in training")
