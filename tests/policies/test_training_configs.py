"""No key of a trainer's config is dropped in silence. test_conformance.py checks the values."""

import copy
import json
import random
import shutil
from functools import cache
from pathlib import Path

import golden
import numpy as np
import onnx
import pytest
import yaml

from surefoot.files import assets
from surefoot.files.documents import read_yaml, validate, with_overrides
from surefoot.files.errors import InputError
from surefoot.policies.catalogue import from_catalogue
from surefoot.policies.importers.conversion import convert
from surefoot.policies.importers.export import Export, ImportOptions
from surefoot.policies.lookup import PolicyFinder
from surefoot.policies.policy import LoadedPolicy
from surefoot.policies.schema import PolicyFile

RUNS = Path(__file__).parent.parent / "conformance"
OM1 = "OpenMind/OM1-sim/isaac_sim/checkpoints"
ISAAC, MJLAB = "isaac_lab_rough", "g1_rough"
GROUP = "scene.robot.actuators.base_legs"


@cache
def config_of(run):
    return read_yaml(RUNS / run / "params/env.yaml")


def put(config, path, value):
    *parents, last = path.split(".")
    for key in parents:
        config = config[int(key)] if isinstance(config, list) else config.setdefault(key, {})
    config[int(last) if isinstance(config, list) else last] = value


def imported(run, changes, **options):
    """Returns the policy file and the export's report, for a run with some keys changed."""
    config = copy.deepcopy(config_of(run))
    for path, value in changes.items():
        put(config, path, value)
    network = min((RUNS / run).glob("**/*.pt"))
    export = Export(network, ImportOptions(**options), RUNS / run / "params/env.yaml", config)
    return validate(PolicyFile, {"name": run, "network": "x"} | convert(export)), export


@pytest.mark.parametrize(
    "run, path, value",
    [
        (ISAAC, "novel", 1),
        (ISAAC, "sim.gravity", [0, 0, -1.62]),
        (ISAAC, "scene.box", {"class_type": "RigidObject"}),
        (ISAAC, "scene.robot.novel", 1),
        (ISAAC, "scene.robot.spawn.scale", [2, 2, 2]),
        (ISAAC, "scene.robot.init_state.joint_vel", {".*": 1}),
        (ISAAC, f"{GROUP}.class_type", "mine:DCMotor"),
        (ISAAC, f"{GROUP}.backlash", 0.01),
        (ISAAC, "scene.height_scanner.update_period", 0.1),
        (ISAAC, "scene.height_scanner.max_distance", 20.5),
        (ISAAC, "actions.joint_pos.novel", 1),
        (ISAAC, "observations.policy.joint_pos.novel", 1),
        (ISAAC, "commands.base_velocity.class_type", "mine:StrangeVelocityCommand"),
        (ISAAC, "commands.base_velocity.ranges.height", [0.2, 0.3]),
        (ISAAC, "events.weld", {"func": "mine:weld_the_knees"}),
        (MJLAB, "sim.mujoco.disableflags", ["gravity"]),
        (MJLAB, "scene.entities.ball", {"spec_fn": "mine.ball"}),
        (MJLAB, "scene.entities.robot.articulation.actuators.0.gear", 2),
    ],
)
def test_a_key_that_is_not_applied_is_named(run, path, value):
    assert not imported(run, {})[1].not_applied
    (named,) = imported(run, {path: value})[1].not_applied
    assert named.replace("*", "base_legs") == path


