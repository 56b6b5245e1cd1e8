"""Observation terms and action rules, on a stand-in network in real episodes."""

from pathlib import Path

import mujoco
import numpy as np
import pytest
import yaml
from networks import linear_network

from surefoot.files.errors import InputError
from surefoot.policies import Signal, TermContext, register_term
from surefoot.policies.catalogue import from_catalogue
from surefoot.policies.lookup import PolicyFinder
from surefoot.policies.policy import LoadedPolicy, load_policy
from surefoot.policies.runtime.terms.height_scan import scan_points_m
from surefoot.recordings.recorder import Recorder, first_difference
from surefoot.recordings.storage import load_recording, save_recording
from surefoot.sim.episode import Episode, Setup
from surefoot.sim.robots import find_robot
from surefoot.sim.terrain import FLOORS


@register_term("ticks_counted")
def ticks_counted(context: TermContext, step: float = 1.0) -> Signal:
    def read():
        context.memory["count"] = context.memory.get("count", 0) + step
        return [context.memory["count"]]

    return Signal(["count"], read)


def episode_with(observation, width, setup=None, **keys):
    """A Go1 that stands stiffly, and barely heeds its network."""
    linear_network(Path("probe.onnx"), {"obs": width}, 12)
    document = {
        "robot": "go1",
        "network": "probe.onnx",
        "default_pose": {"*_thigh_*": 0.9, "*_calf_*": -1.8},
        "kp": 80,
        "kd": 2,
        "action": {"scale": 0.01},
        "observation": observation,
    }
    Path("policy.yaml").write_text(yaml.safe_dump(document | keys))
    (source,) = PolicyFinder().find("policy.yaml")
    return Episode(
        Setup(robot=find_robot("go1"), policy=source.as_data(), **setup or {}), load_policy
    )


def inputs_after(episode, ticks):
    for _ in range(ticks):
        episode.tick()
    return episode.policy.network_values.inputs


def test_a_new_term_takes_parameters_and_its_memory_is_rewound_and_reset():
    episode = episode_with([{"term": "ticks_counted", "params": {"step": 2}}], 1)
    assert inputs_after(episode, 3).tolist() == [6]
    snapshot = episode.snapshot()
    for _ in range(2):
        assert inputs_after(episode, 2).tolist() == [10]
        episode.restore(snapshot)
    episode.policy.reset()
    assert inputs_after(episode, 1).tolist() == [2]


def test_filters_and_smoothing_go_on_bit_for_bit_from_a_stored_snapshot():
    term = {"term": "joint_vel", "modifiers": [{"filter": {"a": [-0.5], "b": [0.3, 0.2]}}]}
    episode = episode_with([term], 12, action={"scale": 1, "smoothing": {"weight": 0.3}})
    save_recording(Recorder(episode).run(5.2).excerpt(5, 5.2), Path("end.mcap"))
    stored = load_recording(Path("end.mcap"))
    assert stored.start_s == 5
    assert first_difference(stored, load_policy) is None


def test_delay_repeats_the_first_value_and_lag_starts_from_zero():
    terms = [
        {"term": "ticks_counted", key: 2, "history": {"length": 2}} for key in ("delay", "lag")
    ]
    episode = episode_with(terms, 4)
    rows = [inputs_after(episode, 1).tolist() for _ in range(5)]
    assert rows == [[1, 1, 0, 0], [1, 1, 0, 0], [1, 1, 0, 1], [1, 2, 1, 2], [2, 3, 2, 3]]


def test_every_input_and_output_has_a_name_of_its_own():
    calves = {"term": "joint_pos_rel", "joints": ["R?_calf_*"], "history": {"length": 2}}
    terms = [calves, {"term": "command", "pick": [2]}, {"term": "command", "pick": [2]}]
    normaliser = {"mean": [1] * 6, "std": [2] * 6}
    layout = episode_with(terms, 6, normaliser=normaliser).policy.network_layout
    assert layout.input_names == [
        "joint_pos_rel.RR_calf_joint[t-1]",
        "joint_pos_rel.RL_calf_joint[t-1]",
        "joint_pos_rel.RR_calf_joint",
        "joint_pos_rel.RL_calf_joint",
        "command.wz",
        "command.wz#2",
    ]
    assert layout.output_names[0] == "action.FR_hip_joint"
    assert (layout.input_mean.tolist(), layout.input_std.tolist()) == tuple(normaliser.values())


def test_a_normaliser_inside_the_network_gives_the_inputs_range(g1):
    layout = LoadedPolicy(from_catalogue("holosoma"), g1).network_layout
    assert layout.input_mean[layout.input_names.index("gravity.z")] == pytest.approx(-1, abs=0.05)
    assert (layout.input_std > 0).all()


