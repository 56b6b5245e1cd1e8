"""How far the simulation is from a log, when it is given the log's own commands."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...files.documents import Schema
from ...files.errors import InputError
from ...recordings.logs.base import BaseMotion, base_motion, shown_positions
from ...recordings.logs.log import Log
from ...recordings.logs.recordings import recording_of
from ...recordings.logs.simulator import Simulator
from ...recordings.logs.windows import Gaps, require_windows, rms, usual_window_s, windows_of
from ...recordings.measures import measure_joints
from ...recordings.recording import Recording
from ...sim import rotations
from ...sim.conditions import IDEAL
from ...sim.model import Physics
from ...sim.robots.measured import Noise
from ...sim.terrain import Floor
from ...sim.world import World
from .noise import noise_of


class JointGap(Schema):
    """One joint's RMS errors."""

    error_rad: float
    speed_error_rad_s: float
    mean_error_rad: float
    """Simulated less real. A large one points to an offset or a load, and not to the drive."""


class LogGap(Schema):
    """What `logs compare` found of one log. An error is an RMS over the compared rows."""

    log: str
    duration_s: float
    rate_hz: float
    hangs: bool
    moves: bool
    """If so, only the windows in which it moves are compared."""
    window_s: float
    windows: int
    compared_rows: int
    joint_error_rad: float
    joint_speed_error_rad_s: float
    standstill_error_rad: float
    """What the guess that the joints stay where each window starts would give."""
    gyro_error_rad_s: float | None
    tilt_error_rad: float | None
    joints: dict[str, JointGap]
    measures: dict[str, float | None]
    is_torque_logged: bool
    noise: Noise | None
    notes: list[str]


class Replay(NamedTuple):
    """A log, and the simulation that followed it."""

    gap: LogGap
    real: Log
    real_base: BaseMotion
    simulated: Log
    """Its joints are the log's own in the rows that were not replayed."""
    simulated_base: BaseMotion
    is_replayed: np.ndarray

    def errors_rad(self) -> np.ndarray:
        """Returns each row's RMS error over the logged joints."""
        gaps = (self.simulated.joint_pos - self.real.joint_pos)[:, self.real.is_logged]
        return np.sqrt(np.square(gaps).mean(axis=1))

    def recordings(self) -> tuple[Recording, Recording]:
        """Returns the real run and the simulated one."""
        label = f"simulated {self.real.robot.name}"
        simulated = recording_of(self.simulated, self.simulated_base, label)
        return recording_of(self.real, self.real_base), simulated


def rounded(value: float) -> float:
    """Returns a value with four significant digits."""
    return float(f"{value:.4g}")


def replay(log: Log, window_s: float | None = None, motors: str = "ideal") -> Replay:
    """Replays a whole log, window by window."""
    if window_s is not None and not log.row_s <= window_s <= 60:
        raise InputError(f"--window is in s, from one row ({log.row_s:.3g}) to 60")
    window_s = window_s or usual_window_s(log)
    windows = require_windows(log, window_s)
    moves = any(window.moves for window in windows)
    simulator = Simulator(log.robot, hangs=log.hangs, motors=motors)
    base, nq = base_motion(log, simulator), simulator.model.nq
    states = base.states(log, slice(None)).astype(np.float32)
    is_replayed, parts, standstill = np.zeros(len(states), bool), [], []
    for window in windows:
        simulated, later = window.simulated(simulator, base), np.r_[window.rows][1:]
        states[later], is_replayed[later] = simulated[1:], True
        if window.moves or not moves:
            parts.append(Gaps.of(window, simulated, base))
            standstill.append(Gaps.of(window, simulated[:1].repeat(len(simulated), 0), base))
    gaps, world = (
        Gaps.joined(parts),
        World(log.robot, Physics(), Floor(), IDEAL.replace(motors=motors)),
    )
    names = [log.robot.joint_names[joint] for joint in np.flatnonzero(log.is_logged)]
    gap = LogGap(
        log=log.name,
        duration_s=rounded(log.time_s[-1]),
        rate_hz=rounded(1 / log.row_s),
        hangs=log.hangs,
        moves=moves,
        window_s=window_s,
        windows=len(parts),
        compared_rows=len(gaps.joint_pos),
        joint_error_rad=rounded(rms(gaps.joint_pos)),
        joint_speed_error_rad_s=rounded(rms(gaps.joint_vel)),
        standstill_error_rad=rounded(rms(Gaps.joined(standstill).joint_pos)),
        gyro_error_rad_s=None if log.hangs else rounded(rms(gaps.gyro)),
        tilt_error_rad=None if log.hangs else rounded(rms(np.linalg.norm(gaps.tilt, axis=1))),
        joints={name: _joint_gap(gaps, column) for column, name in enumerate(names)},
        measures=measure_joints(world, recording_of(log, base)),
        is_torque_logged=log.torque is not None,
        noise=noise_of([log]),
        notes=log.notes + ([] if moves else ["Nothing moves in it, so the gap is only its sag."]),
    )
    simulated_log = replace(
        log, joint_pos=states[:, 7:nq], joint_vel=states[:, nq + 6 :], torque=None
    )
    simulated_base = BaseMotion(
        pos=states[:, :3] + shown_positions(log, base) - base.pos,
        quat_wxyz=rotations.normalised(states[:, 3:7]),
        vel=states[:, nq : nq + 3],
        gyro=states[:, nq + 3 : nq + 6],
    )
    return Replay(gap, log, base, simulated_log, simulated_base, is_replayed)


def recordings_to_watch(log: Log) -> list[Recording]:
    """Returns a log as a recording, and then its simulation if it has the commands for one."""
    if windows_of(log, usual_window_s(log)):
        return list(replay(log).recordings())
    return [recording_of(log, base_motion(log, Simulator(log.robot, hangs=log.hangs)))]


def _joint_gap(gaps: Gaps, column: int) -> JointGap:
    return JointGap(
        error_rad=rounded(rms(gaps.joint_pos[:, column])),
        speed_error_rad_s=rounded(rms(gaps.joint_vel[:, column])),
        mean_error_rad=rounded(gaps.joint_pos[:, column].mean()),
    )