@pytest.mark.parametrize(
    "run, changes, words",
    [
        (ISAAC, {"observations.policy.base_ang_vel.func": "mine:noisy"}, "term 'noisy'"),
        (ISAAC, {"observations.policy.joint_pos.params.wrap": True}, "params.wrap: unknown key"),
        (
            ISAAC,
            {"observations.policy.joint_vel.modifiers": [{"func": "mine:scale"}]},
            "mine:scale",
        ),
        (ISAAC, {"observations.policy.concatenate_terms": False}, "concatenate_terms"),
        (ISAAC, {"actions.joint_pos.class_type": "mine:SlowJointPositionAction"}, "does not know"),
        (ISAAC, {f"{GROUP}.stiffness": None}, "stiffness: it comes from the trainer's model"),
        (ISAAC, {f"{GROUP}.stiffness": None, f"{GROUP}.network_file": "a.pt"}, "network_file"),
        (ISAAC, {f"{GROUP}.damping": True}, "damping: should be a number"),
        (ISAAC, {"actions.joint_pos.scale": True}, "scale: should be a number"),
        (ISAAC, {"decimation": True}, "decimation: should be a number"),
        (ISAAC, {"scene.height_scanner.ray_alignment": "base"}, "height_scanner.ray_alignment"),
        (ISAAC, {"scene.robot.spawn.fix_base": True}, "without carrying its weight"),
        (ISAAC, {"scene.robot.joint_ordering": "robot_schema"}, "--joints"),
        (ISAAC, {"scene.robot.joint_ordering": "mjwarp"}, "--joints"),
        (ISAAC, {"commands.base_velocity": {"class_type": "x:PoseCommand"}}, "is no velocity"),
        (MJLAB, {"observations.actor.terms.base_ang_vel.params.sensor_name": "robot/g"}, "robot/g"),
        (MJLAB, {"actions.joint_pos": {"actuator_names": [".*"]}}, "class_type: RelativeJoint"),
        (
            MJLAB,
            {"actions.joint_pos.transmission_type": ["tendon"]},
            "not drive the robot's joints",
        ),
    ],
)
def test_a_key_that_would_spoil_the_score_is_refused(run, changes, words):
    with pytest.raises(InputError) as raised:
        imported(run, changes)
    assert words in str(raised.value)


def test_every_refusal_comes_at_once_and_term_is_a_way_forward():
    changes = {f"observations.policy.{label}.func": "mine:f" for label in ("joint_vel", "actions")}
    with pytest.raises(InputError) as raised:
        imported(ISAAC, changes | {"actions.joint_pos.class_type": "mine:A"})
    assert all(key in str(raised.value) for key in ("joint_vel", "policy.actions", "mine:A"))
    terms = {"joint_vel": "joint_vel", "actions": "last_action"}
    assert imported(ISAAC, changes, terms=terms)[0] == imported(ISAAC, {})[0]


@pytest.mark.parametrize(
    "rot, expected",
    [
        ([0, 0, 0.6, 0.8], [0.8, 0, 0, 0.6]),
        ([0.8, 0, 0, 0.6], [0.8, 0, 0, 0.6]),
        ([0, 0.6, 0, 0.8], [0.8, 0, 0.6, 0]),
    ],
)
def test_the_start_rotation_in_either_order(rot, expected):
    assert imported(ISAAC, {"scene.robot.init_state.rot": rot})[0].training.start["rot"] == expected


def test_a_joint_friction_of_zero_and_a_speed_cap_are_applied():
    config = copy.deepcopy(config_of(ISAAC))["scene"]["robot"]["actuators"]["base_legs"]
    config.pop("dynamic_friction", None)
    file, export = imported(ISAAC, {GROUP: config | {"friction": 0.0, "joint_velocity_limit": 10}})
    assert (file.actuators.friction_loss, file.actuators.speed_cap_rad_s) == (0, 10)
    assert not export.not_applied


def test_delays_that_are_drawn_in_training():
    changes = {"sim.dt": 0.0025, "decimation": 8, f"{GROUP}.min_delay": 2, f"{GROUP}.max_delay": 8}
    term = "observations.policy.base_lin_vel"
    file, export = imported(
        ISAAC, changes | {f"{term}.delay_min_lag": 1, f"{term}.delay_max_lag": 3}
    )
    assert (file.training.delay_steps, file.observation[0].delay) == ((1, 4), 2)
    assert file.actuators.min_delay_s == 0.005 and "5 to 20 ms" in export.assumed["training"]
    assert "2 of the 1 to 3 ticks" in export.assumed["observation"]


def test_each_checkpoint_has_the_command_range_of_its_stage():
    shutil.copytree(RUNS / "go1_flat", "run")
    for step in (5000, 12000):
        shutil.copy("run/model_0.pt", f"run/model_{step}.pt")
    commands = [source.file.commands for source in PolicyFinder().find("run/model_*.pt")]
    assert [(each.vx, each.wz[1]) for each in commands] == [
        ((-1, 1), 0.5),
        ((-1.5, 2), 0.7),
        ((-2, 3), 0.7),
    ]
    assert PolicyFinder().find("run")[0].file.commands == commands[-1]


