"""Fitting the built-in tests, which were written for the G1, to a robot of another size."""

from typing import Any

import mujoco
import numpy as np

from ....sim.robots import Robot
from ....sim.scaling import RobotScale
from ....sim.tasks.script import MAX_DURATION_S, ScriptPlan

_COURSE_FACTORS = (0.35, 3.0)  # Beyond these, a course would leave the format's ranges.
_MOST_EXTRA_TIME = 4.0
_SIDES = {"left_shoulder": 1, "right_shoulder": -1}


def shoulder_stand_ins(robot: Robot) -> dict[str, str]:
    """Returns the body to push for each shoulder that the robot's file does not name.

    On four legs it is the top of that side's front leg. On two it is the chest.
    """
    lacking = [name for name in _SIDES if not robot.landmarks.get(name)]
    if robot.is_humanoid or not robot.feet:
        return dict.fromkeys(lacking, robot.landmarks["chest"])
    model, data = robot.model, mujoco.MjData(robot.model)
    mujoco.mj_kinematics(model, data)
    tops = []
    for body in robot.feet:
        while model.body_parentid[body] not in (0, *robot.trunk):
            body = int(model.body_parentid[body])
        tops.append(body)
    ahead_m, left_m = data.xpos[tops, :2].T
    return {
        name: robot.body_names[tops[np.argmax(ahead_m + _SIDES[name] * left_m)]] for name in lacking
    }


def with_bodies(row: dict[str, Any], stand_ins: dict[str, str]) -> dict[str, Any]:
    """Returns a test whose pushes act on the stand-ins of their bodies."""
    events = [
        push | {"targetBody": stand_ins.get(push["targetBody"], push["targetBody"])}
        for push in row["events"]
    ]
    return row | {"events": events}


def _scaled_lengths(values: dict[str, Any], factor: float) -> dict[str, Any]:
    return {
        key: round(value * factor, 3) if key.endswith("_m") else value
        for key, value in values.items()
    }


def scaled_row(row: dict[str, Any], scale: RobotScale) -> dict[str, Any]:
    """Returns a test with its forces, speeds and course scaled. Its id stays the G1's."""
    length = float(np.clip(scale.length, *_COURSE_FACTORS))
    # A course takes as long as its length asks. Any other test keeps its times and its turns.
    time = length / scale.speed if row["terrain"] else 1
    commands = [
        command | {axis: round(command[axis] * scale.speed, 3) for axis in ("vx", "vy")}
        for command in row["commands"]
    ]
    events = [
        push | {"t": round(push["t"] * time, 2), "force": round(push["force"] * scale.force, 1)}
        for push in row["events"]
    ]
    changes = {"commands": commands, "events": events, "duration": round(row["duration"] * time, 2)}
    if row["terrain"]:
        changes["terrain"] = _scaled_lengths(row["terrain"], length)
    if goal := row["goal"]:
        changes["goal"] = {key: round(value * length, 2) for key, value in goal.items()}
    return row | changes | {"description": f"The G1's test, with {scale.describe()}."}


def with_time_to_arrive(plan: ScriptPlan, top_speed_m_s: float) -> ScriptPlan:
    """Lengthens a test with an end zone, if the policy's range keeps it below the test's speed."""
    asked_m_s = max((vx for _, vx, _, _ in plan.commands), default=0)
    if not plan.end_zone or not 0 < top_speed_m_s < asked_m_s:
        return plan
    factor = min(asked_m_s / top_speed_m_s, _MOST_EXTRA_TIME)
    pushes = [p.model_copy(update={"start_s": round(p.start_s * factor, 2)}) for p in plan.pushes]
    duration_s = min(round(plan.duration_s * factor, 2), MAX_DURATION_S)
    return plan.model_copy(update={"duration_s": duration_s, "pushes": pushes})
