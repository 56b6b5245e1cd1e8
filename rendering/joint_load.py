"""How much of its motor's torque each joint uses, on each tick of a recording."""

import itertools
import json
from functools import lru_cache
from typing import Any

import numpy as np

from ..policies.runtime.fitting import fit_to_robot
from ..policies.runtime.wiring import JointWiring
from ..policies.schema import PolicyFile
from ..policies.source import PolicySource
from ..recordings.measures import AT_LIMIT_SHARE
from ..recordings.recording import Recording
from ..sim.conditions import Conditions
from ..sim.control import MotorCommand
from ..sim.events import SetConditions, Swap
from ..sim.model import Physics
from ..sim.motors import MotorSimulation
from ..sim.robots import Robot, load_robot
from ..sim.tasks.log import LogPlan
from ..sim.terrain import Floor
from ..sim.world import World
from .surfaces import Rgb

AT_LIMIT_RGB: Rgb = (1.0, 0.1, 0.15)
_SHARES = (0, 0.25, 0.5, 0.75, AT_LIMIT_SHARE)
_COLOURS = np.array(
    [(0.1, 0.12, 0.17), (0.14, 0.3, 0.5), (0.3, 0.65, 0.6), (0.95, 0.85, 0.25), (1, 0.6, 0.1)]
)
_NOTABLE_SHARE = 0.6
_HOLD_S = 0.15
"""A body keeps the colour of a peak for this long, or it would only flicker."""


def policy_file(policy: dict[str, Any]) -> PolicyFile:
    """The file of a policy that a recording holds as data. Each is parsed only once."""
    return _parsed(json.dumps(policy))


@lru_cache(maxsize=64)
def _parsed(policy_json: str) -> PolicyFile:
    return PolicySource.model_validate(json.loads(policy_json)).file


@lru_cache(maxsize=32)
def _motors(robot: Robot, policy_json: str, conditions_json: str, seed: int) -> MotorSimulation:
    conditions = Conditions.model_validate_json(conditions_json)
    wiring = JointWiring(fit_to_robot(_parsed(policy_json), robot), robot)
    world = World(robot, Physics(), Floor(), conditions, seed)
    world.set_actuators(wiring.actuators)
    limit_nm = np.where(wiring.owned, wiring.torque_limit, robot.torque_limit)
    world.motors.send(MotorCommand.holding(robot, robot.stance)._replace(torque_limit_nm=limit_nm))
    return world.motors


def torque_ranges_nm(recording: Recording, rows: slice) -> np.ndarray:
    """The lowest and highest torque that each motor could give, by tick and by joint."""
    setup, ticks = recording.header.setup, recording.ticks[rows]
    robot, steps = load_robot(setup.robot, recording.store), ticks["step"]
    speeds = ticks["qvel"][:, 6 : 6 + len(robot.joint_names)].astype(float)
    if isinstance(setup.task, LogPlan):  # It has no policy, so the robot's limits hold.
        return np.broadcast_to(np.outer(robot.torque_limit, (-1, 1)), (*speeds.shape, 2))
    changes = [
        step
        for step, event in recording.events_between(steps[0], steps[-1])
        if isinstance(event, Swap | SetConditions)
    ]
    edges = sorted({0, *np.searchsorted(steps, changes, side="right").tolist(), len(steps)})
    parts = []
    for first, end in itertools.pairwise(edges):
        now = recording.moment_at(steps[first] * recording.step_s)
        policy, conditions = json.dumps(now.policy), now.conditions.model_dump_json()
        motors = _motors(robot, policy, conditions, setup.seed)
        parts.append(motors.torque_range_nm(speeds[first:end]))
    return np.concatenate(parts)


def load_shares(torque_nm: np.ndarray, ranges_nm: np.ndarray) -> np.ndarray:
    """Each torque as a share of the most that its motor could give in that direction."""
    available_nm = np.where(torque_nm < 0, -ranges_nm[..., 0], ranges_nm[..., 1])
    return np.where(available_nm > 1e-6, abs(torque_nm) / np.maximum(available_nm, 1e-6), 1)


def load_colours(shares: np.ndarray) -> np.ndarray:
    """A colour for each share, along a new last axis: dark, through yellow, to red at the limit."""
    rgb = np.stack([np.interp(shares, _SHARES, channel) for channel in _COLOURS.T], axis=-1)
    rgb[shares >= AT_LIMIT_SHARE] = AT_LIMIT_RGB
    return rgb


def loaded_bodies(recording: Recording, robot: Robot, time_s: float) -> dict[int, Rgb]:
    """The colours of the bodies whose joints work hard at a moment, by body id."""
    rows = slice(recording.index_at(time_s - _HOLD_S), recording.index_at(time_s) + 1)
    shares = load_shares(recording.ticks["torque"][rows], torque_ranges_nm(recording, rows))
    peaks = shares.max(axis=0)
    colours, bodies = load_colours(peaks).tolist(), robot.model.jnt_bodyid[1:].tolist()
    by_load = np.argsort(peaks).tolist()  # A body with several joints shows the worst.
    return {bodies[j]: tuple(colours[j]) for j in by_load if peaks[j] >= _NOTABLE_SHARE}
