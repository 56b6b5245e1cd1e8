"""The three parts of a quick run's score, and their weights. docs/pick.md gives the reasons."""

import math
from collections.abc import Mapping
from typing import Literal, get_args

import numpy as np

from ....recordings.measures import GRAVITY_M_S2, SETTLING_S, measure
from ....recordings.recorder import Recorder
from ....recordings.recording import Recording
from ....sim.robots import Robot
from ....sim.tasks.growing_pushes import COMMAND_S, PushedTrackingPlan, PushedWalkPlan

Part = Literal["following", "pushes", "gentleness"]
PARTS: tuple[Part, ...] = get_args(Part)
WEIGHTS: dict[str, float] = {"following": 0.4, "pushes": 0.3, "gentleness": 0.3}
PREFERRED_WEIGHT, OTHER_WEIGHT = 0.6, 0.2

CALM_MEASURES = {
    "calm_error": "following error",
    "calm_cost_of_transport": "cost of transport",
    "calm_at_limit_share": "time at limit",
    "calm_vibration_rad_s": "vibration rad/s",
}
"""What the parts rest on, with each one's heading. The error is in m/s, or a tracker's in rad."""
HALVES_GENTLENESS = {"cost_of_transport": 1.0, "at_limit_share": 0.05, "vibration_rad_s": 1.0}
"""Each is where a preflight objects."""

RESPONSE_S = 0.7
"""A walker has this long to take up a command."""
TURN_RADIUS_M = 0.5
"""Turns a G1's rate of turning into a speed, so that one error covers all three axes."""
WORTHLESS_ERROR_RAD = 0.25
"""The mean joint error at which a tracker earns nothing."""
LEAST_SPEED_M_S = 0.5
"""The cost of transport counts a G1 as moving at least this fast, or a dance would have none."""
_LEAST_COMMAND_M_S = 0.1


def weights_for(prefer: Part | None) -> dict[str, float]:
    """Returns the weight of each part."""
    if prefer is None:
        return WEIGHTS
    return {part: PREFERRED_WEIGHT if part == prefer else OTHER_WEIGHT for part in PARTS}


def score_of(parts: Mapping[str, float], prefer: Part | None = None) -> float:
    """Returns the weighted geometric mean, in which nothing makes up for a part that is 0."""
    return round(
        math.prod(parts[part] ** weight for part, weight in weights_for(prefer).items()), 4
    )


def gentleness_of(measures: Mapping[str, float]) -> float:
    """Returns 1 for no load at all, and halves that for each load of `HALVES_GENTLENESS`."""
    return 0.5 ** sum(measures.get(key, 0) / load for key, load in HALVES_GENTLENESS.items())


def scores_of_run(recorder: Recorder) -> dict[str, float]:
    """Returns a run's score at the usual weights, its parts and its calm measures.

    A robot that falls before the first push gets 0 for every part.
    """
    recording, plan = recorder.recording, recorder.episode.setup.task
    assert isinstance(plan, PushedWalkPlan | PushedTrackingPlan) and recording.ending
    pushes, has_fallen = plan.pushes, recording.ending.outcome != "complete"
    if has_fallen and recording.end_s <= pushes.start_s:
        return dict.fromkeys(("score", *PARTS), 0.0)
    calm_s = min(pushes.start_s, recording.end_s)  # A short motion ends before the pushes.
    if isinstance(plan, PushedWalkPlan):
        error, worthless = _walking_errors_m_s(recording, plan)
    else:
        error = _tracking_error_rad(recording, plan, recorder.episode.robot, calm_s)
        worthless = WORTHLESS_ERROR_RAD
    load = _load(recorder, (min(SETTLING_S, calm_s / 4), calm_s), plan.scale.speed)
    lasted = (recording.end_s - pushes.start_s) / (pushes.end_s - pushes.start_s)
    parts = {
        # The root keeps a small error worth reducing, where its square would vanish.
        "following": max(1 - math.sqrt(error / worthless), 0.0),
        "pushes": min(lasted, 1.0) if has_fallen else 1.0,
        "gentleness": gentleness_of(load),
    }
    measures = {"calm_error": error} | {f"calm_{key}": value for key, value in load.items()}
    rounded = {key: round(value, 4) for key, value in (parts | measures).items()}
    return {"score": score_of(rounded), **rounded}


def _rows(recording: Recording, start_s: float, end_s: float) -> slice:
    return slice(recording.index_at(start_s) + 1, recording.index_at(end_s) + 1)


def _walking_errors_m_s(recording: Recording, plan: PushedWalkPlan) -> tuple[float, float]:
    """The mean error over the calm commands, and that of a robot that stands still."""
    radius_m, errors, sizes = TURN_RADIUS_M * plan.scale.length, [], []
    for place, (vx, vy, wz) in enumerate(plan.calm_commands):
        rows = _rows(recording, place * COMMAND_S + RESPONSE_S, (place + 1) * COMMAND_S)
        forward, left, turn = recording.measured_velocity(rows).T
        # Hips twist with every step, so only the mean rate of turning counts.
        turning = radius_m * (turn.mean() - wz)
        errors.append(np.sqrt((forward - vx) ** 2 + (left - vy) ** 2 + turning**2).mean())
        sizes.append(math.hypot(vx, vy, radius_m * wz))
    return float(np.mean(errors)), max(float(np.mean(sizes)), _LEAST_COMMAND_M_S)


def _tracking_error_rad(
    recording: Recording, plan: PushedTrackingPlan, robot: Robot, calm_s: float
) -> float:
    rows = _rows(recording, 0, calm_s)
    wanted = np.array([plan.ghost(robot, time_s) for time_s in recording.times_s[rows].tolist()])
    joints = slice(7, 7 + len(robot.joint_names))
    return float(abs(wanted[:, joints] - recording.ticks["qpos"][rows, joints]).mean())


def _load(recorder: Recorder, span_s: tuple[float, float], speed_scale: float) -> dict[str, float]:
    """The measures of `HALVES_GENTLENESS`, which a span of under half a second does not have."""
    found = {key: value or 0.0 for key, value in measure(recorder, span_s).items()}
    velocity = recorder.recording.measured_velocity(_rows(recorder.recording, *span_s))
    speed_m_s = max(float(np.hypot(*velocity[:, :2].T).mean()), speed_scale * LEAST_SPEED_M_S)
    weight_n = GRAVITY_M_S2 * recorder.episode.robot.mass_kg
    found["cost_of_transport"] = found["power_w"] / (weight_n * speed_m_s)
    return {key: found[key] for key in HALVES_GENTLENESS}
