"""The traces in golden/ come from implementations of each policy that share no code with ours."""

from pathlib import Path

import numpy as np

from surefoot.sim.control import Goal, State

FOLDER = Path(__file__).parent / "golden"


def ticks_of(name, robot, prefix=""):
    trace = np.load(FOLDER / f"{name}.npz")
    rows = zip(
        trace[f"{prefix}qpos"].astype(float),
        trace[f"{prefix}qvel"].astype(float),
        trace["command"].tolist(),
        strict=True,
    )
    return [
        (State(q[7:], v[6:], q[3:7], v[3:6], v[:3]), Goal(robot.stance, command))
        for q, v, command in rows
    ]


def assert_matches(policy, name, robot, prefix="", joints=slice(None)):
    trace = np.load(FOLDER / f"{name}.npz")
    actions = [policy.act(*tick) for tick in ticks_of(name, robot, prefix)]
    targets = np.array([np.where(action.owned, action.targets, robot.stance) for action in actions])
    np.testing.assert_allclose(targets, trace[f"{prefix}targets"], atol=1e-4, rtol=0)
    for gain in ("kp", "kd"):
        if prefix + gain in trace:
            ours = np.where(actions[-1].owned, getattr(actions[-1], gain), getattr(robot, gain))
            np.testing.assert_allclose(ours[joints], trace[prefix + gain][joints], atol=1e-4)
