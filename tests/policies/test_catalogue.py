import json
import math
import shutil
from pathlib import Path

import golden
import numpy as np
import pytest
from conftest import recorder_for
from networks import linear_network

from surefoot.files.user_files import UserFiles
from surefoot.policies.catalogue import for_robot, from_catalogue, names
from surefoot.policies.policy import LoadedPolicy, load_policy
from surefoot.policies.runtime.steering import Steering
from surefoot.policies.source import PolicySource
from surefoot.recordings.recorder import branch
from surefoot.recordings.storage import load_recording, save_recording
from surefoot.sim.control import Waypoint
from surefoot.sim.events import Drive, Swap

WALKERS = names("walker")
VERIFIED = [name for name in WALKERS if not from_catalogue(name).file.unverified]
ISAAC_ORDER = [0, 6, 12, 1, 7, 13, 2, 8, 14, 3, 9, 15, 22, 4, 10, 16, 23, 5, 11, 17, 24, 18, 25]
ISAAC_ORDER += [19, 26, 20, 27, 21, 28]

PUBLISHED, MAKERS = {"targets", "kp", "kd"}, {"native_targets", "native_kp", "native_kd"}
TRACES = {
    **dict.fromkeys(["gr00t_wbc", "homie", "openwbt", "robomimic"], frozenset({"targets"})),
    "playground": PUBLISHED,
    **dict.fromkeys(["asap", "falcon", "holosoma", "holosoma_ppo"], PUBLISHED | MAKERS),
    **dict.fromkeys(["rl_gym", "rl_lab", "rl_mjlab"], PUBLISHED | MAKERS),
}
"""The golden traces that must exist, and the keys that each must hold."""
UNTRACED = {"holosoma_t1", "holosoma_t1_ppo", "wbc_agile_velocity", "legged_rl_lab", "h1_rl_gym"}
UNTRACED |= {"go2_rl_lab", "go2_om1", "go2_robot_lab", "go1_playground"}


def test_every_verified_walker_has_its_trace_or_is_known_to_have_none():
    assert set(VERIFIED) == TRACES.keys() | UNTRACED
    for name, keys in TRACES.items():
        assert set(np.load(golden.FOLDER / f"{name}.npz")) & (PUBLISHED | MAKERS) == keys, name


# With the benchmark's arm pose legged_rl_lab falls within seconds, there as here.
STEADY_AS_PUBLISHED = [*TRACES, "wbc_agile_velocity"]


@pytest.mark.parametrize(
    "name, published",
    [(name, False) for name in VERIFIED] + [(name, True) for name in STEADY_AS_PUBLISHED],
)
@pytest.mark.slow
def test_every_policy_matches_its_trace_walks_and_rewinds(name, published, g1, request):
    if not name.startswith("holosoma"):
        request.getfixturevalue("mirror")
    source = from_catalogue(name, published=published)
    prefix = "" if published else "native_"
    if f"{prefix}targets" in TRACES.get(name, ()):
        golden.assert_matches(LoadedPolicy(source, g1), name, g1, prefix)

    recorder = recorder_for(source, source.file.robot)
    recorder.follow([(1000, Drive(velocity=(min(0.4, source.file.commands.vx[1]), 0, 0)))])
    recording = recorder.run(6)
    assert not recording.ticks["down"].any()
    # The published wirings of these two are known not to follow their commands.
    if not (published and name in ("falcon", "rl_gym")):
        assert recording.measured_velocity()[-100:, 0].mean() > 0.2

    save_recording(recording, Path("walk.mcap"))
    again = branch(load_recording(Path("walk.mcap")), 5.5, load_policy).run(6)
    assert again.ticks.tobytes() == recording.ticks.tobytes()


@pytest.mark.slow
def test_the_whole_field_hands_over_in_mid_stride(mirror):
    field = [source for source in for_robot("g1") if source.label in VERIFIED]
    # One that fades its actions in is meant to start from standing.
    field = [source for source in field if not source.file.action.ramp_s]
    recorder = recorder_for(field[0])
    recorder.send(Drive(velocity=(0.3, 0, 0)))
    recorder.follow(
        (650 * turn, Swap(policy=source.as_data()))
        for turn, source in enumerate([*field[1:], field[0]], 1)
    )
    recording = recorder.run(1.3 * (len(field) + 1))
    assert len(recording.events) == len(field) + 1 and not recording.ticks["down"].any()


