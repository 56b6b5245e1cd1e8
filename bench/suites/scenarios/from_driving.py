"""Turning what was just driven into a test."""

import math
import re
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from ....files.errors import InputError
from ....recordings.recording import Recording
from ....sim.events import SetFloor, StandUp
from ....sim.pushes import Push
from ....sim.robots import load_robot
from ....sim.tasks.script import MAX_DURATION_S
from .folders import new_row, read_suite, write_benchmark, write_rows
from .schema import PROTOCOL

CATEGORY = "driven"


def row_from(recording: Recording, name: str, end_s: float = math.inf) -> dict[str, Any]:
    """Turns a recording into a test.

    It begins at the last reset or change of floor, since a test has one start and one floor.
    """
    last = recording.index_at(min(end_s, recording.end_s))
    end_step = recording.ticks["step"][last]
    restarts = [
        step
        for step, event in recording.events
        if isinstance(event, StandUp | SetFloor) and step < end_step
    ]
    first = min(recording.index_at(restarts[-1] * recording.step_s) + 1, last) if restarts else 0
    start_s, end_s = (float(recording.times_s[index]) for index in (first, last))
    pushes = [push for push in recording.pushes if start_s <= push.start_s <= end_s]
    # The format allows no push in the first second or the last two.
    shift_s = max([0, *(1 - (push.start_s - start_s) for push in pushes)]) - start_s
    duration_s = shift_s + max(
        [end_s, start_s + 1, *(push.start_s + push.duration_s + 2.01 for push in pushes)]
    )
    if duration_s > MAX_DURATION_S:
        raise InputError(f"a test can last at most {MAX_DURATION_S} s")

    commands = {0.0: [0.0, 0.0, 0.0]}
    velocities = recording.ticks["command"].astype(float).round(3).tolist()
    for index in range(first + 1, last + 1):
        if velocities[index] != next(reversed(commands.values())):
            commands[round(float(recording.times_s[index - 1]) + shift_s, 3)] = velocities[index]
    floor = recording.moment_at(end_s).floor
    slug = re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_") or "test"
    heading = recording.heading_at(start_s)
    return new_row(
        f"{CATEGORY}/{slug}",
        name.strip() or "Test",
        round(duration_s, 2),
        description=f"Driven by hand with {recording.moment_at(end_s).policy['label']}.",
        commands=[{"t": t, "vx": vx, "vy": vy, "wz": wz} for t, (vx, vy, wz) in commands.items()],
        events=[_event(recording, push, shift_s, heading) for push in pushes],
        foot_friction=floor.friction,
        terrain=floor.course and floor.course.model_dump(),
    )


def _event(recording: Recording, push: Push, shift_s: float, heading: float) -> dict[str, Any]:
    """The format pushes at the centre of mass, so an off-centre push brings its torque along."""
    model = load_robot(recording.header.setup.robot, recording.store).model
    data = mujoco.MjData(model)
    data.qpos[:] = recording.ticks["qpos"][recording.index_at(push.start_s)]
    mujoco.mj_kinematics(model, data)
    arm = push.point_in_world(data) - data.body(push.body).xipos
    torque = np.cross(arm, push.force_n * np.array(push.direction)) + push.torque_nm
    cos, sin = math.cos(heading), math.sin(heading)
    to_start = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
    size = round(float(np.linalg.norm(torque)), 3)
    return {
        "t": max(round(push.start_s + shift_s, 3), 1),
        "type": "push",
        "dir": (to_start @ push.direction).round(3).tolist(),
        "force": round(push.force_n, 3),
        "duration": push.duration_s,
        "targetBody": push.body,
        "torqueAxis": (to_start @ torque / size).round(3).tolist() if size else None,
        "torqueMag": size or None,
        "label": None,
    }


def add_to_suite(folder: Path, row: dict[str, Any], robot_family: str) -> str:
    """Adds a test to a suite folder, which it creates if need be.

    Returns the test's id, which is numbered if it was taken.
    """
    rows = []
    if (folder / "benchmark.yaml").exists():
        files = read_suite(folder)
        files.raise_errors()
        rows = [earlier for earlier in files.rows if earlier["config"] == CATEGORY]
        if not any(
            selector.get("all") or selector.get("config") == CATEGORY
            for selector in files.benchmark["tests"]
        ):
            raise InputError(
                f"{folder / 'benchmark.yaml'} would not select it; "
                f"add {{config: {CATEGORY}}} to its tests"
            )
    else:
        write_benchmark(
            folder,
            {
                "name": folder.absolute().name,
                "version": 1,
                "harness": {"protocol": PROTOCOL},
                "requires": {"robot": robot_family, "policy_interface": "velocity-command"},
                "defaults": {
                    "repeats": 5,
                    "randomize": {"action_delay": "env_range", "initial_joint_noise_rad": 0.02},
                },
                "tests": [{"all": True}],
                "tasks": [{"id": "survival_rate", "metric": "survival_rate@2"}],
            },
        )
    taken = {earlier["id"] for earlier in rows}
    options = [row["id"], *(f"{row['id']}_{n + 2}" for n in range(len(taken)))]
    test_id = next(option for option in options if option not in taken)
    write_rows(folder, [*rows, row | {"id": test_id}])
    return test_id