def test_the_height_scan_agrees_with_rays_cast_at_the_stairs():
    scan = {"term": "height_scan", "params": {"offset_m": 0.25}}
    episode = episode_with([scan], 187, {"floor": FLOORS["stairs"]})
    world, yaw = episode.world, 0.6
    world.stand(episode.policy.info.default_pose, (2.03, 0.11, yaw))
    qpos, expected = world.qpos.copy(), []
    points_m = scan_points_m(episode.policy.file, episode.robot, qpos)
    world.qpos[2] += 10  # Or the rays would hit the robot.
    mujoco.mj_kinematics(world.model, world.data)
    turn = np.array([[np.cos(yaw), -np.sin(yaw)], [np.sin(yaw), np.cos(yaw)]])
    grid = [(x / 10, y / 10) for x in range(-8, 9) for y in range(-5, 6)]
    for point_m in qpos[:2] + grid @ turn.T:
        down = np.r_[point_m, 5], np.array([0, 0, -1.0])
        drop_m = mujoco.mj_ray(world.model, world.data, *down, None, 1, -1, None)
        expected.append(qpos[2] - 0.25 - (5 - drop_m))
    world.qpos[:] = qpos
    assert np.ptp(expected) > 0.1
    np.testing.assert_allclose(inputs_after(episode, 1), expected, atol=1e-9)
    np.testing.assert_allclose(points_m, qpos[:2] + grid @ turn.T, atol=1e-12)


def test_contacts_forces_and_torques_of_a_robot_at_rest():
    terms = ["foot_contact", {"term": "foot_force", "pick": [2, 5, 8, 11]}, "joint_torque"]
    episode = episode_with(terms, 20)
    contacts, forces_n, torques_nm = np.split(inputs_after(episode, 60), [4, 8])
    assert contacts.tolist() == [1, 1, 1, 1]
    assert forces_n.sum() == pytest.approx(9.81 * episode.robot.mass_kg, rel=0.02)
    np.testing.assert_allclose(
        torques_nm, 80 * (episode.command.angle_rad - episode.world.joint_pos), atol=0.2
    )
    episode.world.put(episode.world.qpos + np.eye(19)[2])
    assert not inputs_after(episode, 1)[:8].any()


def test_an_imu_on_another_body_reads_what_mujoco_gives_for_that_body():
    terms = [{"term": term, "body": "FL_thigh"} for term in ("base_ang_vel", "gravity")]
    episode = episode_with([*terms, "base_quat", "base_height"], 11)
    model, data, rng = episode.world.model, episode.world.data, np.random.default_rng(0)
    data.qpos[3:], data.qvel[:] = rng.normal(size=16), rng.normal(size=18)
    mujoco.mj_normalizeQuat(model, data.qpos)
    mujoco.mj_forward(model, data)
    body, velocity = data.body("FL_thigh"), np.zeros(6)
    mujoco.mj_objectVelocity(model, data, mujoco.mjtObj.mjOBJ_XBODY, body.id, velocity, 1)
    down = body.xmat.reshape(3, 3).T @ [0, 0, -1]
    expected = np.r_[velocity[:3], down, data.qpos[3:7], data.qpos[2]]
    np.testing.assert_allclose(inputs_after(episode, 1), expected, atol=1e-12)


def test_a_ramp_scales_the_target_and_not_the_action_that_is_fed_back():
    terms = [{"term": "constant", "value": [50]}, "last_action"]
    episode = episode_with(terms, 13, action={"scale": 0.1, "ramp_s": 0.08})
    last = np.zeros(12)
    for share in (0, 0.25, 0.5, 0.75, 1, 1):
        np.testing.assert_array_equal(inputs_after(episode, 1)[1:], last)
        last = episode.policy.network_values.outputs
        expected = episode.policy.info.default_pose + 0.1 * share * last
        np.testing.assert_allclose(episode.command.angle_rad, expected, atol=1e-6)


@pytest.mark.parametrize(
    "term, keys, words",
    [
        ({"term": "gravity", "ahead": 2}, {}, "gravity: unknown parameter 'ahead'"),
        ({"term": "height_scan", "params": {"size": 1}}, {}, "height_scan: size: unknown key"),
        ({"term": "height_scan", "params": {"spacing_m": 1e-6}}, {}, "limit of 20,000 points"),
        ({"term": "foot_contact", "params": {"feet": ["paw"]}}, {}, "unknown foot 'paw'"),
        ({"term": "foot_contact", "params": {"threshold_n": "x"}}, {}, "threshold_n: input should"),
        ({"term": "foot_force", "params": {"feet": 3}}, {}, "feet: input should be a valid list"),
        ("clock", {}, "the policy has no clock"),
        ("ref_height", {}, "the policy is no tracker"),
        (
            {"term": "gravity", "modifiers": [{"scale": 2, "bias": 1}]},
            {},
            "give one of scale, bias",
        ),
        ("gravity", {"rigid": ["FR_hip_joint"]}, "FR_hip_joint is also driven"),
        ("gravity", {"actuators": {"armature": -1}}, "actuators.armature: cannot be negative"),
        ("gravity", {"actuators": {"stall_torque_nm": 20}}, "needs both stall_torque_nm and"),
        ("gravity", {"action": {"scale": 1, "smoothing": {"weight": 2}}}, "between 0 and 1"),
    ],
)
def test_a_wrong_term_or_key_gets_a_sentence(term, keys, words):
    with pytest.raises(InputError) as raised:
        episode_with([term], 3, **keys)
    assert words in str(raised.value)