def with_stand_ins(name, robot):
    file = from_catalogue(name, published=True).file.model_copy(update={"downloads": []})
    return LoadedPolicy(
        PolicySource(label=name, file=file, user_files=UserFiles.of(Path().rglob("*.*"), Path())),
        robot,
    )


def by_term(frames):
    """Five frames, filled with the first, term by term."""
    window = ([frames[0]] * 5 + frames)[-5:]
    return np.concatenate([frame[term] for term in range(len(frames[0])) for frame in window])


def test_clobot_on_a_stand_in(g1):
    (matrix,) = linear_network(Path("model.onnx"), {"obs": 500}, 29)
    policy, frames, action = with_stand_ins("clobot", g1), [], np.zeros(29)
    default, scale = policy.wiring.default_pose, policy.wiring.scale
    assert (default[[0, 6, 19]].tolist(), scale[[0, 3, 20]].tolist()) == (
        [-0.264, -0.245, 0.15],
        [0.548, 0.351, 0.0745],
    )
    for tick, (state, goal) in enumerate(golden.ticks_of("holosoma", g1)):
        sin, cos = math.sin(math.tau * 0.02 * tick), math.cos(math.tau * 0.02 * tick)
        joints = [(state.joint_pos - default)[ISAAC_ORDER], 0.05 * state.joint_vel[ISAAC_ORDER]]
        frames.append(
            [
                0.2 * state.base_ang_vel,
                state.gravity,
                goal.velocity,
                *joints,
                action,
                (sin, -sin, cos, -cos),
            ]
        )
        action = by_term(frames) @ matrix
        result = policy.act(state, goal)
        np.testing.assert_allclose(
            result.targets, default + scale * action[np.argsort(ISAAC_ORDER)], atol=1e-5
        )
    assert result.owned.tolist() == [True] * 15 + [False] * 14


def test_run_residual_on_stand_ins(g1):
    on_motion, on_command = linear_network(
        Path("cmg/exported/cmg_exported_new.onnx"), {"prev_motion": 58, "command": 3}, 58
    )
    (matrix,) = linear_network(
        Path("residual/exported/point25.onnx"), {"obs": 480}, 29, states="hc"
    )
    policy, frames = with_stand_ins("run_residual", g1), []
    rule, default, arms = policy.file.generator, policy.wiring.default_pose, np.arange(29) >= 15
    mean, std = np.array(rule.motion.mean), np.array(rule.motion.std)
    action, smoothed, previous = np.zeros(29), np.zeros(3), None
    for state, goal in golden.ticks_of("holosoma", g1):
        measured = np.r_[state.joint_pos, state.joint_vel]
        previous = measured if previous is None else previous
        smoothed += 0.4 * (goal.velocity - smoothed)
        motion = (np.clip(previous, mean - 3 * std, mean + 3 * std) - mean) / std @ on_motion
        motion += (smoothed - rule.command.mean) / rule.command.std @ on_command
        reference = np.clip(motion * std + mean, -3.14, 3.14)
        previous = np.where(np.tile(arms, 2), reference, 0.95 * reference + 0.05 * measured)
        seen = np.where(arms, reference[:29] + 0.25 * action, state.joint_pos) - default
        joints = [values[ISAAC_ORDER] for values in (seen, state.joint_vel * ~arms, action)]
        frames.append([state.base_ang_vel, state.gravity, goal.velocity, *joints])
        action = (by_term(frames) @ matrix)[np.argsort(ISAAC_ORDER)]
        np.testing.assert_allclose(
            policy.act(state, goal).targets, reference[:29] + 0.25 * action, atol=1e-5
        )
    assert policy.snapshot()["controller"]["networks"][0]["h_in"][0, 0] == 60


