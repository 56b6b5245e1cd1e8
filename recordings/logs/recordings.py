"""A log as a recording, and a recording as a log.

A log's row has the command that was sent at its time. A recording's has the one that led to it.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ...files.atomic import atomic_file
from ...files.errors import InputError, error_context
from ...files.user_files import PORTABLE
from ...files.versions import versions
from ...sim.conditions import IDEAL
from ...sim.episode import Setup
from ...sim.model import Physics
from ...sim.tasks.log import LogPlan
from ...sim.terrain import Floor
from ..recording import Header, Recording, tick_dtype
from ..storage import MAX_BYTES, SUFFIX, RecordingWriter
from .base import BaseMotion, shown_positions
from .log import COMMANDS, Log, blocks_of
from .table import Table, table_of_arrays

_CLOCK = Physics(step_s=0.0001)
"""A recording counts time in physics steps, and a real robot's rows come when they come."""


def torques_nm(log: Log, rows: slice) -> np.ndarray:
    """Returns the logged torques, or else what the PD loop asks for at each reading."""
    if log.torque is not None:
        return log.torque[rows]
    before = np.maximum(np.r_[rows] - 1, 0)
    asked = log.kp[before] * (log.targets[before] - log.joint_pos[rows]) + log.feedforward[before]
    asked += log.kd[before] * (log.target_speeds[before] - log.joint_vel[rows])
    return np.nan_to_num(asked).clip(-log.robot.torque_limit, log.robot.torque_limit)


def _empty_recording(log: Log, label: str, plan: LogPlan) -> Recording:
    robot = log.robot
    source = robot.source.model_validate(robot.source.model_dump(mode="json", context=PORTABLE))
    header = Header(
        setup=Setup(robot=source, policy={"label": label}, task=plan, physics=_CLOCK),
        joint_names=robot.joint_names,
        feet=[robot.body_names[foot] for foot in robot.feet],
        versions=versions(),
        title=log.name,
    )
    return Recording(header)


def _grow(recording: Recording, log: Log, base: BaseMotion) -> Iterator[None]:
    """Adds a log's rows to a recording, and yields after each block."""
    dtype, nq = tick_dtype(recording.header), 7 + len(log.is_logged)
    world = {"floor": Floor().model_dump(exclude_none=True), "conditions": IDEAL.model_dump()}
    moment = {"policy_source": recording.header.setup.policy, "driven": None, "world": world}
    steps = np.round(log.time_s / _CLOCK.step_s)
    # Two rows of a bag can arrive within one step.
    steps = np.maximum.accumulate(steps - np.arange(len(steps))) + np.arange(len(steps))
    if steps[-1] >= 2**32 or len(steps) * dtype.itemsize > MAX_BYTES:
        raise InputError(f"{log.name} is too long for one recording; split it")
    for rows in blocks_of(len(steps)):
        ticks, states = np.zeros(rows.stop - rows.start, dtype), base.states(log, rows)
        ticks["step"], ticks["waypoint"], ticks["torque"] = (
            steps[rows],
            np.nan,
            torques_nm(log, rows),
        )
        ticks["qpos"], ticks["qvel"] = states[:, :nq], states[:, nq:]
        for key in COMMANDS:
            ticks[key] = getattr(log, key)[np.maximum(np.r_[rows] - 1, 0)]
        recording.snapshots[int(ticks["step"][0])] = moment
        recording.extend(ticks)
        yield


def _start(log: Log, base: BaseMotion, label: str | None) -> tuple[Recording, BaseMotion]:
    is_estimate = not log.hangs and log.base_pos is None
    plan = LogPlan(hangs=log.hangs, is_position_estimated=is_estimate, is_replay=label is not None)
    shown = base if label else base._replace(pos=shown_positions(log, base))
    return _empty_recording(log, label or log.name, plan), shown


def recording_of(log: Log, base: BaseMotion, replay_label: str | None = None) -> Recording:
    """Returns a log as a recording. With a `replay_label`, its rows are a simulation's."""
    recording, shown = _start(log, base, replay_label)
    list(_grow(recording, log, shown))
    return recording


def write_recording(log: Log, base: BaseMotion, path: Path) -> None:
    """Writes a log as a recording, with only a block of its rows in memory at a time."""
    recording, shown = _start(log, base, None)
    writer = None
    with error_context(path), atomic_file(path) as scratch, scratch.open("wb") as file:
        for _ in _grow(recording, log, shown):
            writer = writer or RecordingWriter(file, recording, 0)
            writer.catch_up()
            recording.forget_before(recording.end_s)
        assert writer
        writer.finish()


def require_recording_name(path: Path) -> None:
    """Refuses an output that the window would not take for a recording."""
    if path.suffix.lower() != SUFFIX:
        raise InputError(f"{path}: the output should end in {SUFFIX}")


def recording_table(recording: Recording) -> Table:
    """Returns a recording's rows as the table of a log."""
    ticks, header, task = recording.ticks, recording.header, recording.header.setup.task
    joints, qpos, qvel = len(header.joint_names), ticks["qpos"], ticks["qvel"]
    arrays = {key: ticks[key] for key in (*COMMANDS, "torque")} | {
        "time": recording.times_s,
        "joint_pos": qpos[:, 7 : 7 + joints],
        "joint_vel": qvel[:, 6 : 6 + joints],
        "quat_wxyz": qpos[:, 3:7],
        "gyro": qvel[:, 3:6],
    }
    is_log = isinstance(task, LogPlan)
    if not (is_log and task.is_position_estimated):
        arrays["base_pos"] = qpos[:, :3]
    if not is_log:
        arrays["base_vel"] = qvel[:, :3]
    table = table_of_arrays(arrays)
    table.layout = "Surefoot's recording"
    table.keys = {key: key for key in arrays}
    table.keys |= {"joints": header.joint_names, "row_shift": 1, "checks": False}
    table.keys["hangs"] = task.hangs if is_log else None
    if recording.cut_short:
        table.notes.append(f"It was cut short, and is whole up to {recording.end_s:.1f} s.")
    if header.setup.floor.boxes or recording.pushes:
        table.notes.append("Its run had terrain or pushes, and a replay has neither.")
    return table
