"""`policies check`, on good policies that have been broken in each of the usual ways."""

import json
from pathlib import Path

import pytest
import yaml

from surefoot.policies.catalogue import document_of


def with_term(name, old, new):
    def is_it(term):
        return (term if isinstance(term, str) else term["term"]) == old

    return {
        "observation": [new if is_it(term) else term for term in document_of(name)["observation"]]
    }


@pytest.mark.parametrize(
    "name, changes, fix",
    [
        ("rl_lab", {"joints": ["*"]}, "Isaac Lab's order"),
        ("holosoma", {"joints": document_of("rl_lab")["joints"]}, "MuJoCo's order"),
        ("rl_lab", {"history": {"layout": "by_frame"}}, "layout to by_term"),
        ("gr00t_wbc", {"history": {"order": "newest_first"}}, "order to oldest_first"),
        ("holosoma", {"action": {"scale": 1.0}}, "action.scale to 0.25"),
        ("holosoma", with_term("holosoma", "joint_vel", "joint_vel"), "scale joint_vel by 0.05"),
        (
            "rl_mjlab",
            with_term("rl_mjlab", "base_ang_vel", "base_ang_vel_world"),
            "observe base_ang_vel instead",
        ),
        (
            "playground",
            with_term("playground", "imu_lin_vel", "base_lin_vel_world"),
            "lin_vel instead",
        ),
    ],
)
def test_it_names_the_change_that_makes_a_broken_policy_walk(mirror, cli, name, changes, fix):
    Path("policy.yaml").write_text(yaml.safe_dump({"extends": name, **changes}))
    findings = json.loads(cli("policies", "check", "policy.yaml", "--json", expect=1).out)
    assert not findings["ok"] and fix in findings["fixes"][0]["change"]


def test_a_good_policy_passes_and_shows_its_dead_zone(mirror, cli):
    findings = json.loads(cli("policies", "check", "homie", "--json").out)
    assert findings["ok"] and not findings["fixes"]
    assert [trial["name"] for trial in findings["trials"]] == ["stand", "walk", "strafe", "turn"]
    assert findings["dead_zones"]["vx"] >= 0.1


def test_gains_too_high_for_the_step_are_warned_of(mirror, cli):
    assert "too high for a PD loop at a 2 ms step" in cli("policies", "check", "rl_lab").err


def test_a_joint_at_its_torque_limit_is_named(cli):
    Path("policy.yaml").write_text("extends: holosoma\ntorque_limit: {left_elbow_joint: 0.1}")
    assert (
        "Time at the torque limit: left_elbow_joint" in cli("policies", "check", "policy.yaml").out
    )
