"""A policy on another model than the one that it names."""

from pathlib import Path

import numpy as np
import pytest

from surefoot.files.errors import InputError
from surefoot.policies.catalogue import document_of, from_catalogue, select_wiring
from surefoot.policies.policy import LoadedPolicy, load_policy
from surefoot.sim.control import Goal, State
from surefoot.sim.episode import Episode, Setup
from surefoot.sim.events import Drive
from surefoot.sim.robots import find_robot, load_robot
from surefoot.sim.robots.joints import joint_key

GO2_URDF = "unitreerobotics/unitree_rl_gym/resources/robots/go2/urdf/go2.urdf"


def changed(name, **keys):
    source = from_catalogue(name)
    return source.with_file(select_wiring(document_of(name) | keys, published=False))


def targets_by_joint(source, robot):
    """After two ticks in a state that gives each joint's name the same values on any model."""
    keys = [joint_key(name) for name in robot.joint_names]
    values = np.sin(np.argsort(np.argsort(keys)))
    state = State(values, -values, np.eye(4)[0], np.ones(3), np.zeros(3))
    policy = LoadedPolicy(source, robot)
    action = [policy.act(state, Goal(robot.stance, (0.5, 0, 0))) for _ in range(2)][-1]
    return dict(zip(keys, zip(action.targets, action.kp, strict=True), strict=True))


def test_wildcards_keep_the_training_robots_order_on_any_model(mirror):
    kp = {"*_joint": 25, "F?_calf_joint": 30}
    source = changed("go2_rl_lab", joints=["*_hip_joint", "*_thigh_*", "*_calf_*"], kp=kp)
    text = (mirror / GO2_URDF).read_text(encoding="utf-8")
    Path("bare.urdf").write_text(text.replace('_joint"', '"'), encoding="utf-8")
    go2, go1, bare = (load_robot(find_robot(word)) for word in ("go2", "go1", "bare.urdf"))
    assert go1.joint_names != go2.joint_names
    assert "FL_hip" in bare.joint_names
    for other in (go1, bare):
        assert targets_by_joint(source, other) == targets_by_joint(source, go2)
    assert "trained for go2, and runs on go1" in LoadedPolicy(source, go1).warnings[0]


@pytest.mark.parametrize(
    "name, keys, robot, words",
    [
        (
            "holosoma",
            {},
            "t1",
            "robot g1, and t1 has no joint left_hip_pitch_joint; use --robot g1",
        ),
        ("holosoma", {}, "g1_23dof", "g1_23dof has no joint waist_roll_joint; use --robot g1"),
        ("holosoma", {"robot": "mine", "joints": ["*"]}, "g1", "wildcards in its list of joints"),
    ],
)
def test_a_robot_that_does_not_fit_gets_one_sentence(mirror, name, keys, robot, words):
    with pytest.raises(InputError) as raised:
        LoadedPolicy(changed(name, **keys), load_robot(find_robot(robot)))
    assert words in str(raised.value)


@pytest.mark.parametrize("robot", ["g1", "g1_23dof"])
def test_a_policy_for_the_23_motor_g1_walks_with_a_rigid_waist(mirror, robot):
    """With the six other joints on the stance's gains, it went at 0.47 and 0.96 m/s."""
    source = changed("rl_gym", robot="g1_23dof")
    episode = Episode(Setup(robot=find_robot(robot), policy=source.as_data()), load_policy)
    rigid = episode.policy.wiring.rigid
    assert rigid.sum() == len(rigid) - 23
    for command, expected in ((0.0, 0.05), (0.5, 0.46)):
        episode.apply(Drive(velocity=(command, 0, 0)))
        places = [episode.tick() or episode.world.qpos[:2].copy() for _ in range(200)]
        assert np.linalg.norm(places[-1] - places[-101]) / 2 == pytest.approx(expected, abs=0.07)
        assert abs(episode.world.joint_pos[rigid]).max(initial=0) < 0.02