def test_amo_on_a_stand_in_with_its_real_pose_network(g1, mirror):
    shutil.copy(mirror / "OpenTeleVision/AMO/adapter_jit.pt", ".")
    on_teacher, on_history = linear_network(
        Path("model.onnx"), {"obs_teacher": 1043, "extra_hist": 2325}, 15
    )
    policy = with_stand_ins("amo", g1)
    known, arms = [*range(19), 22, 23, 24, 25], [15, 16, 17, 18, 22, 23, 24, 25]
    # What the makers' pose network gives with the arms at the stance.
    pose = [
        -0.38531,
        -0.01236,
        0.0057,
        0.76358,
        -0.39456,
        0.00087,
        -0.38891,
        0.0001,
        0.00194,
        0.77678,
        -0.40682,
        0.00033,
        -0.00129,
        0.02386,
        -0.02635,
    ]
    default, frames, previous = policy.wiring.default_pose, [], np.zeros(23)
    phases, standing = np.array([0.25, 0.25]), True
    for tick, (state, goal) in enumerate(golden.ticks_of("holosoma", g1) * 2):
        state.joint_pos[15:] = g1.stance[15:]
        goal.waypoint = Waypoint(
            *((0.2, 0.1) if 5 <= tick < 50 or tick > 100 else (0, 0)), 0.3, is_new=False
        )
        (w, x, y, z), error = state.base_quat_wxyz, 0 if standing else -0.3
        attitude = [
            math.atan2(2 * (w * x + y * z), 1 - 2 * (x * x + y * y)),
            math.asin(2 * (w * y - z * x)),
            math.sin(error),
            math.cos(error),
        ]
        joints = np.r_[(state.joint_pos - default)[known], 0.05 * state.joint_vel[known]]
        frames.append(
            np.r_[
                0.25 * state.base_ang_vel,
                attitude,
                joints,
                previous,
                np.sin(math.tau * phases),
                pose,
            ]
        )
        padded, (vx, vy) = (
            [frames[0]] * 25 + frames,
            (1.5 * goal.waypoint.forward_m, 1.5 * goal.waypoint.left_m),
        )
        teacher = np.r_[
            frames[-1],
            state.joint_pos[arms],
            vx,
            vy,
            np.zeros(4),
            [0.75] * 3,
            np.zeros(3),
            *padded[-11:-1],
        ]
        action = teacher @ on_teacher + np.concatenate(padded[-25:]) @ on_history
        np.testing.assert_allclose(
            policy.act(state, goal).targets[:15], default[:15] + 0.25 * action, atol=2e-5
        )

        previous = np.r_[action, (state.joint_pos - default)[arms] / 0.25]
        standing, phases = math.hypot(vx, vy) < 0.1, (phases + 0.026) % 1
        near = abs(phases - 0.25) < 0.05
        if near.any() if standing else near.all():
            phases = np.array([0.25, 0.25 if standing else 0.75])


@pytest.mark.parametrize(
    "name, waypoint, velocity",
    [
        ("holosoma", (2, -0.2, 0.4), (1, -0.3, 0.6)),
        ("gr00t_wbc", (0.6, 0.8, 2), (0.3, 0.4, 1)),
        ("falcon", (0, 0.2, 0), (0, 0.4, 0)),
        ("homie", (0, 2, 0), (0, 0.25, 0.8)),
        ("run_residual", (-1, 0, 0), (0.5, 0, 0)),
        ("asap", (0.03, 0, 0.07), (0, 0, 0)),
    ],
)
def test_steering_rules(name, waypoint, velocity):
    file = from_catalogue(name).file
    assert Steering(file.steering, file.commands).steer(Waypoint(*waypoint, True)) == pytest.approx(
        velocity
    )


def test_the_position_latch_has_hysteresis_and_a_new_target_clears_it():
    file = from_catalogue("holosoma").file
    steering = Steering(file.steering, file.commands)
    path = [(0.15, False), (0.09, False), (0.19, False), (0.21, False), (0.05, False), (0.15, True)]
    assert [steering.steer(Waypoint(x, 0, 0, new))[0] > 0 for x, new in path] == [
        True,
        False,
        False,
        True,
        False,
        True,
    ]


def test_licences_are_listed_and_commercial_leaves_some_out(cli, mirror):
    listed = {row["name"]: row for row in json.loads(cli("policies", "list", "--json").out)}
    assert (
        "non-commercial" in listed["homie"]["licence"]
        and "simulation only" in listed["amo"]["licence"]
    )
    assert [name for name, row in listed.items() if row["unverified"]] == [
        "amo",
        "run_residual",
        "clobot",
    ]
    outcome = cli("bench", "tour", "all", "--commercial", "--dry-run", "--json")
    g1_walkers = {source.label for source in for_robot("g1")} & set(VERIFIED)
    left_out = g1_walkers - set(json.loads(outcome.out)["policies"])
    assert left_out == {"homie", "robomimic", "legged_rl_lab"}
    assert "amo, run_residual, clobot" in outcome.err


def test_fetch_says_what_is_unavailable_and_goes_on(cli, refused):
    lines = cli("policies", "fetch").out.splitlines()
    assert "holosoma: ready (Apache-2.0)" in lines and any(
        line.startswith("amo: unavailable") for line in lines
    )
    assert "cannot download" in refused("policies", "fetch", "amo")
    assert cli("policies", "fetch", "small").out.startswith("small: ready")
