"""The drives that a policy was trained with reach the simulation."""

import json
import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest
from conftest import ROOT, recorder_for

from surefoot.bench.suites.scenarios.asimov import as_its_harness_runs
from surefoot.files.errors import InputError
from surefoot.policies.importers.export import ImportOptions
from surefoot.policies.lookup import PolicyFinder
from surefoot.policies.networks.actuator import LoadedActuatorNetwork
from surefoot.policies.policy import load_policy
from surefoot.policies.schema import ActuatorNetworkFile
from surefoot.recordings.measures import measure
from surefoot.recordings.recorder import branch, first_difference
from surefoot.recordings.storage import load_recording, save_recording
from surefoot.sim.conditions import Conditions
from surefoot.sim.control import ActuatorModel, MotorCommand
from surefoot.sim.events import Drive, SetConditions
from surefoot.sim.model import Physics
from surefoot.sim.robots import find_robot
from surefoot.sim.terrain import Floor
from surefoot.sim.world import World

ANYMAL = "huangfq07/IsaacLab-Quadruped-Locomotion/logs/rsl_rl/anymal_c_flat/default-ppo"
ANYDRIVE = "leggedrobotics/legged_gym/resources/actuator_nets/anydrive_v3_lstm.pt"
OM1 = "OpenMind/OM1-sim/isaac_sim/checkpoints"
RUNS = ROOT / "tests" / "conformance"


def found(path, robot=None):
    return PolicyFinder(ImportOptions(robot=robot and find_robot(robot))).find(str(path))[0]


def driven(policy, velocity, seconds, **setup):
    recorder = recorder_for(policy, policy.file.robot, **setup)
    recorder.episode.world.log_load()
    recorder.send(Drive(velocity=velocity))
    recorder.run(seconds)
    return recorder


def mean_velocity(recorder):
    return recorder.recording.measured_velocity(slice(50, None)).mean(axis=0)


def edited(run, old, new):
    folder = Path(shutil.copytree(run, "run", copy_function=shutil.copyfile))
    (folder / "params").chmod(0o755)
    text = (config := folder / "params/env.yaml").read_text()
    assert old in text
    config.write_text(text.replace(old, new))
    return folder


@pytest.mark.slow
def test_anymal_walks_on_its_actuator_network_as_an_independent_loop_does(samples):
    policy = found(samples / ANYMAL)
    assert not policy.not_applied
    commands = [(0.5, 0, 0), (1, 0, 0), (-0.6, 0, 0), (0, 0.6, 0), (0, 0, 0.8), (0.6, -0.5, -0.6)]
    runs = [driven(policy, command, 5) for command in commands]
    assert [mean_velocity(run)[0] for run in runs[:2]] == pytest.approx([0.5, 0.99], abs=0.05)
    assert np.mean([measure(run)["power_w"] for run in runs]) == pytest.approx(136, rel=0.15)


@pytest.mark.slow
def test_a_run_on_an_actuator_network_is_rewound_and_verified_exactly(samples):
    folder = edited(samples / ANYMAL, "anydrive_3_lstm_jit.pt", "mine.pt")
    with pytest.raises(InputError, match=r"put mine\.pt beside env\.yaml"):
        found(folder)
    shutil.copyfile(samples / ANYDRIVE, folder / "params/mine.pt")
    recorder = driven(found(folder), (0.5, 0, 0), 0.5)
    recorder.send(SetConditions(changes={"payload_kg": 3}))
    recorder.run(0.7)
    recorder.take_snapshot()
    whole = recorder.run(1.5)
    save_recording(whole, Path("run.mcap"))
    stored = load_recording(Path("run.mcap"))
    assert first_difference(stored, load_policy) is None
    again = branch(stored, 0.9, load_policy).run(1.5)
    assert again.ticks["hash"].tolist() == whole.ticks["hash"].tolist()


@pytest.mark.slow
def test_a_steadied_run_with_a_delay_is_rewound_exactly(mirror):
    recorder = driven(found("rl_lab"), (0.5, 0, 0), 0.3, conditions=Conditions(delay_ms=10))
    recorder.take_snapshot()
    whole = recorder.run(0.8)
    assert recorder.episode.world.motors.memory
    save_recording(whole, Path("run.mcap"))
    again = branch(load_recording(Path("run.mcap")), 0.4, load_policy).run(0.8)
    assert again.ticks["hash"].tolist() == whole.ticks["hash"].tolist()