def test_a_real_go2_run_has_physxs_order_and_its_motors_curve(mirror):
    deployed = PolicyFinder().find(str(mirror / OM1 / "go2"))[0].file
    ignore = shutil.ignore_patterns("deploy.yaml")
    shutil.copytree(mirror / OM1 / "go2", "run", ignore=ignore, copy_function=shutil.copyfile)
    file = PolicyFinder().find("run")[0].file
    assert (file.robot, file.joints, file.commands) == ("go2", deployed.joints, deployed.commands)
    stall_nm = file.actuators.stall_torque_nm
    assert stall_nm * (1 - 13.5 / 30) == pytest.approx(file.actuators.driving_torque_nm) == 20.2
    assert file.torque_limit["FL_hip_joint"] == 23.4


def test_a_direct_environment_is_called_that(refused):
    shutil.copytree(RUNS / ISAAC, "run")
    direct = {"scene": {"num_envs": 1}, "decimation": 4, "action_space": 12}
    Path("run/params/env.yaml").write_text(yaml.safe_dump(direct))
    assert "this is a direct environment" in refused("bench", "tour", "run")


def paths_in(value, prefix=""):
    items = value.items() if isinstance(value, dict) else enumerate(value)
    for key, item in items:
        if "." not in str(key):
            yield f"{prefix}{key}"
            if isinstance(item, dict | list):
                yield from paths_in(item, f"{prefix}{key}.")


@pytest.mark.parametrize("run", ["isaac_lab_modifiers_history", ISAAC, MJLAB, "g1_tracking"])
@pytest.mark.slow
def test_a_damaged_config_gives_a_policy_or_a_sentence(run):
    generator, paths, refused = random.Random(0), list(paths_in(config_of(run))), 0
    for _ in range(60):
        value = generator.choice([None, 0, -1, 1e300, float("nan"), "(", [], [[1]], {"a": 1}])
        try:
            imported(run, {generator.choice(paths): value})
        except InputError:
            refused += 1
    assert 0 < refused < 60


def holosoma_dancer(changes, **metadata):
    """holosoma's own tracker, with some of its experiment's config changed."""
    file = from_catalogue("holosoma_dance").file
    model = onnx.load(assets.fetch(file.downloads) / file.network)
    stored = {entry.key: entry.value for entry in model.metadata_props}
    config = json.loads(stored["experiment_config"])
    for path, value in changes.items():
        put(config, path, value)
    onnx.helper.set_model_props(
        model, stored | metadata | {"experiment_config": json.dumps(config)}
    )
    onnx.save(model, "dancer.onnx")
    return PolicyFinder().find("dancer.onnx")[0]


def test_holosomas_tracker_keeps_both_halves_of_its_command_in_each_frame():
    source = holosoma_dancer({"observation.groups.actor_obs.history_length": 2})
    assert not source.not_applied
    groups = {
        tuple(t.term for t in group.terms): group.history for group in source.file.observation
    }
    history = groups["ref_joint_pos", "ref_joint_vel"]
    assert (history.length, history.layout, history.fill) == (2, "by_frame", "zeros")
    assert len(groups) == 6


def test_holosomas_torque_control_and_clips(g1):
    control = {"control_type": "T", "action_clip_value": 0.1, "action_scale": 7}
    control["action_scales_by_effort_limit_over_p_gain"] = False
    changes = {f"robot.control.{key}": value for key, value in control.items()}
    source = holosoma_dancer(changes | {"simulator.config.sim.control_decimation": "50Hz"})
    assert (source.file.period_s, source.file.action.observed) == (0.02, "raw")
    walker = from_catalogue("holosoma")
    keys = source.file.model_dump(include={"action", "kp", "kd"})
    file = PolicyFile.model_validate(with_overrides(walker.file.model_dump(), keys))
    policy, (state, goal) = (
        LoadedPolicy(walker.with_file(file), g1),
        golden.ticks_of("holosoma", g1)[0],
    )
    action = policy.act(state, goal)
    np.testing.assert_allclose(action.torque, 7 * policy.network_values.outputs.clip(-0.1, 0.1))
    assert not (action.kp.any() or action.kd.any())
    assert holosoma_dancer({"robot.control.clip_actions": False}).file.action.clip is None


def test_holosoma_names_and_refuses_what_it_cannot_apply():
    assert set(holosoma_dancer({"robot.control.integral": 1}, novel="1").not_applied) == {
        "robot.control.integral",
        "novel",
    }
    changes = {
        "robot.control.control_type": "V",
        "observation.groups.actor_obs.terms.dof_pos.func": "mine:filtered",
        "action.terms.joint_control.func": "mine:JointPositionActionTerm",
    }
    with pytest.raises(InputError) as raised:
        holosoma_dancer(changes)
    assert all(
        word in str(raised.value) for word in ("control_type", "'filtered'", "joint_control")
    )