@pytest.mark.slow
def test_actuator_networks_give_the_torque_that_torch_does():
    torch = pytest.importorskip("torch")

    class Lstm(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.lstm, self.linear = torch.nn.LSTM(2, 5, 2, batch_first=True), torch.nn.Linear(5, 1)

        def forward(self, x, state: tuple[torch.Tensor, torch.Tensor]):
            x, state = self.lstm(x, state)
            return self.linear(x).squeeze(), state

    lstm, mlp = Lstm(), torch.nn.Sequential(torch.nn.Linear(4, 1), torch.nn.Softsign())
    scales = {"error_scale": -1, "speed_scale": 0.5, "torque_scale": 3, "history": [0, 2]}
    inputs = np.random.default_rng(0).normal(size=(4, 2, 3)).astype(np.float32)
    errors, speeds = torch.tensor(inputs).unbind(1)
    zeros = torch.zeros(2, 3, 5)
    for module, settings, expected in (
        (
            lstm,
            {"kind": "lstm"},
            lstm(torch.tensor(inputs).permute(2, 0, 1), (zeros, zeros))[0][:, -1],
        ),
        (
            mlp,
            {"kind": "mlp", **scales},
            3 * mlp(torch.cat([-errors[[3, 1]], speeds[[3, 1]] / 2]).T),
        ),
    ):
        torch.jit.script(module).save("net.pt")
        file = ActuatorNetworkFile(file="net.pt", **settings)
        network = LoadedActuatorNetwork(file, Path("net.pt"), np.arange(3))
        state = network.initial_state()
        for error, speed in inputs:
            torque, state = network(error, speed, state)
        np.testing.assert_allclose(torque, expected.detach().ravel(), atol=1e-5)


@pytest.mark.slow
def test_a_folder_with_both_configs_takes_its_drives_from_training(mirror):
    deployed, trained = found(mirror / OM1 / "g1"), found(mirror / OM1 / "g1/params/env.yaml")
    ours, theirs = (recorder_for(policy).episode.policy.wiring for policy in (deployed, trained))
    assert ours.actuators.equals(theirs.actuators) and not deployed.not_applied
    np.testing.assert_array_equal(ours.torque_limit, theirs.torque_limit)
    assert (ours.torque_limit[4], ours.actuators.speed_cap_rad_s[4]) == (25, 37)
    assert (
        deployed.file.observation
        == found(
            shutil.copytree(mirror / OM1 / "g1", "alone", ignore=shutil.ignore_patterns("env.yaml"))
        ).file.observation
    )


def test_a_speed_cap_holds_and_keeps_the_robots_momentum(g1):
    world = World(g1, Physics(), Floor())
    world.set_actuators(ActuatorModel(speed_cap_rad_s=np.full(29, 2.0)))
    world.model.opt.gravity[:], world.qpos[2] = 0, 3
    world.send(MotorCommand.holding(g1, g1.stance + 0.5))
    world.advance(1)
    start_m = world.data.subtree_com[1].copy()
    world.advance(49)
    assert abs(world.joint_vel).max() == pytest.approx(2)
    assert abs(world.joint_pos - g1.stance).max() == pytest.approx(0.2, abs=1e-3)
    np.testing.assert_allclose(world.data.subtree_com[1], start_m, atol=1e-3)


@pytest.mark.parametrize(("delay_ms", "steps"), [(0, 5), (4, 5), (16, 8)])
def test_the_least_trained_delay_is_a_floor(g1, delay_ms, steps):
    world = World(g1, Physics(), Floor())
    world.set_actuators(ActuatorModel(min_delay_s=0.01))
    world.set_conditions(delay_ms=delay_ms)
    for offset_rad in (0, 9):
        world.send(MotorCommand.holding(g1, g1.stance + offset_rad))
    world.advance(steps)
    assert world.torque[3] < 50
    world.advance(1)
    assert world.torque[3] == 139


@pytest.mark.parametrize(("floor_friction", "expected"), [(None, 0.6), (0.3, 0.3)])
def test_mjlabs_collisions_give_the_feet_their_friction(floor_friction, expected):
    policy = found(RUNS / "g1_flat/model_0.pt")
    world = driven(policy, (0, 0, 0), 0.2, floor=Floor(friction=floor_friction)).episode.world
    assert set(world.data.contact.friction[:, 0]) == {expected}
    assert world.model.geom("left_shin_collision").condim == 1


def test_collisions_that_fit_another_model_are_named(mirror):
    policy = found(RUNS / "go1_flat/model_0.pt", "go2")
    assert not policy.file.collisions and "scene.entities.robot.collisions" in policy.not_applied
    on_go2 = recorder_for(found(RUNS / "go1_flat/model_0.pt"), "go2").episode.policy
    assert not on_go2.info.actuators.collisions and "collisions" in on_go2.warnings[-1]


def test_only_asimovs_own_benchmark_drops_the_drives_of_training():
    keys = "actuators: {armature: 0.1, min_delay_s: 0.01}\nobservation: [{term: gravity, delay: 2}]"
    Path("policy.yaml").write_text(f"extends: go2_rl_lab\n{keys}")
    policy = found("policy.yaml")
    file = (harnessed := as_its_harness_runs(policy)).file
    assert (file.actuators.armature, file.actuators.min_delay_s) == (None, 0)
    assert (file.observation[0].delay, file.action.clip) == (0, 10)
    assert harnessed.digest != policy.digest


@pytest.mark.slow
def test_the_built_in_go2_turns_as_its_policy_was_trained_to(mirror):
    folder = mirror.parent / "samples/syw-robotics/go2_isaaclab_deploy/go2/config/unitree_rl_lab"
    assert mean_velocity(driven(found(folder), (0, 0, 0.8), 6))[2] >= 0.6


def with_metadata(path, target, **changes):
    model = onnx.load(path)
    onnx.helper.set_model_props(model, {p.key: p.value for p in model.metadata_props} | changes)
    onnx.save(model, target)
    return target


def test_the_robots_gains_replace_those_of_mjlabs_export_bug():
    bug = {"joint_stiffness": ",".join(["1.000"] * 12), "joint_damping": ",".join(["-0.000"] * 12)}
    policy = found(with_metadata(RUNS / "go1_flat/go1_flat.onnx", "bug.onnx", **bug), "go1")
    assert policy.file.kp[:3] == pytest.approx([15.895, 15.895, 35.764], abs=1e-3)
    assert policy.file.kd[0] == pytest.approx(1.012, abs=1e-3) and "bug" in policy.assumed["kp"]


def test_joints_that_only_the_network_lists_are_held_at_its_pose_or_the_controllers(g1):
    numbers = {"default_joint_pos": "0.3", "joint_stiffness": "14", "joint_damping": "0.9"}
    metadata = {key: ",".join([value] * 30) for key, value in numbers.items()}
    names = ",".join([*g1.joint_names, "left_thumb_joint"])
    with_metadata(RUNS / "go1_flat/go1_flat.onnx", "policy.onnx", joint_names=names, **metadata)
    Path("deploy.yaml").write_text(
        f"joint_ids_map: {list(range(12))}\nstep_dt: 0.02\nstiffness: {[40] * 12}\n"
        f"damping: {[2] * 12}\ndefault_joint_pos: {[0] * 12}\n"
        "actions: {JointPositionAction: {}}\nobservations: {last_action: {params: {}}}"
    )
    file = found("deploy.yaml", "g1").file
    assert not file.rigid and file.hold == dict.fromkeys(g1.joint_names[12:], 0.3)
    assert (file.kp["left_knee_joint"], file.kp["left_elbow_joint"]) == (40, 14)
    stand = {"qs": [[], [0.1] * 29], "kp": [40] * 29, "kd": [10] * 29}
    Path("config.yaml").write_text(f"FSM: {{FixStand: {stand}}}")
    file = found("deploy.yaml", "g1").file
    assert (file.hold["left_elbow_joint"], file.kd["left_elbow_joint"]) == (0.1, 10)


@pytest.mark.slow
def test_check_does_not_take_a_networks_torque_for_saturation(samples, cli):
    findings = json.loads(cli("policies", "check", samples / ANYMAL, "--quick", "--json").out)
    assert max(findings["saturation"].values(), default=0) < 0.1
    assert "armature" not in " ".join(findings["warnings"])
